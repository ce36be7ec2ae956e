/* Vectors, rotations and poses in double precision. */
#pragma once

#include "base/elementary.h"

typedef struct {
  double x, y, z;
} Vec3;

typedef struct {
  double w;
  Vec3 v;
} Quat;

typedef struct {
  Vec3 position;
  Quat orientation;
} Pose;

/* A pose as an origin and three axes, which is cheaper to apply to many points. */
typedef struct {
  Vec3 origin, x, y, z;
} Frame;

/* An axis-aligned bounding box. */
typedef struct {
  Vec3 lower, upper;
} Bounds;

/* A symmetric tensor, by its rows. */
typedef struct {
  Vec3 x, y, z;
} Tensor;

INLINE Vec3 vec3(double x, double y, double z) {
  Vec3 v = {x, y, z};
  return v;
}

INLINE Vec3 splat(double x) { return vec3(x, x, x); }
INLINE Vec3 widen(const float v[3]) { return vec3(v[0], v[1], v[2]); }
INLINE double component(Vec3 v, int axis) { return axis == 0 ? v.x : axis == 1 ? v.y : v.z; }
INLINE Vec3 unit_axis(int axis) { return vec3(axis == 0, axis == 1, axis == 2); }
INLINE Vec3 add(Vec3 a, Vec3 b) { return vec3(a.x + b.x, a.y + b.y, a.z + b.z); }
INLINE Vec3 subtract(Vec3 a, Vec3 b) { return vec3(a.x - b.x, a.y - b.y, a.z - b.z); }
INLINE Vec3 scale(Vec3 a, double k) { return vec3(a.x * k, a.y * k, a.z * k); }
INLINE double dot(Vec3 a, Vec3 b) { return fma(a.x, b.x, fma(a.y, b.y, a.z * b.z)); }
INLINE double length(Vec3 a) { return sqrt(dot(a, a)); }
INLINE double largest_component(Vec3 a) { return GREATER(a.x, GREATER(a.y, a.z)); }

INLINE void narrow(float out[3], Vec3 v) {
  out[0] = (float)v.x;
  out[1] = (float)v.y;
  out[2] = (float)v.z;
}

INLINE Vec3 add_scaled(Vec3 a, Vec3 b, double k) {
  return vec3(fma(b.x, k, a.x), fma(b.y, k, a.y), fma(b.z, k, a.z));
}

INLINE Vec3 cross(Vec3 a, Vec3 b) {
  return vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

INLINE Vec3 tangent_part(Vec3 v, Vec3 normal) { return add_scaled(v, normal, -dot(v, normal)); }
INLINE Vec3 mix(Vec3 a, Vec3 b, double share) { return add_scaled(a, subtract(b, a), share); }

/* A zero vector gives the x axis. */
INLINE Vec3 normalised(Vec3 a) {
  double size = length(a);
  return size > 0 ? scale(a, 1 / size) : unit_axis(0);
}

INLINE Vec3 perpendicular(Vec3 unit) {
  return normalised(cross(unit, unit_axis(fabs(unit.x) < 0.6 ? 0 : 1)));
}
INLINE Vec3 tensor_apply(Tensor t, Vec3 v) { return vec3(dot(t.x, v), dot(t.y, v), dot(t.z, v)); }

INLINE Tensor diagonal_tensor(Vec3 d) {
  Tensor t = {{d.x, 0, 0}, {0, d.y, 0}, {0, 0, d.z}};
  return t;
}

/* t + k a bᵀ */
INLINE Tensor tensor_add_outer(Tensor t, Vec3 a, Vec3 b, double k) {
  Tensor sum = {add_scaled(t.x, b, k * a.x), add_scaled(t.y, b, k * a.y), add_scaled(t.z, b, k * a.z)};
  return sum;
}

INLINE Tensor tensor_add_square(Tensor t, Vec3 a, double k) { return tensor_add_outer(t, a, a, k); }

INLINE Tensor tensor_add_scaled(Tensor a, Tensor b, double k) {
  Tensor sum = {add_scaled(a.x, b.x, k), add_scaled(a.y, b.y, k), add_scaled(a.z, b.z, k)};
  return sum;
}

INLINE Tensor tensor_add_identity(Tensor t, double k) {
  t.x.x += k;
  t.y.y += k;
  t.z.z += k;
  return t;
}

/* Inverts a positive definite tensor by L D Lᵀ, from its upper triangle. That stays accurate where one
 * direction is far stiffer than the others. */
INLINE Tensor tensor_inverse(Tensor t) {
  double first = 1 / t.x.x;
  double a = t.x.y * first;
  double b = t.x.z * first;
  double second = 1 / fma(-a, t.x.y, t.y.y);
  double coupling = fma(-a, t.x.z, t.y.z);
  double c = coupling * second;
  double third = 1 / fma(-c, coupling, fma(-b, t.x.z, t.z.z));
  double d = fma(a, c, -b);
  Vec3 last = vec3(d * third, -c * third, third);
  double mixed = fma(d, last.y, -a * second);
  Tensor inverse = {{fma(d, last.x, fma(a * a, second, first)), mixed, last.x},
                    {mixed, fma(-c, last.y, second), last.y},
                    last};
  return inverse;
}

INLINE Vec3 lesser_components(Vec3 a, Vec3 b) {
  return vec3(LESSER(a.x, b.x), LESSER(a.y, b.y), LESSER(a.z, b.z));
}

INLINE Vec3 greater_components(Vec3 a, Vec3 b) {
  return vec3(GREATER(a.x, b.x), GREATER(a.y, b.y), GREATER(a.z, b.z));
}

INLINE Quat quat(double w, Vec3 v) {
  Quat q = {w, v};
  return q;
}

INLINE Quat quat_inverse(Quat q) { return quat(q.w, scale(q.v, -1)); }

INLINE Quat quat_product(Quat a, Quat b) {
  return quat(a.w * b.w - dot(a.v, b.v), add_scaled(add_scaled(cross(a.v, b.v), b.v, a.w), a.v, b.w));
}

INLINE Quat quat_normalised(Quat q) {
  double k = 1 / sqrt(fma(q.w, q.w, dot(q.v, q.v)));
  return quat(q.w * k, scale(q.v, k));
}

INLINE Quat quat_about(Vec3 axis, double degrees) {
  SinCos half = sincos_degrees(degrees / 2);
  return quat(half.cosine, scale(axis, half.sine));
}

/* The exponential map: the rotation about `turn`, by its length in radians. */
INLINE Quat quat_exp(Vec3 turn) {
  double angle = length(turn);
  return angle > 0 ? quat_about(scale(turn, 1 / angle), angle / DEGREE) : quat(1, splat(0));
}

/* Extrinsic Euler angles: degrees about the fixed x, y and z axes, in that order. */
INLINE Quat quat_of_angles(Vec3 degrees) {
  Quat q = quat_about(unit_axis(0), degrees.x);
  q = quat_product(quat_about(unit_axis(1), degrees.y), q);
  return quat_product(quat_about(unit_axis(2), degrees.z), q);
}

INLINE Vec3 rotate(Quat q, Vec3 v) {
  Vec3 twice = scale(cross(q.v, v), 2);
  return add(add_scaled(v, twice, q.w), cross(q.v, twice));
}

INLINE Pose pose_of(Vec3 position, Quat orientation) {
  Pose pose = {position, orientation};
  return pose;
}

INLINE Vec3 pose_apply(Pose pose, Vec3 local) { return add(pose.position, rotate(pose.orientation, local)); }

/* The inverse of pose_apply. */
INLINE Vec3 pose_apply_inverse(Pose pose, Vec3 point) {
  return rotate(quat_inverse(pose.orientation), subtract(point, pose.position));
}

INLINE Pose pose_compose(Pose outer, Pose inner) {
  return pose_of(pose_apply(outer, inner.position), quat_product(outer.orientation, inner.orientation));
}

/* A vector in the cube from -1 to 1, drawn from a hash. */
INLINE Vec3 random_vector(uint64_t hash) {
  Vec3 draw = vec3((double)(hash & 0x1fffff), (double)(hash >> 21 & 0x1fffff), (double)(hash >> 43));
  return add_scaled(splat(-1), draw, 0x1p-20);
}

/* Positions in the world are whole multiples of 2^-30 voxel, so sums and differences of them are exact
 * anywhere in the grid. This adds an offset, rounded to such a multiple: the rounding then depends on the
 * offset alone, and not on where the position is. */
INLINE Vec3 offset_point(Vec3 position, Vec3 offset) {
  const Vec3 rounder = splat(0x1.8p22);
  return add(position, subtract(add(offset, rounder), rounder));
}

/* pose_apply and pose_compose, for a pose in the world. */
INLINE Vec3 world_point(Pose pose, Vec3 local) {
  return offset_point(pose.position, rotate(pose.orientation, local));
}

INLINE Pose world_pose(Pose outer, Pose inner) {
  return pose_of(world_point(outer, inner.position), quat_product(outer.orientation, inner.orientation));
}

INLINE Pose identity_pose(void) { return pose_of(splat(0), quat(1, splat(0))); }

/* `pose` in the frame of `outer`: the inverse of pose_compose. */
INLINE Pose relative_pose(Pose outer, Pose pose) {
  return pose_of(pose_apply_inverse(outer, pose.position),
                 quat_product(quat_inverse(outer.orientation), pose.orientation));
}

INLINE Frame frame_of(Pose pose) {
  Quat q = pose.orientation;
  Frame frame = {pose.position, rotate(q, unit_axis(0)), rotate(q, unit_axis(1)), rotate(q, unit_axis(2))};
  return frame;
}

/* "Into" is from the world's coordinates to the frame's, and "out of" is the reverse. */
INLINE Vec3 direction_into(const Frame *frame, Vec3 v) {
  return vec3(dot(frame->x, v), dot(frame->y, v), dot(frame->z, v));
}

INLINE Vec3 direction_out_of(const Frame *frame, Vec3 v) {
  return add_scaled(add_scaled(scale(frame->x, v.x), frame->y, v.y), frame->z, v.z);
}

INLINE Vec3 point_into(const Frame *frame, Vec3 p) {
  return direction_into(frame, subtract(p, frame->origin));
}
INLINE Vec3 point_out_of(const Frame *frame, Vec3 p) {
  return add(frame->origin, direction_out_of(frame, p));
}

INLINE Bounds bounds_of(Vec3 lower, Vec3 upper) {
  Bounds bounds = {lower, upper};
  return bounds;
}

INLINE Bounds empty_bounds(void) { return bounds_of(splat(INFINITY), splat(-INFINITY)); }

INLINE Bounds bounds_union(Bounds a, Bounds b) {
  return bounds_of(lesser_components(a.lower, b.lower), greater_components(a.upper, b.upper));
}

INLINE bool bounds_overlap(Bounds a, Bounds b) {
  int overlaps = (a.lower.x <= b.upper.x) + (b.lower.x <= a.upper.x) + (a.lower.y <= b.upper.y) +
                 (b.lower.y <= a.upper.y) + (a.lower.z <= b.upper.z) + (b.lower.z <= a.upper.z);
  return overlaps == 6; /* no branches: each would wait for its own load */
}

INLINE Bounds bounds_around(Vec3 a, Vec3 b, double margin) {
  return bounds_of(subtract(lesser_components(a, b), splat(margin)),
                   add(greater_components(a, b), splat(margin)));
}

/* Bits 0 to 2 of `corner` choose the positive side along x, y and z. */
INLINE Vec3 box_corner(Vec3 half, int corner) {
  return vec3(corner & 1 ? half.x : -half.x, corner & 2 ? half.y : -half.y, corner & 4 ? half.z : -half.z);
}
