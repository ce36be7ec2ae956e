/* The step follows a mechanism that whips. A light link between heavy ones can turn far faster than any speed
 * that the job sets, and then the bias forces change the links' velocities by much of themselves in one step.
 * The step is halved while they do. The host makes the change; see model/rescale.h. */
#pragma once

#include "kernels/rigid/dynamics.h"

/* Of the links' rms speed, in a step. A sampled velocity is off by about half of that share. */
#define MOST_BIAS_SHARE 0.04

enum {
  HOLDING_STEPS = 1024,
  FALLING_STEPS = 64 /* a mechanism counts as at least as fast as gravity makes it in so many */
};

/* The greatest square of that share among the trees of several links. */
INLINE double squared_bias_share(Rigid rigid, int step) {
  const Link *links = rigid.coupling.model->links;
  const double slowest = FALLING_STEPS * (double)rigid.coupling.model->gravity_size;
  double most = 0;
  for (int root = 0; root < rigid.coupling.model->link_count; root = end_of_tree(rigid.coupling, root)) {
    if (!is_jointed(rigid, root))
      continue;
    double change = 0;
    double speed = 0;
    for (int l = root; l < links[root].end; l++) {
      const Vec3 turning = turning_acceleration(rigid, l, step).linear;
      const Vec3 velocity = rigid.state->link_states[l].velocity.linear;
      change += links[l].mass * dot(turning, turning);
      speed += links[l].mass * fma(slowest, slowest, dot(velocity, velocity));
    }
    most = change > most * speed && speed > 0 ? change / speed : most;
  }
  return most;
}

/* One thread calls it, at the end of a step. Among grains or cloth, it is they that ask for a longer one. */
OUTLINE void pace_links(Rigid rigid, int step) {
  const CouplingModel *model = rigid.coupling.model;
  CouplingState *clock = rigid.coupling.state;
  const bool counts = step > 0 && !clock->divergence && clock->failure.fault == FAULT_NONE;
  const double load = counts ? squared_bias_share(rigid, step) / (MOST_BIAS_SHARE * MOST_BIAS_SHARE) : 0;
  clock->held_steps = load > 1.0 / 8 ? HOLDING_STEPS : GREATER(clock->held_steps - 1, 0);
  if (load > 1 && clock->halvings < model->most_halvings) {
    clock->needs |= NEEDS_SHORTER_STEP;
  } else if (!model->matter_count && step_can_double(clock)) {
    clock->needs |= NEEDS_LONGER_STEP;
    clock->held_steps = HOLDING_STEPS;
  }
}
