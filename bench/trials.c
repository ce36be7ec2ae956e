/* The scenes that print single figures: the speed of cloth and of arms, the gain of sleep, the overhead of
 * large sweeps, and load balance. */
#include "base/clock.h"
#include "bench/bench.h"

static Status time_stepping(Bench *bench, const BenchScene *scene, const char *label, RunOptions options,
                            Error *error) {
  Measurement measure;
  TRY(bench_measure(bench, scene, options, true, &measure, error));
  bench_report(bench, label, "stepping_world_seconds_per_second", "world-s/s, stepping alone",
               stepping_rate(&measure, measure.totals.work.world_seconds),
               bench->on_gpu ? scene->targets.stepping : 0, false);
  bench_report(bench, label, "seconds", "s in all", bench->start_up + measure.seconds, 0, true);
  bench_report(bench, label, "gibibytes", "GiB", measure.bytes / GIB, 0, true);
  return status_of(&measure);
}

/* One GPU takes the sweep in one or two shards, so that the time of stepping includes little loading. */
Status bench_sheets(Bench *bench, const BenchScene *scene, Error *error) {
  RunOptions options = bench->options->run;
  options.shard_size = scene->shard_size;
  return time_stepping(bench, scene, scene->name, options, error);
}

Status bench_drape(Bench *bench, const BenchScene *scene, Error *error) {
  return time_stepping(bench, scene, "100x100", bench->options->run, error);
}

Status bench_sleep(Bench *bench, const BenchScene *scene, Error *error) {
  const BenchScene sleeping = scene_with(scene, "grid.sleep=true");
  Measurement awake;
  Measurement asleep;
  TRY(bench_measure(bench, scene, bench->options->run, true, &awake, error));
  TRY(bench_measure(bench, &sleeping, bench->options->run, true, &asleep, error));
  bench_report(bench, scene->name, "seconds", "s for a wheel in a bed 20 diameters long", asleep.seconds, 0,
               true);
  bench_report(bench, scene->name, "speed_up", "times as fast as with all tiles awake",
               awake.seconds / asleep.seconds, bench->on_gpu ? 5 : 0, false);
  return GREATER(status_of(&awake), status_of(&asleep));
}

static Status measure_count(Bench *bench, const BenchScene *scene, int count, Measurement *measure,
                            Error *error) {
  BenchScene counted = scene_with(scene, pool_print(&bench->pool, "vars.count=%d", count));
  return bench_measure(bench, &counted, bench->options->run, false, measure, error);
}

Status bench_scale(Bench *bench, const BenchScene *scene, Error *error) {
  Measurement fewer;
  Measurement more;
  TRY(measure_count(bench, scene, 100, &fewer, error)); /* a cold start would flatter the larger sweep */
  TRY(measure_count(bench, scene, 10000, &fewer, error));
  TRY(measure_count(bench, scene, 100000, &more, error));
  double each = more.seconds / more.worlds;
  bench_report(bench, scene->name, "milliseconds", "ms a world, in 100,000 small ones", 1e3 * each, 0, true);
  bench_report(bench, scene->name, "time_ratio", "that over the time in 10,000",
               each * fewer.worlds / fewer.seconds, 1.2, true);
  bench_report(bench, scene->name, "mebibytes", "MiB of a rank's host memory, with 100,000",
               more.host_bytes / 0x1p20, 0, true);
  bench_report(bench, scene->name, "memory_ratio", "that over the memory with 10,000",
               more.host_bytes / fewer.host_bytes, 1.2, true);
  return OK;
}

Status bench_plan(Bench *bench, const BenchScene *scene, Error *error) {
  double started = wall_seconds();
  Forecast forecast;
  TRY(bench_forecast(bench, scene, &forecast, error));
  bench_report(bench, scene->name, "seconds", "s to plan 1,000,000 blade worlds", wall_seconds() - started,
               30, true);
  return OK;
}

Status bench_balance(Bench *bench, const BenchScene *scene, Error *error) {
  Measurement measure;
  TRY(measure_count(bench, scene, 48 * bench->ranks->count, &measure, error));
  bench_report(bench, scene->name, "idle_share", "share of the ranks' time idle, where costs differ tenfold",
               measure.idle_share, 0.1, true);
  return OK;
}
