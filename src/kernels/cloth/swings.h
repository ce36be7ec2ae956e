/* The step follows a cloth's swings. A vibration or a spin of w radians a step loses about 12 w^4 of its
 * energy in an implicit step, since the trend of lag.h comes late, and w^2 / 4 in one of substeps. While the
 * cloth touches nothing but its pins, that is all its loss, so the step is halved while it shows. In contact,
 * friction and impacts take more. */
#pragma once

#include "kernels/cloth/contact_law.h"

/* Of the energy, in a step. It is 2% in a cycle of 100 steps. */
#define MOST_SWING_LOSS 2e-4

enum {
  SWING_HALVINGS = 3,
  LOSS_MEMORY = 32,   /* steps */
  ENERGY_MEMORY = 256 /* steps */
};

INLINE bool swings_too_fast(Vbd vbd, double margin) {
  return margin * vbd.state->swing_loss > MOST_SWING_LOSS * vbd.state->swing_energy;
}

/* That of the links that have pins, since they swing with the cloth. */
INLINE double pinned_kinetic_energy(Vbd vbd) {
  const Coupling coupling = vbd.coupling;
  double energy = 0;
  for (int l = 0; l < coupling.model->link_count; l++) {
    const Link *link = &coupling.model->links[l];
    bool is_pinned = false;
    for (int p = 0; p < vbd.model->pin_count; p++)
      is_pinned |= vbd.model->pins[p].body == link->body;
    if (!is_pinned)
      continue;
    const int step = coupling.state->step;
    const Twist velocity = twist(subtract(link_centre(coupling, l, step + 1), link_centre(coupling, l, step)),
                                 motions_at(coupling, step + 1)[link->body].spin);
    energy += power(velocity, momentum_of(coupling, link, step, velocity)) / 2;
  }
  return energy;
}

/* Whether this step counts. One in which the cloth touches something also clears the loss. */
INLINE bool swings_freely(Vbd vbd) {
  if (!vbd.model->follows_swings || vbd.coupling.state->step < 0)
    return false;
  bool found = false;
  TEAM_FOR (c, current_list(vbd)->count)
    found |= CONTACT_FIELD(double, current_list(vbd), c, normal_force) > 0;
  const bool touches = team_any(found);
  if (touches && team_rank() == 0)
    vbd.state->swing_loss = 0;
  return !touches;
}

/* Takes such a step's `loss`, and the kinetic `energy` of the vertices. A loss that the solver's tolerance
 * explains does not count. */
INLINE void record_swing(Vbd vbd, double loss, double energy) {
  if (team_rank() != 0)
    return;
  VbdState *state = vbd.state;
  const double excess = GREATER(fabs(loss) - residual_norm_of(vbd, vbd.model->tolerance), 0.0);
  state->swing_loss += (excess - state->swing_loss) / LOSS_MEMORY;
  state->swing_energy =
      GREATER(energy + pinned_kinetic_energy(vbd), state->swing_energy * (1 - 1.0 / ENERGY_MEMORY));
}
