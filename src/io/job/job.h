/* A job file, with its overrides and its sweep. It is constant once loaded, so threads share it. */
#pragma once

#include "io/job/sweep.h"
#include "model/scene.h"

enum { MAX_SAMPLES = 1000000 };

typedef struct {
  const char *const *items; /* each is PATH=VALUE */
  int count;
} Overrides;

typedef struct {
  Pool pool;
  const char *path;
  const char *text;
  size_t size;
  Overrides overrides;
  Path *override_paths; /* (overrides.count) */
  Inputs *inputs;
  const YamlNode *root;
  Sweep sweep;
  const Spec *first; /* world 0's. Every world has its fills and bodies, and its time axis. */
  double sample_period;
  int sample_count;          /* with the one at t = 0 */
  int samples_per_frame;     /* 0 without frames */
  LIST_OF(int) frame_worlds; /* ascending */
} Job;

/* Whatever their status, these leave a job for job_release, which also closes its inputs. */
Status job_load(Job *job, const char *path, Overrides overrides, Error *error);
Status job_parse(Job *job, const char *name, const char *text, size_t size, Overrides overrides,
                 Inputs *inputs, Error *error);
void job_release(Job *job);

/* Fails for an override or a swept PATH that has no effect, since the sweep replaces it in every world. */
Status job_check_overrides(const Job *job, Error *error);

/* Applies a PATH=VALUE to a job's tree. One that is a world's own may not name what all worlds share. */
Status override_tree(Pool *pool, const char *override, Origin origin, bool is_own, const YamlNode **root,
                     Error *error);

/* A world's description, but for what its meshes and drive tables hold. */
Status job_world(const Job *job, int world, Pool *pool, Spec **spec, Error *error);

/* The same, with those. */
Status job_whole_world(const Job *job, int world, Pool *pool, Spec **spec, Error *error);

/* Its scene, checked and planned. */
Status job_scene(const Job *job, int world, Pool *pool, Scene *scene, Error *error);

/* Adds the world's number and parameters to a message about it, where the job has several. */
void job_blame_world(const Job *job, int world, Error *error);

/* The world's row in the frames, or -1. */
int job_frame_row(const Job *job, int world);

static inline int job_frame_count(const Job *job) {
  return job->samples_per_frame ? (job->sample_count - 1) / job->samples_per_frame + 1 : 0;
}
