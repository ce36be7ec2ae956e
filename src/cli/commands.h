#pragma once

#include "cli/json.h"
#include "cli/options.h"

/* All ranks call these together. */
Status command_run(const Ranks *ranks, const Options *options, Error *error);
Status command_plan(const Ranks *ranks, const Options *options, Error *error);
Status command_replay(const Ranks *ranks, const Options *options, Error *error);
Status command_bench(const Ranks *ranks, const Options *options, Error *error);

Status command_status(const Options *options, Error *error);
Status command_check(const Options *options, Error *error);
Status command_soil_test(const Options *options, Error *error);
Status command_reference(const Options *options, Error *error);

/* Loads the command's job on every rank, and warns of a --set or a swept PATH that has no effect. */
Status load_job(const Ranks *ranks, const Options *options, Job *job, Error *error);

/* Runs a job with progress on standard error, and leaves its verdicts and totals in `run`. */
Status run_job(const Ranks *ranks, const Job *job, const Options *options, Run *run, Error *error);

/* The last part of a path without its extension. */
const char *stem_of(const char *path, Pool *pool);

/* Prints, for example, "1020 ok, 4 sunk". `counts` has one for each Verdict. */
void print_verdicts(const double *counts);

/* The same as members of a JSON object, with the counts of all worlds, of those done and of those failed. */
void json_verdicts(json_t *json, const double *counts);

double failed_of(const double *counts);

/* Prints the command that lists a result file's failures. */
void advise_check(const char *path, Pool *pool);

static inline const char *plural(double count) { return count == 1 ? "" : "s"; }
