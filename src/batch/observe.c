/* Downloads a world's samples and frames from the back end, and converts them to SI units. */
#include "batch/internal.h"
#include "kernels/coupling/colliders.h"
#include "model/bed_surface.h"
#include "model/solid.h"

#define ON_BODY 0.01 /* voxels */

static Status download_frame(const Batch *batch, int index, Pool *pool, FramePoint **points, Error *error) {
  World world = batch->worlds[index];
  TRY(download_arrays(batch->worker, &world, (void *[]){&world.coupling.scratch.frame}, 1, pool, error));
  *points = world.coupling.scratch.frame;
  return OK;
}

/* It overwrites `points`, to leave out the grains that have escaped. */
static Status find_surfaces(Scene *scene, FramePoint *points, Error *error) {
  for (int f = 0; f < scene->world.mpm.model.fill_count; f++) {
    const Fill *fill = &scene->world.mpm.model.fills[f];
    FramePoint *own = points + fill->first;
    int kept = 0;
    for (int i = 0; i < fill->count; i++)
      if (own[i].sample)
        own[kept++] = own[i];
    TRY(bed_surface(&own->position, sizeof *own, kept, column_width(scene), &scene->fills[f].surface, error));
  }
  return OK;
}

Status measure_beds(const Batch *batch, int index, Error *error) {
  Pool scratch = {0};
  FramePoint *points = NULL;
  Status status = download_frame(batch, index, &scratch, &points, error);
  if (status == OK)
    status = find_surfaces(batch->scenes[index], points, error);
  pool_release(&scratch);
  return status;
}

/* Grains meet a body at their images nearest to it, and a plane has no place along a periodic axis. So a
 * point goes back into the period if it lies on its body there too, which one on a finite part does not. */
static void wrap_contact(const Scene *scene, const Motion *motions, GrainContact *contact) {
  const Solid solid = scene->bodies[contact->body].solid;
  if (solid_is_finite(solid))
    return;
  const Pose pose = motions[contact->body].pose;
  const Vec3 point = widen(contact->point);
  const Vec3 image = image_in_grid(&scene->world.coupling.model, point);
  if (solid_distance(solid, pose_apply_inverse(pose, image), 1) < ON_BODY)
    narrow(contact->point, image);
}

static Status add_contacts(const Batch *batch, int index, Pool *pool, Pool *scratch, PointRow *points,
                           Error *error) {
  World world = batch->worlds[index];
  const int step = (world.coupling.state.sample - 1) * world.coupling.model.steps_per_sample;
  GrainContactsRow *rows = NULL;
  POOL_TRY(rows, pool, world.mpm.model.grain_count, error);
  void *const arrays[] = {&world.mpm.state.contact_points, &world.coupling.state.motions};
  TRY(download_arrays(batch->worker, &world, arrays, COUNT_OF(arrays), scratch, error));
  const Motion *motions = motions_at(coupling_of(&world), step);
  for (size_t id = 0; id < (size_t)world.mpm.model.grain_count; id++) {
    GrainContact *own = &world.mpm.state.contact_points[id * GRAIN_CONTACT_POINTS];
    for (int c = 0; world.coupling.model.is_periodic && c < GRAIN_CONTACT_POINTS; c++)
      if (own[c].stamp == step + 1)
        wrap_contact(batch->scenes[index], motions, &own[c]);
    rows[id] = grain_contacts_row(batch->scenes[index]->units, own, step);
    points[id].contacts = &rows[id];
  }
  return OK;
}

Status batch_observe_frame(const Batch *batch, int index, Pool *pool, PointRow **points, Error *error) {
  const CouplingData *coupling = &batch->worlds[index].coupling;
  POOL_TRY(*points, pool, coupling->model.point_count, error);
  Pool scratch = {0};
  FramePoint *raw = NULL;
  Status status = download_frame(batch, index, &scratch, &raw, error);
  for (int id = 0; status == OK && id < coupling->model.point_count; id++)
    (*points)[id] = point_row(batch->scenes[index]->units, &raw[id], coupling->state.sample - 1);
  if (status == OK && batch->worlds[index].mpm.model.records_contacts)
    status = add_contacts(batch, index, pool, &scratch, *points, error);
  pool_release(&scratch);
  return status;
}

Status batch_observe(const Batch *batch, int index, Pool *pool, Outcome *outcome, Error *error) {
  Pool scratch = {0};
  World world = batch->worlds[index];
  void *const samples[] = {&world.coupling.state.contact_samples, &world.mpm.state.fill_samples,
                           &world.mpm.state.region_samples,       &world.rigid.state.body_samples,
                           &world.rigid.state.pair_samples,       &world.vbd.state.samples};
  Status status = download_arrays(batch->worker, &world, samples, COUNT_OF(samples), &scratch, error);
  if (status == OK)
    status = outcome_build(batch->scenes[index], &world, pool, outcome, error);
  pool_release(&scratch);
  return status;
}
