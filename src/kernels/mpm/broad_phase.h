/* Broad-phase collision detection: the parts that a grain may touch within a window, and the thin walls that
 * its stencil may cross. */
#pragma once

#include "kernels/mpm/tile.h"

#define STENCIL_REACH 2.6 /* voxels: the diagonal of 1.5 along each axis */
#define THICKEST_WALL 2.5 /* voxels: stencils on the two sides of a thicker part share no node */

#define ANCHOR_ROUNDING 0.01 /* voxels: more than lies between a grain and the anchor of its stencil */

/* Whether the part is a thin wall, and the grain's stencil reaches past its middle. */
INLINE bool is_near_wall(Mpm mpm, int part, Nearest nearest) {
  const Coupling coupling = mpm.coupling;
  double beyond = nearest.distance + coupling.model->parts[part].core;
  if (beyond >= STENCIL_REACH)
    return false;
  Vec3 n = direction_out_of(&part_frames_at(coupling, coupling.state->step)[part], nearest.normal);
  return beyond - ANCHOR_ROUNDING < 1.5 * (fabs(n.x) + fabs(n.y) + fabs(n.z));
}

/* The faces of a shape that a stencil at this point, in its frame, may reach. Some may be further.
 * `nearest` is from a search out to STENCIL_REACH. */
INLINE Facets faces_from(const Shape *shape, Vec3 point, Nearest nearest) {
  if (is_mesh(shape) && nearest.distance > 0 && nearest.distance < STENCIL_REACH)
    return mesh_faces_near(shape, point, nearest, STENCIL_REACH);
  Facets one;
  one.count = 1;
  one.items[0] = nearest;
  return one;
}

INLINE Facets faces_near(const Shape *shape, Vec3 point) {
  return faces_from(shape, point, nearest_on_shape(shape, point, STENCIL_REACH));
}

/* The parts that a tile's grains may reach, in ascending order. */
typedef struct {
  uint16_t parts[MAX_PARTS + 1];
  bool near[MAX_PARTS + 1];
  int count;
} PartCandidates;

/* Along a periodic axis, the points around `centre` may meet other images of the part than it does. The
 * bounding sphere's distance allows for that. */
INLINE bool is_within_reach(Coupling coupling, int part, Vec3 centre, double reach) {
  const Part *own = &coupling.model->parts[part];
  const Vec3 point = point_in_part(coupling, coupling.state->step, part, centre);
  return coupling.model->is_periodic && own->shape.kind != SHAPE_PLANE
             ? length(subtract(point, own->middle)) < own->radius + reach
             : nearest_on_shape(&own->shape, point, reach).distance < reach;
}

/* Lists the parts within `least_reach` of the tile's grains, and the thin walls within STENCIL_REACH. Every
 * thread of the team must call it; it ends with a team_sync. */
INLINE void find_candidates(PartCandidates *list, Mpm mpm, const Tile *tile, double least_reach) {
  const Coupling coupling = mpm.coupling;
  Vec3 half = vec3(TILE_X / 2.0, TILE_Y / 2.0, TILE_Z / 2.0);
  Vec3 centre = add(corner_of(tile->index), half);
  TEAM_FOR (p, coupling.model->part_count) {
    const Part *part = &coupling.model->parts[p];
    double reach = part->core < INFINITY ? GREATER(STENCIL_REACH, least_reach) : least_reach;
    double radius = length(half) + 1 + reach; /* grains stray less than a voxel from their tile */
    list->near[p] = body_is_present(&coupling.model->bodies[part->body], coupling.state->step + 1) &&
                    is_within_reach(coupling, p, centre, radius);
  }
  team_sync();
  if (team_rank() == 0) {
    list->count = 0;
    for (int part = 0; part < coupling.model->part_count; part++)
      if (list->near[part])
        list->parts[list->count++] = (uint16_t)part;
  }
  team_sync();
}

typedef struct {
  int contacts; /* how many parts are within reach */
  bool near_wall;
  Nearest cached; /* on MpmModel.cached_wall */
} NearbyParts;

/* Counts the parts within reach of a grain and, unless `contacts` is NULL, starts a contact with each. */
INLINE NearbyParts find_nearby_parts(Mpm mpm, const PartCandidates *list, Vec3 position, Contact *contacts) {
  const Coupling coupling = mpm.coupling;
  NearbyParts found = {0, false, nearest_of(INFINITY, splat(0))};
  for (int i = 0; i < list->count; i++) {
    int part = list->parts[i];
    Nearest nearest = nearest_on_part(coupling, coupling.state->step, part, position,
                                      contacts ? CONTACT_REACH : STENCIL_REACH);
    if (part == mpm.model->cached_wall)
      found.cached = nearest;
    found.near_wall |= is_near_wall(mpm, part, nearest);
    if (nearest.distance >= (coupling.model->parts[part].is_still ? STILL_REACH : CONTACT_REACH) ||
        found.contacts == UINT8_MAX) /* all that a grain's tag can count */
      continue;
    if (contacts) {
      Contact contact;
      memset(&contact, 0, sizeof contact);
      contact.part = (uint16_t)part;
      contact.side = pack_direction(triple_of_vec3(nearest.normal));
      contacts[found.contacts] = contact;
    }
    found.contacts++;
  }
  return found;
}
