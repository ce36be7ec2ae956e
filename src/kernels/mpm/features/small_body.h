/* Finds solid that is thinner than the limit along two directions: a needle, a tine or a small ball. A
 * plate's rim or corner, a rib and the tip of a large cone are not, since more solid joins them. */
#pragma once

#include "kernels/mpm/surroundings.h"

#define LOOP_MARGIN 0.2 /* voxels between a section and the loop round it */
#define MOST_TAPER 0.2  /* a needle's width grows by less than this share of its length */
#define SKIN_DEPTH 1e-3 /* voxels: a point this far under a surface is inside the thinnest sheet */

/* The middle one of a primitive's three sizes. */
INLINE double primitive_width(const Shape *shape) {
  Vec3 half = shape->half;
  if (shape->kind == SHAPE_BOX)
    return 2 * clamp(half.x, LESSER(half.y, half.z), GREATER(half.y, half.z));
  return shape->kind == SHAPE_PLANE ? INFINITY : 2 * half.x;
}

INLINE bool may_be_small(const Shape *shape, double limit) {
  return is_mesh(shape) || primitive_width(shape) < limit;
}

/* Where a ray leaves the solid, between `inside` and `outside`; `seen` is the surface from the latter. It
 * tries that surface's tangent plane, and else bisects. */
INLINE double exit_between(const Surroundings *around, Vec3 point, Vec3 direction, double inside,
                           double outside, SurfacePoint seen) {
  ROLLED
  for (int i = 0; i < 8; i++) {
    const double rise = dot(seen.normal, direction);
    const bool meets_plane = i % 2 == 0 && seen.distance < rise * (outside - inside);
    const double guess = meets_plane ? outside - seen.distance / rise : (inside + outside) / 2;
    const SurfacePoint here = surface_near(around, add_scaled(point, direction, guess), outside - inside);
    if (meets_plane && fabs(here.distance) < SKIN_DEPTH / 4)
      return guess;
    *(here.distance <= 0 ? &inside : &outside) = guess;
    seen = here.distance <= 0 ? seen : here;
  }
  return inside;
}

/* How far the solid goes on from a point inside it; at least `most` if it goes further than that. */
OUTLINE double depth_along(const Surroundings *around, Vec3 point, Vec3 direction, double most) {
  const double stride = around->limit / 8;
  for (double inside = 0, gone = stride; inside < most;) {
    const SurfacePoint seen = surface_near(around, add_scaled(point, direction, gone), stride);
    if (seen.distance > 0)
      return exit_between(around, point, direction, inside, gone, seen);
    inside = gone;
    gone += GREATER(-seen.distance, stride);
  }
  return most;
}

/* The length of the solid's chord through a point inside it. If that is under the limit, the point moves to
 * its middle. */
OUTLINE double centre_on_chord(const Surroundings *around, Vec3 *point, Vec3 direction) {
  double ahead = depth_along(around, *point, direction, around->limit);
  double behind = depth_along(around, *point, scale(direction, -1), around->limit - ahead);
  if (ahead >= around->limit || behind >= around->limit - ahead)
    return INFINITY;
  *point = add_scaled(*point, direction, (ahead - behind) / 2);
  return ahead + behind;
}

/* The greater size, along `u` and `v`, of the solid's section through a point, which moves to its middle. It
 * is infinite unless both are under the limit, and a free loop goes round the section. */
OUTLINE double section_width(const Surroundings *around, Vec3 *point, Vec3 u, Vec3 v) {
  centre_on_chord(around, point, u);
  double along_v = centre_on_chord(around, point, v);
  double along_u = centre_on_chord(around, point, u);
  if (GREATER(along_u, along_v) == INFINITY)
    return INFINITY;
  Vec3 a = scale(u, along_u / 2 + LOOP_MARGIN);
  Vec3 b = scale(v, along_v / 2 + LOOP_MARGIN);
  Vec3 from = add(a, b);
  Vec3 to = subtract(a, b);
  for (int side = 0; side < 4; side++) {
    if (!path_is_clear(around, add(*point, from), add(*point, to), LOOP_MARGIN / 8))
      return INFINITY;
    Vec3 next = scale(from, -1);
    from = to;
    to = next;
  }
  return GREATER(along_u, along_v);
}

/* A quick test that spares most of a large mesh the others: the surface goes on flat on two sides. */
INLINE bool is_broad(const Surroundings *around, SurfacePoint surface, Vec3 u) {
  Vec3 v = cross(surface.normal, u);
  int flat = 0;
  for (int side = 0; side < 4; side++) {
    Vec3 at = add_scaled(surface.point, side & 1 ? u : v, side & 2 ? around->limit : -around->limit);
    flat += clearance_at(around, at, GRAIN_RADIUS) < GRAIN_RADIUS;
  }
  return flat > 2;
}

/* Of eight directions across `normal`, the one with the shortest chord. Zero if none is under the limit. */
INLINE Vec3 narrowest_direction(const Surroundings *around, Vec3 point, Vec3 normal, Vec3 u) {
  Vec3 best = splat(0);
  double least = INFINITY;
  for (int turn = 0; turn < 8; turn++) {
    Vec3 moved = point;
    double chord = centre_on_chord(around, &moved, u);
    best = chord < least ? u : best;
    least = LESSER(least, chord);
    u = add_scaled(scale(u, 0.9238795325112867), cross(normal, u), 0.3826834323650898); /* by 22.5 degrees */
  }
  return best;
}

/* The width of the small solid under a point of the surface, or infinity. */
OUTLINE double small_solid_width(const Surroundings *around, SurfacePoint surface, uint64_t hash) {
  const Vec3 draw = random_vector(hash);
  Vec3 centre = add_scaled(surface.point, surface.normal, -SKIN_DEPTH);
  if (is_broad(around, surface, normalised(cross(surface.normal, draw))) ||
      centre_on_chord(around, &centre, surface.normal) == INFINITY)
    return INFINITY;
  /* From inside, the normal is a face's, even if the grain is at an edge. */
  SurfacePoint face = surface_near(around, centre, around->limit);
  Vec3 n = face.normal;
  Vec3 u = narrowest_direction(around, centre, n, normalised(cross(n, draw)));
  double width = face.distance <= 0 && length(u) > 0 ? section_width(around, &centre, n, u) : INFINITY;
  if (width == INFINITY)
    return INFINITY;
  Vec3 axis = cross(n, u);
  Vec3 middle = centre;
  if (section_width(around, &middle, n, axis) < INFINITY &&
      section_width(around, &middle, u, axis) < INFINITY)
    return width; /* it is short too */
  for (int sign = -1; sign <= 1; sign += 2) {
    const double span = around->limit / 2;
    Vec3 next = add_scaled(centre, axis, sign * span);
    SurfacePoint side = surface_near(around, next, MOST_TAPER * span); /* the axis may be a little askew */
    next = side.distance > 0 ? add_scaled(side.point, side.normal, -SKIN_DEPTH) : next;
    if (side.body >= 0 && fabs(section_width(around, &next, n, u) - width) < MOST_TAPER * span)
      return width;
  }
  return INFINITY;
}

/* The width of the small body that a grain meets at this part, or infinity. */
INLINE double small_body_width(Surroundings around, int part, double limit, Vec3 grain, uint64_t hash) {
  const Part *own = &around.coupling.model->parts[part];
  around.body = own->body;
  around.limit = limit;
  SurfacePoint surface = surface_near(&around, grain, CONTACT_REACH);
  if (surface.body < 0)
    return INFINITY;
  Surroundings others = around;
  others.left_out = part;
  if (!is_mesh(&own->shape) && surface_near(&others, grain, around.limit + CONTACT_REACH).body < 0)
    return primitive_width(&own->shape);
  return small_solid_width(&around, surface, hash);
}
