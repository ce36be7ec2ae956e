/* Finds slots in an elastic fill. Their two sides share nodes, so the grid would join them. */
#pragma once

#include "model/solid.h"

/* Voxels: a slot must be so much wider than `checks.feature`, since stencils reach across that from both
 * sides. */
#define SLOT_MARGIN 1.0

/* The width of the slot that a grain's site faces, or infinity if there is none under `limit`. */
double slot_at(Solid solid, Vec3 site, double limit);
