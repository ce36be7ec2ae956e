/* Checks the joints, places the links at their starts, and converts the joints to the kernels' units. */
#include "model/joints.h"

#include "kernels/rigid/joints.h"
#include "model/stages.h"

static bool has_position(const JointSpec *joint) {
  return joint->type == JOINT_SLIDE || joint->type == JOINT_HINGE;
}

/* The kernels' units of joint position in one of the job's. */
static double per_position(const Scene *scene, const JointSpec *joint) {
  return joint->type == JOINT_SLIDE ? 1 / scene->units.length : DEGREE;
}

static Status check_joint(const BodySpec *spec, Error *error) {
  const JointSpec *joint = &spec->joint;
  if (has_position(joint) && !(length(joint->axis) > 1e-100))
    return FAIL_IN(error, &joint->entry, "axis", "it has no direction");
  if (joint->limits[0] > joint->limits[1])
    return FAIL_IN(error, &joint->entry, "limits", "the least, %g, is above the greatest, %g",
                   joint->limits[0], joint->limits[1]);
  if (joint->servo.entry.source && joint->motor.entry.source)
    return FAIL_IN(error, &joint->entry, "motor", "a joint has a 'servo' or a 'motor', not both");
  const bool has_velocity = length(spec->velocity) > 0 && joint->type != JOINT_SLIDE;
  const bool has_spin = length(spec->spin) > 0 && joint->type != JOINT_HINGE && joint->type != JOINT_BALL;
  if ((has_velocity || has_spin) && joint->type != JOINT_FREE)
    return FAIL_IN(error, &spec->shape.entry, has_velocity ? "velocity" : "spin",
                   "a link on a slide starts with a 'velocity', and one on a hinge with a 'spin'");
  return OK;
}

static Status find_leader(Scene *scene, int body, Error *error) {
  const BodySpec *bodies = scene->spec->bodies.items;
  const MimicSpec *mimic = &bodies[body].joint.mimic;
  int *leader = &scene->bodies[body].leader;
  TRY(find_body(scene->spec, &mimic->entry, "joint", mimic->joint, leader, error));
  if (*leader >= 0 && !has_position(&bodies[*leader].joint))
    return FAIL_IN(error, &mimic->entry, "joint", "'%s' is not on a slide or a hinge", mimic->joint);
  return OK;
}

/* In the job's units. `depth` counts the mimics that led here. */
static Status find_start(const Scene *scene, int body, int depth, double *start, Error *error) {
  const JointSpec *joint = &scene->spec->bodies.items[body].joint;
  const int leader = scene->bodies[body].leader;
  *start = isnan(joint->start) ? 0 : joint->start;
  if (leader < 0)
    return OK;
  if (depth > scene->spec->bodies.count)
    return FAIL_IN(error, &joint->mimic.entry, "joint",
                   "the mimics form a loop; one of the joints must lead");
  TRY(find_start(scene, leader, depth + 1, start, error));
  *start = *start * joint->mimic.ratio + joint->mimic.offset;
  if (fabs(joint->start - *start) > 1e-9 * (1 + fabs(*start)))
    return FAIL_IN(error, &joint->entry, "start", "its mimic starts it at %g; leave this out", *start);
  return OK;
}

/* Whether the body is a robot's link whose parent follows a drive table, which overrides the robot's pose. */
static bool rides_on_table(const Scene *scene, int body) {
  const BodySpec *bodies = scene->spec->bodies.items;
  const int parent = scene->bodies[body].parent;
  return parent >= 0 && bodies[body].robot && bodies[body].robot == bodies[parent].robot &&
         bodies[parent].drive.poses.count;
}

/* Finds the joint's geometry in its parent's frame, from the poses that the job gives. */
static Status measure_joint(Scene *scene, int body, Error *error) {
  const BodySpec *spec = &scene->spec->bodies.items[body];
  const JointSpec *joint = &spec->joint;
  BodySetup *setup = &scene->bodies[body];
  double start = 0;
  TRY(check_joint(spec, error));
  TRY(find_start(scene, body, 0, &start, error));
  if (start < joint->limits[0] - 1e-9 || start > joint->limits[1] + 1e-9)
    return FAIL_IN(error, &joint->entry, "limits", "a joint starts at %g, which must lie between them",
                   start);
  const Pose base = setup->parent < 0 ? identity_pose()
                    : rides_on_table(scene, body)
                        ? shape_pose(scene, &scene->spec->bodies.items[setup->parent].shape)
                        : scene->bodies[setup->parent].pose;
  setup->start = start * per_position(scene, joint);
  setup->rest = relative_pose(base, setup->pose);
  setup->axis =
      has_position(joint) ? rotate(quat_inverse(base.orientation), normalised(joint->axis)) : splat(0);
  setup->anchor = pose_apply_inverse(base, grid_point(scene, given_or(joint->anchor, spec->shape.position)));
  return OK;
}

static Joint joint_geometry(const Scene *scene, int body) {
  const BodySetup *setup = &scene->bodies[body];
  const JointSpec *joint = &scene->spec->bodies.items[body].joint;
  return (Joint){.kind = joint->entry.source ? joint->type : JOINT_FREE,
                 .parent = setup->parent,
                 .rest = setup->rest,
                 .axis = setup->axis,
                 .anchor = setup->anchor};
}

/* Moves the links on `parent`, and then those on them. */
static void move_to_starts(Scene *scene, int parent, bool has_moved) {
  RigidModel *rigid = &scene->world.rigid.model;
  for (int b = 0; b < scene->spec->bodies.count; b++) {
    BodySetup *setup = &scene->bodies[b];
    if (setup->parent != parent)
      continue;
    const bool moves = has_moved || setup->start != 0 || rides_on_table(scene, b);
    if (moves) {
      const Joint joint = joint_geometry(scene, b);
      setup->pose = world_pose(parent < 0 ? identity_pose() : scene->bodies[parent].pose,
                               joint_pose(&joint, setup->start));
      rigid->waypoints[rigid->drives[b].first].pose = setup->pose;
    }
    move_to_starts(scene, b, moves);
  }
}

Status place_links(Scene *scene, Error *error) {
  for (int b = 0; b < scene->spec->bodies.count; b++)
    TRY(find_leader(scene, b, error));
  for (int b = 0; b < scene->spec->bodies.count; b++)
    if (scene->spec->bodies.items[b].joint.entry.source)
      TRY(measure_joint(scene, b, error));
  move_to_starts(scene, -1, false);
  return OK;
}

static Signal add_signal(Scene *scene, Series series, double factor, Pool *pool) {
  RigidModel *rigid = &scene->world.rigid.model;
  Signal signal = {rigid->knot_count, series.count};
  for (int i = 0; i < series.count; i++) {
    rigid->knots = pool_extend(pool, rigid->knots, (size_t)rigid->knot_count, sizeof(Knot));
    rigid->knots[rigid->knot_count++] =
        (Knot){series.values[2 * i] / scene->units.time, series.values[2 * i + 1] * factor};
  }
  return signal;
}

/* Returns its number, or -1 unless it is `needed`. */
static int add_constraint(Scene *scene, bool needed, JointConstraintKind kind, int link, Pool *pool) {
  RigidModel *rigid = &scene->world.rigid.model;
  if (!needed)
    return -1;
  rigid->constraints =
      pool_extend(pool, rigid->constraints, (size_t)rigid->constraint_count, sizeof(JointConstraint));
  rigid->constraints[rigid->constraint_count] = (JointConstraint){kind, link};
  return rigid->constraint_count++;
}

static void plan_mimic(Scene *scene, int l, Pool *pool) {
  const CouplingModel *coupling = &scene->world.coupling.model;
  const int leader = scene->bodies[coupling->links[l].body].leader;
  const JointSpec *joint = &scene->spec->bodies.items[coupling->links[l].body].joint;
  Joint *own = &scene->world.rigid.model.joints[l];
  if (add_constraint(scene, leader >= 0, MIMIC, l, pool) < 0)
    return;
  own->leader = coupling->bodies[leader].link;
  own->ratio = joint->mimic.ratio *
               (per_position(scene, joint) / per_position(scene, &scene->spec->bodies.items[leader].joint));
  own->offset = joint->mimic.offset * per_position(scene, joint);
}

void plan_joint(Scene *scene, int l, Pool *pool) {
  Link *link = &scene->world.coupling.model.links[l];
  Joint *own = &scene->world.rigid.model.joints[l];
  const BodySpec *spec = &scene->spec->bodies.items[link->body];
  const JointSpec *joint = &spec->joint;
  const Units units = scene->units;
  const bool turns = joint->type != JOINT_SLIDE;
  const double per_inertia = 1 / (units.mass * (turns ? units.length * units.length : 1));
  const bool is_motor = joint->motor.entry.source;
  const ActuatorSpec *actuator = is_motor ? &joint->motor : &joint->servo;
  *own = joint_geometry(scene, link->body);
  for (int axis = 0; axis < 3; axis++) {
    own->force[axis] = add_signal(scene, spec->force[axis], 1 / effort_unit(units, false), pool);
    own->torque[axis] = add_signal(scene, spec->torque[axis], 1 / effort_unit(units, true), pool);
  }
  own->actuator = add_constraint(scene, actuator->entry.source, is_motor ? MOTOR : SERVO, l, pool);
  for (int end = 0; end < 2; end++) {
    const double limit = joint->limits[end] * per_position(scene, joint);
    own->limits[end] = isnan(limit) ? (end ? INFINITY : -INFINITY) : limit;
    add_constraint(scene, !isnan(limit), end ? UPPER_LIMIT : LOWER_LIMIT, l, pool);
  }
  add_constraint(scene, joint->friction > 0, JOINT_FRICTION, l, pool);
  plan_mimic(scene, l, pool);
  link->damping = joint->damping * per_inertia * units.time;
  own->friction = joint->friction / effort_unit(units, turns);
  own->effort = add_signal(scene, joint->force, 1 / effort_unit(units, turns), pool);
  own->command =
      add_signal(scene, actuator->command, per_position(scene, joint) * (is_motor ? units.time : 1), pool);
  own->stiffness =
      is_motor || own->actuator < 0 ? 0 : actuator->stiffness * per_inertia * units.time * units.time;
  own->servo_damping = actuator->damping * per_inertia * units.time;
  own->max_force = isnan(actuator->max_force) ? INFINITY : actuator->max_force / effort_unit(units, turns);
}
