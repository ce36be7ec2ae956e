/* Builds the VBD model: all the job's cloths and their pins, in one set of arrays. */
#include "kernels/cloth/grains.h"
#include "kernels/cloth/substeps.h"
#include "model/elements.h"
#include "model/mesh/cloth.h"
#include "model/stages.h"

#define PIN_SLACK 1e-4        /* voxels: a box takes a vertex that lies on its face, whatever the rounding */
#define MIN_GRAVITY 1         /* m/s²: residuals are compared with gravity, or with this if it is larger */
#define RESIDUAL_MEMORY 0.064 /* s */
#define LEAST_STIFFNESS 1e5   /* N/m, of a contact by default */
#define STOPPED_SPEED 20      /* m/s: by default, a contact stops a vertex from this within its radius */

static Status check_either(const Entry *entry, const char *first, const char *second, bool has_one,
                           Error *error) {
  if (has_key(entry, first) && has_key(entry, second))
    return FAIL_IN(error, entry, second, "a cloth takes '%s' or '%s', not both", first, second);
  return has_one ? OK : FAIL_IN(error, entry, NULL, "missing key '%s' or '%s'", first, second);
}

Status cloth_surface(const ClothSpec *cloth, Pool *pool, Surface *surface, Error *error) {
  const Entry *entry = &cloth->entry;
  double vertices = cloth->vertices[0] * cloth->vertices[1];
  TRY(check_either(entry, "vertices", "file", cloth->file || !isnan(vertices), error));
  const char *unused = cloth->file ? "spacing" : "scale";
  if (has_key(entry, unused))
    return FAIL_IN(error, entry, unused, "'vertices' go with a 'spacing', and a 'file' with a 'scale'");
  if (cloth->file) {
    *surface = *cloth->surface;
    return OK;
  }
  if (isnan(cloth->spacing))
    return FAIL_IN(error, entry, NULL, "missing key 'spacing'");
  if (vertices > MAX_VERTICES)
    return FAIL_IN(error, entry, "vertices", "%.0f vertices is over the limit of %d", vertices, MAX_VERTICES);
  *surface = sheet_surface((int)cloth->vertices[0], (int)cloth->vertices[1], pool);
  return OK;
}

/* The nearest planned step, but at least the first for any time after 0. */
static double step_at(const Scene *scene, double time) {
  return ldexp(GREATER(rint(time / planned_step(scene)), time > 0), scene->sampling.halvings);
}

static Status plan_pins(Scene *scene, int c, Pool *pool, Error *error) {
  VbdModel *model = &scene->world.vbd.model;
  const CouplingModel *coupling = &scene->world.coupling.model;
  const ClothSpec *cloth = &scene->spec->cloths.items[c];
  for (const PinSpec *spec = cloth->pins.items; spec < cloth->pins.items + cloth->pins.count; spec++) {
    if (largest_component(subtract(spec->min, spec->max)) > 0)
      return FAIL_IN(error, &spec->entry, "max", "it lies below 'min' along some axis");
    if (spec->until <= spec->from && !(spec->from == 0 && coupling->settle_steps))
      return FAIL_IN(error, &spec->entry, "until", "%g s is not after 'from', %g s", spec->until, spec->from);
    Pin pin = {bounds_of(subtract(grid_point(scene, spec->min), splat(PIN_SLACK)),
                         add(grid_point(scene, spec->max), splat(PIN_SLACK))),
               c, -1, spec->from > 0 ? step_at(scene, spec->from) : -coupling->settle_steps,
               isnan(spec->until) ? INFINITY : step_at(scene, spec->until)};
    TRY(find_body(scene->spec, &spec->entry, "body", spec->body, &pin.body, error));
    model->pins = pool_extend(pool, model->pins, (size_t)model->pin_count, sizeof pin);
    model->pins[model->pin_count++] = pin;
  }
  return OK;
}

static double geometric_mean(const double pair[2]) { return sqrt(pair[0] * pair[1]); }

/* With backward Euler, stiffness-proportional damping is a stiffer element whose rest strain is moved toward
 * its last strain. See Cloth.damping_share. */
static ClothMaterial cloth_material(const ClothSpec *spec, Units units) {
  double stiffening = 1 + spec->damping / units.time;
  double to_modulus = stiffening * units.time * units.time / units.mass;
  double to_bend = stiffening / effort_unit(units, true);
  double ratio = spec->poisson_ratio;
  double plate = to_modulus / (1 - ratio * ratio);
  double mean = geometric_mean(spec->stretch);
  return (ClothMaterial){
      .density = spec->areal_density * units.length * units.length / units.mass,
      .vertex_mass = spec->vertex_mass / units.mass,
      .size = cloth_unit(spec) / units.length,
      .stretch = {plate * spec->stretch[0], plate * spec->stretch[1], plate * ratio * mean,
                  to_modulus * (isnan(spec->shear) ? mean / (2 * (1 + ratio)) : spec->shear)},
      .bend = {to_bend * spec->bend[0], to_bend * spec->bend[1], 0, to_bend * geometric_mean(spec->bend) / 2},
      .stiffening = stiffening,
      .is_woven = !isnan(spec->shear) || spec->stretch[1] != spec->stretch[0],
      .columns = spec->file ? 0 : (int)spec->vertices[0],
      .rows = spec->file ? 0 : (int)spec->vertices[1]};
}

static void place_cloth(Scene *scene, int c, const Surface *surface, int first) {
  VbdModel *model = &scene->world.vbd.model;
  VbdState *state = &scene->world.vbd.state;
  const ClothSpec *spec = &scene->spec->cloths.items[c];
  Units units = scene->units;
  Cloth cloth = {first,
                 surface->vertex_count,
                 spec->radius / units.length,
                 spec->friction,
                 spec->drag * units.time,
                 spec->damping / (spec->damping + units.time),
                 scale(spec->velocity, units.time / units.length),
                 spec->self_contact};
  model->cloths[c] = cloth;
  model->least_radius = c ? fmin(model->least_radius, cloth.radius) : cloth.radius;
  model->is_damped |= cloth.damping_share > 0;
  Pose pose = pose_of(grid_point(scene, spec->position), quat_of_angles(spec->rotation));
  for (int v = 0; v < cloth.count; v++) {
    Vec3 rest =
        pose_apply(pose, scale(widen(surface->vertices[v].position), cloth_unit(spec) / units.length));
    model->vertices[first + v] = (ClothVertex){.search_radius = cloth.radius / 4, .cloth = c};
    model->rest_positions[first + v] = state->positions[first + v] = state->starts[first + v] = rest;
  }
}

static Status allocate_cloth(Scene *scene, Pool *pool, Error *error) {
  VbdModel *model = &scene->world.vbd.model;
  VbdState *state = &scene->world.vbd.state;
  size_t hinges = 0;
  for (int c = 0; c < model->cloth_count; c++) {
    model->triangle_count += scene->cloths[c].surface.triangle_count;
    hinges +=
        scene->spec->cloths.items[c].bend[0] > 0 ? 3 * (size_t)scene->cloths[c].surface.triangle_count : 0;
  }
  model->membrane_count = model->triangle_count;
  for (model->leaf_count = 1; model->leaf_count * TRIANGLES_IN_A_LEAF < model->triangle_count;)
    model->leaf_count *= 2;
  state->contact_capacity = model->vertex_count + model->vertex_count / 4;
  model->cloths = POOL_NEW(pool, Cloth, model->cloth_count);
  POOL_TRY(model->vertices, pool, model->vertex_count, error);
  POOL_TRY(model->rest_positions, pool, model->vertex_count, error);
  POOL_TRY(state->starts, pool, model->vertex_count, error);
  POOL_TRY(state->positions, pool, model->vertex_count + scene->world.coupling.model.dof_count, error);
  POOL_TRY(model->membranes, pool, model->triangle_count + 2 * model->vertex_count, error);
  POOL_TRY(model->rest_states, pool, model->triangle_count + 2 * model->cloth_count, error);
  POOL_TRY(model->hinges, pool, hinges, error);
  POOL_TRY(model->hinge_rows, pool, hinges, error);
  POOL_TRY(model->bucklings, pool, model->triangle_count + 2 * model->vertex_count, error);
  for (int m = 0; m < model->triangle_count + 2 * model->vertex_count; m++)
    model->bucklings[m].stress = INFINITY;
  return OK;
}

/* Of a contact, in N/m. */
static double default_stiffness(const Scene *scene) {
  const VbdModel *model = &scene->world.vbd.model;
  double stiffness = LEAST_STIFFNESS;
  for (const ClothVertex *vertex = model->vertices; vertex < model->vertices + model->vertex_count;
       vertex++) {
    const double rate = STOPPED_SPEED / (model->cloths[vertex->cloth].radius * scene->units.length);
    stiffness = fmax(stiffness, vertex->mass * scene->units.mass * rate * rate);
  }
  return stiffness;
}

static void set_solver(Scene *scene) {
  VbdModel *model = &scene->world.vbd.model;
  const SolverSpec *solver = &scene->spec->cloth_solver;
  Units units = scene->units;
  model->sweeps = isnan(solver->iterations) ? 0 : (int)solver->iterations;
  model->follows_swings = !model->sweeps && isnan(scene->spec->step) && !scene->spec->fills.count;
  model->has_barrier = solver->contact != CONTACT_PENALTY;
  const double stiffness = isnan(solver->stiffness) ? default_stiffness(scene) : solver->stiffness;
  model->stiffness = stiffness * units.time * units.time / units.mass;
  model->tolerance = solver->tolerance;
  model->memory_weight = fmin(units.time / RESIDUAL_MEMORY, 1);
  model->residual_limit = fmax(scene->spec->checks.residual, solver->tolerance);
  model->weight = GREATER(length(scene->spec->gravity), MIN_GRAVITY) * units.time * units.time / units.length;
}

/* Links need the implicit step to stay stable against a light cloth. */
static void plan_substeps(Scene *scene) {
  const Vbd vbd = vbd_of(&scene->world);
  VbdModel at_rest = *vbd.model;
  at_rest.is_damped = at_rest.couples_hinges = false; /* which need arrays, and do not change a stiffness */
  if (!at_rest.sweeps && !vbd.coupling.model->link_count)
    scene->world.vbd.model.rest_substeps =
        (int32_t)fmin(needed_substeps((Vbd){&at_rest, vbd.state, vbd.scratch}) + 2, INT32_MAX / 4);
}

/* Makes the cloths colliders for the grains. */
static Status plan_skins(Scene *scene, Pool *pool, Error *error) {
  VbdModel *model = &scene->world.vbd.model;
  CouplingModel *coupling = &scene->world.coupling.model;
  CouplingState *state = &scene->world.coupling.state;
  if (coupling->is_periodic)
    return FAIL_IN(error, &scene->spec->grid.entry, "periodic",
                   "cloth does not wrap round; remove 'periodic' or the 'cloths'");
  model->meets_grains = scene->world.mpm.model.has_walls = true;
  coupling->skin_count = model->cloth_count;
  coupling->skin_vertex_count = model->vertex_count;
  coupling->face_count = model->triangle_count;
  coupling->face_leaf_count = model->leaf_count;
  coupling->skins = POOL_NEW(pool, ClothSkin, model->cloth_count);
  POOL_TRY(coupling->faces, pool, model->triangle_count, error);
  POOL_TRY(state->cloth_points, pool, model->vertex_count, error);
  POOL_TRY(state->face_boxes, pool, 2 * model->leaf_count + model->triangle_count, error);
  POOL_TRY(scene->world.vbd.state.velocities, pool, model->vertex_count, error);
  for (int c = 0; c < model->cloth_count; c++)
    coupling->skins[c] = (ClothSkin){grid_point(scene, scene->spec->cloths.items[c].position),
                                     model->cloths[c].radius, (float)model->cloths[c].friction};
  for (int t = 0; t < model->triangle_count; t++) {
    const int32_t *corners = model->membranes[t].corners;
    coupling->faces[t] = (ClothFace){{corners[0], corners[1], corners[2]}, model->vertices[corners[0]].cloth};
  }
  publish_surface(vbd_of(&scene->world), -coupling->settle_steps);
  return OK;
}

Status plan_cloths(Scene *scene, Pool *pool, Error *error) {
  VbdModel *model = &scene->world.vbd.model;
  const ClothSpec *specs = scene->spec->cloths.items;
  if (!model->cloth_count)
    return OK;
  for (int c = 0; c < model->cloth_count; c++) {
    TRY(check_either(&specs[c].entry, "vertex_mass", "areal_density",
                     !isnan(specs[c].vertex_mass) || !isnan(specs[c].areal_density), error));
    if ((specs[c].bend[0] > 0) != (specs[c].bend[1] > 0))
      return FAIL_IN(error, &specs[c].entry, "bend", "give both directions a stiffness, or neither");
    TRY(plan_pins(scene, c, pool, error));
  }
  TRY(allocate_cloth(scene, pool, error));
  for (int c = 0, vertices = 0, triangles = 0; c < model->cloth_count; c++) {
    place_cloth(scene, c, &scene->cloths[c].surface, vertices);
    build_elements(model, &model->cloths[c], &scene->cloths[c].surface, triangles,
                   cloth_material(&specs[c], scene->units));
    vertices += scene->cloths[c].surface.vertex_count;
    triangles += scene->cloths[c].surface.triangle_count;
  }
  colour_vertices(model, pool);
  set_solver(scene);
  plan_substeps(scene);
  return scene->spec->fills.count ? plan_skins(scene, pool, error) : OK;
}
