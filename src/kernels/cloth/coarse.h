/* The coarse correction between VBD sweeps, which alone barely move a whole sheet. It is an inexact Newton
 * step in all the unknowns: a translation of each cloth, then preconditioned conjugate gradients (CG), then a
 * line search. */
#pragma once

#include "kernels/cloth/gradient.h"
#include "kernels/cloth/pace.h"

enum { MAX_CG_ITERATIONS = 256, MAX_LINE_SEARCH_STEPS = 24 };
enum { MAX_HELD_SEARCH_STEPS = 64 }; /* a hold sticks over a very short stretch of the line */

#define RESIDUAL_DROP 1e-4 /* of the residual norm: ends CG, since linearisation error then dominates */
#define SLOPE_DROP 0.1     /* of the initial slope: ends the line search */

/* The part of the Hessian that a vertex has without elements and contacts, and its product with `dx`. */
INLINE Tensor own_block(Vbd vbd, int vertex) {
  return add_grain_hessian(diagonal_tensor(splat(inertia_of(vbd, vertex))), vbd, vertex);
}

INLINE Vec3 own_product(Vbd vbd, int vertex, Vec3 dx) {
  return add_grain_product(scale(dx, inertia_of(vbd, vertex)), vbd, vertex, dx);
}

INLINE Vec3 contact_hessian_product(Vbd vbd, const ClothContact *contact, const Vec3 *dx) {
  bool is_open = contact->trial.normal_force < 0 && coulomb_bound(contact) == 0;
  return is_open ? splat(0) : tensor_apply(contact_hessian(contact), contact_displacement(vbd, contact, dx));
}

/* Sets `products` to H dx, and returns dx' H dx. Unless it `deforms` the cloth, dx is a translation: the
 * elements are then skipped, and need not be linearised. */
STAGE double multiply_hessian(Vbd vbd, Totals *totals, const Vec3 *dx, bool deforms) {
  const ContactList *list = current_list(vbd);
  const bool stores_all = solved_links(vbd);
  set_link_displacements(vbd, dx);
  multiply_holds(vbd, dx);
  if (deforms)
    multiply_element_hessians(vbd, dx);
  TEAM_FOR (c, stores_all || vbd.scratch->shared_count ? list->count : 0)
    if (stores_all || CONTACT_FIELD(int32_t, list, c, vertex_count) > 1) {
      ClothContact contact = contact_at(list, c);
      contact.hessian_product = contact_hessian_product(vbd, &contact, dx);
      STORE_CONTACT(list, c, &contact, hessian_product, hessian_product);
    }
  team_sync();
  if (stores_all)
    sum_link_wrenches(vbd, totals, false);
  LANE_FOR (n, unknown_count(vbd)) {
    Vec3 product;
    if (n < vbd.model->vertex_count) {
      product = own_product(vbd, n, dx[n]);
      FOR_ENTRIES (entry, vbd, n)
        if (!stores_all && is_single_vertex(vbd, *entry)) {
          ClothContact contact = single_vertex_contact(vbd, *entry);
          product = add_scaled(product, contact_hessian_product(vbd, &contact, dx), contact.weights[0]);
        } else {
          product =
              add_scaled(product, entry_contact(vbd, *entry).hessian_product, entry_weight(vbd, *entry));
        }
      product = deforms ? add_corner_products(product, vbd, n) : product;
    } else {
      const int dof = n - vbd.model->vertex_count;
      product = vec3(generalised_force(vbd, dof, dx, -1, 0) + held_force(vbd.coupling, dof), 0, 0);
    }
    vbd.scratch->products[n] = product;
    totals_add(totals, n, vec3(dot(product, dx[n]), 0, 0));
  }
  return totals_take(totals, unknown_count(vbd)).x;
}

/* The vertex's diagonal block of the Hessian, for the block-Jacobi preconditioner. */
INLINE Tensor diagonal_block(Vbd vbd, int vertex) {
  Tensor block = own_block(vbd, vertex);
  FOR_ENTRIES (entry, vbd, vertex) {
    ClothContact contact = entry_contact(vbd, *entry);
    double weight = entry_weight(vbd, *entry);
    block = tensor_add_scaled(block, contact_hessian(&contact), weight * weight);
  }
  FOR_CORNERS (corner, vbd, vertex) {
    int element = *corner / 4;
    int hinge = element - vbd.model->membrane_count;
    if (hinge >= 0) {
      block = tensor_add_square(block, vbd.scratch->hinge_gradients[hinge].corners[*corner % 4],
                                vbd.model->hinges[hinge].stiffness);
      continue;
    }
    const MembraneTangent *tangent = &vbd.scratch->membrane_tangents[element];
    const RestState *rest_state = tangent_state_of(vbd, element);
    block = add_membrane_hessian(block, rest_state, tangent->deformation, tangent->abs_stress,
                                 corner_shape_gradient(rest_state, *corner % 4));
  }
  return block;
}

/* A vertex's share of the stiffness with which its whole cloth resists a translation. */
INLINE Tensor translation_block(Vbd vbd, int vertex) {
  Tensor block = own_block(vbd, vertex);
  FOR_ENTRIES (entry, vbd, vertex) {
    ClothContact contact = entry_contact(vbd, *entry);
    double weight = entry_weight(vbd, *entry);
    if (kind_of_contact(&contact) < CONTACT_VERTEX_FACE ||
        vbd.model->vertices[contact.vertices[0]].cloth != vbd.model->vertices[contact.vertices[3]].cloth)
      block = tensor_add_scaled(block, contact_hessian(&contact), fabs(weight));
  }
  return block;
}

/* Sets the gradients, and returns the residual norm. It also leaves the upper triangle of each translation
 * block in `preconditioned` and `products`, which are free until CG starts. */
STAGE double compute_gradients(Vbd vbd, Totals *totals) {
  update_shared_trials(vbd);
  LANE_FOR (v, vbd.model->vertex_count) {
    totals_add(totals, v, vec3(compute_vertex_gradient(vbd, v), 0, 0));
    Tensor block = translation_block(vbd, v);
    vbd.scratch->preconditioned[v] = block.x;
    vbd.scratch->products[v] = vec3(block.y.y, block.y.z, block.z.z);
  }
  double norm = totals_take(totals, vbd.model->vertex_count).x;
  return solved_dofs(vbd) ? norm + compute_dof_gradients(vbd, totals) : norm;
}

INLINE Vec3 cloth_sum(Totals *totals, const Cloth *cloth, const Vec3 *values, double sign) {
  LANE_FOR (i, cloth->count)
    totals_add(totals, i, scale(values[cloth->first + i], sign));
  return totals_take(totals, cloth->count);
}

/* Starts the Newton step as the best translation of each cloth, and sets the residuals that remain. Returns
 * the vertices' part of their norm. */
STAGE double translate_cloths(Vbd vbd, Totals *totals) {
  VbdScratch *scratch = vbd.scratch;
  for (const Cloth *cloth = vbd.model->cloths; cloth < vbd.model->cloths + vbd.model->cloth_count; cloth++) {
    Vec3 force = cloth_sum(totals, cloth, scratch->gradients, -1);
    Vec3 top = cloth_sum(totals, cloth, scratch->preconditioned, 1);
    Vec3 lower = cloth_sum(totals, cloth, scratch->products, 1);
    Tensor block = {top, vec3(top.y, lower.x, lower.y), vec3(top.z, lower.y, lower.z)};
    Vec3 translation = tensor_apply(tensor_inverse(block), force);
    TEAM_FOR (i, cloth->count)
      scratch->newton_step[cloth->first + i] = translation;
  }
  TEAM_FOR (k, vbd.coupling.model->dof_count)
    scratch->newton_step[vbd.model->vertex_count + k] = splat(0);
  team_sync();
  multiply_hessian(vbd, totals, scratch->newton_step, false);
  LANE_FOR (n, unknown_count(vbd)) {
    Vec3 residual = subtract(scale(scratch->gradients[n], -1), scratch->products[n]);
    scratch->residuals[n] = residual;
    if (n < vbd.model->vertex_count)
      totals_add(totals, n, vec3(dot(residual, residual) / vbd.model->vertices[n].mass, 0, 0));
  }
  return totals_take(totals, vbd.model->vertex_count).x;
}

/* Sets the preconditioned residuals z. Returns r' z in x, and the residual norm in y. */
INLINE Vec3 precondition(Vbd vbd, Totals *totals) {
  if (solved_dofs(vbd))
    team_sync();
  precondition_held_trees(vbd);
  LANE_FOR (n, unknown_count(vbd)) {
    Vec3 residual = vbd.scratch->residuals[n];
    Vec3 preconditioned;
    double norm = 0;
    if (n < vbd.model->vertex_count) {
      preconditioned = tensor_apply(vbd.scratch->block_inverses[n], residual);
      norm = dot(residual, residual) / vbd.model->vertices[n].mass;
    } else {
      Vec3 response = precondition_dof(vbd, n - vbd.model->vertex_count);
      preconditioned = vec3(response.y, 0, 0);
      norm = response.x * residual.x;
    }
    vbd.scratch->preconditioned[n] = preconditioned;
    totals_add(totals, n, vec3(dot(residual, preconditioned), norm, 0));
  }
  return totals_take(totals, unknown_count(vbd));
}

/* Improves the Newton step until the residual norm is under `tolerance`. */
STAGE void conjugate_gradients(Vbd vbd, Totals *totals, double tolerance) {
  VbdScratch *scratch = vbd.scratch;
  linearise_elements(vbd);
  factor_held_trees(vbd);
  TEAM_FOR (v, vbd.model->vertex_count)
    scratch->block_inverses[v] = tensor_inverse(diagonal_block(vbd, v));
  team_sync();
  Vec3 sums = precondition(vbd, totals);
  double beta = 0;
  int iteration = 0;
  for (; iteration < MAX_CG_ITERATIONS && sums.y > tolerance; iteration++) {
    TEAM_FOR (n, unknown_count(vbd))
      scratch->directions[n] = iteration
                                   ? add_scaled(scratch->preconditioned[n], scratch->directions[n], beta)
                                   : scratch->preconditioned[n];
    team_sync();
    double curvature = multiply_hessian(vbd, totals, scratch->directions, true);
    if (!(curvature > 0))
      break;
    double alpha = sums.x / curvature;
    LANE_FOR (n, unknown_count(vbd)) {
      scratch->newton_step[n] = add_scaled(scratch->newton_step[n], scratch->directions[n], alpha);
      scratch->residuals[n] = add_scaled(scratch->residuals[n], scratch->products[n], -alpha);
    }
    double before = sums.x;
    sums = precondition(vbd, totals);
    beta = sums.x / before;
  }
  if (team_rank() != 0)
    return;
  vbd.state->stalls += sums.y > tolerance;
  count_work(vbd, iteration);
}

/* The slope of the potential along the Newton step. Without contacts and wrinkles, it is a cubic in the step
 * length. */
typedef struct {
  double start;      /* at length 0 */
  Vec3 coefficients; /* of the length, its square and its cube */
} LineSlope;

/* A membrane's terms of those coefficients. */
INLINE Vec3 membrane_slope(Vbd vbd, int index) {
  const Moduli moduli = rest_state_of(vbd, index)->moduli;
  Mat32 f = vbd.scratch->membrane_tangents[index].deformation;
  Mat32 df = membrane_deformation(vbd, index, vbd.scratch->newton_step);
  Sym2 strain_rate = symmetric_product(f, df);
  Sym2 strain_curvature = symmetric_product(df, df);
  Sym2 stress_rate = linear_stress(moduli, strain_rate);
  return vec3(sym2_dot(stress_rate, strain_rate) + sym2_dot(stvk_stress(vbd, index, f), strain_curvature),
              1.5 * sym2_dot(stress_rate, strain_curvature),
              0.5 * sym2_dot(linear_stress(moduli, strain_curvature), strain_curvature));
}

/* Also sets the links' displacements for the Newton step, which slope_along needs. */
STAGE LineSlope prepare_line_search(Vbd vbd, Totals *totals, bool deforms) {
  const Vec3 *dx = vbd.scratch->newton_step;
  set_link_displacements(vbd, dx);
  LANE_FOR (n, unknown_count(vbd)) {
    int dof = n - vbd.model->vertex_count;
    double inertia =
        dof < 0 ? dot(own_product(vbd, n, dx[n]), dx[n]) : generalised_force(vbd, dof, dx, 0, 0) * dx[n].x;
    totals_add(totals, n, vec3(dot(vbd.scratch->gradients[n], dx[n]), inertia, 0));
  }
  Vec3 sums = totals_take(totals, unknown_count(vbd));
  LineSlope line = {sums.x, vec3(sums.y, 0, 0)};
  if (!deforms)
    return line;
  const int membranes = vbd.model->wrinkles ? 0 : vbd.model->membrane_count;
  const int count = GREATER(membranes, vbd.model->hinge_count);
  set_hinge_changes(vbd, dx);
  LANE_FOR (i, count) {
    Vec3 term = i < membranes ? membrane_slope(vbd, i) : splat(0);
    if (i < vbd.model->hinge_count) {
      double change = hinge_angle_change(vbd, i, dx);
      term.x += hinge_moment(vbd, i, change) * change;
    }
    totals_add(totals, i, term);
  }
  line.coefficients = add(totals_take(totals, count), line.coefficients);
  return line;
}

/* How much a membrane's term of the slope has changed at the step length `alpha`. */
INLINE double membrane_slope_change(Vbd vbd, int index, double alpha) {
  const Mat32 f = membrane_deformation(vbd, index, vbd.state->positions);
  const Mat32 df = membrane_deformation(vbd, index, vbd.scratch->newton_step);
  const Mat32 moved = {add_scaled(f.u, df.u, alpha), add_scaled(f.v, df.v, alpha)};
  return sym2_dot(membrane_stress(vbd, index, moved), symmetric_product(moved, df)) -
         sym2_dot(membrane_stress(vbd, index, f), symmetric_product(f, df));
}

/* The potential's slope at the step length `alpha`, with the contacts' exact forces. */
STAGE double slope_along(Vbd vbd, Totals *totals, LineSlope line, double alpha) {
  const int membranes = vbd.model->wrinkles ? vbd.model->membrane_count : 0;
  const int count = GREATER(vbd.model->vertex_count, membranes);
  LANE_FOR (i, count) {
    double term = i < membranes ? membrane_slope_change(vbd, i, alpha) : 0;
    for (int h = i; h < solved_holds(vbd); h += count) /* Totals may have no room for a term each */
      term += hold_slope_change(vbd, &vbd.coupling.state->holds[h], alpha);
    if (i < vbd.model->vertex_count)
      FOR_OWN_CONTACTS (contact, vbd, i) {
        Vec3 displacement = contact_displacement(vbd, contact, vbd.scratch->newton_step);
        Vec3 change =
            subtract(contact->trial.force, displaced_contact_force(contact, scale(displacement, alpha)));
        term += dot(change, displacement);
      }
    totals_add(totals, i, vec3(term, 0, 0));
  }
  double smooth = line.start +
                  alpha * (line.coefficients.x + alpha * (line.coefficients.y + alpha * line.coefficients.z));
  return smooth + totals_take(totals, count).x;
}

/* Returns the step length that minimises the potential: it doubles until the slope's root is bracketed, and
 * then takes safeguarded secant steps. */
INLINE double line_search(Vbd vbd, Totals *totals, LineSlope line) {
  double bracket[2] = {0, 0};
  double slopes[2] = {line.start, 0}; /* at the bracket's two ends */
  double alpha = 1;
  const int most = solved_holds(vbd) ? (int)MAX_HELD_SEARCH_STEPS : (int)MAX_LINE_SEARCH_STEPS;
  for (int step = 0; step < most && line.start < 0; step++) {
    double slope = slope_along(vbd, totals, line, alpha);
    if (fabs(slope) <= -SLOPE_DROP * line.start)
      return alpha;
    int side = !(slope < 0);
    bracket[side] = alpha;
    slopes[side] = slope;
    double secant = slopes[0] / (slopes[0] - slopes[1]);
    alpha = bracket[1] == 0
                ? 2 * alpha
                : bracket[0] + (bracket[1] - bracket[0]) * (secant > 0.2 ? LESSER(secant, 0.8) : 0.2);
  }
  return bracket[0];
}

/* Needs compute_elastic_gradients at the present positions. `tolerance` bounds the residual norm. Returns the
 * share of the Newton step that it took. */
INLINE double coarse_correction(Vbd vbd, Totals *totals, double tolerance) {
  double norm = compute_gradients(vbd, totals);
  double cg_tolerance = GREATER(tolerance / 10, RESIDUAL_DROP * norm);
  bool deforms = translate_cloths(vbd, totals) > cg_tolerance || solved_dofs(vbd);
  if (deforms)
    conjugate_gradients(vbd, totals, cg_tolerance);
  double alpha = line_search(vbd, totals, prepare_line_search(vbd, totals, deforms));
  TEAM_FOR (n, unknown_count(vbd))
    vbd.state->positions[n] = add_scaled(vbd.state->positions[n], vbd.scratch->newton_step[n], alpha);
  team_sync();
  return alpha;
}
