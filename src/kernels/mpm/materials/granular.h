/* Sand and soil: Matsuoka and Nakai's or Mohr and Coulomb's cone, with dilatancy, a hardening cap and the
 * mu(I) law. */
#pragma once

#include "kernels/mpm/materials/cone.h"

typedef struct {
  float friction;                  /* shear stress over pressure, in simple shear */
  float strength;                  /* in simple shear, at zero pressure */
  float dilatancy, dilation_limit; /* the sine of the dilatancy angle; the plastic volume strain at its end */
  float cap, hardening;            /* the cap is a pressure, and infinite if there is none */
  float friction_rise, inertia;    /* mu(I): half the rise is reached at pressure = inertia x shear rate^2 */
  float sine;                      /* of the friction angle */
} Granular;

/* The return mapping to the cap, which hardens as the material compacts. */
INLINE void return_to_cap(const MaterialBase *base, const Granular *constants, Strain *strain) {
  float pressure = pressure_of(base, strain);
  if (pressure <= constants->cap)
    return;
  float cap = constants->cap * exponential32(constants->hardening * GREATER(-strain->plastic_volume, 0.0F));
  if (pressure > cap)
    flow_volume(strain, (cap - pressure) / fmaf(constants->hardening, cap, base->bulk));
}

/* The mu(I) law of Jop, Forterre and Pouliquen (2006). */
INLINE float mu_of_i(const MaterialBase *base, const Granular *constants, const Strain *strain,
                     const float gradient[3][3], float third_of_trace) {
  const Deviator none = {0, 0, 0, 0, 0};
  Deviator stretching = jaumann_update(none, gradient, third_of_trace);
  float fast = sqrtf(4 * constants->inertia * second_invariant(stretching));
  float pressure = pressure_of(base, strain);
  float share = pressure > 0 ? fast / (fast + sqrtf(pressure)) : 0;
  return fmaf(constants->friction_rise, share, constants->friction);
}

/* A plastic flow that would take all of a grain's elastic shear. */
typedef struct {
  Principals shear;
  float multiplier;          /* in plane strain, half of the difference of its principal strains */
  float dilation, loosening; /* its volume strains: the plastic one, and the one that undoes overpacking */
  float share;               /* of it that brings the stress back to the cone */
} ConeFlow;

/* Its dilation is normal in its work to the Mohr-Coulomb cone that has the dilatancy angle, so it never does
 * more work than the shear gives. */
INLINE ConeFlow flow_to_cone(const MaterialBase *base, const Granular *constants, const Strain *strain,
                             float friction, float dilatancy, float overpacking) {
  const float j2 = second_invariant(strain->shear);
  const float radius = sqrtf(j2 * (1.0F / 3));
  const float lode = 1.5F * determinant(strain->shear) / (j2 * radius);
  /* Matsuoka and Nakai's demand is 2 G `major`, at a smaller Lode angle; see cone.h. */
  const float major = radius * trisect(base->is_rounded ? lode * lode_share(friction) : lode);
  const float minor = -radius * trisect(-lode);
  const float demand = base->shear * fmaf(major + minor, base->is_rounded ? 1 : friction, major - minor);
  /* A gap counts as tension here, so that sand which dilates into its gap bears a load again. */
  const float excess = demand - fmaf(-base->bulk * strain->volume, friction, constants->strength);
  ConeFlow flow = {{base->swells ? radius * trisect(lode) : 0, minor, j2}, 0, 0, 0, 0};
  if (base->swells) {
    flow.multiplier = 2 * j2 / fmaf(flow.shear.major + minor, dilatancy, flow.shear.major - minor);
    flow.dilation = 2 * dilatancy * flow.multiplier;
  }
  flow.loosening = strain->volume <= base->apex ? overpacking * (major - minor + fabsf(major + minor)) : 0;
  const float whole = fmaf((flow.dilation + flow.loosening) * base->bulk, friction, demand);
  /* A GPU is slow to divide zero. */
  const float share = (excess > 0 ? LESSER(excess, whole) : whole) / whole;
  flow.share = excess > 0 ? share : 0;
  return flow;
}

/* Turns the shear towards a corner of the cone, as the share `association` of the flow does that is normal to
 * Mohr and Coulomb's faces. A radial return alone would leave the middle stress too high, and a round footing
 * would bear half of what associated flow gives. Principal strains that would cross meet, as by Koiter's
 * rule. */
INLINE Deviator turn_to_corner(Deviator shear, ConeFlow flow, float sine, float association) {
  const Principals trial = flow.shear;
  const float normal = association * flow.share * flow.multiplier;
  const float along = fmaf(trial.major + trial.minor, sine, trial.major - trial.minor) / (2 * trial.j2);
  const float kept = fmaf(normal, along, GREATER(1 - flow.share, 1e-3F));
  const float major = fmaf(kept, trial.major, -normal * fmaf(sine, 1.0F / 3, 1));
  const float minor = fmaf(kept, trial.minor, -normal * fmaf(sine, 1.0F / 3, -1));
  return projected_on(shear, trial, GREATER(major, -0.5F * minor), LESSER(minor, -0.5F * major));
}

/* `overpacking` is an extra dilatancy for sand that lies too densely, and adds no plastic volume. */
INLINE void return_to_cone(const MaterialBase *base, const Granular *constants, Strain *strain,
                           float friction, float overpacking) {
  if (base->swells)
    return_to_cap(base, constants, strain);
  if (second_invariant(strain->shear) < 1e-24F) /* its cube would underflow */
    return;
  const float dilatancy =
      base->swells && strain->plastic_volume < constants->dilation_limit ? constants->dilatancy : 0;
  ConeFlow flow = flow_to_cone(base, constants, strain, friction, dilatancy, overpacking);
  if (base->swells && flow.share * flow.dilation > 0) {
    strain->shear = turn_to_corner(strain->shear, flow, constants->sine, dilatancy / constants->sine);
    flow = flow_to_cone(base, constants, strain, friction, dilatancy, overpacking);
  }
  flow_shear(strain, flow.share, sqrtf(flow.shear.j2 * (1.0F / 3)) * 1.7320508F);
  flow_volume(strain, flow.share * flow.dilation);
  strain->volume -= flow.share * flow.loosening;
}

INLINE void granular_yield(const MaterialBase *base, const Granular *constants, TrialPoint point) {
  float friction = point.around.pass != PLAIN_PASS && constants->inertia > 0
                       ? mu_of_i(base, constants, point.strain, point.gradient, point.third_of_trace)
                       : constants->friction;
  return_to_cone(base, constants, point.strain, friction, point.around.overpacking);
  ease_pressure(base, point);
}

#ifndef __CUDACC__
#include "kernels/mpm/materials/setup.h"

// clang-format off
#define GRANULAR_KEYS(KEY) \
  KEY##_CHOICE(granular, yield_surface, \
      "They agree in a triaxial test. In plane strain, the first is stronger, as real sand is.", \
      "matsuoka_nakai", "mohr_coulomb") \
  KEY(granular, friction_angle, "degree", "As a triaxial test gives it.", REQUIRED, POSITIVE(80)) \
  KEY##_SHARED(granular, cohesion, "Pa", "Shear strength without pressure.", .high = 1e10) \
  KEY(granular, dilatancy_angle, "degree", "At most the friction angle.", .high = 80) \
  KEY(granular, dilatancy_limit, "", "The plastic volume strain at which dilation ends.", .initial = 0.15, \
      .high = 1) \
  KEY(granular, cap_pressure, "Pa", \
      "The mean pressure at which it starts to compact; by default, it never does.", ABOVE_LOW, \
      POSITIVE(1e13)) \
  KEY(granular, hardening, "", "The cap grows by exp(`hardening` x plastic volume loss).", .high = 1e4) \
  KEY(granular, grain_diameter, "m", \
      "Of the real grains. With it, friction rises in fast flow, by the mu(I) law.", ABOVE_LOW, POSITIVE(1)) \
  KEY##_SHARED(granular, grain_density, "kg m-3", "Of the real grains, for that law.", .initial = 2650, \
      .low = 0.1, \
      .high = 1e5) \
  KEY(granular, friction_rise, "", "The most that it adds to shear stress over pressure.", \
      .initial = 0.26, .high = 1) \
  KEY(granular, inertial_number, "", "The I at which it adds half of that.", .initial = 0.279, .low = 1e-3, \
      .high = 100) \
  KEY(granular, modulus_cap, "", \
      "For speed, it is softer than `youngs_modulus`, but at least so many times its greatest pressure.", \
      .initial = NAN, .low = 10, .high = 1e9)
// clang-format on

enum { MATSUOKA_NAKAI, MOHR_COULOMB };

typedef struct {
  GRANULAR_KEYS(DECLARE_KEY)
} GranularSpec;

/* A soil that can stretch by this volume strain holds together as a paste does, and opens no gaps. */
#define STRETCH_OF_CLAY 0.005F

static inline bool has_inertia(const GranularSpec *spec) { return spec->grain_diameter > 0; }

static inline bool can_swell(const GranularSpec *spec) {
  return spec->dilatancy_angle > 0 || spec->cap_pressure > 0;
}

static inline Status granular_check(const GranularSpec *spec, const Entry *entry, Error *error) {
  if (spec->dilatancy_angle > spec->friction_angle)
    return FAIL_IN(error, entry, "dilatancy_angle", "%g degrees is above the friction_angle, %g",
                   spec->dilatancy_angle, spec->friction_angle);
  if (spec->hardening > 0 && isnan(spec->cap_pressure))
    return FAIL_IN(error, entry, "hardening", "it needs a 'cap_pressure'");
  const char *const of_inertia[] = {"grain_density", "friction_rise", "inertial_number"};
  for (int i = 0; i < COUNT_OF(of_inertia); i++)
    if (has_key(entry, of_inertia[i]) && !has_inertia(spec))
      return FAIL_IN(error, entry, of_inertia[i], "it needs a 'grain_diameter'");
  if (has_inertia(spec) && sincos_degrees(spec->friction_angle).sine + spec->friction_rise >= 1)
    return FAIL_IN(error, entry, "friction_rise",
                   "%g takes the sine of the friction_angle, %g degrees, to 1 or more; lower it",
                   spec->friction_rise, spec->friction_angle);
  return OK;
}

static inline MaterialTraits granular_traits(const GranularSpec *spec, double shear_rate) {
  (void)shear_rate;
  return (MaterialTraits){
      .dilation = spec->dilatancy_angle > 0 ? spec->dilatancy_limit : 0,
      .flow_stress = spec->cohesion,
      .least_opening = has_inertia(spec) ? 3 * spec->grain_diameter : 0,
      .is_viscous = has_inertia(spec) || spec->modulus_cap > 0 || can_swell(spec),
      .shares_pressure = true,
      .eases = true,
      .stiffening = {.modulus = spec->modulus_cap > 0 ? spec->modulus_cap * ATMOSPHERE : 0,
                     .exponent = 1,
                     .is_cap = spec->modulus_cap > 0}};
}

static inline void granular_convert(const GranularSpec *spec, const Elasticity *elastic, MaterialUnits units,
                                    MaterialBase *base, Granular *constants) {
  SinCos friction = sincos_degrees(spec->friction_angle);
  double strength = spec->cohesion * friction.cosine;
  /* Just short of the apex, so that rounding leaves no strength below zero. */
  base->apex =
      strength > 0 ? (float)LESSER(0.9999 * strength / (friction.sine * bulk_modulus(elastic)), 1e30) : 0;
  base->swells = can_swell(spec);
  base->opens_gaps = base->apex < STRETCH_OF_CLAY;
  base->is_rounded = spec->yield_surface == MATSUOKA_NAKAI;
  double gain = base->is_rounded ? gain_in_simple_shear(friction.sine) : 1;
  base->unconfined_strength = (float)(2 * strength / (1 - friction.sine) * units.per_pascal);
  constants->friction = (float)(gain * friction.sine);
  constants->sine = (float)friction.sine;
  constants->strength = (float)(gain * strength * units.per_pascal);
  constants->dilatancy = (float)sincos_degrees(spec->dilatancy_angle).sine;
  constants->dilation_limit = (float)spec->dilatancy_limit;
  constants->cap = isnan(spec->cap_pressure) ? INFINITY : (float)(spec->cap_pressure * units.per_pascal);
  constants->hardening = (float)spec->hardening;
  if (has_inertia(spec)) {
    double speed = spec->grain_diameter / (spec->inertial_number * units.step);
    constants->friction_rise = (float)spec->friction_rise;
    constants->inertia = (float)LESSER(spec->grain_density * speed * speed * units.per_pascal, 1e30);
  }
}
#endif
