/* Whether a point is inside a triangle mesh, by a ray through its BVH. */
#pragma once

#include "kernels/geometry/bvh.h"

/* An odd direction, so that rays do not run along a model's edges or faces. */
INLINE Vec3 ray_direction(void) { return vec3(0.0173205081, 0.0314159265, 1); }

INLINE bool ray_meets_box(const MeshBox *box, Vec3 p) {
  double enters = 0;
  double leaves = INFINITY;
  UNROLL
  for (int axis = 0; axis < 3; axis++) {
    double per_length = 1 / component(ray_direction(), axis);
    enters = GREATER(enters, (box->lower[axis] - component(p, axis)) * per_length);
    leaves = LESSER(leaves, (box->upper[axis] - component(p, axis)) * per_length);
  }
  return enters <= leaves * (1 + 1e-12);
}

/* 1 if the ray from `p` leaves the solid through the triangle, -1 if it enters, and 0 if it misses. */
INLINE int ray_crossing(const Triangle *t, Vec3 p) {
  Vec3 a = subtract(t->corners[0], p);
  Vec3 b = subtract(t->corners[1], p);
  Vec3 c = subtract(t->corners[2], p);
  double sides[3] = {dot(cross(a, b), ray_direction()), dot(cross(b, c), ray_direction()),
                     dot(cross(c, a), ray_direction())};
  double ahead = dot(cross(a, b), c);
  return (sides[0] > 0 && sides[1] > 0 && sides[2] > 0 && ahead > 0) -
         (sides[0] < 0 && sides[1] < 0 && sides[2] < 0 && ahead < 0);
}

/* The winding number: how many of the mesh's solids contain the point. */
OUTLINE int mesh_winding(const Mesh *mesh, Vec3 p) {
  int winding = 0;
  for (int box = 1; box;) {
    bool met = ray_meets_box(&mesh_boxes(mesh)[box], p);
    if (met && box >= mesh->leaf_count)
      for (int t = leaf_start(mesh, box), end = leaf_start(mesh, box + 1); t < end; t++) {
        Triangle triangle = mesh_triangle(mesh, t);
        winding += ray_crossing(&triangle, p);
      }
    box = met && box < mesh->leaf_count ? 2 * box : box_after(box);
  }
  return winding;
}
