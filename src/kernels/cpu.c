/* The CPU back end: OpenMP threads take tiles, and each is a team of one. The dearest passes are replaced by
 * those of wide/ for the widest vectors that the processor has. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernels/backend.h"
#include "kernels/passes.h"
#include "kernels/wide/wide.h"

#define DEFINE_PASS(pass, items, kind, Scratch, ...)                         \
  WITH_FMA static void run_##pass(World *world, int item, TileLock *locks) { \
    (void)locks;                                                             \
    Scratch scratch;                                                         \
    pass(world, item, &scratch);                                             \
  }                                                                          \
  static int count_##pass(World *world) { return items(world); }
UPKEEP(DEFINE_PASS)
STEP(DEFINE_PASS)

typedef struct {
  CpuPass *run;
  int (*count)(World *world);
} Pass;

#define PASS_ROW(pass, ...) {run_##pass, count_##pass},
static const Pass upkeep[] = {UPKEEP(PASS_ROW)};
static const Pass step[] = {STEP(PASS_ROW)};

struct Queue {
  TileLock locks[TILE_LOCKS];
  Pass passes[PASS_COUNT]; /* the upkeep, and then the step */
  int threads;
  bool out_of_memory;
};

/* The widest that the processor has, or those that SANDLOT_VECTORS names. NULL stands for none. */
static Status choose_vectors(const WidePasses **passes, Error *error) {
  const struct {
    const char *name;
    bool is_here;
    const WidePasses *passes;
  } sets[] = {
#ifdef __x86_64__
      {"avx512",
       __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw"),
       &avx512_passes},
      {"avx2", __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"), &avx2_passes},
#else
      {"portable", true, &portable_passes},
#endif
      {"none", true, NULL}};
  const char *wanted = getenv("SANDLOT_VECTORS");
  char names[64] = "";
  for (int i = 0, length = 0; i < COUNT_OF(sets); i++) {
    if (!sets[i].is_here)
      continue;
    *passes = sets[i].passes;
    if (!wanted || !*wanted || strcmp(wanted, sets[i].name) == 0)
      return OK;
    length +=
        snprintf(names + length, sizeof names - (size_t)length, "%s%s", length ? ", " : "", sets[i].name);
  }
  return FAIL(error, BAD_INPUT, "SANDLOT_VECTORS is '%s', but this processor has only: %s", wanted, names);
}

static void run_passes(Queue *queue, int first, int end, World *world, int threads) {
  for (const Pass *pass = queue->passes + first; pass < queue->passes + end; pass++) {
    int items = pass->count(world);
    if (threads == 1 || items <= 1) {
      for (int item = 0; item < items; item++)
        pass->run(world, item, NULL);
      continue;
    }
#pragma omp parallel for schedule(dynamic, items / (32 * threads) + 1) num_threads(threads)
    for (int item = 0; item < items; item++)
      pass->run(world, item, queue->locks);
  }
}

static void run_steps(Queue *queue, World *world, int steps, int threads) {
  for (int i = 0; i < steps; i++) {
    if (world->needs)
      run_passes(queue, 0, COUNT_OF(upkeep), world, threads);
    run_passes(queue, COUNT_OF(upkeep), PASS_COUNT, world, threads);
  }
}

/* A thread that finds no world left takes its last one further, in place of waiting for the others. */
static void run_whole_worlds(Queue *queue, World **worlds, int count, int steps) {
  atomic_int taken = 0;
  atomic_int done = 0;
#pragma omp parallel num_threads(queue->threads) if (count > 1)
  {
    World *world = NULL;
    for (int w = taken++; w < count; w = taken++, done++)
      run_steps(queue, world = worlds[w], steps, 1);
    while (world && done < count && !(world->needs & (NEEDS_ROOM | FRAME_READY | FINISHED)))
      run_steps(queue, world, 1, 1);
  }
}

/* Whole worlds go to the threads while that keeps them busy. The rest are shared by tile, among as many
 * threads as their tiles are worth. */
static void run(Queue *queue, World *worlds, int count, Breadth breadth, int rounds) {
  World **running = queue->out_of_memory ? NULL : calloc((size_t)count, sizeof(World *));
  if (!running) {
    queue->out_of_memory = true;
    return;
  }
  int left = 0;
  for (int w = 0; w < count; w++)
    if (!(worlds[w].needs & FINISHED))
      running[left++] = &worlds[w];
  int whole = left - left % queue->threads;
  int sharers = LESSER(queue->threads, GREATER(breadth.items[FILLED_TILES] / 4, 1));
  if (4 * (left - whole) > 3 * sharers)
    whole = left;
  run_whole_worlds(queue, running, whole, rounds * STEPS_PER_ROUND);
  for (int w = whole; w < left; w++)
    run_steps(queue, running[w], rounds * STEPS_PER_ROUND, sharers);
  free(running);
}

static Status open_device(int threads, Device *device, Error *error) {
  const WidePasses *wide = NULL;
  TRY(choose_vectors(&wide, error));
  device->index = threads;
  device->count = 1;
  device->memory =
      (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) / 2; /* scenes need the rest */
  snprintf(device->name, sizeof device->name, "the CPU, %d thread%s", threads, threads == 1 ? "" : "s");
  return OK;
}

static Queue *scalar_queue_open(const Device *device, int number) {
  (void)number;
  Queue *queue = aligned_alloc(alignof(Queue), sizeof *queue);
  if (!queue)
    return NULL;
  *queue = (Queue){.threads = device->index};
  memcpy(queue->passes, upkeep, sizeof upkeep);
  memcpy(queue->passes + COUNT_OF(upkeep), step, sizeof step);
  for (int i = 0; i < TILE_LOCKS; i++)
    omp_init_lock(&queue->locks[i].lock);
  return queue;
}

static Queue *queue_open(const Device *device, int number) {
  Queue *queue = scalar_queue_open(device, number);
  const WidePasses *wide = NULL;
  Error error;
  if (queue && choose_vectors(&wide, &error) == OK && wide) {
    queue->passes[PASS_carry_momentum].run = wide->carry_momentum;
    queue->passes[PASS_spread_volumes].run = wide->spread_volumes;
    queue->passes[PASS_step_grains].run = queue->passes[PASS_step_viscous].run = wide->step_grains;
    queue->passes[PASS_step_nodes].run = wide->step_nodes;
  }
  return queue;
}

static void queue_close(Queue *queue) {
  for (int i = 0; i < TILE_LOCKS; i++)
    omp_destroy_lock(&queue->locks[i].lock);
  free(queue);
}

static void *allocate(Queue *queue, size_t bytes) {
  void *memory = calloc(1, bytes);
  queue->out_of_memory |= !memory;
  return memory;
}

static void release(Queue *queue, void *memory) {
  (void)queue;
  free(memory);
}

static void copy(Queue *queue, void *target, const void *source, size_t bytes) {
  if (!queue->out_of_memory)
    memcpy(target, source, bytes);
}

static Status finish(Queue *queue, Error *error) {
  if (queue->out_of_memory)
    return FAIL(error, MACHINE_FAULT, "out of memory; ask for more, or lower --shard-size");
  return OK;
}

const Backend cpu_backend = {"cpu",       1,        8,       open_device, NULL, queue_open,
                             queue_close, allocate, release, copy,        run,  finish};
const Backend scalar_backend = {"cpu",       1,        8,       open_device, NULL, scalar_queue_open,
                                queue_close, allocate, release, copy,        run,  finish};
