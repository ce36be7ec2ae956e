#include "io/job/height_table.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "io/job/heading.h"
#include "io/mesh/height_image.h"

#define HIGHEST 1e7 /* m; a larger number is some program's mark for no data */

enum { MOST_NARROW_ROWS = 16 }; /* of a table three wide that is taken for a map */
enum { LEAST_COORDINATES = 4 }; /* fewer may step evenly by chance */
enum { NCOLS, NROWS, CELLSIZE, DX, DY, NODATA };

/* Those after NODATA place the grid on a globe, and are not used. */
static const char *const grid_keys[] = {"ncols",        "nrows",     "cellsize",  "dx",        "dy",
                                        "nodata_value", "xllcorner", "yllcorner", "xllcenter", "yllcenter"};

typedef struct {
  const Input *input;
  Csv csv;
  Pool *scratch, *pool;
  HeightTable *table;
  Error *error;
} Reading;

/* The index of the header's key that the cell starts with, or -1. */
static int grid_key(const char *cell) {
  const size_t size = strcspn(cell, " \t");
  for (int key = 0; key < COUNT_OF(grid_keys); key++)
    if (size == strlen(grid_keys[key]) && strncasecmp(cell, grid_keys[key], size) == 0)
      return key;
  return -1;
}

/* The row with its cells split at blanks, in place. It stops past the limit. */
static CsvRow split_words(CsvRow row, Pool *pool) {
  CsvRow words = {NULL, 0, row.line};
  for (int c = 0; c < row.count; c++)
    for (char *rest = row.cells[c], *word; words.count <= MAX_HEIGHTS && (word = strsep(&rest, " \t"));)
      if (*word) {
        words.cells = (char **)pool_extend(pool, (void *)words.cells, (size_t)words.count, sizeof word);
        words.cells[words.count++] = word;
      }
  return words;
}

static Status read_height(const Reading *reading, const CsvRow *row, int column, Factor factor,
                          double *height) {
  const char *cell = row->cells[column];
  if (!*cell)
    return FAIL_ON_LINE(reading->error, reading->input, row->line,
                        "column %d is empty; give every height, and no labels of rows or columns",
                        column + 1);
  if (!parse_scaled(cell, factor, height))
    return FAIL_ON_LINE(reading->error, reading->input, row->line,
                        "'%.40s' in column %d is not a finite number", cell, column + 1);
  return OK;
}

/* Gives the count of the header's rows. */
static Status read_grid_header(const Reading *reading, double *values, int *rows) {
  for (*rows = 0; *rows < reading->csv.count && grid_key(*reading->csv.rows[*rows].cells) >= 0; ++*rows) {
    const int key = grid_key(*reading->csv.rows[*rows].cells);
    const CsvRow row = split_words(reading->csv.rows[*rows], reading->scratch);
    const bool is_number = row.count == 2 && parse_number(row.cells[1], &values[key]);
    if (key < NODATA && !(is_number && values[key] > 0 && (key > NROWS || values[key] == rint(values[key]))))
      return FAIL_ON_LINE(reading->error, reading->input, row.line, "'%s' must be one positive %snumber",
                          grid_keys[key], key > NROWS ? "" : "whole ");
  }
  if (isnan(values[NCOLS] + values[NROWS]))
    return FAIL(reading->error, BAD_INPUT, "%.400s: its header has no '%s'", reading->input->path,
                grid_keys[isnan(values[NCOLS]) ? NCOLS : NROWS]);
  return OK;
}

/* The format lets lines end anywhere, so only the count of all the heights can be checked. */
static Status read_grid(const Reading *reading) {
  HeightTable *table = reading->table;
  double values[COUNT_OF(grid_keys)] = {NAN, NAN, NAN, NAN, NAN, -9999};
  int first = 0;
  TRY(read_grid_header(reading, values, &first));
  TRY(start_height_table(reading->input, values[NROWS], values[NCOLS], reading->pool, table, reading->error));
  for (int axis = 0; axis < 2; axis++)
    table->cell[axis] = isnan(values[DX + axis]) ? values[CELLSIZE] : values[DX + axis];
  const int wanted = table->rows * table->columns;
  int count = 0;
  for (int r = first; r < reading->csv.count && count <= wanted; r++) {
    const CsvRow row = split_words(reading->csv.rows[r], reading->scratch);
    for (int c = 0; c < row.count && ++count <= wanted; c++) {
      TRY(read_height(reading, &row, c, FACTOR_ONE, &table->heights[count - 1]));
      if (table->heights[count - 1] == values[NODATA])
        return FAIL_ON_LINE(reading->error, reading->input, row.line,
                            "column %d is NODATA; fill the holes, or crop the map", c + 1);
    }
  }
  if (count != wanted)
    return FAIL(reading->error, BAD_INPUT, "%.400s: it is ragged: it has %s heights than its %d rows of %d",
                reading->input->path, count < wanted ? "fewer" : "more", table->rows, table->columns);
  return OK;
}

static bool starts_as_number(const char *cell) {
  cell += *cell == '-' || *cell == '+';
  return isdigit((unsigned char)cell[*cell == '.']);
}

/* A title has no cell that starts as a number does, and some word that cannot stand in place of one. */
static bool is_title(const CsvRow *row, Pool *pool) {
  if (csv_count(row, starts_as_number))
    return false;
  for (int c = 0; c < LESSER(row->count, MAX_HEADER_CELLS); c++)
    for (char *rest = pool_print(pool, "%s", row->cells[c]), *word; (word = strsep(&rest, " \t"));)
      if (!starts_as_number(word) && !csv_is_missing(word) && strcasecmp(word + (*word == '-'), "inf") != 0)
        return true;
  return false;
}

/* What the titles and comments say of the heights' unit. */
typedef struct {
  Factor factor;
  const char *source; /* the cell that gave it, or NULL */
  const char *doubt;  /* a cell whose unit, other than metres, may be that of something else; or NULL */
  int doubt_line;
} HeightUnit;

/* Whether the unit goes with a number, which may be in the `next` cell, or the heading speaks of the map's
 * plan. */
static bool may_be_of_other_length(Heading heading, const char *next) {
  static const char *const words[] = {"spac",       "grid",  "cell",   "pixel", "step", "pitch",
                                      "resolution", "width", "length", "size",  "dx",   "dy"};
  for (int w = 0; w < COUNT_OF(words); w++)
    if (strcasestr(heading.name, words[w]))
      return true;
  for (const char *c = heading.text; *c; c++)
    if (isdigit((unsigned char)*c) &&
        strncmp(c + 1 + strspn(c + 1, " "), heading.unit, strlen(heading.unit)) == 0)
      return true;
  const char *after = heading.text;
  for (const char *at; (at = strstr(after, heading.unit));)
    after = at + strlen(heading.unit);
  after += strspn(after, ")]:= ");
  return starts_as_number(*after ? after : next);
}

/* A title may give the heights' unit, as in "height (mm)". */
static Status read_title(const Reading *reading, const CsvRow *row, HeightUnit *unit) {
  if (row->count == 3 && strcasecmp(heading_split(row->cells[0], reading->scratch).name, "x") == 0)
    return FAIL_ON_LINE(reading->error, reading->input, row->line,
                        "it lists points; give a table of heights, with a row for each y");
  for (int c = 0; c < LESSER(row->count, MAX_HEADER_CELLS); c++) {
    const Heading heading = heading_split(row->cells[c], reading->scratch);
    Factor found;
    Error unused;
    if (!*heading.unit || unit_factor(heading.unit, "m", &found, &unused) != OK)
      continue;
    if (may_be_of_other_length(heading, csv_cell(row, c + 1))) {
      if (!factors_equal(found, FACTOR_ONE))
        *unit = (HeightUnit){unit->factor, unit->source, heading.text, row->line};
    } else if (unit->source && !factors_equal(found, unit->factor)) {
      return FAIL_ON_LINE(reading->error, reading->input, row->line,
                          "'%.80s' and '%.80s' give two units; keep only that of the heights", unit->source,
                          heading.text);
    } else {
      *unit = (HeightUnit){found, heading.text};
    }
  }
  return OK;
}

/* Gives the count of the rows that are titles. */
static Status read_titles(const Reading *reading, int *titles, Factor *factor) {
  const Csv *csv = &reading->csv;
  HeightUnit unit = {FACTOR_ONE};
  for (int c = 0; c < csv->comment_count; c++)
    TRY(read_title(reading, &csv->comments[c], &unit));
  TRY(read_title(reading, &csv->comment, &unit));
  TRY(read_title(reading, &csv->footer, &unit));
  for (*titles = 0;
       *titles < LESSER(csv->count, MAX_TITLE_ROWS) && is_title(&csv->rows[*titles], reading->scratch);
       ++*titles)
    TRY(read_title(reading, &csv->rows[*titles], &unit));
  if (unit.doubt && !unit.source)
    return FAIL_ON_LINE(reading->error, reading->input, unit.doubt_line,
                        "the unit in '%.80s' may not be that of the heights; add a line above them such as "
                        "'height (m)' or 'height (mm)'",
                        unit.doubt);
  *factor = unit.factor;
  return OK;
}

/* The number, if the cell is digits alone; else NaN. */
static double label_in(const CsvRow *rows, int row, int column) {
  const char *cell = rows[row].cells[column];
  return cell[strspn(cell, "0123456789")] ? NAN : strtod(cell, NULL);
}

/* Whether the labels of that column, or else of that row, rise by one. */
static bool counts_up(const CsvRow *rows, int length, bool is_column, int line) {
  for (int i = 1; i < length; i++)
    if (label_in(rows, is_column ? i : line, is_column ? line : i) !=
        label_in(rows, is_column ? 0 : line, is_column ? line : 0) + i)
      return false;
  return true;
}

/* Whether the first column or row counts from 0 or 1, as pandas and R number them, and the next does not rise
 * with it, as on a ramp. Two labels prove little, unless the heights beside them look otherwise. */
static bool is_numbered(const CsvRow *rows, int length, bool is_column) {
  return label_in(rows, 0, 0) <= 1 && counts_up(rows, length, is_column, 0) &&
         !counts_up(rows, length, is_column, 1) &&
         (length > 2 || (label_in(rows, 0, 0) == 0 && isnan(label_in(rows, 1, 1))));
}

/* Whether the first column or row, past its corner, steps evenly as coordinates do, and is far less like the
 * next than that is like the third. */
static bool has_coordinates(const HeightTable *table, bool is_column) {
  const int length = is_column ? table->rows : table->columns;
  const ptrdiff_t along = is_column ? table->columns : 1;
  const ptrdiff_t across = is_column ? 1 : table->columns;
  if (length <= LEAST_COORDINATES || (is_column ? table->columns : table->rows) < 3)
    return false;
  const double step = table->heights[2 * along] - table->heights[along];
  double twists[2] = {0, 0};
  for (int i = 2; i < length; i++) {
    double rises[3];
    for (int line = 0; line < 3; line++)
      rises[line] =
          table->heights[i * along + line * across] - table->heights[(i - 1) * along + line * across];
    if (!(fabs(rises[0] - step) < 0.01 * fabs(step)))
      return false;
    for (int line = 0; line < 2; line++)
      twists[line] += fabs(rises[line + 1] - rises[line]);
  }
  return twists[0] > 3 * twists[1] + 0.1 * fabs(step) * length;
}

/* Whether a table three wide seems to be x, y and z: its first two columns run through a grid, or it is long
 * and no profile, whose columns would be alike. */
static bool lists_points(const HeightTable *table) {
  if (table->columns != 3)
    return false;
  const double(*points)[3] = (const double(*)[3])table->heights;
  const int slow = points[1][0] != points[0][0];
  int run = 1;
  while (run < table->rows && points[run][slow] == points[0][slow])
    run++;
  bool is_grid =
      run > 1 && run < table->rows && table->rows % run == 0 && points[1][!slow] != points[0][!slow];
  bool is_profile = true;
  for (int r = 0; r < table->rows; r++) {
    is_grid &= points[r][slow] == points[r - r % run][slow] && points[r][!slow] == points[r % run][!slow];
    is_profile &= points[r][0] == points[r][1] && points[r][1] == points[r][2];
  }
  return is_grid || (table->rows > MOST_NARROW_ROWS && !is_profile);
}

/* Refuses numbers that are likely to be no heights. */
static Status check_heights_alone(const Reading *reading, const CsvRow *rows) {
  const HeightTable *table = reading->table;
  for (int is_column = 0; is_column < 2; is_column++)
    if (is_numbered(rows, is_column ? table->rows : table->columns, is_column))
      return FAIL_ON_LINE(reading->error, reading->input, rows->line,
                          "%s; save the heights without it or, if it holds heights, write them with decimals",
                          is_column ? "the first column seems to number the rows"
                                    : "this row seems to number the columns");
  for (int is_column = 0; is_column < 2; is_column++)
    if (has_coordinates(table, is_column))
      return FAIL_ON_LINE(reading->error, reading->input, rows->line,
                          "%s seems to hold coordinates; save the heights without it or, if it holds "
                          "heights, as an ESRI grid",
                          is_column ? "the first column" : "this row");
  if (lists_points(table))
    return FAIL_ON_LINE(
        reading->error, reading->input, rows->line,
        "it seems to list points as x, y and z; give a table of heights, with a row for each y, or "
        "an ESRI grid if the map is three points wide");
  return OK;
}

/* What "0,01 0,02" leaves between its commas. */
static bool is_two_numbers(const char *cell) {
  const size_t digits = strspn(cell, "0123456789");
  return digits && isblank((unsigned char)cell[digits]) &&
         starts_as_number(cell + digits + strspn(cell + digits, " \t"));
}

static Status read_table(const Reading *reading) {
  HeightTable *table = reading->table;
  int titles = 0;
  Factor factor = FACTOR_ONE;
  TRY(read_titles(reading, &titles, &factor));
  CsvRow *rows = reading->csv.rows + titles;
  const int count = reading->csv.count - titles;
  if (count == 0)
    return FAIL(reading->error, BAD_INPUT, "%.400s: there is no height in it", reading->input->path);
  const bool has_blanks = rows->count == 1; /* between its numbers, as NumPy writes them */
  for (int r = 0; r < count; r++) {
    if (r > 0 && rows[r].gap_line && !has_blanks)
      return FAIL_ON_LINE(reading->error, reading->input, rows[r].gap_line,
                          "this row's cells are empty; give its heights, or remove it");
    if (rows[r].count > 1 && csv_count(&rows[r], is_two_numbers))
      return FAIL_ON_LINE(reading->error, reading->input, rows[r].line,
                          "it has both blanks and commas between digits; with decimal commas, put semicolons "
                          "between the heights");
    const CsvRow row = rows[r] = has_blanks ? split_words(rows[r], reading->scratch) : rows[r];
    if (r == 0)
      TRY(start_height_table(reading->input, count, row.count, reading->pool, table, reading->error));
    if (row.count != table->columns)
      return FAIL_ON_LINE(reading->error, reading->input, row.line,
                          "it is ragged: this row has %d heights, and the first has %d", row.count,
                          table->columns);
    for (int c = 0; c < row.count; c++)
      TRY(read_height(reading, &row, c, factor, &table->heights[r * table->columns + c]));
  }
  return check_heights_alone(reading, rows);
}

static Status read_text(Reading reading) {
  TRY(csv_read(reading.input, reading.scratch, &reading.csv, reading.error));
  return grid_key(*reading.csv.rows->cells) >= 0 ? read_grid(&reading) : read_table(&reading);
}

Status parse_height_table(Inputs *inputs, const Input *input, Pool *pool, const void **result, Error *error) {
  (void)inputs;
  Pool scratch = {0};
  HeightTable *table = POOL_NEW(pool, HeightTable, 1);
  *table = (HeightTable){.cell = {NAN, NAN}, .lowest = INFINITY, .highest = -INFINITY};
  *result = table;
  Status status = is_png(input) ? read_height_image(input, pool, table, error)
                                : read_text((Reading){input, {0}, &scratch, pool, table, error});
  pool_release(&scratch);
  TRY(status);
  for (int i = 0; i < table->rows * table->columns; i++) {
    if (fabs(table->heights[i]) > HIGHEST)
      return FAIL(error, BAD_INPUT, "%.400s: the height in row %d, column %d is %g, which is out of range",
                  input->path, i / table->columns + 1, i % table->columns + 1, table->heights[i]);
    table->lowest = fmin(table->lowest, table->heights[i]);
    table->highest = fmax(table->highest, table->heights[i]);
    const int before[2] = {i % table->columns ? i - 1 : i, i < table->columns ? i : i - table->columns};
    for (int axis = 0; axis < 2; axis++)
      table->steepest[axis] =
          fmax(table->steepest[axis], fabs(table->heights[i] - table->heights[before[axis]]));
  }
  return OK;
}
