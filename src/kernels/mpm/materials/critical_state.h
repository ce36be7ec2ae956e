/* Sand whose stiffness, strength and dilatancy follow its pressure and its void ratio: the model of Muir
 * Wood, Belkheir and Liu, with the dilatancy of Severn-Trent sand and a cap. docs/materials.md gives the
 * equations. */
#pragma once

#include "kernels/mpm/materials/soil.h"

/* Its state. */
enum {
  SAND_SHEAR,       /* the plastic shear of the band that it stands for */
  SAND_PRELOAD,     /* the greatest pressure so far, in atmospheres */
  SAND_BAND_VOLUME, /* that band's volume strain, beyond its own */
  CRITICAL_STATE_WORDS
};

typedef struct {
  float per_atmosphere;         /* pressure in atmospheres, for a unit of the kernels' stress */
  float stiffness, exponent;    /* the share of the base's moduli at one atmosphere; the power of pressure */
  float volume;                 /* 1 + the void ratio at the start */
  float critical_volume, slope; /* the critical state line: the same without pressure, and its fall */
  float ratio;                  /* deviator over pressure at the critical state */
  float peak_gain;              /* the rise of that ratio for a unit of void ratio under the line */
  float dilatancy,
      dilatancy_gain;   /* the first is for a unit of that ratio past the one at which dilation starts */
  float hardening;      /* 1 / the strain that mobilises half of the strength, on the line */
  float compaction;     /* plastic over elastic compression in first loading, on the line */
  float density_effect; /* both grow by exp(this x void ratio over the line) */
  float softening;      /* see softening_rate */
} CriticalState;

#define SAND_LEAST_PRESSURE                                                                           \
  1e-3F                      /* atmospheres, added for its stiffness, so that a free surface has some \
                              */
#define SAND_MOST_RATIO 2.7F /* a friction angle of 69 degrees */

/* What follows from a grain's pressure and void ratio, at the start of a step. */
typedef struct {
  float stiffness;   /* a share of the base's moduli */
  float volume;      /* 1 + the void ratio */
  float peak, onset; /* stress ratios: the strength, and where compaction turns to dilation */
  float looseness;   /* the factor on its plastic strains */
  float compression; /* in proportion to its elastic strain; 1 at one atmosphere */
  bool can_dilate;   /* whether the grain itself is denser than the sand can ever be loose */
} SandState;

INLINE SandState sand_state(const MaterialBase *base, const CriticalState *constants, const Strain *strain,
                            float band_volume) {
  float pressure = fmaf(confinement_of(base, strain), constants->per_atmosphere, SAND_LEAST_PRESSURE);
  float power = exponential32(constants->exponent * logarithm32(pressure));
  float compression = pressure / power;
  float own = constants->volume * exponential32(log_volume_of(base, strain));
  float volume = fmaf(constants->volume, band_volume, own);
  float critical = GREATER(fmaf(-constants->slope, compression, constants->critical_volume), 1.1F);
  float excess = volume - critical; /* Been and Jefferies's state parameter */
  float peak = LESSER(fmaf(-constants->peak_gain, excess, constants->ratio), SAND_MOST_RATIO);
  float onset = fmaf(constants->dilatancy_gain, excess, constants->ratio);
  SandState state = {LESSER(constants->stiffness * power, 1.0F),
                     volume,
                     GREATER(peak, 0.5F * constants->ratio),
                     GREATER(onset, 0.0F),
                     exponential32(constants->density_effect * LESSER(excess, 0.5F)),
                     compression,
                     own < constants->critical_volume};
  return state;
}

/* Pressure past the greatest so far compacts it. */
INLINE void compact_sand(const MaterialBase *base, const CriticalState *constants, TrialPoint point,
                         SandState sand) {
  float preload = point.state[SAND_PRELOAD];
  float excess = fmaf(pressure_of(base, point.strain), constants->per_atmosphere, -preload);
  float plastic = constants->compaction * sand.looseness;
  float rise = GREATER(excess, 0.0F) / (1 + plastic);
  point.state[SAND_PRELOAD] = preload + rise;
  flow_volume(point.strain, -plastic * rise / (constants->per_atmosphere * base->bulk));
}

/* One step of the cutting plane method, and then a radial return to the cone that this leaves. The plastic
 * shear `flow` is conjugate in work to the triaxial deviator, so dilation never takes more work than it
 * gives. */
INLINE void shear_sand(const MaterialBase *base, const CriticalState *constants, TrialPoint point,
                       SandState sand) {
  Strain *strain = point.strain;
  const float hardening = constants->hardening / (sand.looseness * sand.compression);
  const float hardened = hardening * point.state[SAND_SHEAR];
  const float unused = 1 / (1 + hardened); /* the share of the strength that is not yet mobilised */
  const float ratio = sand.peak * hardened * unused;
  const Shearing shearing = shearing_of(strain->shear, ratio);
  const float deviator = deviator_of(base, shearing);
  const float pressure = confinement_of(base, strain);
  const float dilatancy = LESSER(constants->dilatancy * (ratio - sand.onset), 0.9F * ratio);
  const float rise = sand.peak * unused * unused * hardening; /* of the ratio, for a unit of flow */
  const float fall = sand.volume * dilatancy *
                     fmaf(constants->peak_gain, hardened, constants->density_effect * ratio) * unused;
  const float band_pace = softening_pace(constants->softening, point.gradient);
  const float pace = fall > rise ? band_pace : 1; /* past the peak */
  const bool is_closed = strain->volume <= base->apex;
  /* Without pressure, a loose grain has nothing to compact it. */
  const float swelling = dilatancy > 0 ? (sand.can_dilate ? dilatancy : 0) : is_closed ? dilatancy : 0;
  const float loosening = is_closed ? 1.7320508F * point.around.overpacking : 0;
  const float elastic = 3 * base->shear * sand.stiffness * shearing.gain * shearing.gain;
  const float confining = is_closed ? base->bulk * sand.stiffness * ratio * (swelling + loosening) : 0;
  const float excess = fmaf(-ratio, pressure, deviator);
  const float plastic = fmaf(rise, pressure, GREATER(confining, -0.5F * elastic));
  const float flow = LESSER(GREATER(excess, 0.0F) / (elastic + plastic), deviator / elastic);
  dilate(base, strain, sand.stiffness, swelling * flow);
  undo_overpacking(strain, sand.stiffness, loosening * flow);
  point.state[SAND_SHEAR] += pace * flow;
  const float harder = hardening * point.state[SAND_SHEAR];
  /* A band gives its volume back as fast as it took it, or each cycle would leave the grain denser. */
  const float band = dilatancy > 0
                         ? fmaf(pace, dilatancy, -swelling) * flow
                         : GREATER((band_pace - 1) * swelling * flow, -point.state[SAND_BAND_VOLUME]);
  point.state[SAND_BAND_VOLUME] += band;
  const float strength = sand.peak * harder / (1 + harder) * confinement_of(base, strain);
  relax_shear(strain, shearing, sand.stiffness, excess > 0 ? 1 - LESSER(strength / deviator, 1.0F) : 0);
}

INLINE void critical_state_yield(const MaterialBase *base, const CriticalState *constants, TrialPoint point) {
  const SandState sand = sand_state(base, constants, point.before, point.state[SAND_BAND_VOLUME]);
  soften_predictor(base, point, sand.stiffness);
  compact_sand(base, constants, point, sand);
  shear_sand(base, constants, point, sand);
}

#ifndef __CUDACC__

// clang-format off
#define CRITICAL_STATE_KEYS(KEY) \
  SOIL_KEYS(KEY, critical_state) \
  KEY##_SHARED(critical_state, cohesion, "Pa", "Shear strength without pressure, at the critical state.", \
      .high = 1e8) \
  KEY(critical_state, reference_modulus, "Pa", \
      "Young's modulus in unloading, at 100 kPa. It follows the pressure, up to `youngs_modulus`.", \
      REQUIRED, .initial = NAN, .low = 1e3, .high = 1e13) \
  KEY(critical_state, stiffness_exponent, "", "The power of the pressure.", .initial = 0.5, .high = 0.9) \
  KEY(critical_state, critical_void_ratio, "", "At which it flows without pressure; about its loosest.", \
      REQUIRED, .initial = NAN, .low = LEAST_VOID_RATIO, .high = MOST_VOID_RATIO) \
  KEY(critical_state, critical_slope, "", "How much less that is at 100 kPa.", .initial = 0.05, .high = 10) \
  KEY(critical_state, peak_gain, "", \
      "The rise of the strongest q/p, for a unit of void ratio under the critical one.", \
      .initial = 2, .high = 100) \
  KEY(critical_state, dilatancy, "", "The rate of dilation, for a unit of q/p past its onset.", \
      .initial = 0.7, \
      .high = 3) \
  KEY(critical_state, dilatancy_gain, "", \
      "The fall of that onset, for a unit of void ratio under the critical one.", \
      .initial = 1, .high = 100) \
  KEY(critical_state, hardening_strain, "", \
      "The plastic shear that mobilises half of its strength, at 100 kPa and the critical void ratio.", \
      .initial = 0.005, \
      .low = 1e-5, .high = 1) \
  KEY(critical_state, compaction, "", \
      "Plastic over elastic compression in first loading, at that void ratio.", \
      .initial = 2, .high = 1000) \
  KEY(critical_state, density_effect, "", \
      "Those two shrink by exp(this x the void ratio under the critical one).", \
      .initial = 3, .high = 30)
// clang-format on

typedef struct {
  CRITICAL_STATE_KEYS(DECLARE_KEY)
} CriticalStateSpec;

static inline Status critical_state_check(const CriticalStateSpec *spec, const Entry *entry, Error *error) {
  if (spec->critical_slope >= spec->critical_void_ratio)
    return FAIL_IN(error, entry, "critical_slope", "%g is not under the critical_void_ratio, %g",
                   spec->critical_slope, spec->critical_void_ratio);
  return OK;
}

static inline MaterialTraits critical_state_traits(const CriticalStateSpec *spec, double shear_rate) {
  (void)shear_rate;
  double dilation = logarithm((1 + spec->critical_void_ratio) / (1 + spec->void_ratio));
  SinCos friction = sincos_degrees(spec->critical_friction_angle);
  double offset = spec->cohesion * friction.cosine / friction.sine + SAND_LEAST_PRESSURE * ATMOSPHERE;
  return (MaterialTraits){.dilation = GREATER(dilation, 0),
                          .flow_stress = spec->cohesion,
                          .shares_pressure = true,
                          .stiffening = {spec->reference_modulus, spec->stiffness_exponent, offset}};
}

static inline void critical_state_convert(const CriticalStateSpec *spec, const Elasticity *elastic,
                                          MaterialUnits units, MaterialBase *base, CriticalState *constants) {
  SinCos friction = sincos_degrees(spec->critical_friction_angle);
  convert_soil(elastic, spec->cohesion * friction.cosine / friction.sine, base);
  base->unconfined_strength =
      (float)(2 * spec->cohesion * friction.cosine / (1 - friction.sine) * units.per_pascal);
  *constants = (CriticalState){.per_atmosphere = (float)(1 / (ATMOSPHERE * units.per_pascal)),
                               .stiffness = (float)(spec->reference_modulus / elastic->youngs_modulus),
                               .exponent = (float)spec->stiffness_exponent,
                               .volume = (float)(1 + spec->void_ratio),
                               .critical_volume = (float)(1 + spec->critical_void_ratio),
                               .slope = (float)spec->critical_slope,
                               .ratio = (float)stress_ratio_of(spec->critical_friction_angle),
                               .peak_gain = (float)spec->peak_gain,
                               .dilatancy = (float)spec->dilatancy,
                               .dilatancy_gain = (float)spec->dilatancy_gain,
                               .hardening = (float)(1 / spec->hardening_strain),
                               .compaction = (float)spec->compaction,
                               .density_effect = (float)spec->density_effect,
                               .softening = (float)softening_rate(spec->shear_band, units)};
}
#endif
