/* A league is many teams that act as one: a GPU's thread blocks, or a CPU's threads. A file that defines
 * LEAGUE gets these in place of the team's own, so the same code can take a world that is too large for one
 * team. Its members share nothing but global memory. */
#pragma once

#ifdef __CUDA_ARCH__

/* A block's view of the barrier. Two counts take turns, so that none is reused until all have read it. Each
 * has the arrivals so far in its low half, and the votes in its high one. */
typedef struct {
  uint64_t *counts;
  uint64_t seen[2];
  int turn;
} LeagueBarrier;

INLINE LeagueBarrier *league_barrier(void) {
  __shared__ LeagueBarrier barrier;
  return &barrier;
}

/* The blocks along y are the league. Each warp has consecutive ranks, and the blocks take turns, so that a
 * short loop is spread over all of them. */
INLINE int team_rank(void) {
  return (int)((threadIdx.x / 32 * gridDim.y + blockIdx.y) * 32 + threadIdx.x % 32);
}
INLINE int team_size(void) { return (int)(blockDim.x * gridDim.y); }
INLINE int team_first(void) { return team_rank(); }
INLINE int team_next(int index) { return index + team_size(); }
INLINE int member_rank(void) { return (int)threadIdx.x; }
INLINE int member_size(void) { return (int)blockDim.x; }
INLINE void member_sync(void) { __syncthreads(); }

INLINE bool team_any(bool condition) {
  const uint64_t votes = __syncthreads_or(condition) != 0;
  bool any = false;
  if (threadIdx.x == 0) {
    LeagueBarrier *barrier = league_barrier();
    const int turn = barrier->turn ^= 1;
    const uint64_t before = barrier->seen[turn];
    __threadfence();
    uint64_t now =
        atomicAdd((unsigned long long *)&barrier->counts[turn], 1 + (votes << 32)) + 1 + (votes << 32);
    while ((uint32_t)(now - before) != gridDim.y)
      now = *(volatile uint64_t *)&barrier->counts[turn];
    __threadfence();
    barrier->seen[turn] = now;
    any = (now - before) >> 32;
  }
  return __syncthreads_or(any);
}

INLINE void team_sync(void) { team_any(false); }

/* `counts` must be zero when the kernel starts, and all its blocks must be resident. */
INLINE void join_league(uint64_t *counts) {
  if (threadIdx.x == 0)
    *league_barrier() = LeagueBarrier{counts, {0, 0}, 0};
}

#else

/* A thread takes so many indices in a row, so that two seldom write to one cache line. */
enum { LEAGUE_RUN = 16 };

typedef struct {
  int rank, size;
  uint32_t turn;
  uint32_t *votes; /* (2) of all threads: each is the last turn of that parity in which one voted */
} LeagueMember;

static __thread LeagueMember league_member;

INLINE int team_rank(void) { return league_member.rank; }
INLINE int team_size(void) { return league_member.size; }
INLINE int team_first(void) { return LEAGUE_RUN * team_rank(); }
INLINE int team_next(int index) {
  return index + 1 + ((index + 1) % LEAGUE_RUN ? 0 : LEAGUE_RUN * (team_size() - 1));
}
INLINE int member_rank(void) { return 0; }
INLINE int member_size(void) { return 1; }
INLINE void member_sync(void) {}
INLINE bool whole_warp_any(bool condition) { return condition; }

INLINE void team_sync(void){
#ifdef _OPENMP
#pragma omp barrier
#endif
}

INLINE bool team_any(bool condition) {
  const uint32_t turn = ++league_member.turn;
  if (condition)
    __atomic_store_n(&league_member.votes[turn % 2], turn, __ATOMIC_RELAXED);
  team_sync();
  return __atomic_load_n(&league_member.votes[turn % 2], __ATOMIC_RELAXED) == turn;
}

#endif

INLINE bool team_is_serial(void) { return false; }
