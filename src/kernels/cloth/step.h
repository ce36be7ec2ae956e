/* One step of a world's cloth, by one team or a league. It is implicit (solve.h) or a run of substeps
 * (march.h), as method.h chooses. Both start from a collision search, and may need more. */
#pragma once

#include "kernels/cloth/cache.h"
#include "kernels/cloth/march.h"
#include "kernels/cloth/pins.h"
#include "kernels/cloth/search.h"
#include "kernels/cloth/solve.h"

enum { FIRST_LATE_SWEEP = 12 };

/* Sets the inertial positions and, in a new step, the initial guess: each vertex keeps its velocity. A
 * resumed step keeps its iterate. */
STAGE void predict_positions(Vbd vbd, bool is_new_step) {
  TEAM_FOR (v, vbd.model->vertex_count) {
    Vec3 start = vbd.state->starts[v];
    if (vbd.coupling.state->step == 0)
      vbd.state->velocities[v] = cloth_of(vbd, v)->velocity;
    Vec3 velocity = vbd.state->velocities[v];
    Vec3 impulse = add_scaled(widen(vbd.coupling.model->gravity), velocity, inertia_factor(vbd));
    impulse = subtract(scale(impulse, vbd.model->vertices[v].mass), vbd.state->trends[v].change);
    vbd.scratch->inertial_positions[v] = add_scaled(start, impulse, 1 / inertia_of(vbd, v));
    if (is_new_step)
      vbd.state->positions[v] = vbd.model->pin_count && vbd.state->attachments[v].pin
                                    ? pinned_position(vbd, v)
                                    : add(start, velocity);
  }
  team_sync();
}

/* Suspends the step until the host has polled the world, and enlarged the contact lists if they need it. */
INLINE void pause_cloth(Vbd vbd, ClothStage stage, int sweep) {
  team_sync();
  if (team_rank() != 0)
    return;
  vbd.state->stage = stage;
  vbd.state->sweep = sweep;
  vbd.state->work = vbd.state->work < WORK_BETWEEN_PAUSES ? vbd.state->work : 0;
  vbd.coupling.state->needs |= NEEDS_ROOM;
}

INLINE SearchKind search_kind(Vbd vbd, Attempt attempt) {
  if (attempt.stage == CLOTH_CHECKING)
    return vbd.state->substeps ? VERIFYING_SEARCH : FURTHER_SEARCH;
  return attempt.sweep == 0 ? FIRST_SEARCH : attempt.sweep < FIRST_LATE_SWEEP ? FURTHER_SEARCH : LATE_SEARCH;
}

/* Returns false if the step is suspended, is given up or has diverged. The result of substeps is scratch, so
 * it cannot wait for the host. */
INLINE bool take_cloth_step(Vbd vbd, Totals *totals, ClothStage stage, int sweep) {
  const bool marches = vbd.state->substeps;
  Attempt attempt = {stage, sweep, true, false, false, 0};
  Progress progress = is_runaway(vbd) ? diverge_cloth(vbd) : STEP_GOES_ON;
  if (!marches)
    compute_elastic_gradients(vbd);
  while (progress == STEP_GOES_ON) {
    const SearchKind search = search_kind(vbd, attempt);
    if ((vbd.state->work >= WORK_BETWEEN_PAUSES && search != VERIFYING_SEARCH) ||
        (attempt.must_search && !search_contacts(vbd, totals, search))) {
      pause_cloth(vbd, attempt.stage, attempt.sweep);
      return false;
    }
    progress = marches ? march_cloth(vbd, totals, &attempt) : iterate_cloth(vbd, totals, &attempt);
  }
  return progress == STEP_TAKEN;
}

STAGE void end_cloth_step(Vbd vbd) {
  team_sync();
  TEAM_FOR (v, vbd.model->vertex_count) {
    Vec3 position = vbd.state->positions[v];
    Vec3 velocity =
        vbd.state->substeps ? vbd.scratch->substep_velocities[v] : subtract(position, vbd.state->starts[v]);
    if (vbd.model->meets_grains)
      vbd.coupling.scratch->cloth_departures[v] = departure_of(vbd, v);
    vbd.state->accelerations[v] = scale(subtract(velocity, vbd.state->velocities[v]), inertia_factor(vbd));
    vbd.state->velocities[v] = velocity;
    vbd.state->starts[v] = position;
  }
  if (team_rank() == 0)
    vbd.state->stage = CLOTH_IDLE;
  publish_corrections(vbd);
  if (vbd.model->meets_grains)
    publish_surface(vbd, vbd.coupling.state->step + 1);
}

/* Asks for twice the step, or for half of it to follow a swing, before the step begins. */
INLINE bool changes_step(Vbd vbd) {
  const bool doubles = may_double_step(vbd);
  if (!doubles && !needs_shorter_swing(vbd))
    return false;
  ask_for_step(vbd, doubles ? NEEDS_LONGER_STEP : NEEDS_SHORTER_STEP);
  if (!doubles && team_rank() == 0)
    vbd.state->substeps = (vbd.state->substeps + 1) / 2;
  return true;
}

INLINE void step_cloth(Vbd vbd, Totals *totals) {
  int stage = vbd.state->stage;
  int sweep = stage == CLOTH_IDLE ? 0 : vbd.state->sweep;
  totals_start(totals);
  if (vbd.model->meets_grains)
    take_grain_loads(vbd);
  if (stage == CLOTH_IDLE) {
    if (changes_step(vbd))
      return;
    int empty_pin = vbd.model->pin_count ? update_attachments(vbd) : -1;
    if (empty_pin >= 0) {
      if (team_rank() == 0) {
        record_failure(vbd.coupling, FAULT_PIN, vbd.model->pins[empty_pin].body,
                       vbd.model->first_matter + vbd.model->pins[empty_pin].cloth, 0);
        diverge(vbd.coupling, FAULT_PIN);
      }
      return;
    }
  }
  if (vbd.model->is_damped)
    set_damping_strains(vbd);
  predict_positions(vbd, stage == CLOTH_IDLE);
  if (take_cloth_step(vbd, totals, stage == CLOTH_CHECKING ? CLOTH_CHECKING : CLOTH_SOLVING, sweep))
    end_cloth_step(vbd);
}

INLINE void step_cached_cloth(Vbd vbd, ClothCache *cache, bool is_small) {
  Vbd cached = open_cache(cache, vbd);
  cached.is_small = is_small;
  step_cloth(cached, &cache->totals);
  close_cache(cache, vbd);
}

INLINE void step_small_cloth(Vbd vbd, int index, ClothCache *cache) {
  (void)index;
  step_cached_cloth(vbd, cache, true);
}

INLINE void step_large_cloth(Vbd vbd, int index, ClothCache *cache) {
  (void)index;
  step_cached_cloth(vbd, cache, false);
}
