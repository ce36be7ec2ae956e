/* The CUDA back end: a pass is a kernel, a team is a block, and a round is a graph. */
#include <cuda_runtime.h>
#include <device_launch_parameters.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels/backend/cuda_kernels.h"
#include "kernels/backend/launch.h"
extern "C" {
#include "kernels/backend/backend.h"
}

/* What the graph of a round was captured for. */
struct Launch {
  World *worlds;
  int count;
  LaunchSize blocks; /* per world */
};

struct Queue {
  cudaStream_t stream;
  cudaEvent_t done;
  cudaGraphExec_t round;
  Launch launch;
  int processors, shared_bytes; /* the GPU's multiprocessors, and the shared memory of each */
  LeagueCounts *league_counts;  /* one for each multiprocessor */
  cudaError_t failure;
};

#define CALL(queue, call)                \
  do {                                   \
    if ((queue)->failure == cudaSuccess) \
      (queue)->failure = (call);         \
  } while (0)

enum { LARGE_TEAM = 512 };
static_assert((int)ROUND_STEPS == (int)STEPS_PER_ROUND);

/* The block size for a pass. `threads` and `teams` are from its row in passes.h. */
static int team_threads(const Queue *queue, int pass, Items items, int threads, int teams) {
  const LaunchSize *blocks = &queue->launch.blocks;
  if ((pass == PASS_step_large_cloth || pass == PASS_sample_cloths) && blocks->vertices > HUGE_CLOTH)
    return LARGE_TEAM;
  /* A launch that leaves most of the GPU idle takes as long as its slowest team, so its teams get more
   * threads. */
  if (is_filled_tiles(items) && 2 * (int64_t)queue->launch.count * blocks->items[pass] <= queue->processors)
    return LESSER(threads * teams, (int)LARGE_TEAM);
  return threads;
}

/* A team's bytes of dynamic shared memory; see cloth/cache.h. What the teams leave serves as the
 * multiprocessor's L1 cache. */
static int shared_space(const Queue *queue, int pass, int threads) {
  if (pass != PASS_step_small_cloth && pass != PASS_step_large_cloth)
    return 0;
  int resident_teams = pass == PASS_step_small_cloth ? 12 : LARGE_TEAM / threads;
  return GREATER(queue->shared_bytes / 100 * 84 / resident_teams - (int)sizeof(ClothCache), 0);
}

/* How many blocks each world's cloth gets. More than a thread for each element would only slow the barriers.
 */
static int league_blocks(const Queue *queue) {
  const int vertices = queue->launch.blocks.vertices;
  return vertices > HUGE_CLOTH
             ? LESSER(queue->processors / queue->launch.count, 5 * vertices / LEAGUE_THREADS)
             : 0;
}

static void launch_leagues(Queue *queue) {
  void *arguments[] = {&queue->launch.worlds, &queue->league_counts};
  CALL(queue,
       cudaMemsetAsync(queue->league_counts, 0, queue->launch.count * sizeof(LeagueCounts), queue->stream));
  CALL(queue, cudaLaunchCooperativeKernel((const void *)league_kernel,
                                          dim3(queue->launch.count, league_blocks(queue)),
                                          dim3(LEAGUE_THREADS), arguments, 0, queue->stream));
}

static void launch_pass(Queue *queue, int pass, Items items, int threads, int teams) {
  const void *kernel =
      (const void *)(queue->launch.blocks.has_meshes ? mesh_kernels : primitive_kernels)[pass];
  void *arguments[] = {&queue->launch.worlds};
  dim3 blocks(queue->launch.count, queue->launch.blocks.items[pass]);
  if (!blocks.y)
    return;
  if (pass == PASS_step_large_cloth && league_blocks(queue) > 1)
    return launch_leagues(queue);
  threads = team_threads(queue, pass, items, threads, teams);
  if (pass == PASS_step_large_cloth)
    CALL(queue, cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                     shared_space(queue, pass, LARGE_TEAM)));
  CALL(queue, cudaLaunchKernel(kernel, blocks, dim3(threads), arguments, shared_space(queue, pass, threads),
                               queue->stream));
}

static void capture_round(Queue *queue) {
  if (queue->round)
    CALL(queue, cudaGraphExecDestroy(queue->round));
  queue->round = nullptr;
  cudaGraph_t graph = nullptr;
  CALL(queue, cudaStreamBeginCapture(queue->stream, cudaStreamCaptureModeThreadLocal));
#define LAUNCH_PASS(pass, view, is_needed, items, Shared, threads, teams) \
  launch_pass(queue, PASS_##pass, items, threads, teams);
  REMAP(LAUNCH_PASS)
  SAMPLE(LAUNCH_PASS)
  for (int i = 0; i < STEPS_PER_ROUND * queue->launch.blocks.rounds_per_remap; i++) {
    STEP(LAUNCH_PASS)
  }
  CALL(queue, cudaStreamEndCapture(queue->stream, &graph));
  CALL(queue, cudaGraphInstantiate(&queue->round, graph, nullptr, nullptr, 0));
  CALL(queue, cudaGraphDestroy(graph));
}

/* Captures the graph again if any pass needs over an eighth more blocks, or over a third fewer. */
static void run(Queue *queue, World *worlds, const World *host_worlds, int count, int rounds) {
  LaunchSize size = launch_size(host_worlds, count);
  Launch last = queue->launch;
  bool fits = queue->round && worlds == last.worlds && count == last.count &&
              size.has_meshes == last.blocks.has_meshes && size.vertices == last.blocks.vertices &&
              size.rounds_per_remap == last.blocks.rounds_per_remap;
  for (int pass = 0; pass < PASS_COUNT; pass++) {
    int blocks = size.items[pass] = LESSER(size.items[pass], 16384);
    fits &= 8 * blocks <= 9 * last.blocks.items[pass] && 3 * blocks >= 2 * last.blocks.items[pass];
  }
  if (!fits) {
    queue->launch = {worlds, count, size};
    capture_round(queue);
  }
  for (int i = 0; i < rounds; i += size.rounds_per_remap)
    CALL(queue, cudaGraphLaunch(queue->round, queue->stream));
}

static cudaError_t open_gpu(int rank_on_node, Device *device) {
  Queue setup = {};
  int count = 0;
  CALL(&setup, cudaGetDeviceCount(&count));
  device->index = count ? rank_on_node % count : 0;
  cudaDeviceProp properties = {};
  cudaFuncAttributes attributes;
  cudaMemPool_t pool = nullptr;
  uint64_t keep_all = UINT64_MAX; /* the pool keeps freed memory for the next batch */
  size_t total = 0;
  CALL(&setup, cudaSetDevice(device->index));
  CALL(&setup, cudaGetDeviceProperties(&properties, device->index));
  /* This fails if the kernels were not built for this GPU. */
  CALL(&setup, cudaFuncGetAttributes(&attributes, (const void *)primitive_kernels[PASS_g2p2g]));
  CALL(&setup, cudaDeviceGetDefaultMemPool(&pool, device->index));
  CALL(&setup, cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all));
  CALL(&setup, cudaMemPoolTrimTo(pool, 0)); /* frees what an earlier run in this process left */
  CALL(&setup, cudaMemGetInfo(&device->memory, &total));
  snprintf(device->name, sizeof device->name, "%s", properties.name);
  static_assert(sizeof device->uuid == sizeof properties.uuid);
  memcpy(device->uuid, &properties.uuid, sizeof device->uuid);
  return setup.failure;
}

static Status open_device(int rank_on_node, Device *device, Error *error) {
  cudaError_t failure = open_gpu(rank_on_node, device);
  if (failure == cudaErrorInsufficientDriver)
    return FAIL(error, MACHINE_FAULT, "no NVIDIA driver for CUDA %d is installed", CUDART_VERSION / 1000);
  if (failure == cudaErrorNoKernelImageForDevice || failure == cudaErrorInvalidDeviceFunction)
    return FAIL(error, MACHINE_FAULT,
                "this build has no code for the %s; build again with its compute capability in "
                "CMAKE_CUDA_ARCHITECTURES",
                device->name);
  if (failure != cudaSuccess)
    return FAIL(error, MACHINE_FAULT, "%s", cudaGetErrorString(failure));
  return OK;
}

/* Bytes in use on the whole GPU, including the driver's. */
static size_t memory_in_use(const Device *device) {
  size_t free_bytes = 0;
  size_t total = 0;
  cudaSetDevice(device->index);
  cudaMemGetInfo(&free_bytes, &total);
  return total - free_bytes;
}

static Queue *queue_open(const Device *device, int number) {
  Queue *queue = (Queue *)calloc(1, sizeof(Queue));
  if (!queue)
    return nullptr;
  CALL(queue, cudaSetDevice(device->index));
  CALL(queue, cudaDeviceGetAttribute(&queue->processors, cudaDevAttrMultiProcessorCount, device->index));
  CALL(queue, cudaDeviceGetAttribute(&queue->shared_bytes, cudaDevAttrMaxSharedMemoryPerMultiprocessor,
                                     device->index));
  /* Queues of equal priority would finish together, and the GPU would stand idle while all of them load. */
  CALL(queue, cudaStreamCreateWithPriority(&queue->stream, cudaStreamNonBlocking, -(number / 2)));
  CALL(queue, cudaEventCreateWithFlags(&queue->done, cudaEventBlockingSync | cudaEventDisableTiming));
  CALL(queue,
       cudaMallocAsync(&queue->league_counts, queue->processors * sizeof(LeagueCounts), queue->stream));
  return queue;
}

static void queue_close(Queue *queue) {
  if (queue->round)
    CALL(queue, cudaGraphExecDestroy(queue->round));
  CALL(queue, cudaFreeAsync(queue->league_counts, queue->stream));
  CALL(queue, cudaEventDestroy(queue->done));
  CALL(queue, cudaStreamDestroy(queue->stream));
  free(queue);
}

static void *allocate(Queue *queue, size_t bytes) {
  void *memory = nullptr;
  CALL(queue, cudaMallocAsync(&memory, bytes, queue->stream));
  CALL(queue, cudaMemsetAsync(memory, 0, bytes, queue->stream));
  return memory;
}

static void release(Queue *queue, void *memory) {
  if (memory)
    CALL(queue, cudaFreeAsync(memory, queue->stream));
}

static void copy(Queue *queue, void *target, const void *source, size_t bytes) {
  CALL(queue, cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, queue->stream));
}

static Status status_of(const Queue *calls, Error *error) {
  return calls->failure == cudaSuccess
             ? OK
             : FAIL(error, MACHINE_FAULT, "the GPU failed: %s", cudaGetErrorString(calls->failure));
}

/* The thread sleeps instead of spinning, since a rank may have one core for all its queues. */
static Status finish(Queue *queue, Error *error) {
  CALL(queue, cudaEventRecord(queue->done, queue->stream));
  CALL(queue, cudaEventSynchronize(queue->done));
  if (queue->failure == cudaErrorMemoryAllocation)
    return FAIL(error, MACHINE_FAULT,
                "the GPU is out of memory; lower --shard-size, or give each rank its own GPU");
  return status_of(queue, error);
}

template <typename Word> static __device__ void copy_words(Move piece) {
  for (size_t at = threadIdx.x; at < piece.bytes / sizeof(Word); at += blockDim.x)
    ((Word *)piece.target)[at] = piece.source ? ((const Word *)piece.source)[at] : Word{};
}

static __global__ void pieces_kernel(const Move *pieces) {
  const Move piece = pieces[blockIdx.x];
  if (((uintptr_t)piece.target | (uintptr_t)piece.source | piece.bytes) % sizeof(uint64_t) == 0)
    copy_words<uint64_t>(piece);
  else
    copy_words<char>(piece);
}

static void copy_pieces(Queue *queue, const Move *pieces, int count) {
  void *arguments[] = {&pieces};
  CALL(queue,
       cudaLaunchKernel((const void *)pieces_kernel, dim3(count), dim3(256), arguments, 0, queue->stream));
}

static __global__ void export_kernel(const PointExport *exports) {
  const PointExport job = exports[blockIdx.x];
  for (unsigned row = blockIdx.y * blockDim.x + threadIdx.x; row < (unsigned)job.rows;
       row += gridDim.y * blockDim.x)
    export_point(&job, (int)row);
}

static void export_points(Queue *queue, const PointExport *exports, int count) {
  void *arguments[] = {&exports};
  const dim3 blocks(count, 4 * queue->processors / count + 1);
  CALL(queue, cudaLaunchKernel((const void *)export_kernel, blocks, dim3(256), arguments, 0, queue->stream));
}

static void enter(const Device *device) { cudaSetDevice(device->index); }

static Status allocate_shared(int device, size_t bytes, void **memory, Error *error) {
  Queue calls = {};
  CALL(&calls, cudaSetDevice(device));
  CALL(&calls, cudaMalloc(memory, bytes));
  return status_of(&calls, error);
}

/* On the legacy default stream, which is the one that DLPack's producers are told to wait for. */
static Status copy_shared(int device, void *target, const void *source, size_t bytes, Error *error) {
  Queue calls = {};
  CALL(&calls, cudaSetDevice(device));
  CALL(&calls, cudaMemcpy(target, source, bytes, cudaMemcpyDefault));
  CALL(&calls, cudaStreamSynchronize(nullptr));
  return status_of(&calls, error);
}

/* It waits for any work that another library has queued on the memory. */
static void release_shared(void *memory) { cudaFree(memory); }

/* 16 rounds between polls hide the host's latency: more are hardly faster. */
const Backend cuda_backend = {
    "cuda",   GPU_QUEUES,      16,          open_device,   memory_in_use, queue_open,  queue_close,
    allocate, release,         copy,        run,           finish,        copy_pieces, export_points,
    enter,    allocate_shared, copy_shared, release_shared};
