/* Chooses a world's step. docs/method.md gives the reason for each bound. */
#include "model/joints.h"
#include "model/materials.h"
#include "model/motion_bounds.h"
#include "model/solid.h"
#include "model/stages.h"
#include "model/stiffening.h"

#define USUAL_TRAVEL 0.05    /* voxels a step, at the speeds that the job itself sets */
#define BODY_STRIDE 0.2      /* voxels a step, at those speeds, for bodies alone */
#define BODY_STEP 2e-4       /* s: the default for bodies alone */
#define CLOTH_STEP 4e-3      /* s: the default with cloth */
#define CLOTH_LINK_STEP 1e-3 /* s: the longest for cloth in a world with links */
#define CLOTH_TRAVEL 0.5     /* voxels a step, at the speeds that the job gives its bodies */
/* Vertices that a wave of stretch may cross in a step. At ten times as many, a step finds a wrongly buckled
 * balance. */
#define CLOTH_CROSSINGS 500
#define FLOW_SHARE 0.013  /* of voxel * sqrt(density / flow stress) */
#define LINK_SAG 0.003    /* grain radii: the most for a link's acceleration times the step squared */
#define PUSH_TRAVEL 0.025 /* voxels: the most for that under a force, so that set_pace can keep up */
#define TURNING_MOBILITY \
  3 /* how much more readily a link's surface yields, if it can turn as well as slide */
#define LEAST_LINK_SHARE (1.0 / 32) /* of the step; enough for a sheet of paper in sand */

enum { MOST_HALVINGS = 5 }; /* a world that is still too fast has diverged, and a cloth is unresolved */

/* A longest step, in seconds, and the name under which docs/method.md and `sandlot plan` give it. */
typedef struct {
  double step;
  const char *name;
} StepBound;

/* NaN is no bound. Of two that are equal, the first. */
static StepBound tighter(StepBound bound, double step, const char *name) {
  return step < bound.step || isnan(bound.step) ? (StepBound){step, name} : bound;
}

/* In metres along gravity: the depth of the deepest fill, and the height of the highest fill or link above
 * the lowest body or fill. */
typedef struct {
  double depth, above_bodies;
} Heights;

static Heights heights_of(const Scene *scene, Vec3 up) {
  const CouplingModel *coupling = &scene->world.coupling.model;
  const MpmModel *mpm = &scene->world.mpm.model;
  double top = -INFINITY;
  double bottom = INFINITY;
  double depth = 0;
  for (const FillSetup *fill = scene->fills; fill < scene->fills + mpm->fill_count; fill++) {
    Vec3 local = rotate(quat_inverse(fill->pose.orientation), up);
    double above = solid_extent(fill->solid, local);
    double below = solid_extent(fill->solid, scale(local, -1));
    top = GREATER(top, dot(fill->pose.position, up) + above);
    bottom = LESSER(bottom, dot(fill->pose.position, up) - below);
    depth = GREATER(depth, above + below);
  }
  for (int b = 0; b < coupling->body_count; b++) {
    double height = dot(scene->bodies[b].pose.position, up);
    bottom = LESSER(bottom, height);
    if (scene->bodies[b].is_link && solid_is_finite(scene->bodies[b].solid))
      top = GREATER(top, height + coupling->bodies[b].radius);
  }
  for (int c = 0; c < scene->spec->cloths.count; c++)
    bottom = LESSER(bottom, dot(grid_point(scene, scene->spec->cloths.items[c].position), up));
  double end = dot(mpm->extent, lesser_components(up, splat(0)));
  double voxel = scene->units.length;
  return (Heights){depth * voxel, GREATER(top - GREATER(bottom, end), 0) * voxel};
}

static bool has_links(const Scene *scene) {
  bool found = false;
  for (int b = 0; b < scene->world.coupling.model.body_count; b++)
    found |= scene->bodies[b].is_link;
  return found;
}

/* The time in which a wave of stretch crosses the cloth that one vertex stands for. */
static double crossing_time(const ClothSpec *cloth, const Surface *surface) {
  double area = 0;
  for (int t = 0; t < surface->triangle_count; t++) {
    Triangle triangle;
    for (int c = 0; c < 3; c++)
      triangle.corners[c] = widen(surface->vertices[surface->triangles[t].corners[c]].position);
    area += length(triangle_normal(&triangle)) / surface->triangle_count;
  }
  const double mass = isnan(cloth->vertex_mass)
                          ? cloth->areal_density * area * cloth_unit(cloth) * cloth_unit(cloth)
                          : cloth->vertex_mass;
  return sqrt(mass / fmax(cloth->stretch[0], cloth->stretch[1]));
}

static StepBound with_cloth_bounds(const Scene *scene, MotionBounds peak, StepBound bound) {
  const Spec *spec = scene->spec;
  for (int c = 0; c < spec->cloths.count; c++) {
    const ClothSpec *cloth = &spec->cloths.items[c];
    bound = tighter(
        bound, CLOTH_TRAVEL * fmin(scene->units.length, cloth->radius / GRAIN_RADIUS) / peak.speed, "speed");
    bound =
        tighter(bound, CLOTH_CROSSINGS * crossing_time(cloth, &scene->cloths[c].surface), "cloth_stretch");
    if (spec->fills.count)
      bound = tighter(tighter(bound, CLOTH_STEP, "default"),
                      USUAL_TRAVEL * scene->units.length / length(cloth->velocity), "speed");
  }
  return spec->cloths.count && has_links(scene) ? tighter(bound, CLOTH_LINK_STEP, "links") : bound;
}

/* The longest step that motion and contact allow. `has_soft_link` is whether some link's springs stay
 * softened. */
static StepBound motion_bound(const Scene *scene, MotionBounds peak, bool has_soft_link) {
  double voxel = scene->units.length;
  Vec3 gravity = gravity_of(scene->spec);
  double g = length(gravity);
  if (scene->spec->cloths.count && !scene->spec->fills.count)
    return (StepBound){INFINITY, "speed"};
  /* Contacts between bodies are rigid, and look as far ahead as the bodies move. Those with grains pass on
   * the grains' own stress, unless they are softened. */
  const double pushed = has_soft_link ? peak.acceleration : 0;
  StepBound bound = {BODY_STRIDE * voxel / peak.speed, "top_speed"};
  if (has_links(scene))
    bound = tighter(bound, sqrt(LINK_SAG * GRAIN_RADIUS * voxel / (g + pushed)), "links");
  if (scene->world.mpm.model.fill_count == 0)
    return bound;
  bound = tighter(bound, sqrt(PUSH_TRAVEL * voxel / peak.acceleration), "links");
  if (g == 0)
    return tighter(bound, USUAL_TRAVEL * voxel / peak.speed, "speed");
  Heights heights = heights_of(scene, scale(gravity, -1 / g));
  double free_fall = g * (scene->spec->duration + scene->spec->settle);
  double impact_speed =
      sqrt(peak.speed * peak.speed + LESSER(2 * g * heights.above_bodies, free_fall * free_fall));
  bound = tighter(bound, USUAL_TRAVEL / impact_speed * voxel, "speed");
  return tighter(bound, voxel * sqrt(0.2 * GRAIN_RADIUS / (4 * g * heights.depth)), "bed_weight");
}

/* The contact springs stiffen as the step shrinks, and must be stiff enough to make a paste flow. The shear
 * rate is taken as the highest speed over ten voxels. */
static double flow_step(const Scene *scene, MotionBounds peak) {
  double step = INFINITY;
  double rate = GREATER(peak.speed / (10 * scene->units.length), 1e-30);
  for (int s = 0; s < scene->strata.count; s++) {
    const MaterialSpec *material = scene->strata.items[s].material;
    double stress = material_traits(material, rate).flow_stress;
    if (stress > 0)
      step = fmin(step, FLOW_SHARE * scene->units.length * sqrt(material->elasticity.density / stress));
  }
  return step;
}

static double greatest_density(const Scene *scene) {
  double density = 0;
  for (int s = 0; s < scene->strata.count; s++)
    density = fmax(density, scene->strata.items[s].material->elasticity.density);
  return density;
}

/* In m²: the most over which the fills can spread a force. */
static double bearing_area(const Scene *scene) {
  double area = 0;
  for (const FillSetup *fill = scene->fills; fill < scene->fills + scene->world.mpm.model.fill_count;
       fill++) {
    const Bounds bounds = solid_bounds(fill->solid, identity_pose());
    const Vec3 size = scale(subtract(bounds.upper, bounds.lower), scene->units.length);
    area += largest_component(vec3(size.x * size.y, size.y * size.z, size.z * size.x));
  }
  return area;
}

/* The least critical step of the materials, at the moduli that they start with. Each change of step jolts
 * the contacts, so those allow for the pressure that the job is sure to bring. */
static double starting_critical(const Scene *scene, MotionBounds peak) {
  const Vec3 gravity = gravity_of(scene->spec);
  const double g = length(gravity);
  const double weight =
      g > 0 ? greatest_density(scene) * g * heights_of(scene, scale(gravity, -1 / g)).depth : 0;
  const double pressure = weight + peak.force / bearing_area(scene);
  double critical = INFINITY;
  for (int s = 0; s < scene->strata.count; s++)
    critical = fmin(critical, starting_critical_step(scene, scene->strata.items[s].material, pressure));
  return critical;
}

/* The contact springs of a light link are softened to keep it stable; see softness.h. In a shorter step they
 * are as stiff as a heavy link's, whatever presses it into the grains. Returns that share of a lone grain's
 * step, for the links as if they were buried. */
static double light_link_share(const Scene *scene) {
  const double voxel = scene->units.length;
  const double density = greatest_density(scene);
  double share = INFINITY;
  for (int b = 0; b < scene->world.coupling.model.body_count; b++) {
    const BodySetup *body = &scene->bodies[b];
    const int whole = welded_to(scene, b);
    if (!can_move(scene, b) || !solid_is_finite(body->solid))
      continue;
    Bounds bounds = solid_bounds(body->solid, identity_pose());
    Vec3 size = scale(subtract(bounds.upper, bounds.lower), voxel);
    double layer =
        2 * (size.x * size.y + size.y * size.z + size.z * size.x) * 2 * GRAIN_RADIUS * voxel * density;
    bool turns = scene->spec->bodies.items[whole].joint.type != JOINT_SLIDE;
    share = fmin(share, sqrt(subtree_mass(scene, whole) / (layer * (turns ? TURNING_MOBILITY : 1))));
  }
  return fmax(share, LEAST_LINK_SHARE);
}

Status plan_step(Scene *scene, double sample_period, double *stable_step, Error *error) {
  const Spec *spec = scene->spec;
  CouplingModel *coupling = &scene->world.coupling.model;
  const MaterialSpec *stiffest = NULL;
  for (int s = 0; s < scene->strata.count; s++)
    if (s == 0 || critical_step(scene->strata.items[s].material, scene->units.length) <
                      critical_step(stiffest, scene->units.length))
      stiffest = scene->strata.items[s].material;
  double critical = stiffest ? critical_step(stiffest, scene->units.length) : INFINITY;
  MotionBounds peak = motion_bounds(scene);
  const double starting = stiffest ? DEFAULT_STEP_SHARE * starting_critical(scene, peak) : INFINITY;
  const double lightness = stiffest ? light_link_share(scene) : INFINITY;
  const double link_share = stiffest ? lightness / easing_gain(stiffest) : 1;
  StepBound motion =
      tighter(with_cloth_bounds(scene, peak, motion_bound(scene, peak, lightness == LEAST_LINK_SHARE)),
              stiffest ? flow_step(scene, peak) : INFINITY, "flow_stress");
  if (link_share < 1)
    motion = tighter(motion, link_share * starting, "light_link");
  StepBound usual = stiffest ? (StepBound){starting, "stiffness"}
                             : (StepBound){spec->cloths.count ? CLOTH_STEP : BODY_STEP, "default"};
  StepBound stable = tighter(usual, motion.step, motion.name);
  StepBound chosen = isnan(spec->step) ? stable : tighter(motion, spec->step, "step");
  *stable_step = stable.step;
  scene->step_bound = tighter(chosen, sample_period, "sample_period").name;
  double steps = GREATER(ceil(sample_period / chosen.step - 1e-6), 1);
  if (stiffest && LESSER(spec->step, sample_period) > LARGEST_STEP_SHARE * critical && !isnan(spec->step))
    return FAIL_IN(error, &spec->entry, "step",
                   "%g s is unstable for material '%s' at this voxel; use at most %.3g s, or leave it out",
                   spec->step, stiffest->entry.name, 0.995 * LARGEST_STEP_SHARE * critical);
  double settling = coupling->matter_count ? ceil(spec->settle / sample_period * steps - 1e-6) : 0;
  double total = settling + steps * (coupling->sample_count - 1);
  if (!(total <= MAX_STEPS))
    return FAIL_IN(error, &spec->entry, "duration",
                   "%.2g steps is over the limit of %.0g; %s or lower the duration", total, (double)MAX_STEPS,
                   spec->step < *stable_step || !stiffest                ? "raise the step"
                   : *stable_step >= motion.step                         ? "slow the scene"
                   : material_traits(stiffest, 1).damping > *stable_step ? "lower the damping"
                                                                         : "lower the modulus");
  int stiffenings = 0; /* the halvings up to the greatest modulus */
  while (ldexp(starting, -stiffenings) > 1.001 * DEFAULT_STEP_SHARE * critical)
    stiffenings++;
  while (coupling->most_halvings < MOST_HALVINGS + stiffenings &&
         ldexp(total, coupling->most_halvings + 1) < INT32_MAX / 2.0)
    coupling->most_halvings++;
  coupling->steps_per_sample = (int32_t)steps << scene->sampling.halvings;
  coupling->settle_steps = (int32_t)settling << scene->sampling.halvings;
  scene->units.time = sample_period / coupling->steps_per_sample;
  scene->stiffness_step = scene->units.time / LESSER(link_share, 1);
  if (stiffenings)
    *stable_step = fmin(stable.step, fmax(scene->stiffness_step, DEFAULT_STEP_SHARE * critical));
  return OK;
}
