/* Keeps sand's volume. A grain learns its volume from the grid, which misses some of what a pour or a shaking
 * does to it. So every few windows it is compared with how closely the grains around it really lie. One that
 * is looser than it believes gets a gap to close; one that is denser dilates as it shears, and closes its
 * gaps early. No grain is moved. */
#pragma once

#include "kernels/remap.h"

enum { WINDOWS_PER_PACKING = 4 };

#define PACKING_SLACK 0.01F
#define CROWDING_DILATANCY 0.1F /* for each slack by which it is too dense */
#define FLOWED 0.3F             /* plastic strain under which a grain's own volume is still right */
#define WALL_SHADOW 2.2         /* voxels from a wall, within which a grain counts fewer neighbours */
#define PACKING_UNIT (8 * MASS_SCALE / 4)

INLINE bool packing_is_due(const World *world) {
  return world->has_granular && world->window % WINDOWS_PER_PACKING == WINDOWS_PER_PACKING - 1;
}

INLINE float crowding_of(int flags) { return (float)(flags & -CROWDING) * (CROWDING_DILATANCY / CROWDING); }

INLINE int packing_filled_tiles(World *world) { return packing_is_due(world) ? new_filled_tiles(world) : 0; }

/* In the units of scatter_mass. */
INLINE float volume_to_spread(const Material *material, const Strain *strain) {
  float swelling = solid_volume(material, strain) + strain->plastic_volume;
  return exponential32(LESSER(swelling, 1.0F)) / 4;
}

typedef struct {
  Channel sums[4];
} SpreadScratch;

/* Into the mass channel of the nodes' sums, which is free within a window. Its first step clears it. */
INLINE void spread_volumes(World *world, int index, SpreadScratch *scratch) {
  const Layout layout = *next_layout(world);
  const Tile *tile = &layout.tiles[index];
  arena_clear(scratch->sums, tile, 4);
  team_sync();
  TEAM_FOR (i, tile->count) {
    int grain = tile->first + i;
    Tag tag = layout.tags[grain];
    Strain strain = load_strain(&layout, grain);
    float volume = volume_to_spread(&world->fills[tag.fill].material, &strain);
    send_mass(scratch->sums, layout.places[grain].anchor, cuts_of(&layout, grain, tag), volume);
  }
  team_sync();
  arena_flush(scratch->sums, world->node_sums, tile, 4);
}

/* Bounds on the share of the space around a grain that grains fill. */
typedef struct {
  double least, most;
} Packing;

INLINE Packing packing_of(double least, double most) {
  Packing packing = {least, most};
  return packing;
}

enum { MAX_SHADOWS = 4 };

/* The parts around a grain, with their normals in the world's axes. */
typedef struct {
  Nearest nearest[MAX_SHADOWS];
  int parts[MAX_SHADOWS], count;
} Shadows;

/* Of two parts that face alike, the nearer hides the other. */
INLINE bool add_shadow(Shadows *shadows, int part, Nearest nearest) {
  int at = 0;
  while (at < shadows->count && dot(shadows->nearest[at].normal, nearest.normal) < 0.7)
    at++;
  if (at == MAX_SHADOWS)
    return false;
  if (at == shadows->count || nearest.distance < shadows->nearest[at].distance) {
    shadows->parts[at] = part;
    shadows->nearest[at] = nearest;
    shadows->count = GREATER(shadows->count, at + 1);
  }
  return true;
}

/* Whether the part's surface goes on to all sides as a half space's would, or up to another part. */
INLINE bool is_half_space(const World *world, const Shadows *shadows, int own, Vec3 position) {
  Vec3 normal = shadows->nearest[own].normal;
  Vec3 foot = add_scaled(position, normal, -shadows->nearest[own].distance);
  Vec3 along = perpendicular(normal);
  ROLLED
  for (int side = 0; side < 4; side++, along = cross(normal, along)) {
    bool blocked = false;
    for (int other = 0; other < shadows->count; other++)
      blocked |= dot(shadows->nearest[other].normal, along) < -0.6;
    if (!blocked &&
        nearest_on_part(world, world->step, shadows->parts[own], add_scaled(foot, along, 1.2), 0.2).distance >
            0.1)
      return false;
  }
  return true;
}

/* `filled` and its `slope` take no account of walls and free surfaces. */
INLINE Packing packing_at(const World *world, const Shortlist *list, Vec3 position, double filled,
                          Vec3 slope) {
  Shadows shadows;
  shadows.count = 0;
  for (int i = 0; i < list->count; i++) {
    int part = list->parts[i];
    Nearest nearest = nearest_on_part(world, world->step, part, position, WALL_SHADOW);
    nearest.normal = direction_out_of(&part_frames_at(world, world->step)[part], nearest.normal);
    if (nearest.distance < WALL_SHADOW && !add_shadow(&shadows, part, nearest))
      return packing_of(filled, 1);
  }
  double opens[MAX_SHADOWS];
  double room = 1;
  for (int i = 0; i < shadows.count; i++) {
    double nearness = 1 - GREATER(shadows.nearest[i].distance, 0) / WALL_SHADOW;
    opens[i] = 1 - 0.52 * nearness * nearness * nearness; /* fits the tail of the weights, taken twice */
    slope = add_scaled(slope, shadows.nearest[i].normal,
                       -filled * 1.56 / WALL_SHADOW * nearness * nearness / opens[i]);
    room *= opens[i];
  }
  double steepness =
      length(slope) / room; /* under a flat free surface, it tells how many neighbours are missing */
  Packing packing = {filled, filled / room + steepness * (0.3 + 1.1 * steepness)};
  for (int i = 0; i < shadows.count; i++) {
    if (filled > room && is_half_space(world, &shadows, i, position))
      packing.least /= opens[i];
    if (opens[i] < 0.9 && dot(slope, shadows.nearest[i].normal) < -0.25 * filled)
      packing.most = 1; /* a thin layer on the part would pass for a loose one, and never hold */
  }
  return packing;
}

typedef struct {
  Channel volumes[3]; /* as velocities along x */
  Shortlist list;
} PackingScratch;

INLINE void load_volumes(Channel *volumes, int32_t *node_sums, const Tile *tile) {
  ROLLED
  for (int twin = 0; twin <= tile->near_wall; twin++)
    TEAM_FOR (n, ARENA_NODES) {
      Column column = column_of(tile, n % COLUMNS, twin);
      uint32_t sum = column.levels >> n / COLUMNS & 1
                         ? (uint32_t)sums_in_column(node_sums, &column, n / COLUMNS)[3 * TILE_NODES]
                         : 0;
      UNROLL
      for (int c = 0; c < 3; c++)
        volumes[c].at[n + twin * TWIN_OFFSET] = c ? 0 : float_bits((float)(sum & ~REACHED) / PACKING_UNIT);
    }
}

INLINE void compare_volumes(World *world, int index, PackingScratch *scratch) {
  const Layout layout = *next_layout(world);
  const Tile *tile = &layout.tiles[index];
  load_volumes(scratch->volumes, world->node_sums, tile);
  shortlist_parts(&scratch->list, world, tile, WALL_SHADOW);
  TEAM_FOR (i, tile->count) {
    int grain = tile->first + i;
    Tag tag = layout.tags[grain];
    Strain strain = load_strain(&layout, grain);
    const Material *material = &world->fills[tag.fill].material;
    if (material->model != MODEL_GRANULAR || strain.plastic_strain < FLOWED)
      continue;
    Stencil stencil = stencil_of(layout.places[grain].anchor, cuts_of(&layout, grain, tag));
    Affine filled = interpolate(&stencil, scratch->volumes, NULL, NULL);
    Packing packing = packing_at(
        world, &scratch->list, grain_position(corner_of(tile->index), &layout.places[grain]),
        filled.value.at[0], vec3(filled.slope[0].at[0], filled.slope[1].at[0], filled.slope[2].at[0]));
    float least_gap = -logarithm32((float)packing.most) - PACKING_SLACK;
    float most_gap = -logarithm32((float)packing.least) + PACKING_SLACK;
    if (least_gap > 0)
      strain.volume = GREATER(strain.volume, material->apex + least_gap);
    strain.volume = LESSER(strain.volume, material->apex + GREATER(most_gap, 0.0F));
    store_strain(&layout, grain, strain);
    float crowding = ceilf(-most_gap * (1 / PACKING_SLACK));
    tag.flags = (tag.flags & NEAR_WALL) | (int)clamp(crowding, 0, MOST_CROWDING) * CROWDING;
    layout.tags[grain] = tag;
  }
}
