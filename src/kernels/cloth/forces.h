/* The elements' forces in a substep. Each element leaves the gradient of its energy in corner_products, and
 * each vertex then adds up its own. */
#pragma once

#include "kernels/cloth/elastic.h"

INLINE void load_membrane(Vbd vbd, int index, Mat32 f, Sym2 stress) {
  const RestState *rest_state = rest_state_of(vbd, index);
  const Mat32 piola = mat32_times(f, stress);
  const Vec3 gradients[3] = {mat32_apply(piola, corner_shape_gradient(rest_state, 0)),
                             mat32_apply(piola, corner_shape_gradient(rest_state, 1)),
                             mat32_apply(piola, corner_shape_gradient(rest_state, 2))};
  UNROLL
  for (int c = 0; c < 3; c++)
    vbd.scratch->corner_products[4 * index + c] = gradients[c];
}

/* A coupled hinge must wait for its neighbours' angles, in finish_loads. */
INLINE void load_hinge(Vbd vbd, int index, const HingeGradient *gradients, double angle) {
  if (vbd.model->couples_hinges) {
    vbd.scratch->hinge_angles[index] = angle;
    vbd.scratch->hinge_gradients[index] = *gradients;
  } else {
    set_hinge_products(vbd, index, gradients, vbd.model->hinges[index].stiffness * angle);
  }
}

/* It starts and ends with a team_sync. */
INLINE void finish_loads(Vbd vbd) {
  team_sync();
  if (!vbd.model->couples_hinges)
    return;
  TEAM_FOR (h, vbd.model->hinge_count) {
    const HingeGradient gradients = vbd.scratch->hinge_gradients[h];
    set_hinge_products(vbd, h, &gradients, hinge_moment(vbd, h, vbd.scratch->hinge_angles[h]));
  }
  team_sync();
}
