/* How large a launch must be for a batch. */
#pragma once

#include "kernels/passes.h"

typedef struct {
  /* The most items of any running world, when the host last polled. If a remap finds more, the teams stride
   * over them. It is 0 only for a pass that no running world ever needs. */
  int items[PASS_COUNT];
  int vertices;    /* the most cloth vertices of any world */
  bool has_meshes; /* among the parts of any world */
  /* Where grains meet a mesh, a few threads make a remap last as long as dozens of steps, and all the worlds
   * wait for it. So there, one remap serves several rounds. */
  int rounds_per_remap;
} LaunchSize;

#define SIZE_PASS(pass, view, is_needed, kind, ...) \
  if (is_needed(world))                             \
    size.items[PASS_##pass] = GREATER(size.items[PASS_##pass], GREATER(count_items(world, kind), 1));

/* `worlds` are the host's copies. */
static inline LaunchSize launch_size(const World *worlds, int count) {
  LaunchSize size = {{0}, 0, false, 1};
  for (const World *world = worlds; world < worlds + count; world++) {
    size.vertices = GREATER(size.vertices, world->vbd.model.vertex_count);
    size.has_meshes |= world->coupling.model.has_meshes;
    if (meets_meshes(world) && !has_cloth(world))
      size.rounds_per_remap = 4;
    if (!(world->coupling.state.needs & FINISHED)) {
      ALL_PASSES(SIZE_PASS)
    }
  }
  return size;
}
