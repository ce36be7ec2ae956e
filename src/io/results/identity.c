#include "io/results/identity.h"

#include <stdlib.h>

#include "io/job/keys.h"
#include "io/job/saved.h"
#include "io/job/terrain.h"
#include "io/mesh/read.h"

static void add_word(Identity *identity, uint64_t word) {
  identity->words[0] = hash_word(identity->words[0], word);
  identity->words[1] = hash_word(identity->words[1], identity->words[0] + word);
}

static void add_bytes(Identity *identity, const void *bytes, size_t size) {
  add_word(identity, size);
  for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
    uint64_t word = 0;
    memcpy(&word, (const char *)bytes + at, LESSER(size - at, sizeof word));
    add_word(identity, word);
  }
}

static void add_name(Identity *identity, const char *name) {
  add_bytes(identity, name, name ? strlen(name) : 0);
}

static void add_series(Identity *identity, const Series *series) {
  add_word(identity, (uint64_t)series->width);
  add_bytes(identity, series->values, (size_t)series->count * series->width * sizeof *series->values);
}

/* Gives an Identity. It goes by the triangles, since a mesh file may take them from other files. */
static Status identify_mesh(Inputs *inputs, const Input *input, Pool *pool, const void **result,
                            Error *error) {
  Pool scratch = {0};
  Surface surface = {0};
  Identity *identity = POOL_NEW(pool, Identity, 1);
  Status status = import_surface(inputs, input, &scratch, &surface, error);
  for (int v = 0; status == OK && v < surface.vertex_count; v++)
    add_bytes(identity, surface.vertices[v].position, sizeof surface.vertices[v].position);
  add_word(identity, (uint64_t)surface.vertex_count);
  for (int t = 0; status == OK && t < surface.triangle_count; t++)
    add_bytes(identity, surface.triangles[t].corners, sizeof surface.triangles[t].corners);
  pool_release(&scratch);
  *result = identity;
  return status;
}

static Status identify_bytes(Inputs *inputs, const Input *input, Pool *pool, const void **result,
                             Error *error) {
  (void)inputs;
  (void)error;
  Identity *identity = POOL_NEW(pool, Identity, 1);
  add_bytes(identity, input->bytes, input->size);
  *result = identity;
  return OK;
}

typedef struct {
  Identity identity;
  const Spec *spec;
  Inputs *inputs;
  Pool *pool;
  Error *error;
} Walk;

static Status add_file(Walk *walk, bool is_mesh, const char *name) {
  const void *content = NULL;
  if (name)
    TRY(inputs_parse(walk->inputs, name, is_mesh ? identify_mesh : identify_bytes, &content, walk->error));
  add_bytes(&walk->identity, content, content ? sizeof(Identity) : 0);
  return OK;
}

static bool names_mesh(const Key *key, const Entry *record) {
  const bool is_of_shape = key->only >> SHAPE_HEIGHTFIELD & 1;
  return is_of_shape ? ((const ShapeSpec *)record)->kind == SHAPE_MESH : strcmp(key->name, "table") != 0;
}

static Status add_record(Walk *walk, const KeyTable *table, const Entry *record);

static Status add_list(Walk *walk, const Key *key, const AnyList *list) {
  add_word(&walk->identity, (uint64_t)list->count);
  for (int i = 0; i < list->count; i++) {
    const Entry *item = (const Entry *)((const char *)list->items + i * key->table->size);
    add_name(&walk->identity, item->name);
    TRY(add_record(walk, key->table, item));
  }
  return OK;
}

static Status add_material(Walk *walk, const Entry *fill, const char *name) {
  int index = 0;
  TRY(FIND_NAMED(fill, "material", name, "material", walk->spec->materials, &index, walk->error));
  const MaterialSpec *material = &walk->spec->materials.items[index];
  if (material->at_depth) { /* its values are not all there, so it goes by its text, and by every var */
    const Vars vars = job_spec_of(walk->spec)->vars;
    char *text = node_text(material->entry.source);
    add_name(&walk->identity, text);
    free(text);
    for (int i = 0; vars.map && i < vars.map->count; i++) {
      add_name(&walk->identity, vars.map->members[i].key->text);
      add_bytes(&walk->identity, &vars.values[i], sizeof *vars.values);
    }
  }
  return add_record(walk, key_named(&job_keys, "materials")->table, &material->entry);
}

static Status add_value(Walk *walk, const Key *key, const Entry *record) {
  const void *value = (const char *)record + key->offset;
  Identity *identity = &walk->identity;
  switch (key->type) {
  case KEY_NUMBER: add_bytes(identity, value, sizeof(double)); break;
  case KEY_PAIR:
  case KEY_GRAVITY:
  case KEY_VECTOR: add_bytes(identity, value, key_width(key) * sizeof(double)); break;
  case KEY_SIGNAL:
  case KEY_SIGNALS:
    for (int i = 0; i < GREATER(key_width(key), 1); i++)
      add_series(identity, (const Series *)value + i);
    break;
  case KEY_KIND:
  case KEY_CHOICE: add_bytes(identity, value, sizeof(int)); break;
  case KEY_NAME:
    if (strcmp(key->name, "material") == 0 && *(const char *const *)value)
      return add_material(walk, record, *(const char *const *)value);
    add_name(identity, *(const char *const *)value);
    break;
  case KEY_FILE: return add_file(walk, names_mesh(key, record), *(const char *const *)value);
  case KEY_RECORD:
    if (strcmp(key->name, "saved") == 0) /* it goes by the grains, wherever they come from */
      return add_file(walk, false, saved_name((const FillSpec *)record, walk->pool));
    /* a body without a drive is not one with an empty drive, but all worlds have `checks` */
    add_word(identity, record->parent && ((const Entry *)value)->source);
    return add_record(walk, key->table, value);
  case KEY_LIST:
  case KEY_NAMED: return add_list(walk, key, value);
  case KEY_VARS:
  case KEY_PRESET: /* these have gone into the other values */
  case KEY_NODE: break;
  }
  return OK;
}

static Status add_record(Walk *walk, const KeyTable *table, const Entry *record) {
  const Key *key;
  for (int i = 0; (key = key_at(table, i)); i++) {
    bool is_covered = !record->parent && (key->flags & UNSWEPT || strcmp(key->name, "materials") == 0);
    if (!is_covered)
      TRY(add_value(walk, key, record));
  }
  return table->as_list ? add_value(walk, table->as_list, record) : OK;
}

static Status add_world(Walk *walk, const Job *job, int world, Pool *pool) {
  Spec *spec = NULL;
  TRY(job_sized_world(job, world, pool, &spec, walk->error));
  walk->spec = spec;
  add_bytes(&walk->identity, (double[]){spec->duration, job->sample_period}, 2 * sizeof(double));
  /* A link that is given no velocity starts with its parent's, and not with zero. */
  for (const BodySpec *body = spec->bodies.items; body < spec->bodies.items + spec->bodies.count; body++)
    if (body->joint.entry.source)
      add_word(&walk->identity,
               has_key(&body->shape.entry, "velocity") + 2 * has_key(&body->shape.entry, "spin"));
  /* A saved fill that is not given `bonded` keeps its own. */
  for (const FillSpec *fill = spec->fills.items; fill < spec->fills.items + spec->fills.count; fill++)
    if (fill->saved.file)
      add_word(&walk->identity, has_key(&fill->shape.entry, "bonded"));
  return add_record(walk, &job_keys, &spec->entry);
}

Status world_identity(const Job *job, int world, Identity *identity, Error *error) {
  Pool pool = {0};
  Walk walk = {.inputs = job->inputs, .pool = &pool, .error = error};
  Status status = add_world(&walk, job, world, &pool);
  pool_release(&pool);
  *identity = walk.identity;
  return status;
}
