/* The engine: a batch of worlds on one queue of a back end, to create, step, observe, save and restore. It
 * knows nothing of job files, result files or MPI. A batch belongs to one thread. */
#pragma once

#include "batch/mesh_cache.h"
#include "batch/outcome.h"
#include "model/saved_bed.h"

/* Where a batch runs. */
typedef struct {
  const Backend *backend;
  Queue *queue;
  MeshCache *meshes;
} Worker;

typedef struct Batch Batch;

/* Makes room for `count` worlds. An index is empty until it is loaded, and counts as finished. If the back
 * end fails to allocate, the first step reports it. */
Batch *batch_create(Worker worker, int count);
void batch_destroy(Batch *batch);

/* Starts a world at `index`, replacing any that was there. The scene must outlive the world, and
 * once the world has changed its step, it is valid only as long as the batch. The functions
 * that take an index need a world there. */
Status batch_load(Batch *batch, int index, Scene *scene, Error *error);

/* Lets the loaded worlds that would settle alike settle once, in batch_run. It changes no result. */
void batch_share_settling(Batch *batch);

/* Runs the worlds independently for up to about two seconds. A world stops early at a frame. The first sample
 * is at t = 0. To command the worlds between their samples, see control.h. */
Status batch_run(Batch *batch, Error *error);

typedef struct {
  int64_t steps; /* taken so far, including those of its own settling */
  double share;  /* of its whole run */
  int samples;   /* taken so far */
  bool is_finished;
  bool has_frame; /* whether the last batch_run or batch_advance left a frame, of the latest sample */
} WorldProgress;

WorldProgress batch_progress(const Batch *batch, int index);
bool batch_is_finished(const Batch *batch);

/* A loaded world's samples so far, allocated in `pool`. Its status is pending until it fails or finishes. */
Status batch_observe(const Batch *batch, int index, Pool *pool, Outcome *outcome, Error *error);

/* The frame's points, allocated in `pool`: the grains by id, and then the cloth's vertices. It requires
 * has_frame. */
Status batch_observe_frame(const Batch *batch, int index, Pool *pool, PointRow **points, Error *error);

/* Each fill's grains as they are now, in the order of their ids and allocated in `pool`. The world must be at
 * a sample. */
Status batch_observe_state(const Batch *batch, int index, Pool *pool, SavedBed **beds, Error *error);

enum { KEY_BYTES = 48 };

/* One row of a solver's state; see base/fields.h. */
typedef struct {
  char key[KEY_BYTES];
  size_t bytes;
  void *data; /* padded with zeros to a multiple of 8 bytes */
} StateRecord;

/* A world's whole state, in host memory. The world can resume from it in any batch, on any back end. */
typedef struct {
  StateRecord *records;
  int count;
} Snapshot;

Status batch_save(const Batch *batch, int index, Pool *pool, Snapshot *snapshot, Error *error);

/* Sets a loaded world's state from the snapshot of a world with the same description. It returns false, and
 * changes nothing, if a record that the world needs is missing, or if one has another size. Records whose
 * keys are not of the state are ignored. */
bool batch_restore(Batch *batch, int index, Snapshot snapshot);

/* Adds a record to a snapshot whose records are in `pool`. The data must be a multiple of 8 bytes. */
void add_record(Snapshot *snapshot, StateRecord record, Pool *pool);

/* NULL if no record has that key. */
StateRecord *find_record(Snapshot snapshot, const char *key);

/* What a world would cost a batch. */
typedef struct {
  int64_t bytes;     /* on the back end; the counts of tiles and contacts are guesses */
  int64_t step_cost; /* in grain-steps */
} WorldCost;

/* `grains` is the planned scene's count of grains, or a bound on it. */
WorldCost batch_estimate(const Scene *scene, int64_t grains);
