/* The normal force between a grain and a surface. It is Nitsche's method, in the symmetric form with
 * a lifting: the contact passes on the grain's own normal stress, and an overlap compresses the grain. So the
 * penalty spring beside it carries little, and its stiffness does not show. Unlike a preload that follows the
 * overlap, this cannot feed a vibration. docs/method.md gives the equations. Forces are for a unit of mass
 * and a unit step. */
#pragma once

#include "kernels/mpm/edges.h"
#include "kernels/mpm/grain.h"
#include "kernels/mpm/p2g.h"

/* Three such contacts along one normal are still stable. */
#define CONTACT_STIFFNESS 0.5F
#define CONTACT_DAMPING 0.3F

/* The share of the normal stress that passes straight to the surface. The spring carries the rest.
 * At 1, a film of grains on a wall would be unstable. */
#define STRESS_SHARE 0.95F

#define TOUCH_SLACK 1e-4F /* voxels: a grain that starts on a surface counts as touching it */
#define GRAIN_WIDTH (2 * (float)GRAIN_RADIUS)

/* A grain's state along a contact's normal. */
typedef struct {
  float stretch; /* elastic strain */
  float thrust;  /* compressive stress times the grain's cross section */
  float modulus; /* the thrust for a unit of compression; 0 while the grain has a gap */
} NormalState;

INLINE NormalState normal_state(const MaterialBase *base, const Strain *strain, Triple normal) {
  float shear = deviator_along(strain->shear, normal.at[0], normal.at[1], normal.at[2]);
  float section = swelling_of(base, strain) / (GRAIN_WIDTH * base->mass);
  NormalState state = {fmaf(elastic_volume(base, strain), 1.0F / 3, shear),
                       section * fmaf(-2 * base->shear, shear, pressure_of(base, strain)),
                       strain->volume > base->apex ? 0 : section * fmaf(base->shear, 4.0F / 3, base->bulk)};
  return state;
}

/* The share falls where the spring is softer than the grain, so that a light body stays stable. A corner's
 * third wall, after two whose `normals` are summed, takes none: a lone grain that three walls squeeze would
 * vibrate too fast for the step. Nor does a stray grain, which would bounce ever higher. */
INLINE float stress_share(NormalState state, float stiffness, Triple normals, bool strays) {
  float grain = 0.5F * GRAIN_WIDTH * state.modulus;
  if (strays || grain == 0 || triple_dot(normals, normals) > 1.5F)
    return 0;
  return grain <= stiffness ? STRESS_SHARE : STRESS_SHARE * sqrtf(stiffness / grain);
}

/* The lifting: compresses a grain by `squeeze` along the normal, and adds the stress of that to its force. */
INLINE void compress_grain(const MaterialBase *base, Strain *strain, Triple normal, float squeeze,
                           Affine *force) {
  const float *n = normal.at;
  const Deviator e = strain->shear;
  const Deviator shear = {fmaf(-squeeze, fmaf(n[0], n[0], -1.0F / 3), e.xx),
                          fmaf(-squeeze, fmaf(n[1], n[1], -1.0F / 3), e.yy),
                          fmaf(-squeeze, n[0] * n[1], e.xy), fmaf(-squeeze, n[0] * n[2], e.xz),
                          fmaf(-squeeze, n[1] * n[2], e.yz)};
  strain->shear = shear;
  strain->volume -= squeeze;
  squeeze *= 4 * swelling_of(base, strain);
  UNROLL
  for (int axis = 0; axis < 3; axis++) {
    force->slope[axis] = triple_fma(2 * base->shear * squeeze * n[axis], normal, force->slope[axis]);
    force->slope[axis].at[axis] += fmaf(base->shear, -2.0F / 3, base->bulk) * squeeze;
  }
}

/* It softens less than the spring, or a light body would bounce. */
INLINE float contact_damping(float softness) { return CONTACT_DAMPING * LESSER(3 * softness, 1.0F); }

/* A grain whose contacts are being resolved, one after another. */
typedef struct {
  const Layout *layout;
  int index, fill;
  bool is_stray; /* see easing.h */
  Vec3 position;
  /* Sums over the contacts so far. Where two parts share a surface, these keep it from acting twice. */
  Triple normals, overlaps;
} TouchingGrain;

/* How much of a surface the grain's earlier contacts, whose `normals` are summed, have not met already. */
INLINE float exposed_share(Triple normals, Triple normal) {
  return 1 - LESSER(GREATER(triple_dot(normals, normal), 0.0F), 1.0F);
}

/* Whether a grain is far from yielding. It then has no shear band to narrow, and if it slipped round an edge,
 * a sliding tool would shave off its own elastic dent, again and again. 3.4641 is 2 sqrt(3). */
INLINE bool is_firm(const MaterialBase *base, const Strain *strain) {
  return strain->volume <= base->apex && 3.4641016F * base->shear * sqrtf(second_invariant(strain->shear)) <
                                             FIRM_SHARE * base->unconfined_strength;
}

/* The edge rule's slip: moves the grain out of the part and towards the edge, without the grid. */
INLINE void slip_round_edge(TouchingGrain *grain, const Contact *contact, Triple normal, float distance) {
  Triple slip = triple_scale(distance, triple_add(unpack_direction(contact->outward), normal));
  float *shift = grain->layout->places[grain->index].shift;
  triple_store(shift, triple_add(triple_of(shift), slip));
  grain->position = offset_point(grain->position, vec3_of_triple(slip));
}

/* A surface, as one grain meets it. */
typedef struct {
  Triple normal;
  float depth;   /* of the surface within the grain's radius, which a float of its distance would round */
  float speed;   /* of the grain's surface along the normal, relative to it */
  float closing; /* the faster of that surface and of the centre, towards it */
  float softness;
} Approach;

/* The pull at which a grain that has touched a surface comes off it. No grain holds more than its own
 * strength in tension, so dry sand does not stick. */
INLINE float adhesive_pull(const MaterialBase *base, const Strain *strain, float adhesion) {
  return LESSER(adhesion, base->bulk * base->apex) * swelling_of(base, strain) * base->fineness /
         (GRAIN_WIDTH * base->mass);
}

/* 0 if they do not touch. `adhesion` comes as the body's stress, and is left as the most that the contact can
 * pull. Also compresses the grain, adds the stress of that to its `force`, and applies the
 * edge rule. */
INLINE float normal_force(const MaterialBase *base, TouchingGrain *grain, Contact *contact, Approach at,
                          float *adhesion, Affine *force) {
  const float stiffness = CONTACT_STIFFNESS * at.softness;
  Strain strain = load_strain(grain->layout, grain->index);
  const NormalState state = normal_state(base, &strain, at.normal);
  const float exposed = exposed_share(grain->normals, at.normal);
  const float share = exposed * stress_share(state, stiffness, grain->normals, grain->is_stray);
  if (share == 0)
    contact->lifting = 0; /* a gap has taken it up */
  float overlap = fmaf((float)GRAIN_RADIUS, state.stretch + contact->lifting, at.depth) -
                  GREATER(triple_dot(grain->overlaps, at.normal), 0.0F);
  const float pressed = fmaf(stiffness, overlap, share * state.thrust);
  const bool sticks = *adhesion > 0 && (contact->touches || overlap > -TOUCH_SLACK);
  const float pull = *adhesion = sticks ? exposed * adhesive_pull(base, &strain, *adhesion) : 0;
  if (pressed <= -pull) {
    contact->overlap = overlap;
    return -pull;
  }
  float squeeze = contact->touches ? share / GRAIN_WIDTH * (overlap - contact->overlap) : 0;
  float load =
      fmaf(share * state.modulus, squeeze, fmaf(-exposed * contact_damping(at.softness), at.speed, pressed));
  if (contact->outward & AT_EDGE && !is_firm(base, &strain)) {
    const float most =
        (contact->slips ? 1 : EDGE_HOLD) * exposed * base->fineness * GREATER(state.thrust, 0.0F);
    const float slip = LESSER((pressed - most) / stiffness, 2 * at.closing); /* so there is none at rest */
    contact->slips = slip > 0;
    if (load > most || slip > 0)
      squeeze = 0;
    load = LESSER(load, most + stiffness * GREATER(at.depth - ((float)GRAIN_RADIUS - EDGE_GUARD), 0.0F));
    if (slip > 0) {
      slip_round_edge(grain, contact, at.normal, slip);
      overlap -= slip;
    }
  }
  contact->overlap = overlap;
  if (load <= -pull)
    return -pull;
  compress_grain(base, &strain, at.normal, squeeze, force);
  contact->lifting = LESSER(contact->lifting + squeeze, share / GRAIN_WIDTH * GREATER(overlap, 0.0F));
  store_strain(grain->layout, grain->index, strain);
  grain->normals = triple_fma(exposed, at.normal, grain->normals);
  grain->overlaps = triple_fma(overlap, at.normal, grain->overlaps);
  return load;
}
