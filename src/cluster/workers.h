/* The worker pool that runs a job's shards. Each queue of a rank has a thread that claims a shard, runs it
 * and writes its results. The main thread reports progress, and on rank 0 it also assigns the shards. */
#pragma once

#include "cluster/schedule.h"
#include "cluster/shard.h"
#include "io/results/write.h"

#define REPORT_PERIOD 0.5 /* s between a rank's reports to rank 0 */

typedef struct {
  const Job *job;
  Schedule schedule;
  Claim *claim;
  Writer *writer;
  Checkpoints checkpoints;
  const Controller *controller; /* or NULL */
} Task;

/* The total time of an operation, and how often it was done. */
typedef struct {
  double seconds, count;
} Timing;

static inline double mean_seconds(Timing timing) { return timing.seconds / timing.count; }

/* It holds only doubles, so that MPI can sum it over the ranks as one array. */
typedef struct {
  double verdicts[VERDICT_KINDS]; /* how many worlds ended with each */
  Work work;
  double busy_seconds;  /* until the rank had nothing left to do */
  double write_seconds; /* in writing and syncing results, over all its threads */
  Timing first_round;   /* for each rank that had work: from its start to the end of its first round */
  Timing stepping;      /* for each such rank: from the start of its first round to the end of its last */
  Timing claims;        /* requests for a shard, by ranks other than 0 */
  Timing answers;       /* replies by rank 0 to any report */
} RunTotals;

typedef struct {
  void *context;
  void (*show)(void *context, double worlds_done); /* called on rank 0 */
} Display;

/* Collective. The totals are this rank's own. A rank that fails or gets a signal stops all ranks, which
 * checkpoint their worlds if they can. A stop without a failure returns OK. */
Status run_workers(const Ranks *ranks, const Machine *machine, const Task *task, Display display,
                   RunTotals *totals, Error *error);
