/* The model, state and scratch of all a world's cloth, which vertex block descent (VBD) steps in double
 * precision. step.h has the algorithm, and docs/cloth.md the method. Units are those of
 * coupling/coupling.h. */
#pragma once

#include "kernels/cloth/contacts.h"
#include "kernels/coupling/cloth_surface.h"
#include "kernels/parallel/peak.h"
#include "kernels/parallel/totals.h"

typedef struct {
  int32_t first, count; /* of its vertices */
  double radius, friction, drag;
  double damping_share; /* stiffness-proportional damping: the share of its last strain that an element rests
                           at */
  Vec3 velocity;        /* at t = 0 */
  bool self_contact;
} Cloth;

typedef struct {
  PAIRED double mass;
  int32_t cloth;
  int32_t first_corner; /* in VbdModel.corners: its membranes' corners, then its hinges' */
  int32_t membrane_count, corner_count;
  double search_radius; /* how far it may move before collisions are searched again */
} ClothVertex;

/* A symmetric 2 x 2 tensor in a membrane's plane. */
typedef struct {
  double xx, yy, xy;
} Sym2;

/* An orthotropic material's moduli, along its warp (x) and its weft (y). */
typedef struct {
  double xx, yy;
  double cross; /* the stress along either for a strain along the other */
  double shear;
} Moduli;

/* A membrane's rest shape and material. The membranes of a sheet share a few of these. */
typedef struct {
  PAIRED Moduli moduli;         /* times the rest area */
  double shape_gradients[3][2]; /* of each corner's linear shape function, along the warp and the weft */
} RestState;

/* How a triangle gives way under compression; see stress.h. Both are times its rest area. */
typedef struct {
  PAIRED double stress; /* at which it buckles; infinite if it does not */
  double modulus;       /* from there on */
  bool is_woven;
} Buckling;

/* An element that resists stretch: a triangle, or a boundary strip. A strip has two corners, and stands for
 * the half cell beyond a sheet's outermost vertices. */
typedef struct {
  PAIRED int32_t corners[3];
  uint32_t owns : 8; /* as in MeshTriangle */
  uint32_t rest_state : 24;
} Membrane;

/* A dihedral bending element. */
typedef struct {
  PAIRED int32_t corners[4]; /* the two ends of the axis, then the two wing tips */
  double stiffness, rest;    /* per radian; the rest angle */
} Hinge;

/* In a mesh, a hinge's moment also depends on the angles of the other hinges of its two triangles. Its
 * Hinge.stiffness is then an upper bound, the sum of the magnitudes of these. */
typedef struct {
  PAIRED int32_t others[4];
  double stiffnesses[4], own;
} HingeRow;

/* A 3 x 2 matrix, by columns: a membrane's deformation gradient F, a change of it, or F times a stress. */
typedef struct {
  Vec3 u, v;
} Mat32;

/* What a membrane's Hessian needs, at the present positions. */
typedef struct {
  Mat32 deformation;
  Sym2 abs_stress; /* see absolute_stress */
} MembraneTangent;

/* The gradient of a hinge's angle. */
typedef struct {
  PAIRED Vec3 corners[4];
} HingeGradient;

/* Of the elastic force on a vertex; see lag.h. */
typedef struct {
  PAIRED Vec3 mean;
  Vec3 change; /* of that mean, in the last step */
} ForceTrend;

/* In a substep; see forces.h. The fourth word makes it one load or store. */
typedef struct {
  alignas(16) float at[4];
} VertexForce;

/* A contact during substeps; see springs.h. What an open one needs comes first. */
typedef struct {
  PAIRED int32_t vertices[4];
  double weights[4];
  Vec3 normal, velocity; /* of its plane */
  double overlap;        /* negative while it is open */
  double soft_overlap;
  int32_t vertex_count; /* 1 for a stop */
  bool is_loaded;
  Vec3 force; /* of a stop */
  double stiffness, friction;
  union {
    Vec3 shear;        /* the force of its tangential spring */
    Vec3 acceleration; /* of a stop's plane */
  };
  Vec3 impulse;
  double jump;         /* how far its plane lay from the last step's */
  double slack;        /* what the step leaves of that: an overlap that bears no load */
  double yielded;      /* the overlap that has become slack in this step */
  double most_parting; /* from its plane: the speed beyond which it yields */
} ClothSpring;

typedef struct {
  Bounds box;
  int32_t cloth, body; /* body -1 is the world */
  double from, until;  /* steps */
} Pin;

typedef struct {
  Vec3 point;  /* in the frame of the pin's body */
  int32_t pin; /* 1 + the pin that holds the vertex, or 0 */
} Attachment;

typedef struct {
  Vec3 centroid, momentum, angular_momentum;
  Peak below[3], above[3]; /* the cloth's extent from its centroid */
  Peak stretch;            /* the largest strain of an edge */
  double mass, kinetic_energy, residual;
  int32_t crossings; /* through cloth, since the previous sample */
} ClothSample;

/* Idle between steps; checking during the collision search that verifies a step's final paths. */
typedef enum { CLOTH_IDLE, CLOTH_SOLVING, CLOTH_CHECKING } ClothStage;

/* The first collision search of a step resets the contacts' counters. A late one freezes the planes of loaded
 * contacts, so that the solver can converge. A verifying one lists nothing: it counts the hits of the
 * unverified vertices. */
typedef enum { FIRST_SEARCH, FURTHER_SEARCH, LATE_SEARCH, VERIFYING_SEARCH } SearchKind;

enum { TRIANGLES_IN_A_LEAF = 4 };

/* What the phases of a search for self-collisions queue; see self_collision.h. */
enum { NEIGHBOUR_BATCH = 16 };
typedef struct {
  int32_t own, count, others[NEIGHBOUR_BATCH]; /* triangles whose boxes overlap its own */
} NeighbourBatch;

typedef struct {
  alignas(8) int32_t first;
  uint32_t second : 28, test : 4;
} PairTest;

/* One of a vertex's entries in a contact list, while they are sorted. */
typedef struct {
  PAIRED uint64_t key;
  int32_t entry, vertex;
} KeyedEntry;

/* A world's vertex count. On a GPU, one warp steps a small cloth, and a huge one takes as many
 * multiprocessors as are free. */
enum { SMALL_CLOTH = 100, HUGE_CLOTH = 2000 };

// clang-format off
#define VBD_MODEL(ARRAY) \
  ARRAY(Cloth, cloths, vbd.model->cloth_count) \
  ARRAY(ClothVertex, vertices, vbd.model->vertex_count) \
  ARRAY(Vec3, rest_positions, vbd.model->vertex_count) \
  ARRAY(Membrane, membranes, vbd.model->membrane_count) /* the triangles, then the boundary strips */ \
  ARRAY(RestState, rest_states, vbd.model->rest_state_count) \
  ARRAY(Hinge, hinges, vbd.model->hinge_count) \
  ARRAY(HingeRow, hinge_rows, vbd.model->couples_hinges * vbd.model->hinge_count) \
  ARRAY(Buckling, bucklings, vbd.model->wrinkles * vbd.model->membrane_count) \
  ARRAY(Pin, pins, vbd.model->pin_count) \
  /* vertex-to-element adjacency: 4 * element + corner, with the hinges numbered after the membranes */ \
  ARRAY(int32_t, corners, vbd.model->corner_count) \
  /* the graph colouring: no two vertices of a colour share an element */ \
  ARRAY(int32_t, by_colour, vbd.model->vertex_count) \
  ARRAY(int32_t, colour_starts, vbd.model->cloth_count ? vbd.model->colour_count + 1 : 0)

#define VBD_STATE(VALUE, ARRAY, PAIR) \
  ARRAY(Vec3, positions, unknown_capacity(vbd), "fabric.positions") /* the present iterate */ \
  /* the positions at the start of the step */ \
  ARRAY(Vec3, starts, vbd.model->vertex_count, "fabric.starts") \
  ARRAY(Vec3, velocities, vbd.model->vertex_count, "fabric.velocities") \
  ARRAY(Vec3, accelerations, vbd.model->vertex_count, "fabric.accelerations") \
  ARRAY(ForceTrend, trends, vbd.model->vertex_count, "fabric.trends") \
  /* the positions at a search that found no cloth near other cloth */ \
  ARRAY(Vec3, clear_positions, vbd.model->vertex_count, "fabric.cleared") \
  ARRAY(Attachment, attachments, vbd.model->vertex_count, "fabric.holds") \
  /* in substeps: each element's strain or angle, smoothed over a step */ \
  ARRAY(Sym2, lagged_strains, if_substeps(vbd, vbd.model->membrane_count), "fabric.lagged_strains") \
  ARRAY(double, lagged_angles, if_substeps(vbd, vbd.model->hinge_count), "fabric.lagged_angles") \
  PAIR(ContactList, lists, VBD_CONTACT_LIST, "fabric.lists") /* a search fills the other one */ \
  /* (sample, cloth) */ \
  ARRAY(ClothSample, samples, (size_t)vbd.coupling.model->sample_count * vbd.model->cloth_count, \
        "fabric.samples") \
  VALUE(double, imbalance, "fabric.imbalance") /* the running mean of the rms residual; see pace.h */ \
  /* the running mean of the energy that a step loses, and the recent peak of the kinetic energy; see swings.h */ \
  VALUE(double, swing_loss, "fabric.swing_loss") \
  VALUE(double, swing_energy, "fabric.swing_energy") \
  VALUE(int32_t, list, "fabric.list") /* which list is current */ \
  VALUE(int32_t, contact_capacity, "fabric.contact_capacity") \
  /* the ClothStage and the sweep at which a step resumes, after it has waited for the host */ \
  VALUE(int32_t, stage, "fabric.stage") \
  VALUE(int32_t, sweep, "fabric.sweep") \
  VALUE(int32_t, stalls, "fabric.stalls") /* how often CG has run out of iterations in this step */ \
  VALUE(int32_t, substeps, "fabric.substeps") /* in a step; 0 while the steps are implicit */ \
  VALUE(double, overdraft, "fabric.overdraft") /* see method.h */ \
  VALUE(double, work, "fabric.work") /* since it last paused for that; see pace.h */ \
  VALUE(bool, has_clear_positions, "fabric.is_clear") /* whether clear_positions is valid */

#define VBD_SCRATCH(ARRAY) \
  /* where each vertex would end without elasticity and contact */ \
  ARRAY(Vec3, inertial_positions, vbd.model->vertex_count) \
  ARRAY(Vec3, elastic_gradients, vbd.model->vertex_count) /* of the membranes' and hinges' energy */ \
  ARRAY(Vec3, searched_positions, vbd.model->vertex_count) /* at the last collision search */ \
  ARRAY(int32_t, crossings, vbd.model->vertex_count) /* through cloth, found by that search */ \
  ARRAY(Vec3, gradients, unknown_capacity(vbd)) /* of the incremental potential */ \
  ARRAY(GrainSpring, grain_springs, vbd.model->meets_grains * vbd.model->vertex_count) \
  /* with damping: the strain and the angle at which each element rests in this step */ \
  ARRAY(Sym2, damping_strains, vbd.model->is_damped * vbd.model->membrane_count) \
  ARRAY(double, damping_angles, vbd.model->is_damped * vbd.model->hinge_count) \
  /* with coupled hinges: their angles or the changes of those, and see couple_hinges */ \
  ARRAY(double, hinge_angles, vbd.model->couples_hinges * vbd.model->hinge_count) \
  ARRAY(double, hinge_shifts, vbd.model->couples_hinges * vbd.model->hinge_count) \
  /* the BVH's boxes, numbered as in geometry/bvh.h, then each triangle's box */ \
  ARRAY(Bounds, boxes, 2 * vbd.model->leaf_count + vbd.model->triangle_count) \
  ARRAY(TreeWalk, walks, vbd.model->triangle_count) \
  ARRAY(NeighbourBatch, neighbours, vbd.model->triangle_count) \
  ARRAY(PairTest, pair_tests, 2 * test_capacity(vbd)) /* vertex-face, then edge-edge */ \
  ARRAY(KeyedEntry, keyed_entries, 4 * (size_t)vbd.state->contact_capacity) \
  /* for substeps */ \
  ARRAY(Vec3, substep_velocities, if_substeps(vbd, vbd.model->vertex_count)) \
  /* (3, membrane) the lagged ones, until the step is accepted */ \
  ARRAY(double, running_strains, if_substeps(vbd, 3 * vbd.model->membrane_count)) \
  ARRAY(double, running_angles, if_substeps(vbd, vbd.model->hinge_count)) \
  ARRAY(double, spring_mobilities, if_substeps(vbd, vbd.model->vertex_count)) \
  ARRAY(ClothSpring, springs, if_substeps(vbd, vbd.state->contact_capacity)) \
  /* (4, element) */ \
  ARRAY(VertexForce, corner_forces, if_substeps(vbd, 4 * (vbd.model->membrane_count + vbd.model->hinge_count))) \
  /* of the springs that are no stops, in the order of the list's entries; (contact, 4) its places there */ \
  ARRAY(VertexForce, entry_forces, 4 * (size_t)if_substeps(vbd, vbd.state->contact_capacity)) \
  ARRAY(int32_t, entry_places, 4 * (size_t)if_substeps(vbd, vbd.state->contact_capacity)) \
  ARRAY(int32_t, stop_counts, if_substeps(vbd, vbd.model->vertex_count)) /* its first entries are stops */ \
  ARRAY(bool, unverified, if_substeps(vbd, vbd.model->vertex_count)) \
  ARRAY(uint32_t, props, if_substeps(vbd, 2 * vbd.model->vertex_count)) /* see jam.h */ \
  /* for a league's Totals */ \
  ARRAY(Vec3, totals, vbd.model->vertex_count > SMALL_CLOTH ? TOTAL_LANES + most_terms(vbd) : 0) \
  /* The rest is for the conjugate gradients of coarse.h. */ \
  ARRAY(Vec3, newton_step, unknown_capacity(vbd)) \
  ARRAY(Vec3, directions, unknown_capacity(vbd)) \
  ARRAY(Vec3, residuals, unknown_capacity(vbd)) \
  ARRAY(Vec3, preconditioned, unknown_capacity(vbd)) \
  ARRAY(Vec3, products, unknown_capacity(vbd)) \
  ARRAY(Tensor, block_inverses, vbd.model->vertex_count) /* of the Hessian's diagonal blocks */ \
  ARRAY(MembraneTangent, membrane_tangents, vbd.model->membrane_count) \
  ARRAY(RestState, wrinkled_states, vbd.model->wrinkles * vbd.model->membrane_count) /* see wrinkled_state */ \
  ARRAY(HingeGradient, hinge_gradients, vbd.model->hinge_count) \
  /* (element, 4) each element's Hessian times the vector being multiplied */ \
  ARRAY(Vec3, corner_products, 4 * (vbd.model->membrane_count + vbd.model->hinge_count))
// clang-format on

typedef struct {
  VBD_MODEL(DECLARE_MODEL_ARRAY)
  int32_t cloth_count, vertex_count, triangle_count, membrane_count, hinge_count, pin_count;
  int32_t rest_state_count, corner_count, colour_count, leaf_count;
  int32_t first_matter, first_point; /* the coupling's numbers for the first cloth and vertex */
  int32_t sweeps;                    /* per step; 0 to sweep until the residual is under the tolerance */
  int32_t rest_substeps; /* how many a step needs in the rest shape; 0 if the cloth may take none */
  bool has_barrier, is_damped, couples_hinges, wrinkles, meets_grains, follows_swings;
  double stiffness;      /* of the contact law */
  double mass;           /* of all the cloth */
  double weight;         /* per unit mass: the acceleration that residuals are compared with */
  double tolerance;      /* of the rms residual, as a share of that acceleration */
  double residual_limit; /* in the same measure: the most for its running mean */
  double memory_weight;  /* of a step in that mean */
  double least_radius;   /* of all the cloths */
} VbdModel;

typedef struct {
  VBD_STATE(DECLARE_VALUE, DECLARE_ARRAY, DECLARE_PAIR)
} VbdState;

typedef struct {
  VBD_SCRATCH(DECLARE_ARRAY)
  /* Of the last collision search: */
  int32_t search; /* a SearchKind */
  int32_t contacts_wanted, entries_allocated, batch_count, test_counts[2];
  int32_t near_pairs;       /* of cloth and cloth, within the contact margin */
  int32_t hits;             /* pairs that CCD stopped */
  int32_t unverified_pairs; /* near, but without a contact. With either, the final paths need a check. */
  int32_t shared_count;     /* contacts that have several vertices */
} VbdScratch;

typedef struct {
  const VbdModel *model;
  VbdState *state;
  VbdScratch *scratch;
  Coupling coupling;
  bool is_small; /* a constant of the pass, so that the others leave out its code */
} Vbd;

/* The unknowns are the vertices, then the links' DOFs. A DOF uses only the x of its Vec3. */
INLINE int unknown_capacity(Vbd vbd) {
  return vbd.model->cloth_count ? vbd.model->vertex_count + vbd.coupling.model->dof_count : 0;
}

INLINE int test_capacity(Vbd vbd) { return 4 * vbd.model->triangle_count; }

INLINE int if_substeps(Vbd vbd, int count) { return vbd.model->rest_substeps ? count : 0; }

/* The steps by which `velocities` lag behind `starts`. */
INLINE double velocity_lag(int substeps) { return 0.5 / GREATER(substeps, 1); }

INLINE int most_terms(Vbd vbd) {
  return GREATER(unknown_capacity(vbd), GREATER(vbd.model->membrane_count, vbd.model->hinge_count));
}

/* Enlarges the contact lists, if the last search found them too small. */
INLINE void grow_contact_lists(Vbd vbd) {
  int wanted = vbd.scratch->contacts_wanted;
  if (wanted > vbd.state->contact_capacity)
    vbd.state->contact_capacity = wanted + wanted / 2;
}

INLINE const Cloth *cloth_of(Vbd vbd, int vertex) {
  return &vbd.model->cloths[vbd.model->vertices[vertex].cloth];
}

INLINE const ContactList *current_list(Vbd vbd) { return &vbd.state->lists[vbd.state->list]; }

INLINE ClothContact entry_contact(Vbd vbd, int entry) { return contact_at(current_list(vbd), entry >> 2); }

INLINE double entry_weight(Vbd vbd, int entry) {
  return *(const double *)contact_bytes(current_list(vbd), entry >> 2,
                                        offsetof(ClothContact, weights) + sizeof(double) * (entry & 3));
}

/* Whether the entry's contact involves no other vertex. */
INLINE bool is_single_vertex(Vbd vbd, int entry) {
  return !vbd.scratch->shared_count ||
         (entry % 4 == 0 && CONTACT_FIELD(int32_t, current_list(vbd), entry >> 2, vertex_count) == 1);
}

/* entry_contact for a single-vertex contact. The constant count lets the compiler drop the loops over
 * vertices. */
INLINE ClothContact single_vertex_contact(Vbd vbd, int entry) {
  ClothContact contact = entry_contact(vbd, entry);
  contact.vertex_count = 1;
  return contact;
}

#define FOR_ENTRIES_WHILE(condition, entry, vbd, vertex)                                           \
  for (const int32_t *entry = current_list(vbd)->entries + current_list(vbd)->spans[vertex].first, \
                     *entry##_end = entry + current_list(vbd)->spans[vertex].count;                \
       entry < entry##_end && (condition); entry++)

#define FOR_ENTRIES(entry, vbd, vertex) FOR_ENTRIES_WHILE (true, entry, vbd, vertex)

/* Visits a copy of each contact whose first vertex this is, so that sums over contacts have a fixed order.
 * The condition and the body can read the list entry as `*entry`. */
#define FOR_CONTACTS_WHILE(condition, contact, vbd, vertex)          \
  FOR_ENTRIES_WHILE (condition, entry, vbd, vertex)                  \
    for (bool contact##_is_due = *entry % 4 == 0; contact##_is_due;) \
      for (ClothContact contact[1] = {entry_contact(vbd, *entry)}; contact##_is_due; contact##_is_due = false)

#define FOR_OWN_CONTACTS(contact, vbd, vertex) FOR_CONTACTS_WHILE (true, contact, vbd, vertex)

/* Without those with cloth, which come last, and of which a vertex in a fold has hundreds. */
#define FOR_BODY_CONTACTS(contact, vbd, vertex)                                                              \
  FOR_CONTACTS_WHILE (kind_of_key(entry_key(current_list(vbd), *entry)) < CONTACT_VERTEX_FACE, contact, vbd, \
                      vertex)

/* The residual norm of an rms residual of so many weights. */
INLINE double residual_norm_of(Vbd vbd, double weights) {
  return vbd.model->mass * (weights * vbd.model->weight) * (weights * vbd.model->weight);
}

/* Scales the inertia. The first step lets forces act for half as long, which makes a steady acceleration
 * exact. */
INLINE double inertia_factor(Vbd vbd) { return vbd.coupling.state->step == 0 ? 2 : 1; }
