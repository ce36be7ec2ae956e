/* A reduction of doubles over a team or a league, in an order that does not depend on its size, so the CPU
 * and the GPU give equal bits. Each of TOTAL_LANES lanes adds up the terms whose index it has, modulo that,
 * in order. A team's size must divide TOTAL_LANES or exceed it. */
#pragma once

#include "base/geometry.h"
#include "kernels/parallel/team.h"

enum { TOTAL_LANES = 256, TOTAL_ROWS = 16 };

INLINE Vec3 sum_of_rows(const Vec3 rows[TOTAL_ROWS]) {
  Vec3 sum = splat(0);
  for (int row = 0; row < TOTAL_ROWS; row++)
    sum = add(sum, rows[row]);
  return sum;
}

#ifndef LEAGUE

typedef struct {
  Vec3 lanes[TOTAL_LANES], rows[TOTAL_ROWS];
} Totals;

/* A TEAM_FOR in which all the indices of one lane go to the same thread. */
#define LANE_FOR(index, count)                                                           \
  for (int index = team_rank() < TOTAL_LANES ? team_rank() : (count); (index) < (count); \
       (index) += LESSER(team_size(), (int)TOTAL_LANES))

INLINE void totals_start(Totals *totals) {
  LANE_FOR (lane, TOTAL_LANES)
    totals->lanes[lane] = splat(0);
}

/* Call it just once for each `index` of a LANE_FOR. */
INLINE void totals_add(Totals *totals, int index, Vec3 value) {
  Vec3 *lane = &totals->lanes[index & (TOTAL_LANES - 1)];
  *lane = add(*lane, value);
}

/* Returns to every thread the sum over the indices below `count`, and starts afresh. It is also a team_sync.
 */
INLINE Vec3 totals_take(Totals *totals, int count) {
  int used = LESSER(count, (int)TOTAL_LANES);
  team_sync();
  TEAM_FOR (row, TOTAL_ROWS) {
    Vec3 sum = splat(0);
    ROLLED
    for (int lane = row; lane < used; lane += TOTAL_ROWS) {
      sum = add(sum, totals->lanes[lane]);
      totals->lanes[lane] = splat(0);
    }
    totals->rows[row] = sum;
  }
  team_sync();
  return sum_of_rows(totals->rows);
}

#else /* A league has more threads than lanes, so it stores the terms, and adds them up afterwards. */

typedef struct {
  Vec3 *lanes; /* in global memory, and followed by the terms */
  Vec3 rows[TOTAL_ROWS];
} Totals;

#define LANE_FOR TEAM_FOR

INLINE void totals_start(const Totals *totals) { (void)totals; }
INLINE void totals_add(Totals *totals, int index, Vec3 value) { totals->lanes[TOTAL_LANES + index] = value; }

INLINE Vec3 totals_take(Totals *totals, int count) {
  double *lanes = (double *)totals->lanes;
  team_sync();
  TEAM_FOR (word, 3 * TOTAL_LANES) {
    double sum = 0;
    UNROLL_BY_16
    for (int at = word; at < 3 * count; at += 3 * TOTAL_LANES)
      sum += lanes[3 * TOTAL_LANES + at];
    lanes[word] = sum;
  }
  team_sync();
  for (int word = member_rank(); word < 3 * TOTAL_ROWS; word += member_size()) {
    double sum = 0;
    UNROLL
    for (int at = 0; at < TOTAL_LANES / TOTAL_ROWS; at++)
      sum += lanes[word + 3 * TOTAL_ROWS * at];
    ((double *)totals->rows)[word] = sum;
  }
  member_sync();
  return sum_of_rows(totals->rows);
}

#endif
