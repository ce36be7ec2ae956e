/* Parts the grid at thin walls. A grain does not reach a node on the far side of a wall: it takes that node's
 * twin, which only the grains of its own side share (the phantom nodes of Song, Areias and Belytschko 2006).
 * So a load passes a wall only through the wall's body. */
#pragma once

#include "kernels/arena.h"
#include "kernels/reach.h"

/* Of each node in the arena, the wall's nearest normal, in the wall's frame. */
typedef struct {
  float normals[ARENA_NODES][3];
  uint32_t wanted[ARENA_NODES];     /* whether some grain has it past the surface */
  int32_t list[ARENA_NODES], count; /* of those */
} NodeSides;

INLINE Vec3 arena_position(const int32_t tile[3], int node) {
  int row = node / ARENA_X;
  int layer = row / ARENA_Y;
  return add(corner_of(tile), subtract(vec3(node % ARENA_X, row % ARENA_Y, layer), splat(CELL_OFFSET)));
}

INLINE Sighting sighting_of(const World *world, int part, Nearest nearest, const int32_t tile[3],
                            const Place *place) {
  Sighting found = {{0, 0, 0}, 0};
  if (!is_near_wall(world, part, nearest))
    return found;
  narrow(found.side, nearest.normal);
  Vec3 outward = direction_out_of(&part_frames_at(world, world->step)[part], nearest.normal);
  Stencil stencil = stencil_of(place->anchor, 0);
  Vec3 position = grain_position(corner_of(tile), place);
  double first = dot(outward, subtract(arena_position(tile, arena_node_at(&stencil, 0, 0, 0)), position)) +
                 nearest.distance;
  ROLLED
  for (int n = 0; n < 27; n++) {
    int row = n / 3;
    int layer = n / 9;
    found.beyond |= (uint32_t)(first + dot(outward, vec3(n % 3, row % 3, layer)) < 0) << n;
  }
  return found;
}

INLINE int stencil_node(uint32_t anchor, int n) {
  Stencil stencil = stencil_of(anchor, 0);
  return arena_node_at(&stencil, n % 3, n / 3 % 3, n / 9);
}

/* A mesh is dear to search, so the remap's first pass has left its sightings of the world's sighted_wall. */
INLINE void sight_wall(const World *world, const Tile *tile, int part, const Place *place, NodeSides *sides,
                       Sighting *sighting) {
  if (part != world->sighted_wall) {
    Vec3 position = grain_position(corner_of(tile->index), place);
    *sighting = sighting_of(world, part, nearest_on_part(world, world->step, part, position, STENCIL_REACH),
                            tile->index, place);
  }
  EACH_BIT (n, sighting->beyond)
    team_mark(&sides->wanted[stencil_node(place->anchor, (int)n)], 1);
}

INLINE void find_node_sides(const World *world, const Tile *tile, int part, NodeSides *sides) {
  const Vec3 nudge = vec3(3.1e-5, 5.3e-5, 7.9e-5); /* a node in the very middle of a wall takes one side */
  TEAM_FOR (node, ARENA_NODES)
    if (sides->wanted[node])
      sides->list[team_count(&sides->count, 1)] = node;
  team_sync();
  TEAM_FOR (i, sides->count) {
    int node = sides->list[i];
    Nearest nearest = nearest_on_part(world, world->step, part, add(arena_position(tile->index, node), nudge),
                                      STENCIL_REACH);
    narrow(sides->normals[node], nearest.distance < STENCIL_REACH ? nearest.normal : splat(0));
  }
}

/* A node is cut off where its side of the wall turns its back on the grain's. */
INLINE uint32_t cuts_by_wall(const NodeSides *sides, uint32_t anchor, Sighting sighting) {
  uint32_t cuts = 0;
  EACH_BIT (n, sighting.beyond)
    if (triple_dot(triple_of(sighting.side), triple_of(sides->normals[stencil_node(anchor, (int)n)])) < -0.5F)
      cuts |= 1U << n;
  return cuts;
}

/* Finds the cuts of a tile's grains, which are in their places. */
INLINE void cut_grains(const World *world, const Layout *layout, const Tile *tile, const Shortlist *list,
                       NodeSides *sides) {
  int start = 0; /* with the sighted wall, since the others write over its sightings */
  while (start < list->count && list->parts[start] != world->sighted_wall)
    start++;
  for (int i = 0; i < list->count; i++) {
    int part = list->parts[(start + i) % list->count];
    if (world->parts[part].core == INFINITY)
      continue;
    team_clear(sides->wanted, sizeof sides->wanted);
    team_clear(&sides->count, sizeof sides->count);
    team_sync();
    TEAM_FOR (g, tile->near_count)
      if (layout->tags[tile->first + g].flags & NEAR_WALL)
        sight_wall(world, tile, part, &layout->places[tile->first + g], sides,
                   &world->sightings[world->sources[tile->first + g]]);
    team_sync();
    find_node_sides(world, tile, part, sides);
    team_sync();
    TEAM_FOR (g, tile->near_count) {
      int grain = tile->first + g;
      if (layout->tags[grain].flags & NEAR_WALL)
        layout->cuts[grain] |=
            cuts_by_wall(sides, layout->places[grain].anchor, world->sightings[world->sources[grain]]);
    }
  }
}
