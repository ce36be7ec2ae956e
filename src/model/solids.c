/* The first stage of scene_plan: turns the job's shapes into solids, and resolves names to indices. */
#include "model/mass.h"
#include "model/solid.h"
#include "model/stages.h"

enum { MAX_NAMED_BODIES = 1024 }; /* that a result file's flags can name */

#define VOXELS_IN_A_BODY 8 /* across the smallest body, in a world of bodies alone */

Status find_body(const Spec *spec, const Entry *entry, const char *key, const char *name, int *body,
                 Error *error) {
  *body = -1;
  return name ? FIND_NAMED(entry, key, name, "body", spec->bodies, body, error) : OK;
}

/* Without grains, the voxel is only the unit of length, which tolerances scale with. */
static Status choose_voxel(Scene *scene, Pool *pool, Error *error) {
  const Spec *spec = scene->spec;
  scene->units.length = spec->grid.voxel;
  if (spec->fills.count + spec->bodies.count + spec->cloths.count == 0)
    return FAIL_IN(error, &spec->entry, NULL,
                   "there is nothing to simulate; add 'fills', 'cloths' or 'bodies'");
  for (int c = 0; c < spec->cloths.count && !spec->fills.count;
       c++) /* so that a vertex has a grain's radius */
    scene->units.length = fmin(scene->units.length, spec->cloths.items[c].radius / GRAIN_RADIUS);
  if (spec->grid.entry.source || (spec->cloths.count && !spec->fills.count))
    return OK;
  if (spec->fills.count)
    return FAIL_IN(error, &spec->entry, NULL, "missing key 'grid'");
  double least = 1;
  for (int b = 0; b < spec->bodies.count; b++) {
    Solid solid;
    TRY(solid_build(&spec->bodies.items[b].shape, 1, pool, &solid, error));
    if (solid_is_finite(solid))
      least = fmin(least, bounds_size(solid_bounds(solid, identity_pose())));
  }
  scene->units.length = GREATER(least / VOXELS_IN_A_BODY, 1e-7);
  return OK;
}

static Status plan_fill(const Scene *scene, const FillSpec *fill, Pool *pool, FillSetup *setup,
                        Error *error) {
  const Spec *spec = scene->spec;
  const Entry *entry = &fill->shape.entry;
  int material = 0;
  TRY(solid_build(&fill->shape, scene->units.length, pool, &setup->solid, error));
  if (!solid_is_finite(setup->solid))
    return FAIL_IN(error, entry, "shape", "a plane has no end, so it cannot be filled; use a box");
  TRY(FIND_NAMED(entry, "material", fill->material, "material", spec->materials, &material, error));
  setup->material = &spec->materials.items[material];
  return find_body(spec, entry, "support", fill->support, &setup->support, error);
}

static Status check_motion_keys(const BodySpec *body, bool moves, Error *error) {
  static const char *const keys[] = {"mass",           "density",  "inertia", "inertia_products",
                                     "centre_of_mass", "velocity", "spin",    "force",
                                     "torque"};
  const Entry *entry = &body->shape.entry;
  const char *remedy = body->robot ? "this root is held, so remove it, or give the robot 'base: free'"
                                   : "add 'mass', or use 'drive'";
  if (moves && body->drive.entry.source)
    return FAIL_IN(error, entry, "drive", "a driven body takes no 'mass', 'density' or 'joint'");
  for (int k = 0; !moves && k < COUNT_OF(keys); k++)
    if (has_key(entry, keys[k]))
      return FAIL_IN(error, entry, keys[k], "only a free body or a link takes it; %s", remedy);
  if (body->until < body->from)
    return FAIL_IN(error, entry, "until", "%g s is before 'from', %g s", body->until, body->from);
  return OK;
}

static Status plan_body(const Scene *scene, const BodySpec *body, Pool *pool, BodySetup *setup,
                        Error *error) {
  const Spec *spec = scene->spec;
  const Entry *entry = &body->shape.entry;
  setup->is_link = is_link_spec(body);
  TRY(check_motion_keys(body, setup->is_link, error));
  TRY(solid_build(&body->shape, scene->units.length, pool, &setup->solid, error));
  TRY(find_body(spec, entry, "support", body->support, &setup->support, error));
  TRY(find_body(spec, &body->joint.entry, "parent", body->joint.parent, &setup->parent, error));
  if (body->bed)
    TRY(FIND_NAMED(entry, "bed", body->bed, "fill", spec->fills, &setup->bed, error));
  return set_mass_properties(body, scene->units.length, setup, error);
}

static Status check_no_cycle(const Scene *scene, int body, Error *error) {
  const BodySpec *bodies = scene->spec->bodies.items;
  int at = scene->bodies[body].parent;
  for (int steps = 0; at >= 0 && at != body && steps < scene->spec->bodies.count; steps++)
    at = scene->bodies[at].parent;
  if (at != body)
    return OK;
  Status status = FAIL_IN(error, &bodies[body].joint.entry, "parent", "the joints form a loop: %s",
                          bodies[at].shape.entry.name);
  do {
    at = scene->bodies[at].parent;
    error_append(error, " hangs on %s%s", bodies[at].shape.entry.name, at == body ? "" : ", which");
  } while (at != body);
  return status;
}

static Status check_count(const Spec *spec, const char *key, int count, int most, Error *error) {
  return count <= most ? OK
                       : FAIL_IN(error, &spec->entry, key, "%d %s is over the limit of %d", count, key, most);
}

static Status plan_surfaces(Scene *scene, Pool *pool, Error *error) {
  VbdModel *vbd = &scene->world.vbd.model;
  const Spec *spec = scene->spec;
  scene->cloths = POOL_NEW(pool, ClothSetup, spec->cloths.count);
  for (int c = 0; c < spec->cloths.count; c++) {
    const ClothSpec *cloth = &spec->cloths.items[c];
    TRY(find_body(spec, &cloth->entry, "support", cloth->support, &scene->cloths[c].support, error));
    TRY(cloth_surface(cloth, pool, &scene->cloths[c].surface, error));
    vbd->vertex_count += scene->cloths[c].surface.vertex_count;
    if (vbd->vertex_count > MAX_VERTICES)
      return FAIL_IN(error, &spec->entry, "cloths", "%d vertices is over the limit of %d", vbd->vertex_count,
                     MAX_VERTICES);
  }
  return OK;
}

Status plan_solids(Scene *scene, Pool *pool, Error *error) {
  const Spec *spec = scene->spec;
  TRY(check_count(spec, "fills", spec->fills.count, MAX_FILLS, error));
  TRY(check_count(spec, "bodies", spec->bodies.count, LESSER((int)MAX_BODIES, (int)MAX_NAMED_BODIES), error));
  TRY(check_count(spec, "regions", spec->regions.count, MAX_PARTS, error));
  TRY(check_count(spec, "cloths", spec->cloths.count, MAX_CLOTHS, error));
  TRY(plan_surfaces(scene, pool, error));
  TRY(choose_voxel(scene, pool, error));
  scene->fills = POOL_NEW(pool, FillSetup, spec->fills.count);
  scene->bodies = POOL_NEW(pool, BodySetup, spec->bodies.count);
  scene->regions = POOL_NEW(pool, Solid, spec->regions.count);
  for (int f = 0; f < spec->fills.count; f++)
    TRY(plan_fill(scene, &spec->fills.items[f], pool, &scene->fills[f], error));
  for (int b = 0; b < spec->bodies.count; b++)
    TRY(plan_body(scene, &spec->bodies.items[b], pool, &scene->bodies[b], error));
  for (int b = 0; b < spec->bodies.count; b++)
    TRY(check_no_cycle(scene, b, error));
  for (int r = 0; r < spec->regions.count; r++)
    TRY(region_build(&spec->regions.items[r].shape, scene->units.length, pool, &scene->regions[r], error));
  return OK;
}
