"""Matter comes off a body at the body's adhesion, or at its own strength in tension if that is less."""

import numpy as np
import pytest
from harness import GRAVITY, RUBBER, SMALL, changed

PASTE = RUBBER | {"model": "paste", "yield_stress": 2000}
CLAY = RUBBER | {"model": "granular", "friction_angle": 20, "cohesion": 1000}
HEIGHT = 0.01
STRESS = 1000 * GRAVITY * HEIGHT  # of the block's weight


def hanging(material, shares, **top):
    """A block under a ceiling, whose adhesion is each share of that stress."""
    changes = {
        "materials.sand": material,
        "fills.bed.size": [0.02, 0.02, HEIGHT],
        "fills.bed.position": [0, 0, -HEIGHT / 2],
    }
    sweep = {"product": {"bodies.ceiling.adhesion": [share * STRESS for share in shares]}}
    ceiling = {"shape": "plane", "rotation": [180, 0, 0]}
    return (
        changed(SMALL, changes, bodies={"ceiling": ceiling}, duration=0.1, sample_period=0.02, sweep=sweep)
        | top
    )


@pytest.mark.parametrize("material", [RUBBER, PASTE, CLAY], ids=lambda material: material["model"])
def test_a_block_hangs_from_a_ceiling_only_if_the_adhesion_bears_its_weight(sandlot, material):
    results = sandlot.run(hanging(material, [0, 0.9, 1.1, 100]))
    results.assert_clean()
    falls = -HEIGHT / 2 - results["fills/bed/centroid"][:, -1, 2]
    assert (falls[:2] > 0.005).all() and (falls[2:] < 2e-5).all()
    assert results["contacts/ceiling/bed/force"][2:, -1, 2] == pytest.approx(-STRESS * 0.02**2, rel=0.01)


@pytest.mark.parametrize("count", [4, 27])
def test_adhesion_does_not_follow_the_count_of_grains(sandlot, count):
    results = sandlot.run(changed(hanging(RUBBER, [0.85, 1.2]), {"grid.grains_per_voxel": count}))
    falls = -HEIGHT / 2 - results["fills/bed/centroid"][:, -1, 2]
    assert falls[0] > 0.005 and falls[1] < 2e-5


@pytest.mark.parametrize(
    "changes, sticks",
    [
        ({"fills.bed.jitter": 0.01}, True),
        ({"fills.bed.position.2": -0.005001}, True),
        ({"fills.bed.position.2": -0.006}, False),
    ],
)
def test_a_block_that_starts_within_a_tenth_of_a_voxel_sticks(sandlot, changes, sticks):
    centroids = sandlot.run(changed(hanging(PASTE, [100]), changes))["fills/bed/centroid"][0, :, 2]
    assert (abs(centroids[-1] - centroids[0]) < 5e-5) == sticks


def test_a_ceiling_that_rises_from_the_start_takes_its_block_along(sandlot):
    job = changed(hanging(PASTE, [100]), {"bodies.ceiling.drive": [{"velocity": [0, 0, 0.02]}]})
    centroids = sandlot.run(job)["fills/bed/centroid"][0, :, 2]
    assert centroids[-1] - centroids[0] == pytest.approx(0.002, rel=0.05)


def test_dry_sand_does_not_stick(sandlot):
    results = sandlot.run(hanging(SMALL["materials"]["sand"], [0, 100]))
    assert results["worlds/digest"][0] == results["worlds/digest"][1]


def test_adhesion_adds_to_the_load_that_friction_has(sandlot):
    """On an upright wall, the block holds if friction x adhesion bears its weight."""
    job = hanging(RUBBER, [1.6, 6], gravity=[GRAVITY, 0, 0])
    results = sandlot.run(changed(job, {"fills.bed.size.0": 0.06}))
    results.assert_clean()
    assert results["fills/bed/slide"][:, -1] == pytest.approx(
        np.array([0.2, 0]) * GRAVITY * 0.1**2 / 2, abs=3e-4
    )
