/* Hashes host memory of any length. Checkpoints store its values, so they must not change. */
#pragma once

#include "base/portable.h"

static inline uint64_t hash_bytes(uint64_t hash, const void *data, size_t size) {
  for (size_t at = 0; at < size; at += sizeof hash) {
    uint64_t word = 0;
    memcpy(&word, (const char *)data + at, LESSER(size - at, sizeof word));
    hash = hash_word(hash, word);
  }
  return hash_word(hash, size);
}
