/* A team works on one tile or one world: a thread block on the GPU, a single thread on the CPU.
 * Teams meet only through integer sums and maxima, whose results do not depend on their order. */
#pragma once

#include "base/portable.h"

#ifdef __CUDACC__
#include <cuda_pipeline_primitives.h>
#endif

#define TEAM_FOR(index, count) for (int index = team_rank(); (index) < (count); (index) += team_size())

typedef uint32_t __attribute__((may_alias)) Word;

/* What a GPU moves in one instruction. */
typedef struct __attribute__((may_alias)) {
  alignas(16) uint32_t words[4];
} Chunk;

/* A long function that a whole team calls. A GPU inlines it: behind a call, each load costs two more
 * instructions, and a barrier may find a warp apart. */
#ifdef __CUDACC__
#define STAGE INLINE
#else
#define STAGE OUTLINE
#endif

/* Memory of a team's own, beyond its pass's struct. */
typedef struct {
  char *start;
  size_t bytes;
} Room;

#ifdef __CUDA_ARCH__

#define IN_PAIRS _Pragma("unroll 2")

INLINE int team_rank(void) { return (int)threadIdx.x; }
INLINE int team_size(void) { return (int)blockDim.x; }
INLINE bool team_is_one(void) { return false; }
INLINE void team_sync(void) { __syncthreads(); }
INLINE bool team_any(bool condition) { return __syncthreads_or(condition); } /* also a team_sync */

INLINE Room team_room(void) {
  extern __shared__ __align__(16) char spare[];
  uint32_t bytes;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  return Room{spare, bytes};
}

/* Starts a copy into the team's own memory, which is whole after team_await. */
INLINE void team_fetch(void *target, const void *source, int bytes) {
  TEAM_FOR (word, bytes / 4)
    __pipeline_memcpy_async((Word *)target + word, (const Word *)source + word, 4);
}

INLINE void team_await(void) {
  __pipeline_commit();
  __pipeline_wait_prior(0);
  team_sync();
}

/* Into memory that only this team sees. */
INLINE void team_add(uint32_t *target, uint32_t value) { atomicAdd(target, value); }
/* It returns the count before. */
INLINE int32_t team_count(int32_t *count, int32_t more) { return atomicAdd(count, more); }

/* These return the value before. */
INLINE int32_t atomic_add32(int32_t *target, int32_t value) {
  __builtin_assume(__isGlobal(target));
  return atomicAdd(target, value);
}

INLINE int64_t atomic_add64(int64_t *target, int64_t value) {
  __builtin_assume(__isGlobal(target)); /* or else each is a test of the address and two ways to add */
  return (int64_t)atomicAdd((unsigned long long *)target, (unsigned long long)value);
}

INLINE uint64_t atomic_claim(uint64_t *target, uint64_t value) {
  return atomicCAS((unsigned long long *)target, 0, value);
}

INLINE void atomic_mark(uint32_t *target, uint32_t bits) { atomicOr(target, bits); }

INLINE uint64_t atomic_peek(const uint64_t *target) { return *(const volatile uint64_t *)target; }

INLINE void atomic_raise(uint64_t *target, uint64_t value) {
  __builtin_assume(__isGlobal(target));
  if (value > *target)
    atomicMax((unsigned long long *)target, value);
}

/* Adds a row of up to 32 values where many neighbours add too. Those of a warp that share the target add as
 * one. */
INLINE void crowd_add(int64_t *target, const int64_t *values, int count) {
#if __CUDA_ARCH__ >= 800
  unsigned peers = __match_any_sync(__activemask(), (unsigned long long)target);
  bool leads = (peers & ((1U << threadIdx.x % 32) - 1)) == 0;
  uint64_t sizes = 0;
  UNROLL
  for (int i = 0; i < count; i++)
    sizes |= (uint64_t)(values[i] + (1LL << 51));
  if (__any_sync(peers, sizes >> 52 != 0)) { /* 32 of these would overflow the two halves */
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
  if (leads) {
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

#define IN_PAIRS

INLINE int team_rank(void) { return 0; }
INLINE int team_size(void) { return 1; }
INLINE bool team_is_one(void) { return true; }
INLINE void team_sync(void) {}
INLINE bool team_any(bool condition) { return condition; }
INLINE void team_fetch(void *target, const void *source, int bytes) { memcpy(target, source, (size_t)bytes); }
INLINE void team_await(void) {}

/* A CPU gains nothing by it, but its tests then take the GPU's paths. */
INLINE Room team_room(void) {
  static __thread double spare[1024] __attribute__((aligned(16)));
  Room room = {(char *)spare, sizeof spare};
  return room;
}

INLINE void team_add(uint32_t *target, uint32_t value) { *target += value; }
INLINE int32_t team_count(int32_t *count, int32_t more) { return (*count += more) - more; }

INLINE int32_t atomic_add32(int32_t *target, int32_t value) {
  return __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
}

INLINE int64_t atomic_add64(int64_t *target, int64_t value) {
  return __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
}

INLINE uint64_t atomic_claim(uint64_t *target, uint64_t value) {
  uint64_t before = 0;
  __atomic_compare_exchange_n(target, &before, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return before;
}

INLINE void atomic_mark(uint32_t *target, uint32_t bits) {
  __atomic_fetch_or(target, bits, __ATOMIC_RELAXED);
}

INLINE uint64_t atomic_peek(const uint64_t *target) { return __atomic_load_n(target, __ATOMIC_RELAXED); }

INLINE void atomic_raise(uint64_t *target, uint64_t value) {
  uint64_t seen = atomic_peek(target);
  while (value > seen &&
         !__atomic_compare_exchange_n(target, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    ;
}

INLINE void crowd_add(int64_t *target, const int64_t *values, int count) {
  for (int i = 0; i < count; i++)
    if (values[i])
      atomic_add64(target + i, values[i]);
}

#endif

/* Sets bits in a word of this team's own. */
INLINE void team_mark(uint32_t *target, uint32_t bits) {
#ifdef __CUDA_ARCH__
  atomicOr(target, bits);
#else
  *target |= bits;
#endif
}

INLINE int lowest_bit(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __ffs((int)bits) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

#define EACH_BIT(index, bits)                                                                              \
  for (uint32_t index##s_left = (bits), index; index##s_left && (index = lowest_bit(index##s_left), true); \
       index##s_left &= index##s_left - 1)

INLINE void team_clear(void *target, int bytes) {
  TEAM_FOR (word, bytes / 4)
    ((Word *)target)[word] = 0;
}

/* Each member copies some of the words, so the copy is whole only after a team_sync. */
INLINE void team_copy(void *target, const void *source, int bytes) {
  ROLLED
  TEAM_FOR (word, bytes / 4)
    ((Word *)target)[word] = ((const Word *)source)[word];
}
