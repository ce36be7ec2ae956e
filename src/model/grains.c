/* Seeds the grains at their sites, binned by tile. */
#include "kernels/mpm/tile.h"
#include "model/arrivals.h"
#include "model/bed_surface.h"
#include "model/fine_features.h"
#include "model/free_space.h"
#include "model/lattice.h"
#include "model/saved_bed.h"
#include "model/solid.h"
#include "model/stages.h"
#include "model/strata.h"

/* Whether a grain there overlaps no cloth, and no body that is present at the start or that its fill gives
 * way to. */
static bool is_clear_of_bodies(const Scene *scene, int f, Vec3 position) {
  for (int b = 0; b < scene->world.coupling.model.body_count; b++) {
    const BodySetup *body = &scene->bodies[b];
    if ((is_present_at_start(scene, b) || gives_way_to(scene, f, b)) &&
        solid_distance(body->solid, pose_apply_inverse(body->pose, position), 1) < GRAIN_RADIUS)
      return false;
  }
  const FillSetup *fill = &scene->fills[f];
  for (int c = 0; c < fill->cloths.count; c++)
    if (nearest_on_placed(&fill->cloths.items[c], pose_apply_inverse(fill->pose, position), 1).distance <
        GRAIN_RADIUS)
      return false;
  return true;
}

/* Moves a grain at random, by up to half of `spread` along each axis. A move into a body or out of the grid
 * is reversed or, failing that, dropped. */
static Vec3 jittered(const Scene *scene, int f, Vec3 position, double spread, uint64_t hash) {
  Vec3 move = scale(random_vector(hash), spread / 2);
  for (int sign = 1; sign >= -1; sign -= 2) {
    Vec3 moved = offset_point(position, scale(move, sign));
    if (is_clear_of_bodies(scene, f, moved) && largest_component(scale(moved, -1)) <= 0 &&
        largest_component(subtract(moved, scene->world.mpm.model.extent)) <= 0)
      return moved;
  }
  return position;
}

/* The tile that holds a position, and the place in it. */
INLINE Address address_at(Vec3 position) {
  Address address = {0};
  UNROLL
  for (int axis = 0; axis < 3; axis++) {
    double cells = component(position, axis) - CELL_OFFSET;
    int32_t fixed = (int32_t)rint(cells * (1 << ANCHOR_BITS));
    address.tile[axis] = fixed >> tile_shift(axis);
    address.place.anchor |= (uint32_t)(fixed & ((1 << tile_shift(axis)) - 1)) << (10 * axis);
    address.place.shift[axis] =
        (float)(rint((cells - fixed * (double)ANCHOR_UNIT) * 0x1p32) * 0x1p-32) + 0.0F;
  }
  return address;
}

/* A counting sort of the grains by tile. It computes each position twice, to count the grain and then to bin
 * it: storing the positions would be slower, and take more memory than the grains themselves. */
typedef struct {
  Layout *layout;
  Pool *pool;
  int32_t *table; /* open-addressing hash table: 1 + a tile's index, or 0 */
  uint64_t mask;
  uint64_t latest_key;
  Tile *latest;
  Arrival *arrivals; /* the next that is free */
  HeightMap surface; /* of the fill that is being binned, if it has strata */
  Bounds bounds;     /* of its grains, if it is a thin solid */
} Binner;

/* Finds the layout's tile with that key, or adds it. */
static Tile *find_tile(Binner *binner, uint64_t key) {
  Layout *layout = binner->layout;
  uint64_t at = hash_word(0, key) & binner->mask;
  while (binner->table[at] && tile_key(layout->tiles[binner->table[at] - 1].index, 0) != key)
    at = (at + 1) & binner->mask;
  if (!binner->table[at]) {
    layout->tiles = pool_extend(binner->pool, layout->tiles, (size_t)layout->tile_count, sizeof(Tile));
    for (int axis = 0; axis < 3; axis++)
      layout->tiles[layout->tile_count].index[axis] = key_index(key, axis);
    binner->table[at] = ++layout->tile_count;
  }
  return &layout->tiles[binner->table[at] - 1];
}

INLINE Tile *tile_at(Binner *binner, const Address *address) {
  uint64_t key = tile_key(address->tile, 0);
  if (!binner->latest || key != binner->latest_key)
    binner->latest = find_tile(binner, key);
  binner->latest_key = key;
  return binner->latest;
}

/* With `heights`, counts a fill's grains in their tiles and adds them to that map. Without, bins them, or
 * lists them as arrivals. */
INLINE void visit_grains(const Scene *scene, int f, const Sites *sites, Binner *binner, HeightMap *heights) {
  const FillSetup fill = scene->fills[f];
  const Frame frame = frame_of(fill.pose);
  const double spread = scene->spec->fills.items[f].jitter * fill.spacing;
  uint64_t hash = hash_word(hash_word(0, (uint64_t)scene->spec->seed), (uint64_t)f);
  const int first = scene->world.mpm.model.fills[f].first;
  const bool is_late = enters_later(&scene->spec->fills.items[f]);
  const bool is_thin = scene->world.mpm.model.fills[f].thinness > 0;
  int id = first;
  for (int s = 0; s < sites->runs.count; s++) {
    SiteRun run = sites->runs.items[s];
    Vec3 start = run.row == OFF_LATTICE ? splat(0) : row_start(&fill, run.row);
    for (int i = run.first; i < run.end; i++) {
      Vec3 site = run.row == OFF_LATTICE ? sites->points[i] : site_along(&fill, start, i);
      Vec3 position = offset_point(frame.origin, direction_out_of(&frame, site));
      if (spread > 0) {
        hash = hash_word(hash, 1);
        position = jittered(scene, f, position, spread, hash);
      }
      if (is_thin)
        binner->bounds = bounds_union(binner->bounds, bounds_of(position, position));
      Address address = address_at(position);
      if (is_late) {
        *binner->arrivals++ = arrival_of(scene, f, id++ - first, &address);
        continue;
      }
      Tile *tile = tile_at(binner, &address);
      int grain = tile->first + tile->count++;
      if (heights) {
        height_map_add(heights, position);
        continue;
      }
      binner->layout->places[grain] = address.place;
      binner->layout->tags[grain].fill = (uint8_t)stratum_at(scene, f, &binner->surface, position);
      if (sites->saved)
        restore_grain(scene, binner->layout->tags[grain].fill, sites->saved[i], binner->layout, grain, id);
      binner->layout->ids[grain] = id++;
    }
  }
}

WITH_FMA static Status count_fill(Scene *scene, int f, const Sites *sites, Binner *binner, Error *error) {
  FillSetup *fill = &scene->fills[f];
  fill->surface = NAN;
  if (enters_later(&scene->spec->fills.items[f]))
    return OK;
  const int columns =
      most_columns(solid_bounds(fill->solid, fill->pose), scene->world.mpm.model.fills[f].count);
  HeightMap heights;
  TRY(height_map_init(&heights, column_width(scene), columns, binner->pool, error));
  visit_grains(scene, f, sites, binner, &heights);
  fill->surface = height_map_surface(&heights);
  return OK;
}

WITH_FMA static void bin_fill(const Scene *scene, int f, const Sites *sites, Binner *binner) {
  binner->bounds = empty_bounds();
  visit_grains(scene, f, sites, binner, NULL);
  Fill *fill = &scene->world.mpm.model.fills[f];
  fill->size = fill->thinness > 0 ? subtract(binner->bounds.upper, binner->bounds.lower) : splat(0);
}

static Status bin_by_tile(Scene *scene, const Sites *sites, Pool *pool, Pool *scratch, Error *error) {
  World *world = &scene->world;
  MpmModel *mpm = &world->mpm.model;
  Layout *layout = current_layout(mpm_of(world));
  Binner binner = {layout, scratch, .mask = 255};
  while (binner.mask < (uint64_t)mpm->grain_count + 1)
    binner.mask = 2 * binner.mask + 1;
  POOL_TRY(binner.table, scratch, binner.mask + 1, error);
  POOL_TRY(layout->places, pool, mpm->grain_count, error);
  POOL_TRY(layout->tags, pool, mpm->grain_count, error);
  POOL_TRY(layout->ids, pool, mpm->grain_count, error);
  POOL_TRY(mpm->arrivals, pool, mpm->arrival_count, error);
  binner.arrivals = mpm->arrivals;
  if (mpm->has_saved) {
    POOL_TRY(layout->strains_low, pool, mpm->grain_count, error);
    POOL_TRY(layout->strains_high, pool, mpm->grain_count, error);
    POOL_TRY(layout->material_states, pool, (size_t)mpm->grain_count * mpm->state_words, error);
    POOL_TRY(mpm->saved_velocities, pool, (size_t)mpm->grain_count * 3, error);
  }
  for (int f = 0; f < mpm->fill_count; f++)
    TRY(count_fill(scene, f, &sites[f], &binner, error));
  for (int t = 0, first = 0; t < layout->tile_count; t++) {
    layout->tiles[t].first = first;
    first += layout->tiles[t].count;
    layout->tiles[t].count = 0;
  }
  for (int f = 0; f < mpm->fill_count; f++) {
    TRY(start_soundings(scene, f, &binner.surface, scratch, error));
    bin_fill(scene, f, &sites[f], &binner);
  }
  sort_arrivals(mpm->arrivals, mpm->arrival_count);
  scene->world.mpm.state.obstructed = count_clashes(scene);
  return OK;
}

static Status place_grains(Scene *scene, Pool *pool, Pool *scratch, Error *error) {
  World *world = &scene->world;
  MpmModel *mpm = &world->mpm.model;
  MpmState *state = &world->mpm.state;
  Sites *sites = POOL_NEW(scratch, Sites, mpm->fill_count);
  mpm->grain_count = mpm->arrival_count = 0; /* it may have been filled before */
  *current_layout(mpm_of(world)) = (Layout){0};
  for (int f = 0; f < mpm->fill_count; f++) {
    sites[f].pool = scratch;
    TRY(find_sites(scene, f, &sites[f], error));
    scene->fills[f].grain_volume = sites[f].grain_volume;
    find_fine_features(scene, f, &sites[f]);
    mpm->fills[f].first = mpm->grain_count;
    mpm->fills[f].count = sites[f].count;
    mpm->grain_count += mpm->fills[f].count;
    mpm->arrival_count += enters_later(&scene->spec->fills.items[f]) ? sites[f].count : 0;
  }
  weigh_grains(scene);
  TRY(bin_by_tile(scene, sites, pool, scratch, error));
  Layout *current = current_layout(mpm_of(world));
  int tiles = current->tile_count;
  /* The next layout gets the counts too, since they size the first remap's launches. */
  for (Layout *layout = state->layouts; layout < state->layouts + 2; layout++)
    layout->tile_count = layout->filled_count = tiles;
  state->awake_count = state->active_count = tiles;
  world->vbd.model.first_point = mpm->grain_count;
  world->coupling.model.point_count = mpm->grain_count + world->vbd.model.vertex_count;
  mpm->escape_limit = (int32_t)(scene->spec->checks.escaped * mpm->grain_count);
  mpm->tile_limit = 2048 + 8 * tiles + mpm->grain_count / 16;
  /* First guesses. They grow on demand, but the world then waits for the host. */
  state->tile_capacity = tiles + LESSER(4 * tiles, 64 + tiles / 4);
  if (!tiles) /* a remap notices that it needs more only if it has some */
    state->tile_capacity = 16;
  state->contact_capacity = 64 + LESSER(mpm->grain_count / 4, 8192);
  const Tile *listed = current->tiles;
  POOL_TRY(current->tiles, pool, state->tile_capacity + spare_tiles(mpm), error);
  if (tiles)
    memcpy(current->tiles, listed, tiles * sizeof *listed);
  return OK;
}

Status scene_fill(Scene *scene, Pool *pool, Error *error) {
  Pool scratch = {0};
  Status status = scene->world.mpm.model.fill_count ? place_grains(scene, pool, &scratch, error) : OK;
  pool_release(&scratch);
  return status;
}
