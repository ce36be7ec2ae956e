/* The `is_needed` and `items` columns of passes.h, which say how much work a pass has for a world. They bound
 * both the loop over its items and the size of its launch. */
#pragma once

#include "kernels/mpm/mesh_probe.h"
#include "kernels/mpm/solids/resolve.h"
#include "kernels/world.h"

/* The view for a pass that involves every solver. */
INLINE World *world_of(World *world) { return world; }

INLINE bool any_world(const World *world) { return world != NULL; }
INLINE bool has_grains(const World *world) { return world->mpm.model.fill_count > 0; }
INLINE bool frames_grains(const World *world) {
  return has_grains(world) && world->coupling.model.samples_per_frame;
}
INLINE bool has_arrivals(const World *world) { return world->mpm.model.arrival_count > 0; }
INLINE bool may_sleep(const World *world) { return world->mpm.model.sleeps; }
INLINE bool has_saved(const World *world) { return world->mpm.model.has_saved; }
INLINE bool wraps_round(const World *world) { return world->coupling.model.is_periodic; }
INLINE bool wraps_frames(const World *world) { return wraps_round(world) && frames_grains(world); }
INLINE bool joins_nodes(const World *world) { return has_node_contacts(&world->mpm.model); }
INLINE bool joins_volumes(const World *world) {
  return world->mpm.model.tracks_packing && joins_nodes(world);
}
INLINE bool tracks_packing(const World *world) { return world->mpm.model.tracks_packing; }
INLINE bool needs_easing(const World *world) { return world->mpm.model.eases; }
INLINE bool has_thin_walls(const World *world) { return world->mpm.model.has_walls; }
INLINE bool meets_meshes(const World *world) { return world->mpm.model.meets_meshes; }
INLINE bool is_stateful(const World *world) { return world->mpm.model.state_words > 0; }
INLINE bool is_viscous(const World *world) { return (int)world->mpm.model.is_viscous & !is_stateful(world); }
INLINE bool is_inviscid(const World *world) { return (int)has_grains(world) & !world->mpm.model.is_viscous; }
INLINE bool has_cloth(const World *world) { return world->vbd.model.vertex_count > 0; }
INLINE bool meets_cloth(const World *world) { return world->coupling.model.skin_count > 0; }
INLINE bool has_large_cloth(const World *world) { return world->vbd.model.vertex_count > SMALL_CLOTH; }
INLINE bool has_small_cloth(const World *world) { return has_cloth(world) && !has_large_cloth(world); }
INLINE bool has_any_links(const World *world) { return world->coupling.model.link_count > 0; }
INLINE bool has_no_links(const World *world) { return !has_any_links(world); }

/* A filled tile holds grains. NEXT counts the tiles of the layout that a remap is building; between remaps,
 * that layout still holds the previous window. */
typedef enum {
  ONE_WORLD,
  PROBE_BATCHES,
  NODE_BATCHES,
  TILES,
  NEXT_TILES,
  FILLED_TILES,
  NEXT_FILLED_TILES,
  AWAKE_TILES,
  ACTIVE_TILES
} Items;

INLINE bool is_filled_tiles(Items items) {
  return items == FILLED_TILES || items == NEXT_FILLED_TILES || items == AWAKE_TILES;
}

INLINE int count_items(const World *world, Items items) {
  const MpmState *state = &world->mpm.state;
  if (items == ONE_WORLD)
    return 1;
  if (items == PROBE_BATCHES)
    return (state->contact_count + PROBE_BATCH - 1) / PROBE_BATCH;
  if (items == NODE_BATCHES)
    return (state->node_contact_count + NODE_BATCH - 1) / NODE_BATCH;
  if (items == AWAKE_TILES || items == ACTIVE_TILES)
    return items == AWAKE_TILES ? state->awake_count : state->active_count;
  int even = is_filled_tiles(items) ? state->layouts[0].filled_count : state->layouts[0].tile_count;
  int odd = is_filled_tiles(items) ? state->layouts[1].filled_count : state->layouts[1].tile_count;
  int window = state->window + (items == NEXT_TILES || items == NEXT_FILLED_TILES);
  return even + (window & 1) * (odd - even);
}
