/* The last passes of a remap: they list the grains' contacts, and carry mass and momentum from the old grid
 * to the new (APIC). */
#pragma once

#include "kernels/remap.h"
#include "kernels/softness.h"

/* Sixteen times a bed's; a few times more would overflow an arena. */
#define CROWDED_MASS 128

INLINE const Tile *tile_holding(const Layout *layout, int grain) {
  int low = 0;
  for (int high = layout->filled_count; high - low > 1;) {
    int middle = (low + high) / 2;
    if (layout->tiles[middle].first <= grain)
      low = middle;
    else
      high = middle;
  }
  return &layout->tiles[low];
}

typedef struct {
  Shortlist list;
  NodeSides sides;
} MeetScratch;

/* A team of one takes all its tile's contacts at once: a CPU's threads would queue for those of each grain.
 */
INLINE int reserve_contacts(World *world, const Tile *tile) {
  int count = 0;
  for (int i = 0; i < tile->near_count; i++)
    count += next_layout(world)->tags[tile->first + i].contact_count;
  return atomic_add32(&world->contacts_taken, count);
}

INLINE void start_contacts(World *world, const Shortlist *list, int grain, int source, Vec3 position,
                           int reserved) {
  const Layout *old = current_layout(world);
  const Layout *layout = next_layout(world);
  Tag tag = old->tags[source];
  int first = layout->first_contacts[grain] =
      team_is_one() ? reserved : atomic_add32(&world->contacts_taken, tag.next_contact_count);
  Contact *contacts = &layout->contacts[first];
  survey_parts(world, list, position, contacts);
  if (tag.contact_count)
    inherit_contacts(contacts, tag.next_contact_count, &old->contacts[old->first_contacts[source]],
                     tag.contact_count);
  for (int c = 0; c < tag.next_contact_count; c++) {
    const Part *part = &world->parts[contacts[c].part];
    note_near_grain(world, part->body, tag.fill, position);
    if (is_mesh(&part->shape)) {
      world->probes[first + c].point =
          point_into(&part_frames_at(world, world->step)[contacts[c].part], position);
      world->probes[first + c].count = 0;
    }
  }
}

/* Lists the contacts and finds the cuts of a new tile's grains. */
INLINE void meet_parts(World *world, int index, MeetScratch *scratch) {
  const Layout *layout = next_layout(world);
  const Tile *tile = &layout->tiles[index];
  if (tile->near_count == 0)
    return;
  shortlist_parts(&scratch->list, world, tile, CONTACT_REACH);
  int reserved = team_is_one() ? reserve_contacts(world, tile) : 0;
  TEAM_FOR (i, tile->near_count) {
    int grain = tile->first + i;
    Tag tag = layout->tags[grain];
    Vec3 position = grain_position(corner_of(tile->index), &layout->places[grain]);
    int source = world->sources[grain];
    if (tag.flags & NEAR_WALL)
      layout->cuts[grain] = 0;
    if (tag.contact_count)
      start_contacts(world, &scratch->list, grain, source, position, reserved);
    reserved += tag.contact_count;
  }
  if (tile->near_wall)
    cut_grains(world, layout, tile, &scratch->list, &scratch->sides);
}

/* A fill is at rest when it starts to settle, and has its own velocity at step 0. */
INLINE bool velocity_is_given(const World *world) { return world->window == 0 || world->step == 0; }

INLINE Affine given_velocity(const World *world, const Fill *fill) {
  const Triple zero = triple(0, 0, 0);
  Affine given = {world->step == 0 ? triple_of(fill->velocity) : zero, {zero, zero, zero}};
  return given;
}

typedef struct {
  Channel velocities[3]; /* around the old tile from which most of the grains come */
  Channel sums[4];
} CarryScratch;

INLINE Affine velocity_before_remap(World *world, const Channel *velocities, const Tile *former, int source) {
  const Layout *old = current_layout(world);
  Stencil stencil = stencil_of(old->places[source].anchor, cuts_of(old, source, old->tags[source]));
  if (source >= former->first && source < former->first + former->count)
    return gather(velocities, &stencil);
  return interpolate(&stencil, NULL, world->nodes, tile_holding(old, source));
}

INLINE void carry_momentum(World *world, int index, CarryScratch *scratch) {
  const Layout *layout = next_layout(world);
  const Tile *tile = &layout->tiles[index];
  const Tile *former = &current_layout(world)->tiles[world->slots[tile->slot].former];
  const bool is_given = velocity_is_given(world);
  arena_clear(scratch->sums, tile, 4);
  if (!is_given)
    arena_load(scratch->velocities, world->nodes, former);
  team_sync();
  TEAM_FOR (i, tile->count) {
    int grain = tile->first + i;
    Tag tag = layout->tags[grain];
    uint32_t anchor = layout->places[grain].anchor;
    const Fill *fill = &world->fills[tag.fill];
    Affine velocity = is_given
                          ? given_velocity(world, fill)
                          : velocity_before_remap(world, scratch->velocities, former, world->sources[grain]);
    float mass = fill->material.mass;
    Affine momentum = affine_scaled(velocity, mass);
    uint32_t cuts = cuts_of(layout, grain, tag);
    scatter_scaled(scratch->sums, world, tile, anchor, cuts, momentum, share_bound(&momentum),
                   world->momentum_scale, true);
    send_mass(scratch->sums, anchor, cuts, mass);
  }
  team_sync();
  arena_flush(scratch->sums, world->node_sums, tile, 4);
}

/* Turns momentum and mass into the new grid. */
INLINE void start_nodes(World *world, int index, const void *scratch) {
  (void)scratch;
  team_clear(&world->slots[next_layout(world)->tiles[index].slot], sizeof(Slot));
  int32_t *sums = &world->node_sums[(size_t)index * 4 * TILE_NODES];
  int64_t *wide = wide_sums_of(world, index);
  float *remainders = remainders_of(world, index);
  Node *nodes = &world->nodes[(size_t)index * TILE_NODES];
  const double per_momentum = MASS_SCALE / world->momentum_scale;
  uint32_t rows = 0;
  TEAM_FOR (n, TILE_NODES) {
    uint32_t mass = (uint32_t)sums[3 * TILE_NODES + n];
    mass = mass == REACHED ? 1 : mass & ~REACHED;
    Vec3 momentum = vec3(take_sum(sums[n], wide, n), take_sum(sums[TILE_NODES + n], wide, TILE_NODES + n),
                         take_sum(sums[2 * TILE_NODES + n], wide, 2 * TILE_NODES + n));
    if (mass > CROWDED_MASS * (uint32_t)MASS_SCALE)
      atomic_raise(&world->divergence, FAULT_CROWDED);
    Node node = {{0, 0, 0}, 0};
    if (mass > 0) {
      narrow(node.velocity, scale(momentum, per_momentum / (double)mass));
      node.inverse_mass = MASS_SCALE / (float)mass;
      rows |= 1U << n / TILE_X;
    }
    nodes[n] = node;
    UNROLL
    for (int c = 0; c < 4; c++) {
      sums[c * TILE_NODES + n] = 0;
      if (c < 3 && remainders)
        remainders[c * TILE_NODES + n] = 0;
    }
  }
  atomic_mark(&next_layout(world)->tiles[index].rows, rows);
}

INLINE void forget_counts(World *world) {
  world->tiles_wanted = 0;
  world->allotted = 0;
  world->contacts_wanted = 0;
  world->contacts_taken = 0;
}

/* Makes the new layout the current one. */
INLINE void open_window(World *world, int index, const void *scratch) {
  (void)index;
  (void)scratch;
  if (team_rank() != 0)
    return;
  soften_movers(world);
  world->contact_count = world->contacts_taken;
  forget_counts(world);
  world->overflowed = 0;
  world->window++;
  world->window_start = world->step;
  world->needs &= ~NEEDS_REMAP;
  if (world->escaped > world->escape_limit)
    record_failure(world, FAULT_ESCAPED, -1, -1, 0);
  if (world->divergence)
    diverge(world, (int)world->divergence);
}
