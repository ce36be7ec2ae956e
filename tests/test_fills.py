"""A fill has its true mass and shape, whatever the voxel."""

import math

import numpy as np
import pytest
from harness import GRAVITY, RUBBER, SMALL, VOXEL, changed
from meshes import box_mesh, save_obj
from misses import assert_within, known_miss
from scenes import shaken_bed

RADIUS = VOXEL / 4  # of a grain
SLACK = 2e-4 * VOXEL
DENSITY = 1600
GROUND = {"ground": {"shape": "plane"}}


def seeded(cpu, fills, bodies=None, **top):
    """The results of a moment without gravity, with a frame at t = 0."""
    job = changed(
        SMALL,
        fills={name: {"material": "sand"} | fill for name, fill in fills.items()},
        bodies=bodies,
        grid={"voxel": VOXEL, "min": [-0.1] * 3},
        checks={"feature": 0},
        frames={"worlds": "all"},
        duration=1e-4,
        sample_period=1e-4,
        gravity=0,
    )
    return cpu.run(changed(job, **top))


def grains(results, fill="bed"):
    return results[f"frames/fills/{fill}/position"][0, 0] + results["worlds/origin"][0]


def volume(results, fill="bed"):
    assert results[f"fills/{fill}/mass"][0, 0] == pytest.approx(
        DENSITY * results[f"fills/{fill}/volume"][0, 0]
    )
    return results[f"fills/{fill}/volume"][0, 0]


def box(size, position=(0, 0, 0)):
    return {"shape": "box", "size": list(size), "position": list(position)}


@pytest.mark.parametrize("count", [4, 27])
@pytest.mark.parametrize(
    "shape, size",
    [
        (box([0.03, 0.02, 0.02]), 0.03 * 0.02 * 0.02),
        ({"shape": "sphere", "radius": 0.015}, 4 / 3 * math.pi * 0.015**3),
        ({"shape": "cone", "radius": 0.02, "length": 0.03}, math.pi * 0.02**2 * 0.01),
    ],
)
def test_any_shape_has_its_volume_in_the_grains_that_the_job_asks_for(cpu, count, shape, size):
    grid = {"voxel": VOXEL, "grains_per_voxel": count}
    results = seeded(cpu, {"bed": shape}, grid=grid)
    assert volume(results) == pytest.approx(size, rel=0.01)
    assert results["fills/bed/count"][0, 0] == pytest.approx(count * size / VOXEL**3, rel=0.02)
    default = seeded(cpu, {"bed": shape})["fills/bed/centroid"][0, 0]
    assert results["fills/bed/centroid"][0, 0] == pytest.approx(default, abs=0.1 * VOXEL)


@pytest.mark.parametrize("count", [4, 8, 27])
@pytest.mark.parametrize("settle", [0, 0.04])
def test_other_counts_of_grains_carry_a_lid_as_elasticity_says(sandlot, count, settle):
    lid = box([0.04, 0.04, 0.02], [0, 0, 0.05]) | {"friction": 0, "mass": 0.05, "ignores": ["bin"]}
    lid |= {
        "joint": {"type": "slide", "axis": [0, 0, 1], "damping": 5},
        "force": [0, 0, [[0, 0], [0.05, -4]]],
    }
    bodies = {
        "lid": lid,
        "bin": {"shape": "open_box", "size": [0.02, 0.02, 0.05], "wall": 0.015, "friction": 0},
    }
    changes = {
        "grid.grains_per_voxel": count,
        "fills.bed": box([0.02, 0.02, 0.04], [0, 0, 0.02]) | {"material": "sand"},
    }
    results = sandlot.run(changed(SMALL, changes, bodies=bodies, duration=0.2, settle=settle))
    results.assert_clean()
    sinkage = results["bodies/lid/sinkage"][0]
    assert abs(sinkage[0]) < 0.01 * VOXEL
    strain = (4 + 0.05 * GRAVITY) / 0.02**2 * 1.3 * 0.4 / 0.7e6
    own_weight = 0 if settle else 1600 * GRAVITY * 0.04**2 / 2 * 1.3 * 0.4 / 0.7e6
    give = (sinkage[-5:].mean() - own_weight) / strain - 0.04  # of the contacts, as a length of the column
    assert 0 < give < (0.5 if count == 8 else 1.5) * VOXEL


def test_other_counts_are_refused(cpu):
    assert "expected 4, 8 or 27, not 9" in cpu.refusal(changed(SMALL, {"grid.grains_per_voxel": 9}))


def test_a_box_of_whole_half_voxels_has_eight_grains_a_voxel(cpu):
    points = grains(seeded(cpu, {"bed": box([0.02, 0.0125, 0.0075])}))
    z, y, x = np.meshgrid(*((np.arange(n) - (n - 1) / 2) * VOXEL / 2 for n in (3, 5, 8)), indexing="ij")
    assert points == pytest.approx(np.stack([x, y, z], axis=-1).reshape(-1, 3), abs=1e-7)


@pytest.mark.parametrize("seed", range(5))
def test_any_box_has_its_volume_and_its_faces(cpu, seed):
    size = np.random.default_rng(seed).uniform(0.0026, 0.02, 3)
    results = seeded(cpu, {"bed": box(size.tolist())})
    assert volume(results) == pytest.approx(size.prod(), rel=1e-9)
    assert results["fills/bed/upper"][0, 0] == pytest.approx(size / 2 - RADIUS, abs=SLACK)
    assert results["fills/bed/lower"][0, 0] == pytest.approx(RADIUS - size / 2, abs=SLACK)


@pytest.mark.parametrize("buried", [0, 0.0013])
def test_a_bed_has_its_depth_weight_and_pressure(sandlot, buried):
    depth, width = 0.011, 0.0165
    bed = box([width + buried, width, depth + buried], [0, 0, (depth - buried) / 2])
    bodies = {
        "bin": {"shape": "open_box", "size": [width, width, 0.03], "wall": 0.015, "friction": 0},
        "gauge": box([0.01] * 3, [0, 0, 0.025]),
    }
    results = seeded(sandlot, {"bed": bed}, bodies, gravity=None, duration=0.1, sample_period=0.05)
    results.assert_clean()
    assert results["bodies/gauge/sinkage"][0, 0] == pytest.approx(depth - 0.02, abs=SLACK)
    assert results["contacts/bin/bed/count"][0, 0] == 7 * 7 * 4 - 5 * 5 * 3
    weight = DENSITY * GRAVITY * width**2 * depth
    assert -results["contacts/bin/bed/force"][0, -1, 2] == pytest.approx(weight, rel=1e-3)


def test_stress_does_not_depend_on_the_grains_volume(sandlot):
    rubber = {"sand": RUBBER | {"poisson_ratio": 0, "damping": 2e-4}}
    column = box([0.0061, 0.0061, 0.04], [0, 0, 0.02])  # each grain is half as large again as usual
    results = seeded(
        sandlot, {"bed": column}, GROUND, materials=rubber, gravity=None, duration=0.05, sample_period=0.05
    )
    pressure = results["frames/fills/bed/pressure"][0, -1].mean()
    assert pressure == pytest.approx(1000 * GRAVITY * 0.02 / 3, rel=0.05)


def test_a_layer_thinner_than_a_grain_keeps_its_mass_and_rests_on_the_floor(cpu):
    results = seeded(cpu, {"bed": box([0.02, 0.02, 0.0015], [0, 0, 0.00075])}, GROUND)
    assert volume(results) == pytest.approx(0.02 * 0.02 * 0.0015)
    assert grains(results)[:, 2] == pytest.approx(RADIUS, abs=SLACK)


R, L = 0.0163, 0.0212


def across(points):
    return np.hypot(points[:, 0], points[:, 1])


def cone_depth(p):
    return np.minimum(L / 2 - p[:, 2], (R * (p[:, 2] + L / 2) - L * across(p)) / math.hypot(R, L))


# Each shape's keys, volume and area, and the depth of points under its surface.
ROUND = {
    "sphere": ({}, 4 / 3 * math.pi * R**3, 4 * math.pi * R**2, lambda p: R - np.linalg.norm(p, axis=1)),
    "cylinder": (
        {"length": L},
        math.pi * R**2 * L,
        2 * math.pi * R * (R + L),
        lambda p: np.minimum(R - across(p), L / 2 - abs(p[:, 2])),
    ),
    "capsule": (
        {"length": L},
        math.pi * R**2 * (L + 4 / 3 * R),
        2 * math.pi * R * (2 * R + L),
        lambda p: R - np.hypot(across(p), np.maximum(abs(p[:, 2]) - L / 2, 0)),
    ),
    "cone": ({"length": L}, math.pi * R**2 * L / 3, math.pi * R * (R + math.hypot(R, L)), cone_depth),
}


def packing(results, points):
    """The share of space that grains fill around each point, by the grid's weights applied twice."""
    centres = grains(results)
    squares = ((points[:, None] - centres) ** 2).sum(axis=-1) / VOXEL**2
    return np.exp(-squares).sum(axis=1) / math.pi**1.5 * volume(results) / len(centres) / VOXEL**3


@pytest.mark.parametrize("shape", ROUND)
def test_a_round_fill_has_its_volume_and_its_surface(cpu, shape):
    keys, true_volume, area, depth_of = ROUND[shape]
    results = seeded(cpu, {"bed": {"shape": shape, "radius": R} | keys})
    assert volume(results) == pytest.approx(true_volume, rel=3e-3 if shape == "cone" else 1e-9)
    depths = depth_of(grains(results))
    assert depths.min() > RADIUS - (0.1 * VOXEL if shape == "cone" else SLACK)  # its rim is sharp
    assert (abs(depths - RADIUS) < SLACK).sum() > 0.55 * area / (VOXEL / 2) ** 2


@pytest.mark.parametrize("shape", ["sphere", "cylinder", "capsule"])
@pytest.mark.parametrize(
    "bodies", [None, {"wall": {"shape": "plane", "rotation": [20, 30, 0], "position": [0, 0, -0.017]}}]
)
def test_a_round_fill_is_evenly_packed(cpu, shape, bodies):
    keys = {} if shape == "sphere" else {"length": 0.0512}
    results = seeded(cpu, {"bed": {"shape": shape, "radius": 0.0263} | keys}, bodies)
    points = np.random.default_rng(0).uniform(-0.005, 0.005, (50, 3)) + np.array([0, 0, 0.003])
    assert packing(results, points) == pytest.approx(1, abs=0.03 if shape == "sphere" else 0.015)


def test_parts_and_meshes_have_their_volume_and_no_seam(cpu):
    save_obj(cpu.folder / "block.obj", *box_mesh([0.031, 0.022, 0.013], [0, 0, 0]))
    halves = [box([0.012, 0.022, 0.013], [-0.0095, 0, 0]), box([0.019, 0.022, 0.013], [0.006, 0, 0])]
    overlapping = [box([0.02, 0.022, 0.013], [x, 0, 0]) for x in (-0.0055, 0.0055)]
    whole = grains(seeded(cpu, {"bed": box([0.031, 0.022, 0.013])}))
    for fill in [
        {"shape": "mesh", "file": "block.obj"},
        *({"shape": "parts", "parts": p} for p in (halves, overlapping)),
    ]:
        results = seeded(cpu, {"bed": fill})
        assert volume(results) == pytest.approx(0.031 * 0.022 * 0.013, rel=1e-5)
        assert grains(results) == pytest.approx(whole, abs=SLACK)


def test_a_stepped_fill_has_each_of_its_levels(cpu):
    steps = [box([0.03, 0.03, 0.0112], [0, 0, 0.0056]), box([0.01, 0.03, 0.02], [0.01, 0, 0.01])]
    bodies = GROUND | {"gauge": box([0.01] * 3, [0, 0, 0.035])}
    results = seeded(cpu, {"bed": {"shape": "parts", "parts": steps}}, bodies)
    assert volume(results) == pytest.approx(0.03 * (0.02 * 0.0112 + 0.01 * 0.02), rel=1e-3)
    assert results["bodies/gauge/sinkage"][0, 0] == pytest.approx(0.0112 - 0.03, abs=SLACK)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("is_body", [True, False])
def test_a_fill_gives_way_to_a_body_or_an_earlier_fill(cpu, seed, is_body):
    random = np.random.default_rng(seed)
    radius, centre = random.uniform(0.006, 0.011), random.uniform(-0.002, 0.002, 3)
    ball = {"ball": {"shape": "sphere", "radius": radius, "position": centre.tolist()}}
    bed = {"bed": box([0.033] * 3) | {"rotation": random.uniform(0, 90, 3).tolist()}}
    results = seeded(cpu, bed, ball) if is_body else seeded(cpu, ball | bed)
    assert volume(results) == pytest.approx(0.033**3 - 4 / 3 * math.pi * radius**3, rel=5e-4)
    gaps = np.linalg.norm(grains(results) - centre, axis=1) - radius - RADIUS
    assert gaps.min() > -SLACK
    assert (gaps < SLACK).sum() > 0.8 * 4 * math.pi * radius**2 / (VOXEL / 2) ** 2


def test_a_ball_half_in_an_earlier_bed_is_half_a_ball(cpu):
    results = seeded(
        cpu, {"bed": box([0.04, 0.04, 0.02], [0, 0, -0.01]), "dome": {"shape": "sphere", "radius": R}}
    )
    assert volume(results, "dome") == pytest.approx(2 / 3 * math.pi * R**3, rel=2e-3)
    assert grains(results, "dome")[:, 2].min() == pytest.approx(RADIUS, abs=SLACK)


@pytest.mark.parametrize("seed", range(8))
def test_no_grain_starts_in_a_body(cpu, seed):
    random = np.random.default_rng(seed)
    shape = ["box", "cone", "cylinder", "capsule"][seed % 4]
    keys = box(random.uniform(0.002, 0.04, 3).tolist()) if shape == "box" else {"radius": R, "length": L}
    bed = keys | {"shape": shape, "rotation": random.uniform(0, 180, 3).tolist(), "jitter": seed // 4 * 0.5}
    centres, radii = random.uniform(-0.015, 0.015, (6, 3)), random.uniform(0.002, 0.009, 6)
    balls = {
        f"ball{i}": {"shape": "sphere", "radius": radii[i].item(), "position": centres[i].tolist()}
        for i in range(6)
    }
    points = grains(seeded(cpu, {"bed": bed}, balls | GROUND))
    assert points[:, 2].min() > RADIUS - SLACK
    assert (np.linalg.norm(points[:, None] - centres, axis=-1) - radii).min() > RADIUS - SLACK


def test_a_gap_narrower_than_a_grain_stays_empty(cpu):
    bodies = GROUND | {"lid": box([0.02, 0.04, 0.02], [0.01, 0, 0.012])}
    results = seeded(cpu, {"bed": box([0.04, 0.02, 0.01], [0, 0, 0.005])}, bodies)
    assert grains(results)[:, 0].max() < 0
    assert 0.02 * 0.02 * 0.01 <= volume(results) * (1 + 1e-9) < 0.021 * 0.02 * 0.01


@pytest.mark.parametrize(
    "shape, share",
    [({"shape": "cylinder", "length": 0.02, "rotation": [90, 0, 0]}, 2 / 3), ({"shape": "sphere"}, 5 / 7)],
    ids=["cylinder", "ball"],
)
@pytest.mark.parametrize("slope", [5, 20])
def test_an_elastic_roller_rolls_down_a_slope(sandlot, shape, share, slope):
    roller = shape | {"material": "rubber", "radius": 0.03, "position": [0, 0, 0.03]}
    job = changed(SMALL, materials={"rubber": RUBBER}, fills={"roller": roller}, bodies=GROUND)
    results = sandlot.run(changed(job, slope=slope, duration=0.3, sample_period=0.1))
    results.assert_clean()
    travel = share * GRAVITY * 0.3**2 / 2
    assert results["fills/roller/slide"][0, -1] == pytest.approx(
        travel * math.sin(math.radians(slope)), rel=0.05 if slope == 5 else 0.025
    )


@pytest.mark.parametrize(
    "axis, acceleration", [(0, 3), pytest.param(2, 2, marks=known_miss("see docs/accuracy.md"))]
)
def test_a_shallow_bed_keeps_its_volume_when_shaken(sandlot, axis, acceleration):
    results = sandlot.run(shaken_bed(sandlot.folder, 0.02, axis, acceleration))
    results.assert_clean()
    assert_within(results["fills/bed/centroid"][0, -1, 2] / 0.01 - 1, 0.03)


@pytest.mark.parametrize("width", [VOXEL, 2 * VOXEL])
def test_a_slab_between_close_walls_keeps_its_volume(sandlot, width):
    """A column with hardly any friction sloshes, and comes level at half its height."""
    wall = {"shape": "plane", "friction": 0}
    bodies = GROUND | {
        "front": wall | {"position": [0, -width / 2, 0], "rotation": [-90, 0, 0]},
        "back": wall | {"position": [0, width / 2, 0], "rotation": [90, 0, 0]},
        "left": wall | {"rotation": [0, 90, 0]},
        "right": wall | {"position": [0.06, 0, 0], "rotation": [0, -90, 0]},
    }
    changes = {
        "materials.sand.youngs_modulus": 2.5e5,
        "materials.sand.friction_angle": 5,
        "fills.bed.size": [0.03, width, 0.06],
        "fills.bed.position": [0.015, 0, 0.03],
    }
    results = sandlot.run(changed(SMALL, changes, bodies=bodies, duration=1, sample_period=0.1))
    results.assert_clean()
    assert results["fills/bed/centroid"][0, -1, 2] == pytest.approx(0.015, rel=0.05)
