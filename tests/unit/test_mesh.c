/* The searches of a mesh's BVH, against trying every triangle. */
#include "check.h"
#include "model/mesh/model.h"

enum { RINGS = 7, SECTORS = 12, VERTICES = 2 + RINGS * SECTORS, TRIANGLES = 2 * RINGS * SECTORS };

/* The poles come last. */
static int vertex_at(int ring, int sector) {
  return ring < 0 ? VERTICES - 2 : ring == RINGS ? VERTICES - 1 : ring * SECTORS + sector % SECTORS;
}

/* A globe whose vertices have random radii, so it has spikes, clefts and slivers, but does not cross itself.
 */
static Shape rugged_globe(uint64_t *seed, double least_radius, Pool *pool) {
  Surface surface = {POOL_NEW(pool, MeshVertex, VERTICES), POOL_NEW(pool, MeshTriangle, TRIANGLES), VERTICES,
                     0};
  for (int ring = -1; ring <= RINGS; ring++)
    for (int sector = 0; sector < SECTORS; sector++) {
      const SinCos down = sincos_degrees(180.0 * (ring + 1) / (RINGS + 1));
      const SinCos round = sincos_degrees(360.0 * sector / SECTORS);
      narrow(surface.vertices[vertex_at(ring, sector)].position,
             scale(vec3(down.sine * round.cosine, down.sine * round.sine / 4, down.cosine),
                   uniform(seed, least_radius, 1)));
      for (int side = -1; side <= 1 && ring >= 0 && ring < RINGS; side += 2)
        surface.triangles[surface.triangle_count++] =
            (MeshTriangle){{vertex_at(ring, sector), vertex_at(ring, sector + 1),
                            vertex_at(ring + side, sector + (side > 0))},
                           0};
    }
  MeshModel model;
  Error error;
  assert_int_equal(build_mesh_model(surface, "globe", pool, pool, &model, &error), OK);
  assert_true(model.mesh->closed && model.mesh->simple);
  return (Shape){SHAPE_MESH, {1, 0, 0}, model.mesh};
}

/* From the nearest point of the triangle's three sides, or of its plane if that lies within them. */
static Vec3 offset_from(Triangle t, Vec3 p) {
  const Vec3 normal = normalised(triangle_normal(&t));
  Vec3 least = splat(INFINITY);
  bool is_over = true;
  for (int c = 0; c < 3; c++) {
    const Vec3 edge = subtract(t.corners[(c + 1) % 3], t.corners[c]);
    const Vec3 from = subtract(p, t.corners[c]);
    const Vec3 offset = add_scaled(from, edge, -clamp(dot(from, edge) / dot(edge, edge), 0, 1));
    least = length(offset) < length(least) ? offset : least;
    is_over &= dot(cross(edge, from), normal) > 0;
  }
  return is_over ? scale(normal, dot(subtract(p, t.corners[0]), normal)) : least;
}

/* The distance of the nearest triangle that none of the first `known` facets occludes. */
static double least_distance(const Mesh *mesh, Vec3 p, const Facets *facets, int known) {
  double least = INFINITY;
  for (int t = 0; t < mesh->triangle_count; t++) {
    const Nearest found = nearest_on_ball(offset_from(mesh_triangle(mesh, t), p), 0);
    bool is_seen = true;
    for (int f = 0; f < known; f++)
      is_seen &= !occludes(facets->items[f], found);
    least = is_seen ? fmin(least, found.distance) : least;
  }
  return least;
}

TEST(the_distance_and_its_sign_are_exact) {
  uint64_t seed = 1;
  int inside = 0;
  for (int globe = 0; globe < 20; globe++) {
    Pool pool = {0};
    const Shape shape = rugged_globe(&seed, 0.05 * (globe + 1), &pool);
    for (int i = 0; i < 500; i++) {
      Vec3 p = uniform_vector(&seed, 1);
      p.y /= 3;
      const double reach = uniform(&seed, 0, 0.5);
      const bool is_inside = mesh_winding(shape.mesh, p) > 0;
      const double distance = least_distance(shape.mesh, p, NULL, 0);
      const double exact = is_inside ? -distance : fmin(distance, reach);
      assert_near(nearest_on_shape(&shape, p, reach).distance, exact, 1e-8);
      assert_near(mesh_facets(&shape, p, reach, reach / 2).items[0].distance, exact, 1e-8);
      inside += is_inside;
    }
    pool_release(&pool);
  }
  assert_true(inside > 1000);
}

TEST(each_further_face_is_the_nearest_that_is_not_occluded) {
  uint64_t seed = 2;
  const double reach = 0.3;
  int corners = 0;
  Pool pool = {0};
  const Shape shape = rugged_globe(&seed, 0.3, &pool);
  for (int i = 0; i < 5000; i++) {
    const Vec3 p = uniform_vector(&seed, 0.7);
    const Nearest nearest = nearest_on_shape(&shape, p, reach);
    if (nearest.distance <= 0 || nearest.distance >= reach)
      continue;
    const Facets faces = mesh_faces_near(&shape, p, nearest, reach);
    for (int f = 1; f < MAX_FACETS && f <= faces.count; f++)
      assert_near(f < faces.count ? faces.items[f].distance : reach,
                  fmin(least_distance(shape.mesh, p, &faces, f), reach), 1e-8);
    corners += faces.count == MAX_FACETS;
  }
  assert_true(corners > 100);
  pool_release(&pool);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_distance_and_its_sign_are_exact),
                                     cmocka_unit_test(each_further_face_is_the_nearest_that_is_not_occluded)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
