/* The rigid solver's model and state. Fixed and driven bodies follow waypoints. Links move in joint (reduced)
 * coordinates, in double precision. All poses are kept in the coupling, where MPM and cloth read them. */
#pragma once

#include "kernels/coupling/coupling.h"
#include "kernels/parallel/skyline.h"

/* A driven body moves at constant velocity from each waypoint to the next. */
typedef struct {
  double time;
  Pose pose;
  Vec3 velocity, spin;
} Waypoint;

/* A body's range of waypoints. A fixed body or a link has one. */
typedef struct {
  int32_t first, count;
  bool is_unbounded; /* the body has a plane */
  bool is_base;      /* it is driven, and carries links */
} Drive;

/* A signal is linear between its knots, and constant before the first and after the last. */
typedef struct {
  double time, value;
} Knot;

typedef struct {
  int32_t first, count; /* of its knots */
} Signal;

/* What connects a link to its parent, and what drives it. */
typedef struct {
  int32_t kind;      /* a JointKind */
  int32_t parent;    /* a body, or -1 for the world */
  int32_t base;      /* the fixed or driven body that its chain stands on, or -1 */
  Pose rest;         /* the link's pose at joint position 0, in the parent's frame */
  Vec3 axis, anchor; /* in the parent's frame */
  double reach;      /* how far its links' surfaces move for a unit of joint position, roughly */
  double limits[2], friction;
  int32_t actuator; /* the constraint of its servo or motor, or -1 */
  Signal command;   /* a servo's target or a motor's speed */
  double stiffness, servo_damping, max_force;
  int32_t leader; /* the link that it mimics */
  double ratio, offset;
  Signal effort;                            /* on the joint */
  Signal force[3], torque[3];               /* on the link's centre, in the world's axes */
  int32_t first_constraint, end_constraint; /* of its whole tree; only its first link has these */
  double heft;                              /* that tree's mass, with a part for its inertia */
} Joint;

typedef enum { SERVO, MOTOR, LOWER_LIMIT, UPPER_LIMIT, JOINT_FRICTION, MIMIC } JointConstraintKind;

typedef struct {
  int32_t kind, link;
} JointConstraint;

typedef struct {
  Vec3 centre;          /* of mass, in the world's frame */
  Twist base_velocity;  /* from a driven base: its twist at zero joint velocities */
  Twist velocity, bias; /* bias is its acceleration at zero joint accelerations */
  Wrench load;          /* of all but joints and other bodies, in this step */
  Wrench bias_force;
  Wrench late_bias; /* the impulse by which that force fell short in the last step */
  Wrench momentum;  /* at the end of the last step; kept only on a driven base */
  Vec3 spin_lead;   /* how far a lone free body's spin in this step has turned since the step's start */
  double base_work; /* that a driven base did on it in this step */
  bool is_stalled;  /* its motor presses on a limit */
} LinkState;

/* A place where two bodies touch, or may within the step. */
typedef struct {
  Vec3 point;  /* midway between their surfaces */
  Vec3 normal; /* toward the first body */
  double gap;
} ContactPoint;

typedef struct {
  ContactPoint at;
  Vec3 impulse; /* on the first body */
  Vec3 travel;  /* of its point, in the last step; zero if it is new or has jumped */
} BodyContact;

enum { MAX_CONTACT_POINTS = 16 }; /* of two bodies */

/* Two bodies that the broad phase found near each other. The first is a link. */
typedef struct {
  int32_t bodies[2];
  int32_t first_probe, probe_count;
  int32_t first, count; /* of the contacts that make their manifold */
  int32_t next[2];      /* 1 + the next pair with contacts of each body, or 0 */
  double margin, drift; /* of the manifold's search, and how far the bodies may have moved since */
} BodyPair;

/* A thread's share of the narrow phase: some features of one part, against another part. */
typedef struct {
  int32_t pair;
  int16_t own, target;
  int32_t slice;        /* of a primitive's features; for a mesh, a box of its BVH, or 0 for its core */
  int32_t first, count; /* of the points that it found in this step */
} Probe;

typedef struct {
  int32_t pair_count, probe_count;
  double clearance; /* a lower bound on the gaps that no probe covers */
} NearLists;

/* The entries of RigidModel.pairings. Any other is 1 + the pair's place among the recorded ones. */
enum { NEVER_TOUCH = -1, UNRECORDED = 0 };

typedef struct {
  double effort; /* the impulse of its actuator since the previous sample */
  double work;   /* of its drive or its actuator, so far */
  Vec3 impulse;  /* from other bodies since the previous sample */
} BodyTally;

typedef struct {
  Motion motion;
  BodyTally tally;
} BodySample;

/* Trees that contacts join, and that are solved together. Its unknowns are their DOFs. */
typedef struct {
  int32_t first_unknown, unknown_count;
  int32_t first_term, term_count;
  double error;          /* the largest that its solve left in a balance or a constraint, relative */
  double friction_error; /* the same, in Coulomb's law */
} Island;

typedef struct {
  int32_t root, dof; /* its tree's first link, and its number in that tree */
} Unknown;

/* A constraint along one direction, with an augmented Lagrangian; see constraints.h. */
typedef struct {
  double error, change; /* its velocity less its target, and the rate of that along the search direction */
  double mobility;      /* velocity per impulse; 0 if it takes no part */
  double multiplier, impulse, stiffness;
} AxialTerm;

typedef struct {
  AxialTerm normal;
  int32_t pair;
  Vec3 slip, change, multiplier, impulse; /* as in `normal`, along the surface */
  double mobility, stiffness;
  double bound, shortfall; /* on the friction, and how far that was from Coulomb's */
  bool slips;
} ContactTerm;

typedef struct {
  AxialTerm axial;
  int32_t dofs[2]; /* its velocity is the first's less `ratio` times the second's */
  double ratio, target, lower, upper;
  double compliance; /* velocity per impulse; only a servo has any */
} JointTerm;

/* What the passes note of a link or a body within a step. */
typedef struct {
  int32_t first_pair, first_probe; /* of a link, in the broad phase */
  int32_t place;                   /* of a root link: 1 + its tree's first unknown, or 0 */
  double residual;                 /* of a root link: of its bias forces */
  bool defers_cloth;               /* of a root link: whether the cloth's load waits for add_deferred_loads */
} LinkNote;

typedef struct {
  int32_t head; /* 1 + its first pair with contacts, or 0 */
} BodyNote;

#define RIGID_BODIES rigid.coupling.model->body_count
#define RIGID_LINKS rigid.coupling.model->link_count
#define RIGID_DOFS rigid.coupling.model->dof_count
#define RIGID_TERMS (rigid.model->contact_capacity + rigid.model->constraint_count)

// clang-format off
#define RIGID_MODEL(ARRAY) \
  ARRAY(Drive, drives, RIGID_BODIES) \
  ARRAY(Waypoint, waypoints, rigid.model->waypoint_count) \
  ARRAY(Joint, joints, RIGID_LINKS) \
  ARRAY(JointConstraint, constraints, rigid.model->constraint_count) \
  ARRAY(Knot, knots, rigid.model->knot_count) \
  /* (link, body) two links have their entry in the first one's row */ \
  ARRAY(int32_t, pairings, RIGID_LINKS * RIGID_BODIES)

#define RIGID_STATE(VALUE, ARRAY, PAIR) \
  ARRAY(LinkState, link_states, RIGID_LINKS, "links") \
  ARRAY(double, joint_velocities, RIGID_DOFS, "joint_velocities") \
  ARRAY(double, joint_impulses, rigid.model->constraint_count, "joint_impulses") \
  ARRAY(BodyPair, pairs, rigid.model->pair_capacity, "near_pairs") \
  ARRAY(Probe, probes, rigid.model->probe_capacity, "body_probes") \
  /* (2, ...) at even and at odd steps, in no order but within a pair */ \
  ARRAY(BodyContact, contacts, 2 * rigid.model->contact_capacity, "body_contacts") \
  VALUE(NearLists, near, "near_lists") \
  VALUE(double, residual, "body_residual")   /* the largest so far */ \
  VALUE(double, friction_error, "friction_error") /* its running mean */ \
  ARRAY(BodyTally, tallies, RIGID_BODIES, "body_tallies") \
  /* the part of the open sample's load of matter whose work has been counted */ \
  ARRAY(Wrench, counted_loads, RIGID_BODIES, "counted_loads") \
  /* (sample, body) */ \
  ARRAY(BodySample, body_samples, (size_t)rigid.coupling.model->sample_count * RIGID_BODIES, "body_samples") \
  /* (sample, recorded pair, 2) on each body of the pair */ \
  ARRAY(ContactSample, pair_samples, (size_t)rigid.coupling.model->sample_count * rigid.model->record_count * 2, \
        "pair_samples")

#define RIGID_SCRATCH(ARRAY) \
  ARRAY(double, masses, RIGID_DOFS * rigid.coupling.model->max_tree_dofs) /* as inverse_masses */ \
  /* joint velocities: at a step's start and middle, without the constraints, and a search direction */ \
  ARRAY(double, start_velocities, RIGID_DOFS) \
  ARRAY(double, midpoint_velocities, RIGID_DOFS) \
  ARRAY(double, free_velocities, RIGID_DOFS) \
  ARRAY(double, directions, RIGID_DOFS) \
  ARRAY(LinkNote, link_notes, RIGID_LINKS) \
  ARRAY(BodyNote, body_notes, RIGID_LINKS ? RIGID_BODIES : 0) \
  ARRAY(BodyPair, old_pairs, rigid.model->pair_capacity) \
  ARRAY(ContactPoint, points, rigid.model->point_capacity) \
  ARRAY(Island, islands, RIGID_LINKS) \
  ARRAY(Unknown, unknowns, RIGID_DOFS) \
  ARRAY(SkylineRow, rows, RIGID_DOFS) \
  ARRAY(double, entries, rigid.model->entry_capacity) \
  ARRAY(ContactTerm, contact_terms, rigid.model->contact_capacity) \
  ARRAY(JointTerm, joint_terms, rigid.model->constraint_count) \
  /* island by island: a contact's number, or -1 less a joint constraint's */ \
  ARRAY(int32_t, terms, RIGID_TERMS) \
  ARRAY(Partial, term_partials, RIGID_TERMS) \
  ARRAY(Partial, dof_partials, RIGID_DOFS)
// clang-format on

typedef struct {
  RIGID_MODEL(DECLARE_MODEL_ARRAY)
  int32_t waypoint_count, knot_count, constraint_count, record_count;
  int32_t pair_capacity, probe_capacity, point_capacity, contact_capacity, entry_capacity;
  int32_t tree_count;
  double residual_limit; /* a larger one fails the world */
} RigidModel;

typedef struct {
  RIGID_STATE(DECLARE_VALUE, DECLARE_ARRAY, DECLARE_PAIR)
} RigidState;

typedef struct {
  RIGID_SCRATCH(DECLARE_ARRAY)
  int32_t point_count, contact_count, island_count; /* of this step */
  uint64_t fastest,
      travel; /* the bits of two speeds of surfaces: in this step, unconstrained, and in the last */
} RigidScratch;

typedef struct {
  const RigidModel *model;
  RigidState *state;
  RigidScratch *scratch;
  Coupling coupling;
} Rigid;

#define SKIN 1e-3 /* voxels; see narrow_phase.h */

INLINE BodyContact *contacts_at(Rigid rigid, int step) {
  return rigid.state->contacts + (step & 1 ? rigid.model->contact_capacity : 0);
}

INLINE int link_of(Rigid rigid, const BodyPair *pair, int side) {
  return rigid.coupling.model->bodies[pair->bodies[side]].link;
}

/* Loops over the pairs in which a body has contacts. */
#define FOR_PAIRS_OF(pair, rigid, body)                                                        \
  for (const BodyPair *pair = pair_after(rigid, (rigid).scratch->body_notes[body].head); pair; \
       (pair) = pair_after(rigid, (pair)->next[(pair)->bodies[1] == (body)]))

INLINE const BodyPair *pair_after(Rigid rigid, int next) {
  return next ? &rigid.state->pairs[next - 1] : NULL;
}
