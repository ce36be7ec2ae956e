#include "model/elements.h"

#include "kernels/cloth/self_collision.h"

#define FLAT 1e-3 /* radians: a mesh whose hinges all rest at less is flat */
/* A buckled triangle's modulus, over its first. It is far more than the cloth's own, but keeps a triangle
 * from collapsing. */
#define BUCKLED_SHARE 1e-3

/* A triangle at rest, along its warp (x) and its weft (y). */
typedef struct {
  Vec3 gradients[3]; /* of each corner's shape function: inward from the opposite edge, over the height */
  double area, longest;
} FlatTriangle;

/* The warp runs along the surface's x axis, as projected on the triangle. Where the triangle faces that way,
 * the weft runs along y. It uses the surface's own coordinates, before the cloth's pose is applied, so that
 * congruent triangles get equal bits and share a rest state. */
static FlatTriangle flat_triangle(const Surface *surface, int triangle, double size) {
  const int32_t *corners = surface->triangles[triangle].corners;
  Vec3 edges[3]; /* opposite each corner */
  for (int c = 0; c < 3; c++)
    edges[c] = scale(subtract(widen(surface->vertices[corners[(c + 2) % 3]].position),
                              widen(surface->vertices[corners[(c + 1) % 3]].position)),
                     size);
  const Vec3 normal = normalised(cross(edges[1], edges[2]));
  const Vec3 warp = normalised(fabs(normal.x) < 0.999 ? add_scaled(unit_axis(0), normal, -normal.x)
                                                      : cross(unit_axis(1), normal));
  FlatTriangle flat = {.area = length(cross(edges[1], edges[2])) / 2};
  for (int c = 0; c < 3; c++) {
    const Vec3 gradient = scale(cross(normal, edges[c]), 0.5 / flat.area);
    flat.gradients[c] = vec3(dot(gradient, warp), dot(gradient, cross(normal, warp)), 0);
    flat.longest = fmax(flat.longest, length(edges[c]));
  }
  return flat;
}

/* Returns the rest state's index, reusing one of the last few if it is equal. */
static int add_rest_state(VbdModel *model, const Vec3 gradients[3], Moduli moduli, double area) {
  RestState state = {{moduli.xx * area, moduli.yy * area, moduli.cross * area, moduli.shear * area}};
  for (int c = 0; c < 3; c++) {
    state.shape_gradients[c][0] = gradients[c].x;
    state.shape_gradients[c][1] = gradients[c].y;
  }
  for (int p = GREATER(model->rest_state_count - 4, 0); p < model->rest_state_count; p++) {
    const RestState *other = &model->rest_states[p];
    bool same = other->moduli.xx == state.moduli.xx && other->moduli.yy == state.moduli.yy &&
                other->moduli.cross == state.moduli.cross && other->moduli.shear == state.moduli.shear;
    for (int i = 0; i < 6; i++)
      same &= other->shape_gradients[i / 2][i % 2] == state.shape_gradients[i / 2][i % 2];
    if (same)
      return p;
  }
  model->rest_states[model->rest_state_count] = state;
  return model->rest_state_count++;
}

static void add_triangle_element(VbdModel *model, Membrane *membrane, FlatTriangle flat,
                                 ClothMaterial material) {
  membrane->rest_state = add_rest_state(model, flat.gradients, material.stretch, flat.area);
  for (int c = 0; c < 3; c++) {
    ClothVertex *vertex = &model->vertices[membrane->corners[c]];
    vertex->mass += material.density * flat.area / 3;
    vertex->search_radius =
        fmin(vertex->search_radius, NEIGHBOUR_SHARE * (CONTACT_MARGIN - 1) * flat.area / flat.longest);
  }
}

static Hinge hinge_on(const VbdModel *model, double stiffness, int a, int b, int c, int d) {
  Hinge hinge = {{a, b, c, d}, stiffness};
  hinge.rest = hinge_angle(&hinge, model->rest_positions, &(HingeGradient){0});
  return hinge;
}

static void append_hinge(VbdModel *model, double stiffness, int a, int b, int c, int d) {
  if (stiffness == 0)
    return;
  model->hinge_rows[model->hinge_count].own = stiffness;
  model->hinges[model->hinge_count++] = hinge_on(model, stiffness, a, b, c, d);
}

/* The hinge on a side of a triangle. */
typedef struct {
  int hinge;    /* or -1 on a free edge */
  int slot;     /* the triangle's first in the hinge's row */
  double reach; /* the curvature across the edge, for a unit of the hinge's angle */
} Side;

/* A triangle's bending energy, as a matrix in the curvatures across its three sides. A free side carries no
 * moment, so its curvature is eliminated. */
static void bending_matrix(FlatTriangle flat, Moduli bend, const Side sides[3], double matrix[3][3]) {
  Sym2 curvatures[3];
  for (int s = 0; s < 3; s++) {
    const Vec3 across = normalised(flat.gradients[(s + 2) % 3]);
    curvatures[s] = sym2(across.x * across.x, across.y * across.y, across.x * across.y);
  }
  for (int ij = 0; ij < 9; ij++)
    matrix[ij / 3][ij % 3] =
        flat.area * sym2_dot(linear_stress(bend, curvatures[ij / 3]), curvatures[ij % 3]);
  for (int s = 0; s < 3; s++)
    for (int ij = 0; ij < 9 && sides[s].hinge < 0 && matrix[s][s] > 0; ij++)
      if (ij / 3 != s && ij % 3 != s)
        matrix[ij / 3][ij % 3] -= matrix[ij / 3][s] * matrix[s][ij % 3] / matrix[s][s];
}

static void add_bending(VbdModel *model, FlatTriangle flat, Moduli bend, const Side sides[3]) {
  double matrix[3][3];
  bending_matrix(flat, bend, sides, matrix);
  for (int s = 0; s < 3; s++)
    for (int k = 0; k < 3 && sides[s].hinge >= 0; k++) {
      const Side *other = &sides[(s + k) % 3];
      if (other->hinge < 0)
        continue;
      const double stiffness = matrix[s][(s + k) % 3] * sides[s].reach * other->reach;
      HingeRow *row = &model->hinge_rows[sides[s].hinge];
      model->hinges[sides[s].hinge].stiffness += fabs(stiffness);
      if (k == 0) {
        row->own += stiffness;
        continue;
      }
      row->others[sides[s].slot + k - 1] = other->hinge;
      row->stiffnesses[sides[s].slot + k - 1] = stiffness;
    }
}

static double height_over(const Surface *surface, int side, double size) {
  return 1 / length(flat_triangle(surface, side / 3, size).gradients[(side + 2) % 3]);
}

/* Adds a hinge on each interior edge. A triangle's curvature is the sum of those across its edges: each a
 * hinge's angle over the mean height of its two triangles. Unlike a spring on each hinge, that hardly depends
 * on the pattern of the triangles. Returns whether the mesh is curved. */
static bool add_mesh_hinges(VbdModel *model, const Surface *surface, const Membrane *membranes,
                            ClothMaterial material) {
  Pool scratch = {0};
  const int32_t *next = edge_rings(surface, &scratch);
  Side *sides = POOL_NEW(&scratch, Side, 3 * surface->triangle_count);
  const bool bends = material.bend.xx > 0;
  bool is_curved = false;
  for (int side = 0; side < 3 * surface->triangle_count; side++) {
    const int other = next[side];
    const int32_t *own = membranes[side / 3].corners;
    const int32_t *far = membranes[other / 3].corners;
    const double reach =
        2 / (height_over(surface, side, material.size) + height_over(surface, other, material.size));
    if (other == side) {
      sides[side].hinge = -1;
    } else if (next[other] == side && other < side) {
      sides[side] = (Side){sides[other].hinge, 2, own[side % 3] == far[other % 3] ? -reach : reach};
    } else {
      const Hinge hinge =
          hinge_on(model, 0, own[side % 3], own[(side + 1) % 3], own[(side + 2) % 3], far[(other + 2) % 3]);
      is_curved |= fabs(hinge.rest) > FLAT;
      sides[side] = (Side){bends ? model->hinge_count : -1, 0, reach};
      if (bends)
        model->hinges[model->hinge_count++] = hinge;
    }
  }
  for (int t = 0; t < surface->triangle_count && bends; t++)
    add_bending(model, flat_triangle(surface, t, material.size), material.bend, &sides[3 * t]);
  model->couples_hinges |= bends;
  pool_release(&scratch);
  return is_curved;
}

/* Each triangle buckles at the Euler load of a strip as long as its longest edge. */
static void add_wrinkles(VbdModel *model, const Surface *surface, int first_triangle,
                         ClothMaterial material) {
  model->wrinkles = true;
  for (int t = 0; t < surface->triangle_count; t++) {
    const FlatTriangle flat = flat_triangle(surface, t, material.size);
    model->bucklings[first_triangle + t] = (Buckling){
        flat.area * PI * PI * material.bend.shear * 2 / (material.stiffening * flat.longest * flat.longest),
        flat.area * BUCKLED_SHARE * fmin(material.stretch.xx, material.stretch.yy), material.is_woven};
  }
}

/* Adds a sheet's elements along one of its two directions: a hinge across the row at each inner vertex, and
 * boundary strips on the two outermost rows, since each vertex stands for a whole cell. `along` and `across`
 * are strides of the vertex index. */
static void add_row_elements(VbdModel *model, int first, const int counts[2], int along, int across,
                             ClothMaterial material) {
  const Moduli m = material.stretch;
  const bool is_warp = along == 1;
  const Moduli young = {(m.xx * m.yy - m.cross * m.cross) / (is_warp ? m.yy : m.xx)};
  const Vec3 gradients[3] = {vec3(-1 / material.size, 0, 0), vec3(1 / material.size, 0, 0), splat(0)};
  const int strip = add_rest_state(model, gradients, young, material.size * material.size / 2);
  const double bend = is_warp ? material.bend.xx : material.bend.yy;
  for (int v = first; v < first + counts[0] * counts[1]; v++) {
    const int i = (v - first) / along % counts[0];
    const int row = (v - first) / across % counts[1];
    if (i > 0 && i + 1 < counts[0])
      append_hinge(model, bend, v, 2 * row + 1 < counts[1] ? v + across : v - across, v - along, v + along);
    if (i > 0 && (row == 0 || row + 1 == counts[1]))
      model->membranes[model->membrane_count++] = (Membrane){{v - along, v, v}, 0, strip};
  }
}

/* With a hinge on each cell's diagonal for the twist, the energy is that of an orthotropic plate. */
static void add_sheet_elements(VbdModel *model, const Cloth *cloth, const Membrane *membranes, int count,
                               ClothMaterial material) {
  add_row_elements(model, cloth->first, (int[]){material.columns, material.rows}, 1, material.columns,
                   material);
  add_row_elements(model, cloth->first, (int[]){material.rows, material.columns}, material.columns, 1,
                   material);
  for (const Membrane *pair = membranes; pair < membranes + count; pair += 2)
    append_hinge(model, 2 * material.bend.shear, pair->corners[0], pair->corners[2], pair->corners[1],
                 pair[1].corners[1]);
  for (int v = cloth->first; v < cloth->first + cloth->count; v++)
    model->vertices[v].mass = material.density * material.size * material.size;
}

void build_elements(VbdModel *model, const Cloth *cloth, const Surface *surface, int first_triangle,
                    ClothMaterial material) {
  Membrane *membranes = model->membranes + first_triangle;
  for (int t = 0; t < surface->triangle_count; t++) {
    membranes[t].owns = surface->triangles[t].owns;
    for (int c = 0; c < 3; c++)
      membranes[t].corners[c] = cloth->first + surface->triangles[t].corners[c];
    add_triangle_element(model, &membranes[t], flat_triangle(surface, t, material.size), material);
  }
  if (material.columns)
    add_sheet_elements(model, cloth, membranes, surface->triangle_count, material);
  else if (add_mesh_hinges(model, surface, membranes, material))
    add_wrinkles(model, surface, first_triangle, material);
  for (int v = cloth->first; v < cloth->first + cloth->count; v++) {
    if (!isnan(material.vertex_mass))
      model->vertices[v].mass = material.vertex_mass;
    model->mass += model->vertices[v].mass;
  }
}

/* Points `corners` at the element's vertices, and returns their count. Hinges follow the membranes. */
static int element_corners(const VbdModel *model, int element, const int32_t **corners) {
  bool is_hinge = element >= model->membrane_count;
  *corners =
      is_hinge ? model->hinges[element - model->membrane_count].corners : model->membranes[element].corners;
  return is_hinge ? 4 : element < model->triangle_count ? 3 : 2;
}

static void build_adjacency(VbdModel *model, Pool *pool) {
  const int32_t *corners = NULL;
  int elements = model->membrane_count + model->hinge_count;
  for (int element = 0; element < elements; element++)
    for (int c = element_corners(model, element, &corners); c-- > 0;)
      model->vertices[corners[c]].corner_count++;
  for (ClothVertex *vertex = model->vertices; vertex < model->vertices + model->vertex_count; vertex++) {
    vertex->first_corner = model->corner_count;
    model->corner_count += vertex->corner_count;
    vertex->corner_count = 0;
  }
  model->corners = POOL_NEW(pool, int32_t, model->corner_count);
  for (int element = 0; element < elements; element++)
    for (int c = element_corners(model, element, &corners); c-- > 0;) {
      ClothVertex *vertex = &model->vertices[corners[c]];
      model->corners[vertex->first_corner + vertex->corner_count++] = 4 * element + c;
      vertex->membrane_count += element < model->membrane_count;
    }
}

/* Greedy colouring: each vertex takes the first colour that no neighbour has. */
void colour_vertices(VbdModel *model, Pool *pool) {
  build_adjacency(model, pool);
  Pool scratch = {0};
  int *colours = POOL_NEW(&scratch, int, model->vertex_count); /* from 1 */
  int *taken_near =
      POOL_NEW(&scratch, int,
               model->vertex_count + 2); /* (colour) 1 + the last vertex with a neighbour of that colour */
  int *counts = POOL_NEW(&scratch, int, model->vertex_count + 2);
  for (int v = 0; v < model->vertex_count; v++) {
    FOR_CORNERS (corner, (Vbd){model}, v) {
      const int32_t *corners = NULL;
      for (int c = element_corners(model, *corner / 4, &corners); c-- > 0;)
        taken_near[colours[corners[c]]] = v + 1;
    }
    for (colours[v] = 1; taken_near[colours[v]] == v + 1;)
      colours[v]++;
    counts[colours[v]]++;
    model->colour_count = GREATER(model->colour_count, colours[v]);
  }
  model->by_colour = POOL_NEW(pool, int32_t, model->vertex_count);
  model->colour_starts = POOL_NEW(pool, int32_t, model->colour_count + 1);
  for (int colour = 1; colour <= model->colour_count; colour++)
    model->colour_starts[colour] = model->colour_starts[colour - 1] + counts[colour];
  for (int v = 0; v < model->vertex_count; v++)
    model->by_colour[model->colour_starts[colours[v]] - counts[colours[v]]--] = v;
  pool_release(&scratch);
}
