#pragma once

#include "kernels/passes.h"

typedef void (*Kernel)(World *worlds);

/* Both give the same bits. The second is faster, but only for worlds in which every part is a primitive. */
extern const Kernel mesh_kernels[PASS_COUNT], primitive_kernels[PASS_COUNT];
