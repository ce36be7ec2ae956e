#include "model/bed_surface.h"

#include <stdlib.h>

#include "kernels/mpm/mpm.h"

typedef struct BedColumn {
  uint64_t key;
  double top;
} Column;

static int compare_columns(const void *a, const void *b) {
  double difference = ((const Column *)a)->top - ((const Column *)b)->top;
  return (difference > 0) - (difference < 0);
}

/* The offset keeps the index positive. Its odd fraction keeps a lattice that is aligned with the grid, or
 * shifted by a round fraction, off the columns' edges. */
static uint64_t column_of(const HeightMap *heights, double coordinate) {
  return (uint64_t)(coordinate / heights->width + 8.013);
}

Status height_map_init(HeightMap *heights, double width, int max_columns, Pool *pool, Error *error) {
  *heights = (HeightMap){.width = width, .mask = 255};
  while (heights->mask < (uint64_t)max_columns + (uint64_t)max_columns / 4)
    heights->mask = 2 * heights->mask + 1;
  POOL_TRY(heights->table, pool, heights->mask + 1, error);
  POOL_TRY(heights->columns, pool, max_columns, error);
  return OK;
}

static int find_column(HeightMap *heights, uint64_t key) {
  uint64_t at = hash_word(0, key) & heights->mask;
  while (heights->table[at] && heights->columns[heights->table[at] - 1].key != key)
    at = (at + 1) & heights->mask;
  if (!heights->table[at]) {
    heights->columns[heights->count] = (Column){key, -INFINITY};
    heights->table[at] = ++heights->count;
  }
  return heights->table[at] - 1;
}

double *height_map_top(HeightMap *heights, Vec3 position) {
  uint64_t key = column_of(heights, position.x) << 32 | column_of(heights, position.y);
  /* Each layer of grains mostly visits the columns in the same order, which saves the lookup. */
  int next = heights->latest + 1;
  heights->latest =
      next < heights->count && heights->columns[next].key == key ? next : find_column(heights, key);
  return &heights->columns[heights->latest].top;
}

void height_map_add(HeightMap *heights, Vec3 position) {
  double *top = height_map_top(heights, position);
  *top = GREATER(*top, position.z);
}

double height_map_surface(HeightMap *heights) {
  Column *columns = heights->columns;
  int count = heights->count;
  qsort(columns, (size_t)count, sizeof *columns, compare_columns);
  return count ? (columns[(count - 1) / 2].top + columns[count / 2].top) / 2 + GRAIN_RADIUS : NAN;
}

Status bed_surface(const Vec3 *positions, size_t stride, int count, double width, double *height,
                   Error *error) {
  Pool pool = {0};
  HeightMap heights;
  Status status = height_map_init(&heights, width, count, &pool, error);
  for (int i = 0; status == OK && i < count; i++)
    height_map_add(&heights, *(const Vec3 *)((const char *)positions + i * stride));
  if (status == OK)
    *height = height_map_surface(&heights);
  pool_release(&pool);
  return status;
}
