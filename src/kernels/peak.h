/* Maxima that many threads raise together. */
#pragma once

#include "kernels/warp.h"

/* The running maximum of numbers that are not negative, whose bits sort as they do. It starts at zero. */
typedef struct {
  uint64_t bits;
} Peak;

INLINE void peak_raise(Peak *peak, double value) {
  if (value > 0)
    atomic_raise(&peak->bits, double_bits(value));
}

INLINE double peak_value(Peak peak) { return double_from_bits(peak.bits); }

/* A team's own Peak of floats. Its members raise it without waiting, and hold no register for it. */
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

/* Called by all members, after a team_sync. */
INLINE void team_peak_hand_in(const TeamPeak *own, Peak *peak) {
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
