#include "cluster/controller.h"

#include "io/job/command_paths.h"

#define MEMORY "controller.memory"
#define HISTORY "controller.history"

static size_t history_length(const Job *job) { return job->sample_count * command_row_length(job->first); }

Status control_shard(const Controller *controller, const Job *job, ControlledShard *shard, Pool *pool,
                     Error *error) {
  batch_take_control(shard->batch);
  POOL_TRY(shard->memory, pool, (size_t)shard->count * controller->memory_width, error);
  shard->history = POOL_NEW(pool, double *, shard->count);
  for (int index = 0; index < shard->count; index++) {
    POOL_TRY(shard->history[index], pool, history_length(job), error);
    for (size_t at = 0; at < history_length(job); at++)
      shard->history[index][at] = NAN;
  }
  return OK;
}

/* Where a body's commands are in the history, at the sample at which the world waits. */
static size_t place_of(const Batch *batch, int index, int body) {
  return (batch_progress(batch, index).samples - 1) * command_row_length(batch_scene(batch, index)->spec) +
         (size_t)body * BODY_COMMANDS;
}

Status run_controlled(const Controller *controller, const Job *job, const ControlledShard *shard,
                      Error *error) {
  Batch *batch = shard->batch;
  if (batch_is_waiting(batch)) {
    TRY(batch_gather(batch, error));
    TRY(controller->command(controller->context, shard, error));
    for (int index = 0; index < shard->count; index++)
      for (int b = 0; !batch_progress(batch, index).is_finished && b < job->first->bodies.count; b++)
        memcpy(shard->history[index] + place_of(batch, index, b),
               batch_commands(batch, index)->bodies[b].wanted, BODY_COMMANDS * sizeof(double));
    TRY(batch_release(batch, false, error));
  }
  return batch_advance(batch, error);
}

static void list_records(const Controller *controller, const Job *job, const ControlledShard *shard,
                         int index, StateRecord records[2]) {
  const size_t width = (size_t)controller->memory_width;
  records[0] = (StateRecord){MEMORY, width * sizeof(double), shard->memory + index * width};
  records[1] = (StateRecord){HISTORY, history_length(job) * sizeof(double), shard->history[index]};
}

void save_control(const Controller *controller, const Job *job, const ControlledShard *shard, int index,
                  Pool *pool, Snapshot *snapshot) {
  StateRecord records[2];
  list_records(controller, job, shard, index, records);
  for (int i = 0; i < COUNT_OF(records); i++)
    add_record(snapshot, records[i], pool);
}

Status check_memory(const Controller *controller, Snapshot snapshot, Error *error) {
  const StateRecord *saved = find_record(snapshot, MEMORY);
  const int width = saved ? (int)(saved->bytes / sizeof(double)) : controller->memory_width;
  if (width != controller->memory_width)
    return FAIL(error, BAD_INPUT,
                "the run began with a controller's memory of %d, not %d; go on with that, or overwrite it",
                width, controller->memory_width);
  return OK;
}

bool restore_control(const Controller *controller, const Job *job, const ControlledShard *shard, int index,
                     Snapshot snapshot) {
  StateRecord records[2];
  const StateRecord *found[2];
  list_records(controller, job, shard, index, records);
  for (int i = 0; i < COUNT_OF(records); i++) {
    found[i] = find_record(snapshot, records[i].key);
    if (!found[i] || found[i]->bytes != records[i].bytes)
      return false;
  }
  if (!batch_restore(shard->batch, index, snapshot))
    return false;
  for (int i = 0; i < COUNT_OF(records); i++)
    memcpy(records[i].data, found[i]->data, records[i].bytes);
  return true;
}

static Status replay(void *context, const ControlledShard *shard, Error *error) {
  (void)error;
  const double *history = context;
  for (int index = 0; index < shard->count; index++) {
    const Spec *spec = batch_scene(shard->batch, index)->spec;
    for (int b = 0; !batch_progress(shard->batch, index).is_finished && b < spec->bodies.count; b++)
      for (int c = 0; c < BODY_COMMANDS; c++) {
        const double value = history[place_of(shard->batch, index, b) + c];
        if (isfinite(value) && takes_command(&spec->bodies.items[b], c))
          batch_commands(shard->batch, index)->bodies[b].wanted[c] = value;
      }
  }
  return OK;
}

Controller replaying(const double *history) { return (Controller){(void *)history, .command = replay}; }
