/* Checks a range of worlds without simulating them, and notes what the file and the shards must hold. */
#pragma once

#include "io/job/job.h"

/* What a body is in some world, which decides its datasets. */
typedef enum { ANY_BODY, HAS_SHAPE, MAY_SINK, HAS_MASS, HAS_JOINT, ON_SLIDE, ON_HINGE, TRAITS } Trait;

/* Each is the largest over the worlds, so those of several ranges combine by their maximum. */
typedef struct {
  int64_t bytes;                                /* of one world on a back end */
  int64_t step_cost;                            /* of one world, in grain-steps */
  int64_t has_matter;                           /* 1 with a fill or a cloth */
  int64_t frame_points[MAX_FILLS + MAX_CLOTHS]; /* of each fill and cloth, in worlds with frames */
  int64_t frame_triangles[MAX_CLOTHS];
  int64_t traits[MAX_BODIES][TRAITS];
  int64_t text_widths[MAX_MAP_KEYS]; /* of each parameter */
} Extremes;

/* Raises the extremes, and sets what each world costs, in grain-steps. `costs` has a place for every world of
 * the job. */
Status survey_worlds(const Job *job, int first, int count, Extremes *extremes, float *costs, Error *error);
