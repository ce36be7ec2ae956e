/* Between a team's arena and the grid. */
#pragma once

#include "kernels/transfer.h"

INLINE uint32_t spans_of(uint32_t anchor) {
  return 7U << cell_along(anchor, 0) | 7U << 10 << cell_along(anchor, 1) | 7U << 20 << cell_along(anchor, 2);
}

/* The nodes of an arena that lie above each other. A member of the team takes a whole column. */
typedef struct {
  int lower,
      upper; /* the grid's node at its foot, and at the foot of the tile above; negative if there is none */
  uint32_t levels; /* a bit for each of its nodes that grains may reach */
} Column;

enum { COLUMNS = ARENA_LAYER, LEVELS = TILE_Z + 2 };

INLINE Column column_of(const Tile *tile, unsigned n, unsigned twin) {
  unsigned x = n % ARENA_X;
  unsigned y = n / ARENA_X;
  uint32_t spans = tile->spans;
  Column column = {node_index(tile, x, y, 0, twin), node_index(tile, x, y, TILE_Z, twin),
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

INLINE void arena_load(Channel *velocities, const Node *nodes, const Tile *tile) {
  ROLLED
  for (int twin = 0; twin <= tile->near_wall; twin++)
    TEAM_FOR (n, COLUMNS) {
      Column column = column_of(tile, n, twin);
      Node loaded[LEVELS];
      UNROLL
      for (int level = 0; level < LEVELS; level++) /* all in flight at once */
        loaded[level] = nodes[column.levels >> level & 1 ? node_in_column(&column, level) : 0];
      UNROLL
      for (int at = 0; at < LEVELS * 3; at++)
        velocities[at % 3].at[n + at / 3 * COLUMNS + twin * TWIN_OFFSET] =
            float_bits(loaded[at / 3].velocity[at % 3]);
    }
}

INLINE void arena_clear(Channel *sums, const Tile *tile, int channels) {
  const Chunk zero = {{0, 0, 0, 0}};
  ROLLED
  TEAM_FOR (n, (tile->near_wall ? ARENA_ROOM : ARENA_NODES) / 4) {
    UNROLL
    for (int c = 0; c < channels; c++)
      ((Chunk *)sums[c].at)[n] = zero;
  }
}

INLINE void flush_node(const Channel *arena, int node, int32_t *target, int channels) {
  uint32_t sums[4] = {0, 0, 0, 0};
  UNROLL
  for (int c = 0; c < channels; c++)
    sums[c] = arena[c].at[node];
  UNROLL
  for (int c = 0; c < 3; c++)
    if (sums[0] | sums[1] | sums[2])
      atomic_add32(target + c * TILE_NODES, (int32_t)sums[c]);
  if (sums[3] == REACHED)
    atomic_mark((uint32_t *)target + 3 * TILE_NODES, REACHED);
  else if (sums[3])
    atomic_add32(target + 3 * TILE_NODES, (int32_t)(sums[3] & ~REACHED));
}

INLINE void arena_flush(const Channel *arena, int32_t *node_sums, const Tile *tile, int channels) {
  ROLLED
  for (int twin = 0; twin <= tile->near_wall; twin++)
    TEAM_FOR (n, COLUMNS) {
      Column column = column_of(tile, n, twin);
      UNROLL
      for (int level = 0; level < LEVELS; level++)
        if (column.levels >> level & 1)
          flush_node(arena, n + level * COLUMNS + twin * TWIN_OFFSET,
                     sums_in_column(node_sums, &column, level), channels);
    }
}

/* Takes and clears one channel of a node's sum. `wide` is NULL where nothing overflowed. */
INLINE double take_sum(int32_t narrow_sum, int64_t *wide, int at) {
  if (!wide)
    return narrow_sum;
  int64_t sum = wide[at] + narrow_sum;
  wide[at] = 0;
  return (double)sum;
}

INLINE int64_t *wide_sums_of(const World *world, int tile) {
  return world->overflowed ? &world->wide_sums[(size_t)tile * 3 * TILE_NODES] : NULL;
}

INLINE float *remainders_of(const World *world, int tile) {
  return world->compensates ? &world->remainders[(size_t)tile * 3 * TILE_NODES] : NULL;
}
