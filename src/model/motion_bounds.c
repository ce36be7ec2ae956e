#include "model/motion_bounds.h"

#include "model/arrivals.h"
#include "model/saved_bed.h"
#include "model/solid.h"

static double signal_peak(Series signal) {
  double most = 0;
  for (int i = 0; i < signal.count; i++)
    most = fmax(most, fabs(signal.values[2 * i + 1]));
  return most;
}

static bool is_in_subtree(const Scene *scene, int body, int ancestor) {
  while (body >= 0 && body != ancestor)
    body = scene->bodies[body].parent;
  return body == ancestor;
}

/* A body with all its descendant links. Inertia and reach are rough, and about a given point. */
typedef struct {
  double mass, inertia, reach;
} Subtree;

static Subtree subtree_of(const Scene *scene, int root, Vec3 point) {
  Subtree subtree = {0};
  for (int b = 0; b < scene->spec->bodies.count; b++) {
    const BodySetup *body = &scene->bodies[b];
    if (!is_in_subtree(scene, b, root))
      continue;
    double arm = length(subtract(scene->spec->bodies.items[b].shape.position, point));
    Bounds bounds = solid_is_finite(body->solid) ? solid_bounds(body->solid, identity_pose()) : (Bounds){0};
    subtree.reach =
        fmax(subtree.reach,
             arm + scene->units.length * length(greater_components(bounds.upper, scale(bounds.lower, -1))));
    subtree.mass += body->mass;
    subtree.inertia +=
        body->mass * arm * arm + fmin(body->inertia.x.x, fmin(body->inertia.y.y, body->inertia.z.z));
  }
  return subtree;
}

double subtree_mass(const Scene *scene, int root) { return subtree_of(scene, root, splat(0)).mass; }

/* A servo moves at its target's slope. After a jump of the target, it is as fast as its spring, its damper
 * and its force limit allow. */
static double servo_speed(const ActuatorSpec *servo, double start, double per_unit, double inertia) {
  double most = 0;
  double time = 0;
  double position = isnan(start) ? 0 : start * per_unit;
  for (const double *point = servo->command.values; point < servo->command.values + 2 * servo->command.count;
       point += 2) {
    double change = fabs(point[1] * per_unit - position);
    double duration = point == servo->command.values ? 0 : point[0] - time;
    double rate = fmin(sqrt(servo->stiffness / inertia), servo->stiffness / servo->damping);
    double speed =
        fmin(fmin(change / duration, change * rate), sqrt(2 * change * servo->max_force / inertia));
    most = isfinite(speed) ? fmax(most, speed) : most;
    time = point[0];
    position = point[1] * per_unit;
  }
  return most;
}

static double link_speed(const BodySpec *spec, Subtree subtree) {
  const JointSpec *joint = &spec->joint;
  bool hinged = joint->type == JOINT_HINGE;
  double per_unit = hinged ? DEGREE : 1;
  double actuated =
      signal_peak(joint->motor.command) * per_unit +
      servo_speed(&joint->servo, joint->start, per_unit, hinged ? subtree.inertia : subtree.mass);
  return fmax(length(spec->velocity) + length(spec->spin) * DEGREE * subtree.reach,
              actuated * (hinged ? subtree.reach : 1));
}

static double signals_peak(const Series *signals) {
  return length(vec3(signal_peak(signals[0]), signal_peak(signals[1]), signal_peak(signals[2])));
}

static double link_force(const BodySpec *spec) {
  return signals_peak(spec->force) + (spec->joint.type == JOINT_HINGE ? 0 : signal_peak(spec->joint.force));
}

static double link_acceleration(const BodySpec *spec, Subtree subtree) {
  const bool hinged = spec->joint.type == JOINT_HINGE;
  const double torque = signals_peak(spec->torque) + (hinged ? signal_peak(spec->joint.force) : 0);
  return (subtree.mass > 0 ? link_force(spec) / subtree.mass : 0) +
         (subtree.inertia > 0 ? torque * subtree.reach / subtree.inertia : 0);
}

static double drive_speed(const Scene *scene, int b) {
  const RigidModel *rigid = &scene->world.rigid.model;
  const DriveSpec *drive = &scene->spec->bodies.items[b].drive;
  double most = 0;
  for (int s = 0; s < drive->segments.count; s++)
    most = fmax(most, length(drive->segments.items[s].velocity));
  for (int w = 0; rigid->drives && w < rigid->drives[b].count; w++) {
    double radius = scene->world.coupling.model.bodies[b].radius;
    const Waypoint *waypoint = &rigid->waypoints[rigid->drives[b].first + w];
    most = fmax(most, (length(waypoint->velocity) + length(waypoint->spin) * radius) * scene->units.length);
  }
  return most;
}

double starting_speed(const Scene *scene, int f) {
  const FillSpec *fill = &scene->spec->fills.items[f];
  return is_poured(fill) ? scene->fills[f].stream.speed
                         : length(fill->velocity) + (fill->saved.bed ? fill->saved.bed->top_speed : 0);
}

MotionBounds motion_bounds(const Scene *scene) {
  const Spec *spec = scene->spec;
  MotionBounds peak = {0};
  double speeds[MAX_BODIES];
  for (int f = 0; f < spec->fills.count; f++)
    peak.speed = fmax(peak.speed, starting_speed(scene, f));
  for (int b = 0; b < spec->bodies.count; b++) {
    const BodySpec *body = &spec->bodies.items[b];
    speeds[b] = drive_speed(scene, b);
    if (!scene->bodies[b].is_link)
      continue;
    Subtree subtree = subtree_of(scene, b, given_or(body->joint.anchor, body->shape.position));
    speeds[b] = link_speed(body, subtree);
    peak.acceleration = fmax(peak.acceleration, link_acceleration(body, subtree));
    peak.force = fmax(peak.force, link_force(body));
  }
  for (int b = 0; b < spec->bodies.count; b++) {
    double sum = 0;
    for (int link = b; link >= 0; link = scene->bodies[link].parent)
      sum += speeds[link];
    peak.speed = fmax(peak.speed, sum);
  }
  return peak;
}
