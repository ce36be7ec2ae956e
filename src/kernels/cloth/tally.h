/* What a cloth step adds to the open sample: contact impulses, the residual, penetration and tunnelling. */
#pragma once

#include "kernels/cloth/gradient.h"
#include "kernels/coupling/health.h"

INLINE ClothSample *open_cloth_samples(Vbd vbd) {
  return vbd.state->samples + (size_t)vbd.coupling.state->sample * vbd.model->cloth_count;
}

INLINE ContactSample *cloth_contact_sample(Vbd vbd, int body, int cloth) {
  return open_contact_sample(vbd.coupling, body, vbd.model->first_matter + cloth);
}

INLINE double contact_distance(Vbd vbd, const ClothContact *contact) {
  Vec3 slip = subtract(contact_displacement(vbd, contact, vbd.state->positions), contact->anchor);
  return contact->gap + contact->thickness + dot(slip, contact->normal);
}

/* A contact's mean force in this step. The first step's forces last only half of it, and count for the whole.
 * But the one by which a pin jolts the cloth to its body's speed does not go on, so it counts for the half.
 */
INLINE Vec3 lasting_force(Vbd vbd, const ClothContact *contact) {
  const Vec3 force = contact->trial.force;
  if (vbd.coupling.state->step != 0 || kind_of_contact(contact) != CONTACT_PIN)
    return force;
  const Motion *start =
      &motions_at(vbd.coupling, vbd.coupling.model->bodies[contact->body].link < 0)[contact->body];
  const Vec3 velocity =
      add(start->velocity, cross(start->spin, subtract(contact->anchor, start->pose.position)));
  const Vec3 jolt = subtract(velocity, cloth_of(vbd, contact->vertices[0])->velocity);
  return length(jolt) > vbd.coupling.model->gravity_size
             ? add_scaled(force, jolt, -0.5 * dot(force, jolt) / dot(jolt, jolt))
             : force;
}

/* From its body's position to where a contact's force acts. A step or a substep changes the cloth's angular
 * momentum as if the force acted at its start, so a later lever would brake a body that only carries cloth
 * round. A link has the lever that moves it; see contact_lever. */
INLINE Vec3 force_lever(Vbd vbd, const ClothContact *contact) {
  const int step = vbd.coupling.state->step;
  const Vec3 origin = motions_at(vbd.coupling, step + 1)[contact->body].pose.position;
  if (contact_link(vbd, contact) >= 0 && kind_of_contact(contact) != CONTACT_PIN)
    return subtract(contact->anchor, origin);
  const double time = vbd.state->substeps ? 0.5 - 0.5 / vbd.state->substeps : 0;
  Vec3 lever = scale(mix(motions_at(vbd.coupling, step)[contact->body].pose.position, origin, time), -1);
  FOR_FEW (c, 0, contact->vertex_count) {
    const int vertex = contact->vertices[c];
    lever = add_scaled(lever, mix(vbd.state->starts[vertex], vbd.state->positions[vertex], time),
                       contact->weights[c]);
  }
  return lever;
}

/* Adds the impulses of one cloth on one body. */
INLINE void tally_body(Vbd vbd, Totals *totals, int body, int cloth) {
  Vec3 sums[3];
  UNROLL
  for (int term = 0; term < 3; term++) {
    LANE_FOR (i, vbd.model->cloths[cloth].count) {
      Vec3 sum = splat(0);
      FOR_BODY_CONTACTS (contact, vbd, vbd.model->cloths[cloth].first + i)
        if (contact->body == body)
          sum = add(sum, term == 0   ? vec3(dot(contact->trial.force, contact->normal), 1, 0)
                         : term == 1 ? lasting_force(vbd, contact)
                                     : cross(force_lever(vbd, contact), lasting_force(vbd, contact)));
      totals_add(totals, i, sum);
    }
    sums[term] = totals_take(totals, vbd.model->cloths[cloth].count);
    if (sums[0].y == 0)
      return;
  }
  if (team_rank() != 0)
    return;
  ContactSample *sample = cloth_contact_sample(vbd, body, cloth);
  sample->normal_impulse += sums[0].x;
  sample->impulse = subtract(sample->impulse, sums[1]);
  sample->angular_impulse = subtract(sample->angular_impulse, sums[2]);
}

/* Also sets the links' loads for the next step. The trial forces must be the step's mean forces, as they are
 * right after a dual update. Forces are not recorded while the world settles. */
STAGE void tally_forces(Vbd vbd, Totals *totals, bool converged) {
  const Coupling coupling = vbd.coupling;
  if (coupling.state->step < 0)
    return;
  if (coupling.model->link_count)
    sum_link_wrenches(vbd, totals, true);
  TEAM_FOR (l, coupling.model->link_count)
    coupling.state->cloth_reactions[l].last_load =
        wrench_add_scaled(no_wrench(), coupling.state->cloth_reactions[l].wrench, -1);
  for (int c = 0; c < vbd.model->cloth_count; c++) {
    const Cloth *cloth = &vbd.model->cloths[c];
    for (int body = 0; body < coupling.model->body_count; body++)
      tally_body(vbd, totals, body, c);
    if (vbd.state->substeps || (converged && (coupling.state->step + 1) % coupling.model->steps_per_sample))
      continue;
    LANE_FOR (i, cloth->count) {
      Vec3 residual = vbd.scratch->gradients[cloth->first + i];
      double mass = vbd.model->vertices[cloth->first + i].mass;
      totals_add(totals, i, vec3(dot(residual, residual) / mass, mass, 0));
    }
    Vec3 sums = totals_take(totals, cloth->count);
    double residual = sqrt(sums.x / sums.y) / vbd.model->weight;
    if (team_rank() == 0 && residual > open_cloth_samples(vbd)[c].residual)
      open_cloth_samples(vbd)[c].residual = residual;
  }
}

INLINE bool penetrates(Vbd vbd, const ClothContact *contact) {
  return contact->crossed ||
         (kind_of_contact(contact) == CONTACT_VERTEX_PART && contact_distance(vbd, contact) < 0);
}

/* Call it after a search of the step's final paths. Faults are rare, so one thread records them, in a fixed
 * order. */
STAGE void tally_faults(Vbd vbd) {
  bool found = false;
  TEAM_FOR (v, vbd.model->vertex_count) {
    found |= vbd.scratch->crossings[v] > 0;
    FOR_OWN_CONTACTS (contact, vbd, v)
      found |= penetrates(vbd, contact);
  }
  if (!team_any(found))
    return;
  for (int v = 0; team_rank() == 0 && v < vbd.model->vertex_count; v++) {
    int cloth = vbd.model->vertices[v].cloth;
    open_cloth_samples(vbd)[cloth].crossings += vbd.scratch->crossings[v];
    if (vbd.scratch->crossings[v])
      record_failure(vbd.coupling, FAULT_SELF_CROSSED, -1, vbd.model->first_matter + cloth, 0);
    FOR_OWN_CONTACTS (contact, vbd, v) {
      if (!penetrates(vbd, contact))
        continue;
      ContactSample *sample = cloth_contact_sample(vbd, contact->body, cloth);
      sample->crossed += contact->crossed;
      if (kind_of_contact(contact) == CONTACT_VERTEX_PART) {
        int part = (int)(contact->key & 0x3fffffff) / 4;
        double depth =
            -nearest_on_part(vbd.coupling, vbd.coupling.state->step + 1, part, vbd.state->positions[v], 0)
                 .distance;
        sample->depth = GREATER(sample->depth, depth);
      }
    }
  }
  team_sync();
}
