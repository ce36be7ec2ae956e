#include "model/rescale.h"

#include "kernels/cloth/grains.h"
#include "kernels/coupling/sampling.h"
#include "kernels/mpm/grain.h"
#include "kernels/rigid/step.h"

static void scale_floats(float *values, int count, double factor) {
  for (int i = 0; i < count; i++)
    values[i] *= (float)factor;
}

static void scale_sums(FixedSum *sums, int count, double factor) {
  for (FixedSum *sum = sums; sum < sums + count; sum++) {
    const FixedSum old = *sum;
    *sum = (FixedSum){0, (int64_t)rint((double)old.fraction * factor)};
    fixed_add(sum, (double)old.whole * factor);
  }
}

static Twist scaled_twist(Twist twist, double factor) { return twist_add_scaled(no_twist(), twist, factor); }
static Wrench scaled_wrench(Wrench wrench, double factor) {
  return wrench_add_scaled(no_wrench(), wrench, factor);
}

static void scale_motion(Motion *motion, double ratio) {
  motion->velocity = scale(motion->velocity, ratio);
  motion->spin = scale(motion->spin, ratio);
}

static void scale_contact_samples(ContactSample *samples, size_t count, double ratio) {
  for (ContactSample *sample = samples; sample < samples + count; sample++) {
    sample->impulse = scale(sample->impulse, ratio);
    sample->angular_impulse = scale(sample->angular_impulse, ratio);
    sample->normal_impulse *= ratio;
  }
}

/* The same time, in the new steps. */
static int32_t later_count(int32_t steps, double ratio) { return (int32_t)(steps / ratio); }

static void scale_grain_contacts(Mpm mpm, double ratio) {
  const Layout *layout = current_layout(mpm);
  for (int c = 0; c < mpm.state->contact_count; c++) {
    Contact *contact = &layout->contacts[c];
    scale_floats(contact->spring, 3, ratio * ratio);
    scale_floats(contact->roll, 3, ratio * ratio);
    if (contact->age == 0)
      continue;
    FrictionHistory *history = &layout->histories[c];
    contact->age =
        contact->age == UINT16_MAX ? UINT16_MAX : (uint16_t)clamp(contact->age / ratio, 1, UINT16_MAX);
    scale_floats(history->impulse, 3, ratio);
    history->mean *= (float)(ratio * ratio);
    history->arrears *= (float)ratio;
    history->allowed *= (float)ratio;
    history->excess *= (float)ratio;
  }
  for (size_t t = 0; t < cloth_touch_count(mpm); t++) {
    ClothTouch *touch = &mpm.state->cloth_touches[t];
    scale_floats(touch->spring, 3, ratio * ratio);
    scale_floats(touch->roll, 3, ratio * ratio);
    scale_floats(&touch->arrears, 1, ratio);
    const float whole = touch->overlap + touch->slack;
    touch->overlap = fminf((float)(ratio * ratio) * touch->overlap, whole);
    touch->slack = whole - touch->overlap;
  }
  const int step = mpm.coupling.state->step;
  const size_t points = (size_t)mpm.model->records_contacts * mpm.model->grain_count * GRAIN_CONTACT_POINTS;
  for (size_t p = 0; p < points; p++) {
    GrainContact *point = &mpm.state->contact_points[p];
    point->stamp = point->stamp == step + 1 ? later_count(step, ratio) + 1 : 0;
    scale_floats(point->force, 3, ratio * ratio);
  }
}

/* Keeps a grain's stress and its gap, where its moduli were `share` of what they are now. */
static void scale_strain(Mpm mpm, int grain, float share) {
  const Layout *layout = current_layout(mpm);
  const MaterialBase *base = &mpm.model->fills[layout->tags[grain].fill].material.base;
  Strain strain = load_strain(layout, grain);
  const float elastic = LESSER(strain.volume, base->apex / share);
  strain.shear = deviator_scaled(strain.shear, share);
  strain.volume = share * elastic + (strain.volume - elastic);
  if (base->swells) /* its true volume stays */
    strain.plastic_volume += (1 - share) * elastic;
  store_strain(layout, grain, strain);
}

static void scale_strains(Mpm mpm, const double *shares) {
  const Layout *layout = current_layout(mpm);
  for (const Tile *tile = layout->tiles; tile < layout->tiles + layout->filled_count; tile++)
    for (int grain = tile->first; grain < tile->first + tile->count; grain++)
      if (shares[layout->tags[grain].fill] != 1)
        scale_strain(mpm, grain, (float)shares[layout->tags[grain].fill]);
}

/* The remap starts the contacts between solids afresh. */
static void scale_grains(Mpm mpm, double ratio) {
  MpmState *state = mpm.state;
  for (size_t n = 0; n < (size_t)current_layout(mpm)->tile_count * TILE_NODES; n++)
    scale_floats(state->nodes[n].velocity, 3, ratio);
  scale_grain_contacts(mpm, ratio);
  for (int s = 0; s < mpm.coupling.state->sample * mpm.model->fill_count; s++) {
    scale_sums(state->fill_samples[s].velocity, 3, ratio);
    scale_sums(state->fill_samples[s].moment, 3, ratio);
    scale_sums(&state->fill_samples[s].speed_squared, 1, ratio * ratio);
  }
  state->force_scale /= (float)(ratio * ratio);
  state->momentum_scale /= (float)ratio;
  state->body_travel *= ratio;
  state->next_arrival = later_count(state->next_arrival, ratio);
  state->refresh_step = later_count(state->refresh_step, ratio);
  state->calm_steps = 0;
  state->stiffening_grains = 0;
  state->relapses += ratio < 1 && state->has_doubled;
  state->has_doubled = ratio > 1;
}

/* A vertex's velocity is that of its last step's midpoint, which moves with the step's length. */
static void scale_cloth(Vbd vbd, double ratio) {
  const Coupling coupling = vbd.coupling;
  VbdState *state = vbd.state;
  for (int v = 0; v < vbd.model->vertex_count; v++) {
    state->accelerations[v] = scale(state->accelerations[v], ratio * ratio);
    state->trends[v] = (ForceTrend){scale(state->trends[v].mean, ratio * ratio),
                                    scale(state->trends[v].change, ratio * ratio * ratio)};
    state->velocities[v] =
        add_scaled(scale(state->velocities[v], ratio), clamp_to_gravity(coupling, state->accelerations[v]),
                   state->substeps ? 0 : (1 / ratio - 1) / 2);
  }
  state->swing_energy *= ratio * ratio;
  state->swing_loss *= ratio * ratio * ratio * ratio * ratio * ratio;
  state->substeps *= ratio > 1 ? 2 : 1; /* the cloth sets that of a shorter step itself */
  for (int c = 0; c < current_list(vbd)->count; c++) {
    ClothContact contact = contact_at(current_list(vbd), c);
    contact.normal_force *= ratio * ratio;
    contact.tangent_force = scale(contact.tangent_force, ratio * ratio);
    STORE_CONTACT(current_list(vbd), c, &contact, normal_force, tangent_force);
  }
  for (int s = 0; s < coupling.state->sample * vbd.model->cloth_count; s++) {
    state->samples[s].momentum = scale(state->samples[s].momentum, ratio);
    state->samples[s].angular_momentum = scale(state->samples[s].angular_momentum, ratio);
    state->samples[s].kinetic_energy *= ratio * ratio;
  }
  if (vbd.model->meets_grains)
    publish_surface(vbd, coupling.state->step);
}

/* The share of the cloth's last load on a tree that has accelerated it in the predicted step, and that no
 * other force has balanced. */
static double unbalanced_share(Coupling coupling, const Link *root) {
  const ClothReaction *reactions = coupling.state->cloth_reactions;
  const int step = coupling.state->step;
  double actual = 0;
  double unopposed = 0;
  for (int l = root->root; l < root->end; l++) {
    const Motion *now = &motions_at(coupling, step)[coupling.model->links[l].body];
    const Motion *next = &motions_at(coupling, step + 1)[coupling.model->links[l].body];
    const Twist change = twist(subtract(next->velocity, now->velocity), subtract(next->spin, now->spin));
    actual += power(twist_at(change, subtract(link_centre(coupling, l, step), now->pose.position)),
                    reactions[l].last_load);
  }
  for (int k = 0; k < root->dof_count; k++) {
    double force = 0;
    double response = 0;
    for (int l = root->root; l < root->end; l++) {
      force += power(jacobian_of(coupling, l)[k], reactions[l].last_load);
      response += power(response_of(coupling, l)[k], reactions[l].last_load);
    }
    unopposed += force * response;
  }
  return unopposed > 0 ? clamp(actual / unopposed, 0, 1) : 0;
}

/* The links keep the velocities that were predicted under the cloth's last load, and the cloth's solve takes
 * that load back. So what accelerated them stays an impulse, or half of an impact would come back as a
 * bounce. What was balanced stays a force. */
static void scale_cloth_loads(Coupling coupling, double ratio) {
  for (int root = 0; root < coupling.model->corrects_links * coupling.model->link_count;
       root = end_of_tree(coupling, root)) {
    const double share = unbalanced_share(coupling, &coupling.model->links[root]);
    for (int l = root; l < end_of_tree(coupling, root); l++) {
      ClothReaction *reaction = &coupling.state->cloth_reactions[l];
      *reaction = (ClothReaction){
          .last_load = scaled_wrench(reaction->last_load, ratio * (share + (1 - share) * ratio))};
    }
  }
}

/* A hold's impulses are forces. A gap stays as it is, however long the step that may close it. */
static void scale_holds(Coupling coupling, double ratio) {
  for (int h = 0; h < published_holds(coupling); h++) {
    Hold *hold = &coupling.state->holds[h];
    hold->lower *= ratio * ratio;
    hold->upper *= ratio * ratio;
    hold->predicted.axial *= ratio * ratio;
    hold->predicted.shear = scale(hold->predicted.shear, ratio * ratio);
    hold->predicted_bound *= ratio * ratio;
    hold->compliance /= ratio;
    hold->error = ratio * (hold->error - hold->room) + hold->room;
    hold->slip = scale(hold->slip, ratio);
    reset_hold(coupling, hold);
  }
}

static void scale_tally(BodyTally *tally, double ratio) {
  *tally = (BodyTally){tally->effort * ratio, tally->work * ratio * ratio, scale(tally->impulse, ratio)};
}

/* What it leaves of a LinkState is found again in each step. */
static void scale_bodies(Rigid rigid, double ratio) {
  const CouplingModel *model = rigid.coupling.model;
  RigidState *state = rigid.state;
  for (int l = 0; l < model->link_count; l++) {
    LinkState *link = &state->link_states[l];
    link->base_velocity = scaled_twist(link->base_velocity, ratio);
    link->momentum = scaled_wrench(link->momentum, ratio);
    /* The last bias force acted until the middle of a step, which now lies elsewhere. */
    if (is_jointed(rigid, l))
      link->late_bias =
          scaled_wrench(wrench_add_scaled(link->late_bias, link->bias_force, (ratio - 1) / 2), ratio);
    link->bias_force = scaled_wrench(link->bias_force, ratio * ratio);
    link->spin_lead = scale(link->spin_lead, ratio);
  }
  for (int k = 0; k < model->dof_count; k++)
    state->joint_velocities[k] *= ratio;
  for (int c = 0; c < rigid.model->constraint_count; c++)
    state->joint_impulses[c] *= ratio * ratio;
  for (int c = 0; c < 2 * rigid.model->contact_capacity; c++)
    state->contacts[c].impulse = scale(state->contacts[c].impulse, ratio * ratio);
  for (int b = 0; b < model->body_count; b++) {
    scale_tally(&state->tallies[b], ratio);
    state->counted_loads[b] = scaled_wrench(state->counted_loads[b], ratio);
  }
  for (size_t s = 0; s < (size_t)rigid.coupling.state->sample * model->body_count; s++) {
    scale_motion(&state->body_samples[s].motion, ratio);
    scale_tally(&state->body_samples[s].tally, ratio);
  }
  scale_contact_samples(state->pair_samples, (size_t)model->sample_count * rigid.model->record_count * 2,
                        ratio);
}

/* The rigid solver is a step ahead, so it takes that step again, at the velocities that it had found. What is
 * kept for even and for odd steps moves to the new step's side. */
static void retake_step(Rigid rigid, int from, int step, double ratio) {
  const Coupling coupling = rigid.coupling;
  if (rigid.model->contact_capacity)
    memmove(contacts_at(rigid, step), contacts_at(rigid, from),
            rigid.model->contact_capacity * sizeof(BodyContact));
  for (int b = 0; b < coupling.model->body_count; b++) {
    Motion now = motions_at(coupling, from)[b];
    scale_motion(&now, ratio);
    motions_at(coupling, step)[b] = now;
    motions_at(coupling, step + 1)[b] =
        coupling.model->bodies[b].link < 0 ? driven_motion(rigid, b, step + 1) : now;
  }
  if (step >= 0)
    integrate_trees(rigid, step);
  place_parts(rigid, step);
  place_parts(rigid, step + 1);
}

void rescale_state(World *world, double ratio, const double *modulus_shares) {
  const Coupling coupling = coupling_of(world);
  CouplingState *state = coupling.state;
  const int step = later_count(state->step, ratio);
  scale_strains(mpm_of(world), modulus_shares);
  scale_grains(mpm_of(world), ratio);
  scale_cloth(vbd_of(world), ratio);
  scale_cloth_loads(coupling, ratio);
  scale_holds(coupling, ratio);
  scale_bodies(rigid_of(world), ratio);
  retake_step(rigid_of(world), state->step, step, ratio);
  scale_contact_samples(state->contact_samples,
                        (size_t)coupling.model->sample_count * contact_pairs(coupling), ratio);
  state->failure.time /= ratio;
  state->step = step;
  state->halvings += ratio < 1 ? 1 : -1;
  state->needs &= ~(NEEDS_SHORTER_STEP | NEEDS_LONGER_STEP);
}
