#include "model/free_space.h"

#include "model/mesh/model.h"
#include "model/solid.h"

#define ON_SURFACE 1e-5 /* voxels: a point this near a shape counts as inside it */
#define SEAM 1e-3       /* voxels: parts this near each other are joined */
#define FURTHEST_FIT 1  /* voxels that a site may move */

enum { BISECTIONS = 50, SURFACE_PUSHES = 8, BODY_PUSHES = 64 };

/* A body's terrain is its mesh, which is searched only near its surface. `point` is in the part's frame. */
static Nearest nearest_on_terrain(const PlacedShape *placed, Vec3 point, double reach, bool is_bound) {
  const Shape *shape = &placed->part->shape;
  const Bounds box = heightfield_bounds(placed->terrain);
  const Vec3 origin = shape->mesh ? splat(0) : mix(box.lower, box.upper, 0.5);
  Nearest nearest = nearest_on_heightfield(placed->terrain, add_scaled(origin, point, placed->voxel),
                                           is_bound || shape->mesh);
  nearest.distance /= placed->voxel;
  const bool needs_mesh = shape->mesh && !is_bound && fabs(nearest.distance) < reach;
  return needs_mesh ? nearest_on_shape(shape, point, reach) : nearest;
}

/* With `is_bound`, only the sign need be right, and the distance may be nearer to zero than it should. */
OUTLINE Nearest query_placed(const PlacedShape *placed, Vec3 point, double reach, bool is_bound) {
  const Vec3 own = point_into(&placed->frame, point);
  Nearest nearest = placed->terrain ? nearest_on_terrain(placed, own, reach, is_bound)
                                    : nearest_on_shape(&placed->part->shape, own, reach);
  return nearest_of(nearest.distance, direction_out_of(&placed->frame, nearest.normal));
}

Nearest nearest_on_placed(const PlacedShape *placed, Vec3 point, double reach) {
  return query_placed(placed, point, reach, false);
}

static double bound_among(PlacedShapes shapes, Vec3 point, double reach) {
  double least = reach;
  for (const PlacedShape *placed = shapes.items; placed < shapes.items + shapes.count; placed++)
    least = fmin(least, query_placed(placed, point, reach, true).distance);
  return least;
}

static Nearest nearest_among(PlacedShapes shapes, Vec3 point, double reach) {
  Nearest least = nearest_of(reach, unit_axis(2));
  for (const PlacedShape *placed = shapes.items; placed < shapes.items + shapes.count; placed++) {
    Nearest nearest = nearest_on_placed(placed, point, reach);
    least = nearest.distance < least.distance ? nearest : least;
  }
  return least;
}

/* `pose` is the solid's, in the fill's frame. */
static void place_solid(Solid solid, Pose pose, double voxel, Pool *pool, PlacedShapes *list) {
  for (const Piece *piece = solid.pieces.items; piece < solid.pieces.items + solid.pieces.count; piece++)
    for (const Part *part = solid.items + piece->first; part < solid.items + piece->first + piece->count;
         part++) {
      list->items = pool_extend(pool, list->items, (size_t)list->count, sizeof *list->items);
      list->items[list->count++] =
          (PlacedShape){part, frame_of(pose_compose(pose, part->pose)),
                        piece->spec->kind == SHAPE_HEIGHTFIELD ? &piece->spec->heightfield : NULL, voxel};
    }
}

/* Whether a convex shape holds the room's section at `depth` under its face with that outward normal. */
static bool holds_section(const PlacedShape *placed, Bounds room, Vec3 outward, double depth) {
  Vec3 middle = mix(room.lower, room.upper, 0.5);
  for (int corner = 0; corner < 8; corner++) {
    Vec3 arm = box_corner(subtract(room.upper, middle), corner);
    if (dot(arm, outward) > 0 &&
        nearest_on_placed(placed, add_scaled(add(middle, arm), outward, -depth), 1).distance > ON_SURFACE)
      return false;
  }
  return true;
}

/* Moves in each face of the room that lies wholly in one of the shapes, as a bed's does in a floor. */
static void trim_room(PlacedShapes shapes, Bounds *room) {
  for (const PlacedShape *placed = shapes.items; placed < shapes.items + shapes.count; placed++)
    for (int face = 0; face < 6 && !placed->part->shape.mesh && !placed->terrain; face++) {
      Vec3 outward = scale(unit_axis(face / 2), face % 2 ? 1 : -1);
      double held = FIT_SLACK;
      double clear = component(subtract(room->upper, room->lower), face / 2);
      if (clear <= held || !holds_section(placed, *room, outward, 0) ||
          !holds_section(placed, *room, outward, held))
        continue;
      for (int i = 0; i < BISECTIONS; i++) {
        double depth = (held + clear) / 2;
        *(holds_section(placed, *room, outward, depth) ? &held : &clear) = depth;
      }
      Vec3 *moved = face % 2 ? &room->upper : &room->lower;
      *moved = add_scaled(*moved, outward, ON_SURFACE - held);
    }
}

/* How far a shape extends along a unit direction. */
static double placed_extent(const PlacedShape *placed, Vec3 direction) {
  Part part = {placed->part->shape, identity_pose()};
  Vec3 own = direction_into(&placed->frame, direction);
  bool faces_plane = part.shape.kind == SHAPE_PLANE && own.z > 0 && fabs(own.x) + fabs(own.y) < 1e-12;
  return dot(placed->frame.origin, direction) + (faces_plane ? 0 : solid_extent((Solid){&part, 1}, own));
}

/* The separating axis test, on the axes of the room and of the shape: whether they are `gap` apart. */
static bool is_apart(const PlacedShape *placed, Bounds room, double gap) {
  const Frame *frame = &placed->frame;
  const Vec3 axes[] = {frame->z, frame->x, frame->y, unit_axis(0), unit_axis(1), unit_axis(2)};
  Vec3 middle = mix(room.lower, room.upper, 0.5);
  Shape box = {SHAPE_BOX, subtract(room.upper, middle)};
  for (int i = 0; i < 2 * COUNT_OF(axes); i++) {
    Vec3 direction = scale(axes[i / 2], i % 2 ? -1 : 1);
    if (dot(middle, direction) - primitive_extent(&box, direction) - placed_extent(placed, direction) >= gap)
      return true;
  }
  return false;
}

static void drop_distant(PlacedShapes *shapes, Bounds room, double gap) {
  int kept = 0;
  for (int i = 0; i < shapes->count; i++)
    if (!is_apart(&shapes->items[i], room, gap))
      shapes->items[kept++] = shapes->items[i];
  shapes->count = kept;
}

/* Whether fill `a` takes its space before `b`, which enters with it. A saved fill comes after all others,
 * since it has no shape for them to give way to. */
static bool comes_before(const FillSpec *fills, int a, int b) {
  return fills[a].from == fills[b].from && !is_poured(&fills[a]) && !is_poured(&fills[b]) &&
         !fills[a].saved.bed && (a < b || fills[b].saved.bed);
}

/* Places a body, and its images along the periodic axes that may reach the fill. */
static void place_images(const Scene *scene, const BodySetup *body, Pool *pool, FillSetup *fill) {
  const CouplingModel *coupling = &scene->world.coupling.model;
  const Bounds bounds = solid_bounds(body->solid, body->pose);
  const Vec3 middle = mix(bounds.lower, bounds.upper, 0.5);
  const Vec3 shift =
      solid_is_finite(body->solid) ? subtract(image_in_grid(coupling, middle), middle) : splat(0);
  for (int image = 0; image < 27; image++) {
    Pose pose = pose_of(add(body->pose.position, shift), body->pose.orientation);
    bool exists = true;
    for (int axis = 0, digits = image; axis < 3; axis++, digits /= 3) {
      pose.position = add_scaled(pose.position, unit_axis(axis), (digits % 3 - 1) * coupling->periods[axis]);
      exists &= digits % 3 == 1 || coupling->periods[axis];
    }
    if (exists)
      place_solid(body->solid, relative_pose(fill->pose, pose), scene->units.length, pool, &fill->bodies);
  }
}

/* A cloth takes the room that an open mesh of its thickness would. */
static Status place_cloth(const Scene *scene, int c, Pool *pool, FillSetup *fill, Error *error) {
  const ClothSpec *spec = &scene->spec->cloths.items[c];
  const double voxel = scene->units.length;
  Part *part = POOL_NEW(pool, Part, 1);
  Mesh *mesh = NULL;
  TRY(build_bvh(&scene->cloths[c].surface, pool, &mesh, error));
  part->shape = (Shape){SHAPE_MESH, {cloth_unit(spec) / voxel, spec->radius / voxel, 0}, mesh};
  const Pose pose = pose_of(grid_point(scene, spec->position), quat_of_angles(spec->rotation));
  PlacedShapes *list = &fill->bodies;
  list->items = pool_extend(pool, list->items, (size_t)list->count, sizeof *list->items);
  list->items[list->count++] = fill->cloths.items[fill->cloths.count++] =
      (PlacedShape){part, frame_of(relative_pose(fill->pose, pose)), NULL, voxel};
  return OK;
}

Status plan_free_space(Scene *scene, int f, Pool *pool, Error *error) {
  FillSetup *fill = &scene->fills[f];
  const double voxel = scene->units.length;
  if (scene->spec->fills.items[f].shape.kind != SHAPE_BOX)
    place_solid(fill->solid, identity_pose(), voxel, pool, &fill->own);
  for (int e = 0; e < scene->spec->fills.count; e++)
    if (comes_before(scene->spec->fills.items, e, f))
      place_solid(scene->fills[e].solid, relative_pose(fill->pose, scene->fills[e].pose), voxel, pool,
                  &fill->earlier);
  for (int b = 0; b < scene->world.coupling.model.body_count; b++) {
    if (gives_way_to(scene, f, b))
      place_images(scene, &scene->bodies[b], pool, fill);
  }
  fill->cloths = (PlacedShapes){POOL_NEW(pool, PlacedShape, scene->spec->cloths.count), 0};
  for (int c = 0; c < scene->spec->cloths.count && !enters_later(&scene->spec->fills.items[f]); c++)
    TRY(place_cloth(scene, c, pool, fill, error));
  fill->room = solid_bounds(fill->solid, identity_pose());
  if (scene->spec->fills.items[f].saved.bed) /* it has no lattice */
    return OK;
  for (int pass = 0; pass < 3; pass++) { /* trimming one face may bring another within a shape */
    trim_room(fill->bodies, &fill->room);
    trim_room(fill->earlier, &fill->room);
  }
  if (fill->own.count == 0) /* rings ignore the room, so they must see what trimmed it */
    drop_distant(&fill->earlier, fill->room, -FIT_SLACK);
  /* A shape that only touches a box cannot matter, unless grains stand out of the box or move in it. */
  bool is_thin =
      largest_component(subtract(fill->room.lower, fill->room.upper)) > FIT_SLACK - 2 * GRAIN_RADIUS;
  bool is_plain = !is_thin && fill->own.count + fill->earlier.count == 0;
  for (int i = 0; is_plain && i < fill->bodies.count; i++)
    is_plain = is_apart(&fill->bodies.items[i], fill->room, -FIT_SLACK);
  drop_distant(&fill->bodies, fill->room, is_plain ? -FIT_SLACK : FURTHEST_FIT + GRAIN_RADIUS);
  return OK;
}

double obstacle_distance(const FillSetup *fill, Vec3 point, double reach) {
  return fmin(nearest_among(fill->earlier, point, reach).distance,
              nearest_among(fill->bodies, point, reach).distance);
}

double free_depth(const FillSetup *fill, Vec3 point, double reach) {
  double depth = fill->own.count ? -bound_among(fill->own, point, reach) : reach;
  depth =
      fmin(depth, fmin(bound_among(fill->earlier, point, reach), bound_among(fill->bodies, point, reach)));
  return clamp(depth, -reach, reach);
}

/* Whether the fill's solid ends at that surface, as seen from the point. */
static bool is_exposed(const FillSetup *fill, Vec3 point, Nearest surface) {
  return nearest_among(fill->own, add_scaled(point, surface.normal, SEAM - surface.distance), 1).distance > 0;
}

/* The signed distance of a union is exact only outside it. So where the nearest face is hidden, the surface
 * is sought from points around. */
static Nearest nearest_on_union(const FillSetup *fill, Vec3 point, double reach) {
  Nearest nearest = nearest_among(fill->own, point, reach);
  if (fill->own.count == 1 || nearest.distance > SEAM || is_exposed(fill, point, nearest))
    return nearest;
  nearest.distance = -reach;
  for (int face = 0; face < 6; face++) {
    Vec3 arm = scale(unit_axis(face / 2), face % 2 ? reach : -reach);
    Nearest seen = nearest_among(fill->own, add(point, arm), 2 * reach);
    if (seen.distance <= SEAM)
      continue;
    seen.distance -= dot(arm, seen.normal);
    if (seen.distance > nearest.distance && seen.distance < SEAM && is_exposed(fill, point, seen))
      nearest = seen;
  }
  return nearest;
}

Nearest nearest_boundary(const FillSetup *fill, Vec3 point, double reach) {
  Nearest least = nearest_among(fill->bodies, point, reach);
  Nearest earlier = nearest_among(fill->earlier, point, reach);
  least = earlier.distance < least.distance ? earlier : least;
  if (fill->own.count == 0)
    return least;
  Nearest own = nearest_on_union(fill, point, reach);
  return -own.distance < least.distance ? nearest_of(-own.distance, scale(own.normal, -1)) : least;
}

/* Moves a grain that overlaps the surface until it only touches it. Returns whether it did overlap. */
static bool push_off(Nearest surface, Vec3 *site) {
  if (surface.distance >= GRAIN_RADIUS - FIT_SLACK)
    return false;
  *site = add_scaled(*site, surface.normal, GRAIN_RADIUS - surface.distance);
  return true;
}

/* The room's nearest face, as nearest_boundary gives a surface. */
static Nearest nearest_face(Bounds room, Vec3 point) {
  Vec3 middle = mix(room.lower, room.upper, 0.5);
  Vec3 half = greater_components(subtract(room.upper, middle), splat(GRAIN_RADIUS));
  Nearest nearest = nearest_on_box(subtract(point, middle), half);
  return nearest_of(-nearest.distance, scale(nearest.normal, -1));
}

/* Alternating projections: off every surface, and then, if they conflict, off the bodies alone. */
bool fit_grain(const FillSetup *fill, Vec3 *site) {
  const Vec3 start = *site;
  Vec3 before = start;
  for (int push = 0; push < SURFACE_PUSHES; push++) {
    before = *site;
    if (!push_off(nearest_boundary(fill, *site, FURTHEST_FIT), site) &&
        !push_off(nearest_face(fill->room, *site), site))
      return length(subtract(*site, start)) <= FURTHEST_FIT;
  }
  *site = mix(before, *site, 0.5);
  for (int push = 0; push < BODY_PUSHES && length(subtract(*site, start)) <= FURTHEST_FIT; push++)
    if (!push_off(nearest_among(fill->bodies, *site, FURTHEST_FIT), site))
      return free_depth(fill, *site, FURTHEST_FIT) > -GRAIN_RADIUS;
  return false;
}
