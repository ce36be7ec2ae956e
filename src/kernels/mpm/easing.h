/* Eases the bulk modulus of grains that have few neighbours. A lone grain vibrates twice as fast as any mode
 * of a bed, since only its own mass resists its swelling, and it would set the step. So sand and paste take
 * the step that a bed allows, and a grain on a corner, in a film or in a spray takes only as much pressure
 * from its change of volume as is stable. Its strength and its gap are as any other's. */
#pragma once

#include "kernels/mpm/grain.h"
#include "kernels/mpm/shared_tile.h"

#define EASING_STEP 0.1F /* of the bulk modulus, for each level */

/* These are squares of a frequency, in radians a step. They bound the eigenvalues of blocks, rods and clumps
 * of grains, with and without walls. */
#define FASTEST_MODE 3.6F   /* with its damping; from 4, it would grow */
#define CONTACT_MODE 0.3F   /* what a contact adds */
#define LONE_MODE 12.0F     /* a lone grain's, over bulk modulus / mass */
#define FILLED_RELIEF 15.0F /* what that would lose if grains filled all the space around it */

/* Of a node's mass in a bed. A grain that reaches no heavier node is stray: it lies in a clump or a layer
 * that is at most two grains across. One whose nearest node is heavier needs no easing. */
#define HEAVY_NODE 0.75F

INLINE float easing_of(int flags) { return (float)(flags & -EASING_UNIT) * (EASING_STEP / EASING_UNIT); }

INLINE bool is_stray(Tag tag) { return tag.flags / EASING_UNIT == MAX_EASING; }

INLINE void load_masses(Channel *masses, const Node *nodes, const Tile *tile) {
  ROLLED
  for (int phantom = 0; phantom <= tile->near_wall; phantom++)
    TEAM_FOR (n, COLUMNS) {
      const Column column = column_of(tile, n, phantom);
      UNROLL
      for (int level = 0; level < LEVELS; level++) {
        const float inverse =
            nodes[column.levels >> level & 1 ? node_in_column(&column, level) : 0].inverse_mass;
        masses->at[n + level * COLUMNS + phantom * PHANTOM_OFFSET] =
            float_bits(1 / (inverse > 0 ? inverse : 1.0F / MAX_NODE_MASS));
      }
    }
}

INLINE float mass_at(const Channel *masses, const Stencil *stencil, int i, int j, int k) {
  return float_from_bits(masses->at[shared_node_at(stencil, i, j, k)]);
}

/* Of the nodes that a grain reaches. One that sleep holds has no mass, and counts as heavy. */
typedef struct {
  float mean, most;
} NodeMasses;

INLINE NodeMasses masses_around(const Channel *masses, const Stencil *stencil) {
  const float(*w)[3] = stencil->weights;
  NodeMasses found = {0, 0};
  EACH_LAYER
  for (int k = 0; k < 3; k++) {
    UNROLL
    for (int n = 0; n < 9; n++) {
      const float weight = w[0][n % 3] * w[1][n / 3] * one_of(w[2], k);
      const float mass = mass_at(masses, stencil, n % 3, n / 3, k);
      found.mean = fmaf(weight, mass, found.mean);
      found.most = weight > 0 ? GREATER(found.most, mass) : found.most;
    }
  }
  return found;
}

/* `full` is a node's mass in a bed of such grains, and `room` the fastest mode that the grain may have, over
 * its bulk modulus / mass. */
INLINE int easing_level(NodeMasses around, float full, float room) {
  if (around.most < HEAVY_NODE * full)
    return MAX_EASING;
  const float mode = fmaf(-FILLED_RELIEF, around.mean / full, LONE_MODE);
  return mode > room ? (int)LESSER(ceilf((1 - room / mode) / EASING_STEP), MAX_EASING - 1.0F) : 0;
}

INLINE int find_easing(Mpm mpm, const Layout *layout, const Channel *masses, int grain, Tag tag) {
  const Fill *fill = &mpm.model->fills[tag.fill];
  const MaterialBase base = fill->material.base;
  const Stencil stencil = stencil_of(layout->places[grain].anchor, cuts_of(layout, grain, tag));
  const float full = 8 * base.mass / fill->volume;
  if (!base.eases || mass_at(masses, &stencil, 1, 1, 1) > HEAVY_NODE * full)
    return 0;
  const Strain strain = load_strain(layout, grain);
  const float swelling = swelling_of(&base, &strain);
  const float fastest = FASTEST_MODE / fmaf(2, base.damping, 1) - (tag.contact_count ? CONTACT_MODE : 0);
  const float room = fastest * base.mass / (swelling * base.bulk);
  return room < LONE_MODE ? easing_level(masses_around(masses, &stencil), full / swelling, room) : 0;
}

/* The pass of a remap that sets each grain's level, from the masses of the new grid. A sleeping grain keeps
 * its own. */
INLINE void ease_grains(Mpm mpm, int index, Channel *masses) {
  const Layout layout = *next_layout(mpm);
  const Tile *tile = &layout.tiles[index];
  if (tile->is_asleep)
    return;
  load_masses(masses, mpm.state->nodes, tile);
  team_sync();
  TEAM_FOR (i, tile->count) {
    const int grain = tile->first + i;
    const Tag tag = layout.tags[grain];
    const int level = find_easing(mpm, &layout, masses, grain, tag);
    if (level != tag.flags / EASING_UNIT)
      layout.tags[grain].flags = (uint8_t)(tag.flags % EASING_UNIT + level * EASING_UNIT);
  }
}
