#include "io/job/sweep.h"

#include <stdlib.h>

/* Fourteen digits drop the rounding of the arithmetic, so 0.1 in a range is the 0.1 that a user types. */
static const YamlNode *range_value(Pool *pool, const Sweep *sweep, const Axis *axis, double share) {
  double value = axis->log ? axis->from * exponential(share * (logarithm(axis->to) - logarithm(axis->from)))
                           : axis->from + share * (axis->to - axis->from);
  if (!axis->log && fabs(value) < 1e-15 * fabs(axis->to - axis->from))
    value = 0;
  const Path *path = &sweep->parameters.items[axis->parameter].path;
  if (axis->count == 0 && path->steps[path->count - 1].key->flags & WHOLE) /* a sample of seeds, say */
    value = rint(value);
  return scalar_node(pool, path->origin,
                     pool_print(pool, "%.14g",
                                share == 0   ? axis->from
                                : share == 1 ? axis->to
                                             : value));
}

static Status apply(Pool *pool, const Sweep *sweep, Setting setting, const YamlNode **root, Error *shown,
                    Error *error) {
  const Path *path = &sweep->parameters.items[setting.parameter].path;
  if (shown) {
    char *text = node_text(setting.value);
    error_append(shown, "%s%s = %.80s", *shown->text ? ", " : "", path->text, text);
    free(text);
  }
  return path_assign(pool, path, setting.value, root, error);
}

Status sweep_apply(Pool *pool, const Sweep *sweep, int world, const YamlNode **root, Error *shown,
                   Error *error) {
  int stride = sweep->world_count;
  if (sweep->cases.count) {
    stride /= sweep->cases.count;
    const Case *chosen = &sweep->cases.items[world / stride];
    for (int i = 0; i < chosen->count; i++)
      TRY(apply(pool, sweep, chosen->items[i], root, shown, error));
  }
  stride /= GREATER(sweep->table.count, 1);
  for (int column = 0; column < sweep->table.width; column++) {
    const YamlNode *value = NULL;
    TRY(table_value(&sweep->table, world / stride, column, pool, &value, error));
    if (value)
      TRY(apply(pool, sweep, (Setting){sweep->columns[column], value}, root, shown, error));
  }
  for (const Axis *axis = sweep->axes.items; axis < sweep->axes.items + sweep->axes.count; axis++) {
    stride /= axis->count;
    int index = world / stride % axis->count;
    const YamlNode *value = axis->list
                                ? axis->list->members[index].value
                                : range_value(pool, sweep, axis, (double)index / GREATER(axis->count - 1, 1));
    TRY(apply(pool, sweep, (Setting){axis->parameter, value}, root, shown, error));
  }
  for (int r = 0; r < sweep->ranges.count; r++) {
    const Axis *range = &sweep->ranges.items[r];
    double share = sampler_at(sweep->sampler, world / sweep->copies % sweep->points, r);
    TRY(apply(pool, sweep, (Setting){range->parameter, range_value(pool, sweep, range, share)}, root, shown,
              error));
  }
  return OK;
}

static bool covers(const Sweep *sweep, int parameter, const Path *path) {
  const char *own = sweep->parameters.items[parameter].path.text;
  return strncmp(path->text, own, strlen(own)) == 0 && strchr(".", path->text[strlen(own)]);
}

static bool all_cases_cover(const Sweep *sweep, const Path *path) {
  bool found = sweep->cases.count > 0;
  for (int c = 0; found && c < sweep->cases.count; c++) {
    found = false;
    for (int i = 0; i < sweep->cases.items[c].count; i++)
      found |= covers(sweep, sweep->cases.items[c].items[i].parameter, path);
  }
  return found;
}

static bool later_axes_cover(const Sweep *sweep, int after, const Path *path) {
  bool found = false;
  for (const Axis *axis = sweep->axes.items; axis < sweep->axes.items + sweep->axes.count; axis++)
    found |= axis->parameter > after && covers(sweep, axis->parameter, path);
  for (const Axis *range = sweep->ranges.items; range < sweep->ranges.items + sweep->ranges.count; range++)
    found |= range->parameter > after && covers(sweep, range->parameter, path);
  return found;
}

bool sweep_overwrites(const Sweep *sweep, int parameter) {
  return later_axes_cover(sweep, parameter, &sweep->parameters.items[parameter].path);
}

bool sweep_replaces(const Sweep *sweep, const Path *path) {
  bool found = all_cases_cover(sweep, path) || later_axes_cover(sweep, -1, path);
  for (int column = 0; column < sweep->table.width; column++)
    found |= sweep->table.columns[column].path && covers(sweep, sweep->columns[column], path) &&
             table_is_full(&sweep->table, column);
  return found;
}

Value parameter_value(Pool *pool, const Parameter *parameter, const Spec *spec) {
  Value value = path_value(pool, &parameter->path, parameter->kind, spec);
  if (parameter->is_magnitude)
    value.numbers.x = length(value.numbers);
  return value;
}
