/* Matsuoka and Nakai's cone, I1 I2 / I3 = 9 + 8 tan^2(friction angle), in closed form. It is a cubic in the
 * pressure p that has no square term, so its root is a cosine:
 *
 *     mu p = sqrt(J2 / 3) trisect(lode_share(mu) lode),   lode = J3 / (2 (J2 / 3)^(3/2))
 *
 * Tension is positive in J3, and mu is shear stress over pressure in simple shear, where J3 is 0. */
#pragma once

#include "kernels/mpm/materials/strain.h"

/* 2 cos(acos(x) / 3), as a polynomial in sqrt((1 + x) / 2); within 3e-5. */
INLINE float trisect(float x) {
  float u = sqrtf(GREATER(fmaf(x, 0.5F, 0.5F), 0.0F));
  return fmaf(fmaf(fmaf(fmaf(-0.01764491F, u, 0.07725174F), u, -0.21333784F), u, 1.15369774F), u,
              1.00001876F);
}

/* From 0 without friction, where the cone is von Mises's cylinder, to 1, where its section is a triangle. */
INLINE float lode_share(float mu) { return mu * fmaf(-0.5F * mu, mu, 1.5F); }

/* Its strength in simple shear, over that of Mohr and Coulomb's cone with the same friction angle. */
INLINE double gain_in_simple_shear(double sine) { return 2 / sqrt(3 + sine * sine); }

/* Of a deviator: the greatest and the least principal value, and the second invariant. */
typedef struct {
  float major, minor, j2;
} Principals;

/* The part of `e` along the deviator that has its axes, and this major and minor value. It is a polynomial in
 * `e`, so it needs no axes. Where two principal values of `e` are equal, it stays as it is. */
INLINE Deviator projected_on(Deviator e, Principals own, float major, float minor) {
  const float unit = 1 / sqrtf(own.j2);
  const float a = own.major * unit;
  const float c = own.minor * unit;
  const float size = fmaf(major, fmaf(0.5F, c, a), minor * fmaf(0.5F, a, c)) /
                     GREATER(fmaf(major, major + minor, minor * minor), 1e-37F);
  const float spread = (c - a) * fmaf(a, c, 2.0F / 3); /* in proportion to the product of their differences */
  const bool is_apart = spread > 1e-3F;
  const float second = is_apart ? size * fmaf(minor, a, -major * c) / GREATER(spread, 1e-3F) : 0;
  const float first = is_apart ? fmaf(-second, a + c, size * (major - minor) / (a - c)) : 1;
  const float k = second * unit;
  const float mean = own.j2 * (2.0F / 3);
  const Deviator turned = {fmaf(k, fmaf(e.xx, e.xx, fmaf(e.xy, e.xy, fmaf(e.xz, e.xz, -mean))), first * e.xx),
                           fmaf(k, fmaf(e.yy, e.yy, fmaf(e.xy, e.xy, fmaf(e.yz, e.yz, -mean))), first * e.yy),
                           fmaf(k, fmaf(e.xx + e.yy, e.xy, e.xz * e.yz), first * e.xy),
                           fmaf(k, fmaf(-e.yy, e.xz, e.xy * e.yz), first * e.xz),
                           fmaf(k, fmaf(-e.xx, e.yz, e.xy * e.xz), first * e.yz)};
  return turned;
}
