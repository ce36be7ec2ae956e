#include "io/job/saved.h"

#include <stdlib.h>

#include "io/job/decode.h"
#include "io/job/key_rows.h"

#define LARGEST_GRAIN 1.0     /* voxels³ */
#define LARGEST_SWELLING 12.0 /* plastic volume strain */
#define MOST_WORDS 1024

_Static_assert(sizeof(SavedHead) == 96 && sizeof(SavedGrain) == 80, "result files hold these as bytes");

bool job_stores_state(const Job *job) {
  return job_spec_of(job->first)->frames.state && job->first->fills.count;
}

const char *saved_name(const FillSpec *fill, Pool *pool) {
  const SavedSpec *saved = &fill->saved;
  return saved->file ? pool_print(pool, "%s" PART_MARK "%d" FILL_MARK "%s", saved->file, (int)saved->world,
                                  saved->fill ? saved->fill : fill->shape.entry.name)
                     : NULL;
}

static size_t packed_bytes(const SavedHead *head) {
  return sizeof *head + (size_t)head->count * (sizeof(SavedGrain) + (size_t)head->words * sizeof(float));
}

static SavedBed bed_in(const char *bytes) {
  const SavedHead *head = (const SavedHead *)bytes;
  SavedGrain *grains = (SavedGrain *)(head + 1);
  return (SavedBed){*head, grains, (float *)(grains + head->count), empty_bounds(),
                    .material = bytes + packed_bytes(head)};
}

Status pack_saved_bed(const SavedBed *bed, Pool *pool, Input *input, Error *error) {
  SavedHead head = bed->head;
  for (int grain = 0; grain < bed->head.count; grain++)
    head.count -= isnan(bed->grains[grain].position.x) != 0;
  if (head.count == 0)
    return FAIL(error, BAD_INPUT, "%.400s: that fill ended without a grain in the grid", input->path);
  input->size = packed_bytes(&head) + strlen(bed->material);
  char *bytes = NULL;
  POOL_TRY(bytes, pool, input->size + 1, error);
  input->bytes = memcpy(bytes, &head, sizeof head);
  memcpy(bytes + packed_bytes(&head), bed->material, strlen(bed->material) + 1);
  const SavedBed packed = bed_in(bytes);
  for (int grain = 0, kept = 0; grain < bed->head.count; grain++)
    if (!isnan(bed->grains[grain].position.x)) {
      memcpy(packed.states + kept * head.words, bed->states + grain * head.words, head.words * sizeof(float));
      packed.grains[kept++] = bed->grains[grain];
    }
  return OK;
}

static bool is_sound(const SavedHead *head, size_t size) {
  return size >= sizeof *head && head->count > 0 && head->count <= MAX_GRAINS && head->words >= 0 &&
         head->words <= MOST_WORDS && size >= packed_bytes(head) && !head->model[MODEL_NAME_BYTES - 1] &&
         head->voxel > 0 && head->voxel < FAR && head->density > 0 && head->grain_volume > 0 &&
         head->grain_volume <= LARGEST_GRAIN * head->voxel * head->voxel * head->voxel &&
         isfinite(head->density + length(head->origin));
}

static bool has_sound_grain(const SavedBed *bed, int index) {
  const SavedGrain *grain = &bed->grains[index];
  double sum = length(widen(grain->velocity)) + length(widen(grain->stress)) +
               length(widen(grain->stress + 3)) + grain->overpacking + grain->gap + grain->plastic_strain +
               grain->depth;
  for (int word = 0; word < bed->head.words; word++)
    sum += bed->states[index * bed->head.words + word];
  return isfinite(sum) && grain->gap >= 0 && grain->depth >= 0 &&
         fabsf(grain->plastic_volume) < LARGEST_SWELLING && length(grain->position) < 2 * FAR;
}

/* Returns false if there are more than a fill can have. */
static bool list_depth(SavedBed *bed, float depth) {
  const int rank = depth_rank(bed, depth);
  if (depth == 0 || (rank < bed->depth_count && bed->depths[rank] == depth))
    return true;
  if (bed->depth_count == COUNT_OF(bed->depths))
    return false;
  memmove(bed->depths + rank + 1, bed->depths + rank, (size_t)(bed->depth_count++ - rank) * sizeof depth);
  bed->depths[rank] = depth;
  return true;
}

static Status parse_saved_bed(Inputs *inputs, const Input *input, Pool *pool, const void **result,
                              Error *error) {
  (void)inputs;
  if (!is_sound((const SavedHead *)input->bytes, input->size))
    return FAIL(error, BAD_INPUT, "%.400s: its saved state is damaged", input->path);
  SavedBed *bed = POOL_NEW(pool, SavedBed, 1);
  *bed = bed_in(input->bytes);
  *result = bed;
  for (int index = 0; index < bed->head.count; index++) {
    const SavedGrain *grain = &bed->grains[index];
    if (!has_sound_grain(bed, index) || !list_depth(bed, grain->depth))
      return FAIL(error, BAD_INPUT, "%.400s: its saved state is damaged: a grain's value is out of range",
                  input->path);
    bed->bounds = bounds_union(bed->bounds, bounds_of(grain->position, grain->position));
    bed->top_speed = fmax(bed->top_speed, length(widen(grain->velocity)));
  }
  return OK;
}

/* As node_text, but with its scalars in quotes, since an expression may have commas. */
static const char *map_text(const YamlNode *map, Pool *pool) {
  const char *text = "";
  for (int i = 0; map && i < map->count; i++) {
    const char *quote = map->members[i].value->kind == NODE_SCALAR ? "'" : "";
    char *value = node_text(map->members[i].value);
    text = pool_print(pool, "%s%s: %s%s%s, ", text, map->members[i].key->text, quote, value, quote);
    free(value);
  }
  return text;
}

const char *material_as_job(const Spec *spec, const char *fill, Pool *pool) {
  int f = 0;
  int m = 0;
  Error unused;
  if (FIND_NAMED(&spec->entry, "fills", fill, "fill", spec->fills, &f, &unused) != OK)
    return "";
  const FillSpec *own = &spec->fills.items[f];
  if (FIND_NAMED(&spec->entry, "materials", own->material, "material", spec->materials, &m, &unused) != OK)
    return "";
  const Entry *material = &spec->materials.items[m].entry; /* it may hang from an earlier job */
  const char *bonds = !isnan(own->friction)
                          ? pool_print(pool, ", fills: {saved: {friction: %.17g}}", own->friction)
                      : own->bonded ? ", fills: {saved: {bonded: true}}"
                                    : "";
  return pool_print(pool, "{duration: 1, vars: {%s}, materials: {saved: {%s}}%s}",
                    map_text(map_find(material->parent->parent->source, "vars", true), pool),
                    map_text(material->source, pool), bonds);
}

/* What material_as_job wrote for a saved fill, or NULL if it cannot be read. */
static const Spec *saved_job(const Job *job, const FillSpec *fill, Pool *pool) {
  const char *text = fill->saved.bed->material;
  const YamlNode *root = NULL;
  Spec *earlier = NULL;
  Error unused;
  if (document_parse(pool, (Origin){fill->saved.file}, text, strlen(text), &root, &unused) != OK || !root ||
      decode_spec(pool, job->inputs, root, &earlier, &unused) != OK || earlier->materials.count != 1)
    return NULL;
  return earlier;
}

/* `friction` and `bonded: true` exclude each other, so either replaces both. */
static void adopt_bonds(FillSpec *fill, const FillSpec *earlier) {
  if (!isnan(fill->friction) || fill->bonded)
    return;
  fill->friction = earlier->friction;
  fill->bonded = earlier->bonded && !has_key(&fill->shape.entry, "bonded");
}

static Status adopt_material(Spec *spec, FillSpec *fill, const Spec *earlier, Pool *pool, Error *error) {
  if (!earlier)
    return FAIL_IN(error, &fill->shape.entry, NULL, "missing key 'material'; that of %.200s cannot be read",
                   fill->saved.file);
  MaterialSpec *all = POOL_NEW(pool, MaterialSpec, spec->materials.count + 1);
  for (int m = 0; m < spec->materials.count; m++)
    all[m] = spec->materials.items[m];
  MaterialSpec *own = &all[spec->materials.count++];
  *own = *earlier->materials.items;
  own->entry.name = fill->material = pool_print(pool, "saved with %s", fill->shape.entry.name);
  spec->materials.items = all;
  return OK;
}

Status read_saved_bed(const Job *job, Spec *spec, FillSpec *fill, Pool *pool, Error *error) {
  ShapeSpec *shape = &fill->shape;
  if (!fill->saved.file && (shape->kind == UNCHOSEN || !fill->material))
    return FAIL_IN(error, &shape->entry, NULL, "missing key '%s'",
                   shape->kind == UNCHOSEN ? "shape" : "material");
  if (!fill->saved.file)
    return OK;
  const char *unfit = shape->kind != UNCHOSEN       ? "shape"
                      : length(shape->rotation) > 0 ? "rotation"
                      : fill->jitter > 0            ? "jitter"
                      : fill->from > 0              ? "from"
                      : is_poured(fill)             ? "pour"
                                                    : NULL;
  if (unfit)
    return FAIL_IN(error, &shape->entry, unfit, "a saved fill starts as it was saved, so it takes no '%s'",
                   unfit);
  const void *parsed = NULL;
  TRY(locate_error(inputs_parse(job->inputs, saved_name(fill, pool), parse_saved_bed, &parsed, error),
                   &fill->saved.entry, "file", error));
  const SavedBed *bed = fill->saved.bed = parsed;
  shape->kind = SHAPE_BOX;
  shape->size =
      add(subtract(bed->bounds.upper, bed->bounds.lower), splat(2 * GRAIN_RADIUS * bed->head.voxel));
  shape->position = add(shape->position, middle_of(bed));
  const Spec *earlier = saved_job(job, fill, pool);
  if (earlier && earlier->fills.count)
    adopt_bonds(fill, earlier->fills.items);
  return fill->material ? OK : adopt_material(spec, fill, earlier, pool, error);
}
