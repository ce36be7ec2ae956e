/* SIMD versions of the two passes of a remap that do P2G, from mpm/apic.h and mpm/packing.h. They take a
 * layer of grains at a time. */
#pragma once

#include "kernels/mpm/apic.h"
#include "kernels/mpm/g2p.h"
#include "kernels/mpm/packing.h"
#include "kernels/mpm/simd/fields.h"

/* Identifies the nodes of the old grid that a lane has cached. Most grains of a stack come from the same
 * cell. */
typedef struct {
  const Tile *tile;
  int cell;
  uint32_t cuts;
} OldStencil;

typedef struct {
  SimdTile simd_tile;
  Stacks stacks;
  Bundle bundle;
  LaneNodes nodes, sums;
  OldStencil old_stencils[SIMD_WIDTH];
  WordRow old_anchors;
  WordRow keeps; /* all ones for a lane whose grain keeps its velocities */
  Row places[4], strains[8], masses;
  P2gInput input;
} SimdApic;

/* Copies into the lane the old nodes of the grain at `source`, unless the lane has them already. */
static void load_old_nodes(SimdApic *apic, Mpm mpm, const Layout *old, int source, int lane) {
  OldStencil *held = &apic->old_stencils[lane];
  const Tile *tile = held->tile;
  if (!tile || source < tile->first || source >= tile->first + tile->count)
    tile = tile_holding(old, source);
  uint32_t anchor = apic->old_anchors[lane] = old->places[source].anchor;
  OldStencil wanted = {tile, cell_of(anchor), cuts_of(old, source, old->tags[source])};
  if (wanted.tile == held->tile && wanted.cell == held->cell && wanted.cuts == held->cuts)
    return;
  *held = wanted;
  Stencil stencil = stencil_of(anchor, wanted.cuts);
  int nodes[27];
  UNROLL
  for (int n = 0; n < 27; n++)
    nodes[n] = grid_node_at(tile, &stencil, n % 3, n / 3 % 3, n / 9);
  for (int n = 0; n < 27; n++)
    for (int c = 0; c < 3; c++)
      apic->nodes.channels[n][c][lane] = float_bits(mpm.state->nodes[nodes[n]].velocity[c]);
}

INLINE void g2p_momentum(SimdApic *apic, float mass, int lane) {
  Stencil stencil = stencil_in(&apic->nodes, lane, apic->old_anchors[lane]);
  Affine momentum = affine_scaled(interpolate(&stencil, NULL, NULL, NULL), mass);
  put_field(&apic->input.fields, lane, &momentum);
}

static void find_momenta(SimdApic *apic, Mpm mpm, const Tile *tile, const Layer *layer) {
  const Fill *fill = &mpm.model->fills[apic->bundle.fill];
  const float mass = fill->material.base.mass;
  for (int lane = 0; lane < SIMD_WIDTH; lane++)
    apic->masses[lane] = mass;
  memset(apic->keeps, 0, sizeof apic->keeps);
  if (velocity_is_given(mpm)) {
    Affine momentum = affine_scaled(given_velocity(mpm, fill), mass);
    for (int lane = 0; lane < SIMD_WIDTH; lane++)
      put_field(&apic->input.fields, lane, &momentum);
    return;
  }
  for (int lane = 0; lane < SIMD_WIDTH && layer->present[lane]; lane++) {
    const int source = mpm.scratch->sources[grain_in(tile, layer, lane)];
    load_old_nodes(apic, mpm, current_layout(mpm), source, lane);
    apic->keeps[lane] = keeps_velocities(mpm, apic->old_stencils[lane].tile, source) ? ~0U : 0;
  }
  EACH_LANE (lane)
    g2p_momentum(apic, mass, lane);
}

INLINE void p2g_lane_mass(SimdApic *apic, const Layer *layer, int lane) {
  uint32_t present = apic->input.active[lane] = layer->present[lane];
  uint32_t anchor = apic->input.anchors[lane] = place_in(apic->places, lane).anchor;
  Stencil stencil = stencil_in(&apic->sums, lane, anchor);
  UNROLL
  for (int i = 0; i < 3; i++) /* so that an empty lane flags no node as REACHED */
    stencil.weights[0][i] = masked(stencil.weights[0][i], present);
  p2g_mass(NULL, &stencil, masked(apic->masses[lane], present));
}

static void p2g_masses(SimdApic *apic, const Place *places, const Layer *layer) {
  load_rows(apic->places, 4, places, layer->offsets);
  EACH_LANE (lane)
    p2g_lane_mass(apic, layer, lane);
}

/* Takes the lanes that keep their velocities, and leaves the others active. */
INLINE void p2g_kept_lane(SimdApic *apic, float scale, int lane) {
  const Stencil stencil = stencil_in(&apic->sums, lane, apic->input.anchors[lane]);
  const Stencil before = stencil_in(&apic->nodes, lane, apic->input.anchors[lane]);
  p2g_unsmoothed(NULL, &stencil, masked(apic->masses[lane] * scale, apic->keeps[lane]), &before, NULL, NULL,
                 NULL);
  apic->input.active[lane] &= ~apic->keeps[lane];
}

static void p2g_kept(SimdApic *apic, float scale) {
  EACH_LANE (lane)
    p2g_kept_lane(apic, scale, lane);
}

static void start_transfer(SimdApic *apic, const Layout *layout, const Tile *tile) {
  memset(&apic->nodes, 0, sizeof *apic - offsetof(SimdApic, nodes));
  clear_sums(&apic->simd_tile, tile);
  start_stacks(&apic->stacks, layout, tile);
}

static void transfer_momentum_simd(Mpm mpm, int index, TileLock *locks) {
  const Layout *layout = next_layout(mpm);
  const Tile *tile = &layout->tiles[index];
  if (tile->is_asleep)
    return;
  SimdApic apic;
  Bundle *bundle = &apic.bundle;
  for (start_transfer(&apic, layout, tile); next_bundle(&apic.stacks, bundle);) {
    for (const Layer *layer = bundle->layers; layer < bundle->layers + bundle->depth; layer++) {
      find_momenta(&apic, mpm, tile, layer);
      p2g_masses(&apic, layout->places + tile->first, layer);
      if (any_lane(apic.keeps))
        p2g_kept(&apic, mpm.state->momentum_scale);
      if (any_lane(apic.input.active))
        p2g_layer(&apic.input, &apic.sums, mpm, tile, bundle, mpm.state->momentum_scale, true);
    }
    add_sums(&apic.sums, &apic.simd_tile, bundle);
    add_masses(&apic.sums, &apic.simd_tile, bundle);
  }
  flush_sums(&apic.simd_tile, mpm.scratch->node_sums, tile, 4, locks);
}

INLINE void find_volume(SimdApic *apic, const Fill *fill, int lane) {
  Strain strain = strain_in(apic->strains, lane);
  apic->masses[lane] = volume_to_spread(fill, &strain);
}

static void spread_volumes_simd(Mpm mpm, int index, TileLock *locks) {
  if (!packing_is_due(mpm) || next_layout(mpm)->tiles[index].is_asleep)
    return;
  const Layout *layout = next_layout(mpm);
  const Tile *tile = &layout->tiles[index];
  SimdApic apic;
  Bundle *bundle = &apic.bundle;
  for (start_transfer(&apic, layout, tile); next_bundle(&apic.stacks, bundle);) {
    const Fill fill = mpm.model->fills[bundle->fill];
    for (const Layer *layer = bundle->layers; layer < bundle->layers + bundle->depth; layer++) {
      load_rows(apic.strains + 4, 4, layout->strains_high + tile->first, layer->offsets);
      EACH_LANE (lane)
        find_volume(&apic, &fill, lane);
      p2g_masses(&apic, layout->places + tile->first, layer);
    }
    add_masses(&apic.sums, &apic.simd_tile, bundle);
  }
  flush_sums(&apic.simd_tile, mpm.scratch->node_sums, tile, 4, locks);
}
