#include "io/job/table.h"

#include <strings.h>

#include "io/job/path.h"

static bool starts_with_key(const char *cell) {
  char first[64] = "";
  size_t size = strcspn(cell, ". ");
  memcpy(first, cell, LESSER(size, sizeof first - 1));
  return key_named(&job_keys, first) && (!cell[size] || cell[size + strspn(cell + size, " ")] == '.');
}

static bool starts_path(const char *cell) {
  Pool pool = {0};
  bool starts = starts_with_key(cell) || starts_with_key(heading_split(cell, &pool).name);
  pool_release(&pool);
  return starts;
}

/* The job's own spelling of a name, unless several of its names differ only in case. */
static const char *own_spelling(const YamlNode *map, const char *name) {
  const char *found = name;
  int matches = 0;
  for (int i = 0; map && map->kind == NODE_MAP && i < map->count; i++)
    if (strcasecmp(map->members[i].key->text, name) == 0) {
      found = map->members[i].key->text;
      matches++;
    }
  return matches == 1 ? found : name;
}

/* Spaces beside a dot are dropped, and those within a name stand for underscores. */
static const char *tidy_path(const char *cell, const YamlNode *node, Pool *pool) {
  char *path = POOL_NEW(pool, char, strlen(cell) + 2);
  char *end = path;
  for (char *rest = pool_print(pool, "%s", cell); rest;) {
    char *name = strsep(&rest, ".");
    name += strspn(name, " ");
    for (char *last = name + strlen(name); last > name && last[-1] == ' ';)
      *--last = 0;
    for (char *space = name; (space = strchr(space, ' '));)
      *space = '_';
    const char *spelled = own_spelling(node, name);
    node = map_find(node, spelled, false);
    end = stpcpy(stpcpy(end, spelled), rest ? "." : "");
  }
  return path;
}

static Origin origin_of(const Input *input, const CsvRow *row, Pool *pool) {
  return (Origin){pool_print(pool, "%s:%d", input->path, row->line)};
}

/* A heading that is a PATH as it stands has no unit: vars.depth_mm names a var. */
static TableColumn read_heading(const char *cell, const YamlNode *root, Origin origin, Pool *pool) {
  TableColumn column = {.heading = {cell, cell, ""}, .factor = FACTOR_ONE};
  if (!*cell || *cell == '#')
    return column;
  const char *whole = tidy_path(cell, root, pool);
  if (strpbrk(cell, "([/") || path_parse(pool, whole, origin, true, &(Path){0}, &(Error){0}) != OK)
    column.heading = heading_split(cell, pool);
  column.path =
      scalar_node(pool, origin, *column.heading.name ? tidy_path(column.heading.name, root, pool) : whole);
  return column;
}

static bool is_value(const char *cell) {
  return *cell == '=' || *cell == '{' || (*cell == '[' && strchr(cell, ',')) ||
         parse_number(cell, &(double){0});
}

/* The row under the names holds units if it has one where a number should be, and no value other than 1. */
static bool holds_units(const SweepTable *table, const CsvRow *row, Pool *pool) {
  bool has_unit = false;
  for (int c = 0; c < table->width; c++) {
    const char *cell = csv_cell(row, c);
    const YamlNode *name = table->columns[c].path;
    Path path;
    if (!name || path_parse(pool, name->text, name->origin, true, &path, &(Error){0}) != OK)
      continue;
    if (is_value(cell) && strcmp(cell, "1") != 0)
      return false;
    const Key *key = path.steps[path.count - 1].key;
    has_unit |= (path_kind(&path) != VALUE_TEXT || key->type == KEY_PAIR) && is_unit_cell(cell);
  }
  return has_unit;
}

static bool is_key_within(const KeyTable *table, const char *name) {
  bool found = key_named(table, name);
  for (const Key *key = table->keys; key->name && !found; key++)
    found = key->table && key->table != table && is_key_within(key->table, name);
  return found;
}

/* Text under a name that cannot be a PATH gone wrong, as `material` or `fill.bed.material` could. */
static bool holds_remarks(const Csv *csv, const SweepTable *table, int column) {
  const char *name = table->columns[column].path->text;
  const char *dot = strchr(name, '.');
  return !(dot && dot[1]) && !is_key_within(&job_keys, name) &&
         csv_is_remarks(csv, (int)(table->rows - csv->rows), column, is_value);
}

/* The row that names the most PATHs, or else a comment that does, or else the first. A title such as
 * "Slope (second try)" gives way to a row that names as many without units. */
static const CsvRow *find_names(const Csv *csv) {
  int best = csv_header(csv, starts_path);
  if (best < 0)
    return csv_count(&csv->comment, starts_path) ? &csv->comment : csv->rows;
  const CsvRow *plain = &csv->rows[GREATER(csv_header(csv, starts_with_key), best)];
  bool names_as_many = csv_count(plain, starts_path) == csv_count(&csv->rows[best], starts_path);
  return names_as_many && !csv_count(plain, is_value) ? plain : &csv->rows[best];
}

Status table_read(const Input *input, const YamlNode *root, Pool *pool, SweepTable *table, Error *error) {
  Csv *csv = POOL_NEW(pool, Csv, 1);
  TRY(csv_read(input, pool, csv, error));
  const CsvRow *names = find_names(csv);
  const CsvRow *rows = names == &csv->comment ? csv->rows : names + 1;
  if (names->count > MAX_MAP_KEYS)
    return FAIL_ON_LINE(error, input, names->line, "%d columns is over the limit of %d", names->count,
                        MAX_MAP_KEYS);
  *table = (SweepTable){{input, names},
                        rows,
                        (int)(csv->rows + csv->count - rows),
                        names->count,
                        POOL_NEW(pool, TableColumn, names->count)};
  for (int column = 0; column < table->width; column++)
    table->columns[column] = read_heading(names->cells[column], root, origin_of(input, names, pool), pool);
  if (table->count && holds_units(table, table->rows, pool)) {
    table->header.units = table->rows++;
    table->count--;
  }
  if (table->count == 0)
    return FAIL_ON_LINE(error, input, names->line, "no rows follow the header");
  bool has_paths = csv_count(names, starts_path);
  for (int column = 0; has_paths && column < table->width; column++)
    if (table->columns[column].path && holds_remarks(csv, table, column))
      table->columns[column].path = NULL;
  for (int row = 0; row < table->count; row++)
    TRY(csv_check_width(input, &table->rows[row], table->width, error));
  return OK;
}

/* An expression or a signal has units of its own, so it is not converted. */
static Status convert(const TableColumn *column, bool takes_vector, Pool *pool, const YamlNode **node,
                      Error *error) {
  const YamlNode *given = *node;
  if (takes_vector && given->kind == NODE_LIST) {
    YamlNode *copy = node_copy(pool, given, NODE_LIST, given->count, given->origin);
    *node = copy;
    for (int i = 0; i < copy->count; i++)
      TRY(convert(column, false, pool, &copy->members[i].value, error));
    return OK;
  }
  double value = 0;
  if (given->kind != NODE_SCALAR || !parse_scaled(given->text, column->factor, &value)) {
    Status status =
        FAIL_AT(error, given->origin, "column '%.200s' has a unit to convert: ", column->heading.text);
    explain_wrong_type("a plain number", given, error);
    return status;
  }
  char *text = POOL_NEW(pool, char, 32);
  format_number(text, value);
  *node = scalar_node(pool, given->origin, text);
  return OK;
}

bool table_is_full(const SweepTable *table, int column) {
  for (int row = 0; row < table->count; row++)
    if (!*csv_cell(&table->rows[row], column))
      return false;
  return true;
}

Status table_value(const SweepTable *table, int row, int column, Pool *pool, const YamlNode **value,
                   Error *error) {
  const TableColumn *own = &table->columns[column];
  const char *text = own->path ? csv_cell(&table->rows[row], column) : "";
  *value = NULL;
  if (!*text)
    return OK;
  Origin origin = origin_of(table->header.input, &table->rows[row], pool);
  if (*text == '[' || *text == '{')
    TRY(document_parse(pool, origin, text, strlen(text), value, error));
  else
    *value = scalar_node(pool, origin, text);
  return factors_equal(own->factor, FACTOR_ONE) ? OK : convert(own, own->takes_vectors, pool, value, error);
}
