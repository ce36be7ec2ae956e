/* A controller in a run. Each shard calls it at every sample, and keeps the commands that it gives. */
#pragma once

#include "batch/control.h"
#include "io/job/survey.h"

enum { MOST_MEMORY = 1 << 20 };

typedef struct {
  const Backend *backend;
  Batch *batch;
  const int *numbers; /* (count) the worlds' numbers in the job */
  int count;
  double *memory;   /* (count, memory_width) the controller's own */
  double **history; /* (count) each world's commands; see command_paths.h */
} ControlledShard;

typedef struct {
  void *context;
  int memory_width;
  /* Called once on each rank, before any shard. It may be NULL. */
  void (*start)(void *context, const Job *job, const Extremes *extremes, const Device *device);
  /* The shard's samples are gathered. Each of a rank's threads calls it for its own shard. */
  Status (*command)(void *context, const ControlledShard *shard, Error *error);
} Controller;

/* The shard needs its first four fields, and its batch must be empty. */
Status control_shard(const Controller *controller, const Job *job, ControlledShard *shard, Pool *pool,
                     Error *error);

/* Runs for up to about two seconds, or to the next sample. If the worlds are at one, it calls the controller
 * first. So a checkpoint between two calls comes before the controller has seen its sample, or after the
 * commands are active. */
Status run_controlled(const Controller *controller, const Job *job, const ControlledShard *shard,
                      Error *error);

/* Adds a world's memory and history to its snapshot. */
void save_control(const Controller *controller, const Job *job, const ControlledShard *shard, int index,
                  Pool *pool, Snapshot *snapshot);

/* Refuses a snapshot whose memory is of another size than the controller's. */
Status check_memory(const Controller *controller, Snapshot snapshot, Error *error);

/* batch_restore, with the memory and the history. */
bool restore_control(const Controller *controller, const Job *job, const ControlledShard *shard, int index,
                     Snapshot snapshot);

/* A controller that gives every world that history again. */
Controller replaying(const double *history);
