/* Fills that start from a saved state. The state is an input of the job: a part of a result file, whose bytes
 * are a SavedHead, its grains, their material states, and the text of its material. See PART_MARK. */
#pragma once

#include "io/job/job.h"
#include "model/saved_bed.h"

#define FILL_MARK "&fill=" /* follows the world's number in the part's name */

bool job_stores_state(const Job *job);

/* The name of the fill's input, or NULL if it is not saved. */
const char *saved_name(const FillSpec *fill, Pool *pool);

/* Reads a saved fill's grains, and makes its shape a box around them. If it names no material, its own is
 * added to the world's. So it keeps its `friction` or `bonded`. Any other fill needs a shape and a material.
 */
Status read_saved_bed(const Job *job, Spec *spec, FillSpec *fill, Pool *pool, Error *error);

/* For SavedBed.material: that of a world's fill. */
const char *material_as_job(const Spec *spec, const char *fill, Pool *pool);

/* Makes an input's bytes of the bed's grains that are in the grid. */
Status pack_saved_bed(const SavedBed *bed, Pool *pool, Input *input, Error *error);
