/* The links' Jacobians, inverse mass matrices and holds, which the rigid solver publishes for the present
 * step. */
#pragma once

#include "kernels/coupling/colliders.h"

/* The Jacobian J: for each DOF of the link's tree, the twist at the link's centre per unit joint velocity. */
INLINE Twist *jacobian_of(Coupling coupling, int link) {
  return &coupling.state->jacobians[(size_t)2 * link * coupling.model->max_tree_dofs];
}

/* The rows of M⁻¹ Jᵀ: the power of row k with an impulse on the link is the change of joint velocity k. */
INLINE Twist *response_of(Coupling coupling, int link) {
  return jacobian_of(coupling, link) + coupling.model->max_tree_dofs;
}

/* A row of the inverse mass matrix of the link's tree. */
INLINE double *inverse_row(Coupling coupling, const Link *link, int row) {
  return &coupling.state->inverse_masses[(size_t)(link->first_dof + row) * coupling.model->max_tree_dofs];
}

/* One past the last link of the tree whose root is `first`. */
INLINE int end_of_tree(Coupling coupling, int first) { return coupling.model->links[first].end; }

INLINE int published_holds(Coupling coupling) {
  return coupling.model->hold_capacity ? *coupling.state->hold_count : 0;
}

INLINE bool has_dof(const Link *link, int dof) {
  return dof >= link->first_dof && dof < link->first_dof + link->dof_count;
}

INLINE Vec3 link_centre(Coupling coupling, int link, int step) {
  const Link *own = &coupling.model->links[link];
  return world_point(motions_at(coupling, step)[own->body].pose, own->centre);
}

/* The link's spatial inertia times a twist, both at its centre and in the world's axes. */
INLINE Wrench momentum_of(Coupling coupling, const Link *link, int step, Twist velocity) {
  Quat turn = motions_at(coupling, step)[link->body].pose.orientation;
  Vec3 spin = rotate(quat_inverse(turn), velocity.angular);
  return wrench(scale(velocity.linear, link->mass), rotate(turn, tensor_apply(link->inertia, spin)));
}

/* An upper bound on the eigenvalues of the linear or the angular block of J M⁻¹ Jᵀ, the link's inverse
 * effective mass. */
INLINE double mobility_of(Coupling coupling, int link, bool angular) {
  Tensor t = {splat(0), splat(0), splat(0)};
  for (int k = 0; k < coupling.model->links[link].dof_count; k++) {
    Vec3 a = angular ? jacobian_of(coupling, link)[k].angular : jacobian_of(coupling, link)[k].linear;
    Vec3 b = angular ? response_of(coupling, link)[k].angular : response_of(coupling, link)[k].linear;
    t.x = add_scaled(t.x, b, a.x);
    t.y = add_scaled(t.y, b, a.y);
    t.z = add_scaled(t.z, b, a.z);
  }
  return largest_component(vec3(fabs(t.x.x) + fabs(t.x.y) + fabs(t.x.z),
                                fabs(t.y.x) + fabs(t.y.y) + fabs(t.y.z),
                                fabs(t.z.x) + fabs(t.z.y) + fabs(t.z.z)));
}

/* Each dual update cuts a hold's error by at least about this factor. A higher one narrows the range in which
 * a hold sticks, and Newton's method then takes longer to find which do. */
#define HOLD_PENALTY 5

/* A hold must be stiffer than all that can press on it: its island's inertia, and the cloth's contacts. */
INLINE void set_hold_penalty(Coupling coupling, Hold *hold) {
  double stiffness = hold->heft;
  for (int l = 0; l < coupling.model->link_count; l++) {
    const HeldLink *held = &coupling.state->held_links[l];
    stiffness += held->count && held->first == hold->island ? held->cloth_stiffness : 0;
  }
  hold->penalty = HOLD_PENALTY * fma(hold->reach * hold->reach, stiffness, hold->mass);
}

/* Starts the cloth's solve from the prediction. */
INLINE void reset_hold(Coupling coupling, Hold *hold) {
  hold->multiplier = hold->predicted;
  hold->bound = hold->predicted_bound;
  set_hold_penalty(coupling, hold);
}

/* The wrench of grains and cloth on a link in the step from `step`, about its centre. */
INLINE Wrench matter_wrench(Coupling coupling, int link, int step, Vec3 centre) {
  Wrench load = coupling.scratch->grain_wrenches[link];
  Vec3 lever = subtract(motions_at(coupling, step)[coupling.model->links[link].body].pose.position, centre);
  load.torque = add(load.torque, cross(lever, load.force));
  return coupling.model->corrects_links
             ? wrench_add_scaled(load, coupling.state->cloth_reactions[link].last_load, 1)
             : load;
}
