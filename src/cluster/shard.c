#include "cluster/shard.h"

#include "base/clock.h"
#include "io/job/saved.h"

#define WRITE_PERIOD 2.0 /* s that a finished world may wait for others, to be written with them */

typedef struct {
  const Job *job;
  const int *numbers; /* (count) the worlds' numbers in the job */
  int count;
  bool stores_state; /* of the worlds with frames */
  Scene *scenes;
  Batch *batch;
  bool *has_checkpoint, *is_written;
  Work reported;
  double last_write, last_checkpoint;
  Sink sink;
  const Checkpoints *checkpoints;
  ControlledShard controlled; /* if the sink has a controller */
} Shard;

static void add_work(const Shard *shard, int index, Work *work) {
  const Scene *scene = &shard->scenes[index];
  WorldProgress progress = batch_progress(shard->batch, index);
  work->worlds += progress.is_finished ? 1 : progress.share;
  work->world_seconds += progress.share * scene_steps(scene) * scene->units.time;
  work->grain_steps += (double)progress.steps * scene_grains(scene);
}

/* Loads a world, and restores its checkpoint if it has one. `work` gets what to report for that. */
static Status load_world(Shard *shard, const Job *job, int index, Pool *pool, Work *work, Error *error) {
  Scene *scene = &shard->scenes[index];
  TRY(job_scene(job, shard->numbers[index], pool, scene, error));
  TRY(batch_load(shard->batch, index, scene, error));
  Pool scratch = {0};
  Snapshot snapshot;
  CheckpointStatus found = checkpoint_read(shard->checkpoints, shard->numbers[index], &scratch, &snapshot);
  const Controller *controller = shard->sink.controller;
  const Status status =
      found == VALID_CHECKPOINT && controller ? check_memory(controller, snapshot, error) : OK;
  bool restored = found == VALID_CHECKPOINT && status == OK &&
                  (controller ? restore_control(controller, job, &shard->controlled, index, snapshot)
                              : batch_restore(shard->batch, index, snapshot));
  pool_release(&scratch);
  TRY(status);
  shard->has_checkpoint[index] = found != NO_CHECKPOINT;
  *work = (Work){.worlds = -shard->reported.worlds,
                 .grains = scene_grains(scene),
                 .restored = restored,
                 .restarted = found != NO_CHECKPOINT && !restored};
  add_work(shard, index, &shard->reported);
  work->worlds += shard->reported.worlds;
  return OK;
}

static Status send_frame(const Shard *shard, int index, Error *error) {
  const Scene *scene = &shard->scenes[index];
  const CouplingModel *model = &scene->world.coupling.model;
  int frame = (batch_progress(shard->batch, index).samples - 1) / model->samples_per_frame;
  Pool scratch = {0};
  PointRow *points = NULL;
  Status status = batch_observe_frame(shard->batch, index, &scratch, &points, error);
  for (int matter = 0; status == OK && matter < model->matter_count; matter++) {
    int count = scene_points(scene, matter);
    status =
        shard->sink.frame(shard->sink.context, shard->numbers[index], frame, matter, points, count, error);
    points += count;
  }
  pool_release(&scratch);
  return status;
}

static Status send_state(const Shard *shard, int index, Error *error) {
  const World *world = &shard->scenes[index].world;
  if (!shard->stores_state || !world->coupling.model.samples_per_frame ||
      batch_progress(shard->batch, index).samples < world->coupling.model.sample_count)
    return OK;
  Pool scratch = {0};
  SavedBed *beds = NULL;
  Status status = batch_observe_state(shard->batch, index, &scratch, &beds, error);
  for (int f = 0; status == OK && f < world->mpm.model.fill_count; f++)
    status = shard->sink.state(shard->sink.context, shard->numbers[index], f, &beds[f], error);
  pool_release(&scratch);
  return status;
}

/* Returns whether the shard must stop. */
static bool report_progress(Shard *shard, double stepping_seconds) {
  Work before = shard->reported;
  Work now = {0};
  for (int index = 0; index < shard->count; index++)
    add_work(shard, index, &now);
  shard->reported = now;
  return shard->sink.progress(shard->sink.context,
                              (Work){now.worlds - before.worlds, now.world_seconds - before.world_seconds,
                                     now.grain_steps - before.grain_steps,
                                     .stepping_seconds = stepping_seconds});
}

static bool awaits_write(const Shard *shard, int index) {
  return batch_progress(shard->batch, index).is_finished && !shard->is_written[index];
}

/* Sends the newly finished worlds to the sink, and then removes their checkpoints. */
static Status write_finished(Shard *shard, Error *error) {
  Pool pool = {0};
  Outcome *outcomes = POOL_NEW(&pool, Outcome, shard->count);
  int count = 0;
  Status status = OK;
  for (int index = 0; status == OK && index < shard->count; index++)
    if (awaits_write(shard, index)) {
      Outcome *outcome = &outcomes[count++];
      outcome->world = shard->numbers[index];
      status = batch_observe(shard->batch, index, &pool, outcome, error);
      if (status == OK)
        status = send_state(shard, index, error);
      if (status == OK && shard->sink.controller)
        status = shard->sink.commands(shard->sink.context, outcome->world, shard->controlled.history[index],
                                      error);
    }
  if (status == OK && count)
    status = shard->sink.finished(shard->sink.context, outcomes, count, error);
  pool_release(&pool);
  for (int index = 0; status == OK && index < shard->count; index++)
    if (awaits_write(shard, index)) {
      shard->is_written[index] = true;
      if (shard->has_checkpoint[index])
        checkpoint_remove(shard->checkpoints, shard->numbers[index]);
    }
  shard->last_write = wall_seconds();
  return status;
}

static Status checkpoint_world(Shard *shard, int index, Error *error) {
  Pool scratch = {0};
  Snapshot snapshot;
  Status status = batch_save(shard->batch, index, &scratch, &snapshot, error);
  if (status == OK && shard->sink.controller)
    save_control(shard->sink.controller, shard->job, &shard->controlled, index, &scratch, &snapshot);
  if (status == OK)
    status = checkpoint_write(shard->checkpoints, shard->numbers[index], snapshot, error);
  shard->has_checkpoint[index] |= status == OK;
  pool_release(&scratch);
  return status;
}

static Status checkpoint_running(Shard *shard, Error *error) {
  TRY(shard->sink.sync(shard->sink.context, error));
  for (int index = 0; index < shard->count; index++)
    if (!shard->is_written[index])
      TRY(checkpoint_world(shard, index, error));
  shard->last_checkpoint = wall_seconds();
  return OK;
}

static Status simulate(Shard *shard, Error *error) {
  shard->last_write = shard->last_checkpoint = wall_seconds();
  while (!batch_is_finished(shard->batch)) {
    double started = wall_seconds();
    TRY(shard->sink.controller ? run_controlled(shard->sink.controller, shard->job, &shard->controlled, error)
                               : batch_run(shard->batch, error));
    double stepping_seconds = wall_seconds() - started;
    for (int index = 0; index < shard->count; index++)
      if (batch_progress(shard->batch, index).has_frame)
        TRY(send_frame(shard, index, error));
    bool stops = report_progress(shard, stepping_seconds);
    bool saves = stops || wall_seconds() - shard->last_checkpoint > shard->checkpoints->period;
    if (saves || wall_seconds() - shard->last_write > WRITE_PERIOD)
      TRY(write_finished(shard, error));
    if (saves)
      TRY(checkpoint_running(shard, error));
    if (stops)
      return OK;
  }
  return write_finished(shard, error);
}

static Status load_and_simulate(Shard *shard, const Job *job, Pool *pool, Error *error) {
  if (shard->sink.controller)
    TRY(control_shard(shard->sink.controller, job, &shard->controlled, pool, error));
  for (int index = 0; index < shard->count; index++) {
    Work work = {0};
    TRY(load_world(shard, job, index, pool, &work, error));
    if (shard->sink.progress(shard->sink.context, work))
      return OK;
  }
  batch_share_settling(shard->batch);
  return simulate(shard, error);
}

Status run_shard(const Job *job, const int *worlds, int count, Worker worker, Sink sink,
                 const Checkpoints *checkpoints, Error *error) {
  Pool pool = {0};
  Shard shard = {.job = job,
                 .numbers = worlds,
                 .count = count,
                 .stores_state = job_stores_state(job),
                 .scenes = POOL_NEW(&pool, Scene, count),
                 .batch = batch_create(worker, count),
                 .has_checkpoint = POOL_NEW(&pool, bool, count),
                 .is_written = POOL_NEW(&pool, bool, count),
                 .sink = sink,
                 .checkpoints = checkpoints};
  shard.controlled = (ControlledShard){worker.backend, shard.batch, worlds, count};
  Status status = load_and_simulate(&shard, job, &pool, error);
  batch_destroy(shard.batch);
  pool_release(&pool);
  return status;
}
