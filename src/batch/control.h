/* A batch under a controller: each world waits at each of its samples, to be read and commanded.
 *
 *   while (!batch_is_waiting(batch)) batch_advance(batch)
 *   batch_gather(batch); read batch_latest, write batch_commands; batch_release(batch); and so on */
#pragma once

#include "batch/batch.h"
#include "model/commands.h"

/* Call it before any world is loaded. All the worlds that an index is given must have the same bodies. */
void batch_take_control(Batch *batch);

/* Runs the worlds toward their next samples, for up to about two seconds. A world stops early at a frame. */
Status batch_advance(Batch *batch, Error *error);

/* Whether every world is at a sample, or finished. Gathering, releasing and reading points need that. */
bool batch_is_waiting(const Batch *batch);

/* Brings the new samples of all worlds to the host, in one copy. */
Status batch_gather(Batch *batch, Error *error);

/* What was gathered: the last of its samples is the latest, and the others may be left out. That of a failed
 * world stays as it was when it failed. */
const Outcome *batch_latest(const Batch *batch, int index);

/* Its number: 0 at t = 0. */
int batch_latest_sample(const Batch *batch, int index);

/* Makes the wanted commands active, and lets the worlds go on; with `holds_failed`, only those that have not
 * failed. A world whose step cannot be made short enough for its commands diverges. */
Status batch_release(Batch *batch, bool holds_failed, Error *error);

/* Some values of the points of one fill or cloth, as (rows, width) for each world. */
typedef struct {
  int matter;
  int first, width; /* among the POINT_VALUES */
  int rows;         /* NaN stands for the points that a world lacks, and for all of one that has diverged */
  float *target;
  size_t pitch;      /* floats from one world's to the next's */
  bool is_on_device; /* whether `target` is in the back end's memory */
} PointQuery;

/* At each world's latest sample, whether or not it has frames. */
Status batch_read_points(Batch *batch, PointQuery query, Error *error);

/* Sends the chosen worlds back to the starts that they have kept. `chosen` has a place for each. */
Status batch_rewind(Batch *batch, const bool *chosen, Error *error);

/* Has a world that was just loaded keep a copy of itself on the back end, when its first sample is gathered.
 * The copy lasts until this is called again, and what the world's scene refers to must last as long. */
void batch_keep_start(Batch *batch, int index);
bool batch_has_start(const Batch *batch, int index);

/* Only `wanted` is the caller's to write. */
Commands *batch_commands(const Batch *batch, int index);

const Scene *batch_scene(const Batch *batch, int index);
