/* Checks the periodic axes, and sets their periods. */
#include "model/periodic.h"

#include "kernels/mpm/periodic.h"
#include "model/solid.h"
#include "model/stages.h"

#define WHOLE_SLACK 1e-4 /* voxels */
#define TILT_SLACK 1e-6  /* radians */

Status plan_periods(Scene *scene, Error *error) {
  const GridSpec *grid = &scene->spec->grid;
  CouplingModel *coupling = &scene->world.coupling.model;
  MpmModel *mpm = &scene->world.mpm.model;
  const double voxel = scene->units.length;
  if (grid->periodic.count && mpm->fill_count == 0)
    return FAIL_IN(error, &grid->entry, "periodic", "only a job with fills has a grid that can wrap round");
  for (int axis = 0; axis < 3; axis++) {
    const double cells = component(mpm->extent, axis);
    if (!wraps_along(grid, axis))
      continue;
    if (cells < GHOST_PLANES - WHOLE_SLACK || fabs(cells - rint(cells)) > WHOLE_SLACK)
      return FAIL_IN(
          error, &grid->entry, "periodic",
          "along %c the grid is %g m long, or %.7g voxels; a period must be a whole number of them, "
          "and at least %d, so set the grid's min and max %g m apart",
          'x' + axis, cells * voxel, cells, GHOST_PLANES, fmax(ceil(cells), GHOST_PLANES) * voxel);
    coupling->periods[axis] = (int32_t)rint(cells);
    mpm->extent = add_scaled(mpm->extent, unit_axis(axis), rint(cells) - cells);
    coupling->is_periodic = true;
  }
  return OK;
}

static bool is_along(Vec3 vector, Vec3 direction) {
  return length(cross(vector, direction)) <= TILT_SLACK * length(vector);
}

/* Whether the joints and the drive that carry a body may turn a plane of it off the axis. A turn about the
 * axis does not; nor does one about the plane's normal, unless a nearer joint may have moved that. */
static bool may_tilt(const Scene *scene, int b, Vec3 normal, Vec3 axis) {
  bool is_moved = false;
  for (; b >= 0 && scene->bodies[b].is_link; b = scene->bodies[b].parent) {
    const JointSpec *joint = &scene->spec->bodies.items[b].joint;
    if (!joint->entry.source || joint->type == JOINT_FREE || joint->type == JOINT_BALL)
      return true;
    if (joint->type == JOINT_HINGE && is_along(joint->axis, axis))
      is_moved = true;
    else if (joint->type == JOINT_HINGE && (is_moved || !is_along(joint->axis, normal)))
      return true;
  }
  if (b < 0)
    return false;
  const RigidModel *rigid = &scene->world.rigid.model;
  const Vec3 own = rotate(quat_inverse(scene->bodies[b].pose.orientation), normal);
  for (int w = 0; w < rigid->drives[b].count; w++) {
    const Waypoint *waypoint = &rigid->waypoints[rigid->drives[b].first + w];
    const Vec3 now = rotate(waypoint->pose.orientation, own);
    if (fabs(dot(now, axis)) > TILT_SLACK ||
        !(is_along(waypoint->spin, axis) || (!is_moved && is_along(waypoint->spin, now))))
      return true;
  }
  return false;
}

int axis_cut_by_spin(const Scene *scene, int driven, int spin_axis) {
  const CouplingModel *coupling = &scene->world.coupling.model;
  bool carries_plane = false;
  for (int b = 0; b < coupling->body_count; b++) {
    const int link = coupling->bodies[b].link;
    const int base = link < 0 ? b : scene->world.rigid.model.joints[link].base;
    carries_plane |= base == driven && !solid_is_finite(scene->bodies[b].solid);
  }
  for (int axis = 0; axis < 3; axis++)
    if (carries_plane && axis != spin_axis && coupling->periods[axis])
      return axis;
  return -1;
}

/* Grains meet each part's nearest image alone, so no two images may overlap. */
static Status check_body(const Scene *scene, int b, int axis, Error *error) {
  const BodySetup *body = &scene->bodies[b];
  const Entry *entry = &scene->spec->bodies.items[b].shape.entry;
  const double period = scene->world.coupling.model.periods[axis];
  Bounds bounds = empty_bounds();
  for (Part *part = body->solid.items; part < body->solid.items + body->solid.count; part++) {
    const Vec3 normal = rotate(pose_compose(body->pose, part->pose).orientation, unit_axis(2));
    if (part->shape.kind != SHAPE_PLANE)
      bounds = bounds_union(bounds, solid_bounds((Solid){part, 1}, body->pose));
    else if (fabs(component(normal, axis)) > 1e-9)
      return FAIL_IN(
          error, entry, NULL,
          "the plane cuts the periodic axis %c; lay it along that axis, and tilt gravity with 'slope'",
          'x' + axis);
    else if (may_tilt(scene, b, normal, unit_axis(axis)))
      return FAIL_IN(
          error, entry, NULL,
          "the plane can turn until it cuts the periodic axis %c; let it turn only about that axis "
          "or its own normal, and tilt gravity with 'slope'",
          'x' + axis);
  }
  const double size = component(subtract(bounds.upper, bounds.lower), axis);
  if (size > period + WHOLE_SLACK)
    return FAIL_IN(error, entry, NULL,
                   "it is %g m long along the periodic axis %c, whose period is only %g m; shorten it, or "
                   "lengthen the grid",
                   size * scene->units.length, 'x' + axis, period * scene->units.length);
  return OK;
}

/* Bodies do not wrap, so two that drift a period apart would pass through each other's images. */
static Status check_pairs(const Scene *scene, int l, Error *error) {
  const CouplingModel *coupling = &scene->world.coupling.model;
  const Link *link = &coupling->links[l];
  const BodySpec *bodies = scene->spec->bodies.items;
  for (int b = 0; b < coupling->body_count; b++) {
    const int other = coupling->bodies[b].link;
    if (scene->world.rigid.model.pairings[l * coupling->body_count + b] != NEVER_TOUCH &&
        solid_is_finite(scene->bodies[b].solid) && (other < 0 || coupling->links[other].root != link->root))
      return FAIL_IN(error, &bodies[link->body].shape.entry, NULL,
                     "it may touch '%s', but in a periodic grid a body can touch only planes and its own "
                     "mechanism; if they never meet, add 'ignores: [%s]'",
                     bodies[b].shape.entry.name, bodies[b].shape.entry.name);
  }
  return OK;
}

Status check_periodic_bodies(const Scene *scene, Error *error) {
  const CouplingModel *coupling = &scene->world.coupling.model;
  for (int axis = 0; axis < 3; axis++)
    for (int b = 0; coupling->periods[axis] && b < scene->spec->bodies.count; b++)
      TRY(check_body(scene, b, axis, error));
  for (int l = 0; coupling->is_periodic && l < coupling->link_count; l++)
    TRY(check_pairs(scene, l, error));
  return OK;
}
