/* The step follows the solver. One that ends far from balance is taken again at half the length, and it is
 * doubled again, up to the planned step, once many in a row have been easy. The host makes the change; see
 * model/rescale.h. */
#pragma once

#include "kernels/cloth/links.h"
#include "kernels/cloth/swings.h"
#include "kernels/coupling/health.h"

typedef enum { STEP_GOES_ON, STEP_TAKEN, STEP_LEFT /* given up, or diverged */ } Progress;

/* How far a step has come. A step that has waited for the host resumes from the first two. */
typedef struct {
  ClothStage stage;
  int sweep; /* with substeps, how often they were taken in vain */
  bool must_search, is_converged;
  bool is_easy;
  int next_substeps;
} Attempt;

/* A step in which CG runs out of iterations so often is too long for the cloth's stiffness, and two halves
 * cost less. */
enum { MOST_STALLS = 12 };

/* Work is counted in products of the Hessian with one vertex or contact. So much takes a core a few seconds,
 * and then the world waits for the host, even within a step, so that a run can stop. */
#define WORK_BETWEEN_PAUSES 3e7
enum {
  PRODUCTS_IN_A_SWEEP = 30, /* with its search and its dual update */
  PRODUCTS_IN_A_SUBSTEP = 3
};

/* One thread calls it. */
INLINE void count_work(Vbd vbd, int products) {
  vbd.state->work += (double)products * (vbd.model->vertex_count + current_list(vbd)->count);
  vbd.state->overdraft += vbd.state->substeps ? 0 : products;
}

/* A residual does harm by its impulse, so it counts by its running mean. In an impact, one step may have no
 * friction that obeys Coulomb's law to a small share of the cloth's weight, however short it is. */
typedef struct {
  double mean; /* with this step */
  bool is_far; /* from balance: the step would take that mean half way to its limit */
} Imbalance;

INLINE Imbalance imbalance_after(Vbd vbd, double norm) {
  const double residual = sqrt(norm / residual_norm_of(vbd, 1));
  const double mean = vbd.state->imbalance + vbd.model->memory_weight * (residual - vbd.state->imbalance);
  Imbalance imbalance = {mean, residual > vbd.model->residual_limit && mean > vbd.model->residual_limit / 2};
  return imbalance;
}

/* A world that has failed is not worth more steps. */
INLINE bool has_failed(Vbd vbd) { return vbd.coupling.state->failure.fault != FAULT_NONE; }

INLINE bool may_halve_step(Vbd vbd) {
  return vbd.coupling.state->halvings < vbd.coupling.model->most_halvings && !has_failed(vbd);
}

/* In substeps, a shorter step costs only more searches, and the host takes as long to change a huge cloth's
 * step as a GPU takes for hundreds of those. */
INLINE int steps_before_doubling(Vbd vbd) {
  return vbd.state->substeps && vbd.model->vertex_count > HUGE_CLOTH ? 8 * EASY_STEPS : EASY_STEPS;
}

/* Among grains, it is they that ask; see mpm/pace.h. */
INLINE bool may_double_step(Vbd vbd) {
  return !vbd.model->meets_grains && step_can_double(vbd.coupling.state) &&
         ((vbd.coupling.state->easy_steps >= steps_before_doubling(vbd) && !swings_too_fast(vbd, 32)) ||
          has_failed(vbd));
}

INLINE bool needs_shorter_swing(Vbd vbd) {
  return swings_too_fast(vbd, 1) && vbd.coupling.state->halvings < SWING_HALVINGS && may_halve_step(vbd);
}

INLINE bool is_too_stiff(Vbd vbd) {
  return !vbd.model->sweeps && vbd.state->stalls >= MOST_STALLS && may_halve_step(vbd);
}

/* Gives up the present step, and waits for the host. The contacts keep their forces, as a warm start. */
INLINE void ask_for_step(Vbd vbd, int needs) {
  team_sync();
  TEAM_FOR (n, unknown_count(vbd))
    vbd.state->positions[n] = n < vbd.model->vertex_count ? vbd.state->starts[n] : splat(0);
  if (team_rank() != 0)
    return;
  vbd.state->stage = CLOTH_IDLE;
  vbd.state->stalls = 0;
  vbd.coupling.state->easy_steps = 0;
  vbd.coupling.state->needs |= needs | (vbd.model->meets_grains ? NEEDS_REMAP : 0);
}

/* Blames the cloth whose residual is largest. Call it after tally_forces. */
INLINE void fail_unbalanced(Vbd vbd, const ClothSample *samples) {
  int worst = 0;
  for (int c = 1; c < vbd.model->cloth_count; c++)
    worst = samples[c].residual > samples[worst].residual ? c : worst;
  record_failure(vbd.coupling, FAULT_RESIDUAL, -1, vbd.model->first_matter + worst, 0);
}
