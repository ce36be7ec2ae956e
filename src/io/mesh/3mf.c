/* Counts the triangles of a 3MF model. It lists each <triangle> of an <object>, and places an object by its
 * `objectid`. */
#include "io/mesh/parts.h"
#include "io/mesh/tags.h"

static Status read_objects(const Input *input, PartNames *names, Part *build, Pool *pool, Error *error) {
  Part *open = build;
  for (Tag tag = next_tag(input->bytes); tag.end; tag = next_tag(tag.end)) {
    Word name = tag.name;
    if (word_is(name, "triangle")) {
      open->triangles++;
    } else if (word_is(name, "object")) {
      open = part_named(names, attribute(tag, "id"), pool);
    } else if (word_is(name, "build")) {
      open = build;
    } else if (word_is(name, "component") || word_is(name, "item")) {
      if (attribute(tag, "p:path").length) /* which Assimp would leave out */
        return FAIL(error, BAD_INPUT,
                    "%.400s: 3MF's production extension is not supported; export it as plain 3MF or STL",
                    input->path);
      place_part(open, part_named(names, attribute(tag, "objectid"), pool), 1, pool);
    }
  }
  return OK;
}

Status prepare_3mf_model(Input *input, Pool *pool, Error *error) {
  PartNames names = {0};
  Part build = {0};
  Status status = read_objects(input, &names, &build, pool, error);
  release_names(&names);
  return status == OK ? check_parts(input, &build, error) : status;
}
