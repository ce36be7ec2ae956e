#include "cluster/run.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "cluster/signals.h"
#include "io/results/commands.h"
#include "io/results/create.h"
#include "io/results/stored.h"

static Provenance gather_provenance(const Ranks *ranks, const RunOptions *options, Run *run) {
  char host[256] = "";
  gethostname(host, sizeof host - 1);
  const Machine *machine = &run->machine;
  Provenance provenance = {
      .command = options->command, .ranks = ranks->count, .has_controller = options->controller};
  provenance.hosts = ranks_list(ranks, host, &run->pool);
  provenance.backend = ranks_list(ranks, machine->backend->name, &run->pool);
  provenance.devices =
      ranks_list(ranks, machine->backend == &cuda_backend ? machine->device.name : "", &run->pool);
  return provenance;
}

/* Takes from the file what is still to do, and the key of its checkpoints. */
static Status take_stock(Reader *reader, Verdicts verdicts, Pool *scratch, Run *run, Error *error) {
  const Job *job = run->task.job;
  StoredJob stored;
  TRY(read_stored_job(reader, scratch, &stored, error));
  if (run->claim.resumes)
    TRY(check_same_job(&stored, verdicts, job,
                       run->claim.is_successor ? run->claim.paths.successor : run->claim.paths.given, error));
  if (run->claim.resumes && has_commands(reader) != (run->task.controller != NULL))
    return FAIL(error, BAD_INPUT, "%s: cannot resume it: it began %s", run->claim.paths.given,
                run->task.controller ? "without a controller; go on with `sandlot run`, or overwrite it"
                                     : "under a controller; go on with sandlot.run, or --overwrite it");
  if (verdicts.world_count != job->sweep.world_count)
    return FAIL(error, BAD_INPUT, "%s: it has %d worlds, and its job %d", run->claim.paths.given,
                verdicts.world_count, job->sweep.world_count);
  for (int world = 0; world < verdicts.world_count; world++) {
    run->earlier[verdicts.statuses[world]]++;
    run->review.chosen[world] &= verdicts.statuses[world] == WORLD_PENDING;
    if (run->reuse.sources && verdicts.statuses[world] != WORLD_PENDING)
      run->reuse.sources[world] = -1;
  }
  run->task.checkpoints.key = stored.key;
  return run->claim.resumes ? offsets_read(reader, job, &run->review.extremes, run->offsets, error) : OK;
}

static const char *source_of(const RunOptions *options) {
  return options->reuse ? options->reuse : options->replayed;
}

/* Rank 0 does this alone. */
static Status provide_file(const RunOptions *options, const Provenance *provenance, Run *run, Error *error) {
  TRY(claim_confirm(&run->claim, run->task.job, source_of(options), provenance->ranks, error));
  /* Once a run has replaced the file that it reuses, it has all that was there. */
  if (options->reuse && !(run->claim.resumes && is_same_file(options->reuse, claimed_file(&run->claim))))
    TRY(reuse_match(options->reuse, run->task.job, &run->review.extremes, was_signalled, &run->pool,
                    &run->reuse, error));
  if (!run->claim.resumes)
    TRY(results_create(&run->claim, run->task.job, &run->review.extremes, provenance, was_signalled,
                       run->offsets, error));
  Pool scratch = {0};
  Reader *reader = NULL;
  Verdicts verdicts = {0};
  Status status = reader_open(run->claim.is_successor ? run->claim.paths.successor : options->output,
                              &scratch, &reader, &verdicts, error);
  if (status == OK)
    status = take_stock(reader, verdicts, &scratch, run, error);
  reader_close(reader);
  pool_release(&scratch);
  return status;
}

/* Opening is collective, and would hang if it failed on some ranks only. */
static Status check_reach(const Ranks *ranks, const char *path, Error *error) {
  if (access(path, R_OK | W_OK) != 0)
    return FAIL(error, MACHINE_FAULT,
                "%s: rank %d cannot write it: %s; put it on a file system that all nodes share", path,
                ranks->rank, strerror(errno));
  return OK;
}

static Status write_own_parameters(const Ranks *ranks, Run *run, Error *error) {
  enum { BATCH = 256 };
  Share own = ranks_share(ranks, 0, run->task.job->sweep.world_count);
  for (int first = own.first; first < own.end; first += BATCH) {
    TRY(check_signals(error));
    TRY(write_parameters(run->task.writer, first, LESSER(BATCH, own.end - first), error));
  }
  return results_sync(run->task.writer, error);
}

static Status copy_reused(Run *run, Error *error) {
  Reuse *reuse = &run->reuse;
  TRY(reuse_copy(reuse, run->task.writer, was_signalled, error));
  reuse_close(reuse);
  for (int world = 0; world < run->task.job->sweep.world_count; world++) {
    if (reuse->sources[world] < 0)
      continue;
    run->earlier[WORLD_PENDING]--;
    run->earlier[reuse->verdicts.statuses[reuse->sources[world]]]++;
    run->review.chosen[world] = false;
    run->reused++;
  }
  return OK;
}

/* Rank 0 does this alone. An old file goes only after all that is reused, since that may come from it. */
static Status take_finished(Run *run, Error *error) {
  if (run->reuse.sources)
    TRY(copy_reused(run, error));
  if (run->claim.is_successor && run->earlier[WORLD_PENDING] < run->task.job->sweep.world_count)
    return results_replace(run->task.writer, &run->claim, error);
  return OK;
}

static Status open_file(const Ranks *ranks, const RunOptions *options, Run *run, Error *error) {
  Task *task = &run->task;
  Claim *claim = &run->claim;
  int count = task->job->sweep.world_count;
  run->offsets = offsets_new(task->job, &run->review.extremes, &run->pool);
  Provenance provenance = gather_provenance(ranks, options, run);
  TRY(ranks_agree(ranks, ranks->rank == 0 ? provide_file(options, &provenance, run, error) : OK, error));
  ranks_broadcast(run->earlier, sizeof run->earlier);
  ranks_broadcast(run->offsets.items, run->offsets.count * sizeof *run->offsets.items);
  ranks_broadcast(&task->checkpoints.key, sizeof task->checkpoints.key);
  ranks_broadcast(&claim->is_successor, sizeof claim->is_successor);
  task->checkpoints.folder =
      claim->is_successor ? claim->paths.successor_checkpoints : claim->paths.checkpoints;
  TRY(ranks_agree(ranks, check_reach(ranks, claimed_file(claim), error), error));
  TRY(ranks_agree(
      ranks,
      results_open(claim, task->job, &run->review.extremes, run->offsets, &run->pool, &task->writer, error),
      error));
  if (run->earlier[WORLD_PENDING] == count) /* no world runs before all parameters are on disk */
    TRY(ranks_agree(ranks, write_own_parameters(ranks, run, error), error));
  TRY(ranks_agree(ranks, ranks->rank == 0 ? take_finished(run, error) : OK, error));
  ranks_broadcast(run->review.chosen, (size_t)count * sizeof(bool));
  ranks_broadcast(run->earlier, sizeof run->earlier);
  return OK;
}

void run_schedule(const Ranks *ranks, const RunOptions *options, Run *run) {
  const Review *review = &run->review;
  ShardLimits limits = shard_limits(&run->machine, &review->extremes, options->shard_size);
  ranks_minimum((int64_t *)&limits, sizeof limits / sizeof(int64_t));
  run->task.schedule = schedule_shards(review->chosen, review->costs, run->task.job->sweep.world_count,
                                       ranks->count, limits, &run->pool);
}

Status run_prepare(const Ranks *ranks, const Job *job, const RunOptions *options, Run *run, Error *error) {
  *run = (Run){.task = {.job = job,
                        .claim = &run->claim,
                        .checkpoints.period = options->checkpoint_period,
                        .controller = options->controller}};
  run->claim.paths = output_paths(options->output, &run->pool);
  /* First of all, so that a --resume knows of an --overwrite however soon that is stopped. */
  TRY(ranks_agree(
      ranks,
      ranks->rank == 0 ? claim_take(&run->claim, job, source_of(options), options->if_exists, error) : OK,
      error));
  int threads = choose_threads(ranks, options->threads);
  Review *review = &run->review;
  TRY(review_job(ranks, job, options->worlds, threads, &run->pool, review, error));
  TRY(ranks_agree(ranks, open_machine(ranks, options->backend, threads, &run->machine, error), error));
  if (options->controller && options->controller->start)
    options->controller->start(options->controller->context, job, &review->extremes, &run->machine.device);
  double started = wall_seconds();
  TRY(open_file(ranks, options, run, error));
  run->layout_seconds = wall_seconds() - started;
  run_schedule(ranks, options, run);
  return OK;
}

void run_verdicts(const Run *run, double counts[VERDICT_KINDS]) {
  counts[WORLD_PENDING] = run->earlier[WORLD_PENDING];
  for (int verdict = WORLD_OK; verdict < VERDICT_KINDS; verdict++) {
    counts[verdict] = run->earlier[verdict] + run->totals.verdicts[verdict];
    counts[WORLD_PENDING] -= run->totals.verdicts[verdict];
  }
}

Status run_simulate(const Ranks *ranks, Display display, Run *run, Error *error) {
  Status status = run_workers(ranks, &run->machine, &run->task, display, &run->totals, error);
  ranks_sum((double *)&run->totals, sizeof(RunTotals) / sizeof(double));
  if (status == OK && ranks->rank == 0)
    status = results_check_place(run->task.writer, error);
  TRY(ranks_agree(ranks, status, error));
  double counts[VERDICT_KINDS];
  run_verdicts(run, counts);
  if (ranks->rank == 0 && counts[WORLD_PENDING] == 0)
    checkpoints_clear(run->task.checkpoints.folder);
  else if (ranks->rank == 0)
    rmdir(run->task.checkpoints.folder); /* if it is empty */
  if (run->earlier[WORLD_PENDING] - counts[WORLD_PENDING] < run->task.schedule.world_count)
    return FAIL(error, STOPPED, "stopped by a signal, with %.0f of %d worlds pending; go on with --resume",
                counts[WORLD_PENDING], run->task.job->sweep.world_count);
  return OK;
}

Status run_close(const Ranks *ranks, Status status, Run *run, Error *error) {
  Error later;
  reuse_close(&run->reuse);
  Status closed = run->task.writer ? results_close(run->task.writer, &later) : OK;
  if (closed != OK && (status == OK || status == STOPPED)) {
    status = closed;
    *error = later;
  }
  status = ranks_agree(ranks, status, error);
  const OutputPaths *paths = &run->claim.paths;
  claim_release(&run->claim, status);
  if (ranks->rank == 0 && (status == STOPPED || status == MACHINE_FAULT) && has_unfinished_overwrite(paths))
    error_append(
        error,
        "; %s keeps the earlier results until the new run, which --resume goes on with, has a finished world",
        paths->given);
  pool_release(&run->pool);
  return status;
}
