/* Records each contact's point, normal and force in the step before a frame. The run never reads them. */
#pragma once

#include "kernels/mpm/contact_law.h"

INLINE bool records_contacts_at(Mpm mpm, int step) {
  const CouplingModel *model = mpm.coupling.model;
  return mpm.model->records_contacts && step >= 0 &&
         step % (model->steps_per_sample * model->samples_per_frame) == 0;
}

/* `depth` is as in Approach, and `force` is on the body. If the grain has no room for the contact, its last
 * one with that body takes the force, so that the sum stays right. */
INLINE void record_contact(Mpm mpm, const TouchingGrain *grain, int body, Triple normal, float depth,
                           Triple force) {
  const int stamp = mpm.coupling.state->step + 2;
  GrainContact *points =
      &mpm.state->contact_points[(size_t)grain->layout->ids[grain->index] * GRAIN_CONTACT_POINTS];
  GrainContact *same_body = NULL;
  ROLLED
  for (GrainContact *point = points; point < points + GRAIN_CONTACT_POINTS; point++) {
    if (point->stamp != stamp) {
      narrow(point->point, add_scaled(grain->position, vec3_of_triple(normal), depth - GRAIN_RADIUS));
      triple_store(point->normal, normal);
      triple_store(point->force, force);
      point->body = body;
      point->stamp = stamp;
      return;
    }
    same_body = point->body == body ? point : same_body;
  }
  if (same_body)
    triple_store(same_body->force, triple_add(triple_of(same_body->force), force));
}
