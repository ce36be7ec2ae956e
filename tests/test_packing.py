"""Matter that flows for long keeps its volume, as the places of its grains give it."""

import numpy as np
import pytest
from harness import GRAVITY, VOXEL, changed
from misses import assert_within, known_miss
from scipy.spatial import KDTree
from test_rims import mud

WIDTH, DEPTH, THICKNESS = 0.07, 0.06, 2 * VOXEL
ELASTIC = {"density": 1600, "youngs_modulus": 5e4, "poisson_ratio": 0.45}
THIN_PASTE = ELASTIC | {"model": "paste", "yield_stress": 1, "viscosity": 0.01}
CLAY = {"preset": "soft_clay", "preconsolidation": 3000, "youngs_modulus": 2e5, "tensile_strength": 300}


def tank(material, duration, **bodies):
    """In plane strain."""
    walls = {
        "ground": {"shape": "plane"},
        "left": {"shape": "plane", "position": [-WIDTH / 2, 0, 0], "rotation": [0, 90, 0]},
        "right": {"shape": "plane", "position": [WIDTH / 2, 0, 0], "rotation": [0, -90, 0]},
    }
    bed = {"material": "m", "shape": "box", "size": [WIDTH, THICKNESS, DEPTH], "position": [0, 0, DEPTH / 2]}
    return {
        "duration": duration,
        "sample_period": duration / 4,
        "grid": {"voxel": VOXEL, "periodic": ["y"]},
        "frames": {},
        "materials": {"m": material},
        "fills": {"bed": bed},
        "bodies": walls | bodies,
    }


def covered_area(points):
    """Of all that lies within 2 mm of a grain, seen along y."""
    seen = points[:, [0, 2]]
    axes = [
        np.arange(low - 0.003, high + 0.003, 5e-4) for low, high in zip(seen.min(0), seen.max(0), strict=True)
    ]
    probes = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    return np.count_nonzero(KDTree(seen).query(probes)[0] < 0.002) * 5e-4**2


@pytest.mark.parametrize(
    "material, least",
    [
        (ELASTIC | {"model": "paste", "yield_stress": 100, "viscosity": 1}, 0.97),
        (ELASTIC | {"model": "granular", "friction_angle": 1, "cohesion": 100}, 0.97),
        (CLAY, 0.93),  # the paddle presses it past its preconsolidation
    ],
    ids=["paste", "granular", "cam_clay"],
)
def test_stirring_keeps_the_volume(sandlot, material, least):
    rod = {"shape": "cylinder", "radius": 0.0075, "length": THICKNESS, "rotation": [90, 0, 0]}
    paddle = {"shape": "parts", "parts": [rod | {"position": [0.015, 0, 0]}], "position": [0, 0, DEPTH / 2]}
    results = sandlot.run(tank(material, 1.5, paddle=paddle | {"drive": [{"spin": [0, 720, 0]}]}))
    results.assert_clean()
    first, *_, last = results["frames/fills/bed/position"][0]
    assert least < covered_area(last) / covered_area(first) < 1.03
    assert least < results["fills/bed/volume"][0, -1] / results["fills/bed/volume"][0, 0] < 1.03


def test_deep_paste_keeps_its_strength(sandlot):
    """At 38 times its yield stress. Randolph and Houlsby (1984) give 9.1 to 11.9 for a bar's drag."""
    bar = {"shape": "cylinder", "radius": 0.02, "length": 0.1, "rotation": [90, 0, 0]}
    job = mud(bar | {"drive": [{"velocity": [0.04, 0, 0]}]}, duration=0.8)
    results = sandlot.run(changed(job, {"materials.mud.yield_stress": 50}))
    results.assert_clean()
    factor = -results["contacts/tool/bed/force"][0, 10:, 0] / (50 * 0.04 * THICKNESS)
    assert 9.1 < factor.mean() < 11.9
    assert factor.std() < 0.25 * factor.mean()
    heights = results["fills/bed/centroid"][0, :, 2]
    assert heights[-1] == pytest.approx(heights[0], rel=0.03)


@known_miss("see docs/accuracy.md")
def test_extruded_paste_needs_the_pressure_of_the_slip_line_field(sandlot):
    """Half of a smooth, square die that halves the section. Hill (1950) gives 1 + pi / 2 yield stresses."""
    smooth = {"shape": "box", "friction": 0}
    ram = {"shape": "plane", "friction": 0, "rotation": [0, 90, 0], "drive": [{"velocity": [0.04, 0, 0]}]}
    job = changed(
        mud({}, duration=0.8, gravity=0, settle=0),
        {
            "materials.mud": ELASTIC | {"model": "paste", "youngs_modulus": 2e5, "yield_stress": 500},
            "fills.bed.size": [0.1, THICKNESS, 0.04],
            "fills.bed.position": [0.05, VOXEL, 0.02],
            "bodies.ground.friction": 0,
            "bodies.west": smooth | {"size": [0.3, 0.1, 0.04], "position": [-0.035, 0, 0.06]},
            "bodies.east": smooth | {"size": [0.015, 0.1, 0.04], "position": [0.1075, 0, 0.04]},
            "bodies.tool": ram,
        },
    )
    results = sandlot.run(job)
    results.assert_clean()
    pressure = -results["contacts/tool/bed/force"][0, 13:, 0].mean() / (0.04 * THICKNESS)
    assert_within(pressure / (500 * (1 + np.pi / 2)) - 1, 0.1)


def test_a_thin_paste_keeps_its_level(sandlot):
    results = sandlot.run(tank(THIN_PASTE, 2))
    results.assert_clean()
    assert 2 * results["fills/bed/centroid"][0, -1, 2] == pytest.approx(DEPTH, rel=0.03)
    assert -results["contacts/left/bed/force"][0, -1, 0] == pytest.approx(
        1600 * GRAVITY * DEPTH**2 / 2 * THICKNESS, rel=0.06
    )


@pytest.mark.parametrize("slope", [34, 38])
def test_loose_sand_that_slides_far_keeps_its_volume(sandlot, slope):
    """Its band on the floor dilates and contracts again and again."""
    job = {
        "duration": 4,
        "sample_period": 1,
        "slope": slope,
        "grid": {
            "voxel": 0.02,
            "periodic": ["x", "y"],
            "min": [-0.02, -0.02, -0.04],
            "max": [0.02, 0.02, 0.5],
        },
        "materials": {"m": {"preset": "karlsruhe_fine_sand", "void_ratio": 1}},
        "fills": {
            "bed": {"material": "m", "shape": "box", "size": [0.04, 0.04, 0.2], "position": [0, 0, 0.1]}
        },
        "bodies": {"ground": {"shape": "plane", "friction": 2}},
    }
    results = sandlot.run(job)
    results.assert_clean()
    assert results["fills/bed/volume"][0, -1] == pytest.approx(0.04 * 0.04 * 0.2, rel=0.03)
    assert results["fills/bed/centroid"][0, -1, 2] == pytest.approx(0.1, rel=0.03)
