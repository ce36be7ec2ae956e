# A wheel runs to a steady state in a long bed. This is half of it, beside a plane of symmetry, so double its forces.
# sandlot-report gives its pull, torque, sinkage and slip, with their scatter, and says whether they are steady.
# They are from 2.5 s on.
duration: 5
sample_period: 0.02
settle: 0.1
grid: {voxel: 0.005}
vars: {slip: 0.2, load: 0.4, spin: 180, radius: 0.04, length: 0.8}
materials:
  soil: {preset: sand_silica_dry}
fills:
  bed: {material: soil, shape: box, size: [=length, 0.05, 0.04], position: [=length / 2, 0.025, -0.02]}
bodies:
  ground: {shape: plane, position: [0, 0, -0.04], friction: 1}
  mirror: {shape: plane, rotation: [-90, 0, 0], friction: 0}
  side: {shape: plane, rotation: [90, 0, 0], position: [0, 0.05, 0]}
  start: {shape: plane, rotation: [0, 90, 0]}
  end: {shape: plane, rotation: [0, -90, 0], position: [=length, 0, 0]}
  carriage:
    joint: {type: slide, axis: [1, 0, 0], motor: {speed: =(1 - slip) * spin * pi / 180 * radius}}
  fork:
    joint: {type: slide, axis: [0, 0, 1], parent: carriage, damping: 1}
  wheel:
    shape: cylinder
    radius: =radius
    length: 0.04
    rotation: [90, 0, 0]
    position: [=2 * radius, 0, =radius]
    mass: =load / 2
    friction: 0.65
    ignores: [mirror]
    joint: {type: hinge, axis: [0, 1, 0], parent: fork, motor: {speed: =spin}}
sweep:
  product:
    vars.slip: {from: 0, to: 0.7, count: 8}
