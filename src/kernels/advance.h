/* The passes that involve every solver: the end of a step, and the end of a sample. One team takes a whole
 * world. */
#pragma once

#include "kernels/coupling/health.h"
#include "kernels/mpm/features/thin_solid.h"
#include "kernels/mpm/reactions.h"
#include "kernels/mpm/window.h"
#include "kernels/rigid/pace.h"
#include "kernels/rigid/sample.h"
#include "kernels/rigid/step.h"
#include "kernels/world.h"

/* Ends a step: applies the loads of grains and cloth to the links, moves the bodies, advances the clock and
 * checks for failures. */
INLINE void advance_world(World *world, bool has_links) {
  const Coupling coupling = coupling_of(world);
  const int step = coupling.state->step + 1;
  if (has_links) {
    take_corrections(rigid_of(world), step - 1);
    sum_grain_wrenches(mpm_of(world));
  }
  move_bodies(rigid_of(world), step, has_links);
  sample_tallies(mpm_of(world));
  team_sync();
  tally_work_on_matter(rigid_of(world), step);
  if (team_rank() != 0)
    return;
  coupling.state->step = step;
  coupling.state->steps_taken++;
  check_matter(coupling);
  if (has_links) {
    check_bodies(rigid_of(world), step);
    pace_links(rigid_of(world), step);
  }
  if (world->mpm.model.fill_count)
    plan_next_step(mpm_of(world));
  if (step >= 0 && step % coupling.model->steps_per_sample == 0)
    coupling.state->needs |= NEEDS_SAMPLE;
  if (step == -1 && coupling.scratch->pauses_settled)
    coupling.state->needs |= PAUSED;
  if (coupling.state->divergence)
    diverge(coupling, (int)coupling.state->divergence);
}

/* A world without links has a pass of its own, which needs far fewer of a GPU's registers. */
INLINE void advance_driven(World *world, int index, const void *shared) {
  (void)index;
  (void)shared;
  advance_world(world, false);
}

INLINE void advance_links(World *world, int index, const void *shared) {
  (void)index;
  (void)shared;
  advance_world(world, true);
}

/* Ends a sample, after the grains and the cloth have added their sums. */
INLINE void close_sample(World *world, int index, const void *shared) {
  (void)index;
  (void)shared;
  const Coupling coupling = coupling_of(world);
  if (team_rank() != 0)
    return;
  coupling.state->needs = coupling.scratch->pauses ? PAUSED : 0;
  if (sample_is_last(coupling)) {
    digest_bodies(coupling);
    coupling.state->needs = FINISHED;
  }
  if (coupling.state->divergence)
    return;
  check_thin_solids(mpm_of(world));
  sample_bodies(rigid_of(world));
  if (frame_is_due(coupling))
    coupling.state->needs |= FRAME_READY;
  coupling.state->sample++;
}
