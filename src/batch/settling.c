/* Worlds that differ only in what their bodies do from t = 0 settle alike, so only the first of them settles.
 * It pauses a step before t = 0, or sooner if it must change its step, and the others then take its state. */
#include "base/hash.h"
#include "batch/internal.h"

static bool is_within(const void *address, const RigidModel *model) {
  return (const char *)address >= (const char *)model && (const char *)address < (const char *)(model + 1);
}

/* The rigid solver's model has no effect while the bodies are held. All else may have one. */
Settling settling_of(World world) {
  Settling settling = {0};
  if (world.coupling.model.settle_steps < 2 || world.vbd.model.cloth_count)
    return settling;
  WorldFields fields;
  list_fields(&world, &fields);
  for (const WorldField *field = fields.items; field < fields.items + fields.count; field++) {
    if (!field->is_array)
      continue;
    uint64_t *hash = is_within(field->address, &world.rigid.model) ? &settling.motions : &settling.bed;
    *hash =
        *array_of(field) ? hash_bytes(*hash, *array_of(field), field->bytes) : hash_word(*hash, field->bytes);
    *array_of(field) = NULL;
  }
  memset(&world.rigid.model, 0, sizeof world.rigid.model);
  settling.bed = hash_bytes(settling.bed, &world, sizeof world);
  return settling;
}

static bool may_share(const Batch *batch, int index) {
  return batch->settlings[index].bed && batch->worlds[index].coupling.state.steps_taken == 0;
}

/* The first world with the same bed, or NULL. A copy of a world has none: it is there to be simulated. */
static World *leader_of(Batch *batch, int index) {
  const Settling own = batch->settlings[index];
  World *leader = NULL;
  for (int other = index - 1; other >= 0; other--) {
    if (!may_share(batch, other) || batch->settlings[other].bed != own.bed)
      continue;
    if (batch->settlings[other].motions == own.motions)
      return NULL;
    leader = &batch->worlds[other];
  }
  return leader;
}

void batch_share_settling(Batch *batch) {
  for (int index = 0; index < batch->count; index++) {
    World *leader = batch->settlings[index].leader = may_share(batch, index) ? leader_of(batch, index) : NULL;
    if (!leader)
      continue;
    leader->coupling.scratch.pauses_settled = true;
    batch->worlds[index].coupling.state.needs |= PAUSED;
    batch->is_uploaded = false;
  }
}

Status pass_on_settling(Batch *batch, Error *error) {
  const int stops = PAUSED | FINISHED | NEEDS_SHORTER_STEP | NEEDS_LONGER_STEP;
  for (int index = 0; index < batch->count; index++) {
    Settling *settling = &batch->settlings[index];
    if (!settling->leader || !(settling->leader->coupling.state.needs & stops))
      continue;
    World *world = &batch->worlds[index];
    World restored = *settling->leader;
    SOLVERS(KEEP_MODEL)
    copy_world(batch, world, &restored, SECTION_STATE | SECTION_SCRATCH);
    settling->spared_steps = world->coupling.state.steps_taken;
    settling->leader->coupling.scratch.pauses_settled = false;
    settling->leader = NULL;
    batch->is_uploaded = false;
  }
  return batch->pieces.count ? pieces_move(&batch->pieces, batch->worker, error) : OK;
}
