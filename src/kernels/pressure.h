/* Gives the grains of a cell one pressure, as in Hughes's B-bar method. With a pressure for each grain, eight
 * constraints would meet each node's three freedoms, and a paste would lock. */
#pragma once

#include "kernels/arena.h"
#include "kernels/arrival.h"

enum { POOLS = 2 * TILE_NODES }; /* a cell's, and that of its grains beyond a wall */

typedef struct {
  uint32_t whole[POOLS], fraction[POOLS], compliance[POOLS];
} Pools;

#define POOL_SCALE 0x1p20F

INLINE int pool_of(const Stencil *stencil) {
  const int *cell = stencil->cell;
  return node_in_tile(cell[0], cell[1], cell[2]) + TILE_NODES * (int)takes_twin(stencil, 1, 1, 1);
}

INLINE void add_to_pool(Pools *pools, const Stencil *stencil, float volume, const Affine *velocity,
                        float compliance) {
  volume += velocity->slope[0].at[0] + velocity->slope[1].at[1] + velocity->slope[2].at[2];
  volume = (fabsf(volume) < 8 ? volume : volume < 0 ? -8 : 8) * POOL_SCALE;
  int pool = pool_of(stencil);
  team_add(&pools->whole[pool], (uint32_t)(int32_t)rintf(volume));
  team_add(&pools->fraction[pool], (uint32_t)(int32_t)rintf((volume - rintf(volume)) * POOL_SCALE));
  team_add(&pools->compliance[pool], (uint32_t)compliance);
}

/* Sums the volume strain that each cell's grains would have after this step. `next` is the member's first. */
INLINE void pool_volumes(Pools *pools, const Channel *velocities, const Layout *layout, const Tile *tile,
                         const Fill *fills, Arrival next) {
  team_clear(pools, sizeof *pools);
  team_sync();
  while (next.item < tile->count) {
    Arrival arrival = next;
    float volume = load_strain(layout, tile->first + arrival.item).volume;
    float compliance = fills[tag_on(arrival).fill].material.compliance;
    next = arrival_of(layout, tile, arrival.item + team_size());
    if (compliance == 0)
      continue;
    Stencil stencil = stencil_of(arrival.anchor, cuts_on(arrival));
    Affine velocity = gather(velocities, &stencil);
    add_to_pool(pools, &stencil, volume, &velocity, compliance);
  }
  team_sync();
}

/* The volume strain for a unit of compliance. */
INLINE float pooled_volume(const Pools *pools, const Stencil *stencil) {
  int pool = pool_of(stencil);
  float sum = fmaf((float)(int32_t)pools->fraction[pool], 1 / POOL_SCALE, (float)(int32_t)pools->whole[pool]);
  return sum / (POOL_SCALE * (float)GREATER(pools->compliance[pool], 1U));
}
