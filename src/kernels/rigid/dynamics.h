/* Forward dynamics in joint coordinates, so that no joint can drift apart. A tree's equations of motion are
 * those of its links, projected on its DOFs (Kane's method). A group works on a tree, with a thread for each
 * DOF or link. */
#pragma once

#include "kernels/rigid/joints.h"

/* A row of the mass matrix of the link's tree. */
INLINE double *mass_row_of(Rigid rigid, const Link *link, int row) {
  return &rigid.scratch->masses[(size_t)(link->first_dof + row) * rigid.coupling.model->max_tree_dofs];
}

INLINE bool is_zero_twist(Twist t) { return dot(t.linear, t.linear) + dot(t.angular, t.angular) == 0; }

/* Sets a row of the mass matrix, and of its inverse to the same. */
INLINE void assemble_mass_row(Rigid rigid, const Link *root, int step, int r, bool damped) {
  double *row = mass_row_of(rigid, root, r);
  for (int k = 0; k < root->dof_count; k++)
    row[k] = 0;
  for (int l = root->root; l < root->end; l++) {
    const Link *link = &rigid.coupling.model->links[l];
    const Twist *jacobian = jacobian_of(rigid.coupling, l);
    if (is_zero_twist(jacobian[r]))
      continue;
    Wrench momentum = momentum_of(rigid.coupling, link, step, jacobian[r]);
    for (int k = 0; k < link->own_dof + link->own_count; k++)
      row[k] += power(jacobian[k], momentum);
    row[r] += damped && r >= link->own_dof ? link->damping : 0;
  }
  for (int k = 0; k < root->dof_count; k++)
    inverse_row(rigid.coupling, root, r)[k] = row[k];
}

/* Gauss-Jordan elimination of a tree's mass matrix. Returns false if it is singular: some motion of the tree
 * moves no mass. */
INLINE bool invert_in_place(Group group, Rigid rigid, const Link *root) {
  const int size = root->dof_count;
  for (int p = 0; p < size; p++) {
    double *pivot_row = inverse_row(rigid.coupling, root, p);
    if (!(pivot_row[p] > 1e-12 * mass_row_of(rigid, root, p)[p] + 1e-30))
      return false;
    const double per_pivot = 1 / pivot_row[p];
    GROUP_FOR (group, r, size) {
      double *row = inverse_row(rigid.coupling, root, r);
      const double factor = row[p] * per_pivot;
      if (r == p || factor == 0)
        continue;
      for (int k = 0; k < size; k++)
        row[k] = fma(-factor, pivot_row[k], row[k]);
      row[p] = -factor;
    }
    group_sync(group);
    GROUP_FOR (group, k, size)
      pivot_row[k] = k == p ? per_pivot : pivot_row[k] * per_pivot;
    group_sync(group);
  }
  return true;
}

/* Updates a tree's kinematics, assembles its mass matrix M, and sets M⁻¹ and M⁻¹ Jᵀ. With `damped`, M
 * includes the joints' damping, which makes that implicit. Returns false if M is singular. */
STAGE bool invert_mass_matrix(Group group, Rigid rigid, const Link *root, int step, bool damped) {
  const Coupling coupling = rigid.coupling;
  const int size = root->dof_count;
  update_kinematics(group, rigid, root, step);
  GROUP_FOR (group, r, size)
    assemble_mass_row(rigid, root, step, r, damped);
  group_sync(group);
  if (!invert_in_place(group, rigid, root))
    return false;
  GROUP_FOR (group, at, (root->end - root->root) * size) {
    const int l = root->root + at / size;
    const Link *link = &coupling.model->links[l];
    const double *row = inverse_row(coupling, root, at % size);
    Twist sum = no_twist();
    for (int k = 0; k < link->own_dof + link->own_count; k++)
      sum = twist_add_scaled(sum, jacobian_of(coupling, l)[k], row[k]);
    response_of(coupling, l)[at % size] = sum;
  }
  group_sync(group);
  return true;
}

/* A link's bias acceleration: centripetal, Coriolis, and that of a driven base. */
INLINE Twist link_bias(Rigid rigid, int l, int step, const double *joint_velocities) {
  const Link *link = &rigid.coupling.model->links[l];
  const Joint *joint = &rigid.model->joints[l];
  int parent = parent_link(rigid, joint);
  Vec3 centre = rigid.state->link_states[l].centre;
  Vec3 lever = splat(0);
  Vec3 spin = splat(0);
  Twist bias = no_twist();
  if (parent >= 0) {
    lever = subtract(centre, rigid.state->link_states[parent].centre);
    spin = rigid.state->link_states[parent].velocity.angular;
    bias = twist_at(rigid.state->link_states[parent].bias, lever);
  } else if (joint->parent >= 0) {
    lever = subtract(centre, parent_pose(rigid, joint, step).position);
    spin = motions_at(rigid.coupling, step + 1)[joint->parent].spin;
    bias = twist_add_scaled(driven_twist(rigid, joint->parent, step + 1, lever),
                            driven_twist(rigid, joint->parent, step, lever), -1);
  }
  Twist own = no_twist();
  for (int k = link->own_dof; k < link->own_dof + link->own_count; k++)
    own = twist_add_scaled(own, jacobian_of(rigid.coupling, l)[k], joint_velocities[link->first_dof + k]);
  Vec3 turning = add(cross(spin, cross(spin, lever)), cross(add_scaled(own.angular, spin, 2), own.linear));
  return twist(add(bias.linear, turning), add(bias.angular, cross(spin, own.angular)));
}

/* The bias acceleration of a link's centre, without a change in the speed of its driven base. */
INLINE Twist turning_acceleration(Rigid rigid, int l, int step) {
  const LinkState *state = &rigid.state->link_states[l];
  if (rigid.model->joints[l].base < 0)
    return state->bias;
  return twist_add_scaled(state->bias,
                          twist_add_scaled(base_twist(rigid, l, step, step), state->base_velocity, -1), 1);
}

/* Sets each link's bias force (centrifugal, Coriolis and gyroscopic) at the joint velocities `at`. */
STAGE void find_bias_forces(Group group, Rigid rigid, const Link *root, int step, const double *at) {
  LinkState *states = rigid.state->link_states;
  GROUP_FOR (group, i, root->end - root->root)
    states[root->root + i].velocity = velocity_of(rigid, root->root + i, at);
  group_sync(group);
  for (int l = root->root; group.rank == 0 && l < root->end; l++)
    states[l].bias = rigid.model->joints[l].kind == JOINT_FREE ? no_twist() : link_bias(rigid, l, step, at);
  group_sync(group);
  GROUP_FOR (group, i, root->end - root->root) {
    LinkState *state = &states[root->root + i];
    Wrench force = momentum_of(rigid.coupling, root + i, step, state->bias);
    Vec3 spin_momentum = momentum_of(rigid.coupling, root + i, step, state->velocity).torque;
    state->bias_force = wrench(force.force, add(force.torque, cross(state->velocity.angular, spin_momentum)));
  }
  group_sync(group);
}

INLINE Vec3 signals_at(Rigid rigid, const Signal *signals, int step) {
  return vec3(signal_mean(rigid, signals[0], step), signal_mean(rigid, signals[1], step),
              signal_mean(rigid, signals[2], step));
}

/* Gravity, the job's force and torque, and the load of grains and cloth in this step. */
INLINE Wrench applied_wrench(Rigid rigid, int l, int step) {
  const Joint *joint = &rigid.model->joints[l];
  Wrench load = matter_wrench(rigid.coupling, l, step, rigid.state->link_states[l].centre);
  return wrench(add_scaled(add(load.force, signals_at(rigid, joint->force, step)),
                           widen(rigid.coupling.model->gravity), rigid.coupling.model->links[l].mass),
                add(load.torque, signals_at(rigid, joint->torque, step)));
}

/* Whether cloth loaded the tree in the last step, and it had constraints. */
INLINE bool is_held_under_cloth(Rigid rigid, const Link *root) {
  const CouplingState *state = rigid.coupling.state;
  bool is_loaded = false;
  if (!rigid.coupling.model->corrects_links || !state->held_links[root->root].count)
    return false;
  for (int l = root->root; l < root->end; l++) {
    const Wrench load = state->cloth_reactions[l].last_load;
    is_loaded |= dot(load.force, load.force) + dot(load.torque, load.torque) > 0;
  }
  return is_loaded;
}

/* What the links' loads and the joints' forces and damping add to one joint velocity in a step. */
INLINE double applied_change(Rigid rigid, const Link *root, int step, int k) {
  const double *inverse = inverse_row(rigid.coupling, root, k);
  double change = 0;
  for (int l = root->root; l < root->end; l++) {
    const Link *link = &rigid.coupling.model->links[l];
    const double effort = signal_mean(rigid, rigid.model->joints[l].effort, step);
    const LinkState *state = &rigid.state->link_states[l];
    Wrench load = wrench_add_scaled(state->load, state->late_bias, -1);
    if (rigid.scratch->link_notes[root->root].defers_cloth)
      load = wrench_add_scaled(load, rigid.coupling.state->cloth_reactions[l].last_load, -1);
    change += power(response_of(rigid.coupling, l)[k], load);
    for (int own = link->own_dof; own < link->own_dof + link->own_count; own++)
      change +=
          inverse[own] * (effort - link->damping * rigid.scratch->start_velocities[link->first_dof + own]);
  }
  return change;
}

enum { MAX_MIDPOINT_ITERATIONS = 30 };

#define MIDPOINT_TOLERANCE 1e-9 /* of the velocities, in the norm of their energy */

/* Adds a `share` of one step of the bias forces to the free velocities, by the implicit midpoint rule, which
 * keeps a spinning body's energy. Returns the relative error that is left. */
INLINE double apply_bias_forces(Group group, Rigid rigid, const Link *root, int step, double share) {
  double *velocities = rigid.state->joint_velocities + root->first_dof;
  double *midpoint = rigid.scratch->midpoint_velocities + root->first_dof;
  const double *start = rigid.scratch->start_velocities + root->first_dof;
  Partial *partials = rigid.scratch->dof_partials + root->first_dof;
  double error = INFINITY;
  ROLLED
  for (int i = 0; i < MAX_MIDPOINT_ITERATIONS && error > MIDPOINT_TOLERANCE; i++) {
    GROUP_FOR (group, k, root->dof_count)
      midpoint[k] = (start[k] + velocities[k]) / 2;
    group_sync(group);
    find_bias_forces(group, rigid, root, step, rigid.scratch->midpoint_velocities);
    GROUP_FOR (group, k, root->dof_count) {
      double velocity = rigid.scratch->free_velocities[root->first_dof + k];
      for (int l = root->root; l < root->end; l++)
        velocity -= share * power(response_of(rigid.coupling, l)[k], rigid.state->link_states[l].bias_force);
      const double mass = mass_row_of(rigid, root, k)[k];
      const double change = velocity - velocities[k];
      partials[k] =
          partial_of(mass * change * change, mass * (velocity * velocity + start[k] * start[k]), 0, 0);
      velocities[k] = velocity;
    }
    const Partial all = group_reduce(group, partials, root->dof_count);
    error = sqrt(all.sums[0] / (all.sums[1] + 1e-300));
  }
  return error;
}

/* Applies one step of every force but the constraints'. Forces start after step 0; but a lone free body's
 * spin is that of the middle of its step from the first. */
STAGE void accelerate_tree(Group group, Rigid rigid, const Link *root, int step) {
  double *velocities = rigid.state->joint_velocities + root->first_dof;
  double *free = rigid.scratch->free_velocities + root->first_dof;
  const bool is_lone = root->end == root->root + 1 && root->own_count == 6;
  GROUP_FOR (group, i, root->end - root->root)
    rigid.state->link_states[root->root + i].load =
        step ? applied_wrench(rigid, root->root + i, step) : no_wrench();
  GROUP_FOR (group, k, root->dof_count)
    rigid.scratch->start_velocities[root->first_dof + k] = velocities[k];
  if (group.rank == 0)
    rigid.scratch->link_notes[root->root].defers_cloth = step && is_held_under_cloth(rigid, root);
  group_sync(group);
  GROUP_FOR (group, k, root->dof_count)
    free[k] = velocities[k] += step ? applied_change(rigid, root, step, k) : 0;
  const double error = step || is_lone ? apply_bias_forces(group, rigid, root, step, step ? 1 : 0.5) : 0;
  if (group.rank == 0) {
    rigid.scratch->link_notes[root->root].residual = error;
    if (is_lone)
      rigid.state->link_states[root->root].spin_lead = scale(
          vec3(velocities[3] - free[3], velocities[4] - free[4], velocities[5] - free[5]), step ? 0.5 : 1);
  }
  group_sync(group);
  GROUP_FOR (group, k, root->dof_count)
    free[k] = velocities[k];
}

/* Constraints may bear a load of cloth that alone would give a light link an absurd speed. So that load comes
 * after the bias forces and the search for contacts, as the constraints' own impulses do. */
INLINE void add_deferred_loads(Rigid rigid) {
  const Coupling coupling = rigid.coupling;
  TEAM_FOR (first, coupling.model->corrects_links * coupling.model->link_count) {
    const Link *root = &coupling.model->links[first];
    if (root->root != first || !rigid.scratch->link_notes[first].defers_cloth)
      continue;
    for (int k = 0; k < root->dof_count; k++) {
      double *velocity = &rigid.state->joint_velocities[root->first_dof + k];
      for (int l = first; l < root->end; l++)
        *velocity += power(response_of(coupling, l)[k], coupling.state->cloth_reactions[l].last_load);
      rigid.scratch->free_velocities[root->first_dof + k] = *velocity;
    }
  }
}

/* Whether the link's tree has several. A lone link needs no late bias, since it keeps its momentum anyway. */
INLINE bool is_jointed(Rigid rigid, int l) {
  const Link *link = &rigid.coupling.model->links[l];
  return link->end > link->root + 1;
}

/* The bias forces were found before the constraints changed the velocities. Their true impulse is the mean of
 * those at the step's first and last velocities, so the next step makes up the difference. Without that, each
 * impact, and each step on a limit or under a servo, would change a mechanism's momentum. */
STAGE void find_late_bias(Group group, Rigid rigid, const Link *root, int step) {
  LinkState *states = rigid.state->link_states + root->root;
  bool is_changed = rigid.scratch->link_notes[root->root].defers_cloth;
  for (int k = root->first_dof; k < root->first_dof + root->dof_count; k++)
    is_changed |= step > 0 && rigid.state->joint_velocities[k] != rigid.scratch->free_velocities[k];
  GROUP_FOR (group, i, root->end - root->root)
    states[i].late_bias = wrench_add_scaled(no_wrench(), states[i].bias_force, is_changed ? -1 : 0);
  ROLLED
  for (int end = 0; is_changed && end < 2; end++) {
    find_bias_forces(group, rigid, root, step,
                     end ? rigid.state->joint_velocities : rigid.scratch->start_velocities);
    GROUP_FOR (group, i, root->end - root->root)
      states[i].late_bias = wrench_add_scaled(states[i].late_bias, states[i].bias_force, 0.5);
  }
}
