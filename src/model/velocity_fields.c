/* Sorts the fills into velocity fields. Each separate solid has one, and all other fills share one. */
#include "kernels/mpm/tile.h"
#include "model/solid.h"
#include "model/stages.h"

#define DEFAULT_FRICTION 0.5

static bool is_separate(const Scene *scene, int fill) {
  const FillSpec *spec = &scene->spec->fills.items[fill];
  return !isnan(spec->friction) || (scene->fills[fill].material->model == MODEL_elastic && !spec->bonded);
}

/* Whether the fill is bonded, and all others are separate solids. */
static bool lacks_partner(const Scene *scene, int fill) {
  bool lacks = scene->spec->fills.items[fill].bonded;
  for (int f = 0; lacks && f < scene->spec->fills.count; f++)
    lacks = f == fill || is_separate(scene, f);
  return lacks;
}

/* The fill whose field this one takes, which may be itself. Of two fills, a bonded one joins the other. */
static int field_owner(const Scene *scene, int fill) {
  if (is_separate(scene, fill))
    return fill;
  if (scene->spec->fills.count == 2 && lacks_partner(scene, fill))
    return 1 - fill;
  int first = 0;
  while (is_separate(scene, first))
    first++;
  return first;
}

/* The lesser of those that are given. */
static float friction_between(double a, double b) {
  return (float)(isnan(a) && isnan(b) ? DEFAULT_FRICTION : fmin(a, b));
}

/* Whether thin walls may part more than two compartments. One open box has only an inside and an outside. */
static bool may_have_junctions(const Scene *scene) {
  int thin_pieces = 0;
  for (const BodySetup *body = scene->bodies; body < scene->bodies + scene->spec->bodies.count; body++)
    for (int i = 0; i < body->solid.pieces.count; i++) {
      const Piece *piece = &body->solid.pieces.items[i];
      bool is_thin = false;
      for (int part = piece->first; part < piece->first + piece->count; part++)
        is_thin |= body->solid.items[part].core < INFINITY;
      if (is_thin && (piece->spec->mesh || ++thin_pieces > 1))
        return true;
    }
  return false;
}

Status plan_velocity_fields(Scene *scene, Pool *pool, Error *error) {
  MpmModel *mpm = &scene->world.mpm.model;
  const FillSpec *specs = scene->spec->fills.items;
  double frictions[MAX_FILLS] = {0};
  int count = 0;
  for (int f = 0; f < mpm->fill_count; f++) {
    if (specs[f].bonded && !isnan(specs[f].friction))
      return FAIL_IN(
          error, &specs[f].shape.entry, "bonded",
          "a fill with a 'friction' is a solid of its own, and cannot be bonded; remove one of the two");
    if (mpm->fill_count > 2 && lacks_partner(scene, f))
      return FAIL_IN(error, &specs[f].shape.entry, "bonded",
                     "each other fill is a solid of its own; give those that it joins 'bonded: true' too, "
                     "and no 'friction'");
    if (field_owner(scene, f) == f) {
      frictions[count] = specs[f].friction;
      mpm->fills[f].field = count++;
    }
  }
  for (Fill *fill = mpm->fills; fill < mpm->fills + mpm->stratum_count; fill++)
    fill->field = mpm->fills[field_owner(scene, fill->owner)].field;
  mpm->field_count = count;
  if (count && may_have_junctions(scene))
    mpm->junction_copies = LESSER(JUNCTION_COPIES, MAX_SHEETS / count - (FIRST_PHANTOM + 1));
  mpm->field_frictions = POOL_NEW(pool, float, count *count);
  for (int a = 0; a < count; a++)
    for (int b = 0; b < count; b++)
      mpm->field_frictions[a * count + b] = friction_between(frictions[a], frictions[b]);
  return OK;
}
