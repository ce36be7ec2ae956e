/* Sleep: a tile is not stepped while it and all around it are at rest. The nodes that its grains reach are
 * held still, and its contacts keep their forces. A tile stirs when its grains' place or stress has changed
 * by a set amount since it last did, however long that took, or when a moving body is near. That wakes the
 * tiles around it, so a layer of tiles that are awake lies between any load and those that sleep. */
#pragma once

#include "kernels/mpm/contact.h"
#include "kernels/mpm/periodic.h"
#include "kernels/mpm/shared_tile.h"

#define STIRRING_MOVE 0.002         /* voxels, as the mean of a tile's grains */
#define STIRRING_STRESS 0.1         /* of their stress, plus that under a voxel of them */
#define LEAST_STIRRING_STRAIN 1e-7F /* takes that voxel's place in weak gravity */
#define POSITION_GAUGE_SCALE 0x1p20
#define STRAIN_GAUGE_SCALE 0x1p36F

enum { WINDOWS_TO_SLEEP = 2 }; /* of the longest */

/* A tile must also be quiet for as long as this share of gravity would take to stir it, or short steps would
 * stop a fall. So nothing sleeps without gravity. */
#define LEAST_IMBALANCE 0.002

INLINE bool may_move(Coupling coupling, int part) {
  const Body *body = &coupling.model->bodies[coupling.model->parts[part].body];
  return !coupling.model->parts[part].is_still || body->from > 0 || body->until < INFINITY;
}

/* The record of the tile at the same place in the old layout, or NULL. */
INLINE const TileRest *rest_before(Mpm mpm, const Tile *tile) {
  const Layout *old = current_layout(mpm);
  const int index = mpm.scratch->hash_entries[tile->hash_entry].old_tile;
  const int32_t *at = old->tiles[index].index;
  return mpm.state->window > 0 && old->tiles[index].neighbours[0] == index && old->tiles[index].count &&
                 at[0] == tile->index[0] && at[1] == tile->index[1] && at[2] == tile->index[2]
             ? &old->rests[index]
             : NULL;
}

/* Sums over a tile's grains, into `gauges`. It ends with a team_sync. */
INLINE void read_gauges(Mpm mpm, const Tile *tile, int64_t gauges[GAUGES]) {
  const Layout *layout = next_layout(mpm);
  const float gravity = mpm.coupling.model->gravity_size;
  int64_t sums[GAUGES] = {0};
  TEAM_FOR (i, tile->count) {
    const int grain = tile->first + i;
    const MaterialBase *base = &mpm.model->fills[layout->tags[grain].fill].material.base;
    const Strain strain = load_strain(layout, grain);
    const Vec3 position = grain_position(splat(0), &layout->places[grain]);
    const float volume = elastic_volume(base, &strain);
    const float shear = sqrtf(second_invariant(strain.shear));
    const float least = GREATER(base->mass * gravity / base->bulk, LEAST_STIRRING_STRAIN);
    UNROLL
    for (int axis = 0; axis < 3; axis++)
      sums[GAUGE_POSITION + axis] += round_to_int64(component(position, axis) * POSITION_GAUGE_SCALE);
    sums[GAUGE_VOLUME] += round_float_to_int64(volume * STRAIN_GAUGE_SCALE);
    sums[GAUGE_SHEAR] += round_float_to_int64(shear * STRAIN_GAUGE_SCALE);
    sums[GAUGE_SIZE] += round_float_to_int64((fabsf(volume) + shear + least) * STRAIN_GAUGE_SCALE);
    sums[GAUGE_COUNT]++;
  }
  team_clear(gauges, GAUGES * sizeof *gauges);
  team_sync();
  aggregated_add(gauges, sums, GAUGES);
  team_sync();
}

INLINE bool have_changed_much(const int64_t now[GAUGES], const int64_t then[GAUGES]) {
  double changes[GAUGES];
  for (int g = 0; g < GAUGES; g++)
    changes[g] = fabs((double)((int64_t)atomic_read((const uint64_t *)&now[g]) - then[g]));
  return changes[GAUGE_COUNT] > 0 ||
         length(vec3(changes[GAUGE_POSITION], changes[GAUGE_POSITION + 1], changes[GAUGE_POSITION + 2])) >
             STIRRING_MOVE * POSITION_GAUGE_SCALE * (double)then[GAUGE_COUNT] ||
         changes[GAUGE_VOLUME] + changes[GAUGE_SHEAR] > STIRRING_STRESS * (double)then[GAUGE_SIZE];
}

/* Whether a tile can never rest: it is a junction's or a separate solid's, near cloth, or near a part that
 * may move. Every thread of the team must call it. */
INLINE bool is_restless(Mpm mpm, const Tile *tile, PartCandidates *list) {
  const Coupling coupling = mpm.coupling;
  bool found = tile_sheet(mpm, tile) != 0 || (tile->near_wall && coupling.model->skin_count);
  TEAM_FOR (f, coupling.state->step == 0 ? mpm.model->fill_count : 0) /* it gets its velocity now */
    found |= length(widen(mpm.model->fills[f].velocity)) > 0;
  find_candidates(list, mpm, tile, CONTACT_REACH);
  TEAM_FOR (i, list->count)
    found |= may_move(coupling, list->parts[i]);
  return team_any(found);
}

/* The hash entry of the first sheet's tile at one of the 27 places around a tile, or NULL. */
INLINE HashEntry *entry_around(Mpm mpm, const Tile *tile, int place) {
  int32_t index[3];
  for (int axis = 0; axis < 3; axis++, place /= 3) {
    const int period = mpm.coupling.model->periods[axis];
    const int tiles = (period + tile_cells(axis) - 1) / tile_cells(axis);
    index[axis] = in_period(tile->index[axis] + place % 3 - 1, tiles);
  }
  return find_entry(mpm, sheet_key(index, 0, 0), false);
}

/* The pass of a remap that finds whether a new tile stirs, and tells those around it. */
INLINE void watch_tile(Mpm mpm, int index, PartCandidates *list) {
  const Tile *tile = &next_layout(mpm)->tiles[index];
  TileRest *rest = &next_layout(mpm)->rests[index];
  const TileRest *before = tile_sheet(mpm, tile) == 0 ? rest_before(mpm, tile) : NULL;
  const bool is_frozen = before && before->is_asleep && before->gauges[GAUGE_COUNT] == tile->count;
  if (!is_frozen)
    read_gauges(mpm, tile, rest->gauges);
  const bool has_changed = !before || (!is_frozen && have_changed_much(rest->gauges, before->gauges));
  const bool stirs = is_restless(mpm, tile, list) || has_changed;
  TEAM_FOR (place, stirs ? 27 : 0) {
    HashEntry *entry = entry_around(mpm, tile, place);
    if (entry)
      atomic_or(&entry->is_stirred, 1);
  }
  if (team_rank() != 0)
    return;
  if (!stirs || is_frozen)
    memcpy(rest->gauges, before->gauges, sizeof rest->gauges);
  const int steps = mpm.coupling.state->step - mpm.state->window_start;
  rest->quiet_steps = stirs ? 0 : before->quiet_steps + (int32_t)clamp(steps, 0, mpm.model->window_limit);
  rest->stirs = stirs;
}

/* The pass that puts a new tile to sleep if it is time, and then flags its nodes as HELD. */
INLINE void lull_tile(Mpm mpm, int index, const void *shared) {
  (void)shared;
  Tile *tile = &next_layout(mpm)->tiles[index];
  TileRest *rest = &next_layout(mpm)->rests[index];
  const int quiet_steps = mpm.scratch->hash_entries[tile->hash_entry].is_stirred ? 0 : rest->quiet_steps;
  const bool sleeps =
      quiet_steps >= WINDOWS_TO_SLEEP * mpm.model->window_limit &&
      LEAST_IMBALANCE / 2 * mpm.coupling.model->gravity_size * quiet_steps * quiet_steps >= STIRRING_MOVE;
  team_sync();
  if (team_rank() == 0) {
    rest->quiet_steps = quiet_steps;
    tile->is_asleep = rest->is_asleep = sleeps;
    if (!sleeps)
      mpm.state->awake_tiles[atomic_add32(&mpm.state->awake_count, 1)] = index;
  }
  TEAM_FOR (n, sleeps ? COLUMNS * (1 + tile->near_wall) : 0) {
    const Column column = column_of(tile, n % COLUMNS, n / COLUMNS);
    EACH_BIT (level, column.levels)
      atomic_or((uint32_t *)sums_in_column(mpm.scratch->node_sums, &column, (int)level) + 3 * TILE_NODES,
                HELD);
  }
}

/* Tallies the force that a sleeping grain's contact had at its last step. `normals` is as in TouchingGrain.
 */
INLINE void tally_resting_contact(Mpm mpm, Tag tag, const Strain *strain, Vec3 position,
                                  const Contact *contact, Triple *normals) {
  const Coupling coupling = mpm.coupling;
  const int step = coupling.state->step;
  const Fill *fill = &mpm.model->fills[tag.fill];
  const int body = coupling.model->parts[contact->part].body;
  const Triple normal = triple_of_vec3(normalised(direction_out_of(
      &part_frames_at(coupling, step)[contact->part], vec3_of_triple(unpack_direction(contact->side)))));
  const NormalState state = normal_state(&fill->material.base, strain, normal);
  const float exposed = exposed_share(*normals, normal);
  const float share = exposed * stress_share(state, CONTACT_STIFFNESS, *normals, is_stray(tag));
  const float load = fmaf(CONTACT_STIFFNESS, contact->overlap, share * state.thrust);
  const Triple push = triple_fma(load, normal, triple_scale(-CONTACT_STIFFNESS, triple_of(contact->spring)));
  const Reaction reaction = {subtract(image_at_part(coupling, step, contact->part, position),
                                      motions_at(coupling, step)[body].pose.position),
                             normal, push, triple_scale(-(float)GRAIN_RADIUS, push), load};
  tally_reaction(&reaction, fill->material.base.mass * mpm.state->force_scale,
                 tally_of(mpm, body, fill->owner), NULL);
  *normals = triple_fma(exposed, normal, *normals);
}

/* The pass that sums the forces of a sleeping tile's contacts, in the tallies, and stops their probes. */
INLINE void rest_contacts(Mpm mpm, int index, const void *shared) {
  (void)shared;
  const Layout *layout = next_layout(mpm);
  const Tile *tile = &layout->tiles[index];
  TEAM_FOR (i, tile->is_asleep ? tile->near_count : 0) {
    const int grain = tile->first + i;
    const Tag tag = layout->tags[grain];
    const Strain strain = load_strain(layout, grain);
    const Vec3 position = grain_position(corner_of(tile->index), &layout->places[grain]);
    Triple normals = triple(0, 0, 0);
    for (int c = 0; c < tag.contact_count; c++) {
      const int at = layout->first_contacts[grain] + c;
      if (layout->contacts[at].touches)
        tally_resting_contact(mpm, tag, &strain, position, &layout->contacts[at], &normals);
      if (is_mesh(&mpm.coupling.model->parts[layout->contacts[at].part].shape)) {
        mpm.state->probes[at].queried_at = mpm.state->probes[at].point;
        mpm.state->probes[at].count = 1;
        mpm.state->probes[at].distances[0] = INFINITY;
      }
    }
  }
}

/* At the end of a remap: keeps those sums for the window. One thread calls it. */
INLINE void keep_resting_forces(Mpm mpm) {
  for (size_t pair = 0; pair < resting_pairs(mpm); pair++)
    for (int i = 0; i < CONTACT_SUMS; i++) {
      int64_t *sum = &mpm.scratch->tallies[pair].sums[i];
      mpm.state->resting_forces[pair * CONTACT_SUMS + i] = (double)*sum / mpm.state->force_scale;
      *sum = 0;
    }
}
