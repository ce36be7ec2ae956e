/* The keys of cloths and of their solver. */
#include "io/job/key_rows.h"
#include "io/job/presets.h"

#define AT(field) offsetof(PinSpec, field)
static const Key pin_rows[] = {
    {"min", KEY_VECTOR, AT(min), "m", "The lower corner of the box whose vertices it takes.", REQUIRED,
     .initial = NAN, WITHIN(FAR)},
    {"max", KEY_VECTOR, AT(max), "m", "The upper corner.", REQUIRED, .initial = NAN, WITHIN(FAR)},
    {"body", KEY_NAME, AT(body), "", "The body that carries them; by default, the world."},
    {"from", KEY_NUMBER, AT(from), "s", "When it takes them; at 0, before the settling.", .high = LONG},
    {"until", KEY_NUMBER, AT(until), "s", "When it lets them go; by default, never.", POSITIVE(LONG)},
    {0},
};
#undef AT
static const KeyTable pin_keys = {"A pin", sizeof(PinSpec), pin_rows};

#define AT(field) offsetof(ClothSpec, field)
static const Key cloth_rows[] = {
    {"preset", KEY_PRESET, AT(preset), "", "Gives defaults for its material.", .choices = cloth_preset_names},
    {"vertices", KEY_PAIR, AT(vertices), "", "Of a rectangular sheet, along its own x and y.", WHOLE,
     .initial = NAN, .low = 2, .high = MAX_VERTICES},
    {"spacing", KEY_NUMBER, AT(spacing), "m",
     "Between a sheet's vertices, each of which stands for a square this wide.", .initial = NAN, .low = 1e-6,
     .high = 1e3},
    {"file", KEY_FILE, AT(file), "", "A mesh, in place of `vertices`."},
    {"scale", KEY_NUMBER, AT(scale), "m", "The length of the file's unit.", 0, 0, 1, 1e-9, 1e6},
    {"position", KEY_VECTOR, AT(position), "m", "Of a sheet's centre, or of the file's origin.", WITHIN(FAR)},
    {"rotation", KEY_VECTOR, AT(rotation), "degree", "As a shape's.", WITHIN(1e6)},
    {"velocity", KEY_VECTOR, AT(velocity), "m s-1", "At the start.", WITHIN(FAST)},
    {"areal_density", KEY_NUMBER, AT(areal_density), "kg m-2", "Mass for its area.", .initial = NAN,
     .low = 1e-6, .high = 1e4},
    {"vertex_mass", KEY_NUMBER, AT(vertex_mass), "kg", "Of each vertex, in place of `areal_density`.",
     .initial = NAN, .low = 1e-15, .high = 1e6},
    {"radius", KEY_NUMBER, AT(radius), "m", "Half its thickness, in contact.", 0, 0, 0.001, 1e-6, 10},
    {"stretch", KEY_PAIR, AT(stretch), "N m-1",
     "Young's modulus times its thickness; or [warp, weft], along its own x and y.",
     REQUIRED | ABOVE_LOW | OR_ONE, POSITIVE(1e9)},
    {"shear", KEY_NUMBER, AT(shear), "N m-1",
     "Shear modulus times its thickness; by default, that of an isotropic sheet.", ABOVE_LOW, POSITIVE(1e9)},
    {"poisson_ratio", KEY_NUMBER, AT(poisson_ratio), "", "Of its stretch.", .high = 0.5},
    {"bend", KEY_PAIR, AT(bend), "N m", "Moment for a unit of width and of curvature; or [warp, weft].",
     OR_ONE, .high = 1e6},
    {"damping", KEY_NUMBER, AT(damping), "s", "In proportion to its stiffness.", .high = 100},
    {"drag", KEY_NUMBER, AT(drag), "s-1", "In proportion to its mass.", .high = 1e6},
    {"self_contact", KEY_CHOICE, AT(self_contact), "",
     "Whether it holds itself apart. Either way, passing through itself fails its world.", .initial = 1,
     .choices = truths},
    {"friction", KEY_NUMBER, AT(friction), "", "Against grains, and against cloth; two cloths use the lower.",
     .initial = 0.5, .high = 100},
    {"support", KEY_NAME, AT(support), "", SUPPORT},
    {"pins", KEY_LIST, AT(pins), "", "Boxes whose vertices are held.", .table = &pin_keys},
    {0},
};
#undef AT
const KeyTable cloth_keys = {"A cloth", sizeof(ClothSpec), cloth_rows, .presets = cloth_presets};

static const char *const contact_laws[] = {"barrier", "penalty", NULL};

#define AT(field) offsetof(SolverSpec, field)
static const Key solver_rows[] = {
    {"iterations", KEY_NUMBER, AT(iterations), "",
     "Sweeps in each step; by default, as many as `tolerance` needs.", WHOLE, .initial = NAN, .low = 1,
     .high = 10000},
    {"tolerance", KEY_NUMBER, AT(tolerance), "", "Of the rms residual, as a share of a vertex's weight.", 0,
     0, 1e-3, 1e-12, 1e3},
    {"contact", KEY_CHOICE, AT(contact), "", "How the load grows with the overlap.", .choices = contact_laws},
    {"stiffness", KEY_NUMBER, AT(stiffness), "N m-1",
     "Of each contact, at a small overlap; by default 1e5, or enough to stop the heaviest vertex from 20 m/s "
     "within its `radius`.",
     .initial = NAN, .low = 1e-6, .high = 1e12},
    {0},
};
#undef AT
const KeyTable solver_keys = {"The cloth solver", sizeof(SolverSpec), solver_rows};
