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

/* The cone from a grain through a face. */
typedef struct {
  Vec3 sides[3]; /* inward normals */
  double volume;
} Shadow;

/* The face's corners are from the grain. */
INLINE Shadow shadow_of(const Triangle *face) {
  const double volume = dot(triangle_normal(face), face->corners[0]);
  Shadow shadow;
  shadow.volume = fabs(volume);
  UNROLL
  for (int c = 0; c < 3; c++)
    shadow.sides[c] = scale(cross(face->corners[c], face->corners[(c + 1) % 3]), volume < 0 ? -1 : 1);
  return shadow;
}

/* A line through an edge goes through both its faces, whatever the rounding. */
INLINE bool lies_in(const Shadow *shadow, Vec3 point) {
  const Vec3 in =
      vec3(dot(shadow->sides[0], point), dot(shadow->sides[1], point), dot(shadow->sides[2], point));
  return LESSER(in.x, LESSER(in.y, in.z)) > -1e-12 && in.x + in.y + in.z > shadow->volume;
}

INLINE Vec3 nth_node(Vec3 first, int n) {
  const int row = n / 3;
  const int layer = n / 9;
  return add(first, vec3(n % 3, row % 3, layer));
}

/* Of the `wanted` nodes of a stencil, those that cloth hides from its grain. `first` is from the grain. */
OUTLINE uint32_t hidden_nodes(Coupling coupling, Vec3 position, Vec3 first, uint32_t wanted, double reach) {
  const Bounds box = bounds_around(position, position, reach);
  uint32_t hidden = 0;
  FOR_ITEMS_IN (walk, face_tree(coupling), box) {
    const Triangle face = face_corners(coupling, walk.at, 0, position);
    const Shadow shadow = shadow_of(&face);
    EACH_BIT (n, plane_is_near(&face, reach - STENCIL_HALF) ? wanted & ~hidden : 0)
      hidden |= (uint32_t)lies_in(&shadow, nth_node(first, (int)n)) << n;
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

/* Adds to the cuts of a new tile's grains. */
INLINE void cut_at_cloth(Mpm mpm, int index, const void *shared) {
  (void)shared;
  const Layout *layout = next_layout(mpm);
  const Tile *tile = &layout->tiles[index];
  TEAM_FOR (i, tile->near_count) {
    const int grain = tile->first + i;
    if (!(layout->tags[grain].flags & NEAR_WALL))
      continue;
    const Place *place = &layout->places[grain];
    const Vec3 position = grain_position(corner_of(tile->index), place);
    const Stencil stencil = stencil_of(place->anchor, 0);
    const Vec3 first = subtract(NODE_NUDGE, add(widen(stencil.offset), widen(place->shift)));
    const uint32_t hidden = hidden_nodes(mpm.coupling, position, first, (1U << 27) - 1, STENCIL_HALF);
    uint32_t cuts = hidden;
    EACH_BIT (n, hidden) {
      const Vec3 move = move_out_of_layers(mpm.coupling, add(position, nth_node(first, (int)n)));
      if (dot(move, move) > 0 &&
          !hidden_nodes(mpm.coupling, position, add(first, move), 1U << n, STENCIL_HALF + length(move)))
        cuts &= ~(1U << n);
    }
    layout->cuts[grain] |= cuts;
  }
}
