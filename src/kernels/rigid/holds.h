/* Publishes a step's constraints, so that the cloth's correction of that step obeys them too. The impulses
 * that they bear for the cloth are tallied in the next step, whose prediction has the cloth's load. */
#pragma once

#include "kernels/rigid/constraints.h"

/* A hold starts in exact balance: what the solve left of its error is dropped, so that a link that no cloth
 * touches gets no correction. */
INLINE void start_hold(Hold *hold, const AxialTerm *term, double lower, double upper, double compliance) {
  const double error = fma(compliance, term->impulse, term->error);
  const bool acts = term->mobility > 0;
  hold->lower = acts ? lower : term->impulse;
  hold->upper = acts ? upper : term->impulse;
  hold->compliance = compliance;
  hold->error = (error > 0 ? term->impulse <= lower : term->impulse >= upper) ? error : 0;
  hold->predicted.axial = term->impulse;
  hold->mass = acts ? 1 / term->mobility : 1;
}

/* How far a unit of the link's joint moves the surfaces of its tree, at most. */
INLINE double present_reach(Rigid rigid, const Link *link) {
  const CouplingModel *model = rigid.coupling.model;
  double reach = 0;
  for (int l = link->root; l < link->end; l++) {
    const Twist column = jacobian_of(rigid.coupling, l)[link->own_dof];
    const double radius = model->bodies[model->links[l].body].radius + 1;
    reach = GREATER(reach, fma(length(column.angular), radius, length(column.linear)));
  }
  return reach;
}

/* The same, with the joints that mimic it. */
OUTLINE double geared_reach(Rigid rigid, int link) {
  const Link *links = rigid.coupling.model->links;
  const Joint *root = &rigid.model->joints[links[link].root];
  double reach = present_reach(rigid, &links[link]);
  for (int c = root->first_constraint; c < root->end_constraint; c++) {
    const JointConstraint other = rigid.model->constraints[c];
    const Joint *follower = &rigid.model->joints[other.link];
    if (other.kind == MIMIC && follower->leader == link)
      reach += fabs(follower->ratio) * present_reach(rigid, &links[other.link]);
  }
  return reach;
}

INLINE void hold_joint(Rigid rigid, int step, int index, Hold *hold) {
  const JointConstraint constraint = rigid.model->constraints[index];
  const Joint *joint = &rigid.model->joints[constraint.link];
  const JointTerm *term = &rigid.scratch->joint_terms[index];
  start_hold(hold, &term->axial, term->lower, term->upper, term->compliance);
  hold->is_contact = false;
  hold->sides[0] = term->dofs[0];
  hold->sides[1] = term->dofs[1];
  hold->ratio = term->ratio;
  hold->reach = geared_reach(rigid, constraint.link);
  hold->room = constraint.kind == LOWER_LIMIT || constraint.kind == UPPER_LIMIT ? -term->target : 0;
  hold->friction = hold->predicted_bound = 0;
  hold->slip = hold->predicted.shear = splat(0);
  /* An actuator drives nothing in step 0, but the cloth already pulls on it. */
  if (step == 0 && (constraint.kind == MOTOR || term->compliance > 0)) {
    hold->lower = -joint->max_force;
    hold->upper = joint->max_force;
    hold->error = 0;
  }
}

INLINE void hold_contact(Rigid rigid, int step, int index, Hold *hold) {
  const ContactTerm *term = &rigid.scratch->contact_terms[index];
  const ContactPoint *at = &contacts_at(rigid, step)[index].at;
  const double shear = length(term->impulse);
  start_hold(hold, &term->normal, 0, INFINITY, 0);
  hold->is_contact = true;
  for (int side = 0; side < 2; side++) {
    const int link = hold->sides[side] = link_of(rigid, &rigid.state->pairs[term->pair], side);
    hold->levers[side] = link < 0 ? splat(0) : subtract(at->point, rigid.state->link_states[link].centre);
  }
  hold->normal = at->normal;
  hold->reach = 1;
  hold->room = at->gap > MOST_GAP ? at->gap : 0;
  hold->friction = term->mobility > 0 ? friction_of(rigid, &rigid.state->pairs[term->pair]) : 0;
  hold->predicted.shear = term->impulse;
  hold->predicted_bound = term->slips ? shear : GREATER(shear, hold->friction * term->normal.impulse);
  hold->slip = !term->slips ? splat(0)
               : shear > 0 ? scale(term->impulse, LESSER(dot(term->slip, term->impulse), 0) / (shear * shear))
                           : term->slip;
}

/* Gives the island's links their range of holds, and returns their mass. */
INLINE double hold_island(Rigid rigid, const Island *island) {
  double heft = 0;
  for (int row = 0; row < island->unknown_count; row++) {
    const Unknown unknown = rigid.scratch->unknowns[island->first_unknown + row];
    if (unknown.dof)
      continue;
    heft += rigid.model->joints[unknown.root].heft;
    for (int l = unknown.root; l < end_of_tree(rigid.coupling, unknown.root); l++) {
      rigid.coupling.state->held_links[l].first = island->first_term;
      rigid.coupling.state->held_links[l].count = island->term_count;
    }
  }
  return heft;
}

/* Call it once the islands are solved. The holds have the order of the terms, which is fixed. */
STAGE void publish_holds(Rigid rigid, int step) {
  const Coupling coupling = rigid.coupling;
  const int count = rigid.scratch->island_count;
  const Island *islands = rigid.scratch->islands;
  TEAM_FOR (l, coupling.model->link_count)
    coupling.state->held_links[l].count = 0;
  if (team_rank() == 0)
    *coupling.state->hold_count = count ? islands[count - 1].first_term + islands[count - 1].term_count : 0;
  team_sync();
  TEAM_FOR (i, count) {
    const double heft = hold_island(rigid, &islands[i]);
    for (int t = islands[i].first_term; t < islands[i].first_term + islands[i].term_count; t++) {
      coupling.state->holds[t].island = islands[i].first_term;
      coupling.state->holds[t].heft = heft;
    }
  }
  team_sync();
  TEAM_FOR (t, published_holds(coupling)) {
    Hold *hold = &coupling.state->holds[t];
    const int term = rigid.scratch->terms[t];
    if (term < 0)
      hold_joint(rigid, step, -1 - term, hold);
    else
      hold_contact(rigid, step, term, hold);
    reset_hold(coupling, hold);
  }
}
