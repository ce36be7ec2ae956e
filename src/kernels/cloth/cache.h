/* A shared-memory cache for the cloth's step. A team copies in the model, state and scratch structs, and as
 * many of the most used arrays as fit, and redirects the copies' pointers. The solver cannot tell which
 * arrays are cached, so it must not use team.h's atomics for global memory on them or on the structs. */
#pragma once

#include "kernels/cloth/vbd.h"
#include "kernels/parallel/team.h"
#include "kernels/parallel/totals.h"

#define DEFINE_BYTES(Type, name, count, ...) \
  INLINE size_t bytes_of_##name(Vbd vbd) { return (size_t)(count) * sizeof(Type); }
#define DEFINE_KEYLESS_BYTES(Type, name, count) DEFINE_BYTES(Type, name, count, )
#define NO_BYTES(...)
VBD_MODEL(DEFINE_KEYLESS_BYTES)
VBD_STATE(NO_BYTES, DEFINE_BYTES, NO_BYTES)
VBD_CONTACT_LIST(NO_BYTES, DEFINE_BYTES)
VBD_SCRATCH(DEFINE_KEYLESS_BYTES)

/* An array may be cached only for one kind of step. */
enum { COPY_IN = 1, COPY_OUT = 2, COPY_BOTH = 3, IF_IMPLICIT = 4, IF_SUBSTEPS = 8 };

/* Highest priority first. Of the contact lists, it is the one that the step's first search fills. */
// clang-format off
#define CACHED_ARRAYS(ROW) \
  ROW(model, cloths, COPY_IN) \
  ROW(model, rest_states, COPY_IN) \
  ROW(model, colour_starts, COPY_IN | IF_IMPLICIT) \
  ROW(state, positions, COPY_BOTH) \
  ROW(scratch, substep_velocities, IF_SUBSTEPS) \
  ROW(scratch, corner_forces, IF_SUBSTEPS) \
  ROW(model, membranes, COPY_IN | IF_IMPLICIT) \
  ROW(model, corners, COPY_IN) \
  ROW(model, by_colour, COPY_IN | IF_IMPLICIT) \
  ROW(model, vertices, COPY_IN) \
  ROW(state.lists[!cache->state.list], spans, COPY_OUT) \
  ROW(state.lists[!cache->state.list], entries, COPY_OUT) \
  ROW(scratch, inertial_positions, IF_IMPLICIT) \
  ROW(scratch, directions, IF_IMPLICIT) \
  ROW(scratch, newton_step, IF_IMPLICIT) \
  ROW(scratch, elastic_gradients, IF_IMPLICIT) \
  ROW(scratch, gradients, IF_IMPLICIT) \
  ROW(scratch, products, IF_IMPLICIT) \
  ROW(scratch, residuals, IF_IMPLICIT) \
  ROW(scratch, preconditioned, IF_IMPLICIT) \
  ROW(scratch, stop_counts, IF_SUBSTEPS) \
  ROW(scratch, running_angles, IF_SUBSTEPS) \
  ROW(scratch, running_strains, IF_SUBSTEPS) \
  ROW(model, hinges, COPY_IN)
// clang-format on

#define NUMBER_CACHED(owner, name, copies) CACHED_##name,
enum { CACHED_ARRAYS(NUMBER_CACHED) MAX_CACHED };

typedef struct {
  void **pointer;        /* the array's pointer in the cached structs */
  void *original;        /* the array in global memory */
  int32_t bytes, copies; /* COPY_ and IF_ flags */
} CachedArray;

typedef struct {
  VbdModel model;
  VbdState state;
  VbdScratch scratch;
  CouplingModel coupling_model;
  CouplingState coupling_state;
  Totals totals;
  CachedArray arrays[MAX_CACHED];
  int32_t array_count;
} ClothCache;

INLINE void cache_if_room(ClothCache *cache, SharedSpace *space, void **pointer, size_t bytes, int copies) {
  size_t padded = (bytes + 15) / 16 * 16;
  if (padded > space->bytes || copies & (cache->state.substeps ? IF_IMPLICIT : IF_SUBSTEPS))
    return;
  CachedArray array = {pointer, *pointer, (int32_t)bytes, copies};
  cache->arrays[cache->array_count++] = array;
  *pointer = space->start;
  space->start += padded;
  space->bytes -= padded;
}

#define CACHE_IF_ROOM(owner, name, copies) \
  cache_if_room(cache, &space, (void **)&cache->owner.name, bytes_of_##name(cached), copies);

/* Returns a view of the cached copies. */
INLINE Vbd open_cache(ClothCache *cache, Vbd vbd) {
  const Vbd cached = {&cache->model,
                      &cache->state,
                      &cache->scratch,
                      {&cache->coupling_model, &cache->coupling_state, vbd.coupling.scratch}};
  team_copy_async(&cache->model, vbd.model, sizeof cache->model);
  team_copy_async(&cache->state, vbd.state, sizeof cache->state);
  team_copy_async(&cache->scratch, vbd.scratch, sizeof cache->scratch);
  team_copy_async(&cache->coupling_model, vbd.coupling.model, sizeof cache->coupling_model);
  team_copy_async(&cache->coupling_state, vbd.coupling.state, sizeof cache->coupling_state);
  team_wait_copies();
  if (team_rank() == 0) {
    SharedSpace space = team_shared_space();
    cache->array_count = 0;
    CACHED_ARRAYS(CACHE_IF_ROOM)
  }
  team_sync();
  for (const CachedArray *array = cache->arrays; array < cache->arrays + cache->array_count; array++)
    if (array->copies & COPY_IN)
      team_copy_async(*array->pointer, array->original, array->bytes);
  team_wait_copies();
  return cached;
}

/* Writes the changed arrays and structs back, with their pointers restored. */
INLINE void close_cache(ClothCache *cache, Vbd vbd) {
  team_sync();
  for (const CachedArray *array = cache->arrays; array < cache->arrays + cache->array_count; array++)
    if (array->copies & COPY_OUT)
      team_copy(array->original, *array->pointer, array->bytes);
  team_sync();
  TEAM_FOR (i, cache->array_count)
    *cache->arrays[i].pointer = cache->arrays[i].original;
  team_sync();
  team_copy(vbd.state, &cache->state, sizeof cache->state);
  team_copy(vbd.scratch, &cache->scratch, sizeof cache->scratch);
  team_copy(vbd.coupling.state, &cache->coupling_state, sizeof cache->coupling_state);
}
