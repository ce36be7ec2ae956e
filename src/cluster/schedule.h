/* Partitions the worlds that are to run into shards, costliest first. */
#pragma once

#include "cluster/device.h"
#include "io/job/survey.h"

/* It is the same on all ranks. */
typedef struct {
  int *worlds; /* (world_count) the worlds' numbers, shard after shard */
  int *starts; /* (shard_count + 1) where each shard starts in `worlds` */
  int world_count, shard_count;
  int queues; /* how many each rank uses */
} Schedule;

/* A device's limits on shards. The fieldwise minimum over several devices suits them all. */
typedef struct {
  int64_t queues;
  int64_t max_worlds;  /* that fit in a shard */
  int64_t busy_worlds; /* in a shard that is large enough to keep the device busy */
  int64_t full_worlds; /* in each queue's shard, to fill the device */
} ShardLimits;

/* A `shard_size` of 0 leaves the choice to it. */
ShardLimits shard_limits(const Machine *machine, const Extremes *extremes, int shard_size);

/* `chosen` and `costs` have an entry for each of the job's `count` worlds. */
Schedule schedule_shards(const bool *chosen, const float *costs, int count, int ranks, ShardLimits limits,
                         Pool *pool);
