/* The solid and the grains around a point, as the checks of features and of rims see them during a remap. */
#pragma once

#include "kernels/mpm/broad_phase.h"

enum { ALL_BODIES = -1 };

/* The union of some of the parts near a tile. */
typedef struct {
  Coupling coupling;
  const PartCandidates *list;
  int body;     /* only the parts that are fixed to this body count; or ALL_BODIES */
  int left_out; /* a part that does not count, or -1 */
  double limit; /* the least size of a feature, in voxels */
} Surroundings;

typedef struct {
  double distance; /* from the point that was asked about; negative inside */
  Vec3 point, normal;
  int body; /* -1 if none is within reach */
} SurfacePoint;

/* Whether the two can never move relative to each other. */
INLINE bool are_fixed_together(Coupling coupling, int a, int b) {
  const CouplingModel *model = coupling.model;
  return a == b || (model->parts[model->bodies[a].first_part].is_still &&
                    model->parts[model->bodies[b].first_part].is_still);
}

/* The nearest surface, if it is within `reach`. */
OUTLINE SurfacePoint surface_near(const Surroundings *around, Vec3 point, double reach) {
  const Coupling coupling = around->coupling;
  const int step = coupling.state->step;
  SurfacePoint found = {reach, point, unit_axis(2), -1};
  for (int i = 0; i < around->list->count; i++) {
    int part = around->list->parts[i];
    int body = coupling.model->parts[part].body;
    if (part == around->left_out ||
        (around->body != ALL_BODIES && !are_fixed_together(coupling, around->body, body)))
      continue;
    Nearest nearest = nearest_on_part(coupling, step, part, point, reach);
    if (nearest.distance >= found.distance)
      continue;
    found.distance = nearest.distance;
    found.normal = direction_out_of(&part_frames_at(coupling, step)[part], nearest.normal);
    found.point = add_scaled(point, found.normal, -nearest.distance);
    found.body = body;
  }
  return found;
}

INLINE double clearance_at(const Surroundings *around, Vec3 point, double reach) {
  return surface_near(around, point, reach).distance;
}

/* Whether the segment stays at least about `margin` from the solid. It is sphere tracing, so no sheet is too
 * thin for it. */
OUTLINE bool path_is_clear(const Surroundings *around, Vec3 from, Vec3 to, double margin) {
  const double span = length(subtract(to, from));
  for (double gone = 0; gone < span;) {
    double clearance = clearance_at(around, mix(from, to, gone / span), span + margin);
    if (!(clearance >= margin))
      return false;
    gone += clearance;
  }
  return true;
}

/* Whether a grain's centre is within `radius` of the point. The radius must be under 2 voxels, so that the
 * corners of a cube about the point reach every tile that matters. */
OUTLINE bool sheet_has_grain_near(Mpm mpm, int sheet, Vec3 point, double radius) {
  const Layout *layout = next_layout(mpm);
  const HashEntry *searched[8];
  for (int corner = 0; corner < 8; corner++) {
    Vec3 at = add(point, box_corner(splat(radius + ANCHOR_UNIT), corner));
    int32_t index[3];
    for (int axis = 0; axis < 3; axis++)
      index[axis] = (int32_t)floor((component(at, axis) - CELL_OFFSET) / tile_cells(axis));
    const HashEntry *entry = searched[corner] = find_entry(mpm, sheet_key(index, 0, sheet), false);
    for (int earlier = 0; earlier < corner; earlier++)
      entry = entry == searched[earlier] ? NULL : entry;
    if (!entry)
      continue;
    const Tile *tile = &layout->tiles[entry->tile];
    for (int grain = tile->first; grain < tile->first + tile->count; grain++) {
      Vec3 offset = subtract(grain_position(corner_of(tile->index), &layout->places[grain]), point);
      if (dot(offset, offset) < radius * radius)
        return true;
    }
  }
  return false;
}

INLINE bool has_grain_near(Mpm mpm, Vec3 point, double radius) {
  point = image_in_grid(mpm.coupling.model, point);
  for (int sheet = 0; sheet < sheet_count(mpm); sheet++)
    if (sheet_copy(mpm, sheet) != FIRST_PHANTOM && sheet_has_grain_near(mpm, sheet, point, radius))
      return true;
  return false;
}
