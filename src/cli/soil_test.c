/* Prints a laboratory test of one of a job's materials as CSV. */
#include <strings.h>

#include "cli/commands.h"
#include "io/job/decode.h"
#include "io/job/number.h"

enum { TRIAXIAL = 1 << SOIL_TRIAXIAL, OEDOMETER = 1 << SOIL_OEDOMETER, SHEAR = 1 << SOIL_SHEAR };

#define AT(field) offsetof(SoilReading, field)
static const struct {
  const char *name;
  size_t offset;
  int tests;
} columns[] = {
    {"axial_strain", AT(axial_strain), TRIAXIAL | OEDOMETER},
    {"shear_strain", AT(shear_strain), SHEAR},
    {"volume_strain", AT(volume_strain), TRIAXIAL | OEDOMETER | SHEAR},
    {"deviator_Pa", AT(deviator), TRIAXIAL | OEDOMETER | SHEAR},
    {"mean_stress_Pa", AT(mean_stress), TRIAXIAL | OEDOMETER | SHEAR},
    {"axial_stress_Pa", AT(axial_stress), TRIAXIAL | OEDOMETER},
    {"radial_stress_Pa", AT(radial_stress), TRIAXIAL | OEDOMETER},
    {"normal_stress_Pa", AT(axial_stress), SHEAR},
    {"shear_stress_Pa", AT(shear_stress), SHEAR},
    {"pore_pressure_Pa", AT(pore_pressure), TRIAXIAL | SHEAR},
    {"friction_deg", AT(friction), TRIAXIAL | SHEAR},
    {"void_ratio", AT(void_ratio), TRIAXIAL | OEDOMETER | SHEAR},
};

/* The header, if there is no `reading`. A `world` under 0 has no column. */
static void print_row(const SoilTest *test, int world, const SoilReading *reading, bool has_void_ratio) {
  const char *separator = world < 0 ? "" : ",";
  if (world >= 0 && reading)
    printf("%d", world);
  else if (world >= 0)
    fputs("world", stdout);
  for (int c = 0; c < COUNT_OF(columns); c++) {
    if (!(columns[c].tests >> test->kind & 1) || (columns[c].offset == AT(void_ratio) && !has_void_ratio))
      continue;
    fputs(separator, stdout);
    separator = ",";
    if (reading)
      printf("%.7g", *(const double *)((const char *)reading + columns[c].offset) + 0.0);
    else
      fputs(columns[c].name, stdout);
  }
  putchar('\n');
}

/* A `world` under 0 is the job as it is written, without its sweep. */
static Status test_world(const Job *job, const Options *options, double depth, int world, SoilRecord *record,
                         Pool *pool, Error *error) {
  Spec *spec = NULL;
  TRY(world < 0 ? decode_spec(pool, job->inputs, job->root, &spec, error)
                : job_world(job, world, pool, &spec, error));
  int index = 0;
  if (options->material)
    TRY(FIND_NAMED(&spec->entry, "materials", options->material, "material", spec->materials, &index, error));
  else if (spec->materials.count != 1)
    return FAIL_IN(error, &spec->entry, "materials", "the job has %d; %s", spec->materials.count,
                   spec->materials.count ? "choose one with --material" : "add one to test");
  const MaterialSpec *material = &spec->materials.items[index];
  MaterialSpec deep = *material;
  if (material->at_depth)
    TRY(material->at_depth(material, depth, pool, &deep, error));
  TRY(run_soil_test(&deep, &options->soil_test, record, error));
  for (int r = 0; r < record->count; r++)
    if (record->readings[r].void_ratio < 0)
      return FAIL_IN(error, &deep.entry, NULL,
                     "%.3g Pa closes all its voids; raise its youngs_modulus, or lower the --pressure",
                     record->readings[r].mean_stress);
  return OK;
}

enum { MAX_TESTED_WORLDS = 4096 };

/* Nothing is printed until every test has run. */
static Status test_worlds(const Job *job, const Options *options, double depth, Pool *pool, Error *error) {
  bool *marks = POOL_NEW(pool, bool, job->sweep.world_count);
  Error cause;
  if (options->run.worlds &&
      parse_world_list(options->run.worlds, job->sweep.world_count, marks, &cause) != OK)
    return FAIL(error, BAD_INPUT, "--worlds: %s", cause.text);
  int worlds[MAX_TESTED_WORLDS] = {-1};
  int count = !options->run.worlds;
  for (int world = 0; world < job->sweep.world_count; world++) {
    if (marks[world] && count == MAX_TESTED_WORLDS)
      return FAIL(error, BAD_INPUT, "--worlds: a soil test takes at most %d", MAX_TESTED_WORLDS);
    if (marks[world])
      worlds[count++] = world;
  }
  SoilRecord *records = POOL_NEW(pool, SoilRecord, count);
  bool has_void_ratio = false;
  for (int i = 0; i < count; i++) {
    const Status status = test_world(job, options, depth, worlds[i], &records[i], pool, error);
    if (status != OK && worlds[i] >= 0)
      job_blame_world(job, worlds[i], error);
    TRY(status);
    has_void_ratio |= !isnan(records[i].readings[0].void_ratio);
  }
  print_row(&options->soil_test, worlds[0], NULL, has_void_ratio);
  for (int i = 0; i < count; i++)
    for (int r = 0; r < records[i].count; r++)
      print_row(&options->soil_test, worlds[i], &records[i].readings[r], has_void_ratio);
  if (fflush(stdout) != 0 || ferror(stdout))
    return FAIL(error, MACHINE_FAULT, "cannot write the standard output");
  return OK;
}

static const char *written_depth(const char *override) {
  return strncasecmp(override, "vars.", 5) == 0 && strncmp(override + 5, "depth=", 6) == 0 ? override + 11
                                                                                           : NULL;
}

/* A file of materials alone will do, so it need not have the `duration` that a run needs. Nor need it have a
 * var `depth` for --set to give one; that value goes to `depth`. */
static Status load_materials(Job *job, const Options *options, double *depth, Pool *pool, Error *error) {
  const Status status = job_load(job, options->operand, options->overrides, error);
  if (status == OK || !job->root || job->root->kind != NODE_MAP)
    return status;
  const bool has_var = map_find(map_find(job->root, "vars", true), "depth", false);
  const char **items = POOL_NEW(pool, const char *, options->overrides.count + 1);
  int count = 0;
  if (!map_find(job->root, "duration", true))
    items[count++] = "duration=1";
  for (int i = 0; i < options->overrides.count; i++) {
    const char *override = options->overrides.items[i];
    if (has_var || !written_depth(override))
      items[count++] = override;
    else if (!parse_number(written_depth(override), depth) || *depth < 0)
      return FAIL(error, BAD_INPUT, "--set %.200s: expected a depth in metres, of 0 or more", override);
  }
  job_release(job);
  return job_load(job, options->operand, (Overrides){items, count}, error);
}

Status command_soil_test(const Options *options, Error *error) {
  Job job;
  Pool pool = {0};
  double depth = 0;
  Status status = load_materials(&job, options, &depth, &pool, error);
  if (status == OK)
    status = test_worlds(&job, options, depth, &pool, error);
  job_release(&job);
  pool_release(&pool);
  return status;
}
