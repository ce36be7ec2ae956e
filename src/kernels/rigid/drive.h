/* What the job prescribes: signals, and the motion of fixed and driven bodies. A pose is computed from its
 * waypoint, so no error builds up over the steps. */
#pragma once

#include "kernels/rigid/rigid.h"

/* Binary search for the last record at or before `time`, or else the first. Each record starts with its time,
 * as a double. */
INLINE int record_at(const void *records, size_t size, int count, double time) {
  int low = 0;
  for (int high = count; high - low > 1;) {
    int middle = (low + high) / 2;
    if (*(const double *)((const char *)records + middle * size) <= time)
      low = middle;
    else
      high = middle;
  }
  return low;
}

INLINE double signal_at(Rigid rigid, Signal signal, double time) {
  if (signal.count == 0)
    return 0;
  int index = record_at(&rigid.model->knots[signal.first], sizeof(Knot), signal.count, time);
  const Knot *knot = &rigid.model->knots[signal.first + index];
  if (index + 1 == signal.count || time <= knot->time)
    return knot->value;
  return knot->value + (knot[1].value - knot->value) * ((time - knot->time) / (knot[1].time - knot->time));
}

/* The mean over the step that ends at `end`, so that a pulse keeps its impulse and a fast signal does not
 * alias. A knot within a rounding error of either end counts as on it. */
INLINE double signal_mean(Rigid rigid, Signal signal, double end) {
  const double slack = 1e-6;
  double from = end - 1;
  double sum = 0;
  if (signal.count > 1) {
    const Knot *knots = &rigid.model->knots[signal.first];
    ROLLED
    for (int k = record_at(knots, sizeof(Knot), signal.count, from);
         k < signal.count && knots[k].time < end - slack; k++) {
      if (knots[k].time <= from + slack)
        continue;
      sum += (knots[k].time - from) * signal_at(rigid, signal, (from + knots[k].time) / 2);
      from = knots[k].time;
    }
  }
  return sum + (end - from) * signal_at(rigid, signal, (from + end) / 2);
}

INLINE Pose pose_after(const Waypoint *from, double elapsed) {
  return pose_of(offset_point(from->pose.position, scale(from->velocity, elapsed)),
                 quat_product(quat_exp(scale(from->spin, elapsed)), from->pose.orientation));
}

/* The pose after `step` steps, with the velocity of the step that ended there. The body stands still until
 * step 0. */
INLINE Motion driven_motion(Rigid rigid, int body, int step) {
  const Drive drive = rigid.model->drives[body];
  const Waypoint *waypoints = &rigid.model->waypoints[drive.first];
  double time = GREATER(step, 0);
  const Waypoint *last = &waypoints[record_at(waypoints, sizeof *last, drive.count, time)];
  const Waypoint *during =
      &waypoints[record_at(waypoints, sizeof *last, drive.count, GREATER(time - 0.5, 0))];
  double moving = step > 0;
  Motion motion = {pose_after(last, time - last->time), scale(during->velocity, moving),
                   scale(during->spin, moving), 0};
  return motion;
}
