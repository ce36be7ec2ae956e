/* Counts an X3D file's triangles. Any element may be named by DEF, and placed again by USE. */
#include "io/mesh/parts.h"
#include "io/mesh/tags.h"

enum { SPHERE_TRIANGLES = 1280 }; /* as Assimp divides one */

/* A named element whose end tag is still to come. */
typedef struct Open {
  Part part;
  int depth;
  struct Open *outer;
} Open;

static bool is_separator(char c) { return c <= ' ' || c == ','; }

static double count_numbers(Word list) {
  double numbers = 0;
  for (size_t i = 0; i < list.length; i++)
    numbers += !is_separator(list.start[i]) && (i == 0 || is_separator(list.start[i - 1]));
  return numbers;
}

/* An index of -1 ends a polygon, a strip or a fan. The last needs none. */
static double listed_triangles(Word indices) {
  double ends = 0;
  for (size_t i = 0; i < indices.length; i++)
    ends += indices.start[i] == '-';
  return fmax(count_numbers(indices) - 3 * ends, 0);
}

static double triangles_in(Tag tag, bool in_triangle_set) {
  Word name = tag.name;
  if (word_is(name, "IndexedFaceSet"))
    return listed_triangles(attribute(tag, "coordIndex"));
  if (word_is(name, "IndexedTriangleStripSet") || word_is(name, "IndexedTriangleFanSet"))
    return listed_triangles(attribute(tag, "index"));
  if (word_is(name, "IndexedTriangleSet"))
    return floor(count_numbers(attribute(tag, "index")) / 3);
  if (word_is(name, "Coordinate") && in_triangle_set)
    return floor(count_numbers(attribute(tag, "point")) / 9);
  if (word_is(name, "ElevationGrid"))
    return 2 * fmax(number_attribute(tag, "xDimension") - 1, 0) *
           fmax(number_attribute(tag, "zDimension") - 1, 0);
  return word_is(name, "Sphere") ? SPHERE_TRIANGLES : 0;
}

/* Assimp passes over any other node around a shape, such as LOD, Collision or CADPart, with all that it
 * holds. */
static bool is_known_group(Word name) {
  return word_is(name, "X3D") || word_is(name, "Scene") || word_is(name, "Transform") ||
         word_is(name, "Group") || word_is(name, "StaticGroup") || word_is(name, "Switch");
}

static Status check_shapes(const Input *input, Error *error) {
  Word outermost = {0};
  int depth = 0; /* within that node */
  for (Tag tag = next_tag(input->bytes); tag.end; tag = next_tag(tag.end)) {
    if (depth && word_is(tag.name, "Shape"))
      return FAIL(error, BAD_INPUT, "%.400s: a Shape within <%.*s> is not supported; export it as STL",
                  input->path, (int)LESSER(outermost.length, 80), outermost.start);
    if (!depth && (is_known_group(tag.name) || *tag.name.start == '/'))
      continue;
    outermost = depth ? outermost : tag.name;
    depth += *tag.name.start == '/' ? -1 : !is_empty(tag);
  }
  return OK;
}

Status prepare_x3d(Input *input, Pool *pool, Error *error) {
  TRY(check_shapes(input, error));
  PartNames names = {0};
  Open file = {0};
  Open *open = &file;
  int depth = 0;
  bool in_triangle_set = false;
  for (Tag tag = next_tag(input->bytes); tag.end; tag = next_tag(tag.end)) {
    Word defined = attribute(tag, "DEF");
    Word used = attribute(tag, "USE");
    if (defined.length && !used.length) {
      Open *inner = POOL_NEW(pool, Open, 1);
      *inner = (Open){.depth = depth, .outer = open};
      part_named(&names, defined, pool)->definition = inner;
      place_part(&open->part, &inner->part, 1, pool);
      open = inner;
    }
    Open *original = used.length ? (Open *)part_named(&names, used, pool)->definition : NULL;
    if (original)
      place_part(&open->part, &original->part, 1, pool);
    else
      open->part.triangles += triangles_in(tag, in_triangle_set);
    if (word_is(tag.name, "TriangleSet") || word_is(tag.name, "/TriangleSet"))
      in_triangle_set = *tag.name.start != '/' && !is_empty(tag);
    depth += *tag.name.start == '/' ? -1 : !is_empty(tag);
    if (open->outer && depth <= open->depth)
      open = open->outer;
  }
  release_names(&names);
  return check_parts(input, &file.part, error);
}
