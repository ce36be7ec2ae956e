/* The grid update: an explicit step of the nodes' velocities. */
#pragma once

#include "kernels/mpm/shared_tile.h"

/* The drag for each step while the world settles. Over 200 steps or more, it damps a vibration by e^10. */
INLINE float settling_drag(Mpm mpm) {
  return mpm.coupling.state->step < 0 ? 20.0F / (float)GREATER(mpm.coupling.model->settle_steps, 200) : 0;
}

/* The share of gravity that acts. It rises smoothly over the first third of the settling, since a sudden
 * weight would overshoot, and friction and plastic strain would keep that. Saved grains bear theirs already.
 */
INLINE float gravity_share(Mpm mpm) {
  const int steps = mpm.coupling.model->settle_steps;
  if (mpm.coupling.state->step >= 0 || mpm.model->has_saved)
    return 1;
  const float time = LESSER(3 * (float)(steps + mpm.coupling.state->step + 1) / (float)steps, 1.0F);
  return time * time * fmaf(-2, time, 3);
}

INLINE float velocity_change(float velocity, float force, float inverse_mass, float gravity, float drag,
                             float rounding) {
  return fmaf(force, inverse_mass, gravity) + fmaf(-drag, velocity, rounding);
}

/* Accelerates the nodes, and clears their sums. Where gravity is weak for the step, compensated (Kahan)
 * summation keeps it from being lost beside a large velocity. */
INLINE void update_grid(Mpm mpm, int item, const void *shared) {
  (void)shared;
  const int index = active_tile(mpm, item);
  const CouplingModel *model = mpm.coupling.model;
  const float inverse_scale = 1 / mpm.state->force_scale;
  const Triple gravity = triple_scale(gravity_share(mpm), triple_of(model->gravity));
  const float drag = settling_drag(mpm);
  const bool opens_window = mpm.coupling.state->step == mpm.state->window_start;
  Node *nodes = &mpm.state->nodes[(size_t)index * TILE_NODES];
  int32_t *sums = &mpm.scratch->node_sums[(size_t)index * 4 * TILE_NODES];
  int64_t *sums64 = sums64_of(mpm, index);
  float *remainders = remainders_of(mpm, index);
  const uint32_t rows = current_layout(mpm)->tiles[index].rows;
  TEAM_FOR (n, TILE_NODES) {
    if (!(rows >> n / TILE_X & 1))
      continue;
    Node node = nodes[n];
    const int32_t forces[3] = {sums[n], sums[TILE_NODES + n], sums[2 * TILE_NODES + n]};
    float rounding[3] = {0, 0, 0};
    UNROLL
    for (int axis = 0; axis < 3; axis++)
      rounding[axis] = remainders ? remainders[axis * TILE_NODES + n] : 0;
    if (node.inverse_mass == 0 &&
        !mpm.model->sleeps) /* a node that sleep holds has no mass, but gets forces */
      continue;
    if (opens_window)
      sums[3 * TILE_NODES + n] = 0; /* the volumes that spread_volumes left */
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
      int at = axis * TILE_NODES + n;
      float force = sums64 ? (float)take_sum(forces[axis], sums64, at) : (float)forces[axis];
      float before = node.velocity[axis];
      float change = velocity_change(before, force * inverse_scale, node.inverse_mass, gravity.at[axis], drag,
                                     rounding[axis]);
      change = node.inverse_mass == 0 ? 0 : change;
      node.velocity[axis] = before + change;
      if (remainders)
        remainders[at] = change - (node.velocity[axis] - before);
      sums[at] = 0;
    }
    nodes[n] = node;
  }
}
