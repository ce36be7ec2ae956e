/* Seeds a cylinder, a sphere or a capsule in rings about its axis, so that its surface is round. */
#pragma once

#include "model/sites.h"

/* How many grains the rings would hold; 0 for any other solid, and for one that is too small. */
double ring_grains(Solid solid, double spacing);

/* Adds the sites of a solid that has ring_grains. No grain's volume is over the cube of `spacing`. */
Status seed_rings(Solid solid, double spacing, Sites *sites, Error *error);
