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

/* Advances the walk to the next triangle after `least` that is near `own` and has tests with it. Returns
 * those tests, or 0 at the end. */
INLINE uint32_t next_neighbour(Vbd vbd, int own, int least, TreeWalk *walk) {
  const BoxTree tree = triangle_tree(vbd);
  const Bounds bounds = item_boxes(tree)[own];
  uint32_t tests = 0;
  while (!tests && next_item(tree, bounds, least, walk))
    tests = tests_between(vbd.model->membranes[own], vbd.model->membranes[walk->at]);
  return tests;
}

/* Bit 3 d + c stands for corner c of one triangle and corner d of another. Returns the tests all of whose
 * pairs of corners are among these. */
INLINE uint32_t tests_within(uint32_t pairs) {
  const uint32_t of_first = pairs & pairs >> 3 & pairs >> 6 & 7;
  const uint32_t along_first = pairs & ((pairs >> 1 & 0333) | (pairs << 2 & 0444));
  const uint32_t of_second = along_first & along_first >> 1;
  const uint32_t edges = along_first & (along_first >> 3 | along_first << 6) & 0777;
  return of_first | (of_second & 1) << 3 | (of_second & 010) << 1 | (of_second & 0100) >> 1 |
         edges << VERTEX_FACE_TESTS;
}

/* Two triangles: each corner's offset from the first corner, at the step's start and at its end. */
typedef struct {
  Vec3 from[6], to[6];
  double
      margins[9]; /* squared, for each pair of corners: a bound on the contact margin of their primitives */
} TrianglePair;

INLINE TrianglePair triangle_pair(Vbd vbd, Membrane first, Membrane second) {
  TrianglePair pair;
  pair.from[0] = pair.to[0] = splat(0);
  UNROLL
  for (int i = 1; i < 6; i++) {
    const int vertex = i < 3 ? first.corners[i] : second.corners[i - 3];
    pair.from[i] = subtract(vbd.state->starts[vertex], vbd.state->starts[first.corners[0]]);
    pair.to[i] = subtract(vbd.state->positions[vertex], vbd.state->positions[first.corners[0]]);
  }
  const Cloth *own = cloth_of(vbd, first.corners[0]);
  const Cloth *other = cloth_of(vbd, second.corners[0]);
  const double thickness = own->radius + other->radius;
  UNROLL
  for (int ij = 0; ij < 9; ij++) {
    const Vec3 rest = subtract(vbd.model->rest_positions[first.corners[ij % 3]],
                               vbd.model->rest_positions[second.corners[ij / 3]]);
    const double limit = own == other ? NEIGHBOUR_SHARE * NEIGHBOUR_SHARE * dot(rest, rest) : INFINITY;
    pair.margins[ij] = CONTACT_MARGIN * CONTACT_MARGIN * LESSER(thickness * thickness, limit);
  }
  return pair;
}

/* The tests whose primitives stay further apart than the contact margin, along an axis from the first
 * triangle to the second. */
INLINE uint32_t tests_parted_by(const TrianglePair *pair, Vec3 axis) {
  double from[6] = {0};
  double to[6] = {0};
  UNROLL
  for (int i = 1; i < 6; i++) {
    from[i] = dot(pair->from[i], axis);
    to[i] = dot(pair->to[i], axis);
  }
  uint32_t parted = 0;
  UNROLL
  for (int ij = 0; ij < 9; ij++) {
    const double gap = LESSER(from[3 + ij / 3] - from[ij % 3], to[3 + ij / 3] - to[ij % 3]);
    parted |= (uint32_t)(gap * fabs(gap) > pair->margins[ij] * dot(axis, axis)) << ij;
  }
  return tests_within(parted);
}

/* As next_neighbour, but without the tests that the line between the centroids or the normal rules out. */
INLINE uint32_t next_near_pair(Vbd vbd, int own, int least, TreeWalk *walk) {
  for (uint32_t tests; (tests = next_neighbour(vbd, own, least, walk)) != 0;) {
    const TrianglePair pair = triangle_pair(vbd, vbd.model->membranes[own], vbd.model->membranes[walk->at]);
    const Vec3 across =
        subtract(add(add(pair.from[3], pair.from[4]), pair.from[5]), add(pair.from[1], pair.from[2]));
    tests &= ~tests_parted_by(&pair, across);
    const Vec3 normal = cross(pair.from[1], pair.from[2]);
    if (tests)
      tests &= ~tests_parted_by(&pair, scale(normal, dot(normal, across)));
    if (tests)
      return tests;
  }
  return 0;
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
  const Cloth *first = cloth_of(vbd, vertices.at[0]);
  const Cloth *second = cloth_of(vbd, vertices.at[3]);
  Vec3 rest = splat(0); /* between the points that are now nearest, so at least the distance at rest */
  UNROLL
  for (int i = 1; i < 4; i++)
    rest = add_scaled(
        rest, subtract(vbd.model->rest_positions[vertices.at[i]], vbd.model->rest_positions[vertices.at[0]]),
        start.weights[i]);
  const double limit = first == second ? NEIGHBOUR_SHARE * length(rest) : INFINITY;
  const double margin = CONTACT_MARGIN * LESSER(first->radius + second->radius, limit);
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

INLINE bool has_unverified_corner(Vbd vbd, int triangle) {
  const int32_t *corners = vbd.model->membranes[triangle].corners;
  return vbd.scratch->unverified[corners[0]] || vbd.scratch->unverified[corners[1]] ||
         vbd.scratch->unverified[corners[2]];
}

STAGE void search_self_collisions(Vbd vbd, Totals *totals) {
  LANE_FOR (v, vbd.model->vertex_count)
    totals_add(totals, v, subtract(vbd.state->positions[v], vbd.state->starts[v]));
  Vec3 drift = scale(totals_take(totals, vbd.model->vertex_count), 1.0 / vbd.model->vertex_count);
  refit_bvh(vbd, drift);
  for (int own = team_first(); warp_first_item(own) < vbd.model->triangle_count; own = team_next(own)) {
    const int valid = LESSER(own, vbd.model->triangle_count - 1);
    const bool verifies = vbd.scratch->search == VERIFYING_SEARCH;
    TreeWalk walk = walk_after(triangle_tree(vbd), valid);
    walk.box = own != valid ? 0 : verifies ? has_unverified_corner(vbd, own) : walk.box;
    for (uint32_t tests;
         warp_any_sync((tests = next_near_pair(vbd, valid, verifies ? -1 : own, &walk)) != 0);)
      collide_triangle_pair(vbd, own, walk.at, tests, drift);
  }
}
