/* A step as a run of explicit substeps (leapfrog), each short enough to be stable. It needs no solve, so
 * contacts that open, close and slip cost nothing extra. The contacts' planes are those of the last search.
 */
#pragma once

#include "kernels/cloth/springs.h"

/* Whatever its `damping`, an element has this share more of its stiffness against a change that is faster
 * than a step. So a vibration that the step would not resolve dies within tens of steps, as it does in
 * implicit ones. */
#define QUICK_STIFFNESS 0.25

/* The most for a vertex's own stiffness, in mass / substep². Leapfrog is stable up to 4. A mode is at most
 * about 3.5 times as stiff as its vertices, and the springs take 1.3. */
#define STABLE_STIFFNESS 0.75

/* Of the search radius. Two vertices that both stray less cannot meet, unless they have a contact. */
#define SAFE_STRAY 2

/* At most a fifth more than the greatest eigenvalue of a membrane's block. */
INLINE double eigenvalue_bound(Tensor t) {
  const Vec3 rows[3] = {tensor_apply(t, t.x), tensor_apply(t, t.y), tensor_apply(t, t.z)};
  return sqrt(sqrt(dot(rows[0], rows[0]) + dot(rows[1], rows[1]) + dot(rows[2], rows[2])));
}

/* How many substeps this thread's vertices need at the present positions. It is infinite if they are not
 * finite. An element's lag takes half a substep. */
STAGE double needed_substeps(Vbd vbd) {
  double most = 0;
  TEAM_FOR (v, vbd.model->vertex_count) {
    const double own =
        eigenvalue_bound(add_elements(empty_system(), vbd, v, 0, 1).hessian) / vbd.model->vertices[v].mass;
    most = own < INFINITY ? GREATER(own, most) : INFINITY;
  }
  return sqrt(most * (1 + QUICK_STIFFNESS) / STABLE_STIFFNESS) + 0.5;
}

/* After implicit steps, the lagged strains are those of the last step's start. It overwrites `positions`. */
INLINE void start_lags(Vbd vbd) {
  TEAM_FOR (v, vbd.model->vertex_count)
    vbd.state->positions[v] = subtract(vbd.state->starts[v], vbd.state->velocities[v]);
  team_sync();
  TEAM_FOR (m, vbd.model->membrane_count)
    vbd.state->lagged_strains[m] = green_strain(membrane_deformation(vbd, m, vbd.state->positions));
  TEAM_FOR (h, vbd.model->hinge_count) {
    HingeGradient unused;
    vbd.state->lagged_angles[h] = hinge_angle(&vbd.model->hinges[h], vbd.state->positions, &unused);
  }
}

INLINE Sym2 running_strain(Vbd vbd, int membrane) {
  const double *first = vbd.scratch->running_strains + membrane;
  return sym2(first[0], first[vbd.model->membrane_count], first[2 * vbd.model->membrane_count]);
}

INLINE void set_running_strain(Vbd vbd, int membrane, Sym2 strain) {
  double *first = vbd.scratch->running_strains + membrane;
  const int stride = vbd.model->membrane_count;
  first[0] = strain.xx;
  first[stride] = strain.yy;
  first[2 * stride] = strain.xy;
}

INLINE void keep_lags(Vbd vbd) {
  TEAM_FOR (m, vbd.model->membrane_count)
    vbd.state->lagged_strains[m] = running_strain(vbd, m);
  TEAM_FOR (h, vbd.model->hinge_count)
    vbd.state->lagged_angles[h] = vbd.scratch->running_angles[h];
}

/* The strain that an element acts on, as a standard linear solid. It also moves its lagged strain on.
 * `vertex` is one of its corners. */
INLINE double damped_strain(Vbd vbd, int vertex, double strain, double *lagged, double substep) {
  const double share = vbd.model->is_damped ? cloth_of(vbd, vertex)->damping_share : 0;
  const double lead = strain - *lagged;
  *lagged = fma(substep, lead, *lagged);
  return fma(GREATER(share, QUICK_STIFFNESS * (1 - share)), lead, (1 - share) * strain);
}

INLINE void load_lagging_membrane(Vbd vbd, int index, double substep) {
  const int vertex = vbd.model->membranes[index].corners[0];
  Sym2 lagged = running_strain(vbd, index);
  const Mat32 f = membrane_deformation(vbd, index, vbd.state->positions);
  const Sym2 own = green_strain(f);
  const Sym2 strain = sym2(damped_strain(vbd, vertex, own.xx, &lagged.xx, substep),
                           damped_strain(vbd, vertex, own.yy, &lagged.yy, substep),
                           damped_strain(vbd, vertex, own.xy, &lagged.xy, substep));
  load_membrane(vbd, index, f,
                relieved_stress(vbd, index, linear_stress(rest_state_of(vbd, index)->moduli, strain)));
  set_running_strain(vbd, index, lagged);
}

INLINE void load_lagging_hinge(Vbd vbd, int index, double substep) {
  const Hinge hinge = vbd.model->hinges[index];
  double lagged = vbd.scratch->running_angles[index];
  HingeGradient gradients;
  const double angle = damped_strain(vbd, hinge.corners[0],
                                     hinge_angle(&hinge, vbd.state->positions, &gradients), &lagged, substep);
  load_hinge(vbd, index, &gradients, angle, hinge.stiffness);
  vbd.scratch->running_angles[index] = lagged;
}

/* Sets the forces of the springs and the elements. They share one loop, so that few threads idle. */
INLINE void load_cloth(Vbd vbd, double substep) {
  const int springs = vbd.scratch->shared_count ? current_list(vbd)->count : 0;
  const int hinges = vbd.model->hinge_count;
  const int count = springs + hinges + vbd.model->membrane_count;
  TEAM_FOR (i, count) {
    if (i < springs)
      load_spring(vbd, i, substep);
    else if (i < springs + hinges)
      load_lagging_hinge(vbd, i - springs, substep);
    else
      load_lagging_membrane(vbd, i - springs - hinges, substep);
  }
  finish_loads(vbd);
}

/* The grains' springs act on a vertex's lead over the step, and so as a damper, which is taken implicitly. */
INLINE Tensor inverse_loaded_mass(Vbd vbd, int vertex, double substep) {
  const ClothVertex properties = vbd.model->vertices[vertex];
  const double own = properties.mass * fma(vertex_drag(vbd, properties), substep, 1.0);
  return tensor_inverse(
      tensor_add_scaled(diagonal_tensor(splat(own)), vbd.scratch->grain_springs[vertex].stiffness, substep));
}

/* The forces act for the time `kick`. */
INLINE void move_vertex(Vbd vbd, int vertex, double kick, double substep) {
  const ClothVertex properties = vbd.model->vertices[vertex];
  const double drag = vertex_drag(vbd, properties);
  const Vec3 before = vbd.scratch->substep_velocities[vertex];
  const Vec3 position = vbd.state->positions[vertex];
  const Span span = current_list(vbd)->spans[vertex];
  const int32_t *entries = current_list(vbd)->entries + span.first;
  const int stops = vbd.scratch->stop_counts[vertex];
  Vec3 force = scale(add_scaled(widen(vbd.coupling.model->gravity), before, -drag), properties.mass);
  force =
      add(force,
          vec3_of_triple(triple_add(sum_forces(vbd, true, properties.first_corner, properties.corner_count),
                                    sum_forces(vbd, false, span.first + stops, span.count - stops))));
  ROLLED
  for (int i = 0; i < stops; i++)
    force = add(force, vbd.scratch->springs[entries[i] >> 2].force);
  const double own = kick / (properties.mass * fma(drag, substep, 1.0));
  Response response = {diagonal_tensor(splat(own)), own};
  if (vbd.model->meets_grains) {
    const GrainSpring *grains = &vbd.scratch->grain_springs[vertex];
    force = add(force,
                subtract(grains->force,
                         tensor_apply(grains->stiffness, subtract(before, vbd.state->velocities[vertex]))));
    response.tensor = tensor_add_scaled(diagonal_tensor(splat(0)), vbd.scratch->block_inverses[vertex], kick);
  }
  Vec3 velocity = add(before, tensor_apply(response.tensor, force));
  velocity = apply_stops(vbd, entries, stops, velocity, &response, substep);
  vbd.scratch->substep_velocities[vertex] = velocity;
  vbd.state->positions[vertex] = add_scaled(position, velocity, substep);
}

/* Whether the last search says too little about the path that the vertex took. */
INLINE bool is_unverified(Vbd vbd, int vertex) {
  bool found = !(length(subtract(vbd.state->positions[vertex], vbd.scratch->searched_positions[vertex])) <=
                 SAFE_STRAY * vbd.model->vertices[vertex].search_radius);
  FOR_ENTRIES (entry, vbd, vertex)
    found |= CONTACT_FIELD(int32_t, current_list(vbd), *entry >> 2, ccd_hits) > 0;
  return found || (vbd.scratch->unverified_pairs && !cloth_of(vbd, vertex)->self_contact);
}

/* Takes `positions` and substep_velocities from the step's start to its end. It changes no other state,
 * so it can be done again. Returns whether any vertex is unverified. */
STAGE bool take_substeps(Vbd vbd) {
  const int count = vbd.state->substeps;
  const double substep = 1.0 / count;
  TEAM_FOR (v, vbd.model->vertex_count) {
    vbd.scratch->substep_velocities[v] = vbd.state->velocities[v];
    vbd.state->positions[v] = vbd.state->starts[v];
    if (vbd.model->meets_grains)
      vbd.scratch->block_inverses[v] = inverse_loaded_mass(vbd, v, substep);
  }
  TEAM_FOR (m, vbd.model->membrane_count)
    set_running_strain(vbd, m, vbd.state->lagged_strains[m]);
  TEAM_FOR (h, vbd.model->hinge_count)
    vbd.scratch->running_angles[h] = vbd.state->lagged_angles[h];
  start_springs(vbd, substep);
  for (int i = 0; i < count; i++) {
    load_cloth(vbd, substep);
    TEAM_FOR (v, vbd.model->vertex_count)
      move_vertex(vbd, v, i ? substep : substep / inertia_factor(vbd), substep);
    team_sync();
  }
  bool found = false;
  TEAM_FOR (v, vbd.model->vertex_count)
    found |= vbd.scratch->unverified[v] = is_unverified(vbd, v);
  return team_any(found);
}
