"""A high speed, or a soil that stiffens, halves the step while it lasts. The answer is a short step's."""

import numpy as np
import pytest
from harness import GRAVITY, RUBBER, SMALL, VOXEL, changed

SOFT = RUBBER | {"youngs_modulus": 2e4}
# A force throws a sled at 4 m/s and stops it again, past a block at rest and a box on the ground.
THROW = changed(
    SMALL,
    {"materials.sand": SOFT, "fills.bed.size": [0.01] * 3, "grid.max": [2, 0.1, 0.1]},
    bodies={
        "ground": {"shape": "plane"},
        "sled": {
            "shape": "box",
            "size": [0.01] * 3,
            "position": [0, 0.05, 0.05],
            "mass": 1,
            "joint": {"type": "slide", "axis": [1, 0, 0]},
            "force": [[[0.05, 40], [0.1, 40], [0.1, -40], [0.2, -40], [0.2, 0]], 0, 0],
        },
        "box": {"shape": "box", "size": [0.02] * 3, "position": [0, -0.05, 0.01], "mass": 0.1},
        "belt": {
            "shape": "sphere",
            "radius": 0.01,
            "position": [0, 0, 0.08],
            "drive": [{"velocity": [0.1, 0, 0]}],
        },
    },
    duration=0.5,
    sample_period=0.025,
    settle=0.05,
)


def test_a_fall_through_a_tall_grid_starts_with_long_steps_and_ends_where_it_should(sandlot):
    changes = {"materials.sand": SOFT, "fills.bed.size": [0.01] * 3, "grid.min": [-0.05, -0.05, -6]}
    results = sandlot.run(changed(SMALL, changes, bodies={}, duration=1, sample_period=0.1))
    results.assert_clean()
    time, step = results["time"], results["worlds/step"][0]
    assert GRAVITY * step > 0.25 * VOXEL  # too fast for the planned step
    assert results["fills/bed/centroid"][0, :, 2] == pytest.approx(0.005 - GRAVITY * time**2 / 2, rel=0.01)
    assert results["fills/bed/momentum"][0, :, 2] == pytest.approx(-1e-3 * GRAVITY * time, rel=1e-4)
    assert results["fills/bed/kinetic_energy"][0] == pytest.approx(1e-3 * (GRAVITY * time) ** 2 / 2, rel=1e-3)
    assert 2 / step < results["worlds/steps"][0] < 1 / (0.125 * VOXEL / GRAVITY)


def test_the_step_comes_back_and_bodies_and_grains_hardly_notice(sandlot):
    results = sandlot.run(THROW)
    results.assert_clean()
    planned = 0.55 / results["worlds/step"][0]
    assert 1.1 * planned < results["worlds/steps"][0] < 2.5 * planned
    time = results["time"]
    speeds = 40 * np.clip(np.minimum(time, 0.2 - time), 0, None)
    assert results["bodies/sled/velocity"][0, :, 0] == pytest.approx(speeds, abs=0.03)
    assert results["bodies/sled/position"][0, -1, 0] == pytest.approx(0.4, rel=0.01)
    assert results["bodies/belt/position"][0, :, 0] == pytest.approx(0.1 * time, abs=1e-9)
    assert results["contacts/box/ground/force"][0, 1:, 2] == pytest.approx(0.1 * GRAVITY, rel=0.01)
    assert results["contacts/ground/bed/force"][0, 1:, 2] == pytest.approx(-1e-3 * GRAVITY, rel=0.01)
    assert results["fills/bed/slide"][0].max() < 1e-6


def test_a_pour_and_its_contact_points_go_on_through_the_changes(sandlot):
    spout = {
        "material": "grit",
        "shape": "box",
        "size": [0.01] * 3,
        "position": [0.06, 0, 0.03],
        "pour": {"rate": 0.02},
    }
    changes = {"materials.grit": SMALL["materials"]["sand"] | {"youngs_modulus": 2e4}, "fills.spout": spout}
    results = sandlot.run(changed(THROW, changes, frames={"contacts": True}))
    results.assert_clean()
    assert results["fills/spout/mass"][0] == pytest.approx(0.02 * results["time"], abs=3e-5)
    forces = np.nansum(results["frames/fills/bed/contact_force"][0, ..., 2], axis=(1, 2))
    errors = np.sort(abs(forces / (-1e-3 * GRAVITY) - 1))
    assert (
        errors[-2] < 0.01 and errors[-1] < 0.25
    )  # one frame comes just after a change, which jolts the contacts


# A lid presses a sample, and lets go again.
OEDOMETER = changed(
    SMALL,
    {"fills.bed.size": [0.02] * 3, "fills.bed.position": [0, 0, 0.01]},
    bodies={
        "bin": {"shape": "open_box", "size": [0.02, 0.02, 0.03], "wall": 0.015, "friction": 0},
        "lid": {
            "shape": "box",
            "size": [0.04, 0.04, 0.02],
            "position": [0, 0, 0.03],
            "friction": 0,
            "drive": [{"velocity": [0, 0, -0.004], "until": 0.06}, {"velocity": [0, 0, 0.004]}],
        },
    },
    duration=0.1,
    settle=0.02,
)


@pytest.mark.parametrize("preset, step", [("karlsruhe_fine_sand", 1e-5), ("soft_clay", 1.5e-5)])
def test_a_stiffening_soil_takes_the_step_of_its_load_and_gives_the_force_of_a_short_step(
    sandlot, preset, step
):
    job = changed(OEDOMETER, {"materials.sand.preset": preset})
    paced, fixed = sandlot.run(job), sandlot.run(changed(job, step=step))
    paced.assert_clean()
    assert paced["worlds/step"][0] > 3.9 * step
    assert paced["worlds/steps"][0] < 0.7 * fixed["worlds/steps"][0]
    force = fixed["contacts/lid/bed/force"][0, :, 2]
    assert paced["contacts/lid/bed/force"][0, :, 2] == pytest.approx(force, abs=0.03 * force.max())  # as M12
    assert paced["fills/bed/volume"][0] == pytest.approx(fixed["fills/bed/volume"][0], rel=1e-3)
    assert paced["worlds/modulus_share"][0] == 1


def loaded_by(force):
    """The lid is free to sink, under a force that rises for 50 ms."""
    lid = {"drive": None, "mass": 0.05, "ignores": ["bin"], "joint": {"type": "slide", "axis": [0, 0, 1]}}
    lid["force"] = [0, 0, [[0, 0], [0.05, force]]]
    return changed(OEDOMETER, {f"bodies.lid.{key}": value for key, value in lid.items()})


@pytest.mark.parametrize("load", [1, 10])
def test_a_capped_modulus_follows_the_load_and_bounds_the_strain(sandlot, load):
    cap, modulus = 200, 5e7
    changes = {"materials.sand.youngs_modulus": modulus, "materials.sand.modulus_cap": cap}
    results = sandlot.run(changed(loaded_by(-load), changes))
    results.assert_clean()
    stress = (load + 0.05 * GRAVITY) / 0.02**2
    assert results["contacts/lid/bed/force"][0, -1, 2] == pytest.approx(stress * 0.02**2, rel=0.05)
    pressure = stress * (1 + 2 * 0.3 / 0.7) / 3
    assert cap * pressure < modulus * results["worlds/modulus_share"][0] < 8 * cap * pressure
    assert 1 - results["fills/bed/volume"][0, -1] / 0.02**3 < 1.2 / cap


def test_a_steady_force_on_a_body_among_grains_leaves_the_step_alone(sandlot):
    job = changed(loaded_by("=-load"), vars={"load": 0}, sweep={"product": {"vars.load": [0, 10, 20]}})
    results = sandlot.run(job)
    results.assert_clean()
    assert len(set(results["worlds/step"])) == len(set(results["worlds/steps"])) == 1
    sinkage = results["bodies/lid/sinkage"][:, -2:].mean(axis=1)
    constrained = 1e6 * 0.7 / (1.3 * 0.4)
    assert np.diff(sinkage) == pytest.approx(10 / 0.02**2 / constrained * 0.02, rel=0.1)
