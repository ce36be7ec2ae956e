/* Bodies, regions and their parts, as the kernels take them. */
#include "kernels/advance.h"
#include "scene/solid.h"
#include "scene/stages.h"

/* A plane can touch grains anywhere in the grid. */
static double reach_of(const World *world, Solid solid, Vec3 position) {
  if (!solid_is_finite(solid))
    return solid.count ? length(greater_components(position, subtract(world->extent, position))) : 0;
  Bounds bounds = solid_bounds(solid, identity_pose());
  return length(greater_components(bounds.upper, scale(bounds.lower, -1)));
}

static Status plan_regions(Scene *scene, Pool *pool, Error *error) {
  World *world = &scene->world;
  world->regions = POOL_NEW(pool, Region, world->region_count);
  for (int r = 0; r < world->region_count; r++) {
    const RegionSpec *spec = &scene->spec->regions.items[r];
    Pose pose = shape_pose(scene, &spec->shape);
    int body = -1;
    if (spec->body) {
      TRY(FIND_NAMED(&spec->shape.entry, "body", spec->body, "body", scene->spec->bodies, &body, error));
      pose = pose_within(scene->bodies[body].pose, pose);
    }
    world->regions[r] = (Region){world->part_count + world->region_part_count, scene->regions[r].count};
    for (int p = 0; p < scene->regions[r].count; p++) {
      Part *part = &world->parts[world->part_count + world->region_part_count++];
      *part = scene->regions[r].items[p];
      part->pose = pose_compose(pose, part->pose);
      part->body = body;
    }
  }
  return OK;
}

Status plan_bodies(Scene *scene, Pool *pool, Error *error) {
  World *world = &scene->world;
  int parts = 0;
  for (int b = 0; b < world->body_count; b++)
    parts += scene->bodies[b].solid.count;
  if (parts > MAX_PARTS)
    return FAIL_IN(error, &scene->spec->entry, "bodies",
                   "%d parts in all is over the limit of %d; an open_box has 5", parts, MAX_PARTS);
  for (int r = 0; r < world->region_count; r++)
    parts += scene->regions[r].count;
  world->bodies = POOL_NEW(pool, Body, world->body_count);
  world->parts = POOL_NEW(pool, Part, parts);
  world->sighted_wall = -1;
  for (int b = 0; b < world->body_count; b++) {
    const BodySpec *spec = &scene->spec->bodies.items[b];
    const BodySetup *setup = &scene->bodies[b];
    int first = world->waypoint_count;
    TRY(plan_drive(scene, b, pool, error));
    world->bodies[b] = (Body){.radius = reach_of(world, setup->solid, setup->pose.position),
                              .friction = (float)spec->friction,
                              .first_part = world->part_count,
                              .part_count = setup->solid.count,
                              .first_waypoint = first,
                              .waypoint_count = world->waypoint_count - first,
                              .mover = -1,
                              .from = spec->from,
                              .until = isnan(spec->until) ? INFINITY : spec->until};
    for (int p = 0; p < setup->solid.count; p++) {
      Part *part = &world->parts[world->part_count++];
      *part = setup->solid.items[p];
      part->body = b;
      part->is_still = !setup->moves && !spec->drive.entry.node;
      world->has_walls |= world->fill_count && part->core < INFINITY;
      world->has_meshes |= world->fill_count && part->shape.mesh;
      if (world->sighted_wall < 0 && part->core < INFINITY && part->shape.mesh)
        world->sighted_wall = world->part_count - 1;
    }
  }
  return plan_regions(scene, pool, error);
}

static void count_time_in_steps(World *world, double step) {
  for (Waypoint *waypoint = world->waypoints; waypoint < world->waypoints + world->waypoint_count; waypoint++)
    *waypoint = (Waypoint){waypoint->time / step, waypoint->pose, scale(waypoint->velocity, step),
                           scale(waypoint->spin, step)};
  for (Body *body = world->bodies; body < world->bodies + world->body_count; body++) {
    body->from = body->from > 0 ? GREATER(rint(body->from / step), 1) : 0;
    body->until = rint(body->until / step);
  }
}

/* A link starts with that part of its `velocity` or `spin` that its joint allows. */
static void start_rates(const Scene *scene, int m) {
  const World *world = &scene->world;
  const Mover *mover = &world->movers[m];
  const BodySpec *spec = &scene->spec->bodies.items[mover->body];
  Twist given = twist(scale(spec->velocity, scene->units.time / scene->units.length),
                      scale(spec->spin, DEGREE * scene->units.time));
  Vec3 lever = subtract(world->mover_states[m].centre, scene->bodies[mover->body].pose.position);
  Twist missing = twist_add_scaled(twist_at(given, lever), velocity_of(world, m, world->rates), -1);
  double *rates = world->rates + mover->first_rate + mover->own_rate;
  const Twist *own = jacobian_of(world, m) + mover->own_rate;
  for (int k = 0; mover->joint == JOINT_FREE && k < 6; k++)
    rates[k] = twist_dot(own[k], missing);
  if (mover->joint == JOINT_SLIDE && has_key(&spec->shape.entry, "velocity"))
    *rates = dot(own->linear, missing.linear);
  if (mover->joint == JOINT_HINGE && has_key(&spec->shape.entry, "spin"))
    *rates = dot(own->angular, missing.angular);
}

static Status start_trees(const Scene *scene, Error *error) {
  const World *world = &scene->world;
  for (int first = 0, end = 0; first < world->mover_count; first = end) {
    end = end_of_tree(world, first);
    if (!weigh_tree(world, first, end, 0, false)) {
      int blamed = end - 1;
      for (int m = first; m < end; m++)
        blamed = world->movers[m].mass > 0 ? blamed : m;
      return FAIL_IN(
          error, &scene->spec->bodies.items[world->movers[blamed].body].shape.entry, NULL,
          "its chain is massless: some motion of the joints moves no mass; give a link 'mass' or 'inertia'");
    }
    for (int m = first; m < end; m++)
      start_rates(scene, m);
  }
  return OK;
}

static Status check_apart(const Scene *scene, Error *error) {
  const World *world = &scene->world;
  for (BodyPair *pair = world->pairs; pair < world->pairs + world->pair_count; pair++) {
    collide_pair(world, 0, pair, 4 * SKIN);
    const BodySpec *bodies = scene->spec->bodies.items;
    if (pair_depth(pair) > world->depth_limit)
      return FAIL_IN(error, &bodies[pair->bodies[1]].shape.entry, NULL,
                     "it starts %.3g mm inside '%s', which is more than checks.depth; move them apart",
                     1e3 * pair_depth(pair) * scene->units.length, bodies[pair->bodies[0]].shape.entry.name);
    pair->count = 0;
  }
  return OK;
}

Status start_bodies(Scene *scene, Pool *pool, Error *error) {
  World *world = &scene->world;
  count_time_in_steps(world, scene->units.time);
  world->motions = POOL_NEW(pool, Motion, 2 * world->body_count);
  world->part_frames = POOL_NEW(pool, Frame, 2 * (world->part_count + world->region_part_count));
  world->softness = POOL_NEW(pool, float, world->body_count);
  POOL_TRY(world->pair_samples, pool, (size_t)2 * world->sample_count * world->pair_count, error);
  for (int b = 0; b < world->body_count; b++) {
    world->softness[b] = 1;
    for (int step = 0; step < 2; step++)
      motions_at(world, step)[b] = driven_motion(world, &world->bodies[b], step);
  }
  place_parts(world, 0);
  TRY(start_trees(scene, error));
  TRY(check_apart(scene, error));
  move_bodies(world, world->settle_steps ? -2 : 0, world->mover_count); /* an even step, as 0 is */
  return OK;
}
