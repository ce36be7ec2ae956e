#include "io/job/job.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "io/job/decode.h"
#include "io/job/number.h"
#include "model/materials.h"

/* As override_tree, and gives the PATH. */
static Status apply_override(Pool *pool, const char *override, Origin origin, bool is_own, Path *path,
                             const YamlNode **root, Error *error) {
  const char *equals = strchr(override, '=');
  if (!equals)
    return FAIL_AT(error, origin, "expected PATH=VALUE");
  const YamlNode *value = NULL;
  TRY(path_parse(pool, pool_print(pool, "%.*s", (int)(equals - override), override), origin, is_own, path,
                 error));
  TRY(document_parse(pool, origin, equals + 1, strlen(equals + 1), &value, error));
  return path_assign(pool, path, value, root, error);
}

Status override_tree(Pool *pool, const char *override, Origin origin, bool is_own, const YamlNode **root,
                     Error *error) {
  Path path;
  return apply_override(pool, override, origin, is_own, &path, root, error);
}

/* How many times `part` goes into `whole`, or 0 if not a whole number of times. */
static double times(double whole, double part) {
  double count = rint(whole / part);
  return fabs(whole / part - count) < 1e-9 * count ? count : 0;
}

static Status read_time_axis(Job *job, Error *error) {
  const Spec *spec = job->first;
  job->sample_period = isnan(spec->sample_period) ? spec->duration / 100 : spec->sample_period;
  if (!(spec->duration / job->sample_period < MAX_SAMPLES + 0.5))
    return FAIL_IN(error, &spec->entry, "sample_period",
                   "%.3g samples is over the limit of %d; lengthen the period",
                   spec->duration / job->sample_period, MAX_SAMPLES);
  job->sample_count = 1 + (int)times(spec->duration, job->sample_period);
  if (job->sample_count == 1)
    return FAIL_IN(error, &spec->entry, "duration", "%g s is not a multiple of the sample_period, %g s",
                   spec->duration, job->sample_period);
  return OK;
}

static Status mark_frame_worlds(const Job *job, bool *marks, Error *error) {
  const FramesSpec *frames = &job_spec_of(job->first)->frames;
  const YamlNode *worlds = frames->worlds;
  marks[0] = !worlds;
  if (worlds && worlds->kind == NODE_SCALAR && strcasecmp(worlds->text, "all") == 0) {
    memset(marks, true, (size_t)job->sweep.world_count);
    return OK;
  }
  for (int i = 0; worlds && i < (worlds->kind == NODE_LIST ? GREATER(worlds->count, 1) : 1); i++) {
    const YamlNode *item = worlds->kind == NODE_LIST && worlds->count ? worlds->members[i].value : worlds;
    Error cause;
    if (item->kind != NODE_SCALAR)
      return FAIL_IN(error, &frames->entry, "worlds", "expected 'all', or a list of one or more worlds");
    if (parse_world_list(item->text, job->sweep.world_count, marks, &cause) != OK)
      return FAIL_IN(error, &frames->entry, "worlds", "%s", cause.text);
  }
  return OK;
}

static Status read_frames(Job *job, Error *error) {
  const FramesSpec *frames = &job_spec_of(job->first)->frames;
  if (!frames->entry.source)
    return OK;
  double samples = isnan(frames->period) ? 1 : times(frames->period, job->sample_period);
  if (samples == 0 || samples >= job->sample_count)
    return FAIL_IN(error, &frames->entry, "period",
                   "%g s must be a multiple of the sample_period, %g s, and at most the duration",
                   frames->period, job->sample_period);
  job->samples_per_frame = (int)samples;
  bool *marks = POOL_NEW(&job->pool, bool, job->sweep.world_count);
  TRY(mark_frame_worlds(job, marks, error));
  job->frame_worlds.items = POOL_NEW(&job->pool, int, job->sweep.world_count);
  for (int world = 0; world < job->sweep.world_count; world++)
    if (marks[world])
      job->frame_worlds.items[job->frame_worlds.count++] = world;
  return OK;
}

static Status check_names(const Spec *spec, Error *error) {
  for (int c = 0; c < spec->cloths.count; c++)
    for (int f = 0; f < spec->fills.count; f++)
      if (strcmp(spec->cloths.items[c].entry.name, spec->fills.items[f].shape.entry.name) == 0)
        return FAIL_IN(error, &spec->cloths.items[c].entry, NULL,
                       "a fill has this name too; rename one of them");
  for (int b = 0; b < spec->bodies.count; b++) {
    const Entry *body = &spec->bodies.items[b].shape.entry;
    for (int f = 0; f < spec->fills.count; f++)
      if (strcmp(body->name, spec->fills.items[f].shape.entry.name) == 0)
        return FAIL_IN(error, body, NULL, "a fill has this name too; rename one of them");
    for (int c = 0; c < spec->cloths.count; c++)
      if (strcmp(body->name, spec->cloths.items[c].entry.name) == 0)
        return FAIL_IN(error, body, NULL, "a cloth has this name too; rename one of them");
  }
  return OK;
}

static Status interpret(Job *job, Error *error) {
  TRY(document_parse(&job->pool, (Origin){job->path, 1, 1}, job->text, job->size, &job->root, error));
  job->override_paths = POOL_NEW(&job->pool, Path, job->overrides.count);
  for (int i = 0; i < job->overrides.count; i++) {
    const Origin origin = {pool_print(&job->pool, "--set %s", job->overrides.items[i]), 0, 0};
    TRY(apply_override(&job->pool, job->overrides.items[i], origin, false, &job->override_paths[i],
                       &job->root, error));
  }
  TRY(sweep_parse(&job->pool, job->inputs, job->root, &job->sweep, error));
  Spec *first = NULL;
  TRY(job_world(job, 0, &job->pool, &first, error));
  job->first = first;
  TRY(check_names(first, error));
  TRY(read_time_axis(job, error));
  return read_frames(job, error);
}

Status job_parse(Job *job, const char *name, const char *text, size_t size, Overrides overrides,
                 Inputs *inputs, Error *error) {
  *job = (Job){.path = name, .size = size, .overrides = overrides, .inputs = inputs};
  job->text = memcpy(POOL_NEW(&job->pool, char, size + 1), text, size);
  return interpret(job, error);
}

Status job_load(Job *job, const char *path, Overrides overrides, Error *error) {
  *job = (Job){.path = path, .overrides = overrides, .inputs = inputs_open(path)};
  int cause = read_whole_file(path, MAX_JOB_BYTES, &job->pool, &job->text, &job->size);
  if (cause == EFBIG)
    return FAIL(error, BAD_INPUT, "%s: the job is over the limit of %d MiB", path, MAX_JOB_BYTES >> 20);
  if (cause)
    return FAIL(error, BAD_INPUT, "%s: cannot read the job: %s", path, strerror(cause));
  return interpret(job, error);
}

Status job_check_overrides(const Job *job, Error *error) {
  for (int i = 0; i < job->overrides.count; i++)
    if (sweep_replaces(&job->sweep, &job->override_paths[i]))
      return FAIL_AT(error, job->override_paths[i].origin,
                     "it has no effect, since the sweep sets that in every world; change the sweep");
  for (int p = 0; p < job->sweep.parameters.count; p++) {
    const Path *path = &job->sweep.parameters.items[p].path;
    if (sweep_overwrites(&job->sweep, p))
      return FAIL_AT(error, path->origin, "%.200s has no effect, since a later PATH of the sweep replaces it",
                     path->text);
  }
  return OK;
}

void job_release(Job *job) {
  inputs_close(job->inputs);
  pool_release(&job->pool);
}

/* An expression could make it follow a swept var. */
static Status check_shared(const Entry *entry, const char *key, double own, double shared, Error *error) {
  if (own == shared || isnan(shared))
    return OK;
  return FAIL_IN(error, entry, key, "it is %g here and %g in world 0, but all worlds share the time axis",
                 own, shared);
}

static Status check_same_names(const Spec *spec, const Spec *first, const char *key, Error *error) {
  const YamlNode *own = map_find(spec->entry.source, key, true);
  const YamlNode *shared = map_find(first->entry.source, key, true);
  bool same = (own ? own->count : 0) == (shared ? shared->count : 0);
  for (int i = 0; same && own && shared && i < own->count; i++)
    same = strcmp(own->members[i].key->text, shared->members[i].key->text) == 0;
  return same ? OK
              : FAIL_IN(error, &spec->entry, key, "every world must have the same names, in the same order");
}

/* The datasets of pairs of bodies are as many as the square of the bodies, so only a small job has them all.
 */
static void choose_records(Spec *spec) {
  enum { FEW_LINKS = 64, FEW_BODIES = 319 };
  int links = 0;
  for (int b = 0; b < spec->bodies.count; b++)
    links += is_link_spec(&spec->bodies.items[b]);
  for (int b = 0; links <= FEW_LINKS && spec->bodies.count <= FEW_BODIES && b < spec->bodies.count; b++)
    spec->bodies.items[b].record_contacts = true;
}

/* With the links of robots. */
static Status check_same_bodies(const Spec *spec, const Spec *first, Error *error) {
  bool same = spec->bodies.count == first->bodies.count;
  for (int b = 0; same && b < spec->bodies.count; b++) {
    const BodySpec *own = &spec->bodies.items[b];
    const BodySpec *shared = &first->bodies.items[b];
    same = strcmp(own->shape.entry.name, shared->shape.entry.name) == 0 &&
           own->record_contacts == shared->record_contacts && own->ignores_robot == shared->ignores_robot;
  }
  return same ? OK
              : FAIL_IN(error, &spec->entry, has_key(&spec->entry, "robots") ? "robots" : "bodies",
                        "every world must have the same links, and record the same contacts");
}

Status job_world(const Job *job, int world, Pool *pool, Spec **spec, Error *error) {
  const YamlNode *root = job->root;
  TRY(sweep_apply(pool, &job->sweep, world, &root, NULL, error));
  TRY(decode_spec(pool, job->inputs, root, spec, error));
  if (isnan((*spec)->checks.depth)) /* here, so that /parameters and --reuse see the value that holds */
    (*spec)->checks.depth = fmin(0.001, (*spec)->fills.count ? (*spec)->grid.voxel / 5 : INFINITY);
  for (MaterialSpec *own = (*spec)->materials.items;
       own < (*spec)->materials.items + (*spec)->materials.count; own++)
    *own = completed_material(own); /* likewise */
  choose_records(*spec);
  if (!job->first)
    return OK;
  const Spec *own = *spec;
  TRY(check_shared(&own->entry, "duration", own->duration, job->first->duration, error));
  TRY(check_shared(&own->entry, "sample_period", own->sample_period, job->first->sample_period, error));
  TRY(check_shared(&job_spec_of(own)->frames.entry, "period", job_spec_of(own)->frames.period,
                   job_spec_of(job->first)->frames.period, error));
  TRY(check_same_names(*spec, job->first, "regions", error));
  TRY(check_same_names(*spec, job->first, "fills", error));
  TRY(check_same_names(*spec, job->first, "cloths", error));
  TRY(check_same_names(*spec, job->first, "bodies", error));
  return check_same_bodies(*spec, job->first, error);
}

void job_blame_world(const Job *job, int world, Error *error) {
  if (job->sweep.parameters.count == 0)
    return;
  Pool pool = {0};
  Error shown = {0};
  Error unused;
  const YamlNode *root = job->root;
  sweep_apply(&pool, &job->sweep, world, &root, &shown, &unused);
  error_append(error, "; in world %d (%s)", world, *shown.text ? shown.text : "the job as written");
  pool_release(&pool);
}

static int compare_worlds(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

int job_frame_row(const Job *job, int world) {
  if (!job->frame_worlds.count)
    return -1;
  const int *found =
      bsearch(&world, job->frame_worlds.items, (size_t)job->frame_worlds.count, sizeof world, compare_worlds);
  return found ? (int)(found - job->frame_worlds.items) : -1;
}
