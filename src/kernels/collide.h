/* Where two bodies touch. The corners, edges and rims of each are measured against the other's distance, so
 * one method serves every pair of shapes. They are taken a skin under the surface and given that radius: then
 * the corner of a box that stands on its like still knows which way is up. */
#pragma once

#include "kernels/world.h"

#define SKIN 1e-3 /* voxels */

/* One part's features against another part. Points are in the frame of the first. */
typedef struct {
  BodyPair *pair;
  const Shape *target;
  Frame into_target;
  const Frame *target_frame;
  double sign;    /* 1 if the features are the first body's */
  double margin;  /* a larger gap cannot close in this step */
  double ceiling; /* what lies above this z of the features' frame is not touched */
} Collision;

INLINE double touch_separation(const Touch *a, const Touch *b) {
  return length(subtract(a->point, b->point)) + length(subtract(a->normal, b->normal));
}

/* Where touches coincide or there is no room, the wider of the two most alike goes. */
INLINE void add_touch(BodyPair *pair, Touch found) {
  Touch *touches = pair->touches;
  int one = -1;
  int other = -1; /* -1 is the one found */
  double least = INFINITY;
  for (int i = 0; i < pair->count; i++)
    for (int j = -1; j < (pair->count < MAX_TOUCHES ? 0 : i); j++) {
      double separation = touch_separation(&touches[i], j < 0 ? &found : &touches[j]);
      if (separation < least) {
        least = separation;
        one = i;
        other = j;
      }
    }
  if (pair->count < MAX_TOUCHES && least > 20 * SKIN)
    touches[pair->count++] = found;
  else if (touches[one].gap > (other < 0 ? found.gap : touches[other].gap) + 1e-3 * SKIN)
    touches[one] = found;
  else if (other >= 0)
    touches[other] = found;
}

/* A ball at `centre` that has `nearest` from there, both in the target's frame. */
OUTLINE void offer_touch(const Collision *collision, Vec3 centre, double radius, Nearest nearest) {
  if (nearest.distance - radius >= collision->margin ||
      point_into(&collision->into_target, add_scaled(centre, nearest.normal, -nearest.distance)).z >
          collision->ceiling)
    return;
  Vec3 point = point_out_of(collision->target_frame, add_scaled(centre, nearest.normal, -radius));
  Vec3 normal = scale(direction_out_of(collision->target_frame, nearest.normal), collision->sign);
  Touch touch = {point, normal, nearest.distance - radius, splat(0), 0, 0};
  add_touch(collision->pair, touch);
}

OUTLINE Nearest nearest_on_target(const Collision *collision, Vec3 point, double reach) {
  return nearest_on_shape(collision->target, point, reach);
}

OUTLINE void collide_ball(const Collision *collision, Vec3 centre, double radius) {
  centre = point_out_of(&collision->into_target, centre);
  if (!is_mesh(collision->target)) {
    offer_touch(collision, centre, radius, nearest_on_target(collision, centre, 0));
    return;
  }
  double reach = radius + collision->margin;
  Facets facets = mesh_facets(collision->target, centre, reach + SKIN, reach);
  for (int f = 0; f < facets.count; f++)
    offer_touch(collision, centre, radius, facets.items[f]);
}

/* A ball that moves along a line, or along an arc about its part's z axis, and grows as it goes. */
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

OUTLINE EdgePoint edge_point(const Collision *collision, const Edge *edge, double share) {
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
  at.point = point_out_of(&collision->into_target, point);
  at.nearest = nearest_on_target(collision, at.point, at.radius + collision->margin + 2 * span);
  at.slope =
      dot(at.nearest.normal, direction_out_of(&collision->into_target, normalised(along))) - growth / span;
  return at;
}

/* Closes in on where the slope passes `level`, until the two are much less than a skin apart. */
INLINE void bisect_edge(const Collision *collision, const Edge *edge, double level, EdgePoint *low,
                        EdgePoint *high) {
  double span = length(subtract(edge->ends[1], edge->ends[0]));
  while ((high->share - low->share) * span > 0.01 * SKIN && high->share - low->share > 1e-12) {
    EdgePoint middle = edge_point(collision, edge, (low->share + high->share) / 2);
    *(middle.slope < level ? low : high) = middle;
  }
}

#define LEVEL_SLOPE 0.02

/* Touches between an edge's ends: at the least gap and, where it lies across a face, at that face's rims. */
OUTLINE void collide_edge(const Collision *collision, const Edge *edge) {
  double span = length(subtract(edge->ends[1], edge->ends[0]));
  double reach = 0.6 * span + GREATER(edge->radii[0], edge->radii[1]) + collision->margin;
  Vec3 middle = point_out_of(&collision->into_target, mix(edge->ends[0], edge->ends[1], 0.5));
  if (span < SKIN || nearest_on_target(collision, middle, reach).distance >= reach)
    return;
  const EdgePoint start = edge_point(collision, edge, 0);
  const EdgePoint end = edge_point(collision, edge, 1);
  bool is_straight = !edge->is_arc && edge->radii[0] == edge->radii[1];
  for (int search = 0; search < (is_straight ? 3 : 1); search++) {
    double level = search == 0 ? 0 : search == 1 ? -LEVEL_SLOPE : LEVEL_SLOPE;
    if (!(start.slope < level - 1e-9 && end.slope >= level - 1e-9) ||
        (search == 0 && is_straight && end.slope < 1e-9))
      continue;
    EdgePoint low = start;
    EdgePoint high = end;
    bisect_edge(collision, edge, level - 1e-9, &low, &high);
    if (search == 0) {
      Vec3 normal =
          mix(low.nearest.normal, high.nearest.normal, clamp(low.slope / (low.slope - high.slope), 0, 1));
      offer_touch(collision, low.point, low.radius, nearest_of(low.nearest.distance, normalised(normal)));
      if (low.nearest.distance - low.radius >= collision->margin && !is_mesh(collision->target))
        return;
      continue;
    }
    /* The last point over the face; a round target has none that is level. */
    double inward = (search == 1 ? 1 : -1) * 2 * (SKIN + LEVEL_SLOPE * collision->margin) / span;
    EdgePoint over = edge_point(collision, edge, clamp(low.share + inward, 0, 1));
    if (fabs(over.slope) < LEVEL_SLOPE / 2)
      offer_touch(collision, over.point, over.radius, over.nearest);
  }
}

/* The gap to a mesh may dip more than once along an edge, so the edge goes in pieces. */
INLINE void collide_line(const Collision *collision, Vec3 from, Vec3 to, double from_radius,
                         double to_radius) {
  int pieces = collision->target->kind == SHAPE_PLANE ? 0 : is_mesh(collision->target) ? 4 : 1;
  for (int i = 0; i < pieces; i++) {
    double a = (double)i / pieces;
    double b = (double)(i + 1) / pieces;
    double growth = to_radius - from_radius;
    Edge edge = {
        {mix(from, to, a), mix(from, to, b)}, {from_radius + a * growth, from_radius + b * growth}, false};
    collide_edge(collision, &edge);
  }
}

INLINE void collide_rim(const Collision *collision, double radius, double height, double skin) {
  const double diagonal = 0.70710678118654752;
  Vec3 from = vec3(radius, 0, height);
  for (int i = 0; i < 8; i++) {
    Edge arc = {
        {from, vec3((from.x - from.y) * diagonal, (from.x + from.y) * diagonal, height)}, {skin, skin}, true};
    collide_ball(collision, from, skin);
    collide_edge(collision, &arc);
    from = arc.ends[1];
  }
}

INLINE Vec3 box_corner(Vec3 half, int corner) {
  return vec3(corner & 1 ? half.x : -half.x, corner & 2 ? half.y : -half.y, corner & 4 ? half.z : -half.z);
}

INLINE void collide_box(const Collision *collision, Vec3 half, double skin) {
  Vec3 core = subtract(half, splat(skin));
  for (int corner = 0; corner < 8; corner++)
    collide_ball(collision, box_corner(core, corner), skin);
  for (int corner = 0; corner < 8; corner++)
    for (int bit = 1; bit < 8; bit *= 2)
      if (!(corner & bit))
        collide_line(collision, box_corner(core, corner), box_corner(core, corner | bit), skin, skin);
}

/* A cone's side is the hull of the balls on its axis that touch it. The last of them stand out of its base.
 */
INLINE void collide_cone(const Collision *collision, Vec3 half, double skin) {
  double side = length(vec3(half.x, 0, 2 * half.z));
  double sine = half.x / side;
  double cosine = 2 * half.z / side;
  double tip = LESSER(skin / sine, half.z) - half.z;
  collide_ball(collision, vec3(0, 0, tip), (tip + half.z) * sine);
  collide_rim(collision, GREATER(half.x - skin * (1 + sine) / cosine, 0), half.z - skin, skin);
  Collision under_base = *collision;
  under_base.ceiling = half.z - 2 * skin;
  collide_line(&under_base, vec3(0, 0, -half.z), vec3(0, 0, side / cosine - half.z), 0, side / cosine * sine);
}

INLINE Vec3 mesh_corner(const Shape *shape, int vertex, double sunk) {
  const MeshVertex *own = &mesh_vertices(shape->mesh)[vertex];
  return add_scaled(scale(widen(own->position), shape->half.x), widen(own->inward), sunk);
}

INLINE void collide_triangle(const Collision *collision, const Shape *shape, MeshTriangle triangle) {
  double sunk = shape->mesh->closed ? SKIN : 0;
  double radius = sunk + shape->half.y;
  ROLLED
  for (int c = 0; c < 3; c++) {
    Vec3 corner = mesh_corner(shape, triangle.corners[c], sunk);
    if (triangle.owns & OWNS_VERTEX << c)
      collide_ball(collision, corner, radius);
    if (triangle.owns & OWNS_EDGE << c)
      collide_line(collision, corner, mesh_corner(shape, triangle.corners[(c + 1) % 3], sunk), radius,
                   radius);
  }
}

/* A primitive is convex, so it lies behind the plane at its nearest point. */
INLINE bool mesh_box_is_near(const Collision *collision, const Shape *shape, const MeshBox *box) {
  Vec3 half = scale(subtract(widen(box->upper), widen(box->lower)), shape->half.x / 2);
  Vec3 middle = point_out_of(&collision->into_target, add_scaled(half, widen(box->lower), shape->half.x));
  double margin = shape->half.y + collision->margin;
  Nearest nearest = nearest_on_target(collision, middle, length(half) + margin);
  Vec3 n = direction_into(&collision->into_target, nearest.normal);
  return nearest.distance <
         margin +
             (is_mesh(collision->target) ? length(half) : dot(half, vec3(fabs(n.x), fabs(n.y), fabs(n.z))));
}

/* Returns whether any of its triangles is near. */
INLINE bool collide_mesh(const Collision *collision, const Shape *shape) {
  const Mesh *mesh = shape->mesh;
  bool found = false;
  for (int box = 1; box;) {
    bool near = mesh_box_is_near(collision, shape, &mesh_boxes(mesh)[box]);
    if (near && box >= mesh->leaf_count) {
      found = true;
      for (int t = leaf_start(mesh, box); t < leaf_start(mesh, box + 1); t++)
        collide_triangle(collision, shape, mesh_triangles(mesh)[t]);
    }
    box = near && box < mesh->leaf_count ? 2 * box : box_after(box);
  }
  if (mesh->core_radius > 0)
    collide_ball(collision, scale(mesh->core, shape->half.x), mesh->core_radius * shape->half.x / 2);
  return found;
}

/* The ball in the middle of a box or a cylinder, like that in a mesh, touches nothing first, but tells a deep
 * overlap. */
INLINE void collide_primitive(const Collision *collision, const Shape *shape) {
  Vec3 half = shape->half;
  double least = LESSER(half.x, LESSER(half.y, half.z));
  double skin = LESSER(SKIN, least / 4);
  switch (shape->kind) {
  case SHAPE_PLANE: break;
  case SHAPE_SPHERE: collide_ball(collision, splat(0), half.x); break;
  case SHAPE_CONE: collide_cone(collision, half, skin); break;
  case SHAPE_BOX:
    collide_box(collision, half, skin);
    collide_ball(collision, splat(0), least / 2);
    break;
  default:
    for (int end = -1; end <= 1; end += 2)
      if (shape->kind == SHAPE_CAPSULE)
        collide_ball(collision, vec3(0, 0, end * half.z), half.x);
      else
        collide_rim(collision, half.x - skin, end * (half.z - skin), skin);
    collide_line(collision, vec3(0, 0, skin - half.z), vec3(0, 0, half.z - skin), half.x, half.x);
    collide_ball(collision, splat(0), least / 2);
  }
}

OUTLINE double middle_distance(const World *world, int step, int own, int target, double reach) {
  const Frame *frames = part_frames_at(world, step);
  Vec3 middle = point_into(&frames[target], point_out_of(&frames[own], world->parts[own].middle));
  return nearest_on_shape(&world->parts[target].shape, middle, reach).distance;
}

INLINE bool is_within_margin(const World *world, int step, int own, int target, double margin) {
  double reach = world->parts[own].radius + margin;
  return reach == INFINITY || middle_distance(world, step, own, target, reach) < reach;
}

/* Returns false if the surfaces are known to be apart. */
OUTLINE bool collide_parts(const World *world, int step, BodyPair *pair, int own, int target, double margin) {
  const Shape *shape = &world->parts[own].shape;
  const Frame *from = &part_frames_at(world, step)[own];
  const Frame *to = &part_frames_at(world, step)[target];
  if (world->parts[target].shape.kind == SHAPE_SPHERE && shape->kind != SHAPE_SPHERE)
    return true; /* the sphere's own centre finds it all */
  Collision collision = {pair,
                         &world->parts[target].shape,
                         {point_into(to, from->origin), direction_into(to, from->x),
                          direction_into(to, from->y), direction_into(to, from->z)},
                         to,
                         world->parts[own].body == pair->bodies[0] ? 1.0 : -1.0,
                         margin,
                         INFINITY};
  if (is_mesh(shape))
    return collide_mesh(&collision, shape);
  collide_primitive(&collision, shape);
  return true;
}

/* A touch starts from the impulse of the last step's nearest, so a stack needs few iterations. */
INLINE void inherit_impulses(BodyPair *pair, const Vec3 *points, const Vec3 *impulses, int count) {
  for (int old = 0; old < count; old++) {
    Touch *heir = NULL;
    double least = INFINITY;
    for (int i = 0; i < pair->count; i++) {
      Touch *touch = &pair->touches[i];
      double distance = length(subtract(touch->point, points[old])) + 100 * GREATER(touch->gap, 0);
      if (distance < least && dot(touch->normal, impulses[old]) > 0) {
        least = distance;
        heir = touch;
      }
    }
    if (heir)
      heir->impulse = add(heir->impulse, impulses[old]);
  }
}

OUTLINE void collide_pair(const World *world, int step, BodyPair *pair, double margin) {
  const Body *first = &world->bodies[pair->bodies[0]];
  const Body *second = &world->bodies[pair->bodies[1]];
  Vec3 points[MAX_TOUCHES];
  Vec3 impulses[MAX_TOUCHES];
  int count = pair->count;
  for (int i = 0; i < count; i++) {
    points[i] = pair->touches[i].point;
    impulses[i] = pair->touches[i].impulse;
  }
  pair->count = 0;
  if (!body_is_present(first, step) || !body_is_present(second, step))
    return;
  for (int a = first->first_part; a < first->first_part + first->part_count; a++)
    for (int b = second->first_part; b < second->first_part + second->part_count; b++) {
      int own =
          is_mesh(&world->parts[a].shape) ? a : b; /* a mesh's tree soon tells if the other needs no look */
      int other = a + b - own;
      if (is_within_margin(world, step, other, own, margin) &&
          is_within_margin(world, step, own, other, margin) &&
          (collide_parts(world, step, pair, own, other, margin) ||
           middle_distance(world, step, other, own, 0) < 0))
        collide_parts(world, step, pair, other, own, margin);
    }
  inherit_impulses(pair, points, impulses, count);
}

/* How far the bodies overlap beyond their skins. */
INLINE double pair_depth(const BodyPair *pair) {
  double depth = 0;
  for (int i = 0; i < pair->count; i++)
    depth = GREATER(depth, -pair->touches[i].gap - 2 * SKIN);
  return depth;
}
