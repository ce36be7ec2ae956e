/* Between a grain and its 27 nodes: quadratic B-spline weights, with the MLS gradient. */
#pragma once

#include "kernels/tile.h"
#include "kernels/triple.h"

/* An arena is a team's copy of every node that a tile's grains reach, and then of their twins. It keeps
 * each channel apart, for a GPU's banks. */
enum {
  ARENA_X = TILE_X + 2,
  ARENA_Y = TILE_Y + 2,
  ARENA_LAYER = ARENA_X * ARENA_Y,
  ARENA_NODES = ARENA_LAYER * (TILE_Z + 2),
  TWIN_OFFSET = (ARENA_NODES + BANKS - 1) / BANKS * BANKS, /* so a twin is in its node's bank */
  ARENA_ROOM = TWIN_OFFSET + ARENA_NODES
};

typedef struct {
  alignas(16) Word at[ARENA_ROOM];
} Channel;

typedef struct {
  float weights[3][3]; /* axis, node */
  float offset[3];     /* of the anchor from the first node */
  int cell[3];
  uint32_t cuts; /* a bit for each node, x fastest, in place of which the grain takes the twin */
  Word *copy; /* where `pitch` is not 0, a vector lane's own 27 nodes of 4 channels, in place of an arena */
  int pitch;  /* words from each channel of the copy to the next */
} Stencil;

/* A vector near a grain: its value there, and its change for a voxel along each axis. */
typedef struct {
  Triple value, slope[3];
} Affine;

/* Contributions under this go into the 32-bit sums, which then have room for 512 of the largest at a node. */
#define ARENA_LIMIT 0x1p22F
#define MASS_SCALE 0x1p22F
#define REACHED 0x80000000U /* in a sum of mass */

INLINE int arena_node(int x, int y, int z) { return x + ARENA_X * (y + ARENA_Y * z); }

INLINE Stencil stencil_of(uint32_t anchor, uint32_t cuts) {
  Stencil stencil;
  stencil.cuts = cuts;
  stencil.copy = NULL;
  stencil.pitch = 0;
  UNROLL
  for (int axis = 0; axis < 3; axis++) {
    float f = (float)(anchor_along(anchor, axis) & ((1 << ANCHOR_BITS) - 1)) * ANCHOR_UNIT;
    float *w = stencil.weights[axis]; /* exact, so they sum to one */
    w[2] = 0.5F * f * f;
    w[0] = w[2] + (0.5F - f);
    w[1] = 1 - w[0] - w[2];
    stencil.offset[axis] = f + 0.5F;
    stencil.cell[axis] = cell_along(anchor, axis);
  }
  return stencil;
}

INLINE unsigned takes_twin(const Stencil *stencil, int i, int j, int k) {
  return stencil->cuts >> (i + 3 * j + 9 * k) & 1;
}

/* A node of the stencil, in the arena or its copy, and in the grid. */
INLINE int arena_node_at(const Stencil *stencil, int i, int j, int k) {
  if (stencil->pitch)
    return i + 3 * j + 9 * k;
  return arena_node(stencil->cell[0], stencil->cell[1], stencil->cell[2]) + arena_node(i, j, k) +
         (takes_twin(stencil, i, j, k) ? TWIN_OFFSET : 0);
}

INLINE int grid_node_at(const Tile *tile, const Stencil *stencil, int i, int j, int k) {
  return node_index(tile, stencil->cell[0] + i, stencil->cell[1] + j, stencil->cell[2] + k,
                    takes_twin(stencil, i, j, k));
}

INLINE Word *copied_word(const Stencil *stencil, int node, int channel) {
  return stencil->copy + (4 * node + channel) * stencil->pitch;
}

INLINE Triple node_velocity(const Channel *velocities, const Stencil *stencil, int node) {
  Triple velocity;
  UNROLL
  for (int c = 0; c < 3; c++)
    velocity.at[c] =
        float_from_bits(stencil->pitch ? *copied_word(stencil, node, c) : velocities[c].at[node]);
  return velocity;
}

INLINE Word *node_sum(Channel *sums, const Stencil *stencil, int node, int channel) {
  return stencil->pitch ? copied_word(stencil, node, channel) : &sums[channel].at[node];
}

/* To the nearest integer. */
INLINE uint32_t share_of(float weight, float value) {
  return float_bits(fmaf(weight, value, ROUNDER)) - ROUNDER_BITS;
}

INLINE uint32_t cuts_of(const Layout *layout, int grain, Tag tag) {
  return tag.flags & NEAR_WALL ? layout->cuts[grain] : 0;
}

/* Adds node `i` of three to a weighted sum and to its first moment. They come in the order 2, 1, 0. */
INLINE void accumulate(int i, float weight, Triple value, Triple *sum, Triple *moment) {
  *sum = i == 2 ? triple_scale(weight, value) : triple_fma(weight, value, *sum);
  if (i > 0)
    *moment = i == 2 ? *sum : triple_add(*moment, *sum);
}

/* Velocity and its gradient: straight from the grid if a tile is given, or else from the arena. */
INLINE Affine interpolate(const Stencil *stencil, const Channel *velocities, const Node *nodes,
                          const Tile *tile) {
  const float(*w)[3] = stencil->weights;
  const Triple zero = triple(0, 0, 0);
  Affine field = {zero, {zero, zero, zero}};
  UNROLL
  for (int k = 2; k >= 0; k--) {
    Triple plane = zero;
    Triple plane_x = zero;
    Triple plane_y = zero;
    UNROLL
    for (int j = 2; j >= 0; j--) {
      Triple row = zero;
      Triple row_x = zero;
      UNROLL
      for (int i = 2; i >= 0; i--) {
        Triple velocity;
        if (!tile) {
          velocity = node_velocity(velocities, stencil, arena_node_at(stencil, i, j, k));
        } else {
          Node node = nodes[grid_node_at(tile, stencil, i, j, k)];
          velocity = triple_of(node.velocity);
        }
        accumulate(i, w[0][i], velocity, &row, &row_x);
      }
      accumulate(j, w[1][j], row, &plane, &plane_y);
      plane_x = triple_fma(w[1][j], row_x, plane_x);
    }
    accumulate(k, w[2][k], plane, &field.value, &field.slope[2]);
    field.slope[0] = triple_fma(w[2][k], plane_x, field.slope[0]);
    field.slope[1] = triple_fma(w[2][k], plane_y, field.slope[1]);
  }
  UNROLL
  for (int axis = 0; axis < 3; axis++)
    field.slope[axis] = triple_scale(4, triple_fma(-stencil->offset[axis], field.value, field.slope[axis]));
  return field;
}

/* For where no grain nearby has a cut: the compiler then knows each node's place. */
INLINE Stencil without_cuts(Stencil stencil) {
  stencil.cuts = 0;
  return stencil;
}

INLINE Affine gather(const Channel *velocities, const Stencil *stencil) {
  Stencil uncut = without_cuts(*stencil);
  return any_nearby(stencil->cuts) ? interpolate(stencil, velocities, NULL, NULL)
                                   : interpolate(&uncut, velocities, NULL, NULL);
}

/* No node's share of the field is larger than this. */
INLINE float share_bound(const Affine *field) {
  float bound = 0;
  UNROLL
  for (int c = 0; c < 3; c++) {
    float slopes = fabsf(field->slope[0].at[c]) + fabsf(field->slope[1].at[c]) + fabsf(field->slope[2].at[c]);
    float share = fmaf(0.15F, slopes, 0.43F * fabsf(field->value.at[c]));
    bound = bound > share ? bound : share;
  }
  return bound;
}

INLINE Affine affine_scaled(Affine field, float k) {
  Affine scaled = {
      triple_scale(k, field.value),
      {triple_scale(k, field.slope[0]), triple_scale(k, field.slope[1]), triple_scale(k, field.slope[2])}};
  return scaled;
}

INLINE Triple affine_at(const Affine *field, Triple arm) {
  const Triple *slope = field->slope;
  return triple_fma(arm.at[0], slope[0],
                    triple_fma(arm.at[1], slope[1], triple_fma(arm.at[2], slope[2], field->value)));
}

/* Adds a force that acts at `arm` from the grain's centre. */
INLINE void add_force_at(Affine *field, Triple arm, Triple force) {
  field->value = triple_add(field->value, force);
  UNROLL
  for (int axis = 0; axis < 3; axis++)
    field->slope[axis] = triple_fma(4 * arm.at[axis], force, field->slope[axis]);
}

/* A grain whose field has outgrown the world's scale, as at an impact, adds straight to the 64-bit sums. */
INLINE void scatter_wide(World *world, const Tile *tile, const Stencil *stencil, const Affine *field) {
  atomic_add32(&world->overflowed, 1);
  ROLLED
  for (int n = 0; n < 27; n++) {
    const int at[3] = {n % 3, n / 3 % 3, n / 9};
    float weight = 1;
    Triple value = field->value;
    UNROLL
    for (int axis = 0; axis < 3; axis++) {
      const float *w = stencil->weights[axis];
      weight *= at[axis] == 0 ? w[0] : at[axis] == 1 ? w[1] : w[2];
      value = triple_fma((float)at[axis] - stencil->offset[axis], field->slope[axis], value);
    }
    int node = grid_node_at(tile, stencil, at[0], at[1], at[2]);
    UNROLL
    for (int c = 0; c < 3; c++)
      atomic_add64(&world->wide_sums[channel_index(node, 3) + (size_t)c * TILE_NODES],
                   round_to_int64(weight * value.at[c]));
  }
}

/* Adds each node's share of the field, whose share_bound is under ARENA_LIMIT, as an integer.
 * Small shares mostly round down, which would drag a remap. With `whole`, the middle node makes up for it. */
INLINE void scatter(Channel *sums, const Stencil *stencil, const Affine *field, bool whole) {
  uint32_t total[3] = {0, 0, 0};
  const float(*w)[3] = stencil->weights;
  Triple middle = triple_fma(1 - stencil->offset[0], field->slope[0], field->value);
  UNROLL
  for (int k = 0; k < 3; k++) {
    Triple plane = triple_fma((float)k - stencil->offset[2], field->slope[2], middle);
    UNROLL
    for (int j = 0; j < 3; j++) {
      Triple row = triple_fma((float)j - stencil->offset[1], field->slope[1], plane);
      UNROLL
      for (int i = 0; i < 3; i++) {
        int node = arena_node_at(stencil, i, j, k);
        Triple value = i == 1 ? row : triple_fma((float)(i - 1), field->slope[0], row);
        UNROLL
        for (int c = 0; c < 3; c++) {
          uint32_t share = share_of(w[0][i] * (w[1][j] * w[2][k]), value.at[c]);
          team_add(node_sum(sums, stencil, node, c), share);
          total[c] += share;
        }
      }
    }
  }
  UNROLL
  for (int c = 0; c < 3; c++)
    if (whole)
      team_add(node_sum(sums, stencil, arena_node_at(stencil, 1, 1, 1), c),
               (uint32_t)(int32_t)rintf(field->value.at[c]) - total[c]);
}

/* A node whose share rounds to nothing is marked, since the step must still take any force that it is sent.
 * Rounding the share up instead would be a drag. */
INLINE void scatter_mass(Channel *sums, const Stencil *stencil, float mass) {
  const float(*w)[3] = stencil->weights;
  uint32_t rest = (uint32_t)rintf(mass * MASS_SCALE);
  UNROLL
  for (int n = 0; n < 27; n++) {
    if (n == 13)
      continue;
    float weight = w[0][n % 3] * (w[1][n / 3 % 3] * w[2][n / 9]);
    uint32_t share = share_of(weight, mass * MASS_SCALE);
    int node = arena_node_at(stencil, n % 3, n / 3 % 3, n / 9);
    team_add(node_sum(sums, stencil, node, 3), share);
    if (share == 0 && weight > 0)
      team_mark(node_sum(sums, stencil, node, 3), REACHED);
    rest -= share;
  }
  team_add(node_sum(sums, stencil, arena_node_at(stencil, 1, 1, 1), 3), rest);
}

INLINE void send_mass(Channel *sums, uint32_t anchor, uint32_t cuts, float mass) {
  Stencil stencil = stencil_of(afresh(anchor), afresh(cuts));
  Stencil uncut = without_cuts(stencil);
  if (any_nearby(cuts))
    scatter_mass(sums, &stencil, mass);
  else
    scatter_mass(sums, &uncut, mass);
}

INLINE bool fits_arena(float bound, float scale) { return bound * scale < ARENA_LIMIT; }

/* Scatters a field of any size. `bound` is its share_bound. */
INLINE void scatter_scaled(Channel *sums, World *world, const Tile *tile, uint32_t anchor, uint32_t cuts,
                           Affine field, float bound, float scale, bool whole) {
  field = affine_scaled(field, scale);
  Stencil stencil = stencil_of(afresh(anchor), afresh(cuts));
  Stencil uncut = without_cuts(stencil);
  if (!fits_arena(bound, scale))
    scatter_wide(world, tile, &stencil, &field);
  else if (any_nearby(cuts))
    scatter(sums, &stencil, &field, whole);
  else
    scatter(sums, &uncut, &field, whole);
}
