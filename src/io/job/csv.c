#include "io/job/csv.h"

#include <ctype.h>
#include <iconv.h>
#include <strings.h>

#include "base/portable.h"
#include "io/job/number.h"

void replace_all(char *to, const char *text, const char *const pairs[][2], int count) {
  while (*text) {
    int p = isalnum((unsigned char)*text) ? count : 0;
    while (p < count && (*text != *pairs[p][0] || strncmp(text, pairs[p][0], strlen(pairs[p][0])) != 0))
      p++;
    if (p < count) {
      to = mempcpy(to, pairs[p][1], strlen(pairs[p][1]));
      text += strlen(pairs[p][0]);
    } else {
      *to++ = *text++;
    }
  }
  *to = 0;
}

/* Line ends, the byte order mark, the minus sign, and the spaces and brackets of typesetting. */
static const char *const plain_forms[][2] = {
    {"\r\n", "\n"},  {"\r", "\n"},    {"\uFEFF", ""},  {"\u2212", "-"}, {"\u00A0", " "}, {"\u2009", " "},
    {"\u202F", " "}, {"\u3000", " "}, {"\uFF08", "("}, {"\uFF09", ")"}, {"\uFF3B", "["}, {"\uFF3D", "]"}};

/* A copy in UTF-8, with those in their plain forms. */
static Status plain_text(const Input *input, Pool *pool, char **text, Error *error) {
  size_t room = 2 * input->size;
  POOL_TRY(*text, pool, room + 1, error);
  const char *bytes = input->bytes;
  size_t size = input->size;
  if (strncmp(bytes, "\xff\xfe", 2) == 0 || strncmp(bytes, "\xfe\xff", 2) == 0) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    iconv(converter, (char **)&bytes, &size, &(char *){*text}, &room);
    iconv_close(converter);
    bytes = *text;
    size += 2 * input->size - room; /* so that bytes left over count as missing text */
  }
  if (strlen(bytes) != size)
    return FAIL(error, BAD_INPUT, "%.400s: it is not text; save it as CSV in UTF-8", input->path);
  replace_all(*text, bytes, plain_forms, COUNT_OF(plain_forms));
  return OK;
}

/* As in "0,1.5,slow; wet", where the semicolon is a remark's. */
static bool starts_with_comma_cells(const char *line) {
  int commas = 0;
  for (; *line && strchr("0123456789+-.eE, ", *line); line++)
    commas += *line == ',';
  return commas > 1;
}

/* Whether at least half the lines have it between two values. */
static bool separates(const char *text, char separator) {
  int balance = 0;
  for (int lines = 0; *text && lines < 1000; lines++) {
    bool quoted = false;
    bool parted = false;
    bool of_commas = separator != ',' && starts_with_comma_cells(text);
    int values = 0;
    for (; *text && (quoted || *text != '\n'); text++) {
      quoted ^= *text == '"';
      if (*text == separator && !quoted && !of_commas) {
        parted = true;
      } else if (!isspace((unsigned char)*text) && values < 2 && (parted || !values)) {
        values = *text == '#' && !values ? 3 : values + 1;
        parted = false;
      }
    }
    text += *text != 0;
    balance += values == 2 ? 2 : values == 1 ? -1 : 0;
  }
  return balance > 0;
}

typedef struct {
  char *cursor;
  int line;
  char separator;
} Scanner;

/* Cuts out the next cell, in place, and gives the character that ended it; a quote if that never closes. */
static char next_cell(Scanner *scanner, char **cell) {
  const char *blanks = scanner->separator == '\t' ? " " : " \t";
  char *from = scanner->cursor + strspn(scanner->cursor, blanks);
  char *to = *cell = from;
  bool quoted = *from == '"';
  int depth = 0; /* a vector's commas are its own */
  for (from += quoted; *from && (quoted || (*from != '\n' && (depth || *from != scanner->separator)));
       from++) {
    scanner->line += *from == '\n';
    if (!quoted && **cell == '[')
      depth = GREATER(depth + (*from == '[') - (*from == ']'), 0);
    if (quoted && *from == '"' && from[1] != '"')
      quoted = false;
    else
      *to++ = quoted && *from == '"' ? *from++ : *from;
  }
  char last = quoted ? '"' : *from;
  scanner->cursor = from + (*from != 0);
  while (to > *cell && isspace((unsigned char)to[-1]))
    to--;
  *to = 0;
  *cell += strspn(*cell, " \t");
  return last;
}

/* A spreadsheet's #N/A or #DIV/0! stands where a value should, and its row must not vanish. */
static bool starts_comment(const char *cell) {
  bool is_error = isupper((unsigned char)cell[*cell == '#']) && !strchr(cell, ' ') && strpbrk(cell, "/!?");
  return *cell == '#' && !is_error;
}

static Status split(const Input *input, Scanner scanner, Pool *pool, Csv *csv, Error *error) {
  size_t lines = 1;
  size_t cells = 1;
  for (const char *c = scanner.cursor; *c; c++) {
    lines += *c == '\n';
    cells += *c == '\n' || *c == scanner.separator;
  }
  if (cells > MAX_CSV_CELLS)
    return FAIL(error, BAD_INPUT, "%.400s: %zu cells is over the limit of %d", input->path, cells,
                MAX_CSV_CELLS);
  char **next = NULL;
  POOL_TRY(next, pool, cells, error);
  POOL_TRY(csv->rows, pool, lines, error);
  csv->comments = POOL_NEW(pool, CsvRow, MAX_TITLE_ROWS);
  for (int gap_line = 0; *scanner.cursor; scanner.line++) {
    CsvRow row = {next, 0, scanner.line, gap_line};
    for (char last = scanner.separator; last == scanner.separator; next++) {
      last = next_cell(&scanner, next);
      if (last == '"')
        return FAIL_ON_LINE(error, input, row.line, "a quote is never closed");
      row.count = **next ? (int)(next - row.cells) + 1 : row.count;
    }
    if (row.count && !starts_comment(row.cells[0])) {
      csv->rows[csv->count++] = row;
      gap_line = 0;
    } else if (!row.count && next - row.cells > 1) {
      gap_line = row.line;
    } else if (row.count) {
      row.cells[0] += strspn(row.cells[0], "# ");
      *(csv->count ? &csv->footer : &csv->comment) = row;
      if (!csv->count && csv->comment_count < MAX_TITLE_ROWS)
        csv->comments[csv->comment_count++] = row;
    }
  }
  return OK;
}

typedef enum { NO_MARK, DECIMAL_MARK, DOUBTFUL_MARK } Mark;

/* How a number uses the mark. That of 1,000 may group its digits instead. */
static Mark use_of(char *cell, char mark) {
  char *at = strchr(cell, mark);
  if (!at)
    return NO_MARK;
  double value = 0;
  *at = '.';
  bool is_number = parse_number(cell, &value);
  *at = mark;
  bool groups =
      strlen(at) == 4 && strspn(at + 1, "0123456789") == 3 && fabs(value) >= 1 && fabs(value) < 1000;
  return !is_number ? NO_MARK : groups ? DOUBTFUL_MARK : DECIMAL_MARK;
}

static Status settle_decimals(const Input *input, char separator, const Csv *csv, Error *error) {
  bool points = false;
  bool commas = false;
  for (const CsvRow *row = csv->rows; row < csv->rows + csv->count; row++)
    for (int c = 0; c < row->count; c++) {
      points = points || use_of(row->cells[c], '.') == DECIMAL_MARK;
      commas = commas || use_of(row->cells[c], ',') == DECIMAL_MARK;
    }
  for (const CsvRow *row = csv->rows; row < csv->rows + csv->count; row++)
    for (int c = 0; c < row->count; c++) {
      char *cell = row->cells[c];
      Mark comma = use_of(cell, ',');
      if ((comma == DOUBTFUL_MARK && (points || (!commas && separator != ';'))) ||
          (commas && use_of(cell, '.') == DOUBTFUL_MARK))
        return FAIL_ON_LINE(error, input, row->line,
                            "'%s' may have a decimal mark or a thousands separator; use one decimal mark "
                            "throughout, and no separators",
                            cell);
      if (comma)
        *strchr(cell, ',') = '.';
    }
  return OK;
}

static char separator_of(const char *text) {
  for (const char *separator = ";\t,|"; *separator; separator++)
    if (separates(text, *separator))
      return *separator;
  return ',';
}

Status csv_read(const Input *input, Pool *pool, Csv *csv, Error *error) {
  *csv = (Csv){0};
  char *text = NULL;
  TRY(plain_text(input, pool, &text, error));
  Scanner scanner = {text, 1, separator_of(text)};
  if (strncasecmp(text, "sep=", 4) == 0 && text[4] && strchr(",;\t|", text[4]) &&
      text[5] == '\n') /* Excel's hint */
    scanner = (Scanner){text + 6, 2, text[4]};
  TRY(split(input, scanner, pool, csv, error));
  if (csv->count == 0)
    return FAIL(error, BAD_INPUT, "%.400s: there is nothing in it", input->path);
  return settle_decimals(input, scanner.separator, csv, error);
}

int csv_count(const CsvRow *row, bool (*test)(const char *cell)) {
  int count = 0;
  for (int c = 0; c < LESSER(row->count, MAX_HEADER_CELLS); c++)
    count += test(row->cells[c]);
  return count;
}

bool csv_is_missing(const char *cell) {
  static const char *const blanks[] = {"", "nan", "na", "n/a", "-", "null", "none"};
  for (int b = 0; b < COUNT_OF(blanks); b++)
    if (strcasecmp(cell, blanks[b]) == 0)
      return true;
  return *cell == '#' && !starts_comment(cell);
}

bool csv_is_remarks(const Csv *csv, int first_row, int column, bool (*is_value)(const char *cell)) {
  enum { ROWS_JUDGED = 1000 };
  int values = 0;
  int texts = 0;
  for (int r = first_row; r < csv->count && values + texts < ROWS_JUDGED; r++) {
    const char *cell = csv_cell(&csv->rows[r], column);
    values += is_value(cell);
    texts += !is_value(cell) && !csv_is_missing(cell);
  }
  return texts >= values;
}

int csv_header(const Csv *csv, bool (*names_column)(const char *cell)) {
  int best = -1;
  for (int r = 0, most = 0; r < LESSER(csv->count, MAX_TITLE_ROWS); r++) {
    int named = csv_count(&csv->rows[r], names_column);
    best = named > most ? r : best;
    most = GREATER(most, named);
  }
  return best;
}

Status csv_check_width(const Input *input, const CsvRow *row, int width, Error *error) {
  if (row->count > width)
    return FAIL_ON_LINE(error, input, row->line,
                        "%d cells for %d column%s; with decimal commas, put semicolons between the cells",
                        row->count, width, width == 1 ? "" : "s");
  return OK;
}
