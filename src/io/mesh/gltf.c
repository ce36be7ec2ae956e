/* Counts a glTF file's triangles from its JSON. That is walked in place: a parser's tree of a large file
 * would take more time and memory than the count is there to save. What is malformed counts as none, and is
 * left for Assimp to refuse. */
#include <stdlib.h>

#include "io/mesh/parts.h"

enum { GLB_JSON_START = 20, TRIANGLES = 4, TRIANGLE_STRIP = 5, TRIANGLE_FAN = 6 };

/* A JSON value is a pointer to its first character, or NULL if it is not there. */
typedef const char *Json;

static const char *past_separators(const char *at) {
  while (*at == ' ' || *at == ',' || *at == ':' || *at == '\n' || *at == '\r' || *at == '\t')
    at++;
  return at;
}

static const char *past_string(const char *at) {
  for (at++; *(at += strcspn(at, "\"\\")) == '\\';)
    at += at[1] ? 2 : 1;
  return at + (*at != 0);
}

static Json value_at(const char *at) {
  at = past_separators(at);
  return *at && *at != ']' && *at != '}' ? at : NULL;
}

static Json first_in(Json container, char bracket) {
  return container && *container == bracket ? value_at(container + 1) : NULL;
}

/* In an object, keys and values alternate. */
static Json next_value(Json value) {
  if (*value != '"' && *value != '[' && *value != '{')
    return value_at(value + strcspn(value, ",]}"));
  int depth = 0;
  do {
    depth += (*value == '[' || *value == '{') - (*value == ']' || *value == '}');
    value = *value == '"' ? past_string(value) : value + 1;
  } while (depth && *value);
  return value_at(value);
}

/* Looks for all the names in one pass. */
static void find_members(Json object, const char *const *names, Json *values, int count) {
  memset(values, 0, (size_t)count * sizeof *values);
  for (Json key = first_in(object, '{'), value; key && (value = next_value(key)); key = next_value(value))
    for (int i = 0; i < count; i++)
      if (strncmp(key + 1, names[i], strlen(names[i])) == 0 && key[1 + strlen(names[i])] == '"')
        values[i] = value;
}

static Json member(Json object, const char *name) {
  Json value;
  find_members(object, &name, &value, 1);
  return value;
}

static long integer(Json value, long absent) { return value ? strtol(value, NULL, 10) : absent; }

/* One of the file's top arrays, with a part for each item. */
typedef struct {
  Json first;
  Part *parts; /* (count + 1) the last stands for any index out of range */
  long count;
} Table;

static Status make_table(Json array, Pool *pool, Table *table, Error *error) {
  *table = (Table){first_in(array, '[')};
  for (Json item = table->first; item; item = next_value(item))
    table->count++;
  POOL_TRY(table->parts, pool, table->count + 1, error);
  return OK;
}

static Part *part_at(const Table *table, Json index) {
  long i = integer(index, -1);
  return &table->parts[i >= 0 && i < table->count ? i : table->count];
}

/* An accessor's part holds its count of corners. */
static double primitive_triangles(Json primitive, const Table *accessors) {
  Json found[3];
  find_members(primitive, (const char *[]){"indices", "attributes", "mode"}, found, 3);
  double corners = part_at(accessors, found[0] ? found[0] : member(found[1], "POSITION"))->triangles;
  long mode = integer(found[2], TRIANGLES);
  return mode == TRIANGLES                                ? floor(corners / 3)
         : mode == TRIANGLE_STRIP || mode == TRIANGLE_FAN ? polygon_triangles(corners)
                                                          : 0;
}

static void place_nodes(Part *whole, Json indices, const Table *nodes, Pool *pool) {
  for (Json index = first_in(indices, '['); index; index = next_value(index))
    place_part(whole, part_at(nodes, index), 1, pool);
}

static Status read_nodes(const Input *input, const Table *nodes, const Table *meshes, Pool *pool,
                         Error *error) {
  Part *part = nodes->parts;
  for (Json node = nodes->first; node; node = next_value(node), part++) {
    Json found[3];
    find_members(node, (const char *[]){"mesh", "children", "extensions"}, found, 3);
    part->triangles = part_at(meshes, found[0])->triangles;
    place_nodes(part, found[1], nodes, pool);
    if (member(found[2], "EXT_mesh_gpu_instancing")) /* of whose copies Assimp would give one */
      return FAIL(error, BAD_INPUT,
                  "%.400s: EXT_mesh_gpu_instancing is not supported; export it with a node for each copy",
                  input->path);
  }
  return OK;
}

/* Assimp would take such vertices for plain floats. */
static Status check_packing(const Input *input, Json required, Error *error) {
  static const char *const packings[] = {"KHR_mesh_quantization", "EXT_meshopt_compression"};
  for (Json name = first_in(required, '['); name; name = next_value(name))
    for (int i = 0; i < COUNT_OF(packings); i++)
      if (strncmp(name + 1, packings[i], strlen(packings[i])) == 0)
        return FAIL(error, BAD_INPUT, "%.400s: %s is not supported; export it without compression",
                    input->path, packings[i]);
  return OK;
}

Status prepare_gltf(Input *input, Pool *pool, Error *error) {
  bool is_binary = input->size > GLB_JSON_START && strncmp(input->bytes, "glTF", 4) == 0;
  Json top[6];
  find_members(value_at(input->bytes + (is_binary ? GLB_JSON_START : 0)),
               (const char *[]){"accessors", "meshes", "nodes", "scenes", "scene", "extensionsRequired"}, top,
               6);
  TRY(check_packing(input, top[5], error));
  Table accessors, meshes, nodes;
  TRY(make_table(top[0], pool, &accessors, error));
  TRY(make_table(top[1], pool, &meshes, error));
  TRY(make_table(top[2], pool, &nodes, error));
  Part *part = accessors.parts;
  for (Json accessor = accessors.first; accessor; accessor = next_value(accessor))
    (part++)->triangles = fmax((double)integer(member(accessor, "count"), 0), 0);
  part = meshes.parts;
  for (Json mesh = meshes.first; mesh; mesh = next_value(mesh), part++)
    for (Json each = first_in(member(mesh, "primitives"), '['); each; each = next_value(each))
      part->triangles += primitive_triangles(each, &accessors);
  TRY(read_nodes(input, &nodes, &meshes, pool, error));
  Json scene = first_in(top[3], '[');
  for (long i = integer(top[4], 0); scene && i > 0; i--)
    scene = next_value(scene);
  Part whole = {0};
  place_nodes(&whole, member(scene, "nodes"), &nodes, pool);
  return check_parts(input, &whole, error);
}
