#include "io/job/keys.h"

#include <strings.h>

#include "base/spelling.h"
#include "io/job/key_rows.h"

const char *const truths[] = {"false", "true", NULL};

static const char *const axes[] = {"x", "y", "z", NULL};
static const Key axis_rows[] = {
    {"axis", KEY_CHOICE, offsetof(AxisSpec, axis), "", "Its name is written alone.", REQUIRED,
     .choices = axes},
    {0},
};
static const KeyTable axis_keys = {"A periodic axis", sizeof(AxisSpec), axis_rows, .is_bare = true};

#define AT(field) offsetof(GridSpec, field)
static const Key grid_rows[] = {
    {"voxel", KEY_NUMBER, AT(voxel), "m", "The distance between nodes.", REQUIRED, .initial = NAN,
     .low = 1e-7, .high = 1e3},
    {"min", KEY_VECTOR, AT(min), "m", "The first node; by default, well clear of the scene.", .initial = NAN,
     WITHIN(FAR)},
    {"max", KEY_VECTOR, AT(max), "m", "The far corner, likewise. Grains that leave are removed and counted.",
     .initial = NAN, WITHIN(FAR)},
    {"periodic", KEY_LIST, AT(periodic), "",
     "The axes that wrap round, from `min` to `max`; by default, those are the fills' ends.",
     .table = &axis_keys},
    {"grains_per_voxel", KEY_NUMBER, AT(grains_per_voxel), "",
     "4, 8 or 27. A fill that pours has 8, and a saved one its own.", .initial = 8, .low = 4, .high = 27},
    {"sleep", KEY_CHOICE, AT(sleep), "", "Grains at rest, far from all that moves, are not stepped.",
     .choices = truths},
    {0},
};
#undef AT
static const KeyTable grid_keys = {"The grid", sizeof(GridSpec), grid_rows};

#define AT(field) offsetof(ChecksSpec, field)
static const Key checks_rows[] = {
    {"depth", KEY_NUMBER, AT(depth), "m",
     "A world is `sunk` if a grain's or a vertex's centre gets further inside a body. By default 1 mm, or "
     "with fills a fifth of a voxel if that is less.",
     .initial = NAN, .high = FAR},
    {"escaped", KEY_NUMBER, AT(escaped), "",
     "A world is `escaped` if a larger fraction of its grains leaves the grid.", .high = 1},
    {"feature", KEY_NUMBER, AT(feature), "",
     "A world is `unresolved` if grains meet a body or an opening that is fewer voxels across, or if an "
     "elastic fill is too fine; 0 waives it. By default 1.5 for a body or a fill, and 5 for an opening.",
     .initial = NAN, .high = 16},
    {"residual", KEY_NUMBER, AT(residual), "",
     "A world is `unresolved` if a solve of its bodies ends with a larger relative error, or if its cloth's "
     "`residual` stays larger.",
     ABOVE_LOW, .initial = 0.01, .high = 1e30},
    {0},
};
#undef AT
static const KeyTable checks_keys = {"The checks", sizeof(ChecksSpec), checks_rows};

#define AT(field) offsetof(FramesSpec, field)
static const Key frames_rows[] = {
    {"period", KEY_NUMBER, AT(period), "s", "A multiple of `sample_period`, which is the default.", ABOVE_LOW,
     POSITIVE(LONG)},
    {"worlds", KEY_NODE, AT(worlds), "",
     "A list of worlds and of ranges such as `0-7`, or `all`; by default, world 0."},
    {"state", KEY_CHOICE, AT(state), "", "Stores those worlds' last state, for a fill's `saved`.",
     .choices = truths},
    {"contacts", KEY_CHOICE, AT(contacts), "",
     "Stores the point, normal and force of each contact of a grain.", .choices = truths},
    {0},
};
#undef AT
static const KeyTable frames_keys = {"The frames", sizeof(FramesSpec), frames_rows};

#define AT(field) offsetof(Spec, field)
static const Key job_rows[] = {
    {"vars", KEY_VARS, offsetof(JobSpec, vars), "", "Numbers by name, for expressions such as `=height/2`.",
     .initial = NAN},
    {"duration", KEY_NUMBER, AT(duration), "s", "A multiple of `sample_period`.",
     REQUIRED | ABOVE_LOW | UNSWEPT, POSITIVE(LONG)},
    {"sample_period", KEY_NUMBER, AT(sample_period), "s",
     "Time between samples; by default, `duration` / 100.", ABOVE_LOW | UNSWEPT, POSITIVE(LONG)},
    {"step", KEY_NUMBER, AT(step), "s",
     "An upper bound on the step; by default, the stable step, or 0.004 for cloth.", ABOVE_LOW,
     POSITIVE(LONG)},
    {"settle", KEY_NUMBER, AT(settle), "s", "Time run before t = 0, damped and with all bodies held.",
     .high = LONG},
    {"seed", KEY_NUMBER, AT(seed), "", "For `jitter`.", WHOLE, .high = 9e15},
    {"gravity", KEY_GRAVITY, AT(gravity), "m s-2", "A magnitude along -z, or a vector.", .initial = 9.81,
     WITHIN(1e5)},
    {"slope", KEY_NUMBER, AT(slope), "degree", "Tilts gravity toward +x.", WITHIN(180)},
    {"offset", KEY_VECTOR, AT(offset), "m", "Added to every position.", WITHIN(FAR)},
    {"grid", KEY_RECORD, AT(grid), "", "Where grains may go, and how finely. Fills need it.",
     .table = &grid_keys},
    {"checks", KEY_RECORD, AT(checks), "", "When a world fails.", .table = &checks_keys},
    {"frames", KEY_RECORD, offsetof(JobSpec, frames), "",
     "Writes every grain's and vertex's state; without it, none is written.", UNSWEPT, .table = &frames_keys},
    {"materials", KEY_NAMED, AT(materials), "", "Materials, by name.", .table = &material_keys},
    {"fills", KEY_NAMED, AT(fills), "", "Shapes filled with grains, by name.", .table = &fill_keys},
    {"bodies", KEY_NAMED, AT(bodies), "", "Rigid bodies, by name.", .table = &body_keys},
    {"robots", KEY_NAMED, offsetof(JobSpec, robots), "", "Robots from URDF files, by name.",
     .table = &robot_keys},
    {"cloths", KEY_NAMED, AT(cloths), "", "Sheets and garments, by name.", .table = &cloth_keys},
    {"cloth_solver", KEY_RECORD, AT(cloth_solver), "", "How a step of cloth is solved.",
     .table = &solver_keys},
    {"regions", KEY_NAMED, AT(regions), "", "Shapes in which grains are counted, by name.",
     .table = &region_keys},
    {"sweep", KEY_NODE, offsetof(JobSpec, sweep), "", "Makes many worlds of the one described.", UNSWEPT},
    {0},
};
#undef AT
const KeyTable job_keys = {"The job", sizeof(JobSpec), job_rows};

int key_width(const Key *key) {
  return key->type == KEY_PAIR                                                             ? 2
         : key->type == KEY_VECTOR || key->type == KEY_GRAVITY || key->type == KEY_SIGNALS ? 3
                                                                                           : 0;
}

const Key *key_at(const KeyTable *table, int index) {
  const KeyTable *tables[] = {table->base, table};
  for (int t = !table->base; t < 2; t++)
    for (const Key *key = tables[t]->keys; key->name; key++)
      if (index-- == 0)
        return key;
  return NULL;
}

const Key *key_named(const KeyTable *table, const char *name) {
  for (const Key *key = table->keys; key->name; key++)
    if (strcasecmp(key->name, name) == 0)
      return key;
  return table->base ? key_named(table->base, name) : NULL;
}

void explain_unknown_key(const KeyTable *table, const char *name, Error *error) {
  Spelling spelling = {.given = name};
  const Key *key;
  for (int i = 0; (key = key_at(table, i)); i++)
    spelling_offer(&spelling, key->name);
  error_append(error, "unknown key '%.80s'", name);
  spelling_advise(&spelling, error);
}
