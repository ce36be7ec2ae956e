/* Cloth contacts, and the list that stores them as an array of structs of arrays (AoSoA). */
#pragma once

#include "base/fields.h"
#include "base/geometry.h"

/* Aligns a struct of which each GPU thread reads its own, so that one load fetches two doubles. */
#define PAIRED alignas(16)

/* A loop of at most four turns. A GPU unrolls it, so the arrays that it indexes can stay in registers. */
#ifdef __CUDA_ARCH__
#define FOR_FEW(c, first, end) \
  UNROLL                       \
  for (int c = (first), c##_end = (end); c < 4 && c < c##_end; c++)
#else
#define FOR_FEW(c, first, end) for (int c = (first), c##_end = (end); c < c##_end; c++)
#endif

#define CLOTH_TOUCH 1.001 /* of its thickness: cloth this near a body counts as touching it */

/* The cloth's primitive, then what it touches. The order matters: cloth against cloth comes last. */
typedef enum {
  CONTACT_PIN,
  CONTACT_VERTEX_PART,
  CONTACT_EDGE_PART,       /* the surface of a primitive shape */
  CONTACT_FACE_PART_POINT, /* a corner, an apex, a point of a rim, or a round end */
  CONTACT_EDGE_PART_EDGE,  /* a sharp edge of a mesh */
  CONTACT_VERTEX_FACE,
  CONTACT_EDGE_EDGE
} ClothContactKind;

/* The multipliers plus the penalty forces at some positions, before and after projection on the friction
 * cone. */
typedef struct {
  double normal_force; /* negative if the contact opens */
  Vec3 tangent_force;
  Vec3 force; /* the total, projected */
} TrialForce;

/* Two primitives that touch, or may before the next collision search. Their slip (relative displacement) is
 * the weighted sum of the vertices, less the anchor, less what the solver has displaced the body by. */
typedef struct {
  PAIRED uint64_t key; /* see contact_key */
  int32_t vertices[4], vertex_count;
  int32_t body;        /* -1 for cloth against cloth, and for a pin fixed to the world */
  Vec3 normal, anchor; /* a pin's normal is zero */
  double friction;

  /* The Lagrange multipliers, and the penalty terms that follow from them. See contact_law.h. */
  double normal_force;
  Vec3 tangent_force;
  double tangent_stiffness, normal_stiffness;
  double preload; /* the trial normal force at zero slip */

  double weights[4]; /* barycentric; negative on the second piece of cloth */
  double gap;        /* distance less thickness, at zero slip */
  double thickness;  /* the distance at which the force starts */
  int32_t ccd_hits;  /* searches of this step in which CCD stopped the pair */
  bool crossed;      /* whether the cloth has tunnelled through the part */
  bool is_squeezed;
  bool is_updated;      /* whether the multipliers have been updated in this step */
  TrialForce trial;     /* at the present positions */
  Vec3 hessian_product; /* its Hessian times the vector being multiplied */
} ClothContact;

/* 16 bytes of a contact. A block keeps the same piece of eight contacts side by side, so GPU threads read
 * whole cache lines, and only those of the fields that they use. */
typedef struct {
  PAIRED uint64_t words[2];
} ContactPiece;

enum { CONTACT_PIECES = sizeof(ClothContact) / sizeof(ContactPiece), CONTACTS_IN_A_BLOCK = 8 };

typedef struct {
  ContactPiece pieces[CONTACT_PIECES][CONTACTS_IN_A_BLOCK];
} ContactBlock;

typedef struct {
  alignas(8) int32_t first;
  int32_t count;
} Span;

// clang-format off
#define VBD_CONTACT_LIST(VALUE, ARRAY) \
  ARRAY(ContactBlock, blocks, contact_blocks(vbd.state->contact_capacity), "blocks") /* in no fixed order */ \
  /* 4 * contact + index in its `vertices`; a vertex's entries are adjacent, sorted by key */ \
  ARRAY(int32_t, entries, 4 * (size_t)vbd.state->contact_capacity, "entries") \
  ARRAY(Span, spans, vbd.model->vertex_count, "spans") /* of each vertex's entries */ \
  VALUE(int32_t, count, "count")
// clang-format on

typedef struct {
  VBD_CONTACT_LIST(DECLARE_VALUE, DECLARE_ARRAY)
} ContactList;

INLINE ClothContactKind kind_of_key(uint64_t key) { return (ClothContactKind)(key >> 60); }
INLINE ClothContactKind kind_of_contact(const ClothContact *contact) { return kind_of_key(contact->key); }

INLINE size_t contact_blocks(size_t items) { return (items + CONTACTS_IN_A_BLOCK - 1) / CONTACTS_IN_A_BLOCK; }

INLINE char *contact_bytes(const ContactList *list, unsigned item, size_t offset) {
  ContactBlock *block = &list->blocks[item / CONTACTS_IN_A_BLOCK];
  return (char *)&block->pieces[offset / sizeof(ContactPiece)][item % CONTACTS_IN_A_BLOCK] +
         offset % sizeof(ContactPiece);
}

/* Reads one scalar field. */
#define CONTACT_FIELD(Type, list, item, field) \
  (*(const Type *)contact_bytes(list, item, offsetof(ClothContact, field)))

INLINE uint64_t entry_key(const ContactList *list, int entry) {
  return CONTACT_FIELD(uint64_t, list, entry >> 2, key);
}

INLINE int entry_vertex(const ContactList *list, int entry) {
  return *(const int32_t *)contact_bytes(list, entry >> 2,
                                         offsetof(ClothContact, vertices) + sizeof(int32_t) * (entry & 3));
}

/* Loads a contact. The compiler drops the loads of unused pieces, which another thread may be storing. A GPU
 * issues the other loads together, and waits once. */
INLINE ClothContact contact_at(const ContactList *list, int item) {
  ClothContact contact;
  const char *first = contact_bytes(list, item, 0);
  UNROLL
  for (size_t p = 0; p < CONTACT_PIECES; p++) {
    const char *source = first + p * CONTACTS_IN_A_BLOCK * sizeof(ContactPiece);
    ContactPiece piece;
#ifdef __CUDA_ARCH__
    asm volatile("ld.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(piece.words[0]), "=l"(piece.words[1])
                 : "l"(source)
                 : "memory");
#else
    memcpy(&piece, source, sizeof piece);
#endif
    memcpy((char *)&contact + p * sizeof piece, &piece, sizeof piece);
  }
  return contact;
}

INLINE void store_pieces(const ContactList *list, int item, const ClothContact *contact, size_t from,
                         size_t to) {
  char *first = contact_bytes(list, item, 0);
  UNROLL
  for (size_t p = from / sizeof(ContactPiece); p <= (to - 1) / sizeof(ContactPiece); p++) {
    ContactPiece piece;
    memcpy(&piece, (const char *)contact + p * sizeof piece, sizeof piece);
    memcpy(__builtin_assume_aligned(first + p * CONTACTS_IN_A_BLOCK * sizeof piece, sizeof piece), &piece,
           sizeof piece);
  }
}

/* Stores the fields from `first` to `last`, and any others that share their pieces. */
#define STORE_CONTACT(list, item, contact, first, last)            \
  store_pieces(list, item, contact, offsetof(ClothContact, first), \
               offsetof(ClothContact, last) + sizeof(contact)->last)
