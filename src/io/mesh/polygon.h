#pragma once

#include "model/mesh/surface.h"

/* Appends the count - 2 triangles of a face, which may be concave, and may reach a hole by an edge that it
 * runs along both ways. It overwrites `corners`. */
void add_polygon(Surface *surface, int32_t *corners, int count);
