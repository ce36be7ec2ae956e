/* The passes of a remap that bin the grains that enter; see arrivals.h. One team takes them all. */
#pragma once

#include "kernels/mpm/binning.h"
#include "kernels/mpm/cloth_cuts.h"

/* As count_grains, for the grains that enter. */
INLINE void count_arrivals(Mpm mpm, int index, const void *shared) {
  (void)index;
  (void)shared;
  const ArrivalRange due = arrivals_due(mpm);
  if (due.first == due.end)
    return;
  const Layout *old = current_layout(mpm);
  const PartCandidates *list = prepare_arrivals(mpm);
  TEAM_FOR (i, due.end - due.first) {
    const Arrival *arrival = &mpm.model->arrivals[due.first + i];
    const int source = arrival_source(mpm, due.first + i);
    const Address address = wrapped_address(mpm, arrival_address(arrival), NULL);
    const Vec3 position = address_position(&address);
    if (!in_grid(mpm, position))
      continue;
    const bool near_cloth = mpm.coupling.model->skin_count && is_near_cloth(mpm.coupling, position);
    if (near_cloth)
      check_arrival_at_cloth(mpm, arrival->fill, position);
    Tag tag = {(uint8_t)arrival->fill, 0, 0, (uint8_t)(near_cloth ? NEXT_NEAR_WALL : 0)};
    const NearbyParts found = look_around(mpm, list, source, &address, position, &tag);
    old->tags[source] = tag;
    old->places[source] = address.place;
    if (found.contacts) {
      atomic_add32(&mpm.scratch->contacts_wanted, found.contacts);
      check_arrival(mpm, list, arrival->fill, position);
    }
    request_tile(mpm, address.tile, next_sheet(mpm, tag, source),
                 halo_of(address.place.anchor, found.near_wall), group_of(tag), bank_of(address.place.anchor),
                 1);
  }
}

/* As bin_grains, for the grains that enter. */
INLINE void bin_arrivals(Mpm mpm, int index, const void *shared) {
  (void)index;
  (void)shared;
  const ArrivalRange due = arrivals_due(mpm);
  const Layout *layout = next_layout(mpm);
  TEAM_FOR (i, due.end - due.first) {
    const Arrival *arrival = &mpm.model->arrivals[due.first + i];
    const int source = arrival_source(mpm, due.first + i);
    const Address address = wrapped_address(mpm, arrival_address(arrival), turns_of(mpm, arrival->id));
    if (!in_grid(mpm, address_position(&address))) {
      atomic_add32(&mpm.state->escaped, 1);
      continue;
    }
    const Tag tag = current_layout(mpm)->tags[source];
    HashEntry *entry = find_entry(mpm, sheet_key(address.tile, 0, next_sheet(mpm, tag, source)), false);
    Tile *tile = &layout->tiles[entry->tile];
    const Strain strain = {{0, 0, 0, 0, 0}, arrival->volume, 0, 0};
    const MaterialState fresh = {{0}};
    store_binned(mpm, layout, claim_index(entry, tile, group_of(tag), bank_of(address.place.anchor)), source,
                 address.place, NO_LEAD, tag, arrival->id, strain, fresh);
    atomic_or(&tile->spans, spans_of(address.place.anchor));
  }
}
