/* Checks that the cloth starts free of intersections, with bodies and with itself, and that its pins hold
 * vertices. */
#include "kernels/cloth/face_collision.h"
#include "kernels/cloth/pins.h"
#include "kernels/cloth/self_collision.h"
#include "model/stages.h"

#define GRAZING 1e-4 /* of the radius: a point nearer than this to a surface is on neither side of it */

static const Entry *entry_of(const Scene *scene, int vertex) {
  return &scene->spec->cloths.items[scene->world.vbd.model.vertices[vertex].cloth].entry;
}

static Status refuse_at(const Scene *scene, int vertex, const char *what, const char *other, Error *error) {
  Vec3 at = add_scaled(subtract(scene->units.origin, scene->spec->offset),
                       scene->world.vbd.state.positions[vertex], scene->units.length);
  return FAIL_IN(error, entry_of(scene, vertex), NULL,
                 "it starts %s '%s', near [%.4g, %.4g, %.4g]; keep its vertices a 'radius' clear", what,
                 other, at.x, at.y, at.z);
}

static Triangle triangle_of(const Vec3 *points, const int32_t corners[3]) {
  return (Triangle){{points[corners[0]], points[corners[1]], points[corners[2]]}};
}

static double distance_to(const Triangle *triangle, Vec3 point) {
  return length(foot_on_triangle(triangle, triangle_normal(triangle), point).offset);
}

/* Whether the segment from `a` to `b` goes through the triangle. */
static bool segment_crosses(const Triangle *t, Vec3 a, Vec3 b) {
  Vec3 normal = triangle_normal(t);
  double first = dot(subtract(a, t->corners[0]), normal);
  double second = dot(subtract(b, t->corners[0]), normal);
  if (!(first * second < 0))
    return false;
  Vec3 point = mix(a, b, first / (first - second));
  bool inside = true;
  for (int c = 0; c < 3; c++)
    inside &= dot(cross(subtract(t->corners[(c + 1) % 3], t->corners[c]), subtract(point, t->corners[c])),
                  normal) >= 0;
  return inside;
}

static bool triangles_cross(const Triangle *a, const Triangle *b) {
  bool crossed = false;
  for (int c = 0; c < 3; c++)
    crossed |= segment_crosses(a, b->corners[c], b->corners[(c + 1) % 3]) ||
               segment_crosses(b, a->corners[c], a->corners[(c + 1) % 3]);
  return crossed;
}

static bool intersects_mesh(const Shape *shape, const Triangle *own) {
  Bounds bounds = bounds_union(bounds_around(own->corners[0], own->corners[1], 0),
                               bounds_of(own->corners[2], own->corners[2]));
  bool intersects = false;
  for (int box = 1; box && !intersects;) {
    bool near = bounds_overlap(bounds, mesh_box_bounds(shape, box));
    if (near && box >= shape->mesh->leaf_count)
      for (int t = leaf_start(shape->mesh, box); t < leaf_start(shape->mesh, box + 1); t++) {
        Triangle other = mesh_triangle(shape->mesh, t);
        for (int c = 0; c < 3; c++)
          other.corners[c] = scale(other.corners[c], shape->half.x);
        intersects |= triangles_cross(own, &other);
      }
    box = near && box < shape->mesh->leaf_count ? 2 * box : box_after(box);
  }
  return intersects;
}

/* Splits the triangle in four, recursively, until each piece has a separating plane, or one lies in the
 * primitive or is still undecided after `splits` levels. */
static bool intersects_primitive(const Shape *shape, const Vec3 corners[3], int splits) {
  ClothSimplex simplex = {
      .count = 3, .from = {corners[0], corners[1], corners[2]}, .to = {corners[0], corners[1], corners[2]}};
  if (is_clear_of_primitive(shape, &simplex, 0))
    return false;
  if (splits == 0 || nearest_on_primitive(shape, corners[0]).distance <= 0)
    return true;
  Vec3 middles[3];
  for (int c = 0; c < 3; c++)
    middles[c] = mix(corners[c], corners[(c + 1) % 3], 0.5);
  bool intersects = intersects_primitive(shape, middles, splits - 1);
  for (int c = 0; c < 3 && !intersects; c++)
    intersects =
        intersects_primitive(shape, (Vec3[]){corners[c], middles[c], middles[(c + 2) % 3]}, splits - 1);
  return intersects;
}

static Status check_part(Scene *scene, int part, Error *error) {
  World *world = &scene->world;
  const CouplingModel *coupling = &world->coupling.model;
  const Vbd vbd = vbd_of(world);
  const Shape *shape = &coupling->parts[part].shape;
  const Frame *frame = &part_frames_at(coupling_of(world), 0)[part];
  const char *body = scene->spec->bodies.items[coupling->parts[part].body].shape.entry.name;
  for (int v = 0; v < vbd.model->vertex_count; v++) {
    double radius = cloth_of(vbd, v)->radius;
    if (nearest_on_shape(shape, point_into(frame, vbd.state->positions[v]), radius).distance <
        GRAZING * radius)
      return refuse_at(scene, v, "inside or on the surface of", body, error);
  }
  for (const Membrane *membrane = vbd.model->membranes;
       membrane < vbd.model->membranes + vbd.model->triangle_count; membrane++) {
    Triangle triangle = triangle_of(vbd.state->positions, membrane->corners);
    for (int c = 0; c < 3; c++)
      triangle.corners[c] = point_into(frame, triangle.corners[c]);
    if (shape->mesh ? intersects_mesh(shape, &triangle) : intersects_primitive(shape, triangle.corners, 12))
      return refuse_at(scene, membrane->corners[0], "with its triangles crossing, or partly inside,", body,
                       error);
  }
  return OK;
}

/* Whether `own` has a vertex on `other`, or an edge through it. Vertices that they share are left out. */
static bool touches_triangle(Vbd vbd, const int32_t own[3], const int32_t other[3]) {
  Triangle triangle = triangle_of(vbd.state->positions, other);
  bool shared[3];
  for (int c = 0; c < 3; c++)
    shared[c] = own[c] == other[0] || own[c] == other[1] || own[c] == other[2];
  bool meets = false;
  for (int c = 0; c < 3; c++) {
    Vec3 point = vbd.state->positions[own[c]];
    meets |=
        !shared[c] &&
        (distance_to(&triangle, point) < GRAZING * vbd.model->vertices[own[c]].search_radius ||
         (!shared[(c + 1) % 3] && segment_crosses(&triangle, point, vbd.state->positions[own[(c + 1) % 3]])));
  }
  return meets;
}

static Status check_self_crossing(Scene *scene, Pool *scratch, Error *error) {
  VbdScratch own_scratch = {0};
  Vbd vbd = vbd_of(&scene->world);
  vbd.scratch = &own_scratch;
  POOL_TRY(vbd.scratch->boxes, scratch, 2 * vbd.model->leaf_count + vbd.model->triangle_count, error);
  refit_bvh(vbd, splat(0));
  const BoxTree tree = triangle_tree(vbd);
  for (int own = 0; own < vbd.model->triangle_count; own++)
    for (TreeWalk walk = walk_after(tree, own); next_item(tree, item_boxes(tree)[own], own, &walk);) {
      const int32_t *first = vbd.model->membranes[own].corners;
      const int32_t *second = vbd.model->membranes[walk.at].corners;
      if (tests_between(vbd.model->membranes[own], vbd.model->membranes[walk.at]) &&
          (touches_triangle(vbd, first, second) || touches_triangle(vbd, second, first)))
        return refuse_at(scene, second[0],
                         cloth_of(vbd, first[0]) == cloth_of(vbd, second[0]) ? "crossing itself, in"
                                                                             : "crossing",
                         entry_of(scene, first[0])->name, error);
    }
  return OK;
}

/* Only pins that hold from the start can be checked here; the kernels check later ones as they attach. */
static Status check_pins(Scene *scene, Error *error) {
  const Vbd vbd = vbd_of(&scene->world);
  for (int p = 0, first = 0; p < vbd.model->pin_count; p++) {
    const Pin *pin = &vbd.model->pins[p];
    first = pin->cloth == vbd.model->pins[first].cloth ? first : p;
    bool has_vertex = pin->from > 0;
    for (int v = 0; v < vbd.model->vertex_count && !has_vertex; v++)
      has_vertex = pin_covers(vbd, pin, v);
    if (!has_vertex)
      return FAIL_IN(error, &scene->spec->cloths.items[pin->cloth].pins.items[p - first].entry, NULL,
                     "the pin takes no vertex; widen its box, which is in job coordinates");
  }
  return OK;
}

Status check_cloth_start(Scene *scene, Error *error) {
  const CouplingModel *coupling = &scene->world.coupling.model;
  const VbdModel *vbd = &scene->world.vbd.model;
  if (!vbd->cloth_count)
    return OK;
  TRY(check_pins(scene, error));
  for (int part = 0; part < coupling->part_count; part++)
    if (body_is_present(&coupling->bodies[coupling->parts[part].body], 0))
      TRY(check_part(scene, part, error));
  if (vbd->cloth_count == 1 && !scene->spec->cloths.items[0].file)
    return OK; /* one flat sheet cannot cross itself */
  Pool scratch = {0};
  Status status = check_self_crossing(scene, &scratch, error);
  pool_release(&scratch);
  return status;
}
