/* Saves and restores the rows of the solvers' states, by their keys. */
#include <stdio.h>

#include "batch/internal.h"
#include "model/rescale.h"

#define SURFACES "surfaces" /* the fills' surface heights, which the host keeps */
#define COMMANDS "commands" /* of a controller */

static void key_of(const WorldField *field, char key[KEY_BYTES]) {
  if (field->pair)
    snprintf(key, KEY_BYTES, "%s[%d].%s", field->pair, field->side, field->key);
  else
    snprintf(key, KEY_BYTES, "%s", field->key);
}

static Status start_record(StateRecord *record, size_t bytes, Pool *pool, Error *error) {
  uint64_t *words = NULL;
  POOL_TRY(words, pool, (bytes + 7) / 8, error);
  record->bytes = bytes;
  record->data = words;
  return OK;
}

void add_record(Snapshot *snapshot, StateRecord record, Pool *pool) {
  StateRecord *records = POOL_NEW(pool, StateRecord, snapshot->count + 1);
  memcpy(records, snapshot->records, snapshot->count * sizeof record);
  records[snapshot->count++] = record;
  snapshot->records = records;
}

Status batch_save(const Batch *batch, int index, Pool *pool, Snapshot *snapshot, Error *error) {
  const Worker worker = batch->worker;
  World world = batch->worlds[index];
  WorldFields fields;
  list_fields(&world, &fields);
  *snapshot = (Snapshot){POOL_NEW(pool, StateRecord, fields.count + 1), 1};
  double *surfaces = POOL_NEW(pool, double, world.mpm.model.fill_count);
  for (int f = 0; f < world.mpm.model.fill_count; f++)
    surfaces[f] = batch->scenes[index]->fills[f].surface;
  snapshot->records[0] = (StateRecord){SURFACES, world.mpm.model.fill_count * sizeof *surfaces, surfaces};
  for (const WorldField *field = fields.items; field < fields.items + fields.count; field++) {
    if (field->section != SECTION_STATE || !field->bytes)
      continue;
    StateRecord *record = &snapshot->records[snapshot->count++];
    key_of(field, record->key);
    TRY(start_record(record, field->bytes, pool, error));
    if (field->is_array) {
      worker.backend->copy(worker.queue, record->data, *array_of(field), field->bytes);
      TRY(worker.backend->finish(worker.queue, error));
    } else {
      memcpy(record->data, field->address, field->bytes);
    }
  }
  if (batch->controls) {
    const size_t bytes = commands_bytes(batch->scenes[index]);
    void *commands = memcpy(pool_take(pool, 1, bytes), batch->controls[index].commands, bytes);
    add_record(snapshot, (StateRecord){COMMANDS, bytes, commands}, pool);
  }
  return OK;
}

StateRecord *find_record(Snapshot snapshot, const char *key) {
  for (StateRecord *record = snapshot.records; record < snapshot.records + snapshot.count; record++)
    if (strncmp(record->key, key, KEY_BYTES) == 0)
      return record;
  return NULL;
}

static void *data_of(Snapshot snapshot, const char *key, size_t bytes) {
  const StateRecord *record = find_record(snapshot, key);
  return record && record->bytes == bytes ? record->data : NULL;
}

/* Copies the state's values from the snapshot or, with `arrays`, points its arrays at the snapshot's. It
 * returns false if a record is missing or has another size. */
static bool read_state(Snapshot snapshot, World *world, bool arrays) {
  WorldFields fields;
  list_fields(world, &fields);
  for (const WorldField *field = fields.items; field < fields.items + fields.count; field++) {
    if (field->section != SECTION_STATE || field->is_array != arrays)
      continue;
    char key[KEY_BYTES];
    key_of(field, key);
    void *data = data_of(snapshot, key, field->bytes);
    if (!data && (field->bytes || find_record(snapshot, key)))
      return false;
    if (arrays)
      *array_of(field) = data;
    else if (data)
      memcpy(field->address, data, field->bytes);
  }
  return true;
}

/* A world with the model of `world`, and the snapshot's state. */
static bool read_world(Snapshot snapshot, const World *world, World *result) {
  World restored = {0};
  SOLVERS(KEEP_MODEL)
  *result = restored;
  /* The values come first, since some of them size the arrays. */
  return data_of(snapshot, SURFACES, world->mpm.model.fill_count * sizeof(double)) &&
         read_state(snapshot, result, false) && read_state(snapshot, result, true);
}

/* Gives a loaded world the state of `source`, whose arrays are in host memory, and the snapshot's surfaces.
 */
static void adopt_state(Batch *batch, int index, const World *source, Snapshot snapshot) {
  World *world = &batch->worlds[index];
  World restored = *source;
  SOLVERS(KEEP_MODEL)
  release_arrays(batch->worker, world, SECTION_STATE | SECTION_SCRATCH);
  upload_arrays(batch->worker, &restored, SECTION_STATE | SECTION_SCRATCH);
  *world = restored;
  const double *surfaces = find_record(snapshot, SURFACES)->data;
  for (int f = 0; f < world->mpm.model.fill_count; f++)
    batch->scenes[index]->fills[f].surface = surfaces[f];
  batch->has_frame[index] = batch->is_uploaded = false;
}

/* Loads the world again from its start, for a step that is halved so many times. */
static Status replan(Batch *batch, int index, int halvings, Error *error) {
  Scene *scene = batch->scenes[index];
  const Scene before = *scene;
  Sampling sampling = scene->sampling;
  sampling.halvings = halvings;
  Pool pool = {0};
  Status status = scene_plan(before.spec, sampling, &pool, scene, error);
  if (status == OK)
    status = load_arrays(batch, index, scene, NULL, error);
  if (status != OK) {
    *scene = before;
    pool_release(&pool);
    return status;
  }
  pool_release(&batch->replanned[index]);
  batch->replanned[index] = pool;
  return OK;
}

bool batch_restore(Batch *batch, int index, Snapshot snapshot) {
  World restored;
  if (!read_world(snapshot, &batch->worlds[index], &restored))
    return false;
  const int halvings = restored.coupling.state.halvings;
  const Scene *scene = batch->scenes[index];
  const void *commands = data_of(snapshot, COMMANDS, commands_bytes(scene));
  if (!commands != !batch->controls || halvings < 0 || halvings > halving_limit(scene) ||
      (halvings != batch->scenes[index]->sampling.halvings &&
       replan(batch, index, halvings, &(Error){0}) != OK))
    return false;
  adopt_state(batch, index, &restored, snapshot);
  if (batch->controls && commands) {
    Control *control = &batch->controls[index];
    memcpy(control->commands, commands, commands_bytes(scene));
    commands_write(scene, control->commands, &control->model);
    control->is_sent = control->is_gathered = control->start.is_wanted = false;
  }
  return true;
}

static Status convert_world(Batch *batch, int index, Pool *scratch, Error *error) {
  const CouplingState clock = batch->worlds[index].coupling.state;
  const bool shortens = clock.needs & NEEDS_SHORTER_STEP;
  const bool pauses = batch->worlds[index].coupling.scratch.pauses;
  Snapshot snapshot;
  TRY(batch_save(batch, index, scratch, &snapshot, error));
  const Scene *scene = batch->scenes[index];
  double shares[MAX_FILLS];
  for (int s = 0; s < scene->strata.count; s++)
    shares[s] = scene->strata.items[s].modulus;
  TRY(replan(batch, index, clock.halvings + (shortens ? 1 : -1), error));
  for (int s = 0; s < scene->strata.count; s++)
    shares[s] /= scene->strata.items[s].modulus;
  World world;
  if (!read_world(snapshot, &batch->scenes[index]->world, &world))
    return FAIL(error, MACHINE_FAULT, "a world has other grains at another step; give it a shorter 'step'");
  if (batch->controls)
    world.rigid.model = batch->controls[index].model;
  rescale_state(&world, shortens ? 0.5 : 2, shares);
  world.coupling.scratch.pauses = pauses;
  adopt_state(batch, index, &world, snapshot);
  return OK;
}

Status change_step(Batch *batch, int index, Error *error) {
  Pool scratch = {0};
  Status status = convert_world(batch, index, &scratch, error);
  pool_release(&scratch);
  return status;
}
