/* Vectors in single precision. */
#pragma once

#include "base/geometry.h"

typedef struct {
  float at[3];
} Triple;

INLINE Triple triple(float x, float y, float z) {
  Triple a = {{x, y, z}};
  return a;
}

INLINE Triple triple_add(Triple a, Triple b) {
  return triple(a.at[0] + b.at[0], a.at[1] + b.at[1], a.at[2] + b.at[2]);
}
INLINE Triple triple_scale(float k, Triple a) { return triple(k * a.at[0], k * a.at[1], k * a.at[2]); }

/* k a + b */
INLINE Triple triple_fma(float k, Triple a, Triple b) {
  return triple(fmaf(k, a.at[0], b.at[0]), fmaf(k, a.at[1], b.at[1]), fmaf(k, a.at[2], b.at[2]));
}

INLINE float triple_dot(Triple a, Triple b) {
  return fmaf(a.at[0], b.at[0], fmaf(a.at[1], b.at[1], a.at[2] * b.at[2]));
}

INLINE Triple triple_cross(Triple a, Triple b) {
  return triple(fmaf(a.at[1], b.at[2], -a.at[2] * b.at[1]), fmaf(a.at[2], b.at[0], -a.at[0] * b.at[2]),
                fmaf(a.at[0], b.at[1], -a.at[1] * b.at[0]));
}

INLINE Triple along_surface(Triple normal, Triple vector) {
  return triple_fma(-triple_dot(vector, normal), normal, vector);
}

INLINE Triple triple_of(const float v[3]) { return triple(v[0], v[1], v[2]); }
INLINE Triple triple_of_vec3(Vec3 v) { return triple((float)v.x, (float)v.y, (float)v.z); }
INLINE Vec3 vec3_of_triple(Triple a) { return vec3(a.at[0], a.at[1], a.at[2]); }

INLINE void triple_store(float out[3], Triple a) {
  out[0] = a.at[0];
  out[1] = a.at[1];
  out[2] = a.at[2];
}

/* A vector no longer than 1, to within 1/500, in ten bits for each axis. */
typedef uint32_t PackedDirection;

INLINE PackedDirection pack_direction(Triple a) {
  PackedDirection packed = 0;
  UNROLL
  for (int axis = 0; axis < 3; axis++)
    packed |= (float_bits(fmaf(a.at[axis], 511, 0x1.8p23F)) & 1023) << 10 * axis;
  return packed;
}

INLINE Triple unpack_direction(PackedDirection packed) {
  Triple a;
  UNROLL
  for (int axis = 0; axis < 3; axis++)
    a.at[axis] = (float)((int32_t)(packed << (22 - 10 * axis)) >> 22) * (1.0F / 511);
  return a;
}
