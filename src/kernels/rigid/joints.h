/* Forward kinematics: from joint positions and velocities to the links' poses, twists and Jacobians. */
#pragma once

#include "kernels/coupling/links.h"
#include "kernels/rigid/drive.h"

INLINE int parent_link(Rigid rigid, const Joint *joint) {
  return joint->parent < 0 ? -1 : rigid.coupling.model->bodies[joint->parent].link;
}

INLINE Pose parent_pose(Rigid rigid, const Joint *joint, int step) {
  return joint->parent < 0 ? identity_pose() : motions_at(rigid.coupling, step)[joint->parent].pose;
}

/* `sum` plus the twist that the joint velocities give the link's centre. */
INLINE Twist add_joint_twists(Rigid rigid, int link, const double *joint_velocities, Twist sum) {
  const Link *own = &rigid.coupling.model->links[link];
  for (int k = 0; k < own->own_dof + own->own_count; k++)
    sum = twist_add_scaled(sum, jacobian_of(rigid.coupling, link)[k], joint_velocities[own->first_dof + k]);
  return sum;
}

/* The twist at the link's centre. */
INLINE Twist velocity_of(Rigid rigid, int link, const double *joint_velocities) {
  return add_joint_twists(rigid, link, joint_velocities, rigid.state->link_states[link].base_velocity);
}

/* The twist of a fixed or driven body at `lever` from its position, in the step that ends at `step`. */
INLINE Twist driven_twist(Rigid rigid, int body, int step, Vec3 lever) {
  const Motion *motion = &motions_at(rigid.coupling, step)[body];
  return twist_at(twist(motion->velocity, motion->spin), lever);
}

/* The twist that a link's driven base gives its centre at `step`, in the step that ends at `end`. */
INLINE Twist base_twist(Rigid rigid, int l, int step, int end) {
  const int base = rigid.model->joints[l].base;
  return driven_twist(
      rigid, base, end,
      subtract(rigid.state->link_states[l].centre, motions_at(rigid.coupling, step)[base].pose.position));
}

/* The twist of a link's centre per unit velocity of one of its own DOFs. */
INLINE Twist joint_twist(Rigid rigid, int l, int step, int own) {
  const Joint *joint = &rigid.model->joints[l];
  if (joint->kind == JOINT_FREE)
    return own < 3 ? twist(unit_axis(own), splat(0)) : twist(splat(0), unit_axis(own - 3));
  Pose base = parent_pose(rigid, joint, step);
  Vec3 axis = rotate(base.orientation, joint->kind == JOINT_BALL ? unit_axis(own) : joint->axis);
  if (joint->kind == JOINT_SLIDE)
    return twist(axis, splat(0));
  return twist(cross(axis, subtract(rigid.state->link_states[l].centre, world_point(base, joint->anchor))),
               axis);
}

/* Sets the centres, Jacobians and base velocities of a tree's links, for their poses at `step`. A thread
 * takes a column of the Jacobians. */
INLINE void update_kinematics(Group group, Rigid rigid, const Link *root, int step) {
  LinkState *states = rigid.state->link_states;
  GROUP_FOR (group, i, root->end - root->root) {
    const int l = root->root + i;
    states[l].centre = link_centre(rigid.coupling, l, step);
    states[l].base_velocity =
        rigid.model->joints[l].base < 0 ? no_twist() : base_twist(rigid, l, step, step + 1);
  }
  group_sync(group);
  GROUP_FOR (group, k, root->dof_count)
    for (int l = root->root; l < root->end; l++) {
      const Link *link = &rigid.coupling.model->links[l];
      const int parent = parent_link(rigid, &rigid.model->joints[l]);
      Twist column = no_twist();
      if (k >= link->own_dof && k < link->own_dof + link->own_count)
        column = joint_twist(rigid, l, step, k - link->own_dof);
      else if (parent >= 0)
        column = twist_at(jacobian_of(rigid.coupling, parent)[k],
                          subtract(states[l].centre, states[parent].centre));
      jacobian_of(rigid.coupling, l)[k] = column;
    }
  group_sync(group);
}

/* A link's pose in its parent's frame, once it has turned about its anchor. */
INLINE Pose turned_pose(const Joint *joint, Quat turn) {
  return world_pose(pose_of(joint->anchor, turn),
                    pose_of(subtract(joint->rest.position, joint->anchor), joint->rest.orientation));
}

/* The same, at a position of a slide or a hinge. */
INLINE Pose joint_pose(const Joint *joint, double position) {
  if (joint->kind == JOINT_HINGE)
    return turned_pose(joint, quat_about(joint->axis, position / DEGREE));
  return pose_of(offset_point(joint->rest.position, scale(joint->axis, position)), joint->rest.orientation);
}

/* Moves a link from `step` to the next. Its parent must have moved. */
OUTLINE void integrate_link(Rigid rigid, int l, int step) {
  const Link *link = &rigid.coupling.model->links[l];
  const Joint *joint = &rigid.model->joints[l];
  const double *own = &rigid.state->joint_velocities[link->first_dof + link->own_dof];
  Twist velocity = velocity_of(rigid, l, rigid.state->joint_velocities);
  Vec3 centre = rigid.state->link_states[l].centre;
  Motion motion = motions_at(rigid.coupling, step)[link->body];
  if (joint->kind == JOINT_FREE) {
    centre = offset_point(centre, velocity.linear);
    Quat turn = quat_normalised(quat_product(quat_exp(velocity.angular), motion.pose.orientation));
    motion.pose = pose_of(offset_point(centre, scale(rotate(turn, link->centre), -1)), turn);
  } else {
    Pose moved;
    if (joint->kind == JOINT_BALL) {
      Quat turn = quat_product(quat_inverse(parent_pose(rigid, joint, step).orientation),
                               quat_product(motion.pose.orientation, quat_inverse(joint->rest.orientation)));
      turn = quat_normalised(quat_product(quat_exp(vec3(own[0], own[1], own[2])), turn));
      motion.joint = 2 * arctangent(length(turn.v), fabs(turn.w));
      moved = turned_pose(joint, turn);
    } else {
      motion.joint += link->own_count ? *own : 0;
      moved = joint_pose(joint, motion.joint);
    }
    motion.pose = world_pose(parent_pose(rigid, joint, step + 1), moved);
    centre = world_point(motion.pose, link->centre);
  }
  motion.velocity = twist_at(velocity, subtract(motion.pose.position, centre)).linear;
  motion.spin = velocity.angular;
  motions_at(rigid.coupling, step + 1)[link->body] = motion;
}

/* One thread takes each tree. */
INLINE void integrate_trees(Rigid rigid, int step) {
  const Link *links = rigid.coupling.model->links;
  TEAM_FOR (first, rigid.coupling.model->link_count)
    for (int l = first; links[first].root == first && l < links[first].end; l++)
      integrate_link(rigid, l, step);
}

/* The velocity of a body's point, at the given joint velocities. */
INLINE Vec3 point_velocity(Rigid rigid, int step, int body, Vec3 point, const double *joint_velocities) {
  const int link = rigid.coupling.model->bodies[body].link;
  if (link < 0)
    return driven_twist(rigid, body, step + 1,
                        subtract(point, motions_at(rigid.coupling, step)[body].pose.position))
        .linear;
  return twist_at(velocity_of(rigid, link, joint_velocities),
                  subtract(point, rigid.state->link_states[link].centre))
      .linear;
}

/* That of the pair's first body, relative to the second's. */
OUTLINE Vec3 contact_velocity(Rigid rigid, int step, const BodyPair *pair, Vec3 point,
                              const double *joint_velocities) {
  Vec3 relative = splat(0);
  ROLLED
  for (int side = 0; side < 2; side++)
    relative = add_scaled(relative, point_velocity(rigid, step, pair->bodies[side], point, joint_velocities),
                          side ? -1 : 1);
  return relative;
}
