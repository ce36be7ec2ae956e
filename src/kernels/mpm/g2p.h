/* Grid to particle (G2P): velocity and its MLS gradient at a grain. */
#pragma once

#include "kernels/mpm/stencil.h"

INLINE Triple node_velocity(const Channel *velocities, const Stencil *stencil, int node) {
  Triple velocity;
  UNROLL
  for (int c = 0; c < 3; c++)
    velocity.at[c] = float_from_bits(stencil->pitch ? *lane_word(stencil, node, c) : velocities[c].at[node]);
  return velocity;
}

/* Adds node `i` of three to a weighted sum, and to its first moment in i. Call it in the order i = 2, 1,
 * 0. */
INLINE void accumulate(int i, float weight, Triple value, Triple *sum, Triple *moment) {
  *sum = i == 2 ? triple_scale(weight, value) : triple_fma(weight, value, *sum);
  if (i > 0)
    *moment = i == 2 ? *sum : triple_add(*moment, *sum);
}

/* Velocity and its gradient: from the grid's `nodes` if `tile` is given, or else from the shared-memory tile
 * or the lane's copy. */
INLINE Affine interpolate(const Stencil *stencil, const Channel *velocities, const Node *nodes,
                          const Tile *tile) {
  const float(*w)[3] = stencil->weights;
  const Triple zero = triple(0, 0, 0);
  Affine field = {zero, {zero, zero, zero}};
  EACH_LAYER
  for (int k = 2; k >= 0; k--) {
    Triple plane = zero;
    Triple plane_x = zero;
    Triple plane_y = zero;
    UNROLL
    for (int j = 2; j >= 0; j--) {
      Triple row = zero;
      Triple row_x = zero;
      UNROLL
      for (int i = 2; i >= 0; i--) {
        Triple velocity;
        if (!tile) {
          velocity = node_velocity(velocities, stencil, shared_node_at(stencil, i, j, k));
        } else {
          Node node = nodes[grid_node_at(tile, stencil, i, j, k)];
          velocity = triple_of(node.velocity);
        }
        accumulate(i, w[0][i], velocity, &row, &row_x);
      }
      accumulate(j, w[1][j], row, &plane, &plane_y);
      plane_x = triple_fma(w[1][j], row_x, plane_x);
    }
    const float weight = one_of(w[2], k);
    field.slope[2] = triple_add(field.slope[2], field.value);
    field.value = triple_fma(weight, plane, field.value);
    field.slope[0] = triple_fma(weight, plane_x, field.slope[0]);
    field.slope[1] = triple_fma(weight, plane_y, field.slope[1]);
  }
  UNROLL
  for (int axis = 0; axis < 3; axis++)
    field.slope[axis] = triple_scale(4, triple_fma(-stencil->offset[axis], field.value, field.slope[axis]));
  return field;
}

INLINE Affine g2p(const Channel *velocities, const Stencil *stencil) {
  Stencil uncut = without_cuts(*stencil);
  return warp_any(stencil->cuts) ? interpolate(stencil, velocities, NULL, NULL)
                                 : interpolate(&uncut, velocities, NULL, NULL);
}

/* The trace of that gradient, from the shared-memory tile or the lane's copy, for half of the work. */
INLINE float interpolate_divergence(const Stencil *stencil, const Channel *velocities) {
  const float(*w)[3] = stencil->weights;
  float slopes[3][3]; /* MLS's weights of a derivative, which are exact in single precision */
  UNROLL
  for (int n = 0; n < 9; n++)
    slopes[n / 3][n % 3] = 4 * w[n / 3][n % 3] * ((float)(n % 3) - stencil->offset[n / 3]);
  float divergence = 0;
  EACH_LAYER
  for (int k = 0; k < 3; k++) {
    float rows[3][3]; /* (component, j) */
    UNROLL
    for (int j = 0; j < 3; j++) {
      float nodes[3][3]; /* (component, i) */
      UNROLL
      for (int i = 0; i < 3; i++) {
        const Triple velocity = node_velocity(velocities, stencil, shared_node_at(stencil, i, j, k));
        UNROLL
        for (int c = 0; c < 3; c++)
          nodes[c][i] = velocity.at[c];
      }
      UNROLL
      for (int c = 0; c < 3; c++)
        rows[c][j] = triple_dot(triple_of(c == 0 ? slopes[0] : w[0]), triple_of(nodes[c]));
    }
    divergence =
        fmaf(one_of(w[2], k),
             triple_dot(triple_of(w[1]), triple_of(rows[0])) +
                 triple_dot(triple_of(slopes[1]), triple_of(rows[1])),
             fmaf(one_of(slopes[2], k), triple_dot(triple_of(w[1]), triple_of(rows[2])), divergence));
  }
  return divergence;
}

INLINE float g2p_divergence(const Channel *velocities, const Stencil *stencil) {
  Stencil uncut = without_cuts(*stencil);
  return warp_any(stencil->cuts) ? interpolate_divergence(stencil, velocities)
                                 : interpolate_divergence(&uncut, velocities);
}
