/* Finds what is too fine for the voxel in an elastic fill: a slot, whose two sides share nodes, and a thin
 * wall, whose two layers of grains slide over each other. kernels/mpm/features/thin_solid.h reports them. */
#pragma once

#include "model/sites.h"

/* Sets the fill's `slot` and `thinness`. */
void find_fine_features(Scene *scene, int fill, const Sites *sites);
