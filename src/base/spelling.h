/* Suggests the valid name that is nearest to a misspelled one. */
#pragma once

#include <stdbool.h>

#include "base/status.h"

typedef struct {
  const char *given, *closest;
  int distance, count;
  char choices[512];
} Spelling;

/* Start from `(Spelling){.given = name}` and offer each valid name. */
void spelling_offer(Spelling *spelling, const char *choice);

/* Whether the given name could be a slip for one that was offered. */
bool spelling_is_close(const Spelling *spelling);

/* Appends "; did you mean ...?" to the message or, where nothing is close, the choices. */
void spelling_advise(const Spelling *spelling, Error *error);
