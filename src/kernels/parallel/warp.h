/* Warp-level primitives, and hints to the GPU's compiler. On a CPU, a warp is one thread. */
#pragma once

#include "kernels/parallel/team.h"

#if defined(__CUDA_ARCH__) || defined(TEAM_HEADER)
enum { WARP_LANES = 32 };
#else
enum { WARP_LANES = 1 };
#endif

INLINE int team_lane(void) { return team_rank() & (WARP_LANES - 1); }
/* The item of the warp's first lane, where the lanes hold consecutive items. */
INLINE int warp_first_item(int item) { return item - team_lane(); }

/* Whether the condition holds for any active thread of the warp. Where two code paths give the same result,
 * this lets the whole warp take one of them, without divergence. */
INLINE bool warp_any(bool condition) {
#ifdef __CUDA_ARCH__
  return __any_sync(__activemask(), condition);
#else
  return condition;
#endif
}

/* As warp_any, but all 32 threads must call it, and it reconverges the warp. */
INLINE bool warp_any_sync(bool condition) {
#ifdef __CUDA_ARCH__
  return __any_sync(~0U, condition);
#else
  return whole_warp_any(condition);
#endif
}

/* An even lane and the next are partners. All 32 threads must call these, and only a GPU has any. */
#ifdef __CUDA_ARCH__
enum { HAS_PARTNERS = 1 };
INLINE void meet_partner(void) { __syncwarp(); }
INLINE double of_partner(double value) { return __shfl_xor_sync(~0U, value, 1); }
#else
enum { HAS_PARTNERS = 0 };
INLINE void meet_partner(void) {}
INLINE double of_partner(double value) { return value; }
#endif

/* Dynamic scheduling within a team: each warp takes 32 items at a time, so none waits long for a slow warp. A
 * thread's first item is its team_rank. */
typedef struct {
  int32_t next[32]; /* a counter for each lane, so that no shuffle is needed */
} WorkQueue;

INLINE void work_queue_start(WorkQueue *queue) {
  if (team_rank() < 32)
    queue->next[team_rank()] = team_size() + team_rank();
}

INLINE int work_queue_next(WorkQueue *queue) { return team_fetch_add(&queue->next[team_lane()], WARP_LANES); }

/* Prefetches into the GPU's L2 cache. */
INLINE void prefetch(const void *address) {
#ifdef __CUDA_ARCH__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#else
  (void)address;
#endif
}

/* Declares that a pointer is to global memory. The GPU's compiler cannot tell the address space of a pointer
 * that it has loaded, and must otherwise keep every access in order. */
#ifdef __CUDA_ARCH__
#define ASSUME_GLOBAL(pointer) __builtin_assume(__isGlobal(pointer))
#else
#define ASSUME_GLOBAL(pointer) (void)(pointer)
#endif

/* Returns its argument, but hides that from the GPU's compiler. It then recomputes what depends on the value,
 * instead of holding those results in registers. */
INLINE uint32_t rematerialise(uint32_t value) {
#ifdef __CUDA_ARCH__
  asm volatile("" : "+r"(value));
#endif
  return value;
}
