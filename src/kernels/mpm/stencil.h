/* The 27 nodes that a grain reaches, with their quadratic B-spline weights. */
#pragma once

#include "kernels/geometry/triple.h"
#include "kernels/mpm/tile.h"

/* A shared-memory tile is a team's copy of every node that a tile's grains reach, followed by their phantom
 * nodes. Each channel is a separate array, to limit bank conflicts. */
enum {
  SHARED_X = TILE_X + 2,
  SHARED_Y = TILE_Y + 2,
  SHARED_LAYER = SHARED_X * SHARED_Y,
  SHARED_NODES = SHARED_LAYER * (TILE_Z + 2),
  PHANTOM_OFFSET = (SHARED_NODES + BANKS - 1) / BANKS * BANKS, /* so a phantom is in its node's bank */
  SHARED_SIZE = PHANTOM_OFFSET + SHARED_NODES
};

#define NODE_NUDGE vec3(3.1e-5, 5.3e-5, 7.9e-5) /* breaks the tie for a node on a wall's midplane */

/* One component (x, y, z or mass) of a shared-memory tile. */
typedef struct {
  alignas(16) Word at[SHARED_SIZE];
} Channel;

typedef struct {
  float weights[3][3]; /* (axis, node) */
  float offset[3];     /* of the anchor from the first node */
  int cell[3];
  uint32_t cuts; /* a bit for each node, x fastest, that a thin wall cuts off: its phantom is used instead */
  Word *copy;    /* SIMD only: the lane's own (27, 4) nodes, which replace the shared-memory tile */
  int pitch;     /* words between two channels of `copy`; 0 if there is no copy */
} Stencil;

/* An affine vector field around a grain, as in APIC: its value at the grain, and its derivative along each
 * axis. */
typedef struct {
  Triple value, slope[3];
} Affine;

INLINE int shared_node(int x, int y, int z) { return x + SHARED_X * (y + SHARED_Y * z); }

INLINE Stencil stencil_of(uint32_t anchor, uint32_t cuts) {
  Stencil stencil;
  stencil.cuts = cuts;
  stencil.copy = NULL;
  stencil.pitch = 0;
  UNROLL
  for (int axis = 0; axis < 3; axis++) {
    float f = (float)(anchor_along(anchor, axis) & ((1 << ANCHOR_BITS) - 1)) * ANCHOR_UNIT;
    float *w = stencil.weights[axis]; /* exact, so they sum to one */
    w[2] = 0.5F * f * f;
    w[0] = w[2] + (0.5F - f);
    w[1] = 1 - w[0] - w[2];
    stencil.offset[axis] = f + 0.5F;
    stencil.cell[axis] = cell_along(anchor, axis);
  }
  return stencil;
}

/* Marks a loop over a stencil's three layers. A GPU keeps it rolled: unrolled, the fused pass is several
 * times the size of a multiprocessor's instruction cache, and waits for its code. */
#ifdef __CUDACC__
#define EACH_LAYER ROLLED
#else
#define EACH_LAYER UNROLL
#endif

/* One of three, by a variable index, which would take an array out of a GPU's registers. */
INLINE float one_of(const float values[3], int index) {
  return index == 0 ? values[0] : index == 1 ? values[1] : values[2];
}

INLINE unsigned takes_phantom(const Stencil *stencil, int i, int j, int k) {
  return stencil->cuts >> 9 * k >> (i + 3 * j) & 1;
}

/* The index of the stencil's node (i, j, k) in the shared-memory tile, or in the lane's copy. */
INLINE int shared_node_at(const Stencil *stencil, int i, int j, int k) {
  if (stencil->pitch)
    return i + 3 * j + 9 * k;
  return shared_node(stencil->cell[0], stencil->cell[1], stencil->cell[2]) + shared_node(i, j, k) +
         (takes_phantom(stencil, i, j, k) ? PHANTOM_OFFSET : 0);
}

INLINE int grid_node_at(const Tile *tile, const Stencil *stencil, int i, int j, int k) {
  return node_index(tile, stencil->cell[0] + i, stencil->cell[1] + j, stencil->cell[2] + k,
                    takes_phantom(stencil, i, j, k));
}

INLINE Word *lane_word(const Stencil *stencil, int node, int channel) {
  return stencil->copy + (4 * node + channel) * stencil->pitch;
}

INLINE uint32_t cuts_of(const Layout *layout, int grain, Tag tag) {
  return tag.flags & NEAR_WALL ? layout->cuts[grain] : 0;
}

/* For a warp in which no grain has a cut: each node's offset is then a compile-time constant. */
INLINE Stencil without_cuts(Stencil stencil) {
  stencil.cuts = 0;
  return stencil;
}

INLINE Affine affine_scaled(Affine field, float k) {
  Affine scaled = {
      triple_scale(k, field.value),
      {triple_scale(k, field.slope[0]), triple_scale(k, field.slope[1]), triple_scale(k, field.slope[2])}};
  return scaled;
}
