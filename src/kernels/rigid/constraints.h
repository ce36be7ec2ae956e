/* The constraints on the next step's joint velocities: contacts, limits, actuators, joint friction and
 * mimics. A contact is rigid and does not bounce, and its friction is Coulomb's, so a body at rest does not
 * creep.
 *
 * Each is a term of an augmented Lagrangian. Its impulse is its multiplier less a penalty on its error, kept
 * within its bounds. The penalty is a multiple of the term's effective mass. */
#pragma once

#include "kernels/rigid/dynamics.h"
#include "kernels/rigid/manifolds.h"

#define BAUMGARTE 0.1 /* the share of a penetration that one step removes, up to SKIN */
/* Between these gaps a contact holds its gap, so that rounding cannot decide which of several bear the load.
 */
#define LEAST_GAP (-SKIN / 4)
#define MOST_GAP (SKIN / 16)

INLINE Wrench impulse_at(Rigid rigid, int link, Vec3 point, Vec3 impulse) {
  return wrench(impulse, cross(subtract(point, rigid.state->link_states[link].centre), impulse));
}

/* The inverse effective mass: the relative speed along a direction per unit impulse along it. */
OUTLINE double contact_mobility(Rigid rigid, const BodyPair *pair, Vec3 point, Vec3 direction) {
  const Link *links = rigid.coupling.model->links;
  double sum = 0;
  ROLLED
  for (int sides = 0; sides < 4; sides++) {
    int pushed = link_of(rigid, pair, sides & 1);
    int moved = link_of(rigid, pair, sides >> 1);
    if (pushed < 0 || moved < 0 || links[pushed].root != links[moved].root)
      continue;
    Wrench given = impulse_at(rigid, pushed, point, scale(direction, pushed == moved ? 1 : -1));
    Wrench taken = impulse_at(rigid, moved, point, direction);
    for (int k = 0; k < links[moved].own_dof + links[moved].own_count; k++)
      sum += power(response_of(rigid.coupling, pushed)[k], given) *
             power(jacobian_of(rigid.coupling, moved)[k], taken);
  }
  return sum;
}

INLINE double friction_of(Rigid rigid, const BodyPair *pair) {
  return LESSER(rigid.coupling.model->bodies[pair->bodies[0]].friction,
                rigid.coupling.model->bodies[pair->bodies[1]].friction);
}

/* Velocities are those of the middle of the step, by when a contact has moved on, and its bodies' paths have
 * curved. Gives what that adds to the relative velocity. Without it, a body would leave a turntable along the
 * tangents, and a wobbling disc would gain energy. */
OUTLINE Vec3 curving_slip(Rigid rigid, int step, const BodyPair *pair, const BodyContact *contact) {
  Vec3 sum = splat(0);
  ROLLED
  for (int side = 0; side < 2; side++) {
    const int link = link_of(rigid, pair, side);
    const Twist velocity = link < 0 ? driven_twist(rigid, pair->bodies[side], step + 1, splat(0))
                                    : velocity_of(rigid, link, rigid.scratch->start_velocities);
    Vec3 change = cross(velocity.angular, subtract(contact->travel, velocity.linear));
    if (link >= 0)
      change = add(change, twist_at(turning_acceleration(rigid, link, step),
                                    subtract(contact->at.point, rigid.state->link_states[link].centre))
                               .linear);
    sum = add_scaled(sum, change, side ? -0.5 : 0.5);
  }
  return sum;
}

/* Starts a contact's term at the last step's velocities and impulse. If the joints allow no motion along the
 * normal, they bear the load, and the contact carries none. With `recovers`, it pushes an overlap apart. The
 * result's sum counts such overlaps, and its peak is a speed that the term is about. */
OUTLINE Partial start_contact(Rigid rigid, int step, int index, bool recovers) {
  const BodyContact *contact = &contacts_at(rigid, step)[index];
  const ContactPoint at = contact->at;
  ContactTerm *term = &rigid.scratch->contact_terms[index];
  const BodyPair *pair = &rigid.state->pairs[term->pair];
  const Vec3 velocity = contact_velocity(rigid, step, pair, at.point, rigid.scratch->start_velocities);
  const Vec3 tangent = perpendicular(at.normal);
  const double normal = contact_mobility(rigid, pair, at.point, at.normal);
  const double tangential = contact_mobility(rigid, pair, at.point, tangent) +
                            contact_mobility(rigid, pair, at.point, cross(at.normal, tangent));
  const bool acts = normal > 1e-9 * tangential + 1e-30 && !is_buried(rigid, step, pair, &at, velocity);
  const double push = recovers && acts ? clamp(BAUMGARTE * (LEAST_GAP - at.gap), 0, SKIN) : 0;
  const AxialTerm axial = {
      dot(velocity, at.normal) + (at.gap > MOST_GAP ? at.gap : -push), 0, acts ? normal : 0,
      acts ? GREATER(dot(contact->impulse, at.normal), 0) : 0,         0, 0};
  term->normal = axial;
  term->slip = tangent_part(add(velocity, curving_slip(rigid, step, pair, contact)), at.normal);
  term->multiplier = tangent_part(contact->impulse, at.normal);
  term->mobility = acts && tangential > 1e-9 * normal ? tangential / 2 : 0;
  term->bound = friction_of(rigid, pair) * axial.multiplier;
  term->shortfall = 0;
  return partial_of(push > 0, 0, acts ? GREATER(-axial.error, 1e-4 * axial.multiplier * normal) : 0, 0);
}

/* A servo's damping is implicit, and so is its spring where that is too stiff for the step. */
INLINE void aim_servo(Rigid rigid, int step, const Joint *joint, double position, JointTerm *term) {
  const double spring = joint->stiffness * (signal_at(rigid, joint->command, step) - position);
  const double damping =
      joint->servo_damping + (joint->stiffness * term->axial.mobility > 0.1 ? joint->stiffness : 0);
  if (damping > 0) {
    term->target = spring / damping;
    term->compliance = 1 / damping;
  } else {
    term->lower = term->upper = clamp(spring, term->lower, term->upper);
  }
}

/* Whether the joint's motor runs into a limit in this step. It then stalls at its `max_force`; or, if it has
 * none, stops there with the force that holds the joint. */
INLINE bool motor_stalls(Rigid rigid, int step, const Joint *joint, double position) {
  const double speed = signal_mean(rigid, joint->command, step + 1);
  return rigid.model->constraints[joint->actuator].kind == MOTOR && joint->max_force < INFINITY &&
         (speed > 0 ? position + speed > joint->limits[1] : speed < 0 && position + speed < joint->limits[0]);
}

/* Sets the target of the term's velocity, and the bounds of its impulse. */
INLINE void aim_joint(Rigid rigid, int step, JointConstraint constraint, JointTerm *term) {
  const Link *links = rigid.coupling.model->links;
  const Joint *joint = &rigid.model->joints[constraint.link];
  const Motion *motions = motions_at(rigid.coupling, step);
  const double position = motions[links[constraint.link].body].joint;
  const double most = constraint.kind == JOINT_FRICTION ? joint->friction
                      : constraint.kind > MOTOR         ? INFINITY
                      : step > 0                        ? joint->max_force /* as every force, after step 0 */
                                                        : 0;
  term->lower = constraint.kind == LOWER_LIMIT ? 0 : -most;
  term->upper = constraint.kind == UPPER_LIMIT ? 0 : most;
  term->target = term->compliance = 0;
  if (constraint.kind == SERVO) {
    aim_servo(rigid, step, joint, position, term);
  } else if (constraint.kind == MOTOR) {
    const double speed = signal_mean(rigid, joint->command, step + 1);
    term->target = clamp(speed, joint->limits[0] - position, joint->limits[1] - position);
    if (motor_stalls(rigid, step, joint, position))
      term->lower = term->upper = speed > 0 ? most : -most;
  } else if (constraint.kind == MIMIC) {
    term->target = (joint->ratio * motions[links[joint->leader].body].joint + joint->offset - position) / 2;
  } else if (constraint.kind != JOINT_FRICTION) {
    term->target = joint->limits[constraint.kind == UPPER_LIMIT] - position;
  }
}

INLINE double joint_term_rate(const JointTerm *term, const double *joint_velocities) {
  return joint_velocities[term->dofs[0]] - term->ratio * joint_velocities[term->dofs[1]];
}

/* As start_contact. */
OUTLINE Partial start_joint(Rigid rigid, int step, int index) {
  const JointConstraint constraint = rigid.model->constraints[index];
  const Link *link = &rigid.coupling.model->links[constraint.link];
  const Joint *joint = &rigid.model->joints[constraint.link];
  JointTerm *term = &rigid.scratch->joint_terms[index];
  const int own = link->own_dof;
  const int other = constraint.kind == MIMIC ? rigid.coupling.model->links[joint->leader].own_dof : own;
  const double ratio = constraint.kind == MIMIC ? joint->ratio : 0;
  const double *row = inverse_row(rigid.coupling, link, own);
  AxialTerm *axial = &term->axial;
  term->dofs[0] = link->first_dof + own;
  term->dofs[1] = link->first_dof + other;
  term->ratio = ratio;
  axial->mobility =
      row[own] + ratio * (ratio * inverse_row(rigid.coupling, link, other)[other] - 2 * row[other]);
  aim_joint(rigid, step, constraint, term);
  axial->error = joint_term_rate(term, rigid.scratch->start_velocities) - term->target;
  /* A motor and its limit do not keep the impulses with which they pressed on each other. */
  const bool lets_go = rigid.state->link_states[constraint.link].is_stalled &&
                       !motor_stalls(rigid, step, joint, motions_at(rigid.coupling, step)[link->body].joint);
  axial->multiplier = clamp(lets_go ? 0 : rigid.state->joint_impulses[index], term->lower, term->upper);
  const double undone = clamp(-axial->error, term->lower * axial->mobility, term->upper * axial->mobility);
  const double speed = term->compliance > 0 || term->lower == term->upper ? 0 : fabs(undone);
  return partial_of(0, 0, joint->reach * GREATER(speed, 1e-4 * fabs(axial->multiplier) * axial->mobility), 0);
}

/* Sets the term's impulse and stiffness at `distance` along the search direction. The result's sums are the
 * first and second derivatives of its energy along that direction. */
INLINE Partial evaluate_axial(AxialTerm *term, double penalty, double distance, double lower, double upper,
                              double compliance) {
  const double give = term->mobility / penalty;
  const double stiffness = term->mobility > 0 ? 1 / (give + compliance) : 0;
  const double trial = (term->multiplier * give - fma(distance, term->change, term->error)) * stiffness;
  term->impulse = clamp(trial, lower, upper);
  term->stiffness = trial >= lower && trial <= upper && lower < upper ? stiffness : 0;
  return partial_of(-term->impulse * term->change, term->stiffness * term->change * term->change, 0, 0);
}

/* The Hessian of a contact's friction times a relative velocity along the surface. */
INLINE Vec3 friction_response(const ContactTerm *term, Vec3 slip) {
  if (term->slips && term->stiffness > 0)
    slip = add_scaled(slip, term->impulse, -dot(slip, term->impulse) / dot(term->impulse, term->impulse));
  return scale(slip, term->stiffness);
}

/* As evaluate_axial. The friction's bound is held, which makes the energy convex. */
INLINE Partial evaluate_contact(ContactTerm *term, double penalty, double distance) {
  Partial partial = evaluate_axial(&term->normal, penalty, distance, 0, INFINITY, 0);
  term->impulse = splat(0);
  term->stiffness = 0;
  term->slips = true;
  if (term->mobility == 0 || term->bound * term->mobility < 1e-100)
    return partial;
  const double stiffness = penalty / term->mobility;
  const Vec3 trial = add_scaled(term->multiplier, add_scaled(term->slip, term->change, distance), -stiffness);
  term->slips = dot(trial, trial) > term->bound * term->bound;
  const double kept = term->slips ? term->bound / length(trial) : 1;
  term->impulse = scale(trial, kept);
  term->stiffness = stiffness * kept;
  partial.sums[0] -= dot(term->impulse, term->change);
  partial.sums[1] += dot(friction_response(term, term->change), term->change);
  return partial;
}

OUTLINE Partial evaluate_term(Rigid rigid, int term, double penalty, double distance) {
  if (term >= 0)
    return evaluate_contact(&rigid.scratch->contact_terms[term], penalty, distance);
  JointTerm *joint = &rigid.scratch->joint_terms[-1 - term];
  return evaluate_axial(&joint->axial, penalty, distance, joint->lower, joint->upper, joint->compliance);
}

/* Sets the rate at which the term's error changes along the search direction. */
OUTLINE void direct_term(Rigid rigid, int step, int term) {
  if (term < 0) {
    JointTerm *joint = &rigid.scratch->joint_terms[-1 - term];
    joint->axial.change = joint_term_rate(joint, rigid.scratch->directions);
    return;
  }
  ContactTerm *contact = &rigid.scratch->contact_terms[term];
  const ContactPoint *at = &contacts_at(rigid, step)[term].at;
  Vec3 change = splat(0);
  for (int side = 0; side < 2 && contact->normal.mobility > 0; side++) {
    const int link = link_of(rigid, &rigid.state->pairs[contact->pair], side);
    if (link >= 0)
      change = add_scaled(change,
                          twist_at(add_joint_twists(rigid, link, rigid.scratch->directions, no_twist()),
                                   subtract(at->point, rigid.state->link_states[link].centre))
                              .linear,
                          side ? -1 : 1);
  }
  contact->normal.change = dot(change, at->normal);
  contact->change = tangent_part(change, at->normal);
}

INLINE AxialTerm *axial_of(Rigid rigid, int term) {
  return term < 0 ? &rigid.scratch->joint_terms[-1 - term].axial : &rigid.scratch->contact_terms[term].normal;
}

/* Errors are carried along, and not found afresh: a stiff penalty would magnify the rounding of velocities.
 */
INLINE void move_term(Rigid rigid, int term, double distance) {
  AxialTerm *axial = axial_of(rigid, term);
  axial->error = fma(distance, axial->change, axial->error);
  if (term >= 0) {
    ContactTerm *contact = &rigid.scratch->contact_terms[term];
    contact->slip = add_scaled(contact->slip, contact->change, distance);
  }
}

/* Takes the term's impulses as its multipliers, unless it `holds` those. The result's peaks are how far it
 * is, as a share of `speed`, from its constraint and from Coulomb's law. Its sums are for Aitken's relaxation
 * of the friction's bound.
 */
OUTLINE Partial update_term(Rigid rigid, int term, double penalty, double speed, bool holds) {
  AxialTerm *axial = axial_of(rigid, term);
  double error = fabs(axial->impulse - axial->multiplier) * axial->mobility / penalty;
  axial->multiplier = holds ? axial->multiplier : axial->impulse;
  if (term < 0)
    return partial_of(0, 0,
                      error * rigid.model->joints[rigid.model->constraints[-1 - term].link].reach / speed, 0);
  ContactTerm *contact = &rigid.scratch->contact_terms[term];
  const double mobility = contact->mobility;
  const double bound = friction_of(rigid, &rigid.state->pairs[contact->pair]) * axial->impulse;
  if (!contact->slips)
    error += length(subtract(contact->impulse, contact->multiplier)) * mobility / penalty;
  contact->multiplier = holds ? contact->multiplier : contact->impulse;
  const Vec3 held = scale(contact->impulse, mobility);
  const Vec3 trial = contact->slips ? subtract(held, contact->slip) : held;
  const double most = bound * mobility;
  const double miss = length(add_scaled(held, trial, length(trial) > most ? -most / length(trial) : -1));
  const double before = contact->shortfall * mobility;
  contact->shortfall = contact->slips ? bound - contact->bound : 0;
  contact->bound = contact->slips ? contact->bound : bound;
  const double change = before != 0 && contact->slips ? contact->shortfall * mobility - before : 0;
  return partial_of(before * change, change * change, error / speed, miss / (speed + most));
}
