/* Finds an opening that is narrower than the limit: a slot or a hole that leads on from a grain. The search
 * follows the middle of the free space as it narrows, by the largest balls that fit there. A corner or a cusp
 * narrows to nothing, and a groove soon ends, so neither is an opening. */
#pragma once

#include "kernels/coupling/cloth_surface.h"
#include "kernels/mpm/surroundings.h"

#define OPENING_REACH 3.0  /* voxels: a throat that is further from the grain is not met */
#define OPENING_DEPTH 1.25 /* voxels: an opening goes on this far past its throat, and narrows no more */
#define JAMMING_WIDTH \
  2.0 /* voxels: a wider opening lets a thin stream pass, and counts only once it is covered */
#define REST_SPEED 1e-6 /* voxels a step */

INLINE bool is_at_rest(Coupling coupling, int body) {
  const Motion *motion = &motions_at(coupling, coupling.state->step + 1)[body];
  return coupling.state->step >= 0 && /* every body is held while the world settles */
         surface_speed(&coupling.model->bodies[body], motion->velocity, motion->spin) < REST_SPEED;
}

INLINE bool may_make_opening(Coupling coupling, int a, int b) {
  return are_fixed_together(coupling, a, b) || (is_at_rest(coupling, a) && is_at_rest(coupling, b));
}

/* A ball in free space that touches the solid at two points. */
typedef struct {
  Vec3 centre;
  double radius; /* 0 if there is no such ball */
  Vec3 touches[2];
} FreeBall;

/* The largest ball, up to this radius, that touches the surface at this point: the shrinking ball
 * of Ma, Bae and Choi (2012). It may cut a little into a third surface, so that it spans a faceted hole.
 * There is none between bodies that move against each other, since their gap is no opening. */
OUTLINE FreeBall largest_ball(const Surroundings *around, SurfacePoint surface, double radius) {
  FreeBall ball = {surface.point, 0, {surface.point, surface.point}};
  bool is_fixed = true;
  for (int i = 0; i < 8; i++) {
    ball.centre = add_scaled(surface.point, surface.normal, radius);
    SurfacePoint other = surface_near(around, ball.centre, radius);
    if (other.distance > (i ? 0.85 : 0.99) * radius) {
      ball.radius = is_fixed ? ball.radius : 0;
      return ball;
    }
    is_fixed = surface.body >= 0 && may_make_opening(around->coupling, surface.body, other.body);
    Vec3 chord = subtract(other.point, surface.point);
    double rise = 2 * dot(chord, surface.normal);
    bool shrinks = dot(chord, chord) < rise * radius;
    radius = shrinks ? dot(chord, chord) / rise : radius / 2;
    ball.radius = shrinks ? radius : 0;
    ball.touches[1] = other.point;
  }
  ball.radius = 0;
  return ball;
}

/* The narrowest section of a passage. */
typedef struct {
  double width; /* infinite until one is found */
  Vec3 middle;
  Vec3 way, side; /* into the passage; and along a slot */
  double flare;   /* the angle at which its walls open toward `side` */
  int bodies[2];
} Throat;

INLINE Throat no_throat(void) {
  Throat none = {INFINITY, splat(0), splat(0), splat(0), 0, {-1, -1}};
  return none;
}

/* The section between the ball's two points, if the surfaces there face each other. */
INLINE Throat throat_at(const Surroundings *around, const FreeBall *ball, Vec3 way) {
  double chord = length(subtract(ball->touches[1], ball->touches[0]));
  SurfacePoint a = surface_near(around, mix(ball->touches[0], ball->touches[1], 0.25), chord);
  SurfacePoint b = surface_near(around, mix(ball->touches[0], ball->touches[1], 0.75), chord);
  Vec3 across = normalised(subtract(a.normal, b.normal));
  Vec3 side = normalised(cross(way, across));
  Throat throat = {dot(subtract(b.point, a.point), across),
                   mix(a.point, b.point, 0.5),
                   cross(across, side),
                   side,
                   dot(add(a.normal, b.normal), side),
                   {a.body, b.body}};
  if (LESSER(a.body, b.body) < 0 || dot(a.normal, b.normal) > -0.95 || throat.width < 0.8 * chord ||
      clearance_at(around, throat.middle, chord) < 0.4 * throat.width)
    throat.width = INFINITY;
  return throat;
}

/* Follows the free space from a ball, for as long as it narrows, and then OPENING_DEPTH on.
 */
OUTLINE Throat find_throat(const Surroundings *around, FreeBall ball, double least) {
  const Throat none = no_throat();
  Throat throat = none;
  const Vec3 start = ball.touches[0];
  Vec3 way = splat(0);
  for (int i = 0; i < 96 && ball.radius > 0; i++) {
    double chord = length(subtract(ball.touches[1], ball.touches[0]));
    Vec3 pull = scale(subtract(mix(ball.touches[0], ball.touches[1], 0.5), ball.centre), 1 / ball.radius);
    bool narrows = (i ? dot(pull, way) : length(pull)) > 0.05;
    if (2 * ball.radius < least || (!narrows && i == 0)) /* a grain between parallel walls is in already */
      return none;
    if (2 * ball.radius < 0.8 * throat.width)
      throat = none;
    if (narrows && throat.width == INFINITY)
      way = normalised(pull);
    if (chord < LESSER(around->limit, 0.95 * throat.width)) {
      Throat here = throat_at(around, &ball, way);
      throat = here.width < LESSER(around->limit, 0.95 * throat.width) ? here : throat;
    }
    bool is_found = throat.width < INFINITY;
    if (length(subtract(is_found ? throat.middle : ball.centre, start)) > OPENING_REACH + ball.radius)
      return none;
    way = is_found ? throat.way : way;
    Vec3 from = ball.centre;
    double stride = ball.radius / 2;
    Vec3 next = add_scaled(from, way, stride);
    if (is_found && dot(subtract(from, throat.middle), way) > GREATER(OPENING_DEPTH, throat.width))
      return throat;
    ball = largest_ball(around, surface_near(around, next, 2 * ball.radius), 1.6 * ball.radius);
    if (ball.radius == 0 && is_found) { /* it has come out on the far side */
      Vec3 end = add_scaled(next, way, OPENING_DEPTH);
      return path_is_clear(around, next, end, 0.4 * throat.width) ? throat : none;
    }
    if (dot(subtract(ball.centre, from), way) < 0.2 * stride)
      return none;
  }
  return none;
}

/* Whether the passage runs along a groove or a cusp, which is closed on one side and open on the other. */
INLINE bool is_groove(const Surroundings *around, const Throat *throat) {
  const double open = 0.51 * throat->width;
  const Vec3 inside = add_scaled(throat->middle, throat->way, OPENING_DEPTH / 2);
  bool found = false;
  for (int sign = -1; sign <= 1; sign += 2) {
    Vec3 out = scale(throat->side, sign * OPENING_DEPTH);
    found |= sign * throat->flare > 0.05 && clearance_at(around, add(throat->middle, out), open) >= open;
    found |= clearance_at(around, add(inside, out), open) >= open &&
             !path_is_clear(around, inside, subtract(inside, scale(out, 1.5)), 0.3 * throat->width);
  }
  return found;
}

/* A gap beside a body that can move is usually its clearance. It is an opening only if that body has stopped,
 * as a gate does, and a grain would fall through. */
INLINE bool is_clearance(Coupling coupling, const Throat *throat) {
  Vec3 gravity = widen(coupling.model->gravity);
  return !are_fixed_together(coupling, throat->bodies[0], throat->bodies[1]) &&
         !(may_make_opening(coupling, throat->bodies[0], throat->bodies[1]) &&
           throat->width > 2 * GRAIN_RADIUS && dot(throat->way, gravity) > 0.7 * length(gravity));
}

/* A random point of the surface that the grain can see, so that an opening between two grains is found too.
 * `surface` is the nearest. */
OUTLINE SurfacePoint surface_in_sight(const Surroundings *around, Vec3 grain, SurfacePoint surface,
                                      uint64_t hash) {
  Vec3 direction = normalised(add_scaled(random_vector(hash), surface.normal, -0.8));
  for (int i = 0; i < 3 && surface.distance > 0; i++) {
    grain = add_scaled(grain, direction, 0.9 * LESSER(surface.distance, 2 * GRAIN_RADIUS));
    surface = surface_near(around, grain, 2 * CONTACT_REACH);
  }
  return surface;
}

/* Whether the throat is an opening before the grain, with no grains in it. */
INLINE bool is_opening(Mpm mpm, const Surroundings *around, const Throat *throat, Vec3 grain) {
  return dot(subtract(throat->middle, grain), throat->way) > 0 && !is_clearance(mpm.coupling, throat) &&
         !is_groove(around, throat) &&
         !has_grain_near(mpm, add_scaled(throat->middle, throat->way, OPENING_DEPTH), 3 * GRAIN_RADIUS);
}

/* Whether grains lie before the throat out to a voxel past each of its sides, as far as there is room. */
INLINE bool is_covered(Mpm mpm, const Surroundings *around, const Throat *throat, Vec3 grain) {
  const Vec3 mouth =
      add_scaled(throat->middle, throat->way, dot(subtract(grain, throat->middle), throat->way));
  bool covered = true;
  ROLLED
  for (int sign = -1; sign <= 1 && covered; sign += 2) {
    Vec3 point = add_scaled(mouth, cross(throat->side, throat->way), sign * (throat->width / 2 + 1));
    bool is_free = false;
    ROLLED
    for (int back = 0; back < 3 && !is_free; back++) { /* the grain may be in the passage already */
      is_free = clearance_at(around, point, GRAIN_RADIUS) > 0;
      point = is_free ? point : add_scaled(point, throat->way, -OPENING_REACH / 3);
    }
    covered = !is_free || has_grain_near(mpm, point, 3 * GRAIN_RADIUS);
  }
  return covered;
}

INLINE bool is_symmetry_plane(Coupling coupling, int body) {
  const Body *own = &coupling.model->bodies[body];
  return own->friction == 0 && coupling.model->parts[own->first_part].shape.kind == SHAPE_PLANE;
}

/* The thickness of a cloth that runs through the throat, or 0. */
INLINE double cloth_in(Coupling coupling, const Throat *throat) {
  const int face = coupling.model->skin_count
                       ? nearest_layer(coupling, throat->middle, triple(0, 0, 0), throat->width / 2).face
                       : -1;
  return face < 0 ? 0 : 2 * skin_of(coupling, face)->radius;
}

/* One search for an opening beside the grain that is at least `least` wide. Its width is infinite if none is
 * found. Few searches pass through a small hole, so it says whether the grain `sees_gap`, and should try
 * again. */
INLINE Throat find_opening(Mpm mpm, const Surroundings *around, Vec3 grain, double least, uint64_t hash,
                           bool *sees_gap) {
  const SurfacePoint nearest = surface_near(around, grain, 2 * CONTACT_REACH);
  const SurfacePoint start = surface_in_sight(around, grain, nearest, hash);
  if (start.distance <= 0 || start.body < 0)
    return no_throat();
  const FreeBall ball = largest_ball(around, start, around->limit);
  *sees_gap = ball.radius > 0 && dot(start.normal, nearest.normal) < 0.99 &&
              dot(subtract(start.point, nearest.point), nearest.normal) < 1e-6;
  Throat throat = find_throat(around, ball, least);
  if (throat.width == INFINITY || throat.width - cloth_in(mpm.coupling, &throat) < least)
    return no_throat();
  const bool is_half =
      is_symmetry_plane(mpm.coupling, throat.bodies[0]) || is_symmetry_plane(mpm.coupling, throat.bodies[1]);
  const double width = is_half ? 2 * throat.width : throat.width;
  if (width >= around->limit || !is_opening(mpm, around, &throat, grain) ||
      (width >= JAMMING_WIDTH && !is_covered(mpm, around, &throat, grain)))
    return no_throat();
  throat.width = width;
  return throat;
}
