#include "check.h"
#include "kernels/mpm/materials/material.h"

static Deviator turned_deviator(Quat turn, Vec3 principal) {
  Frame f = frame_of(pose_of(splat(0), turn));
  Vec3 rows[3];
  for (int i = 0; i < 3; i++)
    rows[i] = direction_out_of(&f, vec3(principal.x * component(f.x, i), principal.y * component(f.y, i),
                                        principal.z * component(f.z, i)));
  return (Deviator){(float)rows[0].x, (float)rows[1].y, (float)rows[0].y, (float)rows[0].z, (float)rows[1].z};
}

static Material sand_of(float friction) {
  return (Material){{.model = MODEL_granular, .shear = 0.1F, .bulk = 0.2F},
                    {.granular = {.friction = friction}}};
}

/* From triaxial compression to extension, in any axes, the principal stresses end on Mohr-Coulomb's line. */
TEST(granular_yields_at_its_friction_angle) {
  uint64_t seed = 4;
  for (int i = 0; i < 5000; i++) {
    double sine = sincos_degrees(uniform(&seed, 5, 60)).sine;
    Material sand = sand_of((float)sine);
    double middle = i < 2 ? 2 * i - 1 : uniform(&seed, -1, 1);
    Vec3 principal = scale(subtract(vec3(1, middle, -1), splat(middle / 3)), 0.01);
    Strain strain = {turned_deviator(quat_of_angles(uniform_vector(&seed, 180)), principal), -1e-4F};
    double before = second_invariant(strain.shear);
    granular_yield(&sand.base, &sand.own.granular, (TrialPoint){&strain, .before = &strain});
    double stress_per_strain = 0.2 * sqrt(second_invariant(strain.shear) / before);
    double least = 2e-5 - principal.x * stress_per_strain;
    double most = 2e-5 - principal.z * stress_per_strain;
    assert_near((most - least) / (most + least), sine, 5e-4);
  }
}

/* The same, on Matsuoka and Nakai's surface as they wrote it. */
TEST(the_rounded_cone_is_matsuoka_and_nakais) {
  uint64_t seed = 6;
  for (int i = 0; i < 5000; i++) {
    double sine = sincos_degrees(uniform(&seed, 5, 60)).sine;
    Material sand = sand_of((float)(sine * gain_in_simple_shear(sine)));
    sand.base.is_rounded = true;
    double middle = i < 2 ? 2 * i - 1 : uniform(&seed, -1, 1);
    Vec3 principal = scale(subtract(vec3(1, middle, -1), splat(middle / 3)), 0.01);
    Strain strain = {turned_deviator(quat_of_angles(uniform_vector(&seed, 180)), principal), -1e-4F};
    double before = second_invariant(strain.shear);
    granular_yield(&sand.base, &sand.own.granular, (TrialPoint){&strain, .before = &strain});
    Vec3 s = add_scaled(splat(2e-5), principal, -0.2 * sqrt(second_invariant(strain.shear) / before));
    double ratio = (s.x + s.y + s.z) * (1 / s.x + 1 / s.y + 1 / s.z);
    assert_near(sqrt((ratio - 9) / (ratio - 1)), sine, 5e-4);
  }
}

/* Where the middle strain grows as a round footing's hoop does, associated flow ends on the cone's corner. */
TEST(associated_flow_takes_the_middle_stress_to_the_least) {
  uint64_t seed = 8;
  for (int i = 0; i < 200; i++) {
    const float sine = (float)sincos_degrees(uniform(&seed, 15, 45)).sine;
    Material sand = sand_of(sine);
    sand.base.swells = true;
    sand.own.granular =
        (Granular){sine, .dilatancy = sine, .dilation_limit = 1, .cap = INFINITY, .sine = sine};
    const Quat axes = quat_of_angles(uniform_vector(&seed, 180));
    const double hoop = uniform(&seed, 0.1, 0.5);
    const Vec3 rate = scale(vec3((1 - hoop) * (1 + sine), hoop * (1 + sine), sine - 1), 1e-5);
    const double third = (rate.x + rate.y + rate.z) / 3;
    const Deviator e = turned_deviator(axes, subtract(rate, splat(third)));
    const float t = (float)third;
    const float gradient[3][3] = {
        {e.xx + t, e.xy, e.xz}, {e.xy, e.yy + t, e.yz}, {e.xz, e.yz, t - e.xx - e.yy}};
    Strain strain = {{0}, -0.003F};
    MaterialState none = {{0}};
    for (int step = 0; step < 3000; step++)
      update_stress(&sand, &strain, &none, gradient, (Neighbourhood){VISCOUS_PASS});
    const double j2 = second_invariant(strain.shear);
    assert_true(j2 > 1e-10);
    assert_near(determinant(strain.shear) / (2 * pow(j2 / 3, 1.5)), -1, 1e-3);
  }
}

TEST(parted_grains_carry_nothing_until_the_gap_closes) {
  Material sand = sand_of(0.5F);
  MaterialState none = {{0}};
  Strain strain = {{0}};
  Stress stress = update_stress(&sand, &strain, &none, (const float[3][3]){{0.01F}}, (Neighbourhood){0});
  assert_true(stress.pressure == 0 && second_invariant(stress.shear) == 0);
  assert_true(
      update_stress(&sand, &strain, &none, (const float[3][3]){{-0.009F}}, (Neighbourhood){0}).pressure == 0);
  assert_near(
      update_stress(&sand, &strain, &none, (const float[3][3]){{-0.002F}}, (Neighbourhood){0}).pressure, 2e-4,
      1e-8);
}

TEST(strain_turns_with_the_material) {
  uint64_t seed = 5;
  Vec3 principal = vec3(0.003, -0.001, -0.002);
  Vec3 turn = uniform_vector(&seed, 1);
  float w[3];
  narrow(w, scale(turn, 1e-4));
  const float gradient[3][3] = {{0, -w[2], w[1]}, {w[2], 0, -w[0]}, {-w[1], w[0], 0}};
  Deviator e = turned_deviator(quat(1, splat(0)), principal);
  for (int i = 0; i < 10000; i++)
    e = jaumann_update(e, gradient, 0);
  Deviator x = turned_deviator(quat_exp(turn), principal);
  Deviator error = {e.xx - x.xx, e.yy - x.yy, e.xy - x.xy, e.xz - x.xz, e.yz - x.yz};
  assert_near(sqrtf(second_invariant(error)), 0, 2e-6);
}

/* At a Young's modulus of 0.25 in the kernels' units, and a voxel that is far wider than its shear band. */
static Material soil_of(MaterialModel model, uint64_t *seed) {
  const Elasticity elastic = {1500, exponential(uniform(seed, 13, 20)), uniform(seed, 0, 0.45)};
  const MaterialUnits units = {0.25 / elastic.youngs_modulus, 1e-4, 0.02};
  const double void_ratio = uniform(seed, 0.6, 1.3);
  const double tension = fmax(uniform(seed, -1e3, 1e3), 0);
  Material soil = {{.model = model,
                    .shear = (float)(shear_modulus(&elastic) * units.per_pascal),
                    .bulk = (float)(bulk_modulus(&elastic) * units.per_pascal)}};
  const CriticalStateSpec sand = {void_ratio, 2650, 33,  0.003, tension, 1e8, 0.5, 1.05,
                                  0.05,       2,    0.9, 1,     0.01,    4,   6};
  const CamClaySpec clay = {void_ratio, 2650, 25, 0.003, 2e4, 0.17, 0.03, tension};
  if (model == MODEL_critical_state)
    critical_state_convert(&sand, &elastic, units, &soil.base, &soil.own.critical_state);
  else
    cam_clay_convert(&clay, &elastic, units, &soil.base, &soil.own.cam_clay);
  return soil;
}

TEST(only_a_band_softens_faster_than_its_strain) {
  uint64_t seed = 9;
  for (int i = 0; i < 200; i++) {
    const Vec3 slip = uniform_vector(&seed, 1e-4);
    const Vec3 normal = uniform_vector(&seed, 1);
    float band[3][3];
    for (int row = 0; row < 3; row++)
      narrow(band[row], scale(normal, component(slip, row)));
    assert_near(softening_pace(5, (const float(*)[3])band), 5, 1e-3);
  }
  assert_near(softening_pace(5, (const float[3][3]){{1e-4F}, {0, 1e-4F}, {0, 0, -2e-4F}}), 1, 1e-3);
  assert_near(softening_pace(5, (const float[3][3]){{1e-4F}, {0}, {0, 0, -1e-4F}}), 1, 1e-3);
}

TEST(sand_that_shears_dilates_into_its_gap) {
  Material sand = sand_of(0.5F);
  sand.base.swells = true;
  sand.own.granular = (Granular){0.5F, .dilatancy = 0.5F, .dilation_limit = 1, .cap = INFINITY, .sine = 0.5F};
  MaterialState none = {{0}};
  Strain strain = {{0}, 0.01F};
  for (int step = 1; step <= 30; step++) {
    const float shearing[3][3] = {{0, 0, 1e-3F}};
    const Stress stress = update_stress(&sand, &strain, &none, shearing, (Neighbourhood){VISCOUS_PASS});
    assert_true((stress.pressure > 0) == (step > 16)); /* on the corner, it dilates by 0.6 of the shear */
  }
}

/* Through shocks, gaps and long flow, a soil keeps count of its volume, swells no further than its step
 * allows, and holds no shear that its pressure does not. */
TEST(soils_stay_sound_on_any_path) {
  uint64_t seed = 7;
  for (int i = 0; i < 200; i++) {
    const Material soil = soil_of(i % 2 ? MODEL_cam_clay : MODEL_critical_state, &seed);
    Strain strain = {{0}};
    MaterialState own = {{0}};
    float gradient[3][3] = {{0}};
    double volume = 0;
    for (int step = 0; step < 2000; step++) {
      const double size = step % 50 ? 0 : exponential(uniform(&seed, -14, -5));
      for (int row = 0; row < 3 && size > 0; row++) {
        narrow(gradient[row], uniform_vector(&seed, size));
        gradient[row][row] -=
            (float)(size * clamp(10 * volume, -1, 1)); /* so that it stays near its packing */
      }
      update_stress(&soil, &strain, &own, (const float(*)[3])gradient, (Neighbourhood){STATEFUL_PASS});
      volume += (double)gradient[0][0] + gradient[1][1] + gradient[2][2];
      assert_near(strain.volume + strain.plastic_volume, volume, 1e-4);
      assert_true(strain.plastic_volume < 0.3);
      const double deviator = 2 * soil.base.shear * sqrt(3.0 * second_invariant(strain.shear));
      assert_true(deviator >= 0 && (strain.volume <= soil.base.apex || deviator < 1e-7));
      assert_true(i % 2 || deviator < SAND_MOST_RATIO * 1.01 * confinement_of(&soil.base, &strain) + 1e-9);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(granular_yields_at_its_friction_angle),
                                     cmocka_unit_test(the_rounded_cone_is_matsuoka_and_nakais),
                                     cmocka_unit_test(associated_flow_takes_the_middle_stress_to_the_least),
                                     cmocka_unit_test(only_a_band_softens_faster_than_its_strain),
                                     cmocka_unit_test(sand_that_shears_dilates_into_its_gap),
                                     cmocka_unit_test(parted_grains_carry_nothing_until_the_gap_closes),
                                     cmocka_unit_test(soils_stay_sound_on_any_path),
                                     cmocka_unit_test(strain_turns_with_the_material)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
