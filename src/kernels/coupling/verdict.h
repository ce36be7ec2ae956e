/* How a world ends, and the checks that it can fail. Result files store these numbers. */
#pragma once

#include "base/portable.h"

typedef enum {
  WORLD_PENDING,
  WORLD_OK,
  WORLD_SUNK,
  WORLD_ESCAPED,
  WORLD_DIVERGED,
  WORLD_UNRESOLVED,
  VERDICT_KINDS
} Verdict;

typedef enum {
  FAULT_NONE,
  FAULT_DEPTH,   /* matter is too deep in a body */
  FAULT_CROSSED, /* matter has tunnelled through a body */
  FAULT_ESCAPED, /* too many grains have left the grid */
  FAULT_SPEED,
  FAULT_CROWDED,   /* grains are crushed together */
  FAULT_SCATTERED, /* grains need more tiles than the limit */
  FAULT_OVERLAP,   /* of two bodies */
  FAULT_MECHANISM, /* a tree's mass matrix is singular */
  FAULT_SELF_CROSSED,
  FAULT_PIN,      /* a pin found no vertex */
  FAULT_FEATURE,  /* grains meet a body or an opening that is too small for the voxel */
  FAULT_RESIDUAL, /* a solve ended too far from balance */
  FAULT_CONTACTS, /* the contacts between bodies outgrew their arrays */
  FAULT_LEAKED,   /* grains have gone through a cloth, or too deep into it */
  FAULT_THIN,     /* an elastic fill that is too thin for the voxel has bent */
  FAULT_SLOT,     /* an elastic fill has a slot that is too narrow for the voxel */
  FAULT_PERIOD,   /* a body has turned until it is longer than a period */
  FAULT_KINDS
} Fault;

typedef struct {
  int32_t fault;
  int32_t body, other; /* or -1; `other` is a fill or a cloth, but a body for FAULT_OVERLAP */
  double time;         /* in steps */
  double depth;        /* of a feature, a thin fill or a slot, its width */
} Failure;

INLINE Verdict verdict_of(int fault) {
  switch (fault) {
  case FAULT_NONE: return WORLD_OK;
  case FAULT_DEPTH:
  case FAULT_OVERLAP:
  case FAULT_LEAKED:
  case FAULT_SELF_CROSSED:
  case FAULT_CROSSED: return WORLD_SUNK;
  case FAULT_ESCAPED: return WORLD_ESCAPED;
  case FAULT_RESIDUAL:
  case FAULT_THIN:
  case FAULT_SLOT:
  case FAULT_PERIOD:
  case FAULT_FEATURE: return WORLD_UNRESOLVED;
  default: return WORLD_DIVERGED;
  }
}
