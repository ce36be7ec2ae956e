"""A mass of grains that turns keeps its size."""

import math

import numpy as np
import pytest
from harness import GRAVITY, RUBBER, SMALL, VOXEL, changed
from libraries import needs_library

from sandlot import Batch


@pytest.mark.parametrize("model", [{}, {"model": "paste", "yield_stress": 1000}], ids=["elastic", "paste"])
def test_a_spinning_bar_keeps_its_size_and_its_angular_momentum(sandlot, model):
    ball = {"shape": "sphere", "radius": 0.008, "mass": 0.02, "until": 0.02}
    balls = {
        name: ball | {"position": [0.02 * side, -0.019 * side, 0], "velocity": [0, 0.4 * side, 0]}
        for name, side in (("near", 1), ("far", -1))
    }
    job = {
        "duration": 0.5,
        "sample_period": 0.05,
        "gravity": 0,
        "grid": {"voxel": VOXEL},
        "frames": {},
        "materials": {"m": RUBBER | model},
        "fills": {"bar": {"material": "m", "shape": "box", "size": [0.06, 0.02, 0.02]}},
        "bodies": balls,
    }
    results = sandlot.run(job)
    results.assert_clean()
    sizes = np.sqrt(results["frames/fills/bar/position"][0].var(axis=1).sum(axis=1))
    assert sizes[-1] == pytest.approx(sizes[1], rel=0.005)
    momenta = results["fills/bar/angular_momentum"][0, :, 2]
    assert momenta[1] > 1e-4
    assert momenta[-1] == pytest.approx(momenta[1], rel=0.02)


def test_sand_in_a_spinning_box_does_not_swell(sandlot):
    spins = [{"spin": [0, 0, 200], "until": 0.1}, {"spin": [0, 0, 400], "until": 0.2}, {"spin": [0, 0, 600]}]
    box = {"shape": "open_box", "size": [0.04, 0.04, 0.03], "wall": 0.015, "drive": spins}
    changes = {"fills.bed.size": [0.04, 0.04, 0.01], "bodies": {"box": box}}
    results = sandlot.run(changed(SMALL, changes, settle=0.03, duration=1, sample_period=0.25))
    results.assert_clean()
    assert results["fills/bed/centroid"][0, :, 2] == pytest.approx(0.005, rel=0.01)


@needs_library
def test_sand_in_a_box_that_only_a_command_spins_does_not_swell(sandlot):
    box = {"shape": "open_box", "size": [0.04, 0.04, 0.03], "wall": 0.015, "drive": [{"velocity": [0, 0, 0]}]}
    changes = {"fills.bed.size": [0.04, 0.04, 0.01], "bodies": {"box": box}}
    job = sandlot.folder / sandlot.write(changed(SMALL, changes, settle=0.03, duration=1, sample_period=0.1))
    with Batch(job, backend=sandlot.backend, threads=1) as batch:
        for sample in range(batch.steps):
            batch.set("bodies.box.drive.spin.2", min(200 * (sample + 1), 600))
            batch.step()
        assert batch.status[0] == "ok"
        assert batch["fills/bed/centroid"][0, 2] == pytest.approx(0.005, rel=0.01)


def test_a_block_in_a_centrifuge_keeps_its_size(sandlot):
    """All of its grains move about as far in a window."""
    cup = {"shape": "box", "size": [0.09, 0.01, 0.02], "position": [0, 0, -0.11]}
    spins = [{"spin": [0, 90 * i, 0], "until": 0.01 * i} for i in range(1, 20)] + [{"spin": [0, 1800, 0]}]
    job = {
        "duration": 0.8,
        "sample_period": 0.4,
        "gravity": 0,
        "grid": {
            "voxel": VOXEL,
            "periodic": ["y"],
            "min": [-0.13, -0.005, -0.13],
            "max": [0.13, 0.005, 0.13],
        },
        "frames": {},
        "materials": {"m": RUBBER | {"youngs_modulus": 3e5, "damping": 2e-4}},
        "fills": {
            "block": {
                "material": "m",
                "shape": "box",
                "size": [0.06, 0.01, 0.025],
                "position": [0, 0, -0.0875],
            }
        },
        "bodies": {"cup": {"shape": "parts", "parts": [cup], "friction": 5, "adhesion": 1e6, "drive": spins}},
    }
    results = sandlot.run(job)
    results.assert_clean()
    first, _, last = (
        np.linalg.eigvalsh(np.cov(points.T)) for points in results["frames/fills/block/position"][0]
    )
    assert np.sqrt(last) == pytest.approx(np.sqrt(first), rel=0.01)


@pytest.mark.parametrize("slope", [10, 20])
@pytest.mark.parametrize("slab", [False, True], ids=["on_a_body", "on_a_fill"])
def test_a_roller_keeps_its_radius_and_rolls(sandlot, slope, slab):
    radius, floor, duration = 0.03, 0.01 * slab, 0.5
    roller = {"shape": "cylinder", "radius": radius, "length": 0.01, "rotation": [90, 0, 0]}
    fills = {"roller": roller | {"material": "m", "position": [0, 0, floor + radius]}}
    if slab:
        fills["slab"] = {
            "material": "m",
            "shape": "box",
            "size": [0.1, 0.01, floor],
            "position": [0, 0, floor / 2],
        }
    job = {
        "duration": duration,
        "sample_period": 0.02,
        "slope": slope,
        "grid": {
            "voxel": VOXEL,
            "periodic": ["x", "y"],
            "min": [-0.05, -0.005, -0.02],
            "max": [0.05, 0.005, 0.12],
        },
        "materials": {"m": RUBBER | {"youngs_modulus": 2e6}},
        "fills": fills,
        "bodies": {"ground": {"shape": "plane", "friction": 1}},
    }
    results = sandlot.run(job)
    results.assert_clean()
    centres = results["fills/roller/centroid"][0]
    assert centres[-5:, 2].min() - floor == pytest.approx(radius, rel=0.01)
    travel = GRAVITY * math.sin(math.radians(slope)) * duration**2 / 3
    assert abs(centres[-1, 0]) == pytest.approx(travel, rel=0.08 if slab else 0.03)
