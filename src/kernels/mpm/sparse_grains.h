#pragma once

#include "kernels/mpm/grain.h"
#include "kernels/mpm/shared_tile.h"

#define EASING_STEP 0.11F

INLINE float easing_of(int flags) { return (float)((unsigned)flags / EASING_UNIT) * EASING_STEP; }

INLINE void ease_sparse_grains(Mpm mpm, int index, Channel *masses) {
  const Layout layout = *next_layout(mpm);
  const Tile *tile = &layout.tiles[index];
  if (tile->is_asleep)
    return;
  ROLLED
  for (int phantom = 0; phantom <= tile->near_wall; phantom++)
    TEAM_FOR (n, SHARED_NODES) {
      const Column column = column_of(tile, n % COLUMNS, phantom);
      const float inverse = column.levels >> n / COLUMNS & 1
                                ? mpm.state->nodes[node_in_column(&column, n / COLUMNS)].inverse_mass
                                : 0;
      masses->at[n + phantom * PHANTOM_OFFSET] = float_bits(inverse > 0 ? 1 / inverse : 8);
    }
  team_sync();
  TEAM_FOR (i, tile->count) {
    const int grain = tile->first + i;
    const Tag tag = layout.tags[grain];
    const Fill *fill = &mpm.model->fills[tag.fill];
    const MaterialBase *base = &fill->material.base;
    if (base->compliance == 0)
      continue;
    const Stencil stencil = stencil_of(layout.places[grain].anchor, cuts_of(&layout, grain, tag));
    float mass = 0;
    for (int n = 0; n < 27; n++)
      mass = fmaf(stencil.weights[0][n % 3] * stencil.weights[1][n / 3 % 3] * stencil.weights[2][n / 9],
                  float_from_bits(masses->at[shared_node_at(&stencil, n % 3, n / 3 % 3, n / 9)]), mass);
    const float filled = mass * fill->volume / (8 * base->mass);
    const Strain strain = load_strain(&layout, grain);
    const float limit = KN[2] * base->mass /
                        ((1 + 2 * base->damping) * (base->swells ? exponential32(strain.plastic_volume) : 1));
    const float stiffness = base->bulk * (12 - KN[3] * filled);
    const float easing = stiffness > limit ? 1 - limit / stiffness : 0;
    layout.tags[grain].flags =
        tag.flags | (int)LESSER(ceilf(easing / EASING_STEP), (float)MAX_EASING) * EASING_UNIT;
  }
}
