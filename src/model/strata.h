/* A fill whose material varies with depth is cut into strata, one for each layer of grains as far as a Tag
 * can count. Each has the material of its middle, and a row of its own in MpmModel.fills. */
#pragma once

#include "model/bed_surface.h"
#include "model/scene.h"

/* Lists Scene.strata: first the fills themselves, and then the strata of each that has any. */
Status plan_strata(Scene *scene, Pool *pool, Error *error);

/* Gets the height of a fill's surface over each column ready, if it has strata. */
Status start_soundings(const Scene *scene, int f, HeightMap *surface, Pool *pool, Error *error);

/* The row of the fill's grain that starts at this position. A saved grain may keep another: kept_stratum. */
int stratum_at(const Scene *scene, int f, HeightMap *surface, Vec3 position);
