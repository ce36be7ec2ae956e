/* Reads the grains or the vertices of every world at once, for a controller. They are converted where they
 * are. */
#include "batch/internal.h"

/* The arrays that twins have of their own. */
typedef LIST_OF(void *) Loans;

static void *borrow(Worker worker, size_t bytes, Loans *loans, Pool *pool) {
  loans->items = pool_extend(pool, loans->items, (size_t)loans->count, sizeof *loans->items);
  return loans->items[loans->count++] = worker.backend->allocate(worker.queue, bytes);
}

/* Makes `twin` a world that shares this one's grains, cloth and bodies, and that is about to take a first
 * sample and a frame into arrays of its own. */
static void make_twin(Worker worker, const World *world, World *twin, Loans *loans, Pool *pool) {
  WorldFields without;
  WorldFields with;
  list_fields_with(world, 0, false, twin, &without);
  list_fields_with(world, 2, true, twin, &with);
  for (int i = 0; i < with.count; i++)
    if (with.items[i].bytes != without.items[i].bytes)
      *array_of(&with.items[i]) = borrow(worker, with.items[i].bytes, loans, pool);
  twin->coupling.state.sample = 0;
  twin->coupling.state.needs = world->coupling.state.divergence ? FINISHED : NEEDS_SAMPLE;
  twin->coupling.scratch.pauses = true;
}

static PointExport export_of(const Scene *scene, const World *twin, PointQuery query, float *target) {
  int first = 0;
  for (int earlier = 0; earlier < query.matter; earlier++)
    first += scene_points(scene, earlier);
  return (PointExport){twin->coupling.scratch.frame + first,
                       target,
                       twin->coupling.state.divergence ? 0 : scene_points(scene, query.matter),
                       query.rows,
                       query.first,
                       query.width,
                       point_units(scene->units)};
}

static Status export_points(Worker worker, const PointExport *exports, int count, Loans *loans, Pool *pool,
                            Error *error) {
  const Backend *backend = worker.backend;
  if (backend->export_points) {
    PointExport *list = borrow(worker, count * sizeof *list, loans, pool);
    backend->copy(worker.queue, list, exports, count * sizeof *list);
    backend->export_points(worker.queue, list, count);
    return OK;
  }
  TRY(backend->finish(worker.queue, error)); /* a failed allocation has left NULL */
  for (const PointExport *job = exports; job < exports + count; job++)
    for (int row = 0; row < job->rows; row++)
      export_point(job, row);
  return OK;
}

static Status read_points(Batch *batch, PointQuery query, Loans *loans, Pool *pool, Error *error) {
  const Worker worker = batch->worker;
  const size_t values = (size_t)query.rows * query.width;
  const bool is_staged = !query.is_on_device && worker.backend->export_points;
  float *staged = is_staged ? borrow(worker, batch->count * values * sizeof *staged, loans, pool) : NULL;
  World *twins = NULL;
  PointExport *exports = NULL;
  POOL_TRY(twins, pool, batch->count, error);
  POOL_TRY(exports, pool, batch->count, error);
  for (int index = 0; index < batch->count; index++) {
    make_twin(worker, &batch->worlds[index], &twins[index], loans, pool);
    exports[index] = export_of(batch->scenes[index], &twins[index], query,
                               is_staged ? staged + index * values : query.target + index * query.pitch);
  }
  batch->is_uploaded = false;
  worker.backend->copy(worker.queue, batch->on_device, twins, batch->count * sizeof *twins);
  worker.backend->run(worker.queue, batch->on_device, twins, batch->count, 1);
  TRY(export_points(worker, exports, batch->count, loans, pool, error));
  for (int index = 0; is_staged && index < batch->count; index++)
    worker.backend->copy(worker.queue, query.target + index * query.pitch, exports[index].target,
                         values * sizeof *staged);
  return worker.backend->finish(worker.queue, error);
}

Status batch_read_points(Batch *batch, PointQuery query, Error *error) {
  Pool scratch = {0};
  Loans loans = {0};
  const Status status = query.rows ? read_points(batch, query, &loans, &scratch, error) : OK;
  for (int i = 0; i < loans.count; i++)
    batch->worker.backend->release(batch->worker.queue, loans.items[i]);
  pool_release(&scratch);
  return status;
}
