/* /frames/state: each fill's last state, in the worlds that have frames. A row is one of /frames/frame_world.
 */
#pragma once

#include "io/results/layout.h"
#include "model/saved_bed.h"

enum { STATE_COLUMNS = 14 };

/* The open datasets of one fill. */
typedef struct {
  hid_t datasets[STATE_COLUMNS];
} StateGroup;

void create_states(Creator *creator);
bool has_states(const H5 *h5);

StateGroup open_state(H5 *h5, const char *fill);
void close_state(H5 *h5, const StateGroup *group);

/* Grains that the file has no room for must be padding. */
void store_state(H5 *h5, const StateGroup *group, int row, const SavedBed *bed);

/* The bed has the file's padding too. Its voxel is NaN if the row was never written. */
void load_state(H5 *h5, const char *fill, int row, Pool *pool, SavedBed *bed);
