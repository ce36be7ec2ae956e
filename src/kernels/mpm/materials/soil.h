/* What the critical-state models share: a void ratio, and moduli that follow the pressure.
 *
 * A grain's Strain stays its stress over MaterialBase's moduli, which are the stiffest that it can get, so
 * contact, B-bar and frames read it as any other's. A step of true strain changes it by only a share,
 * `stiffness`, of that step. The rest of the volume strain is kept in plastic_volume, so the two still add up
 * to the grain's true volume. */
#pragma once

#include "kernels/mpm/materials/cone.h"

/* The pressure from the apex, so including what the soil can hold in tension. */
INLINE float confinement_of(const MaterialBase *base, const Strain *strain) {
  return base->bulk * (base->apex - elastic_volume(base, strain));
}

/* 1 + its void ratio, over that at the start. A gap is no part of it. */
INLINE float log_volume_of(const MaterialBase *base, const Strain *strain) {
  return strain->plastic_volume + elastic_volume(base, strain);
}

/* Strain.volume, after a true elastic `change`. A gap opens and closes by the whole of its part of that. */
INLINE float volume_after(const MaterialBase *base, float volume, float stiffness, float change) {
  float gap = volume - base->apex;
  float reached = fmaf(gap > 0 ? stiffness : 1, gap, stiffness * change);
  float within = gap > 0 ? base->apex + reached : fmaf(stiffness, change, volume);
  return reached > 0 ? base->apex + reached / stiffness : within;
}

/* Turns a true elastic volume strain into a plastic one. */
INLINE void dilate(const MaterialBase *base, Strain *strain, float stiffness, float change) {
  flow_volume(strain, strain->volume - volume_after(base, strain->volume, stiffness, -change));
}

/* Compresses a grain by a true strain that the grid has not seen, so that it spreads and keeps its void
 * ratio. */
INLINE void undo_overpacking(Strain *strain, float stiffness, float change) {
  strain->volume = fmaf(-stiffness, change, strain->volume);
  strain->plastic_volume = fmaf(stiffness - 1, change, strain->plastic_volume);
}

/* Takes the elastic predictor again, at that share of the moduli. */
INLINE void soften_predictor(const MaterialBase *base, TrialPoint point, float stiffness) {
  Strain *strain = point.strain;
  float gradient[3][3];
  UNROLL
  for (int i = 0; i < 3; i++) {
    UNROLL
    for (int j = 0; j < 3; j++) {
      float spin = 0.5F * (point.gradient[i][j] - point.gradient[j][i]);
      gradient[i][j] = fmaf(stiffness, point.gradient[i][j] - spin, spin);
    }
  }
  strain->shear =
      jaumann_update(point.before->shear, (const float(*)[3])gradient, stiffness * point.third_of_trace);
  float change = strain->volume - point.before->volume;
  float volume = volume_after(base, point.before->volume, stiffness, change);
  bool has_gap = (int)(volume > base->apex) & (int)(point.before->volume > base->apex);
  flow_volume(strain, has_gap ? 0 : strain->volume - volume);
}

/* An elastic shear, as the soil's laws measure it. */
typedef struct {
  float root_j2;
  float
      gain; /* the deviator of the triaxial compression that is as near to yield, over its own; at least 1 */
} Shearing;

/* On the cone of Matsuoka and Nakai that has this ratio of deviator to pressure in triaxial compression. */
INLINE Shearing shearing_of(Deviator shear, float ratio) {
  float j2 = GREATER(second_invariant(shear), 1e-24F); /* or its cube would underflow */
  float root_j2 = sqrtf(j2);
  float lode = 2.5980762F * determinant(shear) / (j2 * root_j2);
  float root = sqrtf(fmaf(ratio, ratio + 3, 9));
  Shearing shearing = {root_j2, root * trisect(lode * lode_share(1.7320508F * ratio / root)) * 0.19245009F};
  return shearing;
}

/* That triaxial deviator. 3.4641 is 2 sqrt(3). */
INLINE float deviator_of(const MaterialBase *base, Shearing shearing) {
  return 3.4641016F * base->shear * shearing.root_j2 * shearing.gain;
}

/* How much faster than its strain a grain softens. Only a shear band is as thick as the grid makes it, and a
 * band's velocity gradient has rank one. So the whole `softening` holds for that, and none for flow that has
 * two equal singular values, as in a triaxial test. The sum of squared minors measures the second. */
INLINE float softening_pace(float softening, const float gradient[3][3]) {
  float squares = 1e-18F; /* or, at rest, the minors' squares would underflow */
  float minors = 1e-36F;
  UNROLL
  for (int i = 0; i < 3; i++) {
    const float *next = gradient[(i + 1) % 3];
    const float *last = gradient[(i + 2) % 3];
    UNROLL
    for (int j = 0; j < 3; j++) {
      const float minor = fmaf(next[(j + 1) % 3], last[(j + 2) % 3], -next[(j + 2) % 3] * last[(j + 1) % 3]);
      minors = fmaf(minor, minor, minors);
      squares = fmaf(gradient[i][j], gradient[i][j], squares);
    }
  }
  return fmaf(softening - 1, GREATER(1 - 2 * sqrtf(minors) / squares, 0.0F), 1);
}

/* Turns a share of the shear into plastic strain, whose true size it returns. */
INLINE float relax_shear(Strain *strain, Shearing shearing, float stiffness, float share) {
  float flow = 1.1547005F * share * shearing.root_j2 / stiffness;
  strain->shear = deviator_scaled(strain->shear, 1 - share);
  strain->plastic_strain += flow;
  return flow;
}

#ifndef __CUDACC__
#include "kernels/mpm/materials/setup.h"

#define BAND_VOXELS 2.0 /* the thickness of the thinnest shear band that the grid can form */

// clang-format off
#define SOIL_KEYS(KEY, model) \
  KEY##_SHARED(model, void_ratio, "", "At the start, without stress.", REQUIRED, .initial = NAN, \
      .low = LEAST_VOID_RATIO, .high = MOST_VOID_RATIO) \
  KEY##_SHARED(model, grain_density, "kg m-3", \
      "If a job changes only one of a preset's `void_ratio` and `density`, this gives the other.", \
      .initial = 2650, .low = 0.1, .high = 1e5) \
  KEY##_SHARED(model, critical_friction_angle, "degree", \
      "Where it flows at constant volume, in a triaxial test.", \
      REQUIRED, .initial = NAN, .low = 5, .high = 60) \
  KEY##_SHARED(model, shear_band, "m", \
      "The thickness of a real shear band. It softens as one of these, at any voxel.", \
      .initial = 0.003, .low = 1e-6, .high = 10)
// clang-format on

/* Deviator over pressure in triaxial compression. */
static inline double stress_ratio_of(double friction_angle) {
  double sine = sincos_degrees(friction_angle).sine;
  return 6 * sine / (3 - sine);
}

/* The softening_pace at which a band on the grid takes the same slip as a real one (Pietruszczak and Mroz's
 * scaling). A lone point forms no band. */
static inline double softening_rate(double shear_band, MaterialUnits units) {
  return units.voxel > 0 ? BAND_VOXELS * units.voxel / shear_band : 1;
}

/* What both models set in the base. `tension` is in Pa. */
static inline void convert_soil(const Elasticity *elastic, double tension, MaterialBase *base) {
  base->apex = (float)(tension / bulk_modulus(elastic));
  base->swells = true;
  base->opens_gaps = true;
}
#endif
