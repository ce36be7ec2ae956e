/* The cloth's step on many thread blocks for each world. It gives the bits of step_large_cloth. */
#define LEAGUE
#include <device_launch_parameters.h>

#include "kernels/backend/cuda_kernels.h"

/* Each barrier empties the L1 cache, so a block keeps the models in shared memory. */
__global__ void __launch_bounds__(LEAGUE_THREADS, 1) league_kernel(World *worlds, LeagueCounts *counts) {
#ifdef __CUDA_ARCH__
  __shared__ VbdModel model;
  __shared__ CouplingModel coupling_model;
  __shared__ Totals totals;
  World *world = &worlds[blockIdx.x];
  if (!ITEMS_DUE(world, step_large_cloth, has_large_cloth, ONE_WORLD))
    return;
  join_league(counts[blockIdx.x].at);
  if (threadIdx.x == 0) {
    model = world->vbd.model;
    coupling_model = world->coupling.model;
    totals.lanes = world->vbd.scratch.totals;
  }
  team_sync(); /* or a block might find the world no longer due */
  Vbd vbd = vbd_of(world);
  vbd.model = &model;
  vbd.coupling.model = &coupling_model;
  step_cloth(vbd, &totals);
#endif
}
