/* The passes of a remap that split the grid at cloth, as phantom_nodes.h does at thin walls. A node is cut
 * off from a grain if the line between them goes through cloth. So a load passes a cloth only through the
 * cloth. */
#pragma once

#include "kernels/coupling/cloth_surface.h"
#include "kernels/mpm/broad_phase.h"
#include "kernels/mpm/stencil.h"

/* Voxels: half the side of a box about a grain that holds its stencil, and all that it may touch in a window.
 */
#define STENCIL_HALF (1.5 + ANCHOR_ROUNDING)

/* Whether a face's plane comes within that box, or within `margin` of it. Its corners are from the grain. */
INLINE bool plane_is_near(const Triangle *face, double margin) {
  const Vec3 n = triangle_normal(face);
  return fabs(dot(n, face->corners[0])) <= (STENCIL_HALF + margin) * (fabs(n.x) + fabs(n.y) + fabs(n.z));
}

OUTLINE bool is_near_cloth(Coupling coupling, Vec3 position) {
  const Bounds box = bounds_around(position, position, STENCIL_HALF);
  FOR_ITEMS_IN (walk, face_tree(coupling), box) {
    const Triangle face = face_corners(coupling, walk.at, 0, position);
    if (plane_is_near(&face, skin_of(coupling, walk.at)->radius))
      return true;
  }
  return false;
}

/* Flags the grains of an old tile that are near cloth, for count_grains. */
INLINE void flag_near_cloth(Mpm mpm, int index, const void *shared) {
  (void)shared;
  const Layout *layout = current_layout(mpm);
  const Tile *tile = &layout->tiles[index];
  const Vec3 corner = corner_of(tile->index);
  TreeWalk walk = {1, 0, 0};
  if (!next_item(face_tree(mpm.coupling), /* grains stray less than a voxel from their tile */
                 bounds_around(corner, add(corner, vec3(TILE_X, TILE_Y, TILE_Z)), STENCIL_HALF + 1), -1,
                 &walk))
    return;
  TEAM_FOR (i, tile->count)
    if (is_near_cloth(mpm.coupling, grain_position(corner, &layout->places[tile->first + i])))
      layout->tags[tile->first + i].flags |= NEXT_NEAR_WALL;
}

/* The nodes of a stencil that lie in the cone from its grain through a face, and beyond that face. The face's
 * corners and the `first` node are from the grain. A line through an edge goes through both its faces,
 * whatever the rounding. */
INLINE uint32_t nodes_in_shadow(const Triangle *face, Vec3 first) {
  const double volume = dot(triangle_normal(face), face->corners[0]);
  Vec3 sides[3]; /* the cone's inward normals */
  UNROLL
  for (int c = 0; c < 3; c++)
    sides[c] = scale(cross(face->corners[c], face->corners[(c + 1) % 3]), volume < 0 ? -1 : 1);
  /* A node's heights over the three sides, and their change from node to node. */
  Vec3 layer = vec3(dot(sides[0], first), dot(sides[1], first), dot(sides[2], first));
  const Vec3 along_x = vec3(sides[0].x, sides[1].x, sides[2].x);
  const Vec3 along_y = vec3(sides[0].y, sides[1].y, sides[2].y);
  uint32_t nodes = 0;
  UNROLL
  for (int k = 0; k < 3; k++, layer = add(layer, vec3(sides[0].z, sides[1].z, sides[2].z))) {
    Vec3 row = layer;
    UNROLL
    for (int j = 0; j < 3; j++, row = add(row, along_y)) {
      Vec3 in = row;
      UNROLL
      for (int i = 0; i < 3; i++, in = add(in, along_x))
        nodes |=
            (uint32_t)(in.x > -1e-12 && in.y > -1e-12 && in.z > -1e-12 && in.x + in.y + in.z > fabs(volume))
            << (i + 3 * j + 9 * k);
    }
  }
  return nodes;
}

/* The nodes of a stencil that cloth hides from its grain. `first` is from the grain. */
OUTLINE uint32_t hidden_nodes(Coupling coupling, Vec3 position, Vec3 first, double reach) {
  const Bounds box = bounds_around(position, position, reach);
  uint32_t hidden = 0;
  FOR_ITEMS_IN (walk, face_tree(coupling), box) {
    const Triangle face = face_corners(coupling, walk.at, 0, position);
    if (plane_is_near(&face, reach - STENCIL_HALF))
      hidden |= nodes_in_shadow(&face, first);
  }
  return hidden;
}

/* A node between two layers is hidden from the grains on both sides, which would then share its phantom. So
 * where no grain fits between them, it counts as lying just beyond the nearer layer. Returns that move, or
 * zero. */
INLINE Vec3 move_out_of_layers(Coupling coupling, Vec3 node) {
  const FacePoint near = nearest_layer(coupling, node, triple(0, 0, 0), 2 * GRAIN_RADIUS);
  if (near.face < 0)
    return splat(0);
  const FacePoint far = nearest_layer(coupling, node, near.normal, 2 * GRAIN_RADIUS);
  const double distance = near.gap + skin_of(coupling, near.face)->radius;
  return scale(vec3_of_triple(near.normal),
               far.face >= 0 && near.gap + far.gap < 2 * GRAIN_RADIUS ? -distance - ANCHOR_ROUNDING : 0);
}

/* The move_out_of_layers of each node that a tile's grains reach, which many of them share. */
typedef struct {
  Triple at[SHARED_NODES];
} NodeMoves;

/* It ends with a team_sync. */
INLINE void find_node_moves(NodeMoves *moves, Coupling coupling, const Tile *tile) {
  const Vec3 first = add(subtract(corner_of(tile->index), splat(CELL_OFFSET)), NODE_NUDGE);
  TEAM_FOR (n, SHARED_NODES) {
    const int x = n % SHARED_X;
    const int y = n / SHARED_X % SHARED_Y;
    const int z = n / SHARED_LAYER;
    if (tile->spans >> x & tile->spans >> (10 + y) & tile->spans >> (20 + z) & 1)
      moves->at[n] = triple_of_vec3(move_out_of_layers(coupling, add(first, vec3(x, y, z))));
  }
  team_sync();
}

/* Adds to the cuts of a new tile's grains. */
INLINE void cut_at_cloth(Mpm mpm, int index, NodeMoves *moves) {
  const Layout *layout = next_layout(mpm);
  const Tile *tile = &layout->tiles[index];
  if (!tile->near_wall)
    return;
  find_node_moves(moves, mpm.coupling, tile);
  TEAM_FOR (i, tile->near_count) {
    const int grain = tile->first + i;
    if (!(layout->tags[grain].flags & NEAR_WALL))
      continue;
    const Place *place = &layout->places[grain];
    const Vec3 position = grain_position(corner_of(tile->index), place);
    const Stencil stencil = stencil_of(place->anchor, 0);
    const Vec3 first = subtract(NODE_NUDGE, add(widen(stencil.offset), widen(place->shift)));
    uint32_t cuts = hidden_nodes(mpm.coupling, position, first, STENCIL_HALF);
    EACH_BIT (n, cuts) {
      const Vec3 move = vec3_of_triple(moves->at[shared_node_at(&stencil, n % 3, n / 3 % 3, n / 9)]);
      if (dot(move, move) > 0)
        cuts &=
            ~(1U << n) | hidden_nodes(mpm.coupling, position, add(first, move), STENCIL_HALF + length(move));
    }
    layout->cuts[grain] |= cuts;
  }
}
