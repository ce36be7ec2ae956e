/* One step of all the bodies: forward dynamics, collision detection, constraints and integration. */
#pragma once

#include "kernels/coupling/health.h"
#include "kernels/rigid/holds.h"
#include "kernels/rigid/solver.h"
#include "kernels/rigid/tally.h"

INLINE void place_parts(Rigid rigid, int step) {
  TEAM_FOR (p, all_parts(rigid.coupling)) {
    const Part *part = &rigid.coupling.model->parts[p];
    Pose pose = part->body < 0 ? identity_pose() : motions_at(rigid.coupling, step)[part->body].pose;
    part_frames_at(rigid.coupling, step)[p] = frame_of(world_pose(pose, part->pose));
  }
}

/* A job gets the whole team if it is large, or if there are too few jobs to deal out. */
INLINE bool takes_team(int dofs, int jobs) { return dofs > 6 || jobs < 4; }

/* Whether the link is the root of a tree that is a job for the whole team, or else for one thread. */
INLINE bool is_tree_job(Rigid rigid, int l, bool is_team) {
  const Link *link = &rigid.coupling.model->links[l];
  return link->root == l && takes_team(link->dof_count, rigid.model->tree_count) == is_team;
}

INLINE void accelerate_links(Rigid rigid, int step) {
  ROLLED
  for (int is_team = 0; is_team < 2; is_team++) {
    JOB_FOR (is_team, l, rigid.coupling.model->link_count) {
      const Link *root = &rigid.coupling.model->links[l];
      if (!is_tree_job(rigid, l, is_team))
        continue;
      if (invert_mass_matrix(team_or_thread(is_team), rigid, root, step, true))
        accelerate_tree(team_or_thread(is_team), rigid, root, step);
      else
        atomic_max64(&rigid.coupling.state->divergence, FAULT_MECHANISM);
    }
    team_sync();
  }
}

/* Raises the scratch's bounds on the speeds of surfaces. Doubles that are not negative sort as their bits do,
 * and a NaN comes last. */
INLINE void bound_speeds(Rigid rigid, int step, int b) {
  const Body *body = &rigid.coupling.model->bodies[b];
  const Vec3 position = motions_at(rigid.coupling, step)[b].pose.position;
  const Twist velocity = body->link < 0
                             ? driven_twist(rigid, b, step + 1, splat(0))
                             : twist_at(velocity_of(rigid, body->link, rigid.state->joint_velocities),
                                        subtract(position, rigid.state->link_states[body->link].centre));
  if (!body->part_count && body->link < 0)
    return;
  atomic_max64(&rigid.scratch->fastest, double_bits(surface_speed(body, velocity.linear, velocity.angular)));
  atomic_max64(&rigid.scratch->travel, double_bits(last_speed(rigid, step, b)));
}

INLINE void solve_islands(Rigid rigid, int step) {
  const int count = rigid.scratch->island_count;
  ROLLED
  for (int is_team = 0; is_team < 2; is_team++) {
    JOB_FOR (is_team, i, count)
      if (takes_team(rigid.scratch->islands[i].unknown_count, count) == is_team)
        solve_island(team_or_thread(is_team), rigid, step, &rigid.scratch->islands[i]);
    team_sync();
  }
}

INLINE void find_late_biases(Rigid rigid, int step) {
  ROLLED
  for (int is_team = 0; is_team < 2; is_team++) {
    JOB_FOR (is_team, l, rigid.coupling.model->link_count)
      if (is_tree_job(rigid, l, is_team) && is_jointed(rigid, l))
        find_late_bias(team_or_thread(is_team), rigid, &rigid.coupling.model->links[l], step);
  }
}

/* Voxels per step: far above any speed that a step is chosen for, but low enough that nothing overflows. */
#define RUNAWAY_SPEED 1e3

/* Returns whether the world has diverged. It is also a team_sync. */
INLINE bool stops_for(Rigid rigid, bool fails, int fault) {
  const bool stops = team_any(fails || rigid.coupling.state->divergence);
  if (stops && team_rank() == 0 && !rigid.coupling.state->divergence)
    rigid.coupling.state->divergence = (uint64_t)fault;
  return stops;
}

INLINE void step_links(Rigid rigid, int step) {
  if (team_rank() == 0)
    rigid.scratch->fastest = rigid.scratch->travel = rigid.scratch->island_count = 0;
  accelerate_links(rigid, step);
  TEAM_FOR (b, rigid.coupling.model->body_count) {
    bound_speeds(rigid, step, b);
    rigid.scratch->body_notes[b].head = 0;
  }
  TEAM_FOR (l, rigid.coupling.model->link_count)
    rigid.scratch->link_notes[l].place = 0;
  team_sync();
  const double speed = double_from_bits(rigid.scratch->fastest);
  if (stops_for(rigid, !(speed < RUNAWAY_SPEED), FAULT_SPEED))
    return;
  find_manifolds(rigid, step, 3 * speed + 4 * SKIN, double_from_bits(rigid.scratch->travel));
  if (stops_for(rigid, !contacts_fit(rigid), FAULT_CONTACTS))
    return;
  add_deferred_loads(rigid);
  if (team_rank() == 0)
    find_islands(rigid);
  team_sync();
  solve_islands(rigid, step);
  if (rigid.coupling.model->hold_capacity)
    publish_holds(rigid, step);
  find_late_biases(rigid, step);
  integrate_trees(rigid, step);
  tally_links(rigid, step);
}

/* Moves all bodies from their poses at `step` to the next. They are held until step 0. */
INLINE void move_bodies(Rigid rigid, int step, bool has_links) {
  TEAM_FOR (b, rigid.coupling.model->body_count) {
    const bool is_link = has_links && rigid.coupling.model->bodies[b].link >= 0;
    motions_at(rigid.coupling, step + 1)[b] =
        is_link ? motions_at(rigid.coupling, step)[b] : driven_motion(rigid, b, step + 1);
  }
  team_sync();
  if (has_links && step >= 0)
    step_links(rigid, step);
  team_sync();
  place_parts(rigid, step + 1);
}

/* Integrates the links from `step` again, with the joint velocities that the cloth has corrected. */
INLINE void take_corrections(Rigid rigid, int step) {
  if (!rigid.coupling.model->corrects_links || step < 0)
    return;
  TEAM_FOR (k, rigid.coupling.model->dof_count)
    rigid.state->joint_velocities[k] += rigid.coupling.scratch->corrections[k];
  team_sync();
  integrate_trees(rigid, step);
  team_sync();
  place_parts(rigid, step + 1);
  team_sync();
}

INLINE void check_residual(Rigid rigid, double residual, int link) {
  rigid.state->residual = GREATER(residual, rigid.state->residual);
  if (!(residual <= rigid.model->residual_limit))
    record_failure(rigid.coupling, FAULT_RESIDUAL, rigid.coupling.model->links[link].body, -1, 0);
}

enum { FRICTION_MEMORY = 256 }; /* steps */

/* In a jam, one step may have no friction that obeys Coulomb's law, or none that the solver finds. The next
 * step makes up for it, so that error counts by its running mean. */
INLINE void check_islands(Rigid rigid) {
  const Island *worst = rigid.scratch->islands;
  for (int i = 0; i < rigid.scratch->island_count; i++) {
    const Island *island = &rigid.scratch->islands[i];
    check_residual(rigid, island->error, rigid.scratch->unknowns[island->first_unknown].root);
    worst = island->friction_error > worst->friction_error ? island : worst;
  }
  const double error = rigid.scratch->island_count ? worst->friction_error : 0;
  rigid.state->friction_error += (error - rigid.state->friction_error) / FRICTION_MEMORY;
  if (rigid.scratch->island_count)
    check_residual(rigid, rigid.state->friction_error, rigid.scratch->unknowns[worst->first_unknown].root);
}

/* Fails the world if two bodies overlap too deeply, or a solve has not converged. */
OUTLINE void check_bodies(Rigid rigid, int step) {
  if (step < 0 || rigid.coupling.state->divergence)
    return;
  for (const BodyPair *pair = rigid.state->pairs; pair < rigid.state->pairs + rigid.state->near.pair_count;
       pair++)
    if (pair_depth(rigid, step, pair) > rigid.coupling.model->depth_limit)
      record_failure(rigid.coupling, FAULT_OVERLAP, LESSER(pair->bodies[0], pair->bodies[1]),
                     GREATER(pair->bodies[0], pair->bodies[1]), pair_depth(rigid, step, pair));
  for (int l = 0; l < rigid.coupling.model->link_count; l = end_of_tree(rigid.coupling, l))
    check_residual(rigid, rigid.scratch->link_notes[l].residual, l);
  check_islands(rigid);
}
