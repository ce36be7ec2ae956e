/* The normal and the gap between two solids at a node: those of the plane that parts their grains by the
 * widest margin, found by the method of Gilbert, Johnson and Keerthi (GJK). So solids touch where their
 * surfaces do, and not as soon as they share a node. Gradients of mass would lean at every edge, and brake a
 * sliding block. */
#pragma once

#include "kernels/mpm/solids/patch.h"

enum { MAX_GJK_STEPS = 16 };

#define GJK_TOLERANCE 5e-4                   /* voxels */
#define DEEPEST_OVERLAP (1.5 * GRAIN_RADIUS) /* at which a plane still parts them */
/* Voxels: two solids do not close a wider gap within a window. */
#define SOLID_REACH (2 * 1.75 * WINDOW_TRAVEL + SPEED_LIMIT)

/* Differences between a grain of the second solid and one of the first. */
typedef struct {
  Vec3 corners[3];
  int count;
  Vec3 nearest; /* its point nearest to zero */
} Simplex;

INLINE void keep_nearer(Simplex *best, Vec3 nearest, int count, Vec3 a, Vec3 b, Vec3 c) {
  const Simplex simplex = {{a, b, c}, count, nearest};
  if (dot(nearest, nearest) < dot(best->nearest, best->nearest))
    *best = simplex;
}

/* Of the edges and triangles from a new corner to the old ones, and that corner, the nearest to zero. */
INLINE Simplex simplex_with(const Simplex *old, Vec3 a) {
  Simplex best = {{a, a, a}, 1, a};
  for (int i = 0; i < old->count; i++) {
    const Vec3 u = subtract(old->corners[i], a);
    const double uu = dot(u, u);
    const double ua = -dot(u, a);
    if (ua > 0 && ua < uu)
      keep_nearer(&best, add_scaled(a, u, ua / uu), 2, a, old->corners[i], a);
    for (int j = 0; j < i; j++) {
      const Vec3 v = subtract(old->corners[j], a);
      const double area = uu * dot(v, v) - dot(u, v) * dot(u, v);
      const double s = ua * dot(v, v) + dot(v, a) * dot(u, v);
      const double t = -dot(v, a) * uu - ua * dot(u, v);
      if (area > 1e-12 && s > 0 && t > 0 && s + t < area)
        keep_nearer(&best, add_scaled(add_scaled(a, u, s / area), v, t / area), 3, a, old->corners[i],
                    old->corners[j]);
    }
  }
  return best;
}

typedef struct {
  Vec3 normal; /* from the first solid to the second */
  double gap;
} Separation;

/* Where one solid wraps round the other, no plane parts them. They are then taken to touch, along the line
 * between their centroids. */
INLINE Separation separation_of(const Patch patches[2]) {
  Vec3 normal = normalised(subtract(patch_centroid(&patches[1]), patch_centroid(&patches[0])));
  Separation best = {normal, -DEEPEST_OVERLAP};
  Simplex simplex = {{normal, normal, normal}, 0, normal};
  ROLLED
  for (int step = 0; step < MAX_GJK_STEPS && best.gap < SOLID_REACH; step++) {
    Vec3 apart = subtract(patch_support(&patches[1], scale(normal, -1)), patch_support(&patches[0], normal));
    const Separation found = {normal, dot(apart, normal) - 2 * GRAIN_RADIUS};
    if (found.gap > best.gap)
      best = found;
    simplex = simplex_with(&simplex, apart);
    if (length(simplex.nearest) - 2 * GRAIN_RADIUS < best.gap + GJK_TOLERANCE)
      break;
    normal = normalised(simplex.nearest);
  }
  if (best.gap <= -DEEPEST_OVERLAP)
    best.gap = 0;
  else if (best.gap < SOLID_REACH) /* the whole patch's gap would put a roller on a flat four voxels wide */
    best.gap = -(double)extent_at_node(&patches[0], best.normal) -
               extent_at_node(&patches[1], scale(best.normal, -1)) - 2 * GRAIN_RADIUS;
  return best;
}
