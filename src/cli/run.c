#include "base/clock.h"
#include "cli/commands.h"
#include "cli/progress.h"

const char *stem_of(const char *path, Pool *pool) {
  const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
  const char *dot = strrchr(name, '.');
  return pool_print(pool, "%.*s", (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name)), name);
}

Status load_job(const Ranks *ranks, const Options *options, Job *job, Error *error) {
  TRY(ranks_agree(ranks, job_load(job, options->operand, options->overrides, error), error));
  Error idle;
  if (ranks->rank == 0 && job_check_overrides(job, &idle) != OK)
    fprintf(stderr, "warning: %s\n", idle.text);
  return OK;
}

static void announce(const Ranks *ranks, const Options *options, const Run *run) {
  const char *name = options->operand;
  const Schedule *schedule = &run->task.schedule;
  int all = run->task.job->sweep.world_count;
  printf("%s: %d world%s in %d shard%s, %d rank%s on %s\n", name, schedule->world_count,
         plural(schedule->world_count), schedule->shard_count, plural(schedule->shard_count), ranks->count,
         plural(ranks->count), run->machine.device.name);
  if (*run->machine.no_gpu.text)
    printf("no GPU is used: %s\n", run->machine.no_gpu.text);
  if (run->claim.resumes)
    printf("resuming %s, where %.0f of %d are done\n", run->claim.paths.given,
           all - run->earlier[WORLD_PENDING] - run->reused, all);
  if (run->reuse.sources)
    printf("reused %d of %d world%s from %s%s%s\n", run->reused, all, plural(all), options->run.reuse,
           run->reuse.remark ? ", since " : "", run->reuse.remark ? run->reuse.remark : "");
  if (run->claim.is_successor)
    printf("%s keeps the earlier results until a new world is finished\n", run->claim.paths.given);
}

static void report_checkpoints(Work work, bool quiet) {
  if (work.restored > 0 && !quiet)
    printf("%.0f world%s went on from a checkpoint\n", work.restored, plural(work.restored));
  if (work.restarted > 0)
    fprintf(stderr,
            "warning: %.0f world%s started again, since the checkpoint was damaged or not of this file\n",
            work.restarted, plural(work.restarted));
}

Status run_job(const Ranks *ranks, const Job *job, const Options *options, Run *run, Error *error) {
  Status status = run_prepare(ranks, job, &options->run, run, error);
  if (status == OK) {
    if (ranks->rank == 0 && !options->quiet)
      announce(ranks, options, run);
    Progress progress;
    status = run_simulate(ranks, progress_start(&progress, run->task.schedule.world_count, options->quiet),
                          run, error);
    progress_end(&progress);
    if (ranks->rank == 0)
      report_checkpoints(run->totals.work, options->quiet);
  }
  return run_close(ranks, status, run, error);
}

static Status summarise(const Options *options, const Run *run, bool speaks, Pool *pool) {
  double counts[VERDICT_KINDS];
  run_verdicts(run, counts);
  bool failed = failed_of(counts) > 0;
  double seconds = wall_seconds() - options->started;
  char duration[32];
  if (speaks && (failed || !options->quiet)) {
    printf("%s: ", options->run.output);
    print_verdicts(counts);
    printf(" in %s (%.3g world-seconds", format_duration(duration, seconds),
           run->totals.work.world_seconds / seconds);
    if (run->totals.work.grain_steps)
      printf(" and %.3g grain-steps", run->totals.work.grain_steps / seconds);
    puts(" per second)");
  }
  if (speaks && failed)
    advise_check(options->run.output, pool);
  return failed ? WORLD_FAILED : OK;
}

Status command_run(const Ranks *ranks, const Options *given, Error *error) {
  Job job;
  Run run;
  Options options = *given;
  Status status = load_job(ranks, given, &job, error);
  if (!options.run.output)
    options.run.output = pool_print(&job.pool, "%s.h5", stem_of(job.path, &job.pool));
  if (status == OK)
    status = run_job(ranks, &job, &options, &run, error);
  if (status == OK)
    status = summarise(&options, &run, ranks->rank == 0, &job.pool);
  job_release(&job);
  return status;
}
