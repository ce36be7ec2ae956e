/* Reads an AMF file. An <object> lists its vertices, and then the triangles of each volume. A <constellation>
 * places objects and other constellations. The file shows whatever none places. */
#include <stdlib.h>

#include "io/mesh/parts.h"
#include "io/mesh/tags.h"

typedef struct {
  const Input *input;
  Pool *pool;
  PartNames names;  /* each part is defined by the text after its start tag */
  PartNames placed; /* these have a definition if an <instance> names them */
  Vec3 *points;     /* of the current object */
  Surface *surface;
} Amf;

static bool starts_part(Tag tag) { return word_is(tag.name, "object") || word_is(tag.name, "constellation"); }

static Status refuse_tag(const Amf *amf, Tag tag, const char *cause, Error *error) {
  int line = 1;
  for (const char *at = amf->input->bytes; at < tag.end; at++)
    line += *at == '\n';
  return refuse_line(amf->input, line, cause, error);
}

static Part *part_of(Amf *amf, Tag tag, const char *key) {
  return part_named(&amf->names, attribute(tag, key), amf->pool);
}

static Part *mark_of(Amf *amf, Tag tag, const char *key) {
  return part_named(&amf->placed, attribute(tag, key), amf->pool);
}

/* Counts each part's triangles, and the vertices of all. */
static Status survey(Amf *amf, int *vertices, Error *error) {
  Part *open = NULL;
  for (Tag tag = next_tag(amf->input->bytes); tag.end; tag = next_tag(tag.end)) {
    *vertices += word_is(tag.name, "vertex");
    if (starts_part(tag)) {
      open = part_of(amf, tag, "id");
      if (open->definition)
        return refuse_tag(amf, tag, "an earlier object has this id", error);
      open->definition = tag.end;
    } else if (open && word_is(tag.name, "triangle")) {
      open->triangles++;
    } else if (open && word_is(tag.name, "instance")) {
      place_part(open, part_of(amf, tag, "objectid"), 1, amf->pool);
      mark_of(amf, tag, "objectid")->definition = tag.end;
    } else if (word_is(tag.name, "/amf")) {
      return OK;
    }
  }
  return refuse_cut_short(amf->input, error);
}

/* The numbers in three of the element's children. One that is malformed is NaN. */
static Vec3 read_vector(Tag element, const char *x, const char *y, const char *z, double absent) {
  const char *const names[3] = {x, y, z};
  double numbers[3] = {absent, absent, absent};
  int depth = !is_empty(element);
  for (Tag tag = element; depth && (tag = next_tag(tag.end)).end;) {
    depth += *tag.name.start == '/' ? -1 : !is_empty(tag);
    for (int i = 0; i < 3; i++)
      if (word_is(tag.name, names[i])) {
        char *end = NULL;
        double value = strtod(tag.end + 1, &end);
        numbers[i] = end > tag.end + 1 && end[strspn(end, " \t\r\n")] == '<' ? value : NAN;
      }
  }
  return vec3(numbers[0], numbers[1], numbers[2]);
}

static bool add_triangle(const Amf *amf, Vec3 corners, int point_count) {
  Surface *surface = amf->surface;
  int first = surface->vertex_count;
  for (int c = 0; c < 3; c++) {
    double index = component(corners, c);
    if (!(index >= 0 && index < point_count))
      return false;
    narrow(surface->vertices[surface->vertex_count++].position, amf->points[(int)index]);
  }
  surface->triangles[surface->triangle_count++] = (MeshTriangle){{first, first + 1, first + 2}};
  return true;
}

static Status add_part(Amf *amf, const Part *part, Pose pose, Error *error) {
  int point_count = 0;
  for (Tag tag = next_tag(part->definition); !starts_part(tag) && !word_is(tag.name, "/amf");
       tag = next_tag(tag.end)) {
    if (word_is(tag.name, "vertex")) {
      Vec3 point = read_vector(tag, "x", "y", "z", NAN);
      if (isnan(length(point)))
        return refuse_tag(amf, tag, "a vertex needs three numbers", error);
      amf->points[point_count++] = pose_apply(pose, point);
    } else if (word_is(tag.name, "triangle")) {
      if (!add_triangle(amf, read_vector(tag, "v1", "v2", "v3", NAN), point_count))
        return refuse_tag(amf, tag, "a triangle needs three of its object's vertices", error);
    } else if (word_is(tag.name, "instance")) {
      const Part *inner = part_of(amf, tag, "objectid");
      Vec3 shift = read_vector(tag, "deltax", "deltay", "deltaz", 0);
      Vec3 angles = read_vector(tag, "rx", "ry", "rz", 0);
      if (!inner->definition || !isfinite(length(shift) + length(angles)))
        return refuse_tag(amf, tag, "the instance has a bad number, or names no object", error);
      if (inner->triangles)
        TRY(add_part(amf, inner, pose_compose(pose, pose_of(shift, quat_of_angles(angles))), error));
    }
  }
  return OK;
}

/* The next part that no constellation places. */
static Tag next_shown(Amf *amf, const char *at) {
  for (Tag tag = next_tag(at); !word_is(tag.name, "/amf"); tag = next_tag(tag.end))
    if (starts_part(tag) && !mark_of(amf, tag, "id")->definition)
      return tag;
  return (Tag){0};
}

static Status read_parts(Amf *amf, Error *error) {
  int most_points = 0;
  TRY(survey(amf, &most_points, error));
  Part whole = {0};
  for (Tag tag = next_shown(amf, amf->input->bytes); tag.end; tag = next_shown(amf, tag.end))
    place_part(&whole, part_of(amf, tag, "id"), 1, amf->pool);
  TRY(check_parts(amf->input, &whole, error));
  *amf->surface = (Surface){0};
  POOL_TRY(amf->points, amf->pool, most_points, error);
  POOL_TRY(amf->surface->vertices, amf->pool, 3 * whole.triangles, error);
  POOL_TRY(amf->surface->triangles, amf->pool, whole.triangles, error);
  for (Tag tag = next_shown(amf, amf->input->bytes); tag.end; tag = next_shown(amf, tag.end))
    TRY(add_part(amf, part_of(amf, tag, "id"), identity_pose(), error));
  return OK;
}

Status read_amf(const Input *input, Pool *pool, Surface *surface, Error *error) {
  Amf amf = {input, pool, .surface = surface};
  Status status = read_parts(&amf, error);
  release_names(&amf.names);
  release_names(&amf.placed);
  return status;
}
