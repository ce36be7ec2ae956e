/* Triangulates by ear clipping. Assimp's own takes an ear whose base runs through another corner, and so
 * covers the notch of an L. */
#include "io/mesh/polygon.h"

#include <string.h>

typedef struct {
  const MeshVertex *vertices;
  int32_t *corners;
  int count;
  Vec3 normal;
} Polygon;

static Vec3 corner_at(const Polygon *polygon, int place) {
  return widen(polygon->vertices[polygon->corners[place % polygon->count]].position);
}

static bool coincide(Vec3 a, Vec3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; }

/* Positive if the point is on the inner side of the edge from a to b. */
static double side_of(const Polygon *polygon, Vec3 a, Vec3 b, Vec3 point) {
  return dot(cross(subtract(b, a), subtract(point, a)), polygon->normal);
}

/* Whether the three corners from `first` on may be cut off. */
static bool is_ear(const Polygon *polygon, int first) {
  Vec3 a = corner_at(polygon, first);
  Vec3 b = corner_at(polygon, first + 1);
  Vec3 c = corner_at(polygon, first + 2);
  if (side_of(polygon, a, b, c) <= 0)
    return coincide(b, c);
  for (int other = 3; other < polygon->count; other++) {
    Vec3 p = corner_at(polygon, first + other);
    if (side_of(polygon, c, a, p) >= 0 && side_of(polygon, a, b, p) >= 0 && side_of(polygon, b, c, p) >= 0 &&
        !coincide(p, a) && !coincide(p, b) && !coincide(p, c))
      return false;
  }
  return true;
}

void add_polygon(Surface *surface, int32_t *corners, int count) {
  Polygon polygon = {surface->vertices, corners, count};
  for (int c = 2; c < count; c++)
    polygon.normal = add(polygon.normal, cross(subtract(corner_at(&polygon, c - 1), corner_at(&polygon, 0)),
                                               subtract(corner_at(&polygon, c), corner_at(&polygon, 0))));
  /* What has no ear has no area or crosses itself. It becomes a fan, which keeps the surface closed. */
  for (int first = 0, misses = 0; polygon.count > 2; first %= polygon.count) {
    if (polygon.count > 3 && misses < polygon.count) {
      misses = is_ear(&polygon, first) ? 0 : misses + 1;
      if (misses) {
        first++;
        continue;
      }
    }
    int tip = (first + 1) % polygon.count;
    surface->triangles[surface->triangle_count++] =
        (MeshTriangle){{corners[first], corners[tip], corners[(first + 2) % polygon.count]}};
    polygon.count--;
    memmove(corners + tip, corners + tip + 1, (size_t)(polygon.count - tip) * sizeof *corners);
    first -= tip < first;
  }
}
