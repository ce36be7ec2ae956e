#define LEAGUE
#include "kernels/backend/cpu_league.h"

#include <omp.h>

#include "kernels/cloth/step.h"

WITH_FMA static void take_part(World *world) {
  Totals totals = {world->vbd.scratch.totals};
  step_cloth(vbd_of(world), &totals);
}

void step_cloth_on_threads(World *world, int threads) {
  uint32_t votes[2] = {0, 0};
#pragma omp parallel num_threads(threads)
  {
    league_member = (LeagueMember){omp_get_thread_num(), omp_get_num_threads(), 0, votes};
    take_part(world);
  }
}
