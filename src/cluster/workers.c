#include "cluster/workers.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/clock.h"
#include "cluster/signals.h"
#include "io/results/commands.h"

enum { POLL_MICROSECONDS = 2000 };

typedef struct {
  const Ranks *ranks;
  const Machine *machine;
  const Task *task;
  double started;
  MeshCache meshes;
  atomic_bool stop;
  atomic_int working; /* how many threads are still running */

  pthread_mutex_t lock; /* guards every call of MPI and HDF5, and the fields up to the next lock */
  Status status;
  Error error;
  int next_shard, ranks_finished; /* used on rank 0 only */
  double worlds_done;             /* on all ranks; used on rank 0 only */

  pthread_mutex_t totals_lock; /* separate, so that reporting progress never waits for a write */
  double unreported;           /* worlds done since the last report to rank 0 */
  double stepping_since;       /* when the first round started */
  RunTotals totals;
} WorkerPool;

/* Rank 0 takes a report, and replies with the next shard if one is wanted. */
static Reply dispatch(WorkerPool *workers, Report report) {
  workers->worlds_done += report.worlds;
  workers->ranks_finished += report.has_finished;
  if (report.wants_stop)
    workers->stop = true;
  bool assigns =
      report.wants_shard && !workers->stop && workers->next_shard < workers->task->schedule.shard_count;
  return (Reply){assigns ? workers->next_shard++ : -1, workers->stop};
}

static void note_timing(WorkerPool *workers, Timing *timing, double started) {
  pthread_mutex_lock(&workers->totals_lock);
  *timing = (Timing){timing->seconds + wall_seconds() - started, timing->count + 1};
  pthread_mutex_unlock(&workers->totals_lock);
}

/* Returns the shard that rank 0 assigns, or -1. */
static int report_to_root(WorkerPool *workers, Report report) {
  double started = wall_seconds();
  pthread_mutex_lock(&workers->totals_lock);
  report.worlds = workers->unreported;
  workers->unreported = 0;
  pthread_mutex_unlock(&workers->totals_lock);
  pthread_mutex_lock(&workers->lock);
  report.wants_stop = workers->stop || was_signalled();
  Reply reply = workers->ranks->rank == 0 ? dispatch(workers, report) : ranks_ask(report);
  pthread_mutex_unlock(&workers->lock);
  if (report.wants_shard && workers->ranks->rank != 0)
    note_timing(workers, &workers->totals.claims, started);
  if (reply.stop)
    workers->stop = true;
  return reply.shard;
}

/* The caller holds totals_lock. */
static void note_rounds(WorkerPool *workers, double seconds) {
  double now = wall_seconds();
  if (workers->totals.first_round.count == 0)
    workers->totals.first_round = (Timing){now - workers->started, 1};
  workers->stepping_since = LESSER(workers->stepping_since, now - seconds);
  workers->totals.stepping = (Timing){now - workers->stepping_since, 1};
}

static bool note_progress(void *context, Work work) {
  WorkerPool *workers = context;
  Work *total = &workers->totals.work;
  pthread_mutex_lock(&workers->totals_lock);
  workers->unreported += work.worlds;
  total->world_seconds += work.world_seconds;
  total->grain_steps += work.grain_steps;
  total->restored += work.restored;
  total->restarted += work.restarted;
  total->grains += work.grains;
  if (work.stepping_seconds > 0)
    note_rounds(workers, work.stepping_seconds);
  pthread_mutex_unlock(&workers->totals_lock);
  return workers->stop || was_signalled();
}

static void note_writing(WorkerPool *workers, double started) {
  pthread_mutex_lock(&workers->totals_lock);
  workers->totals.write_seconds += wall_seconds() - started;
  pthread_mutex_unlock(&workers->totals_lock);
}

/* Takes the file's lock, and returns the time at which it got it. */
static double begin_write(WorkerPool *workers) {
  pthread_mutex_lock(&workers->lock);
  return wall_seconds();
}

/* Counts the write's time, releases the lock, and passes its status on. */
static Status end_write(WorkerPool *workers, double started, Status status) {
  note_writing(workers, started);
  pthread_mutex_unlock(&workers->lock);
  return status;
}

static Status save_frame(void *context, int world, int frame, int matter, const PointRow *points, int count,
                         Error *error) {
  WorkerPool *workers = context;
  double started = begin_write(workers);
  return end_write(workers, started,
                   write_frame(workers->task->writer, world, frame, matter, points, count, error));
}

static Status save_state(void *context, int world, int fill, const SavedBed *bed, Error *error) {
  WorkerPool *workers = context;
  double started = begin_write(workers);
  return end_write(workers, started, write_state(workers->task->writer, world, fill, bed, error));
}

static Status save_commands(void *context, int world, const double *history, Error *error) {
  WorkerPool *workers = context;
  double started = begin_write(workers);
  return end_write(workers, started, write_commands(workers->task->writer, world, history, error));
}

static Status write_locked(WorkerPool *workers, Status (*write)(Writer *, const Outcome *, int, Error *),
                           const Outcome *outcomes, int count, Error *error) {
  double started = begin_write(workers);
  return end_write(workers, started, write(workers->task->writer, outcomes, count, error));
}

static Status sync_results(void *context, Error *error) {
  WorkerPool *workers = context;
  double started = wall_seconds();
  Status status = results_sync(workers->task->writer, error);
  note_writing(workers, started);
  return status;
}

static Status replace_old_file(WorkerPool *workers, Error *error) {
  Claim *claim = workers->task->claim;
  pthread_mutex_lock(&workers->lock);
  Status status = claim->is_successor ? results_replace(workers->task->writer, claim, error) : OK;
  pthread_mutex_unlock(&workers->lock);
  return status;
}

/* A world's status is written only after its data is on disk, so a killed run never marks missing data as
 * finished. */
static Status save_outcomes(void *context, const Outcome *outcomes, int count, Error *error) {
  WorkerPool *workers = context;
  TRY(write_locked(workers, write_outcomes, outcomes, count, error));
  TRY(sync_results(workers, error));
  TRY(write_locked(workers, write_statuses, outcomes, count, error));
  TRY(replace_old_file(workers, error));
  pthread_mutex_lock(&workers->totals_lock);
  for (const Outcome *outcome = outcomes; outcome < outcomes + count; outcome++)
    workers->totals.verdicts[(int)outcome->summary.status]++;
  pthread_mutex_unlock(&workers->totals_lock);
  return OK;
}

/* Only the first failure is the cause; the others may follow from it. */
static void note_failure(WorkerPool *workers, Status status, const Error *error) {
  pthread_mutex_lock(&workers->lock);
  if (status != OK && workers->status == OK) {
    workers->stop = true;
    workers->status = status;
    workers->error = *error;
  }
  pthread_mutex_unlock(&workers->lock);
}

typedef struct {
  WorkerPool *workers;
  int number;
  pthread_t thread;
} WorkerThread;

/* A queue's first shard needs no request. These go to the ranks in snake order, so that each gets a fair
 * share of the costliest. */
static int first_shard(const Ranks *ranks, int queue) {
  return queue * ranks->count + (queue % 2 ? ranks->count - 1 - ranks->rank : ranks->rank);
}

static void *work(void *argument) {
  const WorkerThread *own = argument;
  WorkerPool *workers = own->workers;
  Worker worker = {workers->machine->backend,
                   workers->machine->backend->queue_open(&workers->machine->device, own->number),
                   &workers->meshes};
  Error error;
  Status status = worker.queue ? OK : FAIL(&error, MACHINE_FAULT, "out of host memory");
  const Task *task = workers->task;
  const int *starts = task->schedule.starts;
  Sink sink = {workers,      note_progress, save_frame,       save_outcomes,
               sync_results, save_state,    task->controller, save_commands};
  for (int shard = first_shard(workers->ranks, own->number);
       status == OK && shard >= 0 && shard < task->schedule.shard_count;) {
    status = run_shard(task->job, task->schedule.worlds + starts[shard], starts[shard + 1] - starts[shard],
                       worker, sink, &task->checkpoints, &error);
    shard = report_to_root(workers, (Report){.wants_shard = status == OK});
  }
  note_failure(workers, status, &error);
  if (worker.queue)
    worker.backend->queue_close(worker.queue);
  pthread_mutex_lock(&workers->totals_lock);
  workers->totals.busy_seconds = wall_seconds() - workers->started;
  pthread_mutex_unlock(&workers->totals_lock);
  workers->working--;
  return NULL;
}

static void answer_reports(WorkerPool *workers) {
  pthread_mutex_lock(&workers->lock);
  Report report;
  double started = wall_seconds();
  for (int sender = 0; ranks_poll(&report, &sender);) {
    ranks_answer(sender, dispatch(workers, report));
    note_timing(workers, &workers->totals.answers, started);
    started = wall_seconds();
  }
  pthread_mutex_unlock(&workers->lock);
}

/* Rank 0's main thread: answers reports and shows progress until all ranks have finished. */
static void run_root(WorkerPool *workers, Display display) {
  for (double last = wall_seconds();
       workers->working || workers->ranks_finished < workers->ranks->count - 1;) {
    usleep(POLL_MICROSECONDS);
    if (wall_seconds() - last > REPORT_PERIOD) {
      Error error;
      note_failure(workers, results_check_place(workers->task->writer, &error), &error);
      last = wall_seconds();
    }
    answer_reports(workers);
    report_to_root(workers, (Report){0});
    pthread_mutex_lock(&workers->lock);
    double done = workers->worlds_done;
    pthread_mutex_unlock(&workers->lock);
    display.show(display.context, done);
  }
}

/* Any other rank's main thread: reports progress until its workers have finished. */
static void run_non_root(WorkerPool *workers) {
  for (double last = wall_seconds(); workers->working; usleep(POLL_MICROSECONDS))
    if (wall_seconds() - last > REPORT_PERIOD) {
      report_to_root(workers, (Report){0});
      last = wall_seconds();
    }
  report_to_root(workers, (Report){.has_finished = true});
}

Status run_workers(const Ranks *ranks, const Machine *machine, const Task *task, Display display,
                   RunTotals *totals, Error *error) {
  WorkerPool workers = {ranks,
                        machine,
                        task,
                        wall_seconds(),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .next_shard = ranks->count * task->schedule.queues,
                        .totals_lock = PTHREAD_MUTEX_INITIALIZER,
                        .stepping_since = INFINITY};
  Pool pool = {0};
  WorkerThread *threads = POOL_NEW(&pool, WorkerThread, task->schedule.queues);
  int started = 0;
  note_failure(&workers, mesh_cache_open(&workers.meshes, machine->backend, &machine->device, error), error);
  for (; !workers.stop && started < task->schedule.queues; started++) {
    threads[started] = (WorkerThread){&workers, started};
    workers.working++;
    if (pthread_create(&threads[started].thread, NULL, work, &threads[started]) != 0) {
      workers.working--;
      note_failure(&workers, FAIL(error, MACHINE_FAULT, "cannot start a thread"), error);
      break;
    }
  }
  if (ranks->rank == 0)
    run_root(&workers, display);
  else
    run_non_root(&workers);
  while (started-- > 0)
    pthread_join(threads[started].thread, NULL);
  mesh_cache_close(&workers.meshes);
  pool_release(&pool);
  *totals = workers.totals;
  *error = workers.error;
  return workers.status;
}
