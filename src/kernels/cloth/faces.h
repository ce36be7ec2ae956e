/* Where the edges and faces of cloth meet a part. They keep half the radius from it, so they act only where
 * an edge or a tip would pass between vertices. */
#pragma once

#include "kernels/cloth/parts.h"

/* Takes `count` of its corners from `corner` on, and makes them the pair's points from `point` on. */
INLINE void put_corners(Pair *pair, int point, const Scrap *scrap, int corner, int count) {
  for (int c = 0; c < count; c++) {
    pair->from[point + c] = scrap->from[(corner + c) % 3];
    pair->to[point + c] = scrap->to[(corner + c) % 3];
  }
}

/* An edge or a face has crossed if the part's feature has reached it. */
OUTLINE void meet_feature(World *world, const Scrap *scrap, int corner, const Pair *pair, uint64_t key) {
  Passage passage;
  passage.start = approach_at(pair, 0, 0);
  follow_pair(pair, part_thickness(&world->fabric, scrap), 0, &passage);
  if (passage.is_near)
    list_passage(world, scrap, corner, pair, &passage, key, passage.is_hit && passage.touches);
}

/* One triangle of cloth against one part. */
typedef struct {
  Scrap scrap;
  int32_t triangle;
  uint32_t owns;
  Bounds swept; /* with the margin */
} Facing;

INLINE int feature_number(const Facing *facing, int feature) { return facing->scrap.part << 22 | feature; }

OUTLINE void meet_tip(World *world, const Facing *facing, int feature, Vec3 tip, double radius) {
  if (!bounds_meet(facing->swept, bounds_around(tip, tip, radius)))
    return;
  Pair pair;
  pair.kind = VERTEX_AND_FACE;
  pair.shape = NULL;
  pair.inflation = radius;
  pair.from[0] = pair.to[0] = tip;
  put_corners(&pair, 1, &facing->scrap, 0, 3);
  meet_feature(world, &facing->scrap, 0, &pair,
               contact_key(MEET_TIP, facing->triangle, feature_number(facing, feature)));
}

/* The triangle's own edges against `pair`, whose second thing is set. */
INLINE void meet_with_edges(World *world, const Facing *facing, Pair *pair, Meeting meeting, int feature) {
  for (int c = 0; c < 3; c++)
    if (facing->owns & OWNS_EDGE << c) {
      put_corners(pair, 0, &facing->scrap, c, 2);
      meet_feature(world, &facing->scrap, c, pair,
                   contact_key(meeting, 3 * facing->triangle + c, feature_number(facing, feature)));
    }
}

INLINE void meet_rim(World *world, const Facing *facing, int first, double radius, double height) {
  const double diagonal = 0.70710678118654752;
  Vec3 point = vec3(radius, 0, height);
  for (int i = 0; i < 8; i++) {
    meet_tip(world, facing, first + i, point, 0);
    point = vec3((point.x - point.y) * diagonal, (point.x + point.y) * diagonal, height);
  }
}

INLINE bool lies_clear_of(const Shape *shape, const Scrap *triangle, double margin) {
  Vec3 middle = mix(mix(triangle->from[0], triangle->from[1], 0.5), triangle->from[2], 1.0 / 3);
  return lies_before(triangle, middle, nearest_on_primitive(shape, middle), margin);
}

INLINE void meet_primitive(World *world, const Facing *facing, const Shape *shape) {
  Vec3 half = shape->half;
  Pair pair;
  pair.kind = EDGE_AND_SHAPE;
  pair.shape = shape;
  if (shape->kind != SHAPE_SPHERE)
    meet_with_edges(world, facing, &pair, MEET_EDGE_PART, 0);
  for (int corner = 0; shape->kind == SHAPE_BOX && corner < 8; corner++)
    meet_tip(world, facing, corner, box_corner(half, corner), 0);
  if (shape->kind == SHAPE_SPHERE || shape->kind == SHAPE_CAPSULE)
    meet_tip(world, facing, 0, vec3(0, 0, half.z), half.x);
  if (shape->kind == SHAPE_CAPSULE || shape->kind == SHAPE_CONE)
    meet_tip(world, facing, 8, vec3(0, 0, -half.z), shape->kind == SHAPE_CONE ? 0 : half.x);
  if (shape->kind == SHAPE_CYLINDER || shape->kind == SHAPE_CONE)
    meet_rim(world, facing, 0, half.x, half.z);
  if (shape->kind == SHAPE_CYLINDER)
    meet_rim(world, facing, 8, half.x, -half.z);
}

INLINE Bounds mesh_box_bounds(const Shape *shape, int box) {
  const MeshBox *own = &mesh_boxes(shape->mesh)[box];
  return bounds_around(scale(widen(own->lower), shape->half.x), scale(widen(own->upper), shape->half.x),
                       shape->half.y);
}

INLINE void meet_mesh_triangle(World *world, const Facing *facing, const Shape *shape, int index) {
  MeshTriangle triangle = mesh_triangles(shape->mesh)[index];
  Pair pair;
  pair.kind = EDGE_AND_EDGE;
  pair.shape = NULL;
  pair.inflation = shape->half.y;
  ROLLED
  for (int c = 0; c < 3; c++) {
    pair.from[2] = pair.to[2] = mesh_corner(shape, triangle.corners[c], 0);
    pair.from[3] = pair.to[3] = mesh_corner(shape, triangle.corners[(c + 1) % 3], 0);
    if (triangle.owns & OWNS_VERTEX << c)
      meet_tip(world, facing, 3 * index + c, pair.from[2], pair.inflation);
    if (triangle.owns & OWNS_EDGE << c &&
        bounds_meet(facing->swept, bounds_around(pair.from[2], pair.from[3], pair.inflation)))
      meet_with_edges(world, facing, &pair, MEET_RIDGE, 3 * index + c);
  }
}

OUTLINE void meet_triangle(World *world, int triangle, int part) {
  const Patch *patch = &world->fabric.patches[triangle];
  const Shape *shape = &world->parts[part].shape;
  Facing facing = {scrap_of(world, part, patch->corners, 3), triangle, patch->owns, empty_bounds()};
  double margin = face_margin(&world->fabric, &facing.scrap);
  for (int c = 0; c < 3; c++)
    facing.swept =
        bounds_union(facing.swept, bounds_around(facing.scrap.from[c], facing.scrap.to[c], margin));
  if (!is_mesh(shape))
    meet_primitive(world, &facing, shape);
  for (int box = is_mesh(shape); box;) {
    bool near = bounds_meet(facing.swept, mesh_box_bounds(shape, box));
    if (near && box >= shape->mesh->leaf_count)
      for (int t = leaf_start(shape->mesh, box); t < leaf_start(shape->mesh, box + 1); t++)
        meet_mesh_triangle(world, &facing, shape, t);
    box = near && box < shape->mesh->leaf_count ? 2 * box : box_after(box);
  }
}

STAGE void meet_faces(World *world, int part) {
  const Fabric *fabric = &world->fabric;
  const Shape *shape = &world->parts[part].shape;
  TEAM_FOR (t, fabric->triangle_count) {
    Scrap scrap = scrap_of(world, part, fabric->patches[t].corners, 3);
    if (may_meet(world, scrap.vertices, 3, part) &&
        (is_mesh(shape) || !lies_clear_of(shape, &scrap, face_margin(fabric, &scrap))))
      meet_triangle(world, t, part);
  }
}
