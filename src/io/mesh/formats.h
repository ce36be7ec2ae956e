/* What is done to a file of each format before Assimp sees it. Its triangles are counted, since Assimp takes
 * seconds and gigabytes to read a mesh that is then refused. A format whose valid spellings Assimp misreads
 * is written again in the plainest one, with the same digits in the same order. */
#pragma once

#include "io/mesh/read.h"

/* It may point the input at other bytes, in the pool. */
typedef Status Preparer(Input *input, Pool *pool, Error *error);

Preparer prepare_obj, prepare_stl, prepare_ply, prepare_gltf, prepare_collada, prepare_fbx, prepare_3ds;
Preparer prepare_zipped, prepare_3mf_model, prepare_x3d;

/* Gives a PLY file, since Assimp drops an OFF file's faces of over nine corners. */
Preparer prepare_off;

/* In place of Assimp, which leaves out the rotation of a block, and any block within another. */
Status read_dxf(const Input *input, Pool *pool, Surface *surface, Error *error);

/* In place of Assimp, which reads only an object's first volume, and misplaces a constellation's parts. */
Status read_amf(const Input *input, Pool *pool, Surface *surface, Error *error);

static inline Status check_triangles(const Input *input, double triangles, Error *error) {
  if (triangles > MAX_TRIANGLES)
    return FAIL(error, BAD_INPUT,
                "%.400s: at least %.9g triangles is over the limit of %d; simplify the mesh", input->path,
                triangles, MAX_TRIANGLES);
  return OK;
}

static inline Status refuse_line(const Input *input, int line, const char *cause, Error *error) {
  return FAIL(error, BAD_INPUT, "%.400s: it is broken: line %d: %s", input->path, line, cause);
}

static inline Status refuse_cut_short(const Input *input, Error *error) {
  return FAIL(error, BAD_INPUT, "%.400s: it is broken: it ends early", input->path);
}

static inline double polygon_triangles(double corners) { return corners > 2 ? corners - 2 : 0; }

static inline void replace_bytes(Input *input, const char *start, const char *end) {
  input->bytes = start;
  input->size = (size_t)(end - start);
}

/* Of a binary file, from its bytes in little-endian order. */
static inline uint32_t little_endian(const char *bytes, int size) {
  uint32_t value = 0;
  while (size--)
    value = value << 8 | (unsigned char)bytes[size];
  return value;
}
