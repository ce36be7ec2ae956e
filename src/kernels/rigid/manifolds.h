/* Contact manifolds: runs the probes, gathers their points pair by pair, and finds those that are buried.
 * Threads take room in the shared arrays in any order, but read them only through the lists, whose order is
 * fixed. */
#pragma once

#include "kernels/rigid/broad_phase.h"
#include "kernels/rigid/joints.h"

#define STILL (SKIN / 1024) /* a manifold is kept until its bodies may have moved this far */

/* Voxels in a step: a contact that is further from the last one is another. */
#define MOST_CONTACT_TRAVEL 0.5

INLINE double last_speed(Rigid rigid, int step, int body) {
  const Motion *motion = &motions_at(rigid.coupling, step)[body];
  return surface_speed(&rigid.coupling.model->bodies[body], motion->velocity, motion->spin);
}

/* Decides whether the pair is searched in this step, which leaves it a negative drift. */
INLINE void age_manifold(Rigid rigid, int step, BodyPair *pair, double margin) {
  const Body *bodies = rigid.coupling.model->bodies;
  pair->drift += last_speed(rigid, step, pair->bodies[0]) + last_speed(rigid, step, pair->bodies[1]);
  if (!body_is_present(&bodies[pair->bodies[0]], step) || !body_is_present(&bodies[pair->bodies[1]], step)) {
    pair->count = 0;
    pair->margin = pair->drift = 0;
  } else if (pair->drift > STILL || margin > pair->margin) {
    pair->margin = margin;
    pair->drift = -1;
  }
}

OUTLINE void store_probe(Rigid rigid, int step, Probe *probe) {
  PointSet found;
  found.count = 0;
  run_probe(rigid.coupling, step, &rigid.state->pairs[probe->pair], probe, &found);
  probe->first = found.count ? team_fetch_add(&rigid.scratch->point_count, found.count) : 0;
  probe->count = probe->first + found.count <= rigid.model->point_capacity ? found.count : 0;
  for (int i = 0; i < probe->count; i++)
    rigid.scratch->points[probe->first + i] = found.items[i];
}

/* Gives one of the last step's impulses to the nearest new contact, so that the solver starts near its
 * answer. */
INLINE void warm_start(BodyContact *contacts, int count, const BodyContact *old) {
  BodyContact *closest = NULL;
  double least = INFINITY;
  for (BodyContact *contact = contacts; contact < contacts + count; contact++) {
    const double gap = 100 * GREATER(contact->at.gap, 0);
    const double separation = contact_separation(&contact->at, &old->at) + gap * gap;
    if (separation < least && dot(contact->at.normal, old->impulse) > 0) {
      least = separation;
      closest = contact;
    }
  }
  if (!closest)
    return;
  const Vec3 travel = subtract(closest->at.point, old->at.point);
  closest->impulse = add(closest->impulse, old->impulse);
  if (length(travel) < MOST_CONTACT_TRAVEL)
    closest->travel = travel;
}

/* Stores the pair's manifold for this step: from its probes' points, or else as it was. */
OUTLINE void gather_manifold(Rigid rigid, int step, BodyPair *pair) {
  const BodyContact *old = contacts_at(rigid, step + 1) + pair->first;
  const int old_count = pair->count;
  const bool is_searched = pair->drift < 0;
  PointSet set;
  set.count = 0;
  for (int p = pair->first_probe; is_searched && p < pair->first_probe + pair->probe_count; p++)
    for (int i = 0; i < rigid.state->probes[p].count; i++)
      add_contact_point(&set, &rigid.scratch->points[rigid.state->probes[p].first + i]);
  const int count = is_searched ? set.count : old_count;
  pair->drift = GREATER(pair->drift, 0);
  pair->first = count ? team_fetch_add(&rigid.scratch->contact_count, count) : 0;
  pair->count = pair->first + count <= rigid.model->contact_capacity ? count : 0;
  BodyContact *contacts = contacts_at(rigid, step) + pair->first;
  for (int i = 0; i < pair->count; i++) {
    contacts[i].at = is_searched ? set.items[i] : old[i].at;
    contacts[i].impulse = is_searched ? splat(0) : old[i].impulse;
    contacts[i].travel = splat(0);
  }
  for (int i = 0; is_searched && i < old_count; i++)
    if (dot(old[i].impulse, old[i].impulse) > 0)
      warm_start(contacts, pair->count, &old[i]);
}

#define LOOKAHEAD 1.0 /* voxels that the broad phase looks beyond the margin, at least */

/* Finds the contacts whose gaps are under `margin`. No surface has moved by over `travel` since the last
 * call. It ends with a team_sync. */
STAGE void find_manifolds(Rigid rigid, int step, double margin, double travel) {
  const double clearance = rigid.state->near.clearance - 2.2 * travel;
  team_sync();
  if (team_rank() == 0) {
    rigid.state->near.clearance = clearance;
    rigid.scratch->point_count = rigid.scratch->contact_count = 0;
  }
  if (clearance <= margin)
    find_near_pairs(rigid, step, 5 * margin + LOOKAHEAD);
  TEAM_FOR (p, rigid.state->near.pair_count)
    age_manifold(rigid, step, &rigid.state->pairs[p], margin);
  team_sync();
  TEAM_FOR (p, rigid.state->near.probe_count)
    if (rigid.state->pairs[rigid.state->probes[p].pair].drift < 0)
      store_probe(rigid, step, &rigid.state->probes[p]);
  team_sync();
  TEAM_FOR (p, rigid.state->near.pair_count)
    gather_manifold(rigid, step, &rigid.state->pairs[p]);
  team_sync();
}

INLINE bool contacts_fit(Rigid rigid) {
  return rigid.scratch->point_count <= rigid.model->point_capacity &&
         rigid.scratch->contact_count <= rigid.model->contact_capacity;
}

/* How far the bodies overlap beyond their skins. */
INLINE double pair_depth(Rigid rigid, int step, const BodyPair *pair) {
  double depth = 0;
  for (int i = 0; i < pair->count; i++)
    depth = GREATER(depth, -contacts_at(rigid, step)[pair->first + i].at.gap - 2 * SKIN);
  return depth;
}

/* A contact as one of its bodies meets it: the normal points toward that body. */
INLINE ContactPoint seen_from(ContactPoint contact, int side) {
  contact.normal = scale(contact.normal, side ? -1 : 1);
  return contact;
}

/* Whether the tangent plane of a body's nearer contact parts the two surfaces of a further one, and the
 * body's `velocity` keeps it so. A flush feature stays buried under a body that falls on it, unless its
 * normal is nearly the plane's: it cannot trip the body then, and may be the only contact there. */
INLINE bool buries(ContactPoint nearer, ContactPoint further, Vec3 velocity) {
  const double cosine = dot(nearer.normal, further.normal);
  if (nearer.gap >= further.gap || cosine > 1 - 2e-6)
    return false;
  const double middle = dot(subtract(further.point, nearer.point), nearer.normal) + fabs(nearer.gap) / 2;
  const double own = middle + cosine * further.gap / 2; /* heights over the plane */
  const double other = middle - cosine * further.gap / 2;
  const bool is_flush = other > -2 * SKIN;
  return other < SKIN / 2 && own > -SKIN / 2 &&
         ((is_flush && cosine < 0.99) ||
          own + 2 * dot(velocity, nearer.normal) > other - (is_flush ? 2 * SKIN : 0));
}

/* Whether a contact that is closing at `velocity` lies on a buried feature: an edge at a flush seam, a corner
 * inside another part, or a vertex of a flat mesh. The surface around such a feature holds the body off it,
 * and the contact's slanted normal would trip the body. The surface may be another body's. */
OUTLINE bool is_buried(Rigid rigid, int step, const BodyPair *pair, const ContactPoint *contact,
                       Vec3 velocity) {
  if (dot(velocity, contact->normal) > -1e-3 * length(velocity) - 1e-6 * SKIN)
    return false;
  for (int side = 0; side < 2; side++) {
    const int body = pair->bodies[side];
    const bool is_link = link_of(rigid, pair, side) >= 0;
    for (const BodyPair *other = is_link ? pair_after(rigid, rigid.scratch->body_notes[body].head) : pair;
         other; other = is_link ? pair_after(rigid, other->next[other->bodies[1] == body]) : NULL)
      for (int i = other->first; i < other->first + other->count; i++)
        if (buries(seen_from(contacts_at(rigid, step)[i].at, other->bodies[1] == body),
                   seen_from(*contact, side), scale(velocity, side ? -1 : 1)))
          return true;
  }
  return false;
}
