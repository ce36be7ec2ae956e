/* A kernel for each pass. This is built twice, as KERNELS: with meshes and without. */
#include <device_launch_parameters.h>

#include "kernels/cuda_kernels.h"

/* How many blocks of 1,024 threads a multiprocessor can hold. */
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900
#define LARGEST_BLOCKS 2
#else
#define LARGEST_BLOCKS 1
#endif

/* Column x of the launch is a world, and its blocks stride over that world's items. A kernel's registers
 * allow its row's teams, or one team as large as all of them. */
#define DEFINE_PASS(pass, items, kind, Scratch, threads, teams)                             \
  static __global__ void __launch_bounds__(LESSER((threads) * (teams), 1024),               \
                                           (threads) * (teams) < 2048 ? 1 : LARGEST_BLOCKS) \
      pass##_kernel(World *worlds) {                                                        \
    __shared__ Scratch scratch;                                                             \
    World *world = &worlds[blockIdx.x];                                                     \
    int count = items(world);                                                               \
    for (int item = (int)blockIdx.y; item < count; item += (int)gridDim.y) {                \
      team_sync();                                                                          \
      pass(world, item, &scratch);                                                          \
    }                                                                                       \
  }
UPKEEP(DEFINE_PASS)
STEP(DEFINE_PASS)

#define KERNEL_ROW(pass, ...) pass##_kernel,
const Kernel KERNELS[PASS_COUNT] = {UPKEEP(KERNEL_ROW) STEP(KERNEL_ROW)};
