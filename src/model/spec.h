/* The description of one world, independent of any file format. Units are SI, with angles in degrees. NaN
 * marks a number that was not given. io/job/keys*.c give each value's meaning, range and default. */
#pragma once

#include "model/cloth_spec.h"
#include "model/fill_spec.h"
#include "model/material_spec.h"

typedef struct {
  const double *values; /* (count, width) each row starts with its time */
  int count, width;
} Series;

enum { POSITION_WIDTH = 4, POSE_WIDTH = 8 }; /* columns: time, x, y, z; a pose adds qw, qx, qy, qz */

typedef struct {
  ShapeSpec shape;
  const char *body;
  int is_in_body_frame;
} RegionSpec;

/* An item of a list of names. */
typedef struct {
  Entry entry;
  const char *name;
} NameSpec;

typedef struct {
  Entry entry;
  double until;
  Vec3 velocity, spin;
} SegmentSpec;

typedef struct {
  Entry entry;
  const char *table;
  Series poses; /* what that file holds */
  LIST_OF(SegmentSpec) segments;
} DriveSpec;

/* A servo or a motor. */
typedef struct {
  Entry entry;
  Series command;
  double stiffness, damping, max_force;
} ActuatorSpec;

typedef struct {
  Entry entry;
  const char *joint; /* the body whose joint leads */
  double ratio, offset;
} MimicSpec;

typedef struct {
  Entry entry;
  int type; /* a JointKind */
  const char *parent;
  Vec3 axis, anchor;
  double start, limits[2], damping, friction;
  Series force;
  MimicSpec mimic;
  ActuatorSpec servo, motor;
} JointSpec;

typedef struct {
  ShapeSpec shape;
  double friction, adhesion, from, until;
  const char *support, *bed;
  DriveSpec drive;
  double mass, density;
  Vec3 inertia, inertia_products; /* adjacent, since a whole tensor sets both */
  Vec3 centre_of_mass, velocity, spin;
  Series force[3], torque[3];
  JointSpec joint;
  LIST_OF(NameSpec) ignores;
  int record_contacts; /* in a job of few bodies, it is set for all */
  const char *robot;   /* the name of the robot that it is a link of, or NULL */
  bool ignores_robot;  /* whether it passes through that robot's other links */
} BodySpec;

static inline bool is_link_spec(const BodySpec *body) {
  return !isnan(body->mass) || !isnan(body->density) || body->joint.entry.source;
}

/* Whether both are links of one robot without `self_collision`. */
static inline bool pass_through(const BodySpec *a, const BodySpec *b) {
  return a->ignores_robot && a->robot == b->robot;
}

/* Whether the contacts between two bodies have datasets. */
static inline bool is_recorded(const BodySpec *a, const BodySpec *b) {
  return (a->record_contacts || b->record_contacts) && !pass_through(a, b);
}

typedef struct {
  Entry entry;
  int axis;
} AxisSpec;

typedef struct {
  Entry entry;
  double voxel, grains_per_voxel;
  int sleep;
  Vec3 min, max;
  LIST_OF(AxisSpec) periodic;
} GridSpec;

static inline bool wraps_along(const GridSpec *grid, int axis) {
  for (int i = 0; i < grid->periodic.count; i++)
    if (grid->periodic.items[i].axis == axis)
      return true;
  return false;
}

typedef struct {
  Entry entry;
  double depth, escaped, feature, residual;
} ChecksSpec;

typedef struct {
  Entry entry;
  double duration, sample_period, step, settle, slope, seed;
  Vec3 gravity, offset;
  GridSpec grid;
  ChecksSpec checks;

  LIST_OF(MaterialSpec) materials;
  LIST_OF(FillSpec) fills;
  LIST_OF(BodySpec) bodies;
  LIST_OF(RegionSpec) regions;
  LIST_OF(ClothSpec) cloths;
  SolverSpec cloth_solver;
} Spec;

/* Replaces each NaN component. */
static inline Vec3 given_or(Vec3 given, Vec3 otherwise) {
  return vec3(isnan(given.x) ? otherwise.x : given.x, isnan(given.y) ? otherwise.y : given.y,
              isnan(given.z) ? otherwise.z : given.z);
}
