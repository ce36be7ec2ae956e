/* All the cloth of one world, in the world's own units and in double precision. */
#pragma once

#include "kernels/body.h"
#include "kernels/cloth/contacts.h"
#include "kernels/mesh.h"
#include "kernels/peak.h"

typedef struct {
  int32_t first, count; /* of its vertices */
  double radius, friction, drag;
  double lag;    /* damping, as the share of its last strain that an element rests at */
  Vec3 velocity; /* at t = 0 */
  bool self_contact;
} Cloth;

typedef struct {
  PAIRED double mass;
  int32_t cloth;
  int32_t first_corner; /* in Fabric.corners, where those of its patches come before those of its hinges */
  int32_t patch_count, corner_count;
  double leeway; /* how far it may move before its contacts are searched again */
} ClothVertex;

/* A symmetric tensor in a patch's plane. */
typedef struct {
  double xx, yy, xy;
} Planar;

/* The shape and the stuff of a patch. Those of a sheet share a few. */
typedef struct {
  PAIRED double shear;
  double lame;                /* these are the moduli, times its area */
  double per_rest[3];         /* the inverse of its two edges at rest: xx, xy, yy; a hem has only the first */
  PAIRED double slopes[3][2]; /* the gradient of each corner's shape function */
} Pattern;

/* A triangle that resists stretch, or a hem: the half cell beyond a sheet's edge, which has two corners. */
typedef struct {
  PAIRED int32_t corners[3];
  uint32_t owns : 8; /* as a MeshTriangle's */
  uint32_t pattern : 24;
} Patch;

typedef struct {
  PAIRED int32_t corners[4];      /* the axis, and then the two wings */
  double stiffness, rest, memory; /* the last two are angles, and add up to where it rests in this step */
} Hinge;

/* The images of a patch's rest axes, or their change. */
typedef struct {
  Vec3 u, v;
} Axes;

/* An element's derivatives at the present positions. */
typedef struct {
  Axes axes;
  Planar tension; /* its stress, made positive */
} PatchSlopes;

typedef struct {
  PAIRED Vec3 corners[4];
} HingeSlopes;

typedef struct {
  Bounds box;
  int32_t cloth, body; /* -1 is the world */
  double from, until;  /* steps */
} Pin;

typedef struct {
  Vec3 point;  /* in the frame of the pin's body */
  int32_t pin; /* 1 + the pin that holds the vertex */
} Hold;

/* What the cloth does to a mover. */
typedef struct {
  Twist load;     /* in the last step; the movers take it again, and the solver adds the difference */
  Twist searched; /* how far the solver had moved it at the last search */
  Twist moved;    /* scratch, as are the next */
  Twist wrench;
  double ratio; /* of its contacts' stiffness to its mass */
} MoverShare;

typedef struct {
  Vec3 centroid, momentum, angular_momentum;
  Peak below[3], above[3]; /* the centroid */
  Peak stretch;
  double mass, kinetic_energy, residual;
  int32_t crossings; /* since the previous sample */
} ClothSample;

typedef enum { CLOTH_AT_REST, CLOTH_SOLVING, CLOTH_CHECKING } ClothStage;

/* A step's first search finds what the last step left. A late one keeps the planes of loaded contacts. */
typedef enum { FIRST_SEARCH, FURTHER_SEARCH, LATE_SEARCH } Search;

enum { TRIANGLES_IN_A_LEAF = 4 };

/* Vertices. On a GPU, a small fabric is one warp's, and a huge one has a multiprocessor to itself. */
enum { SMALL_FABRIC = 200, HUGE_FABRIC = 2000 };

typedef struct {
  /* The model */
  Cloth *cloths;          /* (cloth_count) */
  ClothVertex *vertices;  /* (vertex_count) */
  Vec3 *rests;            /* (vertex_count) */
  Patch *patches;         /* (patch_count) the triangles, and then the hems */
  Pattern *patterns;      /* (pattern_count) */
  Hinge *hinges;          /* (hinge_count) */
  Pin *pins;              /* (pin_count) */
  int32_t *corners;       /* (corner_count) 4 element + corner, where the hinges count on from the patches */
  int32_t *by_colour;     /* (vertex_count) no two of a colour share an element */
  int32_t *colour_starts; /* (colour_count + 1) */
  int32_t cloth_count, vertex_count, triangle_count, patch_count, hinge_count, pin_count;
  int32_t pattern_count, corner_count, colour_count, leaf_count;
  int32_t sweeps; /* 0 to go on until the residual is under the tolerance */
  bool has_barrier, is_damped;
  double stiffness, mass;
  double weight, tolerance; /* the first is of a unit of mass */

  /* The state. There is an unknown for each vertex, and then in the x of a vector for each rate of the
   * movers. */
  Vec3 *starts, *velocities, *accelerations; /* (vertex_count) at the start of the step */
  Vec3 *targets;               /* (vertex_count) where each would end without elasticity and contact */
  Vec3 *elastic;               /* (vertex_count) the gradient of its elements */
  Vec3 *searched;              /* (vertex_count) where it was when the contacts were searched, */
  Vec3 *cleared;               /* and when no two pieces of cloth were found near each other */
  Hold *holds;                 /* (vertex_count) */
  int32_t *crossings;          /* (vertex_count) through cloth, by the last search */
  Vec3 *positions, *gradients; /* (unknowns) */
  Vec3 *moves, *directions, *residuals, *products, *eased; /* (unknowns) the coarse correction's */
  Tensor *inverses;          /* (vertex_count) of each one's own block of the Hessian */
  Planar *memories;          /* (patch_count, if is_damped) the strain at which each rests in this step */
  PatchSlopes *patch_slopes; /* (patch_count) */
  HingeSlopes *hinge_slopes; /* (hinge_count) */
  Vec3 *pulls;        /* (patch_count + hinge_count, 4) each element's share of a product with the Hessian */
  Bounds *boxes;      /* (2 leaf_count + triangle_count) a tree as a Mesh's, and then the triangles' */
  MoverShare *shares; /* (mover_count) */
  ContactList lists[2]; /* a search builds one from the other */
  int32_t list, contact_capacity, contacts_wanted, entries_taken;
  int32_t near_pairs, doubts; /* of the last search: pairs of cloth; and what must be looked at again */
  int32_t shared_count;       /* of the contacts that have several vertices */
  int32_t search;             /* the Search under way */
  bool is_clear;              /* whether `cleared` holds */
  int32_t stage, sweep;       /* where a step that waits for room goes on */

  ClothSample *samples; /* (sample_count, cloth_count) */
} Fabric;

INLINE const Cloth *cloth_of(const Fabric *fabric, int vertex) {
  return &fabric->cloths[fabric->vertices[vertex].cloth];
}

INLINE const ContactList *current_list(const Fabric *fabric) { return &fabric->lists[fabric->list]; }

INLINE ClothContact entry_contact(const Fabric *fabric, int entry) {
  return contact_at(current_list(fabric), entry >> 2);
}

INLINE double entry_weight(const Fabric *fabric, int entry) {
  return *(const double *)contact_bytes(current_list(fabric), entry >> 2,
                                        offsetof(ClothContact, weights) + sizeof(double) * (entry & 3));
}

/* Whether the contact has no other vertex. */
INLINE bool is_alone(const Fabric *fabric, int entry) {
  return !fabric->shared_count ||
         (entry % 4 == 0 && CONTACT_FIELD(int32_t, current_list(fabric), entry >> 2, vertex_count) == 1);
}

/* The same as entry_contact for such a one, but the compiler knows. */
INLINE ClothContact lone_contact(const Fabric *fabric, int entry) {
  ClothContact contact = entry_contact(fabric, entry);
  contact.vertex_count = 1;
  return contact;
}

#define FOR_ENTRIES(entry, fabric, vertex)                                                               \
  for (const int32_t *entry = current_list(fabric)->entries + current_list(fabric)->spans[vertex].first, \
                     *entry##_end = entry + current_list(fabric)->spans[vertex].count;                   \
       entry < entry##_end; entry++)

/* Each contact belongs to its first vertex, so that sums over contacts have a fixed order. It is a copy. */
#define FOR_OWN_CONTACTS(contact, fabric, vertex)                                       \
  FOR_ENTRIES (entry, fabric, vertex)                                                   \
    for (bool contact##_is_due = *entry % 4 == 0; contact##_is_due;)                    \
      for (ClothContact contact[1] = {entry_contact(fabric, *entry)}; contact##_is_due; \
           contact##_is_due = false)
