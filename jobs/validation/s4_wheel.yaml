# S4. Pavlov's smooth wheel, 116 mm across and 50 mm wide, carries 24.4 N at a forced slip, on the sands of s4_plate.yaml.
# It runs at five times her speed. Its friction is not known.
duration: 4
sample_period: 0.1
settle: 0.1
grid: {voxel: 0.005}
vars: {slip: 0, travel: 0.05, radius: 0.058, rim: "=travel * (1 + min(slip, 0)) / (1 - max(slip, 0))"}
materials:
  sand: {preset: karlsruhe_fine_sand, critical_friction_angle: 29, density: 1330, void_ratio: 1, youngs_modulus: 1e7}
fills:
  bed: {material: sand, shape: box, size: [0.4, 0.16, 0.08], position: [0.1, 0, -0.04]}
bodies:
  ground: {shape: plane, position: [0, 0, -0.08], friction: 1}
  west: {shape: plane, rotation: [0, 90, 0], position: [-0.1, 0, 0], friction: 0}
  east: {shape: plane, rotation: [0, -90, 0], position: [0.3, 0, 0], friction: 0}
  south: {shape: plane, rotation: [-90, 0, 0], position: [0, -0.08, 0], friction: 0}
  north: {shape: plane, rotation: [90, 0, 0], position: [0, 0.08, 0], friction: 0}
  carriage:
    joint: {type: slide, axis: [1, 0, 0], motor: {speed: =travel}}
  fork:
    joint: {type: slide, axis: [0, 0, 1], parent: carriage, damping: 10}
  wheel:
    shape: cylinder
    radius: =radius
    length: 0.05
    rotation: [90, 0, 0]
    position: [0, 0, =radius]
    mass: =24.4 / 9.81
    joint: {type: hinge, axis: [0, 1, 0], parent: fork, motor: {speed: =rim / radius * 180 / pi}}
sweep:
  product:
    materials.sand.void_ratio: [1, 1.05] # on either side of what the plates give
    vars.slip: [-0.5, -0.2, 0, 0.231, 0.5, 0.75]
