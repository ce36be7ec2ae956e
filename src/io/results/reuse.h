/* Takes the worlds that an earlier result file has finished into a new one. One rank does it. */
#pragma once

#include "io/results/read.h"
#include "io/results/write.h"

/* All zeros reuses nothing. */
typedef struct {
  Reader *reader; /* stays open, so the file's name may go to another meanwhile */
  Verdicts verdicts;
  int *sources;       /* (worlds) each one's number in the earlier file, or -1 */
  int *frame_rows;    /* (frame worlds) the row of its source in that file's frames */
  int frame_stride;   /* that file's frames to each new one */
  const char *remark; /* why worlds with the same inputs will not do, or NULL */
} Reuse;

/* Finds a finished world with the same inputs for each of the job's that has one. Whatever its status,
 * reuse_close follows. */
Status reuse_match(const char *path, const Job *job, const Extremes *extremes, bool (*is_stopped)(void),
                   Pool *pool, Reuse *reuse, Error *error);

/* Copies the worlds that have a source, each with its status last. */
Status reuse_copy(const Reuse *reuse, Writer *writer, bool (*is_stopped)(void), Error *error);

void reuse_close(Reuse *reuse);
