/* The passes that look at a world. They change nothing in it, so samples and frames cost no accuracy. */
#pragma once

#include "kernels/arena.h"
#include "kernels/reach.h"

/* Each keeps a grain's share under 2^35, so that a sum has room for 2^28 grains. */
#define POSITION_SUM_SCALE 0x1p13
#define VELOCITY_SUM_SCALE 0x1p32
#define MOMENT_SUM_SCALE 0x1p14
#define VOLUME_SUM_SCALE 0x1p16
#define BOUNDS_MARGIN 4.0
#define TOUCH_SLACK 1e-4 /* a grain that starts on a surface counts as touching it */

INLINE int sampling_worlds(World *world) { return world->needs == NEEDS_SAMPLE; }
INLINE int sampling_tiles(World *world) {
  return sampling_worlds(world) ? current_layout(world)->filled_count : 0;
}

/* The host also needs the first frame of a world that settled, for the surface of its beds. */
INLINE bool frame_is_due(const World *world) {
  return (world->samples_per_frame && world->sample % world->samples_per_frame == 0) ||
         (world->settle_steps && world->fill_count && world->sample == 0);
}

INLINE void wide_add(WideSum *sum, double value) {
  double whole = rint(value);
  sum->whole += (int64_t)whole;
  sum->fraction += (int64_t)rint((value - whole) * 0x1p32);
}

INLINE void own_peak_raise(Peak *peak, double value) { peak->bits = GREATER(peak->bits, double_bits(value)); }

INLINE double wide_value(WideSum sum) { return (double)sum.whole + (double)sum.fraction * 0x1p-32; }

INLINE double grain_volume(const Fill *fill, const Strain *strain) {
  double swelling = (double)solid_volume(&fill->material, strain) + strain->plastic_volume;
  return exponential(LESSER(swelling, 12)) * VOLUME_SUM_SCALE;
}

INLINE void sample_motion(FillSample *sample, const Fill *fill, Vec3 position, const Affine *field,
                          const Strain *strain) {
  const Triple *slope = field->slope;
  Vec3 velocity = vec3_of_triple(field->value);
  Vec3 curl =
      vec3(slope[1].at[2] - slope[2].at[1], slope[2].at[0] - slope[0].at[2], slope[0].at[1] - slope[1].at[0]);
  Vec3 lever = subtract(position, fill->centre);
  Vec3 moment = add_scaled(cross(lever, velocity), curl, 0.25); /* with the grain's own spin */
  UNROLL
  for (int axis = 0; axis < 3; axis++) {
    wide_add(&sample->position[axis], component(lever, axis) * POSITION_SUM_SCALE);
    wide_add(&sample->velocity[axis], component(velocity, axis) * VELOCITY_SUM_SCALE);
    wide_add(&sample->moment[axis], component(moment, axis) * MOMENT_SUM_SCALE);
    own_peak_raise(&sample->above[axis], component(position, axis) + BOUNDS_MARGIN);
    own_peak_raise(&sample->below[axis], MAX_EXTENT + BOUNDS_MARGIN - component(position, axis));
  }
  wide_add(&sample->speed_squared, dot(velocity, velocity) * VELOCITY_SUM_SCALE);
  wide_add(&sample->volume, grain_volume(fill, strain));
  sample->count++;
}

/* Adds what a member of the team has summed to the fill's sample, and starts it afresh. */
INLINE void hand_in(const World *world, int fill, FillSample *own) {
  if (own->count == 0)
    return;
  FillSample *sample = &world->fill_samples[(size_t)world->sample * world->fill_count + fill];
  enum { SUMS = offsetof(FillSample, below) / sizeof(int64_t) };
  int64_t sums[SUMS];
  memcpy(sums, own, sizeof sums);
  crowd_add((int64_t *)sample, sums, SUMS);
  UNROLL
  for (int axis = 0; axis < 3; axis++) {
    atomic_raise(&sample->below[axis].bits, own->below[axis].bits);
    atomic_raise(&sample->above[axis].bits, own->above[axis].bits);
  }
  memset(own, 0, sizeof *own);
}

/* A grain counts once for a body, however many of its parts it touches. */
INLINE void sample_contacts(const World *world, const Contact *contacts, Tag tag, Vec3 position) {
  double least = INFINITY;
  for (int c = 0; c < tag.contact_count; c++) {
    int body = world->parts[contacts[c].part].body;
    double distance =
        nearest_on_part(world, world->step, contacts[c].part, position, GRAIN_RADIUS + TOUCH_SLACK).distance;
    least = LESSER(least, distance);
    if (c + 1 < tag.contact_count && world->parts[contacts[c + 1].part].body == body)
      continue;
    ContactSample *sample = &open_contact_samples(world)[body * matter_count(world) + tag.fill];
    if (least < GRAIN_RADIUS + TOUCH_SLACK)
      atomic_add32(&sample->count, 1);
    if (-least > world->depth_limit)
      atomic_add32(&sample->inside, 1);
    least = INFINITY;
  }
}

INLINE bool in_region(const World *world, const Region *region, Vec3 position) {
  for (int part = region->first_part; part < region->first_part + region->part_count; part++)
    if (nearest_on_part(world, world->step, part, position, 1e-3).distance <= 0)
      return true;
  return false;
}

INLINE void sample_regions(const World *world, int fill, Vec3 position, const Strain *strain) {
  for (int r = 0; r < world->region_count; r++) {
    if (!in_region(world, &world->regions[r], position))
      continue;
    RegionSample own = {{{0, 0}, {0, 0}, {0, 0}}, {0, 0}, 1};
    for (int axis = 0; axis < 3; axis++)
      wide_add(&own.position[axis],
               component(subtract(position, world->fills[fill].centre), axis) * POSITION_SUM_SCALE);
    wide_add(&own.volume, grain_volume(&world->fills[fill], strain));
    enum { SUMS = sizeof own / sizeof(int64_t) };
    int64_t sums[SUMS];
    memcpy(sums, &own, sizeof sums);
    size_t at = ((size_t)world->sample * world->region_count + r) * world->fill_count + fill;
    crowd_add((int64_t *)&world->region_samples[at], sums, SUMS);
  }
}

INLINE uint64_t hash_words(uint64_t hash, const void *data, int bytes) {
  UNROLL
  for (int at = 0; at < bytes; at += 4) {
    uint32_t word;
    memcpy(&word, (const char *)data + at, sizeof word);
    hash = hash_word(hash, word);
  }
  return hash;
}

INLINE uint64_t grain_digest(const Layout *layout, const Tile *tile, int grain, const Affine *velocity) {
  uint64_t hash = hash_words((uint64_t)layout->ids[grain], tile->index, sizeof tile->index);
  hash = hash_words(hash, &layout->places[grain], sizeof(Place));
  Strain strain = load_strain(layout, grain);
  hash = hash_words(hash, &strain, sizeof strain);
  hash = hash_words(hash, &velocity->value, 3 * sizeof(float));
  UNROLL
  for (int axis = 0; axis < 3; axis++)
    hash = hash_words(hash, &velocity->slope[axis], 3 * sizeof(float));
  for (int c = 0; c < layout->tags[grain].contact_count; c++)
    hash = hash_words(hash, layout->contacts[layout->first_contacts[grain] + c].spring, 3 * sizeof(float));
  return hash;
}

INLINE bool sample_is_last(const World *world) {
  return world->divergence || world->sample + 1 == world->sample_count;
}

typedef struct {
  Channel velocities[3];
} SampleScratch;

INLINE void sample_grains(World *world, int index, SampleScratch *scratch) {
  const Layout *layout = current_layout(world);
  const Tile *tile = &layout->tiles[index];
  if (world->window == 0)
    return;
  arena_load(scratch->velocities, world->nodes, tile);
  team_sync();
  FillSample own;
  memset(&own, 0, sizeof own);
  int own_fill = 0;
  TEAM_FOR (i, tile->count) {
    int grain = tile->first + i;
    Place place = layout->places[grain];
    Strain strain = load_strain(layout, grain);
    Tag tag = layout->tags[grain];
    const Fill *fill = &world->fills[tag.fill];
    Stencil stencil = stencil_of(place.anchor, cuts_of(layout, grain, tag));
    Affine velocity = gather(scratch->velocities, &stencil);
    if (sample_is_last(world)) {
      int64_t digest = (int64_t)grain_digest(layout, tile, grain, &velocity);
      atomic_add64(&world->digest, digest);
    }
    if (world->divergence)
      continue;
    Vec3 position = grain_position(corner_of(tile->index), &place);
    if (tag.fill != own_fill)
      hand_in(world, own_fill, &own);
    own_fill = tag.fill;
    sample_motion(&own, fill, position, &velocity, &strain);
    sample_regions(world, tag.fill, position, &strain);
    if (tag.contact_count)
      sample_contacts(world, &layout->contacts[layout->first_contacts[grain]], tag, position);
    if (frame_is_due(world)) {
      Stress stress = stress_of(&fill->material, &strain);
      FramePoint point = {position,
                          {velocity.value.at[0], velocity.value.at[1], velocity.value.at[2]},
                          stress.pressure,
                          sqrtf(second_invariant(stress.shear)),
                          strain.plastic_strain,
                          world->sample + 1};
      world->frame[layout->ids[grain]] = point;
    }
  }
  hand_in(world, own_fill, &own);
}

/* An acceleration, without what an impact adds to it. */
INLINE Vec3 within_gravity(const World *world, Vec3 acceleration) {
  double most = length(widen(world->gravity));
  return length(acceleration) > most ? scale(normalised(acceleration), most) : acceleration;
}

/* A mover's velocity is the one that it leaves with, as the grains' is, so that their momenta add up. Cloth
 * has yet to correct that one. */
INLINE BodySample sample_body(const World *world, int body) {
  int mover = world->bodies[body].mover;
  const Motion *next = &motions_at(world, world->step + 1)[body];
  BodySample sample = {motions_at(world, world->step)[body], 0};
  if (mover >= 0 && world->fabric.cloth_count && world->step > 0) {
    Vec3 velocity = sample.motion.velocity;
    sample.motion.velocity = add(velocity, within_gravity(world, subtract(next->velocity, velocity)));
  } else if (mover >= 0 || world->step == 0) {
    sample.motion.velocity = next->velocity;
    sample.motion.spin = next->spin;
  }
  if (mover >= 0) {
    sample.effort = world->mover_states[mover].effort;
    world->mover_states[mover].effort = 0;
  }
  return sample;
}

INLINE void close_sample(World *world, int index, const void *scratch) {
  (void)index;
  (void)scratch;
  if (team_rank() != 0)
    return;
  const Motion *motions = motions_at(world, world->step);
  world->needs = 0;
  if (sample_is_last(world)) {
    for (int b = 0; b < world->body_count; b++)
      world->digest = (int64_t)hash_words((uint64_t)world->digest, &motions[b], sizeof(Motion));
    world->needs = FINISHED;
  }
  if (world->divergence)
    return;
  for (int b = 0; b < world->body_count; b++)
    world->body_samples[(size_t)world->sample * world->body_count + b] = sample_body(world, b);
  if (frame_is_due(world))
    world->needs |= FRAME_READY;
  world->sample++;
}
