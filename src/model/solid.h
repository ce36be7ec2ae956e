/* Builds solids, which are unions of primitives and meshes, and answers geometric queries on them. */
#pragma once

#include "model/scene.h"

/* Splits a shape into parts, in its own frame, with lengths in voxels. */
Status solid_build(const ShapeSpec *spec, double voxel, Pool *pool, Solid *solid, Error *error);

/* The same, but an open box gives the space that it holds. */
Status region_build(const ShapeSpec *spec, double voxel, Pool *pool, Solid *solid, Error *error);

/* The signed distance. It is exact if it is under `reach`; otherwise the result is at least `reach`. */
double solid_distance(Solid solid, Vec3 point, double reach);

/* The support function: how far the solid extends along a unit direction. It is infinite with a plane. */
double solid_extent(Solid solid, Vec3 direction);

/* The bounding box of the solid at that pose. */
Bounds solid_bounds(Solid solid, Pose pose);

/* False for a solid with a plane, and for an empty one. */
static inline bool solid_is_finite(Solid solid) {
  for (int p = 0; p < solid.count; p++)
    if (solid.items[p].shape.kind == SHAPE_PLANE)
      return false;
  return solid.count > 0;
}

static inline Solid piece_of(Solid solid, const Piece *piece) {
  return (Solid){solid.items + piece->first, piece->count};
}

static inline double bounds_size(Bounds bounds) {
  return largest_component(subtract(bounds.upper, bounds.lower));
}
