/* Strain and stress of a material point, in rate form, and what all materials share. docs/materials.md gives
 * the equations. */
#pragma once

#include "base/elementary.h"

/* The constants of every material. Moduli and strengths are multiplied by a grain's volume, so a stress here
 * has the units of force times length. */
typedef struct {
  alignas(16) int32_t model; /* a MaterialModel */
  float mass;
  float shear, bulk; /* moduli */
  float damping;     /* in steps: stiffness-proportional, on the elastic strain alone */
  float apex;        /* the volume strain at which grains separate; infinite if they never do */
  float compliance;  /* for B-bar, a whole number in proportion to 1 / bulk; 0 without B-bar */
  float fineness;    /* the usual spacing of grains, over theirs: a cross section is so much larger */
  bool swells;       /* whether it dilates or compacts */
  bool opens_gaps;   /* whether grains that lie loosely get a gap, or else contract; see packing.h */
  bool rebounds;     /* whether unloading swells it so much that a loaded grain contracts all the same */
  bool eases;        /* whether its sparse grains are softer; see easing.h */
  bool is_elastic;   /* whether it never flows */
  bool is_rounded;   /* whether its cone is Matsuoka and Nakai's */
  /* Under these volume strains, it may soon need a higher modulus than twice the step allows, and does need
   * one than the step allows; see pace.h. */
  float calm_volume, stiffening_volume;
  float unconfined_strength; /* in compression, at the start */
} MaterialBase;

/* A symmetric tensor with zero trace: zz = -xx - yy. */
typedef struct {
  float xx, yy, xy, xz, yz;
} Deviator;

typedef struct {
  Deviator shear; /* elastic */
  float volume;   /* logarithmic: the elastic part, plus the gap between separated grains */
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

/* The normal component along the unit vector (x, y, z). */
INLINE float deviator_along(Deviator e, float x, float y, float z) {
  float mixed = fmaf(e.xy, x * y, fmaf(e.xz, x * z, e.yz * (y * z)));
  return fmaf(e.xx, fmaf(x, x, -z * z), fmaf(e.yy, fmaf(y, y, -z * z), 2 * mixed));
}

/* J3 */
INLINE float determinant(Deviator e) {
  float zz = -e.xx - e.yy;
  float sum = e.xx * fmaf(e.yy, zz, -e.yz * e.yz);
  sum = fmaf(e.xy, fmaf(e.yz, e.xz, -e.xy * zz), sum);
  return fmaf(e.xz, fmaf(e.xy, e.yz, -e.yy * e.xz), sum);
}

/* Adds one step of the deviatoric rate of deformation, and rotates the strain with the material (the Jaumann
 * rate). */
INLINE Deviator jaumann_update(Deviator e, const float gradient[3][3], float third_of_trace) {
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

/* Turns the given share of the elastic shear into plastic strain. 1.1547 is 2 / sqrt(3). */
INLINE void flow_shear(Strain *strain, float share, float root_j2) {
  strain->shear = deviator_scaled(strain->shear, 1 - share);
  strain->plastic_strain = fmaf(share * root_j2, 1.1547005F, strain->plastic_strain);
}

/* The elastic part of the volume strain, without the gap. */
INLINE float elastic_volume(const MaterialBase *base, const Strain *strain) {
  return LESSER(strain->volume, base->apex);
}

/* Whether a grain of this volume strain has its cell's pressure; see pressure.h. */
INLINE bool shares_pressure(const MaterialBase *base, float volume) {
  return (int)(base->compliance > 0) & (int)(volume <= base->apex);
}

INLINE float pressure_of(const MaterialBase *base, const Strain *strain) {
  return -base->bulk * elastic_volume(base, strain);
}

/* Turns `change` of the elastic volume strain into plastic volume strain. */
INLINE void flow_volume(Strain *strain, float change) {
  strain->volume -= change;
  strain->plastic_volume += change;
}

/* How much a grain has grown by dilating. Its stress acts on that much more volume. */
INLINE float swelling_of(const MaterialBase *base, const Strain *strain) {
  return base->swells ? exponential32(strain->plastic_volume) : 1;
}

INLINE Stress stress_of(const MaterialBase *base, const Strain *strain) {
  Stress stress = {deviator_scaled(strain->shear, 2 * base->shear), pressure_of(base, strain)};
  return stress;
}

/* The fused pass is compiled three times, so that no world pays in registers for code that it does not need.
 * Each has the code of those before it. */
typedef enum { PLAIN_PASS, VISCOUS_PASS, STATEFUL_PASS } FusedPass;

#define OVERPACKING_DILATANCY 0.1F /* for each level of overpacking */

/* The constitutive update's inputs that do not come from the grain itself. */
typedef struct {
  FusedPass pass;    /* a compile-time constant */
  float cell_volume; /* the cell's volume strain for a unit of compliance, from pressure.h */
  float overpacking; /* extra dilatancy, from packing.h */
  float easing;      /* the share of its bulk modulus that the grain goes without, from easing.h */
} Neighbourhood;

/* What a material's return mapping works on. */
typedef struct {
  Strain *strain;             /* the elastic trial strain, to be returned to the yield surface */
  float *state;               /* the grain's material state, which starts at zero */
  const float (*gradient)[3]; /* of velocity */
  float third_of_trace;
  Neighbourhood around;
  const Strain *before; /* the step */
} TrialPoint;

/* Takes the grain's easing off this step's change of pressure. Call it after any plastic change of volume. */
INLINE void ease_pressure(const MaterialBase *base, TrialPoint point) {
  const float change = elastic_volume(base, point.strain) - elastic_volume(base, point.before);
  point.strain->volume = fmaf(-point.around.easing, change, point.strain->volume);
}
