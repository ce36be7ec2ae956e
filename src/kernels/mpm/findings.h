/* What the checks of features/ have found in a remap, until its last pass fails the world for it. */
#pragma once

#include "kernels/coupling/health.h"
#include "kernels/mpm/mpm.h"

/* A finding packs its rank, its body and its fill into a word. The largest word is kept, so the choice does
 * not depend on the order. */
INLINE void note_finding(uint64_t *finding, uint32_t rank, int body, int fill) {
  atomic_max64(finding, (uint64_t)rank << 32 | (uint64_t)body << 8 | (uint64_t)fill);
}

INLINE void note_feature(Mpm mpm, double width, int body, int fill) {
  if (width < INFINITY)
    note_finding(&mpm.scratch->smallest_feature, ~float_bits((float)width), body, fill);
}

/* Fails the world for what has been found. One thread calls it. */
INLINE void record_findings(Mpm mpm) {
  uint64_t intrusion = mpm.scratch->deepest_intrusion;
  uint64_t feature = mpm.scratch->smallest_feature;
  uint64_t finding = intrusion ? intrusion : feature;
  uint32_t rank = (uint32_t)(finding >> 32);
  const int body = (int)((uint32_t)finding >> 8);
  const CouplingModel *model = mpm.coupling.model;
  if (finding && body >= model->body_count)
    record_failure(mpm.coupling, FAULT_LEAKED, -1,
                   model->matter_count - model->skin_count + body - model->body_count, float_from_bits(rank));
  else if (finding)
    record_failure(mpm.coupling, intrusion ? FAULT_DEPTH : FAULT_FEATURE, body,
                   mpm.model->fills[finding & 255].owner, float_from_bits(intrusion ? rank : ~rank));
  mpm.scratch->deepest_intrusion = mpm.scratch->smallest_feature = 0;
}
