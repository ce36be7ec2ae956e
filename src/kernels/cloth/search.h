/* The collision search: finds all the contacts of a world's cloth, with itself, its pins and the bodies. */
#pragma once

#include "kernels/cloth/face_collision.h"
#include "kernels/cloth/links.h"
#include "kernels/cloth/pins.h"
#include "kernels/cloth/self_collision.h"
#include "kernels/cloth/vertex_collision.h"

/* Lists the contacts along the straight paths from the step's start to the present positions. If they do not
 * fit, it leaves the current list as it is and returns false. */
STAGE bool search_contacts(Vbd vbd, Totals *totals, SearchKind search) {
  VbdScratch *scratch = vbd.scratch;
  if (team_rank() == 0) {
    scratch->shared_count = search == VERIFYING_SEARCH ? scratch->shared_count : 0;
    scratch->contacts_wanted = scratch->entries_allocated = scratch->near_pairs = scratch->unverified_pairs =
        scratch->hits = 0;
    scratch->search = search;
  }
  TEAM_FOR (v, vbd.model->vertex_count) {
    vbd.state->lists[!vbd.state->list].spans[v].count = scratch->crossings[v] = 0;
    scratch->searched_positions[v] = vbd.state->positions[v];
  }
  place_displaced_parts(vbd);
  TEAM_FOR (l, vbd.coupling.model->link_count)
    vbd.coupling.state->cloth_reactions[l].searched_displacement =
        vbd.coupling.state->cloth_reactions[l].displacement;
  bool may_self_collide = !stays_clear(vbd);
  if (may_self_collide)
    search_self_collisions(vbd, totals);
  if (vbd.model->pin_count)
    search_pins(vbd);
  for (int part = 0; part < vbd.coupling.model->part_count; part++)
    if (!collide_vertices(vbd, part))
      collide_faces(vbd, part);
  team_sync();
  if (search == VERIFYING_SEARCH)
    return true;
  if (scratch->contacts_wanted > vbd.state->contact_capacity)
    return false;
  TEAM_FOR (v, may_self_collide && !scratch->near_pairs ? vbd.model->vertex_count : 0)
    vbd.state->clear_positions[v] = vbd.state->positions[v];
  if (team_rank() == 0)
    vbd.state->has_clear_positions = !scratch->near_pairs;
  swap_contact_lists(vbd);
  return true;
}
