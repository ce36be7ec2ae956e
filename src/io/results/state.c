#include "io/results/state.h"

#include <stdio.h>

#include "io/results/reader.h"

#define STATES "/frames/state"
#define HEAD(name) OF_WORLD, #name, offsetof(SavedHead, name)
#define GRAIN(name) OF_POINT, #name, offsetof(SavedGrain, name)

enum { STRESS_WIDTH = 6 };

/* The last two are not copied as the others are: one is text, and the other's width is the file's own. */
static const Field columns[STATE_COLUMNS] = {
    {GRAIN(position), 3, FLOAT64, "m", "position in job coordinates, without the offset"},
    {GRAIN(velocity), 3, FLOAT32, "m s-1", "velocity"},
    {GRAIN(stress), STRESS_WIDTH, FLOAT32, "Pa",
     "Cauchy stress, positive in tension: xx, yy, zz, xy, xz, yz"},
    {GRAIN(gap), 1, FLOAT32, "1", "logarithmic volume strain that must close before it carries pressure"},
    {GRAIN(plastic_volume), 1, FLOAT32, "1", "logarithmic plastic volume strain"},
    {GRAIN(plastic_strain), 1, FLOAT32, "1", "accumulated equivalent plastic shear strain"},
    {GRAIN(overpacking), 1, FLOAT32, "1", "extra dilatancy of a grain that lies too densely"},
    {OF_POINT, "starting_depth", offsetof(SavedGrain, depth), 1, FLOAT32, "m",
     "the `depth` whose values its material has; 0 if none varies"},
    {HEAD(voxel), 1, FLOAT64, "m", "distance between nodes"},
    {HEAD(origin), 3, FLOAT64, "m", "position of a node, without the offset"},
    {HEAD(grain_volume), 1, FLOAT64, "m3", "volume of each grain without strain"},
    {HEAD(density), 1, FLOAT64, "kg m-3", "density without strain"},
    {OF_WORLD, "model", 0, 1, FLAG, "1", "material model"},
    {OF_POINT, "material_state", 0, 1, FLOAT32, "1", "state variables of the material model"},
};

enum { DEPTH = 7, MODEL = STATE_COLUMNS - 2, MATERIAL_STATE };

bool has_states(const H5 *h5) { return H5Lexists(h5->file, STATES, H5P_DEFAULT) > 0; }

static void create_state(Creator *creator, int f, Dimension *components, Dimension *words) {
  const char *group =
      pool_print(&creator->pool, STATES "/%s", creator->job->first->fills.items[f].shape.entry.name);
  Dimension *points = create_bare_axis(creator, pool_print(&creator->pool, "%s/point", group), "grain number",
                                       (size_t)creator->extremes->frame_points[f]);
  for (int c = 0; c < STATE_COLUMNS; c++) {
    Field field = columns[c];
    const Dataset dataset = {&field, group, pool_print(&creator->pool, "%s/%s", group, field.name),
                             field.units};
    Dimension *last = c == MATERIAL_STATE ? words : field.width == STRESS_WIDTH ? components : NULL;
    field.width = last ? 1 : field.width;
    if (c == MODEL) {
      hid_t text = h5_string_type(MODEL_NAME_BYTES);
      Blueprint blueprint = {dataset.path, field.units, field.long_name, text};
      add_axis(&blueprint, creator->frame_world);
      h5_close(&creator->h5, create_blank_dataset(creator, &blueprint));
      h5_close(&creator->h5, text);
    } else if (c != MATERIAL_STATE || words) {
      create_field(
          creator, &dataset,
          (Dimension *[]){creator->frame_world, field.subject == OF_POINT ? points : NULL, last, NULL});
    }
  }
}

void create_states(Creator *creator) {
  Dimension *components =
      create_bare_axis(creator, "/frames/stress_component", "component of stress", STRESS_WIDTH);
  Dimension *words = MAX_STATE_WORDS > 0 ? create_bare_axis(creator, "/frames/state_variable",
                                                            "state variable", MAX_STATE_WORDS)
                                         : NULL;
  for (int f = 0; f < creator->job->first->fills.count; f++)
    create_state(creator, f, components, words);
}

StateGroup open_state(H5 *h5, const char *fill) {
  StateGroup group;
  for (int c = 0; c < STATE_COLUMNS; c++) {
    char path[256];
    snprintf(path, sizeof path, STATES "/%s/%s", fill, columns[c].name);
    const bool is_absent = (c == MATERIAL_STATE || c == DEPTH) && H5Lexists(h5->file, path, H5P_DEFAULT) <= 0;
    group.datasets[c] = is_absent ? H5I_INVALID_HID : h5_checked(h5, H5Dopen2(h5->file, path, H5P_DEFAULT));
  }
  return group;
}

void close_state(H5 *h5, const StateGroup *group) {
  for (int c = 0; c < STATE_COLUMNS; c++)
    h5_close(h5, group->datasets[c]);
}

/* A dataset's length along an axis; 0 without the dataset or the axis. */
static hsize_t length_of(H5 *h5, hid_t dataset, int axis) {
  hsize_t shape[H5S_MAX_RANK] = {0};
  if (dataset >= 0)
    h5_shape(h5, dataset, shape);
  return shape[axis];
}

/* Writes or reads one field of `count` records that lie `stride` bytes apart. */
static void move_column(H5 *h5, bool write, hid_t dataset, const Field *field, int row, char *records,
                        size_t stride, hsize_t count) {
  if (dataset < 0) /* an earlier release began the file */
    return;
  const hid_t type = field->storage == FLOAT64 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT;
  const hsize_t width = (hsize_t)field->width;
  const size_t bytes = H5Tget_size(type) * width;
  Pool scratch = {0};
  char *values = pool_try(&scratch, count, bytes);
  note_damage(h5, !values, "out of host memory");
  note_damage(h5, length_of(h5, dataset, 1 + (field->subject == OF_POINT) + (width > 1)) > 1,
              "a dataset has the wrong shape");
  for (size_t i = 0; values && write && i < count; i++)
    memcpy(values + i * bytes, records + i * stride + field->offset, bytes);
  h5_move_block(h5, write, dataset, type, (hsize_t[H5S_MAX_RANK]){(hsize_t)row},
                (hsize_t[H5S_MAX_RANK]){1, field->subject == OF_POINT ? count : width, width}, values);
  for (size_t i = 0; values && !write && i < count; i++)
    memcpy(records + i * stride + field->offset, values + i * bytes, bytes);
  pool_release(&scratch);
}

static void move_state(H5 *h5, bool write, const StateGroup *group, int row, SavedBed *bed) {
  const hsize_t count = LESSER((hsize_t)bed->head.count, length_of(h5, group->datasets[0], 1));
  const hsize_t start[H5S_MAX_RANK] = {(hsize_t)row};
  for (int c = 0; c < MODEL; c++)
    if (columns[c].subject == OF_POINT)
      move_column(h5, write, group->datasets[c], &columns[c], row, (char *)bed->grains, sizeof(SavedGrain),
                  count);
    else
      move_column(h5, write, group->datasets[c], &columns[c], row, (char *)&bed->head, 0, 1);
  hid_t text = h5_string_type(MODEL_NAME_BYTES);
  h5_move_block(h5, write, group->datasets[MODEL], text, start, (hsize_t[H5S_MAX_RANK]){1}, bed->head.model);
  h5_close(h5, text);
  if (bed->head.words)
    h5_move_block(h5, write, group->datasets[MATERIAL_STATE], H5T_NATIVE_FLOAT, start,
                  (hsize_t[H5S_MAX_RANK]){1, count, (hsize_t)bed->head.words}, bed->states);
}

void store_state(H5 *h5, const StateGroup *group, int row, const SavedBed *bed) {
  SavedBed copy = *bed;
  move_state(h5, true, group, row, &copy);
}

void load_state(H5 *h5, const char *fill, int row, Pool *pool, SavedBed *bed) {
  const StateGroup group = open_state(h5, fill);
  const hsize_t count = length_of(h5, group.datasets[0], 1);
  const hsize_t words = length_of(h5, group.datasets[MATERIAL_STATE], 2);
  *bed = (SavedBed){{.count = (int64_t)count, .words = (int64_t)words, .voxel = NAN}};
  note_damage(h5, count > MAX_GRAINS || words > MAX_MAP_KEYS, "a dataset has the wrong shape");
  if (!h5->failed) {
    bed->grains = pool_try(pool, count, sizeof *bed->grains);
    bed->states = pool_try(pool, count * words, sizeof *bed->states);
  }
  note_damage(h5, !bed->grains || !bed->states, "out of host memory");
  if (!h5->failed)
    move_state(h5, false, &group, row, bed);
  close_state(h5, &group);
}
