/* Converts a world's samples from the kernels' units and fixed-point sums to SI rows. */
#include "batch/rows.h"
#include "model/solid.h"

static BodyRow body_row(const Scene *scene, const World *world, int sample, int body) {
  Units units = scene->units;
  const BodySetup *setup = &scene->bodies[body];
  const Motion *motion = motion_at(world, sample, body);
  Vec3 start = world_point(motion_at(world, 0, body)->pose, setup->centre);
  double sinkage = NAN;
  if (world->mpm.model.fill_count && solid_is_finite(setup->solid))
    sinkage = scene->fills[setup->bed].surface - motion->pose.position.z +
              solid_extent(setup->solid, rotate(quat_inverse(motion->pose.orientation), vec3(0, 0, -1)));
  const JointSpec *joint = &scene->spec->bodies.items[body].joint;
  bool hinged = joint->type != JOINT_SLIDE;
  const BodyTally *tally = &body_sample(world, sample, body)->tally;
  const int steps = world->coupling.model.steps_per_sample;
  double effort = tally->effort / steps;
  return (BodyRow){
      .position = add(job_point(units, motion->pose.position), setup->rounding),
      .velocity = scale(motion->velocity, units.length / units.time),
      .spin = scale(motion->spin, 1 / (DEGREE * units.time)),
      .orientation = motion->pose.orientation,
      .sinkage = sinkage * units.length,
      .slide = slide_of(world, setup->support, sample, start, world_point(motion->pose, setup->centre)) *
               units.length,
      .joint_position = joint->entry.source ? motion->joint * (hinged ? 1 / DEGREE : units.length) : NAN,
      .joint_force = joint->entry.source ? effort * effort_unit(units, hinged) : NAN,
      .work = tally->work * effort_unit(units, true),
      .contact_force = scale(tally->impulse, effort_unit(units, false) / steps),
  };
}

static MassRow mass_row(const Scene *scene, int b) {
  const BodySetup *body = &scene->bodies[b];
  Tensor inertia = body->inertia;
  double friction = scene->spec->bodies.items[b].friction;
  return body->is_link ? (MassRow){body->mass,
                                   {inertia.x.x, inertia.y.y, inertia.z.z},
                                   scale(body->centre, scene->units.length),
                                   friction}
                       : (MassRow){NAN, splat(NAN), splat(NAN), friction};
}

static ContactRow contact_row(Units units, int steps, const ContactSample *sample, double crossed_before) {
  double newtons = units.mass * units.length / (units.time * units.time * steps);
  return (ContactRow){
      .force = scale(sample->impulse, newtons),
      .torque = scale(sample->angular_impulse, newtons * units.length),
      .load = sample->normal_impulse * newtons,
      .count = sample->count,
      .depth = sample->depth * units.length,
      .inside = sample->inside,
      .crossed = crossed_before + sample->crossed,
  };
}

/* The deepest penetration, over the whole run, of the pair that failed first, in voxels; or the width of a
 * feature. NaN for a failure without a pair. */
static double failure_depth(const World *world, const Outcome *outcome) {
  const CouplingModel *model = &world->coupling.model;
  const CouplingState *state = &world->coupling.state;
  const ContactSample *pairs = world->rigid.state.pair_samples;
  Failure failure = state->failure;
  if (failure.fault == FAULT_THIN || failure.fault == FAULT_SLOT)
    return failure.depth;
  if (failure.fault == FAULT_NONE || failure.fault == FAULT_PIN || failure.fault == FAULT_RESIDUAL ||
      failure.fault == FAULT_PERIOD || failure.body < 0)
    return NAN;
  const bool of_bodies = failure.fault == FAULT_OVERLAP;
  const int row = of_bodies && outcome->pair_rows
                      ? outcome->pair_rows[failure.body * model->body_count + failure.other]
                      : 0;
  if (failure.fault == FAULT_FEATURE || (of_bodies && !row))
    return failure.depth;
  double depth = failure.depth;
  for (size_t s = 0; s < (size_t)model->sample_count; s++) {
    const ContactSample *sample =
        of_bodies ? &pairs[s * outcome->pair_count + row - 1]
                  : &state->contact_samples[(s * collider_count(model) + failure.body) * model->matter_count +
                                            failure.other];
    depth = GREATER(depth, sample->depth);
  }
  return depth;
}

static WorldRow world_row(const Scene *scene, const World *world, const Outcome *outcome) {
  const CouplingState *state = &world->coupling.state;
  const MpmModel *mpm = &world->mpm.model;
  const int32_t *periods = world->coupling.model.periods;
  Failure failure = state->failure;
  bool failed = failure.fault != FAULT_NONE;
  int matter = failed && failure.fault != FAULT_OVERLAP ? failure.other : -1;
  return (WorldRow){
      .status = failed || state->needs & FINISHED ? verdict_of(failure.fault) : WORLD_PENDING,
      .step = planned_step(scene),
      .steps = (double)state->steps_taken,
      .grains = mpm->grain_count,
      .windows = world->mpm.state.window,
      .residual = world->rigid.state.residual,
      .modulus_share = mpm->fill_count ? world->mpm.state.modulus_share : 1,
      .failure = failure.fault,
      .failure_time = failed ? failure.time * scene->units.time : NAN,
      .failure_body = failed ? failure.body : -1,
      .failure_fill = matter < mpm->fill_count ? matter : -1,
      .failure_cloth = matter < mpm->fill_count ? -1 : matter - mpm->fill_count,
      .failure_other = failure.fault == FAULT_OVERLAP ? failure.other : -1,
      .failure_depth = failure_depth(world, outcome) * scene->units.length,
      .origin = scene->units.origin,
      .period = scale(vec3(periods[0], periods[1], periods[2]), scene->units.length),
      .gravity = gravity_of(scene->spec),
      .digest = (uint64_t)state->digest,
  };
}

/* Converts `count` rows for each sample. Crossings accumulate from sample to sample. */
static Status contact_rows(const Scene *scene, int samples, size_t count, const ContactSample *sums,
                           Pool *pool, ContactRow **result, Error *error) {
  ContactRow *rows = NULL;
  POOL_TRY(rows, pool, samples * count, error);
  for (size_t at = 0; at < samples * count; at++)
    rows[at] = contact_row(scene->units, scene->world.coupling.model.steps_per_sample, &sums[at],
                           at < count ? 0 : rows[at - count].crossed);
  *result = rows;
  return OK;
}

static void index_pairs(const World *planned, Pool *pool, Outcome *outcome) {
  int bodies = planned->coupling.model.body_count;
  outcome->pair_count = 2 * planned->rigid.model.record_count;
  outcome->pair_rows = outcome->pair_count ? POOL_NEW(pool, int, (bodies * bodies)) : NULL;
  for (int at = 0; outcome->pair_rows && at < planned->coupling.model.link_count * bodies; at++) {
    const int record = planned->rigid.model.pairings[at];
    const int own = planned->coupling.model.links[at / bodies].body;
    if (record <= UNRECORDED)
      continue;
    outcome->pair_rows[own * bodies + at % bodies] = 2 * record - 1;
    outcome->pair_rows[at % bodies * bodies + own] = 2 * record;
  }
}

Status outcome_build(const Scene *scene, const World *world, Pool *pool, Outcome *outcome, Error *error) {
  const MpmModel *mpm = &world->mpm.model;
  size_t bodies = (size_t)world->coupling.model.body_count;
  size_t fills = (size_t)mpm->fill_count;
  size_t cloths = (size_t)world->vbd.model.cloth_count;
  int samples = outcome->samples = world->coupling.state.sample;
  index_pairs(&scene->world, pool, outcome);
  outcome->summary = world_row(scene, world, outcome);
  outcome->masses = POOL_NEW(pool, MassRow, bodies);
  POOL_TRY(outcome->bodies, pool, samples * bodies, error);
  POOL_TRY(outcome->fills, pool, samples * fills, error);
  POOL_TRY(outcome->cloths, pool, samples * cloths, error);
  POOL_TRY(outcome->regions, pool, samples * fills * mpm->region_count, error);
  for (size_t b = 0; b < bodies; b++)
    outcome->masses[b] = mass_row(scene, (int)b);
  for (size_t at = 0; at < samples * bodies; at++)
    outcome->bodies[at] = body_row(scene, world, (int)(at / bodies), (int)(at % bodies));
  for (size_t at = 0; at < samples * fills; at++)
    outcome->fills[at] = fill_row(scene, world, (int)(at / fills), (int)(at % fills));
  for (size_t at = 0; at < samples * cloths; at++)
    outcome->cloths[at] = cloth_row(scene, world, (int)(at / cloths), (int)(at % cloths),
                                    at < cloths ? 0 : outcome->cloths[at - cloths].self_crossed);
  for (size_t at = 0; at < samples * fills * mpm->region_count; at++)
    outcome->regions[at] = region_row(scene, (int)(at % fills), &world->mpm.state.region_samples[at]);
  TRY(contact_rows(scene, samples, collider_count(&world->coupling.model) * (fills + cloths),
                   world->coupling.state.contact_samples, pool, &outcome->contacts, error));
  return contact_rows(scene, samples, (size_t)outcome->pair_count, world->rigid.state.pair_samples, pool,
                      &outcome->pairs, error);
}
