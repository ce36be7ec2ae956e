/* Passes the grains' contact reactions to the coupling: as wrenches on the links, and into the open
 * sample. */
#pragma once

#include "kernels/coupling/sampling.h"
#include "kernels/mpm/contact.h"

/* In units of 1 / force_scale. */
INLINE Wrench tallied_wrench(const ContactTally *tally) {
  const int64_t *f = &tally->sums[SUM_FORCE];
  const int64_t *t = &tally->sums[SUM_TORQUE];
  return wrench(vec3((double)f[0], (double)f[1], (double)f[2]),
                vec3((double)t[0], (double)t[1], (double)t[2]));
}

/* Sets the wrench that all grains put on each link in this step. */
INLINE void sum_grain_wrenches(Mpm mpm) {
  const Coupling coupling = mpm.coupling;
  TEAM_FOR (link, coupling.model->link_count) {
    Wrench sum = no_wrench();
    for (int f = 0; f < mpm.model->fill_count; f++)
      sum = wrench_add_scaled(sum, tallied_wrench(tally_of(mpm, coupling.model->links[link].body, f)),
                              1 / mpm.state->force_scale);
    coupling.scratch->grain_wrenches[link] = sum;
  }
}

/* Adds the tallies to the open sample, and clears them. While the world settles, impulses are left out, but
 * depth and crossings still count. */
INLINE void sample_tallies(Mpm mpm) {
  const Coupling coupling = mpm.coupling;
  const int fills = mpm.model->fill_count;
  double inverse_scale = coupling.state->step < 0 ? 0 : 1 / mpm.state->force_scale;
  TEAM_FOR (pair, collider_count(coupling.model) * fills) {
    ContactTally *tally = &mpm.scratch->tallies[pair];
    ContactSample *open = open_contact_sample(coupling, pair / fills, pair % fills);
    ContactSample sample = *open;
    Wrench sums = tallied_wrench(tally);
    sample.impulse = add_scaled(sample.impulse, sums.force, inverse_scale);
    sample.angular_impulse = add_scaled(sample.angular_impulse, sums.torque, inverse_scale);
    sample.normal_impulse += (double)tally->sums[SUM_LOAD] * inverse_scale;
    if (mpm.model->sleeps && coupling.state->step >= 0) {
      const double *resting = &mpm.state->resting_forces[pair * CONTACT_SUMS];
      sample.impulse =
          add(sample.impulse, vec3(resting[SUM_FORCE], resting[SUM_FORCE + 1], resting[SUM_FORCE + 2]));
      sample.angular_impulse = add(sample.angular_impulse, vec3(resting[SUM_TORQUE], resting[SUM_TORQUE + 1],
                                                                resting[SUM_TORQUE + 2]));
      sample.normal_impulse += resting[SUM_LOAD];
    }
    sample.depth = GREATER(sample.depth, peak_value(tally->depth));
    sample.crossed += tally->crossed;
    *open = sample;
    memset(tally, 0, sizeof *tally);
  }
}
