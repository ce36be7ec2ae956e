#include "io/results/stored.h"

#include "base/hash.h"
#include "base/version.h"
#include "io/results/reader.h"

/* A text is stored as one string, and a file as a row of bytes. */
static Input read_input(H5 *h5, const char *path, bool is_text, Pool *pool, StoredJob *stored) {
  hid_t dataset = h5_checked(h5, H5Dopen2(h5->file, path, H5P_DEFAULT));
  hid_t type = h5_checked(h5, H5Dget_type(dataset));
  hid_t space = h5_checked(h5, H5Dget_space(dataset));
  size_t count = (size_t)h5_checked(h5, H5Sget_simple_extent_npoints(space));
  size_t size = is_text ? H5Tget_size(type) : count;
  note_damage(h5, size > MAX_ALL_INPUT_BYTES || (is_text && (count != 1 || H5Tis_variable_str(type) != 0)),
              "a stored input has the wrong shape");
  size = h5->failed ? 0 : size;
  char *bytes = POOL_NEW(pool, char, size + 1);
  if (size)
    h5_checked(h5, H5Dread(dataset, is_text ? type : H5T_NATIVE_UCHAR, H5S_ALL, H5S_ALL, H5P_DEFAULT, bytes));
  h5_close(h5, space);
  h5_close(h5, type);
  h5_close(h5, dataset);
  const char *name = read_text_attribute(h5, path, "long_name", pool);
  stored->key = hash_bytes(stored->key, bytes, size);
  return (Input){name, name, bytes, size};
}

/* The path of a group's numbered member, or NULL past the last. */
static const char *member(H5 *h5, const char *group, int number, Pool *pool) {
  const char *path = pool_print(pool, "%s/%d", group, number);
  return !h5->failed && H5Lexists(h5->file, path, H5P_DEFAULT) > 0 ? path : NULL;
}

Status read_stored_job(Reader *reader, Pool *pool, StoredJob *stored, Error *error) {
  H5 *h5 = &reader->h5;
  *stored = (StoredJob){0};
  read_attribute(h5, "/", "physics_version", H5T_NATIVE_INT, &stored->physics_version);
  const char *created = read_text_attribute(h5, "/", "created", pool);
  stored->key = hash_bytes((uint64_t)stored->physics_version, created, strlen(created));
  stored->text = read_input(h5, "/inputs/job", true, pool, stored);
  const char **overrides = NULL;
  for (const char *path; (path = member(h5, "/inputs/overrides", stored->overrides.count, pool));) {
    overrides = pool_extend(pool, overrides, (size_t)stored->overrides.count, sizeof *overrides);
    overrides[stored->overrides.count++] = read_input(h5, path, true, pool, stored).bytes;
  }
  stored->overrides.items = overrides;
  size_t bytes = 0;
  for (const char *path; (path = member(h5, "/inputs/files", stored->files.count, pool));) {
    Input file = read_input(h5, path, false, pool, stored);
    stored->files.items = pool_extend(pool, stored->files.items, (size_t)stored->files.count, sizeof file);
    stored->files.items[stored->files.count++] = file;
    bytes += file.size;
    note_damage(h5, bytes > MAX_ALL_INPUT_BYTES, "its stored files are over the limit");
  }
  return reader_verdict(reader, error);
}

Status parse_stored_job(const StoredJob *stored, Overrides more, Pool *pool, Job *job, Error *error) {
  Inputs *inputs = inputs_open(NULL);
  for (const Input *file = stored->files.items; file < stored->files.items + stored->files.count; file++)
    inputs_add(inputs, file->name, file->bytes, file->size);
  int own = stored->overrides.count;
  const char **overrides = POOL_NEW(pool, const char *, own + more.count);
  for (int i = 0; i < own + more.count; i++)
    overrides[i] = i < own ? stored->overrides.items[i] : more.items[i - own];
  return job_parse(job, stored->text.name, stored->text.bytes, stored->text.size,
                   (Overrides){overrides, own + more.count}, inputs, error);
}

/* Whether two trees differ. If so, `place` gets the PATH of the first difference. */
static bool differ(const YamlNode *a, const YamlNode *b, Error *place) {
  if (!a || !b || a->kind != b->kind)
    return a != b;
  if (a->kind == NODE_SCALAR)
    return strcmp(a->text, b->text) != 0;
  size_t start = strlen(place->text);
  for (int i = 0; i < GREATER(a->count, b->count); i++) {
    const YamlNode *key = (i < a->count ? a : b)->members[i].key;
    if (key)
      error_append(place, "%s%.80s", start ? "." : "", key->text);
    else
      error_append(place, ".%d", i);
    if (i >= LESSER(a->count, b->count) || (key && strcmp(key->text, b->members[i].key->text) != 0) ||
        differ(a->members[i].value, b->members[i].value, place))
      return true;
    place->text[start] = 0;
  }
  return false;
}

static Status compare_jobs(const StoredJob *stored, const Job *job, Error *error) {
  Pool pool = {0};
  Job earlier;
  Error place = {0};
  Status status = parse_stored_job(stored, (Overrides){0}, &pool, &earlier, error);
  if (status == OK && differ(job->root, earlier.root, &place))
    status = FAIL(error, BAD_INPUT, "its job differs from this one, first at '%s'", place.text);
  job_release(&earlier);
  pool_release(&pool);
  TRY(status);
  for (int i = 0; i < inputs_count(job->inputs); i++) {
    const Input *now = inputs_at(job->inputs, i);
    const Input *then = i < stored->files.count ? &stored->files.items[i] : NULL;
    if (!then || then->size != now->size || memcmp(then->bytes, now->bytes, now->size) != 0)
      return FAIL(error, BAD_INPUT, "%.400s has changed since it began", now->path);
  }
  return OK;
}

static Status refuse_other_physics(const StoredJob *stored, Verdicts verdicts, const char *path,
                                   Error *error) {
  int first = 0;
  int last = verdicts.world_count - 1;
  while (first <= last && verdicts.statuses[first] != WORLD_PENDING)
    first++;
  while (first <= last && verdicts.statuses[last] != WORLD_PENDING)
    last--;
  Status status =
      FAIL(error, BAD_INPUT,
           "%.400s: cannot resume it: its physics version is %d, and this sandlot's is %d; its finished "
           "worlds still open, and ",
           path, stored->physics_version, PHYSICS_VERSION);
  if (first > last)
    error_append(error, "none is pending");
  else
    error_append(
        error,
        "the rest run under the sandlot that began it, or under this one with -o NEW.h5 --worlds %d-%d",
        first, last);
  return status;
}

Status check_same_job(const StoredJob *stored, Verdicts verdicts, const Job *job, const char *path,
                      Error *error) {
  if (stored->physics_version != PHYSICS_VERSION)
    return refuse_other_physics(stored, verdicts, path, error);
  Error cause;
  if (compare_jobs(stored, job, &cause) != OK)
    return FAIL(error, BAD_INPUT,
                "%s: cannot resume it: %s; start again with --overwrite, or name another with -o", path,
                cause.text);
  return OK;
}
