# S5. The plate of V8, in one critical_state scoria at both densities. No constant comes from the plate's loads.
# The loosest bed's friction is the critical one, and peak_gain gives the report's 47.3 degrees at 811 kg/m3 and 5 kPa.
# The moduli are the report's, and the band is ten grains thick. The rest is Karlsruhe sand's, whose critical void
# ratio grain_density gives to the loosest bed.
duration: 0.5
sample_period: 0.05
settle: 0.05
grid: {voxel: 0.0127}
materials:
  scoria:
    preset: karlsruhe_fine_sand
    density: 663
    grain_density: 1362
    critical_friction_angle: 40
    peak_gain: 1.1
    reference_modulus: 1e8
    stiffness_exponent: 0.39
    shear_band: 0.018
fills:
  bed: {material: scoria, shape: box, size: [0.3048, 0.3048, 0.2032], position: [0.1524, 0.1524, -0.1016]}
bodies:
  bin: {shape: open_box, size: [0.3048, 0.3048, 0.5], wall: 0.1, position: [0.1524, 0.1524, -0.23], friction: 0}
  ground: {shape: plane, position: [0, 0, -0.2032], friction: 1}
  plate:
    shape: cylinder
    radius: 0.0508
    length: 0.2
    position: [0, 0, 0.1]
    drive: [{velocity: [0, 0, -0.15]}]
sweep:
  product:
    materials.scoria.density: [663, 825]
    grid.voxel: [0.0254, 0.0127, 0.00635]
