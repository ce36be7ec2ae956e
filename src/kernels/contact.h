/* Contact at the grains: a spring and a damper along the normal, and a tangential pair capped by Coulomb's
 * law. The geometry is in double precision, so it is as exact far from the origin as near it. */
#pragma once

#include "kernels/probe.h"
#include "kernels/transfer.h"

/* For a grain of unit mass and a unit step. Three such contacts along one normal are still stable. */
#define CONTACT_STIFFNESS 0.5F
#define CONTACT_DAMPING 0.3F

typedef struct {
  Triple acceleration;
  float load; /* its normal part */
} Push;

/* On a grain that overlaps a surface and moves past it at `velocity`. */
INLINE Push contact_law(float overlap, Triple normal, Triple velocity, float friction, float softness,
                        float spring[3]) {
  float stiffness = CONTACT_STIFFNESS * softness;
  float damping = CONTACT_DAMPING * LESSER(3 * softness, 1.0F); /* or a light body would bounce */
  float parting = triple_dot(velocity, normal);
  float load = fmaf(stiffness, overlap, -damping * parting);
  load = GREATER(load, 0.0F);
  Triple slip = triple_fma(-parting, normal, velocity);
  Triple stretch = triple_of(spring);
  stretch = triple_add(triple_fma(-triple_dot(stretch, normal), normal, stretch), slip);
  Triple shear = triple_fma(-stiffness, stretch, triple_scale(-damping, slip));
  float squared = triple_dot(shear, shear);
  float limit = friction * load;
  if (squared > limit * limit) {
    shear = triple_scale(limit / sqrtf(squared), shear);
    stretch = triple_scale(-1 / stiffness, shear);
  }
  triple_store(spring, stretch);
  Push push = {triple_fma(load, normal, shear), load};
  return push;
}

/* The health check: how deep the centre is, and whether it has come out on the far side of the part.
 * Beside a part that is not convex, the side also changes from one wall of a slot to the other. */
INLINE void watch(Contact *contact, Nearest nearest, bool convex, ContactTally *tally) {
  if (nearest.distance < 0) {
    peak_raise(&tally->depth, -nearest.distance);
    contact->entered = true;
    return;
  }
  Triple side = triple_of_vec3(nearest.normal);
  if ((convex || contact->entered) && triple_dot(side, triple_of(contact->side)) < -0.5F)
    atomic_add32(&tally->crossed, 1);
  triple_store(contact->side, side);
  contact->entered = false;
}

INLINE ContactTally *tally_of(const World *world, int body, int fill) {
  return &world->tallies[body * world->fill_count + fill];
}

/* Adds to `force` what one part does to a grain at the end of this step, and the opposite to the body.
 * It acts at the grain's surface. At the centre, it would leave the outermost grains unloaded, and weak.
 * If `own_sums` is given, the reaction goes to the part's row of it, for the caller to hand in. */
INLINE void touch(const World *world, Contact *record, int index, int fill, Vec3 position,
                  const Affine *velocity, Affine *force, int64_t (*own_sums)[CONTACT_SUMS]) {
  Contact contact = *record;
  int step = world->step + 1;
  int body = world->parts[contact.part].body;
  ContactTally *tally = tally_of(world, body, fill);
  const Shape *shape = &world->parts[contact.part].shape;
  Vec3 local = point_into(&part_frames_at(world, step)[contact.part], position);
  Nearest nearest;
  if (is_mesh(shape)) {
    watch(&contact, follow_probe(&world->probes[index], local, &nearest), false, tally);
  } else {
    nearest = nearest_on_primitive(shape, local);
    watch(&contact, nearest, true, tally);
  }
  if (nearest.distance >= GRAIN_RADIUS) {
    triple_store(contact.spring, triple(0, 0, 0));
    *record = contact;
    return;
  }
  const Motion *motion = &motions_at(world, step)[body];
  Vec3 normal = direction_out_of(&part_frames_at(world, step)[contact.part], nearest.normal);
  Vec3 arm = scale(normal, -GRAIN_RADIUS);
  Vec3 lever = subtract(add(position, arm), motion->pose.position);
  Vec3 relative = subtract(vec3_of_triple(affine_at(velocity, triple_of_vec3(arm))),
                           add(motion->velocity, cross(motion->spin, lever)));
  Push push =
      contact_law((float)(GRAIN_RADIUS - nearest.distance), triple_of_vec3(normal), triple_of_vec3(relative),
                  world->bodies[body].friction, world->softness[body], contact.spring);
  *record = contact;

  float mass = world->fills[fill].material.mass;
  float to_sum = mass * world->force_scale;
  add_force_at(force, triple_of_vec3(arm), triple_scale(mass, push.acceleration));
  Triple reaction = triple_scale(-to_sum, push.acceleration);
  Triple torque = triple_of_vec3(cross(lever, vec3_of_triple(reaction)));
  int64_t sums[CONTACT_SUMS];
  UNROLL
  for (int axis = 0; axis < 3; axis++) {
    sums[SUM_FORCE + axis] = round_float_to_int64(reaction.at[axis]);
    sums[SUM_TORQUE + axis] = round_float_to_int64(torque.at[axis]);
  }
  sums[SUM_LOAD] = round_float_to_int64(push.load * to_sum);
  if (!own_sums)
    crowd_add(tally->sums, sums, CONTACT_SUMS);
  UNROLL
  for (int i = 0; i < CONTACT_SUMS; i++)
    if (own_sums)
      own_sums[contact.part][i] += sums[i];
}
