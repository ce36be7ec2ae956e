"""With grid.sleep, grains at rest are held still until a load or a body comes near."""

import numpy as np
import pytest
from harness import GRAVITY, SMALL, changed
from meshes import box_mesh, save_obj

LENGTH, WIDTH, DEPTH = 0.32, 0.01, 0.015
WEIGHT = 1600 * LENGTH * WIDTH * DEPTH * GRAVITY
TROUGH = changed(
    SMALL,
    {
        "grid.sleep": True,
        "materials.sand.youngs_modulus": 4e5,
        "fills.bed.size": [LENGTH, WIDTH, DEPTH],
        "fills.bed.position": [0, 0, DEPTH / 2],
    },
    bodies={"bin": {"shape": "open_box", "size": [LENGTH, WIDTH, 0.06], "wall": 0.015, "friction": 0.3}},
    settle=0.08,
    duration=0.2,
    sample_period=0.05,
)
SHEET = {"shape": "box", "size": [0.01, 0.04, 0.04], "friction": 0}


def awake(job):
    return changed(job, {"grid.sleep": False})


def still_grains(results, frame=-1):
    return ~results["frames/fills/bed/velocity"][0, frame].any(axis=1)


@pytest.mark.parametrize("floor", ["thick", "thin", "mesh", "periodic"])
def test_a_bed_falls_asleep_and_still_loads_its_bin(sandlot, floor):
    save_obj(sandlot.folder / "floor.obj", *box_mesh([0.4, 0.05, 0.02], [0, 0, -0.01]))
    changes = {
        "thick": {},
        "thin": {"bodies.bin.wall": 0.002},
        "mesh": {"bodies.bin": {"shape": "mesh", "file": "floor.obj"}, "materials.sand.cohesion": 300},
        "periodic": {"bodies.bin": {"shape": "plane"}, "grid.periodic": ["x", "y"]},
    }[floor]
    results = sandlot.run(changed(TROUGH, changes, frames={}))
    results.assert_clean()
    assert still_grains(results).all()
    assert results["contacts/bin/bed/force"][0, 1:, 2] == pytest.approx(-WEIGHT, rel=0.01)


def test_a_layer_of_stray_grains_asleep_loads_the_ground_with_its_weight(sandlot):
    changes = {"fills.bed.size": [0.02, 0.02, 0.0025], "fills.bed.position.2": 0.00125}
    changes |= {"bodies.bin": {"shape": "plane"}, "grid.periodic": ["x", "y"]}
    results = sandlot.run(changed(TROUGH, changes, duration=0.4, frames={}))
    assert still_grains(results).all()
    weight = results["fills/bed/mass"][0, 0] * GRAVITY
    assert results["contacts/bin/bed/force"][0, 1:, 2] == pytest.approx(-weight, rel=0.01)


def test_a_plough_wakes_the_bed_ahead_and_meets_the_same_draft(sandlot):
    plough = SHEET | {
        "position": [-0.155, 0, 0.036],
        "drive": [{"until": 0.1}, {"velocity": [0.3, 0, -0.02]}],
    }
    job = changed(TROUGH, {"bodies.plough": plough}, settle=0.15, duration=0.4, sample_period=0.1, frames={})
    asleep, reference = sandlot.run(job), sandlot.run(awake(job))
    asleep.assert_clean()
    assert 0.5 < still_grains(asleep, 1).mean() < 1
    assert not still_grains(reference, 1).all()
    assert asleep["bodies/plough/work"][0, -1] == pytest.approx(
        reference["bodies/plough/work"][0, -1], rel=0.05
    )
    assert asleep["contacts/bin/bed/force"][0, 1, 2] == pytest.approx(-WEIGHT, rel=0.01)


def test_a_slow_load_wakes_a_bed_from_end_to_end(sandlot):
    """The ram is too slow to stir anything by its speed, and a sleeping tile would stop its load."""
    ram = SHEET | {"position": [-0.165, 0, 0.02], "drive": [{"until": 0.15}, {"velocity": [0.002, 0, 0]}]}
    wall = {"shape": "plane", "friction": 0, "position": [LENGTH / 2, 0, 0], "rotation": [0, -90, 0]}
    bodies = {"ground": {"shape": "plane", "friction": 0}, "ram": ram, "wall": wall}
    changes = {"materials.sand.cohesion": 500}
    job = changed(TROUGH, changes, bodies=bodies, duration=0.6, frames={})
    results = sandlot.run(job)
    results.assert_clean()
    assert still_grains(results, 3).any()
    pushed, held = (
        -results["contacts/ram/bed/force"][0, -4:, 0],
        results["contacts/wall/bed/force"][0, -4:, 0],
    )
    assert held.mean() == pytest.approx(pushed.mean(), rel=0.1)


def test_a_bed_falls_when_its_floor_goes(sandlot):
    results = sandlot.run(changed(TROUGH, {"bodies.bin.until": 0.15}))
    drop = -np.diff(results["fills/bed/centroid"][0, -2:, 2])
    assert drop == pytest.approx(GRAVITY * 0.05**2 / 2, rel=0.05)


@pytest.mark.parametrize("gravity, speed", [(0.001, 0), (0, 1e-4)], ids=["falling", "drifting"])
def test_slow_flight_does_not_fall_asleep(sandlot, gravity, speed):
    changes = {"fills.bed.size.0": 0.01, "fills.bed.velocity": [0, 0, -speed]}
    results = sandlot.run(changed(TROUGH, changes, bodies=None, gravity=gravity, settle=None))
    drop = results["fills/bed/centroid"][0, 0, 2] - results["fills/bed/centroid"][0, -1, 2]
    assert drop == pytest.approx(speed * 0.2 + gravity * 0.2**2 / 2, rel=0.02)


def test_grains_that_land_on_a_sleeping_bed_add_their_weight(sandlot):
    lump = {
        "material": "sand",
        "shape": "box",
        "size": [0.02, WIDTH, 0.01],
        "position": [0, 0, 0.04],
        "from": 0.15,
    }
    results = sandlot.run(changed(TROUGH, {"fills.lump": lump}, duration=0.5))
    results.assert_clean()
    carried = sum(results[f"contacts/bin/{fill}/force"][0, -1, 2] for fill in ("bed", "lump"))
    assert -carried - WEIGHT == pytest.approx(1600 * 0.02 * WIDTH * 0.01 * GRAVITY, rel=0.15)
