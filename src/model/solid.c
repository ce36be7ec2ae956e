#include "model/solid.h"

#include "kernels/mpm/broad_phase.h"
#include "model/mass.h"
#include "model/mesh/model.h"

typedef struct {
  double voxel;
  Pool *pool;
  Solid *solid;
  Error *error;
  bool is_region;
} Builder;

/* See Part.core. */
static double core_of(const Shape *shape) {
  Vec3 half = shape->half;
  double core = half.x;
  if (shape->kind == SHAPE_BOX || shape->kind == SHAPE_CYLINDER)
    core = LESSER(half.x, LESSER(half.y, half.z));
  else if (shape->kind == SHAPE_CONE || shape->kind == SHAPE_MESH)
    core = 0;
  return shape->kind != SHAPE_PLANE && core < THICKEST_WALL / 2 ? core : INFINITY;
}

static void add_part(const Builder *builder, Shape shape, Pose pose) {
  Solid *solid = builder->solid;
  Part part = {shape, identity_pose(), .core = (float)core_of(&shape), .radius = INFINITY};
  if (shape.kind != SHAPE_PLANE) {
    Bounds bounds = solid_bounds((Solid){&part, 1}, identity_pose());
    part.middle = mix(bounds.lower, bounds.upper, 0.5);
    part.radius = length(subtract(bounds.upper, part.middle));
  }
  part.pose = pose_of(scale(pose.position, 1 / builder->voxel), pose.orientation);
  solid->items = pool_extend(builder->pool, solid->items, (size_t)solid->count, sizeof(Part));
  solid->items[solid->count++] = part;
}

/* This and the other add_ functions give moments in the shape's own frame. */
static Moments add_primitive(const Builder *builder, ShapeKind kind, Vec3 half, Pose pose) {
  Shape shape = {kind, scale(half, 1 / builder->voxel)};
  add_part(builder, shape, pose);
  return primitive_moments(&shape);
}

static Moments slab_moments(const Builder *builder, Vec3 lower, Vec3 upper) {
  Shape shape = {SHAPE_BOX, scale(subtract(upper, lower), 0.5 / builder->voxel)};
  return moments_at(primitive_moments(&shape),
                    pose_of(scale(add(lower, upper), 0.5 / builder->voxel), quat(1, splat(0))));
}

static void add_slab(const Builder *builder, Pose pose, Vec3 lower, Vec3 upper) {
  pose.position = pose_apply(pose, scale(add(lower, upper), 0.5));
  add_primitive(builder, SHAPE_BOX, scale(subtract(upper, lower), 0.5), pose);
}

/* Floor and walls overlap, so that no grain meets an edge where two of them join. A region is the inside. */
static Moments add_open_box(const Builder *builder, const ShapeSpec *spec, Pose pose) {
  Vec3 inner = vec3(spec->size.x / 2, spec->size.y / 2, spec->size.z);
  if (builder->is_region) {
    add_slab(builder, pose, vec3(-inner.x, -inner.y, 0), inner);
    return slab_moments(builder, vec3(-inner.x, -inner.y, 0), inner);
  }
  Vec3 upper = add(inner, vec3(spec->wall, spec->wall, 0));
  Vec3 lower = vec3(-upper.x, -upper.y, isnan(spec->floor) ? -spec->wall : -spec->floor);
  add_slab(builder, pose, lower, vec3(upper.x, upper.y, 0));
  add_slab(builder, pose, lower, vec3(-inner.x, upper.y, upper.z));
  add_slab(builder, pose, lower, vec3(upper.x, -inner.y, upper.z));
  add_slab(builder, pose, vec3(inner.x, lower.y, lower.z), upper);
  add_slab(builder, pose, vec3(lower.x, inner.y, lower.z), upper);
  return moments_add_scaled(slab_moments(builder, lower, upper),
                            slab_moments(builder, vec3(-inner.x, -inner.y, 0), inner), -1);
}

static Status add_mesh(const Builder *builder, const ShapeSpec *spec, Pose pose, Moments *moments) {
  Error *error = builder->error;
  const MeshModel *model = spec->mesh;
  if (model->open_edges && isnan(spec->thickness))
    return FAIL_IN(error, &spec->entry, "file",
                   "%.200s is an open surface, with %d open edges; give it a 'thickness'", spec->file,
                   model->open_edges);
  if (!model->open_edges && !isnan(spec->thickness))
    return FAIL_IN(error, &spec->entry, "thickness",
                   "%.200s is closed, and only an open surface takes a thickness", spec->file);
  double size = spec->scale / builder->voxel;
  double thickness = model->open_edges ? spec->thickness / builder->voxel : 0;
  add_part(builder, (Shape){SHAPE_MESH, {size, thickness / 2, 0}, model->mesh}, pose);
  Moments own = model->moments;
  double k = size * size * (model->open_edges ? thickness : size);
  *moments = (Moments){k * own.volume, scale(own.first, k * size),
                       tensor_add_scaled(diagonal_tensor(splat(k * own.volume * thickness * thickness / 12)),
                                         own.second, k * size * size)};
  return OK;
}

/* A fill's has no mesh. It is its bounding box here, and free_space.c cuts that. */
static Status add_heightfield(const Builder *builder, const ShapeSpec *spec, Pose pose, Moments *moments) {
  const Bounds bounds = heightfield_bounds(&spec->heightfield);
  if (!spec->mesh) {
    add_slab(builder, pose, bounds.lower, bounds.upper);
    return OK;
  }
  TRY(add_mesh(builder, spec, pose, moments));
  if (!is_thin_or_steep(&spec->heightfield, THICKEST_WALL * builder->voxel))
    builder->solid->items[builder->solid->count - 1].core = INFINITY;
  return OK;
}

static Status add_shape(const Builder *builder, const ShapeSpec *spec, Pose pose) {
  Solid *solid = builder->solid;
  Piece piece = {spec, solid->count};
  switch (spec->kind) {
  case UNCHOSEN: return OK;
  case SHAPE_PLANE: add_primitive(builder, SHAPE_PLANE, splat(0), pose); break;
  case SHAPE_BOX: piece.moments = add_primitive(builder, SHAPE_BOX, scale(spec->size, 0.5), pose); break;
  case SHAPE_SPHERE:
    piece.moments = add_primitive(builder, SHAPE_SPHERE, vec3(spec->radius, spec->radius, 0), pose);
    break;
  case SHAPE_OPEN_BOX: piece.moments = add_open_box(builder, spec, pose); break;
  case SHAPE_HEIGHTFIELD: TRY(add_heightfield(builder, spec, pose, &piece.moments)); break;
  case SHAPE_MESH: TRY(add_mesh(builder, spec, pose, &piece.moments)); break;
  case SHAPE_PARTS:
    for (const ShapeSpec *part = spec->parts.items; part < spec->parts.items + spec->parts.count; part++)
      TRY(add_shape(builder, part,
                    pose_compose(pose, pose_of(part->position, quat_of_angles(part->rotation)))));
    return OK;
  default:
    piece.moments =
        add_primitive(builder, spec->kind, vec3(spec->radius, spec->radius, spec->length / 2), pose);
  }
  piece.count = solid->count - piece.first;
  piece.moments =
      moments_at(piece.moments, pose_of(scale(pose.position, 1 / builder->voxel), pose.orientation));
  solid->pieces.items =
      pool_extend(builder->pool, solid->pieces.items, (size_t)solid->pieces.count, sizeof piece);
  solid->pieces.items[solid->pieces.count++] = piece;
  if (solid->count > MAX_PARTS)
    return FAIL_IN(builder->error, &spec->entry, NULL,
                   "a shape is over the limit of %d parts; an open_box has 5", MAX_PARTS);
  return OK;
}

Status solid_build(const ShapeSpec *spec, double voxel, Pool *pool, Solid *solid, Error *error) {
  *solid = (Solid){0};
  return add_shape(&(Builder){voxel, pool, solid, error}, spec, identity_pose());
}

Status region_build(const ShapeSpec *spec, double voxel, Pool *pool, Solid *solid, Error *error) {
  *solid = (Solid){0};
  return add_shape(&(Builder){voxel, pool, solid, error, .is_region = true}, spec, identity_pose());
}

/* Apart from solid_distance so that OUTLINE compiles it with the FMA instruction too. */
OUTLINE double least_distance(Solid solid, Vec3 point, double reach) {
  double least = INFINITY;
  for (const Part *part = solid.items; part < solid.items + solid.count; part++) {
    double distance = nearest_on_shape(&part->shape, pose_apply_inverse(part->pose, point), reach).distance;
    least = LESSER(least, distance);
  }
  return least;
}

double solid_distance(Solid solid, Vec3 point, double reach) { return least_distance(solid, point, reach); }

double solid_extent(Solid solid, Vec3 direction) {
  double most = -INFINITY;
  for (const Part *part = solid.items; part < solid.items + solid.count; part++) {
    const Shape *shape = &part->shape;
    Vec3 own = rotate(quat_inverse(part->pose.orientation), direction);
    double extent = shape->mesh ? mesh_extent(shape->mesh, own) * shape->half.x + shape->half.y
                                : primitive_extent(shape, own);
    most = GREATER(most, dot(part->pose.position, direction) + extent);
  }
  return most;
}

Bounds solid_bounds(Solid solid, Pose pose) {
  double extents[2][3];
  for (int axis = 0; axis < 3; axis++) {
    Vec3 direction = rotate(quat_inverse(pose.orientation), unit_axis(axis));
    extents[0][axis] = solid_extent(solid, scale(direction, -1));
    extents[1][axis] = solid_extent(solid, direction);
  }
  return bounds_of(subtract(pose.position, vec3(extents[0][0], extents[0][1], extents[0][2])),
                   add(pose.position, vec3(extents[1][0], extents[1][1], extents[1][2])));
}
