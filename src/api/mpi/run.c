/* `sandlot run` as a function, with a controller. */
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/handle.h"
#include "base/clock.h"
#include "cli/commands.h"
#include "cluster/signals.h"
#include "io/results/saved_part.h"
#include "io/results/start.h"

static pthread_once_t hdf5_once = PTHREAD_ONCE_INIT;

Status read_result_part(const char *part, Pool *pool, Input *input, Error *error) {
  pthread_once(&hdf5_once, results_start);
  return read_saved_part(part, pool, input, error);
}

typedef struct {
  int count;
  char **arguments;
  Controller controller;
  sandlot_controller *function;
  void *context;
  Catalogue catalogue;
  Device device;
  Pool pool;
} Session;

static void start_session(void *context, const Job *job, const Extremes *extremes, const Device *device) {
  Session *session = context;
  session->catalogue = list_paths(job, extremes, &session->pool);
  session->device = *device;
}

static Status call_controller(void *context, const ControlledShard *shard, Error *error) {
  const Session *session = context;
  Lane lane = {.batch = shard->batch, .count = shard->count};
  sandlot_batch view = {.catalogue = session->catalogue,
                        .backend = shard->backend,
                        .device = session->device,
                        .count = shard->count,
                        .lane_count = 1,
                        .numbers = (int *)shard->numbers,
                        .lanes = &lane};
  const int code = session->function(&view, shard->memory, session->context);
  return code ? FAIL(error, BAD_INPUT, "the controller failed, in the shard of world %d", shard->numbers[0])
              : OK;
}

static Status run(void *context) {
  Session *session = context;
  Error *error = last_error();
  Options options = {.started = wall_seconds()};
  optind = 0;
  TRY(parse_options(session->count, session->arguments, &session->pool, &options, error));
  if (options.help || options.version || options.run.reuse)
    return FAIL(error, BAD_INPUT, "a run under a controller takes no --help, --version or --reuse");
  options.run.controller = &session->controller;
  Ranks ranks;
  pthread_once(&hdf5_once, results_start);
  TRY(ranks_start(&ranks, error));
  return command_run(&ranks, &options, error);
}

/* The caller gets its signal handlers back, and its environment: MPI's settings for a lone rank would break
 * an mpirun that it started later. */
static Status run_as_guest(Session *session) {
  static const int signals[] = {SIGINT, SIGTERM, SIGUSR1, SIGXFSZ};
  struct sigaction handlers[COUNT_OF(signals)];
  size_t count = 0;
  while (environ && environ[count])
    count++;
  char **variables = POOL_NEW(&session->pool, char *, count + 1);
  for (size_t i = 0; i < count; i++)
    variables[i] = environ[i];
  for (int i = 0; i < COUNT_OF(signals); i++)
    sigaction(signals[i], NULL, &handlers[i]);
  catch_signals();
  Status status = in_plain_locale(run, session);
  fflush(NULL);
  for (int i = 0; i < COUNT_OF(signals); i++)
    sigaction(signals[i], &handlers[i], NULL);
  if (!was_launched() && clearenv() == 0)
    for (size_t i = 0; i < count; i++)
      putenv(variables[i]);
  return status;
}

sandlot_status sandlot_run(int count, const char *const *arguments, sandlot_controller *controller,
                           int memory_width, void *context) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  if (count < 1 || !arguments || !controller || memory_width < 0 || memory_width > MOST_MEMORY)
    return (sandlot_status)FAIL(last_error(), BAD_INPUT,
                                "expected a job, a controller, and a memory of 0 to %d numbers a world",
                                MOST_MEMORY);
  if (pthread_mutex_trylock(&lock) != 0)
    return (sandlot_status)FAIL(last_error(), BAD_INPUT, "a process can have only one run at a time");
  Session session = {count + 2, .function = controller, .context = context};
  session.controller = (Controller){&session, memory_width, start_session, call_controller};
  session.arguments = POOL_NEW(&session.pool, char *, count + 3);
  for (int i = 0; i < count + 2; i++)
    session.arguments[i] = pool_print(&session.pool, "%s",
                                      i == 0   ? "sandlot"
                                      : i == 1 ? "run"
                                               : arguments[i - 2]);
  Status status = run_as_guest(&session);
  pool_release(&session.pool);
  pthread_mutex_unlock(&lock);
  return (sandlot_status)status;
}

void sandlot_end_mpi(void) { ranks_stop(); }
