/* The CPU back end with the fault of validation case I5: it finds a grain's cell as if the worlds of a batch
 * lay 131,072 voxels apart on one float32 grid. The tests of invariance must catch that. */
#define address_of exact_address_of
#include "kernels/mpm/tile.h"
#undef address_of

static float world_offset; /* of the world that is being stepped */

INLINE Address address_of(const Tile *tile, Place place, Lead lead) {
  for (int axis = 0; axis < 3; axis++)
    place.shift[axis] = (place.shift[axis] + world_offset) - world_offset;
  return exact_address_of(tile, place, lead);
}

#define cpu_backend exact_backend
#include "kernels/backend/cpu.c" // NOLINT(bugprone-suspicious-include): its passes must get that address_of
#undef cpu_backend

static void run_offset(Queue *queue, World *worlds, const World *seen, int count, int rounds) {
  for (int index = 0; index < count; index++) {
    world_offset = 131072.0F * (float)index;
    run(queue, worlds + index, seen + index, 1, rounds);
  }
}

const Backend cpu_backend = {"cpu",       1,        8,       open_device, NULL,       queue_open,
                             queue_close, allocate, release, copy,        run_offset, finish};
