/* Takes a controller's commands. */
#include "api/handle.h"
#include "model/periodic.h"

const char *sandlot_command(const sandlot_batch *batch, int number) {
  return batch && number >= 0 && number < batch->catalogue.commands.count
             ? batch->catalogue.commands.items[number].path
             : NULL;
}

static Status find(const sandlot_batch *batch, const char *path, const void *place, CommandPath *found,
                   Error *error) {
  TRY(check_usable(batch, error));
  if (!path || !place)
    return FAIL(error, BAD_INPUT, "the path or the place for the values is NULL");
  return find_command_path(batch->catalogue.commands, path, found, error);
}

sandlot_status sandlot_describe_command(const sandlot_batch *batch, const char *path,
                                        sandlot_layout *layout) {
  CommandPath found;
  Status status = find(batch, path, layout, &found, last_error());
  if (status == OK && found.first >= JOINT_FORCE && found.first <= SERVO_TARGET)
    found.units = joint_units(batch, found.body, found.units);
  if (status == OK)
    *layout = (sandlot_layout){SANDLOT_FLOAT64,
                               1 + (found.width > 1),
                               {batch->count, found.width},
                               (size_t)batch->count * found.width * sizeof(double),
                               found.units};
  return (sandlot_status)status;
}

static Status check_values(const sandlot_batch *batch, const char *path, const CommandPath *found, int world,
                           const double *values, Error *error) {
  const Scene *scene = scene_of(batch, world);
  if (!takes_command(&scene->spec->bodies.items[found->body], found->first))
    return FAIL(error, BAD_INPUT, "%s: world %d of the batch has no such signal or drive", path, world);
  for (int i = 0; i < found->width; i++) {
    if (isnan(values[i]))
      return FAIL(error, BAD_INPUT, "%s: the command for world %d of the batch is NaN", path, world);
    if (fabs(values[i]) > found->limit)
      return FAIL(error, BAD_INPUT,
                  "%s: the command for world %d of the batch is %g, over the limit of %g %s", path, world,
                  values[i], found->limit, found->units);
    const int about = found->first + i - DRIVE_SPIN;
    const int cut = about >= 0 && values[i] != 0 ? axis_cut_by_spin(scene, found->body, about) : -1;
    if (cut >= 0)
      return FAIL(
          error, BAD_INPUT,
          "%s: in world %d of the batch, a spin about %c could turn a plane until it cuts the periodic "
          "axis %c",
          path, world, 'x' + about, 'x' + cut);
  }
  return OK;
}

static Status set(sandlot_batch *batch, const char *path, const double *values, size_t count,
                  const bool *mask, Error *error) {
  CommandPath found;
  TRY(find(batch, path, values, &found, error));
  const size_t width = (size_t)found.width;
  if (count != width && count != width * batch->count)
    return FAIL(error, BAD_INPUT, "%s: expected %zu numbers, or as many for each of %d worlds, not %zu", path,
                width, batch->count, count);
  for (int writes = 0; writes < 2; writes++)
    for (int world = 0; world < batch->count; world++) {
      const double *own = values + (count == width ? 0 : world * width);
      if ((mask && !mask[world]) || !is_running(batch, world))
        continue;
      Commands *commands = batch_commands(engine_of(batch, world), index_of(batch, world));
      if (writes)
        memcpy(&commands->bodies[found.body].wanted[found.first], own, width * sizeof *own);
      else
        TRY(check_values(batch, path, &found, world, own, error));
    }
  return OK;
}

sandlot_status sandlot_set(sandlot_batch *batch, const char *path, const double *values, size_t count,
                           const bool *mask) {
  return (sandlot_status)set(batch, path, values, count, mask, last_error());
}
