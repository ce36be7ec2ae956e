/* Phantom nodes (Song, Areias and Belytschko 2006), which split the grid at thin walls. In place of a node on
 * the far side of a wall, a grain uses that node's phantom, which only the grains on its own side share. So a
 * load passes a wall only through the wall's body. */
#pragma once

#include "kernels/mpm/rims.h"
#include "kernels/mpm/stencil.h"

#define OPPOSED (-0.5F)   /* the cosine between the two sides of a wall, at most */
#define JUST_OUTSIDE 0.02 /* voxels */

enum { WHOLE_STENCIL = (1 << 27) - 1 };

/* A mesh's face near a node: its normal in the world's axes, and the node's height over it. */
typedef struct {
  float normal[3], height;
} NodeFace;

/* For one wall: its normal nearest to each node of the shared-memory tile, in the wall's frame. */
typedef struct {
  float normals[SHARED_NODES][3];
  /* For a mesh: the faces of the node's compartment. Those that are unused are zero. */
  NodeFace faces[WITH_MESHES ? SHARED_NODES : 1][MAX_FACETS];
  uint32_t wanted[SHARED_NODES];     /* whether the node is in some grain's WallSide.beyond */
  int32_t list[SHARED_NODES], count; /* the wanted nodes */
} NodeSides;

INLINE Vec3 shared_node_position(const int32_t tile[3], int node) {
  int row = node / SHARED_X;
  int layer = row / SHARED_Y;
  return add(corner_of(tile), subtract(vec3(node % SHARED_X, row % SHARED_Y, layer), splat(CELL_OFFSET)));
}

/* `nearest` is the part's surface nearest to the grain. The result is zero unless the grain is near the
 * wall. */
INLINE WallSide wall_side_of(Mpm mpm, int part, Nearest nearest, const int32_t tile[3], const Place *place) {
  WallSide found = {{0, 0, 0}, 0};
  if (!is_near_wall(mpm, part, nearest))
    return found;
  narrow(found.side, nearest.normal);
  Vec3 outward =
      direction_out_of(&part_frames_at(mpm.coupling, mpm.coupling.state->step)[part], nearest.normal);
  Stencil stencil = stencil_of(place->anchor, 0);
  Vec3 position = grain_position(corner_of(tile), place);
  double first =
      dot(outward, subtract(shared_node_position(tile, shared_node_at(&stencil, 0, 0, 0)), position)) +
      nearest.distance;
  ROLLED
  for (int n = 0; n < 27; n++) {
    int row = n / 3;
    int layer = n / 9;
    found.beyond |= (uint32_t)(first + dot(outward, vec3(n % 3, row % 3, layer)) < 0) << n;
  }
  return found;
}

/* The sides of the cached_wall's faces after the nearest, for the grain at `source` in the old layout. */
INLINE WallSide *further_sides_of(Mpm mpm, int source) {
  return &mpm.scratch->further_sides[(size_t)source * (MAX_FACETS - 1)];
}

/* Mesh queries are costly, so count_grains keeps a grain's sides of all the faces of the model's cached_wall.
 * `source` is its index in the old layout. Returns those faces. */
INLINE Facets cache_wall_sides(Mpm mpm, int source, const Address *address, Nearest nearest) {
  const Coupling coupling = mpm.coupling;
  const int wall = mpm.model->cached_wall;
  const Facets faces =
      faces_from(&coupling.model->parts[wall].shape,
                 point_in_part(coupling, coupling.state->step, wall, address_position(address)), nearest);
  ROLLED
  for (int f = 0; f < MAX_FACETS; f++)
    *(f ? &further_sides_of(mpm, source)[f - 1] : &mpm.scratch->wall_sides[source]) =
        wall_side_of(mpm, wall, f < faces.count ? faces.items[f] : nearest_of(INFINITY, splat(0)),
                     address->tile, &address->place);
  return faces;
}

/* The index in the shared-memory tile of the stencil's node `n`, without cuts. */
INLINE int stencil_node(uint32_t anchor, int n) {
  Stencil stencil = stencil_of(anchor, 0);
  return shared_node_at(&stencil, n % 3, n / 3 % 3, n / 9);
}

/* Whether the grains of a new tile are near more than one face of thin walls; see junctions.h. */
INLINE bool is_at_junction(Mpm mpm, const Tile *tile) {
  return sheet_copy(mpm, tile_sheet(mpm, tile)) != REAL_NODES;
}

/* Finds a grain's side of a wall, and marks the nodes past the surface as wanted. That of the model's
 * cached_wall is known. */
INLINE void find_wall_side(Mpm mpm, const Tile *tile, int part, const Place *place, NodeSides *sides,
                           int source) {
  WallSide *wall_side = &mpm.scratch->wall_sides[source];
  if (part != mpm.model->cached_wall) {
    Vec3 position = grain_position(corner_of(tile->index), place);
    *wall_side = wall_side_of(
        mpm, part, nearest_on_part(mpm.coupling, mpm.coupling.state->step, part, position, STENCIL_REACH),
        tile->index, place);
  }
  uint32_t wanted = wall_side->beyond;
  if (is_mesh(&mpm.coupling.model->parts[part].shape) && is_at_junction(mpm, tile))
    for (int f = 0; f < MAX_FACETS - 1; f++)
      wanted |=
          part == mpm.model->cached_wall ? further_sides_of(mpm, source)[f].beyond : (uint32_t)WHOLE_STENCIL;
  EACH_BIT (n, wanted)
    team_or(&sides->wanted[stencil_node(place->anchor, (int)n)], 1);
}

/* One mesh may be several walls, and a node's nearest face need not be that of the wall that parts it from a
 * grain. So this lists all faces that bound the node's compartment: for a node in the solid, the nearest
 * compartment. Where a mesh's solids overlap, it may find none, and gives a height of minus infinity. Returns
 * the nearest face, in the mesh's frame. */
INLINE Nearest find_node_faces(const Shape *shape, const Frame *frame, Vec3 position,
                               NodeFace faces[MAX_FACETS]) {
  const Vec3 node = point_into(frame, position);
  Facets found = faces_near(shape, node);
  const Nearest nearest = found.items[0];
  const Vec3 move = scale(nearest.normal, nearest.distance < 0 ? JUST_OUTSIDE - nearest.distance : 0);
  if (nearest.distance < 0)
    found = faces_near(shape, add(node, move));
  for (int f = 0; f < MAX_FACETS; f++) {
    const Nearest face =
        f < found.count && found.items[f].distance < STENCIL_REACH ? found.items[f] : nearest_of(0, splat(0));
    narrow(faces[f].normal, direction_out_of(frame, face.normal));
    faces[f].height = face.distance < 0 ? -INFINITY : (float)(face.distance - dot(face.normal, move));
  }
  return nearest;
}

/* Leaves out those of a mesh's faces that the node meets at a rim. */
INLINE void drop_rim_faces(Mpm mpm, const PartCandidates *list, int part, Vec3 position,
                           NodeFace faces[MAX_FACETS]) {
  const NodeFace none = {{0, 0, 0}, 0};
  ROLLED
  for (NodeFace *face = faces; face < faces + MAX_FACETS; face++) {
    const Vec3 normal = widen(face->normal);
    if (dot(normal, normal) > 0 && face->height > -INFINITY &&
        is_at_rim(mpm, list, part, add_scaled(position, normal, -face->height), normal))
      *face = none;
  }
}

/* Finds the wall's normal at each wanted node. `around` is for is_at_rim. */
INLINE void find_node_sides(Mpm mpm, const Tile *tile, int part, const PartCandidates *around,
                            NodeSides *sides) {
  const Shape *shape = &mpm.coupling.model->parts[part].shape;
  const Frame *frame = &part_frames_at(mpm.coupling, mpm.coupling.state->step)[part];
  TEAM_FOR (node, SHARED_NODES)
    if (sides->wanted[node])
      sides->list[team_fetch_add(&sides->count, 1)] = node;
  team_sync();
  TEAM_FOR (i, sides->count) {
    int node = sides->list[i];
    const Vec3 position = image_at_part(mpm.coupling, mpm.coupling.state->step, part,
                                        offset_point(shared_node_position(tile->index, node), NODE_NUDGE));
    Nearest nearest = is_mesh(shape) ? find_node_faces(shape, frame, position, sides->faces[node])
                                     : nearest_on_primitive(shape, point_into(frame, position));
    bool is_cut = nearest.distance < STENCIL_REACH;
    if (mpm.model->has_paste && is_cut) {
      const Vec3 normal = direction_out_of(frame, nearest.normal);
      is_cut = !is_at_rim(mpm, around, part, add_scaled(position, normal, -nearest.distance), normal);
      if (is_mesh(shape))
        drop_rim_faces(mpm, around, part, position, sides->faces[node]);
    }
    narrow(sides->normals[node], is_cut ? nearest.normal : splat(0));
  }
}

/* A node is cut off from a grain if the wall's normals at the two are opposed, by over 120 degrees. */
INLINE uint32_t cuts_by_wall(const NodeSides *sides, uint32_t anchor, WallSide wall_side) {
  uint32_t cuts = 0;
  EACH_BIT (n, wall_side.beyond)
    if (triple_dot(triple_of(wall_side.side), triple_of(sides->normals[stencil_node(anchor, (int)n)])) <
        OPPOSED)
      cuts |= 1U << n;
  return cuts;
}

/* A node is also cut off if one of its faces opposes the grain's, and each lies behind the other's face. */
INLINE uint32_t cuts_by_faces(const NodeSides *sides, const Frame *frame, const Place *place,
                              WallSide wall_side) {
  const Triple side = triple_of_vec3(direction_out_of(frame, widen(wall_side.side)));
  const Stencil stencil = stencil_of(place->anchor, 0);
  uint32_t cuts = 0;
  EACH_BIT (n, wall_side.beyond) {
    const int at[3] = {(int)n % 3, (int)n / 3 % 3, (int)n / 9};
    const Triple from_node = triple_fma(-1, triple((float)at[0], (float)at[1], (float)at[2]),
                                        triple_add(triple_of(stencil.offset), triple_of(place->shift)));
    const NodeFace *faces = sides->faces[shared_node_at(&stencil, at[0], at[1], at[2])];
    for (const NodeFace *face = faces; face < faces + MAX_FACETS; face++)
      if (face->height == -INFINITY || (triple_dot(side, triple_of(face->normal)) < OPPOSED &&
                                        face->height + triple_dot(from_node, triple_of(face->normal)) < 0))
        cuts |= 1U << n;
  }
  return cuts;
}

/* The cuts by a mesh's faces. A grain at a junction has more faces than the nearest, which is `wall_side`. */
INLINE uint32_t cuts_by_mesh(Mpm mpm, const Tile *tile, int part, const NodeSides *sides, int grain,
                             WallSide wall_side) {
  const Place *place = &next_layout(mpm)->places[grain];
  const Frame *frame = &part_frames_at(mpm.coupling, mpm.coupling.state->step)[part];
  uint32_t cuts = cuts_by_faces(sides, frame, place, wall_side);
  if (!is_at_junction(mpm, tile))
    return cuts;
  if (part == mpm.model->cached_wall) {
    const WallSide *further = further_sides_of(mpm, mpm.scratch->sources[grain]);
    for (int f = 0; f < MAX_FACETS - 1; f++)
      cuts |= cuts_by_faces(sides, frame, place, further[f]);
    return cuts;
  }
  const Facets own = faces_near(&mpm.coupling.model->parts[part].shape,
                                point_in_part(mpm.coupling, mpm.coupling.state->step, part,
                                              grain_position(corner_of(tile->index), place)));
  for (int f = 1; f < own.count; f++)
    cuts |= cuts_by_faces(sides, frame, place, wall_side_of(mpm, part, own.items[f], tile->index, place));
  return cuts;
}

typedef struct {
  PartCandidates list, around;
  NodeSides sides;
} CutShared;

/* The pass of a remap that adds the cuts by thin walls to those of a new tile's grains. */
INLINE void find_cuts(Mpm mpm, int index, CutShared *shared) {
  const Layout *layout = next_layout(mpm);
  const Tile *tile = &layout->tiles[index];
  const PartCandidates *list = &shared->list;
  NodeSides *sides = &shared->sides;
  if (!tile->near_wall)
    return;
  find_candidates(&shared->list, mpm, tile, 0);
  if (mpm.model->has_paste)
    find_candidates(&shared->around, mpm, tile, RIM_REACH);
  int start = 0; /* the cached wall goes first, since the others overwrite its wall_sides */
  while (start < list->count && list->parts[start] != mpm.model->cached_wall)
    start++;
  for (int i = 0; i < list->count; i++) {
    int part = list->parts[(start + i) % list->count];
    if (mpm.coupling.model->parts[part].core == INFINITY)
      continue;
    team_clear(sides->wanted, sizeof sides->wanted);
    team_clear(&sides->count, sizeof sides->count);
    team_sync();
    TEAM_FOR (g, tile->near_count)
      if (layout->tags[tile->first + g].flags & NEAR_WALL)
        find_wall_side(mpm, tile, part, &layout->places[tile->first + g], sides,
                       mpm.scratch->sources[tile->first + g]);
    team_sync();
    find_node_sides(mpm, tile, part, &shared->around, sides);
    team_sync();
    TEAM_FOR (g, tile->near_count) {
      int grain = tile->first + g;
      if (!(layout->tags[grain].flags & NEAR_WALL))
        continue;
      const WallSide wall_side = mpm.scratch->wall_sides[mpm.scratch->sources[grain]];
      layout->cuts[grain] |= cuts_by_wall(sides, layout->places[grain].anchor, wall_side);
      if (is_mesh(&mpm.coupling.model->parts[part].shape))
        layout->cuts[grain] |= cuts_by_mesh(mpm, tile, part, sides, grain, wall_side);
    }
  }
}
