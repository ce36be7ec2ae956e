/* Contact between separate solids, at the nodes that their velocity fields share (Bardenhagen, Brackbill and
 * Sulsky 2000). Equal and opposite impulses keep each gap from closing past zero, with Coulomb friction. */
#pragma once

#include "kernels/geometry/triple.h"
#include "kernels/mpm/solids/bonds.h"

enum {
  NODE_BATCH = 128, /* node contacts in an item of work */
  LOAD_STEPS = 8,   /* over which a load is averaged */
  NODE_SWEEPS = 12  /* of projected Gauss-Seidel, where more than two solids touch at a node */
};

#define RAMP_SLOPE 1.0F /* for a voxel of overlap */

INLINE Triple relative_velocity(const Node *nodes, const NodeContact *contact) {
  return triple_fma(-1, triple_of(nodes[contact->nodes[0]].velocity),
                    triple_of(nodes[contact->nodes[1]].velocity));
}

/* Adds `sign` times the impulse to a node. It keeps the rounding error, as update_grid does. */
INLINE void push_node(Mpm mpm, int index, float sign, Triple impulse) {
  Node node = mpm.state->nodes[index];
  UNROLL
  for (int axis = 0; axis < 3; axis++) {
    float before = node.velocity[axis];
    float change = sign * node.inverse_mass * impulse.at[axis];
    node.velocity[axis] = before + change;
    if (mpm.model->uses_kahan_sum)
      mpm.state->remainders[channel_index(index, 3) + (size_t)axis * TILE_NODES] +=
          change - (node.velocity[axis] - before);
  }
  mpm.state->nodes[index] = node;
}

/* The load that bounds friction follows the true one with a lag (Prakash and Clifton's regularisation).
 * Without it, friction between elastic solids excites a flutter, by which a block walks down a gentle slope.
 * The impulse that ends a remap is no load, so the first step's replaces it. */
INLINE float mean_load_with(const NodeContact *contact, float load) {
  float share = 1 / (float)LESSER(GREATER(contact->steps, 1), LOAD_STEPS);
  return fmaf(share, load - contact->mean_load, contact->mean_load);
}

/* In this step. Solids that slide ride up out of an overlap as on a ramp, or the errors of each window would
 * add up, and one would sink into the other. At rest they keep it, since a push would make them hop. */
INLINE float allowed_closing(const NodeContact *contact, Triple velocity) {
  const Triple sliding = along_surface(triple_of(contact->normal), velocity);
  return contact->gap > 0 ? contact->gap : contact->gap * RAMP_SLOPE * sqrtf(triple_dot(sliding, sliding));
}

/* Sets the contact's impulse to the one that Coulomb's law asks for, given those of the other contacts. */
INLINE void project_contact(Mpm mpm, NodeContact *contact) {
  const Node *nodes = mpm.state->nodes;
  const Triple normal = triple_of(contact->normal);
  const Triple before = triple_of(contact->impulse);
  float mass = 1 / (nodes[contact->nodes[0]].inverse_mass + nodes[contact->nodes[1]].inverse_mass);
  Triple sticking = triple_fma(-mass, relative_velocity(nodes, contact), before);
  float along = triple_dot(sticking, normal);
  float load = GREATER(fmaf(-mass, allowed_closing(contact, relative_velocity(nodes, contact)), along), 0.0F);
  Triple shear = triple_fma(-along, normal, sticking);
  float size = sqrtf(triple_dot(shear, shear));
  float limit = contact->friction * GREATER(mean_load_with(contact, load), 0.0F);
  Triple impulse = triple_fma(load, normal, triple_scale(size > limit ? limit / size : 1, shear));
  triple_store(contact->impulse, impulse);
  Triple change = triple_fma(-1, before, impulse);
  push_node(mpm, contact->nodes[0], -1, change);
  push_node(mpm, contact->nodes[1], 1, change);
}

/* One thread takes all the contacts at a place, so no two threads touch one node. */
INLINE void collide_at_node(Mpm mpm, int first) {
  NodeContact *contacts = mpm.state->node_contacts;
  int after_bonds = first;
  ROLLED
  for (int sweep = 0; sweep == 0 || (sweep < NODE_SWEEPS && after_bonds >= 0 && contacts[first].next >= 0);
       sweep++) {
    for (after_bonds = first; after_bonds >= 0 && contacts[after_bonds].is_bond;)
      after_bonds = join_velocities(mpm, after_bonds);
    for (int c = after_bonds; c >= 0; c = contacts[c].next)
      project_contact(mpm, &contacts[c]);
  }
  for (int c = after_bonds; c >= 0; c = contacts[c].next) {
    NodeContact *contact = &contacts[c];
    const Triple normal = triple_of(contact->normal);
    contact->gap += triple_dot(relative_velocity(mpm.state->nodes, contact), normal);
    contact->mean_load = mean_load_with(contact, triple_dot(triple_of(contact->impulse), normal));
    contact->steps++;
    triple_store(contact->impulse, triple(0, 0, 0));
  }
}

/* Corrects the velocities that the grid's update left. */
INLINE void collide_solids(Mpm mpm, int batch, const void *shared) {
  (void)shared;
  TEAM_FOR (i, NODE_BATCH) {
    int c = batch * NODE_BATCH + i;
    if (c < mpm.state->node_contact_count && mpm.state->node_contacts[c].is_first)
      collide_at_node(mpm, c);
  }
}

/* The same for the velocities that a remap left, by which the grains move in the window's first step. A world
 * whose contacts did not fit has diverged. */
INLINE void start_solids(Mpm mpm, int batch, const void *shared) {
  if (!mpm.coupling.state->divergence)
    collide_solids(mpm, batch, shared);
}
