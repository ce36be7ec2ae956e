/* The SI rows of fills, regions, cloths and frames. */
#include "batch/rows.h"
#include "kernels/mpm/sample.h"
#include "model/arrivals.h"

static Vec3 fixed_vector(const FixedSum sums[3], double factor) {
  return scale(vec3(fixed_value(sums[0]), fixed_value(sums[1]), fixed_value(sums[2])), factor);
}

static Vec3 peak_vector(const Peak peaks[3]) {
  return vec3(peak_value(peaks[0]), peak_value(peaks[1]), peak_value(peaks[2]));
}

RegionRow region_row(const Scene *scene, int fill, const RegionSample *sums) {
  double volume = starting_volume(scene->units, &scene->fills[fill]);
  double weight = fixed_value(sums->weight);
  Vec3 lever = sums->count ? fixed_vector(sums->position, 1 / (POSITION_SUM_SCALE * weight)) : splat(NAN);
  return (RegionRow){weight * volume * scene->fills[fill].material->elasticity.density,
                     volume * fixed_value(sums->volume) / VOLUME_SUM_SCALE,
                     job_point(scene->units, add(scene->world.mpm.model.fills[fill].centre, lever))};
}

/* The centroid, relative to the fill's centre, in voxels. */
static Vec3 centroid_offset(const FillSample *sums) {
  return sums->count ? fixed_vector(sums->position, 1 / (POSITION_SUM_SCALE * fixed_value(sums->weight)))
                     : splat(NAN);
}

FillRow fill_row(const Scene *scene, const World *world, int sample, int f) {
  Units units = scene->units;
  const Fill *fill = &scene->world.mpm.model.fills[f];
  const FillSample *sums = &world->mpm.state.fill_samples[(size_t)sample * world->mpm.model.fill_count + f];
  double speed = units.length / units.time;
  double volume = starting_volume(units, &scene->fills[f]);
  double mass = scene->fills[f].material->elasticity.density * volume;
  double count = (double)sums->count;
  Vec3 velocity = fixed_vector(sums->velocity, 1 / VELOCITY_SUM_SCALE);
  FillRow row = {
      .momentum = scale(velocity, mass * speed),
      .mass = mass * fixed_value(sums->weight),
      .kinetic_energy = mass * speed * speed * fixed_value(sums->speed_squared) / (2 * VELOCITY_SUM_SCALE),
      .count = count,
      .volume = volume * fixed_value(sums->volume) / VOLUME_SUM_SCALE,
      .escaped = grains_entered(scene, f, sample * world->coupling.model.steps_per_sample) - count,
      .slide = NAN,
  };
  row.centroid = row.lower = row.upper = splat(NAN);
  if (count == 0)
    return row;
  Vec3 lever = centroid_offset(sums);
  Vec3 moment = subtract(fixed_vector(sums->moment, 1 / MOMENT_SUM_SCALE), cross(lever, velocity));
  Vec3 start = offset_point(fill->centre, centroid_offset(&world->mpm.state.fill_samples[f]));
  row.centroid = job_point(units, add(fill->centre, lever));
  row.angular_momentum = scale(moment, mass * speed * units.length);
  row.lower = job_point(units, subtract(splat(MAX_EXTENT + BOUNDS_MARGIN), peak_vector(sums->below)));
  row.upper = job_point(units, subtract(peak_vector(sums->above), splat(BOUNDS_MARGIN)));
  row.slide = slide_of(world, scene->fills[f].support, sample, start, offset_point(fill->centre, lever)) *
              units.length;
  return row;
}

ClothRow cloth_row(const Scene *scene, const World *world, int sample, int c, double crossed_before) {
  Units units = scene->units;
  const VbdData *vbd = &scene->world.vbd;
  const ClothSample *own = &world->vbd.state.samples[(size_t)sample * vbd->model.cloth_count + c];
  double speed = units.length / units.time;
  return (ClothRow){
      .centroid = job_point(units, own->centroid),
      .momentum = scale(own->momentum, units.mass * speed),
      .angular_momentum = scale(own->angular_momentum, units.mass * speed * units.length),
      .lower = job_point(units, subtract(own->centroid, peak_vector(own->below))),
      .upper = job_point(units, add(own->centroid, peak_vector(own->above))),
      .mass = own->mass * units.mass,
      .kinetic_energy = own->kinetic_energy * units.mass * speed * speed,
      .count = vbd->model.cloths[c].count,
      .slide = units.length * slide_of(world, scene->cloths[c].support, sample,
                                       world->vbd.state.samples[c].centroid, own->centroid),
      .residual = own->residual,
      .max_stretch = peak_value(own->stretch),
      .self_crossed = crossed_before + own->crossings,
  };
}

PointUnits point_units(Units units) {
  return (PointUnits){units.length, units.length / units.time, stress_unit(units)};
}

PointRow point_row(Units units, const FramePoint *point, int sample) {
  float values[POINT_VALUES];
  point_values(point_units(units), point, sample, values);
  PointRow row = {.contacts = NULL};
  memcpy(&row, values, sizeof values);
  return row;
}

GrainContactsRow grain_contacts_row(Units units, const GrainContact points[GRAIN_CONTACT_POINTS], int step) {
  GrainContactsRow row;
  for (int c = 0; c < GRAIN_CONTACT_POINTS; c++) {
    const bool is_used = points[c].stamp == step + 1;
    const double blank = is_used ? 1 : NAN;
    row.body[c] = is_used ? points[c].body : -1;
    narrow(row.point[c], scale(widen(points[c].point), blank * units.length));
    narrow(row.normal[c], scale(widen(points[c].normal), blank));
    narrow(row.force[c], scale(widen(points[c].force), blank * effort_unit(units, false)));
  }
  return row;
}
