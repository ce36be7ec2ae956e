"""A tool's force does not depend on how fast other things in its world move."""

import numpy as np
import pytest
from harness import changed

WHEEL = {"shape": "cylinder", "radius": 0.025, "length": 0.02, "rotation": [90, 0, 0]}
DRIVE = [{"until": 0.05, "velocity": [0, 0, -0.06]}, {"velocity": [0.05, 0, 0], "spin": [0, 180, 0]}]
JOB = {
    "duration": 0.25,
    "sample_period": 0.05,
    "settle": 0.04,
    "step": 2e-4,
    "grid": {"voxel": 0.005},
    "materials": {"sand": {"preset": "sand_silica_dry", "youngs_modulus": 2e5}},
    "fills": {
        "bed": {"material": "sand", "shape": "box", "size": [0.08, 0.04, 0.02], "position": [0, 0, 0.01]}
    },
    "bodies": {
        "bin": {"shape": "open_box", "size": [0.08, 0.04, 0.03], "wall": 0.015},
        "wheel": WHEEL | {"position": [-0.01, 0, 0.045], "drive": DRIVE},
    },
}
BALL = {"shape": "sphere", "radius": 0.02, "position": [0, 0, 1], "drive": [{"velocity": [1, 0, 0]}]}
LUMP = {
    "material": "sand",
    "shape": "box",
    "size": [0.01] * 3,
    "position": [0, 0.2, 1],
    "velocity": [1, 0, 0],
}
FAR_HUB = {
    "shape": "parts",
    "parts": [WHEEL | {"position": [0, -0.4, 0]}],
    "position": [-0.01, 0.4, 0.045],
    "drive": DRIVE,
}
OTHERS = {
    "ball": {"bodies.ball": BALL},
    "sand": {"fills.lump": LUMP, "grid.min": [-0.1, -0.1, -0.05], "grid.max": [0.4, 0.3, 1.1]},
    "origin": {"bodies.wheel": FAR_HUB},
}


@pytest.mark.parametrize("name", OTHERS)
def test_a_wheel_bears_the_same_load_however_often_the_grains_are_remapped(sandlot, name):
    """One world's load scatters by 8%, so each is the mean of three."""
    job = changed(JOB, {"fills.bed.jitter": 0.1}, sweep={"product": {"seed": [1, 2, 3]}})
    alone, hurried = (sandlot.run(changed(job, changes)) for changes in ({}, OTHERS[name]))
    hurried.assert_clean()
    assert hurried["worlds/windows"][0] > 5 * alone["worlds/windows"][0]
    loads = [np.mean(results["contacts/wheel/bed/force"][:, 2:, 2]) for results in (alone, hurried)]
    assert loads[1] == pytest.approx(loads[0], rel=0.15)
