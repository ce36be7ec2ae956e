/* An explicit step: a search along the paths that the vertices' velocities predict, the substeps, and a
 * search along the paths that they took. If that finds a hit, the substeps are taken again with its contacts.
 */
#pragma once

#include "kernels/cloth/method.h"
#include "kernels/cloth/tally.h"

enum {
  MOST_ATTEMPTS = 3,
  MOST_SUBSTEPS = 4096,
  MOST_STIFFENING = 64 /* times the substeps that stability needs */
};

/* Shares of a contact's thickness; see SpringStrain. Under the first overlap the substeps may lengthen, and
 * over the second they shorten. A step is easy under the first misfit, and is halved over the second. */
#define SLACK_OVERLAP 0.1
#define FIRM_OVERLAP 0.2
#define EASY_MISFIT 0.2
#define MOST_MISFIT 0.4

/* So that a step does not keep a run from stopping. */
INLINE int most_substeps(Vbd vbd) {
  return (int)LESSER(3 * WORK_BETWEEN_PAUSES / PRODUCTS_IN_A_SUBSTEP / vbd.model->vertex_count,
                     (double)MOST_SUBSTEPS);
}

INLINE int more_substeps(int count) { return count + count / 16 + 1; }

/* The count for the next step, or 0 if this step's was too few. */
INLINE int next_substeps(Vbd vbd, SpringStrain strain) {
  const int count = vbd.state->substeps;
  const double needed = needed_substeps(vbd);
  if (team_any(!(needed <= 1.25 * count + 1 && strain.misfit <= MOST_MISFIT)))
    return 0;
  int next = !team_any(strain.overlap > SLACK_OVERLAP) ? GREATER(2 * count - more_substeps(count), 1)
             : team_any(strain.overlap > FIRM_OVERLAP) ? more_substeps(count)
                                                       : count;
  while (team_any(needed > next))
    next = more_substeps(next);
  return next;
}

/* Asks for half the step, in so many `substeps`. The shortest step gets twice its substeps instead, which
 * stiffens its springs; and failing that, the implicit solver takes over. */
INLINE Progress shorten_substeps(Vbd vbd, int substeps) {
  const bool halves = may_halve_step(vbd);
  const int doubled = 2 * vbd.state->substeps;
  if (!halves && (has_failed(vbd) || doubled > most_substeps(vbd) ||
                  doubled / MOST_STIFFENING > vbd.model->rest_substeps)) {
    change_method(vbd, 0);
    return STEP_LEFT;
  }
  ask_for_step(vbd, halves ? NEEDS_SHORTER_STEP : NEEDS_ROOM);
  if (team_rank() == 0)
    vbd.state->substeps = halves ? substeps : doubled;
  return STEP_LEFT;
}

INLINE bool has_crossings(Vbd vbd) {
  bool found = vbd.scratch->hits;
  TEAM_FOR (v, vbd.model->vertex_count)
    found |= vbd.scratch->crossings[v] > 0;
  return team_any(found);
}

/* In a vibration, the elements' quick stiffness takes its share of the elastic force times the acceleration.
 */
INLINE void record_substep_swing(Vbd vbd, Totals *totals) {
  LANE_FOR (v, vbd.model->vertex_count) {
    const Vec3 velocity = vbd.scratch->substep_velocities[v];
    const Vec3 change = subtract(velocity, vbd.state->velocities[v]);
    const double loss = QUICK_STIFFNESS * dot(subtract(change, widen(vbd.coupling.model->gravity)), change);
    totals_add(totals, v, scale(vec3(loss, dot(velocity, velocity) / 2, 0), vbd.model->vertices[v].mass));
  }
  const Vec3 sums = totals_take(totals, vbd.model->vertex_count);
  record_swing(vbd, sums.x, sums.y);
}

INLINE Progress accept_substeps(Vbd vbd, Totals *totals, const Attempt *attempt) {
  keep_spring_forces(vbd);
  if (is_jammed(vbd)) {
    change_method(vbd, 0);
    return STEP_LEFT;
  }
  keep_lags(vbd);
  if (swings_freely(vbd))
    record_substep_swing(vbd, totals);
  tally_forces(vbd, totals, true);
  const bool is_easy =
      attempt->is_easy && attempt->sweep == 0 && 2 * attempt->next_substeps <= most_substeps(vbd);
  team_sync();
  if (team_rank() != 0)
    return STEP_TAKEN;
  vbd.coupling.state->easy_steps = is_easy ? vbd.coupling.state->easy_steps + 1 : 0;
  vbd.state->substeps = attempt->next_substeps;
  vbd.state->imbalance = imbalance_after(vbd, 0).mean;
  return STEP_TAKEN;
}

/* Goes on from a search. */
INLINE Progress march_cloth(Vbd vbd, Totals *totals, Attempt *attempt) {
  const int count = vbd.state->substeps;
  if (attempt->stage == CLOTH_CHECKING) {
    attempt->stage = CLOTH_SOLVING;
    if (has_crossings(vbd))
      return ++attempt->sweep < MOST_ATTEMPTS ? STEP_GOES_ON : shorten_substeps(vbd, (count + 1) / 2);
  } else {
    if (count > most_substeps(vbd))
      return shorten_substeps(vbd, (count + 1) / 2);
    const bool needs_check = take_substeps(vbd);
    const SpringStrain strain = spring_strain(vbd);
    if (team_rank() == 0)
      count_work(vbd, PRODUCTS_IN_A_SWEEP + PRODUCTS_IN_A_SUBSTEP * count);
    attempt->is_easy = !team_any(strain.misfit > EASY_MISFIT);
    attempt->next_substeps = next_substeps(vbd, strain);
    if (!attempt->next_substeps)
      return shorten_substeps(vbd, count);
    if (vbd.model->meets_grains && may_halve_step(vbd) && outruns_grains(vbd))
      return shorten_substeps(vbd, (count + 1) / 2);
    attempt->stage = needs_check ? CLOTH_CHECKING : CLOTH_SOLVING;
    if (needs_check)
      return STEP_GOES_ON;
  }
  return accept_substeps(vbd, totals, attempt);
}
