/* What a grain needs before its gather. A team reads it a turn ahead, and all at once. */
#pragma once

#include "kernels/transfer.h"

typedef struct {
  int item; /* in its tile */
  uint32_t anchor, cuts;
  uint32_t tag; /* as a word, which is one register until it is needed */
} Arrival;

/* An item past the tile's last reads that one. */
INLINE Arrival arrival_of(const Layout *layout, const Tile *tile, int item) {
  int grain = tile->first + LESSER(item, tile->count - 1);
  Arrival arrival = {item, layout->places[grain].anchor,
                     tile->near_wall && item < tile->near_count ? layout->cuts[grain] : 0,
                     *(const Word *)&layout->tags[grain]};
  prefetch(&layout->strains[0][grain]);
  prefetch(&layout->strains[1][grain]);
  return arrival;
}

INLINE Tag tag_on(Arrival arrival) {
  Tag tag;
  memcpy(&tag, &arrival.tag, sizeof tag);
  return tag;
}

INLINE uint32_t cuts_on(Arrival arrival) { return tag_on(arrival).flags & NEAR_WALL ? arrival.cuts : 0; }
