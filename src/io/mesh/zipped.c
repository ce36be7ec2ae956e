/* Counts the triangles of the 3MF models and Collada files in a zip archive. Assimp unpacks it again. A
 * zipped AMF file is replaced by what it holds. */
#include <zip.h>

#include "io/mesh/formats.h"
#include "io/mesh/words.h"

enum { MAX_UNPACKED_BYTES = 256 << 20 };

static Status refuse_archive(const Input *input, const char *cause, Error *error) {
  return FAIL(error, BAD_INPUT, "%.400s: it is broken: %s", input->path, cause);
}

static Status unpack(const Input *input, zip_t *archive, const zip_stat_t *facts, Pool *pool, Input *member,
                     Error *error) {
  char *text = NULL;
  POOL_TRY(text, pool, facts->size + 1, error);
  zip_file_t *file = zip_fopen_index(archive, facts->index, 0);
  if (!file)
    return refuse_archive(input, zip_strerror(archive), error);
  Status status =
      zip_fread(file, text, facts->size) < 0 ? refuse_archive(input, zip_file_strerror(file), error) : OK;
  zip_fclose(file);
  TRY(status);
  *member = (Input){input->name, input->path, text, facts->size};
  return decode_mesh_text(member, pool, error);
}

static Status check_member(const Input *input, zip_t *archive, const zip_stat_t *facts, Pool *scratch,
                           Error *error) {
  bool is_collada = has_suffix(facts->name, ".dae");
  if (!is_collada && !has_suffix(facts->name, ".model"))
    return OK;
  Input member;
  TRY(unpack(input, archive, facts, scratch, &member, error));
  return (is_collada ? prepare_collada : prepare_3mf_model)(&member, scratch, error);
}

static Status check_members(Input *input, zip_t *archive, Pool *pool, Error *error) {
  zip_uint64_t room = MAX_UNPACKED_BYTES;
  zip_stat_t facts;
  for (zip_uint64_t i = 0; zip_stat_index(archive, i, 0, &facts) == 0; i++) {
    if (facts.size > room)
      return FAIL(error, BAD_INPUT, "%.400s: unpacked, it is over the limit of %d MiB; simplify the mesh",
                  input->path, MAX_UNPACKED_BYTES >> 20);
    if (has_suffix(input->name, ".amf"))
      return unpack(input, archive, &facts, pool, input, error);
    room -= facts.size;
    Pool scratch = {0};
    Status status = check_member(input, archive, &facts, &scratch, error);
    pool_release(&scratch);
    TRY(status);
  }
  return OK;
}

Status prepare_zipped(Input *input, Pool *pool, Error *error) {
  zip_error_t cause;
  zip_error_init(&cause);
  zip_source_t *source = zip_source_buffer_create(input->bytes, input->size, 0, &cause);
  zip_t *archive = source ? zip_open_from_source(source, ZIP_RDONLY, &cause) : NULL;
  Status status = archive ? check_members(input, archive, pool, error)
                          : refuse_archive(input, zip_error_strerror(&cause), error);
  if (archive)
    zip_discard(archive);
  else
    zip_source_free(source);
  zip_error_fini(&cause);
  return status;
}
