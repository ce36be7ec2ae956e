/* Reads a DXF file's 3D faces and polyface meshes, and places the blocks that hold them. The file is pairs of
 * lines: a group code, and its value. */
#include <stdlib.h>

#include "io/mesh/parts.h"
#include "io/mesh/polygon.h"

/* Group codes. A point's y and z are 10 and 20 after its x. */
enum { NAME = 2, POINT = 10, SCALE = 41, SPACING = 44, ANGLE = 50, COPIES = 70, CORNER = 71 };
enum { LOW_CODES = 75, NORMAL = 210 };

typedef struct {
  Word kind;
  Word values[LOW_CODES + 3]; /* by code, and then the normal */
  int line;
} Entity;

typedef struct {
  Vec3 origin, axes[3];
} Placement;

typedef struct {
  PartNames blocks; /* each defined by the Text from its BLOCK on */
  Vec3 *points;     /* of the current polyface mesh */
  int point_count;
  Surface *surface;
  int bad_line; /* of an entity with a value that cannot be used */
} Dxf;

static bool read_entity(Text *text, Entity *entity) {
  *entity = (Entity){.kind = {""}, .line = text->line};
  for (Word word; (word = first_word(text)).length; next_line(text)) {
    int code = 0;
    for (size_t i = 0; i < LESSER(word.length, 4); i++)
      code = 10 * code + abs(word.start[i] - '0');
    if (code == 0 && entity->kind.length) {
      text->at = word.start;
      break;
    }
    next_line(text);
    Word value = rest_of_line(text);
    int slot = code == NORMAL || code == NORMAL + 10 || code == NORMAL + 20 ? LOW_CODES + (code - NORMAL) / 10
               : code < LOW_CODES                                           ? code
                                                                            : 0;
    if (code == 0)
      entity->kind = value;
    else if (!entity->values[slot].length)
      entity->values[slot] = value;
  }
  return entity->kind.length;
}

static double number(Dxf *dxf, const Entity *entity, int slot, double absent) {
  Word word = entity->values[slot];
  if (!word.length)
    return absent;
  char *end = NULL;
  double value = strtod(word.start, &end);
  if (end == word.start + word.length && isfinite(value))
    return value;
  dxf->bad_line = entity->line;
  return absent;
}

static int integer(Dxf *dxf, const Entity *entity, int code) {
  return (int)fmin(fabs(number(dxf, entity, code, 0)), 1e9); /* a corner's sign only hides an edge */
}

static Vec3 point(Dxf *dxf, const Entity *entity, int code) {
  return vec3(number(dxf, entity, code, 0), number(dxf, entity, code + 10, 0),
              number(dxf, entity, code + 20, 0));
}

static int copies(Dxf *dxf, const Entity *insert, int axis) {
  return GREATER(integer(dxf, insert, COPIES + axis), 1);
}

static bool same_words(Word a, Word b) {
  return a.length == b.length && (!a.length || memcmp(a.start, b.start, a.length) == 0);
}

/* 3 or 4, or 0 if it is no face. A triangle repeats its third corner, or leaves the fourth out. */
static int corner_count(Dxf *dxf, const Entity *entity) {
  const Word *values = entity->values;
  if (word_is(entity->kind, "3DFACE")) {
    bool repeats = true;
    for (int code = POINT + 2; code <= POINT + 22; code += 10)
      repeats &= same_words(values[code], values[code + 1]);
    return repeats || !values[POINT + 3].length ? 3 : 4;
  }
  if (!word_is(entity->kind, "VERTEX") || !integer(dxf, entity, CORNER + 2))
    return 0;
  int fourth = integer(dxf, entity, CORNER + 3);
  return fourth && fourth != integer(dxf, entity, CORNER + 2) ? 4 : 3;
}

static bool ends_part(Word kind) {
  return word_is(kind, "ENDBLK") || word_is(kind, "ENDSEC") || word_is(kind, "BLOCK") ||
         word_is(kind, "SECTION");
}

/* Counts the triangles of the drawing and of each block. `vertices` is the most that a mesh may have. False
 * if the text ends within one of them. */
static bool survey(Dxf *dxf, Text text, Part *drawing, int *vertices, Pool *pool) {
  Part *current = NULL;
  Entity entity;
  for (Text start = text; read_entity(&text, &entity); start = text) {
    bool is_drawing = word_is(entity.kind, "SECTION") && word_is(entity.values[NAME], "ENTITIES");
    if (is_drawing || word_is(entity.kind, "BLOCK")) {
      Part *part = is_drawing ? drawing : part_named(&dxf->blocks, entity.values[NAME], pool);
      current = part->definition ? NULL : part;
      if (current)
        current->definition = memcpy(POOL_NEW(pool, Text, 1), &start, sizeof start);
    } else if (ends_part(entity.kind)) {
      current = NULL;
    } else if (current && word_is(entity.kind, "INSERT")) {
      place_part(current, part_named(&dxf->blocks, entity.values[NAME], pool),
                 (double)copies(dxf, &entity, 0) * copies(dxf, &entity, 1), pool);
    } else if (current) {
      current->triangles += polygon_triangles(corner_count(dxf, &entity));
      *vertices += word_is(entity.kind, "VERTEX");
    }
  }
  return !current;
}

static Vec3 along(const Vec3 axes[3], Vec3 v) {
  return add(add(scale(axes[0], v.x), scale(axes[1], v.y)), scale(axes[2], v.z));
}

static void add_face(Dxf *dxf, const Entity *entity, int count, const Placement *placement) {
  Surface *surface = dxf->surface;
  Vec3 p[4] = {0};
  for (int c = 0; c < count; c++) {
    int index = integer(dxf, entity, CORNER + c);
    if (word_is(entity->kind, "3DFACE"))
      p[c] = point(dxf, entity, POINT + c);
    else if (index >= 1 && index <= dxf->point_count)
      p[c] = dxf->points[index - 1];
    else
      dxf->bad_line = entity->line;
    narrow(surface->vertices[surface->vertex_count + c].position,
           add(placement->origin, along(placement->axes, p[c])));
  }
  int first = surface->vertex_count;
  add_polygon(surface, (int32_t[]){first, first + 1, first + 2, first + 3}, count);
  surface->vertex_count += count;
}

/* An INSERT lies in the plane of its normal, whose axes follow DXF's "arbitrary axis algorithm". */
static Placement copy_placement(Dxf *dxf, const Entity *insert, int column, int row, const Placement *outer) {
  Vec3 z = normalised(vec3(number(dxf, insert, LOW_CODES, 0), number(dxf, insert, LOW_CODES + 1, 0),
                           number(dxf, insert, LOW_CODES + 2, 1)));
  Vec3 x = normalised(cross(unit_axis(fmax(fabs(z.x), fabs(z.y)) < 1.0 / 64 ? 1 : 2), z));
  const Vec3 plane[3] = {along(outer->axes, x), along(outer->axes, cross(z, x)), along(outer->axes, z)};
  Quat turn = quat_about(unit_axis(2), number(dxf, insert, ANGLE, 0));
  Vec3 step = vec3(column * number(dxf, insert, SPACING, 0), row * number(dxf, insert, SPACING + 1, 0), 0);
  Placement inner = {add(outer->origin, along(plane, add(point(dxf, insert, POINT), rotate(turn, step))))};
  for (int axis = 0; axis < 3; axis++)
    inner.axes[axis] =
        scale(along(plane, rotate(turn, unit_axis(axis))), number(dxf, insert, SCALE + axis, 1));
  return inner;
}

static void add_part(Dxf *dxf, const Part *part, Placement placement, Pool *pool) {
  Text text = *(const Text *)part->definition;
  Entity entity;
  read_entity(&text, &entity);
  dxf->point_count = 0;
  placement.origin = subtract(placement.origin, along(placement.axes, point(dxf, &entity, POINT)));
  while (read_entity(&text, &entity) && !ends_part(entity.kind)) {
    int corners = corner_count(dxf, &entity);
    if (corners) {
      add_face(dxf, &entity, corners, &placement);
    } else if (word_is(entity.kind, "POLYLINE")) {
      dxf->point_count = 0;
    } else if (word_is(entity.kind, "VERTEX") && !integer(dxf, &entity, CORNER)) {
      dxf->points[dxf->point_count++] = point(dxf, &entity, POINT);
    } else if (word_is(entity.kind, "INSERT")) {
      const Part *block = part_named(&dxf->blocks, entity.values[NAME], pool);
      if (!block->definition)
        dxf->bad_line = entity.line;
      for (int row = 0; block->triangles && row < copies(dxf, &entity, 1); row++)
        for (int column = 0; column < copies(dxf, &entity, 0); column++)
          add_part(dxf, block, copy_placement(dxf, &entity, column, row, &placement), pool);
      dxf->point_count = 0;
    }
  }
}

static Status read_drawing(Dxf *dxf, const Input *input, Pool *pool, Error *error) {
  Part drawing = {0};
  int most_points = 0;
  if (!survey(dxf, text_of(input), &drawing, &most_points, pool))
    return refuse_cut_short(input, error);
  TRY(check_parts(input, &drawing, error));
  if (drawing.triangles == 0)
    return FAIL(error, BAD_INPUT,
                "%.400s: it holds no 3DFACE or polyface mesh; export its solids as those, or as STL",
                input->path);
  *dxf->surface = (Surface){0};
  POOL_TRY(dxf->points, pool, most_points, error);
  POOL_TRY(dxf->surface->vertices, pool, 3 * drawing.triangles, error);
  POOL_TRY(dxf->surface->triangles, pool, drawing.triangles, error);
  add_part(dxf, &drawing, (Placement){.axes = {unit_axis(0), unit_axis(1), unit_axis(2)}}, pool);
  return dxf->bad_line ? refuse_line(input, dxf->bad_line,
                                     "the entity has a bad number or corner, or names no block", error)
                       : OK;
}

Status read_dxf(const Input *input, Pool *pool, Surface *surface, Error *error) {
  if (strncmp(input->bytes, "AutoCAD Binary DXF", 18) == 0)
    return FAIL(error, BAD_INPUT, "%.400s: binary DXF is not supported; save it as ASCII DXF", input->path);
  Dxf dxf = {.surface = surface};
  Status status = read_drawing(&dxf, input, pool, error);
  release_names(&dxf.blocks);
  return status;
}
