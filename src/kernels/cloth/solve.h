/* An implicit step, which minimises the incremental potential. Each iteration is a coarse correction, a VBD
 * sweep and a dual update, after a collision search if anything has moved far. */
#pragma once

#include "kernels/cloth/coarse.h"
#include "kernels/cloth/descent.h"
#include "kernels/cloth/lag.h"
#include "kernels/cloth/listing.h"
#include "kernels/cloth/method.h"
#include "kernels/cloth/tally.h"

enum { MAX_CLOTH_SWEEPS = 60, MAX_HELD_CORRECTIONS = 20 };

#define WHOLE_STEP 0.9 /* of a Newton step: a shorter one was cut short */

/* Of the tolerance, in the rms residual. Below it, the rest of a fixed number of sweeps would change nothing
 * that a result shows. */
#define SOLVED_SHARE 1e-3

#define CLOTH_RUNAWAY 1e4 /* radii in one step: a longer move counts as divergence */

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

/* Returns the multipliers' error. Needs compute_dof_gradients. */
INLINE double update_holds(Vbd vbd, Totals *totals) {
  const int count = LESSER(solved_holds(vbd), vbd.model->vertex_count);
  LANE_FOR (i, count) {
    double error = 0;
    for (int h = i; h < solved_holds(vbd); h += count) /* Totals may have no room for a term each */
      error += update_hold(vbd, &vbd.coupling.state->holds[h]);
    totals_add(totals, i, vec3(error, 0, 0));
  }
  return totals_take(totals, count).x;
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
  errors.y = solved_holds(vbd) ? errors.y + update_holds(vbd, totals) : errors.y;
  Convergence convergence = {errors.x, errors.x + errors.y, team_any(needs_search), false};
  convergence.is_too_close = team_any(is_too_close);
  return convergence;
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

INLINE Progress diverge_cloth(Vbd vbd) {
  if (team_rank() == 0)
    diverge(vbd.coupling, FAULT_SPEED);
  return STEP_LEFT;
}

/* Takes the solve's result, or asks for a shorter step and returns false. A solve whose iterations ran out
 * while it still moved far may be in balance with the wrong contacts. */
INLINE bool accept_solution(Vbd vbd, Totals *totals, Convergence convergence) {
  const Imbalance imbalance = imbalance_after(vbd, convergence.norm);
  const bool converged = convergence.error <= residual_norm_of(vbd, vbd.model->tolerance);
  const bool is_adrift = convergence.needs_search && !vbd.model->sweeps;
  if (may_halve_step(vbd) &&
      (imbalance.is_far || is_adrift || (vbd.model->meets_grains && outruns_grains(vbd)))) {
    ask_for_step(vbd, NEEDS_SHORTER_STEP);
    return false;
  }
  team_sync();
  follow_elastic_trends(vbd, totals);
  tally_forces(vbd, totals, converged);
  if (team_rank() != 0)
    return true;
  const bool is_easy = convergence.norm <= residual_norm_of(vbd, vbd.model->residual_limit) &&
                       (vbd.model->sweeps || !vbd.state->stalls);
  int32_t *easy_steps = &vbd.coupling.state->easy_steps;
  *easy_steps = is_easy ? *easy_steps + 1 : 0;
  vbd.state->stalls = 0;
  draw_allowance(vbd);
  vbd.state->imbalance = imbalance.mean;
  if (imbalance.mean > vbd.model->residual_limit)
    fail_unbalanced(vbd, open_cloth_samples(vbd));
  return true;
}

/* Returns whether the step was given up, for one that costs less. */
INLINE bool seeks_cheaper_step(Vbd vbd) {
  if (wants_substeps(vbd)) {
    if (!is_jammed(vbd)) {
      change_method(vbd, vbd.model->rest_substeps);
      return true;
    }
    team_sync();
    if (team_rank() == 0)
      vbd.state->overdraft = 0;
  }
  if (!is_too_stiff(vbd))
    return false;
  ask_for_step(vbd, NEEDS_SHORTER_STEP);
  return true;
}

/* A hold that closes or sticks cuts the Newton step short. A dual update that far from balance would open and
 * close the holds at random, so the correction is repeated until its step is whole. */
INLINE void correct_until_held(Vbd vbd, Totals *totals, double tolerance) {
  ROLLED
  for (int i = 1;; i++) {
    const double share = coarse_correction(vbd, totals, tolerance);
    if (!solved_holds(vbd) || !(share > 0 && share < WHOLE_STEP) || i == MAX_HELD_CORRECTIONS)
      return;
    compute_elastic_gradients(vbd);
  }
}

/* One iteration, of as many as the tolerance needs, or of the job's fixed number, which skip the coarse
 * correction once converged. A last collision search then checks the final paths, if they may have crossed
 * anything. */
INLINE Progress iterate_cloth(Vbd vbd, Totals *totals, Attempt *attempt) {
  const int last = vbd.model->sweeps ? vbd.model->sweeps : MAX_CLOTH_SWEEPS;
  const double tolerance = residual_norm_of(vbd, vbd.model->tolerance);
  if (attempt->stage == CLOTH_CHECKING) {
    tally_faults(vbd);
    return STEP_TAKEN;
  }
  if (!attempt->is_converged)
    correct_until_held(vbd, totals, tolerance);
  for (int end = attempt->is_converged ? last : attempt->sweep + 1; attempt->sweep < end; attempt->sweep++)
    sweep_vertices(vbd);
  if (team_rank() == 0)
    count_work(vbd, PRODUCTS_IN_A_SWEEP);
  const Convergence convergence = dual_update(vbd, totals);
  attempt->must_search = convergence.needs_search;
  attempt->is_converged = !(convergence.needs_search || convergence.error > tolerance);
  const bool is_solved = !vbd.model->sweeps || convergence.error <= SOLVED_SHARE * SOLVED_SHARE * tolerance;
  const bool is_over = attempt->sweep == last || (attempt->is_converged && is_solved);
  if ((is_over && !(convergence.error < INFINITY)) || (convergence.needs_search && is_runaway(vbd)))
    return diverge_cloth(vbd);
  if (!is_over)
    return seeks_cheaper_step(vbd) ? STEP_LEFT : STEP_GOES_ON;
  if (!accept_solution(vbd, totals, convergence))
    return STEP_LEFT;
  if (!(convergence.needs_search || convergence.is_too_close || vbd.scratch->hits ||
        vbd.scratch->unverified_pairs))
    return STEP_TAKEN;
  team_sync();
  attempt->stage = CLOTH_CHECKING;
  attempt->must_search = true;
  return STEP_GOES_ON;
}
