/* Backward Euler takes the elastic force a step late, which damps every swing in proportion to the step. So a
 * step subtracts the force's trend, its smoothed change from step to step. That is second order, and still
 * damps what the step cannot resolve, at any stiffness. A cloth's trends add up to nothing, so it keeps its
 * momentum; and contacts are left as they are, so sticking stays exact. */
#pragma once

#include "kernels/cloth/contact_law.h"

/* The weight of the latest step in the running mean. More would let a snapped string rebound further. */
#define TREND_WEIGHT 0.25

/* What a loaded contact bears of a force is left out. It is balanced by a normal force that is not corrected,
 * so a strip would gain energy as it slid over a drum. */
INLINE Vec3 unborne_part(Vbd vbd, int vertex, Vec3 force) {
  FOR_ENTRIES (entry, vbd, vertex) {
    const ClothContact contact = entry_contact(vbd, *entry);
    force = contact.normal_force > 0 ? tangential_part(&contact, force) : force;
  }
  return force;
}

/* Returns the change. The residual is counted with the elastic force, since a stiff cloth's force is only
 * known together with it. */
INLINE Vec3 follow_vertex_trend(Vbd vbd, int vertex) {
  ForceTrend trend = vbd.state->trends[vertex];
  const Vec3 force = unborne_part(
      vbd, vertex, subtract(vbd.scratch->gradients[vertex], vbd.scratch->elastic_gradients[vertex]));
  trend.change = scale(subtract(force, trend.mean), TREND_WEIGHT);
  trend.mean = add(trend.mean, trend.change);
  vbd.state->trends[vertex] = trend;
  return trend.change;
}

/* Call it once a step, when the gradients are those of the solution. Without the parts that contacts bear,
 * the changes would push a cloth as a whole. */
INLINE void follow_elastic_trends(Vbd vbd, Totals *totals) {
  ROLLED
  for (int c = 0; c < vbd.model->cloth_count; c++) {
    const Cloth *cloth = &vbd.model->cloths[c];
    LANE_FOR (i, cloth->count)
      totals_add(totals, i, follow_vertex_trend(vbd, cloth->first + i));
    const Vec3 push = scale(totals_take(totals, cloth->count), 1 / cloth->mass);
    LANE_FOR (i, cloth->count) {
      Vec3 *change = &vbd.state->trends[cloth->first + i].change;
      *change = add_scaled(*change, push, -vbd.model->vertices[cloth->first + i].mass);
    }
  }
}
