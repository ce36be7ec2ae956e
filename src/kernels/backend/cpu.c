/* The CPU back end. OpenMP threads take worlds or tiles, and each thread is a team of one. The costliest
 * passes are replaced by those of mpm/simd/, for the widest vectors that the processor has. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernels/backend/backend.h"
#include "kernels/backend/cpu_league.h"
#include "kernels/backend/launch.h"
#include "kernels/mpm/simd/simd.h"

#define DEFINE_PASS(pass, view, is_needed, items, Shared, ...) \
  WITH_FMA static void run_##pass(World *world, int item) {    \
    Shared shared;                                             \
    pass(view(world), item, &shared);                          \
  }                                                            \
  static int count_##pass(const World *world) { return ITEMS_DUE(world, pass, is_needed, items); }
ALL_PASSES(DEFINE_PASS)

typedef struct {
  void (*run)(World *world, int item);
  int (*count)(const World *world);
  SimdPass *simd; /* in place of `run`, or NULL */
} Pass;

#define PASS_ROW(pass, ...) {run_##pass, count_##pass},
static const Pass scalar_passes[] = {ALL_PASSES(PASS_ROW)};

struct Queue {
  TileLock locks[TILE_LOCKS];
  Pass passes[PASS_COUNT];
  int threads;
  bool out_of_memory;
};

/* Chooses the widest instruction set that the processor has, or the one that SANDLOT_VECTORS names. `passes`
 * is NULL for scalar code. */
static Status choose_vectors(const SimdPasses **passes, Error *error) {
  const struct {
    const char *name;
    bool is_supported;
    const SimdPasses *passes;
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
    if (!sets[i].is_supported)
      continue;
    *passes = sets[i].passes;
    if (!wanted || !*wanted || strcmp(wanted, sets[i].name) == 0)
      return OK;
    length +=
        snprintf(names + length, sizeof names - (size_t)length, "%s%s", length ? ", " : "", sets[i].name);
  }
  return FAIL(error, BAD_INPUT, "SANDLOT_VECTORS is '%s', but this processor has only: %s", wanted, names);
}

static void run_item(const Pass *pass, World *world, int item, TileLock *locks) {
  if (pass->simd)
    pass->simd(mpm_of(world), item, locks);
  else
    pass->run(world, item);
}

/* How many threads a cloth can keep busy between its many barriers. */
static int cloth_threads(int vertices) { return vertices / 256; }

static void run_passes(Queue *queue, int first, int end, World *world, int threads) {
  for (const Pass *pass = queue->passes + first; pass < queue->passes + end; pass++) {
    int items = pass->count(world);
    const int league = LESSER(threads, cloth_threads(world->vbd.model.vertex_count));
    if (pass == &queue->passes[PASS_step_large_cloth] && items && league > 1) {
      step_cloth_on_threads(world, league);
      continue;
    }
    if (threads == 1 || items <= 1) {
      for (int item = 0; item < items; item++)
        run_item(pass, world, item, NULL);
      continue;
    }
#pragma omp parallel for schedule(dynamic, items / (32 * threads) + 1) num_threads(threads)
    for (int item = 0; item < items; item++)
      run_item(pass, world, item, queue->locks);
  }
}

static void run_steps(Queue *queue, World *world, int steps, int threads) {
  for (int i = 0; i < steps; i++) {
    if (world->coupling.state.needs)
      run_passes(queue, 0, FIRST_STEP_PASS, world, threads);
    run_passes(queue, FIRST_STEP_PASS, PASS_COUNT, world, threads);
  }
}

/* Gives each thread whole worlds, for its share of `steps` of each. It spends them on the first that can go
 * on, so that worlds finish one after another. It then steps on, instead of waiting for the others. */
static void run_whole_worlds(Queue *queue, World **worlds, int count, int steps) {
  atomic_int taken = 0;
  atomic_int done = 0;
#pragma omp parallel num_threads(LESSER(queue->threads, count)) if (count > 1)
  {
    const int share = (count + omp_get_num_threads() - 1) / omp_get_num_threads() * steps;
    World *world = NULL;
    int spent = 0;
    while (spent < share || done < omp_get_num_threads()) {
      if (!world || world->coupling.state.needs & WAITS_FOR_HOST) {
        const int next = taken++;
        if (next >= count)
          break;
        world = worlds[next];
      }
      run_steps(queue, world, 1, 1);
      done += ++spent == share;
    }
    atomic_fetch_add(&done, spent < share);
  }
}

/* Threads take whole worlds while there are enough to keep them busy. The remaining worlds run one after
 * another, split by tile, with at most one thread for every four tiles, or by vertex. */
static void run(Queue *queue, World *worlds, const World *host_worlds, int count, int rounds) {
  World **running = queue->out_of_memory ? NULL : calloc((size_t)count, sizeof(World *));
  if (!running) {
    queue->out_of_memory = true;
    return;
  }
  int running_count = 0;
  for (int w = 0; w < count; w++)
    if (!(worlds[w].coupling.state.needs & WAITS_FOR_HOST))
      running[running_count++] = &worlds[w];
  const LaunchSize size = launch_size(host_worlds, count);
  int tile_threads =
      (int)clamp(GREATER(size.items[PASS_count_grains] / 4, cloth_threads(size.vertices)), 1, queue->threads);
  if (4 * running_count > 3 * tile_threads)
    run_whole_worlds(queue, running, running_count, rounds * STEPS_PER_ROUND);
  else
    for (int w = 0; w < running_count; w++)
      run_steps(queue, running[w], rounds * STEPS_PER_ROUND, tile_threads);
  free(running);
}

static Status open_device(int threads, Device *device, Error *error) {
  const SimdPasses *simd = NULL;
  TRY(choose_vectors(&simd, error));
  device->index = threads;
  device->memory =
      (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) / 2; /* scenes need the other half */
  snprintf(device->name, sizeof device->name, "the CPU, %d thread%s", threads, threads == 1 ? "" : "s");
  return OK;
}

static Queue *scalar_queue_open(const Device *device, int number) {
  (void)number;
  Queue *queue = aligned_alloc(alignof(Queue), sizeof *queue);
  if (!queue)
    return NULL;
  *queue = (Queue){.threads = device->index};
  memcpy(queue->passes, scalar_passes, sizeof scalar_passes);
  for (int i = 0; i < TILE_LOCKS; i++)
    omp_init_lock(&queue->locks[i].lock);
  return queue;
}

static Queue *queue_open(const Device *device, int number) {
  Queue *queue = scalar_queue_open(device, number);
  const SimdPasses *simd = NULL;
  Error error;
  if (queue && choose_vectors(&simd, &error) == OK && simd) {
    queue->passes[PASS_transfer_momentum].simd = simd->transfer_momentum;
    queue->passes[PASS_spread_volumes].simd = simd->spread_volumes;
    for (int pass = PASS_g2p2g; pass <= PASS_g2p2g_stateful; pass++)
      queue->passes[pass].simd = simd->g2p2g;
    queue->passes[PASS_update_grid].simd = simd->update_grid;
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
