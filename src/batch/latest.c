/* Reads the latest sample of every world at once, for a controller. */
#include "batch/internal.h"
#include "model/arrivals.h"

void list_fields_with(const World *world, int samples, bool frames, World *copy, WorldFields *fields) {
  *copy = *world;
  copy->coupling.model.sample_count = samples;
  copy->coupling.model.samples_per_frame = frames;
  copy->coupling.model.measures_beds = false;
  list_fields(copy, fields);
}

/* Asks for the world's first and latest samples. `brief` is to be a world that has only those, on the host.
 */
static Status ask_for_samples(Batch *batch, const World *world, Pool *pool, World *brief, Error *error) {
  const int latest = world->coupling.state.sample - 1;
  WorldFields without;
  WorldFields with;
  list_fields_with(world, 0, false, brief, &without);
  list_fields_with(world, 1, false, brief, &with);
  for (int i = 0; i < with.count; i++) {
    const size_t row = with.items[i].bytes - without.items[i].bytes;
    if (!row)
      continue;
    const char *all = *array_of(&with.items[i]);
    char *rows = NULL;
    POOL_TRY(rows, pool, 2 * row, error);
    pieces_add(&batch->pieces, rows, all, row);
    pieces_add(&batch->pieces, rows + row, all + latest * row, row);
    *array_of(&with.items[i]) = rows;
  }
  brief->coupling.model.sample_count = brief->coupling.state.sample = LESSER(latest + 1, 2);
  return OK;
}

static Status convert_samples(Batch *batch, int index, const World *brief, Error *error) {
  Control *control = &batch->controls[index];
  const Scene *scene = batch->scenes[index];
  const int fills = brief->mpm.model.fill_count;
  TRY(outcome_build(scene, brief, &control->latest_pool, &control->latest, error));
  for (int f = 0; f < fills; f++) { /* the one value that needs the sample's time */
    FillRow *row = &control->latest.fills[(control->latest.samples - 1) * fills + f];
    row->escaped = grains_entered(scene, f, brief->coupling.state.step) - row->count;
  }
  return OK;
}

/* A failed world needs its whole history, for its sums of crossings and its greatest depth. That is read only
 * once. */
static Status gather(Batch *batch, Pool *scratch, Error *error) {
  World **briefs = POOL_NEW(scratch, World *, batch->count);
  for (int index = 0; index < batch->count; index++) {
    Control *control = &batch->controls[index];
    const World *world = &batch->worlds[index];
    if (control->is_gathered)
      continue;
    control->latest = (Outcome){0};
    control->latest_sample = GREATER(world->coupling.state.sample - 1, 0);
    pool_release(&control->latest_pool);
    if (world->coupling.state.failure.fault != FAULT_NONE) {
      TRY(batch_observe(batch, index, &control->latest_pool, &control->latest, error));
      continue;
    }
    POOL_TRY(briefs[index], scratch, 1, error);
    TRY(ask_for_samples(batch, world, scratch, briefs[index], error));
  }
  TRY(pieces_download(&batch->pieces, batch->worker, error));
  for (int index = 0; index < batch->count; index++) {
    if (briefs[index])
      TRY(convert_samples(batch, index, briefs[index], error));
    batch->controls[index].is_gathered = true;
  }
  return OK;
}

Status batch_gather(Batch *batch, Error *error) {
  Pool scratch = {0};
  Status status = keep_starts(batch, error);
  if (status == OK)
    status = gather(batch, &scratch, error);
  batch->pieces.count = 0; /* any that a failure has left */
  pool_release(&scratch);
  return status;
}

const Outcome *batch_latest(const Batch *batch, int index) { return &batch->controls[index].latest; }

int batch_latest_sample(const Batch *batch, int index) { return batch->controls[index].latest_sample; }
