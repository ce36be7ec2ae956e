#include "batch/arrays.h"
#include "batch/pieces.h"
#include "worlds.h"

#define TIMES "duration: 0.04\nsample_period: 0.01\n"

/* A thin blade on a servo ploughs sand, with paste beside it and a loose ball. */
#define GRAINS                                                                                          \
  TIMES "settle: 0.004\ngrid: {voxel: 0.005}\n"                                                         \
        "materials: {sand: {preset: sand_silica_dry}, mud: {preset: mud}}\n"                            \
        "fills:\n"                                                                                      \
        "  bed: {material: sand, shape: box, size: [0.03, 0.02, 0.01], position: [0, 0, 0.005]}\n"      \
        "  lump: {material: mud, shape: box, size: [0.01, 0.01, 0.01], position: [0.02, 0, 0.005]}\n"   \
        "bodies:\n"                                                                                     \
        "  ground: {shape: plane}\n"                                                                    \
        "  ball: {shape: sphere, radius: 0.006, position: [0.005, 0, 0.0165], density: 2000}\n"         \
        "  blade: {shape: box, size: [0.003, 0.015, 0.02], position: [-0.017, 0, 0.012], mass: 0.05,\n" \
        "          joint: {type: slide, axis: [1, 0, 0], motor: {speed: 0.3}}}\n"

/* A damped sheet lands on a free ball, and outgrows its list of contacts within a step. */
#define CLOTH                                                                                         \
  TIMES "cloths:\n"                                                                                   \
        "  sheet: {preset: cotton, vertices: [6, 6], spacing: 0.005, position: [0, 0, 0.0055],\n"     \
        "          velocity: [0, 0, -0.3], damping: 0.001}\n"                                         \
        "  under: {preset: cotton, vertices: [6, 6], spacing: 0.005, position: [0.002, 0, 0.0011]}\n" \
        "bodies:\n"                                                                                   \
        "  ground: {shape: plane}\n"                                                                  \
        "  ball: {shape: sphere, radius: 0.005, position: [0, 0, 0.013], density: 1000}\n"

/* A sled is thrown too fast for the planned step, and caught, beside a block in a periodic grid. */
#define THROW                                                                                           \
  TIMES                                                                                                 \
  "grid: {voxel: 0.005, periodic: [x], min: [-0.02, -0.1, -0.1], max: [0.02, 0.1, 0.1]}\n"              \
  "materials: {jelly: {model: elastic, density: 1000, youngs_modulus: 1e4, poisson_ratio: 0.3}}\n"      \
  "fills: {block: {material: jelly, shape: box, size: [0.01, 0.01, 0.01], position: [0, 0, 0.005]}}\n"  \
  "bodies:\n"                                                                                           \
  "  ground: {shape: plane, adhesion: 100}\n"                                                           \
  "  sled: {shape: sphere, radius: 0.005, position: [0, 0.03, 0.03], mass: 1, velocity: [0.1, 0, 0],\n" \
  "         force: [[[0.012, 3000], [0.012, -3000], [0.024, -3000], [0.024, 0]], 0, 0]}\n"

#define BALLS                                                      \
  TIMES "frames: {worlds: all}\n"                                  \
        "bodies: {ball: {shape: sphere, radius: 0.01, mass: 1}}\n" \
        "sweep: {product: {gravity: [1, 10], step: [0.001, 0.00001]}}\n"

static const char *const jobs[] = {GRAINS, CLOTH, THROW};

/* Takes every world of a controlled batch to its next sample, and counts their frames. */
static int step_run(TestRun *run) {
  int frames = 0;
  Error error;
  if (batch_is_waiting(run->batch))
    assert_ok(batch_release(run->batch, false, &error), error);
  while (!batch_is_waiting(run->batch)) {
    assert_ok(batch_advance(run->batch, &error), error);
    for (int world = 0; world < run->job.sweep.world_count; world++)
      frames += batch_progress(run->batch, world).has_frame;
  }
  assert_ok(batch_gather(run->batch, &error), error);
  return frames;
}

TEST(a_step_takes_every_world_to_its_next_sample) {
  TestRun run;
  open_batch(&run, &cpu_backend, BALLS, true);
  for (int samples = 1; samples <= 5; samples++) {
    assert_false(batch_is_finished(run.batch));
    assert_int_equal(step_run(&run), 4);
    for (int world = 0; world < 4; world++) {
      Outcome outcome = observe(&run, world);
      double time = 0.01 * (samples - 1);
      assert_int_equal(outcome.samples, samples);
      assert_int_equal(outcome.summary.status, samples < 5 ? WORLD_PENDING : WORLD_OK);
      assert_near(batch_progress(run.batch, world).steps * outcome.summary.step, time, 1e-12);
      assert_near(outcome.bodies[samples - 1].velocity.z, outcome.summary.gravity.z * time, 1e-6);
    }
  }
  assert_true(batch_is_finished(run.batch));
  close_run(&run);
}

TEST(stepping_gives_the_bits_of_running) {
  for (int j = 0; j < COUNT_OF(jobs); j++) {
    TestRun run;
    open_batch(&run, &cpu_backend, jobs[j], true);
    for (int sample = 0; sample < 5; sample++)
      step_run(&run);
    assert_int_equal(observe(&run, 0).summary.digest, digest_of(&cpu_backend, jobs[j]));
    close_run(&run);
  }
}

TEST(worlds_that_differ_only_from_time_zero_settle_once) {
  TestRun run;
  open_run(&run, &cpu_backend,
           GRAINS "sweep: {product: {bodies.ground.friction: [0.5, 0.6], "
                  "bodies.blade.joint.motor.speed: [0.1, 0.2, 0.3]}, copies: 2}\n");
  batch_share_settling(run.batch);
  finish_run(&run);
  int spared = 0;
  for (int world = 0; world < 12; world++) {
    const double steps = observe(&run, world).summary.steps - (double)batch_progress(run.batch, world).steps;
    assert_true(steps == 0 || steps == run.scenes[world].world.coupling.model.settle_steps - 1);
    spared += steps > 0;
  }
  assert_int_equal(spared, 4); /* two speeds at each friction, and no copy */
  close_run(&run);
}

TEST(a_world_that_is_saved_while_it_waits_for_another_settles_by_itself) {
  TestRun run;
  Error error;
  Snapshot snapshot;
  Backend one_round = cpu_backend;
  one_round.rounds = 1;
  open_run(&run, &one_round, GRAINS "sweep: {product: {bodies.blade.joint.motor.speed: [0.2, 0.3]}}\n");
  batch_share_settling(run.batch);
  assert_ok(batch_run(run.batch, &error), error);
  assert_true(batch_progress(run.batch, 0).steps > 0 && batch_progress(run.batch, 1).share == 0);
  assert_ok(batch_save(run.batch, 1, &run.pool, &snapshot, &error), error);
  TestRun resumed;
  open_run(&resumed, &cpu_backend, GRAINS);
  assert_true(batch_restore(resumed.batch, 0, snapshot));
  finish_run(&resumed);
  assert_int_equal(observe(&resumed, 0).summary.digest, digest_of(&cpu_backend, GRAINS));
  close_run(&resumed);
  close_run(&run);
}

TEST(a_world_needs_no_scratch_between_rounds) {
  for (int j = 0; j < COUNT_OF(jobs); j++)
    assert_int_equal(digest_through_snapshots(&cpu_backend, jobs[j]), digest_of(&cpu_backend, jobs[j]));
}

TEST(a_snapshot_goes_back_in_time_and_into_another_place) {
  TestRun run;
  Error error;
  Snapshot snapshot;
  open_batch(&run, &cpu_backend, GRAINS "sweep: {copies: 2}\n", true);
  for (int sample = 0; sample < 3; sample++)
    step_run(&run);
  assert_ok(batch_save(run.batch, 0, &run.pool, &snapshot, &error), error);
  finish_run(&run);
  assert_true(batch_restore(run.batch, 1, snapshot));
  assert_int_equal(batch_progress(run.batch, 1).samples, 3);
  finish_run(&run);
  Outcome first = observe(&run, 0);
  Outcome second = observe(&run, 1);
  assert_int_equal(first.summary.digest, second.summary.digest);
  assert_memory_equal(first.bodies, second.bodies, sizeof(BodyRow) * 5 * 3);
  assert_memory_equal(first.contacts, second.contacts, sizeof(ContactRow) * 5 * 3 * 2);
  close_run(&run);
}

TEST(a_snapshot_at_a_halved_step_goes_into_a_fresh_world) {
  TestRun run;
  Error error;
  Snapshot snapshot;
  open_batch(&run, &cpu_backend, THROW, true);
  for (int sample = 0; sample < 2; sample++)
    step_run(&run);
  assert_ok(batch_save(run.batch, 0, &run.pool, &snapshot, &error), error);
  assert_true(run.scenes->sampling.halvings > 0);
  TestRun fresh;
  open_batch(&fresh, &cpu_backend, THROW, true);
  assert_true(batch_restore(fresh.batch, 0, snapshot));
  finish_run(&fresh);
  assert_int_equal(observe(&fresh, 0).summary.digest, digest_of(&cpu_backend, THROW));
  close_run(&fresh);
  close_run(&run);
}

TEST(no_two_rows_of_the_states_share_a_key) {
  World world = {0};
  WorldFields fields;
  list_fields(&world, &fields);
  for (const WorldField *a = fields.items; a < fields.items + fields.count; a++)
    for (const WorldField *b = fields.items; a->key && b < a; b++)
      if (b->key && !a->pair == !b->pair && a->side == b->side)
        assert_string_not_equal(a->key, b->key);
}

TEST(a_snapshot_that_lacks_any_record_changes_nothing) {
  TestRun run;
  Error error;
  Snapshot snapshot;
  open_batch(&run, &cpu_backend, GRAINS, true);
  assert_ok(batch_save(run.batch, 0, &run.pool, &snapshot, &error), error);
  step_run(&run);
  for (StateRecord *record = snapshot.records; record < snapshot.records + snapshot.count; record++) {
    record->key[0] ^= 1;
    assert_false(batch_restore(run.batch, 0, snapshot));
    record->key[0] ^= 1;
  }
  finish_run(&run);
  assert_int_equal(observe(&run, 0).summary.digest, digest_of(&cpu_backend, GRAINS));
  close_run(&run);
}

TEST(a_scene_that_is_loaded_again_starts_afresh) {
  TestRun run;
  Error error;
  open_run(&run, &cpu_backend, GRAINS);
  finish_run(&run);
  Outcome first = observe(&run, 0);
  assert_ok(batch_load(run.batch, 0, run.scenes, &error), error);
  assert_int_equal(batch_progress(run.batch, 0).samples, 0);
  finish_run(&run);
  assert_int_equal(observe(&run, 0).summary.digest, first.summary.digest);
  close_run(&run);
}

static void copy_pieces(Queue *queue, const Move *pieces, int count) {
  (void)queue;
  for (const Move *piece = pieces; piece < pieces + count; piece++)
    for (size_t at = 0; at < piece->bytes; at++)
      ((char *)piece->target)[at] = piece->source ? ((const char *)piece->source)[at] : 0;
}

/* As a GPU is asked to, and as the CPU does it. */
TEST(pieces_of_any_size_go_to_the_back_end_and_come_back) {
  enum { BYTES = 200000, GAP = 70001 };
  static char sent[BYTES], kept[BYTES], received[BYTES];
  for (int at = 0; at < BYTES; at++)
    sent[at] = (char)(1 + at % 101);
  for (int has_list = 0; has_list < 2; has_list++) {
    Backend backend = cpu_backend;
    backend.copy_pieces = has_list ? copy_pieces : NULL;
    const Worker worker = {&backend, backend.queue_open(&(Device){1}, 0)};
    Pieces pieces = {0};
    Error error;
    memset(kept, 0, BYTES);
    pieces_add(&pieces, kept, sent, 3);
    pieces_add(&pieces, kept + 3, sent + 3, BYTES - 3);
    assert_ok(pieces_upload(&pieces, worker, &error), error);
    pieces_add(&pieces, kept + 5, NULL, GAP);
    assert_ok(pieces_move(&pieces, worker, &error), error);
    pieces_add(&pieces, received + 7, kept + 7, BYTES - 7);
    pieces_add(&pieces, received, kept, 7);
    assert_ok(pieces_download(&pieces, worker, &error), error);
    for (int at = 0; at < BYTES; at++)
      assert_int_equal(received[at], at >= 5 && at < 5 + GAP ? 0 : sent[at]);
    pieces_release(&pieces);
    backend.queue_close(worker.queue);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_step_takes_every_world_to_its_next_sample),
      cmocka_unit_test(stepping_gives_the_bits_of_running),
      cmocka_unit_test(a_scene_that_is_loaded_again_starts_afresh),
      cmocka_unit_test(worlds_that_differ_only_from_time_zero_settle_once),
      cmocka_unit_test(a_world_that_is_saved_while_it_waits_for_another_settles_by_itself),
      cmocka_unit_test(a_world_needs_no_scratch_between_rounds),
      cmocka_unit_test(a_snapshot_goes_back_in_time_and_into_another_place),
      cmocka_unit_test(a_snapshot_at_a_halved_step_goes_into_a_fresh_world),
      cmocka_unit_test(pieces_of_any_size_go_to_the_back_end_and_come_back),
      cmocka_unit_test(no_two_rows_of_the_states_share_a_key),
      cmocka_unit_test(a_snapshot_that_lacks_any_record_changes_nothing)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
