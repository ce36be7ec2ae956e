/* The sweep of vertex block descent (Chen et al. 2024), which lowers the incremental potential. */
#pragma once

#include "kernels/cloth/gradient.h"
#include "kernels/parallel/warp.h"

/* A contact with several vertices keeps the force that it had before the sweep, as in a Jacobi iteration. Its
 * stiffness is scaled up so that all its vertices can move at once without overshooting. */
INLINE LocalSystem add_contact(LocalSystem local, const ClothContact *contact, TrialForce trial,
                               double weight) {
  double sides = kind_of_contact(contact) >= CONTACT_VERTEX_FACE ? 2 : 1;
  Tensor bound =
      penalty_hessian(contact, contact->normal_stiffness, secant_stiffness(contact, trial.tangent_force));
  local.gradient = add_scaled(local.gradient, trial.force, -weight);
  local.hessian = tensor_add_scaled(local.hessian, bound, sides * fabs(weight));
  return local;
}

/* A vertex's system without its elements. */
INLINE LocalSystem inertia_and_contacts(Vbd vbd, int vertex) {
  VertexInputs inputs = load_vertex_inputs(vbd, vertex);
  LocalSystem local = {inputs.gradient,
                       add_grain_hessian(diagonal_tensor(splat(inputs.inertia)), vbd, vertex)};
  FOR_INPUT_ENTRIES (entry, vbd, inputs)
    if (is_single_vertex(vbd, entry)) {
      ClothContact contact = single_vertex_contact(vbd, entry);
      local = add_contact(local, &contact, contact_trial(vbd, &contact), contact.weights[0]);
    } else {
      ClothContact contact = entry_contact(vbd, entry);
      local = add_contact(local, &contact, contact.trial, entry_weight(vbd, entry));
    }
  return local;
}

INLINE Vec3 vector_of_partner(Vec3 v) { return vec3(of_partner(v.x), of_partner(v.y), of_partner(v.z)); }

/* A small cloth's vertex has a system that is the sum of two halves. So two lanes can share it, and get the
 * bits that one would. `half` is this lane's, or -1 for both. */
INLINE LocalSystem vertex_system(Vbd vbd, int vertex, int half) {
  if (!vbd.is_small)
    return add_elements(inertia_and_contacts(vbd, vertex), vbd, vertex, 0, 1);
  LocalSystem own = half < 1 ? inertia_and_contacts(vbd, vertex) : empty_system();
  LocalSystem other = empty_system();
  ROLLED
  for (int first = GREATER(half, 0); first <= (half ? 1 : 0); first++) {
    if (first > 0 && half < 0) {
      other = own;
      own = empty_system();
    }
    own = add_elements(own, vbd, vertex, first, 2);
  }
  if (half >= 0) {
    meet_partner();
    const Tensor rows = {vector_of_partner(own.hessian.x),
                         vec3(0, of_partner(own.hessian.y.y), of_partner(own.hessian.y.z)),
                         vec3(0, 0, of_partner(own.hessian.z.z))};
    other.gradient = vector_of_partner(own.gradient);
    other.hessian = rows; /* the upper triangle, which is all that tensor_inverse reads */
  }
  own.gradient = add(own.gradient, other.gradient);
  own.hessian = tensor_add_scaled(own.hessian, other.hessian, 1);
  return own;
}

/* The vertices of one colour. If they are few, two lanes share each, and whole warps take part. */
typedef struct {
  int start, count;
  int sharing; /* 1 if they do, else 0 */
} Colour;

INLINE Colour colour_at(Vbd vbd, int index) {
  const int32_t *starts = vbd.model->colour_starts + LESSER(index, vbd.model->colour_count - 1);
  const int count = starts[1] - starts[0];
  const Colour colour = {starts[0], count, HAS_PARTNERS && vbd.is_small && 2 * count <= team_size()};
  return colour;
}

INLINE int lanes_of(Colour colour) {
  return colour.sharing ? (2 * colour.count + WARP_LANES - 1) / WARP_LANES * WARP_LANES : colour.count;
}

INLINE int vertex_of_lane(Vbd vbd, Colour colour, int lane) {
  return vbd.model->by_colour[colour.start + LESSER(lane >> colour.sharing, colour.count - 1)];
}

/* Gauss-Seidel over the colours; each vertex of a colour takes one Newton step, in parallel. Each thread
 * loads its next vertex's index before it solves the present one, to hide the latency. */
STAGE void sweep_vertices(Vbd vbd) {
  update_shared_trials(vbd);
  if (vbd.model->couples_hinges)
    couple_hinges(vbd);
  Colour colour = colour_at(vbd, 0);
  int next = vertex_of_lane(vbd, colour, team_first());
  for (int index = 0; index < vbd.model->colour_count; index++) {
    const Colour after = colour_at(vbd, index + 1);
    const int lanes = lanes_of(colour);
    if (team_first() >= lanes)
      next = vertex_of_lane(vbd, after, team_first());
    TEAM_FOR (i, lanes) {
      const int vertex = next;
      next = team_next(i) < lanes ? vertex_of_lane(vbd, colour, team_next(i))
                                  : vertex_of_lane(vbd, after, team_first());
      const LocalSystem local = vertex_system(vbd, vertex, colour.sharing ? i % 2 : -1);
      if (!colour.sharing || (i % 2 == 0 && i < 2 * colour.count))
        vbd.state->positions[vertex] = subtract(vbd.state->positions[vertex],
                                                tensor_apply(tensor_inverse(local.hessian), local.gradient));
    }
    team_sync();
    colour = after;
  }
}
