/* The kernels' unit of time is the step, so a world that changes its step gets a new model, and its state is
 * converted. The ratio of the steps is 2 or 1/2. */
#pragma once

#include "kernels/world.h"

/* `world` has the new model, and the old state in host memory, just before a remap. `modulus_shares` has each
 * stratum's old modulus over its new one; see stiffening.h. */
void rescale_state(World *world, double ratio, const double *modulus_shares);
