/* Bonds join the copies of a phantom node that no wall parts, so that they move as one; see junctions.h. The
 * bonds of one such group are a star: they follow each other in their place's list, and share their first
 * node. */
#pragma once

#include "kernels/mpm/solids/cells.h"
#include "kernels/mpm/solids/patch.h"

enum { MAX_COPIES = FIRST_PHANTOM + 1 + JUNCTION_COPIES };

/* The real nodes that some grains use: a bit for each of the 5 x 5 x 5 around a node. */
typedef struct {
  uint32_t layers[PATCH_SIDE];
} Compartment;

INLINE void add_to_compartment(Compartment *compartment, const PatchCell *cell, uint32_t uncut) {
  for (int row = 0; row < 9; row++)
    compartment->layers[cell->middle[2] + 1 + row / 3] |=
        (uncut >> 3 * row & 7) << (cell->middle[0] + 1 + PATCH_SIDE * (cell->middle[1] + 1 + row % 3));
}

/* Adds the grains that use the patch's node to the compartments: those of copy c to
 * `compartments[places[c]]`, unless that place is negative. */
INLINE void find_compartments(const Patch *patch, const int8_t places[MAX_COPIES],
                              Compartment *compartments) {
  for (const PatchCell *cell = patch->cells; cell < patch->cells + patch->count; cell++) {
    if (!is_within(middle_of(cell), 1.5F))
      continue;
    EACH_CELL_GRAIN(grain, patch, cell) {
      if (grain->cuts >> cell->bit & 1 && places[grain->copy] >= 0)
        add_to_compartment(&compartments[places[grain->copy]], cell, ~grain->cuts);
    }
  }
}

/* Whether no wall parts them: they share a real node, or neither has one. */
INLINE bool are_joined(const Compartment *first, const Compartment *second) {
  uint32_t both = 0;
  uint32_t either = 0;
  for (int z = 0; z < PATCH_SIDE; z++) {
    both |= first->layers[z] & second->layers[z];
    either |= first->layers[z] | second->layers[z];
  }
  return both || !either;
}

/* The same for two solids' patches at a phantom node. */
INLINE bool share_compartment(const Patch patches[2]) {
  Compartment compartments[2] = {{{0}}, {{0}}};
  ROLLED
  for (int side = 0; side < 2; side++) {
    int8_t places[MAX_COPIES];
    memset(places, -1, sizeof places);
    places[patches[side].copy] = (int8_t)side;
    find_compartments(&patches[side], places, compartments);
  }
  return are_joined(&compartments[0], &compartments[1]);
}

/* Labels each compartment with the first of those that it is joined to, directly or through others. */
INLINE void label_groups(const Compartment *compartments, int count, int8_t *labels) {
  for (int i = 0; i < count; i++) {
    labels[i] = (int8_t)i;
    for (int j = 0; j < i; j++) {
      const int8_t low = LESSER(labels[i], labels[j]);
      const int8_t high = GREATER(labels[i], labels[j]);
      for (int k = 0, merges = low < high && are_joined(&compartments[i], &compartments[j]); merges && k <= i;
           k++)
        labels[k] = labels[k] == high ? low : labels[k];
    }
  }
}

/* Loops over the bonds of the star that starts at `first`, and leaves `bond` at the contact after them. */
#define FOR_STAR(bond, contacts, first)                                                                    \
  for ((bond) = (first);                                                                                   \
       (bond) >= 0 && (contacts)[bond].is_bond && (contacts)[bond].nodes[0] == (contacts)[first].nodes[0]; \
       (bond) = (contacts)[bond].next)

/* Gives a star's nodes their mean velocity. Returns the contact after it. */
INLINE int join_velocities(Mpm mpm, int first) {
  const NodeContact *contacts = mpm.state->node_contacts;
  Node *nodes = mpm.state->nodes;
  Node *hub = &nodes[contacts[first].nodes[0]];
  const Triple before = triple_of(hub->velocity);
  float mass = 1 / hub->inverse_mass;
  Triple lead = triple(0, 0, 0); /* momentum, as the hub sees it */
  int bond = 0;
  FOR_STAR (bond, contacts, first) {
    const Node node = nodes[contacts[bond].nodes[1]];
    mass += 1 / node.inverse_mass;
    lead = triple_fma(1 / node.inverse_mass, triple_fma(-1, before, triple_of(node.velocity)), lead);
  }
  const Triple mean = triple_fma(1 / mass, lead, before);
  triple_store(hub->velocity, mean);
  FOR_STAR (bond, contacts, first)
    triple_store(nodes[contacts[bond].nodes[1]].velocity, mean);
  return bond;
}
