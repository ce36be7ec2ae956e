/* Converts materials to the kernels' units. Each material model's own code is in kernels/mpm/materials/. */
#include "model/materials.h"

#include "model/solid.h"
#include "model/stages.h"
#include "model/stiffening.h"

#define DAMPING_SHARE \
  0.2                   /* the least damping time, as a fraction of the stable step, whatever step is taken */
#define WIDEST_SEAM 0.1 /* voxels: a narrower gap between bodies is taken to be closed */
#define TREND_CROSSINGS 3    /* of a fill by a shear wave: longer than its slowest vibration on a support */
#define MAX_COMPLIANCE 65536 /* that of the softest material with B-bar */

#define TRAITS_IF_OWN(name, ...)       \
  if (material->model == MODEL_##name) \
    traits = name##_traits(&completed.name, shear_rate);
#define CHECK_IF_OWN(name, ...)        \
  if (material->model == MODEL_##name) \
    TRY(name##_check(&completed.name, &material->entry, error));
#define CONVERT_IF_OWN(name, ...)  \
  if (spec->model == MODEL_##name) \
    name##_convert(&spec->name, elastic, converted, &material.base, &material.own.name);
#define COPY_KEY(...)
#define COPY_KEY_CHOICE(...)
#define COPY_KEY_SHARED(model, name, ...) completed.model.name = completed.shared.name;
#define COPY_KEYS(name, Name, KEYS, ...) KEYS(COPY_KEY)
#define STATE_WORDS(name, Name, KEYS, words) words,

static const int state_words[] = {MATERIALS(STATE_WORDS)};

static bool has_voids(const MaterialSpec *material) { return material->shared.void_ratio > 0; }

MaterialSpec completed_material(const MaterialSpec *material) {
  MaterialSpec completed = *material;
  const bool has_density = has_key(&material->entry, "density");
  const bool has_ratio = has_key(&material->entry, "void_ratio");
  if (has_voids(material) && !(has_density && has_ratio) &&
      (has_density || has_ratio || has_key(&material->entry, "grain_density"))) {
    if (has_density)
      completed.shared.void_ratio = material->shared.grain_density / material->elasticity.density - 1;
    else
      completed.elasticity.density = material->shared.grain_density / (1 + material->shared.void_ratio);
  }
  MATERIALS(COPY_KEYS)
  return completed;
}

MaterialTraits material_traits(const MaterialSpec *material, double shear_rate) {
  const MaterialSpec completed = completed_material(material);
  MaterialTraits traits = {0};
  MATERIALS(TRAITS_IF_OWN)
  return traits;
}

Status check_material(const MaterialSpec *material, Error *error) {
  const MaterialSpec completed = completed_material(material);
  const double void_ratio = completed.shared.void_ratio;
  if (has_voids(material) && (void_ratio < LEAST_VOID_RATIO || void_ratio > MOST_VOID_RATIO))
    return FAIL_IN(
        error, &material->entry, "density",
        "with a grain_density of %g kg m-3, %g gives a void ratio of %.3g; it must be from %g to %g",
        material->shared.grain_density, material->elasticity.density, void_ratio, LEAST_VOID_RATIO,
        MOST_VOID_RATIO);
  MATERIALS(CHECK_IF_OWN)
  return OK;
}

static double lone_modulus(const Elasticity *elastic) { return 3 * bulk_modulus(elastic); }

double easing_gain(const MaterialSpec *material) {
  const Elasticity *elastic = &material->elasticity;
  const double bulk = bulk_modulus(elastic);
  /* B-bar shares a contact's squeeze of a grain a step late, which feeds the modes of little shear. */
  const double modulus = fmax(elastic->youngs_modulus, bulk * bulk / (1.6 * shear_modulus(elastic)));
  return material_traits(material, 1).eases ? sqrt(fmax(lone_modulus(elastic) / modulus, 1)) : 1;
}

double critical_step(const MaterialSpec *material, double voxel) {
  const MaterialSpec completed = completed_material(material);
  const Elasticity *elastic = &completed.elasticity;
  MaterialTraits traits = material_traits(&completed, 1);
  double step = voxel * sqrt(elastic->density / (lone_modulus(elastic) * exponential(traits.dilation))) *
                easing_gain(material);
  double with_damping = step * step / (sqrt(step * step + traits.damping * traits.damping) + traits.damping);
  /* Callers multiply by a share that allows for the default damping; with_damping needs no such margin. */
  return LESSER(step, with_damping / LARGEST_STEP_SHARE);
}

/* Of a completed material; without mass, damping or B-bar. */
static Material converted_material(const MaterialSpec *spec, MaterialUnits converted) {
  const Elasticity *elastic = &spec->elasticity;
  Material material = {{.model = spec->model,
                        .shear = (float)(shear_modulus(elastic) * converted.per_pascal),
                        .bulk = (float)(bulk_modulus(elastic) * converted.per_pascal),
                        .apex = INFINITY}};
  MATERIALS(CONVERT_IF_OWN)
  return material;
}

Status lone_material(const MaterialSpec *spec, MaterialUnits units, Material *material, Error *error) {
  const MaterialSpec completed = completed_material(spec);
  TRY(check_material(spec, error));
  *material = converted_material(&completed, units);
  return OK;
}

static MaterialSpec present_material(const Stratum *stratum) {
  MaterialSpec present = *stratum->material;
  present.elasticity.youngs_modulus = stratum->modulus;
  return present;
}

/* `least_bulk` is the lowest bulk modulus among the materials that share a cell's pressure (B-bar). */
static Material material_of(const Scene *scene, const Stratum *stratum, double least_bulk) {
  const MaterialSpec spec = present_material(stratum);
  const Units units = scene->units;
  const MaterialTraits traits = material_traits(&spec, 1);
  const double volume = starting_volume(units, &scene->fills[stratum->fill]);
  const MaterialUnits converted = {volume * units.time * units.time /
                                       (units.mass * units.length * units.length),
                                   units.time, units.length};
  Material material = converted_material(&spec, converted);
  const double per_pascal = -1 / bulk_modulus(&spec.elasticity);
  material.base.stiffening_volume =
      (float)(per_pascal * pressure_limit(scene, stratum->material, scene->stiffness_step));
  material.base.calm_volume =
      (float)(per_pascal * pressure_limit(scene, stratum->material, 2 * scene->stiffness_step) / 2);
  material.base.mass = (float)(spec.elasticity.density * volume / units.mass);
  material.base.damping = (float)(GREATER(DAMPING_SHARE * scene->stable_step, traits.damping) / units.time);
  material.base.fineness =
      scene->fills[stratum->fill].grain_volume < NOMINAL_VOLUME / 2 ? 1.5F : 1; /* 27 to a voxel */
  material.base.eases = traits.eases;
  if (traits.shares_pressure)
    material.base.compliance = (float)ceil(MAX_COMPLIANCE * least_bulk / bulk_modulus(&spec.elasticity));
  return material;
}

void weigh_grains(Scene *scene) {
  const Stratum *strata = scene->strata.items;
  double least_bulk = INFINITY;
  for (int s = 0; s < scene->strata.count; s++) {
    const MaterialSpec spec = present_material(&strata[s]);
    if (material_traits(&spec, 1).shares_pressure)
      least_bulk = LESSER(least_bulk, bulk_modulus(&spec.elasticity));
  }
  for (int s = 0; s < scene->strata.count; s++) {
    const FillSetup *setup = &scene->fills[strata[s].fill];
    Fill *fill = &scene->world.mpm.model.fills[s];
    fill->material = material_of(scene, &strata[s], least_bulk);
    fill->volume = (float)(setup->grain_volume / NOMINAL_VOLUME);
    fill->weight = (float)(strata[s].material->elasticity.density / setup->material->elasticity.density);
  }
}

void plan_materials(Scene *scene, double stable_step, Pool *pool) {
  MpmModel *mpm = &scene->world.mpm.model;
  Units *units = &scene->units;
  Stratum *strata = scene->strata.items;
  scene->stable_step = stable_step;
  mpm->modulus_share = 1;
  units->mass = mpm->fill_count ? 0 : 1000 * (units->length * units->length * units->length * NOMINAL_VOLUME);
  for (int s = 0; s < scene->strata.count; s++) {
    const MaterialSpec *spec = strata[s].material;
    strata[s].modulus = modulus_at_step(scene, spec, scene->stiffness_step);
    if (material_traits(spec, 1).stiffening.is_cap)
      mpm->modulus_share = fmin(mpm->modulus_share, strata[s].modulus / spec->elasticity.youngs_modulus);
    mpm->is_viscous |= material_traits(spec, 1).is_viscous || state_words[spec->model] > 0;
    mpm->state_words = GREATER(mpm->state_words, state_words[spec->model]);
    units->mass =
        fmax(units->mass, spec->elasticity.density * starting_volume(*units, &scene->fills[strata[s].fill]));
  }
  mpm->fills = POOL_NEW(pool, Fill, scene->strata.count);
  weigh_grains(scene);
  for (int s = 0; s < scene->strata.count; s++) {
    Fill *fill = &mpm->fills[s];
    const int f = fill->owner = strata[s].fill;
    fill->least_opening =
        (float)fmax(WIDEST_SEAM, material_traits(strata[s].material, 1).least_opening / units->length);
    fill->trend_period = (float)(TREND_CROSSINGS * bounds_size(scene->fills[f].room)) /
                         sqrtf(fill->material.base.shear / fill->material.base.mass);
    fill->centre = scene->fills[f].pose.position;
    narrow(fill->velocity, scale(scene->spec->fills.items[f].velocity, units->time / units->length));
    mpm->has_elastic |= fill->material.base.is_elastic;
    mpm->eases |= fill->material.base.eases;
    mpm->tracks_packing |= !fill->material.base.is_elastic;
    mpm->has_paste |= !fill->material.base.is_elastic && !fill->material.base.opens_gaps;
    mpm->is_viscous |= mpm->has_paste;
  }
}
