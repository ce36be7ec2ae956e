/* Volume correction for materials that flow. A grain integrates its volume strain from the grid's velocity
 * gradient, which misses part of what pouring, shaking or stirring does. So every few windows that strain is
 * compared with the packing measured from the positions of the grains around it. A grain that lies looser
 * than its strain says gets a gap to close, or in a paste contracts as it shears. One that lies denser
 * (overpacked) dilates as it shears, and closes its gaps early. No grain is moved. */
#pragma once

#include "kernels/mpm/anchors.h"
#include "kernels/mpm/broad_phase.h"
#include "kernels/mpm/g2p.h"
#include "kernels/mpm/grain.h"
#include "kernels/mpm/p2g.h"
#include "kernels/mpm/shared_tile.h"

enum { WINDOWS_PER_PACKING = 4 };

/* Volume strain: a smaller difference is left alone. It is also the size of one level of overpacking. */
#define PACKING_SLACK 0.01F
#define RELIEF_DEPTH 4 /* voxels: overpacking is undone in full only under less than this head of grains */
#define LEAST_PLASTIC_STRAIN 0.3F         /* below this plastic strain, a grain needs no correction */
#define SLIT_WIDTH 1.5                    /* voxels */
#define WALL_RANGE 2.2                    /* voxels: nearer to a wall, a grain has fewer neighbours */
#define HALF_SPACE_PROBE 1.2              /* voxels along a wall */
#define LEAST_OPEN_SHARE 0.1              /* of the kernel; a slot that holds a grain leaves more */
#define PACKING_UNIT (8 * MASS_SCALE / 4) /* a node's sum in a full bed, of 8 grains a cell */

INLINE bool packing_is_due(Mpm mpm) {
  return mpm.state->window % WINDOWS_PER_PACKING == WINDOWS_PER_PACKING - 1;
}

/* The extra dilatancy that a tag's level of overpacking asks for. */
INLINE float overpacking_of(int flags) {
  return (float)(flags & OVERPACKING_BITS) * (OVERPACKING_DILATANCY / OVERPACKING_UNIT);
}

/* A grain's volume without its gap, in eighths of a voxel. It is divided by 4 to stay under 1, the
 * largest mass that p2g_mass takes. */
INLINE float volume_to_spread(const Fill *fill, const Strain *strain) {
  float swelling = elastic_volume(&fill->material.base, strain) + strain->plastic_volume;
  float volume = fill->volume * exponential32(LESSER(swelling, 1.0F)) / 4;
  return LESSER(volume, 1.0F);
}

typedef struct {
  Channel sums[4];
} SpreadShared;

/* P2G of the grains' volumes. It borrows the mass channel of node_sums, which is unused within a window;
 * update_grid clears it in the window's first step. */
INLINE void spread_volumes(Mpm mpm, int index, SpreadShared *shared) {
  if (!packing_is_due(mpm) || next_layout(mpm)->tiles[index].is_asleep)
    return;
  const Layout layout = *next_layout(mpm);
  const Tile *tile = &layout.tiles[index];
  clear_shared_tile(shared->sums, tile, 4);
  team_sync();
  TEAM_FOR (i, tile->count) {
    int grain = tile->first + i;
    Tag tag = layout.tags[grain];
    Strain strain = load_strain(&layout, grain);
    float volume = volume_to_spread(&mpm.model->fills[tag.fill], &strain);
    p2g_grain_mass(shared->sums, layout.places[grain].anchor, cuts_of(&layout, grain, tag), volume);
  }
  team_sync();
  flush_shared_tile(shared->sums, mpm.scratch->node_sums, tile, 4);
}

/* Bounds on the packing: the fraction of the space around a grain that grains fill. */
typedef struct {
  double least, most;
  bool is_in_slit; /* between walls that are under SLIT_WIDTH apart */
} Packing;

INLINE Packing packing_of(double least, double most) {
  Packing packing = {least, most, false};
  return packing;
}

enum { MAX_NEAR_WALLS = 4 };

/* The parts within WALL_RANGE of a grain, with their normals in the world's axes. */
typedef struct {
  Nearest nearest[MAX_NEAR_WALLS];
  int parts[MAX_NEAR_WALLS], count;
} NearWalls;

/* Of two parts with similar normals, it keeps the nearer. Returns false if the list is full. */
INLINE bool add_wall(NearWalls *walls, int part, Nearest nearest) {
  int at = 0;
  while (at < walls->count && dot(walls->nearest[at].normal, nearest.normal) < 0.7)
    at++;
  if (at == MAX_NEAR_WALLS)
    return false;
  if (at == walls->count || nearest.distance < walls->nearest[at].distance) {
    walls->parts[at] = part;
    walls->nearest[at] = nearest;
    walls->count = GREATER(walls->count, at + 1);
  }
  return true;
}

/* Whether a wall's surface extends to all sides, as a half space's would, or at least up to another wall. */
INLINE bool is_half_space(Mpm mpm, const NearWalls *walls, int wall, Vec3 position) {
  Vec3 normal = walls->nearest[wall].normal;
  Vec3 foot = offset_point(position, scale(normal, -walls->nearest[wall].distance));
  Vec3 along = perpendicular(normal);
  ROLLED
  for (int side = 0; side < 4; side++, along = cross(normal, along)) {
    double reach = HALF_SPACE_PROBE;
    for (const Nearest *other = walls->nearest; other < walls->nearest + walls->count; other++)
      if (dot(other->normal, along) < -0.6)
        reach = clamp(other->distance + dot(other->normal, subtract(foot, position)), 0, reach);
    if (nearest_on_part(mpm.coupling, mpm.coupling.state->step, walls->parts[wall],
                        offset_point(foot, scale(along, reach)), 0.2)
            .distance > 0.1)
      return false;
  }
  return true;
}

INLINE double nearness_of(const NearWalls *walls, int wall) {
  return 1 - GREATER(walls->nearest[wall].distance, 0) / WALL_RANGE;
}

/* The share of the kernel that lies in a wall: a fit to the B-spline convolved with itself. */
INLINE double hidden_share(const NearWalls *walls, int wall) {
  double nearness = nearness_of(walls, wall);
  return 0.52 * nearness * nearness * nearness;
}

/* The share of the kernel that is left by those of the `others`, a bit for each wall, that face this one. */
INLINE double share_between(const NearWalls *walls, int wall, unsigned others) {
  double share = 1;
  for (int other = 0; other < walls->count; other++)
    if (others >> other & 1)
      share += LESSER(dot(walls->nearest[wall].normal, walls->nearest[other].normal), 0) *
               hidden_share(walls, other);
  return GREATER(share, LEAST_OPEN_SHARE);
}

/* The share of the kernel outside the `chosen` walls. Walls at right angles hide some of the same space, so
 * their open shares multiply. Walls that face each other do not, so their hidden shares add. */
INLINE double open_share_of(const NearWalls *walls, unsigned chosen) {
  double share = 1;
  for (int wall = 0; wall < walls->count; wall++)
    if (chosen >> wall & 1)
      share *=
          GREATER(1 - hidden_share(walls, wall) / share_between(walls, wall, chosen & ((1U << wall) - 1)),
                  LEAST_OPEN_SHARE);
  return share;
}

/* Corrects the interpolated packing, `filled`, for the neighbours that are missing at walls and at free
 * surfaces. `slope` is its gradient. */
INLINE Packing packing_at(Mpm mpm, const PartCandidates *list, Vec3 position, double filled, Vec3 slope) {
  const Coupling coupling = mpm.coupling;
  NearWalls walls;
  walls.count = 0;
  for (int i = 0; i < list->count; i++) {
    int part = list->parts[i];
    Nearest nearest = nearest_on_part(coupling, coupling.state->step, part, position, WALL_RANGE);
    nearest.normal = direction_out_of(&part_frames_at(coupling, coupling.state->step)[part], nearest.normal);
    if (nearest.distance < WALL_RANGE && !add_wall(&walls, part, nearest))
      return packing_of(filled, 1);
  }
  const unsigned all = (1U << walls.count) - 1;
  const double open_share = open_share_of(&walls, all);
  for (int i = 0; i < walls.count; i++) {
    double nearness = nearness_of(&walls, i);
    slope =
        add_scaled(slope, walls.nearest[i].normal,
                   -filled * 1.56 / WALL_RANGE * nearness * nearness /
                       GREATER(share_between(&walls, i, all) - hidden_share(&walls, i), LEAST_OPEN_SHARE));
  }
  /* Under a flat free surface, the gradient tells how many neighbours are missing. Real surfaces are
   * rough, so the bounds take 1.4 and 0.9 times that many. */
  double steepness = length(slope) / open_share;
  double most = filled / open_share + steepness * (0.3 + 1.1 * steepness);
  double missing = steepness * (0.195 + 0.72 * steepness);
  unsigned half_spaces = 0;
  for (int i = 0; i < walls.count; i++) {
    if (filled / open_share + missing > 1 && is_half_space(mpm, &walls, i, position))
      half_spaces |= 1U << i;
    if (hidden_share(&walls, i) > 0.1 && dot(slope, walls.nearest[i].normal) < -0.25 * filled)
      most = 1; /* or a thin layer on the wall would be taken for a loose one, and carry no load */
  }
  Packing packing =
      packing_of(filled / open_share_of(&walls, half_spaces) + (half_spaces == all ? missing : 0), most);
  for (int i = 0; i < walls.count; i++)
    for (int j = 0; j < i; j++)
      packing.is_in_slit |= dot(walls.nearest[i].normal, walls.nearest[j].normal) < -0.9 &&
                            walls.nearest[i].distance + walls.nearest[j].distance < SLIT_WIDTH;
  return packing;
}

typedef struct {
  Channel volumes[3]; /* in channel 0, so that `interpolate` can read them as velocities */
  PartCandidates list;
} PackingShared;

INLINE void load_volumes(Channel *volumes, int32_t *node_sums, const Tile *tile) {
  ROLLED
  for (int phantom = 0; phantom <= tile->near_wall; phantom++)
    TEAM_FOR (n, SHARED_NODES) {
      Column column = column_of(tile, n % COLUMNS, phantom);
      uint32_t sum = column.levels >> n / COLUMNS & 1
                         ? (uint32_t)sums_in_column(node_sums, &column, n / COLUMNS)[3 * TILE_NODES]
                         : 0;
      UNROLL
      for (int c = 0; c < 3; c++)
        volumes[c].at[n + phantom * PHANTOM_OFFSET] =
            c ? 0 : float_bits((float)(sum & ~REACHED) / PACKING_UNIT);
    }
}

/* The share of a grain's overpacking that it may undo now. Dilating against a high pressure would strengthen
 * the sand at a tool, and jam it in a slot, so all but one level waits until the grain is unloaded. In a
 * slit, packing drifts too fast to wait. */
INLINE float relief_of(Mpm mpm, const MaterialBase *base, const Strain *strain) {
  const float limit = RELIEF_DEPTH * base->mass * mpm.coupling.model->gravity_size;
  const float pressure = pressure_of(base, strain);
  return pressure <= 0 ? 1 : pressure < limit ? 1 - pressure / limit : 0;
}

/* How far a grain's gap may open: no faster than it travels, in voxels a window, or a bed would never rest.
 * A grain starts up to half an ANCHOR_UNIT from its anchor. That offset counts as travel only while something
 * flows, so that what a pour has buried loosely still closes up. */
INLINE float most_opening(Mpm mpm, int source) {
  const Layout *old = current_layout(mpm);
  const bool is_quiet = mpm.coupling.state->step - mpm.state->window_start >= mpm.model->window_limit;
  const Lead lead = lead_of_grain(mpm, old, source);
  Triple moved;
  UNROLL
  for (int axis = 0; axis < 3; axis++)
    moved.at[axis] = GREATER(
        fabsf(travel_along(&old->places[source], lead, axis)) - (is_quiet ? ANCHOR_UNIT / 2 : 0), 0.0F);
  const float travel = sqrtf(triple_dot(moved, moved));
  /* The travel from a kept anchor spans several windows. */
  return keeps_anchor(mpm, source) ? LESSER(travel, ANCHOR_UNIT) : travel;
}

/* The level of a grain that opens no gaps; see signed_overpacking. Under tension it is not loose, but part of
 * a film or a thread. */
INLINE int signed_level(const Strain *strain, float least_gap, float most_gap) {
  const float error = GREATER(-most_gap, strain->volume < 0 ? least_gap : 0) * (1 / PACKING_SLACK);
  const int rank = (error > 0) + (error > 1.5F) + (error > 3);
  return most_gap < 0 ? rank + (error > 5.5F) : rank ? DENSE_LEVELS + rank : 0;
}

/* Clamps the gap of a grain that has `opened` at most to what its packing allows, and gives its level. */
INLINE int fit_gap(Mpm mpm, const MaterialBase *base, Strain *strain, float least_gap, float most_gap,
                   float opened, bool is_in_slit) {
  if (least_gap > 0 && base->rebounds && strain->volume <= base->apex)
    return strain->volume < 0 ? LOOSE_LEVEL : 0;
  if (least_gap > 0)
    strain->volume = GREATER(strain->volume, LESSER(base->apex + least_gap, opened));
  strain->volume = LESSER(strain->volume, base->apex + GREATER(most_gap, 0.0F));
  const float levels = ceilf(-most_gap * (1 / PACKING_SLACK));
  const float relief = is_in_slit ? 1 : relief_of(mpm, base, strain);
  return (int)clamp(GREATER(ceilf(levels * relief), LESSER(levels, 1.0F)), 0,
                    base->rebounds ? LOOSE_LEVEL - 1 : MAX_OVERPACKING);
}

/* G2P of the packing. Clamps each grain's gap to what that allows, and sets its level of overpacking. */
INLINE void compare_volumes(Mpm mpm, int index, PackingShared *shared) {
  /* Only a tile that stirs is sure that all around it have spread their volumes. */
  if (!packing_is_due(mpm) || (mpm.model->sleeps && !next_layout(mpm)->rests[index].stirs))
    return;
  const Layout layout = *next_layout(mpm);
  const Tile *tile = &layout.tiles[index];
  load_volumes(shared->volumes, mpm.scratch->node_sums, tile);
  find_candidates(&shared->list, mpm, tile, WALL_RANGE);
  TEAM_FOR (i, tile->count) {
    int grain = tile->first + i;
    Tag tag = layout.tags[grain];
    Strain strain = load_strain(&layout, grain);
    const Material *material = &mpm.model->fills[tag.fill].material;
    if (strain.plastic_strain < LEAST_PLASTIC_STRAIN)
      continue;
    Stencil stencil = stencil_of(layout.places[grain].anchor, cuts_of(&layout, grain, tag));
    Affine filled = interpolate(&stencil, shared->volumes, NULL, NULL);
    Packing packing = packing_at(
        mpm, &shared->list, grain_position(corner_of(tile->index), &layout.places[grain]), filled.value.at[0],
        vec3(filled.slope[0].at[0], filled.slope[1].at[0], filled.slope[2].at[0]));
    float least_gap = -logarithm32((float)packing.most) - PACKING_SLACK;
    float most_gap = -logarithm32((float)packing.least) + PACKING_SLACK;
    const float opened = strain.volume + most_opening(mpm, mpm.scratch->sources[grain]);
    const int level = material->base.opens_gaps ? fit_gap(mpm, &material->base, &strain, least_gap, most_gap,
                                                          opened, packing.is_in_slit)
                                                : signed_level(&strain, least_gap, most_gap);
    store_strain(&layout, grain, strain);
    tag.flags = (tag.flags & ~OVERPACKING_BITS) | level * OVERPACKING_UNIT;
    layout.tags[grain] = tag;
  }
}
