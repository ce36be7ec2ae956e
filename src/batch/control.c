/* Passes a controller's commands to the worlds. */
#include "batch/internal.h"
#include "kernels/coupling/health.h"

void batch_take_control(Batch *batch) { batch->controls = POOL_NEW(&batch->pool, Control, batch->count); }

Commands *batch_commands(const Batch *batch, int index) { return batch->controls[index].commands; }

const Scene *batch_scene(const Batch *batch, int index) { return batch->scenes[index]; }

void start_control(Batch *batch, int index, const Scene *scene) {
  Control *control = &batch->controls[index];
  if (!control->commands)
    control->commands = pool_take(&batch->pool, 1, commands_bytes(scene));
  commands_clear(scene, control->commands);
  control->is_gathered = control->start.is_wanted = false;
}

RigidModel rebuild_model(Control *control, const Scene *scene) {
  pool_release(&control->model_pool);
  control->model = commanded_model(scene, &control->model_pool);
  commands_write(scene, control->commands, &control->model);
  return control->model;
}

Status send_commands(Batch *batch, Error *error) {
  for (int index = 0; index < batch->count; index++) {
    Control *control = &batch->controls[index];
    if (control->is_sent || !batch->scenes[index])
      continue;
    const World *planned = &batch->scenes[index]->world;
    const RigidModel *source = &control->model;
    const RigidModel *target = &batch->worlds[index].rigid.model;
#define SEND(array, first, end)                                                          \
  if ((end) > (first))                                                                   \
  pieces_add(&batch->pieces, (void *)(target->array + (first)), source->array + (first), \
             ((end) - (first)) * sizeof *source->array)
    SEND(drives, 0, planned->coupling.model.body_count);
    SEND(joints, 0, planned->coupling.model.link_count);
    SEND(knots, planned->rigid.model.knot_count, source->knot_count);
    SEND(waypoints, planned->rigid.model.waypoint_count, source->waypoint_count);
    control->is_sent = true;
  }
  return pieces_upload(&batch->pieces, batch->worker, error);
}

static bool have_changed(const Commands *commands, int bodies) {
  bool found = false;
  for (const BodyCommands *own = commands->bodies; own < commands->bodies + bodies; own++)
    for (int c = 0; c < BODY_COMMANDS; c++)
      found |= !isnan(own->wanted[c]) && own->wanted[c] != own->active[c];
  return found;
}

/* Halves the step until it is short enough for the wanted commands. */
static Status fit_step(Batch *batch, int index, Error *error) {
  const Control *control = &batch->controls[index];
  const Scene *scene = batch->scenes[index];
  World *world = &batch->worlds[index];
  const int bodies = world->coupling.model.body_count;
  double joints[MAX_BODIES];
  for (int b = 0; b < bodies; b++)
    joints[b] = control->latest.bodies[(size_t)(control->latest.samples - 1) * bodies + b].joint_position;
  const int needed = halvings_for(scene, control->commands, world->coupling.state.step, joints);
  if (needed > halving_limit(scene)) {
    diverge(coupling_of(world), FAULT_SPEED);
    return OK;
  }
  /* With bodies alone, the step does not follow their speed, which may outlast the command. */
  if (world->coupling.model.matter_count || needed > control->commands->least_halvings)
    control->commands->least_halvings = needed;
  while (world->coupling.state.halvings < needed) {
    world->coupling.state.needs |= NEEDS_SHORTER_STEP | (world->mpm.model.fill_count ? NEEDS_REMAP : 0);
    TRY(change_step(batch, index, error));
  }
  return OK;
}

static Status release_world(Batch *batch, int index, Error *error) {
  Control *control = &batch->controls[index];
  const Scene *scene = batch->scenes[index];
  CouplingState *state = &batch->worlds[index].coupling.state;
  state->needs &= ~PAUSED;
  if (have_changed(control->commands, scene->spec->bodies.count))
    TRY(fit_step(batch, index, error));
  if (!state->divergence && commands_activate(scene, control->commands, state->step)) {
    commands_write(scene, control->commands, &control->model);
    control->is_sent = false;
  }
  control->is_gathered = control->latest.summary.status != WORLD_PENDING;
  return OK;
}

Status batch_release(Batch *batch, bool holds_failed, Error *error) {
  batch->is_uploaded = false;
  for (int index = 0; index < batch->count; index++) {
    const CouplingState *state = &batch->worlds[index].coupling.state;
    if (state->needs & PAUSED && !(holds_failed && state->failure.fault != FAULT_NONE))
      TRY(release_world(batch, index, error));
  }
  return OK;
}
