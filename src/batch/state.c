/* Downloads a world's grains, and converts them to the state that other worlds can start from. */
#include "batch/internal.h"
#include "kernels/mpm/packing.h"

static void save_tile(const Scene *scene, Mpm mpm, const Tile *tile, SavedBed *beds) {
  const Layout *layout = current_layout(mpm);
  for (int grain = tile->first; grain < tile->first + tile->count; grain++) {
    const Tag tag = layout->tags[grain];
    const int f = scene->world.mpm.model.fills[tag.fill].owner;
    const size_t number = (size_t)(layout->ids[grain] - scene->world.mpm.model.fills[f].first);
    const Stencil stencil = stencil_of(layout->places[grain].anchor, cuts_of(layout, grain, tag));
    const Strain strain = load_strain(layout, grain);
    const MaterialState state = load_material_state(mpm, layout, grain);
    beds[f].grains[number] = save_grain(
        scene, tag.fill,
        image_in_grid(mpm.coupling.model, grain_position(corner_of(tile->index), &layout->places[grain])),
        vec3_of_triple(interpolate(&stencil, NULL, mpm.state->nodes, tile).value), &strain);
    beds[f].grains[number].overpacking =
        scene->world.mpm.model.fills[tag.fill].material.base.opens_gaps ? overpacking_of(tag.flags) : 0;
    memcpy(beds[f].states + number * MAX_STATE_WORDS, state.words, MAX_STATE_WORDS * sizeof(float));
  }
}

static Status start_bed(const Scene *scene, int f, Pool *pool, SavedBed *bed, Error *error) {
  bed->head = saved_head(scene, f);
  bed->head.count = scene_points(scene, f);
  POOL_TRY(bed->grains, pool, bed->head.count, error);
  POOL_TRY(bed->states, pool, bed->head.count * bed->head.words, error);
  for (int grain = 0; grain < bed->head.count; grain++)
    bed->grains[grain] =
        (SavedGrain){splat(NAN), {NAN, NAN, NAN}, {NAN, NAN, NAN, NAN, NAN, NAN}, NAN, NAN, NAN, NAN, NAN};
  return OK;
}

Status batch_observe_state(const Batch *batch, int index, Pool *pool, SavedBed **beds, Error *error) {
  World world = batch->worlds[index];
  const Mpm mpm = mpm_of(&world);
  Layout *layout = current_layout(mpm);
  void *const arrays[] = {
      &layout->tiles, &layout->places, &layout->strains_low, &layout->strains_high, &layout->material_states,
      &layout->tags,  &layout->ids,    &layout->cuts,        &mpm.state->nodes};
  TRY(download_arrays(batch->worker, &world, arrays, COUNT_OF(arrays), pool, error));
  *beds = POOL_NEW(pool, SavedBed, mpm.model->fill_count);
  for (int f = 0; f < mpm.model->fill_count; f++)
    TRY(start_bed(batch->scenes[index], f, pool, &(*beds)[f], error));
  for (const Tile *tile = layout->tiles; tile < layout->tiles + layout->filled_count; tile++)
    save_tile(batch->scenes[index], mpm, tile, *beds);
  return OK;
}
