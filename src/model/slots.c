#include "model/slots.h"

#define OUTER_LAYER 0.5 /* voxels: the outermost grains lie within this of the surface */
#define SLOT_DEPTH 1.5  /* voxels: a slot goes on so far to every side, and a hole or a notch does not */
#define NEARLY 0.01     /* voxels */

static Vec3 normal_at(Solid solid, Vec3 point) {
  double slope[3];
  for (int axis = 0; axis < 3; axis++) {
    const Vec3 step = scale(vec3(axis == 0, axis == 1, axis == 2), NEARLY);
    slope[axis] =
        solid_distance(solid, add(point, step), 1) - solid_distance(solid, subtract(point, step), 1);
  }
  return normalised(vec3(slope[0], slope[1], slope[2]));
}

/* How far a ray from the surface goes until it meets the solid again, by sphere tracing. It is infinite past
 * the `limit`, and from a face that is buried. */
static double free_path(Solid solid, Vec3 foot, Vec3 normal, double limit) {
  for (double gone = 2 * NEARLY; gone < limit;) {
    const double room = solid_distance(solid, add_scaled(foot, normal, gone), limit);
    if (room < NEARLY)
      return gone > 2 * NEARLY ? gone + room : INFINITY;
    gone += room;
  }
  return INFINITY;
}

double slot_at(Solid solid, Vec3 site, double limit) {
  const double distance = solid_distance(solid, site, OUTER_LAYER);
  if (fabs(distance) >= OUTER_LAYER)
    return INFINITY;
  const Vec3 normal = normal_at(solid, site);
  const Vec3 foot = add_scaled(site, normal, -distance);
  const double width = free_path(solid, foot, normal, limit);
  if (width >= limit)
    return INFINITY;
  Vec3 along = perpendicular(normal);
  for (int side = 0; side < 4; side++, along = cross(normal, along))
    if (solid_distance(solid, add_scaled(add_scaled(foot, normal, width / 2), along, SLOT_DEPTH), 1) <= 0)
      return INFINITY;
  return width;
}
