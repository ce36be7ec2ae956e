/* Finds the worlds to reuse. copy.c copies them. */
#include "io/results/reuse.h"

#include <stdlib.h>

#include "base/version.h"
#include "io/job/saved.h"
#include "io/results/commands.h"
#include "io/results/identity.h"
#include "io/results/reader.h"
#include "io/results/state.h"
#include "io/results/stored.h"

typedef struct {
  Identity identity;
  int frame_row; /* -1 without frames that will do */
  int world;
} Candidate;

typedef struct {
  const Job *job;
  Job earlier;
  bool (*is_stopped)(void);
  Pool scratch;
  LIST_OF(Candidate) candidates; /* by identity; of equals, those with frames first, and then by number */
  Reuse *reuse;
  const char *frames_lack; /* why none of its frames will do, or NULL */
} Matcher;

static int compare_identities(const Candidate *a, const Candidate *b) {
  return memcmp(a->identity.words, b->identity.words, sizeof a->identity.words);
}

static int compare_candidates(const void *first, const void *second) {
  const Candidate *a = first;
  const Candidate *b = second;
  int order = compare_identities(a, b);
  order = order ? order : (a->frame_row < 0) - (b->frame_row < 0);
  return order ? order : a->world - b->world;
}

/* The first that is not before `wanted`, if it has that identity. */
static const Candidate *find_candidate(const Matcher *matcher, Candidate wanted) {
  const Candidate *items = matcher->candidates.items;
  int low = 0;
  for (int high = matcher->candidates.count; low < high;) {
    int middle = (low + high) / 2;
    if (compare_candidates(&items[middle], &wanted) < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return low < matcher->candidates.count && compare_identities(&items[low], &wanted) == 0 ? &items[low]
                                                                                          : NULL;
}

static Status identify(const Matcher *matcher, const Job *job, int world, Identity *identity, Error *error) {
  if (matcher->is_stopped())
    return FAIL(error, STOPPED, "stopped by a signal before any world ran");
  return world_identity(job, world, identity, error);
}

static Status list_candidates(Matcher *matcher, Error *error) {
  const Reuse *reuse = matcher->reuse;
  POOL_TRY(matcher->candidates.items, &matcher->scratch, reuse->verdicts.world_count, error);
  for (int world = 0; world < reuse->verdicts.world_count; world++) {
    if (reuse->verdicts.statuses[world] == WORLD_PENDING)
      continue;
    Candidate *candidate = &matcher->candidates.items[matcher->candidates.count++];
    candidate->world = world;
    candidate->frame_row = reuse->frame_stride ? job_frame_row(&matcher->earlier, world) : -1;
    TRY(identify(matcher, &matcher->earlier, world, &candidate->identity, error));
  }
  qsort(matcher->candidates.items, (size_t)matcher->candidates.count, sizeof(Candidate), compare_candidates);
  return OK;
}

static Status choose_sources(Matcher *matcher, Error *error) {
  Reuse *reuse = matcher->reuse;
  for (int world = 0; world < matcher->job->sweep.world_count; world++) {
    Identity identity;
    TRY(identify(matcher, matcher->job, world, &identity, error));
    int row = job_frame_row(matcher->job, world);
    /* Of copies, the one after the last source comes first, so that their rows are read together. */
    const Candidate *found =
        world && row < 0 ? find_candidate(matcher, (Candidate){identity, -1, reuse->sources[world - 1] + 1})
                         : NULL;
    found = found ? found : find_candidate(matcher, (Candidate){identity});
    if (!found)
      continue;
    if (row >= 0 && found->frame_row < 0) {
      reuse->remark = matcher->frames_lack ? matcher->frames_lack : "it has no frames of some that need them";
      continue;
    }
    reuse->sources[world] = found->world;
    if (row >= 0)
      reuse->frame_rows[row] = found->frame_row;
  }
  return OK;
}

/* A dataset of frames may have any number of points. */
static bool has_dataset(H5 *h5, const Job *earlier, const Dataset *dataset) {
  if (H5Lexists(h5->file, dataset->path, H5P_DEFAULT) <= 0)
    return false;
  const Field *field = dataset->field;
  hsize_t shape[H5S_MAX_RANK] = {0};
  hid_t opened = h5_checked(h5, H5Dopen2(h5->file, dataset->path, H5P_DEFAULT));
  int rank = h5_shape(h5, opened, shape);
  h5_close(h5, opened);
  bool of_frames = field->subject == OF_POINT;
  int axes = of_frames ? 3 + field->per_contact : 1 + is_sampled(field->subject);
  note_damage(
      h5,
      rank != axes + (field->width > 1) || (field->width > 1 && shape[axes] != (hsize_t)field->width) ||
          shape[0] != (hsize_t)(of_frames ? earlier->frame_worlds.count : earlier->sweep.world_count) ||
          (axes > 1 && shape[1] != (hsize_t)(of_frames ? job_frame_count(earlier) : earlier->sample_count)),
      "a dataset has the wrong shape");
  return true;
}

/* The first of the new file's datasets, but for frames, that the earlier one lacks; or NULL. */
static const char *find_lack(Matcher *matcher, const Extremes *extremes, Pool *pool) {
  Reuse *reuse = matcher->reuse;
  int own = matcher->job->samples_per_frame;
  int earlier = matcher->earlier.samples_per_frame;
  if (!earlier || own % earlier)
    matcher->frames_lack = earlier ? "its frames are at other times" : "it has no frames";
  else if (job_stores_state(matcher->job) && !has_states(&reuse->reader->h5))
    matcher->frames_lack = "it has no /frames/state";
  Datasets datasets = list_datasets(matcher->job, extremes, &matcher->scratch);
  for (int d = 0; d < datasets.count && !matcher->is_stopped(); d++) {
    if (has_dataset(&reuse->reader->h5, &matcher->earlier, &datasets.items[d]))
      continue;
    if (datasets.items[d].field->subject != OF_POINT)
      return datasets.items[d].path;
    if (!matcher->frames_lack)
      matcher->frames_lack = pool_print(pool, "it has no %s", datasets.items[d].path);
  }
  reuse->frame_stride = earlier && !matcher->frames_lack ? own / earlier : 0;
  return NULL;
}

static Status match_worlds(Matcher *matcher, const Extremes *extremes, Pool *pool, Error *error) {
  Reuse *reuse = matcher->reuse;
  note_damage(&reuse->reader->h5, matcher->earlier.sweep.world_count != reuse->verdicts.world_count,
              "its job has another number of worlds");
  const char *lack = find_lack(matcher, extremes, pool);
  if (lack) {
    reuse->remark = pool_print(pool, "it has no %s", lack);
    return OK;
  }
  TRY(list_candidates(matcher, error));
  return choose_sources(matcher, error);
}

static Status match_file(Matcher *matcher, const Extremes *extremes, Pool *pool, Error *error) {
  Reuse *reuse = matcher->reuse;
  StoredJob stored;
  TRY(read_stored_job(reuse->reader, &matcher->scratch, &stored, error));
  if (stored.physics_version != PHYSICS_VERSION) {
    reuse->remark = pool_print(pool, "its physics version is %d, and this sandlot's is %d",
                               stored.physics_version, PHYSICS_VERSION);
    return OK;
  }
  if (has_commands(reuse->reader)) {
    reuse->remark = "a controller commanded its worlds";
    return OK;
  }
  Error cause;
  Status status = parse_stored_job(&stored, (Overrides){0}, &matcher->scratch, &matcher->earlier, &cause);
  if (status == OK)
    status = match_worlds(matcher, extremes, pool, &cause);
  job_release(&matcher->earlier);
  if (status == BAD_INPUT)
    return FAIL(error, status, "%s: cannot reuse it, for the job that it holds: %s", reuse->reader->path,
                cause.text);
  return status == OK ? reader_verdict(reuse->reader, error) : FAIL(error, status, "%s", cause.text);
}

Status reuse_match(const char *path, const Job *job, const Extremes *extremes, bool (*is_stopped)(void),
                   Pool *pool, Reuse *reuse, Error *error) {
  *reuse = (Reuse){.sources = POOL_NEW(pool, int, job->sweep.world_count),
                   .frame_rows = POOL_NEW(pool, int, job->frame_worlds.count)};
  for (int world = 0; world < job->sweep.world_count; world++)
    reuse->sources[world] = -1;
  TRY(reader_open(path, pool, &reuse->reader, &reuse->verdicts, error));
  Matcher matcher = {job, .is_stopped = is_stopped, .reuse = reuse};
  Status status = match_file(&matcher, extremes, pool, error);
  pool_release(&matcher.scratch);
  return status;
}

void reuse_close(Reuse *reuse) {
  if (reuse->reader)
    reader_close(reuse->reader);
  reuse->reader = NULL;
}
