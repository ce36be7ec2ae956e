/* The narrow phase between bodies, which finds their contact points. The corners, edges and rims
 * (features) of each shape are tested against the other's signed distance, so one method serves every pair of
 * shapes. A feature is inset by a skin and given that radius: then the corner of a box that stands on an
 * equal box still gets the normal of the face below it. */
#pragma once

#include "kernels/coupling/colliders.h"
#include "kernels/rigid/rigid.h"

/* A set of contact points, which stands for all that were added to it. */
typedef struct {
  ContactPoint items[MAX_CONTACT_POINTS];
  int count;
} PointSet;

/* One part's features against a target part. Feature points are in their own part's frame. */
typedef struct {
  PointSet *found;
  const Shape *target;
  Frame into_target;
  const Frame *target_frame;
  double sign;   /* 1 if the features are the first body's */
  double margin; /* a larger gap cannot close in this step */
  /* In the features' frame, the ends of a side that is the envelope of balls. The last balls protrude through
   * them, so a contact beyond one, or nearer to one than it is deep, is dropped. */
  double min_z, max_z;
  double long_edge; /* a mesh's minor edges count from this length, as terrain's do under a small body */
} FeatureQuery;

/* The square of how unlike two contacts are, in position and normal. */
INLINE double contact_separation(const ContactPoint *a, const ContactPoint *b) {
  Vec3 apart = subtract(a->point, b->point);
  Vec3 turned = subtract(a->normal, b->normal);
  return dot(apart, apart) + dot(turned, turned);
}

#define COINCIDENT (20 * SKIN)

/* Manifold reduction: if two contacts coincide or the set is full, it drops, of the two most alike, the one
 * with the larger gap. */
OUTLINE void add_contact_point(PointSet *set, const ContactPoint *found) {
  ContactPoint *contacts = set->items;
  int one = -1;
  int other = -1; /* -1 stands for `found` */
  double least = INFINITY;
  for (int i = 0; i < set->count; i++)
    for (int j = -1; j < (set->count < MAX_CONTACT_POINTS ? 0 : i); j++) {
      double separation = contact_separation(&contacts[i], j < 0 ? found : &contacts[j]);
      if (separation < least) {
        least = separation;
        one = i;
        other = j;
      }
    }
  if (set->count < MAX_CONTACT_POINTS && least > COINCIDENT * COINCIDENT)
    contacts[set->count++] = *found;
  else if (one >= 0 && contacts[one].gap > (other < 0 ? found->gap : contacts[other].gap) + 1e-3 * SKIN)
    contacts[one] = *found;
  else if (other >= 0)
    contacts[other] = *found;
}

/* Adds the contact of a ball, if it is within the margin. `centre` and its `nearest` are in the target's
 * frame. */
OUTLINE void offer_contact(const FeatureQuery *query, Vec3 centre, double radius, Nearest nearest) {
  const double depth = GREATER(radius - nearest.distance, 0);
  const double z = point_into(&query->into_target, add_scaled(centre, nearest.normal, -nearest.distance)).z;
  if (nearest.distance - radius >= query->margin || z + depth > query->max_z || z - depth < query->min_z)
    return;
  Vec3 point =
      offset_point(query->target_frame->origin,
                   direction_out_of(query->target_frame,
                                    add_scaled(centre, nearest.normal, -(radius + nearest.distance) / 2)));
  Vec3 normal = scale(direction_out_of(query->target_frame, nearest.normal), query->sign);
  ContactPoint contact = {point, normal, nearest.distance - radius};
  add_contact_point(query->found, &contact);
}

OUTLINE Nearest nearest_on_target(const FeatureQuery *query, Vec3 point, double reach) {
  return nearest_on_shape(query->target, point, reach);
}

OUTLINE void collide_ball(const FeatureQuery *query, Vec3 centre, double radius) {
  centre = point_out_of(&query->into_target, centre);
  if (!is_mesh(query->target)) {
    offer_contact(query, centre, radius, nearest_on_target(query, centre, 0));
    return;
  }
  double reach = radius + query->margin;
  Facets facets = mesh_facets(query->target, centre, reach + SKIN, reach);
  for (int f = 0; f < facets.count; f++)
    offer_contact(query, centre, radius, facets.items[f]);
}

/* A ball swept along a line, or along an arc about its part's z axis, with a radius that varies linearly. */
typedef struct {
  Vec3 ends[2];
  double radii[2];
  bool is_arc;
} Edge;

/* The edge at a share of its length, in the target's frame. */
typedef struct {
  double share, radius;
  Vec3 point;
  Nearest nearest;
  double slope; /* of the gap along the edge */
} EdgePoint;

OUTLINE EdgePoint edge_point(const FeatureQuery *query, const Edge *edge, double share) {
  Vec3 point = mix(edge->ends[0], edge->ends[1], share);
  Vec3 along = subtract(edge->ends[1], edge->ends[0]);
  double span = length(along);
  if (edge->is_arc) {
    Vec3 outward = normalised(vec3(point.x, point.y, 0));
    point = add_scaled(vec3(0, 0, point.z), outward, length(vec3(edge->ends[0].x, edge->ends[0].y, 0)));
    along = vec3(-outward.y, outward.x, 0);
  }
  EdgePoint at;
  double growth = edge->radii[1] - edge->radii[0];
  at.share = share;
  at.radius = edge->radii[0] + share * growth;
  at.point = point_out_of(&query->into_target, point);
  at.nearest = nearest_on_target(query, at.point, at.radius + query->margin + 2 * span);
  at.slope = dot(at.nearest.normal, direction_out_of(&query->into_target, normalised(along))) - growth / span;
  return at;
}

/* Whether the gap stays over the margin between two points of an edge. Where it is convex, it lies above its
 * tangents at both. */
INLINE bool edge_stays_clear(const FeatureQuery *query, double span, const EdgePoint *low,
                             const EdgePoint *high) {
  const double apart = 1.1 * (high->share - low->share) * span; /* an arc is longer than its chord */
  const double first = low->nearest.distance - low->radius - query->margin;
  const double last = high->nearest.distance - high->radius - query->margin;
  return first > 0 && last > 0 &&
         first * GREATER(high->slope, 0) - last * LESSER(low->slope, 0) >=
             -apart * LESSER(low->slope, 0) * GREATER(high->slope, 0);
}

/* Narrows [low, high] around where the slope passes `level`, to much less than a skin. It gives up, and
 * returns false, once that place proves to be beyond the margin. */
OUTLINE bool bisect_edge(const FeatureQuery *query, const Edge *edge, double level, EdgePoint *low,
                         EdgePoint *high) {
  const double span = length(subtract(edge->ends[1], edge->ends[0]));
  while ((high->share - low->share) * span > 0.01 * SKIN && high->share - low->share > 1e-12) {
    if (edge_stays_clear(query, span, low, high))
      return false;
    EdgePoint middle = edge_point(query, edge, (low->share + high->share) / 2);
    *(middle.slope < level ? low : high) = middle;
  }
  return true;
}

#define LEVEL_SLOPE 0.02 /* an edge whose gap has less slope lies flat on the target */
#define NO_SLOPE 1e-9

/* Where a straight edge lies across a face, offers its first point over that face (`side` 1) or its last
 * (-1). Returns whether it found one: a round target has no flat stretch. */
INLINE bool collide_border(const FeatureQuery *query, const Edge *edge, EdgePoint low, EdgePoint high,
                           int side) {
  const double level = -side * LEVEL_SLOPE;
  if (!(low.slope < level && high.slope >= level) || !bisect_edge(query, edge, level, &low, &high))
    return false;
  const double inward = side * 2 * (SKIN + LEVEL_SLOPE * (low.radius + query->margin)) /
                        length(subtract(edge->ends[1], edge->ends[0]));
  const double border = (low.share + high.share) / 2;
  const EdgePoint over = edge_point(query, edge, clamp(border + inward, 0, 1));
  if (fabs(over.slope) >= LEVEL_SLOPE / 2 ||
      fabs(edge_point(query, edge, clamp(border + 2 * inward, 0, 1)).slope - over.slope) > LEVEL_SLOPE / 20)
    return false;
  offer_contact(query, over.point, over.radius, over.nearest);
  return true;
}

/* Finds contacts between two points of an edge: where it lies across a face, at that face's borders, and
 * otherwise at the least gap. */
OUTLINE void collide_between(const FeatureQuery *query, const Edge *edge, EdgePoint low, EdgePoint high) {
  bool lies_flat = false;
  ROLLED
  for (int side = 1; side >= -1 && !edge->is_arc && edge->radii[0] == edge->radii[1]; side -= 2)
    lies_flat |= collide_border(query, edge, low, high, side);
  if (lies_flat || !(low.slope < -NO_SLOPE && high.slope > NO_SLOPE) ||
      !bisect_edge(query, edge, 0, &low, &high))
    return;
  const double share = low.slope / (low.slope - high.slope);
  offer_contact(query, mix(low.point, high.point, share), low.radius + share * (high.radius - low.radius),
                nearest_of(low.nearest.distance + share * (high.nearest.distance - low.nearest.distance),
                           normalised(mix(low.nearest.normal, high.nearest.normal, share))));
}

/* Whether a point of the features' part is within `reach` of the target. */
INLINE bool is_in_reach(const FeatureQuery *query, Vec3 point, double reach) {
  return nearest_on_target(query, point_out_of(&query->into_target, point), reach).distance < reach;
}

/* The gap to a mesh may have a minimum for each of its triangles, so a line is tested in pieces. */
INLINE int line_pieces(const Shape *target, double span) {
  if (!is_mesh(target))
    return 1;
  const Bounds bounds = mesh_box_bounds(target, 1);
  const double facet =
      length(subtract(bounds.upper, bounds.lower)) / sqrt((double)target->mesh->triangle_count);
  return (int)clamp(1 + span / facet, 1, 8);
}

OUTLINE void collide_line(const FeatureQuery *query, Vec3 from, Vec3 to, double from_radius,
                          double to_radius) {
  const double span = length(subtract(to, from));
  if (query->target->kind == SHAPE_PLANE || span < SKIN ||
      !is_in_reach(query, mix(from, to, 0.5), span / 2 + GREATER(from_radius, to_radius) + query->margin))
    return;
  const Edge edge = {{from, to}, {from_radius, to_radius}, false};
  const int pieces = line_pieces(query->target, span);
  EdgePoint low = edge_point(query, &edge, 0);
  for (int i = 1; i <= pieces; i++) {
    const EdgePoint high = edge_point(query, &edge, (double)i / pieces);
    collide_between(query, &edge, low, high);
    if (i < pieces && fabs(high.slope) <= NO_SLOPE)
      offer_contact(query, high.point, high.radius, high.nearest);
    low = high;
  }
}

INLINE double least_half(const Shape *shape) {
  return LESSER(shape->half.x, LESSER(shape->half.y, shape->half.z));
}

INLINE double feature_skin(const Shape *shape) { return LESSER(SKIN, least_half(shape) / 4); }

/* The rim at one `end` of a cylinder, or at a cone's base, inset by its skin: x is its radius, and z its
 * height. */
INLINE Vec3 rim_of(const Shape *shape, int end) {
  const Vec3 half = shape->half;
  const double inset =
      shape->kind == SHAPE_CONE ? (length(vec3(half.x, 0, 2 * half.z)) + half.x) / (2 * half.z) : 1;
  return vec3(GREATER(half.x - inset * feature_skin(shape), 0), 0, end * (half.z - feature_skin(shape)));
}

/* Eight arcs, from the point that faces the target. Their ends count only where the rim lies on its side, or
 * at the least gap: a point ahead of a rolling rim's contact would seem to run into the ground, and brake it.
 */
OUTLINE void collide_rim(const FeatureQuery *query, Vec3 rim, double skin) {
  const double radius = rim.x;
  const double height = rim.z;
  const double diagonal = 0.70710678118654752;
  const double reach = radius + skin + query->margin;
  const Nearest middle =
      nearest_on_target(query, point_out_of(&query->into_target, vec3(0, 0, height)), reach);
  if (middle.distance >= reach)
    return;
  const Vec3 away = direction_into(&query->into_target, middle.normal);
  const Vec3 toward = vec3(-away.x, -away.y, 0);
  Vec3 from =
      add_scaled(vec3(0, 0, height), length(toward) > 1e-3 ? normalised(toward) : unit_axis(0), radius);
  EdgePoint low;
  ROLLED
  for (int i = 0; i < 8; i++) {
    const Edge arc = {
        {from, vec3((from.x - from.y) * diagonal, (from.x + from.y) * diagonal, height)}, {skin, skin}, true};
    low = i ? low : edge_point(query, &arc, 0);
    low.share = 0;
    const EdgePoint high = edge_point(query, &arc, 1);
    if (fabs(low.slope) <= NO_SLOPE || fabs(dot(low.nearest.normal, query->into_target.z)) > diagonal)
      offer_contact(query, low.point, skin, low.nearest);
    collide_between(query, &arc, low, high);
    from = arc.ends[1];
    low = high;
  }
}

/* Its features are eight corners and twelve edges. */
INLINE void collide_box(const FeatureQuery *query, Vec3 half, double skin, int feature) {
  const Vec3 core = subtract(half, splat(skin));
  if (feature < 8) {
    collide_ball(query, box_corner(core, feature), skin);
    return;
  }
  const int axis = (feature - 8) / 4;
  const int corner = (feature & 1) << (axis + 1) % 3 | (feature >> 1 & 1) << (axis + 2) % 3;
  collide_line(query, box_corner(core, corner), box_corner(core, corner | 1 << axis), skin, skin);
}

/* The side of a cylinder or a capsule. */
INLINE void collide_side(const FeatureQuery *query, const Shape *shape, double skin) {
  FeatureQuery within_ends = *query;
  within_ends.max_z = shape->kind == SHAPE_CYLINDER ? shape->half.z - skin / 2 : INFINITY;
  within_ends.min_z = -within_ends.max_z;
  collide_line(&within_ends, vec3(0, 0, skin - shape->half.z), vec3(0, 0, shape->half.z - skin),
               shape->half.x, shape->half.x);
}

/* A cone's side is the envelope of the inscribed balls on its axis. */
INLINE void collide_cone(const FeatureQuery *query, Vec3 half, double skin) {
  double side = length(vec3(half.x, 0, 2 * half.z));
  double sine = half.x / side;
  double cosine = 2 * half.z / side;
  double tip = LESSER(skin / sine, half.z) - half.z;
  collide_ball(query, vec3(0, 0, tip), (tip + half.z) * sine);
  FeatureQuery under_base = *query;
  under_base.max_z = half.z - 2 * skin;
  collide_line(&under_base, vec3(0, 0, -half.z), vec3(0, 0, side / cosine - half.z), 0, side / cosine * sine);
}

/* A mesh's face against the rims of a cylinder or a cone, each at its lowest point. A rim's own search may
 * miss that point in a valley, where one arc has a least gap to each of several faces. */
OUTLINE void collide_face_with_rims(const FeatureQuery *query, const Shape *shape, MeshTriangle triangle) {
  const double skins = feature_skin(query->target) + shape->half.y;
  Vec3 corners[3];
  UNROLL
  for (int c = 0; c < 3; c++)
    corners[c] = point_out_of(&query->into_target, mesh_vertex_position(shape, triangle.corners[c], 0));
  const Vec3 area = cross(subtract(corners[1], corners[0]), subtract(corners[2], corners[0]));
  const double sideways = length(vec3(area.x, area.y, 0));
  ROLLED
  for (int end = query->target->kind == SHAPE_CONE ? 1 : -1; end <= 1 && sideways > 1e-3 * length(area);
       end += 2) {
    const Vec3 rim = rim_of(query->target, end);
    const Vec3 centre = vec3(0, 0, rim.z);
    const double side = shape->mesh->closed || dot(subtract(centre, corners[0]), area) > 0 ? 1 : -1;
    const Vec3 lowest = add_scaled(centre, vec3(area.x, area.y, 0), -side * rim.x / sideways);
    const Vec3 outward = scale(normalised(area), -side);
    const double height = dot(subtract(corners[0], lowest), outward);
    bool is_over_face = height - skins > -query->margin;
    UNROLL
    for (int c = 0; c < 3; c++)
      is_over_face &=
          dot(cross(subtract(corners[(c + 1) % 3], corners[c]), subtract(lowest, corners[c])), area) >= 0;
    if (is_over_face)
      offer_contact(query, add_scaled(lowest, outward, height), shape->half.y,
                    nearest_of(height - feature_skin(query->target), outward));
  }
}

INLINE void collide_triangle(const FeatureQuery *query, const Shape *shape, MeshTriangle triangle) {
  double inset = shape->mesh->closed ? SKIN : 0;
  double radius = inset + shape->half.y;
  if (query->target->kind == SHAPE_CYLINDER || query->target->kind == SHAPE_CONE)
    collide_face_with_rims(query, shape, triangle);
  ROLLED
  for (int c = 0; c < 3; c++) {
    Vec3 corner = mesh_vertex_position(shape, triangle.corners[c], inset);
    if (triangle.owns & OWNS_VERTEX << c)
      collide_ball(query, corner, radius);
    if (!(triangle.owns & (OWNS_EDGE | OWNS_MINOR_EDGE) << c))
      continue;
    Vec3 next = mesh_vertex_position(shape, triangle.corners[(c + 1) % 3], inset);
    if (triangle.owns & OWNS_EDGE << c || length(subtract(next, corner)) > query->long_edge)
      collide_line(query, corner, next, radius, radius);
  }
}

/* A primitive target is convex, so its tangent plane gives a tighter test than the box's bounding sphere. */
OUTLINE bool mesh_box_is_near(const FeatureQuery *query, const Shape *shape, const MeshBox *box) {
  Vec3 half = scale(subtract(widen(box->upper), widen(box->lower)), shape->half.x / 2);
  Vec3 middle = point_out_of(&query->into_target, add_scaled(half, widen(box->lower), shape->half.x));
  double margin = shape->half.y + query->margin;
  Nearest nearest = nearest_on_target(query, middle, length(half) + margin);
  Vec3 n = direction_into(&query->into_target, nearest.normal);
  return nearest.distance <
         margin + (is_mesh(query->target) ? length(half) : dot(half, vec3(fabs(n.x), fabs(n.y), fabs(n.z))));
}

/* The triangles under one box of the BVH. */
INLINE void collide_mesh(const FeatureQuery *query, const Shape *shape, int top) {
  const Mesh *mesh = shape->mesh;
  for (int box = top;; box++) {
    bool near = mesh_box_is_near(query, shape, &mesh_boxes(mesh)[box]);
    while (near && box < mesh->leaf_count) {
      box *= 2;
      near = mesh_box_is_near(query, shape, &mesh_boxes(mesh)[box]);
    }
    for (int t = near ? leaf_start(mesh, box) : 0, end = near ? leaf_start(mesh, box + 1) : 0; t < end; t++)
      collide_triangle(query, shape, mesh_triangles(mesh)[t]);
    while (box != top && box & 1)
      box >>= 1;
    if (box == top)
      return;
  }
}

INLINE int feature_count(const Shape *shape) {
  switch (shape->kind) {
  case SHAPE_PLANE: return 0;
  case SHAPE_SPHERE: return 1;
  case SHAPE_CONE: return 2;
  case SHAPE_BOX: return 21;
  default: return 4;
  }
}

/* How many probes share a primitive's features. */
INLINE int slice_count(const Shape *shape, const Shape *target) {
  return LESSER(feature_count(shape), target->kind == SHAPE_PLANE ? 1 : 4);
}

/* The last feature of a box, a cylinder or a capsule is a ball at its centre. Like a mesh's core, it never
 * touches first, and detects deep penetration. */
INLINE void collide_primitive(const FeatureQuery *query, const Shape *shape, int feature) {
  const Vec3 half = shape->half;
  const double skin = feature_skin(shape);
  const int end = feature ? 1 : -1;
  if (shape->kind == SHAPE_CONE && feature == 0)
    collide_rim(query, rim_of(shape, 1), skin);
  else if (shape->kind == SHAPE_CONE)
    collide_cone(query, half, skin);
  else if (feature + 1 == feature_count(shape))
    collide_ball(query, splat(0), shape->kind == SHAPE_SPHERE ? half.x : least_half(shape) / 2);
  else if (shape->kind == SHAPE_BOX)
    collide_box(query, half, skin, feature);
  else if (feature == 2)
    collide_side(query, shape, skin);
  else if (shape->kind == SHAPE_CAPSULE)
    collide_ball(query, vec3(0, 0, end * half.z), half.x);
  else
    collide_rim(query, rim_of(shape, end), skin);
}

/* Whether a part may be within the margin of a target. Between primitives, the target's tangent plane nearest
 * to the part's centre gives a tighter test than the bounding sphere. */
OUTLINE bool part_is_near(Coupling coupling, int step, int own, int target, double margin) {
  const Part *part = &coupling.model->parts[own];
  const Shape *shape = &coupling.model->parts[target].shape;
  const Frame *frames = part_frames_at(coupling, step);
  const double reach = part->radius + margin;
  if (reach == INFINITY)
    return true;
  const Nearest nearest =
      nearest_on_shape(shape, point_into(&frames[target], point_out_of(&frames[own], part->middle)), reach);
  if (is_mesh(shape) || is_mesh(&part->shape))
    return nearest.distance < reach;
  const Vec3 toward =
      direction_into(&frames[own], direction_out_of(&frames[target], scale(nearest.normal, -1)));
  return nearest.distance < margin + primitive_extent(&part->shape, toward) - dot(part->middle, toward);
}

INLINE FeatureQuery feature_query(Coupling coupling, int step, int own, int target, double margin) {
  const Frame *from = &part_frames_at(coupling, step)[own];
  const Frame *to = &part_frames_at(coupling, step)[target];
  FeatureQuery query = {NULL,
                        &coupling.model->parts[target].shape,
                        {point_into(to, from->origin), direction_into(to, from->x),
                         direction_into(to, from->y), direction_into(to, from->z)},
                        to,
                        1,
                        margin,
                        -INFINITY,
                        INFINITY,
                        2 * LONG_EDGE * coupling.model->parts[target].radius};
  return query;
}

/* Whether the root box of a mesh's BVH is within the margin of a primitive. It needs no search of the mesh.
 */
OUTLINE bool mesh_is_near(Coupling coupling, int step, int own, int target, double margin) {
  const Shape *shape = &coupling.model->parts[own].shape;
  const FeatureQuery query = feature_query(coupling, step, own, target, margin);
  return mesh_box_is_near(&query, shape, &mesh_boxes(shape->mesh)[1]);
}

/* Adds the probe's contacts whose gaps are under the pair's margin. */
OUTLINE void run_probe(Coupling coupling, int step, const BodyPair *pair, const Probe *probe,
                       PointSet *found) {
  const Part *part = &coupling.model->parts[probe->own];
  const Shape *shape = &part->shape;
  FeatureQuery query = feature_query(coupling, step, probe->own, probe->target, pair->margin);
  query.found = found;
  query.sign = part->body == pair->bodies[0] ? 1 : -1;
  if (is_mesh(shape) && probe->slice)
    collide_mesh(&query, shape, probe->slice);
  else if (is_mesh(shape))
    collide_ball(&query, scale(shape->mesh->core, shape->half.x),
                 shape->mesh->core_radius * shape->half.x / 2);
  else if ((is_mesh(query.target) ? mesh_is_near(coupling, step, probe->target, probe->own, pair->margin)
                                  : part_is_near(coupling, step, probe->target, probe->own, pair->margin)) &&
           part_is_near(coupling, step, probe->own, probe->target, pair->margin))
    for (int f = probe->slice; f < feature_count(shape); f += slice_count(shape, query.target))
      collide_primitive(&query, shape, f);
}
