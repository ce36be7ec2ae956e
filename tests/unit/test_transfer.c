#include "check.h"
#include "kernels/mpm/g2p.h"
#include "kernels/mpm/shared_tile.h"

static Channel shared_tile[3];

static uint32_t random_anchor(uint64_t *seed) {
  *seed = hash_word(*seed, 1);
  return (uint32_t)*seed & ((1U << 29) - 1);
}

static Vec3 from_anchor(uint32_t anchor, int node) {
  int row = node / SHARED_X;
  int layer = row / SHARED_Y;
  return subtract(vec3(node % SHARED_X, row % SHARED_Y, layer),
                  grain_position(splat(CELL_OFFSET), &(Place){.anchor = anchor}));
}

static Affine random_field(uint64_t *seed, double most) {
  Affine field = {triple_of_vec3(uniform_vector(seed, most))};
  for (int axis = 0; axis < 3; axis++)
    field.slope[axis] = triple_of_vec3(uniform_vector(seed, most));
  return field;
}

static double distance(Triple a, Vec3 b) { return length(subtract(vec3_of_triple(a), b)); }

TEST(g2p_gives_back_an_affine_field) {
  uint64_t seed = 6;
  for (int trial = 0; trial < 300; trial++) {
    uint32_t anchor = random_anchor(&seed);
    Affine field = random_field(&seed, 1);
    for (int n = 0; n < SHARED_NODES; n++) {
      Triple v = field.value;
      for (int axis = 0; axis < 3; axis++)
        v = triple_fma((float)component(from_anchor(anchor, n), axis), field.slope[axis], v);
      for (int c = 0; c < 3; c++)
        shared_tile[c].at[n] = float_bits(v.at[c]);
    }
    Stencil stencil = stencil_of(anchor, 0);
    Affine gathered = g2p(shared_tile, &stencil);
    assert_near(distance(gathered.value, vec3_of_triple(field.value)), 0, 1e-6);
    for (int axis = 0; axis < 3; axis++)
      assert_near(distance(gathered.slope[axis], vec3_of_triple(field.slope[axis])), 0, 1e-5);
  }
}

TEST(p2g_keeps_the_total_and_its_moments_within_its_bound) {
  uint64_t seed = 7;
  for (int trial = 0; trial < 3000; trial++) {
    uint32_t anchor = random_anchor(&seed);
    Affine field = random_field(&seed, 1);
    field = affine_scaled(field, 0.999F * SUM32_LIMIT / share_bound(&field));
    Stencil stencil = stencil_of(anchor, 0);
    clear_shared_tile(shared_tile, &(Tile){0}, 3);
    p2g(shared_tile, &stencil, &field, trial % 2);
    Vec3 total = splat(0);
    Vec3 moments[3] = {{0}};
    for (int n = 0; n < SHARED_NODES; n++) {
      Vec3 share =
          vec3((int32_t)shared_tile[0].at[n], (int32_t)shared_tile[1].at[n], (int32_t)shared_tile[2].at[n]);
      total = add(total, share);
      for (int axis = 0; axis < 3; axis++)
        moments[axis] = add_scaled(moments[axis], share, 4 * component(from_anchor(anchor, n), axis));
    }
    assert_near(distance(field.value, total), 0, trial % 2 ? 1 : 15);
    for (int axis = 0; axis < 3; axis++)
      assert_near(distance(field.slope[axis], moments[axis]), 0, 60);
  }
}

TEST(a_new_anchor_leaves_the_grain_where_it_is_at_any_distance) {
  uint64_t seed = 8;
  for (int trial = 0; trial < 20000; trial++) {
    Tile tile = {.index = {trial % 3 - 1, MAX_EXTENT / TILE_Y - 1, 131072 / TILE_Z}};
    Place place = {.anchor = random_anchor(&seed)};
    narrow(place.shift, uniform_vector(&seed, 0.35));
    Address address = address_of(&tile, place, NO_LEAD);
    Vec3 after = grain_position(subtract(corner_of(address.tile), corner_of(tile.index)), &address.place);
    assert_true(length(subtract(after, grain_position(splat(0), &place))) == 0);
    for (int axis = 0; axis < 3; axis++) {
      assert_near(address.place.shift[axis], 0, ANCHOR_UNIT / 2);
      assert_int_equal(key_index(tile_key(address.tile, 7), axis), address.tile[axis] + 1);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(g2p_gives_back_an_affine_field),
      cmocka_unit_test(p2g_keeps_the_total_and_its_moments_within_its_bound),
      cmocka_unit_test(a_new_anchor_leaves_the_grain_where_it_is_at_any_distance)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
