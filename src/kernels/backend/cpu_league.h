/* The cloth's step on several of a CPU's threads. It gives the bits of step_large_cloth. */
#pragma once

#include "kernels/world.h"

void step_cloth_on_threads(World *world, int threads);
