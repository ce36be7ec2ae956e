/* Collision of cloth edges and faces with the parts of bodies. They keep only half the radius from a fixed or
 * driven one, so they act only where its edge or corner would pass between vertices; see face_thickness. */
#pragma once

#include "kernels/cloth/vertex_collision.h"

#define REACHED_CLOTH 1e-3 /* of the thickness */

/* Copies `count` of the simplex's vertices, from `corner` on, to the pair's points from `point` on. */
INLINE void set_pair_points(CcdPair *pair, int point, const ClothSimplex *simplex, int corner, int count) {
  for (int c = 0; c < count; c++) {
    pair->from[point + c] = simplex->from[(corner + c) % 3];
    pair->to[point + c] = simplex->to[(corner + c) % 3];
  }
}

/* CCD of an edge or a face against one feature of a part. The cloth has crossed if the feature reaches it. */
OUTLINE void collide_feature(Vbd vbd, const ClothSimplex *simplex, int corner, const CcdPair *pair,
                             uint64_t key) {
  CcdResult ccd;
  ccd.start = proximity_at(pair, 0, 0);
  run_ccd(pair, part_thickness(vbd, simplex), 0, &ccd);
  if (!has_shape(pair) && ccd.start.distance < REACHED_CLOTH * part_thickness(vbd, simplex))
    ccd.is_hit = ccd.intersects = true; /* though no one step has closed in by as much */
  if (ccd.is_near)
    list_part_contact_outlined(vbd, simplex, corner, pair, &ccd, key, ccd.is_hit && ccd.intersects);
}

/* One triangle of cloth against one part. */
typedef struct {
  ClothSimplex simplex;
  int32_t triangle;
  uint32_t owns;
  Bounds swept; /* the box of its path, with the contact margin */
} FaceQuery;

/* Tells the features of all parts apart, in a contact's key. */
INLINE int feature_number(const FaceQuery *query, int feature) { return query->simplex.part << 22 | feature; }

/* The face against a point of the part, inflated by `radius`. */
OUTLINE void collide_face_point(Vbd vbd, const FaceQuery *query, int feature, Vec3 point, double radius) {
  if (!bounds_overlap(query->swept, bounds_around(point, point, radius)))
    return;
  CcdPair pair;
  pair.kind = VERTEX_AND_FACE;
  pair.shape = NULL;
  pair.inflation = radius;
  pair.from[0] = pair.to[0] = point;
  set_pair_points(&pair, 1, &query->simplex, 0, 3);
  collide_feature(vbd, &query->simplex, 0, &pair,
                  contact_key(CONTACT_FACE_PART_POINT, query->triangle, feature_number(query, feature)));
}

/* The edges that the triangle owns against the pair's second primitive, which the caller sets. */
INLINE void collide_owned_edges(Vbd vbd, const FaceQuery *query, CcdPair *pair, ClothContactKind kind,
                                int feature) {
  for (int c = 0; c < 3; c++)
    if (query->owns & OWNS_EDGE << c) {
      set_pair_points(pair, 0, &query->simplex, c, 2);
      collide_feature(vbd, &query->simplex, c, pair,
                      contact_key(kind, 3 * query->triangle + c, feature_number(query, feature)));
    }
}

enum { RIM_POINTS = 9 };

/* The face against a circle about the z axis, whose points are the features from `first` on. Eight are fixed,
 * for a face that lies flat on it. The last reaches furthest toward the face, and a narrow wheel rolls on it.
 */
INLINE void collide_face_rim(Vbd vbd, const FaceQuery *query, int first, double radius, double height) {
  const double diagonal = 0.70710678118654752;
  const Vec3 *corners = query->simplex.to;
  const Vec3 area = cross(subtract(corners[1], corners[0]), subtract(corners[2], corners[0]));
  const double sideways = length(vec3(area.x, area.y, 0));
  if (sideways > 0.01 * length(area)) {
    const double toward = dot(corners[0], area) > 0 ? radius : -radius;
    collide_face_point(vbd, query, first + RIM_POINTS - 1,
                       add_scaled(vec3(0, 0, height), vec3(area.x, area.y, 0), toward / sideways), 0);
  }
  Vec3 point = vec3(radius, 0, height);
  for (int i = 0; i < RIM_POINTS - 1; i++) {
    collide_face_point(vbd, query, first + i, point, 0);
    point = vec3((point.x - point.y) * diagonal, (point.x + point.y) * diagonal, height);
  }
}

/* Whether the primitive's tangent plane nearest to the triangle's centroid separates the two by `margin`. */
INLINE bool is_clear_of_primitive(const Shape *shape, const ClothSimplex *triangle, double margin) {
  Vec3 centroid = mix(mix(triangle->from[0], triangle->from[1], 0.5), triangle->from[2], 1.0 / 3);
  return is_beyond_plane(triangle, centroid, nearest_on_primitive(shape, centroid), margin);
}

INLINE void collide_face_primitive(Vbd vbd, const FaceQuery *query, const Shape *shape) {
  Vec3 half = shape->half;
  CcdPair pair;
  pair.kind = EDGE_AND_SHAPE;
  pair.shape = shape;
  if (shape->kind != SHAPE_SPHERE)
    collide_owned_edges(vbd, query, &pair, CONTACT_EDGE_PART, 0);
  for (int corner = 0; shape->kind == SHAPE_BOX && corner < 8; corner++)
    collide_face_point(vbd, query, corner, box_corner(half, corner), 0);
  if (shape->kind == SHAPE_SPHERE || shape->kind == SHAPE_CAPSULE)
    collide_face_point(vbd, query, 0, vec3(0, 0, half.z), half.x);
  if (shape->kind == SHAPE_CAPSULE || shape->kind == SHAPE_CONE)
    collide_face_point(vbd, query, RIM_POINTS, vec3(0, 0, -half.z), shape->kind == SHAPE_CONE ? 0 : half.x);
  if (shape->kind == SHAPE_CYLINDER || shape->kind == SHAPE_CONE)
    collide_face_rim(vbd, query, 0, half.x, half.z);
  if (shape->kind == SHAPE_CYLINDER)
    collide_face_rim(vbd, query, RIM_POINTS, half.x, -half.z);
}

INLINE void collide_face_mesh_triangle(Vbd vbd, const FaceQuery *query, const Shape *shape, int index) {
  MeshTriangle triangle = mesh_triangles(shape->mesh)[index];
  CcdPair pair;
  pair.kind = EDGE_AND_EDGE;
  pair.shape = NULL;
  pair.inflation = shape->half.y;
  ROLLED
  for (int c = 0; c < 3; c++) {
    pair.from[2] = pair.to[2] = mesh_vertex_position(shape, triangle.corners[c], 0);
    pair.from[3] = pair.to[3] = mesh_vertex_position(shape, triangle.corners[(c + 1) % 3], 0);
    if (triangle.owns & OWNS_VERTEX << c)
      collide_face_point(vbd, query, 3 * index + c, pair.from[2], pair.inflation);
    if (triangle.owns & OWNS_EDGE << c &&
        bounds_overlap(query->swept, bounds_around(pair.from[2], pair.from[3], pair.inflation)))
      collide_owned_edges(vbd, query, &pair, CONTACT_EDGE_PART_EDGE, 3 * index + c);
  }
}

OUTLINE void collide_face(Vbd vbd, int triangle, int part) {
  const Membrane *membrane = &vbd.model->membranes[triangle];
  const Shape *shape = &vbd.coupling.model->parts[part].shape;
  FaceQuery query = {simplex_of(vbd, part, membrane->corners, 3), triangle, membrane->owns, empty_bounds()};
  double margin = face_margin(vbd, &query.simplex);
  for (int c = 0; c < 3; c++)
    query.swept =
        bounds_union(query.swept, bounds_around(query.simplex.from[c], query.simplex.to[c], margin));
  if (!is_mesh(shape))
    collide_face_primitive(vbd, &query, shape);
  for (int box = is_mesh(shape); box;) {
    bool near = bounds_overlap(query.swept, mesh_box_bounds(shape, box));
    if (near && box >= shape->mesh->leaf_count)
      for (int t = leaf_start(shape->mesh, box); t < leaf_start(shape->mesh, box + 1); t++)
        collide_face_mesh_triangle(vbd, &query, shape, t);
    box = near && box < shape->mesh->leaf_count ? 2 * box : box_after(box);
  }
}

STAGE void collide_faces(Vbd vbd, int part) {
  const Shape *shape = &vbd.coupling.model->parts[part].shape;
  TEAM_FOR (t, vbd.model->triangle_count) {
    ClothSimplex simplex = simplex_of(vbd, part, vbd.model->membranes[t].corners, 3);
    if (may_collide(vbd, simplex.vertices, 3, part) &&
        (is_mesh(shape) || !is_clear_of_primitive(shape, &simplex, face_margin(vbd, &simplex))))
      collide_face(vbd, t, part);
  }
}
