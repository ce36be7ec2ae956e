/* Atomic maxima over many threads. */
#pragma once

#include "kernels/parallel/warp.h"

/* A running maximum that starts at zero. Non-negative doubles sort as their bits do, so an integer maximum
 * serves. */
typedef struct {
  uint64_t bits;
} Peak;

INLINE void peak_raise(Peak *peak, double value) {
  if (value > 0)
    atomic_max64(&peak->bits, double_bits(value));
}

/* For a Peak that may lie in a team's shared memory, as a cached struct's does. peak_raise assumes global. */
INLINE void cached_peak_raise(Peak *peak, double value) {
#ifdef __CUDA_ARCH__
  if (value > 0 && double_bits(value) > peak->bits)
    atomicMax((unsigned long long *)&peak->bits, double_bits(value));
#else
  peak_raise(peak, value);
#endif
}

INLINE double peak_value(Peak peak) { return double_from_bits(peak.bits); }

/* A Peak of non-negative floats in a team's shared memory, with an entry for each lane of a warp. A thread
 * raises it without waiting, and holds no register for it. */
typedef struct {
  uint32_t lanes[32];
} TeamPeak;

/* A team_sync must follow. */
INLINE void team_peak_start(TeamPeak *peak) {
  if (team_rank() < 32)
    peak->lanes[team_rank()] = 0;
}

INLINE void team_peak_raise(TeamPeak *peak, float value) {
#ifdef __CUDA_ARCH__
  atomicMax(&peak->lanes[team_lane()], float_bits(value));
#else
  peak->lanes[0] = GREATER(peak->lanes[0], float_bits(value));
#endif
}

/* Raises `peak` to the team's maximum. Every thread of the team must call it, after a team_sync. */
INLINE void team_peak_flush(const TeamPeak *own, Peak *peak) {
#if __CUDA_ARCH__ >= 800
  if (team_rank() >= 32)
    return;
  double most = float_from_bits(__reduce_max_sync(~0U, own->lanes[team_rank()]));
  if (team_rank() == 0)
    atomicMax((unsigned long long *)&peak->bits, double_bits(most));
#else
  peak_raise(peak, float_from_bits(own->lanes[team_lane()]));
#endif
}
