/* The SIMD version of G2P2G (mpm/g2p2g.h). It takes a layer of grains at a time; only contact is scalar. */
#pragma once

#include "kernels/mpm/contact.h"
#include "kernels/mpm/g2p.h"
#include "kernels/mpm/g2p2g.h"
#include "kernels/mpm/packing.h"
#include "kernels/mpm/pressure.h"
#include "kernels/mpm/simd/fields.h"

typedef struct {
  Mpm mpm;
  Layout layout;
  const Tile *tile;
  SimdTile velocities, forces;
  Stacks stacks;
  Bundle bundle;
  LaneNodes nodes, sums;
  Row places[4], strains[8], states[MAX_STATE_WORDS + 1], cell_volume;
  AffineRows velocity;
  P2gInput input;
  Row largest_speed;
  WordRow leads, strayed, diverged, pressed;
  int64_t reactions[MAX_PARTS][CONTACT_SUMS]; /* on each part, from the present fill */
  uint32_t cell_sums[PRESSURE_CELLS][CELL_SUMS];
  WordRow stack_sums[CELL_SUMS];
} SimdStep;

INLINE void g2p_lane(SimdStep *step, int lane) {
  uint32_t anchor = step->input.anchors[lane] = place_in(step->places, lane).anchor;
  Stencil stencil = stencil_in(&step->nodes, lane, anchor);
  Affine velocity = interpolate(&stencil, NULL, NULL, NULL);
  put_field(&step->velocity, lane, &velocity);
}

static void g2p_layer(SimdStep *step, const Layer *layer) {
  int first = step->tile->first;
  load_rows(step->places, 4, step->layout.places + first, layer->offsets);
  load_rows(step->strains, 4, step->layout.strains_low + first, layer->offsets);
  load_rows(step->strains + 4, 4, step->layout.strains_high + first, layer->offsets);
  EACH_LANE (lane)
    g2p_lane(step, lane);
}

INLINE void deform_lane(SimdStep *step, const Layer *layer, const Material *material, FusedPass pass,
                        int lane) {
  Affine velocity = field_in(&step->velocity, lane);
  Grain grain = {place_in(step->places, lane), strain_in(step->strains, lane), {{0}}};
  UNROLL
  for (int word = 0; word < MAX_STATE_WORDS; word++)
    if (pass == STATEFUL_PASS)
      grain.state.words[word] = step->states[word][lane];
  const int flags = (int)layer->flags[lane];
  Neighbourhood around = {pass, step->cell_volume[lane], overpacking_of(flags), easing_of(flags)};
  GrainStep result = step_grain(material, &grain, &velocity, around);
  put_field(&step->input.fields, lane, &result.force);
  uint32_t present = layer->present[lane];
  uint32_t stable = result.is_stable ? present : 0;
  step->input.active[lane] = stable;
  step->diverged[lane] |= present & ~stable;
  float speed = masked(result.speed, stable);
  step->largest_speed[lane] = GREATER(step->largest_speed[lane], speed);
  step->strayed[lane] |= has_strayed(&grain.place, (Lead)step->leads[lane]) ? stable : 0;
  if (pass != PLAIN_PASS)
    step->pressed[lane] += pressed_term(&material->base, &grain.strain) & stable;
  StoredStrain stored = pack_strain(grain.strain);
  UNROLL
  for (int i = 0; i < 4; i++) {
    put_if(step->strains[i], lane, stored.low.words[i], stable);
    put_if(step->strains[4 + i], lane, stored.high.words[i], stable);
  }
  UNROLL
  for (int axis = 0; axis < 3; axis++)
    put_if(step->places[axis], lane, grain.place.shift[axis], stable);
  UNROLL
  for (int word = 0; word < MAX_STATE_WORDS; word++)
    if (pass == STATEFUL_PASS)
      step->states[word][lane] = grain.state.words[word];
}

INLINE void deform_lanes(SimdStep *step, const Layer *layer, Material material, bool swells, FusedPass pass) {
  material.base.swells = swells;
  EACH_LANE (lane)
    deform_lane(step, layer, &material, pass, lane);
}

static void load_states(SimdStep *step, const Layer *layer) {
  for (int lane = 0; lane < SIMD_WIDTH; lane++) {
    MaterialState state = load_material_state(step->mpm, &step->layout, grain_in(step->tile, layer, lane));
    for (int word = 0; word < MAX_STATE_WORDS; word++)
      step->states[word][lane] = state.words[word];
  }
}

static void store_states(const SimdStep *step, const Layer *layer) {
  for (int lane = 0; lane < SIMD_WIDTH; lane++) {
    MaterialState state = {{0}};
    for (int word = 0; word < MAX_STATE_WORDS; word++)
      state.words[word] = step->states[word][lane];
    if (step->input.active[lane])
      store_material_state(step->mpm, &step->layout, grain_in(step->tile, layer, lane), state);
  }
}

/* Vector code runs both sides of every branch, so the costliest choices become compile-time constants
 * here. */
INLINE void deform_as(SimdStep *step, const Layer *layer, Material material, MaterialModel model,
                      bool has_state) {
  material.base.model = model;
  if (has_state) {
    load_states(step, layer);
    if (material.base.swells)
      deform_lanes(step, layer, material, true, STATEFUL_PASS);
    else
      deform_lanes(step, layer, material, false, STATEFUL_PASS);
    store_states(step, layer);
  } else if (material.base.swells) {
    deform_lanes(step, layer, material, true, VISCOUS_PASS);
  } else if (step->mpm.model->is_viscous) {
    deform_lanes(step, layer, material, false, VISCOUS_PASS);
  } else {
    deform_lanes(step, layer, material, false, PLAIN_PASS);
  }
}

#define DISPATCH_DEFORM(name, Name, KEYS, words) \
  if (material->base.model == MODEL_##name)      \
    deform_as(step, layer, *material, MODEL_##name, (words) > 0);

static void deform_layer(SimdStep *step, const Layer *layer) {
  const Material *material = &step->mpm.model->fills[step->bundle.fill].material;
  for (int lane = 0; lane < SIMD_WIDTH && step->mpm.state->has_leads; lane++)
    step->leads[lane] = step->layout.leads[grain_in(step->tile, layer, lane)];
  MATERIALS(DISPATCH_DEFORM)
  int first = step->tile->first;
  store_rows(step->places, 4, step->layout.places + first, layer->offsets, false);
  store_rows(step->strains, 4, step->layout.strains_low + first, layer->offsets, false);
  store_rows(step->strains + 4, 4, step->layout.strains_high + first, layer->offsets, false);
}

static void resolve_layer_contacts(SimdStep *step, const Layer *layer) {
  const Layout *layout = &step->layout;
  EACH_BIT (lane, layer->touching) {
    if (!step->input.active[lane])
      continue;
    Place place = place_in(step->places, lane);
    Affine velocity = field_in(&step->velocity, lane);
    Affine force = field_in(&step->input.fields, lane);
    int grain = grain_in(step->tile, layer, lane);
    resolve_contacts(step->mpm, STATEFUL_PASS, layout, step->tile, grain, layout->tags[grain], &place,
                     &velocity, &force, step->reactions);
    put_field(&step->input.fields, lane, &force);
  }
}

/* Adds the reactions to the bodies' tallies, and clears them. */
static void flush_reactions(SimdStep *step, int fill) {
  for (int part = 0; step->tile->near_count && part < step->mpm.coupling.model->part_count; part++) {
    aggregated_add(
        tally_of(step->mpm, step->mpm.coupling.model->parts[part].body, step->mpm.model->fills[fill].owner)
            ->sums,
        step->reactions[part], CONTACT_SUMS);
    memset(step->reactions[part], 0, sizeof *step->reactions);
  }
}

INLINE void add_to_stack(SimdStep *step, const Layer *layer, const MaterialBase *base, int lane) {
  Stencil stencil = stencil_in(&step->nodes, lane, place_in(step->places, lane).anchor);
  float volume = strain_in(step->strains, lane).volume;
  uint32_t terms[CELL_SUMS];
  cell_terms(volume, interpolate_divergence(&stencil, NULL), base->compliance, terms);
  uint32_t mask = layer->present[lane] & (shares_pressure(base, volume) ? ~0U : 0);
  UNROLL
  for (int c = 0; c < CELL_SUMS; c++)
    step->stack_sums[c][lane] += terms[c] & mask;
}

INLINE uint32_t *cell_sums_of(SimdStep *step, int lane) {
  Stencil stencil = stencil_of(step->bundle.anchors[lane], step->bundle.cuts[lane]);
  return step->cell_sums[pressure_cell(&stencil)];
}

/* The sums of find_cell_volumes. */
static void sum_cell_volumes(SimdStep *step) {
  Bundle *bundle = &step->bundle;
  const int first = step->tile->first;
  memset(step->cell_sums, 0, sizeof step->cell_sums);
  for (start_stacks(&step->stacks, &step->layout, step->tile); next_bundle(&step->stacks, bundle);) {
    const MaterialBase base = step->mpm.model->fills[bundle->fill].material.base;
    if (base.compliance == 0)
      continue;
    copy_velocities(&step->nodes, &step->velocities, bundle);
    memset(step->stack_sums, 0, sizeof step->stack_sums);
    for (const Layer *layer = bundle->layers; layer < bundle->layers + bundle->depth; layer++) {
      load_rows(step->places, 4, step->layout.places + first, layer->offsets);
      load_rows(step->strains + 4, 4, step->layout.strains_high + first, layer->offsets);
      EACH_LANE (lane)
        add_to_stack(step, layer, &base, lane);
    }
    for (int lane = 0; lane < SIMD_WIDTH; lane++)
      for (int c = 0; c < CELL_SUMS; c++)
        cell_sums_of(step, lane)[c] += step->stack_sums[c][lane];
  }
}

static void step_bundle(SimdStep *step) {
  const Layout *layout = &step->layout;
  const Bundle *bundle = &step->bundle;
  copy_velocities(&step->nodes, &step->velocities, bundle);
  for (int lane = 0; lane < SIMD_WIDTH; lane++) {
    const uint32_t *sums = cell_sums_of(step, lane);
    step->cell_volume[lane] = cell_volume_of(sums[CELL_WHOLE], sums[CELL_FRACTION], sums[CELL_COMPLIANCE]);
  }
  for (const Layer *layer = bundle->layers; layer < bundle->layers + bundle->depth; layer++) {
    EACH_BIT (lane, layer->touching)
      __builtin_prefetch(layout->contacts + layout->first_contacts[grain_in(step->tile, layer, lane)]);
    g2p_layer(step, layer);
    deform_layer(step, layer);
    resolve_layer_contacts(step, layer);
    p2g_layer(&step->input, &step->sums, step->mpm, step->tile, bundle, step->mpm.state->force_scale, false);
  }
  add_sums(&step->sums, &step->forces, bundle);
}

static void g2p2g_simd(Mpm mpm, int item, TileLock *locks) {
  SimdStep step;
  step.mpm = mpm;
  step.layout = *current_layout(mpm);
  const Tile *tile = step.tile = &step.layout.tiles[awake_tile(mpm, item)];
  for (int lane = 0; lane < SIMD_WIDTH; lane++) {
    step.largest_speed[lane] = step.input.largest[lane] = 0;
    step.leads[lane] = NO_LEAD;
    step.strayed[lane] = step.diverged[lane] = step.pressed[lane] = 0;
  }
  memset(&step.sums, 0, sizeof step.sums);
  memset(step.reactions, 0, (size_t)mpm.coupling.model->part_count * sizeof *step.reactions);
  load_velocities(&step.velocities, mpm.state->nodes, tile);
  clear_sums(&step.forces, tile);
  sum_cell_volumes(&step);
  int fill = step.layout.tags[tile->first].fill;
  for (start_stacks(&step.stacks, &step.layout, tile); next_bundle(&step.stacks, &step.bundle);) {
    if (step.bundle.fill != fill)
      flush_reactions(&step, fill);
    fill = step.bundle.fill;
    step_bundle(&step);
  }
  flush_reactions(&step, fill);
  if (any_lane(step.diverged))
    atomic_max64(&mpm.coupling.state->divergence, FAULT_SPEED);
  uint32_t pressed = 0;
  for (int lane = 0; lane < SIMD_WIDTH; lane++)
    pressed += step.pressed[lane];
  count_pressed(mpm, pressed);
  peak_raise(&mpm.scratch->window_over, any_lane(step.strayed));
  peak_raise(&mpm.scratch->largest_force, largest_of(step.input.largest));
  peak_raise(&mpm.scratch->largest_speed, largest_of(step.largest_speed));
  flush_sums(&step.forces, mpm.scratch->node_sums, tile, 3, locks);
}
