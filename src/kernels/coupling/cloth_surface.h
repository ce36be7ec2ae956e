/* The cloths as colliders for grains. A step has three parts. The grains press on the surface as it would be
 * if every vertex kept its velocity, and hand each vertex a force and a stiffness. The cloth solves its step
 * with those springs, implicitly, so that it is stable however light it is. The grains then take the forces
 * that the springs ended with, so that momentum is kept. */
#pragma once

#include "kernels/coupling/coupling.h"
#include "kernels/geometry/box_tree.h"
#include "kernels/geometry/ccd.h"
#include "kernels/geometry/triple.h"

#define LOAD_SCALE 0x1p40 /* of a GrainLoad's fixed point */

/* A shorter step or substep stiffens the springs, and pushing out their overlaps at once would throw the
 * grains. So the overlap that a spring's force does not account for is its slack, which loses this share in a
 * step. */
#define SLACK_RECOVERY (1.0F / 256)

/* How many easy steps of the cloth's solver let the step be doubled. */
enum { EASY_STEPS = 32 };

INLINE BoxTree face_tree(Coupling coupling) {
  BoxTree tree = {coupling.state->face_boxes, coupling.model->face_leaf_count, coupling.model->face_count};
  return tree;
}

INLINE const ClothSkin *skin_of(Coupling coupling, int face) {
  return &coupling.model->skins[coupling.model->faces[face].cloth];
}

/* A face's corners after so many steps at their present velocities, from `origin`. */
INLINE Triangle face_corners(Coupling coupling, int face, double steps, Vec3 origin) {
  Triangle triangle;
  UNROLL
  for (int c = 0; c < 3; c++) {
    const ClothPoint *point = &coupling.state->cloth_points[coupling.model->faces[face].corners[c]];
    triangle.corners[c] = add_scaled(subtract(point->position, origin), point->velocity, steps);
  }
  return triangle;
}

/* A face's point that is nearest to some position. */
typedef struct {
  int32_t face;
  float gap; /* from that position to the cloth's surface */
  Triple normal, weights;
} FacePoint;

INLINE FacePoint nearest_on_face(Coupling coupling, int face, Vec3 position, double steps) {
  const Triangle triangle = face_corners(coupling, face, steps, position);
  const Vec3 points[4] = {splat(0), triangle.corners[0], triangle.corners[1], triangle.corners[2]};
  double w[4];
  closest_vertex_face(points, w);
  const Nearest nearest =
      nearest_on_ball(add_scaled(add_scaled(scale(points[1], w[1]), points[2], w[2]), points[3], w[3]),
                      skin_of(coupling, face)->radius);
  FacePoint point = {face, (float)nearest.distance, triple_of_vec3(nearest.normal),
                     triple((float)-w[1], (float)-w[2], (float)-w[3])};
  return point;
}

/* The nearest point of cloth within `reach`, of those whose normal is opposed to `facing`, if that is
 * not zero. */
OUTLINE FacePoint nearest_layer(Coupling coupling, Vec3 position, Triple facing, double reach) {
  FacePoint nearest = {-1, (float)reach, triple(0, 0, 0), triple(0, 0, 0)};
  const Bounds box = bounds_around(position, position, nearest.gap);
  FOR_ITEMS_IN (walk, face_tree(coupling), box) {
    const FacePoint point = nearest_on_face(coupling, walk.at, position, 0);
    if (point.gap < nearest.gap && triple_dot(point.normal, facing) <= -0.5F * triple_dot(facing, facing))
      nearest = point;
  }
  return nearest;
}

/* Adds a share of one contact's springs to a vertex. */
INLINE void add_grain_load(GrainLoad *load, double share, Vec3 force, Tensor k) {
  const double terms[LOAD_SUMS] = {force.x, force.y, force.z, k.x.x, k.x.y, k.x.z, k.y.y, k.y.z, k.z.z};
  UNROLL
  for (int i = 0; i < LOAD_SUMS; i++)
    atomic_add64(&load->sums[i], round_to_int64(terms[i] * (share * LOAD_SCALE)));
}

/* The grains push a vertex with `force`, less `stiffness` times its lead over where its velocity would take
 * it. */
typedef struct {
  alignas(16) Vec3 force;
  Tensor stiffness;
} GrainSpring;

/* Times `factor`. It also clears the sums. */
INLINE GrainSpring take_grain_load(GrainLoad *load, double factor) {
  double t[LOAD_SUMS];
  UNROLL
  for (int i = 0; i < LOAD_SUMS; i++) {
    t[i] = (double)load->sums[i] * (factor / LOAD_SCALE);
    load->sums[i] = 0;
  }
  GrainSpring spring = {vec3(t[0], t[1], t[2]),
                        {vec3(t[3], t[4], t[5]), vec3(t[4], t[6], t[7]), vec3(t[5], t[7], t[8])}};
  return spring;
}
