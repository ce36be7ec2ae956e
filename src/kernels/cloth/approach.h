/* How close two things come as they move along straight lines through a step. It advances conservatively: as
 * far as the plane between them keeps them apart, and then finds that plane again. */
#pragma once

#include "kernels/mesh.h"

typedef enum { VERTEX_AND_FACE, EDGE_AND_EDGE, VERTEX_AND_SHAPE, EDGE_AND_SHAPE } PairKind;

typedef struct {
  int32_t kind;
  Vec3 from[4], to[4]; /* the points of the first thing, and then those of the second */
  const Shape *shape;
  double inflation; /* the radius of a body's feature */
} Pair;

INLINE int first_points(const Pair *pair) {
  return pair->kind == EDGE_AND_EDGE || pair->kind == EDGE_AND_SHAPE ? 2 : 1;
}

typedef struct {
  double time, distance;
  Vec3 normal;       /* toward the first */
  double weights[4]; /* of the nearest points; those of the second are negative */
} Approach;

INLINE Vec3 pair_point(const Pair *pair, int point, double time) {
  return mix(pair->from[point], pair->to[point], time);
}

INLINE double share_along(Vec3 edge, Vec3 from) {
  return clamp(dot(from, edge) / (dot(edge, edge) + 1e-300), 0, 1);
}

INLINE void weigh_vertex_and_face(const Vec3 p[4], double weights[4]) {
  Vec3 a = subtract(p[2], p[1]);
  Vec3 b = subtract(p[3], p[1]);
  Vec3 q = subtract(p[0], p[1]);
  Vec3 normal = cross(a, b);
  double area = dot(normal, normal);
  double s = dot(cross(q, b), normal);
  double t = dot(cross(a, q), normal);
  if (s > 0 && t > 0 && s + t < area) {
    s /= area;
    t /= area;
  } else {
    double on_a = share_along(a, q);
    double on_b = share_along(b, q);
    double across = share_along(subtract(b, a), subtract(q, a));
    Vec3 offsets[3] = {add_scaled(q, a, -on_a), add_scaled(q, b, -on_b), subtract(q, mix(a, b, across))};
    double squares[3] = {dot(offsets[0], offsets[0]), dot(offsets[1], offsets[1]),
                         dot(offsets[2], offsets[2])};
    bool first = squares[0] <= LESSER(squares[1], squares[2]);
    bool second = !first && squares[1] <= squares[2];
    s = first ? on_a : second ? 0 : 1 - across;
    t = first ? 0 : second ? on_b : across;
  }
  weights[0] = 1;
  weights[1] = s + t - 1;
  weights[2] = -s;
  weights[3] = -t;
}

INLINE void weigh_edges(const Vec3 p[4], double weights[4]) {
  Vec3 a = subtract(p[1], p[0]);
  Vec3 b = subtract(p[3], p[2]);
  Vec3 q = subtract(p[2], p[0]);
  Vec3 normal = cross(a, b);
  double area = dot(normal, normal);
  double s = area > 1e-14 * dot(a, a) * dot(b, b) ? clamp(dot(cross(q, b), normal) / area, 0, 1) : 0;
  double t = share_along(b, subtract(scale(a, s), q));
  s = share_along(a, add_scaled(q, b, t));
  weights[0] = 1 - s;
  weights[1] = s;
  weights[2] = t - 1;
  weights[3] = -t;
}

/* The shape is convex, so the distance's slope along the edge only rises. */
INLINE Nearest nearest_along_edge(const Shape *shape, Vec3 a, Vec3 b, double *share) {
  Vec3 edge = subtract(b, a);
  Nearest ends[2] = {nearest_on_primitive(shape, a), nearest_on_primitive(shape, b)};
  double shares[2] = {0, 1};
  *share = dot(ends[0].normal, edge) < 0;
  if (*share == 0 || dot(ends[1].normal, edge) <= 0)
    return *share == 0 ? ends[0] : ends[1];
  ROLLED
  for (int halving = 0; halving < 14; halving++) {
    double middle = (shares[0] + shares[1]) / 2;
    Nearest nearest = nearest_on_primitive(shape, add_scaled(a, edge, middle));
    int side = dot(nearest.normal, edge) >= 0;
    ends[side] = nearest;
    shares[side] = middle;
  }
  double before = dot(ends[0].normal, edge);
  double level = before / (before - dot(ends[1].normal, edge));
  *share = shares[0] + level * (shares[1] - shares[0]);
  return nearest_of(LESSER(ends[0].distance, ends[1].distance),
                    normalised(mix(ends[0].normal, ends[1].normal, level)));
}

INLINE bool has_shape(const Pair *pair) {
  return pair->kind == VERTEX_AND_SHAPE || pair->kind == EDGE_AND_SHAPE;
}

INLINE Approach approach_of_vertex(double time, Nearest nearest) {
  Approach at = {time, nearest.distance, nearest.normal, {1, 0, 0, 0}};
  return at;
}

/* Of a pair without a shape. */
INLINE Approach approach_of_points(const Pair *pair, double time) {
  Approach at;
  Vec3 p[4];
  UNROLL
  for (int i = 0; i < 4; i++)
    p[i] = pair_point(pair, i, time);
  if (pair->kind == VERTEX_AND_FACE)
    weigh_vertex_and_face(p, at.weights);
  else
    weigh_edges(p, at.weights);
  Vec3 offset = splat(0);
  UNROLL
  for (int i = 1; i < 4; i++)
    offset = add_scaled(offset, subtract(p[i], p[0]), at.weights[i]);
  Nearest nearest = nearest_on_ball(offset, pair->inflation);
  at.time = time;
  at.distance = nearest.distance;
  at.normal = nearest.normal;
  return at;
}

/* From a mesh, it is exact only within `reach`. */
OUTLINE Approach approach_at(const Pair *pair, double time, double reach) {
  if (!has_shape(pair))
    return approach_of_points(pair, time);
  if (pair->kind == VERTEX_AND_SHAPE)
    return approach_of_vertex(time, nearest_on_shape(pair->shape, pair_point(pair, 0, time), reach));
  double share = 0;
  Approach at = approach_of_vertex(
      time, nearest_along_edge(pair->shape, pair_point(pair, 0, time), pair_point(pair, 1, time), &share));
  at.weights[0] = 1 - share;
  at.weights[1] = share;
  return at;
}

/* For how long two convex things are sure to stay further apart than `distance`, which they are now. A shape
 * is one point that stands still. */
INLINE double convex_time_apart(const Pair *pair, const Approach *at, double distance) {
  int firsts = first_points(pair);
  double heights[4] = {0, 0, 0, 0};
  double speeds[4] = {0, 0, 0, 0};
  double nearest = 0;
  UNROLL
  for (int i = 0; i < 4; i++)
    if (i < firsts || !has_shape(pair)) {
      heights[i] = dot(subtract(pair_point(pair, i, at->time), pair->from[0]), at->normal);
      speeds[i] = dot(subtract(pair->to[i], pair->from[i]), at->normal);
      nearest += at->weights[i] * heights[i];
    }
  double least = INFINITY;
  UNROLL
  for (int both = 0; both < 6; both++) {
    int i = both / 3;
    int j = 1 + both % 3;
    double closing = speeds[j] - speeds[i];
    double further = heights[i] - heights[j] - nearest;
    if (i < firsts && (has_shape(pair) ? j == firsts : j >= firsts) && closing > 0)
      least = LESSER(least, (at->distance - distance + GREATER(further, 0)) / closing);
  }
  return least;
}

OUTLINE double time_apart(const Pair *pair, const Approach *at, double distance) {
  if (has_shape(pair) && is_mesh(pair->shape))
    return (at->distance - distance) / (length(subtract(pair->to[0], pair->from[0])) + 1e-300);
  return convex_time_apart(pair, at, distance);
}

enum { MAX_ADVANCES = 48 };

/* Goes on until the two are nearer than `floor`, and returns whether they ever are. */
OUTLINE bool comes_within(const Pair *pair, Approach *at, double floor, double reach) {
  for (int advance = 0; advance < MAX_ADVANCES && at->distance >= floor; advance++) {
    if (!(at->time + time_apart(pair, at, floor) < 1))
      return false;
    *at = approach_at(pair, LESSER(at->time + time_apart(pair, at, floor * 0.75), 1.0), reach);
  }
  return at->distance < floor;
}
