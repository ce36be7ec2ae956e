#include "io/results/fields.h"

#define WORLD(name) OF_WORLD, #name, offsetof(WorldRow, name)
#define BODY(name) OF_BODY, #name, offsetof(BodyRow, name)
#define MASS(name) OF_MASS, #name, offsetof(MassRow, name)
#define REGION(name) OF_REGION, #name, offsetof(RegionRow, name)
#define FILL(name) OF_FILL, #name, offsetof(FillRow, name)
#define CLOTH(name) OF_CLOTH, #name, offsetof(ClothRow, name)
#define CONTACT(name) OF_CONTACT, #name, offsetof(ContactRow, name)
#define POINT(name) OF_POINT, #name, offsetof(PointRow, name)
#define GRAIN_CONTACT(name) OF_POINT, "contact_" #name, offsetof(GrainContactsRow, name)

const Field fields[] = {
    {BODY(position), 3, FLOAT64, "m", "position of the body's own origin"},
    {BODY(velocity), 3, FLOAT64, "m s-1", "velocity of the body's own origin"},
    {BODY(spin), 3, FLOAT64, "degree s-1", "angular velocity"},
    {BODY(orientation), 4, FLOAT64, "1", "unit quaternion from the body's axes to the world's"},
    {BODY(sinkage), 1, FLOAT64, "m", "depth of the lowest point below the bed's surface at t = 0",
     .needs = MAY_SINK},
    {BODY(slide), 1, FLOAT64, "m", "displacement of the centre of mass along the support"},
    {BODY(joint_position), 1, FLOAT64, "m or degree", "position of a link on its joint", .needs = HAS_JOINT},
    {BODY(joint_force), 1, FLOAT64, "N or N m",
     "effort of the actuator on a link, mean since the previous sample", .needs = HAS_JOINT},
    {BODY(work), 1, FLOAT64, "J",
     "work done on it so far by its drive, or by its joint's actuator and force"},
    {BODY(contact_force), 3, FLOAT64, "N", "force from all other bodies, mean since the previous sample",
     .needs = HAS_SHAPE},
    {MASS(mass), 1, FLOAT64, "kg", "mass of a free body or a link", .needs = HAS_MASS},
    {MASS(inertia), 3, FLOAT64, "kg m2", "moments of inertia about its own axes through its centre of mass",
     .needs = HAS_MASS},
    {MASS(centre_of_mass), 3, FLOAT64, "m", "centre of mass in its own frame", .needs = HAS_MASS},
    {MASS(friction), 1, FLOAT64, "1", "Coulomb's coefficient", .needs = HAS_SHAPE},

    {REGION(mass), 1, FLOAT64, "kg", "mass of the grains whose centres are inside"},
    {REGION(volume), 1, FLOAT64, "m3", "volume of those grains"},
    {REGION(centroid), 3, FLOAT64, "m", "centre of mass of those grains"},

    {FILL(centroid), 3, FLOAT64, "m", "centre of mass"},
    {FILL(momentum), 3, FLOAT64, "kg m s-1", "momentum"},
    {FILL(angular_momentum), 3, FLOAT64, "kg m2 s-1",
     "angular momentum about the centroid, with the grains' own spin"},
    {FILL(lower), 3, FLOAT64, "m", "least coordinates of the grains' centres"},
    {FILL(upper), 3, FLOAT64, "m", "greatest coordinates of the grains' centres"},
    {FILL(mass), 1, FLOAT64, "kg", "mass in the grid"},
    {FILL(kinetic_energy), 1, FLOAT64, "J", "kinetic energy"},
    {FILL(count), 1, INT32, "1", "grains in the grid"},
    {FILL(volume), 1, FLOAT64, "m3", "volume, without the gaps between parted grains"},
    {FILL(escaped), 1, INT32, "1", "grains that have left the grid"},
    {FILL(slide), 1, FLOAT64, "m", "displacement of the centre of mass along the support"},

    {CLOTH(centroid), 3, FLOAT64, "m", "centre of mass"},
    {CLOTH(momentum), 3, FLOAT64, "kg m s-1", "momentum"},
    {CLOTH(angular_momentum), 3, FLOAT64, "kg m2 s-1", "angular momentum about the centroid"},
    {CLOTH(lower), 3, FLOAT64, "m", "least coordinates of the vertices"},
    {CLOTH(upper), 3, FLOAT64, "m", "greatest coordinates of the vertices"},
    {CLOTH(mass), 1, FLOAT64, "kg", "mass"},
    {CLOTH(kinetic_energy), 1, FLOAT64, "J", "kinetic energy"},
    {CLOTH(count), 1, INT32, "1", "vertices"},
    {CLOTH(slide), 1, FLOAT64, "m", "displacement of the centre of mass along the support"},
    {CLOTH(residual), 1, FLOAT64, "1",
     "rms unbalanced force over a vertex's weight: of the last step, or of the worst unconverged one since "
     "the previous sample; 0 in substeps"},
    {CLOTH(max_stretch), 1, FLOAT64, "1", "largest tensile strain of an edge"},
    {CLOTH(self_crossed), 1, INT32, "1", "passages of its vertices and edges through cloth so far"},

    {CONTACT(force), 3, FLOAT64, "N", "force on the body, mean since the previous sample"},
    {CONTACT(torque), 3, FLOAT64, "N m",
     "torque on the body about its position, mean since the previous sample"},
    {CONTACT(load), 1, FLOAT64, "N", "summed normal force, mean since the previous sample"},
    {CONTACT(count), 1, INT32, "1", "points touching the body"},
    {CONTACT(depth), 1, FLOAT64, "m", "deepest centre inside the body at any step since the previous sample"},
    {CONTACT(inside), 1, INT32, "1", "centres deeper than checks.depth"},
    {CONTACT(crossed), 1, INT32, "1", "passages through a wall so far"},

    {POINT(position), 3, FLOAT32, "m", "position from /worlds/origin"},
    {POINT(velocity), 3, FLOAT32, "m s-1", "velocity"},
    {POINT(pressure), 1, FLOAT32, "Pa", "mean pressure around a grain, positive in compression",
     .only_grains = true},
    {POINT(shear_stress), 1, FLOAT32, "Pa", "shear stress around a grain, the square root of J2",
     .only_grains = true},
    {POINT(plastic_strain), 1, FLOAT32, "1", "accumulated equivalent plastic shear strain of a grain",
     .only_grains = true},
    {GRAIN_CONTACT(body), 1, INT32, "1", "body that a grain touches, or -1", BODY_FLAGS, .only_grains = true,
     .per_contact = true},
    {GRAIN_CONTACT(point), 3, FLOAT32, "m", "point on that body's surface, from /worlds/origin",
     .only_grains = true, .per_contact = true},
    {GRAIN_CONTACT(normal), 3, FLOAT32, "1", "unit normal there, out of the body", .only_grains = true,
     .per_contact = true},
    {GRAIN_CONTACT(force), 3, FLOAT32, "N", "force on the body there, in the step before the frame",
     .only_grains = true, .per_contact = true},

    {WORLD(digest), 1, UINT64, "1", "hash of the whole final state"},
    {WORLD(step), 1, FLOAT64, "s", "planned time step; it is halved while the world needs a shorter one"},
    {WORLD(steps), 1, INT32, "1", "steps taken, with those of the settling"},
    {WORLD(windows), 1, INT32, "1", "times that the grid was remapped"},
    {WORLD(residual), 1, FLOAT64, "1", "largest relative error that a solve of the bodies was left with"},
    {WORLD(modulus_share), 1, FLOAT64, "1",
     "greatest share of `youngs_modulus` that a `modulus_cap` allowed; else 1"},
    {WORLD(grains), 1, INT32, "1", "grains, with those that enter later"},
    {WORLD(origin), 3, FLOAT64, "m",
     "the point from which frames are measured: the grid's lower corner, if there is one"},
    {WORLD(period), 3, FLOAT64, "m", "length of each periodic axis, from `origin`; 0 for any other"},
    {WORLD(gravity), 3, FLOAT64, "m s-2", "gravity, with the slope"},
    {WORLD(failure), 1, FLAG, "1", "the check that failed first", FAULT_FLAGS},
    {WORLD(failure_time), 1, FLOAT64, "s", "time of the first failure"},
    {WORLD(failure_body), 1, INT32, "1", "body of the first failure", BODY_FLAGS},
    {WORLD(failure_fill), 1, INT32, "1", "fill of the first failure", FILL_FLAGS},
    {WORLD(failure_cloth), 1, INT32, "1", "cloth of the first failure", CLOTH_FLAGS},
    {WORLD(failure_other), 1, INT32, "1", "second body of the first failure", BODY_FLAGS},
    {WORLD(failure_depth), 1, FLOAT64, "m",
     "greatest depth between those two over the whole run, or the width of a feature"},
    {WORLD(status), 1, FLAG, "1", "the world's verdict", STATUS_FLAGS},
};
const int field_count = COUNT_OF(fields);

const char *const status_names[] = {"pending", "ok", "sunk", "escaped", "diverged", "unresolved", NULL};
const char *const fault_names[] = {"none",    "depth",     "crossed",  "escaped",   "speed",
                                   "crowded", "scattered", "overlap",  "mechanism", "self_crossed",
                                   "pin",     "feature",   "residual", "contacts",  "leaked",
                                   "thin",    "slot",      "period",   NULL};

typedef struct {
  Pool *pool;
  Datasets list;
  bool with_contacts; /* in frames */
} Lister;

/* A joint's fields have the first of their two units on a slide, and the second on a hinge. */
static const char *units_of(const Field *field, const int64_t *traits, Pool *pool) {
  const char *between = strstr(field->units, " or ");
  if (!between || traits[ON_SLIDE] == traits[ON_HINGE])
    return field->units;
  return traits[ON_HINGE] ? between + 4
                          : pool_print(pool, "%.*s", (int)(between - field->units), field->units);
}

/* Adds each of the subject's fields in the place that `row` gives. `traits` are a body's, or NULL. */
static void add_group(Lister *lister, Subject subject, const char *group, Dataset row,
                      const int64_t *traits) {
  Datasets *list = &lister->list;
  for (const Field *field = fields; field < fields + field_count; field++) {
    if (field->subject != subject || (traits && !traits[field->needs]) ||
        (field->only_grains && row.of_cloth) || (field->per_contact && !lister->with_contacts))
      continue;
    list->items = pool_extend(lister->pool, list->items, (size_t)list->count, sizeof(Dataset));
    list->items[list->count++] = (Dataset){field,
                                           group,
                                           pool_print(lister->pool, "%s/%s", group, field->name),
                                           traits ? units_of(field, traits, lister->pool) : field->units,
                                           row.index,
                                           row.stride,
                                           row.of_two_bodies,
                                           row.of_cloth};
  }
}

/* Of a sample's rows in Outcome.contacts. */
static int contact_count(const Spec *spec) {
  return (spec->bodies.count + (spec->fills.count ? spec->cloths.count : 0)) *
         (spec->fills.count + spec->cloths.count);
}

static void add_body(Lister *lister, const Spec *spec, const Extremes *extremes, int b) {
  Pool *pool = lister->pool;
  int bodies = spec->bodies.count;
  int fills = spec->fills.count;
  int matter = fills + spec->cloths.count;
  const int64_t *traits = extremes->traits[b];
  const char *name = spec->bodies.items[b].shape.entry.name;
  add_group(lister, OF_BODY, pool_print(pool, "/bodies/%s", name), (Dataset){.index = b, bodies}, traits);
  add_group(lister, OF_MASS, pool_print(pool, "/bodies/%s", name), (Dataset){.index = b, bodies}, traits);
  for (int f = 0; traits[HAS_SHAPE] && f < fills; f++)
    add_group(lister, OF_CONTACT,
              pool_print(pool, "/contacts/%s/%s", name, spec->fills.items[f].shape.entry.name),
              (Dataset){.index = b * matter + f, contact_count(spec)}, NULL);
  for (int c = 0; c < spec->cloths.count; c++) /* a link without a shape may hold a pin */
    add_group(lister, OF_CONTACT, pool_print(pool, "/contacts/%s/%s", name, spec->cloths.items[c].entry.name),
              (Dataset){.index = b * matter + fills + c, contact_count(spec)}, NULL);
  for (int other = 0; traits[HAS_SHAPE] && other < bodies; other++)
    if (other != b && extremes->traits[other][HAS_SHAPE] &&
        (traits[HAS_MASS] || extremes->traits[other][HAS_MASS]) &&
        is_recorded(&spec->bodies.items[b], &spec->bodies.items[other]))
      add_group(lister, OF_CONTACT,
                pool_print(pool, "/contacts/%s/%s", name, spec->bodies.items[other].shape.entry.name),
                (Dataset){.index = b * bodies + other, .of_two_bodies = true}, NULL);
}

Datasets list_datasets(const Job *job, const Extremes *extremes, Pool *pool) {
  Lister lister = {pool, .with_contacts = job_spec_of(job->first)->frames.contacts};
  const Spec *spec = job->first;
  int fills = spec->fills.count;
  for (int b = 0; b < spec->bodies.count; b++)
    add_body(&lister, spec, extremes, b);
  for (int f = 0; f < fills; f++) {
    const char *fill = spec->fills.items[f].shape.entry.name;
    add_group(&lister, OF_FILL, pool_print(pool, "/fills/%s", fill), (Dataset){.index = f, fills}, NULL);
    if (job->samples_per_frame)
      add_group(&lister, OF_POINT, pool_print(pool, "/frames/fills/%s", fill), (Dataset){.index = f, fills},
                NULL);
    for (int r = 0; r < spec->regions.count; r++)
      add_group(&lister, OF_REGION,
                pool_print(pool, "/regions/%s/%s", spec->regions.items[r].shape.entry.name, fill),
                (Dataset){.index = r * fills + f, spec->regions.count * fills}, NULL);
  }
  for (int c = 0; c < spec->cloths.count; c++) {
    const char *cloth = spec->cloths.items[c].entry.name;
    add_group(&lister, OF_CLOTH, pool_print(pool, "/cloths/%s", cloth),
              (Dataset){.index = c, spec->cloths.count}, NULL);
    for (int f = 0; f < fills; f++)
      add_group(&lister, OF_CONTACT,
                pool_print(pool, "/contacts/%s/%s", cloth, spec->fills.items[f].shape.entry.name),
                (Dataset){.index = (spec->bodies.count + c) * (fills + spec->cloths.count) + f,
                          contact_count(spec)},
                NULL);
    if (job->samples_per_frame)
      add_group(&lister, OF_POINT, pool_print(pool, "/frames/cloths/%s", cloth),
                (Dataset){.index = fills + c, .of_cloth = true}, NULL);
  }
  add_group(&lister, OF_WORLD, "/worlds", (Dataset){.stride = 1}, NULL);
  return lister.list;
}
