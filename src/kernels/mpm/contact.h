/* Contact between grains and bodies: the geometry and the reactions. contact_law.h and friction.h have the
 * forces. The geometry is in double precision, so it is as accurate far from the origin as near it. */
#pragma once

#include "kernels/mpm/contact_points.h"
#include "kernels/mpm/easing.h"
#include "kernels/mpm/elastic_friction.h"
#include "kernels/mpm/mesh_probe.h"

/* Voxels. A stray grain whose centre is nearer to a surface halves the step, at which it is stray no more. */
#define PINCHED_DISTANCE 0.15

/* Tallies how deep the grain's centre is in the part, and returns whether it has come out on the far side.
 * Near a part that is not convex, the normal also flips between the two walls of a slot, so there a flip
 * counts only if the centre has been inside. */
INLINE bool check_penetration(Contact *contact, Nearest nearest, bool convex, ContactTally *tally) {
  if (nearest.distance < 0) {
    peak_raise(&tally->depth, -nearest.distance);
    contact->entered = true;
    return false;
  }
  Triple side = triple_of_vec3(nearest.normal);
  const bool flips =
      (convex || contact->entered) && triple_dot(side, unpack_direction(contact->side)) < -0.5F;
  contact->side = pack_direction(side);
  contact->entered = false;
  return flips;
}

/* Whether a point has just left the gap's other half, between a part and its own periodic image. Both vectors
 * are in the part's frame. */
OUTLINE bool has_changed_image(Coupling coupling, int part, Vec3 point, Vec3 normal) {
  const int step = coupling.state->step + 1;
  const Vec3 behind =
      point_out_of(&part_frames_at(coupling, step)[part], add_scaled(point, normal, 2 * SPEED_LIMIT));
  return length(subtract(image_at_part(coupling, step, part, behind), behind)) > 0;
}

INLINE ContactTally *tally_of(Mpm mpm, int body, int fill) {
  return &mpm.scratch->tallies[body * mpm.model->fill_count + fill];
}

/* The surface of a contact's part that is nearest to a point, both in the part's frame. `index` is the
 * contact's in the layout. */
INLINE Nearest follow_surface(Mpm mpm, FusedPass pass, Contact *contact, int index, Vec3 point,
                              ContactTally *tally) {
  const Shape *shape = &mpm.coupling.model->parts[contact->part].shape;
  Nearest nearest;
  bool flips;
  if (is_mesh(shape)) {
    flips =
        check_penetration(contact, follow_probe(&mpm.state->probes[index], point, &nearest), false, tally);
  } else {
    nearest = nearest_on_primitive(shape, point);
    flips = check_penetration(contact, nearest, true, tally);
  }
  if (flips && (pass == PLAIN_PASS || !has_changed_image(mpm.coupling, contact->part, point, nearest.normal)))
    atomic_add32(&tally->crossed, 1);
  return nearest;
}

INLINE void release_contact(Contact *record, Contact contact) {
  triple_store(contact.spring, triple(0, 0, 0));
  triple_store(contact.roll, triple(0, 0, 0));
  contact.overlap = contact.lifting = 0;
  contact.age = 0;
  contact.touches = contact.slips = false;
  *record = contact;
}

/* What a contact does to a unit of a grain's mass, and where. */
typedef struct {
  Vec3 from_body;
  Triple normal, push, moment;
  float load;
} Reaction;

/* Adds its opposite, times `scale`, to the `row` if there is one, or else to the tally. */
INLINE void tally_reaction(const Reaction *reaction, float scale, ContactTally *tally, int64_t *row) {
  const Triple force = triple_scale(-scale, reaction->push);
  const Triple torque = triple_add(triple_of_vec3(cross(reaction->from_body, vec3_of_triple(force))),
                                   triple_cross(reaction->normal, triple_scale(-scale, reaction->moment)));
  int64_t sums[CONTACT_SUMS];
  UNROLL
  for (int axis = 0; axis < 3; axis++) {
    sums[SUM_FORCE + axis] = round_float_to_int64(force.at[axis]);
    sums[SUM_TORQUE + axis] = round_float_to_int64(torque.at[axis]);
  }
  sums[SUM_LOAD] = round_float_to_int64(reaction->load * scale);
  if (!row)
    aggregated_add(tally->sums, sums, CONTACT_SUMS);
  UNROLL
  for (int i = 0; i < CONTACT_SUMS; i++)
    if (row)
      row[i] += sums[i];
}

/* Adds one part's contact force on a grain, at the end of this step, to `force`, and tallies the reaction on
 * the body. The load acts at the grain's surface: at the centre, it would leave the outermost grains
 * unloaded, and so weak. `index` is the contact's in the layout. If `part_sums` is given, the reaction goes
 * to the part's row of it instead, and the caller must add that to the tally. The plain pass leaves out
 * periodic axes, adhesion, cloth and contact points. */
INLINE void resolve_contact(Mpm mpm, FusedPass pass, TouchingGrain *grain, int index, const Affine *velocity,
                            Affine *force, int64_t (*part_sums)[CONTACT_SUMS]) {
  const Coupling coupling = mpm.coupling;
  Contact *record = &grain->layout->contacts[index];
  Contact contact = *record;
  int step = coupling.state->step + 1;
  int body = coupling.model->parts[contact.part].body;
  ContactTally *tally = tally_of(mpm, body, mpm.model->fills[grain->fill].owner);
  const Frame *frame = &part_frames_at(coupling, step)[contact.part];
  if (pass != PLAIN_PASS)
    grain->position = image_at_part(coupling, step, contact.part, grain->position);
  Nearest nearest = follow_surface(mpm, pass, &contact, index, point_into(frame, grain->position), tally);
  if (nearest.distance >= GRAIN_RADIUS + WIDEST_CONTACT) {
    release_contact(record, contact);
    return;
  }
  if (grain->is_stray && nearest.distance < PINCHED_DISTANCE)
    peak_raise(&mpm.scratch->pinched, 1);
  const Motion *motion = &motions_at(coupling, step)[body];
  const Fill *fill = &mpm.model->fills[grain->fill];
  const MaterialBase *base = &fill->material.base;
  const Triple outward = triple_of_vec3(direction_out_of(frame, nearest.normal));
  const Triple normal = acting_normal(&contact, outward);
  const Vec3 from_body = subtract(grain->position, motion->pose.position);
  /* The grain's velocity over the body's at its centre, and the change of that along the normal. */
  const Triple relative = triple_of_vec3(
      subtract(vec3_of_triple(velocity->value), add(motion->velocity, cross(motion->spin, from_body))));
  Triple shearing = triple_of_vec3(cross(vec3_of_triple(normal), motion->spin));
  UNROLL
  for (int axis = 0; axis < 3; axis++)
    shearing = triple_fma(normal.at[axis], velocity->slope[axis], shearing);
  const float centre_speed = triple_dot(relative, normal);
  const float speed = fmaf(-(float)GRAIN_RADIUS, triple_dot(shearing, normal), centre_speed);
  const Approach at = {normal, (float)(GRAIN_RADIUS - nearest.distance), speed, -LESSER(speed, centre_speed),
                       mpm.state->softness[body]};
  float adhesion = pass == PLAIN_PASS ? 0 : coupling.model->bodies[body].adhesion * fill->volume;
  const float load = normal_force(base, grain, &contact, at, &adhesion, force);
  if (load == 0 && adhesion == 0 && contact.age == 0) {
    release_contact(record, contact);
    return;
  }
  const float friction = coupling.model->bodies[body].friction;
  const Triple sliding = triple_fma(-(float)GRAIN_RADIUS, shearing, relative);
  const Triple shear =
      base->is_elastic
          ? elastic_friction(&contact, &grain->layout->histories[index], at, sliding, load + adhesion,
                             friction, fill->trend_period)
          : friction_law(normal, sliding, friction * (load + adhesion), at.softness, contact.spring);
  contact.touches = load > 0 || adhesion > 0;
  const Triple push = triple_fma(load, normal, shear);
  Triple moment = triple_scale(-(float)GRAIN_RADIUS, push);
  if (!base->is_elastic)
    moment = triple_add(moment, rolling_resistance(coupling, normal, shearing, friction, load + adhesion,
                                                   at.softness, contact.roll));
  *record = contact;
  add_force_along(force, normal, triple_scale(base->mass, push), triple_scale(base->mass, moment));
  if (pass != PLAIN_PASS && load != 0 && records_contacts_at(mpm, step))
    record_contact(mpm, grain, body, outward, at.depth, triple_scale(-base->mass, push));
  const Reaction reaction = {from_body, normal, push, moment, load};
  tally_reaction(&reaction, base->mass * mpm.state->force_scale, tally,
                 part_sums ? part_sums[contact.part] : NULL);
}

/* Counts a grain's contacts with cloth as its first, so that a body behind the cloth adds nothing to them. */
INLINE void cover_by_cloth(Mpm mpm, TouchingGrain *grain) {
  ROLLED
  for (int t = 0; t < CLOTH_TOUCHES; t++) {
    const ClothPress *press = &mpm.scratch->cloth_presses[(size_t)CLOTH_TOUCHES * grain->index + t];
    if (press->face >= 0 && (press->load > 0 || press->slack > 0)) {
      grain->normals = triple_add(grain->normals, triple_of(press->normal));
      grain->overlaps =
          triple_fma(GREATER(press->overlap, 0.0F) + press->slack, triple_of(press->normal), grain->overlaps);
    }
  }
}

/* Resolves all the contacts of a tile's grain, whose place and strain for this step are stored. */
INLINE void resolve_contacts(Mpm mpm, FusedPass pass, const Layout *layout, const Tile *tile, int index,
                             Tag tag, const Place *place, const Affine *velocity, Affine *force,
                             int64_t (*part_sums)[CONTACT_SUMS]) {
  TouchingGrain grain = {
      layout,          index,          tag.fill, is_stray(tag), grain_position(corner_of(tile->index), place),
      triple(0, 0, 0), triple(0, 0, 0)};
  if (pass != PLAIN_PASS && tag.flags & NEAR_WALL && mpm.coupling.model->skin_count)
    cover_by_cloth(mpm, &grain);
  int first = layout->first_contacts[index];
  ROLLED
  for (int c = first; c < first + tag.contact_count; c++)
    resolve_contact(mpm, pass, &grain, c, velocity, force, part_sums);
}
