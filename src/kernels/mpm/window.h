/* Opens and ends the windows between remaps, and chooses the fixed-point scales of the integer sums. */
#pragma once

#include "kernels/coupling/health.h"
#include "kernels/mpm/anchors.h"
#include "kernels/mpm/arrivals.h"
#include "kernels/mpm/images.h"
#include "kernels/mpm/pace.h"
#include "kernels/mpm/sleep.h"
#include "kernels/mpm/softness.h"

INLINE void reset_remap_counts(Mpm mpm) {
  mpm.scratch->tiles_wanted = 0;
  mpm.scratch->allocated = 0;
  mpm.scratch->contacts_wanted = 0;
  mpm.scratch->contacts_taken = 0;
}

/* The last pass of a remap: makes the new layout the current one. */
INLINE void open_window(Mpm mpm, int index, const void *shared) {
  (void)index;
  (void)shared;
  const Coupling coupling = mpm.coupling;
  check_images(coupling);
  if (team_rank() != 0)
    return;
  soften_links(mpm);
  keep_resting_forces(mpm);
  watch_turning(mpm);
  mpm.state->contact_count = mpm.scratch->contacts_taken;
  reset_remap_counts(mpm);
  mpm.scratch->overflowed = 0;
  if (refreshes_all(mpm))
    mpm.state->refresh_step = coupling.state->step;
  mpm.state->window++;
  mpm.state->window_start = coupling.state->step;
  coupling.state->needs &= ~NEEDS_REMAP;
  record_findings(mpm);
  close_arrivals(mpm);
  if (mpm.state->escaped > mpm.model->escape_limit)
    record_failure(coupling, FAULT_ESCAPED, -1, -1, 0);
  if (coupling.state->divergence)
    diverge(coupling, (int)coupling.state->divergence);
}

/* Enlarges the capacities that the last remap found too small, so that it can try again. */
INLINE void grow_grid(Mpm mpm) {
  int tiles = mpm.state->tile_capacity;
  int contacts = mpm.scratch->contacts_wanted;
  if (mpm.scratch->tiles_wanted >
      (uint64_t)
          tiles) /* a large world grows by a smaller share: it has less memory to spare, and changes less */
    mpm.state->tile_capacity = LESSER(tiles + LESSER(tiles / 2 + 8, tiles / 8 + 128), mpm.model->tile_limit);
  if (contacts > mpm.state->contact_capacity)
    mpm.state->contact_capacity = contacts + contacts / 2;
  reset_remap_counts(mpm);
}

/* The power of two that puts `largest` just under 2^20, so it can grow fourfold before SUM32_LIMIT. */
INLINE float fixed_point_scale(double largest) {
  int exponent = (int)(double_bits(GREATER(largest, 0x1p-25)) >> 52) - 1023;
  return float_from_bits((uint32_t)(127 + 19 - exponent) << 23);
}

INLINE bool may_meet_grains(Mpm mpm, const Body *body, const Motion *motion) {
  Vec3 position = image_in_grid(mpm.coupling.model, motion->pose.position);
  return body->part_count &&
         largest_component(greater_components(scale(position, -1), subtract(position, mpm.model->extent))) <
             body->radius + 2;
}

/* A bound on how far any surface that grains may meet moves in the step that ends at `step`. */
INLINE double surface_travel(Mpm mpm, int step) {
  const Coupling coupling = mpm.coupling;
  double most = peak_value(coupling.state->cloth_travel);
  for (int b = 0; b < coupling.model->body_count; b++) {
    const Body *body = &coupling.model->bodies[b];
    const Motion *motion = &motions_at(coupling, step)[b];
    if (may_meet_grains(mpm, body, motion))
      most = GREATER(most, surface_speed(body, motion->velocity, motion->spin));
  }
  return most;
}

/* Whether any body appears or disappears between `step` and the next. */
INLINE bool body_presence_changes(Coupling coupling, int step) {
  bool changed = false;
  for (const Body *body = coupling.model->bodies; body < coupling.model->bodies + coupling.model->body_count;
       body++)
    changed |= body_is_present(body, step) != body_is_present(body, step + 1);
  return changed;
}

/* Asks for a remap if the window is over, and sets the scales of the next integer sums. */
INLINE void plan_next_step(Mpm mpm) {
  const Coupling coupling = mpm.coupling;
  MpmState *state = mpm.state;
  MpmScratch *scratch = mpm.scratch;
  const int step = coupling.state->step;
  double force = peak_value(scratch->largest_force);
  double speed = sqrt(peak_value(scratch->largest_speed));
  state->force_scale = fixed_point_scale(force);
  state->momentum_scale = fixed_point_scale(0.5 * speed + force + coupling.model->gravity_size);
  double travel = surface_travel(mpm, step + 1);
  if (!(travel < SPEED_LIMIT))
    atomic_max64(&coupling.state->divergence, FAULT_SPEED);
  set_pace(mpm, GREATER(speed, travel));
  state->body_travel += travel;
  if (coupling.state->needs & (NEEDS_REMAP | NEEDS_SHORTER_STEP) || scratch->window_over.bits ||
      state->body_travel > BODY_TRAVEL || body_presence_changes(coupling, step) || step == 0 ||
      step == state->next_arrival || step - state->window_start >= mpm.model->window_limit) {
    coupling.state->needs |= NEEDS_REMAP;
    state->body_travel = travel;
  }
  scratch->largest_force.bits = scratch->largest_speed.bits = scratch->window_over.bits = 0;
  scratch->overflowed = 0;
}
