/* Gives each copy of a phantom node the volumes that packing.h spread to the copies bonded to it. */
#pragma once

#include "kernels/mpm/packing.h"
#include "kernels/mpm/solids/resolve.h"

/* Returns the contact after the star. */
INLINE int join_star_volumes(Mpm mpm, int first) {
  const NodeContact *contacts = mpm.state->node_contacts;
  int32_t *hub = mass_sum(mpm, contacts[first].nodes[0]);
  int bond = 0;
  FOR_STAR (bond, contacts, first)
    *hub += (int32_t)((uint32_t)*mass_sum(mpm, contacts[bond].nodes[1]) & ~REACHED);
  FOR_STAR (bond, contacts, first)
    *mass_sum(mpm, contacts[bond].nodes[1]) = *hub;
  return bond;
}

INLINE void join_volumes(Mpm mpm, int batch, const void *shared) {
  (void)shared;
  const NodeContact *contacts = mpm.state->node_contacts;
  if (!packing_is_due(mpm) || mpm.coupling.state->divergence)
    return;
  TEAM_FOR (i, NODE_BATCH) {
    int c = batch * NODE_BATCH + i;
    if (c >= mpm.state->node_contact_count || !contacts[c].is_first)
      continue;
    while (c >= 0 && contacts[c].is_bond)
      c = join_star_volumes(mpm, c);
  }
}
