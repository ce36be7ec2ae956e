/* Opens and closes a batch. */
#include <locale.h>
#include <omp.h>
#include <stdatomic.h>

#include "api/handle.h"
#include "base/version.h"
#include "io/job/number.h"

_Static_assert((int)SANDLOT_BAD_INPUT == BAD_INPUT && (int)SANDLOT_MACHINE_FAULT == MACHINE_FAULT &&
                   (int)SANDLOT_STOPPED == STOPPED && (int)SANDLOT_WORLD_FAILED == WORLD_FAILED,
               "a Status is passed on as it is");

enum { MOST_QUEUES = 64, MOST_THREADS = 4096 };

Error *last_error(void) {
  static _Thread_local Error error;
  return &error;
}

const char *sandlot_error(void) { return last_error()->text; }

const char *sandlot_library_version(void) { return sandlot_version; }

Status in_plain_locale(Status (*work)(void *), void *context) {
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!plain)
    return FAIL(last_error(), MACHINE_FAULT, "out of host memory");
  locale_t before = uselocale(plain);
  Status status = work(context);
  uselocale(before);
  freelocale(plain);
  return status;
}

Overrides split_lines(const char *text, Pool *pool) {
  const char **lines = NULL;
  int count = 0;
  for (char *rest = pool_print(pool, "%s", text ? text : ""); rest;) {
    const char *line = strsep(&rest, "\r\n");
    if (!*line)
      continue;
    lines = pool_extend(pool, lines, (size_t)count, sizeof line);
    lines[count++] = line;
  }
  return (Overrides){lines, count};
}

static Status open_device(sandlot_batch *batch, const sandlot_options *options, Error *error) {
  const char *name = options->backend ? options->backend : "auto";
  if (strcmp(name, "auto") != 0 && strcmp(name, "cuda") != 0 && strcmp(name, "cpu") != 0)
    return FAIL(error, BAD_INPUT, "backend: expected auto, cuda or cpu, not '%.80s'", name);
  if (options->gpu < 0 || options->threads < 0 || options->threads > MOST_THREADS || options->queues < 0 ||
      options->queues > MOST_QUEUES || !(options->patience >= 0))
    return FAIL(error, BAD_INPUT,
                "expected a gpu and a patience of 0 or more, up to %d threads and up to %d queues",
                MOST_THREADS, MOST_QUEUES);
  Error cause;
  batch->backend = &cuda_backend;
  if (strcmp(name, "cpu") != 0 && cuda_backend.open(options->gpu, &batch->device, &cause) == OK)
    return batch->device.index == options->gpu ? OK
                                               : FAIL(error, BAD_INPUT, "there is no GPU %d", options->gpu);
  if (strcmp(name, "cuda") == 0)
    return FAIL(error, MACHINE_FAULT, "cannot use a GPU: %s", cause.text);
  batch->backend = &cpu_backend;
  const int threads = options->threads ? options->threads : omp_get_max_threads();
  return cpu_backend.open(GREATER(threads / GREATER(options->queues, 1), 1), &batch->device, error);
}

static Status choose_worlds(sandlot_batch *batch, const char *list, Pool *scratch, Error *error) {
  const int all = batch->job.sweep.world_count;
  bool *marks = POOL_NEW(scratch, bool, all);
  Error cause;
  if (list && parse_world_list(list, all, marks, &cause) != OK)
    return FAIL(error, BAD_INPUT, "worlds: %s", cause.text);
  for (int world = 0; world < all; world++) {
    if (list && !marks[world])
      continue;
    batch->numbers = pool_extend(&batch->pool, batch->numbers, (size_t)batch->count, sizeof world);
    batch->numbers[batch->count++] = world;
  }
  return OK;
}

/* It stops as soon as the worlds so far could not fit. */
static Status survey(sandlot_batch *batch, Pool *scratch, Error *error) {
  const Job *job = &batch->job;
  Extremes *extremes = POOL_NEW(scratch, Extremes, 1);
  float *costs = POOL_NEW(scratch, float, job->sweep.world_count);
  double bytes = 0;
  for (const int *world = batch->numbers; world < batch->numbers + batch->count; world++) {
    if (world == batch->numbers || *world / job->sweep.copies != world[-1] / job->sweep.copies) {
      extremes->bytes = 0;
      TRY(survey_worlds(job, *world, 1, extremes, costs, error));
    }
    bytes += (double)extremes->bytes * (batch->saves_memory ? 1 : 2);
    if (bytes > (double)batch->device.memory)
      return FAIL(
          error, MACHINE_FAULT,
          "%s: only %d of the %d worlds fit in the %.3g GiB of %s; choose fewer worlds, or save memory",
          job->path, (int)(world - batch->numbers), batch->count, (double)batch->device.memory / 0x1p30,
          batch->device.name);
  }
  batch->catalogue = list_paths(job, extremes, &batch->pool);
  return OK;
}

static Status open_lanes(sandlot_batch *batch, int queues, Error *error) {
  const int count = LESSER(queues ? queues : batch->backend->queues, batch->count);
  TRY(mesh_cache_open(&batch->meshes, batch->backend, &batch->device, error));
  batch->lanes = POOL_NEW(&batch->pool, Lane, count);
  for (int l = 0; l < count; l++) {
    Lane *lane = &batch->lanes[l];
    /* All have one priority, since a step waits for the last. */
    *lane = (Lane){.worker = {batch->backend, batch->backend->queue_open(&batch->device, 0), &batch->meshes},
                   .first = l,
                   .count = (batch->count - l + count - 1) / count,
                   .owner = batch};
    if (!lane->worker.queue)
      return FAIL(error, MACHINE_FAULT, "out of host memory");
    lane->rewinds = POOL_NEW(&batch->pool, bool, lane->count);
    lane->batch = batch_create(lane->worker, lane->count);
    batch_take_control(lane->batch);
    batch->lane_count++;
  }
  return OK;
}

typedef struct {
  sandlot_batch *batch;
  const char *path;
  sandlot_options options;
  Pool scratch;
} Opening;

static Status prepare(void *context) {
  Opening *opening = context;
  sandlot_batch *batch = opening->batch;
  Error *error = last_error();
  TRY(job_load(&batch->job, pool_print(&batch->pool, "%s", opening->path),
               split_lines(opening->options.overrides, &batch->pool), error));
  TRY(job_check_overrides(&batch->job, error));
  batch->job.samples_per_frame = batch->job.frame_worlds.count = 0; /* points are taken when they are read */
  TRY(choose_worlds(batch, opening->options.worlds, &opening->scratch, error));
  TRY(open_device(batch, &opening->options, error));
  TRY(survey(batch, &opening->scratch, error));
  POOL_TRY(batch->slots, &batch->pool, batch->count, error);
  for (int world = 0; world < batch->count; world++) {
    Slot *slot = &batch->slots[world];
    TRY(plan_recipe(&batch->job, batch->numbers[world], "", &slot->own, &slot->scene, error));
    slot->needs_load = true;
  }
  return open_lanes(batch, opening->options.queues, error);
}

static void start_library(void) { inputs_read_parts_with(read_result_part); }

sandlot_status sandlot_open(const char *job, const sandlot_options *options, sandlot_batch **result) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  static atomic_uint_fast64_t serial;
  if (!job || !result)
    return (sandlot_status)FAIL(last_error(), BAD_INPUT, "expected a job, and a place for the batch");
  pthread_once(&once, start_library);
  Pool pool = {0};
  sandlot_batch *batch = *result = POOL_NEW(&pool, sandlot_batch, 1);
  Opening opening = {batch, job, options ? *options : (sandlot_options){0}};
  *batch = (sandlot_batch){.pool = pool,
                           .serial = ++serial,
                           .patience = opening.options.patience,
                           .saves_memory = opening.options.saves_memory};
  Status status = in_plain_locale(prepare, &opening);
  pool_release(&opening.scratch);
  if (status == OK)
    status = load_slots(batch, last_error());
  if (status != OK && status != STOPPED) {
    sandlot_close(batch);
    *result = NULL;
  }
  return (sandlot_status)status;
}

void sandlot_close(sandlot_batch *batch) {
  if (!batch || !batch->serial)
    return;
  if (batch->meshes.queue && batch->backend->enter)
    batch->backend->enter(&batch->device);
  for (Lane *lane = batch->lanes; lane < batch->lanes + batch->lane_count; lane++) {
    batch_destroy(lane->batch);
    batch->backend->queue_close(lane->worker.queue);
  }
  mesh_cache_close(&batch->meshes);
  for (int world = 0; batch->slots && world < batch->count; world++) {
    pool_release(&batch->slots[world].own.pool);
    pool_release(&batch->slots[world].guest.pool);
  }
  job_release(&batch->job);
  Pool pool = batch->pool;
  pool_release(&pool);
}
