/* The tables of kernels that cuda_kernels.cu defines, indexed by pass. */
#pragma once

#include "kernels/passes.h"

typedef void (*Kernel)(World *worlds);

/* Both give the same bits. The second is faster, but works only for worlds without meshes. */
extern const Kernel mesh_kernels[PASS_COUNT], primitive_kernels[PASS_COUNT];

/* step_large_cloth, by a league of the blocks along y; see parallel/league.h. It needs a cooperative launch.
 */
enum { LEAGUE_THREADS = 384 };
struct LeagueCounts {
  alignas(128) uint64_t at[2];
};
__global__ void league_kernel(World *worlds, LeagueCounts *counts);
