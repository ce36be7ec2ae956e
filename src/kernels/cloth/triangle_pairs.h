/* Which of their vertex-face and edge-edge tests two triangles of cloth need. */
#pragma once

#include "kernels/cloth/listing.h"

/* Two primitives of one cloth keep apart by at most this share of their distance at rest. */
#define NEIGHBOUR_SHARE 0.4

/* Between two triangles, tests 0 to 5 are vertex-face, and tests 6 to 14 edge-edge. */
enum { VERTEX_FACE_TESTS = 6, PAIR_TESTS = 15 };

/* A bit for each test whose two primitives are owned by these triangles and share no vertex. Ownership makes
 * each test happen once (representative triangles). */
INLINE uint32_t tests_between(Membrane first, Membrane second) {
  uint32_t tests = 0;
  UNROLL
  for (int ij = 0; ij < 9; ij++) {
    int c = ij % 3;
    int d = ij / 3;
    tests |= (uint32_t)(first.owns & OWNS_EDGE << c && second.owns & OWNS_EDGE << d)
             << (VERTEX_FACE_TESTS + ij);
  }
  UNROLL
  for (int c = 0; c < 3; c++)
    tests |= (first.owns & OWNS_VERTEX << c ? 1U << c : 0) | (second.owns & OWNS_VERTEX << c ? 8U << c : 0);
  UNROLL
  for (int ij = 0; ij < 9; ij++) {
    int c = ij % 3;
    int d = ij / 3;
    uint32_t edges = (1U << c | 1U << (c + 2) % 3) * (1U << 3 * d | 1U << 3 * ((d + 2) % 3));
    if (first.corners[c] == second.corners[d])
      tests &= ~(1U << c | 8U << d | edges << VERTEX_FACE_TESTS);
  }
  return tests;
}

/* Bit 3 d + c stands for corner c of one triangle and corner d of another. Returns the tests all of whose
 * pairs of corners are among these. */
INLINE uint32_t tests_within(uint32_t pairs) {
  const uint32_t of_first = pairs & pairs >> 3 & pairs >> 6 & 7;
  const uint32_t along_first = pairs & ((pairs >> 1 & 0333) | (pairs << 2 & 0444));
  const uint32_t of_second = along_first & along_first >> 1;
  const uint32_t edges = along_first & (along_first >> 3 | along_first << 6) & 0777;
  return of_first | (of_second & 1) << 3 | (of_second & 010) << 1 | (of_second & 0100) >> 1 |
         edges << VERTEX_FACE_TESTS;
}

/* Two triangles: each corner's offset from the first corner, at the step's start and at its end. */
typedef struct {
  Vec3 from[6], to[6];
  double
      margins[9]; /* squared, for each pair of corners: a bound on the contact margin of their primitives */
} TrianglePair;

INLINE TrianglePair triangle_pair(Vbd vbd, Membrane first, Membrane second) {
  TrianglePair pair;
  pair.from[0] = pair.to[0] = splat(0);
  UNROLL
  for (int i = 1; i < 6; i++) {
    const int vertex = i < 3 ? first.corners[i] : second.corners[i - 3];
    pair.from[i] = subtract(vbd.state->starts[vertex], vbd.state->starts[first.corners[0]]);
    pair.to[i] = subtract(vbd.state->positions[vertex], vbd.state->positions[first.corners[0]]);
  }
  const Cloth *own = cloth_of(vbd, first.corners[0]);
  const Cloth *other = cloth_of(vbd, second.corners[0]);
  const double thickness = own->radius + other->radius;
  UNROLL
  for (int ij = 0; ij < 9; ij++) {
    const Vec3 rest = subtract(vbd.model->rest_positions[first.corners[ij % 3]],
                               vbd.model->rest_positions[second.corners[ij / 3]]);
    const double limit = own == other ? NEIGHBOUR_SHARE * NEIGHBOUR_SHARE * dot(rest, rest) : INFINITY;
    pair.margins[ij] = CONTACT_MARGIN * CONTACT_MARGIN * LESSER(thickness * thickness, limit);
  }
  return pair;
}

/* The tests whose primitives stay further apart than the contact margin, along an axis from the first
 * triangle to the second. */
INLINE uint32_t tests_parted_by(const TrianglePair *pair, Vec3 axis) {
  double from[6] = {0};
  double to[6] = {0};
  UNROLL
  for (int i = 1; i < 6; i++) {
    from[i] = dot(pair->from[i], axis);
    to[i] = dot(pair->to[i], axis);
  }
  uint32_t parted = 0;
  UNROLL
  for (int ij = 0; ij < 9; ij++) {
    const double gap = LESSER(from[3 + ij / 3] - from[ij % 3], to[3 + ij / 3] - to[ij % 3]);
    parted |= (uint32_t)(gap * fabs(gap) > pair->margins[ij] * dot(axis, axis)) << ij;
  }
  return tests_within(parted);
}

/* The tests_between two triangles, without those that the line between the centroids or the normal rules out.
 */
INLINE uint32_t near_tests(Vbd vbd, int first, int second) {
  uint32_t tests = tests_between(vbd.model->membranes[first], vbd.model->membranes[second]);
  if (!tests)
    return 0;
  const TrianglePair pair = triangle_pair(vbd, vbd.model->membranes[first], vbd.model->membranes[second]);
  const Vec3 across =
      subtract(add(add(pair.from[3], pair.from[4]), pair.from[5]), add(pair.from[1], pair.from[2]));
  tests &= ~tests_parted_by(&pair, across);
  const Vec3 normal = cross(pair.from[1], pair.from[2]);
  return tests ? tests & ~tests_parted_by(&pair, scale(normal, dot(normal, across))) : 0;
}
