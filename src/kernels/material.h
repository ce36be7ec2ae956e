/* The stress of a grain, in rate form. docs/method.md gives the equations. */
#pragma once

#include "base/elementary.h"
#include "base/kinds.h"

/* Moduli and strengths are multiplied by a grain's volume, so a stress here is a moment of force. */
typedef struct {
  alignas(16) int32_t model; /* a MaterialModel */
  float mass;
  float shear, bulk;
  float damping;                   /* steps: the stress leads the elastic strain by this time */
  float friction;                  /* the sine of the friction angle */
  float apex;                      /* the volume strain at which grains part */
  float strength;                  /* in shear, without pressure */
  float dilatancy, dilation_limit; /* the sine of the angle, and the plastic volume strain at which it ends */
  float cap, hardening;            /* the cap is infinite where there is none */
  float friction_rise, inertia;    /* half the rise is reached where pressure = inertia x shear rate^2 */
  float viscosity, flow_index;     /* the first is the logarithm of consistency / shear^flow_index */
  float compliance; /* a whole number in proportion to 1 / bulk, for grains that share their cell's pressure;
                       else 0 */
  bool swells;      /* whether it dilates or compacts */
} Material;

/* A tensor without trace: zz = -xx - yy. */
typedef struct {
  float xx, yy, xy, xz, yz;
} Deviator;

typedef struct {
  Deviator shear; /* elastic */
  float volume;   /* logarithmic: elastic, plus the gap by which loose grains have parted */
  float plastic_volume;
  float plastic_strain; /* equivalent shear, accumulated */
} Strain;

typedef struct {
  Deviator shear;
  float pressure;
} Stress;

INLINE Deviator deviator_scaled(Deviator e, float k) {
  Deviator scaled = {e.xx * k, e.yy * k, e.xy * k, e.xz * k, e.yz * k};
  return scaled;
}

/* J2 */
INLINE float second_invariant(Deviator e) {
  return fmaf(e.xx, e.xx + e.yy, fmaf(e.yy, e.yy, fmaf(e.xy, e.xy, fmaf(e.xz, e.xz, e.yz * e.yz))));
}

/* J3 */
INLINE float determinant(Deviator e) {
  float zz = -e.xx - e.yy;
  float sum = e.xx * fmaf(e.yy, zz, -e.yz * e.yz);
  sum = fmaf(e.xy, fmaf(e.yz, e.xz, -e.xy * zz), sum);
  return fmaf(e.xz, fmaf(e.xy, e.yz, -e.yy * e.xz), sum);
}

/* 2 cos(acos(x) / 3), as a polynomial in sqrt((1 + x) / 2); within 3e-5. */
INLINE float trisect(float x) {
  float u = sqrtf(GREATER(fmaf(x, 0.5F, 0.5F), 0.0F));
  return fmaf(fmaf(fmaf(fmaf(-0.01764491F, u, 0.07725174F), u, -0.21333784F), u, 1.15369774F), u,
              1.00001876F);
}

/* Adds one step of stretching, and turns the strain with the material (Jaumann). */
INLINE Deviator deviator_advanced(Deviator e, const float gradient[3][3], float third_of_trace) {
  float xy = 0.5F * (gradient[0][1] - gradient[1][0]);
  float xz = 0.5F * (gradient[0][2] - gradient[2][0]);
  float yz = 0.5F * (gradient[1][2] - gradient[2][1]);
  float zz = -e.xx - e.yy;
  Deviator next = {
      e.xx + fmaf(2, fmaf(xy, e.xy, xz * e.xz), gradient[0][0] - third_of_trace),
      e.yy + fmaf(2, fmaf(yz, e.yz, -xy * e.xy), gradient[1][1] - third_of_trace),
      e.xy + fmaf(xy, e.yy - e.xx, fmaf(xz, e.yz, fmaf(yz, e.xz, gradient[0][1] - xy))),
      e.xz + fmaf(xz, zz - e.xx, fmaf(xy, e.yz, fmaf(-yz, e.xy, gradient[0][2] - xz))),
      e.yz + fmaf(yz, zz - e.yy, fmaf(-xy, e.xz, fmaf(-xz, e.xy, gradient[1][2] - yz))),
  };
  return next;
}

/* Lets the given share of the elastic shear flow away. */
INLINE void flow(Strain *strain, float share, float root_j2) {
  strain->shear = deviator_scaled(strain->shear, 1 - share);
  strain->plastic_strain = fmaf(share * root_j2, 1.1547005F, strain->plastic_strain);
}

/* The elastic part of the volume strain, without the gap. */
INLINE float solid_volume(const Material *material, const Strain *strain) {
  return LESSER(strain->volume, material->apex);
}

INLINE float pressure_of(const Material *material, const Strain *strain) {
  return -material->bulk * solid_volume(material, strain);
}

INLINE void swell(Strain *strain, float change) {
  strain->volume -= change;
  strain->plastic_volume += change;
}

INLINE void compact(const Material *material, Strain *strain) {
  float pressure = pressure_of(material, strain);
  if (pressure <= material->cap)
    return;
  float cap = material->cap * exponential32(material->hardening * GREATER(-strain->plastic_volume, 0.0F));
  if (pressure > cap)
    swell(strain, (cap - pressure) / fmaf(material->hardening, cap, material->bulk));
}

/* The mu(I) law of Jop, Forterre and Pouliquen (2006). Their mu is shear stress over pressure in simple
 * shear, which here is the sine of the friction angle. */
INLINE float flowing_friction(const Material *material, const Strain *strain, const float gradient[3][3],
                              float third_of_trace) {
  const Deviator none = {0, 0, 0, 0, 0};
  Deviator stretching = deviator_advanced(none, gradient, third_of_trace);
  float fast = sqrtf(4 * material->inertia * second_invariant(stretching));
  float pressure = pressure_of(material, strain);
  float share = pressure > 0 ? fast / (fast + sqrtf(pressure)) : 0;
  return fmaf(material->friction_rise, share, material->friction);
}

/* Mohr-Coulomb. The principal strains come from the invariants, and the return is radial. Sand that
 * lies too densely has `crowding` as a further dilatancy, which adds nothing to its own volume. */
INLINE void yield_granular(const Material *material, Strain *strain, float friction, float crowding) {
  if (material->swells)
    compact(material, strain);
  float j2 = second_invariant(strain->shear);
  if (j2 < 1e-24F) /* its cube would underflow */
    return;
  float radius = sqrtf(j2 * (1.0F / 3));
  float lode = 1.5F * determinant(strain->shear) / (j2 * radius);
  float major = radius * trisect(lode);
  float minor = -radius * trisect(-lode);
  float demand = material->shear * fmaf(major + minor, friction, major - minor);
  float excess = demand - fmaf(pressure_of(material, strain), friction, material->strength);
  excess = GREATER(excess, 0.0F);
  float slip = strain->volume <= material->apex ? major - minor + fabsf(major + minor)
                                                : 0; /* if all the shear flowed */
  float dilatancy =
      material->swells && strain->plastic_volume < material->dilation_limit ? material->dilatancy : 0;
  float share = excess / fmaf((dilatancy + crowding) * slip * material->bulk, friction, demand);
  flow(strain, share, radius * 1.7320508F);
  swell(strain, share * slip * dilatancy);
  strain->volume -= share * slip * crowding;
}

/* Herschel-Bulkley, implicit. The share u of the excess stress that flows away solves u + a u^n = 1, which is
 * convex in log u, so Newton's method descends to it. */
INLINE void yield_paste(const Material *material, Strain *strain) {
  float root_j2 = sqrtf(second_invariant(strain->shear));
  float trial = 2 * material->shear * root_j2;
  float excess = trial - material->strength;
  if (excess < 1e-30F)
    return;
  if (material->viscosity > -INFINITY) {
    float n = material->flow_index;
    float log_a = fmaf(n - 1, logarithm32(excess), material->viscosity);
    float log_u = LESSER(-log_a / n, 0.0F);
    UNROLL
    for (int i = 0; i < 3; i++) {
      float flowed = exponential32(log_u);
      float held = exponential32(fmaf(n, log_u, log_a));
      log_u -= (flowed + held - 1) / fmaf(n, held, flowed);
    }
    excess *= exponential32(log_u);
  }
  flow(strain, excess / trial, root_j2);
}

INLINE Stress stress_of(const Material *material, const Strain *strain) {
  Stress stress = {deviator_scaled(strain->shear, 2 * material->shear), pressure_of(material, strain)};
  return stress;
}

INLINE float led(float now, float before, float steps) { return fmaf(now - before, steps, now); }

/* What a grain learns from those around it. */
typedef struct {
  bool is_viscous; /* as its world is; a constant in each pass */
  float pooled;    /* its cell's volume strain, from pressure.h */
  float crowding;  /* from packing.h */
} Neighbourhood;

/* Advances the strain by one step of the velocity gradient, and returns the stress that acts.
 * Damping follows the elastic strain alone, so it
 * calms vibration and adds nothing to steady flow. */
INLINE Stress deform(const Material *material, Strain *strain, const float gradient[3][3],
                     Neighbourhood around) {
  Stress before = stress_of(material, strain);
  float trace = gradient[0][0] + gradient[1][1] + gradient[2][2];
  float closing = strain->volume > material->apex ? LESSER(trace, 0.0F) : 0;
  strain->volume = around.is_viscous && material->compliance > 0
                       ? material->compliance * around.pooled
                       : strain->volume + fmaf(around.crowding, closing, trace);
  strain->shear = deviator_advanced(strain->shear, gradient, trace * (1.0F / 3));
  float friction = around.is_viscous && material->inertia > 0
                       ? flowing_friction(material, strain, gradient, trace * (1.0F / 3))
                       : material->friction;
  if (material->model == MODEL_GRANULAR)
    yield_granular(material, strain, friction, around.crowding);
  else if (around.is_viscous && material->model == MODEL_PASTE)
    yield_paste(material, strain);
  Stress now = stress_of(material, strain);
  float steps = material->damping;
  Stress acting = {{led(now.shear.xx, before.shear.xx, steps), led(now.shear.yy, before.shear.yy, steps),
                    led(now.shear.xy, before.shear.xy, steps), led(now.shear.xz, before.shear.xz, steps),
                    led(now.shear.yz, before.shear.yz, steps)},
                   led(now.pressure, before.pressure, steps)};
  if (material->swells) { /* the stress acts on the volume that the grain has now */
    float volume = exponential32(strain->plastic_volume);
    acting.shear = deviator_scaled(acting.shear, volume);
    acting.pressure *= volume;
  }
  return acting;
}
