/* Particle binning, the first passes of a remap: a counting sort of the grains into new tiles. No result
 * depends on the order of tiles or of grains. */
#pragma once

#include "kernels/coupling/health.h"
#include "kernels/mpm/anchors.h"
#include "kernels/mpm/arrivals.h"
#include "kernels/mpm/grain.h"
#include "kernels/mpm/junctions.h"
#include "kernels/mpm/periodic.h"
#include "kernels/mpm/phantom_nodes.h"
#include "kernels/mpm/shared_tile.h"

INLINE bool in_grid(Mpm mpm, Vec3 p) {
  p = image_in_grid(mpm.coupling.model, p);
  return p.x >= 0 && p.y >= 0 && p.z >= 0 && largest_component(subtract(p, mpm.model->extent)) <= 0;
}

/* The shared-memory bank of the first node of the grain's stencil. */
INLINE int bank_of(uint32_t anchor) {
  return shared_node(cell_along(anchor, 0), cell_along(anchor, 1), cell_along(anchor, 2)) % BANKS;
}

/* The sheet of a filled tile's real nodes. Only before the first remap may it hold several fields' grains. */
INLINE int home_sheet(Mpm mpm, const Layout *layout, const Tile *tile) {
  return mpm.model->field_count > 1 ? sheet_of(mpm, field_of(mpm, layout->tags[tile->first]), REAL_NODES) : 0;
}

/* The sheet of the new tile of the grain at `source` in the old layout. */
INLINE int next_sheet(Mpm mpm, Tag tag, int source) {
  int copy = mpm.model->junction_copies && tag.flags & NEXT_NEAR_WALL ? mpm.scratch->phantom_copies[source]
                                                                      : FIRST_PHANTOM;
  return sheet_of(mpm, field_of(mpm, tag), copy > FIRST_PHANTOM ? copy : REAL_NODES);
}

INLINE bool stays_in(const Tile *tile, const Address *address) {
  return address->tile[0] == tile->index[0] && address->tile[1] == tile->index[1] &&
         address->tile[2] == tile->index[2];
}

/* The neighbours that a grain needs, as in Tile.neighbours: a bit for each axis along which its stencil
 * leaves the tile, and PHANTOM if it may need phantom nodes. */
INLINE int halo_of(uint32_t anchor, bool near_wall) {
  int halo = near_wall ? PHANTOM : 0;
  UNROLL
  for (int axis = 0; axis < 3; axis++)
    halo |= (cell_along(anchor, axis) + 2 >= tile_cells(axis)) << axis;
  return halo;
}

/* Inserts a tile, and the neighbours that `halo` names, into the hash table. Adds `grains` to the tile's
 * count for that group and bank. */
INLINE void request_tile(Mpm mpm, const int32_t index[3], int sheet, int halo, int group, int bank,
                         int grains) {
  HashEntry *entry = find_entry(mpm, sheet_key(index, 0, sheet), true);
  if (entry && grains) {
    atomic_add32(&entry->counts[group][bank], grains);
    atomic_add32(&entry->total, grains);
  }
  if (entry && (halo & PHANTOM))
    atomic_or(&entry->near_wall, 1);
  for (int neighbour = halo; neighbour; neighbour = (neighbour - 1) & halo)
    find_entry(mpm, neighbour_key(mpm, index, neighbour, sheet), true);
  if (sheet_copy(mpm, sheet) != REAL_NODES)
    find_entry(mpm, neighbour_key(mpm, index, 0, sheet), true);
}

/* 0 for a grain near a body, or else 1. Group 0 comes first in a tile, so that few warps do contact. */
INLINE int group_of(Tag tag) { return tag.next_contact_count == 0 && !(tag.flags & NEXT_NEAR_WALL); }

/* Most grains stay in their tile. They are counted here, in shared memory, to save global atomics. */
typedef struct {
  uint32_t counts[2 * BANKS], halo[2 * PHANTOM], contacts;
} LocalCounts;

typedef struct {
  PartCandidates list;
  LocalCounts local;
} CountShared;

/* Notes the parts near the grain at `source` in the old layout: in its `tag`, and in scratch. */
INLINE NearbyParts look_around(Mpm mpm, const PartCandidates *list, int source, const Address *address,
                               Vec3 position, Tag *tag) {
  NearbyParts found = find_nearby_parts(mpm, list, position, NULL);
  found.near_wall |= (tag->flags & NEXT_NEAR_WALL) != 0; /* near cloth */
  tag->next_contact_count = (uint8_t)found.contacts;
  tag->flags |= (found.near_wall ? NEXT_NEAR_WALL : 0);
  Facets cached;
  cached.count = 0;
  if (WITH_MESHES && found.near_wall && mpm.model->cached_wall >= 0)
    cached = cache_wall_sides(mpm, source, address, found.cached);
  if (found.near_wall && mpm.model->junction_copies)
    mpm.scratch->phantom_copies[source] = (uint8_t)phantom_copy_at(mpm, list, position, &cached);
  return found;
}

/* Finds the tiles that the grains and their nodes need, and counts each tile's grains. */
INLINE void count_grains(Mpm mpm, int index, CountShared *shared) {
  const Layout *layout = current_layout(mpm);
  const Tile tile = layout->tiles[index];
  const Place *places = layout->places + tile.first;
  Tag *tags = layout->tags + tile.first;
  const int sheet = home_sheet(mpm, layout, &tile);
  LocalCounts *local = &shared->local;
  team_clear(local, sizeof *local);
  find_candidates(&shared->list, mpm, &tile, CONTACT_REACH);
  TEAM_FOR (i, tile.count) {
    if (i + team_size() < tile.count)
      prefetch(&places[i + team_size()]);
    Address address = wrapped_address(mpm, next_anchoring(mpm, &tile, tile.first + i).address, NULL);
    Vec3 position = address_position(&address);
    if (!in_grid(mpm, position))
      continue;
    Tag tag = tags[i];
    NearbyParts found = look_around(mpm, &shared->list, tile.first + i, &address, position, &tag);
    tags[i] = tag;
    const int target = next_sheet(mpm, tag, tile.first + i);
    if (found.contacts)
      team_add(&local->contacts, (uint32_t)found.contacts);
    uint32_t anchor = address.place.anchor;
    if (stays_in(&tile, &address) && target == sheet) {
      team_add(&local->counts[group_of(tag) * BANKS + bank_of(anchor)], 1);
      team_add(&local->halo[halo_of(anchor, found.near_wall)], 1);
    } else {
      request_tile(mpm, address.tile, target, halo_of(anchor, found.near_wall), group_of(tag),
                   bank_of(anchor), 1);
    }
  }
  team_sync();
  TEAM_FOR (i, 2 * BANKS + 2 * PHANTOM) {
    if (i < 2 * BANKS && local->counts[i])
      request_tile(mpm, tile.index, sheet, 0, i / BANKS, i % BANKS, (int)local->counts[i]);
    else if (i >= 2 * BANKS && local->halo[i - 2 * BANKS])
      request_tile(mpm, tile.index, sheet, i - 2 * BANKS, 0, 0, 0);
  }
  if (team_rank() == 0)
    atomic_add32(&mpm.scratch->contacts_wanted, (int32_t)local->contacts);
}

/* Gives a number and a range of grains to each tile that holds from `least` to `most` grains. */
INLINE void number_tiles(Mpm mpm, int least, int most) {
  Layout *layout = next_layout(mpm);
  TEAM_FOR (s, hash_capacity(mpm)) {
    HashEntry *entry = &mpm.scratch->hash_entries[s];
    if (!entry->key || entry->total < least || entry->total > most)
      continue;
    /* One atomic for both, so that the ranges of grains are in the order of the tiles. */
    int64_t taken = atomic_add64(&mpm.scratch->allocated, ((int64_t)1 << 32) + entry->total);
    entry->tile = (int32_t)(taken >> 32);
    Tile *tile = &layout->tiles[entry->tile];
    for (int axis = 0; axis < 3; axis++)
      tile->index[axis] = key_index(entry->key, axis);
    tile->first = (int32_t)(taken & INT32_MAX);
    tile->count = entry->total;
    tile->hash_entry = s;
    int near_count = 0;
    for (int bank = 0; bank < BANKS; bank++)
      near_count += entry->counts[0][bank];
    tile->near_count = near_count;
    tile->near_wall = (int32_t)entry->near_wall;
    tile->rows = tile->spans = tile->is_asleep = 0;
  }
  team_sync();
}

/* Claims a grain's index in the new layout. Within each group, the banks take turns, so that a warp has few
 * bank conflicts. */
INLINE int claim_index(HashEntry *entry, const Tile *tile, int group, int own_bank) {
  int turn = atomic_add32(&entry->binned[group][own_bank], 1);
  int grain = tile->first + (group ? tile->near_count : 0);
  UNROLL
  for (int bank = 0; bank < BANKS; bank++)
    grain += LESSER(entry->counts[group][bank], turn + (bank < own_bank));
  return grain;
}

INLINE Tag tag_after_remap(Tag tag) {
  Tag next = {tag.fill, tag.next_contact_count, 0,
              (uint8_t)((tag.flags & -OVERPACKING_UNIT) | (tag.flags & NEXT_NEAR_WALL ? NEAR_WALL : 0))};
  return next;
}

INLINE void store_binned(Mpm mpm, const Layout *layout, int grain, int source, Place place, Lead lead,
                         Tag tag, int id, Strain strain, MaterialState state) {
  layout->places[grain] = place;
  if (mpm.state->has_leads)
    layout->leads[grain] = lead;
  layout->tags[grain] = tag_after_remap(tag);
  layout->ids[grain] = id;
  store_strain(layout, grain, strain);
  store_material_state(mpm, layout, grain, state);
  mpm.scratch->sources[grain] = source;
}

/* Numbers the tiles, gives each its range of grains and links its neighbours. If the tiles or the contacts do
 * not fit, it asks the host to enlarge their arrays instead. */
INLINE void allocate_tiles(Mpm mpm, int index, const void *shared) {
  (void)index;
  (void)shared;
  bool short_of_tiles = mpm.scratch->tiles_wanted > (uint64_t)mpm.state->tile_capacity;
  if (short_of_tiles || mpm.scratch->contacts_wanted > mpm.state->contact_capacity) {
    for (int s = 0; s < hash_capacity(mpm); s++)
      team_clear(&mpm.scratch->hash_entries[s], sizeof(HashEntry));
    if (team_rank() == 0 && short_of_tiles && mpm.state->tile_capacity >= mpm.model->tile_limit)
      diverge(mpm.coupling, FAULT_SCATTERED);
    else if (team_rank() == 0)
      mpm.coupling.state->needs |= NEEDS_ROOM;
    return;
  }
  Layout *layout = next_layout(mpm);
  number_tiles(mpm, 4 * TILE_NODES, INT32_MAX); /* the fullest tiles, which take longest, start first */
  number_tiles(mpm, TILE_NODES, 4 * TILE_NODES - 1);
  number_tiles(mpm, 1, TILE_NODES - 1);
  if (team_rank() == 0) {
    layout->filled_count = (int32_t)(atomic_read((uint64_t *)&mpm.scratch->allocated) >> 32);
    layout->tile_count = (int32_t)mpm.scratch->tiles_wanted;
    mpm.state->awake_count = mpm.model->sleeps ? 0 : layout->filled_count;
    mpm.state->active_count = mpm.model->sleeps ? 0 : layout->tile_count;
    mpm.state->node_contact_count = 0;
  }
  team_sync();
  number_tiles(mpm, 0, 0);
  TEAM_FOR (i, 2 * PHANTOM * layout->filled_count) {
    Tile *tile = &layout->tiles[i / (2 * PHANTOM)];
    int neighbour = i % (2 * PHANTOM);
    int sheet = tile_sheet(mpm, tile);
    const HashEntry *entry = neighbour < PHANTOM || tile->near_wall
                                 ? find_entry(mpm, neighbour_key(mpm, tile->index, neighbour, sheet), false)
                                 : NULL;
    tile->neighbours[neighbour] = entry ? entry->tile : -1;
  }
}

/* Copies each grain of an old tile to its index in the new layout, and drops those that have left the
 * grid. */
INLINE void bin_grains(Mpm mpm, int index, const void *shared) {
  (void)shared;
  const Layout *old = current_layout(mpm);
  const Layout *layout = next_layout(mpm);
  const Tile tile = old->tiles[index];
  const int sheet = home_sheet(mpm, old, &tile);
  HashEntry *home = find_entry(mpm, sheet_key(tile.index, 0, sheet), false);
  count_obstructions(mpm, old, &tile);
  uint32_t spans = 0; /* of the grains that stay in this tile */
  TEAM_FOR (i, tile.count) {
    int source = tile.first + i;
    Tag tag = old->tags[source];
    Strain strain = load_strain(old, source);
    int id = old->ids[source];
    const Anchoring next = next_anchoring(mpm, &tile, source);
    Address address = wrapped_address(mpm, next.address, turns_of(mpm, id));
    if (!in_grid(mpm, address_position(&address))) {
      atomic_add32(&mpm.state->escaped, 1);
      continue;
    }
    const int target = next_sheet(mpm, tag, source);
    HashEntry *entry = stays_in(&tile, &address) && target == sheet
                           ? home
                           : find_entry(mpm, sheet_key(address.tile, 0, target), false);
    int grain = claim_index(entry, &layout->tiles[entry->tile], group_of(tag), bank_of(address.place.anchor));
    if (entry == home)
      spans |= spans_of(address.place.anchor);
    else
      atomic_or(&layout->tiles[entry->tile].spans, spans_of(address.place.anchor));
    store_binned(mpm, layout, grain, source, address.place, next.lead, tag, id, strain,
                 load_material_state(mpm, old, source));
  }
  if (spans)
    atomic_or(&layout->tiles[home->tile].spans, spans);
  if (home && team_rank() == 0 &&
      tile.neighbours[0] == index) /* and not a junction's tile at the same place */
    home->old_tile = index;
}
