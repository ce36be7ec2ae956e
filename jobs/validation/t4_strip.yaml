# T4. A strip footing 32 voxels across bears what the stress characteristics give, on sand with associated flow.
# This is half of it, in a slice two voxels wide between smooth planes.
# It moves slowly, since dilating sand flows many times faster, and its inertia would make the load swing.
duration: 0.24
sample_period: 0.012
settle: 0.02
grid: {voxel: =voxel}
vars: {voxel: 0.00125, angle: 35, dilatancy: 1, roughness: 0, speed: =0.000125 + 0.00001875 * (angle - 25)}
materials:
  sand:
    preset: sand_silica_dry
    yield_surface: mohr_coulomb
    youngs_modulus: 4e7 # stiff, so that it yields before its surface has moved
    friction_angle: =angle
    dilatancy_angle: =dilatancy * angle
    dilatancy_limit: 1
fills:
  bed: {material: sand, shape: box, size: [0.16, =2 * voxel, 0.05], position: [0.08, =voxel, -0.025]}
bodies:
  ground: {shape: plane, position: [0, 0, -0.05], friction: 1}
  west: {shape: plane, rotation: [0, 90, 0], friction: 0}
  east: {shape: plane, rotation: [0, -90, 0], position: [0.16, 0, 0], friction: 0}
  south: {shape: plane, rotation: [-90, 0, 0], friction: 0}
  north: {shape: plane, rotation: [90, 0, 0], position: [0, =2 * voxel, 0], friction: 0}
  tool:
    shape: box
    size: [0.04, 0.1, 0.04]
    position: [0, 0, 0.02]
    friction: =tan(roughness * angle)
    drive: [{velocity: [0, 0, =-speed]}]
sweep:
  product:
    vars.voxel: [0.00125]
    vars.angle: [25, 35]
    vars.roughness: [0, 1] # the tool's angle of friction over the sand's
    vars.dilatancy: [1, 0] # the sand's angle of dilatancy over that of friction
