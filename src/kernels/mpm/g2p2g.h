/* G2P2G, the fused pass that takes a tile's grains through a step: G2P, stress, contact and P2G. Within a
 * window, velocity stays on the grid, so P2G transfers only force. */
#pragma once

#include "kernels/mpm/contact.h"
#include "kernels/mpm/g2p.h"
#include "kernels/mpm/grain.h"
#include "kernels/mpm/leads.h"
#include "kernels/mpm/p2g.h"
#include "kernels/mpm/pace.h"
#include "kernels/mpm/packing.h"
#include "kernels/mpm/prefetch.h"
#include "kernels/mpm/pressure.h"
#include "kernels/mpm/shared_tile.h"

/* Far above any force in a stable world, and low enough that nothing computed from it overflows. */
#define FORCE_LIMIT 16.0F

/* MLS-MPM's internal force on the nodes around a grain: -4 x stress x (node - grain). */
INLINE Affine force_of_stress(Stress stress) {
  Deviator s = deviator_scaled(stress.shear, -4);
  float p = 4 * stress.pressure;
  Affine force = {
      triple(0, 0, 0),
      {triple(s.xx + p, s.xy, s.xz), triple(s.xy, s.yy + p, s.yz), triple(s.xz, s.yz, p - s.xx - s.yy)}};
  return force;
}

/* All of a grain that a step changes. */
typedef struct {
  Place place;
  Strain strain;
  MaterialState state;
} Grain;

typedef struct {
  Affine force;   /* from the grain's stress */
  float bound;    /* that force's share_bound */
  float speed;    /* squared */
  bool is_stable; /* if not, the world has diverged, and the grain must not be stored */
} GrainStep;

/* The constitutive update and advection of one grain, between G2P and contact. The GPU and each SIMD lane run
 * this same code. */
INLINE GrainStep step_grain(const Material *material, Grain *grain, const Affine *velocity,
                            Neighbourhood around) {
  const Triple *slope = velocity->slope;
  const float gradient[3][3] = {{slope[0].at[0], slope[1].at[0], slope[2].at[0]},
                                {slope[0].at[1], slope[1].at[1], slope[2].at[1]},
                                {slope[0].at[2], slope[1].at[2], slope[2].at[2]}};
  GrainStep step;
  step.force = force_of_stress(update_stress(material, &grain->strain, &grain->state, gradient, around));
  step.speed = triple_dot(velocity->value, velocity->value);
  step.bound = share_bound(&step.force);
  step.is_stable = step.speed < SPEED_LIMIT * SPEED_LIMIT && step.bound < FORCE_LIMIT;
  UNROLL
  for (int axis = 0; axis < 3; axis++)
    grain->place.shift[axis] += velocity->value.at[axis];
  return step;
}

/* A team keeps even its pointers in shared memory, and reloads them, since a GPU has no registers to
 * spare. */
typedef struct {
  Channel velocities[3], sums[3];
  Layout layout;
  Tile tile;
  const Fill *fills;
  float force_scale;
  int32_t has_leads;
  uint32_t pressed; /* see pressed_term */
  WorkQueue queue;
  TeamPeak forces, speeds; /* the speeds are squared */
  CellVolumes cells;
} G2p2gShared;

/* Copies a tile's description to the team's shared memory, all in one wait. It ends with a team_sync. */
INLINE void enter_tile(Mpm mpm, int index, G2p2gShared *shared) {
  team_copy_async(&shared->tile, &current_layout(mpm)->tiles[index], sizeof(Tile));
  team_copy_async(&shared->layout, current_layout(mpm), sizeof(Layout));
  team_copy_async(&shared->fills, &mpm.model->fills, sizeof(Fill *));
  team_copy_async(&shared->force_scale, &mpm.state->force_scale, sizeof(float));
  team_copy_async(&shared->has_leads, &mpm.state->has_leads, sizeof(int32_t));
  work_queue_start(&shared->queue);
  team_clear(&shared->pressed, sizeof shared->pressed);
  team_peak_start(&shared->forces);
  team_peak_start(&shared->speeds);
  team_wait_copies();
}

/* G2P, stress, advection and contact. Gives the force for P2G and its share_bound. If the grain has diverged,
 * it returns false and leaves the grain unchanged. */
INLINE bool advance_grain(Mpm mpm, G2p2gShared *shared, FusedPass pass, Fetched fetched, Affine *force,
                          float *bound) {
  const Layout *layout = &shared->layout;
  int grain = shared->tile.first + fetched.item;
  Tag tag = tag_in(fetched);
  Stencil stencil = stencil_of(fetched.anchor, cuts_in(fetched));
  const int first_contact = tag.contact_count ? layout->first_contacts[grain] : 0;
  Grain updated = {layout->places[grain], load_strain(layout, grain), {{0}}};
  if (pass == STATEFUL_PASS)
    updated.state = load_material_state(mpm, layout, grain);
  Material material = shared->fills[tag.fill].material;
  material.base.swells &= pass != PLAIN_PASS; /* which leaves that code out */
  Neighbourhood around = {pass, shared->cells.at[pressure_cell(&stencil)], overpacking_of(tag.flags),
                          easing_of(tag.flags)};
  const Affine velocity = g2p(shared->velocities, &stencil);
  if (tag.contact_count)
    prefetch(&layout->contacts[first_contact]);
  GrainStep step = step_grain(&material, &updated, &velocity, around);
  *force = step.force;
  *bound = step.bound;
  if (!step.is_stable) {
    atomic_max64(&mpm.coupling.state->divergence, FAULT_SPEED);
    return false;
  }
  team_peak_raise(&shared->speeds, step.speed);
  if (shared->has_leads ? has_strayed(&updated.place, layout->leads[grain])
                        : has_strayed(&updated.place, NO_LEAD))
    peak_raise(&mpm.scratch->window_over, 1);
  if (pass != PLAIN_PASS && pressed_term(&material.base, &updated.strain))
    team_add(&shared->pressed, pressed_term(&material.base, &updated.strain));
  layout->places[grain] = updated.place;
  store_strain(layout, grain, updated.strain);
  if (pass == STATEFUL_PASS)
    store_material_state(mpm, layout, grain, updated.state);
  if (tag.contact_count) {
    resolve_contacts(mpm, pass, layout, &shared->tile, grain, tag, &updated.place, &velocity, force, NULL);
    *bound = share_bound(force);
  }
  team_peak_raise(&shared->forces, *bound);
  return true;
}

INLINE void advance_grains(Mpm mpm, G2p2gShared *shared, FusedPass pass, Fetched fetched) {
  const Tile *tile = &shared->tile;
  while (warp_any_sync(fetched.item < tile->count)) {
    Affine force;
    float bound = 0;
    bool has_force = fetched.item < tile->count && advance_grain(mpm, shared, pass, fetched, &force, &bound);
    uint32_t anchor = fetched.anchor;
    uint32_t cuts = cuts_in(fetched);
    fetched = fetch_grain(&shared->layout, tile, work_queue_next(&shared->queue));
    if (has_force)
      p2g_scaled(shared->sums, mpm, tile, anchor, cuts, force, bound, shared->force_scale, false);
  }
}

/* It goes over the grains twice, since a cell's pressure needs all of its grains. Keeping their velocities
 * from the first time would double the traffic to a GPU's memory. */
INLINE void g2p2g_tile(Mpm mpm, int item, G2p2gShared *shared, FusedPass pass) {
  const Node *nodes = mpm.state->nodes;
  ASSUME_GLOBAL(nodes);
  const Tile *tile = &shared->tile;
  enter_tile(mpm, awake_tile(mpm, item), shared);
  const Fetched first = fetch_grain(&shared->layout, tile, team_rank());
  clear_shared_tile(shared->sums, tile, 3);
  load_shared_tile(shared->velocities, nodes, tile);
  team_sync();
  find_cell_volumes(&shared->cells, shared->sums, shared->velocities, &shared->layout, tile, shared->fills,
                    first);
  advance_grains(mpm, shared, pass, first);
  team_sync();
  team_peak_flush(&shared->forces, &mpm.scratch->largest_force);
  team_peak_flush(&shared->speeds, &mpm.scratch->largest_speed);
  if (pass != PLAIN_PASS && team_rank() == 0)
    count_pressed(mpm, shared->pressed);
  flush_shared_tile(shared->sums, mpm.scratch->node_sums, tile, 3);
}

INLINE void g2p2g(Mpm mpm, int item, G2p2gShared *shared) { g2p2g_tile(mpm, item, shared, PLAIN_PASS); }

INLINE void g2p2g_viscous(Mpm mpm, int item, G2p2gShared *shared) {
  g2p2g_tile(mpm, item, shared, VISCOUS_PASS);
}

INLINE void g2p2g_stateful(Mpm mpm, int item, G2p2gShared *shared) {
  g2p2g_tile(mpm, item, shared, STATEFUL_PASS);
}
