"""The critical-state models in a world, and the friction angle on a slope."""

import numpy as np
import pytest
from harness import GRAVITY, JOBS, SMALL, changed
from test_resume import assert_resumes
from test_vectors import SETS

SAND = {"preset": "karlsruhe_fine_sand", "youngs_modulus": 1e6}


def clod(material, x):
    return {
        "material": material,
        "shape": "box",
        "size": [0.01] * 3,
        "position": [x, 0, 0.016],
        "velocity": [0, 0, -1],
    }


# Every model but the elastic one, under a blade.
MIXTURE = changed(
    SMALL,
    {"fills.snow": clod("snow", -0.012), "fills.mud": clod("mud", 0), "fills.loam": clod("loam", 0.012)},
    materials={
        "sand": SAND | {"void_ratio": 0.7},
        "snow": {"preset": "snow", "youngs_modulus": 2e5},
        "mud": {"preset": "mud"},
        "loam": {"preset": "loam"},
    },
)


def test_soils_give_the_same_bits_in_scalar_code_a_sweep_and_a_replay(sandlot):
    scalar = sandlot.run(MIXTURE, backend="cpu", environment={"SANDLOT_VECTORS": "none"})
    scalar.assert_clean()
    for name in SETS:
        assert sandlot.run(MIXTURE, environment={"SANDLOT_VECTORS": name}).world(0) == scalar.world(0)
    swept = sandlot.run(changed(MIXTURE, sweep={"product": {"materials.sand.void_ratio": [1, 0.7]}}))
    assert swept.world(1) == scalar.world(0) != swept.world(0)
    assert sandlot.call("replay", swept.path, "--world=1", "--threads=1").returncode == 0


def test_soils_resume_to_the_same_bits(cpu):
    assert_resumes(cpu, changed(MIXTURE, duration=0.1))


def test_a_dropped_column_comes_to_rest_with_the_weight_of_its_void_ratio(sandlot):
    """Dense sand swells as it collapses, and loose sand shrinks."""
    ratios = np.array([0.7, 1.15])
    job = changed(
        SMALL,
        {"materials.sand": SAND, "fills.bed.size": [0.015, 0.015, 0.03], "fills.bed.position.2": 0.02},
        bodies={"ground": {"shape": "plane", "friction": 1}},
        duration=0.4,
        sample_period=0.1,
        sweep={"product": {"materials.sand.void_ratio": ratios.tolist()}},
    )
    results = sandlot.run(job)
    results.assert_clean()
    volume, energy = results["fills/bed/volume"], results["fills/bed/kinetic_energy"]
    weight = 2650 / (1 + ratios) * volume[:, 0] * GRAVITY
    assert -results["contacts/ground/bed/force"][:, -1, 2] == pytest.approx(weight, rel=0.01)
    assert (energy[:, -1] < 1e-3 * energy.max(axis=1)).all()
    dense, loose = volume[:, -1] / volume[:, 0]
    assert dense > 1.01 and loose < 0.99


def test_a_landing_does_not_follow_the_greatest_modulus(sandlot):
    """A quarter of a 40 kg pad lands on the Moon at 1.5 m/s."""
    job = {
        "duration": 0.06,
        "sample_period": 0.002,
        "gravity": 1.62,
        "grid": {"voxel": 0.03},
        "materials": {"soil": {"preset": "lunar_grc1", "cohesion": 1500}},
        "fills": {
            "bed": {
                "material": "soil",
                "shape": "box",
                "size": [0.3, 0.3, 0.18],
                "position": [0.15, 0.15, -0.09],
            }
        },
        "bodies": {
            "bin": {
                "shape": "open_box",
                "size": [0.3, 0.3, 0.6],
                "wall": 0.09,
                "position": [0.15, 0.15, -0.18],
                "friction": 0,
            },
            "pad": {"shape": "cylinder", "radius": 0.15, "length": 0.08, "position": [0, 0, 0.04], "mass": 10}
            | {"velocity": [0, 0, -1.5], "joint": {"type": "slide", "axis": [0, 0, 1], "parent": "bin"}},
        },
        "sweep": {"product": {"materials.soil.youngs_modulus": [1e8, 4e8]}},
    }
    results = sandlot.run(job)
    results.assert_clean()
    assert (results["bodies/pad/velocity"][..., 2].max(axis=1) < 0.1 * 1.5).all()  # 1% of its energy
    for history in (results["bodies/pad/sinkage"], results["contacts/pad/bed/force"][..., 2]):
        usual, stiffer = history.max(axis=1)
        assert usual == pytest.approx(stiffer, rel=0.1)


def test_s1_an_endless_layer_stands_three_degrees_under_its_angle_and_flows_two_over(sandlot):
    results = sandlot.run(JOBS / "validation/s1_layer.yaml")
    results.assert_clean()
    stands, flows = results["fills/middle/slide"][:, -1].reshape(-1, 2).T
    assert stands.max() < 1e-5 and flows.min() > 0.005


@pytest.mark.parametrize(
    "preset, key, value",
    [("soft_clay", "void_ratio", 1.3), ("snow", "grain_density", 900), ("lunar_grc1", "cohesion", 70)],
)
def test_a_key_that_models_share_is_swept_and_recorded(cpu, preset, key, value):
    soil = {"preset": preset, "youngs_modulus": 1e6} | ({"density": 250} if preset == "snow" else {})
    sweep = {"product": {f"materials.sand.{key}": [value, 1.1 * value]}}
    results = cpu.run(
        changed(SMALL, {"materials.sand": soil}, sweep=sweep, duration=0.002, sample_period=0.002)
    )
    assert list(results[f"parameters/materials.sand.{key}"]) == [value, 1.1 * value]
    assert results.world(0) != results.world(1)


def test_parameters_hold_the_density_or_void_ratio_that_follows_from_the_others(cpu):
    keys = {"density": 1500, "void_ratio": 0.7, "grain_density": 3700}
    cases = [{f"materials.sand.{key}": value} for key, value in keys.items()]
    job = changed(SMALL, {"materials.sand": {"preset": "karlsruhe_fine_sand"}}, sweep={"cases": cases})
    results = cpu.run(changed(job, duration=0.01))
    densities = [1500, 2650 / 1.7, 2000]
    assert results["parameters/materials.sand.density"] == pytest.approx(densities)
    assert results["parameters/materials.sand.void_ratio"] == pytest.approx([2650 / 1500 - 1, 0.7, 0.85])
    assert results["fills/bed/mass"][:, 0] == pytest.approx(1e-5 * np.array(densities))
