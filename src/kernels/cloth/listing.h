/* Builds the next contact list from the results of CCD. A contact that persists keeps its multipliers, as a
 * warm start. */
#pragma once

#include "kernels/cloth/contact_law.h"
#include "kernels/geometry/ccd.h"

#define CONTACT_MARGIN 1.5 /* of the thickness: a pair that comes nearer is listed */
#define MIN_SEPARATION 0.5 /* of the thickness: CCD stops a pair that comes nearer */

/* Identifies a contact from one search to the next. `first` and `second` number its primitives, in 30 bits
 * each. */
INLINE uint64_t contact_key(ClothContactKind kind, int first, int second) {
  return (uint64_t)kind << 60 | (uint64_t)first << 30 | (uint64_t)second;
}

INLINE ClothContact new_contact(uint64_t key, int body, double thickness, double friction) {
  ClothContact contact = {0};
  contact.key = key;
  contact.body = body;
  contact.thickness = thickness;
  contact.friction = friction;
  return contact;
}

/* The same contact's entry in the current list, or -1. It bisects, since a vertex in a fold has hundreds. */
INLINE int previous_entry(Vbd vbd, const ClothContact *contact) {
  const ContactList *list = current_list(vbd);
  const Span span = list->spans[contact->vertices[0]];
  for (int low = span.first, high = low + span.count; low < high;) {
    const int middle = (low + high) / 2;
    const uint64_t key = entry_key(list, list->entries[middle]);
    if (key == contact->key)
      return list->entries[middle];
    if (key < contact->key)
      low = middle + 1;
    else
      high = middle;
  }
  return -1;
}

/* What CCD found along a pair's path. `end` is at the time of impact after a hit, and else at the step's
 * end. */
typedef struct {
  Proximity start, end;
  bool is_near;    /* the pair comes within the contact margin */
  bool is_hit;     /* it comes within the minimum separation */
  bool intersects; /* its distance all but vanishes, at the start or later */
} CcdResult;

/* The separation at which CCD stops a pair that starts `distance` apart, or 0 if it touches from the
 * start. */
INLINE double min_separation(double distance, double thickness) {
  double separation = MIN_SEPARATION * LESSER(distance, thickness);
  return separation > 1e-6 * thickness ? separation : 0;
}

/* The caller sets `ccd->start`. See proximity_at for `reach`. */
OUTLINE void run_ccd(const CcdPair *pair, double thickness, double reach, CcdResult *ccd) {
  double separation = min_separation(ccd->start.distance, thickness);
  ccd->end = ccd->start;
  ccd->is_hit = false;
  ccd->intersects = separation == 0;
  ccd->is_near = advance_until_within(pair, &ccd->end, CONTACT_MARGIN * thickness, reach);
  if (!ccd->is_near)
    return;
  ccd->is_hit = !ccd->intersects && advance_until_within(pair, &ccd->end, separation, reach);
  if (ccd->is_hit) {
    Proximity further = ccd->end;
    ccd->intersects = advance_until_within(pair, &further, 1e-3 * separation, reach);
  } else {
    ccd->end = proximity_at(pair, 1, reach);
  }
}

/* Sets the gap, given that the pair is `distance` apart at the present positions. */
INLINE void set_gap(Vbd vbd, ClothContact *contact, double distance) {
  Vec3 slip = subtract(contact_displacement(vbd, contact, vbd.state->positions), contact->anchor);
  contact->gap = distance - contact->thickness - dot(slip, contact->normal);
}

/* Past the list's capacity it only counts, so that the host knows how much room is needed. */
INLINE void append_contact(Vbd vbd, ClothContact *contact) {
  set_penalties(vbd, contact, contact_effective_mass(vbd, contact));
  const ContactList *next = &vbd.state->lists[!vbd.state->list];
  int at = team_fetch_add(&vbd.scratch->contacts_wanted, 1);
  if (at >= vbd.state->contact_capacity)
    return;
  STORE_CONTACT(next, at, contact, key, is_updated);
  if (contact->vertex_count > 1)
    team_fetch_add(&vbd.scratch->shared_count, 1);
  FOR_FEW (c, 0, contact->vertex_count)
    team_fetch_add(&next->spans[contact->vertices[c]].count, 1);
}

/* Copies a contact from the current list to the next, with its plane unchanged. */
OUTLINE void keep_contact(Vbd vbd, int entry) {
  ClothContact contact = entry_contact(vbd, entry);
  contact.crossed = false;
  append_contact(vbd, &contact);
}

/* Lists the contact if it is `needed`. So that searches cannot cycle, the previous contact is kept instead,
 * needed or not, if CCD has stopped it twice in this step or it bears a load in a late search. A new hit
 * always replaces it. */
INLINE void list_contact(Vbd vbd, ClothContact *contact, bool is_hit, bool needed) {
  if (vbd.scratch->search == VERIFYING_SEARCH) {
    if (is_hit || contact->crossed)
      team_fetch_add(&vbd.scratch->hits, 1);
    return;
  }
  int entry = previous_entry(vbd, contact);
  if (entry >= 0) {
    ClothContact previous = entry_contact(vbd, entry);
    contact->ccd_hits = vbd.scratch->search == FIRST_SEARCH ? 0 : previous.ccd_hits;
    if ((contact->ccd_hits >= 2 || (vbd.scratch->search == LATE_SEARCH && previous.normal_force > 0)) &&
        !is_hit) {
      keep_contact(vbd, entry);
      return;
    }
    needed |= vbd.state->substeps && vbd.scratch->search != FIRST_SEARCH;
    contact->is_updated = vbd.scratch->search != FIRST_SEARCH && previous.is_updated;
    contact->normal_force = previous.normal_force;
    contact->is_squeezed = previous.is_squeezed;
    contact->tangent_force = tangential_part(contact, previous.tangent_force);
  }
  if (!needed)
    return;
  contact->ccd_hits += is_hit;
  if (is_hit)
    team_fetch_add(&vbd.scratch->hits, 1);
  append_contact(vbd, contact);
}

/* The distance at the step's end, extrapolated along the normal of `at`. */
INLINE double final_distance(const CcdPair *pair, const Proximity *at) {
  double rate = 0;
  UNROLL
  for (int i = 0; i < 4; i++)
    if (i < first_point_count(pair) || !has_shape(pair))
      rate += at->weights[i] * dot(subtract(pair->to[i], pair->from[i]), at->normal);
  return at->distance + (1 - at->time) * rate;
}

/* Sorts each vertex's entries by key, so that its sums do not depend on the order in which threads listed
 * them. Each entry counts those that come before it, so a vertex that has hundreds holds up no thread. */
INLINE void sort_entries(Vbd vbd, const ContactList *list) {
  KeyedEntry *keyed = vbd.scratch->keyed_entries;
  TEAM_FOR (at, vbd.scratch->entries_allocated) {
    const int entry = list->entries[at];
    const KeyedEntry own = {entry_key(list, entry), entry, entry_vertex(list, entry)};
    keyed[at] = own;
  }
  team_sync();
  TEAM_FOR (at, vbd.scratch->entries_allocated) {
    const KeyedEntry own = keyed[at];
    const Span span = list->spans[own.vertex];
    int rank = span.first;
    for (int other = span.first; other < span.first + span.count; other++)
      rank += keyed[other].key < own.key + (other < at);
    list->entries[rank] = own.entry;
  }
}

/* Builds each vertex's entries in the next list, and makes that list the current one. */
STAGE void swap_contact_lists(Vbd vbd) {
  int next = !vbd.state->list;
  ContactList *list = &vbd.state->lists[next];
  Span *spans = list->spans;
  bool has_several = false;
  TEAM_FOR (v, vbd.model->vertex_count) {
    has_several |= spans[v].count > 1;
    Span span = {spans[v].count ? team_fetch_add(&vbd.scratch->entries_allocated, spans[v].count) : 0, 0};
    spans[v] = span;
  }
  team_sync();
  TEAM_FOR (item, vbd.scratch->contacts_wanted) {
    ClothContact contact = contact_at(list, item);
    FOR_FEW (c, 0, contact.vertex_count) {
      Span *span = &spans[contact.vertices[c]];
      list->entries[span->first + team_fetch_add(&span->count, 1)] = 4 * item + c;
    }
  }
  if (team_any(has_several))
    sort_entries(vbd, list);
  if (team_rank() == 0) {
    list->count = vbd.scratch->contacts_wanted;
    vbd.state->list = next;
  }
  team_sync();
}
