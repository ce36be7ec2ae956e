/* Keeps a copy of a world at its first sample. To start again from it is one copy within the back end's
 * memory, with no planning, filling or settling. */
#include "batch/internal.h"

enum { KEPT = SECTION_MODEL | SECTION_STATE };

static void drop_start(Batch *batch, Start *start) {
  if (start->is_kept)
    release_arrays(batch->worker, &start->world, KEPT);
  pool_release(&start->replanned);
  start->is_kept = false;
}

void end_control(Batch *batch, int index) {
  Control *control = &batch->controls[index];
  drop_start(batch, &control->start);
  pool_release(&control->model_pool);
  pool_release(&control->latest_pool);
}

void batch_keep_start(Batch *batch, int index) {
  drop_start(batch, &batch->controls[index].start);
  batch->controls[index].start.is_wanted = true;
}

bool batch_has_start(const Batch *batch, int index) { return batch->controls[index].start.is_kept; }

#define CLEAR_SCRATCH(solver, Solver, ...) target->solver.scratch = (Solver##Scratch){0};

void copy_world(Batch *batch, World *target, const World *source, int sections) {
  const Worker worker = batch->worker;
  World old = *target;
  WorldFields before;
  WorldFields after;
  *target = *source;
  SOLVERS(CLEAR_SCRATCH)
  list_fields(&old, &before);
  list_fields(target, &after);
  for (int i = 0; i < after.count; i++) {
    const WorldField *field = &after.items[i];
    if (!field->is_array || !(field->section & sections))
      continue;
    void *memory = *array_of(&before.items[i]);
    if (!memory || before.items[i].bytes != field->bytes) {
      worker.backend->release(worker.queue, memory);
      memory = field->bytes ? worker.backend->allocate(worker.queue, field->bytes) : NULL;
    }
    pieces_add(&batch->pieces, memory, *array_of(field), field->bytes);
    *array_of(field) = memory;
  }
}

Status keep_starts(Batch *batch, Error *error) {
  for (int index = 0; index < batch->count; index++) {
    Start *start = &batch->controls[index].start;
    if (!start->is_wanted)
      continue;
    *start = (Start){.is_kept = true, .scene = *batch->scenes[index], .replanned = batch->replanned[index]};
    batch->replanned[index] = (Pool){0};
    copy_world(batch, &start->world, &batch->worlds[index], KEPT);
  }
  return pieces_move(&batch->pieces, batch->worker, error);
}

Status batch_rewind(Batch *batch, const bool *chosen, Error *error) {
  for (int index = 0; index < batch->count; index++) {
    Control *control = &batch->controls[index];
    if (!chosen[index])
      continue;
    copy_world(batch, &batch->worlds[index], &control->start.world, ALL_SECTIONS);
    *batch->scenes[index] = control->start.scene;
    pool_release(&batch->replanned[index]);
    start_control(batch, index, batch->scenes[index]);
    rebuild_model(control, batch->scenes[index]);
    control->is_sent = true;
    batch->has_frame[index] = batch->is_uploaded = false;
  }
  return pieces_move(&batch->pieces, batch->worker, error);
}
