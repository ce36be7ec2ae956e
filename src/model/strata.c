#include "model/strata.h"

#include "model/arrivals.h"
#include "model/materials.h"
#include "model/saved_bed.h"
#include "model/solid.h"

#define SOUNDING_SLACK 1e-3 /* voxels */

enum { SOUNDING_STEPS = 64 };

static Status add_stratum(Scene *scene, int f, const MaterialSpec *material, Pool *pool, Error *error) {
  Stratum *stratum = &scene->strata.items[scene->strata.count++];
  MaterialSpec *completed = POOL_NEW(pool, MaterialSpec, 1);
  *completed = completed_material(material);
  *stratum = (Stratum){f, completed};
  return check_material(material, error);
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
  fill->stratum_count = (int)clamp(layers_across(height, fill->spacing), 1, most);
  fill->stratum_height = height / fill->stratum_count;
  for (int s = 0; s < fill->stratum_count; s++) {
    const double depth = (s + 0.5) * fill->stratum_height * scene->units.length;
    MaterialSpec material;
    Status status = fill->material->at_depth(fill->material, depth, pool, &material, error);
    if (status != OK || (status = add_stratum(scene, f, &material, pool, error)) != OK) {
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
    TRY(add_stratum(scene, f, scene->fills[f].material, pool, error));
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

/* Sphere tracing, down from above the fill's shape to the point, which lies in it. */
static double surface_above(const FillSetup *fill, Vec3 point) {
  Vec3 probe = vec3(point.x, point.y, solid_bounds(fill->solid, fill->pose).upper.z);
  for (int i = 0; i < SOUNDING_STEPS && probe.z > point.z; i++) {
    const double reach = probe.z - point.z;
    const double distance = solid_distance(fill->solid, pose_apply_inverse(fill->pose, probe), reach);
    if (distance < SOUNDING_SLACK)
      break;
    probe.z -= LESSER(distance, reach);
  }
  return probe.z;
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
