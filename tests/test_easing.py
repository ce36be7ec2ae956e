"""Sand and paste take the step that a bed allows, and their sparse grains stay stable at it."""

import numpy as np
import pytest
from harness import SMALL, VOXEL, changed

GRAIN = VOXEL / 2
AT_REST = 1e-3  # m/s, under what gravity adds in a step; two layers in one cell creep at half of it
CLUMPS = [(1, 1, 1), (2, 1, 1), (2, 2, 2), (3, 3, 3), (4, 4, 4), (6, 1, 1), (6, 2, 2), (6, 6, 1), (6, 6, 2)]
LID = {"shape": "box", "size": [0.04, 0.04, 0.02], "position": [0, 0, "=z + 0.01"]}
MATERIALS = {
    "clay": {"preset": "sand_silica_dry", "cohesion": 200},
    "paste": {"model": "paste", "density": 1600, "youngs_modulus": 1e6, "yield_stress": 200},
}


def on_the_ground(material, clumps, **bodies):
    """Each clump, at several Poisson's ratios and places in the grid."""
    cases = [{f"vars.{axis}": GRAIN * n for axis, n in zip("xyz", clump, strict=True)} for clump in clumps]
    return changed(
        SMALL,
        {
            "materials.sand": material | {"poisson_ratio": 0.3},
            "fills.bed.size": ["=x", "=y", "=z"],
            "fills.bed.position": [0, 0, "=z / 2"],
            "grid.min": ["=-0.04 - shift"] * 3,
        },
        vars={"x": GRAIN, "y": GRAIN, "z": GRAIN, "shift": 0},
        bodies={"ground": {"shape": "plane"}} | bodies,
        duration=0.3,
        sweep={
            "cases": cases,
            "product": {
                "materials.sand.poisson_ratio": [0.1, 0.2, 0.287, 0.34],
                "vars.shift": [0, 0.0013, 0.0025, 0.0036],
            },
        },
    )


def final_speeds(results):
    return np.sqrt(
        2 * results["fills/bed/kinetic_energy"][:, -5:].max(axis=1) / results["fills/bed/mass"][:, -1]
    )


@pytest.mark.parametrize("material", MATERIALS)
def test_clumps_rods_and_films_come_to_rest(sandlot, material):
    results = sandlot.run(on_the_ground(MATERIALS[material], CLUMPS))
    results.assert_clean()
    assert results["worlds/step"].max() > 1.5 * 0.8 * VOXEL * np.sqrt(1600 * (1 - 2 * 0.287) / 1e6)
    assert final_speeds(results).max() < AT_REST


def test_a_lone_grain_of_dry_sand_does_not_bounce(sandlot):
    results = sandlot.run(on_the_ground({"preset": "sand_silica_dry"}, CLUMPS[:1]))
    results.assert_clean()
    assert final_speeds(results).max() < AT_REST


@pytest.mark.parametrize("material", MATERIALS)
def test_a_few_layers_come_to_rest_under_a_lid(sandlot, material):
    lid = LID | {"drive": [{"velocity": [0, 0, "=-0.1 * z"], "until": 0.02}]}
    results = sandlot.run(on_the_ground(MATERIALS[material], [(8, 8, n) for n in (1, 2, 3)], lid=lid))
    results.assert_clean()
    assert np.median(results["contacts/lid/bed/force"][:, -1, 2]) > 0.05
    assert final_speeds(results).max() < AT_REST


def test_a_pinched_layer_halves_the_step_and_keeps_a_heavy_load_out(sandlot):
    lid = LID | {"drive": [{"velocity": [0, 0, -0.1], "until": 0.012}]}
    job = on_the_ground(MATERIALS["clay"], [(8, 8, 1)], lid=lid)
    results = sandlot.run(changed(job, {"sweep.product": None, "vars.shift": 0.0013}, duration=0.02))
    results.assert_clean()
    assert results["worlds/steps"][0] > 1.2 * 0.02 / results["worlds/step"][0]
