/* A fill's state in SI units, to start other worlds from. io/results/state.c gives each field's meaning.
 * Result files hold a SavedHead and each SavedGrain as bytes among their inputs, so the layout of neither may
 * change. */
#pragma once

#include "model/sites.h"

enum { MODEL_NAME_BYTES = 32 };

typedef struct {
  char model[MODEL_NAME_BYTES];
  int64_t count, words; /* of grains, and of each one's material state */
  double voxel, grain_volume, density;
  Vec3 origin;
} SavedHead;

typedef struct {
  Vec3 position; /* NaN for a grain that is not in the grid */
  float velocity[3];
  float stress[6];
  float gap, plastic_volume, plastic_strain, overpacking;
  float depth; /* m; 0 if it has none */
} SavedGrain;

typedef struct SavedBed {
  SavedHead head;
  SavedGrain *grains;
  float *states; /* (count, words) */
  /* Only in a bed that a job starts from: */
  Bounds bounds;           /* of the grains' centres */
  double top_speed;        /* m/s */
  const char *material;    /* a job that has only its fill's material, `friction` and `bonded`; or empty */
  float depths[MAX_FILLS]; /* those of its grains, each once, from the least */
  int depth_count;
} SavedBed;

/* All of a fill's head but its `count`. */
SavedHead saved_head(const Scene *scene, int f);

/* The position and the velocity are in the kernels' units. */
SavedGrain save_grain(const Scene *scene, int stratum, Vec3 position, Vec3 velocity, const Strain *strain);

static inline Vec3 middle_of(const SavedBed *bed) { return mix(bed->bounds.lower, bed->bounds.upper, 0.5); }

/* In the fill's frame, in voxels. */
static inline Vec3 site_of(const SavedBed *bed, int grain) {
  return scale(subtract(bed->grains[grain].position, middle_of(bed)), 1 / bed->head.voxel);
}

/* How many of the bed's `depths` are less than this one. */
static inline int depth_rank(const SavedBed *bed, float depth) {
  int rank = 0;
  while (rank < bed->depth_count && bed->depths[rank] < depth)
    rank++;
  return rank;
}

/* A node of the bed's own grid at its lower corner, in metres from its middle. */
Vec3 node_under(const SavedBed *bed);

/* For plan_lattices: checks a saved fill against its world. */
Status plan_saved(Scene *scene, int f, Error *error);

/* The sites of the saved grains that bodies and other fills leave room for. */
Status seed_saved(const Scene *scene, int f, Sites *sites, Error *error);

/* Gives the grain at that index in the layout, and with that id, all but the position of the saved one.
 * It takes `stratum` only if it was saved without a depth. */
void restore_grain(const Scene *scene, int stratum, int saved, const Layout *layout, int grain, int id);
