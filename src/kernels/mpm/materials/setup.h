/* The host's side of a material: what it needs to check the keys, choose a step and convert units. */
#pragma once

#include "base/entry.h"
#include "kernels/mpm/materials/strain.h"

#define LEAST_VOID_RATIO 0.15
#define MOST_VOID_RATIO 30.0

/* The keys that every material has, in SI units. */
typedef struct {
  double density, youngs_modulus, poisson_ratio;
} Elasticity;

#define ATMOSPHERE 1e5 /* Pa: the reference pressure */

/* The modulus that a material needs at the pressure p is at most modulus ((p + offset) /
 * ATMOSPHERE)^exponent. */
typedef struct {
  double modulus; /* 0 for one that always needs its youngs_modulus */
  double exponent, offset;
  bool is_bulk; /* and not Young's */
  bool is_cap;  /* whether it has whatever modulus the step allows, and not one that follows p */
} Stiffening;

typedef struct {
  double dilation;      /* the largest plastic volume strain; stress then acts on more volume */
  double damping;       /* s */
  double flow_stress;   /* Pa, at the given shear rate; the contact springs must be able to apply it */
  double least_opening; /* m: it jams in a narrower one; infinite if it cannot flow */
  bool is_viscous;      /* whether it needs g2p2g_viscous, whose code would slow plain g2p2g */
  bool shares_pressure; /* whether it uses B-bar (pressure.h) */
  bool eases;           /* whether it calls ease_pressure, and so takes the step of a bed (easing.h) */
  Stiffening stiffening;
} MaterialTraits;

typedef struct {
  double per_pascal; /* the kernels' stress for 1 Pa */
  double step;       /* s */
  double voxel;      /* m; 0 for a lone point */
} MaterialUnits;

static inline double bulk_modulus(const Elasticity *elastic) {
  return elastic->youngs_modulus / (3 * (1 - 2 * elastic->poisson_ratio));
}

static inline double shear_modulus(const Elasticity *elastic) {
  return elastic->youngs_modulus / (2 * (1 + elastic->poisson_ratio));
}

/* The keys that several models have. A sweep's PATH names no model, so each needs a single place. */
typedef struct {
  double cohesion, grain_density, void_ratio, critical_friction_angle, shear_band;
} SharedKeys;

/* A model's list of keys calls KEY for a number, KEY##_SHARED for one of those, and KEY##_CHOICE for one of
 * several names, of which the first is the default. */
#define DECLARE_KEY(model, name, ...) double name;
#define DECLARE_KEY_SHARED DECLARE_KEY
#define DECLARE_KEY_CHOICE(model, name, ...) int name;
