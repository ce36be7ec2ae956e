/* Coulomb friction between a grain and a surface. Forces are for a unit of mass and a unit step. */
#pragma once

#include "kernels/mpm/contact_law.h"

#define ROLLING_ARM 0.05F /* voxels: a flowing grain's rolling resistance, over its limit of friction */
#define THIN_LAYER 4.0F   /* grains */

/* A spring and a damper along the surface, capped at `limit` by Coulomb's law. `velocity` is relative to the
 * surface. Updates the `spring`. */
INLINE Triple friction_law(Triple normal, Triple velocity, float limit, float softness, float spring[3]) {
  const float stiffness = CONTACT_STIFFNESS * softness;
  const Triple slip = along_surface(normal, velocity);
  Triple stretch = triple_add(along_surface(normal, triple_of(spring)), slip);
  Triple shear = triple_fma(-stiffness, stretch, triple_scale(-contact_damping(softness), slip));
  const float squared = triple_dot(shear, shear);
  if (squared > limit * GREATER(limit, 0.0F)) {
    shear = triple_scale(limit / sqrtf(squared), shear);
    stretch = triple_scale(limit > 0 ? -1 / stiffness : 0, shear);
  }
  triple_store(spring, stretch);
  return shear;
}

/* The couple that resists a grain's rolling, which no stress does in a layer one grain deep: without it, the
 * thin skirt of a heap would roll away. It is the same law, for the slip that `shearing`, the change of
 * velocity along the normal, gives over a grain's radius. A damper alone would let that skirt creep. Under a
 * deeper layer the couple would only add to the wall's grip, so it stops growing with the load. Nor does it
 * grow with a friction over 1, which stands for sticking, or it would stiffen a puddle of paste. */
INLINE Triple rolling_resistance(Coupling coupling, Triple normal, Triple shearing, float friction,
                                 float load, float softness, float spring[3]) {
  const float radius = (float)GRAIN_RADIUS;
  const float limit = LESSER(friction, 1.0F) * LESSER(load, THIN_LAYER * coupling.model->gravity_size);
  return triple_scale(radius, friction_law(normal, triple_scale(radius, shearing),
                                           ROLLING_ARM / radius * limit, softness, spring));
}
