#include "io/job/robots.h"

#include "io/job/decode.h"
#include "io/job/key_rows.h"

#define DEFAULT_DENSITY 1000 /* kg/m³: of a link with shapes and no <inertial> */

typedef struct {
  Pool *pool;
  Inputs *inputs;
  Spec *world;
  const Entry *bodies; /* the parent of their entries */
  RobotSpec *robot;
  const Urdf *urdf;
  Pose *poses; /* (links) in job coordinates, at joint positions 0 */
  Error *error;
} Assembler;

static const char *body_name(const Assembler *assembler, int link) {
  return pool_print(assembler->pool, "%s_%s", assembler->robot->entry.name,
                    assembler->urdf->links[link].name);
}

static double given_or_else(const Entry *entry, const char *key, double given, double otherwise) {
  return has_key(entry, key) ? given : otherwise;
}

/* A `density` replaces the whole <inertial>. A `mass` scales its inertia, or leaves to the shapes what the
 * file has at 0. */
static void take_inertial(const UrdfLink *link, BodySpec *body) {
  if (!isnan(body->density))
    return;
  if (!link->has_inertial) {
    body->density = isnan(body->mass) && body->shape.kind != UNCHOSEN ? DEFAULT_DENSITY : NAN;
    return;
  }
  const bool is_reweighed = !isnan(body->mass);
  body->mass = is_reweighed ? body->mass : link->mass;
  const Tensor scaled =
      tensor_add_scaled((Tensor){0}, link->inertia, link->mass > 0 ? body->mass / link->mass : 1);
  const Tensor t =
      moments_at((Moments){.second = scaled}, pose_of(splat(0), link->inertial_pose.orientation)).second;
  if (!is_reweighed || link->mass > 0 || length(link->inertial_pose.position) > 0)
    body->centre_of_mass = given_or(body->centre_of_mass, link->inertial_pose.position);
  if (is_reweighed && length(t.x) + length(t.y) + length(t.z) == 0)
    return;
  if (isnan(length(body->inertia)))
    body->inertia_products = given_or(body->inertia_products, vec3(t.x.y, t.x.z, t.y.z));
  body->inertia = given_or(body->inertia, vec3(t.x.x, t.y.y, t.z.z));
}

/* The job's units of a joint's position in one of the URDF's. */
static double unit_of(const JointSpec *joint) { return joint->type == JOINT_HINGE ? 1 / DEGREE : 1; }

static Status take_mimic(const Assembler *assembler, const UrdfJoint *from, JointSpec *joint) {
  MimicSpec *mimic = &joint->mimic;
  const bool is_given = mimic->entry.source;
  int leader = 0;
  if (!is_given && !from->leader)
    return OK;
  if (!is_given)
    mimic->entry.source = joint->entry.source;
  TRY(FIND_NAMED(&mimic->entry, "joint", is_given ? mimic->joint : from->leader, "joint",
                 assembler->robot->joints, &leader, assembler->error));
  mimic->joint = body_name(assembler, 1 + leader);
  if (!is_given) {
    mimic->ratio = from->ratio * (unit_of(joint) / unit_of(&assembler->robot->joints.items[leader]));
    mimic->offset = from->offset * unit_of(joint);
  }
  return OK;
}

/* ROS holds a mimic to its leader alone, so many files give it limits that it cannot keep. */
static Status take_joint(const Assembler *assembler, int link, JointSpec *joint) {
  const UrdfJoint *from = &assembler->urdf->links[link].joint;
  joint->parent = joint->type == JOINT_FREE ? NULL : body_name(assembler, from->parent);
  if (joint->type != JOINT_SLIDE && joint->type != JOINT_HINGE)
    return OK;
  TRY(take_mimic(assembler, from, joint));
  joint->axis = rotate(assembler->poses[link].orientation, from->axis);
  joint->damping = given_or_else(&joint->entry, "damping", joint->damping, from->damping);
  joint->friction = given_or_else(&joint->entry, "friction", joint->friction, from->friction);
  for (int end = 0; end < 2; end++) {
    ActuatorSpec *actuator = end ? &joint->motor : &joint->servo;
    if (actuator->entry.source && isnan(actuator->max_force))
      actuator->max_force = from->effort;
    if (isnan(joint->limits[end]) && !joint->mimic.joint)
      joint->limits[end] = from->limits[end] * unit_of(joint);
  }
  if (isnan(joint->start) && !joint->mimic.joint)
    joint->start = clamp(0, joint->limits[0], joint->limits[1]);
  return OK;
}

static Status append_body(const Assembler *assembler, BodySpec body, const char *name) {
  Spec *world = assembler->world;
  for (int b = 0; b < world->bodies.count; b++)
    if (strcmp(world->bodies.items[b].shape.entry.name, name) == 0)
      return FAIL_IN(assembler->error, &assembler->robot->entry, NULL,
                     "its link '%s' has the name of another body; rename one of them", name);
  body.shape.entry.parent = assembler->bodies;
  body.shape.entry.name = name;
  body.robot = assembler->robot->entry.name;
  body.ignores_robot = !assembler->robot->self_collision;
  world->bodies.items[world->bodies.count++] = body;
  return OK;
}

/* A planar joint is two slides, on links without mass, and then a hinge about the plane's normal. */
static Status add_slides(const Assembler *assembler, int link, JointSpec *hinge) {
  const UrdfJoint *from = &assembler->urdf->links[link].joint;
  const Vec3 normal = normalised(from->axis);
  const Vec3 first = cross(perpendicular(normal), normal);
  for (int i = 0; i < 2; i++) {
    const YamlNode *source = node_copy(assembler->pool, NULL, NODE_MAP, 0, from->origin);
    BodySpec slide = {0};
    set_defaults(&body_keys, (Entry){source}, &slide);
    slide.shape.position = assembler->poses[link].position;
    slide.joint.entry = hinge->entry;
    slide.joint.type = JOINT_SLIDE;
    slide.joint.axis = rotate(assembler->poses[link].orientation, i ? cross(normal, first) : first);
    slide.joint.parent = hinge->parent;
    slide.joint.damping = hinge->damping;
    slide.joint.friction = hinge->friction;
    hinge->parent = pool_print(assembler->pool, "%s_%c", body_name(assembler, link), "xy"[i]);
    TRY(append_body(assembler, slide, hinge->parent));
  }
  return OK;
}

static Status add_link(const Assembler *assembler, int l) {
  RobotSpec *robot = assembler->robot;
  const UrdfLink *link = &assembler->urdf->links[l];
  BodySpec *body = &robot->links.items[l];
  Pose *pose = &assembler->poses[l];
  *pose = l ? pose_compose(assembler->poses[link->joint.parent], link->joint.pose)
            : pose_of(robot->position, quat_of_angles(robot->rotation));
  body->shape.position = pose->position;
  body->shape.rotation = l ? angles_of(pose->orientation) : robot->rotation;
  body->friction = given_or_else(&body->shape.entry, "friction", body->friction, robot->friction);
  if (body->shape.kind == UNCHOSEN)
    TRY(add_collisions(assembler->pool, assembler->inputs, robot, link, &body->shape, assembler->error));
  if (l) {
    TRY(take_joint(assembler, l, &robot->joints.items[l - 1]));
    body->joint = robot->joints.items[l - 1];
  } else if (robot->is_free) {
    body->joint.entry.source = body->shape.entry.source;
    body->joint.type = JOINT_FREE;
  } else { /* so that it is no link, and check_motion_keys refuses a mass */
    body->mass = body->density = NAN;
  }
  if (body->joint.entry.source)
    take_inertial(link, body);
  if (l && link->joint.kind == URDF_PLANAR && body->joint.type == JOINT_HINGE)
    TRY(add_slides(assembler, l, &body->joint));
  return append_body(assembler, *body, body_name(assembler, l));
}

Status add_robots(Pool *pool, Inputs *inputs, JobSpec *spec, Error *error) {
  Spec *world = &spec->world;
  if (!spec->robots.count)
    return OK;
  int most = world->bodies.count;
  for (int r = 0; r < spec->robots.count; r++)
    most += 3 * spec->robots.items[r].links.count;
  const BodySpec *given = world->bodies.items;
  world->bodies.items = POOL_NEW(pool, BodySpec, most);
  for (int b = 0; b < world->bodies.count; b++)
    world->bodies.items[b] = given[b];
  Entry *bodies = POOL_NEW(pool, Entry, 1);
  *bodies = (Entry){world->entry.source, &world->entry, "bodies"};
  for (RobotSpec *robot = spec->robots.items; robot < spec->robots.items + spec->robots.count; robot++) {
    const void *urdf = NULL;
    TRY(inputs_parse(inputs, robot->file->text, parse_urdf, &urdf, error));
    const Assembler assembler = {
        pool, inputs, world, bodies, robot, urdf, POOL_NEW(pool, Pose, robot->links.count), error};
    for (int l = 0; l < robot->links.count; l++)
      TRY(add_link(&assembler, l));
  }
  return OK;
}
