/* Clay and snow: Roscoe and Burland's Modified Cam-Clay, drained. docs/materials.md gives the equations. */
#pragma once

#include "kernels/mpm/materials/soil.h"

/* Its state. */
enum {
  CLAY_GROWTH,    /* the logarithm of the ellipse's size, over that at the start */
  CLAY_BAND_LOSS, /* how much of that it has lost as a band, beyond what its own dilation takes */
  CAM_CLAY_WORDS
};

typedef struct {
  float radius;    /* half of the ellipse's length along the pressure, at the start */
  float ratio;     /* M: deviator over pressure at the critical state */
  float volume;    /* 1 + the void ratio at the start */
  float swelling;  /* 1 / (kappa x the base's bulk modulus) */
  float hardening; /* 1 / (lambda - kappa) */
  float softening; /* see softening_rate */
  float dilation_limit;
} CamClay;

#define CLAY_LEAST_PRESSURE 0.1F /* of the ellipse's radius: under it, the stiffness falls no further */
#define CLAY_LEAST_GROWTH \
  (-3.0F)                     /* at a twentieth of its first size, it has fallen apart and dilates no more */
#define CLAY_LEAST_VOIDS 0.1F /* under this void ratio, it locks */

/* A trial stress, from the middle of the ellipse, in units of the radius and scaled to make that a circle. */
typedef struct {
  float along, across;
  float bulk, shear; /* how fast each relaxes */
  float growth;      /* how fast the radius follows the first, whose `bulk` includes this */
} EllipseTrial;

/* The plastic multiplier of the implicit return, by Newton's method on radius / distance, which is nearly
 * linear in it. */
INLINE float ellipse_multiplier(EllipseTrial trial) {
  float multiplier = 0;
  UNROLL
  for (int i = 0; i < 3; i++) {
    float a = 1 / fmaf(trial.bulk, multiplier, 1);
    float b = 1 / fmaf(trial.shear, multiplier, 1);
    float x = trial.along * a;
    float y = trial.across * b;
    float squared = GREATER(fmaf(x, x, y * y), 1e-6F);
    float radius = fmaf(trial.growth * multiplier, x, 1);
    float slope =
        fmaf(radius / squared, fmaf(trial.bulk * a, x * x, trial.shear * b * y * y), trial.growth * x * a);
    multiplier += GREATER(sqrtf(squared) - radius, 0.0F) / GREATER(slope, 1e-3F);
  }
  return multiplier;
}

/* Changes the ellipse's size. The return took the radius to rise by the share `rise`. A band regains its loss
 * as fast as it took it, or each cycle of softening and hardening would leave the clay denser. */
INLINE void grow_ellipse(const CamClay *constants, TrialPoint point, float rise) {
  const float own = rise < 0.1F ? rise : 0.1F + logarithm32(0.9F + GREATER(rise, 0.0F));
  const float before = point.state[CLAY_GROWTH];
  const float band =
      LESSER((softening_pace(constants->softening, point.gradient) - 1) * own, point.state[CLAY_BAND_LOSS]);
  const float room = LESSER(CLAY_LEAST_GROWTH - before - own, 0.0F);
  point.state[CLAY_GROWTH] = GREATER(before + own + band, CLAY_LEAST_GROWTH);
  point.state[CLAY_BAND_LOSS] -= GREATER(band, room);
}

/* Adds the second order of the step's change of pressure, over which the stiffness changed too. Without it,
 * each vibration would lose pressure, and the clay would shrink. */
INLINE void follow_swelling_line(const MaterialBase *base, TrialPoint point, float pressure) {
  const float change = confinement_of(base, point.strain) - pressure;
  const float rise = LESSER(change * change / (2 * pressure), fabsf(change) / 2);
  flow_volume(point.strain, point.strain->volume <= base->apex ? rise / base->bulk : 0);
}

/* Hardening is implicit. Softening follows a step later, since it can be steeper than the elasticity. */
INLINE void cam_clay_yield(const MaterialBase *base, const CamClay *constants, TrialPoint point) {
  Strain *strain = point.strain;
  const float grown = point.state[CLAY_GROWTH];
  const float radius = constants->radius * exponential32(grown);
  const float volume = constants->volume * exponential32(log_volume_of(base, point.before));
  const float pressure = GREATER(confinement_of(base, point.before), CLAY_LEAST_PRESSURE * radius);
  const float stiffness = LESSER(constants->swelling * volume * pressure, 1.0F);
  soften_predictor(base, point, stiffness);
  const Shearing shearing = shearing_of(strain->shear, constants->ratio);
  const float along = confinement_of(base, strain) / radius - 1;
  const float across = deviator_of(base, shearing) / (constants->ratio * radius);
  const float voids = GREATER(LESSER((volume - 1) * (1 / CLAY_LEAST_VOIDS), 1.0F), 0.01F);
  const float hardening = constants->hardening * volume / voids;
  const float growth = along > 0 ? hardening : 0;
  const float gain = shearing.gain / constants->ratio;
  const EllipseTrial trial = {along, across, fmaf(stiffness, base->bulk / radius, growth),
                              3 * stiffness * base->shear / radius * gain * gain, growth};
  const float multiplier = ellipse_multiplier(trial);
  const bool is_closed = strain->volume <= base->apex;
  const float compaction = is_closed ? multiplier * along / fmaf(trial.bulk, multiplier, 1) : 0;
  grow_ellipse(constants, point, hardening * compaction);
  /* A grain that has a gap, or has fallen apart, flows at constant volume. */
  const bool is_whole =
      (int)(grown > CLAY_LEAST_GROWTH) & (int)(strain->plastic_volume < constants->dilation_limit);
  const bool is_normal = (int)is_closed & ((int)(along > 0) | (int)is_whole);
  dilate(base, strain, stiffness, is_normal ? -compaction : 0);
  const float radial = LESSER(sqrtf(GREATER(fmaf(-along, along, 1), 0.0F)) / across, 1.0F);
  const float flow = relax_shear(strain, shearing, stiffness,
                                 1 - (is_normal ? 1 / fmaf(trial.shear, multiplier, 1) : radial));
  if (stiffness < 1 && pressure > CLAY_LEAST_PRESSURE * radius)
    follow_swelling_line(base, point, pressure);
  undo_overpacking(strain, stiffness, is_closed ? 1.7320508F * point.around.overpacking * flow : 0);
}

#ifndef __CUDACC__

// clang-format off
#define CAM_CLAY_KEYS(KEY) \
  SOIL_KEYS(KEY, cam_clay) \
  KEY(cam_clay, preconsolidation, "Pa", "The mean pressure at which it starts to compact.", REQUIRED, \
      .initial = NAN, .low = 1, .high = 1e10) \
  KEY(cam_clay, lambda, "", \
      "The fall of the void ratio with the natural logarithm of pressure, in first loading.", \
      REQUIRED, .initial = NAN, .low = 1e-3, .high = 10) \
  KEY(cam_clay, kappa, "", \
      "The same in unloading. So its stiffness follows the pressure, up to `youngs_modulus`.", \
      REQUIRED, .initial = NAN, .low = 1e-6, .high = 10) \
  KEY(cam_clay, tensile_strength, "Pa", "The mean tension at the ellipse's other end.", .high = 1e10)
// clang-format on

typedef struct {
  CAM_CLAY_KEYS(DECLARE_KEY)
} CamClaySpec;

static inline Status cam_clay_check(const CamClaySpec *spec, const Entry *entry, Error *error) {
  if (spec->kappa >= spec->lambda)
    return FAIL_IN(error, entry, "kappa", "%g is not under lambda, %g", spec->kappa, spec->lambda);
  return OK;
}

static inline MaterialTraits cam_clay_traits(const CamClaySpec *spec, double shear_rate) {
  (void)shear_rate;
  double dilation = -CLAY_LEAST_GROWTH * (spec->lambda - spec->kappa) / (1 + spec->void_ratio);
  double bulk = (1 + spec->void_ratio) * exponential(dilation) * ATMOSPHERE / spec->kappa;
  double offset =
      spec->tensile_strength + CLAY_LEAST_PRESSURE * (spec->preconsolidation + spec->tensile_strength) / 2;
  return (MaterialTraits){.dilation = dilation,
                          .flow_stress = spec->tensile_strength,
                          .shares_pressure = true,
                          .stiffening = {.modulus = bulk, .exponent = 1, .offset = offset, .is_bulk = true}};
}

/* Where the path of an unconfined test, whose deviator is thrice its pressure, meets the ellipse. In Pa. */
static inline double unconfined_strength_of(const CamClaySpec *spec) {
  const double ratio = stress_ratio_of(spec->critical_friction_angle);
  const double steepness = 1 + 9 / (ratio * ratio);
  const double middle = (spec->preconsolidation - spec->tensile_strength) / 2;
  return 3 * (middle + sqrt(middle * middle + steepness * spec->preconsolidation * spec->tensile_strength)) /
         steepness;
}

static inline void cam_clay_convert(const CamClaySpec *spec, const Elasticity *elastic, MaterialUnits units,
                                    MaterialBase *base, CamClay *constants) {
  convert_soil(elastic, spec->tensile_strength, base);
  base->rebounds = true;
  base->unconfined_strength = (float)(unconfined_strength_of(spec) * units.per_pascal);
  *constants =
      (CamClay){.radius = (float)((spec->preconsolidation + spec->tensile_strength) / 2 * units.per_pascal),
                .ratio = (float)stress_ratio_of(spec->critical_friction_angle),
                .volume = (float)(1 + spec->void_ratio),
                .swelling = (float)(1 / (spec->kappa * base->bulk)),
                .hardening = (float)(1 / (spec->lambda - spec->kappa)),
                .softening = (float)softening_rate(spec->shear_band, units),
                .dilation_limit = (float)cam_clay_traits(spec, 1).dilation};
}
#endif
