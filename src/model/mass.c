#include "model/mass.h"

#include "model/solid.h"

enum { OVERLAP_CELLS = 12 }; /* along each axis */

#define LOCKING_SHARE 0.99 /* of the sum of the principal moments: one that is larger locks its rotation */

Moments primitive_moments(const Shape *shape) {
  Vec3 half = shape->half;
  double r2 = half.x * half.x;
  double h2 = half.z * half.z;
  double cylinder = 2 * PI * r2 * half.z;
  double ball = shape->kind == SHAPE_CYLINDER ? 0 : 4 * PI / 3 * r2 * half.x;
  double box = 8 * half.x * half.y * half.z;
  if (shape->kind == SHAPE_BOX)
    return (Moments){box, splat(0), diagonal_tensor(scale(vec3(r2, half.y * half.y, h2), box / 3))};
  if (shape->kind == SHAPE_CONE)
    return (Moments){cylinder / 3, vec3(0, 0, cylinder * half.z / 6),
                     diagonal_tensor(scale(vec3(0.15 * r2, 0.15 * r2, 0.4 * h2), cylinder / 3))};
  double across = r2 * (cylinder / 4 + ball / 5);
  double along = cylinder * h2 / 3 + ball * (r2 / 5 + 0.75 * half.x * half.z + h2);
  return (Moments){cylinder + ball, splat(0), diagonal_tensor(vec3(across, across, along))};
}

static bool piece_contains(Solid solid, int piece, Vec3 point) {
  return solid_distance(piece_of(solid, &solid.pieces.items[piece]), point, 1e-6) < 0;
}

/* The moments of what lies in both pieces and in no piece before `earlier`, by the midpoint rule. It is exact
 * for two boxes with the same axes. */
static Moments overlap_moments(Solid solid, int earlier, int later) {
  Pose pose = solid.items[solid.pieces.items[later].first].pose;
  Pose inverse = relative_pose(pose, identity_pose());
  Bounds a = solid_bounds(piece_of(solid, &solid.pieces.items[earlier]), inverse);
  Bounds b = solid_bounds(piece_of(solid, &solid.pieces.items[later]), inverse);
  Vec3 lower = greater_components(a.lower, b.lower);
  Vec3 cell = scale(subtract(lesser_components(a.upper, b.upper), lower), 1.0 / OVERLAP_CELLS);
  Moments points = {0};
  if (largest_component(scale(cell, -1)) > -1e-9)
    return points;
  for (int n = 0; n < OVERLAP_CELLS * OVERLAP_CELLS * OVERLAP_CELLS; n++) {
    Vec3 p = cell_centre(lower, cell, OVERLAP_CELLS, n);
    Vec3 point = pose_apply(pose, p);
    bool counts = piece_contains(solid, earlier, point) && piece_contains(solid, later, point);
    for (int before = 0; counts && before < earlier; before++)
      counts = !piece_contains(solid, before, point);
    if (counts)
      points = moments_add_scaled(points, point_moments(p), 1);
  }
  Tensor own = diagonal_tensor(vec3(cell.x * cell.x, cell.y * cell.y, cell.z * cell.z));
  points.second = tensor_add_scaled(points.second, own, points.volume / 12);
  return moments_at(moments_add_scaled((Moments){0}, points, cell.x * cell.y * cell.z), pose);
}

static Moments solid_moments(Solid solid, bool without_overlaps) {
  Moments sum = {0};
  for (int piece = 0; piece < solid.pieces.count; piece++) {
    sum = moments_add_scaled(sum, solid.pieces.items[piece].moments, 1);
    for (int earlier = 0; without_overlaps && earlier < piece; earlier++)
      sum = moments_add_scaled(sum, overlap_moments(solid, earlier, piece), -1);
  }
  return sum;
}

static Status check_mass_keys(const BodySpec *spec, const BodySetup *body, Error *error) {
  const Entry *entry = &spec->shape.entry;
  if (!isnan(spec->mass) && !isnan(spec->density))
    return FAIL_IN(error, entry, "density", "give 'mass' or 'density', not both");
  if (!isnan(spec->density) && !solid_is_finite(body->solid))
    return FAIL_IN(error, entry, "density", "it has no volume; give its 'mass'");
  if (!spec->joint.entry.source && !solid_is_finite(body->solid))
    return FAIL_IN(error, entry, "mass",
                   "a plane has no end, so it cannot be free; use a box, or put it on a joint");
  if (!spec->joint.entry.source && (spec->mass == 0 || largest_component(scale(spec->inertia, -1)) == 0))
    return FAIL_IN(error, entry, spec->mass == 0 ? "mass" : "inertia", "a free body's must be above 0");
  return OK;
}

/* Whether no eigenvalue is under -`slack`. */
static bool is_semidefinite(Tensor t, double slack) {
  t = tensor_add_identity(t, slack);
  return t.x.x > 0 && t.x.x * t.y.y > t.x.y * t.x.y && dot(t.x, cross(t.y, t.z)) > 0;
}

/* Whether one principal moment may be over the sum of the other two. A job locks a rotation with a huge one.
 * Its own body may have any three moments, such as 0 about the axes that a hinge holds. */
static bool may_be_lopsided(const BodySpec *spec, Tensor inertia, double trace) {
  const bool is_diagonal = inertia.x.y == 0 && inertia.x.z == 0 && inertia.y.z == 0;
  const bool locks = !is_semidefinite(tensor_add_scaled((Tensor){0}, inertia, -1), LOCKING_SHARE * trace);
  return (is_diagonal && !spec->robot) || (locks && has_key(&spec->shape.entry, "inertia"));
}

static Status take_inertia(const BodySpec *spec, Tensor *inertia, Error *error) {
  const Vec3 moments = given_or(spec->inertia, vec3(inertia->x.x, inertia->y.y, inertia->z.z));
  const Vec3 p = given_or(spec->inertia_products, splat(0));
  *inertia = (Tensor){{moments.x, p.x, p.y}, {p.x, moments.y, p.z}, {p.y, p.z, moments.z}};
  const double trace = moments.x + moments.y + moments.z;
  const Tensor spread = tensor_add_scaled(diagonal_tensor(splat(trace / 2)), *inertia, -1);
  if (largest_component(scale(moments, -1)) > 0 || !is_semidefinite(*inertia, 1e-6 * trace + 1e-90))
    return FAIL_IN(
        error, &spec->shape.entry, "inertia",
        "no body has this inertia, which is negative about some axis; correct it, or give a 'density'");
  if (!is_semidefinite(spread, 1e-3 * trace + 1e-90) && !may_be_lopsided(spec, *inertia, trace))
    return FAIL_IN(
        error, &spec->shape.entry, "inertia",
        "no body has this inertia: one principal moment is over the sum of the other two; correct it, "
        "or give a 'density'");
  return OK;
}

static bool is_given(Vec3 v) { return !isnan(v.x) || !isnan(v.y) || !isnan(v.z); }

Status set_mass_properties(const BodySpec *spec, double voxel, BodySetup *body, Error *error) {
  if (body->is_link)
    TRY(check_mass_keys(spec, body, error));
  const bool needs_shape =
      body->is_link && isnan(spec->mass + length(spec->inertia) + length(spec->centre_of_mass));
  Moments moments = solid_is_finite(body->solid) ? solid_moments(body->solid, needs_shape) : (Moments){0};
  double per_volume = moments.volume > 0 ? 1 / moments.volume : 0;
  body->centre = scale(moments.first, per_volume);
  if (!body->is_link)
    return OK;
  body->mass = !isnan(spec->density) ? spec->density * moments.volume * voxel * voxel * voxel
               : isnan(spec->mass)   ? 0
                                     : spec->mass;
  Tensor covariance = tensor_add_outer(moments.second, moments.first, body->centre, -1);
  Tensor inertia = tensor_add_scaled(diagonal_tensor(splat(covariance.x.x + covariance.y.y + covariance.z.z)),
                                     covariance, -1);
  body->inertia = tensor_add_scaled((Tensor){0}, inertia, body->mass * per_volume * voxel * voxel);
  if (is_given(spec->inertia) || is_given(spec->inertia_products))
    TRY(take_inertia(spec, &body->inertia, error));
  body->centre = given_or(scale(spec->centre_of_mass, 1 / voxel), body->centre);
  return OK;
}
