/* The pass that samples a world's cloth: momenta, extent, stretch, contact counts, frames and the digest. */
#pragma once

#include "kernels/cloth/tally.h"
#include "kernels/coupling/sampling.h"

INLINE Vec3 sampled_velocity(Vbd vbd, int vertex) {
  return vbd.coupling.state->step == 0
             ? cloth_of(vbd, vertex)->velocity
             : add_scaled(vbd.state->velocities[vertex],
                          clamp_to_gravity(vbd.coupling, vbd.state->accelerations[vertex]),
                          velocity_lag(vbd.state->substeps));
}

INLINE void sample_vertex_contacts(Vbd vbd, int vertex) {
  const Coupling coupling = vbd.coupling;
  double touch = CLOTH_TOUCH * cloth_of(vbd, vertex)->radius;
  for (int b = 0; b < coupling.model->body_count; b++) {
    const Body *body = &coupling.model->bodies[b];
    double least = INFINITY;
    for (int p = 0; p < body->part_count && body_is_present(body, coupling.state->step); p++) {
      Nearest nearest = nearest_on_part(coupling, coupling.state->step, body->first_part + p,
                                        vbd.state->starts[vertex], touch);
      least = LESSER(least, nearest.distance);
    }
    int count = least < touch;
    FOR_BODY_CONTACTS (contact, vbd, vertex)
      count += contact->body == b && contact->vertex_count > 1 && contact->normal_force > 0;
    ContactSample *sample = cloth_contact_sample(vbd, b, vbd.model->vertices[vertex].cloth);
    if (count)
      atomic_add32(&sample->count, count);
    if (-least > coupling.model->depth_limit)
      atomic_add32(&sample->inside, 1);
  }
}

/* `lever` is from the cloth's centroid. */
INLINE void sample_vertex(Vbd vbd, int vertex, Vec3 lever, ClothSample *sample) {
  Vec3 position = vbd.state->starts[vertex];
  for (int axis = 0; axis < 3; axis++) {
    peak_raise(&sample->above[axis], component(lever, axis));
    peak_raise(&sample->below[axis], -component(lever, axis));
  }
  sample_vertex_contacts(vbd, vertex);
  if (!frame_is_due(vbd.coupling))
    return;
  FramePoint point = {position, {0, 0, 0}, 0, 0, 0, vbd.coupling.state->sample + 1};
  narrow(point.velocity, sampled_velocity(vbd, vertex));
  vbd.coupling.scratch->frame[vbd.model->first_point + vertex] = point;
}

/* Four sums in turn: mass and energy, the centroid, momentum, and angular momentum about the centroid. */
INLINE void sample_cloth(Vbd vbd, Totals *totals, const Cloth *cloth, ClothSample *sample) {
  Vec3 origin = vbd.state->starts[cloth->first];
  Vec3 sums[4];
  for (int term = 0; term < 4; term++) {
    LANE_FOR (i, cloth->count) {
      int v = cloth->first + i;
      Vec3 lever = subtract(vbd.state->starts[v], origin);
      Vec3 velocity = sampled_velocity(vbd, v);
      Vec3 value = term == 0   ? vec3(1, dot(velocity, velocity) / 2, 0)
                   : term == 1 ? lever
                   : term == 2 ? velocity
                               : cross(lever, velocity);
      totals_add(totals, i, scale(value, vbd.model->vertices[v].mass));
    }
    sums[term] = totals_take(totals, cloth->count);
    origin = term == 1 ? add_scaled(origin, sums[1], 1 / sums[0].x) : origin;
  }
  TEAM_FOR (i, cloth->count)
    sample_vertex(vbd, cloth->first + i, subtract(vbd.state->starts[cloth->first + i], origin), sample);
  if (team_rank() != 0)
    return;
  sample->mass = sums[0].x;
  sample->kinetic_energy = sums[0].y;
  sample->centroid = origin;
  sample->momentum = sums[2];
  sample->angular_momentum = sums[3];
}

INLINE void sample_stretch(Vbd vbd, const Membrane *membrane) {
  for (int c = 0; c < 3; c++) {
    int a = membrane->corners[c];
    int b = membrane->corners[(c + 1) % 3];
    if (membrane->owns & OWNS_EDGE << c)
      peak_raise(&open_cloth_samples(vbd)[vbd.model->vertices[a].cloth].stretch,
                 length(subtract(vbd.state->starts[a], vbd.state->starts[b])) /
                         length(subtract(vbd.model->rest_positions[a], vbd.model->rest_positions[b])) -
                     1);
  }
}

INLINE void sample_cloths(Vbd vbd, int index, Totals *totals) {
  (void)index;
  TEAM_FOR (v, sample_is_last(vbd.coupling) ? vbd.model->vertex_count : 0) {
    uint64_t hash = hash_words((uint64_t)v, &vbd.state->starts[v], sizeof(Vec3));
    atomic_add64(&vbd.coupling.state->digest,
                 (int64_t)hash_words(hash, &vbd.state->velocities[v], sizeof(Vec3)));
  }
  if (vbd.coupling.state->divergence)
    return;
  totals_start(totals);
  for (int c = 0; c < vbd.model->cloth_count; c++)
    sample_cloth(vbd, totals, &vbd.model->cloths[c], &open_cloth_samples(vbd)[c]);
  TEAM_FOR (t, vbd.model->triangle_count)
    sample_stretch(vbd, &vbd.model->membranes[t]);
}
