/* The step follows the fastest grain or surface, the pressure in a soil that stiffens, and the load on stray
 * grains. It is halved while any is high, and doubled again, up to the planned step, once all have been low
 * for a while. The host makes the change; see model/rescale.h. */
#pragma once

#include "kernels/coupling/cloth_surface.h"
#include "kernels/mpm/mpm.h"

/* Voxels a step. A contact adds at most as much again in one step, which is still under SPEED_LIMIT. */
#define FAST_TRAVEL 0.125
#define SLOW_TRAVEL 0.05

/* A change costs as much as thousands of steps on a GPU, so each relapse makes the wait four times as long.
 */
enum { CALM_STEPS = 256, MOST_RELAPSES = 8 };

/* A gap that closes sends a spike of pressure through a cell or two. So a pressure counts once so many grains
 * have it, as a running mean over so many steps. */
enum { PRESSED_GRAINS = 16, PRESSED_STEPS = 32 };

/* A grain's term of a count, whose halves are of the grains past the material's two limits of compression. */
INLINE uint32_t pressed_term(const MaterialBase *base, const Strain *strain) {
  return (strain->volume < base->calm_volume ? 1U : 0) +
         (strain->volume < base->stiffening_volume ? 1U << 16 : 0);
}

/* Adds a tile's sum of those terms to the world's. */
INLINE void count_pressed(Mpm mpm, uint32_t terms) {
  if (terms)
    atomic_add64(&mpm.scratch->pressed, (int64_t)(terms >> 16) << 32 | (terms & 0xffff));
}

/* Follows one of those counts, and returns whether it is high. */
INLINE bool is_pressed(Mpm mpm, double *mean, int64_t count) {
  const double enough = LESSER((double)PRESSED_GRAINS, mpm.model->grain_count / 8.0);
  *mean += (LESSER((double)count, enough * PRESSED_STEPS) - *mean) / PRESSED_STEPS;
  return *mean > enough;
}

/* `travel` is the furthest that a grain or a surface moves in a step. One thread calls it. */
INLINE void set_pace(Mpm mpm, double travel) {
  CouplingState *clock = mpm.coupling.state;
  const CouplingModel *model = mpm.coupling.model;
  MpmState *state = mpm.state;
  const bool is_loaded = is_pressed(mpm, &state->loaded_grains, mpm.scratch->pressed & UINT32_MAX);
  const bool stiffens = is_pressed(mpm, &state->stiffening_grains, mpm.scratch->pressed >> 32);
  const bool pinches = mpm.scratch->pinched.bits;
  mpm.scratch->pressed = 0;
  mpm.scratch->pinched.bits = 0;
  state->calm_steps = travel < SLOW_TRAVEL && !is_loaded ? state->calm_steps + 1 : 0;
  state->modulus_share = GREATER(state->modulus_share, mpm.model->modulus_share);
  const bool is_lost = verdict_of(clock->failure.fault) == WORLD_SUNK; /* and not worth more steps */
  if ((travel > FAST_TRAVEL || stiffens || pinches) && !is_lost && clock->halvings < model->most_halvings)
    clock->needs |= NEEDS_SHORTER_STEP | NEEDS_REMAP;
  else if (step_can_double(clock) &&
           state->calm_steps >= CALM_STEPS << 2 * LESSER(state->relapses, (int)MOST_RELAPSES) &&
           (!model->skin_count || clock->easy_steps >= EASY_STEPS))
    clock->needs |= NEEDS_LONGER_STEP | NEEDS_REMAP;
}
