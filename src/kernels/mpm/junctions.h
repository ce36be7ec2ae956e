/* Where thin walls meet, more than two compartments reach a node, so one phantom node is too few. Grains
 * there go into tiles of their own, by the directions of the walls around them, and each such tile has its
 * own copy of the phantom nodes. That may part the grains of one compartment too, so solids/bonds.h joins
 * those copies again. */
#pragma once

#include "kernels/mpm/seams.h"

/* A bit for the nearest of the six directions along the grid's axes. */
INLINE int direction_bit(Vec3 normal) {
  /* Turned a little, so that walls at 45 degrees to the axes and square to each other get different bits. */
  const Vec3 v = add(normal, cross(vec3(0.011, 0.017, 0.013), normal));
  const Vec3 size = vec3(fabs(v.x), fabs(v.y), fabs(v.z));
  const int axis = size.x > GREATER(size.y, size.z) ? 0 : size.y > size.z ? 1 : 2;
  return 1 << (2 * axis + (component(v, axis) < 0));
}

/* Which copy of the phantom nodes a grain near a thin wall takes. The two sides of a wall face opposite ways,
 * so grains that it parts take different copies. `cached` has the faces of MpmModel.cached_wall. */
OUTLINE int phantom_copy_at(Mpm mpm, const PartCandidates *list, Vec3 position, const Facets *cached) {
  const Coupling coupling = mpm.coupling;
  int directions = 0;
  int piece = -1; /* any that is near. A primitive or an open box alone has only two sides. */
  bool is_junction = false;
  for (int i = 0; i < list->count; i++) {
    const Part *part = &coupling.model->parts[list->parts[i]];
    if (part->core == INFINITY)
      continue;
    const Frame *frame = &part_frames_at(coupling, coupling.state->step)[list->parts[i]];
    const Facets faces = WITH_MESHES && list->parts[i] == mpm.model->cached_wall
                             ? *cached
                             : faces_near(&part->shape, point_in_part(coupling, coupling.state->step,
                                                                      list->parts[i], position));
    for (int f = 0; f < faces.count; f++) {
      Nearest face = faces.items[f];
      if (face.distance >= STENCIL_REACH)
        continue;
      directions |= direction_bit(direction_out_of(frame, face.normal));
      const int met =
          coupling.model->parts[exposed_part(coupling, list, list->parts[i], position, &face)].piece;
      is_junction |= f > 0 || (piece >= 0 && met != piece);
      piece = met;
    }
  }
  return is_junction ? FIRST_PHANTOM + 1 + (directions - 1) % mpm.model->junction_copies : FIRST_PHANTOM;
}
