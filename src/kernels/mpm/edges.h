/* The edge rule. Contact makes the grid follow a tool up to its edge, so the whole smeared shear band would
 * lie outside it, and the tool would act about a voxel larger. The excess enters as a load on the grains at
 * the edge, far above the stress in them. So within a voxel of a convex edge, a contact carries no more than
 * its grain's own stress, and the grain slips round the edge by the overlap that is left. */
#pragma once

#include "kernels/mpm/seams.h"
#include "kernels/mpm/slits.h"

#define EDGE_ZONE 1.0        /* voxels */
#define EDGE_SHARE (1.0 / 6) /* of a face's width, at most: or a narrow tool would be all edge */
#define LEAST_OVERHANG 0.3   /* voxels: a surface that falls away by less has no edge */
#define MOST_CURVE 0.5       /* voxels: up to this, an overhang on both sides is a curved face */
#define EDGE_PROBE (EDGE_ZONE + LEAST_OVERHANG)
#define MIRROR_REACH (EDGE_PROBE + LEAST_OVERHANG)
#define MIRROR_TILT 0.15                            /* the sine of the most that a mirror may lean */
#define EDGE_REACH (CONTACT_REACH + 2 * EDGE_PROBE) /* from a grain, of the parts that may bury its edge */

/* A contact at an edge holds up to so many times its grain's own normal stress, and once it slips it carries
 * that stress alone. The stress scatters from grain to grain, so with no margin a small foot would creep. */
#define EDGE_HOLD 2.0F

/* Of its unconfined strength: a grain under a lower deviator is firm. Plane strain yields from 0.87. */
#define FIRM_SHARE 0.8F

/* Voxels: a centre that cannot slip away, as in a pinch, meets the spring again at this distance. */
#define EDGE_GUARD 0.15F

/* A face, around the point on it that is nearest to a grain. Other parts that stand square on it are its
 * mirrors: the search for an edge is reflected in them, so that a tool has the same edges beside a wall or a
 * plane of symmetry as in the open. */
enum { MAX_MIRRORS = 3 };
typedef struct {
  int part;
  Vec3 foot, normal;
  int mirror_count;
  struct {
    int part;
    float distance, normal[3];
  } mirrors[MAX_MIRRORS];
} Face;

INLINE void find_mirrors(Coupling coupling, const PartCandidates *list, Face *face, Vec3 position) {
  const int step = coupling.state->step;
  face->mirror_count = 0;
  ROLLED
  for (int i = 0; i < list->count && face->mirror_count < MAX_MIRRORS; i++) {
    const int other = list->parts[i];
    if (other == face->part)
      continue;
    const Nearest found = nearest_on_part(coupling, step, other, position, MIRROR_REACH);
    const Vec3 normal = direction_out_of(&part_frames_at(coupling, step)[other], found.normal);
    if (found.distance < MIRROR_REACH && fabs(dot(normal, face->normal)) < MIRROR_TILT) {
      face->mirrors[face->mirror_count].part = other;
      face->mirrors[face->mirror_count].distance = (float)found.distance;
      narrow(face->mirrors[face->mirror_count++].normal, normal);
    }
  }
}

/* How far the point at `offset` from the foot is from every part but the mirrors, up to EDGE_PROBE; 0 if it
 * is on one. The face's own part is the likeliest, and is tried first. */
INLINE double room_at(Coupling coupling, const PartCandidates *list, const Face *face, Vec3 offset) {
  ROLLED
  for (int m = 0; m < face->mirror_count; m++) {
    const Vec3 normal = widen(face->mirrors[m].normal);
    offset = add_scaled(offset, normal, -2 * LESSER(face->mirrors[m].distance + dot(offset, normal), 0));
  }
  const Vec3 point = offset_point(face->foot, offset);
  double least = EDGE_PROBE;
  ROLLED
  for (int i = -1; i < list->count && least > ON_SURFACE; i++) {
    const int other = i < 0 ? face->part : list->parts[i];
    bool counts = i < 0 || other != face->part;
    for (int m = 0; m < face->mirror_count; m++)
      counts &= other != face->mirrors[m].part;
    if (counts)
      least = fmin(least, nearest_on_part(coupling, coupling.state->step, other, point, least).distance);
  }
  return least > ON_SURFACE ? least : 0;
}

/* How far the face has fallen away from its tangent plane, at EDGE_PROBE `along` it. It is 0 if a grain could
 * not go that way, or else the space behind a thin wall would make a corner an edge. */
INLINE double overhang_of(Coupling coupling, const PartCandidates *list, const Face *face, Vec3 along) {
  double overhang = 0;
  Vec3 offset = scale(along, EDGE_PROBE);
  ROLLED
  for (double gone = 0; gone < EDGE_PROBE;) {
    double clearance = room_at(coupling, list, face, offset);
    if (gone == 0)
      overhang = clearance;
    if (gone == 0 ? clearance < LEAST_OVERHANG : clearance < GRAIN_RADIUS / 2)
      return gone == 0 ? clearance : 0;
    gone += gone == 0 ? GRAIN_RADIUS : clearance;
    offset = add_scaled(scale(along, gone), face->normal, GRAIN_RADIUS);
  }
  return overhang;
}

/* Whether an edge at `distance` along `outward` is too near a mirror for a grain to pass between them. */
INLINE bool is_shut_in(const Face *face, Vec3 outward, double distance) {
  bool shut = false;
  ROLLED
  for (int m = 0; m < face->mirror_count; m++) {
    const double towards = -dot(outward, widen(face->mirrors[m].normal));
    shut |= towards > 0.5 && face->mirrors[m].distance - towards * distance < 2 * GRAIN_RADIUS;
  }
  return shut;
}

INLINE bool is_near_body(Coupling coupling, int body, Vec3 point) {
  const Body *own = &coupling.model->bodies[body];
  ROLLED
  for (int part = own->first_part; part < own->first_part + own->part_count; part++)
    if (nearest_on_part(coupling, coupling.state->step, part, point, LEAST_OVERHANG).distance <
        LEAST_OVERHANG)
      return true;
  return false;
}

/* Looks for an edge at eight points of the tangent plane, around the point of the part that is nearest to the
 * grain. It needs only distances, so primitives, unions and meshes are alike, and a buried edge is none. */
INLINE void find_edge(Coupling coupling, const PartCandidates *list, Contact *contact, Vec3 position) {
  contact->outward = NO_EDGE;
  Nearest nearest = nearest_on_part(coupling, coupling.state->step, contact->part, position, 1);
  Face face;
  face.part = exposed_part(coupling, list, contact->part, position, &nearest);
  const Frame *frame = &part_frames_at(coupling, coupling.state->step)[face.part];
  face.normal = direction_out_of(frame, nearest.normal);
  face.foot = offset_point(position, scale(face.normal, -nearest.distance));
  const Vec3 up = floor_of_slit(coupling, list, face.part, face.foot, face.normal);
  if (dot(up, up) > 0) {
    contact->outward = AT_SLIT | pack_direction(triple_of_vec3(up));
    return;
  }
  find_mirrors(coupling, list, &face, position);
  Vec3 along = direction_out_of(frame, perpendicular(nearest.normal));
  Vec3 outward = splat(0);
  double most = 0;
  bool is_on_face = true; /* and not on the edge itself */
  double ahead = 0;
  ROLLED
  for (int i = 0; i < 8; i++, along = scale(along, -1)) {
    double here = overhang_of(coupling, list, &face, along);
    outward = add_scaled(outward, along, here);
    if (i % 2) {
      most = GREATER(most, GREATER(ahead, here) - LESSER(LESSER(ahead, here), MOST_CURVE));
      is_on_face &= LESSER(ahead, here) < LEAST_OVERHANG / 3;
      along = scale(add(along, cross(face.normal, along)), 0.70710678118654752);
    }
    ahead = here;
  }
  if (most <= LEAST_OVERHANG)
    return;
  outward = scale(outward, 1 / GREATER(length(outward), LEAST_OVERHANG));
  if (is_shut_in(&face, outward, EDGE_PROBE - most))
    return;
  const Vec3 behind = offset_point(face.foot, scale(outward, (1 - 1 / EDGE_SHARE) * (EDGE_PROBE - most)));
  if (!is_on_face || is_near_body(coupling, coupling.model->parts[face.part].body, behind))
    contact->outward = AT_EDGE | pack_direction(triple_of_vec3(outward));
}
