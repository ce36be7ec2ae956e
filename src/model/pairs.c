/* Decides which bodies may touch, and which of those pairs have samples of their own. */
#include "kernels/rigid/broad_phase.h"
#include "model/joints.h"

/* Whether an item of `ignores` names the body, or its robot. */
static bool is_named(const BodySpec *body, const char *name) {
  return strcmp(body->shape.entry.name, name) == 0 || (body->robot && strcmp(body->robot, name) == 0);
}

static bool ignores(const BodySpec *body, const BodySpec *other) {
  for (int i = 0; i < body->ignores.count; i++)
    if (is_named(other, body->ignores.items[i].name))
      return true;
  return false;
}

static Status check_ignored(const Spec *spec, const NameSpec *ignored, Error *error) {
  for (int b = 0; b < spec->bodies.count; b++)
    if (is_named(&spec->bodies.items[b], ignored->name))
      return OK;
  return FIND_NAMED(&ignored->entry, NULL, ignored->name, "body", spec->bodies, &(int){0}, error);
}

static bool is_jointed_to(const Scene *scene, int child, int parent) {
  const int carrier = scene->bodies[welded_to(scene, child)].parent;
  return carrier >= 0 && welded_to(scene, carrier) == welded_to(scene, parent);
}

/* A link that fixed joints hold cannot give way. If a drive brings it and another body together, their
 * overlap fails the world. */
static bool may_meet(const Scene *scene, int a, int b) {
  const BodySpec *bodies = scene->spec->bodies.items;
  return can_move(scene, a) || can_move(scene, b) || bodies[welded_to(scene, a)].drive.entry.source ||
         bodies[welded_to(scene, b)].drive.entry.source;
}

/* The first is a link. */
static bool may_touch(const Scene *scene, int a, int b) {
  const BodySpec *bodies = scene->spec->bodies.items;
  return scene->bodies[a].solid.count && scene->bodies[b].solid.count && may_meet(scene, a, b) &&
         welded_to(scene, a) != welded_to(scene, b) && !is_jointed_to(scene, a, b) &&
         !is_jointed_to(scene, b, a) && !pass_through(&bodies[a], &bodies[b]) &&
         !ignores(&bodies[a], &bodies[b]) && !ignores(&bodies[b], &bodies[a]);
}

/* The arrays have room for every pair, or else for many times the contacts of a dense pile. */
static void size_arrays(World *world, int64_t pairs, int64_t part_pairs) {
  RigidModel *rigid = &world->rigid.model;
  const int links = world->coupling.model.link_count;
  const int dofs = world->coupling.model.dof_count;
  rigid->pair_capacity = (int32_t)LESSER(pairs, 1024 + 32 * links);
  rigid->probe_capacity = (int32_t)LESSER(MOST_PROBES * part_pairs, 8192 + 256 * links);
  rigid->point_capacity = (int32_t)LESSER(MOST_PROBES * part_pairs * MAX_CONTACT_POINTS, 2048 + 256 * links);
  rigid->contact_capacity = (int32_t)LESSER(MAX_CONTACT_POINTS * pairs, 512 + 96 * links);
  rigid->entry_capacity = dofs * (dofs + 1) / 2;
}

Status plan_pairs(Scene *scene, Pool *pool, Error *error) {
  const Spec *spec = scene->spec;
  const CouplingModel *coupling = &scene->world.coupling.model;
  RigidModel *rigid = &scene->world.rigid.model;
  int64_t pairs = 0;
  int64_t part_pairs = 0;
  for (const BodySpec *body = spec->bodies.items; body < spec->bodies.items + spec->bodies.count; body++)
    for (int i = 0; i < body->ignores.count; i++)
      TRY(check_ignored(spec, &body->ignores.items[i], error));
  rigid->pairings = POOL_NEW(pool, int32_t, (coupling->link_count * coupling->body_count));
  for (int l = 0; l < coupling->link_count; l++)
    for (int b = 0, own = coupling->links[l].body; b < coupling->body_count; b++) {
      const int other = coupling->bodies[b].link;
      int32_t *pairing = &rigid->pairings[l * coupling->body_count + b];
      *pairing = NEVER_TOUCH;
      if ((other >= 0 && other <= l) || !may_touch(scene, own, b))
        continue;
      *pairing =
          is_recorded(&spec->bodies.items[own], &spec->bodies.items[b]) ? ++rigid->record_count : UNRECORDED;
      pairs++;
      part_pairs += (int64_t)coupling->bodies[own].part_count * coupling->bodies[b].part_count;
    }
  size_arrays(&scene->world, pairs, part_pairs);
  return OK;
}
