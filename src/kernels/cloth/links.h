/* Two-way coupling: the links' DOFs are unknowns of the cloth's solve. The rigid solver has already predicted
 * their step under the cloth's last load, and the unknowns are corrections to that step's joint
 * velocities, within its constraints; see holds.h. */
#pragma once

#include "kernels/cloth/holds.h"
#include "kernels/coupling/links.h"
#include "kernels/parallel/totals.h"

/* Links are held while the world settles. */
INLINE int solved_links(Vbd vbd) { return vbd.coupling.state->step < 0 ? 0 : vbd.coupling.model->link_count; }
INLINE int solved_dofs(Vbd vbd) { return vbd.coupling.state->step < 0 ? 0 : vbd.coupling.model->dof_count; }
INLINE int unknown_count(Vbd vbd) { return vbd.model->vertex_count + solved_dofs(vbd); }

/* Sets each link's `displacement` from the DOFs' entries of `dx`. */
INLINE void set_link_displacements(Vbd vbd, const Vec3 *dx) {
  const Coupling coupling = vbd.coupling;
  if (!coupling.model->link_count)
    return;
  TEAM_FOR (l, coupling.model->link_count) {
    const Link *link = &coupling.model->links[l];
    Twist sum = no_twist();
    ROLLED
    for (int k = 0; k < link->dof_count; k++)
      sum = twist_add_scaled(sum, jacobian_of(coupling, l)[k],
                             dx[vbd.model->vertex_count + link->first_dof + k].x);
    coupling.state->cloth_reactions[l].displacement = sum;
  }
  team_sync();
}

/* Sets each link's `wrench` to the sum of its contacts' trial forces if `of_forces`, or else of their Hessian
 * products. Also sets its `stiffness_ratio` and `cloth_stiffness`. */
STAGE void sum_link_wrenches(Vbd vbd, Totals *totals, bool of_forces) {
  const Coupling coupling = vbd.coupling;
  for (int l = 0; l < solved_links(vbd); l++) {
    Vec3 sums[3];
    ROLLED
    for (int term = 0; term < 3; term++) {
      LANE_FOR (v, vbd.model->vertex_count) {
        Vec3 sum = splat(0);
        FOR_OWN_CONTACTS (contact, vbd, v) {
          if (contact->body != coupling.model->links[l].body)
            continue;
          Vec3 lever = term ? contact_lever(vbd, contact, l) : splat(0);
          double stiffness = length(contact->trial.force) > 0 ? contact->tangent_stiffness : 0;
          Vec3 force = of_forces ? contact->trial.force : contact->hessian_product;
          sum = add(sum, term == 0   ? force
                         : term == 1 ? cross(lever, force)
                                     : vec3(stiffness, stiffness * dot(lever, lever), 0));
        }
        totals_add(totals, v, sum);
      }
      sums[term] = totals_take(totals, vbd.model->vertex_count);
    }
    if (team_rank() == 0) {
      coupling.state->cloth_reactions[l].wrench = wrench(sums[0], sums[1]);
      coupling.state->cloth_reactions[l].stiffness_ratio =
          sums[2].x * mobility_of(coupling, l, false) + sums[2].y * mobility_of(coupling, l, true);
      coupling.state->held_links[l].cloth_stiffness = sums[2].x;
    }
  }
  team_sync();
}

/* The generalised force on a DOF: inertia and joint damping for `dx`, plus the given multiples of each link's
 * `wrench` and `last_load`. set_link_displacements must have been called with the same `dx`. */
OUTLINE double generalised_force(Vbd vbd, int dof, const Vec3 *dx, double wrench_factor, double load_factor) {
  const Coupling coupling = vbd.coupling;
  double sum = 0;
  for (int l = 0; l < coupling.model->link_count; l++) {
    const Link *link = &coupling.model->links[l];
    const ClothReaction *reaction = &coupling.state->cloth_reactions[l];
    if (!has_dof(link, dof))
      continue;
    Wrench force = wrench_add_scaled(wrench_add_scaled(no_wrench(), reaction->wrench, wrench_factor),
                                     reaction->last_load, load_factor);
    force =
        wrench_add_scaled(force, momentum_of(coupling, link, coupling.state->step, reaction->displacement),
                          inertia_factor(vbd));
    sum += power(jacobian_of(coupling, l)[dof - link->first_dof], force);
    if (dof >= link->first_dof + link->own_dof && dof < link->first_dof + link->own_dof + link->own_count)
      sum += link->damping * dx[vbd.model->vertex_count + dof].x;
  }
  return sum;
}

/* In x, the DOF's entry of the inverse mass matrix times the residuals. In y, the same with the contacts'
 * stiffness allowed for, which is the preconditioned residual; a held tree has that from
 * precondition_held_trees. */
OUTLINE Vec3 precondition_dof(Vbd vbd, int dof) {
  const Coupling coupling = vbd.coupling;
  const Link *in_tree = coupling.model->links;
  double ratio = inertia_factor(vbd);
  for (int l = 0; l < coupling.model->link_count; l++)
    if (has_dof(&coupling.model->links[l], dof)) {
      in_tree = &coupling.model->links[l];
      ratio += coupling.state->cloth_reactions[l].stiffness_ratio;
    }
  double sum = 0;
  for (int k = 0; k < in_tree->dof_count; k++)
    sum += inverse_row(coupling, in_tree, dof - in_tree->first_dof)[k] *
           vbd.scratch->residuals[vbd.model->vertex_count + in_tree->first_dof + k].x;
  const bool is_held = coupling.state->held_links[in_tree->root].count;
  return vec3(sum, is_held ? vbd.scratch->preconditioned[vbd.model->vertex_count + dof].x : sum / ratio, 0);
}

/* Sets the frames of the links' parts for the present iterate. */
INLINE void place_displaced_parts(Vbd vbd) {
  const Coupling coupling = vbd.coupling;
  set_link_displacements(vbd, vbd.state->positions);
  TEAM_FOR (p, solved_links(vbd) ? coupling.model->part_count : 0) {
    const Part *part = &coupling.model->parts[p];
    int link = coupling.model->bodies[part->body].link;
    if (link < 0)
      continue;
    Twist moved = coupling.state->cloth_reactions[link].displacement;
    Vec3 centre = link_centre(coupling, link, coupling.state->step + 1);
    Quat turn = quat_exp(moved.angular);
    Pose shift = pose_of(subtract(add(centre, moved.linear), rotate(turn, centre)), turn);
    part_frames_at(coupling, coupling.state->step + 1)[p] = frame_of(pose_compose(
        shift, pose_compose(motions_at(coupling, coupling.state->step + 1)[part->body].pose, part->pose)));
  }
}

/* Hands the solved changes of the joint velocities to the rigid solver. */
INLINE void publish_corrections(Vbd vbd) {
  TEAM_FOR (k, solved_dofs(vbd)) {
    Vec3 *unknown = &vbd.state->positions[vbd.model->vertex_count + k];
    vbd.coupling.scratch->corrections[k] = unknown->x;
    *unknown = splat(0);
  }
}
