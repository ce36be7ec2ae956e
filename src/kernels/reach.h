/* Which parts a grain may touch within a window, and which walls its stencil may span. */
#pragma once

#include "kernels/tile.h"

#define STENCIL_REACH 2.6 /* 1.5 voxels along each axis */
#define THICKEST_WALL 2.5 /* the stencils of grains on the two sides of a thicker part do not meet */

/* The normal is in the part's frame. See nearest_on_shape for `reach`. */
INLINE Nearest nearest_on_part(const World *world, int step, int part, Vec3 position, double reach) {
  return nearest_on_shape(&world->parts[part].shape, point_into(&part_frames_at(world, step)[part], position),
                          reach);
}

/* Whether the stencil reaches past the middle of the part. */
INLINE bool is_near_wall(const World *world, int part, Nearest nearest) {
  double beyond = nearest.distance + world->parts[part].core;
  if (beyond >= STENCIL_REACH)
    return false;
  Vec3 n = direction_out_of(&part_frames_at(world, world->step)[part], nearest.normal);
  return beyond < 1.5 * (fabs(n.x) + fabs(n.y) + fabs(n.z));
}

/* The parts that a tile's grains may reach. */
typedef struct {
  uint8_t parts[MAX_PARTS + 1];
  bool near[MAX_PARTS + 1];
  int count;
} Shortlist;

INLINE void shortlist_parts(Shortlist *list, const World *world, const Tile *tile, double least_reach) {
  Vec3 half = vec3(TILE_X / 2.0, TILE_Y / 2.0, TILE_Z / 2.0);
  Vec3 centre = add(corner_of(tile->index), half);
  TEAM_FOR (p, world->part_count) {
    const Part *part = &world->parts[p];
    double reach = part->core < INFINITY ? STENCIL_REACH : least_reach;
    double radius = length(half) + 1 + reach; /* grains stray under a voxel from their tile */
    list->near[p] = body_is_present(&world->bodies[part->body], world->step + 1) &&
                    nearest_on_part(world, world->step, p, centre, radius).distance < radius;
  }
  team_sync();
  if (team_rank() == 0) {
    list->count = 0;
    for (int part = 0; part < world->part_count; part++)
      if (list->near[part])
        list->parts[list->count++] = (uint8_t)part;
  }
  team_sync();
}

typedef struct {
  int contacts;
  bool near_wall;
  Nearest sighted; /* see World.sighted_wall */
} Surroundings;

/* Counts the parts within reach of a grain and, unless `contacts` is NULL, starts a contact with each. */
INLINE Surroundings survey_parts(const World *world, const Shortlist *list, Vec3 position,
                                 Contact *contacts) {
  Surroundings found = {0, false, nearest_of(INFINITY, splat(0))};
  for (int i = 0; i < list->count; i++) {
    int part = list->parts[i];
    Nearest nearest =
        nearest_on_part(world, world->step, part, position, contacts ? CONTACT_REACH : STENCIL_REACH);
    if (part == world->sighted_wall)
      found.sighted = nearest;
    found.near_wall |= is_near_wall(world, part, nearest);
    if (nearest.distance >= (world->parts[part].is_still ? STILL_REACH : CONTACT_REACH))
      continue;
    if (contacts) {
      Contact contact = {{0, 0, 0}, part, {0, 0, 0}, 0};
      narrow(contact.side, nearest.normal);
      contacts[found.contacts] = contact;
    }
    found.contacts++;
  }
  return found;
}

/* A contact that lasts into the next window keeps its spring and its side. */
INLINE void inherit_contacts(Contact *contacts, int count, const Contact *earlier, int earlier_count) {
  for (int i = 0; i < count; i++)
    for (int j = 0; j < earlier_count; j++)
      if (contacts[i].part == earlier[j].part)
        contacts[i] = earlier[j];
}
