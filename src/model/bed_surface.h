/* Measures the height of a bed's surface, for sinkage. It is the median, over columns that each hold one
 * grain of a layer or more, of the top grain's centre plus its radius. Positions are in voxels. */
#pragma once

#include "base/geometry.h"
#include "base/pool.h"

/* The highest grain in each column. */
typedef struct {
  double width; /* of a column */
  struct BedColumn *columns;
  int count;
  int latest;     /* the column of the last grain added */
  int32_t *table; /* open-addressing hash table: 1 + a column's index, or 0 */
  uint64_t mask;
} HeightMap;

/* A bound on the columns of so many grains: two to a voxel, and some more for the edges, the fitting and the
 * jitter. */
static inline int most_columns(Bounds bounds, int64_t grains) {
  const Vec3 size = subtract(bounds.upper, bounds.lower);
  return (int)LESSER((2 * size.x + 8) * (2 * size.y + 8), (double)grains);
}

/* The grains must lie in at most `max_columns` columns. */
Status height_map_init(HeightMap *heights, double width, int max_columns, Pool *pool, Error *error);
/* The top of the column at that position; minus infinity in a new one. */
double *height_map_top(HeightMap *heights, Vec3 position);
void height_map_add(HeightMap *heights, Vec3 position);
/* NaN without grains. It sorts the columns, so no grain may be added afterwards. */
double height_map_surface(HeightMap *heights);

/* Init, add and surface, for `count` positions that are `stride` bytes apart. */
Status bed_surface(const Vec3 *positions, size_t stride, int count, double width, double *height,
                   Error *error);
