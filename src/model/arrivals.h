/* When and where grains enter, for fills with a `from` or a `pour`. A stream leaves its shape through a
 * mouth: the shape's far side along the stream, with a site for each quarter of a square voxel of its cross
 * section. The sites take turns. kernels/mpm/arrivals.h has the rest. */
#pragma once

#include "kernels/mpm/tile.h"
#include "model/sites.h"

/* For plan_lattices: sets a poured fill's Pour. */
Status plan_stream(Scene *scene, int f, Pool *pool, Error *error);

/* After plan_materials: checks that each stream suits its material, and gives it its velocity. */
Status start_streams(Scene *scene, Error *error);

/* A site for each of its grains, in the order in which they enter. */
Status seed_stream(const Scene *scene, int f, Sites *sites, Error *error);

/* The fill's grain `number`, counted from 0. */
Arrival arrival_of(const Scene *scene, int f, int number, const Address *address);
void sort_arrivals(Arrival *arrivals, int count);

/* How many of the sorted arrivals are poured onto one of another fill as it enters; 0 if a world bears so
 * few. */
int count_clashes(const Scene *scene);

/* How many of a fill's grains have entered by that step, after scene_fill. */
int grains_entered(const Scene *scene, int f, int step);
