/* The algorithm. A round runs the passes of UPKEEP once, then those of STEP several times. A pass does
 * nothing for a world that has no use for it, so each world keeps its own windows and its own clock.
 *
 * A row gives the pass; how many items it has for a world now; what those items are; the memory that its
 * team shares; and, on a GPU, its usual threads and the teams of them that a multiprocessor should hold. */
#pragma once

#include "kernels/advance.h"
#include "kernels/carry.h"
#include "kernels/cloth/sample.h"
#include "kernels/cloth/step.h"
#include "kernels/nodes.h"
#include "kernels/packing.h"
#include "kernels/sample.h"
#include "kernels/step.h"

#define UPKEEP(PASS)                                                                \
  PASS(count_grains, old_filled_tiles, FILLED_TILES, CountScratch, 256, 4)          \
  PASS(allot_tiles, remapping_worlds, FILLED_WORLDS, char, 256, 1)                  \
  PASS(seat_grains, old_filled_tiles, FILLED_TILES, char, 256, 4)                   \
  PASS(meet_parts, new_filled_tiles, FILLED_TILES, MeetScratch, 256, 3)             \
  PASS(carry_momentum, new_filled_tiles, FILLED_TILES, CarryScratch, 256, 3)        \
  PASS(start_nodes, new_tiles, ALL_TILES, char, 128, 8)                             \
  PASS(spread_volumes, packing_filled_tiles, FILLED_TILES, SpreadScratch, 256, 4)   \
  PASS(compare_volumes, packing_filled_tiles, FILLED_TILES, PackingScratch, 256, 3) \
  PASS(open_window, remapping_worlds, FILLED_WORLDS, char, 32, 1)                   \
  PASS(sample_grains, sampling_tiles, FILLED_TILES, SampleScratch, 128, 3)          \
  PASS(sample_fabric, sampling_fabrics, FABRICS, Totals, 128, 4)                    \
  PASS(close_sample, sampling_worlds, ONE_WORLD, char, 32, 1)

#define STEP(PASS)                                                         \
  PASS(probe_meshes, stepping_probes, PROBE_BATCHES, char, PROBE_BATCH, 8) \
  PASS(step_grains, plain_tiles, PLAIN_TILES, StepScratch, 128, 5)         \
  PASS(step_viscous, viscous_tiles, VISCOUS_TILES, ViscousScratch, 128, 5) \
  PASS(step_nodes, stepping_tiles, ALL_TILES, char, 128, 16)               \
  PASS(step_small_cloth, small_fabrics, SMALL_FABRICS, Desk, 32, 8)        \
  PASS(step_large_cloth, large_fabrics, LARGE_FABRICS, Desk, 256, 2)       \
  PASS(advance_driven, driven_worlds, DRIVEN_WORLDS, char, 32, 20)         \
  PASS(advance_free, free_worlds, FREE_WORLDS, char, 32, 1)

#define PASS_NUMBER(pass, ...) PASS_##pass,
enum { UPKEEP(PASS_NUMBER) STEP(PASS_NUMBER) PASS_COUNT };

enum { STEPS_PER_ROUND = 8 };
