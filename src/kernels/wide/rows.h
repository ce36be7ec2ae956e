/* A row holds one number for each lane of a vector register. This file turns records of four words, which lie
 * anywhere in memory, into four rows and back. It alone knows the instruction set.
 */
#pragma once

#include "kernels/team.h"

#if defined(__AVX512F__)
enum { WIDTH = 16 };
#elif defined(__AVX2__)
enum { WIDTH = 8 };
#else
enum { WIDTH = 4 };
#endif

/* The compiler makes vector code of the body, which should be one call: locals of its own would stay in
 * memory. */
#define EACH_LANE(lane) _Pragma("omp simd") for (int lane = 0; lane < WIDTH; lane++)

typedef float Row[WIDTH] __attribute__((aligned(4 * WIDTH)));
typedef Word WordRow[WIDTH] __attribute__((aligned(4 * WIDTH)));
typedef uint32_t Record __attribute__((vector_size(16), may_alias));

/* A register is made of quarters, which each hold a record, or four lanes of a row. */
enum { QUARTERS = WIDTH / 4 };

#ifdef __AVX2__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)

typedef __m512i Register;
#define INTERLEAVE(half, bits, a, b) _mm512_unpack##half##_epi##bits(a, b)

INLINE Register join_quarters(const Record quarters[QUARTERS]) {
  Register all = _mm512_castsi128_si512((__m128i)quarters[0]);
  all = _mm512_mask_broadcast_i32x4(all, 0x00f0, (__m128i)quarters[1]);
  all = _mm512_mask_broadcast_i32x4(all, 0x0f00, (__m128i)quarters[2]);
  return _mm512_mask_broadcast_i32x4(all, 0xf000, (__m128i)quarters[3]);
}

INLINE void split_quarters(Register all, Record quarters[QUARTERS]) {
  quarters[0] = (Record)_mm512_castsi512_si128(all);
  quarters[1] = (Record)_mm512_extracti32x4_epi32(all, 1);
  quarters[2] = (Record)_mm512_extracti32x4_epi32(all, 2);
  quarters[3] = (Record)_mm512_extracti32x4_epi32(all, 3);
}

#elif defined(__AVX2__)

typedef __m256i Register;
#define INTERLEAVE(half, bits, a, b) _mm256_unpack##half##_epi##bits(a, b)

INLINE Register join_quarters(const Record quarters[QUARTERS]) {
  return _mm256_set_m128i((__m128i)quarters[1], (__m128i)quarters[0]);
}

INLINE void split_quarters(Register all, Record quarters[QUARTERS]) {
  quarters[0] = (Record)_mm256_castsi256_si128(all);
  quarters[1] = (Record)_mm256_extracti128_si256(all, 1);
}

#else

typedef Record Register;
#define INTERLEAVE(half, bits, a, b) INTERLEAVE_##half##bits(a, b)
#define INTERLEAVE_lo32(a, b) ((Register){a[0], b[0], a[1], b[1]})
#define INTERLEAVE_hi32(a, b) ((Register){a[2], b[2], a[3], b[3]})
#define INTERLEAVE_lo64(a, b) ((Register){a[0], a[1], b[0], b[1]})
#define INTERLEAVE_hi64(a, b) ((Register){a[2], a[3], b[2], b[3]})

INLINE Register join_quarters(const Record quarters[QUARTERS]) { return quarters[0]; }
INLINE void split_quarters(Register all, Record quarters[QUARTERS]) { quarters[0] = all; }

#endif

/* Within each quarter, as a matrix of 4 x 4 words. */
INLINE void transpose(Register m[4]) {
  Register a = INTERLEAVE(lo, 32, m[0], m[1]);
  Register b = INTERLEAVE(lo, 32, m[2], m[3]);
  Register c = INTERLEAVE(hi, 32, m[0], m[1]);
  Register d = INTERLEAVE(hi, 32, m[2], m[3]);
  m[0] = INTERLEAVE(lo, 64, a, b);
  m[1] = INTERLEAVE(hi, 64, a, b);
  m[2] = INTERLEAVE(lo, 64, c, d);
  m[3] = INTERLEAVE(hi, 64, c, d);
}

/* Fills `count` rows from the records that lie `offsets` bytes past `base`. */
INLINE void load_rows(void *rows, int count, const void *base, const WordRow offsets) {
  Register m[4];
  UNROLL
  for (int i = 0; i < 4; i++) {
    Record quarters[QUARTERS];
    UNROLL
    for (int q = 0; q < QUARTERS; q++)
      quarters[q] = *(const Record *)((const char *)base + offsets[4 * q + i]);
    m[i] = join_quarters(quarters);
  }
  transpose(m);
  UNROLL
  for (int i = 0; i < count; i++)
    ((Register *)rows)[i] = m[i];
}

/* The other way, or with `adds` as integer sums. The first lane is stored last. */
INLINE void store_rows(const void *rows, int count, void *base, const WordRow offsets, bool adds) {
  Register m[4];
  UNROLL
  for (int i = 0; i < 4; i++)
    m[i] = i < count ? ((const Register *)rows)[i] : (Register){0};
  transpose(m);
  UNROLL
  for (int i = 3; i >= 0; i--) {
    Record quarters[QUARTERS];
    split_quarters(m[i], quarters);
    UNROLL
    for (int q = QUARTERS - 1; q >= 0; q--) {
      Record *record = (Record *)((char *)base + offsets[4 * q + i]);
      if (adds)
        quarters[q] += *record;
      *record = quarters[q];
    }
  }
}

/* A mask is all ones or 0. Unlike a branch, it never keeps the compiler from making vector code. */
INLINE float masked(float x, uint32_t mask) { return float_from_bits(float_bits(x) & mask); }

INLINE void put_if(Row row, int lane, float value, uint32_t mask) {
  row[lane] = float_from_bits((float_bits(value) & mask) | (float_bits(row[lane]) & ~mask));
}

INLINE bool any_lane(const WordRow row) {
  uint32_t any = 0;
  for (int lane = 0; lane < WIDTH; lane++)
    any |= row[lane];
  return any;
}

INLINE float largest_of(const Row row) {
  float largest = 0;
  for (int lane = 0; lane < WIDTH; lane++)
    largest = GREATER(largest, row[lane]);
  return largest;
}
