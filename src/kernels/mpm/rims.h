/* A thin wall's free rim. The cuts of phantom_nodes.h end there, in the midst of the grains that pass round
 * it, and across that crack a uniform pressure is out of balance. Sand's strength grows with its pressure,
 * but a deep paste would be sucked into the crack, and stir itself until it had little strength left. So in a
 * world with paste, no node at such a rim is cut, as XFEM enriches none whose support holds a crack's tip. */
#pragma once

#include "kernels/mpm/surroundings.h"

/* Voxels. The path round a rim runs so high over the face, and so far along it; then down past the thickest
 * wall, and back. A wider rim would blunt a blade that cuts edge on. */
#define RIM_HEIGHT 0.5
#define RIM_WIDTH 0.5
#define RIM_MARGIN 0.2 /* that it keeps from every part */
#define RIM_REACH \
  (STENCIL_REACH + RIM_WIDTH + THICKEST_WALL) /* from a grain, of the parts that may block it */

/* A node may lie in a floor or a plane of symmetry that the wall runs into. This moves its foot along the
 * face, out of that. */
INLINE Vec3 open_foot(const Surroundings *around, Vec3 foot, Vec3 normal) {
  const SurfacePoint side = surface_near(around, add_scaled(foot, normal, RIM_HEIGHT), 2 * RIM_MARGIN);
  return side.body < 0 ? foot
                       : add_scaled(foot, tangent_part(side.normal, normal), RIM_HEIGHT - side.distance);
}

/* Whether grains pass round the wall beside this point of its face. A corner, and a rim that lies on another
 * part or stands clear of the grains, part two sides as the rest of the wall does. */
OUTLINE bool is_at_rim(Mpm mpm, const PartCandidates *list, int part, Vec3 foot, Vec3 normal) {
  const Coupling coupling = mpm.coupling;
  const Surroundings around = {coupling, list, ALL_BODIES, -1, 0};
  const Frame *frame = &part_frames_at(coupling, coupling.state->step)[part];
  foot = open_foot(&around, foot, normal);
  const Vec3 above = add_scaled(foot, normal, RIM_HEIGHT);
  const Vec3 below = add_scaled(foot, normal, -THICKEST_WALL - RIM_MARGIN);
  Vec3 along = scale(direction_out_of(frame, perpendicular(direction_into(frame, normal))), RIM_WIDTH);
  ROLLED
  for (int side = 0; side < 4; side++, along = cross(normal, along))
    if (nearest_on_part(coupling, coupling.state->step, part, add(foot, along), RIM_MARGIN).distance >=
            RIM_MARGIN &&
        path_is_clear(&around, above, add(above, along), RIM_MARGIN) &&
        path_is_clear(&around, add(above, along), add(below, along), RIM_MARGIN) &&
        path_is_clear(&around, add(below, along), below, RIM_MARGIN) &&
        has_grain_near(mpm, add(foot, along), 3 * GRAIN_RADIUS))
      return true;
  return false;
}
