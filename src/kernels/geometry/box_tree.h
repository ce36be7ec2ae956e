/* A BVH over items that move. Its boxes are numbered as in bvh.h, and each item's own box follows them. */
#pragma once

#include "kernels/geometry/bvh.h"
#include "kernels/parallel/team.h"
#include "kernels/parallel/warp.h"

typedef struct {
  Bounds *boxes;
  int leaf_count, item_count; /* leaf_count is a power of two */
} BoxTree;

INLINE Bounds *item_boxes(BoxTree tree) { return tree.boxes + 2 * tree.leaf_count; }

/* The first item of a leaf, by its box. */
INLINE int first_item(BoxTree tree, int box) {
  return (int)((int64_t)(box - tree.leaf_count) * tree.item_count >> lowest_bit((uint32_t)tree.leaf_count));
}

/* Fits the tree to its items' boxes. It starts and ends with a team_sync. */
INLINE void refit_tree(BoxTree tree) {
  team_sync();
  TEAM_FOR (leaf, tree.leaf_count) {
    const int box = tree.leaf_count + leaf;
    Bounds all = empty_bounds();
    for (int at = first_item(tree, box); at < first_item(tree, box + 1); at++)
      all = bounds_union(all, item_boxes(tree)[at]);
    tree.boxes[box] = all;
  }
  for (int first = tree.leaf_count / 2; first; first /= 2) {
    team_sync();
    TEAM_FOR (i, first)
      tree.boxes[first + i] = bounds_union(tree.boxes[2 * (first + i)], tree.boxes[2 * (first + i) + 1]);
  }
  team_sync();
}

/* A stackless traversal. Start it as {1, 0, 0}. */
typedef struct {
  int box, at, end;
} TreeWalk;

/* One that leaves out the leaves before an item's. */
INLINE TreeWalk walk_after(BoxTree tree, int item) {
  const TreeWalk walk = {tree.leaf_count + (int)((int64_t)item * tree.leaf_count / tree.item_count), 0, 0};
  return walk;
}

INLINE bool walk_is_over(const TreeWalk *walk) { return !walk->box && walk->at + 1 >= walk->end; }

/* Tests one box, of the tree or of an item, so that the threads of a warp can walk in step. Returns whether
 * `at` has come to an item after `least` whose box overlaps `bounds`. */
INLINE bool step_walk(BoxTree tree, Bounds bounds, int least, TreeWalk *walk) {
  const bool is_item = walk->at + 1 < walk->end;
  const Bounds *box = is_item ? &item_boxes(tree)[++walk->at] : &tree.boxes[walk->box];
  const bool near = bounds_overlap(bounds, *(const Bounds *)__builtin_assume_aligned(box, 16));
  if (is_item)
    return near && walk->at > least;
  if (near && walk->box >= tree.leaf_count) {
    walk->at = first_item(tree, walk->box) - 1;
    walk->end = first_item(tree, walk->box + 1);
  }
  walk->box = near && walk->box < tree.leaf_count ? 2 * walk->box : box_after(walk->box);
  return false;
}

/* Advances `at` to the next such item. Returns false at the end. */
INLINE bool next_item(BoxTree tree, Bounds bounds, int least, TreeWalk *walk) {
  while (!walk_is_over(walk))
    if (step_walk(tree, bounds, least, walk))
      return true;
  return false;
}

#define FOR_ITEMS_IN(walk, tree, bounds) for (TreeWalk walk = {1, 0, 0}; next_item(tree, bounds, -1, &walk);)
