/* The fused pass, which takes a tile's grains through a step. Velocity stays on the grid; grains send force
 * alone. */
#pragma once

#include "kernels/contact.h"
#include "kernels/packing.h"
#include "kernels/pressure.h"

/* Far above any force of a stable world, and low enough that nothing made from it overflows. */
#define FORCE_LIMIT 16.0F

/* Without a branch, so that a GPU makes all these loads at once. */
INLINE int filled_tiles_if(const World *world, bool is_viscous) {
  int even = world->layouts[0].filled_count;
  int odd = world->layouts[1].filled_count;
  return ((world->needs == 0) & (world->is_viscous == is_viscous)) *
         (even + (world->window & 1) * (odd - even));
}

INLINE int plain_tiles(World *world) { return filled_tiles_if(world, false); }
INLINE int viscous_tiles(World *world) { return filled_tiles_if(world, true); }

/* The force on the nodes around a grain from its stress. */
INLINE Affine force_of_stress(Stress stress) {
  Deviator s = deviator_scaled(stress.shear, -4);
  float p = 4 * stress.pressure;
  Affine force = {
      triple(0, 0, 0),
      {triple(s.xx + p, s.xy, s.xz), triple(s.xy, s.yy + p, s.yz), triple(s.xz, s.yz, p - s.xx - s.yy)}};
  return force;
}

INLINE Stress deform_by(const Material *material, Strain *strain, const Affine *velocity,
                        Neighbourhood around) {
  const Triple *slope = velocity->slope;
  const float gradient[3][3] = {{slope[0].at[0], slope[1].at[0], slope[2].at[0]},
                                {slope[0].at[1], slope[1].at[1], slope[2].at[1]},
                                {slope[0].at[2], slope[1].at[2], slope[2].at[2]}};
  return deform(material, strain, gradient, around);
}

/* Of a grain's squared speed, and the share_bound of its stress. */
INLINE bool is_sound(float speed, float bound) {
  return speed < SPEED_LIMIT * SPEED_LIMIT && bound < FORCE_LIMIT;
}

/* Returns whether the grain has now strayed far enough from its anchor to end the window. */
INLINE bool move_grain(Place *place, Triple velocity) {
  bool strayed = false;
  UNROLL
  for (int axis = 0; axis < 3; axis++) {
    place->shift[axis] += velocity.at[axis];
    strayed |= fabsf(place->shift[axis]) > WINDOW_TRAVEL;
  }
  return strayed;
}

/* A team keeps its pointers here and reads them as needed, since a GPU has no registers to spare. */
typedef struct {
  Channel velocities[3], sums[3];
  Layout layout;
  Tile tile;
  const Fill *fills;
  float force_scale;
  Dealer dealer;
  TeamPeak forces, speeds; /* the second squared */
} StepScratch;

typedef struct {
  StepScratch step;
  Pools pools;
} ViscousScratch;

INLINE void enter_tile(World *world, const Tile *tile, StepScratch *scratch) {
  const Node *nodes = world->nodes;
  NOT_THE_TEAMS(nodes);
  team_fetch(&scratch->tile, tile, sizeof(Tile));
  team_fetch(&scratch->layout, current_layout(world), sizeof(Layout));
  team_fetch(&scratch->fills, &world->fills, sizeof(Fill *));
  team_fetch(&scratch->force_scale, &world->force_scale, sizeof(float));
  dealer_start(&scratch->dealer);
  team_peak_start(&scratch->forces);
  team_peak_start(&scratch->speeds);
  arena_clear(scratch->sums, tile, 3);
  arena_load(scratch->velocities, nodes, tile);
  team_await();
}

/* Gather, stress, move and contact. It returns whether the grain is sound, and only then changes it. */
INLINE bool advance_grain(World *world, StepScratch *scratch, const Pools *pools, Arrival arrival,
                          Affine *force, float *bound) {
  const Layout *layout = &scratch->layout;
  int grain = scratch->tile.first + arrival.item;
  Tag tag = tag_on(arrival);
  Strain strain = load_strain(layout, grain);
  int first_contact = tag.contact_count ? layout->first_contacts[grain] : 0;
  Stencil stencil = stencil_of(arrival.anchor, cuts_on(arrival));
  Affine velocity = gather(scratch->velocities, &stencil);
  if (tag.contact_count)
    prefetch(&layout->contacts[first_contact]);
  Place place = layout->places[grain];
  const Material material = scratch->fills[tag.fill].material;
  Neighbourhood around = {pools != NULL, pools ? pooled_volume(pools, &stencil) : 0, crowding_of(tag.flags)};
  *force = force_of_stress(deform_by(&material, &strain, &velocity, around));
  float speed = triple_dot(velocity.value, velocity.value);
  *bound = share_bound(force);
  if (!is_sound(speed, *bound)) {
    atomic_raise(&world->divergence, FAULT_SPEED);
    return false;
  }
  team_peak_raise(&scratch->speeds, speed);
  if (move_grain(&place, velocity.value))
    peak_raise(&world->window_over, 1);
  layout->places[grain] = place;
  store_strain(layout, grain, strain);
  if (tag.contact_count) {
    Vec3 position = grain_position(corner_of(scratch->tile.index), &place);
    ROLLED
    for (int c = first_contact; c < first_contact + tag.contact_count; c++)
      touch(world, &layout->contacts[c], c, tag.fill, position, &velocity, force, NULL);
    *bound = share_bound(force);
  }
  team_peak_raise(&scratch->forces, *bound);
  return true;
}

/* `pools` is NULL unless the world is viscous. */
INLINE void step_tile(World *world, int index, StepScratch *scratch, Pools *pools) {
  const Tile *source = &current_layout(world)->tiles[index];
  NOT_THE_TEAMS(source);
  Arrival arrival = arrival_of(current_layout(world), source, team_rank());
  enter_tile(world, source, scratch);
  const Tile *tile = &scratch->tile;
  if (pools)
    pool_volumes(pools, scratch->velocities, &scratch->layout, tile, scratch->fills, arrival);
  while (any_in_step(arrival.item < tile->count)) {
    int next = dealer_next(&scratch->dealer);
    Affine force;
    float bound = 0;
    bool sends = arrival.item < tile->count && advance_grain(world, scratch, pools, arrival, &force, &bound);
    uint32_t anchor = arrival.anchor;
    uint32_t cuts = cuts_on(arrival);
    arrival = arrival_of(&scratch->layout, tile, next);
    if (sends)
      scatter_scaled(scratch->sums, world, tile, anchor, cuts, force, bound, scratch->force_scale, false);
  }
  team_sync();
  team_peak_hand_in(&scratch->forces, &world->largest_force);
  team_peak_hand_in(&scratch->speeds, &world->largest_speed);
  arena_flush(scratch->sums, world->node_sums, tile, 3);
}

INLINE void step_grains(World *world, int index, StepScratch *scratch) {
  step_tile(world, index, scratch, NULL);
}

INLINE void step_viscous(World *world, int index, ViscousScratch *scratch) {
  step_tile(world, index, &scratch->step, &scratch->pools);
}
