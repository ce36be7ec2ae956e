/* What the choice of step and a soil test need to know of a material. SI units. */
#pragma once

#include "model/spec.h"

/* Fractions of the critical step. With the default damping, a lone grain is stable up to 0.853 of it. */
#define DEFAULT_STEP_SHARE 0.8
#define LARGEST_STEP_SHARE 0.85

/* The shear rate, in 1/s, matters only to the flow stress. */
MaterialTraits material_traits(const MaterialSpec *material, double shear_rate);

/* How much longer its step can be than a lone grain's, by kernels/mpm/easing.h. */
double easing_gain(const MaterialSpec *material);

/* The CFL limit, without the default damping. A long `damping` shortens it. */
double critical_step(const MaterialSpec *material, double voxel);

/* With the shared keys in each model's own. Where a job gives only one of `void_ratio` and `density`, and a
 * preset the other, that other follows. */
MaterialSpec completed_material(const MaterialSpec *material);

/* What the ranges of its keys cannot check. */
Status check_material(const MaterialSpec *spec, Error *error);

/* Checks a material, and converts it for a point that has no mass, no damping and no neighbours. */
Status lone_material(const MaterialSpec *spec, MaterialUnits units, Material *material, Error *error);
