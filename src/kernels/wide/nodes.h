/* Moves nodes between the grid, a tile's arena and the lanes of a bundle. */
#pragma once

#include "kernels/wide/bundle.h"
#include "kernels/wide/wide.h"

/* As an arena, but a node's channels lie together. */
typedef struct {
  Record nodes[ARENA_ROOM];
} WideArena;

/* The nodes of the arena that one linked tile owns and that grains may reach. */
typedef struct {
  int node;        /* in the arena: the linked tile's first */
  bool is_short;   /* whether a line along x has two nodes, and not all of a tile's */
  uint32_t ys, zs; /* a bit for each y and each z of those lines; the first is 0 if there are none */
} Overlap;

INLINE Overlap overlap_with(const Tile *tile, int link) {
  int x = link & 1 ? TILE_X : 0;
  int y = link & 2 ? TILE_Y : 0;
  int z = link & 4 ? TILE_Z : 0;
  Overlap overlap = {arena_node(x, y, z) + link / TWIN * TWIN_OFFSET, x > 0,
                     tile->spans >> (10 + y) & (y ? 3 : 255), tile->spans >> (20 + z) & (z ? 3 : 15)};
  if (tile->links[link] < 0 || !(tile->spans >> x & (x ? 3 : 255)) || !overlap.zs)
    overlap.ys = 0;
  return overlap;
}

INLINE int link_count(const Tile *tile) { return tile->near_wall ? 2 * TWIN : TWIN; }

static void load_velocities(WideArena *arena, const Node *nodes, const Tile *tile) {
  for (int link = 0; link < link_count(tile); link++) {
    Overlap overlap = overlap_with(tile, link);
    EACH_BIT (z, overlap.ys ? overlap.zs : 0)
      EACH_BIT (y, overlap.ys) {
        Record *line = &arena->nodes[overlap.node + arena_node(0, y, z)];
        const Node *source = &nodes[(size_t)tile->links[link] * TILE_NODES + node_in_tile(0, y, z)];
        if (overlap.is_short)
          memcpy(line, source, 2 * sizeof(Node));
        else
          memcpy(line, source, TILE_X * sizeof(Node));
      }
  }
}

INLINE void clear_sums(WideArena *arena, const Tile *tile) {
  memset(arena, 0, (tile->near_wall ? ARENA_ROOM : ARENA_NODES) * sizeof(Record));
}

/* See flush_node. */
INLINE void flush_line(const Word *restrict line, Word *restrict target, int length, int channels) {
#pragma omp simd
  for (int x = 0; x < length; x++) {
    UNROLL
    for (int c = 0; c < 3; c++)
      target[c * TILE_NODES + x] += line[4 * x + c];
    uint32_t mass = line[4 * x + 3];
    if (channels == 4)
      target[3 * TILE_NODES + x] =
          (target[3 * TILE_NODES + x] + (mass & ~REACHED)) | (mass == REACHED ? REACHED : 0);
  }
}

INLINE void flush_sums(const WideArena *arena, int32_t *node_sums, const Tile *tile, int channels,
                       TileLock *locks) {
  for (int link = 0; link < link_count(tile); link++) {
    Overlap overlap = overlap_with(tile, link);
    if (!overlap.ys)
      continue;
    Word *sums = (Word *)node_sums + (size_t)tile->links[link] * 4 * TILE_NODES;
    if (locks)
      omp_set_lock(&locks[tile->links[link] % TILE_LOCKS].lock);
    EACH_BIT (z, overlap.zs)
      EACH_BIT (y, overlap.ys) {
        const Word *line = (const Word *)&arena->nodes[overlap.node + arena_node(0, y, z)];
        if (overlap.is_short)
          flush_line(line, sums + node_in_tile(0, y, z), 2, channels);
        else
          flush_line(line, sums + node_in_tile(0, y, z), TILE_X, channels);
      }
    if (locks)
      omp_unset_lock(&locks[tile->links[link] % TILE_LOCKS].lock);
  }
}

/* Each lane's own copy of its stack's nodes: see Stencil. */
typedef struct {
  WordRow channels[27][4];
} Copies;

INLINE Stencil stencil_in(Copies *copies, int lane, uint32_t anchor) {
  Stencil stencil = stencil_of(anchor, 0);
  stencil.copy = (Word *)copies + lane;
  stencil.pitch = WIDTH;
  return stencil;
}

static void copy_velocities(Copies *copies, const WideArena *arena, const Bundle *bundle) {
  for (int n = 0; n < 27; n++)
    load_rows(copies->channels[n], 3, arena, bundle->nodes[n]);
}

/* Leaves the copies cleared. */
static void add_sums(Copies *copies, WideArena *arena, const Bundle *bundle) {
  for (int n = 0; n < 27; n++) {
    store_rows(copies->channels[n], 3, arena, bundle->nodes[n], true);
    memset(copies->channels[n], 0, 3 * sizeof(WordRow));
  }
}

/* The same for mass, whose marks do not add. */
static void add_masses(Copies *copies, WideArena *arena, const Bundle *bundle) {
  for (int n = 0; n < 27; n++) {
    for (int lane = 0; lane < WIDTH; lane++) {
      Word *sum = (Word *)((char *)arena + bundle->nodes[n][lane]) + 3;
      uint32_t mass = copies->channels[n][3][lane];
      *sum = (*sum + (mass & ~REACHED)) | (mass & REACHED);
    }
    memset(copies->channels[n][3], 0, sizeof(WordRow));
  }
}
