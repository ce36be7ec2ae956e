/* Estimates the highest speed and acceleration that the job prescribes. They bound the step, and size the
 * default grid. SI units. */
#pragma once

#include "model/scene.h"

typedef struct {
  double speed; /* of any fill at the start, or of any surface that a drive, a motor or a servo moves */
  double acceleration; /* that a `force` or a `torque` gives any link */
  double force;        /* on any link */
} MotionBounds;

/* Of a body with all its descendant links. */
double subtree_mass(const Scene *scene, int root);

/* Before plan_bodies has made the waypoints, this leaves out drive tables and the drives' spins. */
MotionBounds motion_bounds(const Scene *scene);

/* In m/s: the most that a fill's grains start with. */
double starting_speed(const Scene *scene, int f);
