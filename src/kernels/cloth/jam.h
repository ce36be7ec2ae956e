/* Whether cloth is jammed between bodies that cannot yield. Only the contact law then decides its
 * load, and the springs of springs.h are too soft for it. Each vertex collects the directions in which a
 * chain of loaded contacts props it. */
#pragma once

#include "kernels/cloth/vbd.h"

/* A prop has a bit for each way along each axis. A pin's have bits of their own, since two pins that hold
 * cloth together do not jam it. */
enum { BODY_PROPS = 0x3f, PIN_PROPS = BODY_PROPS << 6 };

#define PROP_COSINE 0.5

INLINE uint32_t props_along(Vec3 direction) {
  uint32_t props = 0;
  UNROLL
  for (int axis = 0; axis < 3; axis++)
    props |= (component(direction, axis) > PROP_COSINE    ? 1U
              : component(direction, axis) < -PROP_COSINE ? 2U
                                                          : 0)
             << 2 * axis;
  return props | props << 6;
}

/* The vertex that has most of one side of a contact, or -1 for a body. `side` is the sign of its weights. */
INLINE int main_vertex(const ClothContact *contact, double side) {
  int vertex = -1;
  double most = 0;
  FOR_FEW (c, 0, contact->vertex_count) {
    vertex = side * contact->weights[c] > most ? contact->vertices[c] : vertex;
    most = GREATER(most, side * contact->weights[c]);
  }
  return vertex;
}

/* What a loaded contact props its `side` with. */
INLINE uint32_t props_from(const uint32_t *props, const ClothContact *contact, double side) {
  if (kind_of_contact(contact) == CONTACT_PIN)
    return PIN_PROPS & props_along(normalised(contact->tangent_force));
  const int other = main_vertex(contact, -side);
  const uint32_t held = other < 0 ? (uint32_t)BODY_PROPS : props[other];
  return held ? held & props_along(scale(contact->normal, side)) : 0;
}

/* Each round reads the props of the last, and so takes them through one more layer. */
STAGE bool is_jammed(Vbd vbd) {
  const int count = vbd.model->vertex_count;
  if (vbd.coupling.model->part_count + vbd.coupling.model->has_meshes + (vbd.model->pin_count > 0) < 2)
    return false;
  TEAM_FOR (v, count)
    vbd.scratch->props[v] = 0;
  team_sync();
  for (int round = 0;; round++) {
    const uint32_t *last = vbd.scratch->props + round % 2 * count;
    bool has_grown = false;
    bool jams = false;
    TEAM_FOR (v, count) {
      uint32_t props = 0;
      FOR_ENTRIES (entry, vbd, v) {
        const ClothContact contact = entry_contact(vbd, *entry);
        if (contact.normal_force == 0 && kind_of_contact(&contact) != CONTACT_PIN)
          continue;
        const double side = entry_weight(vbd, *entry) < 0 ? -1 : 1;
        const uint32_t ahead = props_from(last, &contact, side);
        const uint32_t behind = (last[v] & 0x555) << 1 | (last[v] & 0xaaa) >> 1;
        props |= ahead;
        jams |= ahead & (contact.vertex_count > 1 ? behind | behind >> 6 : behind) & BODY_PROPS;
      }
      vbd.scratch->props[(round + 1) % 2 * count + v] = props;
      has_grown |= props != last[v];
    }
    if (team_any(jams))
      return true;
    if (!team_any(has_grown))
      return false;
  }
}
