/* Replaces worlds: by their starts, with other parameters, or by a saved world. */
#include "api/handle.h"

struct sandlot_state {
  Recipe recipe; /* all of this is in its pool */
  uint64_t serial;
  Snapshot snapshot;
};

/* A job of that one world, with the overrides after its sweep. */
static Status plan_changed(const Job *job, Recipe *recipe, Scene *scene, Error *error) {
  Pool *pool = &recipe->pool;
  Job single = *job;
  single.sweep = (Sweep){.points = 1, .copies = 1, .world_count = 1};
  TRY(sweep_apply(pool, &job->sweep, recipe->world, &single.root, NULL, error));
  const Overrides overrides = split_lines(recipe->overrides, pool);
  for (int i = 0; i < overrides.count; i++)
    TRY(override_tree(pool, overrides.items[i], (Origin){overrides.items[i]}, true, &single.root, error));
  return job_scene(&single, 0, pool, scene, error);
}

Status plan_recipe(const Job *job, int world, const char *overrides, Recipe *recipe, Scene *scene,
                   Error *error) {
  *recipe = (Recipe){world};
  recipe->overrides = pool_print(&recipe->pool, "%s", overrides);
  if (!*overrides)
    return job_scene(job, world, &recipe->pool, scene, error);
  Status status = plan_changed(job, recipe, scene, error);
  /* A fill without room shows only when its grains are placed, and by then the old world is gone. */
  for (int f = 0, grains = 0; status == OK && f < scene->world.mpm.model.fill_count; f++)
    status = scene_count_grains(scene, f, &grains, error);
  if (status == BAD_INPUT)
    error_append(error, "; in the reset of world %d", world);
  return status;
}

typedef struct {
  Recipe recipe;
  Scene scene;
} Plan;

typedef struct {
  sandlot_batch *batch;
  const bool *mask;
  const char *const *overrides;
  const sandlot_state *state; /* to restore; NULL in a reset */
  Plan **plans;               /* (world) NULL for one that needs no new scene */
  Pool scratch;
} Change;

static const Recipe *present_recipe(const Slot *slot) {
  return slot->guest.overrides ? &slot->guest : &slot->own;
}

static bool are_alike(const Job *job, const Recipe *a, const Recipe *b) {
  return a->world / job->sweep.copies == b->world / job->sweep.copies &&
         strcmp(a->overrides, b->overrides) == 0;
}

/* Only this part can meet bad input, and it changes nothing. */
static Status plan_change(void *context) {
  Change *change = context;
  const sandlot_batch *batch = change->batch;
  Error *error = last_error();
  for (int world = 0; world < batch->count; world++) {
    const Slot *slot = &batch->slots[world];
    if (change->mask && !change->mask[world])
      continue;
    Recipe wanted = change->state ? change->state->recipe : slot->own;
    if (change->overrides && change->overrides[world])
      wanted.overrides = change->overrides[world];
    if (change->state ? are_alike(&batch->job, &wanted, present_recipe(slot))
                      : are_alike(&batch->job, &wanted, &slot->own) &&
                            batch_has_start(engine_of(batch, world), index_of(batch, world)))
      continue;
    POOL_TRY(change->plans[world], &change->scratch, 1, error);
    Plan *plan = change->plans[world];
    TRY(plan_recipe(&batch->job, wanted.world, wanted.overrides, &plan->recipe, &plan->scene, error));
  }
  return OK;
}

static void change_slot(const Change *change, int world) {
  sandlot_batch *batch = change->batch;
  Slot *slot = &batch->slots[world];
  const Plan *plan = change->plans[world];
  if (plan || !change->state) {
    pool_release(&slot->guest.pool);
    slot->guest = (Recipe){0};
  }
  if (plan) {
    Recipe *recipe = change->state ? &slot->guest : &slot->own;
    pool_release(&recipe->pool);
    *recipe = plan->recipe;
    slot->scene = plan->scene;
  }
  slot->needs_load = plan;
  slot->snapshot = change->state ? &change->state->snapshot : NULL;
  batch->lanes[world % batch->lane_count].rewinds[index_of(batch, world)] = !plan && !change->state;
  batch->numbers[world] = change->state ? change->state->recipe.world : slot->own.world;
}

static Status make_change(Change change, Error *error) {
  sandlot_batch *batch = change.batch;
  for (int world = 0; change.mask && world < batch->count; world++)
    if (!change.mask[world]) /* it would finish its step unseen */
      TRY(check_at_sample(batch, error));
  change.plans = POOL_NEW(&change.scratch, Plan *, batch->count);
  Status status = in_plain_locale(plan_change, &change);
  for (int world = 0; world < batch->count; world++) {
    if (status != OK && change.plans[world])
      pool_release(&change.plans[world]->recipe.pool);
    if (status == OK && (!change.mask || change.mask[world]))
      change_slot(&change, world);
  }
  pool_release(&change.scratch);
  return status == OK ? load_slots(batch, error) : status;
}

sandlot_status sandlot_reset(sandlot_batch *batch, const bool *mask, const char *const *overrides) {
  Status status = check_own(batch, "reset", last_error());
  return (sandlot_status)(status == OK ? make_change((Change){batch, mask, overrides}, last_error())
                                       : status);
}

static Status restore(sandlot_batch *batch, const sandlot_state *state, const bool *mask, Error *error) {
  TRY(check_own(batch, "restore", error));
  if (!state || state->serial != batch->serial)
    return FAIL(error, BAD_INPUT, "that state was not saved from this batch");
  return make_change((Change){batch, mask, .state = state}, error);
}

sandlot_status sandlot_restore(sandlot_batch *batch, const sandlot_state *state, const bool *mask) {
  return (sandlot_status)restore(batch, state, mask, last_error());
}

static Status save(sandlot_batch *batch, int world, sandlot_state **result, Error *error) {
  TRY(check_own(batch, "save", error));
  TRY(check_at_sample(batch, error));
  if (!result)
    return FAIL(error, BAD_INPUT, "expected a place for the state");
  if (world < 0 || world >= batch->count)
    return FAIL(error, BAD_INPUT, "there is no world %d in the batch; its last is %d", world,
                batch->count - 1);
  if (batch->backend->enter)
    batch->backend->enter(&batch->device);
  Pool pool = {0};
  sandlot_state *state = POOL_NEW(&pool, sandlot_state, 1);
  const char *overrides = pool_print(&pool, "%s", present_recipe(&batch->slots[world])->overrides);
  Status status = batch_save(engine_of(batch, world), index_of(batch, world), &pool, &state->snapshot, error);
  state->recipe = (Recipe){batch->numbers[world], overrides, pool};
  state->serial = batch->serial;
  *result = status == OK ? state : NULL;
  if (status != OK)
    pool_release(&pool);
  return status;
}

sandlot_status sandlot_save(sandlot_batch *batch, int world, sandlot_state **state) {
  return (sandlot_status)save(batch, world, state, last_error());
}

void sandlot_free_state(sandlot_state *state) {
  Pool pool = state ? state->recipe.pool : (Pool){0};
  pool_release(&pool);
}
