/* sandlot's C library: steps the worlds of a job one sample at a time, under a controller.
 *
 * Values are in the job's units: SI, with angles in degrees. Arrays are in C order, with the world first. A
 * `mask` has a place for each world of the batch, and NULL chooses all. One thread at a time may use a batch.
 * A call that gives SANDLOT_BAD_INPUT has changed nothing. docs/control.md has the rest. */
#ifndef SANDLOT_H
#define SANDLOT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct sandlot_batch sandlot_batch;
typedef struct sandlot_state sandlot_state; /* of one world */

/* These are the command's exit codes too. */
typedef enum {
  SANDLOT_OK = 0,
  SANDLOT_WORLD_FAILED = 1, /* only from sandlot_run */
  SANDLOT_BAD_INPUT = 2,
  SANDLOT_MACHINE_FAULT = 3, /* the batch can then only be closed */
  SANDLOT_STOPPED = 75
} sandlot_status;

/* Why this thread's last call failed, in the command's words. */
const char *sandlot_error(void);

const char *sandlot_library_version(void);

/* Zero is the default of each. */
typedef struct {
  const char *backend;   /* "auto", "cuda" or "cpu" */
  const char *overrides; /* PATH=VALUE as for --set, one a line */
  const char *worlds;    /* such as "0-63,100"; all by default */
  int gpu;               /* which one */
  int threads;           /* of the CPU; all by default */
  int queues;            /* parts of the batch that step side by side: 8 on a GPU, and 1 on the CPU */
  bool saves_memory;     /* keep no copy of each world's start, so that a reset builds it again */
  /* Seconds after which a call that simulates gives SANDLOT_STOPPED, and leaves the rest of its work to the
   * next sandlot_step. Meanwhile, reads give the last samples. */
  double patience;
} sandlot_options;

/* Brings the job's worlds to their first samples, at t = 0. `options` may be NULL. There is a batch to close
 * only after SANDLOT_OK or SANDLOT_STOPPED. */
sandlot_status sandlot_open(const char *job, const sandlot_options *options, sandlot_batch **batch);
void sandlot_close(sandlot_batch *batch);

typedef struct {
  int worlds;
  int running; /* those that have neither ended nor failed */
  int samples; /* of a whole run, with the one at t = 0 */
  int gpu;     /* -1 on the CPU */
  double sample_period;
} sandlot_facts;

sandlot_facts sandlot_get_facts(const sandlot_batch *batch);

typedef enum { SANDLOT_FLOAT64, SANDLOT_FLOAT32, SANDLOT_INT32, SANDLOT_INT8, SANDLOT_UINT64 } sandlot_type;

typedef struct {
  sandlot_type type;
  int rank;
  int64_t shape[3];
  size_t bytes;
  const char *units; /* it lasts as long as the batch */
} sandlot_layout;

/* The paths that can be read, and those that can be set, by their numbers from 0. NULL is past the last. */
const char *sandlot_dataset(const sandlot_batch *batch, int number);
const char *sandlot_command(const sandlot_batch *batch, int number);

sandlot_status sandlot_describe_dataset(const sandlot_batch *batch, const char *path, sandlot_layout *layout);
sandlot_status sandlot_describe_command(const sandlot_batch *batch, const char *path, sandlot_layout *layout);

/* The name of a value of "worlds/status" or of "worlds/failure", or NULL. */
const char *sandlot_status_name(int value);
const char *sandlot_failure_name(int value);

/* Reads a dataset of the result file, such as "contacts/blade/bed/force", at each world's latest sample. */
sandlot_status sandlot_read(sandlot_batch *batch, const char *path, void *values, size_t bytes);

/* The same, into memory of the batch's GPU, if it has one. Grains and vertices then never leave it. The
 * values are complete on return. */
sandlot_status sandlot_read_device(sandlot_batch *batch, const char *path, void *values, size_t bytes);

/* Sets a signal, such as "bodies.arm.joint.motor.speed", or "bodies.B.drive.velocity" or ".spin", until it is
 * set again. `values` are `count` numbers: those of one world, which all take, or those of each. Worlds that
 * are not running ignore theirs. */
sandlot_status sandlot_set(sandlot_batch *batch, const char *path, const double *values, size_t count,
                           const bool *mask);

/* Takes each running world to its next sample. */
sandlot_status sandlot_step(sandlot_batch *batch);

/* Starts the chosen worlds again, with the job's own signals. `overrides` is NULL, or has a text for each
 * world of the batch: lines of PATH=VALUE, which come after the sweep and replace those of its earlier
 * resets. A NULL text keeps those. */
sandlot_status sandlot_reset(sandlot_batch *batch, const bool *mask, const char *const *overrides);

/* `world` is a place in the batch. The state is in host memory, and is the caller's to free. */
sandlot_status sandlot_save(sandlot_batch *batch, int world, sandlot_state **state);
void sandlot_free_state(sandlot_state *state);

/* Makes the chosen worlds of that same batch copies of the saved one, with its parameters and its commands,
 * until they are reset. */
sandlot_status sandlot_restore(sandlot_batch *batch, const sandlot_state *state, const bool *mask);

/* Memory on a GPU, or on the host if `gpu` is -1, to exchange values with other libraries. A copy goes either
 * way, on CUDA's legacy default stream, and is complete on return. */
sandlot_status sandlot_allocate(int gpu, size_t bytes, void **memory);
sandlot_status sandlot_copy(int gpu, void *target, const void *source, size_t bytes);
void sandlot_free(int gpu, void *memory);

/* The rest is only in libsandlot_mpi, which has all the above too, and links MPI and HDF5. */

/* Reads and sets a shard's worlds at a sample; it may not step, reset, save, restore or close them. `memory`
 * is (world, memory_width): zeros at first, and kept in checkpoints. Anything but 0 ends the run. Several
 * threads may call it at once, each for a shard of its own. */
typedef int sandlot_controller(sandlot_batch *shard, double *memory, void *context);

/* `sandlot run` with these arguments, such as {"dig.yaml", "--resume"}, under a controller. All ranks call
 * it. Like the command, it shows progress, and catches SIGINT, SIGTERM and SIGUSR1 while it runs. It starts
 * MPI if need be; sandlot_end_mpi then ends it, after the last run. */
sandlot_status sandlot_run(int count, const char *const *arguments, sandlot_controller *controller,
                           int memory_width, void *context);
void sandlot_end_mpi(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
