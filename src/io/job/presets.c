#include "io/job/presets.h"

const char *const material_preset_names[] = {
    "sand_silica_dry",     "loam",       "lunar_simulant", "dough", "mud",
    "karlsruhe_fine_sand", "lunar_grc1", "soft_clay",      "snow",  NULL};

const Preset material_presets[] = {
    {{{"model", "granular"},
      {"density", "1600"},
      {"youngs_modulus", "1e6"},
      {"poisson_ratio", "0.3"},
      {"friction_angle", "33"}},
     "Between the loose and the intermediate silica sand of Bendix report AM-68-1 (1968), as digitised by "
     "SBEL: "
     "1517 and 1666 kg/m3, 29 and 36.8 degrees. The elastic constants are chosen."},
    {{{"model", "granular"},
      {"density", "1500"},
      {"youngs_modulus", "1e6"},
      {"poisson_ratio", "0.3"},
      {"friction_angle", "29"},
      {"cohesion", "1720"}},
     "Strength of sandy loam at 15% water, from a transcription of Wong, Theory of Ground Vehicles (2008). "
     "The "
     "density and the elastic constants are chosen."},
    {{{"model", "granular"},
      {"density", "1760"},
      {"youngs_modulus", "1e6"},
      {"poisson_ratio", "0.3"},
      {"friction_angle", "38.4"}},
     "GRC-1, as in SBEL's simulation of the MGRU3 wheel tests (uwsbel/chrono-wisc). Poisson's ratio is "
     "chosen."},
    {{{"model", "paste"},
      {"density", "1200"},
      {"youngs_modulus", "1e5"},
      {"poisson_ratio", "0.49"},
      {"yield_stress", "300"},
      {"viscosity", "2395"},
      {"flow_index", "0.34"}},
     "Consistency and flow index of wheat dough, from Sharma, Hanna and Chen, Cereal Chemistry 70:59 (1993). "
     "The "
     "other values are chosen."},
    {{{"model", "paste"},
      {"density", "1600"},
      {"youngs_modulus", "3e4"},
      {"poisson_ratio", "0.48"},
      {"yield_stress", "100"},
      {"viscosity", "133"}},
     "The Bingham debris flow of the sedflux model's defaults: 100 Pa and 0.083 m2/s. The density and the "
     "elastic "
     "constants are chosen."},
    {{{"model", "critical_state"},
      {"density", "1432"},
      {"youngs_modulus", "1e8"},
      {"poisson_ratio", "0.2"},
      {"void_ratio", "0.85"},
      {"critical_friction_angle", "33.4"},
      {"shear_band", "0.002"},
      {"reference_modulus", "9.64e7"},
      {"stiffness_exponent", "0.747"},
      {"critical_void_ratio", "1.054"},
      {"critical_slope", "0.0788"},
      {"peak_gain", "2.33"},
      {"dilatancy", "0.579"},
      {"dilatancy_gain", "3"},
      {"hardening_strain", "0.00973"},
      {"compaction", "2.22"},
      {"density_effect", "5.24"}},
     "Fitted to five drained triaxial tests, at 50 to 400 kPa, and one oedometer test of Wichtmann's "
     "database. The void ratio is that of medium dense sand; the tests span 0.70 to 1.00. The critical void "
     "ratio is its loosest, from memory and unchecked. Poisson's ratio, the grains' density, the shear band "
     "and the greatest modulus are chosen."},
    {{{"model", "critical_state"},
      {"density", "1760"},
      {"youngs_modulus", "1e8"},
      {"poisson_ratio", "0.2"},
      {"void_ratio", "0.466"},
      {"grain_density", "2580"},
      {"critical_friction_angle", "33.4"},
      {"reference_modulus", "9.64e7"},
      {"stiffness_exponent", "0.747"},
      {"critical_void_ratio", "0.6125"},
      {"critical_slope", "0.0517"},
      {"peak_gain", "3.55"},
      {"dilatancy", "0.579"},
      {"dilatancy_gain", "4.57"},
      {"hardening_strain", "0.00973"},
      {"compaction", "2.22"},
      {"density_effect", "7.98"}},
     "The lunar simulant GRC-1, a quartz sand, at a relative density of 0.59. Its grains' density and its "
     "range, 1600 to 1890 kg/m3, are those of Oravec et al. (2010), from the Planetary Simulant Database. "
     "The rest is not measured on it: it is `karlsruhe_fine_sand` at the same relative density."},
    {{{"model", "cam_clay"},
      {"density", "1780"},
      {"youngs_modulus", "2e7"},
      {"poisson_ratio", "0.3"},
      {"void_ratio", "1.18"},
      {"grain_density", "3880"},
      {"critical_friction_angle", "25.4"},
      {"preconsolidation", "116.6e3"},
      {"lambda", "0.174"},
      {"kappa", "0.026"},
      {"tensile_strength", "2000"}},
     "The clay of the Abaqus example of a drained triaxial test, from a transcription of its input: M = 1, "
     "and a void ratio of 1.08 at 100 kPa. The densities are chosen for a saturated clay, and count its "
     "water with its grains. The greatest modulus is chosen, and so is the tensile strength, for its "
     "suction."},
    {{{"model", "cam_clay"},
      {"density", "250"},
      {"youngs_modulus", "3e7"},
      {"poisson_ratio", "0.3"},
      {"void_ratio", "2.668"},
      {"grain_density", "917"},
      {"critical_friction_angle", "15.6"},
      {"preconsolidation", "3000"},
      {"lambda", "0.36"},
      {"kappa", "0.0009"},
      {"tensile_strength", "600"}},
     "The snow of an avalanche at the Vallee de la Sionne, from a transcription of Li et al. (2021, "
     "Landslides, case V): M = 0.7, beta = 0.2, and 3 MPa without stress, which gives kappa. The density and "
     "the greatest modulus are chosen, and so is lambda, so that 500 kPa doubles the density."},
};

#define FROM_CODIM_IPC(values) "Of a plate with Codim-IPC's values (Li, Kaufman and Jiang 2021): " values "."

const char *const cloth_preset_names[] = {"cotton", "wool", "denim", "silk", NULL};

const Preset cloth_presets[] = {
    {{{"areal_density", "0.150"}, {"stretch", "261"}, {"poisson_ratio", "0.243"}, {"bend", "2.34e-6"}},
     FROM_CODIM_IPC("0.318 mm, 473 kg/m3, 0.821 MPa")},
    {{{"areal_density", "0.235"}, {"stretch", "96.6"}, {"poisson_ratio", "0.277"}, {"bend", "2.81e-6"}},
     FROM_CODIM_IPC("0.568 mm, 413 kg/m3, 0.170 MPa")},
    {{{"areal_density", "0.264"}, {"stretch", "1616"}, {"bend", "5.86e-5"}},
     FROM_CODIM_IPC("0.66 mm, 400 kg/m3, and 2.448 MPa without the threads' own stiffness")},
    {{{"areal_density", "0.0149"}, {"stretch", "103"}, {"bend", "2.77e-7"}},
     FROM_CODIM_IPC("0.18 mm, 83 kg/m3, and 0.57 MPa without the threads' own stiffness")},
};
