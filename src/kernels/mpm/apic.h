/* The APIC transfer of a remap: G2P from the old grid, and P2G of mass and momentum to the new. */
#pragma once

#include "kernels/mpm/anchors.h"
#include "kernels/mpm/g2p.h"
#include "kernels/mpm/p2g.h"
#include "kernels/mpm/shared_tile.h"

/* A binary search: the tiles' ranges of grains are in order. A grain that is entering lies past them all, and
 * has its fill's spare tile; see arrivals.h. */
INLINE const Tile *tile_holding(const Layout *layout, int grain) {
  int low = 0;
  for (int high = layout->filled_count; high - low > 1;) {
    int middle = (low + high) / 2;
    if (layout->tiles[middle].first <= grain)
      low = middle;
    else
      high = middle;
  }
  const Tile *tile = &layout->tiles[low];
  return grain < tile->first + tile->count ? tile
                                           : &layout->tiles[layout->tile_count + layout->tags[grain].fill];
}

INLINE Affine given_velocity(Mpm mpm, const Fill *fill) {
  const Triple zero = triple(0, 0, 0);
  Affine given = {mpm.coupling.state->step == 0 ? triple_of(fill->velocity) : zero, {zero, zero, zero}};
  return given;
}

/* In the first remap, adds the momentum of a new tile's saved grains to that which their fill gives them. */
INLINE void restore_momentum(Mpm mpm, int index, const void *shared) {
  (void)shared;
  if (mpm.state->window > 0)
    return;
  const Layout *layout = next_layout(mpm);
  const Tile *tile = &layout->tiles[index];
  TEAM_FOR (i, tile->count) {
    const int grain = tile->first + i;
    const Tag tag = layout->tags[grain];
    const Triple zero = triple(0, 0, 0);
    const Affine velocity = {triple_of(&mpm.model->saved_velocities[3 * (size_t)layout->ids[grain]]),
                             {zero, zero, zero}};
    const Affine momentum =
        affine_scaled(velocity, mpm.model->fills[tag.fill].material.base.mass * mpm.state->momentum_scale);
    const Stencil stencil = stencil_of(layout->places[grain].anchor, cuts_of(layout, grain, tag));
    p2g_64(mpm, tile, &stencil, &momentum);
  }
}

typedef struct {
  Channel velocities[3]; /* of the old tile at the same place, from which most grains come */
  Channel sums[4];
} ApicShared;

/* Whether the grain at `source` in an old tile has kept its anchor. One that is entering has none. */
INLINE bool keeps_velocities(Mpm mpm, const Tile *tile, int source) {
  const Layout *old = current_layout(mpm);
  return tile < old->tiles + old->tile_count && keeps_anchor(mpm, source);
}

/* P2G of `scale` times each old node's own velocity, which is read as in interpolate. The two stencils differ
 * at most in their cuts. The middle node takes the rounding error, as in p2g. */
INLINE void p2g_unsmoothed(Channel *sums, const Stencil *stencil, float scale, const Stencil *old,
                           const Channel *velocities, const Node *nodes, const Tile *tile) {
  const float(*w)[3] = stencil->weights;
  uint32_t total[3] = {0, 0, 0};
  float whole[3] = {0, 0, 0};
  EACH_LAYER
  for (int k = 0; k < 3; k++) {
    UNROLL
    for (int n = 0; n < 9; n++) {
      const float weight = w[0][n % 3] * (w[1][n / 3] * (one_of(w[2], k) * scale));
      const Triple velocity = tile ? triple_of(nodes[grid_node_at(tile, old, n % 3, n / 3, k)].velocity)
                                   : node_velocity(velocities, old, shared_node_at(old, n % 3, n / 3, k));
      UNROLL
      for (int c = 0; c < 3; c++) {
        const float momentum = GREATER(LESSER(weight * velocity.at[c], SUM32_LIMIT), -SUM32_LIMIT);
        const uint32_t share = share_of(1, momentum);
        team_add(node_sum(sums, stencil, shared_node_at(stencil, n % 3, n / 3, k), c), share);
        total[c] += share;
        whole[c] += momentum;
      }
    }
  }
  UNROLL
  for (int c = 0; c < 3; c++)
    team_add(node_sum(sums, stencil, shared_node_at(stencil, 1, 1, 1), c),
             (uint32_t)(int32_t)rintf(whole[c]) - total[c]);
}

/* P2G of the momentum of a grain of a new tile. One that comes from another tile than `old_tile` reads the
 * old grid in global memory. */
INLINE void transfer_grain(Mpm mpm, ApicShared *shared, const Tile *tile, const Tile *old_tile, int grain) {
  const Layout *old = current_layout(mpm);
  const Layout *layout = next_layout(mpm);
  const Tag tag = layout->tags[grain];
  const uint32_t anchor = layout->places[grain].anchor;
  const uint32_t cuts = cuts_of(layout, grain, tag);
  const Fill *fill = &mpm.model->fills[tag.fill];
  const float mass = fill->material.base.mass;
  p2g_grain_mass(shared->sums, anchor, cuts, mass);
  Affine velocity = given_velocity(mpm, fill);
  if (!velocity_is_given(mpm)) {
    const int source = mpm.scratch->sources[grain];
    const Stencil before = stencil_of(old->places[source].anchor, cuts_of(old, source, old->tags[source]));
    const bool stays = source >= old_tile->first && source < old_tile->first + old_tile->count;
    const Tile *other = stays ? NULL : tile_holding(old, source);
    if (keeps_velocities(mpm, stays ? old_tile : other, source)) {
      const Stencil stencil = stencil_of(anchor, cuts);
      p2g_unsmoothed(shared->sums, &stencil, mass * mpm.state->momentum_scale, &before, shared->velocities,
                     mpm.state->nodes, other);
      return;
    }
    velocity = stays ? g2p(shared->velocities, &before) : interpolate(&before, NULL, mpm.state->nodes, other);
  }
  const Affine momentum = affine_scaled(velocity, mass);
  p2g_scaled(shared->sums, mpm, tile, anchor, cuts, momentum, share_bound(&momentum),
             mpm.state->momentum_scale, true);
}

INLINE void transfer_momentum(Mpm mpm, int index, ApicShared *shared) {
  const Tile *tile = &next_layout(mpm)->tiles[index];
  if (tile->is_asleep)
    return;
  const Tile *old_tile = &current_layout(mpm)->tiles[mpm.scratch->hash_entries[tile->hash_entry].old_tile];
  clear_shared_tile(shared->sums, tile, 4);
  if (!velocity_is_given(mpm))
    load_shared_tile(shared->velocities, mpm.state->nodes, old_tile);
  team_sync();
  TEAM_FOR (i, tile->count)
    transfer_grain(mpm, shared, tile, old_tile, tile->first + i);
  team_sync();
  flush_shared_tile(shared->sums, mpm.scratch->node_sums, tile, 4);
}

/* Divides the summed momentum by mass, for the new grid's velocities. Clears the sums, the cells' lists and
 * the tile's hash entry. */
INLINE void init_grid(Mpm mpm, int index, const void *shared) {
  (void)shared;
  team_clear(&mpm.scratch->hash_entries[next_layout(mpm)->tiles[index].hash_entry], sizeof(HashEntry));
  int32_t *sums = &mpm.scratch->node_sums[(size_t)index * 4 * TILE_NODES];
  int64_t *sums64 = sums64_of(mpm, index);
  float *remainders = remainders_of(mpm, index);
  Node *nodes = &mpm.state->nodes[(size_t)index * TILE_NODES];
  const double to_velocity = MASS_SCALE / mpm.state->momentum_scale;
  uint32_t rows = 0;
  TEAM_FOR (n, TILE_NODES) {
    uint32_t mass = (uint32_t)sums[3 * TILE_NODES + n];
    const bool is_held = mpm.model->sleeps && mass & HELD;
    rows |= (uint32_t)(is_held && mass != HELD) << n / TILE_X; /* its forces must be cleared */
    mass = is_held ? 0 : mass == REACHED ? 1 : mass & ~REACHED;
    Vec3 momentum = vec3(take_sum(sums[n], sums64, n), take_sum(sums[TILE_NODES + n], sums64, TILE_NODES + n),
                         take_sum(sums[2 * TILE_NODES + n], sums64, 2 * TILE_NODES + n));
    if (mass > MAX_NODE_MASS * (uint32_t)MASS_SCALE)
      atomic_max64(&mpm.coupling.state->divergence, FAULT_CROWDED);
    Node node = {{0, 0, 0}, 0};
    if (mass > 0) {
      narrow(node.velocity, scale(momentum, to_velocity / (double)mass));
      node.inverse_mass = MASS_SCALE / (float)mass;
      rows |= 1U << n / TILE_X;
    }
    nodes[n] = node;
    if (has_node_contacts(mpm.model))
      mpm.scratch->cell_lists[(size_t)index * TILE_NODES + n] = 0;
    UNROLL
    for (int c = 0; c < 4; c++) {
      sums[c * TILE_NODES + n] = 0;
      if (c < 3 && remainders)
        remainders[c * TILE_NODES + n] = 0;
    }
  }
  atomic_or(&next_layout(mpm)->tiles[index].rows, rows);
  if (mpm.model->sleeps && team_any(rows) && team_rank() == 0)
    mpm.state->active_tiles[atomic_add32(&mpm.state->active_count, 1)] = index;
}
