#include "engine/shard.h"

#include "base/clock.h"
#include "engine/download.h"
#include "kernels/probe.h"

#define HANDOVER_PERIOD 2.0 /* s that a finished world may wait for others, to be written with them */
#define LOOK_PERIOD 2.0     /* s that rounds may take before the host looks again, and sees a signal */

typedef struct {
  const int *numbers; /* in the job */
  int count;
  Scene *scenes;
  World *worlds;    /* the host's copy of each world's header; its pointers are the back end's */
  World *on_device; /* the back end's */
  bool has_meshes;
  bool is_uploaded; /* whether the two are the same */
  bool *has_checkpoint, *handed_over;
  Work reported;
  double last_handover, last_checkpoint;
  double rounds_seconds; /* that the last look waited */
  Worker worker;
  Sink sink;
  const Checkpoints *checkpoints;
} Shard;

static void add_work(const Shard *shard, int slot, Work *work) {
  const World *world = &shard->worlds[slot];
  const Scene *scene = &shard->scenes[slot];
  double steps = world->settle_steps + world->step;
  work->worlds += world->needs & FINISHED ? 1 : steps / scene_steps(scene);
  work->world_seconds += steps * scene->units.time;
  work->grain_steps += steps * world->grain_count;
}

static bool has_mesh_parts(const World *world) {
  bool found = false;
  for (int p = 0; p < world->part_count + world->region_part_count; p++)
    found |= is_mesh(&world->parts[p].shape);
  return found;
}

static Status load_world(Shard *shard, const Job *job, int slot, Pool *pool, Work *work, Error *error) {
  Scene *scene = &shard->scenes[slot];
  TRY(scene_plan(job, shard->numbers[slot], pool, scene, error));
  Pool grains = {0};
  Status status = scene_fill(scene, &grains, error);
  scene->world.slot = slot;
  shard->has_meshes |= has_mesh_parts(&scene->world);
  World world = scene->world;
  if (status == OK)
    status = shelve_meshes(shard->worker.shelf, &world, &grains, error);
  if (status == OK) {
    Restoration found = checkpoint_restore(shard->checkpoints, shard->numbers[slot], scene, &world, &grains);
    shard->has_checkpoint[slot] = found != NO_CHECKPOINT;
    state_upload(shard->worker, &world);
    shard->worlds[slot] = world;
    *work = (Work){.worlds = -shard->reported.worlds,
                   .grains = world.grain_count,
                   .restored = found == RESTORED,
                   .redone = found == UNUSABLE};
    add_work(shard, slot, &shard->reported);
    work->worlds += shard->reported.worlds;
  }
  pool_release(&grains);
  return status;
}

/* Does for a world what its passes cannot. */
static Status attend(Shard *shard, int slot, Error *error) {
  World *world = &shard->worlds[slot];
  if (world->needs & NEEDS_ROOM)
    state_grow(shard->worker, world);
  if (!(world->needs & FRAME_READY))
    return OK;
  world->needs &= ~FRAME_READY;
  return send_frame(shard->worker, &shard->scenes[slot], world, shard->numbers[slot], shard->sink, error);
}

/* Says whether the shard is to stop. */
static bool report_progress(Shard *shard) {
  Work before = shard->reported;
  Work now = {0};
  for (int slot = 0; slot < shard->count; slot++)
    add_work(shard, slot, &now);
  shard->reported = now;
  return shard->sink.progress(shard->sink.context,
                              (Work){now.worlds - before.worlds, now.world_seconds - before.world_seconds,
                                     now.grain_steps - before.grain_steps,
                                     .stepping_seconds = shard->rounds_seconds});
}

/* Its items are all zero once no world is running. */
static Breadth breadth_of(const Shard *shard) {
  Breadth most = {.has_meshes = shard->has_meshes};
  for (World *world = shard->worlds; world < shard->worlds + shard->count; world++) {
    const Layout *layout = current_layout(world);
    int least = world->fill_count > 0; /* a remap may find more than the host last saw */
    int filled = GREATER(layout->filled_count, least);
    int vertices = world->fabric.vertex_count;
    Breadth own = {{[ONE_WORLD] = 1,
                    [DRIVEN_WORLDS] = !world->mover_count,
                    [FREE_WORLDS] = world->mover_count > 0,
                    [FILLED_WORLDS] = least,
                    [FILLED_TILES] = filled,
                    [PLAIN_TILES] = world->is_viscous ? 0 : filled,
                    [VISCOUS_TILES] = world->is_viscous ? filled : 0,
                    [ALL_TILES] = GREATER(layout->tile_count, least),
                    [PROBE_BATCHES] = GREATER(probe_batches(world), (int)world->has_meshes),
                    [FABRICS] = vertices > 0,
                    [SMALL_FABRICS] = vertices > 0 && vertices <= SMALL_FABRIC,
                    [LARGE_FABRICS] = vertices > SMALL_FABRIC}};
    for (int kind = 0; kind < ITEM_KINDS && !(world->needs & FINISHED); kind++)
      most.items[kind] = GREATER(most.items[kind], own.items[kind]);
    most.vertices = GREATER(most.vertices, vertices);
  }
  return most;
}

static bool awaits_handover(const Shard *shard, int slot) {
  return shard->worlds[slot].needs & FINISHED && !shard->handed_over[slot];
}

static Status hand_over(Shard *shard, Error *error) {
  Pool pool = {0};
  Outcome *outcomes = POOL_NEW(&pool, Outcome, shard->count);
  int count = 0;
  Status status = OK;
  for (int slot = 0; status == OK && slot < shard->count; slot++)
    if (awaits_handover(shard, slot)) {
      Outcome *outcome = &outcomes[count++];
      outcome->world = shard->numbers[slot];
      status =
          collect_outcome(shard->worker, &shard->scenes[slot], &shard->worlds[slot], &pool, outcome, error);
    }
  if (status == OK && count)
    status = shard->sink.finished(shard->sink.context, outcomes, count, error);
  pool_release(&pool);
  for (int slot = 0; status == OK && slot < shard->count; slot++)
    if (awaits_handover(shard, slot)) {
      shard->handed_over[slot] = true;
      if (shard->has_checkpoint[slot])
        checkpoint_remove(shard->checkpoints, shard->numbers[slot]);
    }
  shard->last_handover = wall_seconds();
  return status;
}

static Status save_running(Shard *shard, Error *error) {
  TRY(shard->sink.sync(shard->sink.context, error));
  for (int slot = 0; slot < shard->count; slot++)
    if (!shard->handed_over[slot]) {
      TRY(checkpoint_save(shard->checkpoints, shard->numbers[slot], shard->worker, &shard->scenes[slot],
                          &shard->worlds[slot], error));
      shard->has_checkpoint[slot] = true;
    }
  shard->last_checkpoint = wall_seconds();
  return OK;
}

/* Runs some rounds, and chooses how many the next look waits for. */
static Status advance(Shard *shard, Breadth breadth, int *rounds, Error *error) {
  const Backend *backend = shard->worker.backend;
  Queue *queue = shard->worker.queue;
  size_t bytes = shard->count * sizeof(World);
  double started = wall_seconds();
  if (!shard->is_uploaded)
    backend->copy(queue, shard->on_device, shard->worlds, bytes);
  backend->run(queue, shard->on_device, shard->count, breadth, *rounds);
  TRY(backend->finish(queue, error));
  backend->copy(queue, shard->worlds, shard->on_device, bytes);
  TRY(backend->finish(queue, error));
  shard->rounds_seconds = wall_seconds() - started;
  int in_time = (int)clamp(LOOK_PERIOD * *rounds / shard->rounds_seconds, 1, backend->rounds);
  int waiting = 0;
  for (int slot = 0; slot < shard->count; slot++) {
    waiting += (shard->worlds[slot].needs & (NEEDS_ROOM | FRAME_READY)) != 0;
    TRY(attend(shard, slot, error));
  }
  shard->is_uploaded = waiting == 0;
  /* Large cloth that lands takes a hundred times as long as it did. */
  int safe = breadth.items[LARGE_FABRICS] ? GREATER(2 * HUGE_FABRIC / breadth.vertices, 1) : in_time;
  /* Rounds are wasted on a world that waits for the host. */
  *rounds = 2 * waiting > shard->count ? 1 : LESSER(2 * *rounds, LESSER(in_time, safe));
  return OK;
}

static Status simulate(Shard *shard, Error *error) {
  shard->last_handover = shard->last_checkpoint = wall_seconds();
  int rounds = 1;
  for (Breadth breadth = breadth_of(shard); breadth.items[ONE_WORLD]; breadth = breadth_of(shard)) {
    TRY(advance(shard, breadth, &rounds, error));
    bool stops = report_progress(shard);
    bool saves = stops || wall_seconds() - shard->last_checkpoint > shard->checkpoints->period;
    if (saves || wall_seconds() - shard->last_handover > HANDOVER_PERIOD)
      TRY(hand_over(shard, error));
    if (saves)
      TRY(save_running(shard, error));
    if (stops)
      return OK;
  }
  return hand_over(shard, error);
}

static Status load_and_simulate(Shard *shard, const Job *job, Pool *pool, Error *error) {
  for (int slot = 0; slot < shard->count; slot++) {
    Work work = {0};
    TRY(load_world(shard, job, slot, pool, &work, error));
    if (shard->sink.progress(shard->sink.context, work))
      return OK;
  }
  return simulate(shard, error);
}

Status run_shard(const Job *job, const int *worlds, int count, Worker worker, Sink sink,
                 const Checkpoints *checkpoints, Error *error) {
  Pool pool = {0};
  Shard shard = {.numbers = worlds,
                 .count = count,
                 .scenes = POOL_NEW(&pool, Scene, count),
                 .worlds = POOL_NEW(&pool, World, count),
                 .on_device = worker.backend->allocate(worker.queue, count * sizeof(World)),
                 .has_checkpoint = POOL_NEW(&pool, bool, count),
                 .handed_over = POOL_NEW(&pool, bool, count),
                 .worker = worker,
                 .sink = sink,
                 .checkpoints = checkpoints};
  Status status = load_and_simulate(&shard, job, &pool, error);
  for (int slot = 0; slot < count; slot++)
    state_release(worker, &shard.worlds[slot]);
  worker.backend->release(worker.queue, shard.on_device);
  pool_release(&pool);
  return status;
}
