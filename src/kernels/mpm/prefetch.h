/* Software prefetch for G2P2G: a thread loads what a grain's stencil needs one iteration ahead. The grain's
 * other loads can wait behind its G2P. */
#pragma once

#include "kernels/mpm/stencil.h"

typedef struct {
  int item; /* the grain's index within its tile */
  uint32_t anchor, cuts;
  uint32_t tag; /* as one word, so that it takes one register until it is needed */
} Fetched;

/* An item past the end of the tile reads the tile's last grain. */
INLINE Fetched fetch_grain(const Layout *layout, const Tile *tile, int item) {
  const int grain = tile->first + LESSER(item, tile->count - 1);
  const Fetched fetched = {item, layout->places[grain].anchor,
                           tile->near_wall && item < tile->near_count ? layout->cuts[grain] : 0,
                           *(const Word *)&layout->tags[grain]};
  return fetched;
}

INLINE Tag tag_in(Fetched fetched) {
  Tag tag;
  memcpy(&tag, &fetched.tag, sizeof tag);
  return tag;
}

INLINE uint32_t cuts_in(Fetched fetched) { return tag_in(fetched).flags & NEAR_WALL ? fetched.cuts : 0; }
