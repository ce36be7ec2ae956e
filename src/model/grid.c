/* Chooses the bounds of the MPM grid. It is sparse, so a generous default costs no memory. */
#include "model/motion_bounds.h"
#include "model/saved_bed.h"
#include "model/solid.h"
#include "model/stages.h"

/* In metres, without the offset. */
static Bounds shape_bounds(const Scene *scene, const ShapeSpec *shape, Solid solid) {
  Bounds bounds = solid_bounds(solid, pose_of(splat(0), quat_of_angles(shape->rotation)));
  return bounds_of(add_scaled(shape->position, bounds.lower, scene->units.length),
                   add_scaled(shape->position, bounds.upper, scene->units.length));
}

/* How far a grain may be carried, thrown or slide down a slope, in metres along each axis. */
static Vec3 range_of_motion(const Scene *scene) {
  Vec3 gravity = gravity_of(scene->spec);
  MotionBounds peak = motion_bounds(scene);
  double time = scene->spec->duration;
  Vec3 acceleration = add(vec3(fabs(gravity.x), fabs(gravity.y), 0), splat(peak.acceleration));
  return add_scaled(splat(peak.speed * time), acceleration, time * time / 2);
}

/* Extends the bounds over a drive table, since grains can be carried along all of it. */
static Bounds with_table(const DriveSpec *drive, Bounds bounds) {
  const Series *table = &drive->poses;
  if (!table->count)
    return bounds;
  for (const double *row = table->values; row < table->values + (size_t)table->count * table->width;
       row += table->width)
    bounds = bounds_union(bounds, bounds_of(vec3(row[1], row[2], row[3]), vec3(row[1], row[2], row[3])));
  return bounds;
}

/* The first fill's lower corner. But saved grains are in balance only on the nodes that they had. */
static Vec3 anchor_node(const Scene *scene) {
  const Spec *spec = scene->spec;
  for (const FillSpec *fill = spec->fills.items; fill < spec->fills.items + spec->fills.count; fill++)
    if (fill->saved.bed)
      return add(fill->shape.position, node_under(fill->saved.bed));
  return shape_bounds(scene, &spec->fills.items[0].shape, scene->fills[0].solid).lower;
}

static Vec3 either(Vec3 conditions, Vec3 a, Vec3 b) {
  return vec3(conditions.x > 0 ? a.x : b.x, conditions.y > 0 ? a.y : b.y, conditions.z > 0 ? a.z : b.z);
}

/* The cells that hold the centres of the grains that fill these bounds, on a grid with a node at `node`. */
static Bounds whole_cells(Bounds bounds, Vec3 node, double voxel) {
  const Vec3 lower = add(scale(subtract(bounds.lower, node), 1 / voxel), splat(GRAIN_RADIUS));
  const Vec3 upper = add(scale(subtract(bounds.upper, node), 1 / voxel), splat(-GRAIN_RADIUS));
  return bounds_of(add_scaled(node, vec3(floor(lower.x), floor(lower.y), floor(lower.z)), voxel),
                   add_scaled(node, vec3(ceil(upper.x), ceil(upper.y), ceil(upper.z)), voxel));
}

/* Up to a power of two of voxels, so that worlds with like speeds have one grid, and can settle as one. */
static double rounded_pad(double pad, double voxel) {
  return ldexp(voxel, ilogb(0.999 * LESSER(pad / voxel, MAX_EXTENT / 8.0)) + 1);
}

/* The default grid, in metres. Along a periodic axis it just holds the fills. */
static Bounds default_bounds(const Scene *scene) {
  const Spec *spec = scene->spec;
  double voxel = scene->units.length;
  Vec3 corner = anchor_node(scene);
  Bounds all = empty_bounds();
  for (int f = 0; f < spec->fills.count; f++)
    all = bounds_union(all, shape_bounds(scene, &spec->fills.items[f].shape, scene->fills[f].solid));
  const Bounds fills = spec->fills.items[0].saved.bed ? whole_cells(all, corner, voxel) : all;
  double size = bounds_size(all);
  Vec3 pad = add(range_of_motion(scene), splat(GREATER(4 * size, 128 * voxel)));
  for (int b = 0; b < spec->bodies.count; b++) {
    const ShapeSpec *shape = &spec->bodies.items[b].shape;
    Vec3 under = vec3(corner.x, corner.y, shape->position.z);
    all = bounds_union(with_table(&spec->bodies.items[b].drive, all),
                       bounds_of(under, under)); /* grains can fall to any body */
  }
  for (const ClothSpec *cloth = spec->cloths.items; cloth < spec->cloths.items + spec->cloths.count;
       cloth++) {
    all = bounds_union(all, bounds_of(cloth->position, cloth->position));
    pad = add(pad, splat(length(cloth->velocity) * spec->duration));
  }
  pad = vec3(rounded_pad(pad.x, voxel), rounded_pad(pad.y, voxel), rounded_pad(pad.z, voxel));
  Vec3 cells = scale(subtract(corner, subtract(all.lower, pad)), 1 / (TILE_X * voxel));
  cells = scale(vec3(floor(cells.x + 0.987), floor(cells.y + 0.987), floor(cells.z + 0.987)), TILE_X);
  const Vec3 wraps =
      vec3(wraps_along(&spec->grid, 0), wraps_along(&spec->grid, 1), wraps_along(&spec->grid, 2));
  return bounds_of(either(wraps, fills.lower, add_scaled(corner, cells, -voxel)),
                   either(wraps, fills.upper, add(all.upper, pad)));
}

/* Refuses a mesh that is far larger than `room`, in metres: it is usually in millimetres. The limit is looser
 * if the job gives its scale. */
static Status check_meshes(Solid solid, double voxel, double room, Error *error) {
  for (const Piece *piece = solid.pieces.items; piece < solid.pieces.items + solid.pieces.count; piece++) {
    const Entry *entry = &piece->spec->entry;
    double size = piece->spec->kind == SHAPE_MESH
                      ? voxel * bounds_size(solid_bounds(piece_of(solid, piece), identity_pose()))
                      : 0;
    if (size > (has_key(entry, "scale") ? 100 : 10) * room)
      return FAIL_IN(
          error, entry, "file",
          "the mesh is %.3g m across and the grid %.3g m; set its 'scale', to 0.001 for millimetres", size,
          room);
  }
  return OK;
}

static Status check_scales(const Scene *scene, Bounds grid, Error *error) {
  const Spec *spec = scene->spec;
  double voxel = scene->units.length;
  double room = bounds_size(grid);
  for (int f = 0; f < spec->fills.count; f++)
    TRY(check_meshes(scene->fills[f].solid, voxel, room, error));
  if (isnan(length(spec->grid.min) + length(spec->grid.max))) { /* the default is far larger than the scene */
    double largest = 32 * voxel;
    for (int f = 0; f < spec->fills.count; f++)
      largest = fmax(largest, 4 * voxel * bounds_size(solid_bounds(scene->fills[f].solid, identity_pose())));
    room = fmin(room, largest);
  }
  for (int b = 0; b < spec->bodies.count; b++)
    TRY(check_meshes(scene->bodies[b].solid, voxel, room, error));
  for (int r = 0; r < spec->regions.count; r++)
    TRY(check_meshes(scene->regions[r], voxel, room, error));
  return OK;
}

/* Without grains only the origin matters, and only for rounding. It lies at the cloths, if there are any,
 * since their frames are stored in float32. */
static void plan_without_grains(Scene *scene) {
  const Spec *spec = scene->spec;
  Bounds all = empty_bounds();
  for (const BodySpec *body = spec->bodies.items; body < spec->bodies.items + spec->bodies.count; body++)
    all = bounds_union(all, bounds_of(body->shape.position, body->shape.position));
  if (spec->cloths.count)
    all = empty_bounds();
  for (const ClothSpec *cloth = spec->cloths.items; cloth < spec->cloths.items + spec->cloths.count; cloth++)
    all = bounds_union(all, bounds_of(cloth->position, cloth->position));
  scene->units.origin = add(all.lower, spec->offset);
  scene->world.mpm.model.extent = grid_point(scene, all.upper);
}

Status plan_grid(Scene *scene, Error *error) {
  MpmModel *mpm = &scene->world.mpm.model;
  const GridSpec *grid = &scene->spec->grid;
  if (mpm->fill_count == 0) {
    plan_without_grains(scene);
    return plan_periods(scene, error);
  }
  Bounds defaults = default_bounds(scene);
  Bounds bounds = bounds_of(given_or(grid->min, defaults.lower), given_or(grid->max, defaults.upper));
  scene->units.origin = add(bounds.lower, scene->spec->offset);
  mpm->extent = grid_point(scene, bounds.upper);
  for (int axis = 0; axis < 3; axis++) {
    double cells = component(mpm->extent, axis);
    if (cells <= 0)
      return FAIL_IN(error, &grid->entry, "max", "%c is %g, which is not above the grid's min, %g",
                     'x' + axis, component(bounds.upper, axis), component(bounds.lower, axis));
    if (cells > MAX_EXTENT)
      return FAIL_IN(error, &grid->entry, NULL,
                     "%.3g voxels along %c is over the limit of %d; enlarge the voxel or shrink the grid",
                     cells, 'x' + axis, MAX_EXTENT);
  }
  TRY(plan_periods(scene, error));
  return check_scales(scene, bounds, error);
}
