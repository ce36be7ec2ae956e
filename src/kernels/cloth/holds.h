/* The links' constraints in the cloth's solve: contacts between bodies, limits, actuators, joint friction and
 * mimics. As in the rigid solver, each is a term of an augmented Lagrangian with bounds on its impulse. So it
 * holds however light its link is, and lifts off, slips or stalls within the step. */
#pragma once

#include "kernels/cloth/contact_law.h"

INLINE int solved_holds(Vbd vbd) { return vbd.coupling.state->step < 0 ? 0 : published_holds(vbd.coupling); }

INLINE HoldVector hold_vector(double axial, Vec3 shear) {
  HoldVector vector = {axial, shear};
  return vector;
}

INLINE HoldVector hold_add_scaled(HoldVector a, HoldVector b, double k) {
  return hold_vector(fma(b.axial, k, a.axial), add_scaled(a.shear, b.shear, k));
}

INLINE double hold_dot(HoldVector a, HoldVector b) { return fma(a.axial, b.axial, dot(a.shear, b.shear)); }

INLINE HoldVector split_on_normal(const Hold *hold, Vec3 v) {
  return hold_vector(dot(v, hold->normal), tangent_part(v, hold->normal));
}

/* The hold's motion for the displacements `dx`. set_link_displacements must have been called with the same.
 */
INLINE HoldVector hold_motion(Vbd vbd, const Hold *hold, const Vec3 *dx) {
  const Vec3 *dofs = dx + vbd.model->vertex_count;
  if (!hold->is_contact)
    return hold_vector(dofs[hold->sides[0]].x - hold->ratio * dofs[hold->sides[1]].x, splat(0));
  Vec3 sum = splat(0);
  for (int side = 0; side < 2; side++)
    if (hold->sides[side] >= 0)
      sum = add_scaled(
          sum,
          twist_at(vbd.coupling.state->cloth_reactions[hold->sides[side]].displacement, hold->levers[side])
              .linear,
          side ? -1 : 1);
  return split_on_normal(hold, sum);
}

/* Its motion for a unit of one DOF. */
OUTLINE HoldVector hold_rate(Coupling coupling, const Hold *hold, int dof) {
  if (!hold->is_contact)
    return hold_vector((hold->sides[0] == dof) - (hold->sides[1] == dof ? hold->ratio : 0), splat(0));
  Vec3 sum = splat(0);
  for (int side = 0; side < 2; side++) {
    const int l = hold->sides[side];
    if (l < 0 || !has_dof(&coupling.model->links[l], dof))
      continue;
    const Twist column = jacobian_of(coupling, l)[dof - coupling.model->links[l].first_dof];
    sum = add_scaled(sum, twist_at(column, hold->levers[side]).linear, side ? -1 : 1);
  }
  return split_on_normal(hold, sum);
}

/* The penalty acts in series with a servo's compliance. */
INLINE double axial_stiffness(const Hold *hold) {
  return hold->penalty / fma(hold->penalty, hold->compliance, 1.0);
}

/* The impulse before its bounds, after a further `motion`. */
INLINE HoldVector moved_trial(const Hold *hold, HoldVector trial, HoldVector motion) {
  return hold_vector(fma(-axial_stiffness(hold), motion.axial, trial.axial),
                     add_scaled(trial.shear, motion.shear, -hold->penalty));
}

INLINE HoldVector bounded_impulse(const Hold *hold, HoldVector trial) {
  return hold_vector(clamp(trial.axial, hold->lower, hold->upper),
                     scale(trial.shear, coulomb_share(trial.shear, hold->bound)));
}

/* The Hessian of the hold's energy times a motion. */
INLINE HoldVector hold_response(const Hold *hold, HoldVector motion) {
  const HoldVector trial = hold->trial;
  const bool resists = trial.axial >= hold->lower && trial.axial <= hold->upper && hold->lower < hold->upper;
  const double share = hold->bound > 0 ? coulomb_share(trial.shear, hold->bound) : 0;
  const double along =
      share > 0 && share < 1 ? dot(motion.shear, trial.shear) / dot(trial.shear, trial.shear) : 0;
  return hold_vector(resists ? axial_stiffness(hold) * motion.axial : 0,
                     scale(add_scaled(motion.shear, trial.shear, -along), share * hold->penalty));
}

/* Sets each hold's `trial` at the present iterate, and its `resistance` to the impulse that it has lost since
 * the prediction. The links' displacements must be those of the iterate. */
INLINE void try_holds(Vbd vbd) {
  TEAM_FOR (h, solved_holds(vbd)) {
    Hold *hold = &vbd.coupling.state->holds[h];
    const HoldVector motion = hold_motion(vbd, hold, vbd.state->positions);
    const double yielded = hold->compliance * (hold->multiplier.axial - hold->predicted.axial);
    hold->trial = moved_trial(hold, hold->multiplier,
                              hold_add_scaled(motion, hold_vector(hold->error + yielded, hold->slip), 1));
    hold->resistance = hold_add_scaled(hold->predicted, bounded_impulse(hold, hold->trial), -1);
  }
}

/* Sets each hold's `resistance` to its Hessian's product with `dx`; see hold_motion. */
INLINE void multiply_holds(Vbd vbd, const Vec3 *dx) {
  TEAM_FOR (h, solved_holds(vbd)) {
    Hold *hold = &vbd.coupling.state->holds[h];
    hold->resistance = hold_response(hold, hold_motion(vbd, hold, dx));
  }
}

/* The first link of a DOF's tree. */
INLINE int root_of_dof(Coupling coupling, int dof) {
  int root = 0;
  while (!has_dof(&coupling.model->links[root], dof))
    root = end_of_tree(coupling, root);
  return root;
}

/* The generalised force of the holds' `resistance` on a DOF. */
OUTLINE double held_force(Coupling coupling, int dof) {
  const HeldLink held = coupling.state->held_links[root_of_dof(coupling, dof)];
  double sum = 0;
  for (int h = held.first; h < held.first + held.count; h++) {
    const Hold *hold = &coupling.state->holds[h];
    if (hold_dot(hold->resistance, hold->resistance) != 0)
      sum += hold_dot(hold->resistance, hold_rate(coupling, hold, dof));
  }
  return sum;
}

/* How much the hold's term of the potential's slope has changed at the length `alpha` of the Newton step. */
OUTLINE double hold_slope_change(Vbd vbd, const Hold *hold, double alpha) {
  const HoldVector motion = hold_motion(vbd, hold, vbd.scratch->newton_step);
  const HoldVector trial =
      moved_trial(hold, hold->trial, hold_vector(alpha * motion.axial, scale(motion.shear, alpha)));
  return hold_dot(hold_add_scaled(bounded_impulse(hold, hold->trial), bounded_impulse(hold, trial), -1),
                  motion);
}

/* As update_multipliers, after try_holds. A link's wrong motion counts as if all the cloth shared it. */
OUTLINE double update_hold(Vbd vbd, Hold *hold) {
  const HoldVector impulse = bounded_impulse(hold, hold->trial);
  const HoldVector change = hold_add_scaled(impulse, hold->multiplier, -1);
  const double give = hold->reach / hold->penalty;
  const bool slipped = dot(hold->trial.shear, hold->trial.shear) > hold->bound * hold->bound;
  hold->multiplier = impulse;
  hold->bound = GREATER(fma(hold->friction, impulse.axial - hold->predicted.axial, hold->predicted_bound), 0);
  set_hold_penalty(vbd.coupling, hold);
  const double reserve = hold->bound - length(impulse.shear);
  const double friction_error =
      slipped || reserve < 0 ? reserve / (hold->heft + fabs(impulse.axial) / vbd.model->weight) : 0;
  return vbd.model->mass * (hold_dot(change, change) * give * give + friction_error * friction_error);
}

/* A row of the matrix that preconditions a held tree, and then of its Cholesky factor. */
INLINE double *held_row(Coupling coupling, int dof) {
  return &coupling.scratch->held_factors[(size_t)dof * coupling.model->max_tree_dofs];
}

/* Sets the lower triangle's row of M + Jᵀ K J. As in a free tree, M is scaled to allow for the cloth's
 * contacts. */
OUTLINE void assemble_held_row(Vbd vbd, const Link *root, int dof) {
  const Coupling coupling = vbd.coupling;
  const HeldLink held = coupling.state->held_links[root->root];
  const int own = dof - root->first_dof;
  double *row = held_row(coupling, dof);
  double ratio = inertia_factor(vbd);
  for (int k = 0; k <= own; k++)
    row[k] = 0;
  for (int l = root->root; l < root->end; l++) {
    const Link *link = &coupling.model->links[l];
    const Wrench momentum = momentum_of(coupling, link, coupling.state->step, jacobian_of(coupling, l)[own]);
    for (int k = 0; k <= own; k++)
      row[k] += power(jacobian_of(coupling, l)[k], momentum);
    row[own] += own >= link->own_dof && own < link->own_dof + link->own_count ? link->damping : 0;
    ratio += coupling.state->cloth_reactions[l].stiffness_ratio;
  }
  for (int k = 0; k <= own; k++)
    row[k] *= ratio;
  for (int h = held.first; h < held.first + held.count; h++) {
    const Hold *hold = &coupling.state->holds[h];
    const HoldVector response = hold_response(hold, hold_rate(coupling, hold, dof));
    for (int k = 0; k <= own && hold_dot(response, response) != 0; k++)
      row[k] += hold_dot(response, hold_rate(coupling, hold, root->first_dof + k));
  }
}

/* Rounding must not make a pivot negative. */
OUTLINE void factor_held_tree(Coupling coupling, const Link *root) {
  for (int i = 0; i < root->dof_count; i++) {
    double *row = held_row(coupling, root->first_dof + i);
    for (int j = 0; j <= i; j++) {
      const double *above = held_row(coupling, root->first_dof + j);
      double rest = row[j];
      for (int k = 0; k < j; k++)
        rest = fma(-row[k], above[k], rest);
      row[j] = j < i ? rest / above[j] : sqrt(GREATER(rest, 1e-14 * row[j]));
    }
  }
}

INLINE bool is_held_root(Coupling coupling, int link) {
  return coupling.model->links[link].root == link && coupling.state->held_links[link].count;
}

/* Prepares precondition_held_trees. A team_sync must follow. */
INLINE void factor_held_trees(Vbd vbd) {
  const Coupling coupling = vbd.coupling;
  if (!solved_holds(vbd))
    return;
  TEAM_FOR (dof, coupling.model->dof_count) {
    const int root = root_of_dof(coupling, dof);
    if (is_held_root(coupling, root))
      assemble_held_row(vbd, &coupling.model->links[root], dof);
  }
  team_sync();
  TEAM_FOR (l, coupling.model->link_count)
    if (is_held_root(coupling, l))
      factor_held_tree(coupling, &coupling.model->links[l]);
}

OUTLINE void solve_held_tree(Coupling coupling, const Link *root, const Vec3 *right, Vec3 *solution) {
  for (int i = 0; i < root->dof_count; i++) {
    const double *row = held_row(coupling, root->first_dof + i);
    double rest = right[i].x;
    for (int k = 0; k < i; k++)
      rest = fma(-row[k], solution[k].x, rest);
    solution[i] = vec3(rest / row[i], 0, 0);
  }
  for (int i = root->dof_count - 1; i >= 0; i--) {
    const double *row = held_row(coupling, root->first_dof + i);
    solution[i].x /= row[i];
    for (int k = 0; k < i; k++)
      solution[k].x = fma(-row[k], solution[i].x, solution[k].x);
  }
}

/* Sets the preconditioned residuals of the DOFs of the trees that have holds. */
INLINE void precondition_held_trees(Vbd vbd) {
  const Coupling coupling = vbd.coupling;
  if (!solved_holds(vbd))
    return;
  TEAM_FOR (l, coupling.model->link_count) {
    const int first = vbd.model->vertex_count + coupling.model->links[l].first_dof;
    if (is_held_root(coupling, l))
      solve_held_tree(coupling, &coupling.model->links[l], vbd.scratch->residuals + first,
                      vbd.scratch->preconditioned + first);
  }
  team_sync();
}
