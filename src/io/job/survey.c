#include "io/job/survey.h"

#include "batch/batch.h"
#include "model/solid.h"

static void raise_to(int64_t *most, int64_t value) { *most = GREATER(*most, value); }

static void note_traits(const Scene *scene, int b, int64_t traits[TRAITS]) {
  const BodySetup *body = &scene->bodies[b];
  const JointSpec *joint = &scene->spec->bodies.items[b].joint;
  traits[ANY_BODY] = true;
  traits[HAS_SHAPE] |= body->solid.count > 0;
  traits[MAY_SINK] |= solid_is_finite(body->solid) && scene->world.mpm.model.fill_count;
  traits[HAS_MASS] |= body->is_link;
  traits[HAS_JOINT] |= joint->type == JOINT_SLIDE || joint->type == JOINT_HINGE || joint->type == JOINT_BALL;
  traits[ON_SLIDE] |= joint->type == JOINT_SLIDE;
  traits[ON_HINGE] |= joint->type == JOINT_HINGE || joint->type == JOINT_BALL;
}

static Status survey_world(const Job *job, int world, Pool *pool, Extremes *extremes, float *cost,
                           Error *error) {
  Scene scene;
  TRY(job_scene(job, world, pool, &scene, error));
  WorldCost estimate = batch_estimate(&scene, scene.sites);
  raise_to(&extremes->bytes, estimate.bytes);
  raise_to(&extremes->step_cost, estimate.step_cost);
  raise_to(&extremes->has_matter, scene.world.coupling.model.matter_count > 0);
  *cost = (float)estimate.step_cost * (float)scene_steps(&scene);
  for (int b = 0; b < scene.world.coupling.model.body_count; b++)
    note_traits(&scene, b, extremes->traits[b]);
  for (int f = 0; scene.world.coupling.model.samples_per_frame && f < scene.world.mpm.model.fill_count; f++) {
    int grains = 0;
    TRY(scene_count_grains(&scene, f, &grains, error));
    raise_to(&extremes->frame_points[f], grains);
  }
  for (int c = 0; scene.world.coupling.model.samples_per_frame && c < scene.world.vbd.model.cloth_count;
       c++) {
    raise_to(&extremes->frame_points[scene.world.mpm.model.fill_count + c],
             scene.world.vbd.model.cloths[c].count);
    raise_to(&extremes->frame_triangles[c], scene.cloths[c].surface.triangle_count);
  }
  for (int p = 0; p < job->sweep.parameters.count; p++) {
    const Parameter *parameter = &job->sweep.parameters.items[p];
    if (parameter->kind == VALUE_TEXT)
      raise_to(&extremes->text_widths[p], (int64_t)strlen(parameter_value(pool, parameter, scene.spec).text));
  }
  return OK;
}

Status survey_worlds(const Job *job, int first, int count, Extremes *extremes, float *costs, Error *error) {
  for (int world = first; world < first + count; world++) {
    if (world > first && world % job->sweep.copies && job_frame_row(job, world) < 0) {
      costs[world] = costs[world - 1]; /* a copy is as valid as the world before it */
      continue;
    }
    Pool pool = {0};
    Status status = survey_world(job, world, &pool, extremes, &costs[world], error);
    pool_release(&pool);
    TRY(status);
  }
  return OK;
}
