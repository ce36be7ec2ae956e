#include "model/saved_bed.h"

#include <stdio.h>

#include "kernels/mpm/contact_law.h"
#include "kernels/mpm/packing.h"
#include "model/free_space.h"
#include "model/solid.h"

#define IN_PLACE 1e-6 /* voxels: a grain this near its place is left there */

enum { MOST_PROJECTIONS = 16 };

#define NAME_OF(name, ...) #name,
static const char *const model_names[] = {MATERIALS(NAME_OF)};

/* The kernels' unit of a fill's stress, in Pa; see MaterialBase. */
static double pascals_of(const Scene *scene, int f) {
  return effort_unit(scene->units, true) / starting_volume(scene->units, &scene->fills[f]);
}

SavedHead saved_head(const Scene *scene, int f) {
  const FillSetup *fill = &scene->fills[f];
  SavedHead head = {.words = MAX_STATE_WORDS,
                    .voxel = scene->units.length,
                    .grain_volume = starting_volume(scene->units, fill),
                    .density = fill->material->elasticity.density,
                    .origin = subtract(scene->units.origin, scene->spec->offset)};
  snprintf(head.model, sizeof head.model, "%s", model_names[fill->material->model]);
  return head;
}

/* What turns a grain's stress in the kernels into Cauchy's, in Pa. */
static double to_cauchy(const Scene *scene, int stratum, const Strain *strain) {
  const Fill *fill = &scene->world.mpm.model.fills[stratum];
  return pascals_of(scene, fill->owner) * swelling_of(&fill->material.base, strain) /
         exponential32(strain->plastic_volume);
}

/* The part of a soil's elastic volume strain that is there only because the step lowers its modulus. It is
 * saved as plastic, so that the grain keeps its volume at any step; see scale_strain. */
static float strain_of_step(const Scene *scene, int stratum, const Strain *strain) {
  const MaterialBase *base = &scene->world.mpm.model.fills[stratum].material.base;
  const Stratum *own = &scene->strata.items[stratum];
  const double share = own->modulus / own->material->elasticity.youngs_modulus;
  return base->swells ? (float)(1 - share) * elastic_volume(base, strain) : 0;
}

SavedGrain save_grain(const Scene *scene, int stratum, Vec3 position, Vec3 velocity, const Strain *strain) {
  const MaterialBase *base = &scene->world.mpm.model.fills[stratum].material.base;
  const Stress stress = stress_of(base, strain);
  const Deviator s = stress.shear;
  const double p = stress.pressure;
  const double components[] = {s.xx - p, s.yy - p, -p - s.xx - s.yy, s.xy, s.xz, s.yz};
  SavedGrain saved = {
      add_scaled(subtract(scene->units.origin, scene->spec->offset), position, scene->units.length),
      .gap = strain->volume - elastic_volume(base, strain),
      .plastic_volume = strain->plastic_volume + strain_of_step(scene, stratum, strain),
      .plastic_strain = strain->plastic_strain, .depth = (float)scene->strata.items[stratum].depth};
  narrow(saved.velocity, scale(velocity, scene->units.length / scene->units.time));
  for (int c = 0; c < COUNT_OF(components); c++)
    saved.stress[c] = (float)(components[c] * to_cauchy(scene, stratum, strain));
  return saved;
}

/* The strain at which the fill's own material has the saved stress. That stress is scaled with the density,
 * so that it still carries the bed. */
static Strain strain_of(const Scene *scene, int stratum, const SavedGrain *saved) {
  const int f = scene->strata.items[stratum].fill;
  const MaterialBase *base = &scene->world.mpm.model.fills[stratum].material.base;
  const float *s = saved->stress;
  Strain strain = {.plastic_volume = saved->plastic_volume, .plastic_strain = saved->plastic_strain};
  const double factor =
      scene->fills[f].material->elasticity.density /
      (scene->spec->fills.items[f].saved.bed->head.density * to_cauchy(scene, stratum, &strain));
  const double mean = ((double)s[0] + s[1] + s[2]) / 3;
  strain.shear = deviator_scaled((Deviator){(float)(s[0] - mean), (float)(s[1] - mean), s[3], s[4], s[5]},
                                 (float)(factor / (2 * base->shear)));
  strain.volume =
      LESSER((float)(factor * mean / base->bulk), base->apex) + (base->apex < INFINITY ? saved->gap : 0);
  strain.plastic_volume -= strain_of_step(scene, stratum, &strain);
  return strain;
}

/* The row of the depth that a grain was saved with; or `otherwise`, if it has none or its fill no strata. */
static int kept_stratum(const Scene *scene, int f, int saved, int otherwise) {
  const FillSetup *fill = &scene->fills[f];
  const SavedBed *bed = scene->spec->fills.items[f].saved.bed;
  if (fill->stratum_count == 0 || bed->depth_count == 0)
    return otherwise;
  return fill->first_stratum +
         depth_rank(bed, bed->grains[saved].depth) * fill->stratum_count / bed->depth_count;
}

Vec3 node_under(const SavedBed *bed) {
  const Vec3 cells = scale(subtract(bed->bounds.lower, bed->head.origin), 1 / bed->head.voxel);
  return add_scaled(subtract(bed->head.origin, middle_of(bed)),
                    vec3(floor(cells.x), floor(cells.y), floor(cells.z)), bed->head.voxel);
}

/* Fills of one saved world fit together as long as they are moved together. Others must keep apart. */
static Status check_apart(const Scene *scene, int f, int other, Error *error) {
  const FillSpec *a = &scene->spec->fills.items[f];
  const FillSpec *b = &scene->spec->fills.items[other];
  const Vec3 drift = subtract(subtract(a->shape.position, middle_of(a->saved.bed)),
                              subtract(b->shape.position, middle_of(b->saved.bed)));
  if (a->saved.bed != b->saved.bed && strcmp(a->saved.file, b->saved.file) == 0 &&
      a->saved.world == b->saved.world && length(drift) < FIT_SLACK * scene->units.length)
    return OK;
  const Bounds own = solid_bounds(scene->fills[f].solid, scene->fills[f].pose);
  const Bounds theirs = solid_bounds(scene->fills[other].solid, scene->fills[other].pose);
  if (largest_component(greater_components(subtract(own.lower, theirs.upper),
                                           subtract(theirs.lower, own.upper))) > -GRAIN_RADIUS / 4)
    return OK;
  return FAIL_IN(error, &a->shape.entry, NULL,
                 "it reaches into the saved fill '%s'; move it by its 'position'", b->shape.entry.name);
}

Status plan_saved(Scene *scene, int f, Error *error) {
  const SavedSpec *saved = &scene->spec->fills.items[f].saved;
  const SavedHead *head = &saved->bed->head;
  FillSetup *fill = &scene->fills[f];
  if (fabs(head->voxel / scene->units.length - 1) > 1e-9)
    return FAIL_IN(error, &saved->entry, "file",
                   "%.200s has a voxel of %.10g m, and this world of %.10g m; make them equal", saved->file,
                   head->voxel, scene->units.length);
  for (int other = 0; other < f; other++)
    if (scene->spec->fills.items[other].saved.bed)
      TRY(check_apart(scene, f, other, error));
  scene->sites += head->count;
  if (scene->sites > MAX_GRAINS)
    return FAIL_IN(error, &saved->entry, NULL, "%.3g grains is over the limit of %d in a world",
                   (double)scene->sites, MAX_GRAINS);
  fill->grain_volume = head->grain_volume / (head->voxel * head->voxel * head->voxel);
  scene->world.mpm.model.has_saved = true;
  for (int grain = 0; grain < head->count; grain++)
    if (obstacle_distance(fill, site_of(saved->bed, grain), SPACING) >= GRAIN_RADIUS / 2)
      return OK;
  return FAIL_IN(error, &saved->entry, NULL, "it holds no grain: it lies in a body or another fill");
}

/* How near a surface lets a grain's centre be, if it is to carry the grain's own stress and no more. This
 * inverts normal_force, whose spring depends on the step. */
static double contact_distance(const MaterialBase *base, const Strain *strain, Vec3 normal) {
  const NormalState state = normal_state(base, strain, triple_of_vec3(normal));
  return GRAIN_RADIUS * (1.0 + state.stretch) -
         (GREATER(state.thrust, 0.0F) -
          stress_share(state, CONTACT_STIFFNESS, triple(0, 0, 0), false) * state.thrust) /
             CONTACT_STIFFNESS;
}

/* Moves a grain that a shape presses harder than its stress bears, until it only touches. Returns false if
 * its centre lies in a shape, or if there is no room for it. */
static bool project_grain(const FillSetup *fill, const MaterialBase *base, const Strain *strain, Vec3 *site) {
  const Vec3 start = *site;
  if (obstacle_distance(fill, start, SPACING) <= 0)
    return false;
  for (int pass = 0; pass < MOST_PROJECTIONS; pass++) {
    double most = 0;
    for (int i = 0; i < fill->bodies.count + fill->earlier.count; i++) {
      const PlacedShape *shape =
          i < fill->bodies.count ? &fill->bodies.items[i] : &fill->earlier.items[i - fill->bodies.count];
      const Nearest nearest = nearest_on_placed(shape, *site, SPACING);
      const double overlap =
          nearest.distance < SPACING ? contact_distance(base, strain, nearest.normal) - nearest.distance : 0;
      *site = add_scaled(*site, nearest.normal, overlap > IN_PLACE ? overlap : 0);
      most = fmax(most, overlap);
    }
    if (most < FIT_SLACK)
      return length(subtract(*site, start)) < SPACING;
  }
  return false;
}

Status seed_saved(const Scene *scene, int f, Sites *sites, Error *error) {
  const SavedBed *bed = scene->spec->fills.items[f].saved.bed;
  POOL_TRY(sites->points, sites->pool, bed->head.count, error);
  POOL_TRY(sites->saved, sites->pool, bed->head.count, error);
  for (int grain = 0; grain < bed->head.count; grain++) {
    Vec3 site = site_of(bed, grain);
    if (obstacle_distance(&scene->fills[f], site, SPACING) < SPACING) {
      const int stratum = kept_stratum(scene, f, grain, f);
      const Strain strain = strain_of(scene, stratum, &bed->grains[grain]);
      if (!project_grain(&scene->fills[f], &scene->world.mpm.model.fills[stratum].material.base, &strain,
                         &site))
        continue;
    }
    sites->saved[sites->point_count] = grain;
    add_point(sites, site);
  }
  sites->grain_volume = scene->fills[f].grain_volume;
  return OK;
}

void restore_grain(const Scene *scene, int stratum, int saved, const Layout *layout, int grain, int id) {
  const int f = scene->strata.items[stratum].fill;
  const MpmModel *mpm = &scene->world.mpm.model;
  const SavedBed *bed = scene->spec->fills.items[f].saved.bed;
  stratum = kept_stratum(scene, f, saved, stratum);
  layout->tags[grain].fill = (uint8_t)stratum;
  store_strain(layout, grain, strain_of(scene, stratum, &bed->grains[saved]));
  if (mpm->fills[stratum].material.base.opens_gaps)
    layout->tags[grain].flags =
        OVERPACKING_UNIT *
        (int)clamp(rintf(bed->grains[saved].overpacking / OVERPACKING_DILATANCY), 0, MAX_OVERPACKING);
  narrow(mpm->saved_velocities + 3 * (size_t)id,
         scale(widen(bed->grains[saved].velocity), scene->units.time / scene->units.length));
  if (mpm->state_words && strcmp(bed->head.model, model_names[scene->fills[f].material->model]) == 0)
    memcpy(layout->material_states + (size_t)grain * mpm->state_words, bed->states + saved * bed->head.words,
           LESSER(bed->head.words, mpm->state_words) * sizeof *bed->states);
}
