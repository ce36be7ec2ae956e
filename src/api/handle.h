/* What is behind the library's handles. */
#pragma once

#include <pthread.h>

#include "batch/control.h"
#include "include/sandlot/sandlot.h"
#include "io/job/command_paths.h"
#include "io/results/fields.h"

/* A world of the job, with the overrides of a reset. */
typedef struct {
  int world;
  const char *overrides; /* lines of PATH=VALUE */
  Pool pool;             /* of those, and of its scene */
} Recipe;

/* A place in the batch. The flags are work that its lane has yet to do. */
typedef struct {
  Recipe own;
  Recipe guest; /* of a restored world that has other parameters; else its overrides are NULL */
  Scene scene;
  bool needs_load;
  const Snapshot *snapshot;
} Slot;

/* The worlds of one queue. They are dealt out in turn, so that each queue gets a like share of a sweep. */
typedef struct {
  Worker worker;
  Batch *batch;
  int first, count;
  bool *rewinds; /* (count) */
  sandlot_batch *owner;
  pthread_t thread;
  Status status;
  Error error;
} Lane;

/* The paths of a job. */
typedef struct {
  const Job *job;
  Datasets datasets;
  LIST_OF(const char *) names; /* those of the datasets, then of the numeric parameters, "world" and "time" */
  LIST_OF(const Parameter *) parameters;
  CommandPaths commands;
} Catalogue;

/* For a shard of sandlot_run, it has one lane and no slots. */
struct sandlot_batch {
  Pool pool;
  Job job;
  Catalogue catalogue;
  const Backend *backend;
  Device device;
  MeshCache meshes;
  int count, lane_count;
  int *numbers; /* (count) in the job */
  Lane *lanes;
  Slot *slots;
  uint64_t serial; /* tells its saved states from other batches' */
  double patience, deadline;
  bool saves_memory;
  bool is_broken; /* by a failure while it simulated */
  bool is_midway; /* between samples */
};

static inline Batch *engine_of(const sandlot_batch *batch, int world) {
  return batch->lanes[world % batch->lane_count].batch;
}

static inline int index_of(const sandlot_batch *batch, int world) { return world / batch->lane_count; }

static inline const Outcome *latest_of(const sandlot_batch *batch, int world) {
  return batch_latest(engine_of(batch, world), index_of(batch, world));
}

static inline const Scene *scene_of(const sandlot_batch *batch, int world) {
  return batch_scene(engine_of(batch, world), index_of(batch, world));
}

static inline bool is_running(const sandlot_batch *batch, int world) {
  return latest_of(batch, world)->summary.status == WORLD_PENDING;
}

/* The calling thread's message. */
Error *last_error(void);

Catalogue list_paths(const Job *job, const Extremes *extremes, Pool *pool);

/* The unit that a joint's dataset or command has in the worlds as they now are. `listed` is the catalogue's.
 */
const char *joint_units(const sandlot_batch *batch, int body, const char *listed);

/* Refuses a NULL or broken batch. The second refuses a shard too. */
Status check_usable(const sandlot_batch *batch, Error *error);
Status check_own(const sandlot_batch *batch, const char *verb, Error *error);
Status check_at_sample(const sandlot_batch *batch, Error *error);

/* Calls `work` for each lane, side by side. */
Status for_lanes(sandlot_batch *batch, Status (*work)(Lane *), Error *error);

/* Does the work that the slots ask for, and brings every world to a sample. */
Status load_slots(sandlot_batch *batch, Error *error);

/* Checks and plans a world in the recipe's own pool. */
Status plan_recipe(const Job *job, int world, const char *overrides, Recipe *recipe, Scene *scene,
                   Error *error);

Overrides split_lines(const char *text, Pool *pool);

/* Each library says in its own way what becomes of a fill that is `saved` in a result file. */
Status read_result_part(const char *part, Pool *pool, Input *input, Error *error);

/* Calls `work` with numbers read and written as in a job, whatever the program's locale. */
Status in_plain_locale(Status (*work)(void *), void *context);
