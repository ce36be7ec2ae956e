/* The cloth's side of its contact with grains; see coupling/cloth_surface.h. */
#pragma once

#include "kernels/cloth/vbd.h"
#include "kernels/coupling/cloth_surface.h"
#include "kernels/parallel/totals.h"

/* Voxels: a step that takes a vertex further is taken again in two, lest it pass a grain. */
#define FURTHEST_AMONG_GRAINS 0.2

/* They act for the whole of the first step, as they do on the grains. */
INLINE void take_grain_loads(Vbd vbd) {
  TEAM_FOR (v, vbd.model->vertex_count)
    vbd.scratch->grain_springs[v] =
        take_grain_load(&vbd.coupling.scratch->grain_loads[v], inertia_factor(vbd));
}

/* How far a vertex is from where its velocity would take it. */
INLINE Vec3 departure_of(Vbd vbd, int vertex) {
  return subtract(subtract(vbd.state->positions[vertex], vbd.state->starts[vertex]),
                  vbd.state->velocities[vertex]);
}

INLINE Vec3 add_grain_gradient(Vec3 gradient, Vbd vbd, int vertex) {
  if (!vbd.model->meets_grains)
    return gradient;
  const GrainSpring *spring = &vbd.scratch->grain_springs[vertex];
  return add(gradient, subtract(tensor_apply(spring->stiffness, departure_of(vbd, vertex)), spring->force));
}

INLINE Tensor add_grain_hessian(Tensor block, Vbd vbd, int vertex) {
  return vbd.model->meets_grains ? tensor_add_scaled(block, vbd.scratch->grain_springs[vertex].stiffness, 1)
                                 : block;
}

INLINE Vec3 add_grain_product(Vec3 product, Vbd vbd, int vertex, Vec3 dx) {
  return vbd.model->meets_grains
             ? add(product, tensor_apply(vbd.scratch->grain_springs[vertex].stiffness, dx))
             : product;
}

/* With the grains that press on it, which resist a move within the step as a mass would. */
INLINE double loaded_mass(Vbd vbd, int vertex) {
  const double own = vbd.model->vertices[vertex].mass;
  if (!vbd.model->meets_grains)
    return own;
  const Tensor *k = &vbd.scratch->grain_springs[vertex].stiffness;
  return own + (k->x.x + k->y.y + k->z.z) / 3;
}

INLINE bool outruns_grains(Vbd vbd) {
  bool found = false;
  TEAM_FOR (v, vbd.model->vertex_count)
    found |= length(subtract(vbd.state->positions[v], vbd.state->starts[v])) > FURTHEST_AMONG_GRAINS;
  return team_any(found);
}

/* Gives the grains the surface at the start of `step`. Every thread of the team must call it. */
STAGE void publish_surface(Vbd vbd, int step) {
  const Coupling coupling = vbd.coupling;
  TEAM_FOR (v, vbd.model->vertex_count) {
    ClothPoint point = {vbd.state->starts[v],
                        step == 0 ? cloth_of(vbd, v)->velocity : vbd.state->velocities[v]};
    coupling.state->cloth_points[v] = point;
  }
  if (team_rank() == 0)
    coupling.state->cloth_travel.bits = 0;
  team_sync();
  double travel = 0;
  TEAM_FOR (face, coupling.model->face_count) {
    Bounds bounds = empty_bounds();
    UNROLL
    for (int c = 0; c < 3; c++) {
      const ClothPoint *point = &coupling.state->cloth_points[coupling.model->faces[face].corners[c]];
      travel = GREATER(travel, dot(point->velocity, point->velocity));
      bounds = bounds_union(bounds, bounds_around(point->position, add(point->position, point->velocity),
                                                  skin_of(coupling, face)->radius));
    }
    item_boxes(face_tree(coupling))[face] = bounds;
  }
  cached_peak_raise(&coupling.state->cloth_travel, sqrt(travel));
  refit_tree(face_tree(coupling));
}
