/* What a scene's speed is compared with: the memory's bandwidth, and the textbook kernel or scalar code. */
#include "base/clock.h"
#include "bench/bench.h"
#include "bench/textbook.h"

#define COPYING_SECONDS 0.1
#define TEXTBOOK_WORLDS 1024 /* enough to fill a GPU */

Status total_rate(const Bench *bench, Status status, double *rate, Error *error) {
  TRY(ranks_agree(bench->ranks, status, error));
  ranks_sum(rate, 1);
  return OK;
}

/* Copies one half of the memory to the other, a slice for each thread. */
static Status copy_half(const Backend *backend, Queue *queue, char *memory, size_t slice, int threads,
                        Error *error) {
#pragma omp parallel for num_threads(threads)
  for (int t = 0; t < threads; t++)
    backend->copy(queue, memory + (threads + t) * slice, memory + t * slice, slice);
  return backend->finish(queue, error);
}

static Status time_copies(const Bench *bench, Queue *queue, double *rate, Error *error) {
  const Backend *backend = bench->machine.backend;
  int threads = bench->on_gpu ? 1 : bench->threads;
  size_t slice =
      bench->on_gpu ? (size_t)1 << 30 : (size_t)GREATER(128 / threads, 32) << 20; /* beyond any cache */
  char *memory = backend->allocate(queue, 2 * slice * threads);
  Status status = backend->finish(queue, error);
  if (status == OK && !bench->on_gpu)
    memset(memory, 1, slice * threads); /* until written, all pages are the same page of zeros */
  if (status == OK)
    status = copy_half(backend, queue, memory, slice, threads, error);
  status = ranks_agree(bench->ranks, status, error);
  double copies = 0;
  double started = wall_seconds();
  for (; status == OK && wall_seconds() - started < COPYING_SECONDS; copies++)
    status = copy_half(backend, queue, memory, slice, threads, error);
  *rate = copies * 2 * (double)slice * threads / (wall_seconds() - started);
  backend->release(queue, memory);
  return status == OK ? backend->finish(queue, error) : status;
}

Status measure_bandwidth(Bench *bench, Error *error) {
  const Backend *backend = bench->machine.backend;
  Queue *queue = backend->queue_open(&bench->machine.device, 0);
  Status status =
      ranks_agree(bench->ranks, queue ? OK : FAIL(error, MACHINE_FAULT, "out of host memory"), error);
  if (status == OK)
    status = time_copies(bench, queue, &bench->bandwidth, error);
  if (queue)
    backend->queue_close(queue);
  return total_rate(bench, status, &bench->bandwidth, error);
}

/* Grain-steps per second, with the sand and the step of the blade's first world. */
static Status time_textbook(Bench *bench, int worlds, double *rate, Error *error) {
  Job job;
  Scene scene;
  Status status = load_bench_scene(bench_scenes, (Overrides){0}, &bench->pool, &job, error);
  if (status == OK)
    status = job_scene(&job, 0, &job.pool, &scene, error);
  if (status == OK) {
    TextbookJob beds = {scene.world.mpm.model.fills->material, -scene.world.coupling.model.gravity[2],
                        (float)(0.1 * scene.units.time / scene.units.length), worlds,
                        LESSER(32768 / worlds, 2000)};
    beds.material.base.compliance = 0; /* each grain has its own pressure */
    double seconds = 0;
    status = textbook_run(&beds, &seconds, error);
    *rate = (double)TEXTBOOK_GRAINS * worlds * beds.steps / seconds;
  }
  job_release(&job);
  return total_rate(bench, status, rate, error);
}

Status compare_with_baseline(Bench *bench, const BenchScene *scene, const Measurement *measure, double *ratio,
                             Error *error) {
  if (!bench->on_gpu) {
    double rates[2];
    TRY(time_one_core(bench, scene, 3e6, rates, error));
    *ratio = rates[0] / rates[1];
    return OK;
  }
  Work work = measure->totals.work;
  int worlds = (int)clamp(rint(work.grains / TEXTBOOK_GRAINS / bench->ranks->count), 1, TEXTBOOK_WORLDS);
  double rate = bench->textbook_rate;
  if (worlds < TEXTBOOK_WORLDS || rate == 0)
    TRY(time_textbook(bench, worlds, &rate, error));
  if (worlds == TEXTBOOK_WORLDS)
    bench->textbook_rate = rate;
  *ratio = stepping_rate(measure, work.grain_steps) / rate;
  return OK;
}
