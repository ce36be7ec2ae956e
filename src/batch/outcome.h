/* A world's results, in SI units and job coordinates. io/results/fields.c gives each field's meaning. */
#pragma once

#include "kernels/coupling/frame.h"
#include "model/scene.h"

typedef struct {
  double status, step, steps, grains, windows, residual, modulus_share;
  double failure, failure_time, failure_body, failure_fill, failure_cloth, failure_other, failure_depth;
  Vec3 origin, period, gravity;
  uint64_t digest;
} WorldRow;

typedef struct {
  Vec3 position, velocity, spin;
  Quat orientation;
  double sinkage, slide, joint_position, joint_force, work;
  Vec3 contact_force;
} BodyRow;

typedef struct {
  double mass;
  Vec3 inertia, centre_of_mass;
  double friction;
} MassRow;

typedef struct {
  double mass, volume;
  Vec3 centroid;
} RegionRow;

typedef struct {
  Vec3 centroid, momentum, angular_momentum, lower, upper;
  double mass, kinetic_energy, count, volume, escaped, slide;
} FillRow;

typedef struct {
  Vec3 centroid, momentum, angular_momentum, lower, upper;
  double mass, kinetic_energy, count, slide, residual, max_stretch, self_crossed;
} ClothRow;

typedef struct {
  Vec3 force, torque;
  double load, count, depth, inside, crossed;
} ContactRow;

typedef struct {
  int world;   /* its number in the job; the caller sets it */
  int samples; /* fewer than the job's until it finishes, or if it diverged */
  WorldRow summary;
  BodyRow *bodies;      /* (samples, bodies) */
  FillRow *fills;       /* (samples, fills) */
  ClothRow *cloths;     /* (samples, cloths) */
  MassRow *masses;      /* (bodies) */
  RegionRow *regions;   /* (samples, regions, fills) */
  ContactRow *contacts; /* (samples, colliders, fills + cloths) */
  ContactRow *pairs;    /* (samples, pair_count) */
  int pair_count;       /* of bodies that are recorded; each pair counts twice, once in each order */
  /* (bodies, bodies) 1 + the index in `pairs` of the force on the first from the second, or 0. NULL without
   * pairs. */
  int *pair_rows;
} Outcome;

/* A grain's contacts in a frame. Those that are unused have a body of -1, and NaN. */
typedef struct {
  int32_t body[GRAIN_CONTACT_POINTS];
  float point[GRAIN_CONTACT_POINTS][3], normal[GRAIN_CONTACT_POINTS][3], force[GRAIN_CONTACT_POINTS][3];
} GrainContactsRow;

/* A grain or a vertex in a frame. It starts with the POINT_VALUES. Its position is relative to
 * WorldRow.origin. */
typedef struct {
  float position[3], velocity[3];
  float pressure, shear_stress, plastic_strain;
  const GrainContactsRow *contacts; /* NULL unless they are recorded */
} PointRow;

/* The world's samples must be in host memory. */
Status outcome_build(const Scene *scene, const World *world, Pool *pool, Outcome *outcome, Error *error);

PointUnits point_units(Units units);

/* All NaN if the grain had escaped by that sample. */
PointRow point_row(Units units, const FramePoint *point, int sample);

GrainContactsRow grain_contacts_row(Units units, const GrainContact points[GRAIN_CONTACT_POINTS], int step);
