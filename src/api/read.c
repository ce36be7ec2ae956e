/* Gives the worlds' latest samples, by the paths of a result file. */
#include "api/handle.h"
#include "base/spelling.h"
#include "io/results/row.h"

static void add_name(Catalogue *catalogue, const char *name, Pool *pool) {
  catalogue->names.items =
      pool_extend(pool, catalogue->names.items, (size_t)catalogue->names.count, sizeof name);
  catalogue->names.items[catalogue->names.count++] = name;
}

Catalogue list_paths(const Job *job, const Extremes *extremes, Pool *pool) {
  Job with_frames = *job;
  with_frames.samples_per_frame = 1;
  const Datasets all = list_datasets(&with_frames, extremes, pool);
  Catalogue catalogue = {job, {all.items}, .commands = list_command_paths(job->first, pool)};
  for (const Dataset *dataset = all.items; dataset < all.items + all.count; dataset++) {
    if (dataset->field->per_contact)
      continue;
    add_name(&catalogue, dataset->path + 1, pool);
    catalogue.datasets.items[catalogue.datasets.count++] = *dataset;
  }
  catalogue.parameters.items = POOL_NEW(pool, const Parameter *, job->sweep.parameters.count);
  for (int p = 0; p < job->sweep.parameters.count; p++) {
    const Parameter *parameter = &job->sweep.parameters.items[p];
    if (parameter->kind == VALUE_TEXT)
      continue;
    add_name(&catalogue, pool_print(pool, "parameters/%s", parameter->path.text), pool);
    catalogue.parameters.items[catalogue.parameters.count++] = parameter;
  }
  add_name(&catalogue, "world", pool);
  add_name(&catalogue, "time", pool);
  return catalogue;
}

sandlot_facts sandlot_get_facts(const sandlot_batch *batch) {
  if (!batch)
    return (sandlot_facts){.gpu = -1};
  const Job *job = batch->catalogue.job;
  sandlot_facts facts = {batch->count, 0, job->sample_count,
                         batch->backend == &cuda_backend ? batch->device.index : -1, job->sample_period};
  for (int world = 0; world < batch->count; world++)
    facts.running += is_running(batch, world);
  return facts;
}

const char *sandlot_dataset(const sandlot_batch *batch, int number) {
  return batch && number >= 0 && number < batch->catalogue.names.count ? batch->catalogue.names.items[number]
                                                                       : NULL;
}

const char *sandlot_status_name(int value) {
  return value >= 0 && value < VERDICT_KINDS ? status_names[value] : NULL;
}

const char *sandlot_failure_name(int value) {
  return value >= 0 && value < FAULT_KINDS ? fault_names[value] : NULL;
}

const char *joint_units(const sandlot_batch *batch, int body, const char *listed) {
  enum { SLIDES = 1, TURNS = 2 };
  static const char *const units[][3] = {{"m", "degree", "m or degree"},
                                         {"m s-1", "degree s-1", "m s-1 or degree s-1"},
                                         {"N", "N m", "N or N m"}};
  int motions = 0;
  for (int world = 0; world < batch->count; world++) {
    const int type = scene_of(batch, world)->spec->bodies.items[body].joint.type;
    motions |= type == JOINT_SLIDE ? SLIDES : type == JOINT_HINGE || type == JOINT_BALL ? TURNS : 0;
  }
  for (int row = 0; motions && row < COUNT_OF(units); row++)
    for (int column = 0; column < 3; column++)
      if (strcmp(units[row][column], listed) == 0)
        return units[row][motions - 1];
  return listed;
}

/* With neither a dataset nor a parameter, it is the world's number or its time. */
typedef struct {
  const Dataset *dataset;
  const Parameter *parameter;
  sandlot_layout layout;
} Source;

static void describe(const sandlot_batch *batch, int number, Source *source) {
  static const sandlot_type types[] = {[FLOAT64] = SANDLOT_FLOAT64,
                                       [FLOAT32] = SANDLOT_FLOAT32,
                                       [INT32] = SANDLOT_INT32,
                                       [FLAG] = SANDLOT_INT8,
                                       [UINT64] = SANDLOT_UINT64};
  static const size_t sizes[] = {[SANDLOT_FLOAT64] = 8,
                                 [SANDLOT_FLOAT32] = 4,
                                 [SANDLOT_INT32] = 4,
                                 [SANDLOT_INT8] = 1,
                                 [SANDLOT_UINT64] = 8};
  const Catalogue *catalogue = &batch->catalogue;
  sandlot_layout layout = {SANDLOT_FLOAT64, 1, {batch->count}, .units = "s"};
  int width = 1;
  if (number < catalogue->datasets.count) {
    const Dataset *dataset = source->dataset = &catalogue->datasets.items[number];
    layout.type = types[dataset->field->storage];
    layout.units = strstr(dataset->field->units, " or ") ? joint_units(batch, dataset->index, dataset->units)
                                                         : dataset->units;
    width = dataset->field->width;
    layout.rank += dataset->field->subject == OF_POINT;
    for (int world = 0; layout.rank > 1 && world < batch->count; world++)
      layout.shape[1] =
          GREATER(layout.shape[1], (int64_t)scene_points(scene_of(batch, world), dataset->index));
  } else if (number < catalogue->datasets.count + catalogue->parameters.count) {
    source->parameter = catalogue->parameters.items[number - catalogue->datasets.count];
    layout.units = path_unit(&source->parameter->path);
    width = source->parameter->kind == VALUE_VECTOR ? 3 : 1;
  } else if (strcmp(catalogue->names.items[number], "world") == 0) {
    layout.type = SANDLOT_INT32;
    layout.units = "1";
  }
  if (width > 1)
    layout.shape[layout.rank++] = width;
  layout.bytes = sizes[layout.type];
  for (int axis = 0; axis < layout.rank; axis++)
    layout.bytes *= (size_t)layout.shape[axis];
  source->layout = layout;
}

static Status find(const sandlot_batch *batch, const char *path, const void *place, Source *source,
                   Error *error) {
  TRY(check_usable(batch, error));
  if (!path || !place)
    return FAIL(error, BAD_INPUT, "the path or the place for the values is NULL");
  const Catalogue *catalogue = &batch->catalogue;
  Spelling spelling = {.given = path + (*path == '/')};
  *source = (Source){0};
  for (int number = 0; number < catalogue->names.count; number++)
    if (strcmp(catalogue->names.items[number], spelling.given) == 0) {
      describe(batch, number, source);
      return OK;
    }
  for (int number = 0; number < catalogue->names.count; number++)
    spelling_offer(&spelling, catalogue->names.items[number]);
  error_set(error, "'%.200s' is no dataset of this job", path);
  spelling_advise(&spelling, error);
  return BAD_INPUT;
}

sandlot_status sandlot_describe_dataset(const sandlot_batch *batch, const char *path,
                                        sandlot_layout *layout) {
  Source source;
  Status status = find(batch, path, layout, &source, last_error());
  if (status == OK)
    *layout = source.layout;
  return (sandlot_status)status;
}

/* A world that diverged while it settled has no sample. */
static void read_row(const Outcome *latest, const Dataset *dataset, void *values) {
  const Field *field = dataset->field;
  const int sample = is_sampled(field->subject) ? latest->samples - 1 : 0;
  double numbers[4] = {NAN, NAN, NAN, NAN};
  if (sample >= 0 && latest->masses)
    memcpy(numbers, (const char *)row_of(latest, dataset, sample) + field->offset,
           field->width * sizeof *numbers);
  if (field->storage == INT32)
    *(int32_t *)values = isnan(*numbers) ? -1 : (int32_t)LESSER(*numbers, INT32_MAX);
  else if (field->storage == FLAG)
    *(int8_t *)values = isnan(*numbers) ? 0 : (int8_t)*numbers;
  else
    memcpy(values, numbers, field->width * sizeof *numbers);
}

static Status read_points(sandlot_batch *batch, const Source *source, float *values, bool is_on_device,
                          Error *error) {
  const Field *field = source->dataset->field;
  const int rows = (int)source->layout.shape[1];
  const size_t each = (size_t)rows * field->width;
  TRY(check_at_sample(batch, error));
  if (batch->serial && batch->backend->enter)
    batch->backend->enter(&batch->device);
  for (const Lane *lane = batch->lanes; lane < batch->lanes + batch->lane_count; lane++)
    TRY(batch_read_points(lane->batch,
                          (PointQuery){source->dataset->index, (int)(field->offset / sizeof *values),
                                       field->width, rows, values + lane->first * each,
                                       batch->lane_count * each, is_on_device},
                          error));
  return OK;
}

static void read_samples(const sandlot_batch *batch, Source source, char *values) {
  Pool scratch = {0};
  const size_t bytes = source.layout.bytes / (size_t)batch->count;
  for (int world = 0; world < batch->count; world++, values += bytes) {
    if (source.dataset) {
      read_row(latest_of(batch, world), source.dataset, values);
    } else if (source.parameter) {
      const Value value = parameter_value(&scratch, source.parameter, scene_of(batch, world)->spec);
      memcpy(values, &value.numbers, bytes);
    } else if (source.layout.type == SANDLOT_INT32) {
      *(int32_t *)values = batch->numbers[world];
    } else {
      *(double *)values = batch_latest_sample(engine_of(batch, world), index_of(batch, world)) *
                          batch->catalogue.job->sample_period;
    }
  }
  pool_release(&scratch);
}

/* Verdicts and samples are a few numbers for each world, which the host needs anyway. */
static Status upload_samples(const sandlot_batch *batch, Source source, void *values, Error *error) {
  Pool scratch = {0};
  char *on_host = NULL;
  POOL_TRY(on_host, &scratch, source.layout.bytes, error);
  read_samples(batch, source, on_host);
  const Status status =
      batch->backend->copy_shared(batch->device.index, values, on_host, source.layout.bytes, error);
  pool_release(&scratch);
  return status;
}

static Status read_values(sandlot_batch *batch, const char *path, void *values, size_t bytes,
                          bool is_on_device, Error *error) {
  Source source;
  TRY(find(batch, path, values, &source, error));
  if (bytes != source.layout.bytes)
    return FAIL(error, BAD_INPUT, "%s: it takes %zu bytes, not %zu", path, source.layout.bytes, bytes);
  if (source.dataset && source.dataset->field->subject == OF_POINT)
    return read_points(batch, &source, values, is_on_device, error);
  if (is_on_device && batch->backend->copy_shared)
    return upload_samples(batch, source, values, error);
  read_samples(batch, source, values);
  return OK;
}

sandlot_status sandlot_read(sandlot_batch *batch, const char *path, void *values, size_t bytes) {
  return (sandlot_status)read_values(batch, path, values, bytes, false, last_error());
}

sandlot_status sandlot_read_device(sandlot_batch *batch, const char *path, void *values, size_t bytes) {
  return (sandlot_status)read_values(batch, path, values, bytes, true, last_error());
}
