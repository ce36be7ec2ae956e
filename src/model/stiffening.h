/* A soil that stiffens with pressure needs its greatest modulus, and the short step of that, only under a
 * high load. So its world starts with a longer step, and the greatest modulus that is stable at that step.
 * Once grains would be stiffer, the step is halved; see kernels/mpm/pace.h. SI units. */
#pragma once

#include "model/scene.h"

/* The critical_step of a material at the modulus that its world starts with. `pressure` is that of the beds'
 * own weight and of the job's forces. */
double starting_critical_step(const Scene *scene, const MaterialSpec *material, double pressure);

/* Its Young's modulus, or the greatest that it can have, at that step. */
double modulus_at_step(const Scene *scene, const MaterialSpec *material, double step);

/* The pressure up to which that modulus is enough. It is infinite where that is the material's own. */
double pressure_limit(const Scene *scene, const MaterialSpec *material, double step);
