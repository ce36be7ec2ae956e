/* The choice between an implicit step and substeps. A cloth starts with the first, which is exact at rest and
 * cheap while its contacts stay as they are. It takes substeps once they would have cost far less, and goes
 * back if they fail. */
#pragma once

#include "kernels/cloth/jam.h"
#include "kernels/cloth/pace.h"
#include "kernels/cloth/substeps.h"
#include "kernels/coupling/sampling.h"

/* An implicit step may cost so many times as much as substeps. The cloth changes over once its steps have
 * overdrawn that by so many products, which is about one step of the most iterations; see pace.h. */
enum { IMPLICIT_ALLOWANCE = 2, MOST_OVERDRAFT = 1500 };

/* The steps of grains are so short that a few substeps cost less than one iteration does on a GPU. */
enum { FEW_SUBSTEPS = 64 };

INLINE double step_allowance(Vbd vbd) {
  return IMPLICIT_ALLOWANCE *
         (PRODUCTS_IN_A_SWEEP + PRODUCTS_IN_A_SUBSTEP * (double)vbd.model->rest_substeps);
}

/* One thread calls it, after an implicit step. */
INLINE void draw_allowance(Vbd vbd) {
  vbd.state->overdraft = GREATER(vbd.state->overdraft - step_allowance(vbd), 0.0);
}

INLINE bool wants_substeps(Vbd vbd) {
  const bool are_few = vbd.model->meets_grains && vbd.model->rest_substeps <= FEW_SUBSTEPS;
  return vbd.model->rest_substeps && vbd.coupling.state->step != 0 && !has_failed(vbd) &&
         vbd.state->overdraft > (are_few ? 0 : step_allowance(vbd) + MOST_OVERDRAFT);
}

/* Gives up the present step, to take it again in so many `substeps`, or implicitly if that is 0. A velocity
 * is that of the midpoint of the last step or substep. */
STAGE void change_method(Vbd vbd, int substeps) {
  if (substeps)
    start_lags(vbd);
  const double shift = velocity_lag(vbd.state->substeps) - velocity_lag(substeps);
  TEAM_FOR (v, vbd.model->vertex_count) {
    const ForceTrend none = {splat(0), splat(0)};
    vbd.state->trends[v] = none;
    vbd.state->velocities[v] = add_scaled(vbd.state->velocities[v],
                                          clamp_to_gravity(vbd.coupling, vbd.state->accelerations[v]), shift);
  }
  /* The forces of an unfinished solve may be far off. */
  TEAM_FOR (c, substeps ? current_list(vbd)->count : 0) {
    ClothContact contact = contact_at(current_list(vbd), c);
    contact.normal_force = 0;
    contact.tangent_force = splat(0);
    STORE_CONTACT(current_list(vbd), c, &contact, normal_force, tangent_force);
  }
  ask_for_step(vbd, NEEDS_ROOM);
  if (team_rank() != 0)
    return;
  vbd.state->substeps = substeps;
  vbd.state->overdraft = -INFINITY; /* so this step stays implicit, and cannot go to and fro */
}
