/* Converts a drive's segments or table to waypoints. */
#include "kernels/rigid/drive.h"

#include "model/stages.h"

static void add_waypoint(World *world, Pool *pool, Waypoint waypoint) {
  RigidModel *rigid = &world->rigid.model;
  rigid->waypoints = pool_extend(pool, rigid->waypoints, (size_t)rigid->waypoint_count, sizeof waypoint);
  rigid->waypoints[rigid->waypoint_count++] = waypoint;
}

/* A segment without `until` goes on past the end, since the last sample has the links' next velocities. */
static Status add_segments(Scene *scene, const DriveSpec *drive, Pose pose, Pool *pool, Error *error) {
  double time = 0;
  Waypoint end = {.pose = pose};
  for (int s = 0; s < drive->segments.count; s++) {
    const SegmentSpec *segment = &drive->segments.items[s];
    double until = isnan(segment->until) ? GREATER(scene->spec->duration, time) : segment->until;
    if (until < time)
      return FAIL_IN(error, &segment->entry, "until", "%g s is before the segment starts, at %g s", until,
                     time);
    if (isnan(segment->until) && s + 1 < drive->segments.count)
      return FAIL_IN(error, &segment->entry, NULL,
                     "without 'until' it lasts to the end, so the next segment would never start");
    Waypoint waypoint = {time, pose, scale(segment->velocity, 1 / scene->units.length),
                         scale(segment->spin, DEGREE)};
    add_waypoint(&scene->world, pool, waypoint);
    pose = pose_after(&waypoint, until - time);
    time = until;
    end = isnan(segment->until) ? (Waypoint){time, pose, waypoint.velocity, waypoint.spin}
                                : (Waypoint){time, pose};
  }
  add_waypoint(&scene->world, pool, end);
  return OK;
}

/* The logarithmic map: the shortest rotation vector, in radians. Its half angle is found from its sine and
 * cosine by iteration. */
static Vec3 rotation_vector(Quat q) {
  double sine = length(q.v);
  double half = sine;
  for (int i = 0; i < 4; i++) {
    SinCos turn = sincos_degrees(half / DEGREE);
    half += sine * turn.cosine - fabs(q.w) * turn.sine;
  }
  return scale(normalised(q.v), q.w < 0 ? -2 * half : 2 * half);
}

static Pose pose_in_row(const Scene *scene, const Series *table, int index, Quat otherwise) {
  const double *row = table->values + (size_t)index * table->width;
  return pose_of(grid_point(scene, vec3(row[1], row[2], row[3])),
                 table->width == POSE_WIDTH ? quat_normalised(quat(row[4], vec3(row[5], row[6], row[7])))
                                            : otherwise);
}

static void add_table(Scene *scene, const Series *table, Quat orientation, Pool *pool) {
  for (int row = -1; row < table->count; row++) { /* row -1 holds the first row's pose until its time */
    double start = row < 0 ? -INFINITY : table->values[(size_t)row * table->width];
    double end = row + 1 == table->count ? INFINITY : table->values[(size_t)(row + 1) * table->width];
    if (end <= 0 || start > scene->spec->duration)
      continue;
    Waypoint waypoint = {GREATER(start, 0), pose_in_row(scene, table, GREATER(row, 0), orientation)};
    if (isfinite(end - start)) {
      Pose next = pose_in_row(scene, table, row + 1, orientation);
      waypoint.velocity = scale(subtract(next.position, waypoint.pose.position), 1 / (end - start));
      waypoint.spin =
          scale(rotation_vector(quat_product(next.orientation, quat_inverse(waypoint.pose.orientation))),
                1 / (end - start));
      waypoint.pose = pose_after(&waypoint, waypoint.time - start);
    }
    add_waypoint(&scene->world, pool, waypoint);
  }
}

Status plan_drive(Scene *scene, int body, Pool *pool, Error *error) {
  const RigidModel *rigid = &scene->world.rigid.model;
  const BodySpec *spec = &scene->spec->bodies.items[body];
  BodySetup *setup = &scene->bodies[body];
  setup->pose = shape_pose(scene, &spec->shape);
  if (!spec->drive.poses.count) {
    setup->rounding = subtract(add(spec->shape.position, scene->spec->offset),
                               add_scaled(scene->units.origin, setup->pose.position, scene->units.length));
    return add_segments(scene, &spec->drive, setup->pose, pool, error);
  }
  int first = rigid->waypoint_count;
  add_table(scene, &spec->drive.poses, setup->pose.orientation, pool);
  setup->pose = rigid->waypoints[first].pose;
  return OK;
}
