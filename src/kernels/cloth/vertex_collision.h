/* Collision of cloth vertices with the parts of bodies, by CCD in each part's own frame. A vertex keeps its
 * radius from a part. */
#pragma once

#include "kernels/cloth/listing.h"
#include "kernels/coupling/colliders.h"

#define FACE_THICKNESS 0.5 /* of the radius: what edges and faces keep from a fixed or driven part */
#define SMOOTH_TURN 0.9    /* the least cosine between two normals of one smooth surface */

/* A vertex or a triangle of cloth, at the step's start and at the present iterate, in a part's frame. */
typedef struct {
  int32_t part, count, vertices[3];
  Vec3 from[3], to[3];
} ClothSimplex;

INLINE ClothSimplex simplex_of(Vbd vbd, int part, const int32_t *vertices, int count) {
  ClothSimplex simplex;
  simplex.part = part;
  simplex.count = count;
  UNROLL
  for (int c = 0; c < count; c++) {
    simplex.vertices[c] = vertices[c];
    simplex.from[c] = point_into(&part_frames_at(vbd.coupling, vbd.coupling.state->step)[part],
                                 vbd.state->starts[vertices[c]]);
    simplex.to[c] = point_into(&part_frames_at(vbd.coupling, vbd.coupling.state->step + 1)[part],
                               vbd.state->positions[vertices[c]]);
  }
  return simplex;
}

/* `carried` is the cloth's contact point at the step's start, carried along by the body. The anchor excludes
 * what the solver has displaced the body by. */
INLINE void set_anchor(Vbd vbd, ClothContact *contact, Vec3 carried) {
  contact->anchor = carried;
  int link = contact_link(vbd, contact);
  if (link >= 0) {
    Twist moved = vbd.coupling.state->cloth_reactions[link].displacement;
    contact->anchor =
        subtract(carried, add(moved.linear, cross(moved.angular, contact_lever(vbd, contact, link))));
  }
}

/* A link would sink in between the vertices, and catch on them as on studs, so it gets the whole radius. */
INLINE double face_thickness(Vbd vbd, const ClothSimplex *simplex) {
  const CouplingModel *model = vbd.coupling.model;
  const bool is_link = model->link_count && model->bodies[model->parts[simplex->part].body].link >= 0;
  return cloth_of(vbd, simplex->vertices[0])->radius * (is_link ? 1 : FACE_THICKNESS);
}

INLINE double part_thickness(Vbd vbd, const ClothSimplex *simplex) {
  return simplex->count == 1 ? cloth_of(vbd, simplex->vertices[0])->radius : face_thickness(vbd, simplex);
}

INLINE double face_margin(Vbd vbd, const ClothSimplex *simplex) {
  return CONTACT_MARGIN * face_thickness(vbd, simplex);
}

/* Substeps keep one normal through the step. With that of its end, cloth would gain energy as it slid over a
 * drum, so there a contact that lasts has the mean. */
INLINE Vec3 part_normal(Vbd vbd, const ClothSimplex *simplex, const CcdResult *ccd) {
  const int step = vbd.coupling.state->step;
  const Vec3 end = direction_out_of(&part_frames_at(vbd.coupling, step + 1)[simplex->part], ccd->end.normal);
  if (!vbd.state->substeps || ccd->is_hit || ccd->start.distance > CLOTH_TOUCH * part_thickness(vbd, simplex))
    return end;
  const Vec3 start = direction_out_of(&part_frames_at(vbd.coupling, step)[simplex->part], ccd->start.normal);
  return dot(start, end) > SMOOTH_TURN ? normalised(add(start, end)) : end;
}

/* The cloth's points come first in the pair, except that a face follows the part's point. They are the
 * simplex's vertices from `corner` on. */
INLINE void list_part_contact(Vbd vbd, const ClothSimplex *simplex, int corner, const CcdPair *pair,
                              const CcdResult *ccd, uint64_t key, bool crossed) {
  const Coupling coupling = vbd.coupling;
  const Frame *frame = &part_frames_at(coupling, coupling.state->step + 1)[simplex->part];
  const Proximity *at = &ccd->end;
  int body = coupling.model->parts[simplex->part].body;
  bool is_face = pair->kind == VERTEX_AND_FACE;
  ClothContact contact =
      new_contact(key, body, part_thickness(vbd, simplex), coupling.model->bodies[body].friction);
  contact.vertex_count = is_face ? 3 : first_point_count(pair);
  contact.crossed = crossed;
  Vec3 start = splat(0);
  bool is_at_vertex = false;
  FOR_FEW (c, 0, contact.vertex_count) {
    contact.vertices[c] = simplex->vertices[(corner + c) % 3];
    contact.weights[c] = is_face ? -at->weights[1 + c] : at->weights[c];
    start = add_scaled(start, is_face ? pair->from[1 + c] : pair->from[c], contact.weights[c]);
    is_at_vertex |= contact.weights[c] == 1 && simplex->count > 1;
  }
  contact.normal = scale(part_normal(vbd, simplex, ccd), is_face ? -1 : 1);
  set_anchor(vbd, &contact, point_out_of(frame, start));
  set_gap(vbd, &contact, final_distance(pair, at));
  if (!is_at_vertex) /* a vertex has its own, thicker contact */
    list_contact(vbd, &contact, ccd->is_hit,
                 ccd->is_hit || at->distance < CONTACT_MARGIN * contact.thickness);
}

/* One copy of list_part_contact for all the slow paths. */
OUTLINE void list_part_contact_outlined(Vbd vbd, const ClothSimplex *simplex, int corner, const CcdPair *pair,
                                        const CcdResult *ccd, uint64_t key, bool crossed) {
  list_part_contact(vbd, simplex, corner, pair, ccd, key, crossed);
}

INLINE CcdPair vertex_pair(Vbd vbd, const ClothSimplex *simplex) {
  CcdPair pair;
  pair.kind = VERTEX_AND_SHAPE;
  pair.shape = &vbd.coupling.model->parts[simplex->part].shape;
  pair.from[0] = simplex->from[0];
  pair.to[0] = simplex->to[0];
  return pair;
}

/* Full CCD of a vertex against a part. The vertex has crossed if it has been inside, and is now nearer to the
 * far side. In a mesh's corner, each facet makes a contact. */
OUTLINE void collide_vertex(Vbd vbd, int vertex, int part) {
  ClothSimplex simplex = simplex_of(vbd, part, &vertex, 1);
  const Shape *shape = &vbd.coupling.model->parts[part].shape;
  double thickness = part_thickness(vbd, &simplex);
  double reach = 2 * thickness + length(subtract(simplex.to[0], simplex.from[0]));
  CcdPair pair = vertex_pair(vbd, &simplex);
  CcdResult ccd;
  ccd.start = proximity_at(&pair, 0, reach);
  run_ccd(&pair, thickness, reach, &ccd);
  if (!ccd.is_near)
    return;
  Vec3 entry_normal = ccd.is_hit ? ccd.end.normal : ccd.start.normal;
  bool crossed = ccd.intersects && dot(entry_normal, proximity_at(&pair, 1, reach).normal) < -0.5;
  list_part_contact_outlined(vbd, &simplex, 0, &pair, &ccd,
                             contact_key(CONTACT_VERTEX_PART, vertex, 4 * part), crossed);
  if (!is_mesh(shape))
    return;
  Facets facets = mesh_facets(shape, pair_point(&pair, 0, ccd.end.time), reach, CONTACT_MARGIN * thickness);
  for (int f = 1; f < facets.count; f++) {
    ccd.end.distance = facets.items[f].distance;
    ccd.end.normal = facets.items[f].normal;
    list_part_contact_outlined(vbd, &simplex, 0, &pair, &ccd,
                               contact_key(CONTACT_VERTEX_PART, vertex, 4 * part + f), false);
  }
}

/* The fast path, which a GPU keeps in registers. Most vertices stay far from a primitive or stay on it, as
 * the tangent plane at their start proves. Returns false if the vertex needs full CCD. */
INLINE bool collide_vertex_fast(Vbd vbd, const ClothSimplex *simplex) {
  CcdPair pair = vertex_pair(vbd, simplex);
  double thickness = part_thickness(vbd, simplex);
  CcdResult ccd = {vertex_proximity(0, nearest_on_primitive(pair.shape, pair_point(&pair, 0, 0)))};
  bool is_far = ccd.start.distance >= CONTACT_MARGIN * thickness;
  double separation = is_far ? CONTACT_MARGIN * thickness : min_separation(ccd.start.distance, thickness);
  if (separation == 0 || convex_safe_time(&pair, &ccd.start, separation) < 1)
    return false;
  if (is_far)
    return true;
  ccd.end = vertex_proximity(1, nearest_on_primitive(pair.shape, pair_point(&pair, 0, 1)));
  list_part_contact(vbd, simplex, 0, &pair, &ccd,
                    contact_key(CONTACT_VERTEX_PART, simplex->vertices[0], 4 * simplex->part), false);
  return true;
}

/* Whether the simplex stays more than `margin` outside the tangent plane nearest to `point`. A primitive is
 * convex, so it lies wholly behind that plane. */
INLINE bool is_beyond_plane(const ClothSimplex *simplex, Vec3 point, Nearest nearest, double margin) {
  bool clear = true;
  FOR_FEW (c, 0, simplex->count)
    clear &= nearest.distance + LESSER(dot(subtract(simplex->from[c], point), nearest.normal),
                                       dot(subtract(simplex->to[c], point), nearest.normal)) >
             margin;
  return clear;
}

/* False if the part's body is absent, or if all the vertices are pinned to it. */
INLINE bool may_collide(Vbd vbd, const int32_t *vertices, int count, int part) {
  int body = vbd.coupling.model->parts[part].body;
  bool any_free = !vbd.model->pin_count;
  FOR_FEW (c, 0, any_free ? 0 : count) {
    int pin = vbd.state->attachments[vertices[c]].pin;
    any_free |= !pin || vbd.model->pins[pin - 1].body != body;
  }
  return any_free && body_is_present(&vbd.coupling.model->bodies[body], vbd.coupling.state->step + 1);
}

/* Returns true if one plane separates all the cloth from the part, so that edges and faces need no test. */
STAGE bool collide_vertices(Vbd vbd, int part) {
  const Shape *shape = &vbd.coupling.model->parts[part].shape;
  Vec3 point =
      point_into(&part_frames_at(vbd.coupling, vbd.coupling.state->step)[part], vbd.state->starts[0]);
  Nearest nearest = is_mesh(shape) ? nearest_of(-INFINITY, splat(0)) : nearest_on_primitive(shape, point);
  bool clear = true;
  TEAM_FOR (i, vbd.model->vertex_count) {
    int32_t vertex = vbd.model->by_colour[i]; /* so that a sweep reads adjacent contacts */
    ClothSimplex simplex = simplex_of(vbd, part, &vertex, 1);
    clear &= is_beyond_plane(&simplex, point, nearest, face_margin(vbd, &simplex));
    if (!is_beyond_plane(&simplex, point, nearest, CONTACT_MARGIN * part_thickness(vbd, &simplex)) &&
        may_collide(vbd, &vertex, 1, part) && (is_mesh(shape) || !collide_vertex_fast(vbd, &simplex)))
      collide_vertex(vbd, vertex, part);
  }
  return shape->kind == SHAPE_PLANE || !team_any(!clear);
}
