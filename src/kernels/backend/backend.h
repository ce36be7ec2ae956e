/* The interface of a back end, which runs the passes on one kind of device. It owns memory, loops and
 * launches, and has no physics. */
#pragma once

#include "base/status.h"
#include "kernels/coupling/frame.h"
#include "kernels/world.h"

enum { GPU_QUEUES = 6 }; /* so many batches in flight fill an H100 */

/* An in-order work queue, like a CUDA stream, for one host thread. After a failure it skips all further work,
 * and `finish` reports the failure. */
typedef struct Queue Queue;

typedef struct {
  int index; /* which GPU, or how many CPU threads */
  char name[300];
  unsigned char uuid[16]; /* tells GPUs apart where each rank sees its own as number 0; zeros for the CPU */
  size_t memory;          /* bytes free */
} Device;

enum { ROUND_STEPS = 8 }; /* at most, in a round; see kernels/passes.h */

/* One of many copies within a back end's memory. A NULL source stands for zeros. */
typedef struct {
  void *target;
  const void *source;
  size_t bytes;
} Move;

typedef struct {
  const char *name;
  int queues; /* how many batches must run at once to fill a device */
  int rounds; /* the most rounds to queue before the host polls a batch */

  /* `choice` is, for a GPU, the rank's index on its node; for the CPU, the thread count. */
  Status (*open)(int choice, Device *device, Error *error);
  size_t (*memory_in_use)(const Device *device); /* NULL for the CPU */

  Queue *(*queue_open)(const Device *device, int number);
  void (*queue_close)(Queue *queue);
  void *(*allocate)(Queue *queue, size_t bytes); /* zeroed */
  void (*release)(Queue *queue, void *memory);

  /* Either side may be host memory. The source may be reused at once; the target is valid after `finish`. */
  void (*copy)(Queue *queue, void *target, const void *source, size_t bytes);

  /* Queues `rounds` rounds. `worlds` are in the back end's memory; the host's copies size the launches. */
  void (*run)(Queue *queue, World *worlds, const World *host_worlds, int count, int rounds);
  /* Waits for all queued work. */
  Status (*finish)(Queue *queue, Error *error);

  /* The rest are NULL where the back end's memory is the host's. */

  /* The lists are in the back end's memory too. */
  void (*copy_pieces)(Queue *queue, const Move *pieces, int count);
  void (*export_points)(Queue *queue, const PointExport *exports, int count);
  /* A thread calls this before it uses a queue that another has opened. */
  void (*enter)(const Device *device);
  /* Memory to share with other libraries. It belongs to no queue, and each call waits until it is done. */
  Status (*allocate_shared)(int device, size_t bytes, void **memory, Error *error);
  Status (*copy_shared)(int device, void *target, const void *source, size_t bytes, Error *error);
  void (*release_shared)(void *memory);
} Backend;

extern const Backend cpu_backend;
extern const Backend scalar_backend; /* the CPU, one grain at a time: the baseline of `sandlot bench` */
extern const Backend cuda_backend;   /* in a build without CUDA, its `open` says so */
