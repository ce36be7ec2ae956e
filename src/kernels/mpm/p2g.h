/* Particle to grid (P2G): force, momentum and mass, as integer sums, whose order does not matter. */
#pragma once

#include "kernels/mpm/stencil.h"

/* Contributions below this go into the 32-bit sums, which have room for 512 of the largest at a node. */
#define SUM32_LIMIT 0x1p22F
#define MASS_SCALE 0x1p22F
#define REACHED 0x80000000U /* a flag in a sum of mass: some grain's share was positive, but rounded to 0 */
#define HELD 0x40000000U    /* another: a sleeping tile holds the node still */

/* The largest mass of a node: 16 times that in a bed. A few times more would overflow the 32-bit sums. */
#define MAX_NODE_MASS 128

INLINE Word *node_sum(Channel *sums, const Stencil *stencil, int node, int channel) {
  return stencil->pitch ? lane_word(stencil, node, channel) : &sums[channel].at[node];
}

/* weight x value, rounded to the nearest integer. */
INLINE uint32_t share_of(float weight, float value) {
  return float_bits(fmaf(weight, value, ROUNDER)) - ROUNDER_BITS;
}

/* An upper bound on any node's share of the field. 0.43 bounds a weight, and 0.15 a weight times the node's
 * distance along an axis. */
INLINE float share_bound(const Affine *field) {
  float bound = 0;
  UNROLL
  for (int c = 0; c < 3; c++) {
    float slopes = fabsf(field->slope[0].at[c]) + fabsf(field->slope[1].at[c]) + fabsf(field->slope[2].at[c]);
    float share = fmaf(0.15F, slopes, 0.43F * fabsf(field->value.at[c]));
    bound = bound > share ? bound : share;
  }
  return bound;
}

/* Adds forces that act on a line through the grain's centre. `moment` sums each times its distance along the
 * `line`. The 4 is MLS-MPM's inverse moment matrix. */
INLINE void add_force_along(Affine *field, Triple line, Triple force, Triple moment) {
  field->value = triple_add(field->value, force);
  UNROLL
  for (int axis = 0; axis < 3; axis++)
    field->slope[axis] = triple_fma(4 * line.at[axis], moment, field->slope[axis]);
}

/* P2G straight into the grid's 64-bit sums, for a field that has outgrown the world's scale, as at an
 * impact. */
INLINE void p2g_64(Mpm mpm, const Tile *tile, const Stencil *stencil, const Affine *field) {
  atomic_add32(&mpm.scratch->overflowed, 1);
  ROLLED
  for (int n = 0; n < 27; n++) {
    const int at[3] = {n % 3, n / 3 % 3, n / 9};
    float weight = 1;
    Triple value = field->value;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
      weight *= one_of(stencil->weights[axis], at[axis]);
      value = triple_fma((float)at[axis] - stencil->offset[axis], field->slope[axis], value);
    }
    int node = grid_node_at(tile, stencil, at[0], at[1], at[2]);
    UNROLL
    for (int c = 0; c < 3; c++)
      atomic_add64(&mpm.scratch->node_sums64[channel_index(node, 3) + (size_t)c * TILE_NODES],
                   round_to_int64(weight * value.at[c]));
  }
}

/* Adds each node's share of the field as an integer. The field's share_bound must be below SUM32_LIMIT. Small
 * shares mostly round to zero, so each remap would lose momentum. With `conserves`, the middle node takes the
 * rounding error, and the total is exact. */
INLINE void p2g(Channel *sums, const Stencil *stencil, const Affine *field, bool conserves) {
  uint32_t total[3] = {0, 0, 0};
  const float(*w)[3] = stencil->weights;
  Triple middle = triple_fma(1 - stencil->offset[0], field->slope[0], field->value);
  EACH_LAYER
  for (int k = 0; k < 3; k++) {
    const float weight = one_of(w[2], k);
    Triple plane = triple_fma((float)k - stencil->offset[2], field->slope[2], middle);
    UNROLL
    for (int j = 0; j < 3; j++) {
      Triple row = triple_fma((float)j - stencil->offset[1], field->slope[1], plane);
      UNROLL
      for (int i = 0; i < 3; i++) {
        int node = shared_node_at(stencil, i, j, k);
        Triple value = i == 1 ? row : triple_fma((float)(i - 1), field->slope[0], row);
        UNROLL
        for (int c = 0; c < 3; c++) {
          uint32_t share = share_of(w[0][i] * (w[1][j] * weight), value.at[c]);
          team_add(node_sum(sums, stencil, node, c), share);
          total[c] += share;
        }
      }
    }
  }
  UNROLL
  for (int c = 0; c < 3; c++)
    if (conserves)
      team_add(node_sum(sums, stencil, shared_node_at(stencil, 1, 1, 1), c),
               (uint32_t)(int32_t)rintf(field->value.at[c]) - total[c]);
}

/* The middle node takes the rounding error, so mass is conserved. A node whose share rounds to zero is
 * flagged REACHED, since the grid update must still consume any force that it gets. Rounding the share up
 * instead would act as a drag. */
INLINE void p2g_mass(Channel *sums, const Stencil *stencil, float mass) {
  const float(*w)[3] = stencil->weights;
  uint32_t rest = (uint32_t)rintf(mass * MASS_SCALE);
  EACH_LAYER
  for (int k = 0; k < 3; k++) {
    UNROLL
    for (int n = 0; n < 9; n++) {
      float weight = w[0][n % 3] * (w[1][n / 3] * one_of(w[2], k));
      uint32_t share = share_of(weight, mass * MASS_SCALE);
      int node = shared_node_at(stencil, n % 3, n / 3, k);
      team_add(node_sum(sums, stencil, node, 3), share);
      if (share == 0 && weight > 0)
        team_or(node_sum(sums, stencil, node, 3), REACHED);
      rest -= share;
    }
  }
  team_add(node_sum(sums, stencil, shared_node_at(stencil, 1, 1, 1), 3), rest);
}

INLINE void p2g_grain_mass(Channel *sums, uint32_t anchor, uint32_t cuts, float mass) {
  Stencil stencil = stencil_of(rematerialise(anchor), rematerialise(cuts));
  Stencil uncut = without_cuts(stencil);
  if (warp_any(cuts))
    p2g_mass(sums, &stencil, mass);
  else
    p2g_mass(sums, &uncut, mass);
}

INLINE bool fits_sum32(float bound, float scale) { return bound * scale < SUM32_LIMIT; }

/* P2G of `scale` times a field of any size. `bound` is the share_bound of the unscaled field. */
INLINE void p2g_scaled(Channel *sums, Mpm mpm, const Tile *tile, uint32_t anchor, uint32_t cuts, Affine field,
                       float bound, float scale, bool conserves) {
  field = affine_scaled(field, scale);
  Stencil stencil = stencil_of(rematerialise(anchor), rematerialise(cuts));
  Stencil uncut = without_cuts(stencil);
  if (!fits_sum32(bound, scale))
    p2g_64(mpm, tile, &stencil, &field);
  else if (warp_any(cuts))
    p2g(sums, &stencil, &field, conserves);
  else
    p2g(sums, &uncut, &field, conserves);
}
