/* Estimates a world's memory and work, for scheduling. */
#include "batch/arrays.h"

enum { BODY_COST = 2, DOF_COST = 16, CONTACT_COST = 32 }; /* per step, in grain-steps */

/* A vertex's cost in folds. It is about a fifth of this in a sheet that slides or swings. The short steps of
 * grains need few substeps. */
enum { VERTEX_COST = 300, VERTEX_COST_AMONG_GRAINS = 60 };

WorldCost batch_estimate(const Scene *scene, int64_t grains) {
  World world = scene->world;
  world.mpm.model.grain_count = (int32_t)grains;
  world.coupling.model.point_count = (int32_t)grains + world.vbd.model.vertex_count;
  world.mpm.state.tile_capacity = 64 + (int32_t)grains / 1400;
  world.mpm.state.contact_capacity = (int32_t)LESSER(grains / 4, 8192 + grains / 64);
  WorldCost cost = {sizeof world, 1 + grains + BODY_COST * world.coupling.model.body_count +
                                      DOF_COST * world.coupling.model.dof_count +
                                      CONTACT_COST * world.rigid.state.near.pair_count +
                                      (grains ? VERTEX_COST_AMONG_GRAINS : VERTEX_COST) *
                                          (int64_t)world.vbd.model.vertex_count};
  WorldFields fields;
  list_fields(&world, &fields);
  for (const WorldField *field = fields.items; field < fields.items + fields.count; field++)
    cost.bytes += field->is_array ? (int64_t)field->bytes : 0;
  return cost;
}
