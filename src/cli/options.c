#include "cli/options.h"

#include <getopt.h>
#include <strings.h>

#include "base/spelling.h"
#include "io/job/number.h"

enum {
  RUN = 1 << COMMAND_RUN,
  PLAN = 1 << COMMAND_PLAN,
  REPLAY = 1 << COMMAND_REPLAY,
  SOIL = 1 << COMMAND_SOIL_TEST,
  BENCH = 1 << COMMAND_BENCH,
  REPORTS = PLAN | 1 << COMMAND_STATUS | 1 << COMMAND_CHECK | BENCH,
  JOBS = RUN | PLAN | REPLAY, /* `plan` takes the options of `run`, so one command line serves both */
  ANY = ~0
};

static const struct {
  const char *name, *operand;
  bool needs_operand;
  const char *meaning;
} commands[] = {
    [COMMAND_RUN] = {"run", "JOB", true, "simulate every world of a job into one HDF5 file"},
    [COMMAND_PLAN] = {"plan", "JOB", true, "check every world, and estimate memory, file size and time"},
    [COMMAND_STATUS] = {"status", "FILE", true, "count the worlds that are done, pending and failed"},
    [COMMAND_CHECK] = {"check", "FILE", true, "list the worlds of a result file that failed or are pending"},
    [COMMAND_REPLAY] = {"replay", "FILE --world N", true,
                        "run one world again, with frames, and compare its digest"},
    [COMMAND_SOIL_TEST] = {"soil-test", "JOB", true,
                           "take one material point through a laboratory test, and print CSV"},
    [COMMAND_BENCH] = {"bench", "[SCENE,...]", false, "measure speed and memory against the targets"},
    [COMMAND_REFERENCE] = {"reference", "job|results", true, "print the tables of job keys or of datasets"},
};

typedef enum {
  OUTPUT,
  SET,
  WORLDS,
  WORLD,
  BACKEND,
  SHARD_SIZE,
  THREADS,
  RANKS,
  RATE,
  RESUME,
  OVERWRITE,
  REUSE,
  CHECKPOINT_EVERY,
  MATERIAL,
  TEST,
  PRESSURE,
  STRAIN,
  STRAIN_RATE,
  UNDRAINED,
  UNLOAD,
  JSON,
  QUIET,
  HELP,
  VERSION
} Flag;

static const struct {
  const char *name, *value;
  int commands;
  const char *meaning;
} flags[] = {
    [OUTPUT] = {"output", "FILE", JOBS, "the result file, also -o (the job's stem + .h5)"},
    [SET] = {"set", "PATH=VALUE", JOBS | BENCH | SOIL, "override one value of the job; repeatable"},
    [WORLDS] = {"worlds", "0-63,100", RUN | PLAN | BENCH | SOIL, "run only these; the others stay pending"},
    [WORLD] = {"world", "N", JOBS | BENCH | SOIL, "the world to replay or to test"},
    [BACKEND] = {"backend", "auto|cuda|cpu", JOBS | BENCH, "what to run on (auto)"},
    [SHARD_SIZE] = {"shard-size", "N", JOBS | BENCH, "at most N worlds in a shard (64; 256 of bodies alone)"},
    [THREADS] = {"threads", "N", JOBS | BENCH, "CPU threads a rank (its share of the cores)"},
    [RANKS] = {"ranks", "N", PLAN, "plan for a run on N ranks"},
    [RATE] = {"rate", "R", BENCH, "project from R world-seconds a second on each GPU (measured)"},
    [RESUME] = {"resume", NULL, JOBS, "go on with the result file, or start it"},
    [OVERWRITE] = {"overwrite", NULL, JOBS, "replace an existing result file, once a new world is finished"},
    [REUSE] = {"reuse", "OLD.h5", RUN | PLAN,
               "copy the finished worlds whose inputs are unchanged from that file"},
    [CHECKPOINT_EVERY] = {"checkpoint-every", "S", JOBS, "save the running worlds every S seconds (600)"},
    [MATERIAL] = {"material", "M", SOIL, "the job's material to test (its only one)"},
    [TEST] = {"test", "NAME", SOIL, "triaxial, oedometer or shear (triaxial)"},
    [PRESSURE] = {"pressure", "PA", SOIL,
                  "the cell pressure, an oedometer's last load, or the normal stress"},
    [STRAIN] = {"strain", "E", SOIL, "the last axial or shear strain; under 0 for extension (0.25)"},
    [STRAIN_RATE] = {"strain-rate", "R", SOIL, "of a triaxial or shear test, in 1/s (0.001)"},
    [UNDRAINED] = {"undrained", NULL, SOIL, "keep the volume, and give the pore pressure"},
    [UNLOAD] = {"unload", NULL, SOIL, "take an oedometer's load off again"},
    [JSON] = {"json", NULL, REPORTS, "print JSON, for plan, status, check and bench"},
    [QUIET] = {"quiet", NULL, ANY, "print only errors and failures"},
    [HELP] = {"help", NULL, ANY, "print this"},
    [VERSION] = {"version", NULL, ANY, "print the version"},
};

enum { FIRST_FLAG = 256 };

void print_usage(Command topic, FILE *out) {
  fputs("sandlot simulates batches of worlds in which sand, paste or cloth touches rigid bodies.\n\n"
        "Usage: sandlot COMMAND [OPTION]...\n\n",
        out);
  for (int c = COMMAND_RUN; c < COUNT_OF(commands); c++)
    if (!topic || c == (int)topic)
      fprintf(out, "  %s %-*s %s\n", commands[c].name, 24 - (int)strlen(commands[c].name),
              commands[c].operand, commands[c].meaning);
  fputs("\nOptions:\n", out);
  for (int f = 0; f < COUNT_OF(flags); f++)
    if (!topic || flags[f].commands & 1 << topic)
      fprintf(out, "  --%s %-*s %s\n", flags[f].name, 22 - (int)strlen(flags[f].name),
              flags[f].value ? flags[f].value : "", flags[f].meaning);
  fputs("\nExit codes: 0 fine; 1 a world failed a check; 2 bad input, nothing written; 3 machine fault;\n"
        "75 stopped by SIGTERM, SIGINT or SIGUSR1, and ready for --resume.\n",
        out);
}

static Status parse_count(Flag flag, const char *text, int least, int most, int *count, Error *error) {
  double value = 0;
  if (!parse_number(text, &value) || value < least || value > most || value != rint(value))
    return FAIL(error, BAD_INPUT, "--%s: expected a whole number from %d to %d, found '%.80s'",
                flags[flag].name, least, most, text);
  *count = (int)value;
  return OK;
}

static Status parse_backend(const char *text, BackendChoice *choice, Error *error) {
  const char *const names[] = {[BACKEND_AUTO] = "auto", [BACKEND_CUDA] = "cuda", [BACKEND_CPU] = "cpu"};
  for (*choice = BACKEND_AUTO; *choice <= BACKEND_CPU; ++*choice)
    if (strcmp(text, names[*choice]) == 0)
      return OK;
  return FAIL(error, BAD_INPUT, "--backend: expected auto, cuda or cpu, found '%.80s'", text);
}

static Status parse_test(const char *text, SoilTestKind *kind, Error *error) {
  const char *const names[] = {
      [SOIL_TRIAXIAL] = "triaxial", [SOIL_OEDOMETER] = "oedometer", [SOIL_SHEAR] = "shear"};
  for (*kind = SOIL_TRIAXIAL; *kind <= SOIL_SHEAR; ++*kind)
    if (strcasecmp(text, names[*kind]) == 0)
      return OK;
  return FAIL(error, BAD_INPUT, "--test: expected triaxial, oedometer or shear, found '%.80s'", text);
}

static Status parse_between(Flag flag, const char *text, double least, double most, const char *unit,
                            double *value, Error *error) {
  if (!parse_number(text, value) || *value < least || *value > most)
    return FAIL(error, BAD_INPUT, "--%s: expected a number from %g to %g%s, found '%.80s'", flags[flag].name,
                least, most, unit, text);
  return OK;
}

static Status apply_flag(Flag flag, const char *value, const char **overrides, Options *options,
                         Error *error) {
  switch (flag) {
  case OUTPUT: options->run.output = value; break;
  case SET: overrides[options->overrides.count++] = value; break;
  case WORLD:
  case WORLDS: options->run.worlds = value; break;
  case BACKEND: return parse_backend(value, &options->run.backend, error);
  case SHARD_SIZE: return parse_count(flag, value, 1, 4096, &options->run.shard_size, error);
  case THREADS: return parse_count(flag, value, 1, 1024, &options->run.threads, error);
  case RANKS: return parse_count(flag, value, 1, 100000, &options->ranks, error);
  case RATE:
    if (!parse_number(value, &options->rate) || options->rate <= 0)
      return FAIL(error, BAD_INPUT, "--rate: expected world-seconds a second above 0, found '%.80s'", value);
    break;
  case RESUME: options->run.if_exists = RESUME_EXISTING; break;
  case OVERWRITE: options->run.if_exists = OVERWRITE_EXISTING; break;
  case REUSE: options->run.reuse = value; break;
  case CHECKPOINT_EVERY:
    if (!parse_number(value, &options->run.checkpoint_period) || options->run.checkpoint_period <= 0)
      return FAIL(error, BAD_INPUT, "--checkpoint-every: expected seconds above 0, found '%.80s'", value);
    break;
  case MATERIAL: options->material = value; break;
  case TEST: return parse_test(value, &options->soil_test.kind, error);
  case PRESSURE: return parse_between(flag, value, 0, 1e9, " Pa", &options->soil_test.pressure, error);
  case STRAIN: return parse_between(flag, value, -100, 100, "", &options->soil_test.strain, error);
  case STRAIN_RATE: return parse_between(flag, value, 1e-9, 1e6, " 1/s", &options->soil_test.rate, error);
  case UNDRAINED: options->soil_test.is_undrained = true; break;
  case UNLOAD: options->soil_test.unloads = true; break;
  case JSON: options->json = true; break;
  case QUIET: options->quiet = true; break;
  case HELP: options->help = true; break;
  case VERSION: options->version = true; break;
  }
  return OK;
}

static Status unknown_flag(const char *given, Error *error) {
  Spelling spelling = {.given = given + strspn(given, "-")};
  for (int f = 0; f < COUNT_OF(flags); f++)
    spelling_offer(&spelling, flags[f].name);
  error_set(error, "unknown option '%.80s'", given);
  spelling_advise(&spelling, error);
  return BAD_INPUT;
}

/* `given` gets a bit for each flag. */
static Status parse_flags(int argc, char **argv, Pool *pool, Options *options, int *given, Error *error) {
  struct option table[COUNT_OF(flags) + 1] = {{0}};
  for (int f = 0; f < COUNT_OF(flags); f++)
    table[f] = (struct option){flags[f].name, flags[f].value ? required_argument : no_argument, NULL,
                               FIRST_FLAG + f};
  const char **overrides = POOL_NEW(pool, const char *, argc);
  options->overrides.items = overrides;
  for (int code; (code = getopt_long(argc, argv, ":o:hq", table, NULL)) != -1;) {
    if (code == ':')
      return FAIL(error, BAD_INPUT, "%.80s needs a value", argv[optind - 1]);
    if (code == '?')
      return unknown_flag(optopt && optopt < FIRST_FLAG ? pool_print(pool, "-%c", optopt) : argv[optind - 1],
                          error);
    Flag flag = code == 'o' ? OUTPUT : code == 'h' ? HELP : code == 'q' ? QUIET : (Flag)(code - FIRST_FLAG);
    *given |= 1 << flag;
    TRY(apply_flag(flag, optarg, overrides, options, error));
  }
  return OK;
}

static Status parse_command(const char *name, Command *command, Error *error) {
  Spelling spelling = {.given = name};
  for (int c = COMMAND_RUN; c < COUNT_OF(commands); c++) {
    *command = (Command)c;
    if (strcmp(name, commands[c].name) == 0)
      return OK;
    spelling_offer(&spelling, commands[c].name);
  }
  error_set(error, "unknown command '%.80s'", name);
  spelling_advise(&spelling, error);
  return BAD_INPUT;
}

const char *shell_quoted(Pool *pool, const char *word) {
  if (*word &&
      !word[strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=.,/:@%")])
    return word;
  char *quoted = POOL_NEW(pool, char, 4 * strlen(word) + 3);
  char *end = stpcpy(quoted, "'");
  for (; *word; word++)
    end = stpcpy(end, *word == '\'' ? "'\\''" : (char[]){*word, 0});
  stpcpy(end, "'");
  return quoted;
}

static const char *command_line(int argc, char **argv, Pool *pool) {
  const char *line = shell_quoted(pool, argv[0]);
  for (int i = 1; i < argc; i++)
    line = pool_print(pool, "%s %s", line, shell_quoted(pool, argv[i]));
  return line;
}

static Status check_soil_test(const SoilTest *test, int given, Error *error) {
  const bool is_oedometer = test->kind == SOIL_OEDOMETER;
  const int foreign = is_oedometer ? 1 << STRAIN | 1 << STRAIN_RATE | 1 << UNDRAINED : 1 << UNLOAD;
  for (int f = 0; f < COUNT_OF(flags); f++)
    if ((given & foreign) >> f & 1)
      return FAIL(error, BAD_INPUT, "--%s is %s --test oedometer", flags[f].name,
                  is_oedometer ? "not for" : "only for");
  if (!(given >> PRESSURE & 1) || (is_oedometer && test->pressure == 0))
    return FAIL(error, BAD_INPUT, "give the test's stress in Pa, as in --pressure 100e3");
  if (fabs(test->strain) < 1e-6 || fabs(test->strain) > (test->kind == SOIL_TRIAXIAL ? 0.9 : 10))
    return FAIL(error, BAD_INPUT, "--strain: %g is out of range; give a share, such as 0.15 for 15%%",
                test->strain);
  return OK;
}

Status parse_options(int argc, char **argv, Pool *pool, Options *options, Error *error) {
  options->run = (RunOptions){.command = command_line(argc, argv, pool), .checkpoint_period = 600};
  options->soil_test = (SoilTest){.strain = 0.25, .rate = 0.001};
  int given = 0;
  TRY(parse_flags(argc, argv, pool, options, &given, error));
  if (options->help && optind < argc && parse_command(argv[optind], &options->topic, error) != OK)
    options->topic = COMMAND_NONE;
  if (options->help || options->version)
    return OK;
  if (optind == argc)
    return FAIL(error, BAD_INPUT, "give a command, such as 'sandlot run JOB'; --help lists them");
  TRY(parse_command(argv[optind++], &options->command, error));
  const char *name = commands[options->command].name;
  for (int f = 0; f < COUNT_OF(flags); f++)
    if (given >> f & 1 && !(flags[f].commands & 1 << options->command))
      return FAIL(error, BAD_INPUT, "'%s' takes no --%s", name, flags[f].name);
  if (argc - optind > 1 || (optind == argc && commands[options->command].needs_operand))
    return FAIL(error, BAD_INPUT, "expected 'sandlot %s %s'", name, commands[options->command].operand);
  options->operand = argv[optind];
  if (given >> RESUME & given >> OVERWRITE & 1)
    return FAIL(error, BAD_INPUT, "give --resume or --overwrite, not both");
  if (options->command == COMMAND_SOIL_TEST)
    return check_soil_test(&options->soil_test, given, error);
  if (options->command != COMMAND_REPLAY)
    return OK;
  if (!options->run.worlds)
    return FAIL(error, BAD_INPUT, "say which world to replay, as in --world 12");
  TRY(parse_count(WORLD, options->run.worlds, 0, MAX_WORLDS - 1, &options->world, error));
  options->run.worlds = pool_print(pool, "%d", options->world);
  return OK;
}
