/* One implicit step of a world's cloth, by one team or a league: it minimises the incremental potential. Each
 * iteration is a coarse correction, a VBD sweep and a dual update, after a collision search if anything has
 * moved far. */
#pragma once

#include "kernels/cloth/cache.h"
#include "kernels/cloth/coarse.h"
#include "kernels/cloth/lag.h"
#include "kernels/cloth/pace.h"
#include "kernels/cloth/pins.h"
#include "kernels/cloth/search.h"
#include "kernels/cloth/tally.h"
#include "kernels/coupling/health.h"

enum { FIRST_LATE_SWEEP = 12, MAX_CLOTH_SWEEPS = 60 };

#define CLOTH_RUNAWAY 1e4 /* radii in one step: a longer move counts as divergence */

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

typedef struct {
  double norm;       /* the residual norm */
  double error;      /* that, plus the multipliers' error */
  bool needs_search; /* something has moved too far since the last collision search */
  bool is_too_close; /* some contact is within MIN_SEPARATION */
} Convergence;

INLINE bool link_needs_search(Vbd vbd, int l) {
  const Coupling coupling = vbd.coupling;
  const ClothReaction *reaction = &coupling.state->cloth_reactions[l];
  Twist moved = twist_add_scaled(reaction->displacement, reaction->searched_displacement, -1);
  return surface_speed(&coupling.model->bodies[coupling.model->links[l].body], moved.linear, moved.angular) >
         vbd.model->least_radius / 4;
}

/* Measures the residual, then updates the multipliers. The elastic gradients are up to date afterwards. */
STAGE Convergence dual_update(Vbd vbd, Totals *totals) {
  compute_elastic_gradients(vbd);
  update_shared_trials(vbd);
  bool needs_search = false;
  bool is_too_close = false;
  LANE_FOR (v, vbd.model->vertex_count) {
    Vec3 errors = vec3(compute_vertex_gradient(vbd, v), 0, 0);
    needs_search |= !(length(subtract(vbd.state->positions[v], vbd.scratch->searched_positions[v])) <=
                      vbd.model->vertices[v].search_radius);
    FOR_OWN_CONTACTS (contact, vbd, v) {
      is_too_close |= contact_distance(vbd, contact) < MIN_SEPARATION * contact->thickness;
      errors.y += update_multipliers(vbd, contact);
      STORE_CONTACT(current_list(vbd), *entry >> 2, contact, normal_force, preload);
      STORE_CONTACT(current_list(vbd), *entry >> 2, contact, is_squeezed, is_updated);
    }
    totals_add(totals, v, errors);
  }
  TEAM_FOR (l, solved_links(vbd))
    needs_search |= link_needs_search(vbd, l);
  Vec3 errors = totals_take(totals, vbd.model->vertex_count);
  errors.x = solved_dofs(vbd) ? errors.x + compute_dof_gradients(vbd, totals) : errors.x;
  Convergence convergence = {errors.x, errors.x + errors.y, team_any(needs_search), false};
  convergence.is_too_close = team_any(is_too_close);
  return convergence;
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

INLINE bool is_runaway(Vbd vbd) {
  bool found = false;
  TEAM_FOR (n, unknown_count(vbd)) {
    const bool is_vertex = n < vbd.model->vertex_count;
    Vec3 move = subtract(vbd.state->positions[n], is_vertex ? vbd.state->starts[n] : splat(0));
    found |=
        !(length(move) < CLOTH_RUNAWAY * (is_vertex ? cloth_of(vbd, n)->radius : vbd.model->least_radius));
  }
  return team_any(found);
}

/* Returns false, for solve_cloth to pass on. */
INLINE bool diverge_cloth(Vbd vbd) {
  if (team_rank() == 0)
    diverge(vbd.coupling, FAULT_SPEED);
  return false;
}

INLINE SearchKind search_kind(int stage, int sweep) {
  return stage == CLOTH_CHECKING    ? FURTHER_SEARCH
         : sweep == 0               ? FIRST_SEARCH
         : sweep < FIRST_LATE_SWEEP ? FURTHER_SEARCH
                                    : LATE_SEARCH;
}

/* Takes the solve's result, or asks for a shorter step and returns false. */
INLINE bool accept_solution(Vbd vbd, Totals *totals, Convergence convergence) {
  const Imbalance imbalance = imbalance_after(vbd, convergence.norm);
  const bool converged = convergence.error <= residual_norm_of(vbd, vbd.model->tolerance);
  if (may_halve_step(vbd) && (imbalance.is_far || (vbd.model->meets_grains && outruns_grains(vbd)))) {
    ask_for_step(vbd, NEEDS_SHORTER_STEP);
    return false;
  }
  team_sync();
  follow_elastic_trends(vbd);
  tally_forces(vbd, totals, converged);
  if (team_rank() != 0)
    return true;
  const bool is_easy = convergence.norm <= residual_norm_of(vbd, vbd.model->residual_limit) &&
                       (vbd.model->sweeps || !vbd.state->stalls);
  int32_t *easy_steps = &vbd.coupling.state->easy_steps;
  *easy_steps = is_easy ? *easy_steps + 1 : 0;
  vbd.state->stalls = 0;
  vbd.state->imbalance = imbalance.mean;
  if (imbalance.mean > vbd.model->residual_limit)
    fail_unbalanced(vbd, open_cloth_samples(vbd));
  return true;
}

/* Iterates to the tolerance, or for the job's fixed number of sweeps, which skip the coarse correction once
 * converged. A last collision search then checks the final paths, if they may have crossed anything. Returns
 * false if the step is suspended, is given up or has diverged. */
INLINE bool solve_cloth(Vbd vbd, Totals *totals, ClothStage stage, int sweep) {
  int last = vbd.model->sweeps ? vbd.model->sweeps : MAX_CLOTH_SWEEPS;
  double tolerance = residual_norm_of(vbd, vbd.model->tolerance);
  if (is_runaway(vbd))
    return diverge_cloth(vbd);
  compute_elastic_gradients(vbd);
  for (bool must_search = true, converged = false;;) {
    if (vbd.state->work >= WORK_BETWEEN_PAUSES ||
        (must_search && !search_contacts(vbd, totals, search_kind(stage, sweep)))) {
      pause_cloth(vbd, stage, sweep);
      return false;
    }
    if (stage == CLOTH_CHECKING) {
      tally_faults(vbd);
      return true;
    }
    if (!converged)
      coarse_correction(vbd, totals, tolerance);
    for (int end = converged ? last : sweep + 1; sweep < end; sweep++)
      sweep_vertices(vbd);
    if (team_rank() == 0)
      count_work(vbd, PRODUCTS_IN_A_SWEEP);
    Convergence convergence = dual_update(vbd, totals);
    must_search = convergence.needs_search;
    converged = !(convergence.needs_search || convergence.error > tolerance);
    bool is_over = sweep == last || (converged && !vbd.model->sweeps);
    if ((is_over && !(convergence.error < INFINITY)) || (convergence.needs_search && is_runaway(vbd)))
      return diverge_cloth(vbd);
    if (!is_over && is_too_stiff(vbd)) {
      ask_for_step(vbd, NEEDS_SHORTER_STEP);
      return false;
    }
    if (!is_over)
      continue;
    if (!accept_solution(vbd, totals, convergence))
      return false;
    if (!(convergence.needs_search || convergence.is_too_close || vbd.scratch->unverified_pairs))
      return true;
    team_sync();
    stage = CLOTH_CHECKING;
    must_search = true;
  }
}

STAGE void end_cloth_step(Vbd vbd) {
  team_sync();
  TEAM_FOR (v, vbd.model->vertex_count) {
    Vec3 position = vbd.state->positions[v];
    Vec3 velocity = subtract(position, vbd.state->starts[v]);
    if (vbd.model->meets_grains)
      vbd.coupling.scratch->cloth_leads[v] = lead_of(vbd, v);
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

INLINE void step_cloth(Vbd vbd, Totals *totals) {
  int stage = vbd.state->stage;
  int sweep = stage == CLOTH_IDLE ? 0 : vbd.state->sweep;
  totals_start(totals);
  if (vbd.model->meets_grains)
    take_grain_loads(vbd);
  if (stage == CLOTH_IDLE) {
    if (may_double_step(vbd)) {
      ask_for_step(vbd, NEEDS_LONGER_STEP);
      return;
    }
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
  if (solve_cloth(vbd, totals, stage == CLOTH_CHECKING ? CLOTH_CHECKING : CLOTH_SOLVING, sweep))
    end_cloth_step(vbd);
}

INLINE void step_small_cloth(Vbd vbd, int index, ClothCache *cache) {
  (void)index;
  step_cloth(open_cache(cache, vbd), &cache->totals);
  close_cache(cache, vbd);
}

/* The same code as step_small_cloth, in a pass that is launched with more threads. */
INLINE void step_large_cloth(Vbd vbd, int index, ClothCache *cache) { step_small_cloth(vbd, index, cache); }
