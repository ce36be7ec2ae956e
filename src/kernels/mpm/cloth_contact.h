/* Contact between grains and cloth, in passes before and after the cloth's step; coupling/cloth_surface.h
 * gives the scheme. The springs, the dampers and Coulomb's law are those of contact with a body. Forces are
 * for a unit of mass and a unit step. */
#pragma once

#include "kernels/coupling/cloth_surface.h"
#include "kernels/coupling/sampling.h"
#include "kernels/mpm/contact.h"
#include "kernels/mpm/g2p.h"

#define SAME_SURFACE 0.9F /* the least cosine between the normals of two faces that make one contact */
#define CLOTH_SLACK 0.05  /* voxels: more than a grain's stretch adds to its radius */

/* The stiffness of a spring and its damper together, for a move within the step. */
#define STEP_STIFFNESS (CONTACT_STIFFNESS + CONTACT_DAMPING)

INLINE bool is_same_surface(const FacePoint *a, const FacePoint *b) {
  return triple_dot(a->normal, b->normal) > SAME_SURFACE;
}

/* Finds the nearest point of cloth, so many `steps` ahead, and the nearest that lies in another direction. */
INLINE void find_face_points(Coupling coupling, Vec3 position, double steps, FacePoint *first,
                             FacePoint *second) {
  const FacePoint none = {-1, (float)(GRAIN_RADIUS + CLOTH_SLACK), triple(0, 0, 0), triple(0, 0, 0)};
  const Bounds box = bounds_around(position, position, none.gap);
  *first = *second = none;
  FOR_ITEMS_IN (walk, face_tree(coupling), box) {
    const FacePoint point = nearest_on_face(coupling, walk.at, position, steps);
    if (point.gap < first->gap) {
      *second = !is_same_surface(&point, first) ? *first : is_same_surface(&point, second) ? none : *second;
      *first = point;
    } else if (point.gap < second->gap && !is_same_surface(&point, first)) {
      *second = point;
    }
  }
}

INLINE ClothTouch *touches_of(Mpm mpm, const Layout *layout, int grain) {
  return &mpm.state->cloth_touches[(size_t)CLOTH_TOUCHES * layout->ids[grain]];
}

/* Takes over from the last step's contact that faced the same way. */
INLINE void inherit_touch(ClothPress *press, const ClothTouch *touches) {
  for (int t = CLOTH_TOUCHES - 1; t >= 0; t--)
    if (touches[t].distance > 0 &&
        triple_dot(unpack_direction(touches[t].normal), triple_of(press->normal)) > SAME_SURFACE) {
      triple_store(press->stretch, triple_of(touches[t].spring));
      triple_store(press->roll, triple_of(touches[t].roll));
      press->arrears = touches[t].arrears;
      press->slack = (1 - SLACK_RECOVERY) * touches[t].slack;
    }
}

/* The contact's forces, if the cloth keeps its velocity. The load acts at the grain's surface. A light cloth
 * yields, and so ends with another load: the next step's friction makes up for that. */
INLINE ClothPress press_at(Mpm mpm, int grain, const FacePoint *point, const Affine *velocity) {
  const Coupling coupling = mpm.coupling;
  const Layout *layout = current_layout(mpm);
  const Triple normal = point->normal;
  ClothPress press = {{0, 0, 0}, point->face, {0, 0, 0}, 0,         {0, 0, 0}, 0, {0, 0, 0},
                      0,         {0, 0, 0},   0,         {0, 0, 0}, 0,         0};
  const ClothSkin *skin = skin_of(coupling, point->face);
  triple_store(press.weights, point->weights);
  triple_store(press.normal, normal);
  inherit_touch(&press, touches_of(mpm, layout, grain));
  press.distance = GREATER(point->gap + (float)skin->radius, 1e-9F);
  Triple relative = velocity->value;
  Triple shearing = triple(0, 0, 0);
  UNROLL
  for (int c = 0; c < 3; c++) {
    const ClothPoint *corner = &coupling.state->cloth_points[coupling.model->faces[point->face].corners[c]];
    relative = triple_fma(-point->weights.at[c], triple_of_vec3(corner->velocity), relative);
    shearing = triple_fma(normal.at[c], velocity->slope[c], shearing);
  }
  relative = triple_fma(-(float)GRAIN_RADIUS, shearing, relative);
  const MaterialBase *base = &mpm.model->fills[layout->tags[grain].fill].material.base;
  const Strain strain = load_strain(layout, grain);
  const float stretch = normal_state(base, &strain, normal).stretch + triple_dot(shearing, normal);
  const float whole = fmaf((float)GRAIN_RADIUS, stretch, (float)GRAIN_RADIUS - point->gap);
  press.slack = LESSER(press.slack, GREATER(whole, 0.0F));
  const float overlap = whole - press.slack;
  const float load = fmaf(CONTACT_STIFFNESS, overlap, -CONTACT_DAMPING * triple_dot(relative, normal));
  if (overlap <= 0 || load <= 0)
    return press;
  const Triple stuck = friction_law(normal, relative, INFINITY, 1, press.stretch);
  const float limit = GREATER(fmaf(skin->friction, load, press.arrears), 0.0F);
  const float size = sqrtf(triple_dot(stuck, stuck));
  press.load = load;
  press.overlap = overlap;
  press.grip = size < limit ? 1 : limit / (size + 1e-30F);
  triple_store(press.shear, triple_scale(press.grip, stuck));
  if (!base->is_elastic)
    triple_store(press.couple,
                 rolling_resistance(coupling, normal, shearing, skin->friction, load, 1, press.roll));
  return press;
}

/* A slipping contact hands on its secant stiffness, so that friction cannot throw a light cloth back. */
INLINE void load_face(Coupling coupling, const ClothPress *press, double mass) {
  const Vec3 normal = widen(press->normal);
  const double grip = press->grip;
  const Vec3 force = scale(add_scaled(widen(press->shear), normal, press->load), -1);
  const Tensor stiffness =
      tensor_add_square(diagonal_tensor(splat(STEP_STIFFNESS * grip)), normal, STEP_STIFFNESS * (1 - grip));
  UNROLL
  for (int c = 0; c < 3; c++)
    add_grain_load(&coupling.scratch->grain_loads[coupling.model->faces[press->face].corners[c]],
                   mass * press->weights[c], force, stiffness);
}

/* False if a grain cannot come to touch cloth in this step, at any stable speed. */
INLINE bool may_reach_cloth(Coupling coupling, Vec3 position) {
  const double reach = GRAIN_RADIUS + CLOTH_SLACK + SPEED_LIMIT;
  const Bounds box = bounds_around(position, position, reach);
  FOR_ITEMS_IN (walk, face_tree(coupling), box) {
    const Triangle face = face_corners(coupling, walk.at, 1, position);
    const Vec3 normal = triangle_normal(&face);
    const double height = dot(normal, face.corners[0]);
    const double most = reach + skin_of(coupling, walk.at)->radius;
    if (height * height <= most * most * dot(normal, normal))
      return true;
  }
  return false;
}

INLINE void press_grain(Mpm mpm, const Tile *tile, int grain) {
  const Layout *layout = current_layout(mpm);
  const Vec3 position = grain_position(corner_of(tile->index), &layout->places[grain]);
  const Stencil stencil = stencil_of(layout->places[grain].anchor, layout->cuts[grain]);
  const Affine velocity = interpolate(&stencil, NULL, mpm.state->nodes, tile);
  FacePoint first;
  FacePoint second;
  find_face_points(mpm.coupling, offset_point(position, vec3_of_triple(velocity.value)), 1, &first, &second);
  ROLLED
  for (int t = 0; t < CLOTH_TOUCHES && first.face >= 0; t++, first = second) {
    const ClothPress press = press_at(mpm, grain, &first, &velocity);
    mpm.scratch->cloth_presses[(size_t)CLOTH_TOUCHES * grain + t] = press;
    if (press.load > 0)
      load_face(mpm.coupling, &press, mpm.model->fills[layout->tags[grain].fill].material.base.mass);
  }
}

/* Few of the grains near cloth can touch it, and they are scattered over a team's warps. So it lists them
 * first, for so many grains at a time. */
enum { PRESS_BATCH = 2048 };
typedef struct {
  int32_t count, grains[PRESS_BATCH];
} PressShared;

/* Hands the cloth the springs of a tile's grains. It changes no state, since the cloth may give up the step.
 */
INLINE void press_cloth(Mpm mpm, int index, PressShared *shared) {
  const Layout *layout = current_layout(mpm);
  const Tile *tile = &layout->tiles[index];
  for (int done = 0; tile->near_wall && done < tile->near_count; done += PRESS_BATCH) {
    team_clear(&shared->count, sizeof shared->count);
    team_sync();
    TEAM_FOR (i, LESSER(tile->near_count - done, (int)PRESS_BATCH)) {
      const int grain = tile->first + done + i;
      ClothPress *presses = &mpm.scratch->cloth_presses[(size_t)CLOTH_TOUCHES * grain];
      presses[0].face = presses[1].face = -1;
      if (layout->tags[grain].flags & NEAR_WALL &&
          may_reach_cloth(mpm.coupling, grain_position(corner_of(tile->index), &layout->places[grain])))
        shared->grains[team_fetch_add(&shared->count, 1)] = grain;
    }
    team_sync();
    TEAM_FOR (i, shared->count)
      press_grain(mpm, tile, shared->grains[i]);
    team_sync();
  }
}

INLINE ContactTally *cloth_tally(Mpm mpm, int face, const Fill *fill) {
  return tally_of(mpm, mpm.coupling.model->body_count + mpm.coupling.model->faces[face].cloth, fill->owner);
}

/* Tallies how deep the grain's centre is in the cloth, and whether it has changed sides. */
INLINE void check_side(Mpm mpm, const ClothTouch *before, const ClothPress *press, const Fill *fill) {
  const double radius = skin_of(mpm.coupling, press->face)->radius;
  ContactTally *tally = cloth_tally(mpm, press->face, fill);
  if (press->distance < radius)
    peak_raise(&tally->depth, radius - press->distance);
  if (before->distance > 0 && LESSER(before->distance, press->distance) < (radius + GRAIN_RADIUS) / 2 &&
      triple_dot(unpack_direction(before->normal), triple_of(press->normal)) < -0.5F)
    atomic_add32(&tally->crossed, 1);
}

/* Adds a loaded contact's force, as the cloth's step has left it, to the grain's, and keeps its spring. */
INLINE void push_grain(Mpm mpm, ClothPress *press, const Fill *fill, Vec3 position, ClothTouch *touch,
                       Affine *force) {
  const Coupling coupling = mpm.coupling;
  const Triple normal = triple_of(press->normal);
  Vec3 sum = splat(0);
  UNROLL
  for (int c = 0; c < 3; c++)
    sum = add_scaled(sum, coupling.scratch->cloth_departures[coupling.model->faces[press->face].corners[c]],
                     press->weights[c]);
  const Triple departure = triple_of_vec3(sum);
  const Triple slip = along_surface(normal, departure);
  const float load = fmaf(STEP_STIFFNESS, triple_dot(departure, normal), press->load);
  press->overlap += triple_dot(departure, normal);
  touch->overlap = GREATER(press->overlap, 0.0F);
  const Triple shear = triple_fma(STEP_STIFFNESS * press->grip, slip, triple_of(press->shear));
  triple_store(touch->spring, press->grip < 1 ? triple_scale(-1 / CONTACT_STIFFNESS, shear)
                                              : triple_fma(-1, slip, triple_of(press->stretch)));
  triple_store(touch->roll, triple_of(press->roll));
  const float shortfall =
      fmaf(skin_of(coupling, press->face)->friction, load, -sqrtf(triple_dot(shear, shear)));
  touch->arrears = press->grip < 1 ? press->arrears + shortfall : 0;
  const float mass = fill->material.base.mass;
  const Triple push = triple_fma(load, normal, shear);
  const Triple moment = triple_fma(-(float)GRAIN_RADIUS, push, triple_of(press->couple));
  add_force_along(force, normal, triple_scale(mass, push), triple_scale(mass, moment));
  const Reaction reaction = {subtract(position, skin_of(coupling, press->face)->origin), normal, push, moment,
                             load};
  tally_reaction(&reaction, mass * mpm.state->force_scale, cloth_tally(mpm, press->face, fill), NULL);
}

/* Adds the cloth's forces on a tile's grains to the grid. */
INLINE void push_grains(Mpm mpm, int index, const void *shared) {
  (void)shared;
  const Layout *layout = current_layout(mpm);
  const Tile *tile = &layout->tiles[index];
  TEAM_FOR (i, tile->near_wall ? tile->near_count : 0) {
    const int grain = tile->first + i;
    const Fill *fill = &mpm.model->fills[layout->tags[grain].fill];
    ClothPress *presses = &mpm.scratch->cloth_presses[(size_t)CLOTH_TOUCHES * grain];
    ClothTouch *touches = touches_of(mpm, layout, grain);
    if (presses[0].face >= 0)
      check_side(mpm, touches, presses, fill);
    const Triple zero = triple(0, 0, 0);
    Affine force = {zero, {zero, zero, zero}};
    bool is_loaded = false;
    ROLLED
    for (int t = 0; t < CLOTH_TOUCHES; t++) {
      ClothTouch touch = {{0, 0, 0}, 0, 0, 0, {0, 0, 0}, 0, 0};
      if (presses[t].face >= 0) {
        touch.normal = pack_direction(triple_of(presses[t].normal));
        touch.distance = presses[t].distance;
        touch.arrears = presses[t].arrears;
        touch.slack = presses[t].slack;
      }
      const bool presses_on = presses[t].face >= 0 && presses[t].load > 0;
      is_loaded |= presses_on;
      if (presses_on)
        push_grain(mpm, &presses[t], fill, grain_position(corner_of(tile->index), &layout->places[grain]),
                   &touch, &force);
      touches[t] = touch;
    }
    if (!is_loaded)
      continue;
    const Stencil stencil = stencil_of(layout->places[grain].anchor, layout->cuts[grain]);
    force = affine_scaled(force, mpm.state->force_scale);
    p2g_64(mpm, tile, &stencil, &force);
  }
}

/* Counts a tile's grains that touch cloth, and those that are too deep in it. */
INLINE void count_on_cloth(Mpm mpm, int index, const void *shared) {
  (void)shared;
  const Coupling coupling = mpm.coupling;
  const Layout *layout = current_layout(mpm);
  const Tile *tile = &layout->tiles[index];
  TEAM_FOR (i, tile->near_wall && !coupling.state->divergence ? tile->near_count : 0) {
    const int grain = tile->first + i;
    FacePoint point;
    FacePoint second;
    find_face_points(coupling, grain_position(corner_of(tile->index), &layout->places[grain]), 0, &point,
                     &second);
    for (int t = 0, counted = -1; t < CLOTH_TOUCHES && point.gap < GRAIN_RADIUS + TOUCH_SLACK; t++) {
      const int cloth = coupling.model->faces[point.face].cloth;
      ContactSample *sample = open_contact_sample(coupling, coupling.model->body_count + cloth,
                                                  mpm.model->fills[layout->tags[grain].fill].owner);
      atomic_add32(&sample->count, cloth != counted);
      atomic_add32(&sample->inside, cloth != counted && -point.gap > coupling.model->depth_limit);
      counted = cloth;
      point = second;
    }
  }
}
