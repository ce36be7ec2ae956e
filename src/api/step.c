/* Steps the lanes of a batch side by side, each in a thread of its own, as the runner does its shards. */
#include "api/handle.h"
#include "base/clock.h"

Status check_usable(const sandlot_batch *batch, Error *error) {
  if (!batch)
    return FAIL(error, BAD_INPUT, "the batch is NULL");
  return batch->is_broken ? FAIL(error, MACHINE_FAULT, "the batch failed earlier, and can only be closed")
                          : OK;
}

Status check_own(const sandlot_batch *batch, const char *verb, Error *error) {
  TRY(check_usable(batch, error));
  return batch->serial ? OK : FAIL(error, BAD_INPUT, "a run's controller may read and set, but not %s", verb);
}

Status check_at_sample(const sandlot_batch *batch, Error *error) {
  return batch->is_midway ? FAIL(error, BAD_INPUT, "a step was interrupted; step again to finish it") : OK;
}

typedef struct {
  Lane *lane;
  Status (*work)(Lane *);
  bool has_thread;
} Errand;

static void *run_errand(void *argument) {
  const Errand *errand = argument;
  Lane *lane = errand->lane;
  if (lane->worker.backend->enter)
    lane->worker.backend->enter(&lane->owner->device);
  lane->status = errand->work(lane);
  return NULL;
}

/* The caller takes the first lane itself, and any for which there is no thread. */
Status for_lanes(sandlot_batch *batch, Status (*work)(Lane *), Error *error) {
  Pool pool = {0};
  Errand *errands = POOL_NEW(&pool, Errand, batch->lane_count);
  for (int l = 0; l < batch->lane_count; l++) {
    errands[l] = (Errand){&batch->lanes[l], work};
    errands[l].has_thread = l && pthread_create(&batch->lanes[l].thread, NULL, run_errand, &errands[l]) == 0;
  }
  Status status = OK;
  for (int l = 0; l < batch->lane_count; l++) {
    const Lane *lane = &batch->lanes[l];
    if (errands[l].has_thread)
      pthread_join(lane->thread, NULL);
    else
      run_errand(&errands[l]);
    if (lane->status != OK && status == OK) {
      status = lane->status;
      *error = lane->error;
    }
  }
  pool_release(&pool);
  batch->is_broken = status != OK;
  return status;
}

static Status advance_lane(Lane *lane) {
  do
    TRY(batch_advance(lane->batch, &lane->error));
  while (!batch_is_waiting(lane->batch) && wall_seconds() < lane->owner->deadline);
  return OK;
}

static Status release_lane(Lane *lane) {
  TRY(batch_release(lane->batch, true, &lane->error));
  return advance_lane(lane);
}

static Status load_lane(Lane *lane) {
  sandlot_batch *batch = lane->owner;
  Status status = batch_rewind(lane->batch, lane->rewinds, &lane->error);
  memset(lane->rewinds, 0, (size_t)lane->count);
  for (int index = 0; index < lane->count; index++) {
    Slot *slot = &batch->slots[lane->first + index * batch->lane_count];
    if (status == OK && slot->needs_load)
      status = batch_load(lane->batch, index, &slot->scene, &lane->error);
    if (status == OK && slot->needs_load && !slot->snapshot && !batch->saves_memory)
      batch_keep_start(lane->batch, index);
    if (status == OK && slot->snapshot && !batch_restore(lane->batch, index, *slot->snapshot))
      status = FAIL(&lane->error, MACHINE_FAULT, "a saved world could not be restored");
    slot->needs_load = false;
    slot->snapshot = NULL;
  }
  return status == OK ? advance_lane(lane) : status;
}

static Status gather_lane(Lane *lane) { return batch_gather(lane->batch, &lane->error); }

/* No lane gathers until all can, so that an interrupted step shows no world's next sample. */
static Status simulate(sandlot_batch *batch, Status (*work)(Lane *), Error *error) {
  batch->deadline = batch->patience > 0 ? wall_seconds() + batch->patience : INFINITY;
  batch->is_midway = true;
  TRY(for_lanes(batch, work, error));
  for (int l = 0; l < batch->lane_count; l++)
    if (!batch_is_waiting(batch->lanes[l].batch))
      return FAIL(error, STOPPED, "the step is not finished; step again");
  TRY(for_lanes(batch, gather_lane, error));
  batch->is_midway = false;
  return OK;
}

Status load_slots(sandlot_batch *batch, Error *error) { return simulate(batch, load_lane, error); }

sandlot_status sandlot_step(sandlot_batch *batch) {
  Status status = check_own(batch, "step", last_error());
  if (status == OK)
    status = simulate(batch, batch->is_midway ? advance_lane : release_lane, last_error());
  return (sandlot_status)status;
}
