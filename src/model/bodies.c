/* Builds the bodies, the regions and their parts, and the bodies' initial state. */
#include "kernels/rigid/step.h"
#include "model/joints.h"
#include "model/solid.h"
#include "model/stages.h"

/* See Body.radius. A plane can touch grains anywhere, so its radius reaches the grid's furthest corner. */
static double bounding_radius(const World *world, Solid solid, Vec3 position) {
  if (!solid_is_finite(solid))
    return solid.count ? length(greater_components(position, subtract(world->mpm.model.extent, position)))
                       : 0;
  Bounds bounds = solid_bounds(solid, identity_pose());
  return length(greater_components(bounds.upper, scale(bounds.lower, -1)));
}

static Status plan_regions(Scene *scene, Pool *pool, Error *error) {
  CouplingModel *coupling = &scene->world.coupling.model;
  MpmModel *mpm = &scene->world.mpm.model;
  mpm->regions = POOL_NEW(pool, Region, mpm->region_count);
  for (int r = 0; r < mpm->region_count; r++) {
    const RegionSpec *spec = &scene->spec->regions.items[r];
    Pose pose = shape_pose(scene, &spec->shape);
    int body = -1;
    if (spec->body) {
      TRY(FIND_NAMED(&spec->shape.entry, "body", spec->body, "body", scene->spec->bodies, &body, error));
      pose = spec->is_in_body_frame
                 ? pose_of(scale(spec->shape.position, 1 / scene->units.length), pose.orientation)
                 : relative_pose(scene->bodies[body].pose, pose);
    } else if (spec->is_in_body_frame) {
      return FAIL_IN(error, &spec->shape.entry, "frame", "it rides on no body; give its 'body'");
    }
    mpm->regions[r] = (Region){coupling->part_count + coupling->region_part_count, scene->regions[r].count};
    for (int p = 0; p < scene->regions[r].count; p++) {
      Part *part = &coupling->parts[coupling->part_count + coupling->region_part_count++];
      *part = scene->regions[r].items[p];
      part->pose = world_pose(pose, part->pose);
      part->body = body;
    }
  }
  return OK;
}

Status plan_bodies(Scene *scene, Pool *pool, Error *error) {
  World *world = &scene->world;
  CouplingModel *coupling = &world->coupling.model;
  MpmModel *mpm = &world->mpm.model;
  RigidModel *rigid = &world->rigid.model;
  int parts = 0;
  for (int b = 0; b < coupling->body_count; b++)
    parts += scene->bodies[b].solid.count;
  if (parts > MAX_PARTS)
    return FAIL_IN(error, &scene->spec->entry, "bodies",
                   "%d parts in all is over the limit of %d; an open_box has 5", parts, MAX_PARTS);
  for (int r = 0; r < mpm->region_count; r++)
    parts += scene->regions[r].count;
  coupling->bodies = POOL_NEW(pool, Body, coupling->body_count);
  coupling->parts = POOL_NEW(pool, Part, parts);
  rigid->drives = POOL_NEW(pool, Drive, coupling->body_count);
  mpm->cached_wall = -1;
  for (int b = 0; b < coupling->body_count; b++) {
    const BodySpec *spec = &scene->spec->bodies.items[b];
    const BodySetup *setup = &scene->bodies[b];
    int first = rigid->waypoint_count;
    TRY(plan_drive(scene, b, pool, error));
    rigid->drives[b] = (Drive){first, rigid->waypoint_count - first, !solid_is_finite(setup->solid)};
    coupling->bodies[b] = (Body){.radius = bounding_radius(world, setup->solid, setup->pose.position),
                                 .friction = (float)spec->friction,
                                 .first_part = coupling->part_count,
                                 .part_count = setup->solid.count,
                                 .link = -1,
                                 .from = spec->from,
                                 .until = isnan(spec->until) ? INFINITY : spec->until};
    for (int p = 0; p < setup->solid.count; p++) {
      Part *part = &coupling->parts[coupling->part_count++];
      *part = setup->solid.items[p];
      part->body = b;
      part->is_still = !setup->is_link && !spec->drive.entry.source;
      mpm->has_walls |= mpm->fill_count && part->core < INFINITY;
      mpm->meets_meshes |= mpm->fill_count && part->shape.mesh;
      if (mpm->cached_wall < 0 && part->core < INFINITY && part->shape.mesh)
        mpm->cached_wall = coupling->part_count - 1;
    }
    for (int i = 0; i < setup->solid.pieces.count; i++) {
      const int piece = coupling->bodies[b].first_part + setup->solid.pieces.items[i].first;
      for (int p = piece; p < piece + setup->solid.pieces.items[i].count; p++)
        coupling->parts[p].piece = piece;
    }
  }
  TRY(place_links(scene, error));
  TRY(plan_regions(scene, pool, error));
  for (int p = 0; p < parts; p++)
    coupling->has_meshes |= is_mesh(&coupling->parts[p].shape);
  return OK;
}

static void convert_times_to_steps(World *world, double step) {
  CouplingModel *coupling = &world->coupling.model;
  RigidModel *rigid = &world->rigid.model;
  for (Waypoint *waypoint = rigid->waypoints; waypoint < rigid->waypoints + rigid->waypoint_count; waypoint++)
    *waypoint = (Waypoint){waypoint->time / step, waypoint->pose, scale(waypoint->velocity, step),
                           scale(waypoint->spin, step)};
  for (Body *body = coupling->bodies; body < coupling->bodies + coupling->body_count; body++) {
    body->from = body->from > 0 ? GREATER(rint(body->from / step), 1) : 0;
    body->until = rint(body->until / step);
  }
}

#define AXIS_TOLERANCE 0.02 /* the sine of an angle that rounded numbers may be off by */

/* Across the axis, a link moves as its parent carries it. The job may give that part, or leave it out. */
static Status check_along_axis(const BodySpec *spec, const char *key, Vec3 axis, Vec3 given, Vec3 relative,
                               Error *error) {
  if (fmin(length(cross(axis, given)), length(cross(axis, relative))) <= AXIS_TOLERANCE * length(given))
    return OK;
  return FAIL_IN(
      error, &spec->shape.entry, key,
      "its joint allows it only along [%.3g, %.3g, %.3g]; give that part alone, and any other to the "
      "body that carries it",
      axis.x + 0.0, axis.y + 0.0, axis.z + 0.0);
}

/* Gives a link its `velocity` or `spin`. Its parent must have started. */
static Status start_joint_velocities(Scene *scene, int l, Error *error) {
  World *world = &scene->world;
  RigidState *state = &world->rigid.state;
  const Link *link = &world->coupling.model.links[l];
  const BodySpec *spec = &scene->spec->bodies.items[link->body];
  const int kind = world->rigid.model.joints[l].kind;
  const Twist carried = velocity_of(rigid_of(world), l, state->joint_velocities);
  Twist given = twist(scale(spec->velocity, scene->units.time / scene->units.length),
                      kind == JOINT_SLIDE ? carried.angular : scale(spec->spin, DEGREE * scene->units.time));
  Vec3 lever = subtract(state->link_states[l].centre, scene->bodies[link->body].pose.position);
  Twist missing = twist_add_scaled(twist_at(given, lever), carried, -1);
  double *joint_velocities = state->joint_velocities + link->first_dof + link->own_dof;
  const Twist *own = jacobian_of(coupling_of(world), l) + link->own_dof;
  const bool is_given =
      kind == JOINT_FREE || has_key(&spec->shape.entry, kind == JOINT_SLIDE ? "velocity" : "spin");
  for (int k = 0; is_given && k < link->own_count; k++)
    joint_velocities[k] = length(own[k].angular) > 0 ? dot(own[k].angular, missing.angular)
                                                     : dot(own[k].linear, missing.linear);
  if (kind == JOINT_SLIDE)
    return check_along_axis(spec, "velocity", own->linear, given.linear, missing.linear, error);
  if (kind == JOINT_HINGE)
    return check_along_axis(spec, "spin", own->angular, given.angular, missing.angular, error);
  return OK;
}

/* Inverts each tree's mass matrix, which must not be singular, and sets its joint velocities. */
static Status start_trees(Scene *scene, Error *error) {
  World *world = &scene->world;
  const CouplingModel *coupling = &world->coupling.model;
  for (int first = 0, end = 0; first < coupling->link_count; first = end) {
    end = end_of_tree(coupling_of(world), first);
    if (!invert_mass_matrix(team_or_thread(false), rigid_of(world), &coupling->links[first], 0, false)) {
      int blamed = end - 1;
      for (int l = first; l < end; l++)
        blamed = coupling->links[l].mass > 0 || !coupling->links[l].own_count ? blamed : l;
      return FAIL_IN(
          error, &scene->spec->bodies.items[coupling->links[blamed].body].shape.entry, NULL,
          "its chain is massless: some motion of the joints moves no mass; give a link 'mass' or 'inertia'");
    }
    for (int l = first; l < end; l++)
      TRY(start_joint_velocities(scene, l, error));
  }
  return OK;
}

static Status check_initial_overlaps(Scene *scene, Error *error) {
  const Rigid rigid = rigid_of(&scene->world);
  const BodySpec *bodies = scene->spec->bodies.items;
  find_manifolds(rigid, 0, 4 * SKIN, 0);
  for (const BodyPair *pair = rigid.state->pairs; pair < rigid.state->pairs + rigid.state->near.pair_count;
       pair++)
    if (pair_depth(rigid, 0, pair) > rigid.coupling.model->depth_limit)
      return FAIL_IN(error, &bodies[GREATER(pair->bodies[0], pair->bodies[1])].shape.entry, NULL,
                     "it starts %.3g mm inside '%s', which is more than checks.depth; move them apart",
                     1e3 * pair_depth(rigid, 0, pair) * scene->units.length,
                     bodies[LESSER(pair->bodies[0], pair->bodies[1])].shape.entry.name);
  if (rigid.coupling.state->divergence || !contacts_fit(rigid))
    return FAIL_IN(error, &scene->spec->entry, "bodies",
                   "they start with more contacts than a world has room for; use fewer parts, or 'ignores'");
  rigid.state->near.pair_count = 0;
  rigid.state->near.clearance = 0;
  return OK;
}

/* The arrays that a step of the bodies needs. The scratch is only lent. */
static Status allocate_arrays(World *world, Pool *pool, Pool *lender, Error *error) {
  const Coupling coupling = coupling_of(world);
  const Rigid rigid = rigid_of(world);
  const int columns = coupling.model->max_tree_dofs;
  coupling.state->motions = POOL_NEW(pool, Motion, 2 * coupling.model->body_count);
  coupling.state->part_frames = POOL_NEW(pool, Frame, 2 * all_parts(coupling));
  coupling.state->inverse_masses = POOL_NEW(pool, double, (coupling.model->dof_count * columns));
  coupling.state->jacobians = POOL_NEW(pool, Twist, 2 * coupling.model->link_count * columns);
  world->mpm.state.softness = POOL_NEW(pool, float, coupling.model->body_count);
  bool has_all = true;
#define SKIP(...)
#define STATE_ARRAY(Type, name, count, key) \
  has_all &= (rigid.state->name = pool_try(pool, count, sizeof(Type))) != NULL;
#define SCRATCH_ARRAY(Type, name, count) \
  has_all &= (rigid.scratch->name = pool_try(lender, count, sizeof(Type))) != NULL;
  RIGID_STATE(SKIP, STATE_ARRAY, SKIP)
  RIGID_SCRATCH(SCRATCH_ARRAY)
  return has_all ? OK : FAIL(error, MACHINE_FAULT, "out of host memory; ask for more, or lower --shard-size");
}

static Status take_first_step(Scene *scene, Error *error) {
  World *world = &scene->world;
  const CouplingModel *coupling = &world->coupling.model;
  for (int b = 0; b < coupling->body_count; b++) {
    world->mpm.state.softness[b] = 1;
    for (int step = 0; step < 2; step++) {
      motions_at(coupling_of(world), step)[b] = driven_motion(rigid_of(world), b, step);
      motions_at(coupling_of(world), step)[b].joint = scene->bodies[b].start;
    }
  }
  place_parts(rigid_of(world), 0);
  TRY(start_trees(scene, error));
  TRY(check_initial_overlaps(scene, error));
  /* The rigid solver runs a step ahead. A negative step holds the bodies while the world settles, and must be
   * even, as 0 is, to fill the poses of the odd steps. */
  move_bodies(rigid_of(world), coupling->settle_steps ? -2 : 0, coupling->link_count);
  return OK;
}

Status start_bodies(Scene *scene, Pool *pool, Error *error) {
  Pool scratch = {0};
  convert_times_to_steps(&scene->world, scene->units.time);
  Status status = allocate_arrays(&scene->world, pool, &scratch, error);
  if (status == OK)
    status = take_first_step(scene, error);
  scene->world.rigid.scratch = (RigidScratch){0};
  pool_release(&scratch);
  return status;
}
