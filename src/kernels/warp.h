/* The 32 members of a team that run in step on a GPU, and hints to its compiler. On a CPU it is one member.
 */
#pragma once

#include "kernels/team.h"

INLINE int team_lane(void) { return team_rank() & 31; }
INLINE int batch_start(int item) { return item - team_lane(); }

/* Whether it holds for any thread that runs in step with this one. Where two ways give the same result, they
 * can then all take the same. */
INLINE bool any_nearby(bool condition) {
#ifdef __CUDA_ARCH__
  return __any_sync(__activemask(), condition);
#else
  return condition;
#endif
}

/* The same, called by all of them, and it brings them back into step. */
INLINE bool any_in_step(bool condition) {
#ifdef __CUDA_ARCH__
  return __any_sync(~0U, condition);
#else
  return condition;
#endif
}

/* Hands out a list to those that run in step, a batch at a time, so that none waits long for a slow one.
 * A member's first item is its rank. */
typedef struct {
  int32_t next[32]; /* for each lane, so that none has to ask another */
} Dealer;

INLINE void dealer_start(Dealer *dealer) {
  if (team_rank() < 32)
    dealer->next[team_rank()] = team_size() + team_rank();
}

INLINE int dealer_next(Dealer *dealer) {
  return team_count(&dealer->next[team_lane()], team_is_one() ? 1 : 32);
}

/* Starts to bring in what will soon be read. */
INLINE void prefetch(const void *address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#else
  (void)address;
#endif
}

/* A GPU's compiler cannot tell where a pointer that it has loaded leads, and must then keep every access in
 * order. */
#ifdef __CUDA_ARCH__
#define NOT_THE_TEAMS(pointer) __builtin_assume(__isGlobal(pointer))
#else
#define NOT_THE_TEAMS(pointer) (void)(pointer)
#endif

/* The same value, but the compiler recomputes what follows from it, and so frees registers until then. */
INLINE uint32_t afresh(uint32_t value) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(value));
#endif
  return value;
}
