"""A thin wall's free rim in paste, whose pressure may be many times its strength."""

import numpy as np
import pytest
from harness import BUILD, VOXEL, changed
from meshes import box_mesh, save_obj

STRENGTH = 120
SLICE = 2 * VOXEL
PLATE = [0.001, 0.1, 0.04]


def mud(tool, **top):
    """A slice between smooth planes. At the tool, the pressure is 16 times the yield stress."""
    paste = {"density": 2400, "youngs_modulus": 1e5, "poisson_ratio": 0.45, "yield_stress": STRENGTH}
    wall = {"shape": "plane", "friction": 0}
    return {
        "duration": 0.5,
        "sample_period": 0.02,
        "settle": 0.2,
        "grid": {"voxel": VOXEL},
        "materials": {"mud": {"model": "paste"} | paste},
        "fills": {
            "bed": {
                "material": "mud",
                "shape": "box",
                "size": [0.16, SLICE, 0.13],
                "position": [0, VOXEL, 0.065],
            }
        },
        "bodies": {
            "ground": {"shape": "plane", "friction": 1},
            "west": wall | {"rotation": [0, 90, 0], "position": [-0.08, 0, 0]},
            "east": wall | {"rotation": [0, -90, 0], "position": [0.08, 0, 0]},
            "south": wall | {"rotation": [-90, 0, 0]},
            "north": wall | {"rotation": [90, 0, 0], "position": [0, SLICE, 0]},
            "tool": {"position": [0, 0, 0.05], "friction": 1} | tool,
        },
    } | top


def plate_as(shape, folder, size=PLATE):
    if shape == "box":
        return {"shape": "box", "size": size}
    save_obj(folder / "plate.obj", *box_mesh(size))
    return {"shape": "mesh", "file": "plate.obj"}


@pytest.mark.parametrize("shape", ["box", "mesh"])
def test_a_thin_plate_meets_the_whole_strength_of_deep_mud(sandlot, shape):
    """Rowe and Davis (1982) give (2 + 3 pi) times the yield stress."""
    results = sandlot.run(mud(plate_as(shape, sandlot.folder) | {"drive": [{"velocity": [0.04, 0, 0]}]}))
    results.assert_clean()
    factor = -results["contacts/tool/bed/force"][0, 10:, 0] / (STRENGTH * PLATE[2] * SLICE)
    assert factor.mean() == pytest.approx(2 + 3 * np.pi, rel=0.1)
    assert factor.std() < 0.1 * factor.mean()


def test_a_vane_measures_the_yield_stress_of_deep_mud(sandlot):
    blades = [{"shape": "box", "size": size} for size in ([0.001, 0.1, 0.06], [0.06, 0.1, 0.001])]
    results = sandlot.run(
        mud({"shape": "parts", "parts": blades, "drive": [{"spin": [0, 120, 0]}]}, duration=0.8)
    )
    results.assert_clean()
    torque = -results["contacts/tool/bed/torque"][0, 10:, 1].mean()
    assert torque / (2 * np.pi * 0.03**2 * SLICE) == pytest.approx(STRENGTH, rel=0.2)


@pytest.mark.parametrize("shape", ["box", "mesh"])
def test_a_rim_that_no_paste_passes_round_parts_its_two_sides(sandlot, shape):
    """The wall stands 1.4 voxels clear of the lumps on its two sides, and one is thrown at it."""
    lump = {"material": "mud", "shape": "box", "size": [0.02, SLICE, 0.02]}
    fills = {
        "thrown": lump | {"position": [-0.0105, VOXEL, 0.05], "velocity": [0.1, 0, 0]},
        "other": lump | {"position": [0.0105, VOXEL, 0.05]},
    }
    job = mud(
        plate_as(shape, sandlot.folder, [0.001, 0.1, 0.034]), fills=fills, gravity=0, settle=0, duration=0.04
    )
    results = sandlot.run(job)
    thrown, other = (np.abs(results[f"fills/{name}/momentum"][0]).max() for name in fills)
    assert other < 1e-3 * thrown


def test_threads_and_teams_change_no_bit(cpu):
    job = changed(
        mud(plate_as("mesh", cpu.folder)),
        {"fills.bed.size.0": 0.03},
        settle=0,
        duration=0.002,
        sample_period=0.001,
    )
    serial = cpu.run(job).world(0)
    assert cpu.run(job, threads=3).world(0) == serial
    assert cpu.run(job, backend="cuda", program=BUILD / "tests/sandlot_teams").world(0) == serial
