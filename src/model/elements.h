/* Builds a cloth's elements from its triangles: lumped masses, membranes and hinges. */
#pragma once

#include "model/scene.h"

/* In the kernels' units. */
typedef struct {
  double density, vertex_mass; /* a vertex_mass that is not NaN overrides the density */
  double size;                 /* voxels per unit of the surface's coordinates */
  Moduli stretch, bend;
  double stiffening; /* the factor by which damping has raised both */
  bool is_woven;
  int columns, rows; /* of a sheet; 0 for a mesh */
} ClothMaterial;

/* The cloth's rest positions must be set. Its triangles become the membranes from `first_triangle` on. Its
 * boundary strips and hinges are appended after those of earlier cloths. */
void build_elements(VbdModel *model, const Cloth *cloth, const Surface *surface, int first_triangle,
                    ClothMaterial material);

/* Builds the vertex-to-element adjacency and the graph colouring for VBD. All cloths must have their
 * elements. */
void colour_vertices(VbdModel *model, Pool *pool);
