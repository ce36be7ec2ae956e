/* Pins attach the vertices in their boxes to a body or to the world. An attachment is a contact without a
 * normal or a Coulomb bound. */
#pragma once

#include "kernels/cloth/listing.h"
#include "kernels/coupling/colliders.h"

INLINE Pose pin_pose(Vbd vbd, const Pin *pin, int step) {
  return pin->body < 0 ? identity_pose() : motions_at(vbd.coupling, step)[pin->body].pose;
}

INLINE bool pin_covers(Vbd vbd, const Pin *pin, int vertex) {
  Vec3 point = vbd.state->starts[vertex];
  return vbd.model->vertices[vertex].cloth == pin->cloth && bounds_overlap(pin->box, bounds_of(point, point));
}

/* Whether a vertex stays with its `holder`, counted from 1, as another pin starts. It goes to the later pin,
 * unless the holder lasts longer and has the same body or the same start. */
INLINE bool stays_with(Vbd vbd, int holder, const Pin *pin) {
  const Pin *own = holder ? &vbd.model->pins[holder - 1] : pin;
  return own->until > pin->until && (own->body == pin->body || own->from == pin->from);
}

/* Attaches and releases vertices for the pins that start or end at this step. Returns a pin that found no
 * vertex, or -1. */
STAGE int update_attachments(Vbd vbd) {
  const Coupling coupling = vbd.coupling;
  int empty_pin = -1;
  for (int p = 0; p < vbd.model->pin_count; p++) {
    const Pin *pin = &vbd.model->pins[p];
    if (coupling.state->step != pin->from && coupling.state->step != pin->until)
      continue;
    bool found = false;
    TEAM_FOR (v, vbd.model->vertex_count) {
      Attachment *attachment = &vbd.state->attachments[v];
      const bool covers = coupling.state->step == pin->from && pin_covers(vbd, pin, v);
      found |= covers;
      if (covers && !stays_with(vbd, attachment->pin, pin)) {
        attachment->pin = p + 1;
        attachment->point =
            pose_apply_inverse(pin_pose(vbd, pin, coupling.state->step), vbd.state->starts[v]);
      }
      if (coupling.state->step == pin->until && attachment->pin == p + 1) {
        const ForceTrend none = {splat(0), splat(0)}; /* on a link, it has followed the pin's load */
        vbd.state->trends[v] = none;
        attachment->pin = 0;
      }
    }
    if (!team_any(found) && coupling.state->step == pin->from)
      empty_pin = p;
  }
  return empty_pin;
}

INLINE Vec3 pinned_position(Vbd vbd, int vertex) {
  const Attachment *attachment = &vbd.state->attachments[vertex];
  return pose_apply(pin_pose(vbd, &vbd.model->pins[attachment->pin - 1], vbd.coupling.state->step + 1),
                    attachment->point);
}

/* Lists a contact for each attached vertex. */
OUTLINE void search_pins(Vbd vbd) {
  TEAM_FOR (v, vbd.model->vertex_count) {
    int pin = vbd.state->attachments[v].pin;
    if (!pin)
      continue;
    ClothContact contact = new_contact(contact_key(CONTACT_PIN, v, pin), vbd.model->pins[pin - 1].body, 0, 0);
    contact.vertex_count = 1;
    contact.vertices[0] = v;
    contact.weights[0] = 1;
    contact.anchor = pinned_position(vbd, v);
    list_contact(vbd, &contact, false, true);
  }
}
