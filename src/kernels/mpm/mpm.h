/* The model, state and scratch of the explicit moving-least-squares material point method (MLS-MPM). A grain
 * is a material point, and a fill is a set of grains of one material. A remap bins the grains into the tiles
 * of a sparse grid, and makes an APIC transfer. A window is the steps between two remaps, in which the
 * interpolation weights stay fixed. docs/method.md gives the equations, and coupling.h the units. */
#pragma once

#include "base/fields.h"
#include "kernels/coupling/colliders.h"
#include "kernels/geometry/mesh_distance.h"
#include "kernels/geometry/triple.h"
#include "kernels/mpm/materials/material.h"
#include "kernels/parallel/fixed_sum.h"
#include "kernels/parallel/peak.h"

/* A tile owns the grains of 8 x 8 x 4 cells and the node at each cell's lower corner. */
enum {
  TILE_X = 8,
  TILE_Y = 8,
  TILE_Z = 4,
  TILE_NODES = TILE_X * TILE_Y * TILE_Z,
  ANCHOR_BITS = 7,      /* fractional bits: an anchor resolves 1/128 voxel */
  MAX_EXTENT = 1 << 21, /* voxels along an axis of the grid */
  BANKS = 32,           /* of a GPU's shared memory */
  MAX_WINDOW = 256      /* the longest window, in stable steps */
};

#define GRAIN_RADIUS 0.25  /* voxels */
#define WINDOW_TRAVEL 0.1F /* voxels: a window ends when a grain has moved this far along an axis */
#define BODY_TRAVEL 0.2    /* voxels: a window ends before a body's surface has moved this far */
#define SPEED_LIMIT 0.25F  /* voxels a step: a faster grain could tunnel, so its world has diverged */

/* Within a window, a grain cannot touch a part that was further away than this at the start: for a part that
 * stands still, and for one that moves. 1.75 bounds sqrt(3). */
#define STILL_REACH (GRAIN_RADIUS + 1.75 * WINDOW_TRAVEL)
#define CONTACT_REACH (STILL_REACH + BODY_TRAVEL)
#define WIDEST_CONTACT 0.1 /* voxels: over a wider gap, no stress is passed on */

/* A fill, or one stratum of a fill whose material varies with depth. A grain's Tag.fill is one of these. */
typedef struct {
  Material material;
  int32_t owner;        /* the fill that it is, or is a stratum of */
  float weight;         /* a grain's mass, over that in the owner's own row */
  float volume;         /* of each grain at the start, in eighths of a voxel */
  float velocity[3];    /* at step 0 */
  int32_t first, count; /* the range of its grains' ids */
  float least_opening;  /* voxels: it would not flow into a narrower one, however fine the grid */
  float trend_period;   /* steps, for an elastic fill; see follow_trend */
  int32_t field;        /* the velocity field that it shares with the fills that it is bonded to */
  float thinness;       /* voxels: its thickness if it is a thin solid, or else 0; see thin_solid.h */
  float slot; /* voxels: the width of a slot in it that is too narrow, or else 0; see model/fine_features.h */
  Vec3 size;  /* of the bounds of a thin solid's grains, at its start */
  Vec3 centre; /* angular momentum is summed about this */
} Fill;

/* A grain's position in its tile: anchor + shift. Weights are evaluated at the anchor, which is fixed for a
 * window. */
typedef struct {
  alignas(16) float shift[3];
  uint32_t anchor; /* x, y, z in ten bits each: fixed point, from the tile's corner */
} Place;

/* How far a remap put a grain's anchor ahead of it, in the anchor's units: five signed bits for each axis.
 * See leads.h. */
typedef uint16_t Lead;
enum { NO_LEAD = 0, MOST_LEAD = 15 };

/* A grain that enters the world after the start; see arrivals.h. */
typedef struct {
  Place place;
  int32_t tile[3];
  int32_t step, id, fill;
  int32_t leaders; /* how many of the ids before its own are just ahead of it in a stream */
  float volume;    /* see Strain */
} Arrival;

/* The low bits of Tag.flags: whether the grain is near a thin wall, in this window and in the next. See
 * phantom_nodes.h. */
enum { NEAR_WALL = 1, NEXT_NEAR_WALL = 2 };

/* The higher bits of Tag.flags: two levels, each times its unit. See packing.h and easing.h. */
enum { OVERPACKING_UNIT = 4, MAX_OVERPACKING = 7, OVERPACKING_BITS = MAX_OVERPACKING * OVERPACKING_UNIT };
enum { EASING_UNIT = 32, MAX_EASING = 7 };

/* A grain's small fields, which load as one word. */
typedef struct {
  alignas(4) uint8_t fill;
  uint8_t contact_count;
  uint8_t next_contact_count; /* in the next window; set during a remap */
  uint8_t flags;
} Tag;

/* What an elastic grain's contact remembers for its friction; see elastic_friction.h. */
typedef struct {
  float mean;       /* of the load, without its vibration */
  float arrears;    /* the impulse by which the trend has fallen short of the load */
  float impulse[3]; /* of friction so far */
  float allowed;    /* the sum of Coulomb's limits so far */
  float excess;     /* the sum of the friction above those limits */
} FrictionHistory;

/* A grain and a part within reach of each other. */
typedef struct {
  alignas(16) float spring[3]; /* the stretch of the tangential spring */
  float overlap;               /* at the last step, if it touched; it can be negative */
  PackedDirection side;        /* the normal, in the part's frame, when the grain's centre was last outside */
  PackedDirection outward;     /* along the surface and towards the edge, or NO_EDGE; see edges.h */
  float lifting; /* the strain by which the overlap has compressed the grain; see contact_law.h */
  uint16_t part : 13;
  uint16_t slips : 1;   /* whether it slipped round an edge at the last step */
  uint16_t entered : 1; /* whether the centre has been inside the part since `side` was set */
  uint16_t touches : 1; /* whether it carried a load at the last step */
  uint16_t age;         /* of its FrictionHistory, in steps */
  float roll[3];        /* the stretch of the spring against rolling */
} Contact;

#define NO_EDGE 0U
#define AT_EDGE (1U << 31) /* in Contact.outward, whose packed direction may be zero */
#define AT_SLIT (1U << 30) /* in Contact.outward, which then holds a floor's normal; see slits.h */

/* What a grain's contact with cloth keeps from step to step; see cloth_contact.h. A grain has two, as in a
 * fold. */
enum { CLOTH_TOUCHES = 2 };
typedef struct {
  alignas(16) float spring[3];
  PackedDirection normal;
  float distance; /* from the cloth's middle surface; 0 if there is no contact */
  float arrears;  /* by how much its friction has fallen short of Coulomb's limit, since it began to slip */
  float roll[3];
  float overlap, slack; /* that of the spring, and that which carries no load; see SLACK_RECOVERY */
} ClothTouch;

/* That contact while the cloth takes its step. Forces and stiffnesses are for a unit of mass. */
typedef struct {
  alignas(16) float weights[3]; /* of the face's corners */
  int32_t face;                 /* or -1 */
  float normal[3], distance;
  float shear[3], load;
  float stretch[3], grip; /* of the tangential spring; the share of its force that Coulomb's law allows */
  float couple[3];        /* against rolling */
  float arrears;
  float roll[3];
  float overlap, slack; /* as in ClothTouch; push_grain takes the first to the end of the step */
} ClothPress;

/* Which side of a thin wall a grain is on. */
typedef struct {
  alignas(16) float side[3]; /* the wall's normal nearest to the grain, in the wall's frame */
  uint32_t beyond; /* a bit for each node of the grain's stencil that lies past the wall's surface */
} WallSide;

/* A contact's cached query of a mesh: the planes of the nearest facets, in the part's frame. */
typedef struct {
  Vec3 point, queried_at; /* the grain's position now, and at the last query */
  float normals[MAX_FACETS][3], distances[MAX_FACETS];
  int32_t count; /* of planes; 0 before the first query */
} MeshProbe;

/* A contact at a frame; see contact_points.h. */
enum { GRAIN_CONTACT_POINTS = 3 };
typedef struct {
  float point[3], normal[3], force[3];
  int32_t body;
  int32_t stamp; /* 1 + the step at which it was recorded */
} GrainContact;

/* A node's place among its copies along the periodic axes; see periodic.h. */
typedef struct {
  int32_t next; /* or -1 */
  int32_t is_original;
} Ghost;

/* A block of the sparse grid. */
typedef struct {
  int32_t index[3];     /* its coordinates in the grid, in tiles */
  int32_t first, count; /* the range of its grains in the layout */
  /* Tile numbers, or -1. Bits 0 to 2 of the index step along +x, +y and +z; bit 3 takes the phantom tile. */
  int32_t neighbours[16];
  int32_t hash_entry;
  int32_t near_count; /* how many of its grains are near a body; those come first */
  int32_t near_wall;  /* whether any of its grains is near a thin wall */
  uint32_t spans;     /* ten bits for each axis: the planes of nodes that its grains' stencils reach */
  uint32_t rows;      /* a bit for each row of nodes along x that has any mass */
  int32_t is_asleep;
} Tile;

/* How long a tile has been at rest; see sleep.h. The gauges are sums over its grains, from when it last
 * stirred. */
enum { GAUGE_POSITION, GAUGE_VOLUME = 3, GAUGE_SHEAR, GAUGE_SIZE, GAUGE_COUNT, GAUGES };
typedef struct {
  int64_t gauges[GAUGES];
  int32_t quiet_steps;
  bool stirs, is_asleep; /* in this window */
} TileRest;

typedef struct {
  alignas(16) float words[4];
} HalfStrain;

/* An entry of the hash table that finds tiles during a remap. */
typedef struct {
  uint64_t key;        /* see tile_key; 0 if the entry is free */
  int32_t tile, total; /* the tile's number in the new layout, and its count of grains */
  uint32_t near_wall, is_stirred;
  int32_t old_tile; /* the same tile's number in the old layout; 0 if it had no grains there */
  /* (group, bank) how many grains there are, and how many have been binned so far. See binning.h. */
  alignas(16) int32_t counts[2][BANKS];
  int32_t binned[2][BANKS];
} HashEntry;

typedef struct {
  alignas(16) float velocity[3];
  float inverse_mass; /* 0 where no grain reaches */
} Node;

/* Two velocity fields that may touch at a node within a window, or two copies of a phantom node that must
 * move as one. See solids/. */
typedef struct {
  int32_t nodes[2]; /* each field's own */
  float normal[3];  /* from the first to the second */
  float gap;        /* between their surfaces, once the grains have moved by the nodes' velocities */
  float friction;
  float impulse[3]; /* on the second, in this step */
  int32_t next;     /* the next contact at the same place, or -1 */
  float mean_load;  /* over the last few steps */
  int32_t steps;    /* so far */
  bool is_bond;
  bool is_first; /* at its place */
} NodeContact;

/* A grain in its cell's list. See solids/cells.h. */
typedef struct {
  float offset[3]; /* from the middle of its cell */
  uint32_t cuts;
  int32_t copy; /* of the phantom nodes that it uses */
  int32_t next; /* 1 + the next grain, or 0 */
} CellGrain;

/* The reaction of one fill on one body in this step. The sums are in units of 1 / force_scale: force, torque
 * about the body's position, and normal force. */
enum { SUM_FORCE = 0, SUM_TORQUE = 3, SUM_LOAD = 6, CONTACT_SUMS = 7 };
typedef struct {
  int64_t sums[CONTACT_SUMS];
  Peak depth;      /* of the deepest grain's centre in the body */
  int32_t crossed; /* how many grains came out on the far side of a part */
} ContactTally;

/* Sums over a fill's grains at one sample, scaled as in sample.h. */
typedef struct {
  FixedSum position[3], velocity[3], moment[3], speed_squared, volume, weight;
  int64_t count;
  /* The bounds of the centres, as maxima of MAX_EXTENT - x and of x, each plus BOUNDS_MARGIN. */
  Peak below[3], above[3];
} FillSample;

/* Sums over the grains of a fill that lie in a region. */
typedef struct {
  FixedSum position[3], volume, weight;
  int64_t count;
} RegionSample;

/* A shape in which grains are counted. */
typedef struct {
  int32_t first_part, part_count;
} Region;

/* The mass of the grains within reach of a link, and its second moment about the link's centre of mass, in
 * fixed point. See softness.h. */
typedef struct {
  int64_t mass, moment;
} NearMass;

// clang-format off
/* The grains of one window, grouped by tile. A remap builds the next layout from the last. */
#define MPM_LAYOUT(VALUE, ARRAY) \
  /* roughly the fullest first, empty last */ \
  ARRAY(Tile, tiles, mpm.state->tile_capacity + spare_tiles(mpm.model), "tiles") \
  ARRAY(TileRest, rests, mpm.model->sleeps * mpm.state->tile_capacity, "rests") \
  ARRAY(Place, places, mpm.model->grain_count, "places") \
  /* in two halves, so that a warp's stores fill whole sectors; see StoredStrain */ \
  ARRAY(HalfStrain, strains_low, mpm.model->grain_count, "strains[0]") \
  ARRAY(HalfStrain, strains_high, mpm.model->grain_count, "strains[1]") \
  /* (grain, word) */ \
  ARRAY(float, material_states, (size_t)mpm.model->grain_count * mpm.model->state_words, "material_states") \
  ARRAY(Tag, tags, mpm.model->grain_count, "tags") \
  ARRAY(Lead, leads, mpm.model->may_lead * mpm.model->grain_count, "leads") \
  ARRAY(int32_t, ids, mpm.model->grain_count, "ids") \
  ARRAY(int32_t, first_contacts, mpm.model->grain_count, "first_contacts") \
  /* see Stencil.cuts; valid only for grains near a thin wall */ \
  ARRAY(uint32_t, cuts, mpm.model->has_walls * mpm.model->grain_count, "cuts") \
  /* each grain's contacts are adjacent, in the order of their parts */ \
  ARRAY(Contact, contacts, mpm.state->contact_capacity, "contacts") \
  ARRAY(FrictionHistory, histories, mpm.model->has_elastic * mpm.state->contact_capacity, "histories") \
  VALUE(int32_t, tile_count, "tile_count") \
  VALUE(int32_t, filled_count, "filled_count")

#define MPM_MODEL(ARRAY) \
  ARRAY(Fill, fills, mpm.model->stratum_count) /* the fills, and then their strata */ \
  /* (field, field) */ \
  ARRAY(float, field_frictions, mpm.model->field_count * mpm.model->field_count) \
  ARRAY(Arrival, arrivals, mpm.model->arrival_count) \
  /* (id, 3) the velocities that saved grains start with */ \
  ARRAY(float, saved_velocities, (size_t)mpm.model->has_saved * mpm.model->grain_count * 3) \
  ARRAY(Region, regions, mpm.model->region_count)

#define MPM_STATE(VALUE, ARRAY, PAIR) \
  PAIR(Layout, layouts, MPM_LAYOUT, "layouts") /* for even and for odd windows */ \
  ARRAY(Node, nodes, node_capacity(mpm) + spare_tiles(mpm.model) * TILE_NODES, "nodes") \
  /* (tile, 3, node) the rounding errors of the nodes' velocities, for compensated summation */ \
  ARRAY(float, remainders, mpm.model->uses_kahan_sum * node_capacity(mpm) * 3, "remainders") \
  ARRAY(MeshProbe, probes, mpm.model->meets_meshes * mpm.state->contact_capacity, "probes") \
  ARRAY(NodeContact, node_contacts, has_node_contacts(mpm.model) * node_capacity(mpm), "node_contacts") \
  ARRAY(Ghost, ghosts, mpm.coupling.model->is_periodic * node_capacity(mpm), "ghosts") \
  /* (id, 3) how often each grain has wrapped round */ \
  ARRAY(int32_t, turns, (size_t)mpm.coupling.model->is_periodic * mpm.model->grain_count * 3, "turns") \
  /* (id, GRAIN_CONTACT_POINTS) */ \
  ARRAY(GrainContact, contact_points, \
        (size_t)mpm.model->records_contacts * mpm.model->grain_count * GRAIN_CONTACT_POINTS, "contact_points") \
  /* (id, CLOTH_TOUCHES) */ \
  ARRAY(ClothTouch, cloth_touches, cloth_touch_count(mpm), "cloth_touches") \
  /* (body) the factor, at most 1, on the stiffness of its contacts with grains; see softness.h */ \
  ARRAY(float, softness, mpm.coupling.model->body_count, "softness") \
  /* (collider, fill, CONTACT_SUMS) of the sleeping grains */ \
  ARRAY(double, resting_forces, resting_pairs(mpm) * CONTACT_SUMS, "resting_forces") \
  /* (sample, fill) and (sample, region, fill) */ \
  ARRAY(FillSample, fill_samples, (size_t)mpm.coupling.model->sample_count * mpm.model->fill_count, \
        "fill_samples") \
  ARRAY(RegionSample, region_samples, \
        (size_t)mpm.coupling.model->sample_count * mpm.model->region_count * mpm.model->fill_count, \
        "region_samples") \
  /* with sleep: the tiles whose grains are stepped, and those with nodes that move, in no fixed order */ \
  ARRAY(int32_t, awake_tiles, mpm.model->sleeps * mpm.state->tile_capacity, "awake_tiles") \
  ARRAY(int32_t, active_tiles, mpm.model->sleeps * mpm.state->tile_capacity, "active_tiles") \
  VALUE(int32_t, awake_count, "awake_count") /* without sleep, these count the filled tiles and all tiles */ \
  VALUE(int32_t, active_count, "active_count") \
  VALUE(int32_t, tile_capacity, "tile_capacity") \
  VALUE(int32_t, contact_capacity, "contact_capacity") \
  VALUE(int32_t, contact_count, "contact_count") \
  VALUE(int32_t, node_contact_count, "node_contact_count") \
  VALUE(int32_t, window, "window") \
  VALUE(int32_t, window_start, "window_start") /* the window's first step */ \
  VALUE(int32_t, refresh_step, "refresh_step") /* at which all grains were last anchored; see anchors.h */ \
  VALUE(int32_t, calm_steps, "calm_steps") /* for this and the next five, see pace.h */ \
  VALUE(int32_t, relapses, "relapses")     /* how often a halving has followed a doubling */ \
  VALUE(int32_t, has_doubled, "has_doubled") /* at its last change */ \
  VALUE(double, loaded_grains, "loaded_grains") \
  VALUE(double, stiffening_grains, "stiffening_grains") \
  VALUE(double, modulus_share, "modulus_share") /* the model's greatest so far */ \
  VALUE(int32_t, escaped, "escaped") \
  VALUE(int32_t, next_arrival, "next_arrival") /* the step of the next to enter, or 0 */ \
  VALUE(int32_t, obstructed, "obstructed")     /* grains that have entered where another was */ \
  VALUE(int32_t, has_leads, "has_leads") /* see leads.h */ \
  /* the fixed-point scales of the integer sums; both are powers of two */ \
  VALUE(float, force_scale, "force_scale") \
  VALUE(float, momentum_scale, "momentum_scale") \
  VALUE(double, body_travel, "body_travel") /* voxels: a bound for any surface, in this window */

#define MPM_SCRATCH(ARRAY) \
  /* (tile, 4, node) fixed point: force in a step; momentum and mass in a remap */ \
  ARRAY(int32_t, node_sums, node_capacity(mpm) * 4) \
  /* (tile, 3, node) contributions too large for node_sums */ \
  ARRAY(int64_t, node_sums64, node_capacity(mpm) * 3) \
  /* (collider, fill) */ \
  ARRAY(ContactTally, tallies, collider_count(mpm.coupling.model) * mpm.model->fill_count) \
  ARRAY(ClothPress, cloth_presses, cloth_touch_count(mpm)) /* (grain, CLOTH_TOUCHES) */ \
  /* (node, 3) see smoothing.h */ \
  ARRAY(int64_t, node_stresses, (mpm.coupling.model->samples_per_frame > 0) * node_capacity(mpm) * 3) \
  /* The rest is used only in a remap. */ \
  ARRAY(HashEntry, hash_entries, hash_capacity(mpm)) \
  ARRAY(int32_t, sources, mpm.model->grain_count) /* each grain's index in the old layout */ \
  ARRAY(WallSide, wall_sides, mpm.model->has_walls * mpm.model->grain_count) \
  /* (grain, MAX_FACETS - 1) see cache_wall_sides */ \
  ARRAY(WallSide, further_sides, (size_t)(mpm.model->cached_wall >= 0) * mpm.model->grain_count * (MAX_FACETS - 1)) \
  ARRAY(CellGrain, cell_grains, has_node_contacts(mpm.model) * mpm.model->grain_count) \
  /* (tile, cell) 1 + its first grain, or 0 */ \
  ARRAY(int32_t, cell_lists, has_node_contacts(mpm.model) * node_capacity(mpm)) \
  /* of the phantom nodes, for each grain of the old layout that is near a thin wall */ \
  ARRAY(uint8_t, phantom_copies, (mpm.model->junction_copies > 0) * mpm.model->grain_count) \
  /* a PartCandidates, for the grains that enter */ \
  ARRAY(uint8_t, arrival_parts, (mpm.model->arrival_count > 0) * 4 * (MAX_PARTS + 1)) \
  ARRAY(NearMass, near_masses, mpm.coupling.model->link_count)
// clang-format on

typedef struct {
  MPM_LAYOUT(DECLARE_VALUE, DECLARE_ARRAY)
} Layout;

typedef struct {
  MPM_MODEL(DECLARE_MODEL_ARRAY)
  int32_t fill_count, stratum_count, grain_count, region_count;
  int32_t arrival_count;   /* of the grains, those that enter after the start */
  int32_t field_count;     /* of velocity fields: each separate solid has its own tiles and nodes */
  int32_t junction_copies; /* further copies of the phantom nodes; 0 if no thin walls can meet */
  int32_t state_words;     /* floats of material state for each grain: the most that any fill needs */
  bool has_walls, meets_meshes, tracks_packing, eases, has_elastic, has_saved, records_contacts, sleeps;
  bool has_paste;      /* or a clay: a material that flows, and opens no gaps */
  bool may_lead;       /* whether it can come to have leads, and so has room for them */
  bool is_viscous;     /* whether its materials or its contacts need more than the plain pass */
  bool uses_kahan_sum; /* whether gravity is so weak that the grid needs compensated summation */
  int32_t cached_wall; /* the first part that is a thin wall and a mesh, or -1; see phantom_nodes.h */
  int32_t window_limit, tile_limit, escape_limit; /* the most steps in a window, tiles, and escaped grains */
  Vec3 extent;                                    /* of the grid, in voxels */
  double body_limit, opening_limit;               /* voxels: a narrower one is unresolved; see features/ */
  double
      modulus_share; /* the least that a modulus_cap leaves of a youngs_modulus at this step; 1 without one */
} MpmModel;

typedef struct {
  MPM_STATE(DECLARE_VALUE, DECLARE_ARRAY, DECLARE_PAIR)
} MpmState;

typedef struct {
  MPM_SCRATCH(DECLARE_ARRAY)
  /* Reductions that one pass leaves for a later one. */
  Peak largest_force, largest_speed, window_over; /* the speed is squared */
  Peak pinched;                                   /* 1 if a stray grain is, in this step */
  uint64_t smallest_feature, deepest_intrusion;   /* see note_finding */
  uint64_t tiles_wanted;
  int64_t pressed;   /* see count_pressed */
  int64_t allocated; /* tiles in the high half, grains in the low */
  int32_t contacts_wanted, contacts_taken;
  int32_t overflowed; /* nonzero if node_sums64 holds anything */
} MpmScratch;

/* The view of a world that every MPM pass gets; see Coupling. */
typedef struct {
  const MpmModel *model;
  MpmState *state;
  MpmScratch *scratch;
  Coupling coupling;
} Mpm;

INLINE bool has_node_contacts(const MpmModel *model) {
  return model->field_count + model->junction_copies > 1;
}
INLINE int spare_tiles(const MpmModel *model) { return model->arrival_count ? model->fill_count : 0; }
INLINE size_t node_capacity(Mpm mpm) { return (size_t)mpm.state->tile_capacity * TILE_NODES; }
INLINE size_t cloth_touch_count(Mpm mpm) {
  return mpm.coupling.model->skin_count ? (size_t)CLOTH_TOUCHES * mpm.model->grain_count : 0;
}
INLINE size_t resting_pairs(Mpm mpm) {
  return (size_t)mpm.model->sleeps * collider_count(mpm.coupling.model) * mpm.model->fill_count;
}
INLINE int awake_tile(Mpm mpm, int item) { return mpm.model->sleeps ? mpm.state->awake_tiles[item] : item; }
INLINE int active_tile(Mpm mpm, int item) { return mpm.model->sleeps ? mpm.state->active_tiles[item] : item; }
INLINE int hash_capacity(Mpm mpm) { return 2 * mpm.state->tile_capacity; }
INLINE Layout *current_layout(Mpm mpm) { return &mpm.state->layouts[mpm.state->window & 1]; }
INLINE Layout *next_layout(Mpm mpm) { return &mpm.state->layouts[~mpm.state->window & 1]; }
