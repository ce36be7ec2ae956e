/* Collision of cloth with cloth, itself included. The broad phase is a BVH of the triangles' swept boxes; the
 * narrow phase is vertex-face and edge-edge CCD. A triangle in a fold needs hundreds of times the work of
 * another, so each phase queues its results, and the whole team shares out the next. */
#pragma once

#include "kernels/cloth/triangle_pairs.h"
#include "kernels/geometry/box_tree.h"
#include "kernels/parallel/totals.h"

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

OUTLINE void run_pair_test(Vbd vbd, PairTest queued, Vec3 drift) {
  const int first = queued.first;
  const int second = queued.second;
  const int test = queued.test;
  const int32_t *own = vbd.model->membranes[first].corners;
  const int32_t *other = vbd.model->membranes[second].corners;
  const int c = test % 3;
  if (test < VERTEX_FACE_TESTS) {
    const int32_t *face = test < 3 ? other : own;
    const PairVertices vertices = {{(test < 3 ? own : other)[c], face[0], face[1], face[2]}};
    collide_if_near(vbd, VERTEX_AND_FACE, vertices,
                    contact_key(CONTACT_VERTEX_FACE, vertices.at[0], test < 3 ? second : first), drift);
  } else {
    const int d = (test - VERTEX_FACE_TESTS) / 3;
    const PairVertices vertices = {{own[c], own[(c + 1) % 3], other[d], other[(d + 1) % 3]}};
    collide_if_near(vbd, EDGE_AND_EDGE, vertices,
                    contact_key(CONTACT_EDGE_EDGE, 3 * first + c, 3 * second + d), drift);
  }
}

/* Each kind of test has its own queue, so that a warp's threads do not diverge. A test that does not fit is
 * run at once. */
INLINE void queue_pair_tests(Vbd vbd, int first, int second, Vec3 drift) {
  const uint32_t tests = near_tests(vbd, first, second);
  ROLLED
  for (int kind = VERTEX_AND_FACE; kind <= EDGE_AND_EDGE; kind++) {
    const uint32_t of_kind =
        tests & (kind == VERTEX_AND_FACE ? (1U << VERTEX_FACE_TESTS) - 1 : ~0U << VERTEX_FACE_TESTS);
    int at = of_kind ? team_fetch_add(&vbd.scratch->test_counts[kind], count_bits(of_kind)) : 0;
    EACH_BIT (test, of_kind) {
      const PairTest queued = {first, (uint32_t)second, test};
      if (at < test_capacity(vbd))
        vbd.scratch->pair_tests[kind * test_capacity(vbd) + at++] = queued;
      else
        run_pair_test(vbd, queued, drift);
    }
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

/* A search meets each pair once, from its earlier triangle. A verifying one starts from the unverified. */
INLINE TreeWalk first_walk(Vbd vbd, int own) {
  const TreeWalk whole = {vbd.scratch->search == VERIFYING_SEARCH && has_unverified_corner(vbd, own), 0, 0};
  return vbd.scratch->search == VERIFYING_SEARCH ? whole : walk_after(triangle_tree(vbd), own);
}

/* Takes each triangle's walk on by one batch of neighbours. Returns whether any has further to go. */
INLINE bool queue_neighbours(Vbd vbd, bool is_first) {
  const BoxTree tree = triangle_tree(vbd);
  bool goes_on = false;
  TEAM_FOR (own, tree.item_count) {
    TreeWalk walk = is_first ? first_walk(vbd, own) : vbd.scratch->walks[own];
    if (!walk_is_over(&walk)) {
      NeighbourBatch *batch = &vbd.scratch->neighbours[team_fetch_add(&vbd.scratch->batch_count, 1)];
      const Bounds bounds = item_boxes(tree)[own];
      const int least = vbd.scratch->search == VERIFYING_SEARCH ? -1 : own;
      int count = 0;
      while (count < NEIGHBOUR_BATCH && !walk_is_over(&walk))
        if (step_walk(tree, bounds, least, &walk))
          batch->others[count++] = walk.at;
      batch->own = own;
      batch->count = count;
    }
    vbd.scratch->walks[own] = walk;
    goes_on |= !walk_is_over(&walk);
  }
  return team_any(goes_on);
}

STAGE void search_self_collisions(Vbd vbd, Totals *totals) {
  VbdScratch *scratch = vbd.scratch;
  LANE_FOR (v, vbd.model->vertex_count)
    totals_add(totals, v, subtract(vbd.state->positions[v], vbd.state->starts[v]));
  Vec3 drift = scale(totals_take(totals, vbd.model->vertex_count), 1.0 / vbd.model->vertex_count);
  refit_bvh(vbd, drift);
  for (bool is_first = true, goes_on = true; goes_on; is_first = false) {
    if (team_rank() == 0)
      scratch->test_counts[VERTEX_AND_FACE] = scratch->test_counts[EDGE_AND_EDGE] = 0;
    goes_on = queue_neighbours(vbd, is_first);
    TEAM_FOR (i, NEIGHBOUR_BATCH * scratch->batch_count) {
      const NeighbourBatch *batch = &scratch->neighbours[i / NEIGHBOUR_BATCH];
      if (i % NEIGHBOUR_BATCH < batch->count)
        queue_pair_tests(vbd, batch->own, batch->others[i % NEIGHBOUR_BATCH], drift);
    }
    team_sync();
    if (team_rank() == 0)
      scratch->batch_count = 0;
    const int faces = LESSER(scratch->test_counts[VERTEX_AND_FACE], test_capacity(vbd));
    TEAM_FOR (i, faces + LESSER(scratch->test_counts[EDGE_AND_EDGE], test_capacity(vbd)))
      run_pair_test(vbd, scratch->pair_tests[i < faces ? i : test_capacity(vbd) + i - faces], drift);
    team_sync();
  }
}
