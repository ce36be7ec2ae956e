/* Measures what claiming and writing cost, and projects the blade's sweep to many GPUs from that. */
#include "bench/bench.h"

enum { WORLDS_IN_FILE = 128 * 64, WORLDS_PER_GPU = 1024, SHARD = 64 };

typedef struct {
  double duration; /* of a blade world, in s */
  double rate;     /* world-seconds per second of one GPU */
  double claim;    /* s that a rank waits for a shard */
  double answer;   /* s that rank 0 spends on any message */
  double write;    /* s for a shard */
  double layout;   /* s to lay out the file, for each world in it */
} CostModel;

/* World-seconds per second. The ranks write through so many disks, each as fast as this one. */
static double projected_rate(CostModel costs, double gpus, double disks) {
  const double shards = (double)WORLDS_PER_GPU / SHARD;
  double running = WORLDS_PER_GPU * costs.duration / costs.rate + shards * (costs.claim + costs.write);
  double dispatching = gpus * (shards + running / REPORT_PERIOD) * costs.answer;
  double writing = gpus * shards * costs.write / disks;
  double layout = gpus * WORLDS_PER_GPU * costs.layout;
  if (isnan(dispatching)) /* a cost was not measured, and fmax would pass over it */
    return NAN;
  return gpus * WORLDS_PER_GPU * costs.duration / (layout + fmax(running, fmax(dispatching, writing)));
}

static const char *device_kind(const Bench *bench) {
  return bench->on_gpu || bench->options->rate ? "GPU" : "CPU rank";
}

static void project(Bench *bench, const char *name, CostModel costs, int gpus) {
  Pool *pool = &bench->pool;
  const char *figure = pool_print(pool, "PROJECTED world-s/s on %d %ss", gpus, device_kind(bench));
  bench_report(bench, name, pool_print(pool, "projected_on_%d_gpus", gpus),
               pool_print(pool, "%s, if all can write at once", figure), projected_rate(costs, gpus, gpus), 0,
               false);
  bench_report(bench, name, pool_print(pool, "projected_on_%d_gpus_and_one_disk", gpus),
               pool_print(pool, "%s, if they write in turn", figure), projected_rate(costs, gpus, 1), 0,
               false);
}

static void print_assumptions(Bench *bench, const char *name) {
  Pool *pool = &bench->pool;
  const char *kind = device_kind(bench);
  const char *source = bench->options->rate
                           ? "that --rate gave"
                           : pool_print(pool, "measured above on %s", bench->machine.device.name);
  bench_remark(
      bench, name, "assumptions",
      pool_print(pool,
                 "This assumes %d blade worlds for each %s, run at the rate %s; a %s that stands "
                 "idle while it claims or writes; rank 0 laying out the whole file first; the costs above, "
                 "whatever the network and the file system; and no time for start-up.",
                 WORLDS_PER_GPU, kind, source, kind));
}

/* The blade's duration, and one rank's rate on it: the given one, or else the mean of the ranks that stepped
 * it. */
static Status describe_blade(Bench *bench, CostModel *costs, Error *error) {
  const RunTotals *blade = &bench->blade.totals;
  costs->rate =
      bench->options->rate ? bench->options->rate : blade->work.world_seconds / blade->stepping.seconds;
  Job job;
  Status status = load_bench_scene(bench_scenes, bench->options->overrides, &bench->pool, &job, error);
  if (status == OK)
    costs->duration = job.first->duration;
  job_release(&job);
  return status;
}

Status bench_projection(Bench *bench, const BenchScene *scene, Error *error) {
  const char *name = scene->name;
  CostModel costs = {0};
  TRY(describe_blade(bench, &costs, error));
  RunOptions options = bench->options->run;
  options.shard_size = SHARD;
  options.worlds =
      pool_print(&bench->pool, "0-%d", LESSER(WORLDS_PER_GPU * bench->ranks->count, WORLDS_IN_FILE) - 1);
  Measurement measure;
  TRY(bench_measure(bench, scene, options, false, &measure, error));
  costs.claim = mean_seconds(measure.totals.claims);
  costs.answer = mean_seconds(measure.totals.answers);
  costs.write = measure.totals.write_seconds * SHARD / measure.worlds;
  costs.layout = measure.layout_seconds / WORLDS_IN_FILE;
  bench_report(bench, name, "rate",
               pool_print(&bench->pool, "world-s/s of the blade on one %s", device_kind(bench)), costs.rate,
               0, false);
  bench_report(bench, name, "claim_milliseconds", "ms that a rank waits for a shard", 1e3 * costs.claim, 0,
               true);
  bench_report(bench, name, "answer_milliseconds", "ms that rank 0 spends on a message", 1e3 * costs.answer,
               0, true);
  bench_report(bench, name, "write_milliseconds", "ms to write and sync 64 blade worlds", 1e3 * costs.write,
               0, true);
  bench_report(bench, name, "layout_milliseconds", "ms to lay out the file, for 64 worlds",
               1e3 * costs.layout * SHARD, 0, true);
  project(bench, name, costs, 8);
  project(bench, name, costs, 512);
  print_assumptions(bench, name);
  return status_of(&measure);
}
