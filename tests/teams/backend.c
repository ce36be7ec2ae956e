/* A CPU back end that runs the GPU's passes with the GPU's teams, to find races without a GPU. A team's
 * threads are fibres, which run one at a time from barrier to barrier. A missing barrier shows as another
 * result, in one of their orders at least. It stops the program if threads wait at different barriers, or
 * leave others waiting.
 *
 * It stands in for the CUDA back end, so `sandlot_teams run --backend cuda` uses it.
 *
 *   SANDLOT_TEAM_ORDER  of teams, warps and threads: forward (the default), reverse or random
 *   SANDLOT_TEAM_SIZE   a multiple of 32, for every pass; by default, each has that of its row in passes.h */
#undef _FORTIFY_SOURCE /* its longjmp refuses to change stacks */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#include "kernels/backend/backend.h"
#include "kernels/passes.h"

enum { MOST_FIBRES = 512, STACK_BYTES = 1 << 18, WARP = 32 };

typedef enum { READY, AT_WARP, AT_TEAM, DONE } FibreState;

typedef struct {
  jmp_buf context;
  FibreState progress;
  const char *file; /* of its last barrier */
  int line;
  bool condition;
} Fibre;

typedef struct {
  const char *name;
  void (*run)(World *world, int item, void *shared);
  int (*count)(const World *world);
  size_t shared_bytes;
  int threads;
} Pass;

#define DEFINE_PASS(pass, view, is_needed, items, ...)                                                       \
  WITH_FMA static void run_##pass(World *world, int item, void *shared) { pass(view(world), item, shared); } \
  static int count_##pass(const World *world) { return ITEMS_DUE(world, pass, is_needed, items); }
ALL_PASSES(DEFINE_PASS)

#define PASS_ROW(pass, view, is_needed, items, Shared, threads, ...) \
  {#pass, run_##pass, count_##pass, sizeof(Shared), threads},
static const Pass passes[] = {ALL_PASSES(PASS_ROW)};

int fibre_rank, fibre_count;

static struct {
  Fibre fibres[MOST_FIBRES];
  int started;
  jmp_buf scheduler;
  const Pass *pass;
  World *world;
  int item;
  void *shared;
  uint64_t seed;
} team;

static void yield(FibreState progress) {
  team.fibres[fibre_rank].progress = progress;
  if (!_setjmp(team.fibres[fibre_rank].context))
    _longjmp(team.scheduler, 1);
}

bool fibre_barrier(bool of_warp, bool condition, const char *file, int line) {
  team.fibres[fibre_rank].file = file;
  team.fibres[fibre_rank].line = line;
  team.fibres[fibre_rank].condition = condition;
  yield(of_warp ? AT_WARP : AT_TEAM);
  return team.fibres[fibre_rank].condition;
}

static void fibre_main(void) {
  for (;;) {
    yield(DONE);
    team.pass->run(team.world, team.item, team.shared);
  }
}

static void start_fibre(int rank) {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = (stack_t){.ss_sp = malloc(STACK_BYTES), .ss_size = STACK_BYTES};
  makecontext(&context, fibre_main, 0);
  fibre_rank = rank;
  if (!_setjmp(team.scheduler))
    setcontext(&context);
}

static void resume(int rank) {
  fibre_rank = rank;
  if (!_setjmp(team.scheduler))
    _longjmp(team.fibres[rank].context, 1);
}

/* Lets the fibres go on, which must all wait at one barrier. */
static void release(Fibre *fibres, int count) {
  bool any = false;
  for (int f = 0; f < count; f++) {
    any |= fibres[f].condition;
    if (fibres[f].progress != fibres->progress ||
        (fibres->progress != DONE && fibres[f].line != fibres->line)) {
      fprintf(stderr, "%s: threads part at barriers: the last of one is %s:%d, and of another %s:%d\n",
              team.pass->name, fibres->file, fibres->line, fibres[f].file, fibres[f].line);
      _Exit(MACHINE_FAULT);
    }
  }
  for (int f = 0; f < count && fibres[f].progress != DONE; f++) {
    fibres[f].progress = READY;
    fibres[f].condition = any;
  }
}

/* The place of the i-th of `count` to run, in a rotation or a reflection that `draw` chooses. */
static int in_order(int i, int count, uint64_t draw) {
  const int turned = (int)((i + (draw >> 1)) % (uint64_t)count);
  return draw & 1 ? count - 1 - turned : turned;
}

static uint64_t draw_order(const char *order) {
  team.seed = hash_word(team.seed, 1);
  return strcmp(order, "random") == 0 ? team.seed : strcmp(order, "reverse") == 0;
}

/* Each warp runs until the team's next barrier, and so as far ahead of the others as it may. */
static void run_to_barrier(const char *order) {
  const int warps = fibre_count / WARP;
  const uint64_t draw = draw_order(order);
  for (int w = 0; w < warps; w++) {
    const int first = WARP * in_order(w, warps, draw);
    for (bool goes_on = true; goes_on;) {
      goes_on = false;
      for (int lane = 0; lane < WARP; lane++) {
        resume(first + in_order(lane, WARP, draw));
        goes_on |= team.fibres[fibre_rank].progress == AT_WARP;
      }
      if (goes_on)
        release(&team.fibres[first], WARP);
    }
  }
}

static void run_pass(const Pass *pass, World *world) {
  const int items = pass->count(world);
  if (items == 0)
    return;
  const char *given = getenv("SANDLOT_TEAM_ORDER");
  const char *order = given ? given : "forward";
  const char *size = getenv("SANDLOT_TEAM_SIZE");
  fibre_count =
      size ? WARP * (int)clamp(strtod(size, NULL) / WARP, 1, (double)MOST_FIBRES / WARP) : pass->threads;
  while (team.started < fibre_count)
    start_fibre(team.started++);
  team.pass = pass;
  team.world = world;
  team.shared = aligned_alloc(64, (pass->shared_bytes + 63) / 64 * 64);
  const uint64_t draw = draw_order(order);
  for (int i = 0; i < items; i++) {
    team.item = in_order(i, items, draw);
    memset(team.shared, 0xa5, pass->shared_bytes); /* a GPU's starts with anything */
    do {
      run_to_barrier(order);
      release(team.fibres, fibre_count);
    } while (team.fibres->progress != DONE);
  }
  free(team.shared);
}

/* Rounds, as a GPU runs them. */
static void run(Queue *queue, World *worlds, const World *host_worlds, int count, int rounds) {
  (void)queue;
  (void)host_worlds;
  for (World *world = worlds; world < worlds + count; world++)
    for (int step = 0; step < rounds * STEPS_PER_ROUND; step++)
      for (int p = step % STEPS_PER_ROUND ? FIRST_STEP_PASS : 0; p < PASS_COUNT; p++)
        run_pass(&passes[p], world);
}

/* All else is the scalar back end's. */
static Status open_device(int choice, Device *device, Error *error) {
  (void)choice;
  return scalar_backend.open(1, device, error);
}

static Queue *queue_open(const Device *device, int number) {
  return scalar_backend.queue_open(device, number);
}
static void queue_close(Queue *queue) { scalar_backend.queue_close(queue); }
static void *allocate(Queue *queue, size_t bytes) { return scalar_backend.allocate(queue, bytes); }
static void release_memory(Queue *queue, void *memory) { scalar_backend.release(queue, memory); }
static Status finish(Queue *queue, Error *error) { return scalar_backend.finish(queue, error); }

static void copy(Queue *queue, void *target, const void *source, size_t bytes) {
  scalar_backend.copy(queue, target, source, bytes);
}

const Backend cuda_backend = {"cuda",         1,    8,   open_device, NULL, queue_open, queue_close, allocate,
                              release_memory, copy, run, finish};
