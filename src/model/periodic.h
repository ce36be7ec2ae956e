/* What a periodic grid asks of a controller's commands. stages.h has its checks of a job. */
#pragma once

#include "model/scene.h"

/* The periodic axis that a plane of a driven body, or of its links, could come to cut if that body were spun
 * about an axis of the world; or -1. */
int axis_cut_by_spin(const Scene *scene, int driven, int spin_axis);
