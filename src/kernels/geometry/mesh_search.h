/* The closest-point search of a triangle mesh's BVH, in the mesh's own units. A warp waits for its slowest
 * search, so the loop divides once for a triangle, normalises nothing, and keeps its state in registers. */
#pragma once

#include "kernels/geometry/bvh.h"

/* A triangle's nearest point. */
enum { ON_FACE = 3, ON_CORNER };
typedef struct {
  Vec3 offset; /* from there to the point that was asked about */
  int on;      /* an edge's number, or one of the above */
} TriangleFoot;

/* Of two edges that the point lies beyond, the later is nearer only if the point is past its start. */
INLINE TriangleFoot foot_on_triangle(const Triangle *t, Vec3 normal, Vec3 p) {
  Vec3 from = splat(0);
  Vec3 line = normal;
  double along = -dot(subtract(p, t->corners[0]), normal);
  int on = ON_FACE;
  UNROLL
  for (int c = 0; c < 3; c++) {
    const Vec3 edge = subtract(t->corners[(c + 1) % 3], t->corners[c]);
    const Vec3 start = subtract(p, t->corners[c]);
    const double ahead = dot(start, edge);
    if (dot(cross(edge, start), normal) < 0 && (on == ON_FACE || (on == c - 1 ? ahead > 0 : along <= 0))) {
      from = start;
      line = edge;
      along = ahead;
      on = c;
    }
  }
  const double share = along / dot(line, line);
  const double within = on == ON_FACE ? share : clamp(share, 0, 1);
  TriangleFoot foot = {add_scaled(from, line, -within), within == share ? on : (int)ON_CORNER};
  return foot;
}

INLINE float box_distance_squared(const MeshBox *box, const float p[3]) {
  float sum = 0;
  UNROLL
  for (int axis = 0; axis < 3; axis++) {
    float out = GREATER(box->lower[axis] - p[axis], p[axis] - box->upper[axis]);
    out = GREATER(out, 0.0F);
    sum = fmaf(out, out, sum);
  }
  return sum;
}

enum { MAX_FACETS = 3 };

#define OCCLUSION_SLACK 1e-6

/* The contact planes around a point, nearest first: one over a face or a ridge, and more in a concave
 * corner. */
typedef struct {
  Nearest items[MAX_FACETS];
  int count;
} Facets;

/* Whether the further surface point lies on or behind the nearer one's tangent plane, as a neighbouring
 * triangle's does. */
INLINE bool occludes(Nearest nearer, Nearest further) {
  return further.distance * dot(further.normal, nearer.normal) >= nearer.distance * (1 - OCCLUSION_SLACK);
}

/* Inserts by distance, and drops the facets that are occluded. */
INLINE void add_facet(Facets *facets, Nearest found) {
  Facets kept;
  kept.count = 0;
  int i = 0;
  for (; i < facets->count && facets->items[i].distance <= found.distance; i++) {
    if (occludes(facets->items[i], found))
      return;
    kept.items[kept.count++] = facets->items[i];
  }
  if (kept.count < MAX_FACETS)
    kept.items[kept.count++] = found;
  for (; i < facets->count && kept.count < MAX_FACETS; i++)
    if (!occludes(found, facets->items[i]))
      kept.items[kept.count++] = facets->items[i];
  *facets = kept;
}

/* The tangent plane at a point of the surface. Nothing on or behind it is nearer, and all of that is
 * occluded. */
typedef struct {
  Vec3 offset;    /* from that point to the search's */
  double squared; /* its length, or infinite if there is none */
} Tangent;

typedef struct {
  Vec3 point;
  double bound; /* the square of the search radius, which shrinks */
  Tangent nearest;
  int triangle, on; /* of the nearest; see TriangleFoot */
  /* The rest is for two kinds of search. Each caller's is known when it is compiled. */
  double gather;   /* the square of the radius within which all facets are wanted */
  Facets *facets;  /* for those, without a sign; or NULL */
  bool leaves_out; /* what the known planes occlude */
  Tangent known[MAX_FACETS - 1];
} MeshSearch;

INLINE MeshSearch search_within(Vec3 point, double radius) {
  const Tangent none = {splat(0), INFINITY};
  MeshSearch search = {point, radius * radius, none, -1, ON_FACE, 0, NULL, false, {none, none}};
  return search;
}

INLINE bool is_behind(const MeshSearch *search, Tangent plane, Vec3 point) {
  return dot(subtract(search->point, point), plane.offset) >= plane.squared * (1 - 1e-9);
}

INLINE bool hides_box(const MeshSearch *search, Tangent plane, const MeshBox *box) {
  const Vec3 n = plane.offset;
  return is_behind(search, plane,
                   vec3(n.x > 0 ? box->upper[0] : box->lower[0], n.y > 0 ? box->upper[1] : box->lower[1],
                        n.z > 0 ? box->upper[2] : box->lower[2]));
}

INLINE bool hides_triangle(const MeshSearch *search, Tangent plane, const Triangle *triangle) {
  return (int)is_behind(search, plane, triangle->corners[0]) &
         (int)is_behind(search, plane, triangle->corners[1]) &
         (int)is_behind(search, plane, triangle->corners[2]);
}

/* Whether the nearest plane so far, or a known one, passes this test. */
#define IS_HIDDEN(search, hides, thing)       \
  (hides(search, (search)->nearest, thing) || \
   ((search)->leaves_out &&                   \
    (hides(search, (search)->known[0], thing) || hides(search, (search)->known[1], thing))))

/* As `occludes`. */
INLINE bool hides_foot(Tangent plane, Vec3 offset) {
  return dot(offset, plane.offset) >= plane.squared * (1 - OCCLUSION_SLACK);
}

INLINE Vec3 mesh_normal(const Mesh *mesh, int index) {
  const Triangle triangle = mesh_triangle(mesh, index);
  return triangle_normal(&triangle);
}

/* The surface at a point of this triangle, without a sign. */
INLINE Nearest nearest_at(const Mesh *mesh, int triangle, Tangent at) {
  return nearest_of(sqrt(at.squared), normalised(at.squared > 0 ? at.offset : mesh_normal(mesh, triangle)));
}

INLINE void search_triangle(const Mesh *mesh, MeshSearch *search, int index) {
  const Triangle triangle = mesh_triangle(mesh, index);
  if (IS_HIDDEN(search, hides_triangle, &triangle))
    return;
  const TriangleFoot foot = foot_on_triangle(&triangle, triangle_normal(&triangle), search->point);
  const Tangent found = {foot.offset, dot(foot.offset, foot.offset)};
  if (!(found.squared < search->bound) || (search->leaves_out && (hides_foot(search->known[0], foot.offset) ||
                                                                  hides_foot(search->known[1], foot.offset))))
    return;
  if (found.squared < search->nearest.squared) {
    search->nearest = found;
    search->triangle = index;
    search->on = foot.on;
    search->bound = LESSER(search->bound, GREATER(found.squared, search->gather));
  }
  if (search->facets && found.squared < search->gather)
    add_facet(search->facets, nearest_at(mesh, index, found));
}

/* Visits the nearer child of a box first, so that the bound shrinks early. In place of a stack, `waiting` has
 * a bit for each level at which the other child is still to come. */
INLINE void search_mesh(const Mesh *mesh, MeshSearch *search) {
  const MeshBox *boxes = mesh_boxes(mesh);
  const int leaves = mesh->leaf_count;
  float p[3];
  narrow(p, search->point);
  const float slack = 1e-6F * (fabsf(p[0]) + fabsf(p[1]) + fabsf(p[2])); /* for the boxes' single precision */
  uint32_t waiting = 1;
  for (int box = 0; waiting;) {
    const int rise = lowest_bit(waiting);
    box = box >> rise ^ 1;
    waiting = waiting >> rise ^ 1;
    const float bound = fmaf(sqrtf((float)LESSER(search->bound, 1e36)), 1 + 1e-6F, slack);
    const float squared = bound * bound;
    bool is_near =
        box_distance_squared(&boxes[box], p) <= squared && !IS_HIDDEN(search, hides_box, &boxes[box]);
    while (is_near && box < leaves) {
      const float first = box_distance_squared(&boxes[2 * box], p);
      const float second = box_distance_squared(&boxes[2 * box + 1], p);
      box = 2 * box + (second < first);
      waiting = 2 * waiting + (GREATER(first, second) <= squared);
      is_near = LESSER(first, second) <= squared;
    }
    ROLLED
    for (int t = is_near ? leaf_start(mesh, box) : 0, end = is_near ? leaf_start(mesh, box + 1) : 0; t < end;
         t++)
      search_triangle(mesh, search, t);
  }
}
