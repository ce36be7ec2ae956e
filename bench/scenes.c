#include "bench/scenes.h"

#include <stdlib.h>

#include "bench/bench.h"

static const char blade[] =
#include "jobs/blade.yaml.inc"
    ;
static const char plate[] =
#include "jobs/plate_on_dough.yaml.inc"
    ;
static const char box[] =
#include "jobs/box_on_sand.yaml.inc"
    ;
static const char gantry[] =
#include "jobs/gantry.yaml.inc"
    ;
static const char wheel[] =
#include "jobs/wheel.yaml.inc"
    ;
static const char slope[] =
#include "jobs/cloth_slope.yaml.inc"
    ;
static const char hammock[] =
#include "jobs/hammock.yaml.inc"
    ;
static const char long_bed[] =
#include "jobs/long_bed.yaml.inc"
    ;
static const char round_plate[] =
#include "jobs/validation/t1_plate.yaml.inc"
    ;
static const char drape[] =
#include "jobs/drape.yaml.inc"
    ;

/* 64 grains for 20 steps, to show the overhead of each world. */
static const char small[] =
    "duration: 0.002\n"
    "sample_period: 0.001\n"
    "grid: {voxel: 0.005}\n"
    "vars: {count: 100}\n"
    "materials: {sand: {preset: sand_silica_dry}}\n"
    "fills: {heap: {material: sand, shape: box, size: [0.01, 0.01, 0.01], position: [0, 0, 0.005]}}\n"
    "bodies: {ground: {shape: plane}}\n"
    "sweep:\n"
    "  product:\n"
    "    slope: {from: 0, to: 30, count: 100}\n"
    "    materials.sand.friction_angle: {from: 25, to: 40, count: =count/100}\n";

/* 128,000 grains */
static const char leo[] =
    "duration: 0.5\n"
    "sample_period: 0.01\n"
    "grid: {voxel: 0.01}\n"
    "vars: {spin: 180}\n"
    "materials: {sand: {preset: sand_silica_dry}}\n"
    "fills: {bed: {material: sand, shape: box, size: [0.64, 0.5, 0.05], position: [0.05, 0, 0.025]}}\n"
    "bodies: {bin: {shape: open_box, size: [0.64, 0.5, 0.06], wall: 0.03, position: [0.05, 0, 0]}}\n"
    "robots:\n"
    "  leo:\n"
    "    file: leo_description/urdf/leo.urdf\n"
    "    base: free\n"
    "    position: [0, 0, 0.05]\n"
    "    joints:\n"
    "      {wheel_FL_joint: &driven {motor: {speed: =spin}}, wheel_FR_joint: *driven,\n"
    "       wheel_RL_joint: *driven, wheel_RR_joint: *driven}\n"
    "sweep:\n"
    "  product:\n"
    "    vars.spin: {from: 60, to: 210, count: 16}\n"
    "    materials.sand.friction_angle: {from: 30, to: 37, count: 8}\n";

/* Each arm swings to a pose of its own, over a floor. */
static const char panda[] =
    "duration: 1\n"
    "sample_period: 0.05\n"
    "vars: {turn: 0, lean: 0}\n"
    "bodies: {floor: {shape: plane}}\n"
    "robots:\n"
    "  arm:\n"
    "    file: example-robot-data/robots/panda_description/urdf/panda.urdf\n"
    "    joints:\n"
    "      panda_joint1: {servo: {target: [[0, 0], [1, =turn]], stiffness: 600, damping: 50}}\n"
    "      panda_joint2: {servo: {target: [[0, 0], [1, =lean]], stiffness: 600, damping: 50}}\n"
    "      panda_joint3: &held {servo: {target: 0, stiffness: 200, damping: 10}}\n"
    "      panda_joint4: {start: -90, servo: {target: -90, stiffness: 600, damping: 50}}\n"
    "      panda_joint5: *held\n"
    "      panda_joint6: {start: 90, servo: {target: 90, stiffness: 200, damping: 10}}\n"
    "      panda_joint7: *held\n"
    "      panda_finger_joint1: {motor: {speed: 0.03}}\n"
    "sweep:\n"
    "  product:\n"
    "    vars.turn: {from: -90, to: 90, count: 64}\n"
    "    vars.lean: {from: -30, to: 30, count: 64}\n";

/* The blade's speeds and friction angles, over their ranges in the job. */
#define BLADE_SWEEP(speeds, angles)                                                              \
  "sweep.product={bodies.blade.drive.0.velocity.0: {from: 0.05, to: 0.205, count: " #speeds "}," \
  " materials.sand.friction_angle: {from: 25, to: 40.5, count: " #angles "}}"
#define SOIL_SWEEP                                                                      \
  "sweep.product={bodies.blade.drive.0.velocity.0: {from: 0.05, to: 0.205, count: 32}," \
  " materials.sand.void_ratio: {from: 0.7, to: 1, count: 32}}"
#define COPIES "sweep.copies=256"
#define LARGE "cloths.sheet.vertices=[33, 33]"
#define WIDE_DRAPE(side, spacing)                                                                          \
  {                                                                                                        \
    "cloths.sheet={preset: cotton, vertices: [" #side ", " #side "], spacing: " #spacing                   \
    ", position: [0, 0, 0.202]}",                                                                          \
        "bodies.ball={shape: sphere, radius: 0.1, position: [0, 0, 0.1]}", "duration=1", "frames.period=1" \
  }
#define NO_SELF_CONTACT "cloths.sheet.self_contact=false"

enum {
  EXAMPLE = BY_DEFAULT | IN_TABLE | TAKES_WORLDS,
  GPU_ROW = BY_DEFAULT | IN_TABLE | NEEDS_GPU | WARMS_UP,
  SHEET = BY_DEFAULT | IN_CLOTH_SET | WARMS_UP,
};

const BenchScene bench_scenes[] = {
    {"blade",
     bench_row,
     EXAMPLE,
     blade,
     {.world_seconds = 70, .grain_steps = 1.2e10, .gibibytes = 2, .writing = 0.05}},
    {"plate", bench_row, EXAMPLE, plate, {.blade_share = 0.7}},
    {"box", bench_row, EXAMPLE, box, {.blade_share = 0.7}},
    {"gantry", bench_row, EXAMPLE, gantry, {.blade_share = 0.7}},
    {"mesh-wheel",
     bench_row,
     EXAMPLE,
     wheel,
     {.blade_share = 0.75},
     {"bodies.wheel.parts=[{shape: mesh, file: wheel.obj}]"}},
    /* The wheel is 30 mm wide. */
    {"wheel-walls",
     bench_row,
     EXAMPLE,
     wheel,
     {.blade_share = 0.6},
     {"bodies.wheel.parts=[{shape: mesh, file: wheel.obj}]", "bodies.bin.size=[0.3, 0.031, 0.1]",
      "fills.bed.size=[0.3, 0.031, 0.03]"}},
    {"leo", bench_row, EXAMPLE | NEEDS_ROBOTS, leo, {.blade_share = 0.6}},
    {"panda", bench_sheets, BY_DEFAULT | IN_TABLE | NEEDS_ROBOTS | WARMS_UP, panda, .shard_size = 512},
    {"soil-blade",
     bench_row,
     EXAMPLE,
     blade,
     {.blade_share = 0.5},
     {"materials.sand={preset: karlsruhe_fine_sand, void_ratio: 0.85}", SOIL_SWEEP, "duration=0.2"}},
    {"stiff-blade",
     bench_row,
     EXAMPLE,
     blade,
     {.world_seconds = 30},
     {"materials.sand.youngs_modulus=5e7", "materials.sand.modulus_cap=200"}},
    /* T1's plate, at the coarsest voxel that is within 10% of its limit, in two minutes */
    {"answers",
     bench_row,
     NEEDS_GPU,
     round_plate,
     {.world_seconds = 1024 * 0.24 / 120},
     {"vars.voxel=0.002",
      "sweep={product: {materials.sand.friction_angle: {from: 25, to: 40.5, count: 1024}}}"}},
    {"sleep", bench_sleep, NEEDS_GPU, long_bed,
     .overrides = {"vars.length=1.6", "duration=3", "sweep.copies=12"}},
    {"blade-64", bench_row, GPU_ROW, blade, {.stepping = 40}, {BLADE_SWEEP(8, 8)}},
    {"blade-1", bench_row, GPU_ROW, blade, {.stepping = 2, .first_step = 1}, {"sweep={}"}},
    {"blade-16384",
     bench_row,
     NEEDS_GPU | AFTER_BLADE,
     blade,
     {.blade_share = 0.95, .blade_memory = 1.05},
     {BLADE_SWEEP(128, 128)}},
    /* 20 million grains for 6,400 steps, in which the blade goes 11 mm into the slab */
    {"large",
     bench_row,
     GPU_ROW,
     blade,
     {.grain_steps = 1e10, .bytes_per_grain = 150},
     {"sweep={}", "grid.voxel=0.000465", "duration=0.06", "bodies.blade.drive.0.velocity.0=0.2"}},
    {"7x7", bench_sheets, SHEET | IN_TABLE, slope, {.stepping = 25000}, {COPIES, NO_SELF_CONTACT}, 1024},
    {"33x33",
     bench_sheets,
     SHEET | IN_TABLE,
     slope,
     {.stepping = 1100},
     {COPIES, LARGE, NO_SELF_CONTACT},
     512},
    {"7x7-self", bench_sheets, SHEET, slope, .overrides = {COPIES}, 1024},
    {"33x33-self", bench_sheets, SHEET, slope, .overrides = {COPIES, LARGE}, 512},
    {"drape", bench_drape, BY_DEFAULT, drape,
     .overrides =
         {"cloths.sheet={preset: cotton, vertices: [100, 100], spacing: 0.005, position: [0, 0, 0.202]}",
          "bodies.ball={shape: sphere, radius: 0.1, position: [0, 0, 0.1]}", "duration=0.04",
          "frames.period=0.04"}},
    /* 10 ms and 40 ms for each step of 4 ms. They are long, so they run only by name or in the set `all`. */
    {"drape-10k", bench_sheets, NEEDS_GPU, drape, {.stepping = 0.4}, WIDE_DRAPE(100, 0.005), 1},
    {"drape-250k", bench_sheets, NEEDS_GPU, drape, {.stepping = 0.1}, WIDE_DRAPE(500, 0.001), 1},
    {"hammocks",
     bench_row,
     GPU_ROW | AFTER_BLADE,
     hammock,
     {.blade_share = 0.34},
     {"sweep={product: {cloths.sheet.stretch: {from: 100, to: 1600, count: 1024}}}"}},
    {"cpu", bench_cpu, BY_DEFAULT, blade},
    {"scale", bench_scale, BY_DEFAULT, small},
    {"plan", bench_plan, BY_DEFAULT, blade, .overrides = {BLADE_SWEEP(1000, 1000)}},
    /* A world's cost grows with the square root of its modulus. The costliest come last, which is the worst
     * order. */
    {"balance", bench_balance, BY_DEFAULT | NEEDS_RANKS, small,
     .overrides =
         {"duration=0.02", "fills.heap.size=[0.05, 0.04, 0.01]",
          "sweep.product={materials.sand.youngs_modulus: {from: 1e6, to: 1e8, log: true, count: =count}}"}},
    /* The blade's datasets and its 51 samples, from 8 grains and 50 steps */
    {"projection", bench_projection, BY_DEFAULT | NEEDS_RANKS | NEEDS_RATE, blade,
     .overrides = {BLADE_SWEEP(128, 64), "fills.slab.size=[0.005, 0.005, 0.005]", "duration=0.005",
                   "sample_period=0.0001"}},
    {0},
};

const char *robots_folder(void) {
  const char *folder = getenv("SANDLOT_ROBOTS");
  return folder && *folder ? folder : NULL;
}

BenchScene scene_with(const BenchScene *scene, const char *override) {
  BenchScene changed = *scene;
  const char **end = changed.overrides;
  while (*end)
    end++;
  *end = override;
  return changed;
}

/* The wheel of jobs/wheel.yaml, as an OBJ file of 8,064 triangles. */
static void write_wheel(FILE *out) {
  enum { GROUSERS = 12, SECTOR = 42, RING = GROUSERS * SECTOR, BANDS = 7 };
  fputs("v 0 -0.015 0\nv 0 0.015 0\n", out);
  for (int n = 0; n < (BANDS + 1) * RING; n++) {
    int ring = n / RING;
    int grouser = n % RING / SECTOR;
    int at = n % SECTOR; /* 0 and 1 are the grouser's tip */
    double radius = at < 2 ? 0.036 : 0.03;
    SinCos turn =
        sincos_degrees(30.0 * grouser + (at < 2 ? 2.4 * at - 1.2 : 1.43 + (at - 2) * 27.14 / (SECTOR - 3)));
    fprintf(out, "v %.7f %.7f %.7f\n", radius * turn.cosine, 0.03 * ring / BANDS - 0.015, radius * turn.sine);
  }
  for (int n = 0; n < RING; n++) {
    int a = 3 + n;
    int b = 3 + (n + 1) % RING;
    fprintf(out, "f 1 %d %d\nf 2 %d %d\n", a, b, b + BANDS * RING, a + BANDS * RING);
    for (int band = 0; band < BANDS; band++, a += RING, b += RING)
      fprintf(out, "f %d %d %d %d\n", a, a + RING, b + RING, b);
  }
}

Status load_bench_scene(const BenchScene *scene, Overrides given, Pool *pool, Job *job, Error *error) {
  char *mesh = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&mesh, &size);
  write_wheel(out);
  fclose(out);
  Inputs *inputs =
      inputs_open(scene->traits & NEEDS_ROBOTS ? pool_print(pool, "%s/", robots_folder()) : NULL);
  inputs_add(inputs, "wheel.obj", mesh, size);
  free(mesh);
  const char **items = POOL_NEW(pool, const char *, COUNT_OF(scene->overrides) + given.count);
  int count = 0;
  for (; scene->overrides[count]; count++)
    items[count] = scene->overrides[count];
  for (int i = 0; i < given.count; i++)
    items[count++] = given.items[i];
  return job_parse(job, scene->name, scene->job, strlen(scene->job), (Overrides){items, count}, inputs,
                   error);
}
