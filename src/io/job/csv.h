/* CSV files as people save them: UTF-8 or UTF-16, any line ends, commas, semicolons or tabs, decimal commas,
 * quotes, blank rows and comments. */
#pragma once

#include "io/inputs.h"

enum { MAX_CSV_CELLS = 10000000, MAX_TITLE_ROWS = 32, MAX_HEADER_CELLS = 1024 };

typedef struct {
  char **cells; /* trimmed and unquoted; numbers have a decimal point */
  int count;    /* without the empty ones at the end */
  int line;
  int gap_line; /* that of a row of empty cells, as in ",,,", between the row before and this one; or 0 */
} CsvRow;

typedef struct {
  CsvRow *rows; /* none is blank */
  int count;
  CsvRow comment;   /* the last above all rows, without its #. NumPy writes a header so. */
  CsvRow *comments; /* the first MAX_TITLE_ROWS above all rows, likewise */
  int comment_count;
  CsvRow footer; /* the last comment below the first row */
} Csv;

Status csv_read(const Input *input, Pool *pool, Csv *csv, Error *error);

static inline const char *csv_cell(const CsvRow *row, int column) {
  return column < row->count ? row->cells[column] : "";
}

/* How many of the row's first MAX_HEADER_CELLS pass the test. */
int csv_count(const CsvRow *row, bool (*test)(const char *cell));

/* Whether it is what spreadsheets and scripts write in place of a number. */
bool csv_is_missing(const char *cell);

/* Whether a column, from that row on, holds at least as much text as values. */
bool csv_is_remarks(const Csv *csv, int first_row, int column, bool (*is_value)(const char *cell));

/* Among the first rows, the one with the most cells that name a column; -1 if none has any. */
int csv_header(const Csv *csv, bool (*names_column)(const char *cell));

/* Refuses a row with more cells than there are columns. */
Status csv_check_width(const Input *input, const CsvRow *row, int width, Error *error);

/* Copies the text, with the first of each pair replaced by the second. In place, no pair may grow. */
void replace_all(char *to, const char *text, const char *const pairs[][2], int count);

#define FAIL_ON_LINE(error, input, line, ...) \
  (error_set(error, "%.400s:%d: ", (input)->path, line), error_append(error, __VA_ARGS__), BAD_INPUT)
