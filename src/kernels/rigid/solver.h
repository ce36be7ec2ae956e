/* Solves an island's constraints by the method of multipliers. With the multipliers and the bounds of
 * friction held, the velocities minimise a convex energy, which Newton's method does whatever the ratios of
 * the masses. Then both are updated, until neither changes. Nothing depends on an order of the contacts, so
 * those that are alike share their load alike. */
#pragma once

#include "kernels/rigid/constraints.h"
#include "kernels/rigid/islands.h"

enum { MAX_NEWTON_STEPS = 30, MAX_LINE_STEPS = 40 };

/* Coulomb's law can send the updates round in a circle. So they are damped from the first of these counts.
 * From the second, a low penalty lets the load shift only slowly between contacts. */
enum { DAMPED_UPDATES = 15, SOFT_UPDATES = 40, MAX_UPDATES = 100 };

/* Relative errors: of the impulses' balance, of a constraint, and of Coulomb's law. */
#define BALANCE_TOLERANCE 1e-6
#define CONSTRAINT_TOLERANCE 1e-5
#define FRICTION_TOLERANCE 1e-4
#define LOOSE_TOLERANCE 1e-3
#define SOFT_PENALTY 3
#define USUAL_PENALTY 1e3
#define MOST_PENALTY 1e9

/* An island's part of the scratch, and where its solve stands. */
typedef struct {
  Group group;
  Rigid rigid;
  int step;
  const Island *island;
  const int32_t *terms;
  const Unknown *unknowns;
  SkylineRow *rows;
  Partial *term_partials, *dof_partials;
  double penalty;
  double error, friction_error; /* as in Island */
  double speed; /* that errors are measured against: what gravity, a load or an impact gives in a step */
} Solve;

INLINE int dof_of(const Solve *solve, int row) {
  return solve->rigid.coupling.model->links[solve->unknowns[row].root].first_dof + solve->unknowns[row].dof;
}

/* A DOF's entry of M (a - b), where `b` may be NULL. */
INLINE double mass_product(const Solve *solve, int row, const double *a, const double *b) {
  const Link *root = &solve->rigid.coupling.model->links[solve->unknowns[row].root];
  const double *masses = mass_row_of(solve->rigid, root, solve->unknowns[row].dof) - root->first_dof;
  double sum = 0;
  for (int k = root->first_dof; k < root->first_dof + root->dof_count; k++)
    sum = fma(masses[k], b ? a[k] - b[k] : a[k], sum);
  return sum;
}

INLINE double weight_in(const JointTerm *term, int dof) {
  return (term->dofs[0] == dof) - (term->dofs[1] == dof ? term->ratio : 0);
}

/* The velocity of a contact's point on a link, per unit velocity of a DOF. */
INLINE Vec3 point_rate(Rigid rigid, int link, int dof, Vec3 point) {
  return twist_at(jacobian_of(rigid.coupling, link)[dof],
                  subtract(point, rigid.state->link_states[link].centre))
      .linear;
}

/* Sets a row's right-hand side to the impulse on its DOF that is out of balance. Returns that as a share of
 * the impulses that act there. */
OUTLINE double find_imbalance(const Solve *solve, int row) {
  const Rigid rigid = solve->rigid;
  const Unknown unknown = solve->unknowns[row];
  const Link *links = rigid.coupling.model->links;
  const Joint *root = &rigid.model->joints[unknown.root];
  double sum = -mass_product(solve, row, rigid.state->joint_velocities, rigid.scratch->free_velocities);
  double size =
      solve->speed * sqrt(mass_row_of(rigid, &links[unknown.root], unknown.dof)[unknown.dof] * root->heft);
  for (int c = root->first_constraint; c < root->end_constraint; c++) {
    const JointTerm *term = &rigid.scratch->joint_terms[c];
    const double impulse = weight_in(term, dof_of(solve, row)) * term->axial.impulse;
    sum += impulse;
    size += 1e-4 * fabs(impulse);
  }
  for (int l = unknown.root; l < links[unknown.root].end; l++)
    FOR_PAIRS_OF (pair, rigid, links[l].body)
      for (int i = pair->first; i < pair->first + pair->count; i++) {
        const ContactTerm *term = &rigid.scratch->contact_terms[i];
        const ContactPoint *at = &contacts_at(rigid, solve->step)[i].at;
        if (term->normal.impulse == 0 && term->stiffness == 0)
          continue;
        const double impulse = dot(point_rate(rigid, l, unknown.dof, at->point),
                                   add_scaled(term->impulse, at->normal, term->normal.impulse));
        sum += pair->bodies[0] == links[l].body ? impulse : -impulse;
        size += 1e-4 * fabs(impulse);
      }
  solve->rows[row].right = sum;
  return fabs(sum) / size;
}

/* Adds what a pair's contacts give to a row of the Hessian, through the row's DOF on link `l`. */
INLINE void add_pair_stiffness(const Solve *solve, int row, int l, const BodyPair *pair) {
  const Rigid rigid = solve->rigid;
  const Link *links = rigid.coupling.model->links;
  Wrench sum = no_wrench(); /* about that link's centre */
  for (int i = pair->first; i < pair->first + pair->count; i++) {
    const ContactTerm *term = &rigid.scratch->contact_terms[i];
    const ContactPoint *at = &contacts_at(rigid, solve->step)[i].at;
    if (term->normal.stiffness == 0 && term->stiffness == 0)
      continue;
    const Vec3 rate = point_rate(rigid, l, solve->unknowns[row].dof, at->point);
    const Vec3 force = add_scaled(friction_response(term, tangent_part(rate, at->normal)), at->normal,
                                  term->normal.stiffness * dot(rate, at->normal));
    sum = wrench_add_scaled(sum, impulse_at(rigid, l, at->point, force), 1);
  }
  for (int side = 0; side < 2; side++) {
    const int other = link_of(rigid, pair, side);
    if (other < 0 || !links[other].dof_count)
      continue;
    const int first = first_row(rigid, solve->island, links[other].root);
    const Vec3 lever = subtract(rigid.state->link_states[l].centre, rigid.state->link_states[other].centre);
    const Wrench there = wrench(sum.force, add(sum.torque, cross(lever, sum.force)));
    for (int k = 0; k < links[other].own_dof + links[other].own_count && first + k <= row; k++)
      rigid.scratch->entries[solve->rows[row].origin + first + k] +=
          (other == l ? 1 : -1) * power(jacobian_of(rigid.coupling, other)[k], there);
  }
}

/* Sets a row of the Hessian, M + Jᵀ K J. */
OUTLINE void assemble_row(const Solve *solve, int row) {
  const Rigid rigid = solve->rigid;
  const Unknown unknown = solve->unknowns[row];
  const Link *links = rigid.coupling.model->links;
  const Joint *root = &rigid.model->joints[unknown.root];
  const int dof = dof_of(solve, row);
  const int own = row - unknown.dof; /* the first column of its own tree */
  const int origin = solve->rows[row].origin;
  double *entries = rigid.scratch->entries;
  for (int k = solve->rows[row].first; k <= row; k++)
    entries[origin + k] = k < own ? 0 : mass_row_of(rigid, &links[unknown.root], unknown.dof)[k - own];
  for (int c = root->first_constraint; c < root->end_constraint; c++) {
    const JointTerm *term = &rigid.scratch->joint_terms[c];
    const double stiffness = weight_in(term, dof) * term->axial.stiffness;
    for (int side = 0; side < 2 && stiffness != 0; side++)
      if (term->dofs[side] <= dof)
        entries[origin + row + term->dofs[side] - dof] += stiffness * (side ? -term->ratio : 1);
  }
  for (int l = unknown.root; l < links[unknown.root].end; l++)
    if (!is_zero_twist(jacobian_of(rigid.coupling, l)[unknown.dof]))
      FOR_PAIRS_OF (pair, rigid, links[l].body)
        add_pair_stiffness(solve, row, l, pair);
}

INLINE Partial evaluate_terms(const Solve *solve, double distance) {
  GROUP_FOR (solve->group, t, solve->island->term_count)
    solve->term_partials[t] = evaluate_term(solve->rigid, solve->terms[t], solve->penalty, distance);
  return group_reduce(solve->group, solve->term_partials, solve->island->term_count);
}

/* Finds the least energy along the search direction, by Newton's method within a bracket. `inertia` has the
 * derivatives of the kinetic part, and `descent` is minus the whole slope at the start. It leaves the terms
 * evaluated at the distance that it returns. */
INLINE double search_line(const Solve *solve, Partial inertia, double descent) {
  double low = 0;
  double high = INFINITY;
  double distance = 1;
  ROLLED
  for (int i = 1;; i++) {
    const Partial terms = evaluate_terms(solve, distance);
    const double slope = inertia.sums[0] + distance * inertia.sums[1] + terms.sums[0];
    if (!(fabs(slope) > 1e-2 * descent + 1e-12 * fabs(terms.sums[0])) || i == MAX_LINE_STEPS)
      return distance;
    low = slope < 0 ? distance : low;
    high = slope < 0 ? high : distance;
    const double next = distance - slope / (inertia.sums[1] + terms.sums[1]);
    distance = next > low && next < high ? next : high < INFINITY ? (low + high) / 2 : distance;
  }
}

/* One step of Newton's method, from the rows' right-hand sides. */
INLINE void take_newton_step(const Solve *solve) {
  const Group group = solve->group;
  const Rigid rigid = solve->rigid;
  const int size = solve->island->unknown_count;
  double *directions = rigid.scratch->directions;
  GROUP_FOR (group, row, size) {
    assemble_row(solve, row);
    directions[dof_of(solve, row)] = solve->rows[row].right; /* until the solve has used that up */
  }
  skyline_solve(group, solve->rows, rigid.scratch->entries, size);
  GROUP_FOR (group, row, size) {
    double *direction = &directions[dof_of(solve, row)];
    solve->dof_partials[row] = partial_of(*direction * solve->rows[row].solution, 0, 0, 0);
    *direction = solve->rows[row].solution;
  }
  const double descent = group_reduce(group, solve->dof_partials, size).sums[0];
  GROUP_FOR (group, t, solve->island->term_count)
    direct_term(rigid, solve->step, solve->terms[t]);
  GROUP_FOR (group, row, size) {
    const int dof = dof_of(solve, row);
    const double momentum = mass_product(solve, row, directions, NULL);
    solve->dof_partials[row] =
        partial_of(momentum * (rigid.state->joint_velocities[dof] - rigid.scratch->free_velocities[dof]),
                   momentum * directions[dof], 0, 0);
  }
  const double distance = search_line(solve, group_reduce(group, solve->dof_partials, size), descent);
  GROUP_FOR (group, t, solve->island->term_count)
    move_term(rigid, solve->terms[t], distance);
  GROUP_FOR (group, row, size)
    rigid.state->joint_velocities[dof_of(solve, row)] += distance * directions[dof_of(solve, row)];
}

/* Minimises the energy, in one step at least, and returns the imbalance that is left. */
INLINE double minimise(const Solve *solve, double tolerance) {
  GROUP_FOR (solve->group, t, solve->island->term_count)
    evaluate_term(solve->rigid, solve->terms[t], solve->penalty, 0);
  ROLLED
  for (int i = 0;; i++) {
    group_sync(solve->group);
    GROUP_FOR (solve->group, row, solve->island->unknown_count)
      solve->dof_partials[row] = partial_of(0, 0, find_imbalance(solve, row), 0);
    const double imbalance =
        group_reduce(solve->group, solve->dof_partials, solve->island->unknown_count).peaks[0];
    if ((i && !(imbalance > tolerance)) || i == MAX_NEWTON_STEPS)
      return imbalance;
    take_newton_step(solve);
  }
}

/* Starts from the last step's velocities and impulses. Returns whether an overlap is being pushed apart. */
INLINE bool start_solve(Solve *solve, bool recovers) {
  const Rigid rigid = solve->rigid;
  GROUP_FOR (solve->group, t, solve->island->term_count) {
    const int term = solve->terms[t];
    solve->term_partials[t] = term < 0 ? start_joint(rigid, solve->step, -1 - term)
                                       : start_contact(rigid, solve->step, term, recovers);
  }
  GROUP_FOR (solve->group, row, solve->island->unknown_count)
    rigid.state->joint_velocities[dof_of(solve, row)] = rigid.scratch->start_velocities[dof_of(solve, row)];
  const Partial all = group_reduce(solve->group, solve->term_partials, solve->island->term_count);
  solve->speed = rigid.coupling.model->gravity_size + all.peaks[0] +
                 1e-6 * double_from_bits(rigid.scratch->fastest) + 1e-12;
  solve->penalty = USUAL_PENALTY;
  return all.sums[0] > 0;
}

/* Aitken's factor for the change of the friction's bounds. Where that change grows as the bounds follow it, a
 * wedge is locking, and they hurry on until it sticks. */
INLINE double next_relaxation(double last, Partial sums) {
  if (!(sums.sums[1] > 0))
    return 1;
  const double aitken = -last * sums.sums[0] / sums.sums[1];
  return clamp(aitken > 0 ? aitken : INFINITY, 0.2, clamp(2 * last, 2, 16));
}

INLINE void relax_friction(const Solve *solve, double relaxation) {
  GROUP_FOR (solve->group, t, solve->island->term_count)
    if (solve->terms[t] >= 0) {
      ContactTerm *term = &solve->rigid.scratch->contact_terms[solve->terms[t]];
      term->bound = GREATER(term->bound + relaxation * term->shortfall, 0);
    }
}

/* Contacts that are redundant, and almost agree, pass their load from one to another at a steady small error.
 * That is left to the coming steps: the multipliers are held, and only friction goes on. */
INLINE void iterate_multipliers(Solve *solve) {
  const int count = solve->island->term_count;
  double last_error = INFINITY;
  double relaxation = 1;
  bool holds = false;
  bool has_softened = false;
  bool has_conflict = false; /* between constraints, which no penalty has resolved */
  solve->error = solve->friction_error = 1;
  ROLLED
  for (int i = 0; i < MAX_UPDATES; i++) {
    const double imbalance =
        minimise(solve, clamp(1e-3 * GREATER(solve->error, solve->friction_error), BALANCE_TOLERANCE, 1e-3));
    GROUP_FOR (solve->group, t, count)
      solve->term_partials[t] =
          update_term(solve->rigid, solve->terms[t], solve->penalty, solve->speed, holds);
    const Partial all = group_reduce(solve->group, solve->term_partials, count);
    const double error = all.peaks[0];
    const bool is_slow = error > last_error / 3;
    const double friction_error = all.peaks[1];
    const bool softens = i >= SOFT_UPDATES && friction_error > 3 * error;
    holds = is_slow && error < LOOSE_TOLERANCE && !softens;
    has_softened |= softens;
    has_conflict |= solve->penalty == MOST_PENALTY;
    /* What the low penalty leaves of the constraints is friction's doing. */
    solve->error = has_softened && !has_conflict ? imbalance : GREATER(error, imbalance);
    solve->friction_error = has_softened ? GREATER(error, friction_error) : friction_error;
    if (!(imbalance > BALANCE_TOLERANCE || friction_error > FRICTION_TOLERANCE ||
          (error > CONSTRAINT_TOLERANCE && !holds)))
      return;
    if (softens)
      solve->penalty = SOFT_PENALTY;
    else if (is_slow && !holds && error > friction_error / 30)
      solve->penalty = LESSER(10 * solve->penalty, MOST_PENALTY);
    last_error = error;
    relaxation = i < DAMPED_UPDATES ? next_relaxation(relaxation, all) : 0.5;
    relax_friction(solve, relaxation);
  }
}

/* Sets the island's joint velocities, impulses and errors. Bodies that are wedged cannot be pushed apart:
 * if that fails, they keep their overlap. */
STAGE void solve_island(Group group, Rigid rigid, int step, Island *island) {
  RigidScratch *scratch = rigid.scratch;
  Solve solve = {group,
                 rigid,
                 step,
                 island,
                 scratch->terms + island->first_term,
                 scratch->unknowns + island->first_unknown,
                 scratch->rows + island->first_unknown,
                 scratch->term_partials + island->first_term,
                 scratch->dof_partials + island->first_unknown,
                 0,
                 0,
                 0,
                 0};
  ROLLED
  for (bool recovers = true, goes_on = true; goes_on; recovers = false) {
    const bool pushes = start_solve(&solve, recovers);
    iterate_multipliers(&solve);
    goes_on = pushes && !(solve.error < 2 * LOOSE_TOLERANCE);
  }
  GROUP_FOR (group, t, island->term_count) {
    const int term = solve.terms[t];
    const double impulse = axial_of(rigid, term)->impulse;
    if (term < 0) {
      rigid.state->joint_impulses[-1 - term] = impulse;
    } else {
      BodyContact *contact = &contacts_at(rigid, step)[term];
      contact->impulse = add_scaled(scratch->contact_terms[term].impulse, contact->at.normal, impulse);
    }
  }
  if (group.rank == 0) {
    island->error = solve.error;
    island->friction_error = solve.friction_error;
  }
}
