/* Builds a mesh's BVH, top down: each box's triangles are split at their median along the longest axis. */
#include <stdlib.h>

#include "model/mesh/model.h"

enum { LEAF_TRIANGLES = 4 };

typedef struct {
  float middle[3];
  int32_t triangle;
} TriangleCentre;

static int compare_along(const void *first, const void *second, void *axis) {
  const TriangleCentre *a = first;
  const TriangleCentre *b = second;
  float difference = a->middle[*(int *)axis] - b->middle[*(int *)axis];
  return difference != 0 ? (difference > 0) - (difference < 0) : a->triangle - b->triangle;
}

/* Sorts the triangles of the `count` leaves from box `first` on. */
static void sort_leaves(const Mesh *mesh, TriangleCentre *centres, int first, int count) {
  int start = leaf_start(mesh, first);
  int end = leaf_start(mesh, first + count);
  Bounds bounds = empty_bounds();
  for (int i = start; i < end; i++)
    bounds = bounds_union(bounds, bounds_of(widen(centres[i].middle), widen(centres[i].middle)));
  Vec3 size = subtract(bounds.upper, bounds.lower);
  int axis = size.x == largest_component(size) ? 0 : size.y >= size.z ? 1 : 2;
  qsort_r(centres + start, (size_t)(end - start), sizeof *centres, compare_along, &axis);
  for (int half = 0; half < 2 && count > 2; half++)
    sort_leaves(mesh, centres, first + half * count / 2, count / 2);
}

static void fit_boxes(const Mesh *mesh) {
  MeshBox *boxes = mesh_boxes(mesh);
  for (int box = 2 * mesh->leaf_count - 1; box > 0; box--) {
    Bounds bounds = empty_bounds();
    if (box >= mesh->leaf_count) {
      Surface leaf = surface_of(mesh);
      leaf.triangles += leaf_start(mesh, box);
      leaf.triangle_count = leaf_start(mesh, box + 1) - leaf_start(mesh, box);
      bounds = surface_bounds(&leaf);
    }
    for (int child = 2 * box; child < LESSER(2 * box + 2, 2 * mesh->leaf_count); child++)
      bounds = bounds_union(bounds, bounds_of(widen(boxes[child].lower), widen(boxes[child].upper)));
    narrow(boxes[box].lower, bounds.lower);
    narrow(boxes[box].upper, bounds.upper);
  }
}

Status build_bvh(const Surface *surface, Pool *pool, Mesh **result, Error *error) {
  Mesh header = {0, 1, surface->vertex_count, surface->triangle_count};
  for (; header.leaf_count * LEAF_TRIANGLES < surface->triangle_count; header.leaf_shift++)
    header.leaf_count *= 2;
  char *block = NULL;
  POOL_TRY(block, pool, mesh_bytes(&header), error);
  Mesh *mesh = *result = memcpy(block, &header, sizeof header);
  memcpy(mesh_vertices(mesh), surface->vertices, (size_t)surface->vertex_count * sizeof(MeshVertex));
  Pool scratch = {0};
  TriangleCentre *centres = POOL_NEW(&scratch, TriangleCentre, surface->triangle_count);
  for (int t = 0; t < surface->triangle_count; t++) {
    Bounds bounds = surface_bounds(&(Surface){surface->vertices, surface->triangles + t, 0, 1});
    narrow(centres[t].middle, mix(bounds.lower, bounds.upper, 0.5));
    centres[t].triangle = t;
  }
  sort_leaves(mesh, centres, mesh->leaf_count, mesh->leaf_count);
  for (int t = 0; t < surface->triangle_count; t++) {
    const MeshTriangle triangle = mesh_triangles(mesh)[t] = surface->triangles[centres[t].triangle];
    for (int c = 0; c < 3; c++)
      memcpy(mesh_corners(mesh)[t].positions[c], surface->vertices[triangle.corners[c]].position,
             sizeof(float[3]));
  }
  pool_release(&scratch);
  fit_boxes(mesh);
  return OK;
}

static double box_extent(const MeshBox *box, Vec3 direction) {
  return dot(widen(box->upper), greater_components(direction, splat(0))) +
         dot(widen(box->lower), lesser_components(direction, splat(0)));
}

/* Branch and bound: the greater of `most` and the support function of the box's triangles. */
static double subtree_extent(const Mesh *mesh, int box, Vec3 direction, double most) {
  const MeshBox *boxes = mesh_boxes(mesh);
  if (box_extent(&boxes[box], direction) <= most)
    return most;
  if (box < mesh->leaf_count) {
    int further =
        2 * box + (box_extent(&boxes[2 * box + 1], direction) > box_extent(&boxes[2 * box], direction));
    return subtree_extent(mesh, further ^ 1, direction, subtree_extent(mesh, further, direction, most));
  }
  for (int t = leaf_start(mesh, box); t < leaf_start(mesh, box + 1); t++)
    for (int c = 0; c < 3; c++)
      most = fmax(most, dot(mesh_triangle(mesh, t).corners[c], direction));
  return most;
}

double mesh_extent(const Mesh *mesh, Vec3 direction) { return subtree_extent(mesh, 1, direction, -INFINITY); }
