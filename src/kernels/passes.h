/* The algorithm, as a table of passes. A round runs the passes of REMAP and SAMPLE once, and then those of
 * STEP several times. A pass skips a world that is not due for it, so each world keeps its own windows and
 * its own clock. A team is a thread block on the GPU, and one thread on the CPU.
 *
 * The columns are:
 *   pass       the function
 *   view       makes its first argument from the world
 *   is_needed  whether a world ever needs it; see work.h
 *   items      its units of work, which teams take one at a time
 *   Shared     the type of a team's shared memory
 *   threads    in a team on the GPU, usually
 *   teams      how many a GPU's multiprocessor should hold at once
 *
 * The last two are tuned on an H100 for g2p2g, the mesh searches and cloth: no size nearby is 3% faster. */
#pragma once

#include "kernels/advance.h"
#include "kernels/cloth/sample.h"
#include "kernels/cloth/step.h"
#include "kernels/mpm/apic.h"
#include "kernels/mpm/bin_arrivals.h"
#include "kernels/mpm/cloth_contact.h"
#include "kernels/mpm/easing.h"
#include "kernels/mpm/features/check.h"
#include "kernels/mpm/find_contacts.h"
#include "kernels/mpm/g2p2g.h"
#include "kernels/mpm/grid.h"
#include "kernels/mpm/sample.h"
#include "kernels/mpm/solids/find.h"
#include "kernels/mpm/solids/volumes.h"
#include "kernels/work.h"

// clang-format off
/* Starts a window of MPM: bins the grains into tiles again, and transfers their momentum to the new grid. */
#define REMAP(PASS) \
  PASS(flag_near_cloth,   mpm_of,   meets_cloth,     FILLED_TILES,      char,          128, 4) \
  PASS(count_grains,      mpm_of,   has_grains,      FILLED_TILES,      CountShared,   256, 4) \
  PASS(count_arrivals,    mpm_of,   has_arrivals,    ONE_WORLD,         char,          256, 1) \
  PASS(add_ghost_tiles,   mpm_of,   wraps_round,     ONE_WORLD,         char,          256, 1) \
  PASS(allocate_tiles,    mpm_of,   has_grains,      ONE_WORLD,         char,          256, 1) \
  PASS(bin_grains,        mpm_of,   has_grains,      FILLED_TILES,      char,          256, 4) \
  PASS(bin_arrivals,      mpm_of,   has_arrivals,    ONE_WORLD,         char,          256, 1) \
  PASS(watch_tile,        mpm_of,   may_sleep,       NEXT_FILLED_TILES, PartCandidates, 128, 4) \
  PASS(lull_tile,         mpm_of,   may_sleep,       NEXT_FILLED_TILES, char,          128, 8) \
  PASS(find_contacts,     mpm_of,   has_grains,      NEXT_FILLED_TILES, ContactShared, 128, 5) \
  PASS(find_cuts,         mpm_of,   has_thin_walls,  NEXT_FILLED_TILES, CutShared,     128, 5) \
  PASS(rest_contacts,     mpm_of,   may_sleep,       NEXT_FILLED_TILES, char,          128, 4) \
  PASS(cut_at_cloth,      mpm_of,   meets_cloth,     NEXT_FILLED_TILES, NodeMoves,     128, 4) \
  PASS(check_features,    mpm_of,   has_grains,      NEXT_FILLED_TILES, FeatureShared, 128, 4) \
  PASS(link_ghosts,       mpm_of,   wraps_round,     NEXT_TILES,        char,          128, 8) \
  PASS(restore_momentum,  mpm_of,   has_saved,       NEXT_FILLED_TILES, char,          128, 4) \
  PASS(transfer_momentum, mpm_of,   has_grains,      NEXT_FILLED_TILES, ApicShared,    256, 3) \
  PASS(wrap_momentum,     mpm_of,   wraps_round,     NEXT_TILES,        char,          128, 8) \
  PASS(list_cells,        mpm_of,   joins_nodes,     NEXT_FILLED_TILES, char,          256, 4) \
  PASS(pair_solids,       mpm_of,   joins_nodes,     NEXT_TILES,        PairShared,    256, 2) \
  PASS(init_grid,         mpm_of,   has_grains,      NEXT_TILES,        char,          128, 8) \
  PASS(ease_grains,       mpm_of,   needs_easing,    NEXT_FILLED_TILES, Channel,       256, 4) \
  PASS(start_solids,      mpm_of,   joins_nodes,     NODE_BATCHES,      char,   NODE_BATCH, 8) \
  PASS(spread_volumes,    mpm_of,   tracks_packing,  NEXT_FILLED_TILES, SpreadShared,  256, 4) \
  PASS(wrap_volumes,      mpm_of,   wraps_round,     NEXT_TILES,        char,          128, 8) \
  PASS(join_volumes,      mpm_of,   joins_volumes,   NODE_BATCHES,      char,   NODE_BATCH, 8) \
  PASS(compare_volumes,   mpm_of,   tracks_packing,  NEXT_FILLED_TILES, PackingShared, 256, 3) \
  PASS(open_window,       mpm_of,   has_grains,      ONE_WORLD,         char,           32, 1)

#define SAMPLE(PASS) \
  PASS(clear_stresses,    mpm_of,   frames_grains,   TILES,             char,          128, 8) \
  PASS(spread_stresses,   mpm_of,   frames_grains,   FILLED_TILES,      char,          128, 4) \
  PASS(wrap_stresses,     mpm_of,   wraps_frames,    TILES,             char,          128, 8) \
  PASS(sample_grains,     mpm_of,   has_grains,      FILLED_TILES,      SampleShared,  128, 3) \
  PASS(count_on_cloth,    mpm_of,   meets_cloth,     FILLED_TILES,      char,          128, 4) \
  PASS(sample_cloths,     vbd_of,   has_cloth,       ONE_WORLD,         Totals,        128, 4) \
  PASS(close_sample,      world_of, any_world,       ONE_WORLD,         char,           32, 1)

/* Grains and cloth step against the bodies' next poses, and then the bodies take their loads. The
 * cloth goes first, since it may suspend the step or give it up. */
#define STEP(PASS) \
  PASS(press_cloth,       mpm_of,   meets_cloth,     FILLED_TILES,      PressShared,   128, 3) \
  PASS(step_small_cloth,  vbd_of,   has_small_cloth, ONE_WORLD,         ClothCache,     32, 8) \
  PASS(step_large_cloth,  vbd_of,   has_large_cloth, ONE_WORLD,         ClothCache,    256, 2) \
  PASS(push_grains,       mpm_of,   meets_cloth,     FILLED_TILES,      char,          128, 4) \
  PASS(probe_meshes,      mpm_of,   meets_meshes,    PROBE_BATCHES,     char,  PROBE_BATCH, 8) \
  PASS(g2p2g,             mpm_of,   is_inviscid,     AWAKE_TILES,       G2p2gShared,   128, 4) \
  PASS(g2p2g_viscous,     mpm_of,   is_viscous,      AWAKE_TILES,       G2p2gShared,   128, 4) \
  PASS(g2p2g_stateful,    mpm_of,   is_stateful,     AWAKE_TILES,       G2p2gShared,   128, 4) \
  PASS(wrap_forces,       mpm_of,   wraps_round,     TILES,             char,          128, 8) \
  PASS(update_grid,       mpm_of,   has_grains,      ACTIVE_TILES,      char,          128, 16) \
  PASS(collide_solids,    mpm_of,   joins_nodes,     NODE_BATCHES,      char,   NODE_BATCH, 8) \
  PASS(advance_driven,    world_of, has_no_links,    ONE_WORLD,         char,           32, 20) \
  PASS(advance_links,     world_of, has_any_links,   ONE_WORLD,         char,           32, 1)
// clang-format on

#define ALL_PASSES(PASS) \
  REMAP(PASS)            \
  SAMPLE(PASS)           \
  STEP(PASS)

#define PASS_NUMBER(pass, ...) PASS_##pass,
enum { ALL_PASSES(PASS_NUMBER) PASS_COUNT };
/* A shorter round launches the remap more often, and in a longer one a world waits longer for it. On an H100,
 * 5, 6 or 10 steps are no faster than 8. */
enum { FIRST_SAMPLE_PASS = PASS_clear_stresses, FIRST_STEP_PASS = PASS_press_cloth, STEPS_PER_ROUND = 8 };

INLINE bool is_due(const World *world, int pass) {
  int needs = world->coupling.state.needs;
  return pass < FIRST_SAMPLE_PASS ? (needs & ~NEEDS_SAMPLE) == NEEDS_REMAP
         : pass < FIRST_STEP_PASS ? needs == NEEDS_SAMPLE
                                  : needs == 0;
}

/* How many items the pass has for the world now. It is branchless, so that a GPU issues its loads together.
 */
#define ITEMS_DUE(world, pass, is_needed, items) \
  (((int)is_due(world, PASS_##pass) & (int)is_needed(world)) * count_items(world, items))
