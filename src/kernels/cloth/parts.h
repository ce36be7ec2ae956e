/* Where cloth meets the parts of bodies, in each part's own frame. Vertices keep their radius from a part. */
#pragma once

#include "kernels/cloth/listing.h"
#include "kernels/collide.h"

#define FACE_SHARE 0.5 /* of that radius; see faces.h */

/* Up to three vertices of one cloth, as a part sees them move. */
typedef struct {
  int32_t part, count, vertices[3];
  Vec3 from[3], to[3];
} Scrap;

INLINE Scrap scrap_of(const World *world, int part, const int32_t *vertices, int count) {
  Scrap scrap;
  scrap.part = part;
  scrap.count = count;
  UNROLL
  for (int c = 0; c < count; c++) {
    scrap.vertices[c] = vertices[c];
    scrap.from[c] = point_into(&part_frames_at(world, world->step)[part], world->fabric.starts[vertices[c]]);
    scrap.to[c] =
        point_into(&part_frames_at(world, world->step + 1)[part], world->fabric.positions[vertices[c]]);
  }
  return scrap;
}

/* `carried` is where the body has taken the point that the cloth touched at the start. The anchor leaves out
 * what the solver has moved the body by. */
INLINE void set_anchor(const World *world, ClothContact *contact, Vec3 carried) {
  contact->anchor = carried;
  int mover = contact_mover(world, contact);
  if (mover >= 0) {
    Twist moved = world->fabric.shares[mover].moved;
    contact->anchor =
        subtract(carried, add(moved.linear, cross(moved.angular, contact_lever(world, contact, mover))));
  }
}

INLINE double part_thickness(const Fabric *fabric, const Scrap *scrap) {
  return cloth_of(fabric, scrap->vertices[0])->radius * (scrap->count == 1 ? 1 : FACE_SHARE);
}

INLINE double face_margin(const Fabric *fabric, const Scrap *scrap) {
  return CONTACT_MARGIN * (cloth_of(fabric, scrap->vertices[0])->radius * FACE_SHARE);
}

/* The cloth's points are the pair's first, or its last three beside a tip. */
INLINE void list_part_contact(World *world, const Scrap *scrap, int corner, const Pair *pair,
                              const Passage *passage, uint64_t key, bool crossed) {
  const Frame *frame = &part_frames_at(world, world->step + 1)[scrap->part];
  const Approach *at = &passage->end;
  int body = world->parts[scrap->part].body;
  bool of_tip = pair->kind == VERTEX_AND_FACE;
  ClothContact contact =
      new_contact(key, body, part_thickness(&world->fabric, scrap), world->bodies[body].friction);
  contact.vertex_count = of_tip ? 3 : first_points(pair);
  contact.crossed = crossed;
  Vec3 start = splat(0);
  bool is_at_vertex = false;
  FOR_FEW (c, 0, contact.vertex_count) {
    contact.vertices[c] = scrap->vertices[(corner + c) % 3];
    contact.weights[c] = of_tip ? -at->weights[1 + c] : at->weights[c];
    start = add_scaled(start, of_tip ? pair->from[1 + c] : pair->from[c], contact.weights[c]);
    is_at_vertex |= contact.weights[c] == 1 && scrap->count > 1;
  }
  contact.normal = scale(direction_out_of(frame, at->normal), of_tip ? -1 : 1);
  set_anchor(world, &contact, point_out_of(frame, start));
  set_gap(world, &contact, final_distance(pair, at));
  if (!is_at_vertex) /* whose own contact holds it further off */
    list_contact(&world->fabric, &contact, passage->is_hit,
                 passage->is_hit || at->distance < CONTACT_MARGIN * contact.thickness);
}

/* The same, for the rare and long ways. */
OUTLINE void list_passage(World *world, const Scrap *scrap, int corner, const Pair *pair,
                          const Passage *passage, uint64_t key, bool crossed) {
  list_part_contact(world, scrap, corner, pair, passage, key, crossed);
}

INLINE Pair vertex_pair(const World *world, const Scrap *scrap) {
  Pair pair;
  pair.kind = VERTEX_AND_SHAPE;
  pair.shape = &world->parts[scrap->part].shape;
  pair.from[0] = scrap->from[0];
  pair.to[0] = scrap->to[0];
  return pair;
}

/* A vertex has crossed if it has been inside, and is now nearer to the far side. */
OUTLINE void follow_vertex(World *world, int vertex, int part) {
  Scrap scrap = scrap_of(world, part, &vertex, 1);
  const Shape *shape = &world->parts[part].shape;
  double thickness = part_thickness(&world->fabric, &scrap);
  double reach = 2 * thickness + length(subtract(scrap.to[0], scrap.from[0]));
  Pair pair = vertex_pair(world, &scrap);
  Passage passage;
  passage.start = approach_at(&pair, 0, reach);
  follow_pair(&pair, thickness, reach, &passage);
  if (!passage.is_near)
    return;
  Vec3 entry = passage.is_hit ? passage.end.normal : passage.start.normal;
  bool crossed = passage.touches && dot(entry, approach_at(&pair, 1, reach).normal) < -0.5;
  list_passage(world, &scrap, 0, &pair, &passage, contact_key(MEET_VERTEX_PART, vertex, 4 * part), crossed);
  if (!is_mesh(shape))
    return;
  Facets facets =
      mesh_facets(shape, pair_point(&pair, 0, passage.end.time), reach, CONTACT_MARGIN * thickness);
  for (int f = 1; f < facets.count; f++) {
    passage.end.distance = facets.items[f].distance;
    passage.end.normal = facets.items[f].normal;
    list_passage(world, &scrap, 0, &pair, &passage, contact_key(MEET_VERTEX_PART, vertex, 4 * part + f),
                 false);
  }
}

/* Most vertices stay far from a primitive, or stay on it, as the plane at their start shows. A GPU then keeps
 * all in registers. It returns false for one that must be followed. */
INLINE bool meet_vertex_at_once(World *world, const Scrap *scrap) {
  Pair pair = vertex_pair(world, scrap);
  double thickness = part_thickness(&world->fabric, scrap);
  Passage passage = {approach_of_vertex(0, nearest_on_primitive(pair.shape, pair_point(&pair, 0, 0)))};
  bool is_far = passage.start.distance >= CONTACT_MARGIN * thickness;
  double floor = is_far ? CONTACT_MARGIN * thickness : floor_of(passage.start.distance, thickness);
  if (floor == 0 || convex_time_apart(&pair, &passage.start, floor) < 1)
    return false;
  if (is_far)
    return true;
  passage.end = approach_of_vertex(1, nearest_on_primitive(pair.shape, pair_point(&pair, 0, 1)));
  list_part_contact(world, scrap, 0, &pair, &passage,
                    contact_key(MEET_VERTEX_PART, scrap->vertices[0], 4 * scrap->part), false);
  return true;
}

INLINE bool bounds_meet(Bounds a, Bounds b) {
  int overlaps = (a.lower.x <= b.upper.x) + (b.lower.x <= a.upper.x) + (a.lower.y <= b.upper.y) +
                 (b.lower.y <= a.upper.y) + (a.lower.z <= b.upper.z) + (b.lower.z <= a.upper.z);
  return overlaps == 6; /* without branches, each of which would wait for its own load */
}

INLINE Bounds bounds_around(Vec3 a, Vec3 b, double margin) {
  return bounds_of(subtract(lesser_components(a, b), splat(margin)),
                   add(greater_components(a, b), splat(margin)));
}

/* A primitive is convex, so it lies behind the plane at its nearest to any point. */
INLINE bool lies_before(const Scrap *scrap, Vec3 point, Nearest nearest, double margin) {
  bool clear = true;
  FOR_FEW (c, 0, scrap->count)
    clear &= nearest.distance + LESSER(dot(subtract(scrap->from[c], point), nearest.normal),
                                       dot(subtract(scrap->to[c], point), nearest.normal)) >
             margin;
  return clear;
}

/* Whether any of the vertices can meet the part: a pin's body does not also touch what it holds. */
INLINE bool may_meet(const World *world, const int32_t *vertices, int count, int part) {
  int body = world->parts[part].body;
  bool loose = !world->fabric.pin_count;
  FOR_FEW (c, 0, loose ? 0 : count) {
    int pin = world->fabric.holds[vertices[c]].pin;
    loose |= !pin || world->fabric.pins[pin - 1].body != body;
  }
  return loose && body_is_present(&world->bodies[body], world->step + 1);
}

/* Returns whether one plane keeps all the cloth's faces from the part. */
STAGE bool meet_vertices(World *world, int part) {
  const Fabric *fabric = &world->fabric;
  const Shape *shape = &world->parts[part].shape;
  Vec3 point = point_into(&part_frames_at(world, world->step)[part], fabric->starts[0]);
  Nearest nearest = is_mesh(shape) ? nearest_of(-INFINITY, splat(0)) : nearest_on_primitive(shape, point);
  bool clear = true;
  TEAM_FOR (i, fabric->vertex_count) {
    int32_t vertex = fabric->by_colour[i]; /* so that a sweep finds its contacts side by side */
    Scrap scrap = scrap_of(world, part, &vertex, 1);
    clear &= lies_before(&scrap, point, nearest, face_margin(fabric, &scrap));
    if (!lies_before(&scrap, point, nearest, CONTACT_MARGIN * part_thickness(fabric, &scrap)) &&
        may_meet(world, &vertex, 1, part) && (is_mesh(shape) || !meet_vertex_at_once(world, &scrap)))
      follow_vertex(world, vertex, part);
  }
  return shape->kind == SHAPE_PLANE || !team_any(!clear);
}
