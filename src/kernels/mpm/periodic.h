/* Periodic axes. A remap wraps the grains' cells into one period, so their stencils reach two planes of nodes
 * past its end. Those are ghosts of the first two. After each P2G, a node and its ghosts all get the sum of
 * their sums, so they move as one, and no other pass needs to know of them. */
#pragma once

#include "kernels/mpm/p2g.h"
#include "kernels/mpm/smoothing.h"

enum { GHOST_PLANES = 2 };

/* The coordinate in the first period, from 0. `period` is 0 along an axis that has none. */
INLINE int32_t in_period(int32_t coordinate, int32_t period) {
  return period ? (coordinate % period + period) % period : coordinate;
}

/* The address in the first period. If `turns` is given, it counts how often the grain has wrapped. */
INLINE Address wrapped_address(Mpm mpm, Address address, int32_t *turns) {
  if (!mpm.coupling.model->is_periodic)
    return address;
  UNROLL
  for (int axis = 0; axis < 3; axis++) {
    const int32_t mask = (1 << tile_shift(axis)) - 1;
    const int32_t fixed = address.tile[axis] * (mask + 1) + anchor_along(address.place.anchor, axis);
    const int32_t wrapped = in_period(fixed, mpm.coupling.model->periods[axis] << ANCHOR_BITS);
    address.tile[axis] = wrapped >> tile_shift(axis);
    address.place.anchor ^= (uint32_t)((fixed ^ wrapped) & mask) << (10 * axis);
    if (turns && wrapped != fixed)
      turns[axis] += wrapped < fixed ? 1 : -1;
  }
  return address;
}

/* NULL without periodic axes. */
INLINE int32_t *turns_of(Mpm mpm, int id) {
  return mpm.coupling.model->is_periodic ? &mpm.state->turns[3 * (size_t)id] : NULL;
}

/* Where the grain would be, had it never wrapped. */
INLINE Vec3 unwrapped_position(Mpm mpm, int id, Vec3 position) {
  const int32_t *periods = mpm.coupling.model->periods;
  const int32_t *turns = turns_of(mpm, id);
  return turns ? add(position, vec3((double)turns[0] * periods[0], (double)turns[1] * periods[1],
                                    (double)turns[2] * periods[2]))
               : position;
}

/* The tiles along an axis that hold a ghost or its original are the first, and those of the two planes of
 * ghosts. Gives one of these three, or -1 if the tile at `index` is none of them. */
INLINE int seam_tile(Mpm mpm, int32_t index, int axis, int which) {
  const int period = mpm.coupling.model->periods[axis];
  const int first = period / tile_cells(axis);
  const int second = (period + 1) / tile_cells(axis);
  if (period == 0 || (index != 0 && index != first && index != second))
    return -1;
  return which == 0 ? 0 : which == 1 ? first : second;
}

/* Adds the tiles that hold the ghosts and the originals of the nodes that grains need. Those that it adds
 * need no others, so it does not matter whether it comes across them. */
INLINE void add_ghost_tiles(Mpm mpm, int item, const void *shared) {
  (void)item;
  (void)shared;
  TEAM_FOR (s, hash_capacity(mpm)) {
    const uint64_t key = atomic_read(&mpm.scratch->hash_entries[s].key);
    ROLLED
    for (int choice = 0; key && choice < 27; choice++) {
      int32_t index[3];
      bool is_new = true;
      for (int axis = 0, digits = choice; axis < 3; axis++, digits /= 3) {
        const int other = seam_tile(mpm, key_index(key, axis), axis, digits % 3);
        index[axis] = other < 0 ? key_index(key, axis) : other;
        is_new &= other >= 0 || digits % 3 == 0;
      }
      if (is_new)
        find_entry(mpm, sheet_key(index, 0, key_sheet(key)), true);
    }
  }
}

/* The index, in the layout that a remap is building, of the node at these coordinates in the grid, or -1. */
INLINE int find_node(Mpm mpm, const int32_t at[3], int sheet) {
  int32_t index[3];
  UNROLL
  for (int axis = 0; axis < 3; axis++)
    index[axis] = at[axis] >> (tile_shift(axis) - ANCHOR_BITS);
  const HashEntry *entry = find_entry(mpm, sheet_key(index, 0, sheet), false);
  return entry ? entry->tile * TILE_NODES +
                     node_in_tile(at[0] & (TILE_X - 1), at[1] & (TILE_Y - 1), at[2] & (TILE_Z - 1))
               : -1;
}

/* A node's entry in MpmState.ghosts: it and its ghosts make a list, in the order of a binary count over the
 * axes. */
INLINE Ghost ghost_of(Mpm mpm, const Tile *tile, int node) {
  const int32_t *periods = mpm.coupling.model->periods;
  int32_t at[3] = {tile->index[0] * TILE_X + node % TILE_X, tile->index[1] * TILE_Y + node / TILE_X % TILE_Y,
                   tile->index[2] * TILE_Z + node / (TILE_X * TILE_Y)};
  Ghost ghost = {-1, true};
  bool is_last = true;
  UNROLL
  for (int axis = 0; axis < 3; axis++) {
    const bool is_ghost = periods[axis] && at[axis] >= periods[axis];
    ghost.is_original &= !is_ghost;
    if (is_last && periods[axis] && (is_ghost || at[axis] < GHOST_PLANES)) {
      at[axis] += is_ghost ? -periods[axis] : periods[axis];
      is_last = is_ghost;
    }
  }
  ghost.next = is_last ? -1 : find_node(mpm, at, tile_sheet(mpm, tile));
  return ghost;
}

/* The pass of a remap that links each node to its ghosts. */
INLINE void link_ghosts(Mpm mpm, int index, const void *shared) {
  (void)shared;
  TEAM_FOR (n, TILE_NODES)
    mpm.state->ghosts[index * TILE_NODES + n] = ghost_of(mpm, &next_layout(mpm)->tiles[index], n);
}

/* Loops over the nodes of a tile that have ghosts and are none. */
#define FOR_ORIGINALS(node, mpm, tile)                                                                    \
  for (int node = (tile)*TILE_NODES + team_rank(); node < ((tile) + 1) * TILE_NODES; node += team_size()) \
    if ((mpm).state->ghosts[node].is_original && (mpm).state->ghosts[node].next >= 0)

#define FOR_COPIES(copy, mpm, node) for (int copy = (node); copy >= 0; copy = (mpm).state->ghosts[copy].next)

INLINE void share_sum32(Mpm mpm, int node, int channel) {
  Word *sums = (Word *)mpm.scratch->node_sums + channel * TILE_NODES;
  const uint32_t flag = channel == 3 ? REACHED | HELD : 0;
  uint32_t total = 0;
  uint32_t flags = 0;
  FOR_COPIES (copy, mpm, node) {
    total += sums[channel_index(copy, 4)] & ~flag;
    flags |= sums[channel_index(copy, 4)] & flag;
  }
  FOR_COPIES (copy, mpm, node)
    sums[channel_index(copy, 4)] = total | flags;
}

/* Of force or momentum, in both widths. */
INLINE void share_vector(Mpm mpm, int node) {
  for (int axis = 0; axis < 3; axis++) {
    share_sum32(mpm, node, axis);
    if (!mpm.scratch->overflowed)
      continue;
    int64_t *sums = mpm.scratch->node_sums64 + axis * TILE_NODES;
    int64_t total = 0;
    FOR_COPIES (copy, mpm, node)
      total += sums[channel_index(copy, 3)];
    FOR_COPIES (copy, mpm, node)
      sums[channel_index(copy, 3)] = total;
  }
}

INLINE void wrap_momentum(Mpm mpm, int index, const void *shared) {
  (void)shared;
  FOR_ORIGINALS (node, mpm, index) {
    share_vector(mpm, node);
    share_sum32(mpm, node, 3);
  }
}

INLINE void wrap_volumes(Mpm mpm, int index, const void *shared) {
  (void)shared;
  FOR_ORIGINALS (node, mpm, index)
    share_sum32(mpm, node, 3);
}

INLINE void wrap_forces(Mpm mpm, int index, const void *shared) {
  (void)shared;
  FOR_ORIGINALS (node, mpm, index)
    share_vector(mpm, node);
}

INLINE void wrap_stresses(Mpm mpm, int index, const void *shared) {
  (void)shared;
  if (!smoothing_is_due(mpm))
    return;
  FOR_ORIGINALS (node, mpm, index)
    for (int c = 0; c < 3; c++) {
      int64_t total = 0;
      FOR_COPIES (copy, mpm, node)
        total += mpm.scratch->node_stresses[3 * (size_t)copy + c];
      FOR_COPIES (copy, mpm, node)
        mpm.scratch->node_stresses[3 * (size_t)copy + c] = total;
    }
}
