/* Hughes's B-bar method: the grains of a cell share one pressure, and so one rate of volume change. With a
 * pressure for each grain, there would be eight constraints for each node's three degrees of freedom, and
 * sand and paste would suffer volumetric locking. A grain that has a gap takes no part: the gap stays its
 * own. */
#pragma once

#include "kernels/mpm/g2p.h"
#include "kernels/mpm/grain.h"
#include "kernels/mpm/prefetch.h"

enum { PRESSURE_CELLS = 2 * TILE_NODES }; /* two for each cell: one for each side of a thin wall */

/* Each cell's volume strain after this step, for a unit of compliance. Times a grain's own compliance, it
 * gives every grain of the cell the same pressure. It is not set for a cell in which no grain shares it. */
typedef struct {
  float at[PRESSURE_CELLS];
} CellVolumes;

/* What is summed over a cell's grains: volume strain, in two words of fixed point, and compliance. */
enum { CELL_WHOLE, CELL_FRACTION, CELL_COMPLIANCE, CELL_SUMS };

#define CELL_VOLUME_SCALE 0x1p20F

INLINE int pressure_cell(const Stencil *stencil) {
  const int *cell = stencil->cell;
  return node_in_tile(cell[0], cell[1], cell[2]) + TILE_NODES * (int)takes_phantom(stencil, 1, 1, 1);
}

/* One grain's terms of its cell's sums. `volume` is its strain before the step. */
INLINE void cell_terms(float volume, float divergence, float compliance, uint32_t terms[CELL_SUMS]) {
  volume += divergence;
  volume = (fabsf(volume) < 8 ? volume : volume < 0 ? -8 : 8) * CELL_VOLUME_SCALE;
  terms[CELL_WHOLE] = (uint32_t)(int32_t)rintf(volume);
  terms[CELL_FRACTION] = (uint32_t)(int32_t)rintf((volume - rintf(volume)) * CELL_VOLUME_SCALE);
  terms[CELL_COMPLIANCE] = (uint32_t)(int32_t)compliance;
}

INLINE float cell_volume_of(uint32_t whole, uint32_t fraction, uint32_t compliance) {
  float sum = fmaf((float)(int32_t)fraction, 1 / CELL_VOLUME_SCALE, (float)(int32_t)whole);
  return sum / (CELL_VOLUME_SCALE * (float)GREATER(compliance, 1U));
}

/* Finds the `cells` from the divergence at a tile's grains. It borrows the cleared `sums` of P2G, at
 * each stencil's middle node, where a warp's grains have few bank conflicts, and clears them again. `next` is
 * the thread's first grain. It ends with a team_sync. */
INLINE void find_cell_volumes(CellVolumes *cells, Channel *sums, const Channel *velocities,
                              const Layout *layout, const Tile *tile, const Fill *fills, Fetched next) {
  ASSUME_GLOBAL(fills);
  while (next.item < tile->count) {
    const Fetched fetched = next;
    const float volume = load_strain(layout, tile->first + fetched.item).volume;
    const MaterialBase base = fills[tag_in(fetched).fill].material.base;
    prefetch(&layout->strains_low[tile->first + fetched.item]);
    next = fetch_grain(layout, tile, fetched.item + team_size());
    Stencil stencil = stencil_of(fetched.anchor, cuts_in(fetched));
    const float divergence = g2p_divergence(velocities, &stencil);
    if (!shares_pressure(&base, volume))
      continue;
    uint32_t terms[CELL_SUMS];
    cell_terms(volume, divergence, base.compliance, terms);
    UNROLL
    for (int c = 0; c < CELL_SUMS; c++)
      team_add(&sums[c].at[shared_node_at(&stencil, 1, 1, 1)], terms[c]);
  }
  team_sync();
  TEAM_FOR (cell, tile->near_wall ? (int)PRESSURE_CELLS : (int)TILE_NODES) {
    int node =
        shared_node(cell % TILE_X + 1, cell / TILE_X % TILE_Y + 1, cell / (TILE_X * TILE_Y) % TILE_Z + 1) +
        cell / TILE_NODES * PHANTOM_OFFSET;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): they were cleared as Chunks
    if (sums[CELL_COMPLIANCE].at[node] == 0)
      continue;
    cells->at[cell] = cell_volume_of(sums[CELL_WHOLE].at[node], sums[CELL_FRACTION].at[node],
                                     sums[CELL_COMPLIANCE].at[node]);
    UNROLL
    for (int c = 0; c < CELL_SUMS; c++)
      sums[c].at[node] = 0;
  }
  team_sync();
}
