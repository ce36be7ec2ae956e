/* The pass of a remap that lists the contacts between separate solids, and the bonds between copies of a
 * phantom node. It reads the remap's hash table and its sums of mass, so it must come between
 * transfer_momentum and init_grid. */
#pragma once

#include "kernels/mpm/solids/bonds.h"
#include "kernels/mpm/solids/separation.h"

typedef struct {
  int32_t tiles[MAX_SHEETS];       /* of each sheet at this place, or -1 */
  int32_t latest[TILE_NODES];      /* each node's last contact so far, or -1 */
  int32_t around[2][TILES_AROUND]; /* for the present pair; see find_patch */
} PairShared;

INLINE bool has_mass(Mpm mpm, int node) { return *mass_sum(mpm, node) != 0; }

/* Appends a contact to those at its place, of which `latest` is the last. */
INLINE void add_node_contact(Mpm mpm, const NodeContact *contact, int32_t *latest) {
  int index = atomic_add32(&mpm.state->node_contact_count, 1);
  if (index >= next_layout(mpm)->tile_count * TILE_NODES) {
    atomic_max64(&mpm.coupling.state->divergence, FAULT_CROWDED);
    return;
  }
  mpm.state->node_contacts[index] = *contact;
  mpm.state->node_contacts[index].next = -1;
  mpm.state->node_contacts[index].is_first = *latest < 0;
  if (*latest >= 0)
    mpm.state->node_contacts[*latest].next = index;
  *latest = index;
}

/* The number of the tile with a field's real nodes at one of the places around a tile, or -1. */
INLINE int tile_around(Mpm mpm, const Tile *tile, int field, int place) {
  const int32_t index[3] = {tile->index[0] + place % 3 - 1, tile->index[1] + place / 3 % 3 - 1,
                            tile->index[2] + place / 9 - 1};
  const HashEntry *entry = find_entry(mpm, sheet_key(index, 0, sheet_of(mpm, field, REAL_NODES)), false);
  return entry ? entry->tile : -1;
}

/* Adds the bonds between the copies of a field's phantom node. */
INLINE void bond_at_node(Mpm mpm, PairShared *shared, const Tile *tile, int field, int node) {
  int8_t places[MAX_COPIES];
  int32_t nodes[MAX_COPIES];
  int count = 0;
  for (int copy = FIRST_PHANTOM; copy < copy_count(mpm); copy++) {
    nodes[count] = shared->tiles[sheet_of(mpm, field, copy)] * TILE_NODES + node;
    places[copy] = (int8_t)(nodes[count] >= 0 && has_mass(mpm, nodes[count]) ? count++ : -1);
  }
  if (count < 2)
    return;
  Patch patch;
  Compartment compartments[MAX_COPIES];
  int8_t labels[MAX_COPIES];
  memset(compartments, 0, count * sizeof *compartments);
  find_patch(mpm, tile, shared->around[0], node, sheet_of(mpm, field, FIRST_PHANTOM), 3, &patch);
  find_compartments(&patch, places, compartments);
  label_groups(compartments, count, labels);
  NodeContact bond;
  memset(&bond, 0, sizeof bond);
  bond.is_bond = true;
  for (int hub = 0; hub < count; hub++)
    for (int other = hub + 1; other < count; other++) {
      bond.nodes[0] = nodes[hub];
      bond.nodes[1] = nodes[other];
      if (labels[other] == hub)
        add_node_contact(mpm, &bond, &shared->latest[node]);
    }
}

/* Every thread of the team must call it. */
INLINE void bond_copies(Mpm mpm, PairShared *shared, const Tile *tile, int field) {
  int copies = 0;
  for (int copy = FIRST_PHANTOM; copy < copy_count(mpm); copy++)
    copies += shared->tiles[sheet_of(mpm, field, copy)] >= 0;
  if (copies < 2)
    return;
  TEAM_FOR (i, TILES_AROUND)
    shared->around[0][i] = tile_around(mpm, tile, field, i);
  team_sync();
  TEAM_FOR (n, TILE_NODES)
    bond_at_node(mpm, shared, tile, field, n);
  team_sync();
}

/* Adds any contact between two fields' sheets at a node where both have mass. */
INLINE void pair_at_node(Mpm mpm, PairShared *shared, const Tile *tile, const int sheets[2], int node) {
  Patch patches[2];
  ROLLED
  for (int side = 0; side < 2; side++)
    find_patch(mpm, tile, shared->around[side], node, sheets[side], PATCH_SIDE, &patches[side]);
  if (patches[0].copy != REAL_NODES && !share_compartment(patches))
    return;
  const Separation found = separation_of(patches);
  if (found.gap >= SOLID_REACH)
    return;
  NodeContact contact;
  memset(&contact, 0, sizeof contact);
  for (int side = 0; side < 2; side++)
    contact.nodes[side] = shared->tiles[sheets[side]] * TILE_NODES + node;
  narrow(contact.normal, found.normal);
  contact.gap = (float)found.gap;
  contact.friction = mpm.model->field_frictions[sheet_field(mpm, sheets[0]) * mpm.model->field_count +
                                                sheet_field(mpm, sheets[1])];
  add_node_contact(mpm, &contact, &shared->latest[node]);
}

INLINE bool sheets_meet(Mpm mpm, const PairShared *shared, const int sheets[2], int node) {
  return has_mass(mpm, shared->tiles[sheets[0]] * TILE_NODES + node) &&
         has_mass(mpm, shared->tiles[sheets[1]] * TILE_NODES + node);
}

/* Every thread of the team must call it. Its first team_sync ends the previous pair's use of `around`. */
INLINE void pair_sheets(Mpm mpm, PairShared *shared, const Tile *tile, const int sheets[2]) {
  bool meet = false;
  TEAM_FOR (n, TILE_NODES)
    meet |= sheets_meet(mpm, shared, sheets, n);
  if (!team_any(meet))
    return;
  TEAM_FOR (i, 2 * TILES_AROUND)
    shared->around[i / TILES_AROUND][i % TILES_AROUND] =
        tile_around(mpm, tile, sheet_field(mpm, sheets[i / TILES_AROUND]), i % TILES_AROUND);
  team_sync();
  TEAM_FOR (n, TILE_NODES)
    if (sheets_meet(mpm, shared, sheets, n))
      pair_at_node(mpm, shared, tile, sheets, n);
}

/* Real nodes meet real ones, and phantoms meet phantoms. Of either kind of tile at one place, that of the
 * lowest sheet does the work. It takes the bonds, and then the pairs in the order of their sheets, so a
 * node's contacts have an order that no thread changes. */
INLINE void pair_solids(Mpm mpm, int index, PairShared *shared) {
  const int count = sheet_count(mpm);
  const Tile *tile = &next_layout(mpm)->tiles[index];
  const int own = tile_sheet(mpm, tile);
  bool has_lower = false;
  TEAM_FOR (sheet, count) {
    bool is_alike = (sheet_copy(mpm, sheet) == REAL_NODES) == (sheet_copy(mpm, own) == REAL_NODES);
    const HashEntry *entry = is_alike ? find_entry(mpm, sheet_key(tile->index, 0, sheet), false) : NULL;
    shared->tiles[sheet] = entry ? entry->tile : -1;
    has_lower |= entry && sheet < own;
  }
  TEAM_FOR (n, TILE_NODES)
    shared->latest[n] = -1;
  if (team_any(has_lower))
    return;
  for (int field = 0; field < mpm.model->field_count; field++)
    bond_copies(mpm, shared, tile, field);
  for (int a = own; a < count; a++)
    for (int b = sheet_of(mpm, sheet_field(mpm, a) + 1, REAL_NODES); shared->tiles[a] >= 0 && b < count;
         b++) {
      const int sheets[2] = {a, b};
      if (shared->tiles[b] >= 0)
        pair_sheets(mpm, shared, tile, sheets);
    }
}
