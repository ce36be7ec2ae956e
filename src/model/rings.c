/* Grains are counted in fours, so that each ring has the symmetries of a square. A ring or a shell is given
 * its count first, and then the bounds that hold just that many grains' volume. */
#include "model/rings.h"

#include "model/mass.h"

typedef struct {
  int layers;             /* of discs, along the straight part */
  double disc, half_ball; /* the fours in each disc, and in each round end */
} RingCounts;

static RingCounts ring_counts(const Shape *shape, double spacing) {
  const double volume = spacing * spacing * spacing;
  double area = PI * shape->half.x * shape->half.x;
  double straight = 2 * shape->half.z;
  int layers = straight > 0 ? GREATER(layers_across(straight, spacing), 1) : 0;
  return (RingCounts){layers, layers ? ceil(area * straight / (layers * 4 * volume)) : 0,
                      shape->kind == SHAPE_CYLINDER ? 0 : ceil(2 * area * shape->half.x / (3 * 4 * volume))};
}

double ring_grains(Solid solid, double spacing) {
  const Shape *shape = &solid.items[0].shape;
  bool is_round = shape->kind == SHAPE_SPHERE || shape->kind == SHAPE_CAPSULE ||
                  (shape->kind == SHAPE_CYLINDER && shape->half.z >= GRAIN_RADIUS);
  if (solid.count > 1 || !is_round || shape->half.x < SPACING)
    return 0;
  RingCounts counts = ring_counts(shape, spacing);
  return 4 * (counts.layers * counts.disc + 2 * counts.half_ball);
}

/* `phase` turns it by that share of the angle between its grains. */
static void add_ring(Sites *sites, int fours, double radius, double z, double phase) {
  for (int i = 0; i < 4 * fours; i++) {
    SinCos turn = sincos_degrees(90 * (i + phase) / fours);
    add_point(sites, vec3(radius * turn.cosine, radius * turn.sine, z));
  }
}

/* The distance from an axis or a centre at which grains give their ring or shell its true second moment,
 * `mean_square`, each counting as a cube. At the middle radius, they would crowd the centre. */
static double grain_distance(double mean_square, int dimensions, double spacing) {
  return sqrt(GREATER(mean_square - dimensions * spacing * spacing / 12, 0));
}

static void add_disc(Sites *sites, double spacing, int fours, double radius, double z, double rim_phase) {
  int rings = layers_across(radius, spacing);
  for (int ring = 1, within = 0; ring <= rings; ring++) {
    double share = (double)ring / rings;
    int total = (int)rint(fours * share * share);
    double middle = grain_distance(radius * radius * (within + total) / (2 * fours), 2, spacing);
    bool is_rim = total == fours;
    add_ring(sites, total - within, is_rim ? radius - GRAIN_RADIUS : LESSER(middle, radius - GRAIN_RADIUS), z,
             is_rim ? rim_phase : 0.5);
    within = total;
  }
}

/* Half a sphere about `z` at each end, in zones of latitude. A zone's area is in proportion to its height. */
static void add_shell(Sites *sites, int fours, double radius, double z) {
  int zones = (int)rint(sqrt(PI / 2 * fours));
  for (int zone = 1, above = 0; zone <= zones; zone++) {
    int total = (int)rint(fours * (1 - sincos_degrees(90.0 * zone / zones).cosine));
    double height = 1 - (above + total) / (2.0 * fours);
    for (int side = -1; side <= 1; side += 2)
      add_ring(sites, total - above, radius * sqrt(1 - height * height), side * (z + radius * height), 0.5);
    above = total;
  }
}

/* The second moment of the inner `share` of a unit ball's volume, over the whole volume. */
static double ball_moment(double share) {
  return share > 0 ? 0.6 * exponential(logarithm(share) * 5 / 3) : 0;
}

static void add_round_ends(Sites *sites, double spacing, int fours, double radius, double z) {
  int shells = layers_across(radius, spacing);
  for (int shell = 1, within = 0; shell <= shells; shell++) {
    double share = (double)shell / shells;
    int total = (int)rint(fours * share * share * share);
    if (total == within)
      continue;
    double moment = ball_moment((double)total / fours) - ball_moment((double)within / fours);
    double middle = grain_distance(radius * radius * moment * fours / (total - within), 3, spacing);
    add_shell(sites, total - within, total == fours ? radius - GRAIN_RADIUS : middle, z);
    within = total;
  }
}

Status seed_rings(Solid solid, double spacing, Sites *sites, Error *error) {
  const Part *part = &solid.items[0];
  const Vec3 half = part->shape.half;
  const RingCounts counts = ring_counts(&part->shape, spacing);
  POOL_TRY(sites->points, sites->pool, ring_grains(solid, spacing), error);
  for (int layer = 0; layer < counts.layers; layer++) {
    double share = 2 * half.z / counts.layers;
    double z = counts.half_ball > 0 ? (layer + 0.5) * share : layer_at(layer, counts.layers, share);
    /* The rims are staggered, alike from both ends, which doubles the corners that it rolls over. */
    add_disc(sites, spacing, (int)counts.disc, half.x, z - half.z,
             LESSER(layer, counts.layers - 1 - layer) % 2 * 0.5);
  }
  if (counts.half_ball > 0)
    add_round_ends(sites, spacing, (int)counts.half_ball, half.x, half.z);
  for (int i = 0; i < sites->point_count; i++)
    sites->points[i] = pose_apply(part->pose, sites->points[i]);
  sites->grain_volume = primitive_moments(&part->shape).volume / sites->count;
  return OK;
}
