/* Loads a team's shared-memory tile from the grid, and flushes its sums back. */
#pragma once

#include "kernels/mpm/p2g.h"

/* The planes of nodes that a grain's stencil reaches, as in Tile.spans. */
INLINE uint32_t spans_of(uint32_t anchor) {
  return 7U << cell_along(anchor, 0) | 7U << 10 << cell_along(anchor, 1) | 7U << 20 << cell_along(anchor, 2);
}

/* The nodes of a shared-memory tile that have the same x and y. One thread takes a whole column. */
typedef struct {
  /* Grid indices of the lowest node, and of the lowest in the tile above; negative if not allocated. */
  int lower, upper;
  uint32_t levels; /* a bit for each of its nodes that grains may reach */
} Column;

enum { COLUMNS = SHARED_LAYER, LEVELS = TILE_Z + 2 };

INLINE Column column_of(const Tile *tile, unsigned n, unsigned phantom) {
  unsigned x = n % SHARED_X;
  unsigned y = n / SHARED_X;
  uint32_t spans = tile->spans;
  Column column = {node_index(tile, x, y, 0, phantom), node_index(tile, x, y, TILE_Z, phantom),
                   spans >> x & spans >> (10 + y) & 1 ? spans >> 20 : 0};
  column.levels &= (column.lower < 0 ? 0 : (1U << TILE_Z) - 1) | (column.upper < 0 ? 0 : 3U << TILE_Z);
  return column;
}

INLINE int node_in_column(const Column *column, int level) {
  return (level < TILE_Z ? column->lower : column->upper) + level % TILE_Z * TILE_X * TILE_Y;
}

INLINE int32_t *sums_in_column(int32_t *node_sums, const Column *column, int level) {
  return node_sums + channel_index(level < TILE_Z ? column->lower : column->upper, 4) +
         level % TILE_Z * TILE_X * TILE_Y;
}

INLINE void load_shared_tile(Channel *velocities, const Node *nodes, const Tile *tile) {
  ROLLED
  for (int phantom = 0; phantom <= tile->near_wall; phantom++)
    TEAM_FOR (n, COLUMNS) {
      Column column = column_of(tile, n, phantom);
      Node loaded[LEVELS];
      UNROLL
      for (int level = 0; level < LEVELS; level++) /* issues all the loads before any is used */
        loaded[level] = nodes[column.levels >> level & 1 ? node_in_column(&column, level) : 0];
      UNROLL
      for (int at = 0; at < LEVELS * 3; at++)
        velocities[at % 3].at[n + at / 3 * COLUMNS + phantom * PHANTOM_OFFSET] =
            float_bits(loaded[at / 3].velocity[at % 3]);
    }
}

INLINE void clear_shared_tile(Channel *sums, const Tile *tile, int channels) {
  const Chunk zero = {{0, 0, 0, 0}};
  ROLLED
  TEAM_FOR (n, (tile->near_wall ? SHARED_SIZE : SHARED_NODES) / 4) {
    UNROLL
    for (int c = 0; c < channels; c++)
      ((Chunk *)sums[c].at)[n] = zero;
  }
}

/* Adds one node's sums to the grid's. The REACHED flag is merged by OR, since it must not be added. */
INLINE void flush_node(const Channel *shared_tile, int node, int32_t *target, int channels) {
  uint32_t sums[4] = {0, 0, 0, 0};
  UNROLL
  for (int c = 0; c < channels; c++)
    sums[c] = shared_tile[c].at[node]; // NOLINT(clang-analyzer-core.uninitialized.Assign): cleared as Chunks
  UNROLL
  for (int c = 0; c < 3; c++)
    if (sums[0] | sums[1] | sums[2])
      atomic_add32(target + c * TILE_NODES, (int32_t)sums[c]);
  if (sums[3] == REACHED)
    atomic_or((uint32_t *)target + 3 * TILE_NODES, REACHED);
  else if (sums[3])
    atomic_add32(target + 3 * TILE_NODES, (int32_t)(sums[3] & ~REACHED));
}

INLINE void flush_shared_tile(const Channel *shared_tile, int32_t *node_sums, const Tile *tile,
                              int channels) {
  ROLLED
  for (int phantom = 0; phantom <= tile->near_wall; phantom++)
    TEAM_FOR (n, COLUMNS) {
      Column column = column_of(tile, n, phantom);
      ROLLED
      for (int level = 0; level < LEVELS; level++)
        if (column.levels >> level & 1)
          flush_node(shared_tile, n + level * COLUMNS + phantom * PHANTOM_OFFSET,
                     sums_in_column(node_sums, &column, level), channels);
    }
}

/* One channel of a node's total: `sum32` plus the 64-bit sum, which it clears. `sums64` is NULL if nothing
 * overflowed. */
INLINE double take_sum(int32_t sum32, int64_t *sums64, int at) {
  if (!sums64)
    return sum32;
  int64_t sum = sums64[at] + sum32;
  sums64[at] = 0;
  return (double)sum;
}

INLINE int64_t *sums64_of(Mpm mpm, int tile) {
  return mpm.scratch->overflowed ? &mpm.scratch->node_sums64[(size_t)tile * 3 * TILE_NODES] : NULL;
}

INLINE float *remainders_of(Mpm mpm, int tile) {
  return mpm.model->uses_kahan_sum ? &mpm.state->remainders[(size_t)tile * 3 * TILE_NODES] : NULL;
}
