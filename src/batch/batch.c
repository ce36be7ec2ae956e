#include "base/clock.h"
#include "batch/internal.h"

#define POLL_PERIOD 2.0 /* s: how long queued rounds may take before the host polls the worlds again */

Batch *batch_create(Worker worker, int count) {
  Pool pool = {0};
  Batch *batch = POOL_NEW(&pool, Batch, 1);
  *batch = (Batch){.worker = worker,
                   .count = count,
                   .scenes = POOL_NEW(&pool, Scene *, count),
                   .replanned = POOL_NEW(&pool, Pool, count),
                   .worlds = POOL_NEW(&pool, World, count),
                   .on_device = worker.backend->allocate(worker.queue, count * sizeof(World)),
                   .has_frame = POOL_NEW(&pool, bool, count),
                   .settlings = POOL_NEW(&pool, Settling, count),
                   .rounds = 1};
  batch->pool = pool;
  for (int index = 0; index < count; index++)
    batch->worlds[index].coupling.state.needs = FINISHED;
  return batch;
}

void batch_destroy(Batch *batch) {
  for (int index = 0; index < batch->count; index++) {
    release_arrays(batch->worker, &batch->worlds[index], ALL_SECTIONS);
    pool_release(&batch->replanned[index]);
    if (batch->controls)
      end_control(batch, index);
  }
  pieces_release(&batch->pieces);
  batch->worker.backend->release(batch->worker.queue, batch->on_device);
  Pool pool = batch->pool;
  pool_release(&pool);
}

Status load_arrays(Batch *batch, int index, Scene *scene, Settling *settling, Error *error) {
  Pool scratch = {0};
  scene->world.mpm.model.may_lead |= batch->controls != NULL; /* a command may turn a body */
  Status status = scene_fill(scene, &scratch, error);
  World world = scene->world;
  if (status == OK)
    status = cache_meshes(batch->worker.meshes, &world, &scratch, error);
  if (status == OK) {
    if (batch->controls)
      world.rigid.model = rebuild_model(&batch->controls[index], scene);
    else if (settling && batch->count > 1)
      *settling = settling_of(world);
    release_arrays(batch->worker, &batch->worlds[index], ALL_SECTIONS);
    upload_arrays(batch->worker, &world, ALL_SECTIONS);
    batch->worlds[index] = world;
    batch->scenes[index] = scene;
    batch->has_frame[index] = batch->is_uploaded = false;
  }
  pool_release(&scratch);
  return status;
}

Status batch_load(Batch *batch, int index, Scene *scene, Error *error) {
  if (batch->controls)
    start_control(batch, index, scene);
  return load_arrays(batch, index, scene, &batch->settlings[index], error);
}

/* Does what a world is waiting for from the host: enlarges its arrays, changes its step, or takes note of its
 * frame. */
static Status service_world(Batch *batch, int index, Error *error) {
  World *world = &batch->worlds[index];
  const CouplingModel *model = &world->coupling.model;
  CouplingState *state = &world->coupling.state;
  if (state->needs & NEEDS_ROOM)
    grow_arrays(batch->worker, world);
  if (batch->controls && state->needs & NEEDS_LONGER_STEP && state->failure.fault == FAULT_NONE &&
      state->halvings <= batch->controls[index].commands->least_halvings) {
    state->needs &= ~NEEDS_LONGER_STEP;
    world->mpm.state.calm_steps = 0;
  }
  if (state->needs & (NEEDS_SHORTER_STEP | NEEDS_LONGER_STEP))
    TRY(change_step(batch, index, error));
  if (!(state->needs & FRAME_READY))
    return OK;
  state->needs &= ~FRAME_READY;
  batch->has_frame[index] = model->samples_per_frame > 0;
  return state->sample == 1 && model->measures_beds ? measure_beds(batch, index, error) : OK;
}

/* How many rounds to queue next, given that each of the last took `seconds`. */
static int next_rounds(const Batch *batch, double seconds) {
  int rounds = (int)clamp(POLL_PERIOD / seconds, 1, batch->worker.backend->rounds);
  return LESSER(rounds, 2 * batch->rounds);
}

static Status run_rounds(Batch *batch, int rounds, Error *error) {
  const Backend *backend = batch->worker.backend;
  Queue *queue = batch->worker.queue;
  size_t bytes = batch->count * sizeof(World);
  double started = wall_seconds();
  if (!batch->is_uploaded)
    backend->copy(queue, batch->on_device, batch->worlds, bytes);
  backend->run(queue, batch->on_device, batch->worlds, batch->count, rounds);
  TRY(backend->finish(queue, error));
  backend->copy(queue, batch->worlds, batch->on_device, bytes);
  TRY(backend->finish(queue, error));
  batch->rounds = next_rounds(batch, (wall_seconds() - started) / rounds);
  batch->is_uploaded = true;
  TRY(pass_on_settling(batch, error));
  int waiting = 0;
  for (int index = 0; index < batch->count; index++)
    waiting += (batch->worlds[index].coupling.state.needs & NEEDS_SERVICE) != 0;
  batch->is_uploaded &= waiting == 0;
  for (int index = 0; index < batch->count; index++)
    TRY(service_world(batch, index, error));
  if (2 * waiting > batch->count) /* rounds are wasted on a world that waits for the host */
    batch->rounds = 1;
  return OK;
}

/* Whether every world has at least one of the flags in `needs`. */
static bool all_wait_for(const Batch *batch, int needs) {
  for (int index = 0; index < batch->count; index++)
    if (!(batch->worlds[index].coupling.state.needs & needs))
      return false;
  return true;
}

bool batch_is_finished(const Batch *batch) { return all_wait_for(batch, FINISHED); }

bool batch_is_waiting(const Batch *batch) { return all_wait_for(batch, PAUSED | FINISHED); }

/* Has the worlds wait at their samples or not, and takes `lifted` from their needs. */
static void set_pauses(Batch *batch, bool pauses, int lifted) {
  for (World *world = batch->worlds; world < batch->worlds + batch->count; world++) {
    if (batch->settlings[world - batch->worlds].leader)
      continue;
    batch->is_uploaded &= world->coupling.scratch.pauses == pauses && !(world->coupling.state.needs & lifted);
    world->coupling.scratch.pauses = pauses;
    world->coupling.state.needs &= ~lifted;
  }
  memset(batch->has_frame, 0, (size_t)batch->count);
}

Status batch_run(Batch *batch, Error *error) {
  set_pauses(batch, false, PAUSED);
  return batch_is_finished(batch) ? OK : run_rounds(batch, batch->rounds, error);
}

/* No more rounds than the slowest world is sure to need for its next sample, so that none is spare. */
static int rounds_to_sample(const Batch *batch) {
  int64_t steps = 0;
  for (const World *world = batch->worlds; world < batch->worlds + batch->count; world++) {
    const CouplingState *state = &world->coupling.state;
    if (!(state->needs & (PAUSED | FINISHED)))
      steps = GREATER(steps, (int64_t)state->sample * world->coupling.model.steps_per_sample - state->step);
  }
  return (int)LESSER((steps + ROUND_STEPS - 1) / ROUND_STEPS + 1, (int64_t)batch->rounds);
}

Status batch_advance(Batch *batch, Error *error) {
  set_pauses(batch, true, 0);
  if (batch_is_waiting(batch))
    return OK;
  TRY(send_commands(batch, error));
  return run_rounds(batch, rounds_to_sample(batch), error);
}

WorldProgress batch_progress(const Batch *batch, int index) {
  const CouplingData *coupling = &batch->worlds[index].coupling;
  return (WorldProgress){coupling->state.steps_taken - batch->settlings[index].spared_steps,
                         (double)(coupling->model.settle_steps + coupling->state.step) /
                             scene_steps(batch->scenes[index]),
                         coupling->state.sample, coupling->state.needs & FINISHED, batch->has_frame[index]};
}
