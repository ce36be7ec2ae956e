/* A window's weights are those of the anchors. With anchors where the grains start, the grains of a mass that
 * turns would fly off along tangents without a strain, and it would grow. So an anchor leads its grain to
 * where that will be halfway through the window, which is the midpoint rule. It costs each step a further
 * load, so a world has leads only if a fill holds together, or once a body has turned: loose grains do not
 * keep turning by themselves. */
#pragma once

#include "kernels/mpm/tile.h"

/* How far a grain has moved in this window, within half a unit of the anchor. */
INLINE float travel_along(const Place *place, Lead lead, int axis) {
  return fmaf((float)lead_along(lead, axis), ANCHOR_UNIT, place->shift[axis]);
}

INLINE Lead lead_of_grain(Mpm mpm, const Layout *layout, int grain) {
  return mpm.state->has_leads ? layout->leads[grain] : (Lead)NO_LEAD;
}

/* For a grain of the old layout, which is taken to go as far in the next window as in this one. */
INLINE Lead next_lead(const Place *place, Lead last) {
  unsigned lead = 0;
  UNROLL
  for (int axis = 0; axis < 3; axis++) {
    const int half = (int)rintf(travel_along(place, last, axis) * (0.5F / ANCHOR_UNIT));
    lead |= ((unsigned)GREATER(LESSER(half, (int)MOST_LEAD), -(int)MOST_LEAD) & 31) << 5 * axis;
  }
  return (Lead)lead;
}

/* Whether a grain has gone far enough to end the window. */
INLINE bool has_strayed(const Place *place, Lead lead) {
  bool strayed = false;
  UNROLL
  for (int axis = 0; axis < 3; axis++)
    strayed |= fabsf(travel_along(place, lead, axis)) > WINDOW_TRAVEL;
  return strayed;
}

/* Starts the leads once a body turns so fast that its surface would get one in the longest window. */
INLINE void watch_turning(Mpm mpm) {
  const Coupling coupling = mpm.coupling;
  const Motion *motions = motions_at(coupling, coupling.state->step + 1);
  for (int b = 0; b < coupling.model->body_count && mpm.model->may_lead && !mpm.state->has_leads; b++)
    mpm.state->has_leads =
        surface_speed(&coupling.model->bodies[b], splat(0), motions[b].spin) * mpm.model->window_limit >
        ANCHOR_UNIT;
}
