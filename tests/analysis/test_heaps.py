"""The angle of repose of made-up heaps of every plan, and of real ones."""

import numpy as np
import pytest
from harness import SMALL, changed
from scipy.spatial.transform import Rotation

import sandlot
from sandlot.flanks import NoAngle, flank

# How far a place is from the crest, and whether it is within the walls; in columns of two grains.
PLANS = {
    "cone": lambda x, y: (np.hypot(x, y), True),
    "half a cone": lambda x, y: (np.hypot(x, y), y > 0),
    "corner": lambda x, y: (np.hypot(x, y), (x > 0) & (y > 0)),
    "cone near a wall": lambda x, y: (np.hypot(x, y), y > -5),
    "ridge": lambda x, y: (abs(x), abs(y) < 12),
    "ridge with round ends": lambda x, y: (np.hypot(x, np.maximum(abs(y) - 8, 0)), True),
    "bank against a wall": lambda x, y: (x, (x > 0) & (abs(y) < 10)),
    "slab": lambda x, y: (x, (x > 0) & (abs(y) < 1)),
    "thin slab with two flanks": lambda x, y: (abs(x), abs(y) < 0.5),
    "plateau": lambda x, y: (np.maximum(np.hypot(x, y) - 8, 0), True),
    "two cones": lambda x, y: (np.minimum(np.hypot(x - 12, y), np.hypot(x + 12, y) + 4), True),
    "crater": lambda x, y: (np.maximum(30 - np.hypot(x, y), 0), np.hypot(x, y) < 32),
}


def grains(top, heading=0, seed=0, shaken=0.25):
    """Under a surface, which gives a height and where it is valid; on a lattice that ignores the heading."""
    random = np.random.default_rng(seed)
    turn = Rotation.from_euler("z", heading, degrees=True)
    places = np.mgrid[-44:44:0.5, -44:44:0.5, 0:1].reshape(3, -1).T + 0.25
    height, within = top(*turn.apply(places).T[:2])
    places = places[within & (height > 0)]
    points = (
        places[:, None] + np.outer(np.arange(0, height[within & (height > 0)].max() + 1, 0.5), [0, 0, 1])
    ).reshape(-1, 3)
    points += random.uniform(-shaken, shaken, points.shape)
    height, within = top(*turn.apply(points).T[:2])
    return points[within & (points[:, 2] < height)]


def heap(plan, angle, height):
    def top(x, y):
        distance, within = PLANS[plan](x, y)
        return height - distance * np.tan(np.radians(angle)), within

    return top


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("plan", PLANS)
def test_any_heap_at_any_heading_gives_its_angle(plan, seed):
    angle, height, heading = np.random.default_rng([seed, len(plan)]).uniform([18, 8, 0], [42, 11, 360])
    points = grains(heap(plan, angle, height), heading, seed, shaken=0.25 * (seed > 0))
    assert flank(points).angle == pytest.approx(angle, abs=1.5)


def test_strays_a_stream_and_what_spilt_from_a_pedestal_do_not_count():
    random = np.random.default_rng(0)
    cone = grains(heap("cone", 30, 10))
    strays = random.uniform([-20, -20, 0], [20, 20, 40], (60, 3))
    stream = random.uniform([-1, -1, 10], [1, 1, 40], (400, 3))
    spilt = random.uniform([-30, -30, -20], [30, 30, -19], (20_000, 3))
    assert flank(np.vstack([cone, strays, stream, spilt])).angle == pytest.approx(30, abs=1)


def test_a_dune_has_an_angle_only_for_each_side():
    dune = grains(
        lambda x, y: (9 - np.maximum(x * np.tan(np.radians(33)), -x * np.tan(np.radians(15))), abs(y) < 5)
    )
    with pytest.raises(NoAngle, match=r"varies from 1[456] to 3[234] degrees"):
        flank(dune)
    assert [flank(dune, np.array([sign, 0])).angle for sign in (1, -1)] == pytest.approx([33, 15], abs=1)
    with pytest.raises(NoAngle, match="no flank falls that way"):
        flank(dune, np.array([0, 1]))


def test_one_side_of_a_cone_has_the_angle_of_the_whole():
    assert flank(grains(heap("cone", 30, 10)), np.array([0, -1])).angle == pytest.approx(30, abs=1)


def test_a_coat_on_a_ramp_is_no_heap():
    bank = grains(heap("bank against a wall", 30, 10))
    with pytest.raises(NoAngle, match="thin coat"):
        flank(bank[bank[:, 2] > 9.7 - bank[:, 0] * np.tan(np.radians(30))])


def bank(heading=0, **top):
    """A slab whose top falls at 25 degrees from a wall."""
    lid = {"shape": "plane", "rotation": [0, 180 + 25, heading], "position": [0, 0, 0.02]}
    bed = {"size": [0.08, 0.006, 0.04], "position": [0, 0, 0.02], "rotation": [0, 0, heading]}
    changes = {"fills.bed": SMALL["fills"]["bed"] | bed, "bodies.blade": lid, "grid.voxel": 0.002}
    return changed(SMALL, changes, duration=1e-4, sample_period=1e-4, frames={"worlds": "all"}, **top)


@pytest.mark.parametrize("heading", [0, 125])
def test_a_bank_needs_no_direction(cpu, heading):
    angles = sandlot.repose_angle(cpu.run(bank(heading)).path, "bed")
    assert angles.values == pytest.approx([25], abs=1)
    assert "doubts" not in angles.attrs


def test_the_angle_is_from_the_level_that_gravity_sets(cpu):
    gravity = [9.81 * float(np.sin(np.radians(8))), 0, -9.81 * float(np.cos(np.radians(8)))]
    assert sandlot.repose_angle(cpu.run(bank(gravity=gravity)).path, "bed").values == pytest.approx(
        [33], abs=1
    )


def test_it_says_why_it_cannot_tell(swept):
    with pytest.warns(UserWarning, match=r"'bed', world 0: its top is level .* \(and 1 more"):
        angles = sandlot.repose_angle(swept.path, "bed")
    assert angles.isnull().all() and angles.attrs["doubts"][1].startswith("world 2: ")


def test_it_says_that_a_heap_still_moves(cpu):
    results = cpu.run(changed(bank(), {"fills.bed.velocity": [0, 0.2, 0]}))
    with pytest.warns(UserWarning, match="still moves at 0.2 m/s"):
        assert sandlot.repose_angle(results.path, "bed").values == pytest.approx([25], abs=1)


@pytest.mark.parametrize("crest", [0, 0.05, 0.09, 0.1])
def test_a_ridge_has_both_flanks_wherever_the_periodic_seam_cuts_it(cpu, crest):
    away = abs(np.linspace(-0.1, 0.1, 81) - crest)
    heights = np.maximum(0, 0.035 - np.minimum(away, 0.2 - away) * np.tan(np.radians(25)))
    cpu.write(2 * (",".join(map(str, heights)) + "\n"), "ridge.csv")
    ridge = {"material": "sand", "shape": "heightfield", "file": "ridge.csv", "size": [0.2, 0.02]}
    changes = {"fills.bed": ridge, "grid.periodic": ["x", "y"], "bodies.blade": None}
    results = cpu.run(changed(SMALL, changes, duration=1e-4, sample_period=1e-4, frames={}))
    for along in ("x", "-x", None):
        assert sandlot.repose_angle(results.path, "bed", along).values == pytest.approx([25], abs=1)


def test_a_cone_has_one_profile_wherever_the_periodic_seam_cuts_it(cpu):
    cone = {"material": "sand", "shape": "cone", "radius": 0.02, "length": 0.01, "rotation": [180, 0, 0]}
    grid = {"voxel": 0.005, "periodic": ["x"], "min": [-0.03, -0.05, -0.02], "max": [0.03, 0.05, 0.05]}
    changes = {"fills.bed": cone | {"jitter": 1}, "bodies": None, "grid": grid, "gravity": 0}
    sweep = {"product": {"fills.bed.velocity.0": [0, 0.3, 0.5, 0.7, 0.9, 1.1, 1.2]}}
    path = cpu.run(changed(SMALL, changes, frames={"worlds": "all"}, sweep=sweep)).path
    assert sandlot.surface(path, "bed")["distance"].max("station").values == pytest.approx(0.018, abs=0.004)
