/* What a header needs to compile both as C and as CUDA. */
#pragma once

#include <math.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Compiles a function with and without the FMA instruction, and chooses at load time. Without it, fma is a
 * slow library call that gives the same bits. */
#ifdef __x86_64__
#define WITH_FMA __attribute__((target_clones("fma", "default")))
#else
#define WITH_FMA
#endif

/* OUTLINE is for a long function with several callers, which should not be inlined. */
#ifdef __CUDACC__
#define INLINE static __host__ __device__ __forceinline__
#define OUTLINE static __host__ __device__ __noinline__ __attribute__((unused))
#else
#ifdef QUICK_BUILD /* for tests: it compiles five times as fast, and runs far slower */
#define INLINE static inline __attribute__((unused))
#else
#define INLINE static inline __attribute__((always_inline, unused))
#endif
#ifdef __clang__ /* Clang cannot clone a function that may be unused */
#define OUTLINE static __attribute__((unused))
#else
#define OUTLINE WITH_FMA static __attribute__((unused))
#endif
#endif

#ifdef __CUDA_ARCH__
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define UNROLL
#define ROLLED
#else
#define UNROLL _Pragma("GCC unroll 27")
#define ROLLED
#endif

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Unlike fmin and fmax, these treat signed zeros and NaN alike on every processor. */
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

INLINE double clamp(double x, double low, double high) { return x < low ? low : x > high ? high : x; }

INLINE uint32_t float_bits(float x) {
  uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

INLINE float float_from_bits(uint32_t bits) {
  float x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

INLINE uint64_t double_bits(double x) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

INLINE double double_from_bits(uint64_t bits) {
  double x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

/* The nearest integer. It saturates, where a bare conversion differs between processors. */
INLINE int64_t round_to_int64(double x) { return (int64_t)rint(clamp(x, -0x1p62, 0x1p62)); }

INLINE int64_t round_float_to_int64(float x) {
#ifdef __CUDA_ARCH__
  return (int64_t)rintf(fmaxf(fminf(x, 0x1p62F), -0x1p62F));
#else /* on the CPU, fminf and fmaxf are library calls */
  return (int64_t)rintf(fabsf(x) < 0x1p62F ? x : x < 0 ? -0x1p62F : 0x1p62F);
#endif
}

INLINE int lowest_bit(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __ffs((int)bits) - 1;
#else
  return __builtin_ctz(bits);
#endif
}

INLINE int count_bits(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

/* Loops over the indices of the set bits, lowest first. */
#define EACH_BIT(index, bits)                                                                              \
  for (uint32_t index##s_left = (bits), index; index##s_left && (index = lowest_bit(index##s_left), true); \
       index##s_left &= index##s_left - 1)

/* Folds a word into a hash, with the constants of SplitMix64 (Steele, Lea and Flood 2014). */
INLINE uint64_t hash_word(uint64_t hash, uint64_t word) {
  uint64_t x = (hash ^ word) + 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31);
}

/* `bytes` must be a multiple of 4. */
INLINE uint64_t hash_words(uint64_t hash, const void *data, int bytes) {
  UNROLL
  for (int at = 0; at < bytes; at += 4) {
    uint32_t word;
    memcpy(&word, (const char *)data + at, sizeof word);
    hash = hash_word(hash, word);
  }
  return hash;
}
