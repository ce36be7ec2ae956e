#include "base/spelling.h"

#include <ctype.h>
#include <stdio.h>

#include "base/portable.h"

enum { MAX_LENGTH = 64 };

/* The Levenshtein distance, ignoring case. */
static int edit_distance(const char *a, const char *b) {
  int width = (int)strnlen(b, MAX_LENGTH);
  int row[MAX_LENGTH + 1] = {0};
  for (int j = 0; j <= width; j++)
    row[j] = j;
  for (int i = 0; a[i] && i < MAX_LENGTH; i++) {
    int diagonal = row[0]++;
    for (int j = 1; j <= width; j++) {
      int replace = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]));
      int insert = LESSER(row[j], row[j - 1]) + 1;
      diagonal = row[j];
      row[j] = LESSER(replace, insert);
    }
  }
  return row[width];
}

void spelling_offer(Spelling *spelling, const char *choice) {
  int distance = edit_distance(spelling->given, choice);
  if (!spelling->closest || distance < spelling->distance) {
    spelling->closest = choice;
    spelling->distance = distance;
  }
  size_t used = strlen(spelling->choices);
  snprintf(spelling->choices + used, sizeof spelling->choices - used, "%s%s", spelling->count++ ? ", " : "",
           choice);
}

bool spelling_is_close(const Spelling *spelling) {
  return spelling->closest && spelling->distance <= 2 &&
         2 * spelling->distance <= (int)strlen(spelling->given);
}

void spelling_advise(const Spelling *spelling, Error *error) {
  if (!spelling->closest)
    error_append(error, "; the job has none");
  else if (spelling_is_close(spelling))
    error_append(error, "; did you mean '%s'?", spelling->closest);
  else
    error_append(error, "; choose from %s", spelling->choices);
}
