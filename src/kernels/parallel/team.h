/* Teams, shared memory and atomics. A team works on one tile or one world: it is a thread block on the GPU,
 * and a single thread on the CPU. Teams communicate only through integer sums and maxima, whose results do
 * not depend on their order. */
#pragma once

#include "base/portable.h"

#ifdef __CUDACC__
#include <cuda_pipeline_primitives.h>
#endif

#define TEAM_FOR(index, count) for (int index = team_first(); (index) < (count); (index) = team_next(index))

typedef uint32_t __attribute__((may_alias)) Word;

/* 16 bytes, which a GPU loads or stores in one instruction. */
typedef struct __attribute__((may_alias)) {
  alignas(16) uint32_t words[4];
} Chunk;

/* Marks a long function that a whole team calls. A GPU inlines it: inside a real call, each load costs two
 * more instructions, and a warp may reach a barrier diverged. */
#ifdef __CUDACC__
#define STAGE INLINE
#else
#define STAGE OUTLINE
#endif

/* A team's dynamic shared memory, in addition to the struct that its pass declares. */
typedef struct {
  char *start;
  size_t bytes;
} SharedSpace;

#if defined(LEAGUE)
#include "kernels/parallel/league.h"
#elif defined(TEAM_HEADER) /* a test's teams, whose threads never run at once; see tests/teams/ */
#include TEAM_HEADER
#elif defined(__CUDA_ARCH__)
INLINE int team_rank(void) { return (int)threadIdx.x; }
INLINE int team_size(void) { return (int)blockDim.x; }
INLINE bool team_is_serial(void) { return false; }
INLINE void team_sync(void) { __syncthreads(); }
INLINE bool team_any(bool condition) { return __syncthreads_or(condition); } /* also a team_sync */
#else
INLINE int team_rank(void) { return 0; }
INLINE int team_size(void) { return 1; }
INLINE bool team_is_serial(void) { return true; }
INLINE void team_sync(void) {}
INLINE bool team_any(bool condition) { return condition; }
INLINE bool whole_warp_any(bool condition) { return condition; }
#endif

#ifndef LEAGUE
/* A thread's first index in a TEAM_FOR, and the one after. */
INLINE int team_first(void) { return team_rank(); }
INLINE int team_next(int index) { return index + team_size(); }
#endif

#ifdef __CUDA_ARCH__

#define UNROLL_BY_2 _Pragma("unroll 2")
#define UNROLL_BY_16 _Pragma("unroll 16")

INLINE SharedSpace team_shared_space(void) {
  extern __shared__ __align__(16) char buffer[];
  uint32_t bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  return SharedSpace{buffer, bytes};
}

/* Starts an asynchronous copy into shared memory, which is complete after team_wait_copies. */
INLINE void team_copy_async(void *target, const void *source, int bytes) {
  TEAM_FOR (word, bytes / 4)
    __pipeline_memcpy_async((Word *)target + word, (const Word *)source + word, 4);
}

INLINE void team_wait_copies(void) {
  __pipeline_commit();
  __pipeline_wait_prior(0);
  team_sync();
}

/* Atomic among the threads of this team only. */
INLINE void team_add(uint32_t *target, uint32_t value) { atomicAdd(target, value); }
/* As team_add, but returns the previous count. */
INLINE int32_t team_fetch_add(int32_t *count, int32_t more) { return atomicAdd(count, more); }

/* Atomics on global memory, between teams. Those with a result return the previous value. */
INLINE int32_t atomic_add32(int32_t *target, int32_t value) {
  __builtin_assume(__isGlobal(target));
  return atomicAdd(target, value);
}

INLINE int64_t atomic_add64(int64_t *target, int64_t value) {
  __builtin_assume(__isGlobal(target)); /* or else the compiler tests the address space and emits both adds */
  return (int64_t)atomicAdd((unsigned long long *)target, (unsigned long long)value);
}

INLINE uint64_t atomic_set_if_zero(uint64_t *target, uint64_t value) {
  return atomicCAS((unsigned long long *)target, 0, value);
}

INLINE int32_t atomic_swap(int32_t *target, int32_t value) { return atomicExch(target, value); }

INLINE void atomic_or(uint32_t *target, uint32_t bits) { atomicOr(target, bits); }

INLINE uint64_t atomic_read(const uint64_t *target) { return *(const volatile uint64_t *)target; }

INLINE void atomic_max64(uint64_t *target, uint64_t value) {
  __builtin_assume(__isGlobal(target));
  if (value > *target)
    atomicMax((unsigned long long *)target, value);
}

/* A warp-aggregated atomic add of up to 32 consecutive values: the threads of a warp that have the same
 * target sum their values first, and one of them adds the result. */
INLINE void aggregated_add(int64_t *target, const int64_t *values, int count) {
#if __CUDA_ARCH__ >= 800
  unsigned peers = __match_any_sync(__activemask(), (unsigned long long)target);
  bool is_leader = (peers & ((1U << threadIdx.x % 32) - 1)) == 0;
  uint64_t magnitudes = 0;
  UNROLL
  for (int i = 0; i < count; i++)
    magnitudes |= (uint64_t)(values[i] + (1LL << 51));
  if (__any_sync(peers, magnitudes >> 52 != 0)) { /* a sum of 32 could overflow the 26-bit halves */
    UNROLL
    for (int i = 0; i < count; i++)
      atomic_add64(target + i, values[i]);
    return;
  }
  int64_t sums[32];
  UNROLL
  for (int i = 0; i < count; i++)
    sums[i] = (int64_t)__reduce_add_sync(peers, (int)(values[i] >> 26)) * 0x4000000 +
              __reduce_add_sync(peers, (int)(values[i] & 0x3ffffff));
  if (is_leader) {
    UNROLL
    for (int i = 0; i < count; i++)
      atomic_add64(target + i, sums[i]);
  }
#else
  for (int i = 0; i < count; i++)
    atomic_add64(target + i, values[i]);
#endif
}

#else

#define UNROLL_BY_2
#define UNROLL_BY_16

INLINE void team_copy_async(void *target, const void *source, int bytes) {
  if (team_rank() == 0)
    memcpy(target, source, (size_t)bytes);
}
INLINE void team_wait_copies(void) { team_sync(); }

/* A CPU gains nothing from this buffer, but it lets the CPU's tests cover the GPU's code paths. */
INLINE SharedSpace team_shared_space(void) {
  static __thread double buffer[1024] __attribute__((aligned(16)));
  SharedSpace space = {(char *)buffer, sizeof buffer};
  return space;
}

INLINE void team_add(uint32_t *target, uint32_t value) { *target += value; }
INLINE int32_t team_fetch_add(int32_t *count, int32_t more) {
#ifdef LEAGUE
  return __atomic_fetch_add(count, more, __ATOMIC_RELAXED);
#else
  return (*count += more) - more;
#endif
}

INLINE int32_t atomic_add32(int32_t *target, int32_t value) {
  return __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
}

INLINE int64_t atomic_add64(int64_t *target, int64_t value) {
  return __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
}

INLINE uint64_t atomic_set_if_zero(uint64_t *target, uint64_t value) {
  uint64_t before = 0;
  __atomic_compare_exchange_n(target, &before, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return before;
}

INLINE int32_t atomic_swap(int32_t *target, int32_t value) {
  return __atomic_exchange_n(target, value, __ATOMIC_RELAXED);
}

INLINE void atomic_or(uint32_t *target, uint32_t bits) { __atomic_fetch_or(target, bits, __ATOMIC_RELAXED); }

INLINE uint64_t atomic_read(const uint64_t *target) { return __atomic_load_n(target, __ATOMIC_RELAXED); }

INLINE void atomic_max64(uint64_t *target, uint64_t value) {
  uint64_t seen = atomic_read(target);
  while (value > seen &&
         !__atomic_compare_exchange_n(target, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    ;
}

INLINE void aggregated_add(int64_t *target, const int64_t *values, int count) {
  for (int i = 0; i < count; i++)
    if (values[i])
      atomic_add64(target + i, values[i]);
}

#endif

/* Atomic among the threads of this team only. */
INLINE void team_or(uint32_t *target, uint32_t bits) {
#ifdef __CUDA_ARCH__
  atomicOr(target, bits);
#else
  *target |= bits;
#endif
}

/* Each thread zeroes some of the words, so all are zero only after a team_sync. */
INLINE void team_clear(void *target, int bytes) {
  TEAM_FOR (word, bytes / 4)
    ((Word *)target)[word] = 0;
}

/* Each thread copies some of the words, so the copy is complete only after a team_sync. */
INLINE void team_copy(void *target, const void *source, int bytes) {
  ROLLED
  TEAM_FOR (word, bytes / 4)
    ((Word *)target)[word] = ((const Word *)source)[word];
}
