/* Contact within the substeps of substeps.h. A vertex stops at a body or a pin, by the contact law. A contact
 * of several vertices is a spring and a damper, as stiff as the substep allows, with Coulomb friction. */
#pragma once

#include "kernels/cloth/forces.h"
#include "kernels/cloth/gradient.h"

/* All the springs of a vertex together have this share of its mass / substep². They are soft, so that a
 * damper of so many substeps is stable and leaves no bounce. Past an overlap, which is a share of the
 * thickness, they are so many times stiffer. */
#define SPRING_SHARE 0.025
#define SPRING_DAMPING 18.0
#define SOFT_OVERLAP 0.02
#define HARDENING 16.0

#define SLIP_PUSH 0.125 /* see most_push */
#define LEAST_ROOM 0.2  /* of the thickness; with less, the jump is a misfit by itself */

enum { STOP_ROUNDS = 4 }; /* of Gauss-Seidel, for a vertex with several stops */

/* The contact law's overlap for a unit of force, at the contact's last force. */
INLINE double law_compliance(Vbd vbd, const ClothContact *contact) {
  const double load = contact->normal_force / (vbd.model->stiffness * contact->thickness);
  return (vbd.model->has_barrier && load > 1e-6 ? (1 - exponential(-load)) / load : 1) / vbd.model->stiffness;
}

INLINE bool is_stop(const ClothSpring *spring) { return spring->vertex_count == 1; }

/* A spring's force over its first stiffness. */
INLINE double hardened_overlap(const ClothSpring *spring) {
  return fma(HARDENING, GREATER(spring->overlap - spring->soft_overlap, 0.0), spring->overlap);
}

/* That of a turning body, where a vertex meets it. With one velocity for the whole step, a stop would jerk
 * the vertex at the start of each, and it would slip. */
INLINE Vec3 stop_acceleration(Vbd vbd, const ClothContact *contact) {
  if (contact->body < 0)
    return splat(0);
  const Motion *motion = &motions_at(vbd.coupling, vbd.coupling.state->step + 1)[contact->body];
  return cross(motion->spin, subtract(vbd.state->velocities[contact->vertices[0]], motion->velocity));
}

/* How fast a contact may push its pair apart. A plane that moves does work which nothing pays for, so this
 * speed must not grow as the step shortens: it is one that would lift the cloth by half the thickness. A
 * plane also turns as cloth slides over a curve, so a share of the slip is added. */
INLINE double most_push(Vbd vbd, const ClothContact *contact, Vec3 relative) {
  return fma(SLIP_PUSH, length(tangential_part(contact, relative)),
             sqrt(vbd.model->weight * contact->thickness));
}

/* A search finds each plane anew, and a shorter substep stiffens each spring. Neither must kick the cloth. So
 * a spring starts with the force that it had, and its plane moves into place slowly; what is left is slack.
 */
INLINE ClothSpring spring_of(Vbd vbd, const ClothContact *contact, double substep) {
  ClothSpring spring = {{0, 0, 0, 0}, {0, 0, 0, 0}, contact->normal, contact->anchor};
  double mobility = 0;
  Vec3 velocity = splat(0);
  UNROLL
  for (int c = 0; c < 4; c++) {
    const int vertex = spring.vertices[c] =
        c < contact->vertex_count ? contact->vertices[c] : contact->vertices[0];
    const double weight = spring.weights[c] = c < contact->vertex_count ? contact->weights[c] : 0;
    spring.velocity = add_scaled(spring.velocity, vbd.state->starts[vertex], -weight);
    velocity = add_scaled(velocity, vbd.state->velocities[vertex], weight);
    mobility += fabs(weight) * vbd.scratch->spring_mobilities[vertex];
  }
  spring.vertex_count = contact->vertex_count;
  spring.is_loaded = true;
  spring.friction = kind_of_contact(contact) == CONTACT_PIN ? INFINITY : contact->friction;
  spring.stiffness = 1 / (law_compliance(vbd, contact) +
                          (is_stop(&spring) ? 0 : mobility * substep * substep / SPRING_SHARE));
  spring.soft_overlap = is_stop(&spring) ? INFINITY : SOFT_OVERLAP * contact->thickness;
  const double lag = is_stop(&spring) ? 0 : substep; /* load_spring starts by following the last substep */
  const Vec3 relative = subtract(velocity, spring.velocity);
  const double overlap = fma(lag, dot(relative, contact->normal), -contact->gap);
  const double kept =
      contact->normal_force > 0 ? contact->normal_force / spring.stiffness : LESSER(overlap, 0.0);
  spring.overlap = kept - GREATER(kept - spring.soft_overlap, 0.0) * (HARDENING / (1 + HARDENING));
  spring.jump = overlap - spring.overlap;
  const double share = vbd.model->meets_grains && !is_stop(&spring) && spring.jump > 0 ? SLACK_RECOVERY : 1;
  const double most = most_push(vbd, contact, relative);
  const double push = LESSER(share * spring.jump, most);
  spring.most_parting = most - GREATER(push, 0.0);
  spring.slack = spring.jump - push;
  spring.velocity = add_scaled(spring.velocity, contact->normal, push);
  if (is_stop(&spring)) {
    spring.force = add_scaled(contact->tangent_force, contact->normal, contact->normal_force);
    spring.acceleration = stop_acceleration(vbd, contact);
    spring.velocity = add_scaled(spring.velocity, spring.acceleration, (substep - 1) / 2);
  } else {
    spring.shear = contact->tangent_force;
  }
  return spring;
}

/* The springs of a vertex share its mass, by their weights (mass splitting). */
INLINE void start_springs(Vbd vbd, double substep) {
  TEAM_FOR (v, vbd.model->vertex_count) {
    double shares = 0;
    int stops = 0;
    FOR_ENTRIES (entry, vbd, v) {
      const bool is_single = is_single_vertex(vbd, *entry);
      shares += is_single ? 0 : fabs(entry_weight(vbd, *entry));
      stops += is_single;
      vbd.scratch->entry_places[*entry] = (int32_t)(entry - current_list(vbd)->entries);
    }
    vbd.scratch->stop_counts[v] = stops;
    vbd.scratch->spring_mobilities[v] = shares / vbd.model->vertices[v].mass;
  }
  team_sync();
  TEAM_FOR (c, current_list(vbd)->count) {
    const ClothContact contact = contact_at(current_list(vbd), c);
    vbd.scratch->springs[c] = spring_of(vbd, &contact, substep);
  }
}

/* The damper is too weak for a hardened spring, and a stronger one would be unstable. So a spring that would
 * throw its pair apart gives up hardened overlap as slack, which can only take energy away. */
INLINE void yield_spring(ClothSpring *spring, double parting, double substep) {
  const double given =
      LESSER(HARDENING * substep * (parting - spring->most_parting), spring->overlap - spring->soft_overlap);
  if (given <= 0)
    return;
  spring->overlap -= given;
  spring->yielded += given;
}

/* Takes a spring through the last substep's motion, and sets its force. The damper starts to brake before the
 * gap has closed. */
INLINE void load_spring(Vbd vbd, int index, double substep) {
  ClothSpring *spring = &vbd.scratch->springs[index];
  if (is_stop(spring))
    return;
  Vec3 relative = scale(spring->velocity, -1);
  UNROLL
  for (int c = 0; c < 4; c++)
    relative = add_scaled(relative, vbd.scratch->substep_velocities[spring->vertices[c]], spring->weights[c]);
  const double parting = dot(relative, spring->normal);
  spring->overlap = fma(-substep, parting, spring->overlap);
  if (spring->overlap > spring->soft_overlap)
    yield_spring(spring, parting, substep);
  const double ahead = fma(-SPRING_DAMPING * substep, parting, hardened_overlap(spring));
  if (ahead <= 0 && !spring->is_loaded)
    return;
  spring->is_loaded = ahead > 0;
  const double rate = substep * spring->stiffness;
  const double load = spring->stiffness * GREATER(ahead, 0.0);
  const Vec3 slip = add_scaled(relative, spring->normal, -parting);
  const Vec3 stretched = add_scaled(spring->shear, slip, -rate);
  const Vec3 stuck = add_scaled(stretched, slip, -SPRING_DAMPING * rate);
  const double share = coulomb_share(stuck, spring->friction * load);
  spring->shear = share < 1 ? scale(stuck, share) : stretched;
  const Vec3 force = add_scaled(scale(stuck, share), spring->normal, load);
  spring->impulse = add_scaled(spring->impulse, force, substep);
  FOR_FEW (c, 0, spring->vertex_count)
    vbd.scratch->entry_forces[vbd.scratch->entry_places[4 * index + c]] =
        vertex_force(force, spring->weights[c]);
}

/* How a vertex's velocity changes with a force, in one substep. */
typedef struct {
  Tensor tensor;
  double most; /* in any direction */
} Response;

/* Corrects a stop's force, which `velocity` already includes, so that its vertex ends the substep on the body
 * and sticks if it can. The contact law has no damper, so it may push no faster than most_push. Returns the
 * new velocity. */
INLINE Vec3 correct_stop(ClothSpring *stop, Vec3 velocity, const Response *response, double substep) {
  const Tensor t = response->tensor;
  const Vec3 before = stop->force;
  const Vec3 relative = subtract(velocity, stop->velocity);
  if (stop->friction == INFINITY) {
    stop->force = subtract(before, tensor_apply(tensor_inverse(t), relative));
    return stop->velocity;
  }
  const Vec3 normal = stop->normal;
  const Vec3 yield = tensor_apply(t, normal);
  const double give = dot(yield, normal);
  const double last_load = dot(before, normal);
  const double unloaded = fma(substep, fma(last_load, give, -dot(relative, normal)), stop->overlap);
  const double elastic = unloaded * stop->stiffness / fma(substep * give, stop->stiffness, 1.0);
  const double excess = fma(elastic - last_load, give, dot(relative, normal)) - stop->most_parting;
  const double load = GREATER(excess > 0 ? elastic - excess / give : elastic, 0.0);
  const Vec3 holding = add_scaled(before, add_scaled(relative, yield, load - last_load),
                                  -1 / LESSER(t.x.x + t.y.y + t.z.z - give, response->most));
  const Vec3 stuck = tangent_part(holding, normal);
  stop->force = add_scaled(scale(stuck, coulomb_share(stuck, stop->friction * load)), normal, load);
  return add(velocity, tensor_apply(t, subtract(stop->force, before)));
}

/* Returns the velocity that a vertex's stops leave it, which are those of `count` `entries`. */
INLINE Vec3 apply_stops(Vbd vbd, const int32_t *entries, int count, Vec3 velocity, const Response *response,
                        double substep) {
  ClothSpring *springs = vbd.scratch->springs;
  ROLLED
  for (int turn = 0; turn < (count > 1 ? STOP_ROUNDS * count : count); turn++)
    velocity = correct_stop(&springs[entries[turn % count] >> 2], velocity, response, substep);
  ROLLED
  for (int i = 0; i < count; i++) {
    ClothSpring *stop = &springs[entries[i] >> 2];
    const double overlap =
        fma(-substep, dot(subtract(velocity, stop->velocity), stop->normal), stop->overlap);
    const Vec3 impulse = add_scaled(stop->impulse, stop->force, substep);
    stop->velocity = add_scaled(stop->velocity, stop->acceleration, substep);
    stop->overlap = overlap;
    stop->impulse = impulse;
  }
  return velocity;
}

/* The greatest of this thread's loaded contacts, as shares of their thickness. An overlap is a share of the
 * room that slack leaves, so that the two never add up to a crossing. Grains keep half for it. */
typedef struct {
  double overlap; /* of a spring */
  double misfit;  /* any overlap, or half of a plane's jump */
} SpringStrain;

INLINE SpringStrain spring_strain(Vbd vbd) {
  SpringStrain most = {0, 0};
  TEAM_FOR (c, current_list(vbd)->count) {
    const ClothSpring *spring = &vbd.scratch->springs[c];
    if (dot(spring->impulse, spring->normal) <= 0)
      continue;
    const double thickness = CONTACT_FIELD(double, current_list(vbd), c, thickness);
    const double room =
        LESSER(thickness - spring->slack, vbd.model->meets_grains ? thickness / 2 : thickness);
    const double overlap = (spring->overlap + spring->yielded) / GREATER(room, LEAST_ROOM * thickness);
    most.overlap = GREATER(most.overlap, is_stop(spring) ? 0 : overlap);
    most.misfit = GREATER(most.misfit, GREATER(overlap, spring->jump / 2 / thickness));
  }
  return most;
}

/* Gives the contacts their last forces for the next step, and their mean forces for tally_forces. */
INLINE void keep_spring_forces(Vbd vbd) {
  const ContactList *list = current_list(vbd);
  TEAM_FOR (c, list->count) {
    const ClothSpring *spring = &vbd.scratch->springs[c];
    ClothContact contact = contact_at(list, c);
    contact.normal_force = GREATER(is_stop(spring) ? dot(spring->force, spring->normal)
                                                   : spring->stiffness * hardened_overlap(spring),
                                   0.0);
    contact.tangent_force = is_stop(spring) ? tangential_part(&contact, spring->force) : spring->shear;
    contact.trial.force = spring->impulse;
    STORE_CONTACT(list, c, &contact, normal_force, tangent_force);
    STORE_CONTACT(list, c, &contact, trial, trial);
  }
  team_sync();
}
