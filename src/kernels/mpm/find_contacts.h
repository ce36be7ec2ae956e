/* The pass of a remap that lists each grain's contacts, and finds where thin walls cut its stencil. */
#pragma once

#include "kernels/mpm/edges.h"
#include "kernels/mpm/phantom_nodes.h"
#include "kernels/mpm/softness.h"

typedef struct {
  PartCandidates list;
  NodeSides sides;
} ContactShared;

/* On a CPU, one atomic reserves the contacts of a whole tile: threads would contend over one for each
 * grain. */
INLINE int reserve_contacts(Mpm mpm, const Tile *tile) {
  int count = 0;
  for (int i = 0; i < tile->near_count; i++)
    count += next_layout(mpm)->tags[tile->first + i].contact_count;
  return atomic_add32(&mpm.scratch->contacts_taken, count);
}

/* A grain's contacts that go on keep their state. `first` and `old_first` are their indices in the layouts.
 */
INLINE void inherit_contacts(Mpm mpm, Tag tag, int first, int old_first) {
  const Layout *old = current_layout(mpm);
  const Layout *layout = next_layout(mpm);
  for (int c = first; c < first + tag.next_contact_count; c++)
    for (int was = old_first; was < old_first + tag.contact_count; was++)
      if (layout->contacts[c].part == old->contacts[was].part) {
        layout->contacts[c] = old->contacts[was];
        if (old->contacts[was].age > 0)
          layout->histories[c] = old->histories[was];
      }
}

/* Lists the contacts of one grain. `source` is its index in the old layout. `reserved` is its first contact,
 * and is used only by a team of one. */
INLINE void start_contacts(Mpm mpm, const PartCandidates *list, int grain, int source, Vec3 position,
                           int reserved, bool is_asleep) {
  const Coupling coupling = mpm.coupling;
  const Layout *old = current_layout(mpm);
  const Layout *layout = next_layout(mpm);
  Tag tag = old->tags[source];
  int first = layout->first_contacts[grain] =
      team_is_serial() ? reserved : atomic_add32(&mpm.scratch->contacts_taken, tag.next_contact_count);
  Contact *contacts = &layout->contacts[first];
  find_nearby_parts(mpm, list, position, contacts);
  if (tag.contact_count)
    inherit_contacts(mpm, tag, first, old->first_contacts[source]);
  for (int c = 0; c < tag.next_contact_count; c++) {
    const Part *part = &coupling.model->parts[contacts[c].part];
    if (!is_asleep && !mpm.model->fills[tag.fill].material.base.is_elastic)
      find_edge(coupling, list, &contacts[c], position);
    add_near_mass(mpm, part->body, tag.fill,
                  image_at_part(coupling, coupling.state->step, contacts[c].part, position));
    if (is_mesh(&part->shape)) {
      mpm.state->probes[first + c].point =
          point_in_part(coupling, coupling.state->step, contacts[c].part, position);
      mpm.state->probes[first + c].count = 0;
    }
  }
}

/* Lists the contacts and finds the cuts of a new tile's grains. */
INLINE void find_contacts(Mpm mpm, int index, ContactShared *shared) {
  const Layout *layout = next_layout(mpm);
  const Tile *tile = &layout->tiles[index];
  if (tile->near_count == 0)
    return;
  find_candidates(&shared->list, mpm, tile, EDGE_REACH);
  int reserved = team_is_serial() ? reserve_contacts(mpm, tile) : 0;
  TEAM_FOR (i, tile->near_count) {
    int grain = tile->first + i;
    Tag tag = layout->tags[grain];
    Vec3 position = grain_position(corner_of(tile->index), &layout->places[grain]);
    int source = mpm.scratch->sources[grain];
    if (tag.flags & NEAR_WALL)
      layout->cuts[grain] = 0;
    if (tag.contact_count)
      start_contacts(mpm, &shared->list, grain, source, position, reserved, tile->is_asleep);
    reserved += tag.contact_count;
  }
  if (tile->near_wall)
    find_cuts(mpm, layout, tile, &shared->list, &shared->sides);
}
