/* Adds a step's impulses and work to the open sample. */
#pragma once

#include "kernels/coupling/sampling.h"
#include "kernels/rigid/constraints.h"

/* What a pair's contacts give one of its bodies, about its position. */
INLINE Wrench pair_impulse(Rigid rigid, int step, const BodyPair *pair, int side) {
  const Vec3 position = motions_at(rigid.coupling, step)[pair->bodies[side]].pose.position;
  Wrench sum = no_wrench();
  for (int i = pair->first; i < pair->first + pair->count; i++) {
    const BodyContact *contact = &contacts_at(rigid, step)[i];
    const Vec3 lever = subtract(contact->at.point, position);
    sum = wrench_add_scaled(sum, wrench(contact->impulse, cross(lever, contact->impulse)), side ? -1 : 1);
  }
  return sum;
}

INLINE void tally_pair(Rigid rigid, int step, const BodyPair *pair) {
  const CouplingModel *model = rigid.coupling.model;
  const int record = rigid.model->pairings[link_of(rigid, pair, 0) * model->body_count + pair->bodies[1]];
  const bool is_sampled = step > 0 && step % model->steps_per_sample == 0;
  for (int side = 0; side < 2 && pair->count && record != UNRECORDED; side++) {
    ContactSample *sample =
        &rigid.state
             ->pair_samples[((size_t)GREATER(rigid.coupling.state->sample, 1) * rigid.model->record_count +
                             record - 1) *
                                2 +
                            side];
    const Wrench impulse = pair_impulse(rigid, step, pair, side);
    sample->depth = GREATER(sample->depth, pair_depth(rigid, step, pair));
    sample->impulse = add(sample->impulse, impulse.force);
    sample->angular_impulse = add(sample->angular_impulse, impulse.torque);
    for (int i = pair->first; i < pair->first + pair->count; i++) {
      const BodyContact *contact = &contacts_at(rigid, step)[i];
      sample->normal_impulse += dot(contact->impulse, contact->at.normal);
      sample->count += is_sampled && contact->at.gap < SKIN;
      sample->inside += is_sampled && -contact->at.gap - 2 * SKIN > model->depth_limit;
    }
  }
}

/* An actuator's work is its impulse times the mean of the joint's velocities before and after, which is the
 * energy that it adds. */
INLINE void tally_actuator(Rigid rigid, int step, int l) {
  const Link *link = &rigid.coupling.model->links[l];
  const Joint *joint = &rigid.model->joints[l];
  if (link->own_count != 1 || step == 0)
    return;
  const int dof = link->first_dof + link->own_dof;
  double impulse = signal_mean(rigid, joint->effort, step);
  if (joint->actuator >= 0) {
    impulse += rigid.state->joint_impulses[joint->actuator];
    rigid.state->link_states[l].is_stalled =
        motor_stalls(rigid, step, joint, motions_at(rigid.coupling, step)[link->body].joint);
  }
  rigid.state->tallies[link->body].effort += impulse;
  rigid.state->tallies[link->body].work +=
      impulse * (rigid.scratch->start_velocities[dof] + rigid.state->joint_velocities[dof]) / 2;
}

/* The joints give a link the part of its change of momentum that nothing else did. Over a chain, their work
 * on the base's motion is the drive's. As for an actuator, that motion is the mean of the velocities before
 * and after, which differ when the drive's speed jumps. `contacts` is about the link's position. */
INLINE void find_base_work(Rigid rigid, int step, int l, Wrench contacts) {
  const Link *link = &rigid.coupling.model->links[l];
  LinkState *state = &rigid.state->link_states[l];
  const Wrench momentum =
      momentum_of(rigid.coupling, link, step, velocity_of(rigid, l, rigid.state->joint_velocities));
  const Wrench gain = wrench_add_scaled(wrench_add_scaled(momentum, state->momentum, -1), state->load, -1);
  const Vec3 lever = subtract(motions_at(rigid.coupling, step)[link->body].pose.position, state->centre);
  const Twist before = base_twist(rigid, l, step, step);
  /* A drive ends with the run, and that stop is no part of it. */
  const bool is_last =
      step == (rigid.coupling.model->sample_count - 1) * rigid.coupling.model->steps_per_sample;
  const Twist twice = twist_add_scaled(is_last ? state->base_velocity : before, state->base_velocity, 1);
  state->base_work = step ? (power(twice, gain) - power(twist_at(twice, lever), contacts)) / 2 : 0;
  state->momentum = momentum;
}

OUTLINE void tally_body_contacts(Rigid rigid, int step, int body) {
  const int link = rigid.coupling.model->bodies[body].link;
  BodyTally *tally = &rigid.state->tallies[body];
  Wrench sum = no_wrench();
  FOR_PAIRS_OF (pair, rigid, body)
    sum = wrench_add_scaled(sum, pair_impulse(rigid, step, pair, pair->bodies[1] == body), 1);
  tally->impulse = add(tally->impulse, sum.force);
  if (link < 0) {
    tally->work -= power(driven_twist(rigid, body, step + 1, splat(0)), sum);
    return;
  }
  tally_actuator(rigid, step, link);
  const int base = rigid.model->joints[link].base;
  if (base >= 0 && rigid.model->drives[base].is_base)
    find_base_work(rigid, step, link, sum);
}

INLINE void tally_links(Rigid rigid, int step) {
  TEAM_FOR (p, rigid.state->near.pair_count)
    tally_pair(rigid, step, &rigid.state->pairs[p]);
  TEAM_FOR (b, rigid.coupling.model->body_count)
    tally_body_contacts(rigid, step, b);
  team_sync();
  TEAM_FOR (b, rigid.coupling.model->body_count)
    for (int l = 0; rigid.model->drives[b].is_base && l < rigid.coupling.model->link_count; l++)
      if (rigid.model->joints[l].base == b)
        rigid.state->tallies[b].work += rigid.state->link_states[l].base_work;
}

/* Adds the work that each drive did on grains and cloth, in the step that ended at `step`. */
INLINE void tally_work_on_matter(Rigid rigid, int step) {
  const Coupling coupling = rigid.coupling;
  TEAM_FOR (b, coupling.model->body_count) {
    if (coupling.model->bodies[b].link >= 0 || rigid.model->drives[b].count == 1)
      continue;
    Wrench load = no_wrench();
    ROLLED
    for (int matter = 0; matter < coupling.model->matter_count; matter++) {
      const ContactSample *sample = open_contact_sample(coupling, b, matter);
      load = wrench(add(load.force, sample->impulse), add(load.torque, sample->angular_impulse));
    }
    const Motion *motion = &motions_at(coupling, step)[b];
    rigid.state->tallies[b].work -= power(twist(motion->velocity, motion->spin),
                                          wrench_add_scaled(load, rigid.state->counted_loads[b], -1));
    rigid.state->counted_loads[b] = load;
  }
}
