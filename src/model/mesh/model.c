#include "model/mesh/model.h"

#define SHARP_COSINE 0.94 /* 20 degrees */

static Surface copy_of(const Surface *surface, Pool *pool) {
  Surface copy = *surface;
  copy.triangles = memcpy(POOL_NEW(pool, MeshTriangle, copy.triangle_count), surface->triangles,
                          (size_t)copy.triangle_count * sizeof(MeshTriangle));
  return copy;
}

/* A duplicate triangle may be a mistake, or a face that two solids share. A degenerate one may be a mistake,
 * or may close a seam. This tries the four readings, keeps the first that leaves the surface closed, or else
 * the last, and returns its count of open edges. */
static int clean_surface(Surface *surface, Pool *pool) {
  int open = 0;
  for (int reading = 0; reading < 4; reading++) {
    Pool scratch = {0};
    Surface tried = copy_of(surface, pool);
    drop_duplicates(&tried, reading == 1 || reading == 2, &scratch);
    if (reading >= 2)
      drop_degenerate(&tried);
    open = count_open_edges(&tried, &scratch);
    pool_release(&scratch);
    if ((open == 0 && tried.triangle_count) || reading == 3) {
      *surface = tried;
      break;
    }
  }
  return open;
}

static Vec3 unit_normal(const Surface *surface, int index) {
  Triangle triangle = surface_triangle(surface, index);
  return normalised(triangle_normal(&triangle));
}

/* Sets MeshVertex.inward, by least squares over the faces around each vertex. Its length is capped at 4. */
static void find_inward_offsets(const Surface *surface, Pool *scratch) {
  Moments *sums = POOL_NEW(scratch, Moments, surface->vertex_count);
  for (int side = 0; side < 3 * surface->triangle_count; side++) {
    Vec3 normal = unit_normal(surface, side / 3);
    Moments *sum = &sums[half_edge_start(surface, side)];
    *sum = moments_add_scaled(*sum, point_moments(normal), 1);
  }
  for (int v = 0; v < surface->vertex_count; v++) {
    Tensor a = tensor_add_scaled(sums[v].second, diagonal_tensor(splat(1)), 1e-3 * (sums[v].volume + 1));
    Tensor adjugate = {cross(a.y, a.z), cross(a.z, a.x), cross(a.x, a.y)};
    Vec3 move = scale(tensor_apply(adjugate, sums[v].first), -1 / dot(a.x, adjugate.x));
    narrow(surface->vertices[v].inward, scale(move, 4 / GREATER(length(move), 4)));
  }
}

/* Gives each vertex and edge that stands out to one triangle; see MeshTriangle.owns. No body can reach any
 * other first, such as one within a flat face. */
static void assign_features(const Mesh *mesh, Pool *scratch) {
  Surface surface = surface_of(mesh);
  const int32_t *next = edge_rings(&surface, scratch);
  bool *owned = POOL_NEW(scratch, bool, surface.vertex_count);
  double size = length(subtract(widen(mesh_boxes(mesh)[1].upper), widen(mesh_boxes(mesh)[1].lower)));
  for (int side = 0; side < 3 * surface.triangle_count; side++) {
    int start = half_edge_start(&surface, side);
    Vec3 along = subtract(widen(surface.vertices[half_edge_end(&surface, side)].position),
                          widen(surface.vertices[start].position));
    Vec3 own = unit_normal(&surface, side / 3);
    Vec3 other =
        scale(unit_normal(&surface, next[side] / 3), half_edge_start(&surface, next[side]) == start ? -1 : 1);
    bool convex = !mesh->closed || dot(cross(own, other), along) >= 0;
    if (convex && next[side] != side && next[next[side]] == side)
      mesh_corners(mesh)[side / 3].convex_edges |= 1U << side % 3;
    bool is_feature =
        convex && dot(own, other) < (length(along) > LONG_EDGE * size ? 1 - 1e-6 : SHARP_COSINE);
    if (next[side] >= side && (is_feature || next[next[side]] != side))
      surface.triangles[side / 3].owns |= OWNS_EDGE << side % 3;
    else if (next[side] >= side && convex && dot(own, other) < 1 - 1e-6)
      surface.triangles[side / 3].owns |= OWNS_MINOR_EDGE << side % 3;
    const bool stands_out =
        (convex && dot(own, other) < 1 - 1e-10) || next[side] == side || next[next[side]] != side;
    for (int end = 0; stands_out && end < 2; end++) {
      const int corner = (side + end) % 3;
      if (!owned[surface.triangles[side / 3].corners[corner]])
        surface.triangles[side / 3].owns |= OWNS_VERTEX << corner;
      owned[surface.triangles[side / 3].corners[corner]] = true;
    }
  }
}

/* Finds a large ball inside the solid, by probing below a sample of its triangles. */
static void find_core(Mesh *mesh) {
  const Shape shape = {SHAPE_MESH, {1, 0, 0}, mesh};
  double size = length(subtract(widen(mesh_boxes(mesh)[1].upper), widen(mesh_boxes(mesh)[1].lower)));
  for (int t = 0; t < mesh->triangle_count; t += 1 + mesh->triangle_count / 24) {
    Triangle triangle = mesh_triangle(mesh, t);
    Vec3 middle = mix(mix(triangle.corners[0], triangle.corners[1], 0.5), triangle.corners[2], 1.0 / 3);
    for (int halvings = 2; halvings < 12 && ldexp(size, -halvings) > mesh->core_radius; halvings++) {
      Vec3 point = add_scaled(middle, normalised(triangle_normal(&triangle)), -ldexp(size, -halvings));
      double depth = -nearest_on_shape(&shape, point, 0).distance;
      mesh->core = depth > mesh->core_radius ? point : mesh->core;
      mesh->core_radius = GREATER(mesh->core_radius, depth);
    }
  }
}

/* Integrates a closed mesh over the tetrahedra from its centre to each triangle, and an open one over its
 * triangles. */
static Moments moments_of(const Mesh *mesh) {
  Vec3 apex = mix(widen(mesh_boxes(mesh)[1].lower), widen(mesh_boxes(mesh)[1].upper), 0.5);
  double corners = mesh->closed ? 4 : 3;
  Moments sum = {0};
  for (int t = 0; t < mesh->triangle_count; t++) {
    Triangle triangle = mesh_triangle(mesh, t);
    Vec3 normal = triangle_normal(&triangle);
    double measure = mesh->closed ? dot(normal, subtract(triangle.corners[0], apex)) / 6 : length(normal) / 2;
    Vec3 total = splat(0);
    for (int c = 0; c < 3; c++) {
      Vec3 corner = subtract(triangle.corners[c], apex);
      total = add(total, corner);
      sum.second = tensor_add_outer(sum.second, corner, corner, measure / (corners * (corners + 1)));
    }
    sum.second = tensor_add_outer(sum.second, total, total, measure / (corners * (corners + 1)));
    sum.first = add_scaled(sum.first, total, measure / corners);
    sum.volume += measure;
  }
  return moments_at(sum, pose_of(apex, quat(1, splat(0))));
}

/* The moments that moments_of counts more than once, where the mesh's solids overlap. It samples the winding
 * number on a grid. */
static Moments overlap_moments(const Mesh *mesh) {
  enum { CELLS = 40 };
  Vec3 lower = widen(mesh_boxes(mesh)[1].lower);
  Vec3 cell = scale(subtract(widen(mesh_boxes(mesh)[1].upper), lower), 1.0 / CELLS);
  Moments sum = {0};
  for (int n = 0; n < CELLS * CELLS * CELLS; n++) {
    Vec3 p = cell_centre(lower, cell, CELLS, n);
    int winding = mesh_winding(mesh, p);
    sum = moments_add_scaled(sum, point_moments(p), GREATER(winding - 1, 0) * cell.x * cell.y * cell.z);
  }
  return sum;
}

Status build_mesh_model(Surface surface, const char *name, Pool *scratch, Pool *pool, MeshModel *model,
                        Error *error) {
  bool simple = false;
  weld_surface(&surface, scratch);
  model->open_edges = clean_surface(&surface, scratch);
  if (model->open_edges == 0 && surface.triangle_count)
    TRY(orient_surface(&surface, scratch, &simple, error));
  drop_degenerate(&surface);
  if (surface.triangle_count == 0)
    return FAIL(error, BAD_INPUT, "%.400s: it has no triangle with an area, or encloses nothing", name);
  find_inward_offsets(&surface, scratch);
  Mesh *mesh = NULL;
  TRY(build_bvh(&surface, pool, &mesh, error));
  mesh->closed = model->open_edges == 0;
  mesh->simple = simple;
  assign_features(mesh, scratch);
  if (mesh->closed)
    find_core(mesh);
  model->mesh = mesh;
  model->moments = moments_add_scaled(moments_of(mesh),
                                      mesh->closed && !simple ? overlap_moments(mesh) : (Moments){0}, -1);
  return OK;
}
