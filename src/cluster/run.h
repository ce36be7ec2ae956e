/* A whole run, on all ranks together: check, lay out the file or take it up again, simulate, close. */
#pragma once

#include "cluster/review.h"
#include "cluster/workers.h"
#include "io/results/claim.h"
#include "io/results/reuse.h"

typedef struct {
  const char *output, *command;
  const char *worlds;   /* a list such as 0-63,100; NULL for all */
  const char *reuse;    /* a result file to copy finished worlds from, or NULL */
  const char *replayed; /* the result file that the job comes from, or NULL */
  BackendChoice backend;
  int threads, shard_size; /* 0 for the defaults */
  IfExists if_exists;
  double checkpoint_period;     /* s */
  const Controller *controller; /* or NULL */
} RunOptions;

typedef struct {
  Pool pool;
  Machine machine;
  Review review;
  Claim claim;
  Reuse reuse; /* rank 0's, as is the next */
  int reused;  /* worlds that this run has copied */
  Offsets offsets;
  Task task;
  double earlier[VERDICT_KINDS]; /* worlds with each verdict, before any ran here */
  double layout_seconds;         /* spent on the file before any world ran */
  RunTotals totals;              /* of this run, on all ranks */
} Run;

/* Each gives the same status and message on every rank. Whatever the status of run_prepare, run_close
 * follows. */
Status run_prepare(const Ranks *ranks, const Job *job, const RunOptions *options, Run *run, Error *error);
Status run_simulate(const Ranks *ranks, Display display, Run *run, Error *error);
Status run_close(const Ranks *ranks, Status status, Run *run, Error *error);

/* run_prepare does this. It is to be done again after a change to the chosen worlds. */
void run_schedule(const Ranks *ranks, const RunOptions *options, Run *run);

/* How many of the file's worlds have each verdict now. */
void run_verdicts(const Run *run, double counts[VERDICT_KINDS]);
