/* The gradient of the incremental potential. A "residual norm" is the sum of each gradient's square over its
 * mass. */
#pragma once

#include "kernels/cloth/links.h"

#define SETTLING_DRAG 20.0 /* the drag rate times the duration of the settling */

INLINE double vertex_drag(Vbd vbd, ClothVertex properties) {
  return vbd.model->cloths[properties.cloth].drag +
         (vbd.coupling.state->step < 0 ? SETTLING_DRAG / vbd.coupling.model->settle_steps : 0);
}

/* The stiffness that ties a vertex to its inertial position: mass / dt², with drag. */
INLINE double vertex_inertia(Vbd vbd, ClothVertex properties) {
  return properties.mass * (inertia_factor(vbd) + vertex_drag(vbd, properties));
}

INLINE double inertia_of(Vbd vbd, int vertex) { return vertex_inertia(vbd, vbd.model->vertices[vertex]); }

/* Sets the `trial` of each contact that has several vertices. A single-vertex contact's is computed by its
 * vertex, when needed. */
INLINE void update_shared_trials(Vbd vbd) {
  const ContactList *list = current_list(vbd);
  set_link_displacements(vbd, vbd.state->positions);
  if (!vbd.scratch->shared_count)
    return;
  TEAM_FOR (c, list->count)
    if (CONTACT_FIELD(int32_t, list, c, vertex_count) > 1) {
      ClothContact contact = contact_at(list, c);
      contact.trial = contact_trial(vbd, &contact);
      STORE_CONTACT(list, c, &contact, trial, trial);
    }
  team_sync();
}

/* What a vertex's solve reads first. A GPU issues these loads together, and waits once. */
typedef struct {
  Span span;
  int first_entry;
  double inertia;
  Vec3 gradient; /* of the inertial term, and of the grains' springs */
} VertexInputs;

INLINE int entry_in(Vbd vbd, Span span, int i) {
  return i < span.count ? current_list(vbd)->entries[span.first + i] : 0;
}

INLINE VertexInputs load_vertex_inputs(Vbd vbd, int vertex) {
  Span span = current_list(vbd)->spans[vertex];
  Vec3 target = vbd.scratch->inertial_positions[vertex];
  ClothVertex properties = vbd.model->vertices[vertex];
  VertexInputs inputs = {span, entry_in(vbd, span, 0), vertex_inertia(vbd, properties), splat(0)};
  inputs.gradient =
      add_grain_gradient(scale(subtract(vbd.state->positions[vertex], target), inputs.inertia), vbd, vertex);
  return inputs;
}

/* Visits the vertex's contact entries by value, starting with the one already loaded. */
#define FOR_INPUT_ENTRIES(entry, vbd, inputs)                            \
  for (int i = 0, entry = (inputs).first_entry; i < (inputs).span.count; \
       entry = entry_in(vbd, (inputs).span, ++i))

/* Sets a vertex's gradient and the `trial` of its single-vertex contacts, and returns its term of the
 * residual norm. Needs compute_elastic_gradients and update_shared_trials at the present positions. */
INLINE double compute_vertex_gradient(Vbd vbd, int vertex) {
  Vec3 elastic_gradient = vbd.scratch->elastic_gradients[vertex];
  VertexInputs inputs = load_vertex_inputs(vbd, vertex);
  Vec3 gradient = add(inputs.gradient, elastic_gradient);
  FOR_INPUT_ENTRIES (entry, vbd, inputs) {
    if (is_single_vertex(vbd, entry)) {
      ClothContact contact = single_vertex_contact(vbd, entry);
      contact.trial = contact_trial(vbd, &contact);
      STORE_CONTACT(current_list(vbd), entry >> 2, &contact, trial, trial);
      gradient = add_scaled(gradient, contact.trial.force, -contact.weights[0]);
    } else {
      gradient = add_scaled(gradient, entry_contact(vbd, entry).trial.force, -entry_weight(vbd, entry));
    }
  }
  vbd.scratch->gradients[vertex] = gradient;
  return dot(gradient, gradient) / vbd.model->vertices[vertex].mass;
}

/* Sets the gradients and residuals of the links' DOFs, and returns their part of the residual norm. Needs
 * compute_vertex_gradient for every vertex. */
STAGE double compute_dof_gradients(Vbd vbd, Totals *totals) {
  try_holds(vbd);
  sum_link_wrenches(vbd, totals, true);
  TEAM_FOR (k, vbd.coupling.model->dof_count) {
    Vec3 gradient =
        vec3(generalised_force(vbd, k, vbd.state->positions, 1, 1) + held_force(vbd.coupling, k), 0, 0);
    vbd.scratch->gradients[vbd.model->vertex_count + k] = gradient;
    vbd.scratch->residuals[vbd.model->vertex_count + k] = scale(gradient, -1);
  }
  team_sync();
  LANE_FOR (k, vbd.coupling.model->dof_count)
    totals_add(
        totals, k,
        vec3(precondition_dof(vbd, k).x * vbd.scratch->residuals[vbd.model->vertex_count + k].x, 0, 0));
  return totals_take(totals, vbd.coupling.model->dof_count).x;
}
