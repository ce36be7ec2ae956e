"""The analysis package's tests. They skip where it is not installed, as on a GPU node."""

import pytest
from harness import SMALL, Sandlot, changed, example

pytest.importorskip("sandlot")

SWEPT = changed(
    SMALL,
    frames={"period": 0.02, "worlds": [0, 2]},
    regions={"ahead": {"shape": "box", "size": [0.04, 0.04, 0.04], "position": [0.02, 0, 0]}},
    sweep={
        "product": {
            "bodies.blade.drive.0.velocity.0": [0.2, 0.3],
            "materials.sand.friction_angle": [28, 33, 38],
        }
    },
)


@pytest.fixture(scope="session")
def swept(tmp_path_factory):
    """A blade at two speeds and three friction angles, as h5py reads it."""
    return Sandlot(tmp_path_factory.mktemp("swept")).run(SWEPT)


@pytest.fixture(scope="session")
def mixed(tmp_path_factory):
    """World 0 is ok, 1 sunk, 2 escaped, 3 diverged and 4 pending."""
    lid = {"shape": "plane", "position": [0, 0, 0.01], "rotation": [180, 0, 0], "friction": 0}
    cases = [
        {},
        {
            "bodies.blade": lid | {"friction": 2, "drive": [{"velocity": [0, 0, -0.24]}]},
            "materials.sand.youngs_modulus": 1e4,
            "checks.depth": 1e-5,
        },
        {"grid.max": [0.025, 0.05, 0.05], "fills.bed.velocity.0": 0.5},
        {"bodies.blade": lid | {"drive": [{"until": 0.02}, {"velocity": [0, 0, -4]}]}, "checks.depth": 1},
        {"checks.depth": 0.002},
    ]
    job = changed(SMALL, frames={"period": 0.01, "worlds": "all"}, sweep={"cases": cases})
    return Sandlot(tmp_path_factory.mktemp("mixed")).run(job, "--worlds", "0-3", codes=(1,))


@pytest.fixture(scope="session")
def rig(tmp_path_factory):
    """The example's wheel, of 36 mm to its tips, at two slips. It is coarse, fast and short."""
    changes = {
        "grid.voxel": 0.01,
        "checks.feature": 0,
        "materials.soil.youngs_modulus": 1e5,
        "vars.spin": 720,
        "vars.load": 0.05,
    }
    frames, sweep = {"period": 0.025, "worlds": [0]}, {"product": {"vars.slip": [0.2, 0.6]}}
    job = example(
        "wheel", changes, duration=0.1, sample_period=0.0025, settle=0.01, frames=frames, sweep=sweep
    )
    return Sandlot(tmp_path_factory.mktemp("rig")).run(job)


@pytest.fixture(autouse=True)
def close_figures():
    import matplotlib.pyplot as plt

    yield
    plt.close("all")
