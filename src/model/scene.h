/* Compiles a world's description (spec.h) into the solvers' models and initial states, and checks it. Lengths
 * are in voxels unless a unit is given. */
#pragma once

#include "kernels/world.h"
#include "model/body_setup.h"
#include "model/mesh/surface.h"
#include "model/spec.h"

enum { MAX_GRAINS = 1 << 28, MAX_STEPS = 100000000, MAX_BODIES = MAX_PARTS + MAX_LINKS };

/* The kernels' units, in SI. */
typedef struct {
  Vec3 origin;               /* m: the grid's lower corner, in job coordinates with the offset */
  double length, time, mass; /* a voxel, a step, and a bound on a grain's mass */
} Units;

/* The kernels' unit of force in N, or of torque in N m. */
static inline double effort_unit(Units units, bool torque) {
  return units.mass * units.length / (units.time * units.time) * (torque ? units.length : 1);
}

#define NOMINAL_VOLUME 0.125 /* voxels³: a voxel starts with about eight grains, by default */

/* The kernels' unit of stress in a grain of that volume, in Pa. */
static inline double stress_unit(Units units) {
  return units.mass / (NOMINAL_VOLUME * units.length * units.time * units.time);
}

/* A part, in a fill's frame. */
typedef struct {
  const Part *part;
  Frame frame;
  const Heightfield *terrain; /* that the part stands for, or NULL */
  double voxel;               /* m */
} PlacedShape;

typedef LIST_OF(PlacedShape) PlacedShapes;

/* How a fill pours; see arrivals.h. */
typedef struct {
  LIST_OF(Vec3) mouth; /* where grains enter, in the fill's frame and in the order of their turns */
  Vec3 direction;      /* in the fill's frame */
  double speed;        /* m/s */
  double interval;     /* s from one grain to the next */
  double period;       /* s: the longest from one entry to the next */
  double dilution;     /* the stream's volume over that of its grains */
  int count;           /* of the grains that enter within the duration */
} Pour;

/* What the host keeps of a fill. See free_space.h and sites.h. */
typedef struct {
  Solid solid;
  Pose pose;
  Bounds room; /* in its own frame: a box around its free space, which its lattice spans */
  PlacedShapes own, earlier, bodies; /* that bound that space; a box needs none of its own */
  PlacedShapes cloths;               /* those of the bodies that are cloths, however distant */
  double spacing;                    /* of its sites, before they are fitted to it */
  Vec3 cell;                         /* the sides of the lattice's cells */
  int sites[3];                      /* how many along each axis */
  double grain_volume;               /* voxels³; until scene_fill, an upper bound */
  double surface;                    /* the height of its surface at t = 0, for sinkage */
  const MaterialSpec *material;
  int first_stratum, stratum_count; /* see strata.h; there are none in a uniform fill */
  double stratum_height;
  int support; /* the body that its slide is measured on, or -1 for the world */
  Pour stream; /* if it is poured */
} FillSetup;

/* A row of MpmModel.fills. */
typedef struct {
  int fill;
  const MaterialSpec *material;
  double modulus; /* Young's, at the present step; see stiffening.h */
  double depth;   /* m, at which it has its material; 0 in the row of a fill itself */
} Stratum;

/* The initial volume of each of a fill's grains, in m³. */
static inline double starting_volume(Units units, const FillSetup *fill) {
  return units.length * units.length * units.length * fill->grain_volume;
}

typedef struct {
  Surface surface;
  int support; /* as in FillSetup */
} ClothSetup;

typedef struct {
  double period;         /* s */
  int count;             /* with the sample at t = 0 */
  int samples_per_frame; /* 0 without frames */
  bool with_contacts;    /* in those frames */
  int halvings;          /* of the planned step; see kernels/mpm/pace.h */
} Sampling;

typedef struct {
  const Spec *spec;
  Sampling sampling;
  Units units;
  World world; /* its arrays are in host memory; a NULL one stands for zeros */
  FillSetup *fills;
  LIST_OF(Stratum) strata;
  BodySetup *bodies;
  Solid *regions;
  ClothSetup *cloths;
  int64_t sites;         /* of all lattices: a bound on the grains */
  double stable_step;    /* s; see plan_step */
  double stiffness_step; /* s: the moduli are stable at this, which a light link makes longer than the step */
  const char *step_bound; /* the name of what set the step */
} Scene;

/* Checks the world, and builds everything but its grains. That is quick. */
Status scene_plan(const Spec *spec, Sampling sampling, Pool *pool, Scene *scene, Error *error);

/* Adds the grains, binned by tile; call it only once. They are allocated in `pool`, which may be released
 * once they are uploaded. */
Status scene_fill(Scene *scene, Pool *pool, Error *error);

/* Counts a fill's grains without binning them. */
Status scene_count_grains(const Scene *scene, int fill, int *count, Error *error);

/* A cloth's triangles, in units of its spacing or its scale. */
Status cloth_surface(const ClothSpec *cloth, Pool *pool, Surface *surface, Error *error);

/* In m/s², with the slope. */
static inline Vec3 gravity_of(const Spec *spec) {
  return rotate(quat_about(unit_axis(1), -spec->slope), spec->gravity);
}

/* Of the columns in which the surface of a bed is measured. */
static inline double column_width(const Scene *scene) {
  return scene->spec->grid.grains_per_voxel == 4 ? 1 : 0.5;
}

/* Valid after scene_fill. */
static inline int scene_grains(const Scene *scene) { return scene->world.mpm.model.grain_count; }

/* The count of a fill's grains, after scene_fill, or of a cloth's vertices. kernels/coupling/coupling.h
 * defines matter. */
static inline int scene_points(const Scene *scene, int matter) {
  int cloth = matter - scene->world.vbd.model.first_matter;
  return cloth < 0 ? scene->world.mpm.model.fills[matter].count : scene->world.vbd.model.cloths[cloth].count;
}

/* In seconds: the step before any halving. */
static inline double planned_step(const Scene *scene) {
  return ldexp(scene->units.time, scene->sampling.halvings);
}

static inline int scene_steps(const Scene *scene) {
  const CouplingModel *coupling = &scene->world.coupling.model;
  return coupling->settle_steps + (coupling->sample_count - 1) * coupling->steps_per_sample;
}

/* From job coordinates to the kernels', rounded to 2^-20 voxel. The rounding error that an `offset` causes is
 * far smaller than that, so a scene gives the same bits wherever it sits. */
static inline Vec3 grid_point(const Scene *scene, Vec3 position) {
  Vec3 p =
      scale(subtract(add(position, scene->spec->offset), scene->units.origin), 0x1p20 / scene->units.length);
  return add(scale(vec3(rint(p.x), rint(p.y), rint(p.z)), 0x1p-20), splat(0));
}
