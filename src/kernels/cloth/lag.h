/* Backward Euler takes the elastic force a step late, which damps every swing in proportion to the step. So a
 * step subtracts the force's trend, its smoothed change from step to step. That is second order, and still
 * damps what the step cannot resolve, at any stiffness. A cloth's trends add up to nothing, so it keeps its
 * momentum; and contacts are left as they are, so sticking stays exact. */
#pragma once

#include "kernels/cloth/swings.h"

/* The weight of the latest step in the running mean. More would let a snapped string rebound further. */
#define TREND_WEIGHT 0.25

/* In a swing, the mean loss is this multiple of the force's error times the acceleration. Unlike that error's
 * work, the product has one sign throughout. */
#define LOSS_FACTOR ((1 - TREND_WEIGHT) / TREND_WEIGHT)

/* What pins and loaded contacts bear of a force is left out, since it is balanced by forces that are not
 * corrected. Or a strip would gain energy as it slid over a drum, and a taut one would be kicked when it is
 * let go. But a pin passes the correction on to a link, which swings with the cloth. */
INLINE Vec3 unborne_part(Vbd vbd, int vertex, Vec3 force) {
  FOR_ENTRIES (entry, vbd, vertex) {
    const ClothContact contact = entry_contact(vbd, *entry);
    if (kind_of_contact(&contact) == CONTACT_PIN && contact_link(vbd, &contact) < 0)
      return splat(0);
    if (contact.normal_force <= 0)
      continue;
    const Vec3 friction = scale(contact.tangent_force, entry_weight(vbd, *entry));
    force = tangential_part(&contact, force);
    const double opposed = -dot(force, friction);
    if (opposed > 0)
      force = add_scaled(force, friction,
                         opposed < dot(friction, friction) ? opposed / dot(friction, friction) : 1);
  }
  return force;
}

/* Returns the size of the part that is left out, the energy that the step has lost, and the kinetic energy.
 * The residual is counted with the elastic force, since a stiff cloth's force is only known together with it.
 */
INLINE Vec3 follow_vertex_trend(Vbd vbd, int vertex) {
  const Vec3 whole = subtract(vbd.scratch->gradients[vertex], vbd.scratch->elastic_gradients[vertex]);
  const Vec3 force = unborne_part(vbd, vertex, whole);
  const ForceTrend last = vbd.state->trends[vertex];
  const Vec3 change = scale(subtract(force, last.mean), TREND_WEIGHT);
  const ForceTrend trend = {add(last.mean, change), change};
  vbd.state->trends[vertex] = trend;
  const double left_out = length(subtract(whole, force));
  const Vec3 velocity = subtract(vbd.state->positions[vertex], vbd.state->starts[vertex]);
  const Vec3 miss = scale(subtract(change, last.change), 1 / TREND_WEIGHT); /* of the force that acted */
  const double loss = LOSS_FACTOR * dot(miss, subtract(velocity, vbd.state->velocities[vertex]));
  return vec3(left_out, left_out > 0 ? 0 : loss,
              vbd.model->vertices[vertex].mass * dot(velocity, velocity) / 2);
}

/* Call it once a step, when the gradients are those of the solution. Without the parts that are left out, the
 * changes would push a cloth as a whole. So their sum goes to the vertices that have such parts, whose pins
 * and contacts take it up, or else to all. It borrows `products`. */
INLINE void follow_elastic_trends(Vbd vbd, Totals *totals) {
  Vec3 all = splat(0);
  ROLLED
  for (int c = 0; c < vbd.model->cloth_count; c++) {
    const int first = vbd.model->cloths[c].first;
    const int count = vbd.model->cloths[c].count;
    Vec3 *shares = vbd.scratch->products + first;
    LANE_FOR (i, count) {
      const double least = 1e-3 * vbd.model->weight * vbd.model->vertices[first + i].mass;
      shares[i] = add(follow_vertex_trend(vbd, first + i), vec3(least, 0, 0));
      totals_add(totals, i, shares[i]);
    }
    const Vec3 sums = totals_take(totals, count);
    all = add(all, sums);
    LANE_FOR (i, count)
      totals_add(totals, i, vbd.state->trends[first + i].change);
    const Vec3 push = scale(totals_take(totals, count), 1 / sums.x);
    LANE_FOR (i, count)
      vbd.state->trends[first + i].change =
          add_scaled(vbd.state->trends[first + i].change, push, -shares[i].x);
  }
  if (swings_freely(vbd))
    record_swing(vbd, all.y, all.z);
}
