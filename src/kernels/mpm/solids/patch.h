/* A solid's patch at a node: its grains within two voxels along each axis. That is a grain further than a
 * stencil reaches, so that one solid's face extends past the other's last grain. */
#pragma once

#include "kernels/mpm/periodic.h"

#define PATCH_REACH 2.0F
#define COLUMN_RADIUS 0.4F   /* voxels: a line through a face passes a grain within 0.36 */
#define MOMENT_SCALE 0x1p22F /* of the integer sums of weights, and of their moments */

enum { PATCH_SIDE = 5, PATCH_CELLS = PATCH_SIDE * PATCH_SIDE * PATCH_SIDE, TILES_AROUND = 27 };

/* A cell that holds grains. */
typedef struct {
  int32_t first;    /* as in cell_lists */
  int8_t middle[3]; /* from the node */
  uint8_t bit;      /* of the node in its grains' cuts; past their stencils, of the nearest node in them */
} PatchCell;

typedef struct {
  const CellGrain *grains;
  int copy;      /* which of the node's copies; only the grains that use it count */
  bool is_loose; /* whether a fill of its field has no cohesion */
  int count;
  PatchCell cells[PATCH_CELLS];
} Patch;

/* The index of a field's cell at these coordinates from the tile's corner, in the first period; or -1. */
INLINE int wrapped_cell(Mpm mpm, const Tile *tile, int field, const int32_t offset[3]) {
  int32_t at[3];
  UNROLL
  for (int axis = 0; axis < 3; axis++)
    at[axis] =
        in_period(tile->index[axis] * tile_cells(axis) + offset[axis], mpm.coupling.model->periods[axis]);
  return find_node(mpm, at, sheet_of(mpm, field, REAL_NODES));
}

/* `tiles` has the solid's tiles of real nodes around the node's `tile`, x fastest, or -1. With a `side` of 3,
 * the patch has only the grains that use the node. */
INLINE void find_patch(Mpm mpm, const Tile *tile, const int32_t tiles[TILES_AROUND], int node, int sheet,
                       int side, Patch *patch) {
  const int at[3] = {node % TILE_X, node / TILE_X % TILE_Y, node / (TILE_X * TILE_Y)};
  patch->grains = mpm.scratch->cell_grains;
  patch->copy = sheet_copy(mpm, sheet);
  patch->is_loose = false;
  for (const Fill *fill = mpm.model->fills; fill < mpm.model->fills + mpm.model->fill_count; fill++)
    patch->is_loose |= fill->field == sheet_field(mpm, sheet) && fill->material.base.apex == 0;
  patch->count = 0;
  ROLLED
  for (int c = 0; c < side * side * side; c++) {
    const int middle[3] = {c % side - side / 2, c / side % side - side / 2, c / (side * side) - side / 2};
    int around = 0;
    int cell = 0;
    int bit = 0;
    int32_t offset[3];
    UNROLL
    for (int axis = 2; axis >= 0; axis--) {
      offset[axis] = at[axis] + middle[axis] - 1;
      int along = offset[axis] + tile_cells(axis);
      around = 3 * around + along / tile_cells(axis);
      cell = tile_cells(axis) * cell + along % tile_cells(axis);
      bit = 3 * bit + 1 - (middle[axis] > 0) + (middle[axis] < 0);
    }
    cell = mpm.coupling.model->is_periodic ? wrapped_cell(mpm, tile, sheet_field(mpm, sheet), offset)
                                           : tiles[around] * TILE_NODES + cell;
    if (cell < 0)
      continue;
    const PatchCell found = {mpm.scratch->cell_lists[cell],
                             {(int8_t)middle[0], (int8_t)middle[1], (int8_t)middle[2]},
                             (uint8_t)bit};
    if (found.first)
      patch->cells[patch->count++] = found;
  }
}

INLINE Triple middle_of(const PatchCell *cell) {
  return triple(cell->middle[0], cell->middle[1], cell->middle[2]);
}

INLINE bool is_within(Triple offset, float reach) {
  return fabsf(offset.at[0]) < reach && fabsf(offset.at[1]) < reach && fabsf(offset.at[2]) < reach;
}

#define EACH_CELL_GRAIN(grain, patch, cell)                                   \
  for (const CellGrain *grain = (patch)->grains + ((cell)->first - 1); grain; \
       grain = (grain)->next ? (patch)->grains + ((grain)->next - 1) : NULL)

INLINE bool uses_node(const Patch *patch, const PatchCell *cell, const CellGrain *grain) {
  return (grain->cuts >> cell->bit & 1 ? grain->copy : REAL_NODES) == patch->copy;
}

INLINE Triple offset_of(const PatchCell *cell, const CellGrain *grain) {
  return triple_add(middle_of(cell), triple_of(grain->offset));
}

/* The quadratic B-spline. */
INLINE float spline_weight(float offset) {
  float rest = GREATER(1.5F - fabsf(offset), 0.0F);
  return rest > 1 ? fmaf(-offset, offset, 0.75F) : 0.5F * rest * rest;
}

/* The weighted mean of the grains' offsets, which points up the gradient of the solid's mass. */
INLINE Vec3 patch_centroid(const Patch *patch) {
  int32_t moments[3] = {0, 0, 0};
  int32_t total = 0;
  for (const PatchCell *cell = patch->cells; cell < patch->cells + patch->count; cell++) {
    if (!is_within(middle_of(cell), 1.5F))
      continue;
    EACH_CELL_GRAIN(grain, patch, cell) {
      if (!uses_node(patch, cell, grain))
        continue;
      const Triple offset = offset_of(cell, grain);
      float weight = MOMENT_SCALE * spline_weight(offset.at[0]) * spline_weight(offset.at[1]) *
                     spline_weight(offset.at[2]);
      total += (int32_t)(weight + 1);
      UNROLL
      for (int axis = 0; axis < 3; axis++)
        moments[axis] += (int32_t)((weight + 1) * offset.at[axis]);
    }
  }
  return scale(vec3(moments[0], moments[1], moments[2]), 1.0 / GREATER(total, 1));
}

/* An order of points, which settles ties whatever the order of the grains. */
INLINE bool comes_before(Triple a, Triple b) {
  return a.at[0] != b.at[0] ? a.at[0] < b.at[0] : a.at[1] != b.at[1] ? a.at[1] < b.at[1] : a.at[2] < b.at[2];
}

/* How far the point at `offset` from the node is from the line through it `along` a unit vector. */
INLINE float distance_beside(Triple offset, Triple along) {
  const float extent = triple_dot(offset, along);
  return sqrtf(GREATER(fmaf(-extent, extent, triple_dot(offset, offset)), 0.0F));
}

/* Of the grains that count as lying on that line. Past a solid's edge, it takes in the nearest of them. Loose
 * grains have no smooth surface, and any of them may stand out, so all count. */
INLINE float column_radius(const Patch *patch, Triple along) {
  if (patch->is_loose)
    return INFINITY;
  float nearest = INFINITY;
  for (const PatchCell *cell = patch->cells; cell < patch->cells + patch->count; cell++)
    EACH_CELL_GRAIN(grain, patch, cell)
  if (is_within(offset_of(cell, grain), PATCH_REACH) && uses_node(patch, cell, grain))
    nearest = LESSER(nearest, distance_beside(offset_of(cell, grain), along));
  return GREATER(nearest, COLUMN_RADIUS);
}

/* How far the solid reaches along a unit vector, on the line through the node. A grain beside that line's
 * column counts less, by the square of how far, so the result is continuous. */
INLINE float extent_at_node(const Patch *patch, Vec3 direction) {
  const Triple along = triple_of_vec3(direction);
  const float radius = column_radius(patch, along);
  float furthest = -INFINITY;
  for (const PatchCell *cell = patch->cells; cell < patch->cells + patch->count; cell++)
    EACH_CELL_GRAIN(grain, patch, cell) {
      const Triple offset = offset_of(cell, grain);
      const float aside = GREATER(distance_beside(offset, along) - radius, 0.0F);
      if (is_within(offset, PATCH_REACH) && uses_node(patch, cell, grain))
        furthest = GREATER(furthest, fmaf(-aside, aside, triple_dot(offset, along)));
    }
  return furthest;
}

/* The offset of the grain that lies furthest along a unit vector. */
INLINE Vec3 patch_support(const Patch *patch, Vec3 direction) {
  const Triple along = triple_of_vec3(direction);
  const float cell_extent =
      (0.5F + (MOST_LEAD + 1) * ANCHOR_UNIT) * (fabsf(along.at[0]) + fabsf(along.at[1]) + fabsf(along.at[2]));
  Triple best = triple(0, 0, 0);
  float furthest = -INFINITY;
  for (int c = 0; c < patch->count; c++) {
    /* The likeliest cells come first, so that most others can be skipped. */
    const PatchCell *cell = &patch->cells[along.at[2] > 0 ? patch->count - 1 - c : c];
    if (triple_dot(middle_of(cell), along) + cell_extent < furthest)
      continue;
    EACH_CELL_GRAIN(grain, patch, cell) {
      const Triple offset = offset_of(cell, grain);
      float extent = triple_dot(offset, along);
      if (extent >= furthest && is_within(offset, PATCH_REACH) && uses_node(patch, cell, grain) &&
          (extent > furthest || comes_before(offset, best))) {
        furthest = extent;
        best = offset;
      }
    }
  }
  return vec3_of_triple(best);
}
