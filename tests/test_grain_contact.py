"""Grains against walls, where the material point method is known to stick, leak or blow up."""

import numpy as np
import pytest
from harness import GRAVITY, JOBS, OK, RUBBER, SMALL, VOXEL, changed
from scenes import COLLAPSE, SCENES


def test_no_grain_crosses_a_fast_thin_wall(sandlot):
    wall = {"size": [0.002, 0.1, 0.06], "position": [-0.025, 0, 0.02], "drive": [{"velocity": [2, 0, 0]}]}
    results = sandlot.run(changed(SMALL, {"bodies.blade": SMALL["bodies"]["blade"] | wall}))
    results.assert_clean()
    assert results["fills/bed/lower"][0, -1, 0] > results["bodies/blade/position"][0, -1, 0] + 0.001


@pytest.mark.parametrize("gap", [0.003, 0.0025, 0.02])
def test_sand_falls_freely_between_smooth_walls(sandlot, gap):
    def wall(side):
        return {
            "shape": "box",
            "size": [0.004, 0.1, 0.3],
            "position": [side * (gap / 2 + 0.002), 0, 0],
            "friction": 0,
        }

    job = changed(
        SMALL,
        {"fills.bed.size": [gap // 0.00249 * 0.0025, 0.02, 0.02]},
        bodies={"left": wall(-1), "right": wall(1)},
        duration=0.1,
    )
    results = sandlot.run(job)
    results.assert_clean()
    assert np.diff(results["fills/bed/upper"][0, [0, -1], 2]) == pytest.approx(
        -GRAVITY * 0.1**2 / 2, rel=0.005
    )


def test_sand_leaves_a_smooth_wall_that_draws_back(sandlot):
    wall = {
        "shape": "box",
        "size": [0.004, 0.1, 0.1],
        "position": [-0.022, 0, 0],
        "friction": 0,
        "drive": [{"velocity": [-0.1, 0, 0]}],
    }
    results = sandlot.run(changed(SMALL, gravity=0, bodies={"wall": wall}))
    assert results["fills/bed/slide"][0, -1] < 1e-9


def test_a_block_of_2_gpa_takes_a_smaller_step_and_lands(sandlot):
    changes = {
        "materials.sand": RUBBER | {"youngs_modulus": 2e9},
        "fills.bed.size": [0.01] * 3,
        "fills.bed.velocity": [0, 0, -0.1],
        "bodies.blade": None,
    }
    results = sandlot.run(changed(SMALL, changes, duration=0.02, sample_period=0.001))
    results.assert_clean()
    assert results["fills/bed/kinetic_energy"][0, 1:].max() < results["fills/bed/kinetic_energy"][0, 0]


def test_friction_differs_from_world_to_world(sandlot):
    sled = SCENES["box"]["bodies"]["box"] | {"force": [0.05, 0, 0]}
    job = changed(
        SCENES["box"],
        {"materials.sand": RUBBER, "bodies.box": sled},
        duration=0.1,
        sweep={"product": {"bodies.box.friction": [0, 0.1, 0.5]}},
    )
    pull = 0.05 / 0.03 - np.array([0, 0.1]) * GRAVITY
    speeds = sandlot.run(job)["bodies/box/velocity"][:, -1, 0]
    assert speeds == pytest.approx([*(0.1 * pull), 0], abs=0.003)


def test_a_body_touches_nothing_outside_its_time(sandlot):
    results = sandlot.run(
        changed(
            SMALL,
            {
                "bodies.blade.until": 0.02,
                "bodies.late": {"shape": "sphere", "radius": 0.004, "position": [0, 0, 0.005], "from": 1},
            },
        )
    )
    results.assert_clean()
    assert results["fills/bed/count"][0, 0] == 640
    assert list(results["contacts/blade/bed/load"][0] > 0) == [False, True, True, False, False]
    assert not results["contacts/late/bed/load"].any()


def test_a_lid_sinks_as_far_as_elasticity_says_whatever_its_mass(sandlot):
    lid = {"shape": "box", "size": [0.0039, 0.0039, 0.003], "position": [0, 0, 0.0055], "mass": 1}
    lid["joint"] = {"type": "slide", "axis": [0, 0, -1], "motor": {"speed": 0.05, "max_force": 0.5}}
    job = changed(
        SMALL,
        {"grid.voxel": 0.001, "fills.bed.size": [0.004, 0.004, 0.004], "fills.bed.position.2": 0.002},
        bodies={"tray": {"shape": "open_box", "size": [0.004, 0.004, 0.01], "wall": 0.003}, "lid": lid},
        duration=0.03,
        sweep={"product": {"bodies.lid.mass": [2.5e-6, 1e-5, 2.5e-4]}},
    )
    results = sandlot.run(changed(job, {"bodies.tray.friction": 0}))
    results.assert_clean()
    confined_modulus = 1e6 * 0.7 / (1.3 * 0.4)
    assert results["bodies/lid/sinkage"][:, -1] == pytest.approx(0.5 / 0.004 / confined_modulus, rel=0.1)


def test_grains_that_a_heavy_body_pinches_against_the_ground_stay_stable(sandlot):
    blade = {"bodies.blade.drive": None, "bodies.blade.mass": 0.05, "bodies.blade.spin": [0, 100, 300]}
    sweep = {"product": {"bodies.blade.velocity": [[speed / 100, 0, 0] for speed in range(30, 46, 2)]}}
    assert (sandlot.run(changed(SMALL, blade, duration=0.2, sweep=sweep))["worlds/status"] == OK).all()


@pytest.mark.parametrize(
    "material, speed", [(RUBBER, 5e-3), ({"preset": "sand_silica_dry"}, 1e-4)], ids=["rubber", "sand"]
)
def test_a_lone_grain_settles_in_a_corner(sandlot, material, speed):
    grain = {"material": "sand", "shape": "box", "size": [0.0025] * 3, "position": [0.002] * 3}
    walls = {
        f"wall{i}": {"shape": "plane", "rotation": r}
        for i, r in enumerate([[0, 0, 0], [0, 90, 0], [-90, 0, 0]])
    }
    job = changed(
        SMALL,
        materials={"sand": material},
        fills={"bed": grain},
        bodies=walls,
        gravity=[-9, -9, -9],
        duration=1,
        sweep={"product": {"fills.bed.position.0": [0.00125, 0.0016, 0.002, 0.003]}},
    )
    results = sandlot.run(job)
    results.assert_clean()
    assert results["fills/bed/centroid"][:, 50:] == pytest.approx(0.00125, rel=0.05)
    assert np.abs(results["fills/bed/momentum"][:, 50:] / results["fills/bed/mass"][0, -1]).max() < speed


def test_the_skirt_of_a_heap_does_not_roll_away(sandlot):
    results = sandlot.run(changed(COLLAPSE, duration=2, sample_period=0.5))
    width = (results["fills/bed/upper"] - results["fills/bed/lower"])[0, :, :2].mean(axis=1)
    assert width[1] > 0.06
    assert width[-1] - width[1] < VOXEL


def test_stress_in_frames_is_smooth_in_flowing_sand(sandlot):
    results = sandlot.run(changed(SMALL, frames={"period": 0.04}))
    points = results["frames/fills/bed/position"][0, -1]
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    nearest = np.argsort(distances, axis=1)[:, 1]
    for name in ("pressure", "shear_stress"):
        stress = results[f"frames/fills/bed/{name}"][0, -1]
        assert np.corrcoef(stress, stress[nearest])[0, 1] > 0.9


def test_a_puddle_that_sticks_to_its_floor_does_not_follow_the_friction(sandlot):
    sweep = "sweep={product: {vars.strength: [0.05], bodies.ground.friction: [1, 10]}}"
    results = sandlot.run(JOBS / "validation/v7_slump.yaml", "--set", sweep, "--set", "grid.voxel=0.0125")
    results.assert_clean()
    rough, rougher = results["fills/sample/centroid"][:, -1, 2]
    assert rougher == pytest.approx(rough, rel=0.03)


@pytest.mark.parametrize(
    "soil",
    [{"preset": "loam", "cohesion": 1e4}, {"preset": "soft_clay", "preconsolidation": 1e5}],
    ids=["granular", "cam_clay"],
)
def test_a_box_slides_over_firm_soil_without_sinking(sandlot, soil):
    box = {"shape": "box", "size": [0.04, 0.01, 0.01], "position": [0, 0, 0.02], "mass": 0.1, "friction": 0.2}
    changes = {
        "grid": {
            "voxel": VOXEL,
            "periodic": ["x", "y"],
            "min": [-0.1, -0.005, -0.02],
            "max": [0.1, 0.005, 0.06],
        },
        "materials.sand": soil,
        "fills.bed.size": [0.2, 0.01, 0.015],
        "fills.bed.position.2": 0.0075,
        "bodies": {"ground": {"shape": "plane", "friction": 1}, "box": box | {"velocity": [1, 0, 0]}},
    }
    results = sandlot.run(changed(SMALL, changes, settle=0.05, duration=0.1))
    results.assert_clean()
    assert results["bodies/box/sinkage"][0].max() < 0.04 * VOXEL
    assert results["bodies/box/position"][0, -1, 0] == pytest.approx(
        0.1 - 0.2 * GRAVITY * 0.1**2 / 2, rel=0.005
    )


@pytest.mark.parametrize("gravity", [GRAVITY, 1e-3])
def test_a_bed_presses_its_walls_alike_in_any_gravity(sandlot, gravity):
    """In the weaker one, its strain is 1e-8."""
    wall = {"shape": "plane", "friction": 0}
    changes = {
        "grid.periodic": ["y"],
        "materials.sand": {"preset": "loam", "poisson_ratio": 0.3},
        "fills.bed.size": [0.02, 0.01, 0.03],
        "fills.bed.position.2": 0.015,
        "bodies": {
            "ground": wall,
            "left": wall | {"position": [-0.01, 0, 0], "rotation": [0, 90, 0]},
            "right": wall | {"position": [0.01, 0, 0], "rotation": [0, -90, 0]},
        },
    }
    results = sandlot.run(changed(SMALL, changes, gravity=[0, 0, -gravity], settle=0.1, duration=0.02))
    upright = results["fills/bed/mass"][0, 0] * gravity / 2 * 0.03 / 0.02
    assert results["contacts/right/bed/force"][0, -1, 0] == pytest.approx(0.3 / 0.7 * upright, rel=0.04)
