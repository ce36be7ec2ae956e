/* The forces of a substep. Each element and each spring leaves its force on each of its vertices, and each
 * vertex then adds up its own. That traffic is most of a substep's time on a GPU, so it is in single
 * precision. Positions, velocities and strains are not. */
#pragma once

#include "kernels/cloth/elastic.h"

/* A vertex loads so many forces before it adds any, so that it waits only once for all of them. */
enum { FORCES_AT_ONCE = 6 };

INLINE VertexForce vertex_force(Vec3 vector, double factor) {
  const VertexForce force = {
      {(float)(vector.x * factor), (float)(vector.y * factor), (float)(vector.z * factor), 0}};
  return force;
}

/* Adjacent threads store adjacent forces. */
INLINE VertexForce *corner_force(Vbd vbd, int element, int corner) {
  return &vbd.scratch->corner_forces[corner * (vbd.model->membrane_count + vbd.model->hinge_count) + element];
}

INLINE void load_membrane(Vbd vbd, int index, Mat32 f, Sym2 stress) {
  const RestState *rest_state = rest_state_of(vbd, index);
  const Mat32 piola = mat32_times(f, stress);
  VertexForce forces[3];
  VertexForce *targets[3];
  UNROLL
  for (int c = 0; c < 3; c++) {
    forces[c] = vertex_force(mat32_apply(piola, corner_shape_gradient(rest_state, c)), -1);
    targets[c] = corner_force(vbd, index, c);
  }
  UNROLL
  for (int c = 0; c < 3; c++)
    *targets[c] = forces[c];
}

INLINE void set_hinge_forces(Vbd vbd, int index, const HingeGradient *gradients, double moment) {
  VertexForce *targets[4];
  UNROLL
  for (int c = 0; c < 4; c++)
    targets[c] = corner_force(vbd, vbd.model->membrane_count + index, c);
  UNROLL
  for (int c = 0; c < 4; c++)
    *targets[c] = vertex_force(gradients->corners[c], -moment);
}

/* A coupled hinge must wait for its neighbours' angles, in finish_loads. */
INLINE void load_hinge(Vbd vbd, int index, const HingeGradient *gradients, double angle, double stiffness) {
  if (vbd.model->couples_hinges) {
    vbd.scratch->hinge_angles[index] = angle;
    vbd.scratch->hinge_gradients[index] = *gradients;
  } else {
    set_hinge_forces(vbd, index, gradients, stiffness * angle);
  }
}

/* It starts and ends with a team_sync. */
INLINE void finish_loads(Vbd vbd) {
  team_sync();
  if (!vbd.model->couples_hinges)
    return;
  TEAM_FOR (h, vbd.model->hinge_count) {
    const HingeGradient gradients = vbd.scratch->hinge_gradients[h];
    set_hinge_forces(vbd, h, &gradients, hinge_moment(vbd, h, vbd.scratch->hinge_angles[h]));
  }
  team_sync();
}

/* Of `count` corner_forces, by the corners from `first` on; or of as many adjacent entry_forces. */
INLINE Triple sum_forces(Vbd vbd, bool of_corners, int first, int count) {
  const int32_t *corners = vbd.model->corners;
  Triple sum = triple(0, 0, 0);
  ROLLED
  for (int done = 0; done < count; done += FORCES_AT_ONCE) {
    VertexForce forces[FORCES_AT_ONCE];
    UNROLL
    for (int i = 0; i < FORCES_AT_ONCE; i++) {
      const int at = first + LESSER(done + i, count - 1);
      forces[i] =
          of_corners ? *corner_force(vbd, corners[at] >> 2, corners[at] & 3) : vbd.scratch->entry_forces[at];
    }
    UNROLL
    for (int i = 0; i < FORCES_AT_ONCE; i++)
      sum = done + i < count ? triple_add(sum, triple_of(forces[i].at)) : sum;
  }
  return sum;
}
