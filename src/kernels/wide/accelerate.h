/* step_nodes, a row of nodes at a time. */
#pragma once

#include "kernels/nodes.h"
#include "kernels/wide/rows.h"
#include "kernels/wide/wide.h"

typedef struct {
  float per_sum, drag, gravity[3];
  uint32_t kept_mass; /* a mask for the fourth channel of the sums */
} Acceleration;

INLINE void accelerate_lane(Row nodes[4], Word *sums, const Acceleration *all, int lane) {
  uint32_t has_mass = nodes[3][lane] == 0 ? 0 : ~0U;
  UNROLL
  for (int axis = 0; axis < 3; axis++) {
    float force = (float)(int32_t)sums[axis * TILE_NODES + lane] * all->per_sum;
    float before = nodes[axis][lane];
    put_if(nodes[axis], lane,
           before + velocity_change(before, force, nodes[3][lane], all->gravity[axis], all->drag, 0),
           has_mass);
    sums[axis * TILE_NODES + lane] &= ~has_mass;
  }
  sums[3 * TILE_NODES + lane] &= ~has_mass | all->kept_mass;
}

static void step_nodes_wide(World *world, int index, TileLock *locks) {
  (void)locks;
  if (world->overflowed || world->compensates) { /* which is rare */
    step_nodes(world, index, NULL);
    return;
  }
  const Acceleration all = {1 / world->force_scale,
                            settling_drag(world),
                            {world->gravity[0], world->gravity[1], world->gravity[2]},
                            world->step == world->window_start ? 0 : ~0U};
  const uint32_t filled = current_layout(world)->tiles[index].rows;
  Node *nodes = &world->nodes[(size_t)index * TILE_NODES];
  Word *sums = (Word *)world->node_sums + (size_t)index * 4 * TILE_NODES;
  WordRow offsets;
  for (int lane = 0; lane < WIDTH; lane++)
    offsets[lane] = lane * sizeof(Node);
  for (int n = 0; n < TILE_NODES; n += WIDTH) {
    if (!(filled >> n / TILE_X & (WIDTH == 16 ? 3 : 1)))
      continue;
    Row rows[4];
    load_rows(rows, 4, nodes + n, offsets);
    EACH_LANE (lane)
      accelerate_lane(rows, sums + n, &all, lane);
    store_rows(rows, 4, nodes + n, offsets, false);
  }
}
