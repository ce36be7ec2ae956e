/* The pass of a remap that lists each grain's contacts, and finds the edges that they are near. */
#pragma once

#include "kernels/mpm/edges.h"
#include "kernels/mpm/softness.h"
#include "kernels/parallel/warp.h"

typedef struct {
  PartCandidates list;
  int32_t taken; /* of the grains, by find_edges */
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

/* A grain that starts within the gap at which it would come off a sticky body counts as having touched it. */
INLINE void start_adhesion(Mpm mpm, Contact *contacts, int count, Vec3 position) {
  const Coupling coupling = mpm.coupling;
  ROLLED
  for (Contact *contact = contacts; contact < contacts + count; contact++) {
    if (coupling.model->bodies[coupling.model->parts[contact->part].body].adhesion == 0)
      continue;
    const double overlap =
        GRAIN_RADIUS -
        nearest_on_part(coupling, coupling.state->step, contact->part, position, CONTACT_REACH).distance;
    contact->touches = overlap > -WIDEST_CONTACT;
    contact->overlap = contact->touches ? (float)overlap : 0;
  }
}

/* Lists the contacts of one grain. `source` is its index in the old layout. `reserved` is its first contact,
 * and is used only by a team of one. */
INLINE void start_contacts(Mpm mpm, const PartCandidates *list, int grain, int source, Vec3 position,
                           int reserved) {
  const Coupling coupling = mpm.coupling;
  const Layout *old = current_layout(mpm);
  const Layout *layout = next_layout(mpm);
  Tag tag = old->tags[source];
  int first = layout->first_contacts[grain] =
      team_is_serial() ? reserved : atomic_add32(&mpm.scratch->contacts_taken, tag.next_contact_count);
  Contact *contacts = &layout->contacts[first];
  find_nearby_parts(mpm, list, position, contacts);
  if (mpm.state->window == 0 && mpm.model->fills[tag.fill].material.base.apex > 0)
    start_adhesion(mpm, contacts, tag.next_contact_count, position);
  if (tag.contact_count)
    inherit_contacts(mpm, tag, first, old->first_contacts[source]);
  for (int c = 0; c < tag.next_contact_count; c++) {
    const Part *part = &coupling.model->parts[contacts[c].part];
    add_near_mass(mpm, part->body, tag.fill,
                  image_at_part(coupling, coupling.state->step, contacts[c].part, position));
    if (is_mesh(&part->shape)) {
      mpm.state->probes[first + c].point =
          point_in_part(coupling, coupling.state->step, contacts[c].part, position);
      mpm.state->probes[first + c].count = 0;
    }
  }
}

/* A contact of one of a tile's grains. */
typedef struct {
  int grain, contact;
} ContactOf;

INLINE Contact *contact_of(const Layout *layout, ContactOf at) {
  return &layout->contacts[layout->first_contacts[at.grain] + at.contact];
}

/* Goes on to this thread's next contact that may be near an edge, and returns whether there is one. Few are,
 * and each is a long search, so threads take grains until all of a warp have one. */
INLINE bool take_edge_contact(Mpm mpm, const Tile *tile, int32_t *taken, ContactOf *at) {
  const Layout *layout = next_layout(mpm);
  for (;;) {
    if (at->grain < 0 || ++at->contact >= layout->tags[at->grain].contact_count) {
      at->grain = tile->first + team_fetch_add(taken, 1);
      at->contact = 0;
    }
    if (at->grain >= tile->first + tile->near_count)
      return false;
    const Tag tag = layout->tags[at->grain];
    if (tag.contact_count && !mpm.model->fills[tag.fill].material.base.is_elastic &&
        mpm.coupling.model->parts[contact_of(layout, *at)->part].shape.kind != SHAPE_PLANE)
      return true;
  }
}

INLINE void find_edges(Mpm mpm, const Tile *tile, ContactShared *shared) {
  const Layout *layout = next_layout(mpm);
  ContactOf at = {-1, 0};
  bool has_one = take_edge_contact(mpm, tile, &shared->taken, &at);
  while (warp_any_sync(has_one)) {
    if (has_one)
      find_edge(mpm.coupling, &shared->list, contact_of(layout, at),
                grain_position(corner_of(tile->index), &layout->places[at.grain]));
    has_one = has_one && take_edge_contact(mpm, tile, &shared->taken, &at);
  }
}

INLINE void find_contacts(Mpm mpm, int index, ContactShared *shared) {
  const Layout *layout = next_layout(mpm);
  const Tile *tile = &layout->tiles[index];
  if (tile->near_count == 0)
    return;
  team_clear(&shared->taken, sizeof shared->taken);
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
      start_contacts(mpm, &shared->list, grain, source, position, reserved);
    reserved += tag.contact_count;
  }
  team_sync();
  if (!tile->is_asleep)
    find_edges(mpm, tile, shared);
}
