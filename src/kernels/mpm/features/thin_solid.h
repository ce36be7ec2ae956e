/* The check of an elastic fill that is too thin for the voxel. Its two layers of grains can slide over each
 * other without a strain, so it bends far too much. It is right only while it keeps its shape, as a mat on a
 * floor does. */
#pragma once

#include "kernels/coupling/health.h"
#include "kernels/mpm/sample.h"

#define MOST_BENDING 0.05 /* voxels */

/* Whether the bounds of its grains have changed their size. If it lies along the grid, only the size across
 * it counts, so that a slab may deform in its plane. */
INLINE bool has_bent(Mpm mpm, const Fill *fill, const FillSample *sample) {
  const double thickest = mpm.model->body_limit - 2 * GRAIN_RADIUS;
  const bool is_aligned = -largest_component(scale(fill->size, -1)) < thickest;
  bool bent = false;
  for (int axis = 0; axis < 3; axis++) {
    const double start = component(fill->size, axis);
    const double now =
        peak_value(sample->above[axis]) + peak_value(sample->below[axis]) - (MAX_EXTENT + 2 * BOUNDS_MARGIN);
    bent |= !mpm.coupling.model->periods[axis] && (!is_aligned || start < thickest) &&
            fabs(now - start) > MOST_BENDING;
  }
  return bent;
}

/* One thread calls it, once the sample has its sums. It also reports the slots that the host has found. */
INLINE void check_thin_solids(Mpm mpm) {
  const FillSample *samples =
      &mpm.state->fill_samples[(size_t)mpm.coupling.state->sample * mpm.model->fill_count];
  for (int f = 0; f < mpm.model->fill_count; f++) {
    const Fill *fill = &mpm.model->fills[f];
    if (fill->thinness > 0 && samples[f].count == fill->count && has_bent(mpm, fill, &samples[f]))
      record_failure(mpm.coupling, FAULT_THIN, -1, f, fill->thinness);
    if (fill->slot > 0 && samples[f].count > 0)
      record_failure(mpm.coupling, FAULT_SLOT, -1, f, fill->slot);
  }
}
