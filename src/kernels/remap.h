/* The first passes of a remap: they sort the grains into new tiles. The order of tiles and grains changes no
 * result. */
#pragma once

#include "kernels/cut.h"
#include "kernels/health.h"

INLINE bool remapping(const World *world) { return (world->needs & ~NEEDS_SAMPLE) == NEEDS_REMAP; }
INLINE int remapping_worlds(World *world) { return remapping(world); }
INLINE int old_filled_tiles(World *world) {
  return remapping(world) ? current_layout(world)->filled_count : 0;
}
INLINE int new_filled_tiles(World *world) { return remapping(world) ? next_layout(world)->filled_count : 0; }
INLINE int new_tiles(World *world) { return remapping(world) ? next_layout(world)->tile_count : 0; }

INLINE bool in_grid(const World *world, Vec3 p) {
  return p.x >= 0 && p.y >= 0 && p.z >= 0 && largest_component(subtract(p, world->extent)) <= 0;
}

INLINE int bank_of(uint32_t anchor) {
  return arena_node(cell_along(anchor, 0), cell_along(anchor, 1), cell_along(anchor, 2)) % BANKS;
}

INLINE bool stays_in(const Tile *tile, const Address *address) {
  return address->tile[0] == tile->index[0] && address->tile[1] == tile->index[1] &&
         address->tile[2] == tile->index[2];
}

/* A bit for each axis along which the grain's stencil leaves its tile, and TWIN if it may need twins. */
INLINE int spills_of(uint32_t anchor, bool near_wall) {
  int spills = near_wall ? TWIN : 0;
  UNROLL
  for (int axis = 0; axis < 3; axis++)
    spills |= (cell_along(anchor, axis) + 2 >= tile_cells(axis)) << axis;
  return spills;
}

/* Asks for a tile and for the neighbours that `spills` names, and adds grains to one of its counts. */
INLINE void book_tile(World *world, const int32_t index[3], int spills, int group, int bank, int grains) {
  Slot *slot = find_slot(world, tile_key(index, 0), true);
  if (slot && grains) {
    atomic_add32(&slot->counts[group][bank], grains);
    atomic_add32(&slot->total, grains);
  }
  if (slot && (spills & TWIN))
    atomic_mark(&slot->near_wall, 1);
  for (int link = spills; link; link = (link - 1) & spills)
    find_slot(world, tile_key(index, link), true);
}

/* In a tile, the grains near bodies come first, so that few warps hold any. */
INLINE int group_of(Tag tag) { return tag.next_contact_count == 0 && !(tag.flags & NEXT_NEAR_WALL); }

/* The grains that stay in their tile, which is most, are counted here first. */
typedef struct {
  uint32_t counts[2 * BANKS], spills[2 * TWIN], contacts;
} Stayers;

typedef struct {
  Shortlist list;
  Stayers stayers;
} CountScratch;

/* Finds the tiles that the grains and their nodes need, and counts each tile's grains. */
INLINE void count_grains(World *world, int index, CountScratch *scratch) {
  const Layout *layout = current_layout(world);
  const Tile tile = layout->tiles[index];
  const Place *places = layout->places + tile.first;
  Tag *tags = layout->tags + tile.first;
  Stayers *stayers = &scratch->stayers;
  team_clear(stayers, sizeof *stayers);
  shortlist_parts(&scratch->list, world, &tile, CONTACT_REACH);
  TEAM_FOR (i, tile.count) {
    if (i + team_size() < tile.count)
      prefetch(&places[i + team_size()]);
    Address address = address_of(world, &tile, places[i]);
    Vec3 position = address_position(&address);
    if (!in_grid(world, position))
      continue;
    Surroundings found = survey_parts(world, &scratch->list, position, NULL);
    Tag tag = tags[i];
    tag.next_contact_count = (uint8_t)found.contacts;
    tag.flags = (tag.flags & ~NEXT_NEAR_WALL) | (found.near_wall ? NEXT_NEAR_WALL : 0);
    tags[i] = tag;
    if (WITH_MESHES && found.near_wall && world->sighted_wall >= 0)
      world->sightings[tile.first + i] =
          sighting_of(world, world->sighted_wall, found.sighted, address.tile, &address.place);
    if (found.contacts)
      team_add(&stayers->contacts, (uint32_t)found.contacts);
    uint32_t anchor = address.place.anchor;
    if (stays_in(&tile, &address)) {
      team_add(&stayers->counts[group_of(tag) * BANKS + bank_of(anchor)], 1);
      team_add(&stayers->spills[spills_of(anchor, found.near_wall)], 1);
    } else {
      book_tile(world, address.tile, spills_of(anchor, found.near_wall), group_of(tag), bank_of(anchor), 1);
    }
  }
  team_sync();
  TEAM_FOR (i, 2 * BANKS + 2 * TWIN) {
    if (i < 2 * BANKS && stayers->counts[i])
      book_tile(world, tile.index, 0, i / BANKS, i % BANKS, (int)stayers->counts[i]);
    else if (i >= 2 * BANKS && stayers->spills[i - 2 * BANKS])
      book_tile(world, tile.index, i - 2 * BANKS, 0, 0, 0);
  }
  if (team_rank() == 0)
    atomic_add32(&world->contacts_wanted, (int32_t)stayers->contacts);
}

/* Gives a number and a range of grains to each tile that holds from `least` to `most` of them. */
INLINE void number_tiles(World *world, int least, int most) {
  Layout *layout = next_layout(world);
  TEAM_FOR (s, slot_count(world)) {
    Slot *slot = &world->slots[s];
    if (!slot->key || slot->total < least || slot->total > most)
      continue;
    int64_t taken =
        atomic_add64(&world->allotted, ((int64_t)1 << 32) + slot->total); /* one sum keeps both in order */
    slot->tile = (int32_t)(taken >> 32);
    Tile *tile = &layout->tiles[slot->tile];
    for (int axis = 0; axis < 3; axis++)
      tile->index[axis] = key_index(slot->key, axis);
    tile->first = (int32_t)(taken & INT32_MAX);
    tile->count = slot->total;
    tile->slot = s;
    int near_count = 0;
    for (int bank = 0; bank < BANKS; bank++)
      near_count += slot->counts[0][bank];
    tile->near_count = near_count;
    tile->near_wall = (int32_t)slot->near_wall;
    tile->rows = tile->spans = 0;
  }
  team_sync();
}

/* Numbers the tiles and gives each its range of grains, or else asks the host for room. */
INLINE void allot_tiles(World *world, int index, const void *scratch) {
  (void)index;
  (void)scratch;
  bool short_of_tiles = world->tiles_wanted > (uint64_t)world->tile_capacity;
  if (short_of_tiles || world->contacts_wanted > world->contact_capacity) {
    for (int s = 0; s < slot_count(world); s++)
      team_clear(&world->slots[s], sizeof(Slot));
    if (team_rank() == 0 && short_of_tiles && world->tile_capacity >= world->tile_limit)
      diverge(world, FAULT_SCATTERED);
    else if (team_rank() == 0)
      world->needs |= NEEDS_ROOM;
    return;
  }
  Layout *layout = next_layout(world);
  number_tiles(world, 4 * TILE_NODES, INT32_MAX); /* the longest work starts first */
  number_tiles(world, TILE_NODES, 4 * TILE_NODES - 1);
  number_tiles(world, 1, TILE_NODES - 1);
  if (team_rank() == 0) {
    layout->filled_count = (int32_t)(atomic_peek((uint64_t *)&world->allotted) >> 32);
    layout->tile_count = (int32_t)world->tiles_wanted;
  }
  team_sync();
  number_tiles(world, 0, 0);
  TEAM_FOR (i, 2 * TWIN * layout->filled_count) {
    Tile *tile = &layout->tiles[i / (2 * TWIN)];
    int link = i % (2 * TWIN);
    const Slot *slot =
        link < TWIN || tile->near_wall ? find_slot(world, tile_key(tile->index, link), false) : NULL;
    tile->links[link] = slot ? slot->tile : -1;
  }
}

/* Within each group, one grain of each bank comes in turn, so that a warp's accesses do not collide. */
INLINE int take_seat(Slot *slot, const Tile *tile, int group, int own_bank) {
  int turn = atomic_add32(&slot->seated[group][own_bank], 1);
  int seat = tile->first + (group ? tile->near_count : 0);
  UNROLL
  for (int bank = 0; bank < BANKS; bank++)
    seat += LESSER(slot->counts[group][bank], turn + (bank < own_bank));
  return seat;
}

INLINE Tag tag_after_remap(Tag tag) {
  Tag next = {tag.fill, tag.next_contact_count, 0,
              (uint8_t)((tag.flags & -CROWDING) | (tag.flags & NEXT_NEAR_WALL ? NEAR_WALL : 0))};
  return next;
}

/* Takes each grain of an old tile to its seat in its new one. */
INLINE void seat_grains(World *world, int index, const void *scratch) {
  (void)scratch;
  const Layout *old = current_layout(world);
  const Layout *layout = next_layout(world);
  const Tile tile = old->tiles[index];
  Slot *home = find_slot(world, tile_key(tile.index, 0), false);
  uint32_t spans = 0; /* of those that stay */
  TEAM_FOR (i, tile.count) {
    int source = tile.first + i;
    Tag tag = old->tags[source];
    Strain strain = load_strain(old, source);
    int id = old->ids[source];
    Address address = address_of(world, &tile, old->places[source]);
    if (!in_grid(world, address_position(&address))) {
      atomic_add32(&world->escaped, 1);
      continue;
    }
    Slot *slot = stays_in(&tile, &address) ? home : find_slot(world, tile_key(address.tile, 0), false);
    int grain = take_seat(slot, &layout->tiles[slot->tile], group_of(tag), bank_of(address.place.anchor));
    if (slot == home)
      spans |= spans_of(address.place.anchor);
    else
      atomic_mark(&layout->tiles[slot->tile].spans, spans_of(address.place.anchor));
    layout->places[grain] = address.place;
    layout->tags[grain] = tag_after_remap(tag);
    layout->ids[grain] = id;
    store_strain(layout, grain, strain);
    world->sources[grain] = source;
  }
  if (spans)
    atomic_mark(&layout->tiles[home->tile].spans, spans);
  if (home && team_rank() == 0)
    home->former = index;
}
