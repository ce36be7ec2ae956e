/* Gives a node the volumes that packing.h spread to the others at its place: to the copies of a phantom that
 * are bonded to it, or else to the solids that touch it. */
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

/* Whether a contact before `end`, of those from `first` on, has the node. */
INLINE bool is_listed(const NodeContact *contacts, int first, int end, int node) {
  bool listed = false;
  for (int c = first; c != end; c = contacts[c].next)
    listed |= contacts[c].nodes[0] == node || contacts[c].nodes[1] == node;
  return listed;
}

/* Solids that touch fill the space together. If each counted only its own, two that mix would seem loose, and
 * merge. */
INLINE void join_solid_volumes(Mpm mpm, int first) {
  const NodeContact *contacts = mpm.state->node_contacts;
  uint32_t total = 0;
  for (int c = first; c >= 0; c = contacts[c].next)
    for (int side = 0; side < 2; side++)
      if (!is_listed(contacts, first, c, contacts[c].nodes[side]))
        total += (uint32_t)*mass_sum(mpm, contacts[c].nodes[side]) & ~REACHED;
  for (int c = first; c >= 0; c = contacts[c].next)
    for (int side = 0; side < 2; side++)
      *mass_sum(mpm, contacts[c].nodes[side]) = (int32_t)total;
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
    if (!contacts[c].is_bond)
      join_solid_volumes(mpm, c);
    while (c >= 0 && contacts[c].is_bond)
      c = join_star_volumes(mpm, c);
  }
}
