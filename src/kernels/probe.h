/* Searches the meshes for the step, in a pass of its own: there a warp's threads all have a search to do, and
 * the fused pass needs no registers for it. That pass meets a mesh as the planes found here. */
#pragma once

#include "kernels/triple.h"
#include "kernels/world.h"

enum {
  PROBE_BATCH = 64,
  STEPS_PER_SEARCH = 8
}; /* the same steps for all, so that a warp is seldom held up by one */

#define PROBE_GATHER (GRAIN_RADIUS + 0.1)
#define PROBE_TRAVEL 0.02 /* a grain that has moved further searches at once */

INLINE int probe_batches(const World *world) {
  return world->has_meshes ? (world->contact_count + PROBE_BATCH - 1) / PROBE_BATCH : 0;
}

INLINE int stepping_probes(World *world) { return world->needs ? 0 : probe_batches(world); }

INLINE void probe_meshes(World *world, int index, const void *scratch) {
  (void)scratch;
  TEAM_FOR (i, LESSER(PROBE_BATCH, world->contact_count - index * PROBE_BATCH)) {
    int contact = index * PROBE_BATCH + i;
    const Shape *shape = &world->parts[current_layout(world)->contacts[contact].part].shape;
    Probe *probe = &world->probes[contact];
    if (!is_mesh(shape))
      continue;
    double moved = length(subtract(probe->point, probe->asked));
    bool due = moved > PROBE_TRAVEL || (world->step - world->window_start) % STEPS_PER_SEARCH == 0;
    if (probe->count && (!due || probe->distances[0] - moved > PROBE_GATHER))
      continue;
    Facets facets = mesh_facets(shape, probe->point, CONTACT_REACH, PROBE_GATHER);
    probe->asked = probe->point;
    probe->count = facets.count;
    for (int f = 0; f < facets.count; f++) {
      narrow(probe->normals[f], facets.items[f].normal);
      probe->distances[f] = (float)facets.items[f].distance;
    }
  }
}

/* Moves the probe to `point`, and gives the nearest plane from there. `pressed` is one surface that pushes as
 * all the planes do together. */
INLINE Nearest follow_probe(Probe *probe, Vec3 point, Nearest *pressed) {
  probe->point = point;
  Triple moved = triple_of_vec3(subtract(point, probe->asked));
  Triple push = triple(0, 0, 0);
  Nearest nearest = nearest_of(INFINITY, splat(0));
  ROLLED
  for (int f = 0; f < probe->count; f++) {
    Triple normal = triple_of(probe->normals[f]);
    float distance = probe->distances[f] + triple_dot(normal, moved);
    float given = triple_dot(normal, push);
    float overlap = (float)GRAIN_RADIUS - distance - GREATER(given, 0.0F);
    push = triple_fma(GREATER(overlap, 0.0F), normal, push);
    if (distance < nearest.distance)
      nearest = nearest_of(distance, vec3_of_triple(normal));
  }
  *pressed = nearest_on_ball(vec3_of_triple(push), 0);
  pressed->distance = GRAIN_RADIUS - pressed->distance;
  return nearest;
}
