/* Builds the kinematic trees: numbers the links and their DOFs, in the kernels' units. */
#include "model/joints.h"
#include "model/stages.h"

static int dofs_of(const JointSpec *joint) {
  switch (joint->type) {
  case JOINT_SLIDE:
  case JOINT_HINGE: return 1;
  case JOINT_BALL: return 3;
  case JOINT_FIXED: return 0;
  default: return 6;
  }
}

/* The first link of the chain that a link is on. */
static int chain_root(const Scene *scene, int body) {
  while (scene->bodies[body].parent >= 0 && scene->bodies[scene->bodies[body].parent].is_link)
    body = scene->bodies[body].parent;
  return body;
}

/* Adds a link, and then its descendants, depth first. */
static Status add_link(Scene *scene, int body, int root, Error *error) {
  CouplingModel *coupling = &scene->world.coupling.model;
  const Units units = scene->units;
  const BodySpec *spec = &scene->spec->bodies.items[body];
  const BodySetup *setup = &scene->bodies[body];
  const int first_dof = root == coupling->link_count ? coupling->dof_count : coupling->links[root].first_dof;
  coupling->bodies[body].link = coupling->link_count;
  coupling->links[coupling->link_count++] =
      (Link){.body = body,
             .first_dof = first_dof,
             .own_dof = coupling->dof_count - first_dof,
             .own_count = dofs_of(&spec->joint),
             .root = root,
             .mass = setup->mass / units.mass,
             .centre = setup->centre,
             .inertia = tensor_add_scaled(diagonal_tensor(splat(0)), setup->inertia,
                                          1 / (units.mass * units.length * units.length))};
  coupling->dof_count += dofs_of(&spec->joint);
  if (coupling->dof_count - first_dof > MAX_TREE_DOFS)
    return FAIL_IN(error, &spec->shape.entry, NULL,
                   "its mechanism is over the limit of %d degrees of freedom", MAX_TREE_DOFS);
  for (int child = 0; child < coupling->body_count; child++)
    if (scene->bodies[child].parent == body)
      TRY(add_link(scene, child, root, error));
  return OK;
}

/* A link of a chain that is not added yet, and that a mimic joins to one that is; or -1. */
static int joined_by_mimic(const Scene *scene) {
  const CouplingModel *coupling = &scene->world.coupling.model;
  for (int b = 0; b < coupling->body_count; b++) {
    const int leader = scene->bodies[b].leader;
    if (leader >= 0 && (coupling->bodies[b].link < 0) != (coupling->bodies[leader].link < 0))
      return coupling->bodies[b].link < 0 ? b : leader;
  }
  return -1;
}

/* Sets each joint's `reach`, and the tree's `heft`. */
static void measure_tree(Scene *scene, int root) {
  const CouplingModel *coupling = &scene->world.coupling.model;
  Joint *joints = scene->world.rigid.model.joints;
  for (int l = root; l < coupling->link_count; l++) {
    const Link *link = &coupling->links[l];
    const double radius = coupling->bodies[link->body].radius + 1;
    joints[root].heft +=
        link->mass + (link->inertia.x.x + link->inertia.y.y + link->inertia.z.z) / (radius * radius);
    for (int b = link->body; b >= 0 && scene->bodies[b].is_link; b = scene->bodies[b].parent) {
      Joint *joint = &joints[coupling->bodies[b].link];
      const double arm =
          length(subtract(scene->bodies[link->body].pose.position, scene->bodies[b].pose.position));
      joint->reach = joint->kind == JOINT_SLIDE ? 1 : GREATER(joint->reach, arm + radius);
    }
  }
}

static Status add_tree(Scene *scene, int body, Pool *pool, Error *error) {
  CouplingModel *coupling = &scene->world.coupling.model;
  RigidModel *rigid = &scene->world.rigid.model;
  const int root = coupling->link_count;
  const int first_constraint = rigid->constraint_count;
  for (int next = body; next >= 0; next = joined_by_mimic(scene))
    TRY(add_link(scene, chain_root(scene, next), root, error));
  for (int l = root; l < coupling->link_count; l++) {
    Link *link = &coupling->links[l];
    link->dof_count = coupling->dof_count - link->first_dof;
    link->end = coupling->link_count;
    plan_joint(scene, l, pool);
    const int base = rigid->joints[l].base = scene->bodies[chain_root(scene, link->body)].parent;
    if (base >= 0)
      rigid->drives[base].is_base = rigid->drives[base].count > 1;
  }
  rigid->joints[root].first_constraint = first_constraint;
  rigid->joints[root].end_constraint = rigid->constraint_count;
  rigid->tree_count++;
  coupling->max_tree_dofs = GREATER(coupling->max_tree_dofs, coupling->links[root].dof_count);
  measure_tree(scene, root);
  return OK;
}

Status plan_links(Scene *scene, Pool *pool, Error *error) {
  World *world = &scene->world;
  CouplingModel *coupling = &world->coupling.model;
  int count = 0;
  for (int b = 0; b < coupling->body_count; b++)
    count += scene->bodies[b].is_link;
  if (count > MAX_LINKS)
    return FAIL_IN(error, &scene->spec->entry, "bodies", "%d free bodies and links is over the limit of %d",
                   count, MAX_LINKS);
  coupling->links = POOL_NEW(pool, Link, count);
  world->rigid.model.joints = POOL_NEW(pool, Joint, count);
  world->rigid.model.residual_limit = scene->spec->checks.residual;
  for (int b = 0; b < coupling->body_count; b++)
    if (scene->bodies[b].is_link && coupling->bodies[b].link < 0 && chain_root(scene, b) == b)
      TRY(add_tree(scene, b, pool, error));
  TRY(plan_pairs(scene, pool, error));
  if (coupling->corrects_links) {
    coupling->hold_capacity = world->rigid.model.contact_capacity + world->rigid.model.constraint_count;
    world->coupling.state.holds = POOL_NEW(pool, Hold, coupling->hold_capacity);
    world->coupling.state.hold_count = POOL_NEW(pool, int32_t, 1);
    world->coupling.state.held_links = POOL_NEW(pool, HeldLink, count);
  }
  return OK;
}
