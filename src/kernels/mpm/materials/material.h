/* The constitutive update of a material point: an elastic predictor, and then its model's return mapping. */
#pragma once

#include "kernels/mpm/materials/table.h"

#define MODEL_NUMBER(name, ...) MODEL_##name,
typedef enum { MATERIALS(MODEL_NUMBER) } MaterialModel;

#define DECLARE_CONSTANTS(name, Name, ...) Name name;
typedef struct {
  MaterialBase base;
  union {
    MATERIALS(DECLARE_CONSTANTS)
  } own;
} Material;

/* As large as any model's state, plus a word, since C has no empty array. */
#define DECLARE_MATERIAL_STATE(name, Name, KEYS, words) float name[(words) + 1];
typedef union {
  MATERIALS(DECLARE_MATERIAL_STATE)
} AnyState;
enum { MAX_STATE_WORDS = sizeof(AnyState) / sizeof(float) - 1 };

typedef struct {
  float words[MAX_STATE_WORDS + 1];
} MaterialState;

/* Stiffness-proportional damping: extrapolates a stress by `steps` steps of its last change. */
INLINE float damped(float now, float before, float steps) { return fmaf(now - before, steps, now); }

/* A material that opens no gaps undoes both errors of its packing as it shears. So its levels 1 to 4 stand
 * for 1, 2, 4 and 7 of another's, and those above for -1, -2 and -4. */
enum { DENSE_LEVELS = 4 };
INLINE float signed_overpacking(float overpacking) {
  const float level = overpacking * (1 / OVERPACKING_DILATANCY);
  const bool is_loose = level > DENSE_LEVELS + 0.5F;
  const float rank = is_loose ? level - DENSE_LEVELS : level;
  const float size = level > 0 ? OVERPACKING_DILATANCY * fmaf(0.5F * rank, rank - 1, 1) : 0;
  return is_loose ? -size : size;
}

/* That change of volume does work against the pressure. Where that was more than the shear dissipates, a deep
 * paste would stir itself, and lose its strength. So it is cut down to that, but for a share of a dilation,
 * without which a fluid would lose volume. */
#define LASTING_DILATION 0.2F
INLINE float bounded_repacking(float repacking, Stress stress) {
  const float most = sqrtf(second_invariant(stress.shear)) / GREATER(stress.pressure, 1e-30F);
  return repacking > 0 ? LESSER(repacking, fmaf(LASTING_DILATION, repacking, most))
                       : GREATER(repacking, -most);
}

/* In a material that rebounds, this level stands for -3. */
enum { LOOSE_LEVEL = 7 };
INLINE float overpacking_with_rebound(float overpacking) {
  return overpacking > (LOOSE_LEVEL - 0.5F) * OVERPACKING_DILATANCY ? -3 * OVERPACKING_DILATANCY
                                                                    : overpacking;
}

#define DISPATCH_YIELD(name, Name, KEYS, words)                                      \
  if (((words) == 0 || around.pass == STATEFUL_PASS) && base->model == MODEL_##name) \
    name##_yield(base, &material->own.name, point);

/* Advances the strain by one step of the velocity gradient, and returns the stress, damping included. Damping
 * follows the elastic strain alone, so it damps vibration and adds nothing to steady flow. */
INLINE Stress update_stress(const Material *material, Strain *strain, MaterialState *state,
                            const float gradient[3][3], Neighbourhood around) {
  const MaterialBase *base = &material->base;
  const Strain start = *strain;
  const bool repacks = around.pass != PLAIN_PASS && !base->opens_gaps;
  const float repacking = repacks ? signed_overpacking(around.overpacking) : 0;
  around.overpacking = repacks ? 0 : around.overpacking;
  Stress before = stress_of(base, strain);
  float trace = gradient[0][0] + gradient[1][1] + gradient[2][2];
  float closing = strain->volume > base->apex ? LESSER(trace, 0.0F) : 0;
  strain->volume = shares_pressure(base, strain->volume)
                       ? base->compliance * around.cell_volume
                       : strain->volume + fmaf(around.overpacking, closing, trace);
  TrialPoint point = {strain, state->words, gradient, trace * (1.0F / 3), around, &start};
  strain->shear = jaumann_update(strain->shear, gradient, point.third_of_trace);
  if (around.pass == STATEFUL_PASS && base->rebounds)
    point.around.overpacking = overpacking_with_rebound(around.overpacking);
  MATERIALS(DISPATCH_YIELD)
  if (repacks) /* 1.732 makes it the shear strain of simple shear */
    strain->volume = fmaf(-1.7320508F * bounded_repacking(repacking, before),
                          strain->plastic_strain - start.plastic_strain, strain->volume);
  Stress now = stress_of(base, strain);
  float steps = base->damping;
  Stress acting = {
      {damped(now.shear.xx, before.shear.xx, steps), damped(now.shear.yy, before.shear.yy, steps),
       damped(now.shear.xy, before.shear.xy, steps), damped(now.shear.xz, before.shear.xz, steps),
       damped(now.shear.yz, before.shear.yz, steps)},
      damped(now.pressure, before.pressure, steps)};
  if (base->swells) {
    float volume = swelling_of(base, strain);
    acting.shear = deviator_scaled(acting.shear, volume);
    acting.pressure *= volume;
  }
  return acting;
}
