#include "cluster/forecast.h"

#include <stdio.h>

#include "cluster/signals.h"
#include "io/results/create.h"
#include "model/solid.h"

#define MIB (1024.0 * 1024)

/* These are as `sandlot bench` measures them; see docs/performance.md. */
#define H100_RATE 5.6e9        /* grain-steps per second, once it is full */
#define H100_STEP_SECONDS 6e-5 /* the least time of a step, however small the batch */
#define H100_BYTES (79 * 1024 * MIB)
#define GPU_BASE_BYTES (830 * MIB) /* the driver's and the program's own */
#define GPU_SLACK 1.1              /* CUDA's memory pool keeps the arrays that worlds have outgrown */
#define THREAD_RATE 1.2e7          /* grain-steps per second on one CPU thread */
#define HOST_BASE_BYTES (40 * MIB)

enum { SAMPLED_WORLDS = 8 };

/* Stands in for the CUDA back end where there is no GPU, or no CUDA in the build. */
static const Backend absent_gpu = {.name = "cuda", .queues = GPU_QUEUES};

typedef struct {
  WorldSize size;
  double bytes, cost;
} WorldEstimate;

static void measure_tools(const Scene *scene, WorldSize *size) {
  for (int b = 0; b < scene->spec->bodies.count; b++) {
    const BodySpec *spec = &scene->spec->bodies.items[b];
    const BodySetup *body = &scene->bodies[b];
    if (!(body->is_link || spec->drive.entry.source) || !solid_is_finite(body->solid))
      continue;
    Bounds bounds = solid_bounds(body->solid, identity_pose());
    ToolSize *tool = &size->tools[size->tool_count++];
    snprintf(tool->name, sizeof tool->name, "%s", spec->shape.entry.name);
    for (int axis = 0; axis < 3; axis++)
      tool->voxels[axis] = component(subtract(bounds.upper, bounds.lower), axis);
  }
}

/* The least seconds for a step. A larger cloth needs more iterations or substeps. One team takes a small
 * cloth, and a league a large one, at the 5 ms and 0.25 s of drapes of 10,000 and 250,000 vertices. */
static double h100_step(const WorldSize *size) {
  const double vertices = size->vertices;
  return H100_STEP_SECONDS +
         fmin(vertices * (1e-6 + 5e-9 * vertices), 1e-3 + vertices * (3.5e-7 + 2.5e-12 * vertices));
}

/* Counts the world's grains exactly, where the review uses only a bound. */
static Status estimate_world(const Job *job, int world, WorldEstimate *estimate, Error *error) {
  Pool pool = {0};
  Scene scene;
  Status status = job_scene(job, world, &pool, &scene, error);
  int64_t grains = 0;
  for (int f = 0, count = 0; status == OK && f < scene.world.mpm.model.fill_count; f++) {
    status = scene_count_grains(&scene, f, &count, error);
    grains += count;
  }
  if (status == OK) {
    const MpmModel *mpm = &scene.world.mpm.model;
    Vec3 cells = scale(mpm->extent, grains > 0);
    WorldCost cost = batch_estimate(&scene, grains);
    *estimate = (WorldEstimate){{world,
                                 (double)grains,
                                 scene.world.vbd.model.vertex_count,
                                 scene_steps(&scene),
                                 scene.units.time,
                                 grains ? scene.units.length : 0,
                                 {ceil(cells.x - 1e-6), ceil(cells.y - 1e-6), ceil(cells.z - 1e-6)},
                                 scene.step_bound},
                                (double)cost.bytes,
                                (double)cost.step_cost * scene_steps(&scene)};
    if (grains)
      measure_tools(&scene, &estimate->size);
  }
  pool_release(&pool);
  return status;
}

/* Finds the cheapest and the costliest world. The review's total cost is scaled by the costliest one's ratio
 * of exact to bounded cost. */
static Status size_worlds(const Job *job, const Review *review, Forecast *forecast, Error *error) {
  int ends[2] = {-1, -1};
  for (int world = 0; world < job->sweep.world_count; world++) {
    if (!review->chosen[world])
      continue;
    forecast->worlds++;
    forecast->grain_steps += review->costs[world];
    ends[0] = ends[0] < 0 || review->costs[world] < review->costs[ends[0]] ? world : ends[0];
    ends[1] = ends[1] < 0 || review->costs[world] > review->costs[ends[1]] ? world : ends[1];
  }
  if (!forecast->worlds)
    return OK;
  WorldEstimate cheapest;
  WorldEstimate costliest;
  TRY(estimate_world(job, ends[0], &cheapest, error));
  TRY(estimate_world(job, ends[1], &costliest, error));
  forecast->cheapest = cheapest.size;
  forecast->costliest = costliest.size;
  forecast->grain_steps *= costliest.cost / review->costs[ends[1]];
  return OK;
}

/* Memory peaks at the start, with the costliest worlds and a whole shard on every queue. */
static Status fit_device(const Job *job, const Review *review, ShardLimits limits, int ranks, Pool *pool,
                         DeviceForecast *fit, Error *error) {
  Schedule schedule =
      schedule_shards(review->chosen, review->costs, job->sweep.world_count, ranks, limits, pool);
  fit->shards = schedule.shard_count;
  for (int shard = 0; shard < schedule.shard_count; shard++)
    fit->largest_shard = GREATER(fit->largest_shard, schedule.starts[shard + 1] - schedule.starts[shard]);
  int at_once = (int)LESSER(schedule.world_count, (int64_t)schedule.queues * ranks * fit->largest_shard);
  int sampled = LESSER(at_once, SAMPLED_WORLDS);
  for (int i = 0; i < sampled; i++) {
    WorldEstimate estimate;
    int spread = golden_index(i, at_once);
    TRY(estimate_world(job, schedule.worlds[sampled == at_once ? i : spread], &estimate, error));
    fit->bytes += estimate.bytes / sampled * ceil((double)at_once / ranks);
  }
  return OK;
}

static Status fit_devices(const Ranks *ranks, const Job *job, const RunOptions *options, int threads,
                          int planned_ranks, const Review *review, Pool *pool, Forecast *forecast,
                          Error *error) {
  Machine gpu;
  Machine cpu;
  TRY(open_machine(ranks, BACKEND_CPU, threads, &cpu, error));
  forecast->has_gpu =
      options->backend != BACKEND_CPU && open_machine(ranks, BACKEND_CUDA, threads, &gpu, error) == OK;
  if (!forecast->has_gpu)
    gpu = (Machine){&absent_gpu, {.name = "an H100", .memory = (size_t)H100_BYTES}};
  double share = forecast->grain_steps / LESSER(planned_ranks, GREATER(forecast->worlds, 1));
  forecast->cpu = (DeviceForecast){cpu.device, .seconds = share / (THREAD_RATE * threads)};
  forecast->gpu = (DeviceForecast){gpu.device, .seconds = NAN};
  if (strstr(gpu.device.name, "H100") || strstr(gpu.device.name, "H200"))
    forecast->gpu.seconds =
        1 + GREATER(share / H100_RATE, forecast->costliest.steps * h100_step(&forecast->costliest));
  TRY(fit_device(job, review, shard_limits(&cpu, &review->extremes, options->shard_size), planned_ranks, pool,
                 &forecast->cpu, error));
  TRY(fit_device(job, review, shard_limits(&gpu, &review->extremes, options->shard_size), planned_ranks, pool,
                 &forecast->gpu, error));
  forecast->cpu.bytes += HOST_BASE_BYTES;
  forecast->gpu.bytes = GPU_BASE_BYTES + GPU_SLACK * forecast->gpu.bytes;
  return OK;
}

static Status leave_out_reused(const Job *job, const char *path, Review *review, Pool *pool,
                               Forecast *forecast, Error *error) {
  Reuse reuse;
  Status status = reuse_match(path, job, &review->extremes, was_signalled, pool, &reuse, error);
  reuse_close(&reuse);
  for (int world = 0; world < job->sweep.world_count; world++) {
    forecast->reused += reuse.sources[world] >= 0;
    review->chosen[world] &= reuse.sources[world] < 0;
  }
  return status;
}

Status forecast_job(const Ranks *ranks, const Job *job, const RunOptions *options, int planned_ranks,
                    Forecast *forecast, Error *error) {
  Pool pool = {0};
  Review *review = POOL_NEW(&pool, Review, 1);
  int threads = choose_threads(ranks, options->threads);
  *forecast = (Forecast){0};
  Status status = review_job(ranks, job, options->worlds, threads, &pool, review, error);
  if (status == OK && options->reuse)
    status = leave_out_reused(job, options->reuse, review, &pool, forecast, error);
  if (status == OK)
    status = size_worlds(job, review, forecast, error);
  if (status == OK)
    status = fit_devices(ranks, job, options, threads, planned_ranks, review, &pool, forecast, error);
  if (status == OK)
    status = results_size(job, &review->extremes, was_signalled, &forecast->file_bytes, error);
  pool_release(&pool);
  return ranks_agree(ranks, status, error);
}
