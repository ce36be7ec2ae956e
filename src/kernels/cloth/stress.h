/* A membrane's stress, from its strain. It is linear, but for wrinkles: real cloth buckles under the least
 * compression, into folds that may be finer than a triangle. Without them, a curved mesh would stand like a
 * shell. So past its buckling stress a triangle takes up compression as a wrinkling strain, as in tension
 * field theory: along its principal directions, or if it is woven, along its yarns. */
#pragma once

#include "kernels/cloth/vbd.h"

INLINE Sym2 sym2(double xx, double yy, double xy) {
  Sym2 p = {xx, yy, xy};
  return p;
}

INLINE double sym2_dot(Sym2 a, Sym2 b) { return fma(a.xx, b.xx, fma(a.yy, b.yy, 2 * a.xy * b.xy)); }

INLINE Sym2 linear_stress(Moduli moduli, Sym2 strain) {
  return sym2(fma(moduli.xx, strain.xx, moduli.cross * strain.yy),
              fma(moduli.yy, strain.yy, moduli.cross * strain.xx), 2 * moduli.shear * strain.xy);
}

/* A tensor's eigenvalues are mean ± radius. `half` and its xy are the radius times the cosine and the sine of
 * twice the angle of the larger one's direction. */
typedef struct {
  double mean, half, radius;
} MohrCircle;

INLINE MohrCircle mohr_circle(Sym2 p) {
  double half = (p.xx - p.yy) / 2;
  MohrCircle circle = {(p.xx + p.yy) / 2, half, sqrt(fma(half, half, p.xy * p.xy))};
  return circle;
}

/* The tensor `p`, whose circle this is, with other eigenvalues. */
INLINE Sym2 with_eigenvalues(Sym2 p, MohrCircle circle, double first, double second) {
  double ratio = circle.radius > 0 ? (first - second) / (2 * circle.radius) : 0;
  double mean = (first + second) / 2;
  return sym2(mean + ratio * circle.half, mean - ratio * circle.half, ratio * p.xy);
}

/* The stress with its eigenvalues made positive. Compression would make the Hessian indefinite, as the
 * membrane buckles. */
INLINE Sym2 absolute_stress(Sym2 stress) {
  MohrCircle circle = mohr_circle(stress);
  return with_eigenvalues(stress, circle, fabs(circle.mean + circle.radius),
                          fabs(circle.mean - circle.radius));
}

/* The wrinkling strains along x and y are this matrix times the `excess` of the compressive stresses over the
 * buckling stress. Its rows are zero for a direction without wrinkles. */
INLINE Sym2 wrinkle_compliance(Moduli moduli, double modulus, Sym2 excess) {
  const double xx = moduli.xx + modulus;
  const double yy = moduli.yy + modulus;
  if (excess.xx <= 0 && excess.yy <= 0)
    return sym2(0, 0, 0);
  if (excess.xx > 0 && excess.yy * xx <= moduli.cross * excess.xx)
    return sym2(1 / xx, 0, 0);
  if (excess.yy > 0 && excess.xx * yy <= moduli.cross * excess.yy)
    return sym2(0, 1 / yy, 0);
  const double inverse = 1 / (xx * yy - moduli.cross * moduli.cross);
  return sym2(yy * inverse, xx * inverse, -moduli.cross * inverse);
}

/* A stress in the axes along which its membrane may wrinkle. */
typedef struct {
  MohrCircle circle; /* of the linear stress */
  Sym2 stress, compliance;
} Wrinkles;

INLINE Wrinkles wrinkles_of(Moduli moduli, Buckling buckling, Sym2 linear) {
  const MohrCircle circle = mohr_circle(linear);
  const Sym2 own =
      buckling.is_woven ? linear : sym2(circle.mean + circle.radius, circle.mean - circle.radius, 0);
  const Sym2 excess = sym2(-own.xx - buckling.stress, -own.yy - buckling.stress, 0);
  const Sym2 c = wrinkle_compliance(moduli, buckling.modulus, excess);
  const Sym2 relief = linear_stress(
      moduli, sym2(c.xx * excess.xx + c.xy * excess.yy, c.xy * excess.xx + c.yy * excess.yy, 0));
  Wrinkles wrinkles = {circle, sym2(own.xx + relief.xx, own.yy + relief.yy, own.xy), c};
  return wrinkles;
}

/* Whether a principal stress is past the buckling stress. */
INLINE bool may_buckle(const Buckling *buckling, Sym2 linear) {
  const double xx = linear.xx + buckling->stress;
  const double yy = linear.yy + buckling->stress;
  return xx + yy < 0 || xx * yy < linear.xy * linear.xy;
}

OUTLINE Sym2 wrinkled_stress(const Moduli *moduli, const Buckling *buckling, Sym2 linear) {
  const Wrinkles wrinkles = wrinkles_of(*moduli, *buckling, linear);
  return buckling->is_woven
             ? wrinkles.stress
             : with_eigenvalues(linear, wrinkles.circle, wrinkles.stress.xx, wrinkles.stress.yy);
}

/* Turns a state's axes to the principal directions of a stress. */
INLINE void turn_axes(RestState *state, MohrCircle circle, double xy) {
  const Vec3 axis = normalised(circle.half > 0 ? vec3(circle.radius + circle.half, xy, 0)
                                               : vec3(xy, circle.radius - circle.half, 0));
  UNROLL
  for (int c = 0; c < 3; c++) {
    const double x = state->shape_gradients[c][0];
    const double y = state->shape_gradients[c][1];
    state->shape_gradients[c][0] = axis.x * x + axis.y * y;
    state->shape_gradients[c][1] = axis.x * y - axis.y * x;
  }
}

/* Makes `state` that of a linear membrane with the same tangent stiffness as the wrinkled one. Returns the
 * stress, in its axes. */
OUTLINE Sym2 wrinkled_state(RestState *state, const Buckling *buckling, Sym2 linear) {
  if (!may_buckle(buckling, linear))
    return linear;
  const Moduli m = state->moduli;
  const Wrinkles wrinkles = wrinkles_of(m, *buckling, linear);
  const Sym2 c = wrinkles.compliance;
  const Vec3 first = vec3(c.xx * m.xx + c.xy * m.cross, c.xy * m.xx + c.yy * m.cross, 0);
  const Vec3 second = vec3(c.xx * m.cross + c.xy * m.yy, c.xy * m.cross + c.yy * m.yy, 0);
  state->moduli.xx -= m.xx * first.x + m.cross * first.y;
  state->moduli.yy -= m.cross * second.x + m.yy * second.y;
  state->moduli.cross -= m.xx * second.x + m.cross * second.y;
  if (!buckling->is_woven && wrinkles.circle.radius > 1e-12 * m.shear) {
    state->moduli.shear *= (wrinkles.stress.xx - wrinkles.stress.yy) / (2 * wrinkles.circle.radius);
    turn_axes(state, wrinkles.circle, linear.xy);
  }
  return wrinkles.stress;
}
