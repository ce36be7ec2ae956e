/* How one job becomes many worlds. A world is made from its number when asked for, so none is stored. */
#pragma once

#include "io/job/path.h"
#include "io/job/sampler.h"
#include "io/job/table.h"

enum { MAX_WORLDS = 10000000 };

/* One swept PATH: a column of /parameters. */
typedef struct {
  Path path;
  ValueKind kind;
  bool is_magnitude; /* gravity, given only as single numbers */
} Parameter;

typedef struct {
  int parameter, count;
  const YamlNode *list; /* or NULL for a range */
  double from, to;
  bool log;
} Axis;

typedef struct {
  int parameter;
  const YamlNode *value;
} Setting;

typedef LIST_OF(Setting) Case;

typedef struct {
  LIST_OF(Parameter) parameters;
  LIST_OF(Case) cases;
  SweepTable table;
  int *columns; /* (table.width) the parameter of each */
  LIST_OF(Axis) axes;
  LIST_OF(Axis) ranges; /* of the sample */
  Sampler sampler;
  int points; /* of the sample; 1 without one */
  int copies, world_count;
} Sweep;

/* `root` is the whole job. A range's expressions take the vars as that gives them. */
Status sweep_parse(Pool *pool, Inputs *inputs, const YamlNode *root, Sweep *sweep, Error *error);

/* Part of that, once all parameters are known: gives each column of the table the factor of its unit. */
Status sweep_find_units(Pool *pool, const YamlNode *root, Sweep *sweep, Error *error);

/* Replaces `*root` by that world's tree. If `shown` is given, appends "PATH = VALUE, ..." to it. */
Status sweep_apply(Pool *pool, const Sweep *sweep, int world, const YamlNode **root, Error *shown,
                   Error *error);

/* Whether every world replaces the value at this path, or one that holds it. */
bool sweep_replaces(const Sweep *sweep, const Path *path);

/* Whether an axis or a range that comes after the parameter replaces it. */
bool sweep_overwrites(const Sweep *sweep, int parameter);

Value parameter_value(Pool *pool, const Parameter *parameter, const Spec *spec);
