/* Grains that enter after the start. The model lists them by step and then by place, and until its step a
 * grain is in no tile, so no pass sees it. That step starts with a remap, in which the grain seems to come
 * from the old layout: it has a place there past all other grains, and a spare tile whose nodes have its
 * fill's velocity. */
#pragma once

#include "kernels/coupling/cloth_surface.h"
#include "kernels/mpm/broad_phase.h"
#include "kernels/mpm/findings.h"

#define SITE_BITS 0x3c0f03c0U /* of an anchor: those that tell in which eighth of a voxel it lies */
#define ARRIVAL_OVERLAP 0.01  /* voxels: the most by which an entering grain may overlap a body */
#define ARRIVAL_SPACING 0.45  /* voxels: a grain that is nearer than this is in its way */

/* A world goes on while so many grains, and one in so many more, have entered where another was. */
enum { FREE_OBSTRUCTIONS = 8, ARRIVALS_PER_OBSTRUCTION = 1000 };

INLINE bool are_crowded(int obstructed, int entered) {
  return obstructed > FREE_OBSTRUCTIONS + entered / ARRIVALS_PER_OBSTRUCTION;
}

/* What arrivals are sorted by. */
typedef struct {
  int32_t step;
  uint64_t tile;
  uint32_t site;
} ArrivalKey;

INLINE ArrivalKey arrival_key(int step, const int32_t tile[3], uint32_t anchor) {
  ArrivalKey key = {step, tile_key(tile, 0), anchor & SITE_BITS};
  return key;
}

INLINE bool arrives_before(const Arrival *arrival, ArrivalKey key) {
  const ArrivalKey own = arrival_key(arrival->step, arrival->tile, arrival->place.anchor);
  return own.step != key.step   ? own.step < key.step
         : own.tile != key.tile ? own.tile < key.tile
                                : own.site < key.site;
}

typedef struct {
  int first, end;
} ArrivalRange;

/* A binary search for the first in the range that is not before the key. */
INLINE int find_arrival(Mpm mpm, ArrivalRange range, ArrivalKey key) {
  while (range.first < range.end) {
    const int middle = (range.first + range.end) / 2;
    if (arrives_before(&mpm.model->arrivals[middle], key))
      range.first = middle + 1;
    else
      range.end = middle;
  }
  return range.first;
}

INLINE ArrivalRange arrivals_between(Mpm mpm, ArrivalKey from, ArrivalKey to) {
  ArrivalRange range = {0, mpm.model->arrival_count};
  range.first = find_arrival(mpm, range, from);
  range.end = find_arrival(mpm, range, to);
  return range;
}

/* Those that enter in this remap. A step that cloth gives up has a second one, in which none do. */
INLINE ArrivalRange arrivals_due(Mpm mpm) {
  const ArrivalKey next = {mpm.coupling.state->step + 1, 0, 0};
  const ArrivalKey now = {next.step - (mpm.coupling.state->step == mpm.state->next_arrival), 0, 0};
  return arrivals_between(mpm, now, next);
}

/* Its index in the old layout, which holds only grains that have entered before it. */
INLINE int arrival_source(Mpm mpm, int arrival) {
  return mpm.model->grain_count - mpm.model->arrival_count + arrival;
}

INLINE Address arrival_address(const Arrival *arrival) {
  Address address = {{arrival->tile[0], arrival->tile[1], arrival->tile[2]}, arrival->place};
  return address;
}

/* Sets up the old layout's spare tiles, and lists all the parts that are present. It ends with a team_sync.
 */
INLINE const PartCandidates *prepare_arrivals(Mpm mpm) {
  const Coupling coupling = mpm.coupling;
  const Layout *old = current_layout(mpm);
  PartCandidates *list = (PartCandidates *)mpm.scratch->arrival_parts;
  TEAM_FOR (n, mpm.model->fill_count * TILE_NODES) {
    const float *velocity = mpm.model->fills[n / TILE_NODES].velocity;
    const Node node = {{velocity[0], velocity[1], velocity[2]}, 0};
    mpm.state->nodes[(size_t)old->tile_count * TILE_NODES + n] = node;
  }
  TEAM_FOR (fill, mpm.model->fill_count) {
    Tile *spare = &old->tiles[old->tile_count + fill];
    memset(spare, 0, sizeof *spare);
    for (int n = 0; n < 2 * PHANTOM; n++)
      spare->neighbours[n] = old->tile_count + fill;
  }
  if (team_rank() == 0) {
    list->count = 0;
    for (int part = 0; part < coupling.model->part_count; part++)
      if (body_is_present(&coupling.model->bodies[coupling.model->parts[part].body],
                          coupling.state->step + 1))
        list->parts[list->count++] = (uint16_t)part;
  }
  team_sync();
  return list;
}

/* Fails the world if a grain enters in a body. */
INLINE void check_arrival(Mpm mpm, const PartCandidates *list, int fill, Vec3 position) {
  const Coupling coupling = mpm.coupling;
  ROLLED
  for (int i = 0; i < list->count; i++) {
    const double overlap =
        GRAIN_RADIUS -
        nearest_on_part(coupling, coupling.state->step, list->parts[i], position, GRAIN_RADIUS).distance;
    if (overlap > ARRIVAL_OVERLAP)
      note_finding(&mpm.scratch->deepest_intrusion, float_bits((float)overlap),
                   coupling.model->parts[list->parts[i]].body, fill);
  }
}

/* The same for cloth, which counts as a body past the last. */
INLINE void check_arrival_at_cloth(Mpm mpm, int fill, Vec3 position) {
  const Coupling coupling = mpm.coupling;
  const FacePoint point = nearest_layer(coupling, position, triple(0, 0, 0), GRAIN_RADIUS - ARRIVAL_OVERLAP);
  if (point.face >= 0)
    note_finding(&mpm.scratch->deepest_intrusion, float_bits((float)GRAIN_RADIUS - point.gap),
                 coupling.model->body_count + coupling.model->faces[point.face].cloth, fill);
}

/* Whether a grain lies amid a fill that enters at every second site: its cell's three sites beside it get
 * one. */
INLINE bool is_amid_arrivals(Mpm mpm, ArrivalRange here, ArrivalKey key) {
  bool is_amid = true;
  ROLLED
  for (int axis = 0; axis < 3 && is_amid; axis++) {
    const ArrivalKey beside = {key.step, key.tile, key.site ^ 1U << (10 * axis + ANCHOR_BITS - 1)};
    const Arrival *arrival = &mpm.model->arrivals[LESSER(find_arrival(mpm, here, beside), here.end - 1)];
    is_amid =
        (arrival->place.anchor & SITE_BITS) == beside.site && mpm.model->fills[arrival->fill].volume > 1.5F;
  }
  return is_amid;
}

/* Counts the grains of an old tile that lie where one is entering. */
INLINE void count_obstructions(Mpm mpm, const Layout *old, const Tile *tile) {
  const int step = mpm.coupling.state->step;
  if (step != mpm.state->next_arrival)
    return;
  const ArrivalKey own = arrival_key(step, tile->index, 0);
  const ArrivalKey next = {step, own.tile + 1, 0};
  const ArrivalRange here = arrivals_between(mpm, own, next);
  TEAM_FOR (i, here.first < here.end ? tile->count : 0) {
    const Address address = address_of(tile, old->places[tile->first + i], NO_LEAD);
    const ArrivalKey key = arrival_key(step, address.tile, address.place.anchor);
    const int found = find_arrival(mpm, here, key);
    const Arrival *arrival = &mpm.model->arrivals[LESSER(found, here.end - 1)];
    const Address entry = arrival_address(arrival);
    const int ahead = arrival->id - old->ids[tile->first + i];
    if ((!(ahead > 0 && ahead <= arrival->leaders) &&
         length(subtract(address_position(&address), address_position(&entry))) < ARRIVAL_SPACING) ||
        (key.tile == own.tile && is_amid_arrivals(mpm, here, key)))
      atomic_add32(&mpm.state->obstructed, 1);
  }
}

/* At the end of a remap: stops a world whose grains enter among others, and notes when the next ones do. One
 * thread calls it. */
INLINE void close_arrivals(Mpm mpm) {
  const int entered = arrivals_due(mpm).end;
  mpm.state->next_arrival = entered < mpm.model->arrival_count ? mpm.model->arrivals[entered].step : 0;
  if (are_crowded(mpm.state->obstructed, entered))
    atomic_max64(&mpm.coupling.state->divergence, FAULT_CROWDED);
}
