/* The pass that takes the grid's velocities through a step. */
#pragma once

#include "kernels/arena.h"

INLINE int stepping_tiles(World *world) { return world->needs ? 0 : current_layout(world)->tile_count; }

/* By the end of the settling, a vibration has shrunk by e^10. */
INLINE float settling_drag(const World *world) {
  return world->step < 0 ? 20.0F / (float)GREATER(world->settle_steps, 200) : 0;
}

INLINE float velocity_change(float velocity, float force, float inverse_mass, float gravity, float drag,
                             float dropped) {
  return fmaf(force, inverse_mass, gravity) + fmaf(-drag, velocity, dropped);
}

/* Accelerates the nodes. Where gravity is weak for the step, compensated summation keeps it beside a large
 * velocity. */
INLINE void step_nodes(World *world, int index, const void *scratch) {
  (void)scratch;
  const float per_sum = 1 / world->force_scale;
  const float gravity[3] = {world->gravity[0], world->gravity[1], world->gravity[2]};
  const float drag = settling_drag(world);
  const bool opens_window = world->step == world->window_start;
  Node *nodes = &world->nodes[(size_t)index * TILE_NODES];
  int32_t *sums = &world->node_sums[(size_t)index * 4 * TILE_NODES];
  int64_t *wide = wide_sums_of(world, index);
  float *remainders = remainders_of(world, index);
  const uint32_t rows = current_layout(world)->tiles[index].rows;
  TEAM_FOR (n, TILE_NODES) {
    if (!(rows >> n / TILE_X & 1))
      continue;
    Node node = nodes[n];
    const int32_t forces[3] = {sums[n], sums[TILE_NODES + n], sums[2 * TILE_NODES + n]};
    float dropped[3] = {0, 0, 0};
    UNROLL
    for (int axis = 0; axis < 3; axis++)
      dropped[axis] = remainders ? remainders[axis * TILE_NODES + n] : 0;
    if (node.inverse_mass == 0)
      continue;
    if (opens_window)
      sums[3 * TILE_NODES + n] = 0; /* see spread_volumes */
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
      int at = axis * TILE_NODES + n;
      float force = wide ? (float)take_sum(forces[axis], wide, at) : (float)forces[axis];
      float before = node.velocity[axis];
      float change =
          velocity_change(before, force * per_sum, node.inverse_mass, gravity[axis], drag, dropped[axis]);
      node.velocity[axis] = before + change;
      if (remainders)
        remainders[at] = change - (node.velocity[axis] - before);
      sums[at] = 0;
    }
    nodes[n] = node;
  }
}
