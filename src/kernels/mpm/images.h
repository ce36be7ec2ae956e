/* Grains meet the nearest periodic image of each part alone. So a part that has turned until it reaches over
 * half a period from its middle would be cut off there, and fails its world. */
#pragma once

#include "kernels/coupling/health.h"
#include "kernels/mpm/mpm.h"

#define IMAGE_SLACK 0.25 /* voxels */

/* Whether a part reaches further than that, either way along a direction of its own frame. A team shares out
 * a mesh's vertices, if its box does not settle it. */
INLINE bool reaches_past(const Part *part, Vec3 direction, double reach) {
  const Shape *shape = &part->shape;
  if (!is_mesh(shape))
    return GREATER(primitive_extent(shape, direction), primitive_extent(shape, scale(direction, -1))) > reach;
  const Vec3 half = subtract(mesh_box_bounds(shape, 1).upper, part->middle);
  const bool may_reach = dot(half, vec3(fabs(direction.x), fabs(direction.y), fabs(direction.z))) > reach;
  bool found = false;
  TEAM_FOR (v, may_reach ? shape->mesh->vertex_count : 0)
    found |= fabs(dot(subtract(mesh_vertex_position(shape, v, 0), part->middle), direction)) > reach;
  return found;
}

/* Every thread of the team must call it. */
INLINE void check_images(Coupling coupling) {
  const CouplingModel *model = coupling.model;
  const int step = coupling.state->step;
  for (int p = 0; model->is_periodic && p < model->part_count; p++) {
    const Part *part = &model->parts[p];
    bool is_cut = false;
    ROLLED
    for (int axis = 0; axis < 3; axis++)
      is_cut |= model->periods[axis] && part->shape.kind != SHAPE_PLANE &&
                body_is_present(&model->bodies[part->body], step) &&
                reaches_past(part, direction_into(&part_frames_at(coupling, step)[p], unit_axis(axis)),
                             model->periods[axis] / 2.0 + IMAGE_SLACK);
    if (team_any(is_cut) && team_rank() == 0)
      record_failure(coupling, FAULT_PERIOD, part->body, -1, 0);
  }
}
