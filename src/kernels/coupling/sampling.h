/* The open sample: the one being accumulated, to which every solver adds. */
#pragma once

#include "kernels/coupling/coupling.h"

INLINE ContactSample *open_contact_sample(Coupling coupling, int body, int matter) {
  return &coupling.state->contact_samples[(size_t)coupling.state->sample * contact_pairs(coupling) +
                                          body * coupling.model->matter_count + matter];
}

INLINE bool frame_is_due(Coupling coupling) {
  int period = coupling.model->samples_per_frame;
  int sample = coupling.state->sample;
  return (period && sample % period == 0) || (coupling.model->measures_beds && sample == 0);
}

INLINE bool sample_is_last(Coupling coupling) {
  return coupling.state->divergence || coupling.state->sample + 1 == coupling.model->sample_count;
}

/* Caps an acceleration at gravity's magnitude. A sample extrapolates an implicit step's velocity to its own
 * time, and must not extrapolate an impact. */
INLINE Vec3 clamp_to_gravity(Coupling coupling, Vec3 acceleration) {
  double limit = coupling.model->gravity_size;
  return length(acceleration) > limit ? scale(normalised(acceleration), limit) : acceleration;
}
