/* Exact signed distance to a triangle mesh, and the facets around a point. These are in the shape's units. */
#pragma once

#include "kernels/geometry/mesh_search.h"
#include "kernels/geometry/mesh_winding.h"

/* In a simple mesh, the nearest point gives the sign if it is on a face, or before a convex edge. Elsewhere a
 * ray does. */
INLINE bool search_is_inside(const Mesh *mesh, const MeshSearch *search) {
  float p[3];
  narrow(p, search->point);
  if (!mesh->closed || box_distance_squared(&mesh_boxes(mesh)[1], p) > 0)
    return false;
  if (mesh->simple && search->triangle >= 0) {
    const Vec3 normal = mesh_normal(mesh, search->triangle);
    const double height = dot(search->nearest.offset, normal);
    if (height * height >= (1 - 2e-9) * search->nearest.squared * dot(normal, normal))
      return height < 0;
    if (height > 0 && mesh_corners(mesh)[search->triangle].convex_edges >> search->on & 1)
      return false;
  }
  return mesh_winding(mesh, search->point) > 0;
}

/* Makes the search, and from inside makes it again without a bound. If it finds nothing, it gives a surface
 * at the distance `reach`. */
INLINE Nearest signed_nearest(const Shape *shape, MeshSearch *search, double reach, bool *inside) {
  *inside = false;
  ROLLED
  for (int again = 0; again == 0 || (again == 1 && *inside && search->triangle < 0); again++) {
    search->bound = again ? INFINITY : search->bound;
    search_mesh(shape->mesh, search);
    *inside = again || search_is_inside(shape->mesh, search);
  }
  if (search->triangle < 0)
    return nearest_of(reach, unit_axis(2));
  const Nearest found = nearest_at(shape->mesh, search->triangle, search->nearest);
  const double sign = *inside ? -1 : 1;
  return nearest_of(sign * found.distance * shape->half.x - shape->half.y, scale(found.normal, sign));
}

INLINE MeshSearch search_of_shape(const Shape *shape, Vec3 p, double reach) {
  return search_within(scale(p, 1 / shape->half.x), GREATER(reach + shape->half.y, 0) / shape->half.x);
}

INLINE Nearest in_shape_units(const Shape *shape, Nearest found) {
  return nearest_of(found.distance * shape->half.x - shape->half.y, found.normal);
}

OUTLINE Nearest nearest_on_mesh(const Shape *shape, Vec3 p, double reach) {
  MeshSearch search = search_of_shape(shape, p, reach);
  bool inside = false;
  return signed_nearest(shape, &search, reach, &inside);
}

/* The distance is exact if it is under `reach`, and otherwise at least `reach`. */
INLINE Nearest nearest_on_shape(const Shape *shape, Vec3 p, double reach) {
  return is_mesh(shape) ? nearest_on_mesh(shape, p, reach) : nearest_on_primitive(shape, p);
}

/* The nearest surface within `reach`, and from outside the other facets within `gather`. */
OUTLINE Facets mesh_facets(const Shape *shape, Vec3 p, double reach, double gather) {
  Facets facets;
  facets.count = 0;
  MeshSearch search = search_of_shape(shape, p, reach);
  search.gather = gather > 0 ? search_of_shape(shape, p, gather).bound : 0;
  search.facets = &facets;
  bool inside = false;
  facets.items[0] = signed_nearest(shape, &search, reach, &inside);
  facets.count = inside ? 1 : GREATER(facets.count, 1);
  for (int i = 1; i < facets.count; i++)
    facets.items[i] = in_shape_units(shape, facets.items[i]);
  return facets;
}

/* The facets within `reach`, from the `nearest` on: each is the nearest that those before it do not occlude.
 */
OUTLINE Facets mesh_faces_near(const Shape *shape, Vec3 p, Nearest nearest, double reach) {
  Facets found;
  found.items[0] = nearest;
  const double distance = (nearest.distance + shape->half.y) / shape->half.x;
  const Tangent first = {scale(nearest.normal, distance), distance * distance};
  Tangent last = first;
  ROLLED
  for (found.count = 1; found.count < MAX_FACETS; found.count++) {
    MeshSearch search = search_of_shape(shape, p, reach);
    search.leaves_out = true;
    search.known[0] = first;
    search.known[1] = last;
    search_mesh(shape->mesh, &search);
    if (search.triangle < 0)
      break;
    last = search.nearest;
    found.items[found.count] = in_shape_units(shape, nearest_at(shape->mesh, search.triangle, last));
  }
  return found;
}
