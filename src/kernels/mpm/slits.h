/* Closes a slit that no grain fits through, such as a blade's clearance of under half a voxel. The edge over
 * it would be a wedge, which forces the grains on the floor in, with a pinch that no continuum has. So that
 * edge pushes them along the floor. */
#pragma once

#include "kernels/mpm/broad_phase.h"

#define SLIT_HEIGHT (2 * GRAIN_RADIUS)
#define LEAST_STEEPNESS 0.8 /* the sine of the angle at which the part rises from the floor */
#define LEAST_SLANT 0.01    /* a smaller sine counts as none */

/* The normal of the floor under an edge of `part`, or zero if there is no such slit. `foot` is the part's
 * point that is nearest to a grain, and `normal` leads from there to the grain. */
INLINE Vec3 floor_of_slit(Coupling coupling, const PartCandidates *list, int part, Vec3 foot, Vec3 normal) {
  const int step = coupling.state->step;
  ROLLED
  for (int i = 0; i < list->count; i++) {
    const int other = list->parts[i];
    if (other == part)
      continue;
    const Nearest found = nearest_on_part(coupling, step, other, foot, SLIT_HEIGHT);
    const Vec3 up = direction_out_of(&part_frames_at(coupling, step)[other], found.normal);
    const Vec3 ahead = add_scaled(normal, up, -dot(normal, up));
    if (found.distance <= 0 || found.distance >= SLIT_HEIGHT || dot(normal, up) > -LEAST_SLANT ||
        length(ahead) < LEAST_SLANT)
      continue;
    /* On a flat face or a roller, the steepness is that of the normal. */
    const Vec3 before = offset_point(foot, scale(normalised(ahead), SLIT_HEIGHT));
    const double steepness =
        nearest_on_part(coupling, step, part, before, SLIT_HEIGHT).distance / SLIT_HEIGHT;
    if (steepness > GREATER(LEAST_STEEPNESS, length(ahead) + LEAST_SLANT / 2))
      return up;
  }
  return splat(0);
}

/* The normal along which a contact acts. */
INLINE Triple acting_normal(const Contact *contact, Triple normal) {
  if (!(contact->outward & AT_SLIT))
    return normal;
  const Triple up = unpack_direction(contact->outward);
  const Triple ahead = along_surface(up, normal);
  const float size = sqrtf(triple_dot(ahead, ahead));
  return triple_dot(normal, up) < 0 && size > (float)LEAST_SLANT ? triple_scale(1 / size, ahead) : normal;
}
