/* The gradient of a step's energy, and the sweep of vertex block descent (Chen et al. 2024) that lowers it.
 */
#pragma once

#include "kernels/cloth/movers.h"

#define SETTLING_DRAG 20.0 /* over the whole of the settling */

/* What ties a vertex to its target. */
INLINE double tie_of(const World *world, ClothVertex own) {
  double drag =
      world->fabric.cloths[own.cloth].drag + (world->step < 0 ? SETTLING_DRAG / world->settle_steps : 0);
  return own.mass * (inertia_share(world) + drag);
}

INLINE double inertia_of(const World *world, int vertex) {
  return tie_of(world, world->fabric.vertices[vertex]);
}

/* Sets the `trial` of each contact that several vertices share. A vertex tries its own as it needs them. */
INLINE void try_shared_contacts(const World *world) {
  const ContactList *list = current_list(&world->fabric);
  spread_rates(world, world->fabric.positions);
  if (!world->fabric.shared_count)
    return;
  TEAM_FOR (c, list->count)
    if (CONTACT_FIELD(int32_t, list, c, vertex_count) > 1) {
      ClothContact contact = contact_at(list, c);
      contact.trial = try_contact(world, &contact);
      STORE_CONTACT(list, c, &contact, trial, trial);
    }
  team_sync();
}

/* What a vertex starts from. A GPU asks for all of it at once, and waits once. */
typedef struct {
  Span span;
  int first; /* of its entries */
  double inertia;
  Vec3 gradient; /* of that inertia */
} Footing;

INLINE int entry_in(const Fabric *fabric, Span span, int i) {
  return i < span.count ? current_list(fabric)->entries[span.first + i] : 0;
}

INLINE Footing footing_of(const World *world, int vertex) {
  const Fabric *fabric = &world->fabric;
  Span span = current_list(fabric)->spans[vertex];
  Vec3 target = fabric->targets[vertex];
  ClothVertex own = fabric->vertices[vertex];
  Footing footing = {span, entry_in(fabric, span, 0), tie_of(world, own), splat(0)};
  footing.gradient = scale(subtract(fabric->positions[vertex], target), footing.inertia);
  return footing;
}

#define FOR_FOOTING(entry, fabric, footing)                          \
  for (int i = 0, entry = (footing).first; i < (footing).span.count; \
       entry = entry_in(fabric, (footing).span, ++i))

/* Sets a vertex's gradient, and the `trial` of the contacts that are its alone. It returns the gradient's
 * square over its mass, which is the measure of a residual. The vertices must be pulled, and shared contacts
 * tried. */
INLINE double weigh_vertex(const World *world, int vertex) {
  const Fabric *fabric = &world->fabric;
  Vec3 elastic = fabric->elastic[vertex];
  Footing footing = footing_of(world, vertex);
  Vec3 gradient = add(footing.gradient, elastic);
  FOR_FOOTING (entry, fabric, footing) {
    if (is_alone(fabric, entry)) {
      ClothContact contact = lone_contact(fabric, entry);
      contact.trial = try_contact(world, &contact);
      STORE_CONTACT(current_list(fabric), entry >> 2, &contact, trial, trial);
      gradient = add_scaled(gradient, contact.trial.force, -contact.weights[0]);
    } else {
      gradient = add_scaled(gradient, entry_contact(fabric, entry).trial.force, -entry_weight(fabric, entry));
    }
  }
  fabric->gradients[vertex] = gradient;
  return dot(gradient, gradient) / fabric->vertices[vertex].mass;
}

/* The same for all the free rates, once the vertices are weighed. It also sets their residuals. */
STAGE double weigh_rates(const World *world, Totals *totals) {
  const Fabric *fabric = &world->fabric;
  gather_wrenches(world, totals, true);
  TEAM_FOR (k, world->rate_count) {
    Vec3 gradient = vec3(rate_force(world, k, fabric->positions, 1, 1), 0, 0);
    fabric->gradients[fabric->vertex_count + k] = gradient;
    fabric->residuals[fabric->vertex_count + k] = scale(gradient, -1);
  }
  team_sync();
  LANE_FOR (k, world->rate_count)
    totals_add(totals, k,
               vec3(rate_response(world, k).x * fabric->residuals[fabric->vertex_count + k].x, 0, 0));
  return totals_take(totals, world->rate_count).x;
}

/* A contact that the vertex shares keeps the force that it had before the sweep, under a stiffness that lets
 * all its vertices move at once. */
INLINE Bowl add_contact(Bowl bowl, const ClothContact *contact, Trial trial, double weight) {
  double sides = meeting_of(contact) >= MEET_VERTEX_FACE ? 2 : 1;
  Tensor most = spring_block(contact, contact->normal_stiffness, sideways_stiffness(contact, trial.shear));
  bowl.gradient = add_scaled(bowl.gradient, trial.force, -weight);
  bowl.block = tensor_add_scaled(bowl.block, most, sides * fabs(weight));
  return bowl;
}

/* One Newton step of one vertex. */
INLINE void relax_vertex(const World *world, int vertex) {
  const Fabric *fabric = &world->fabric;
  Footing footing = footing_of(world, vertex);
  Bowl bowl = {footing.gradient, diagonal_tensor(splat(footing.inertia))};
  FOR_FOOTING (entry, fabric, footing)
    if (is_alone(fabric, entry)) {
      ClothContact contact = lone_contact(fabric, entry);
      bowl = add_contact(bowl, &contact, try_contact(world, &contact), contact.weights[0]);
    } else {
      ClothContact contact = entry_contact(fabric, entry);
      bowl = add_contact(bowl, &contact, contact.trial, entry_weight(fabric, entry));
    }
  bowl = add_elements(bowl, fabric, vertex);
  fabric->positions[vertex] =
      subtract(fabric->positions[vertex], tensor_apply(tensor_inverse(bowl.block), bowl.gradient));
}

INLINE int vertex_in_turn(const Fabric *fabric, int turn) {
  return fabric->by_colour[LESSER(turn, fabric->vertex_count - 1)];
}

/* Each member reads which vertex is its next before it relaxes the present one. */
STAGE void sweep_vertices(const World *world) {
  const Fabric *fabric = &world->fabric;
  try_shared_contacts(world);
  int next = vertex_in_turn(fabric, team_rank());
  for (int colour = 0; colour < fabric->colour_count; colour++) {
    int end = fabric->colour_starts[colour + 1];
    int first = fabric->colour_starts[colour] + team_rank();
    if (first >= end)
      next = vertex_in_turn(fabric, end + team_rank());
    for (int turn = first; turn < end; turn += team_size()) {
      int vertex = next;
      next = vertex_in_turn(fabric, turn + team_size() < end ? turn + team_size() : end + team_rank());
      relax_vertex(world, vertex);
    }
    team_sync();
  }
}
