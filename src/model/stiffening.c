#include "model/stiffening.h"

#include "model/materials.h"

#define WEIGHT_MARGIN 2 /* a bed rings as it takes up its weight */

enum { MOST_DOUBLINGS = 4 };

/* A job that sets its step has the whole modulus throughout. */
static bool stiffens(const Scene *scene, const MaterialSpec *material) {
  return isnan(scene->spec->step) && material_traits(material, 1).stiffening.modulus > 0;
}

static double pressure_at(const MaterialSpec *material, double modulus) {
  const Stiffening law = material_traits(material, 1).stiffening;
  const Elasticity elastic = {0, modulus, material->elasticity.poisson_ratio};
  const double gain = logarithm((law.is_bulk ? bulk_modulus(&elastic) : modulus) / law.modulus);
  return ATMOSPHERE * exponential(clamp(gain / GREATER(law.exponent, 1e-9), -100, 100)) - law.offset;
}

double starting_critical_step(const Scene *scene, const MaterialSpec *material, double pressure) {
  int doublings = 0;
  while (stiffens(scene, material) && doublings < MOST_DOUBLINGS &&
         pressure_at(material, ldexp(material->elasticity.youngs_modulus, -2 * (doublings + 1))) >
             WEIGHT_MARGIN * pressure)
    doublings++;
  return ldexp(critical_step(material, scene->units.length), doublings);
}

double modulus_at_step(const Scene *scene, const MaterialSpec *material, double step) {
  const double share = DEFAULT_STEP_SHARE * critical_step(material, scene->units.length) / step;
  return material->elasticity.youngs_modulus *
         (stiffens(scene, material) && share < 0.999 ? share * share : 1);
}

double pressure_limit(const Scene *scene, const MaterialSpec *material, double step) {
  const double modulus = modulus_at_step(scene, material, step);
  return modulus < material->elasticity.youngs_modulus ? pressure_at(material, modulus) : INFINITY;
}
