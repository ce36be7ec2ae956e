#include "model/scene.h"

#include "kernels/mpm/window.h"
#include "model/arrivals.h"
#include "model/motion_bounds.h"
#include "model/stages.h"
#include "model/strata.h"

/* The defaults of checks.feature, in voxels. docs/method.md has the measurements behind them. */
#define LEAST_BODY 1.5
#define LEAST_OPENING 5.0

static void set_constants(Scene *scene, double stable_step) {
  World *world = &scene->world;
  CouplingModel *coupling = &world->coupling.model;
  MpmModel *mpm = &world->mpm.model;
  Units units = scene->units;
  narrow(coupling->gravity, scale(gravity_of(scene->spec), units.time * units.time / units.length));
  coupling->gravity_size = (float)length(widen(coupling->gravity));
  mpm->uses_kahan_sum = ldexp(coupling->gravity_size, 2 * scene->sampling.halvings) < 1e-5;
  coupling->depth_limit = scene->spec->checks.depth / units.length;
  /* A little less, so that rounding cannot fail a feature of just that size. */
  const double feature = scene->spec->checks.feature;
  mpm->body_limit = 0.999 * (isnan(feature) ? LEAST_BODY : feature);
  mpm->opening_limit = 0.999 * (isnan(feature) ? LEAST_OPENING : feature);
  mpm->sleeps = scene->spec->grid.sleep && mpm->fill_count;
  coupling->measures_beds = coupling->settle_steps && mpm->fill_count;
  coupling->point_count = world->vbd.model.vertex_count;
  mpm->window_limit = (int32_t)LESSER(rint(MAX_WINDOW * stable_step / units.time), MAX_STEPS);
}

/* Turns on what the plain fused pass leaves out of contact. */
static void plan_contacts(Scene *scene) {
  const CouplingModel *coupling = &scene->world.coupling.model;
  MpmModel *mpm = &scene->world.mpm.model;
  mpm->records_contacts = scene->sampling.with_contacts && scene->sampling.samples_per_frame;
  bool is_special = mpm->records_contacts || coupling->is_periodic || scene->spec->cloths.count;
  for (int b = 0; b < coupling->body_count; b++) {
    coupling->bodies[b].adhesion = (float)(scene->spec->bodies.items[b].adhesion / stress_unit(scene->units));
    is_special |= coupling->bodies[b].adhesion > 0;
  }
  mpm->is_viscous |= is_special && mpm->fill_count;
}

static bool may_turn(const World *world) {
  const RigidModel *rigid = &world->rigid.model;
  bool found = false;
  for (int l = 0; l < world->coupling.model.link_count; l++)
    found |= rigid->joints[l].kind != JOINT_SLIDE;
  for (int w = 0; w < rigid->waypoint_count; w++)
    found |= length(rigid->waypoints[w].spin) > 0;
  return found;
}

static void start_world(Scene *scene) {
  World *world = &scene->world;
  const double to_kernels = scene->units.time / scene->units.length;
  const CouplingModel *coupling = &world->coupling.model;
  MpmModel *mpm = &world->mpm.model;
  MpmState *state = &world->mpm.state;
  double fastest = 0;
  for (int f = 0; f < mpm->fill_count; f++)
    fastest = GREATER(fastest, scene->spec->fills.items[f].saved.bed ? starting_speed(scene, f) * to_kernels
                                                                     : length(widen(mpm->fills[f].velocity)));
  for (int s = 0; s < mpm->stratum_count; s++)
    state->has_leads |= mpm->fills[s].material.base.apex > 0;
  mpm->may_lead = state->has_leads || may_turn(world);
  state->force_scale = fixed_point_scale(length(widen(coupling->gravity)));
  state->momentum_scale = fixed_point_scale(0.5 * fastest);
  world->coupling.state.step = state->window_start = -coupling->settle_steps;
  state->body_travel = surface_travel(mpm_of(world), 1);
  world->coupling.state.needs =
      (mpm->fill_count ? NEEDS_REMAP : 0) | (coupling->settle_steps ? 0 : NEEDS_SAMPLE);
}

Status scene_plan(const Spec *spec, Sampling sampling, Pool *pool, Scene *scene, Error *error) {
  *scene = (Scene){.spec = spec, .sampling = sampling};
  World *world = &scene->world;
  world->coupling.model = (CouplingModel){.body_count = spec->bodies.count,
                                          .matter_count = spec->fills.count + spec->cloths.count,
                                          .sample_count = sampling.count,
                                          .samples_per_frame = sampling.samples_per_frame,
                                          .corrects_links = spec->cloths.count > 0};
  world->mpm.model = (MpmModel){.fill_count = spec->fills.count, .region_count = spec->regions.count};
  world->vbd.model = (VbdModel){.cloth_count = spec->cloths.count, .first_matter = spec->fills.count};
  double stable_step = 0;
  TRY(plan_solids(scene, pool, error));
  TRY(plan_grid(scene, error));
  TRY(plan_bodies(scene, pool, error));
  TRY(plan_lattices(scene, pool, error));
  TRY(plan_strata(scene, pool, error));
  TRY(plan_step(scene, sampling.period, &stable_step, error));
  set_constants(scene, stable_step);
  plan_materials(scene, stable_step, pool);
  plan_contacts(scene);
  TRY(start_streams(scene, error));
  TRY(plan_velocity_fields(scene, pool, error));
  TRY(plan_links(scene, pool, error));
  TRY(check_periodic_bodies(scene, error));
  TRY(plan_cloths(scene, pool, error));
  TRY(start_bodies(scene, pool, error));
  TRY(check_cloth_start(scene, error));
  start_world(scene);
  return OK;
}
