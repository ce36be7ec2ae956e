#include "model/lattice.h"

#include "model/arrivals.h"
#include "model/cut_cells.h"
#include "model/free_space.h"
#include "model/rings.h"
#include "model/saved_bed.h"
#include "model/solid.h"
#include "model/stages.h"

/* Whether no body or earlier fill overlaps a grain at any of the points. */
static bool are_clear(const FillSetup *fill, const Sites *sites) {
  for (int i = 0; i < sites->point_count; i++)
    if (obstacle_distance(fill, sites->points[i], SPACING) < GRAIN_RADIUS - FIT_SLACK)
      return false;
  return true;
}

static Status seed_shape(const FillSetup *fill, Sites *sites, Error *error) {
  if (ring_grains(fill->solid, fill->spacing) > 0) {
    TRY(seed_rings(fill->solid, fill->spacing, sites, error));
    if (are_clear(fill, sites))
      return OK;
    *sites = (Sites){sites->pool};
  }
  if (is_cut(fill))
    return seed_cut_lattice(fill, sites, error);
  for (int row = 0; row < fill->sites[1] * fill->sites[2]; row++)
    add_run(sites, (SiteRun){row, 0, fill->sites[0]});
  sites->grain_volume = cell_volume_of(fill);
  return OK;
}

static bool is_thinned(const Scene *scene) { return scene->spec->grid.grains_per_voxel == 4; }

/* Keeps every second site: on the lattice, as the black squares of a chessboard. */
static Status thin_out(const FillSetup *fill, Sites *sites, Error *error) {
  Sites kept = {sites->pool};
  POOL_TRY(kept.points, kept.pool, sites->count, error);
  for (const SiteRun *run = sites->runs.items; run < sites->runs.items + sites->runs.count; run++) {
    const Vec3 *points = run->row == OFF_LATTICE ? sites->points : NULL;
    const int parity = points ? 0 : run->row % fill->sites[1] + run->row / fill->sites[1];
    for (int i = run->first + (run->first + parity) % 2; i < run->end; i += 2)
      add_point(&kept, points ? points[i] : site_along(fill, row_start(fill, run->row), i));
  }
  kept.grain_volume = sites->grain_volume * sites->count / GREATER(kept.count, 1);
  *sites = kept.count ? kept : *sites;
  return OK;
}

Status find_sites(const Scene *scene, int f, Sites *sites, Error *error) {
  if (scene->spec->fills.items[f].saved.bed)
    return seed_saved(scene, f, sites, error);
  if (is_poured(&scene->spec->fills.items[f]))
    return seed_stream(scene, f, sites, error);
  TRY(seed_shape(&scene->fills[f], sites, error));
  return is_thinned(scene) ? thin_out(&scene->fills[f], sites, error) : OK;
}

Status scene_count_grains(const Scene *scene, int fill, int *count, Error *error) {
  Pool scratch = {0};
  Sites sites = {&scratch};
  Status status = find_sites(scene, fill, &sites, error);
  *count = sites.count;
  pool_release(&scratch);
  return status;
}

static Status check_inside_grid(const Scene *scene, int f, Error *error) {
  Bounds bounds = solid_bounds(scene->fills[f].solid, scene->fills[f].pose);
  for (int axis = 0; axis < 3; axis++) {
    double under = -component(bounds.lower, axis);
    double over = component(bounds.upper, axis) - component(scene->world.mpm.model.extent, axis);
    if (GREATER(under, over) > GRAIN_RADIUS)
      return FAIL_IN(error, &scene->spec->fills.items[f].shape.entry, NULL,
                     "it reaches %g m out of the grid along %c; move it, or widen grid.%s",
                     GREATER(under, over) * scene->units.length, 'x' + axis, under > over ? "min" : "max");
  }
  return OK;
}

/* Divides the room into equal cells, and returns their count. A side that is a whole number of spacings but
 * for rounding gets just that spacing. */
static double stretch_lattice(FillSetup *fill) {
  double cell[3];
  double count = 1;
  for (int axis = 0; axis < 3; axis++) {
    double side = component(subtract(fill->room.upper, fill->room.lower), axis);
    int layers = fill->sites[axis] = layers_across(side, fill->spacing);
    cell[axis] =
        layers == 0 || fabs(side - layers * fill->spacing) < FIT_SLACK / 10 ? fill->spacing : side / layers;
    count *= layers;
  }
  fill->cell = vec3(cell[0], cell[1], cell[2]);
  return count;
}

static const char *advice_on_size(const ShapeSpec *shape) {
  return shape->kind == SHAPE_MESH          ? ", or check the mesh's 'scale'"
         : shape->kind == SHAPE_HEIGHTFIELD ? ", or check the map's 'size' and 'base'"
                                            : "";
}

Status plan_lattices(Scene *scene, Pool *pool, Error *error) {
  const GridSpec *grid = &scene->spec->grid;
  if (grid->entry.source && grid->grains_per_voxel != 4 && grid->grains_per_voxel != 8 &&
      grid->grains_per_voxel != 27)
    return FAIL_IN(error, &grid->entry, "grains_per_voxel", "expected 4, 8 or 27, not %g",
                   grid->grains_per_voxel);
  for (int f = 0; f < scene->world.mpm.model.fill_count; f++) {
    scene->fills[f].pose = shape_pose(scene, &scene->spec->fills.items[f].shape);
    scene->fills[f].spacing = grid->grains_per_voxel == 27 ? 1.0 / 3 : SPACING;
  }
  for (int f = 0; f < scene->world.mpm.model.fill_count; f++) {
    const ShapeSpec *shape = &scene->spec->fills.items[f].shape;
    FillSetup *fill = &scene->fills[f];
    TRY(check_inside_grid(scene, f, error));
    TRY(plan_free_space(scene, f, pool, error));
    if (scene->spec->fills.items[f].saved.bed) {
      TRY(plan_saved(scene, f, error));
      continue;
    }
    double cells = stretch_lattice(fill);
    double sites = fmax(cells, ring_grains(fill->solid, fill->spacing));
    if (sites + (double)scene->sites > MAX_GRAINS)
      return FAIL_IN(error, &shape->entry, NULL,
                     "room for %.3g grains is over the limit of %d in a world; enlarge the voxel%s",
                     sites + (double)scene->sites, MAX_GRAINS, advice_on_size(shape));
    if (cells == 0 || !holds_a_grain(fill))
      return FAIL_IN(
          error, &shape->entry, NULL,
          "it holds no grain: it is too thin for the voxel, or lies in a body or an earlier fill%s",
          shape->kind == SHAPE_MESH ? "; check the mesh's 'scale'" : "");
    fill->grain_volume =
        fmax(cell_volume_of(fill), fill->spacing * fill->spacing * fill->spacing) * (1 + is_thinned(scene));
    if (is_poured(&scene->spec->fills.items[f]))
      TRY(plan_stream(scene, f, pool, error));
    else
      scene->sites += (int64_t)ceil(sites / (1 + is_thinned(scene)));
  }
  return OK;
}
