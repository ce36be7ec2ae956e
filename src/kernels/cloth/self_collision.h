/* Collision of cloth with cloth, itself included. The broad phase is a BVH of the triangles' swept boxes; the
 * narrow phase is vertex-face and edge-edge CCD. */
#pragma once

#include "kernels/cloth/listing.h"
#include "kernels/geometry/box_tree.h"
#include "kernels/parallel/totals.h"
#include "kernels/parallel/warp.h"

/* Two primitives of one cloth keep apart by at most this share of their distance at rest. */
#define NEIGHBOUR_SHARE 0.4

INLINE BoxTree triangle_tree(Vbd vbd) {
  BoxTree tree = {vbd.scratch->boxes, vbd.model->leaf_count, vbd.model->triangle_count};
  return tree;
}

/* The box of the vertices' paths, with the contact margin. It is taken in a frame that moves by `drift`, so
 * that cloth in flight has small boxes. */
INLINE Bounds swept_bounds(Vbd vbd, const int32_t *vertices, int count, Vec3 drift) {
  Bounds bounds = empty_bounds();
  double margin = CONTACT_MARGIN * cloth_of(vbd, vertices[0])->radius;
  UNROLL
  for (int c = 0; c < count; c++)
    bounds = bounds_union(bounds, bounds_around(add(vbd.state->starts[vertices[c]], drift),
                                                vbd.state->positions[vertices[c]], margin));
  return bounds;
}

STAGE void refit_bvh(Vbd vbd, Vec3 drift) {
  TEAM_FOR (t, vbd.model->triangle_count)
    item_boxes(triangle_tree(vbd))[t] = swept_bounds(vbd, vbd.model->membranes[t].corners, 3, drift);
  refit_tree(triangle_tree(vbd));
}

/* Between two triangles, tests 0 to 5 are vertex-face, and tests 6 to 14 edge-edge. */
enum { VERTEX_FACE_TESTS = 6, PAIR_TESTS = 15 };

/* A bit for each test whose two primitives are owned by these triangles and share no vertex. Ownership makes
 * each test happen once (representative triangles). */
INLINE uint32_t tests_between(Membrane first, Membrane second) {
  uint32_t tests = 0;
  UNROLL
  for (int ij = 0; ij < 9; ij++) {
    int c = ij % 3;
    int d = ij / 3;
    tests |= (uint32_t)(first.owns & OWNS_EDGE << c && second.owns & OWNS_EDGE << d)
             << (VERTEX_FACE_TESTS + ij);
  }
  UNROLL
  for (int c = 0; c < 3; c++)
    tests |= (first.owns & OWNS_VERTEX << c ? 1U << c : 0) | (second.owns & OWNS_VERTEX << c ? 8U << c : 0);
  UNROLL
  for (int ij = 0; ij < 9; ij++) {
    int c = ij % 3;
    int d = ij / 3;
    uint32_t edges = (1U << c | 1U << (c + 2) % 3) * (1U << 3 * d | 1U << 3 * ((d + 2) % 3));
    if (first.corners[c] == second.corners[d])
      tests &= ~(1U << c | 8U << d | edges << VERTEX_FACE_TESTS);
  }
  return tests;
}

/* Advances the walk to the next triangle after `own` that is near it and has tests with it. Returns those
 * tests, or 0 at the end. */
INLINE uint32_t next_neighbour(Vbd vbd, int own, TreeWalk *walk) {
  const BoxTree tree = triangle_tree(vbd);
  const Bounds bounds = item_boxes(tree)[own];
  uint32_t tests = 0;
  while (!tests && next_item(tree, bounds, own, walk))
    tests = tests_between(vbd.model->membranes[own], vbd.model->membranes[walk->at]);
  return tests;
}

/* The vertices of a pair's first primitive, then those of its second. */
typedef struct {
  int32_t at[4];
} PairVertices;

INLINE CcdPair pair_of(CcdKind kind, PairVertices vertices, const Vec3 *from, const Vec3 *to) {
  CcdPair pair;
  pair.kind = kind;
  pair.shape = NULL;
  pair.inflation = 0;
  UNROLL
  for (int i = 0; i < 4; i++) {
    pair.from[i] = from[vertices.at[i]];
    pair.to[i] = to[vertices.at[i]];
  }
  return pair;
}

INLINE double rest_distance(Vbd vbd, CcdKind kind, PairVertices vertices) {
  CcdPair pair = pair_of(kind, vertices, vbd.model->rest_positions, vbd.model->rest_positions);
  return proximity_at(&pair, 0, 0).distance;
}

/* Runs CCD, and lists the contact. Without self_contact, a cloth is only checked for passing through
 * itself. */
OUTLINE void collide_cloth_pair(Vbd vbd, CcdKind kind, PairVertices indices, uint64_t key) {
  const int32_t *vertices = indices.at;
  const Cloth *first = cloth_of(vbd, vertices[0]);
  const Cloth *second = cloth_of(vbd, vertices[3]);
  CcdPair pair = pair_of(kind, indices, vbd.state->starts, vbd.state->positions);
  double thickness = first->radius + second->radius;
  CcdResult ccd;
  ccd.start = proximity_at(&pair, 0, 0);
  if (first == second) {
    double rest_limit = NEIGHBOUR_SHARE * rest_distance(vbd, kind, indices);
    thickness = LESSER(thickness, rest_limit);
  }
  run_ccd(&pair, thickness, 0, &ccd);
  if (!ccd.is_near || !(thickness > 0))
    return;
  team_fetch_add(&vbd.scratch->near_pairs, 1);
  for (int side = 0; side < (first == second ? 1 : 2) && ccd.is_hit && ccd.intersects; side++)
    team_fetch_add(&vbd.scratch->crossings[vertices[3 * side]], 1);
  if (first == second && !first->self_contact) {
    team_fetch_add(&vbd.scratch->unverified_pairs, 1);
    return;
  }
  const Proximity *at = &ccd.end;
  ClothContact contact = new_contact(key, -1, thickness, LESSER(first->friction, second->friction));
  contact.vertex_count = 4;
  contact.normal = at->normal;
  for (int i = 0; i < 4; i++) {
    contact.vertices[i] = vertices[i];
    contact.weights[i] = at->weights[i];
    contact.anchor = add_scaled(contact.anchor, pair.from[i], at->weights[i]);
  }
  set_gap(vbd, &contact, final_distance(&pair, at));
  bool at_an_end =
      kind == EDGE_AND_EDGE && at->weights[0] * at->weights[1] * at->weights[2] * at->weights[3] == 0;
  /* An edge's end has its own vertex-face contact. */
  list_contact(vbd, &contact, ccd.is_hit,
               ccd.is_hit || (at->distance < CONTACT_MARGIN * thickness && !at_an_end));
}

/* Culls the pair by its boxes, and then by one conservative advance. */
INLINE void collide_if_near(Vbd vbd, CcdKind kind, PairVertices vertices, uint64_t key, Vec3 drift) {
  int first_count = kind == VERTEX_AND_FACE ? 1 : 2;
  if (!bounds_overlap(swept_bounds(vbd, vertices.at, first_count, drift),
                      swept_bounds(vbd, vertices.at + first_count, 4 - first_count, drift)))
    return;
  CcdPair pair = pair_of(kind, vertices, vbd.state->starts, vbd.state->positions);
  Proximity start = simplex_proximity(&pair, 0);
  double margin =
      CONTACT_MARGIN * (cloth_of(vbd, vertices.at[0])->radius + cloth_of(vbd, vertices.at[3])->radius);
  if (!(start.distance > margin && convex_safe_time(&pair, &start, margin) > 1))
    collide_cloth_pair(vbd, kind, vertices, key);
}

/* Removes the lowest test under `end` from `tests` and returns it, or -1 if there is none. */
INLINE int next_test(uint32_t *tests, int end) {
  int test = lowest_bit(*tests | 1U << end);
  *tests &= ~((uint32_t)(test < end) << test);
  return test < end ? test : -1;
}

/* A warp's threads loop together until none has a test left, so that they do not diverge. */
INLINE void collide_triangle_pair(Vbd vbd, int first, int second, uint32_t tests, Vec3 drift) {
  const Membrane *membranes = vbd.model->membranes;
  for (int test; warp_any_sync((test = next_test(&tests, VERTEX_FACE_TESTS)) >= 0);) {
    if (test < 0)
      continue;
    int face = test < 3 ? second : first;
    const int32_t *other = membranes[face].corners;
    PairVertices vertices = {
        {membranes[first + second - face].corners[test % 3], other[0], other[1], other[2]}};
    collide_if_near(vbd, VERTEX_AND_FACE, vertices, contact_key(CONTACT_VERTEX_FACE, vertices.at[0], face),
                    drift);
  }
  for (int test; warp_any_sync((test = next_test(&tests, PAIR_TESTS)) >= 0);) {
    if (test < 0)
      continue;
    int c = test % 3;
    int d = (test - VERTEX_FACE_TESTS) / 3;
    const int32_t *own = membranes[first].corners;
    const int32_t *other = membranes[second].corners;
    PairVertices vertices = {{own[c], own[(c + 1) % 3], other[d], other[(d + 1) % 3]}};
    collide_if_near(vbd, EDGE_AND_EDGE, vertices,
                    contact_key(CONTACT_EDGE_EDGE, 3 * first + c, 3 * second + d), drift);
  }
}

/* Whether the self-collision search can be skipped: the last one found no near pair, and the cloth has barely
 * changed its shape since. */
INLINE bool stays_clear(Vbd vbd) {
  Vec3 shift = subtract(vbd.state->positions[0], vbd.state->clear_positions[0]);
  bool changed = !vbd.state->has_clear_positions;
  TEAM_FOR (v, vbd.model->vertex_count) {
    Vec3 deviation = subtract(subtract(vbd.state->positions[v], vbd.state->clear_positions[v]), shift);
    changed |= dot(deviation, deviation) >
               vbd.model->vertices[v].search_radius * vbd.model->vertices[v].search_radius;
  }
  return !team_any(changed);
}

STAGE void search_self_collisions(Vbd vbd, Totals *totals) {
  LANE_FOR (v, vbd.model->vertex_count)
    totals_add(totals, v, subtract(vbd.state->positions[v], vbd.state->starts[v]));
  Vec3 drift = scale(totals_take(totals, vbd.model->vertex_count), 1.0 / vbd.model->vertex_count);
  refit_bvh(vbd, drift);
  for (int own = team_first(); warp_first_item(own) < vbd.model->triangle_count; own = team_next(own)) {
    const int valid = LESSER(own, vbd.model->triangle_count - 1);
    TreeWalk walk = {own < vbd.model->triangle_count, 0, 0};
    for (uint32_t tests; warp_any_sync((tests = next_neighbour(vbd, valid, &walk)) != 0);)
      collide_triangle_pair(vbd, own, walk.at, tests, drift);
  }
}
