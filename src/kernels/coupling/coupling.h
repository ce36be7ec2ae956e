/* All that the solvers of a world share: its clock, its health, and what passes between them. The rigid
 * solver publishes colliders, Jacobians, inverse mass matrices and constraints. MPM and cloth read those, and
 * hand back wrenches. No solver includes another's headers.
 *
 * Units are the world's own: length in voxels from the grid's lower corner, time in steps, mass in its
 * heaviest grain, and angles in radians. "Matter" is the fills and then the cloths; its points are the grains
 * and then the vertices. */
#pragma once

#include "base/fields.h"
#include "kernels/coupling/verdict.h"
#include "kernels/geometry/shape.h"
#include "kernels/geometry/spatial.h"
#include "kernels/parallel/peak.h"

/* One collision shape of a body or a region. */
typedef struct {
  Shape shape;
  Pose pose;     /* in its body's frame */
  int32_t body;  /* -1 for a region that stands still */
  int32_t piece; /* the first part of the shape that it is one of, as an open box is of five */
  float core;    /* half a thin wall's thickness (0 for a cone or a mesh); infinite for any other part */
  bool is_still; /* its body is neither a link nor driven */
  Vec3 middle;   /* the centre of its bounding sphere, in its own frame */
  double radius;
} Part;

typedef struct {
  double radius; /* of a sphere about its position that bounds all that can touch matter */
  float friction;
  float adhesion; /* a stress, as in a grain of the nominal volume */
  int32_t first_part, part_count;
  int32_t link;       /* -1 if it is fixed or driven */
  double from, until; /* it touches nothing outside these steps */
} Body;

/* A body that forces move. A free body is a link with six degrees of freedom (DOFs). A ball joint gives
 * three, a fixed joint none, and any other one. Links that joints or mimics connect make a kinematic tree. A
 * tree's links are adjacent, parents first, and so are their DOFs. */
typedef struct {
  int32_t body;
  int32_t first_dof, dof_count; /* of its whole tree */
  int32_t own_dof, own_count;   /* its own DOFs, counted from first_dof */
  int32_t root, end;            /* its tree's first link, and one past the last */
  double mass;
  Vec3 centre;    /* of mass, in its own frame */
  Tensor inertia; /* about the centre, in its own frame */
  double damping; /* of its joint */
} Link;

enum { MAX_LINKS = 256, MAX_TREE_DOFS = 64 };

typedef struct {
  Pose pose;
  Vec3 velocity, spin; /* during the step that ended at this pose */
  double joint;        /* a link's joint position */
} Motion;

/* The coupling between the cloth and one link. Wrenches and twists are at the link's centre. */
typedef struct {
  Wrench last_load; /* on the link in the last step; the rigid solver predicts the next step with it */
  Twist searched_displacement; /* at the last collision search */
  Twist displacement;          /* from the predicted pose, by the cloth's solver */
  Wrench wrench;               /* on the cloth, at the present iterate */
  double stiffness_ratio;      /* its contacts' stiffness over its mass */
} ClothReaction;

/* An impulse or a motion of a hold: along its axis, and along a contact's surface. */
typedef struct {
  double axial;
  Vec3 shear;
} HoldVector;

/* A constraint of the links' predicted step, which the cloth's correction must obey too: a contact between
 * bodies, a limit, an actuator, a joint's friction or a mimic. */
typedef struct {
  int32_t is_contact;
  int32_t island;         /* the first hold of those that act on the same links */
  int32_t sides[2];       /* a contact's links, or -1; or else two DOFs */
  double ratio;           /* a joint's motion is its first DOF's less this times its second's */
  Vec3 normal, levers[2]; /* toward the first link; and from each link's centre */
  double reach;           /* how far surfaces move for a unit of its motion, roughly */
  double mass, heft;      /* its effective mass, and the mass of its island */
  double lower, upper;    /* bounds on the axial impulse */
  double compliance, friction;
  /* In the predicted step: */
  HoldVector predicted;   /* its impulse */
  double predicted_bound; /* on the friction */
  double error, room;     /* its velocity less its target; and the part of that which is a distance */
  Vec3 slip;
  /* In the cloth's solve; see cloth/holds.h. */
  HoldVector multiplier, trial, resistance;
  double bound, penalty;
} Hold;

typedef struct {
  int32_t first, count;   /* of the holds of the link's island */
  double cloth_stiffness; /* of the cloth's loaded contacts with it */
} HeldLink;

/* A cloth, one of its triangles and one of its vertices, as grains meet them. See cloth_surface.h. */
typedef struct {
  Vec3 origin; /* torques are about this */
  double radius;
  float friction;
} ClothSkin;

typedef struct {
  alignas(16) int32_t corners[3];
  int32_t cloth;
} ClothFace;

typedef struct {
  alignas(16) Vec3 position;
  Vec3 velocity;
} ClothPoint;

/* The grains' springs on a vertex, in fixed point: a force, and the upper triangle of a stiffness. */
enum { LOAD_SUMS = 9 };
typedef struct {
  int64_t sums[LOAD_SUMS];
} GrainLoad;

/* What one fill, cloth or body did to a collider. */
typedef struct {
  Vec3 impulse, angular_impulse; /* these and the next three: since the previous sample */
  double normal_impulse, depth;
  int32_t crossed;
  int32_t count, inside; /* contacts, and points past the depth limit, at the sample's time */
} ContactSample;

/* A grain or a vertex in an output frame. */
typedef struct {
  Vec3 position;
  float velocity[3];
  float pressure, shear_stress, plastic_strain;
  int32_t sample; /* 1 + the sample at which the grain was last seen */
} FramePoint;

/* What a world waits for. It steps only while it waits for nothing. */
enum {
  NEEDS_REMAP = 1,
  NEEDS_SAMPLE = 2,
  NEEDS_ROOM = 4,  /* the host must enlarge its arrays */
  FRAME_READY = 8, /* the host must collect its frame */
  FINISHED = 16,
  PAUSED = 32,             /* until the host lets it go on */
  NEEDS_SHORTER_STEP = 64, /* the host must halve its step, or double it */
  NEEDS_LONGER_STEP = 128,
  NEEDS_SERVICE = NEEDS_ROOM | FRAME_READY | NEEDS_SHORTER_STEP | NEEDS_LONGER_STEP,
  WAITS_FOR_HOST = NEEDS_SERVICE | FINISHED | PAUSED
};

// clang-format off
#define COUPLING_MODEL(ARRAY) \
  ARRAY(Body, bodies, coupling.model->body_count) \
  ARRAY(Part, parts, all_parts(coupling)) /* the bodies', and then the regions' */ \
  ARRAY(Link, links, coupling.model->link_count) \
  ARRAY(ClothSkin, skins, coupling.model->skin_count) \
  ARRAY(ClothFace, faces, coupling.model->face_count)

#define COUPLING_STATE(VALUE, ARRAY, PAIR) \
  /* (2, ...) at even and at odd steps */ \
  ARRAY(Motion, motions, 2 * coupling.model->body_count, "motions") \
  ARRAY(Frame, part_frames, 2 * all_parts(coupling), "part_frames") \
  /* (link, 2, DOF) see jacobian_of and response_of */ \
  ARRAY(Twist, jacobians, 2 * coupling.model->link_count * coupling.model->max_tree_dofs, "jacobians") \
  /* (DOF, DOF of its tree) each tree's inverse mass matrix */ \
  ARRAY(double, inverse_masses, coupling.model->dof_count * coupling.model->max_tree_dofs, "inverses") \
  ARRAY(ClothReaction, cloth_reactions, coupling.model->corrects_links * coupling.model->link_count, \
        "fabric.shares") \
  ARRAY(Hold, holds, coupling.model->hold_capacity, "link_holds") \
  ARRAY(HeldLink, held_links, coupling.model->corrects_links * coupling.model->link_count, "held_links") \
  ARRAY(int32_t, hold_count, coupling.model->hold_capacity ? 1 : 0, "link_hold_count") \
  ARRAY(ClothPoint, cloth_points, coupling.model->skin_vertex_count, "cloth_points") \
  ARRAY(Bounds, face_boxes, 2 * coupling.model->face_leaf_count + coupling.model->face_count, "face_boxes") \
  /* (sample, collider, matter) */ \
  ARRAY(ContactSample, contact_samples, (size_t)coupling.model->sample_count * contact_pairs(coupling), \
        "contact_samples") \
  VALUE(int32_t, needs, "needs") \
  VALUE(int32_t, step, "step")              /* negative while the world settles */ \
  VALUE(int32_t, halvings, "halvings")      /* of the planned step; see each solver's pace.h */ \
  VALUE(int32_t, easy_steps, "easy_steps")  /* of the cloth's solver, in a row; see cloth/pace.h */ \
  VALUE(int32_t, held_steps, "held_steps")  /* before the links allow a longer step; see rigid/pace.h */ \
  VALUE(Peak, cloth_travel, "cloth_travel") /* of the fastest of cloth_points */ \
  VALUE(int64_t, steps_taken, "steps_taken") /* of whatever length */ \
  VALUE(int32_t, sample, "sample")          /* how many have been taken */ \
  VALUE(uint64_t, divergence, "divergence") /* a Fault that stops the world */ \
  VALUE(Failure, failure, "failure") \
  VALUE(int64_t, digest, "digest")

#define COUPLING_SCRATCH(ARRAY) \
  /* from the grains in this step, about the body's position */ \
  ARRAY(Wrench, grain_wrenches, coupling.model->link_count) \
  /* from the cloth: corrections to this step's joint velocities */ \
  ARRAY(double, corrections, coupling.model->corrects_links * coupling.model->dof_count) \
  /* as inverse_masses; see held_row */ \
  ARRAY(double, held_factors, \
        coupling.model->corrects_links * coupling.model->dof_count * coupling.model->max_tree_dofs) \
  ARRAY(GrainLoad, grain_loads, coupling.model->skin_vertex_count) \
  /* how far the cloth's step has taken each vertex from where its velocity would have */ \
  ARRAY(Vec3, cloth_departures, coupling.model->skin_vertex_count) \
  ARRAY(FramePoint, frame, has_frames(coupling) * coupling.model->point_count)
// clang-format on

typedef struct {
  COUPLING_MODEL(DECLARE_MODEL_ARRAY)
  int32_t body_count, part_count, region_part_count;
  int32_t link_count, dof_count, max_tree_dofs, hold_capacity;
  int32_t skin_count, skin_vertex_count, face_count, face_leaf_count; /* of cloth, if there are grains too */
  int32_t matter_count, point_count;
  int32_t sample_count, steps_per_sample, samples_per_frame; /* samples_per_frame is 0 without frames */
  int32_t settle_steps;                                      /* taken before step 0 */
  int32_t most_halvings;
  float gravity[3], gravity_size;
  int32_t periods[3]; /* of the grid, or 0 along an axis that does not wrap round */
  bool is_periodic;
  bool has_meshes;     /* among all the parts */
  bool corrects_links; /* whether the links' step is only a prediction, which the cloth corrects */
  bool measures_beds;  /* whether the host needs the first frame, to measure the settled beds' surface */
  double depth_limit;  /* a deeper penetration fails the world */
} CouplingModel;

typedef struct {
  COUPLING_STATE(DECLARE_VALUE, DECLARE_ARRAY, DECLARE_PAIR)
} CouplingState;

typedef struct {
  COUPLING_SCRATCH(DECLARE_ARRAY)
  bool pauses;         /* whether the world is to wait after its next sample; the host sets it */
  bool pauses_settled; /* the same, a step before t = 0 */
} CouplingScratch;

/* A view of a solver's data: all that a function may see. It is passed by value, and costs nothing once
 * inlined. */
typedef struct {
  const CouplingModel *model;
  CouplingState *state;
  CouplingScratch *scratch;
} Coupling;

INLINE int all_parts(Coupling coupling) {
  return coupling.model->part_count + coupling.model->region_part_count;
}

/* The bodies, and then the cloths if grains can meet them. */
INLINE int collider_count(const CouplingModel *model) { return model->body_count + model->skin_count; }

INLINE int contact_pairs(Coupling coupling) {
  return collider_count(coupling.model) * coupling.model->matter_count;
}

INLINE bool has_frames(Coupling coupling) {
  return coupling.model->samples_per_frame || coupling.model->measures_beds;
}

/* What every solver needs before it asks for twice the step. */
INLINE bool step_can_double(const CouplingState *clock) {
  return clock->halvings > 0 && clock->step % 2 == 0 && !clock->held_steps;
}
