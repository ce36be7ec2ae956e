/* The sparse grid: fixed-point positions within a tile, the hash table of tiles, and node indices. */
#pragma once

#include "kernels/mpm/mpm.h"

/* Cells are offset by half a voxel from the nodes, so that a grain's stencil starts at its cell's node. */
#define CELL_OFFSET 0.5
#define ANCHOR_UNIT (1.0F / (1 << ANCHOR_BITS))

INLINE int tile_cells(int axis) { return axis == 0 ? TILE_X : axis == 1 ? TILE_Y : TILE_Z; }
/* The bits of an anchor's coordinate that lie within a tile. */
INLINE int tile_shift(int axis) { return ANCHOR_BITS + (axis == 2 ? 2 : 3); }
INLINE int anchor_along(uint32_t anchor, int axis) { return (int)(anchor >> (10 * axis)) & 1023; }
INLINE int cell_along(uint32_t anchor, int axis) { return anchor_along(anchor, axis) >> ANCHOR_BITS; }

INLINE Vec3 corner_of(const int32_t tile[3]) {
  return add(vec3(tile[0] * TILE_X, tile[1] * TILE_Y, tile[2] * TILE_Z), splat(CELL_OFFSET));
}

INLINE Vec3 grain_position(Vec3 corner, const Place *place) {
  Vec3 anchor =
      vec3(anchor_along(place->anchor, 0), anchor_along(place->anchor, 1), anchor_along(place->anchor, 2));
  return offset_point(add_scaled(corner, anchor, ANCHOR_UNIT), widen(place->shift));
}

/* A position in the grid. */
typedef struct {
  int32_t tile[3];
  Place place;
} Address;

INLINE int lead_along(Lead lead, int axis) { return ((lead >> 5 * axis & 31) ^ 16) - 16; }

/* Moves the anchor to the grain and on by the `lead`, and finds the tile that now holds it. That lookup
 * is an integer shift, so it is exact anywhere in the grid. */
INLINE Address address_of(const Tile *tile, Place place, Lead lead) {
  Address address;
  address.place.anchor = 0;
  UNROLL
  for (int axis = 0; axis < 3; axis++) {
    float moved = rintf(place.shift[axis] * (1 << ANCHOR_BITS)) + (float)lead_along(lead, axis);
    int32_t fixed = anchor_along(place.anchor, axis) + (int32_t)moved;
    address.tile[axis] = tile->index[axis] + (fixed >> tile_shift(axis));
    address.place.anchor |= (uint32_t)(fixed & ((1 << tile_shift(axis)) - 1)) << (10 * axis);
    address.place.shift[axis] = fmaf(moved, -ANCHOR_UNIT, place.shift[axis]);
  }
  return address;
}

INLINE Vec3 address_position(const Address *address) {
  return grain_position(corner_of(address->tile), &address->place);
}

/* KEY_BIAS keeps a key's coordinates positive. PHANTOM is bit 3 of an index into Tile.neighbours. */
enum { KEY_BIAS = 4, PHANTOM = 8 };

/* A sheet is one set of the grid's nodes. Each velocity field has a sheet for each copy of its nodes: the
 * real ones, their phantoms, and any further phantoms for junctions.h. */
enum { REAL_NODES, FIRST_PHANTOM, MAX_SHEETS = 510 };
enum { JUNCTION_COPIES = 63 }; /* one for each set of the six directions */

INLINE int copy_count(Mpm mpm) { return FIRST_PHANTOM + 1 + mpm.model->junction_copies; }
INLINE int sheet_count(Mpm mpm) { return mpm.model->field_count * copy_count(mpm); }
INLINE int sheet_of(Mpm mpm, int field, int copy) { return field * copy_count(mpm) + copy; }
INLINE int sheet_field(Mpm mpm, int sheet) { return sheet / copy_count(mpm); }
INLINE int sheet_copy(Mpm mpm, int sheet) { return sheet % copy_count(mpm); }

/* A key's digits are a tile's x, y and z, and its sheet. These radices leave room for MAX_SHEETS. */
INLINE uint64_t key_radix(int axis) { return MAX_EXTENT / tile_cells(axis) + 2 * KEY_BIAS; }
INLINE uint64_t key_unit(int digit) {
  return (digit > 0 ? key_radix(0) : 1) * (digit > 1 ? key_radix(1) : 1) * (digit > 2 ? key_radix(2) : 1);
}

/* The hash key of a neighbour of the tile at `index`, in the first sheet. `neighbour` is as in
 * Tile.neighbours, without PHANTOM: 0 is the tile itself. */
INLINE uint64_t tile_key(const int32_t index[3], int neighbour) {
  uint64_t key = 0;
  UNROLL
  for (int axis = 0; axis < 3; axis++)
    key += (uint64_t)(index[axis] + (neighbour >> axis & 1) + KEY_BIAS) * key_unit(axis);
  return key;
}

INLINE uint64_t sheet_key(const int32_t index[3], int neighbour, int sheet) {
  return tile_key(index, neighbour) + (uint64_t)sheet * key_unit(3);
}

INLINE int32_t key_index(uint64_t key, int axis) {
  return (int32_t)(key / key_unit(axis) % key_radix(axis)) - KEY_BIAS;
}
INLINE int key_sheet(uint64_t key) { return (int)(key / key_unit(3)); }

/* Of a tile that a remap is building, until init_grid clears its hash entry. */
INLINE int tile_sheet(Mpm mpm, const Tile *tile) {
  return key_sheet(mpm.scratch->hash_entries[tile->hash_entry].key);
}

/* The key of one of Tile.neighbours, for a tile of grains in `sheet`. Most grains are in a sheet of real
 * nodes. Those at a junction are in that of their own phantom nodes. */
INLINE uint64_t neighbour_key(Mpm mpm, const int32_t index[3], int neighbour, int sheet) {
  int copy = sheet_copy(mpm, sheet);
  return sheet_key(index, neighbour,
                   sheet - copy + (neighbour < PHANTOM ? REAL_NODES : GREATER(copy, FIRST_PHANTOM)));
}

INLINE int field_of(Mpm mpm, Tag tag) {
  return mpm.model->field_count > 1 ? mpm.model->fills[tag.fill].field : 0;
}

/* Finds the key's entry by linear probing, and with `create` inserts it if it is missing. Returns NULL if
 * there is none, or if the tiles have outgrown their capacity. */
INLINE HashEntry *find_entry(Mpm mpm, uint64_t key, bool create) {
  int count = hash_capacity(mpm);
  int at = (int)(((key * 0x9e3779b97f4a7c15U) >> 32) * (uint64_t)count >> 32);
  for (int tries = 0; tries < count; tries++) {
    HashEntry *entry = &mpm.scratch->hash_entries[at];
    uint64_t held = atomic_read(&entry->key);
    if (!held) {
      if (!create || atomic_read(&mpm.scratch->tiles_wanted) > (uint64_t)mpm.state->tile_capacity)
        return NULL;
      held = atomic_set_if_zero(&entry->key, key);
      if (!held)
        atomic_add64((int64_t *)&mpm.scratch->tiles_wanted, 1);
    }
    if (!held || held == key)
      return entry;
    at = at + 1 < count ? at + 1 : 0;
  }
  return NULL;
}

INLINE int node_in_tile(int x, int y, int z) { return x + TILE_X * (y + TILE_Y * z); }

/* The grid's index of the node at these coordinates in the tile, which may lie up to two past the tile's last
 * node. It is negative if the node is not allocated. */
INLINE int node_index(const Tile *tile, unsigned x, unsigned y, unsigned z, unsigned phantom) {
  int owner = tile->neighbours[x / TILE_X + 2 * (y / TILE_Y) + 4 * (z / TILE_Z) + PHANTOM * phantom];
  return owner * TILE_NODES + node_in_tile((int)(x % TILE_X), (int)(y % TILE_Y), (int)(z % TILE_Z));
}

/* The index of a node's first channel in a (tile, channel, node) array. */
INLINE size_t channel_index(int node, int channels) {
  return (size_t)((unsigned)node / TILE_NODES) * TILE_NODES * channels + (unsigned)node % TILE_NODES;
}
