/* What the parts of `sandlot bench` share. All ranks call these together, and rank 0 prints. */
#pragma once

#include "bench/scenes.h"
#include "cli/commands.h"
#include "cluster/forecast.h"

#define GIB (1024.0 * 1024 * 1024)

typedef struct {
  RunTotals totals;
  double worlds;
  double seconds;        /* from reading the job to closing the file */
  double first_step;     /* s from the start of the process to the end of the first round */
  double layout_seconds; /* of the file, before any world ran */
  double idle_share;     /* of the ranks' time, while the worlds ran */
  double bytes;          /* peak memory in use on rank 0's device */
  double bytes_before;   /* in use there before any world was loaded */
  double host_bytes;     /* the largest peak RSS of any rank */
} Measurement;

struct Bench {
  const Ranks *ranks;
  const Options *options;
  Pool pool;
  Machine machine;
  int threads; /* of a rank on the CPU */
  bool on_gpu;
  json_t *json;         /* on rank 0, with --json */
  double start_up;      /* s from the start of the process until the device was open */
  double first_step;    /* s, of one blade world; NaN unless a scene has that target */
  double bandwidth;     /* bytes read and written a second, by all ranks */
  double textbook_rate; /* on a full GPU; 0 until it has run */
  Measurement blade;    /* all 0 until it has run */
};

/* measure.c */

/* Runs the scene into a temporary file. `one_world_per_thread` shortens a sweep on the CPU only. */
Status bench_measure(Bench *bench, const BenchScene *scene, RunOptions options, bool one_world_per_thread,
                     Measurement *measure, Error *error);

/* Runs the first world for 1 ms, whatever times --set gives. */
Status bench_warm_up(Bench *bench, const BenchScene *scene, Measurement *measure, Error *error);

Status bench_forecast(Bench *bench, const BenchScene *scene, Forecast *forecast, Error *error);

static inline Status status_of(const Measurement *measure) {
  return measure->totals.verdicts[WORLD_OK] < measure->worlds ? WORLD_FAILED : OK;
}

/* `work` per second of stepping, without start-up or the file's layout. */
static inline double stepping_rate(const Measurement *measure, double work) {
  return work / mean_seconds(measure->totals.stepping);
}

/* baselines.c */

/* Sums the ranks' rates, unless one has failed. */
Status total_rate(const Bench *bench, Status status, double *rate, Error *error);

Status measure_bandwidth(Bench *bench, Error *error);

/* How many times faster than the baseline the scene stepped. */
Status compare_with_baseline(Bench *bench, const BenchScene *scene, const Measurement *measure, double *ratio,
                             Error *error);

/* cpu.c */

/* Grain-steps per second on one core, over the first `length` of them: with SIMD, and with scalar code. */
Status time_one_core(Bench *bench, const BenchScene *scene, double length, double rates[2], Error *error);

/* print.c */

void print_heading(Bench *bench, bool has_rows);
void print_row(Bench *bench, const BenchScene *scene, const Measurement *measure, double planned_bytes,
               double baseline_ratio);

/* One figure of a scene that has no row. A target of 0 is none, and a value that is not finite is "not
 * measured". */
void bench_report(Bench *bench, const char *scene, const char *key, const char *meaning, double value,
                  double target, bool is_upper_bound);
void bench_remark(Bench *bench, const char *scene, const char *key, const char *text);

/* The `run` functions of bench_scenes */

Status bench_row(Bench *bench, const BenchScene *scene, Error *error);
Status bench_sheets(Bench *bench, const BenchScene *scene, Error *error);
Status bench_drape(Bench *bench, const BenchScene *scene, Error *error);
Status bench_sleep(Bench *bench, const BenchScene *scene, Error *error);
Status bench_cpu(Bench *bench, const BenchScene *scene, Error *error);
Status bench_scale(Bench *bench, const BenchScene *scene, Error *error);
Status bench_plan(Bench *bench, const BenchScene *scene, Error *error);
Status bench_balance(Bench *bench, const BenchScene *scene, Error *error);
Status bench_projection(Bench *bench, const BenchScene *scene, Error *error);
