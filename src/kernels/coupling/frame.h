/* Converts a frame's points to SI units, on the host or where they are. */
#pragma once

#include "kernels/coupling/coupling.h"

/* The kernels' units, in SI. */
typedef struct {
  double length, speed, stress;
} PointUnits;

/* Position, velocity, pressure, shear stress and plastic strain. */
enum { POINT_VALUES = 9 };

/* All are NaN if the grain had escaped by that sample. */
INLINE void point_values(PointUnits units, const FramePoint *point, int sample, float values[POINT_VALUES]) {
  narrow(values, scale(point->position, units.length));
  narrow(values + 3, scale(widen(point->velocity), units.speed));
  values[6] = (float)(point->pressure * units.stress + 0.0);
  values[7] = (float)(point->shear_stress * units.stress);
  values[8] = point->plastic_strain;
  for (int i = 0; i < POINT_VALUES; i++)
    values[i] = point->sample == sample + 1 ? values[i] : float_from_bits(0x7fc00000);
}

/* Some of the values of one fill's or cloth's points, at a world's first sample. */
typedef struct {
  const FramePoint *points;
  float *target; /* (rows, width); the rows past `count` get NaN */
  int32_t count, rows;
  int32_t first, width; /* among the POINT_VALUES */
  PointUnits units;
} PointExport;

INLINE void export_point(const PointExport *job, int row) {
  const FramePoint none = {splat(0), {0, 0, 0}, 0, 0, 0, 0};
  float values[POINT_VALUES];
  point_values(job->units, row < job->count ? &job->points[row] : &none, 0, values);
  for (int i = 0; i < job->width; i++)
    job->target[(size_t)row * job->width + i] = values[job->first + i];
}
