#include "model/arrivals.h"

#include <stdlib.h>

#include "kernels/mpm/arrivals.h"
#include "model/free_space.h"

#define ENTRY_TRAVEL 0.25 /* voxels that a stream may move from one entry to the next */
#define LEAST_MARCH 0.125 /* voxels, along a ray */
#define MOST_THINNING 1.1 /* of a stream whose grains cannot close a gap */
#define MOST_DILUTION 8   /* grains that are further apart share too few nodes to close a gap */

enum { LEADING_TURNS = 2 }; /* a site's last so many grains may still be near it */

_Static_assert(sizeof(PartCandidates) <= 4 * (MAX_PARTS + 1), "it must fit in MpmScratch.arrival_parts");

/* The room's extent along a unit direction. */
static double width_along(Bounds room, Vec3 direction) {
  return 2 * primitive_extent(&(Shape){SHAPE_BOX, scale(subtract(room.upper, room.lower), 0.5)}, direction);
}

/* Marches against the stream from `point` for a `distance`, to the first place with room for a grain. */
static bool find_site(const FillSetup *fill, Vec3 point, double distance, Vec3 *site) {
  const Vec3 along = fill->stream.direction;
  const Vec3 middle = mix(fill->room.lower, fill->room.upper, 0.5);
  for (double marched = FIT_SLACK; marched < distance;) {
    const Vec3 at = add_scaled(point, along, -marched);
    const double depth =
        fmin(free_depth(fill, at, distance),
             -nearest_on_box(subtract(at, middle), subtract(fill->room.upper, middle)).distance);
    *site = add_scaled(at, along, -GRAIN_RADIUS);
    if (depth > 0 && fmin(obstacle_distance(fill, *site, SPACING),
                          obstacle_distance(fill, add_scaled(*site, along, ENTRY_TRAVEL), SPACING)) >
                         GRAIN_RADIUS - FIT_SLACK)
      return true;
    marched += fmax(-depth, LEAST_MARCH);
  }
  return false;
}

/* The sites are shuffled, so that a thin stream falls evenly over the whole mouth. */
static void find_mouth(FillSetup *fill, Pool *pool) {
  Pour *stream = &fill->stream;
  const Vec3 along = stream->direction;
  const Vec3 u = normalised(cross(unit_axis(fabs(along.y) < 0.9 ? 1 : 2), along));
  const Vec3 v = cross(along, u);
  const int columns = GREATER(layers_across(width_along(fill->room, u) - FIT_SLACK, SPACING), 1);
  const int rows = GREATER(layers_across(width_along(fill->room, v) - FIT_SLACK, SPACING), 1);
  const double depth = width_along(fill->room, along);
  const Vec3 far_side = add_scaled(mix(fill->room.lower, fill->room.upper, 0.5), along, depth / 2);
  for (int row = 0; row < rows; row++)
    for (int column = 0; column < columns; column++) {
      const Vec3 start = add_scaled(add_scaled(far_side, u, SPACING * (column - (columns - 1) / 2.0)), v,
                                    SPACING * (row - (rows - 1) / 2.0));
      Vec3 site;
      if (!find_site(fill, start, depth, &site))
        continue;
      const uint64_t last = (uint64_t)stream->mouth.count++;
      Vec3 *sites = stream->mouth.items = pool_extend(pool, stream->mouth.items, last, sizeof site);
      const uint64_t place = hash_word(0, last) % (last + 1);
      sites[last] = sites[place];
      sites[place] = site;
    }
}

/* Sets the speed, and what follows from it. `full` is the speed at which the rate just fills the mouth. */
static Status set_speed(const Scene *scene, int f, double full, Error *error) {
  const FillSpec *spec = &scene->spec->fills.items[f];
  const FillSetup *fill = &scene->fills[f];
  Pour *stream = &scene->fills[f].stream;
  const double voxel = scene->units.length;
  const double speed = stream->speed = length(spec->velocity) > 0 ? length(spec->velocity) : full;
  if (speed < 0.999 * full)
    return FAIL_IN(
        error, &spec->pour.entry, "rate",
        "%g kg/s needs %.3g m/s to leave this shape; raise the fill's 'velocity' or leave it out, or "
        "widen the shape",
        spec->pour.rate, full);
  const double fall =
      2 * voxel * fmax(dot(gravity_of(scene->spec), rotate(fill->pose.orientation, stream->direction)), 0);
  stream->period = 2 * ENTRY_TRAVEL * voxel / (speed + sqrt(speed * speed + fall * ENTRY_TRAVEL));
  stream->dilution = sqrt(speed * speed + fall * SPACING) / full;
  return OK;
}

Status plan_stream(Scene *scene, int f, Pool *pool, Error *error) {
  const FillSpec *spec = &scene->spec->fills.items[f];
  FillSetup *fill = &scene->fills[f];
  Pour *stream = &fill->stream;
  const Vec3 heading = length(spec->velocity) > 0 ? spec->velocity : gravity_of(scene->spec);
  if (length(heading) == 0)
    return FAIL_IN(error, &spec->pour.entry, NULL,
                   "without gravity, the fill needs a 'velocity' to pour along");
  if (spec->pour.until <= spec->from)
    return FAIL_IN(error, &spec->pour.entry, "until", "%g s is not after 'from', %g s", spec->pour.until,
                   spec->from);
  stream->direction = rotate(quat_inverse(fill->pose.orientation), normalised(heading));
  find_mouth(fill, pool);
  if (stream->mouth.count == 0)
    return FAIL_IN(error, &spec->shape.entry, NULL,
                   "no grain can leave it: it is too narrow for the voxel, or lies in a body");
  fill->grain_volume = NOMINAL_VOLUME;
  stream->interval =
      starting_volume(scene->units, fill) * fill->material->elasticity.density / spec->pour.rate;
  const double count =
      fmax(rint((fmin(spec->pour.until, scene->spec->duration) - spec->from) / stream->interval), 1);
  if (count + (double)scene->sites > MAX_GRAINS)
    return FAIL_IN(error, &spec->pour.entry, "rate",
                   "%.3g grains is over the limit of %d in a world; pour less, or enlarge the voxel",
                   count + (double)scene->sites, MAX_GRAINS);
  stream->count = (int)count;
  scene->sites += stream->count;
  return set_speed(scene, f, SPACING * scene->units.length / (stream->interval * stream->mouth.count), error);
}

Status start_streams(Scene *scene, Error *error) {
  for (int f = 0; f < scene->spec->fills.count; f++) {
    const FillSpec *spec = &scene->spec->fills.items[f];
    const Pour *stream = &scene->fills[f].stream;
    Fill *fill = &scene->world.mpm.model.fills[f];
    if (!is_poured(spec))
      continue;
    if (!fill->material.base.opens_gaps && stream->dilution > MOST_THINNING)
      return FAIL_IN(
          error, &spec->pour.entry, "rate",
          "at %g kg/s the stream would break into drops, and '%s' would keep the voids between them; "
          "raise the rate or narrow the shape, and leave out the fill's 'velocity'",
          spec->pour.rate, spec->material);
    narrow(fill->velocity, scale(rotate(scene->fills[f].pose.orientation, stream->direction),
                                 stream->speed * scene->units.time / scene->units.length));
  }
  return OK;
}

/* In planned steps: when a grain would enter if it needed no remap. */
static double time_due(const Scene *scene, int f, int number) {
  return (scene->spec->fills.items[f].from + (number + 0.5) * scene->fills[f].stream.interval) /
         planned_step(scene);
}

/* A stream's grains enter in batches, and one of those at each sample, so that its mass is right there. */
static int planned_entry(const Scene *scene, int f, int number) {
  const Pour *stream = &scene->fills[f].stream;
  const double due = time_due(scene, f, number);
  const double sample = scene->world.coupling.model.steps_per_sample >> scene->sampling.halvings;
  const double period = fmax(floor(stream->period / planned_step(scene)), 1);
  const double sampled = floor(due / sample) * sample;
  const double step =
      stream->count ? sampled + fmin(ceil((due - sampled) / period) * period, sample) : rint(due);
  return (int)clamp(step, 1, (scene_steps(scene) >> scene->sampling.halvings) + 1);
}

static int entry_step(const Scene *scene, int f, int number) {
  return planned_entry(scene, f, number) << scene->sampling.halvings;
}

Status seed_stream(const Scene *scene, int f, Sites *sites, Error *error) {
  const Pour *stream = &scene->fills[f].stream;
  const double speed = stream->speed * planned_step(scene) / scene->units.length;
  POOL_TRY(sites->points, sites->pool, stream->count, error);
  for (int number = 0; number < stream->count; number++) {
    const double travel = speed * (planned_entry(scene, f, number) - time_due(scene, f, number));
    add_point(sites, add_scaled(stream->mouth.items[number % stream->mouth.count], stream->direction,
                                clamp(travel, 0, ENTRY_TRAVEL)));
  }
  sites->grain_volume = NOMINAL_VOLUME;
  return OK;
}

Arrival arrival_of(const Scene *scene, int f, int number, const Address *address) {
  const Pour *stream = &scene->fills[f].stream;
  const Fill *fill = &scene->world.mpm.model.fills[f];
  const MaterialBase *base = &fill->material.base;
  const float gap = base->opens_gaps ? logarithm32((float)clamp(stream->dilution, 1, MOST_DILUTION)) : 0;
  return (Arrival){address->place,
                   {address->tile[0], address->tile[1], address->tile[2]},
                   entry_step(scene, f, number),
                   fill->first + number,
                   f,
                   LESSER(LEADING_TURNS * stream->mouth.count, number),
                   gap};
}

static int compare_arrivals(const void *first, const void *second) {
  const Arrival *a = first;
  const Arrival *b = second;
  const int order = arrives_before(b, arrival_key(a->step, a->tile, a->place.anchor)) -
                    arrives_before(a, arrival_key(b->step, b->tile, b->place.anchor));
  return order ? order : a->id - b->id;
}

void sort_arrivals(Arrival *arrivals, int count) {
  qsort(arrivals, (size_t)count, sizeof *arrivals, compare_arrivals);
}

int count_clashes(const Scene *scene) {
  const int count = scene->world.mpm.model.arrival_count;
  int clashes = 0;
  for (int i = 1; i < count; i++) {
    const Arrival *own = &scene->world.mpm.model.arrivals[i];
    const Address places[2] = {arrival_address(own - 1), arrival_address(own)};
    clashes += own[-1].fill != own->fill && own[-1].step == own->step &&
               (scene->fills[own[-1].fill].stream.count || scene->fills[own->fill].stream.count) &&
               length(subtract(address_position(&places[0]), address_position(&places[1]))) < ARRIVAL_SPACING;
  }
  return are_crowded(clashes, count) ? clashes : 0;
}

int grains_entered(const Scene *scene, int f, int step) {
  int high = scene->world.mpm.model.fills[f].count;
  for (int low = enters_later(&scene->spec->fills.items[f]) ? 0 : high; low < high;) {
    const int middle = (low + high) / 2;
    if (entry_step(scene, f, middle) <= step)
      low = middle + 1;
    else
      high = middle;
  }
  return high;
}
