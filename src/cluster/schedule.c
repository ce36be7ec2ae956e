#include "cluster/schedule.h"

#include <stdlib.h>

#define USABLE_MEMORY 0.7 /* the rest is for tiles and contacts that outgrow the guess */

enum {
  BUSY_WORLDS_ON_GPU = 16,     /* worlds in a shard */
  WORLDS_PER_QUEUE = 64,       /* enough to fill a GPU, when all its queues work */
  WARPS_PER_QUEUE = 256,       /* the same, of bodies alone, which take one warp a world */
  GRAINS_PER_THREAD = 1 << 20, /* so that a CPU's shard sees a signal every few seconds */
  COST_CLASSES = 4 * 256,
};

ShardLimits shard_limits(const Machine *machine, const Extremes *extremes, int shard_size) {
  int64_t fitting =
      (int64_t)clamp(USABLE_MEMORY * (double)machine->device.memory / (double)extremes->bytes, 1, MAX_WORLDS);
  const bool is_cpu = strcmp(machine->backend->name, cpu_backend.name) == 0;
  const int full = shard_size || is_cpu || extremes->has_matter ? WORLDS_PER_QUEUE : WARPS_PER_QUEUE;
  ShardLimits limits = {LESSER(machine->backend->queues, fitting), shard_size ? shard_size : full,
                        BUSY_WORLDS_ON_GPU, full};
  limits.max_worlds = LESSER(limits.max_worlds, fitting / limits.queues);
  if (is_cpu) {
    int64_t threads = limits.busy_worlds = machine->device.index;
    limits.max_worlds =
        LESSER(limits.max_worlds, GREATER(threads * GRAINS_PER_THREAD / extremes->step_cost, 1));
  }
  return limits;
}

/* A bucket for the counting sort: four for each doubling of the cost, costliest first. Worlds of similar cost
 * stay in order, so their rows are written together. */
static int cost_class(float cost) { return COST_CLASSES - 1 - (int)(float_bits(cost) >> 21); }

static void order_by_cost(const bool *chosen, const float *costs, int count, Pool *pool, Schedule *schedule) {
  int starts[COST_CLASSES + 1] = {0};
  for (int world = 0; world < count; world++)
    starts[cost_class(costs[world]) + 1] += chosen[world];
  for (int c = 0; c < COST_CLASSES; c++)
    starts[c + 1] += starts[c];
  schedule->world_count = starts[COST_CLASSES];
  schedule->worlds = POOL_NEW(pool, int, schedule->world_count);
  for (int world = 0; world < count; world++)
    if (chosen[world])
      schedule->worlds[starts[cost_class(costs[world])]++] = world;
}

static int ceil_divide(int count, int divisor) { return (count + divisor - 1) / divisor; }

static int compare_worlds(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

/* The most worlds for a rank's `turn`-th shard, where the rank runs `per_rank` worlds in all. A short job is
 * spread over all queues, whose passes then fill each other's gaps. In a long job, the last queues, which
 * have the highest priority, start with a half or a quarter of a shard: these load sooner, and occupy the
 * device while the others load. */
static int shard_limit(ShardLimits limits, int per_rank, int turn) {
  int queues = (int)limits.queues;
  if (per_rank <= queues * limits.full_worlds)
    return (int)LESSER(limits.max_worlds, ceil_divide(per_rank, queues));
  return ceil_divide((int)limits.max_worlds, turn < queues ? 1 << turn / 2 : 1);
}

/* Guided scheduling: with several ranks, shards shrink toward the end, so that all ranks finish together. A
 * shard with too few worlds to keep its device busy may still grow to a rank's whole share of the cost. */
Schedule schedule_shards(const bool *chosen, const float *costs, int count, int ranks, ShardLimits limits,
                         Pool *pool) {
  Schedule schedule = {0};
  order_by_cost(chosen, costs, count, pool, &schedule);
  double total = 0;
  for (int i = 0; i < schedule.world_count; i++)
    total += costs[schedule.worlds[i]];
  int per_rank = GREATER(ceil_divide(schedule.world_count, ranks), 1);
  int busy_worlds = ceil_divide(per_rank, ceil_divide(per_rank, (int)limits.busy_worlds));
  double left = total;
  for (int first = 0, end = 0;; first = end, schedule.shard_count++) {
    schedule.starts = pool_extend(pool, schedule.starts, (size_t)schedule.shard_count, sizeof first);
    schedule.starts[schedule.shard_count] = first;
    if (first == schedule.world_count)
      break;
    double target = LESSER(left / 2, total / (double)limits.queues) / ranks;
    int most = shard_limit(limits, per_rank, schedule.shard_count / ranks);
    double cost = 0;
    for (; end < schedule.world_count && end - first < most; end++) {
      double more = cost + costs[schedule.worlds[end]];
      if (ranks > 1 && end > first && more > (end - first < busy_worlds ? total / ranks : target))
        break;
      cost = more;
    }
    left -= cost;
    qsort(schedule.worlds + first, (size_t)(end - first), sizeof first, compare_worlds);
  }
  schedule.queues = (int)LESSER(limits.queues, ceil_divide(schedule.shard_count, ranks));
  return schedule;
}
