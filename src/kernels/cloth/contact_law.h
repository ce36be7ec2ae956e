/* Frictional contact as an augmented Lagrangian. The normal and tangential forces are Lagrange multipliers:
 * they come from the momentum balance, and never from a rounded position. Between two dual updates, penalty
 * springs hold a contact at the depth that its law gives for that normal force, and at zero slip while
 * Coulomb's bound allows. The penalties decide only how fast this converges. */
#pragma once

#include "kernels/cloth/elastic.h"
#include "kernels/cloth/grains.h"
#include "kernels/coupling/links.h"

#define MIN_PENALTY 20       /* times the contact's inertial stiffness, mass / dt² */
#define PENALTY_DEPTH 0.01   /* of the thickness: how far the penalty yields under the normal force */
#define SQUEEZED_PENALTY 1e6 /* as MIN_PENALTY, along the normal of a squeezed contact */
#define SLIP_STIFFNESS 0.1   /* stiffness along a slip over that across it, after the first dual update */
#define PIN_PENALTY 1000     /* times the stiffness of the vertex's own elements */

/* The link that the contact can move, or -1. Links are held while the world settles. */
INLINE int contact_link(Vbd vbd, const ClothContact *contact) {
  return !vbd.coupling.model->link_count || contact->body < 0 || vbd.coupling.state->step < 0
             ? -1
             : vbd.coupling.model->bodies[contact->body].link;
}

/* A contact's force is that of the step's end. A pin's is that of its start, since it bears the trends of
 * lag.h.
 */
INLINE Vec3 contact_lever(Vbd vbd, const ClothContact *contact, int link) {
  const bool is_pin = kind_of_contact(contact) == CONTACT_PIN;
  return subtract(is_pin ? vbd.state->starts[contact->vertices[0]] : contact->anchor,
                  link_centre(vbd.coupling, link, vbd.coupling.state->step + !is_pin));
}

/* The relative displacement of the contact's two sides for the displacements `dx`. set_link_displacements
 * must have been called with the same `dx`. */
INLINE Vec3 contact_displacement(Vbd vbd, const ClothContact *contact, const Vec3 *dx) {
  Vec3 sum = add_scaled(splat(0), dx[contact->vertices[0]], contact->weights[0]);
  FOR_FEW (c, 1, contact->vertex_count)
    sum = add_scaled(sum, dx[contact->vertices[c]], contact->weights[c]);
  int link = contact_link(vbd, contact);
  if (link < 0)
    return sum;
  Twist moved = vbd.coupling.state->cloth_reactions[link].displacement;
  return subtract(sum, add(moved.linear, cross(moved.angular, contact_lever(vbd, contact, link))));
}

/* Counts the vertices only, not the body. */
INLINE double contact_effective_mass(Vbd vbd, const ClothContact *contact) {
  double mobility = contact->weights[0] * contact->weights[0] / loaded_mass(vbd, contact->vertices[0]);
  FOR_FEW (c, 1, contact->vertex_count)
    mobility += contact->weights[c] * contact->weights[c] / loaded_mass(vbd, contact->vertices[c]);
  return 1 / mobility;
}

OUTLINE double pin_stiffness(Vbd vbd, int vertex) {
  double sum = loaded_mass(vbd, vertex);
  FOR_CORNERS (corner, vbd, vertex)
    if (*corner / 4 < vbd.model->membrane_count) {
      const RestState *rest_state = rest_state_of(vbd, *corner / 4);
      Vec3 gradient = corner_shape_gradient(rest_state, *corner % 4);
      sum += (rest_state->moduli.xx * gradient.x * gradient.x +
              rest_state->moduli.yy * gradient.y * gradient.y) /
             2;
    }
  return PIN_PENALTY * sum;
}

/* Sets the penalty stiffnesses and the preload for the present multipliers. `mass` is the effective mass. The
 * barrier's force is -k t ln(1 - depth / t) for a thickness t. Along the normal, the penalty acts in series
 * with the law's own stiffness. */
INLINE void set_penalties(Vbd vbd, ClothContact *contact, double mass) {
  if (kind_of_contact(contact) == CONTACT_PIN) {
    contact->tangent_stiffness = pin_stiffness(vbd, contact->vertices[0]);
    return;
  }
  double linear_depth = contact->normal_force / (vbd.model->stiffness * contact->thickness);
  double remaining = vbd.model->has_barrier ? exponential(-linear_depth) : 1; /* of the thickness */
  double depth = contact->thickness * (vbd.model->has_barrier ? 1 - remaining : linear_depth);
  double load_penalty =
      LESSER(contact->normal_force / (PENALTY_DEPTH * contact->thickness), 100 * vbd.model->stiffness);
  double stiffness = MIN_PENALTY * mass + load_penalty;
  double normal_penalty = stiffness + (contact->is_squeezed ? SQUEEZED_PENALTY * mass : 0);
  double normal_stiffness = 1 / (1 / normal_penalty + remaining / vbd.model->stiffness);
  contact->preload = contact->normal_force - normal_stiffness * (contact->gap + depth);
  contact->tangent_stiffness = stiffness;
  contact->normal_stiffness = normal_stiffness;
}

INLINE double coulomb_bound(const ClothContact *contact) {
  return kind_of_contact(contact) == CONTACT_PIN ? INFINITY : contact->friction * contact->normal_force;
}

INLINE Vec3 tangential_part(const ClothContact *contact, Vec3 v) { return tangent_part(v, contact->normal); }

/* The factor that brings a force of friction within its bound. */
INLINE double coulomb_share(Vec3 shear, double bound) {
  const double squared = dot(shear, shear);
  return squared > bound * bound ? bound / sqrt(squared) : 1;
}

INLINE Vec3 project_on_friction_cone(const ClothContact *contact, double normal_force, Vec3 tangent_force) {
  tangent_force = scale(tangent_force, coulomb_share(tangent_force, coulomb_bound(contact)));
  return add_scaled(tangent_force, contact->normal, GREATER(normal_force, 0));
}

INLINE TrialForce contact_trial(Vbd vbd, const ClothContact *contact) {
  Vec3 slip = subtract(contact_displacement(vbd, contact, vbd.state->positions), contact->anchor);
  double normal_force = fma(-contact->normal_stiffness, dot(slip, contact->normal), contact->preload);
  Vec3 tangent_force =
      add_scaled(contact->tangent_force, tangential_part(contact, slip), -contact->tangent_stiffness);
  TrialForce trial = {normal_force, tangent_force,
                      project_on_friction_cone(contact, normal_force, tangent_force)};
  return trial;
}

/* The projected force after a further relative displacement. */
INLINE Vec3 displaced_contact_force(const ClothContact *contact, Vec3 displacement) {
  return project_on_friction_cone(
      contact,
      fma(-contact->normal_stiffness, dot(displacement, contact->normal), contact->trial.normal_force),
      add_scaled(contact->trial.tangent_force, tangential_part(contact, displacement),
                 -contact->tangent_stiffness));
}

/* The tangential stiffness: across the direction of slip, or in every direction while the contact sticks. */
INLINE double secant_stiffness(const ClothContact *contact, Vec3 tangent_force) {
  const double bound = coulomb_bound(contact);
  const double share = coulomb_share(tangent_force, bound);
  return bound > 0 ? contact->tangent_stiffness * share : 0;
}

INLINE Tensor penalty_hessian(const ClothContact *contact, double normal, double tangential) {
  return tensor_add_square(diagonal_tensor(splat(tangential)), contact->normal, normal - tangential);
}

/* The Hessian of the contact's energy in the relative displacement. */
INLINE Tensor contact_hessian(const ClothContact *contact) {
  Vec3 tangent_force = contact->trial.tangent_force;
  double tangential = secant_stiffness(contact, tangent_force);
  Tensor block =
      penalty_hessian(contact, contact->trial.normal_force >= 0 ? contact->normal_stiffness : 0, tangential);
  double removed = contact->is_updated ? 1 - SLIP_STIFFNESS : 1;
  bool slips = dot(tangent_force, tangent_force) > coulomb_bound(contact) * coulomb_bound(contact);
  return slips ? tensor_add_square(block, tangent_force,
                                   -removed * tangential / dot(tangent_force, tangent_force))
               : block;
}

/* Whether a vertex presses on a body that cannot yield: a fixed, driven or held one. */
INLINE bool presses_on_kinematic(Vbd vbd, const ClothContact *contact) {
  return kind_of_contact(contact) == CONTACT_VERTEX_PART && contact->trial.normal_force > 0 &&
         contact_link(vbd, contact) < 0;
}

/* Whether the vertex is caught between two such bodies. Only the contact law then decides its normal force,
 * so the penalty must be much the stiffer of the two. */
INLINE bool is_squeezed(Vbd vbd, const ClothContact *contact) {
  bool opposed = false;
  if (current_list(vbd)->spans[contact->vertices[0]].count == 1)
    return false;
  FOR_OWN_CONTACTS (other, vbd, contact->vertices[0])
    opposed |= presses_on_kinematic(vbd, other) && dot(other->normal, contact->normal) < -0.25;
  return opposed && presses_on_kinematic(vbd, contact);
}

/* The dual update: takes the projected trial force as the new multipliers. Returns their error in the units
 * of the residual norm, mass times acceleration squared. */
INLINE double update_multipliers(Vbd vbd, ClothContact *contact) {
  double normal_force = GREATER(contact->trial.normal_force, 0);
  Vec3 tangent_force = add_scaled(contact->trial.force, contact->normal, -normal_force);
  double mass = contact_effective_mass(vbd, contact);
  double violation = length(add_scaled(subtract(tangent_force, contact->tangent_force), contact->normal,
                                       normal_force - contact->normal_force)) /
                     contact->tangent_stiffness;
  double friction = length(tangent_force);
  bool slipped = dot(contact->trial.tangent_force, contact->trial.tangent_force) >
                 coulomb_bound(contact) * coulomb_bound(contact);
  double overlap = (normal_force - contact->preload) / contact->normal_stiffness;
  contact->is_squeezed = is_squeezed(vbd, contact);
  contact->is_updated = true;
  contact->tangent_force = tangent_force;
  contact->normal_force = normal_force;
  double reserve = coulomb_bound(contact) - friction;
  double friction_error = slipped || reserve < 0 ? reserve / (mass + normal_force / vbd.model->weight) : 0;
  set_penalties(vbd, contact, mass);
  double normal_error = contact->is_squeezed
                            ? (fma(contact->normal_stiffness, overlap, contact->preload) - normal_force) /
                                  (mass + normal_force / vbd.model->weight)
                            : 0;
  return mass * (100 * violation * violation + friction_error * friction_error + normal_error * normal_error);
}
