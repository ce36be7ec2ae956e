/* A sweep's table: a CSV file whose header holds PATHs. A cell becomes a value only when a world asks. */
#pragma once

#include "io/job/document.h"
#include "io/job/heading.h"

typedef struct {
  const YamlNode *path; /* NULL for a column to pass over */
  Heading heading;
  Factor factor;      /* to the key's unit */
  bool takes_vectors; /* whose components all have that unit */
} TableColumn;

typedef struct {
  CsvHeader header;
  const CsvRow *rows; /* after the header */
  int count, width;
  TableColumn *columns; /* (width) */
} SweepTable;

/* `root` is the job, whose names the header may give in any letter case. */
Status table_read(const Input *input, const YamlNode *root, Pool *pool, SweepTable *table, Error *error);

/* Whether the column has no empty cell. */
bool table_is_full(const SweepTable *table, int column);

/* Gives NULL for an empty cell, and numbers in the unit of their key. */
Status table_value(const SweepTable *table, int row, int column, Pool *pool, const YamlNode **value,
                   Error *error);
