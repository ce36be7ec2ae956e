/* Dough, mud and other pastes: Herschel-Bulkley flow, with a von Mises yield. */
#pragma once

#include "kernels/mpm/materials/strain.h"

typedef struct {
  float strength;              /* the yield stress in shear */
  float viscosity, flow_index; /* `viscosity` is log(consistency / shear modulus^flow_index) */
} Paste;

/* An implicit viscoplastic return. The share u of the excess stress that relaxes solves u + a u^n = 1. That
 * is convex in log u, so Newton's method converges monotonically from above. */
INLINE void paste_yield(const MaterialBase *base, const Paste *constants, TrialPoint point) {
  if (point.around.pass ==
      PLAIN_PASS) /* a constant in each pass, so plain g2p2g is compiled without this code */
    return;
  ease_pressure(base, point);
  Strain *strain = point.strain;
  float root_j2 = sqrtf(second_invariant(strain->shear));
  float trial = 2 * base->shear * root_j2;
  float excess = trial - constants->strength;
  if (excess < 1e-30F)
    return;
  if (constants->viscosity > -INFINITY) {
    float n = constants->flow_index;
    float log_a = fmaf(n - 1, logarithm32(excess), constants->viscosity);
    float log_u = LESSER(-log_a / n, 0.0F);
    UNROLL
    for (int i = 0; i < 3; i++) {
      float flowed = exponential32(log_u);
      float held = exponential32(fmaf(n, log_u, log_a));
      log_u -= (flowed + held - 1) / fmaf(n, held, flowed);
    }
    excess *= exponential32(log_u);
  }
  flow_shear(strain, excess / trial, root_j2);
}

#ifndef __CUDACC__
#include "kernels/mpm/materials/setup.h"

// clang-format off
#define PASTE_KEYS(KEY) \
  KEY(paste, yield_stress, "Pa", "In shear.", REQUIRED, POSITIVE(1e10)) \
  KEY(paste, viscosity, "Pa s", "The consistency: the stress above yield at a shear rate of 1/s.", \
      .high = 1e10) \
  KEY(paste, flow_index, "", "The power of the shear rate.", .initial = 1, .low = 0.05, .high = 3)
// clang-format on

typedef struct {
  PASTE_KEYS(DECLARE_KEY)
} PasteSpec;

static inline Status paste_check(const PasteSpec *spec, const Entry *entry, Error *error) {
  (void)spec, (void)entry, (void)error;
  return OK;
}

static inline MaterialTraits paste_traits(const PasteSpec *spec, double shear_rate) {
  double viscous = spec->viscosity * exponential(spec->flow_index * logarithm(shear_rate));
  return (MaterialTraits){.flow_stress = spec->yield_stress + viscous,
                          .is_viscous = true,
                          .shares_pressure = true,
                          .eases = true};
}

static inline void paste_convert(const PasteSpec *spec, const Elasticity *elastic, MaterialUnits units,
                                 MaterialBase *base, Paste *constants) {
  base->unconfined_strength = (float)(sqrt(3) * spec->yield_stress * units.per_pascal);
  constants->strength = (float)(spec->yield_stress * units.per_pascal);
  constants->flow_index = (float)spec->flow_index;
  constants->viscosity =
      spec->viscosity > 1e-30
          ? (float)(logarithm(spec->viscosity * units.per_pascal) -
                    spec->flow_index * logarithm(shear_modulus(elastic) * units.per_pascal * units.step))
          : -INFINITY;
}
#endif
