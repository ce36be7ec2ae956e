#include "model/fine_features.h"

#include "model/arrivals.h"
#include "model/lattice.h"
#include "model/solid.h"

#define OUTER_LAYER 0.5 /* voxels: the outermost grains lie within this of the surface */
#define SLOT_DEPTH 1.5  /* voxels: a slot goes on so far to every side, and a hole or a notch does not */
#define SLOT_MARGIN 1.0 /* voxels beyond `checks.feature`: stencils reach across from both sides */
#define THIN_SHARE 0.05 /* of the grains: fewer in thin walls are a tip or a sharp edge */
#define NEARLY 0.01     /* voxels */

static Vec3 normal_at(Solid solid, Vec3 point) {
  double slope[3];
  for (int axis = 0; axis < 3; axis++) {
    const Vec3 step = scale(vec3(axis == 0, axis == 1, axis == 2), NEARLY);
    slope[axis] =
        solid_distance(solid, add(point, step), 1) - solid_distance(solid, subtract(point, step), 1);
  }
  return normalised(vec3(slope[0], slope[1], slope[2]));
}

/* How far a ray from the surface goes until it meets the solid again, by sphere tracing. It is infinite past
 * the `limit`, and from a face that is buried. */
static double free_path(Solid solid, Vec3 foot, Vec3 normal, double limit) {
  for (double gone = 2 * NEARLY; gone < limit;) {
    const double room = solid_distance(solid, add_scaled(foot, normal, gone), limit);
    if (room < NEARLY)
      return gone > 2 * NEARLY ? gone + room : INFINITY;
    gone += room;
  }
  return INFINITY;
}

/* The thickness of the wall under a point of the surface. It is infinite past the `limit`. */
static double wall_at(Solid solid, Vec3 foot, Vec3 normal, double limit) {
  for (double gone = 2 * NEARLY; gone < limit + 4 * NEARLY;) {
    const double distance = solid_distance(solid, add_scaled(foot, normal, -gone), limit);
    if (distance > NEARLY)
      return gone - distance < limit ? gone - distance : INFINITY;
    gone += fmax(-distance, 2 * NEARLY);
  }
  return INFINITY;
}

/* The width of the slot over that point, or infinity if there is none under `limit`. */
static double slot_at(Solid solid, Vec3 foot, Vec3 normal, double limit) {
  const double width = free_path(solid, foot, normal, limit);
  if (width >= limit)
    return INFINITY;
  Vec3 along = perpendicular(normal);
  for (int side = 0; side < 4; side++, along = cross(normal, along))
    if (solid_distance(solid, add_scaled(add_scaled(foot, normal, width / 2), along, SLOT_DEPTH), 1) <= 0)
      return INFINITY;
  return width;
}

typedef struct {
  double slot;  /* the narrowest */
  double walls; /* the sum of their thickness, over the grains in thin ones */
  int thin_grains;
} Survey;

static void survey_site(Solid solid, Vec3 site, double limit, Survey *survey) {
  const double distance = solid_distance(solid, site, OUTER_LAYER);
  if (fabs(distance) >= OUTER_LAYER)
    return;
  const Vec3 normal = normal_at(solid, site);
  const Vec3 foot = add_scaled(site, normal, -distance);
  const double wall = wall_at(solid, foot, normal, limit);
  survey->slot = fmin(survey->slot, slot_at(solid, foot, normal, limit + SLOT_MARGIN));
  survey->walls += wall < INFINITY ? wall : 0;
  survey->thin_grains += wall < INFINITY;
}

/* A bonded layer is as thick as all that shares its nodes. */
static bool stands_alone(const Scene *scene, int f) {
  const MpmModel *mpm = &scene->world.mpm.model;
  bool is_alone = !is_poured(&scene->spec->fills.items[f]);
  for (int other = 0; other < mpm->fill_count; other++)
    is_alone &= other == f || mpm->fills[other].field != mpm->fills[f].field;
  return is_alone;
}

void find_fine_features(Scene *scene, int f, const Sites *sites) {
  const double limit = scene->world.mpm.model.body_limit;
  const FillSetup *setup = &scene->fills[f];
  Fill *fill = &scene->world.mpm.model.fills[f];
  if (!fill->material.base.is_elastic || limit == 0)
    return;
  const bool is_convex = setup->solid.count == 1 && !is_mesh(&setup->solid.items[0].shape);
  Survey survey = {.slot = INFINITY};
  for (const SiteRun *run = sites->runs.items; !is_convex && run < sites->runs.items + sites->runs.count;
       run++)
    for (int i = run->first; i < run->end; i++)
      survey_site(setup->solid,
                  run->row == OFF_LATTICE ? sites->points[i]
                                          : site_along(setup, row_start(setup, run->row), i),
                  limit, &survey);
  const Bounds bounds = solid_bounds(setup->solid, identity_pose());
  const double whole = -largest_component(subtract(bounds.lower, bounds.upper));
  const double thickness =
      survey.thin_grains > THIN_SHARE * sites->count ? survey.walls / survey.thin_grains : whole;
  fill->slot = survey.slot < INFINITY ? (float)survey.slot : 0;
  fill->thinness = thickness < limit && stands_alone(scene, f) ? (float)thickness : 0;
}
