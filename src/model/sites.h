/* Where a fill's grains start, in its own frame and in voxels. All have the same volume, and together they
 * have the fill's. The outermost lie a grain's radius under its surface. */
#pragma once

#include "model/scene.h"

#define SPACING 0.5 /* voxels between sites, with 4 or 8 grains a voxel */

/* Adjacent sites in one row of the fill's lattice; `end` is one past the last. With a `row` of OFF_LATTICE,
 * they are a range of Sites.points instead. */
typedef struct {
  int row, first, end;
} SiteRun;

enum { OFF_LATTICE = -1 };

typedef struct {
  Pool *pool;
  LIST_OF(SiteRun) runs;
  Vec3 *points;
  int point_count;
  int *saved;          /* (point) for a saved fill, its number among the saved grains */
  int count;           /* of all the sites */
  double grain_volume; /* voxels³ */
} Sites;

static inline void add_run(Sites *sites, SiteRun run) {
  SiteRun *last = sites->runs.count ? &sites->runs.items[sites->runs.count - 1] : NULL;
  sites->count += run.end - run.first;
  if (last && last->row == run.row && last->end == run.first) {
    last->end = run.end;
    return;
  }
  sites->runs.items = pool_extend(sites->pool, sites->runs.items, (size_t)sites->runs.count, sizeof run);
  sites->runs.items[sites->runs.count++] = run;
}

/* `points` must have room for it. */
static inline void add_point(Sites *sites, Vec3 point) {
  add_run(sites, (SiteRun){OFF_LATTICE, sites->point_count, sites->point_count + 1});
  sites->points[sites->point_count++] = point;
}

/* How many layers of grains span a thickness. Anything thicker than a grain gets one for each face. */
static inline int layers_across(double thickness, double spacing) {
  int layers = (int)floor(thickness / spacing + 0.5 + 1e-6);
  return layers == 1 && thickness > 1.001 * SPACING ? 2 : layers;
}

/* The distance of a layer from the first face: the middle of its share, or a grain's radius from a face. */
static inline double layer_at(int layer, int layers, double share) {
  if (layers == 1 || (layer > 0 && layer < layers - 1))
    return (layer + 0.5) * share;
  return layer == 0 ? GRAIN_RADIUS : layers * share - GRAIN_RADIUS;
}

/* The first site of a row of the lattice, but with the room's own x. Rows run along x, and then follow y. */
static inline Vec3 row_start(const FillSetup *fill, int row) {
  return add(fill->room.lower, vec3(0, layer_at(row % fill->sites[1], fill->sites[1], fill->cell.y),
                                    layer_at(row / fill->sites[1], fill->sites[2], fill->cell.z)));
}

static inline Vec3 site_along(const FillSetup *fill, Vec3 start, int i) {
  return vec3(start.x + layer_at(i, fill->sites[0], fill->cell.x), start.y, start.z);
}

static inline double cell_volume_of(const FillSetup *fill) {
  return fill->cell.x * fill->cell.y * fill->cell.z;
}
