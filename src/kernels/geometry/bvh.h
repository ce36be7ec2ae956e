/* A triangle mesh with its bounding volume hierarchy (BVH). Lengths are in the units of its file. */
#pragma once

#include "kernels/geometry/shape.h"

typedef struct {
  alignas(8) float lower[3];
  float upper[3];
} MeshBox;

typedef struct {
  float position[3];
  float inward[3]; /* the displacement that takes it one unit below its faces */
} MeshVertex;

/* A closed mesh's triangles face outward. Each convex vertex and edge is owned by one of the triangles around
 * it, so that it is tested once. A minor edge is short and nearly flat. Shift the flags by the corner's
 * index; edge c starts at corner c. */
enum { OWNS_VERTEX = 1, OWNS_EDGE = 8, OWNS_MINOR_EDGE = 64 };

#define LONG_EDGE                                                                           \
  0.05 /* of a solid's size: a shorter edge of a smooth surface is close enough to its ends \
        */

typedef struct {
  int32_t corners[3];
  uint32_t owns;
} MeshTriangle;

/* A copy of a triangle's corners, so that a search need not wait for their indices. */
typedef struct {
  alignas(8) float positions[3][3];
  uint32_t
      convex_edges; /* a bit for each that it shares with one other triangle, and that is convex or flat */
} MeshCorners;

/* One block without pointers: this header, the boxes, the corners, the vertices and the triangles. The BVH is
 * a complete binary tree: box 1 is the root, box i has the children 2i and 2i + 1, and the leaves divide the
 * triangles evenly, in order. */
typedef struct Mesh {
  int32_t leaf_shift, leaf_count; /* leaf_count = 1 << leaf_shift */
  int32_t vertex_count, triangle_count;
  bool closed;
  bool simple; /* no face lies inside the solid */
  Vec3 core;   /* the centre of a ball inside the solid, whose radius is 0 if none was found */
  double core_radius;
} Mesh;

INLINE MeshBox *mesh_boxes(const Mesh *mesh) { return (MeshBox *)(mesh + 1); }
INLINE MeshCorners *mesh_corners(const Mesh *mesh) {
  return (MeshCorners *)(mesh_boxes(mesh) + 2 * mesh->leaf_count);
}
INLINE MeshVertex *mesh_vertices(const Mesh *mesh) {
  return (MeshVertex *)(mesh_corners(mesh) + mesh->triangle_count);
}
INLINE MeshTriangle *mesh_triangles(const Mesh *mesh) {
  return (MeshTriangle *)(mesh_vertices(mesh) + mesh->vertex_count);
}
INLINE size_t mesh_bytes(const Mesh *mesh) {
  return sizeof *mesh + 2 * sizeof(MeshBox) * mesh->leaf_count + sizeof(MeshVertex) * mesh->vertex_count +
         (sizeof(MeshCorners) + sizeof(MeshTriangle)) * mesh->triangle_count;
}

/* The first triangle of a leaf, by its box. */
INLINE int leaf_start(const Mesh *mesh, int box) {
  return (int)((int64_t)(box - mesh->leaf_count) * mesh->triangle_count >> mesh->leaf_shift);
}

/* For a stackless traversal: the next box after this one's subtree, or 0 at the end. */
INLINE int box_after(int box) {
  box >>= lowest_bit(~(uint32_t)box);
  return box ? box + 1 : 0;
}

typedef struct {
  Vec3 corners[3];
} Triangle;

INLINE Triangle mesh_triangle(const Mesh *mesh, int index) {
  const MeshCorners corners = mesh_corners(mesh)[index];
  Triangle triangle;
  UNROLL
  for (int c = 0; c < 3; c++)
    triangle.corners[c] = widen(corners.positions[c]);
  return triangle;
}

/* Its length is twice the triangle's area. */
INLINE Vec3 triangle_normal(const Triangle *t) {
  return cross(subtract(t->corners[1], t->corners[0]), subtract(t->corners[2], t->corners[0]));
}

/* In the shape's units, moved `inset` below the vertex's faces. */
INLINE Vec3 mesh_vertex_position(const Shape *shape, int vertex, double inset) {
  const MeshVertex *stored = &mesh_vertices(shape->mesh)[vertex];
  return add_scaled(scale(widen(stored->position), shape->half.x), widen(stored->inward), inset);
}

INLINE Bounds mesh_box_bounds(const Shape *shape, int box) {
  const MeshBox *own = &mesh_boxes(shape->mesh)[box];
  return bounds_around(scale(widen(own->lower), shape->half.x), scale(widen(own->upper), shape->half.x),
                       shape->half.y);
}
