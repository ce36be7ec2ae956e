/* The grid update of mpm/grid.h, with one node in each SIMD lane. */
#pragma once

#include "kernels/mpm/grid.h"
#include "kernels/mpm/simd/rows.h"
#include "kernels/mpm/simd/simd.h"

typedef struct {
  float inverse_scale, drag;
  Triple gravity;
  uint32_t kept_mass; /* a mask for the sums' mass channel: 0 in a window's first step, to clear it */
} GridConstants;

INLINE void accelerate_lane(Row nodes[4], Word *sums, const GridConstants *constants, int lane) {
  uint32_t has_mass = nodes[3][lane] == 0 ? 0 : ~0U;
  UNROLL
  for (int axis = 0; axis < 3; axis++) {
    float force = (float)(int32_t)sums[axis * TILE_NODES + lane] * constants->inverse_scale;
    float before = nodes[axis][lane];
    put_if(nodes[axis], lane,
           before + velocity_change(before, force, nodes[3][lane], constants->gravity.at[axis],
                                    constants->drag, 0),
           has_mass);
    sums[axis * TILE_NODES + lane] = 0;
  }
  sums[3 * TILE_NODES + lane] &= constants->kept_mass;
}

static void update_grid_simd(Mpm mpm, int item, TileLock *locks) {
  (void)locks;
  const int index = active_tile(mpm, item);
  if (mpm.scratch->overflowed || mpm.model->uses_kahan_sum) { /* both are rare */
    update_grid(mpm, item, NULL);
    return;
  }
  const GridConstants constants = {1 / mpm.state->force_scale, settling_drag(mpm),
                                   triple_scale(gravity_share(mpm), triple_of(mpm.coupling.model->gravity)),
                                   mpm.coupling.state->step == mpm.state->window_start ? 0 : ~0U};
  const uint32_t filled = current_layout(mpm)->tiles[index].rows;
  Node *nodes = &mpm.state->nodes[(size_t)index * TILE_NODES];
  Word *sums = (Word *)mpm.scratch->node_sums + (size_t)index * 4 * TILE_NODES;
  WordRow offsets;
  for (int lane = 0; lane < SIMD_WIDTH; lane++)
    offsets[lane] = lane * sizeof(Node);
  for (int n = 0; n < TILE_NODES; n += SIMD_WIDTH) {
    if (!(filled >> n / TILE_X & (SIMD_WIDTH == 16 ? 3 : 1)))
      continue;
    Row rows[4];
    load_rows(rows, 4, nodes + n, offsets);
    EACH_LANE (lane)
      accelerate_lane(rows, sums + n, &constants, lane);
    store_rows(rows, 4, nodes + n, offsets, false);
  }
}
