/* The elastic energies: St Venant-Kirchhoff (StVK) membranes for stretch, and springs on dihedral angles for
 * bending. Their Hessians are kept positive semidefinite: a membrane's takes its stress as tension, and a
 * hinge's is Gauss-Newton. */
#pragma once

#include "kernels/cloth/stress.h"
#include "kernels/parallel/team.h"

INLINE const RestState *rest_state_of(Vbd vbd, int index) {
  return &vbd.model->rest_states[vbd.model->membranes[index].rest_state];
}

/* What the Hessian takes for it. Needs linearise_elements. */
INLINE const RestState *tangent_state_of(Vbd vbd, int index) {
  return vbd.model->wrinkles ? &vbd.scratch->wrinkled_states[index] : rest_state_of(vbd, index);
}

/* The deformation gradient at these positions, in a state's axes. It is linear, so displacements give its
 * change. */
INLINE Mat32 deformation_in(const RestState *state, Membrane membrane, const Vec3 *points) {
  const double(*gradients)[2] = state->shape_gradients;
  Vec3 origin = points[membrane.corners[0]];
  Vec3 first = subtract(points[membrane.corners[1]], origin);
  Vec3 second = subtract(points[membrane.corners[2]], origin);
  Mat32 f = {add_scaled(scale(first, gradients[1][0]), second, gradients[2][0]),
             add_scaled(scale(first, gradients[1][1]), second, gradients[2][1])};
  return f;
}

INLINE Mat32 membrane_deformation(Vbd vbd, int index, const Vec3 *points) {
  return deformation_in(rest_state_of(vbd, index), vbd.model->membranes[index], points);
}

/* The symmetric part of a^T b. */
INLINE Sym2 symmetric_product(Mat32 a, Mat32 b) {
  return sym2(dot(a.u, b.u), dot(a.v, b.v), (dot(a.u, b.v) + dot(a.v, b.u)) / 2);
}

INLINE Sym2 green_strain(Mat32 f) {
  return sym2((dot(f.u, f.u) - 1) / 2, (dot(f.v, f.v) - 1) / 2, dot(f.u, f.v) / 2);
}

/* The second Piola-Kirchhoff stress times the rest area, with damping but without wrinkles. */
INLINE Sym2 stvk_stress(Vbd vbd, int index, Mat32 f) {
  Sym2 strain = green_strain(f);
  if (vbd.model->is_damped) {
    Sym2 rest = vbd.scratch->damping_strains[index];
    strain = sym2(strain.xx - rest.xx, strain.yy - rest.yy, strain.xy - rest.xy);
  }
  return linear_stress(rest_state_of(vbd, index)->moduli, strain);
}

/* What a membrane's wrinkles leave of its linear stress. */
INLINE Sym2 relieved_stress(Vbd vbd, int index, Sym2 linear) {
  return vbd.model->wrinkles && may_buckle(&vbd.model->bucklings[index], linear)
             ? wrinkled_stress(&rest_state_of(vbd, index)->moduli, &vbd.model->bucklings[index], linear)
             : linear;
}

INLINE Sym2 membrane_stress(Vbd vbd, int index, Mat32 f) {
  return relieved_stress(vbd, index, stvk_stress(vbd, index, f));
}

INLINE Mat32 mat32_times(Mat32 m, Sym2 p) {
  Mat32 result = {add_scaled(scale(m.u, p.xx), m.v, p.xy), add_scaled(scale(m.u, p.xy), m.v, p.yy)};
  return result;
}

INLINE Vec3 corner_shape_gradient(const RestState *rest_state, int corner) {
  return vec3(rest_state->shape_gradients[corner][0], rest_state->shape_gradients[corner][1], 0);
}

INLINE Vec3 mat32_apply(Mat32 m, Vec3 v) { return add_scaled(scale(m.u, v.x), m.v, v.y); }

/* Adds one corner's diagonal block of the Hessian. */
INLINE Tensor add_membrane_hessian(Tensor block, const RestState *rest_state, Mat32 f, Sym2 abs_stress,
                                   Vec3 shape_gradient) {
  Sym2 square = sym2(shape_gradient.x * shape_gradient.x, shape_gradient.y * shape_gradient.y,
                     shape_gradient.x * shape_gradient.y);
  const Moduli m = rest_state->moduli;
  const double mixed = m.cross + m.shear;
  block = tensor_add_square(block, f.u, fma(m.xx - mixed, square.xx, m.shear * square.yy));
  block = tensor_add_square(block, f.v, fma(m.yy - mixed, square.yy, m.shear * square.xx));
  block = tensor_add_square(block, mat32_apply(f, shape_gradient), mixed);
  return tensor_add_identity(block, sym2_dot(abs_stress, square));
}

/* Returns the dihedral angle less the rest angle, within ±π, and sets the angle's gradient. */
INLINE double hinge_angle(const Hinge *hinge, const Vec3 *points, HingeGradient *gradients) {
  Vec3 origin = points[hinge->corners[0]];
  Vec3 axis = subtract(points[hinge->corners[1]], origin);
  Vec3 wings[2] = {subtract(points[hinge->corners[2]], origin), subtract(points[hinge->corners[3]], origin)};
  Vec3 normals[2] = {cross(axis, wings[0]), cross(wings[1], axis)};
  double squared = dot(axis, axis) + 1e-60;
  double span = sqrt(squared);
  gradients->corners[0] = gradients->corners[1] = splat(0);
  UNROLL
  for (int w = 0; w < 2; w++) {
    Vec3 gradient = scale(normals[w], span / (dot(normals[w], normals[w]) + 1e-12 * squared * squared));
    double share = dot(wings[w], axis) / squared;
    gradients->corners[2 + w] = gradient;
    gradients->corners[0] = add_scaled(gradients->corners[0], gradient, share - 1);
    gradients->corners[1] = add_scaled(gradients->corners[1], gradient, -share);
  }
  double angle =
      arctangent(dot(cross(normals[1], normals[0]), axis), span * dot(normals[0], normals[1])) - hinge->rest;
  return angle > PI ? angle - 2 * PI : angle < -PI ? angle + 2 * PI : angle;
}

/* The angle that a hinge's spring acts on, with damping. */
INLINE double hinge_strain(Vbd vbd, int index, HingeGradient *gradients) {
  return hinge_angle(&vbd.model->hinges[index], vbd.state->positions, gradients) -
         (vbd.model->is_damped ? vbd.scratch->damping_angles[index] : 0);
}

/* For its own `angle`, and if hinges are coupled, the others' hinge_angles. */
INLINE double hinge_moment(Vbd vbd, int index, double angle) {
  if (!vbd.model->couples_hinges)
    return vbd.model->hinges[index].stiffness * angle;
  const HingeRow *row = &vbd.model->hinge_rows[index];
  double moment = row->own * angle;
  UNROLL
  for (int i = 0; i < 4; i++)
    moment = fma(row->stiffnesses[i], vbd.scratch->hinge_angles[row->others[i]], moment);
  return moment;
}

/* Shifts the rest angle of each coupled hinge, so that its spring alone gives its whole moment at the present
 * positions. The springs' energy then bounds the true energy from above, so a sweep needs nothing else. */
STAGE void couple_hinges(Vbd vbd) {
  TEAM_FOR (h, vbd.model->hinge_count) {
    HingeGradient unused;
    vbd.scratch->hinge_angles[h] = hinge_strain(vbd, h, &unused);
  }
  team_sync();
  TEAM_FOR (h, vbd.model->hinge_count) {
    const double angle = vbd.scratch->hinge_angles[h];
    vbd.scratch->hinge_shifts[h] = angle - hinge_moment(vbd, h, angle) / vbd.model->hinges[h].stiffness;
  }
  team_sync();
}

/* To first order in the displacements `dx`. */
INLINE double hinge_angle_change(Vbd vbd, int index, const Vec3 *dx) {
  double change = 0;
  UNROLL
  for (int c = 0; c < 4; c++)
    change += dot(vbd.scratch->hinge_gradients[index].corners[c], dx[vbd.model->hinges[index].corners[c]]);
  return change;
}

/* Lets hinge_moment give the change of a moment for the displacements `dx`. */
INLINE void set_hinge_changes(Vbd vbd, const Vec3 *dx) {
  if (!vbd.model->couples_hinges)
    return;
  TEAM_FOR (h, vbd.model->hinge_count)
    vbd.scratch->hinge_angles[h] = hinge_angle_change(vbd, h, dx);
  team_sync();
}

/* Stores what the elements' Hessians need, at the present positions. */
STAGE void linearise_elements(Vbd vbd) {
  TEAM_FOR (m, vbd.model->membrane_count) {
    Mat32 f = membrane_deformation(vbd, m, vbd.state->positions);
    Sym2 stress = stvk_stress(vbd, m, f);
    if (vbd.model->wrinkles) {
      RestState *state = &vbd.scratch->wrinkled_states[m];
      *state = *rest_state_of(vbd, m);
      stress = wrinkled_state(state, &vbd.model->bucklings[m], stress);
      f = deformation_in(state, vbd.model->membranes[m], vbd.state->positions);
    }
    MembraneTangent tangent = {f, absolute_stress(stress)};
    vbd.scratch->membrane_tangents[m] = tangent;
  }
  TEAM_FOR (h, vbd.model->hinge_count) {
    HingeGradient gradients;
    hinge_angle(&vbd.model->hinges[h], vbd.state->positions, &gradients);
    vbd.scratch->hinge_gradients[h] = gradients;
  }
  team_sync();
}

INLINE void set_hinge_products(Vbd vbd, int index, const HingeGradient *gradients, double moment) {
  UNROLL
  for (int c = 0; c < 4; c++)
    vbd.scratch->corner_products[4 * (vbd.model->membrane_count + index) + c] =
        scale(gradients->corners[c], moment);
}

/* Sets corner_products to each element's Hessian times `dx`. Needs linearise_elements. */
INLINE void multiply_element_hessians(Vbd vbd, const Vec3 *dx) {
  TEAM_FOR (m, vbd.model->membrane_count) {
    RestState rest_state = *tangent_state_of(vbd, m);
    MembraneTangent tangent = vbd.scratch->membrane_tangents[m];
    Mat32 df = deformation_in(&rest_state, vbd.model->membranes[m], dx);
    Mat32 material = mat32_times(
        tangent.deformation, linear_stress(rest_state.moduli, symmetric_product(tangent.deformation, df)));
    Mat32 geometric = mat32_times(df, tangent.abs_stress);
    Mat32 sum = {add(material.u, geometric.u), add(material.v, geometric.v)};
    UNROLL
    for (int c = 0; c < 3; c++)
      vbd.scratch->corner_products[4 * m + c] = mat32_apply(sum, corner_shape_gradient(&rest_state, c));
  }
  set_hinge_changes(vbd, dx);
  TEAM_FOR (h, vbd.model->hinge_count) {
    double moment = hinge_moment(
        vbd, h, vbd.model->couples_hinges ? vbd.scratch->hinge_angles[h] : hinge_angle_change(vbd, h, dx));
    set_hinge_products(vbd, h, &vbd.scratch->hinge_gradients[h], moment);
  }
}

#define FOR_CORNERS(corner, vbd, vertex)                                                          \
  for (const int32_t *corner = (vbd).model->corners + (vbd).model->vertices[vertex].first_corner, \
                     *corner##_end = corner + (vbd).model->vertices[vertex].corner_count;         \
       corner < corner##_end; corner++)

INLINE Vec3 add_corner_products(Vec3 sum, Vbd vbd, int vertex) {
  FOR_CORNERS (corner, vbd, vertex)
    sum = add(sum, vbd.scratch->corner_products[*corner]);
  return sum;
}

/* One vertex's Newton system: its gradient, and an upper bound on its diagonal block of the Hessian. */
typedef struct {
  Vec3 gradient;
  Tensor hessian;
} LocalSystem;

INLINE LocalSystem empty_system(void) {
  const LocalSystem zero = {splat(0), diagonal_tensor(splat(0))};
  return zero;
}

INLINE LocalSystem add_membrane(LocalSystem local, Vbd vbd, int membrane, int corner) {
  Mat32 f = membrane_deformation(vbd, membrane, vbd.state->positions);
  Sym2 stress = membrane_stress(vbd, membrane, f);
  Vec3 shape_gradient = corner_shape_gradient(rest_state_of(vbd, membrane), corner);
  Sym2 bound = sym2(fabs(stress.xx) + fabs(stress.xy), fabs(stress.yy) + fabs(stress.xy), 0);
  local.gradient = add(local.gradient, mat32_apply(mat32_times(f, stress), shape_gradient));
  local.hessian = add_membrane_hessian(local.hessian, rest_state_of(vbd, membrane), f, bound, shape_gradient);
  return local;
}

INLINE LocalSystem add_hinge(LocalSystem local, Vbd vbd, int index, int corner) {
  const Hinge *hinge = &vbd.model->hinges[index];
  HingeGradient gradients;
  double angle = hinge_strain(vbd, index, &gradients) -
                 (vbd.model->couples_hinges ? vbd.scratch->hinge_shifts[index] : 0);
  Vec3 gradient = gradients.corners[0];
  UNROLL
  for (int c = 1; c < 4; c++) /* a variable index would spill the array from registers */
    gradient = c == corner ? gradients.corners[c] : gradient;
  local.gradient = add_scaled(local.gradient, gradient, hinge->stiffness * angle);
  local.hessian = tensor_add_square(local.hessian, gradient, hinge->stiffness);
  return local;
}

/* Adds every `stride`th of the vertex's membranes and hinges, from the `first` of each. */
INLINE LocalSystem add_elements(LocalSystem local, Vbd vbd, int vertex, int first, int stride) {
  ClothVertex own = vbd.model->vertices[vertex];
  const uint32_t *corners = (const uint32_t *)vbd.model->corners + own.first_corner;
  UNROLL_BY_2
  for (int i = first; i < own.membrane_count; i += stride)
    local = add_membrane(local, vbd, (int)(corners[i] / 4), (int)(corners[i] % 4));
  ROLLED
  for (int i = own.membrane_count + first; i < own.corner_count; i += stride)
    local = add_hinge(local, vbd, (int)(corners[i] / 4) - vbd.model->membrane_count, (int)(corners[i] % 4));
  return local;
}

/* Each vertex finds its own, since corner_products would not stay in the cache of a GPU that is full of
 * worlds. */
STAGE void compute_elastic_gradients(Vbd vbd) {
  if (vbd.model->couples_hinges)
    couple_hinges(vbd);
  TEAM_FOR (v, vbd.model->vertex_count)
    vbd.scratch->elastic_gradients[v] = add_elements(empty_system(), vbd, v, 0, 1).gradient;
  team_sync();
}

/* Damping pulls each element toward its strain at the start of the step, by shifting its rest strain. */
STAGE void set_damping_strains(Vbd vbd) {
  TEAM_FOR (m, vbd.model->membrane_count) {
    double damping_share = cloth_of(vbd, vbd.model->membranes[m].corners[0])->damping_share;
    Sym2 strain = green_strain(membrane_deformation(vbd, m, vbd.state->starts));
    vbd.scratch->damping_strains[m] =
        sym2(damping_share * strain.xx, damping_share * strain.yy, damping_share * strain.xy);
  }
  TEAM_FOR (h, vbd.model->hinge_count) {
    const Hinge *hinge = &vbd.model->hinges[h];
    double damping_share = cloth_of(vbd, hinge->corners[0])->damping_share;
    HingeGradient unused;
    if (damping_share > 0)
      vbd.scratch->damping_angles[h] = damping_share * hinge_angle(hinge, vbd.state->starts, &unused);
  }
  team_sync();
}
