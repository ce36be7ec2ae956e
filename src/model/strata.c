#include "model/strata.h"

#include "model/arrivals.h"
#include "model/free_space.h"
#include "model/materials.h"
#include "model/saved_bed.h"
#include "model/solid.h"

#define LEAST_STRIDE 0.125 /* voxels */

enum { BISECTIONS = 16 };

static Status add_stratum(Scene *scene, int f, double depth, const MaterialSpec *material, Pool *pool,
                          Error *error) {
  Stratum *stratum = &scene->strata.items[scene->strata.count++];
  MaterialSpec *completed = POOL_NEW(pool, MaterialSpec, 1);
  *completed = completed_material(material);
  *stratum = (Stratum){f, completed, .depth = depth};
  return check_material(material, error);
}

/* Of the saved depths that share a stratum; see kept_stratum. There is one, unless strata are too few. */
static double middle_depth(const SavedBed *bed, int stratum, int strata) {
  const int first = (stratum * bed->depth_count + strata - 1) / strata;
  const int last = ((stratum + 1) * bed->depth_count - 1) / strata;
  return ((double)bed->depths[first] + bed->depths[last]) / 2;
}

static Status cut_into_strata(Scene *scene, int f, int most, Pool *pool, Error *error) {
  FillSetup *fill = &scene->fills[f];
  const FillSpec *spec = &scene->spec->fills.items[f];
  if (enters_later(spec))
    return FAIL_IN(error, &spec->shape.entry, "material",
                   "it varies with 'depth', which a fill that enters later or pours does not have");
  if (most < 2)
    return FAIL_IN(error, &spec->shape.entry, "material",
                   "it varies with 'depth', and so needs some of the %d places for fills; use fewer fills",
                   MAX_FILLS);
  const Bounds bounds = solid_bounds(fill->solid, fill->pose);
  const double height = bounds.upper.z - bounds.lower.z;
  fill->first_stratum = scene->strata.count;
  const SavedBed *bed = spec->saved.bed;
  const int kept = bed ? bed->depth_count : 0;
  fill->stratum_count = (int)clamp(kept ? kept : layers_across(height, fill->spacing), 1, most);
  fill->stratum_height = height / fill->stratum_count;
  for (int s = 0; s < fill->stratum_count; s++) {
    const double depth = kept ? middle_depth(bed, s, fill->stratum_count)
                              : (s + 0.5) * fill->stratum_height * scene->units.length;
    MaterialSpec material;
    Status status = fill->material->at_depth(fill->material, depth, pool, &material, error);
    if (status != OK || (status = add_stratum(scene, f, depth, &material, pool, error)) != OK) {
      error_append(error, " (at a depth of %.3g m in fill '%s')", depth, spec->shape.entry.name);
      return status;
    }
  }
  return OK;
}

Status plan_strata(Scene *scene, Pool *pool, Error *error) {
  const int fills = scene->spec->fills.count;
  int layered = 0;
  for (int f = 0; f < fills; f++)
    layered += scene->fills[f].material->at_depth != NULL;
  scene->strata.items = POOL_NEW(pool, Stratum, layered ? MAX_FILLS : fills);
  for (int f = 0; f < fills; f++) {
    TRY(add_stratum(scene, f, 0, scene->fills[f].material, pool, error));
    scene->fills[f].material = scene->strata.items[f].material;
  }
  for (int f = 0; f < fills; f++)
    if (scene->fills[f].material->at_depth)
      TRY(cut_into_strata(scene, f, (MAX_FILLS - fills) / GREATER(layered, 1), pool, error));
  scene->world.mpm.model.stratum_count = scene->strata.count;
  return OK;
}

/* A saved fill's surface is that of its grains, including those that a body has taken the place of. */
Status start_soundings(const Scene *scene, int f, HeightMap *surface, Pool *pool, Error *error) {
  const FillSetup *fill = &scene->fills[f];
  const SavedBed *bed = scene->spec->fills.items[f].saved.bed;
  if (fill->stratum_count == 0)
    return OK;
  const int64_t grains = scene->world.mpm.model.fills[f].count + (bed ? bed->head.count : 0);
  TRY(height_map_init(surface, column_width(scene),
                      most_columns(solid_bounds(fill->solid, fill->pose), grains), pool, error));
  for (int grain = 0; bed && grain < bed->head.count; grain++)
    height_map_add(surface, add(world_point(fill->pose, site_of(bed, grain)), vec3(0, 0, GRAIN_RADIUS)));
  return OK;
}

/* A lower bound on the distance to the fill's shape, and at most 0 inside it. Its solid has only the box of a
 * height map, so this goes by its placed shapes, if it has any. */
static double clearance(const FillSetup *fill, Vec3 point, double height, double reach) {
  const Vec3 own = pose_apply_inverse(fill->pose, vec3(point.x, point.y, height));
  return fill->own.count ? -free_depth(&(FillSetup){.own = fill->own}, own, reach)
                         : solid_distance(fill->solid, own, reach);
}

/* Sphere tracing, down from above the fill's shape to the point, which lies in it; and then bisection. */
static double surface_above(const FillSetup *fill, Vec3 point) {
  double above = solid_bounds(fill->solid, fill->pose).upper.z;
  double below = above;
  while (below > point.z) {
    const double distance = clearance(fill, point, below, below - point.z);
    if (distance <= 0)
      break;
    above = below;
    below = GREATER(below - GREATER(distance, LEAST_STRIDE), point.z);
  }
  for (int i = 0; i < BISECTIONS && below < above; i++) {
    const double middle = (above + below) / 2;
    *(clearance(fill, point, middle, 1) > 0 ? &above : &below) = middle;
  }
  return above;
}

int stratum_at(const Scene *scene, int f, HeightMap *surface, Vec3 position) {
  const FillSetup *fill = &scene->fills[f];
  if (fill->stratum_count == 0)
    return f;
  double *top = height_map_top(surface, position);
  if (isinf(*top))
    *top = scene->spec->fills.items[f].saved.bed ? position.z + GRAIN_RADIUS : surface_above(fill, position);
  return fill->first_stratum +
         (int)clamp((*top - position.z) / fill->stratum_height, 0, fill->stratum_count - 1);
}
