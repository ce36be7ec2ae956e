/* Which grains a remap anchors anew. Its transfer smooths the grid's velocity, which widens shear bands, and
 * the fastest thing in the world decides how often that comes. So a grain that has hardly moved keeps its
 * anchor, and hands its nodes their own velocities back. Its flow is then smoothed by its own travel,
 * whatever else moves. */
#pragma once

#include "kernels/mpm/leads.h"

#define KEPT_TRAVEL (WINDOW_TRAVEL / 4) /* voxels, along each axis */

/* Whether velocity comes from the initial conditions, and not from G2P. A fill is at rest when it starts to
 * settle, and gets its initial velocity at step 0. */
INLINE bool velocity_is_given(Mpm mpm) { return mpm.state->window == 0 || mpm.coupling.state->step == 0; }

/* Whether this remap anchors all grains anew: at the start, and once in the time of a longest window. */
INLINE bool refreshes_all(Mpm mpm) {
  return velocity_is_given(mpm) ||
         mpm.coupling.state->step - mpm.state->refresh_step >= mpm.model->window_limit;
}

/* For a grain of the old layout. An elastic one has no bands to widen, and rolls better with fresh weights.
 */
INLINE bool keeps_anchor(Mpm mpm, int source) {
  const Layout *old = current_layout(mpm);
  const Place place = old->places[source];
  const Lead lead = lead_of_grain(mpm, old, source);
  bool keeps = !refreshes_all(mpm) &&
               !(mpm.model->has_elastic && mpm.model->fills[old->tags[source].fill].material.base.is_elastic);
  UNROLL
  for (int axis = 0; axis < 3; axis++)
    keeps &= fabsf(travel_along(&place, lead, axis)) < KEPT_TRAVEL;
  return keeps;
}

typedef struct {
  Address address;
  Lead lead;
} Anchoring;

/* Of a grain of an old tile, for the next window. */
INLINE Anchoring next_anchoring(Mpm mpm, const Tile *tile, int source) {
  const Layout *old = current_layout(mpm);
  const Place place = old->places[source];
  const Lead last = lead_of_grain(mpm, old, source);
  Anchoring next = {{{tile->index[0], tile->index[1], tile->index[2]}, place}, last};
  if (keeps_anchor(mpm, source))
    return next;
  next.lead = mpm.state->has_leads ? next_lead(&place, last) : (Lead)NO_LEAD;
  next.address = address_of(tile, place, next.lead);
  return next;
}
