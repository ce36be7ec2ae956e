/* Scenes and batches on the CPU, from the text of a job. */
#pragma once

#include "batch/control.h"
#include "check.h"
#include "io/job/job.h"

#define assert_ok(call, error)      \
  do {                              \
    if ((call) != OK)               \
      fail_msg("%s", (error).text); \
  } while (0)

/* Every world of a job, in one batch. */
typedef struct {
  Job job;
  Pool pool;
  MeshCache meshes;
  Worker worker;
  Scene *scenes;
  Batch *batch;
} TestRun;

static inline void load_world(TestRun *run, int index, int world) {
  Error error;
  assert_ok(job_scene(&run->job, world, &run->pool, &run->scenes[index], &error), error);
  assert_ok(batch_load(run->batch, index, &run->scenes[index], &error), error);
}

static inline void open_batch(TestRun *run, const Backend *backend, const char *text, bool is_controlled) {
  Error error;
  Device device;
  *run = (TestRun){0};
  assert_ok(job_parse(&run->job, "job.yaml", text, strlen(text), (Overrides){0}, inputs_open(NULL), &error),
            error);
  assert_ok(backend->open(1, &device, &error), error);
  assert_ok(mesh_cache_open(&run->meshes, backend, &device, &error), error);
  int count = run->job.sweep.world_count;
  run->worker = (Worker){backend, backend->queue_open(&device, 0), &run->meshes};
  run->scenes = POOL_NEW(&run->pool, Scene, count);
  run->batch = batch_create(run->worker, count);
  if (is_controlled)
    batch_take_control(run->batch);
  for (int world = 0; world < count; world++)
    load_world(run, world, world);
}

static inline void open_run(TestRun *run, const Backend *backend, const char *text) {
  open_batch(run, backend, text, false);
}

static inline void close_run(TestRun *run) {
  batch_destroy(run->batch);
  run->worker.backend->queue_close(run->worker.queue);
  mesh_cache_close(&run->meshes);
  pool_release(&run->pool);
  job_release(&run->job);
}

static inline Outcome observe(TestRun *run, int index) {
  Error error;
  Outcome outcome = {0};
  assert_ok(batch_observe(run->batch, index, &run->pool, &outcome, &error), error);
  return outcome;
}

static inline void finish_run(TestRun *run) {
  Error error;
  while (!batch_is_finished(run->batch))
    assert_ok(batch_run(run->batch, &error), error);
}

/* Of world 0, run without a break. */
static inline uint64_t digest_of(const Backend *backend, const char *text) {
  TestRun run;
  open_run(&run, backend, text);
  finish_run(&run);
  Outcome outcome = observe(&run, 0);
  assert_int_equal(outcome.summary.status, WORLD_OK);
  close_run(&run);
  return outcome.summary.digest;
}

/* The same, but after every look the world starts afresh and takes up a snapshot, so that only its state
 * lasts. */
static inline uint64_t digest_through_snapshots(const Backend *backend, const char *text) {
  TestRun run;
  Error error;
  Backend one_round = *backend;
  one_round.rounds = 1;
  open_run(&run, &one_round, text);
  while (!batch_is_finished(run.batch)) {
    Pool pool = {0};
    Snapshot snapshot;
    assert_ok(batch_run(run.batch, &error), error);
    assert_ok(batch_save(run.batch, 0, &pool, &snapshot, &error), error);
    load_world(&run, 0, 0);
    assert_true(batch_restore(run.batch, 0, snapshot));
    pool_release(&pool);
  }
  uint64_t digest = observe(&run, 0).summary.digest;
  close_run(&run);
  return digest;
}
