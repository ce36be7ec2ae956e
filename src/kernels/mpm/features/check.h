/* The pass of a remap that looks for what the grid cannot resolve, and for bodies that appear among grains.
 * It changes no grain. It finds tiles by the remap's hash table, so it must come before init_grid. */
#pragma once

#include "kernels/mpm/features/opening.h"
#include "kernels/mpm/features/small_body.h"
#include "kernels/mpm/findings.h"

enum {
  FEATURE_PERIOD = 4, /* windows; in so many, a body's surface moves under a voxel */
  FEATURE_SHARE = 4,  /* one grain in so many looks for an opening, or at a mesh */
  WIDE_SHARE = 3,     /* one of those in so many also looks for a wide one, which more grains see */
  FIRST_LOOKS = 4,    /* but at the start each does, so many times, since a bed at rest has few windows */
  OPENING_TRIES = 16, /* of a grain that sees a gap */
  LOOKS_AT_ONCE = 1024
};

INLINE bool appears_next(Coupling coupling, int body) {
  const Body *own = &coupling.model->bodies[body];
  return own->from > 0 && own->from == coupling.state->step + 1;
}

/* A part that appears is among the grains if it holds a grain's centre, or lies between two that touch. */
INLINE void check_intrusion(Mpm mpm, int part, int fill, Vec3 grain) {
  const Coupling coupling = mpm.coupling;
  const int step = coupling.state->step;
  Nearest nearest = nearest_on_part(coupling, step, part, grain, GRAIN_RADIUS);
  if (nearest.distance >= GRAIN_RADIUS)
    return;
  Vec3 normal = direction_out_of(&part_frames_at(coupling, step)[part], nearest.normal);
  if (nearest.distance < 0 ||
      has_grain_near(mpm, add_scaled(grain, normal, -2 * GRAIN_RADIUS), GRAIN_RADIUS / 2))
    note_finding(&mpm.scratch->deepest_intrusion, float_bits((float)(GRAIN_RADIUS - nearest.distance)),
                 coupling.model->parts[part].body, fill);
}

/* Whether the listed parts could make an opening. It spares the tiles of a tool and a floor the search. */
INLINE bool may_have_opening(Coupling coupling, const PartCandidates *list) {
  const Part *parts = coupling.model->parts;
  for (int i = 0; i < list->count; i++) {
    if (is_mesh(&parts[list->parts[i]].shape))
      return true;
    for (int j = 0; j < i; j++)
      if (may_make_opening(coupling, parts[list->parts[i]].body, parts[list->parts[j]].body))
        return true;
  }
  return false;
}

enum { SMALL_BODY, NARROW_OPENING, WIDE_OPENING, SEARCH_KINDS };

/* A search can take a thousand queries of a mesh, and few grains make one. So they are listed first, and then
 * dealt out. Each is SEARCH_KINDS times its look, plus its kind. */
typedef struct {
  PartCandidates list;
  int32_t counts[2];
  uint16_t searches[2][SEARCH_KINDS * LOOKS_AT_ONCE]; /* all; and those to try again */
} FeatureShared;

/* The searches are random, by a hash of the window, the grain's id and which of its looks this is. */
typedef struct {
  int grain;
  uint64_t hash;
} Look;

INLINE int looks_per_grain(Mpm mpm) { return mpm.state->window ? 1 : FIRST_LOOKS; }

INLINE Look look_of(Mpm mpm, const Tile *tile, int number) {
  const int grain = tile->first + number / looks_per_grain(mpm);
  Look look = {grain, hash_word((uint64_t)(mpm.state->window + number % looks_per_grain(mpm)) << 32,
                                (uint64_t)next_layout(mpm)->ids[grain])};
  return look;
}

INLINE bool is_chosen(Mpm mpm, Look look) {
  return mpm.state->window == 0 || hash_word(look.hash, 0) % FEATURE_SHARE == 0;
}

/* The part of a grain's contact, if it is to be measured in this look; or else -1. */
INLINE int part_to_measure(Mpm mpm, Look look, int contact) {
  const Layout *layout = next_layout(mpm);
  const int part = layout->contacts[layout->first_contacts[look.grain] + contact].part;
  const Shape *shape = &mpm.coupling.model->parts[part].shape;
  return may_be_small(shape, mpm.model->body_limit) && (is_chosen(mpm, look) || !is_mesh(shape)) ? part : -1;
}

INLINE double widest_opening(Mpm mpm, int kind) {
  return kind == WIDE_OPENING ? mpm.model->opening_limit : LESSER(mpm.model->opening_limit, JAMMING_WIDTH);
}

INLINE bool makes_search(Mpm mpm, Look look, int kind, bool seeks_openings) {
  const Tag tag = next_layout(mpm)->tags[look.grain];
  if (kind != SMALL_BODY)
    return seeks_openings && tag.contact_count && is_chosen(mpm, look) &&
           mpm.model->fills[tag.fill].least_opening < widest_opening(mpm, kind) &&
           (kind == NARROW_OPENING ||
            (mpm.model->opening_limit > JAMMING_WIDTH && hash_word(look.hash, UINT32_MAX) % WIDE_SHARE == 0));
  bool found = false;
  for (int c = 0; c < tag.contact_count; c++)
    found |= part_to_measure(mpm, look, c) >= 0;
  return found;
}

/* Returns whether to try again. */
INLINE bool search_feature(Mpm mpm, const PartCandidates *list, const Tile *tile, Look look, int kind,
                           int attempt) {
  const Layout *layout = next_layout(mpm);
  const Tag tag = layout->tags[look.grain];
  const Vec3 position = grain_position(corner_of(tile->index), &layout->places[look.grain]);
  const Surroundings around = {mpm.coupling, list, ALL_BODIES, -1, widest_opening(mpm, kind)};
  bool sees_gap = false;
  if (kind != SMALL_BODY) {
    const Throat throat = find_opening(mpm, &around, position, mpm.model->fills[tag.fill].least_opening,
                                       hash_word(look.hash, (uint64_t)attempt + 1), &sees_gap);
    note_feature(mpm, throat.width, LESSER(throat.bodies[0], throat.bodies[1]), tag.fill);
  }
  for (int c = 0; kind == SMALL_BODY && c < tag.contact_count; c++) {
    const int part = part_to_measure(mpm, look, c);
    if (part >= 0)
      note_feature(mpm, small_body_width(around, part, mpm.model->body_limit, position, look.hash),
                   mpm.coupling.model->parts[part].body, tag.fill);
  }
  return sees_gap;
}

/* Takes up to LOOKS_AT_ONCE of a tile's looks, from `first` on. Every thread of the team must call it. */
INLINE void take_looks(Mpm mpm, const Tile *tile, FeatureShared *shared, int first, bool seeks_openings) {
  const int count = LESSER(tile->near_count * looks_per_grain(mpm) - first, (int)LOOKS_AT_ONCE);
  team_clear(shared->counts, sizeof shared->counts);
  for (int kind = 0; kind < SEARCH_KINDS; kind++) { /* a warp's searches are then of one kind */
    team_sync();
    TEAM_FOR (i, count)
      if (makes_search(mpm, look_of(mpm, tile, first + i), kind, seeks_openings))
        shared->searches[0][team_fetch_add(&shared->counts[0], 1)] = (uint16_t)(SEARCH_KINDS * i + kind);
  }
  ROLLED
  for (int again = 0; again < 2; again++) {
    const int attempts = again ? OPENING_TRIES - 1 : 1;
    team_sync();
    TEAM_FOR (i, attempts * shared->counts[again]) {
      const uint16_t search = shared->searches[again][i / attempts];
      if (search_feature(mpm, &shared->list, tile, look_of(mpm, tile, first + search / SEARCH_KINDS),
                         search % SEARCH_KINDS, again + i % attempts) &&
          !again)
        shared->searches[1][team_fetch_add(&shared->counts[1], 1)] = search;
    }
  }
  team_sync();
}

INLINE void check_features(Mpm mpm, int index, FeatureShared *shared) {
  PartCandidates *list = &shared->list;
  const Coupling coupling = mpm.coupling;
  const Layout *layout = next_layout(mpm);
  const Tile *tile = &layout->tiles[index];
  if (tile->near_count == 0 || tile->is_asleep)
    return;
  bool has_newcomer = false;
  for (int body = 0; body < coupling.model->body_count; body++)
    has_newcomer |= appears_next(coupling, body);
  for (int i = team_rank(); has_newcomer && i < tile->near_count; i += team_size()) {
    const int grain = tile->first + i;
    for (int c = 0; c < layout->tags[grain].contact_count; c++) {
      int part = layout->contacts[layout->first_contacts[grain] + c].part;
      if (appears_next(coupling, coupling.model->parts[part].body))
        check_intrusion(mpm, part, layout->tags[grain].fill,
                        grain_position(corner_of(tile->index), &layout->places[grain]));
    }
  }
  if (mpm.model->opening_limit == 0 || mpm.state->window % FEATURE_PERIOD ||
      coupling.state->failure.fault != FAULT_NONE)
    return;
  find_candidates(list, mpm, tile, OPENING_REACH + OPENING_DEPTH + mpm.model->opening_limit);
  const bool seeks_openings = may_have_opening(coupling, list);
  bool seeks_bodies = false;
  for (int i = 0; i < list->count; i++)
    seeks_bodies |= may_be_small(&coupling.model->parts[list->parts[i]].shape, mpm.model->body_limit);
  if (!seeks_openings && !seeks_bodies)
    return;
  for (int first = 0; first < tile->near_count * looks_per_grain(mpm); first += LOOKS_AT_ONCE)
    take_looks(mpm, tile, shared, first, seeks_openings);
}
