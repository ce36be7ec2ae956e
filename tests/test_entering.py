"""Fills that enter later, and fills that pour."""

import random

import numpy as np
import pytest
from harness import DIVERGED, ESCAPED, GRAVITY, OK, RUBBER, SMALL, SUNK, VOXEL, changed
from processes import assert_same_file, resume, stop_midway

GRAIN = 1600 * VOXEL**3 / 8  # kg
BLOCK = {"material": "sand", "shape": "box", "size": [0.015, 0.015, 0.01], "position": [0, 0, 0.03]}
POURED = changed(
    SMALL,
    {
        "fills.bed": {**BLOCK, "position": [0, 0, 0.045], "pour": {"rate": 0.06, "until": 0.24}},
        "bodies": {"cup": {"shape": "open_box", "size": [0.02, 0.02, 0.05], "wall": 0.002, "friction": 0}},
    },
    duration=0.48,
    sample_period=0.04,
)
# Thin walls, a solid of its own, two streams and settling, all at once.
BUSY = changed(
    SMALL,
    {
        "materials.rubber": RUBBER,
        "fills.block": {**BLOCK, "material": "rubber", "position": [0.01, 0, 0.017], "from": 0.013},
        "fills.jet": {
            **BLOCK,
            "position": [-0.01, 0, 0.04],
            "velocity": [0.1, 0, -0.5],
            "pour": {"rate": 0.05},
        },
        "fills.rain": {
            **BLOCK,
            "position": [0.04, 0, 0.01],
            "from": 0.02,
            "pour": {"rate": 0.01},
            "jitter": 0.5,
        },
    },
    settle=0.002,
    duration=0.08,
    frames={"period": 0.02},
)


def test_a_late_fill_is_absent_and_then_falls_freely(sandlot):
    late = {**BLOCK, "position": [0.1, 0, 0.05], "from": 0.02, "velocity": [0.1, 0, 0]}
    alone = sandlot.run(changed(SMALL, {"fills.late": {**late, "from": 5}}))
    results = sandlot.run(changed(SMALL, {"fills.late": late}, frames={}))
    results.assert_clean()
    assert not alone["fills/late/mass"].any()
    assert (results["fills/bed/centroid"][0, :2] == alone["fills/bed/centroid"][0, :2]).all()
    assert list(results["fills/late/count"][0]) == [0, 0, 144, 144, 144]
    assert list(np.isnan(results["frames/fills/late/position"][0]).mean((1, 2))) == [1, 1, 0, 0, 0]
    assert results["fills/late/centroid"][0, 2] == pytest.approx(late["position"])
    velocity = results["fills/late/momentum"][0, -1] / (144 * GRAIN)
    assert velocity == pytest.approx([0.1, 0, -GRAVITY * 0.02], abs=1e-4)


def test_a_pour_fills_a_cup_to_its_volume_and_weight(sandlot):
    results = sandlot.run(POURED)
    results.assert_clean()
    mass = 0.06 * np.minimum(results["time"], 0.24)
    assert results["fills/bed/mass"][0] == pytest.approx(mass, abs=0.51 * GRAIN)
    assert -results["contacts/cup/bed/force"][0, -2:, 2].mean() == pytest.approx(GRAVITY * mass[-1], rel=0.02)
    assert 2 * results["fills/bed/centroid"][0, -1, 2] == pytest.approx(mass[-1] / 1600 / 0.02**2, rel=0.05)


@pytest.mark.parametrize("seed", range(4))
def test_a_stream_carries_its_rate_and_velocity(sandlot, seed):
    rng = random.Random(seed)
    shapes = [{"shape": "sphere", "radius": 0.01}, {"shape": "cylinder", "radius": 0.01, "length": 0.01}]
    velocity = np.array([rng.choice([-1, 1]) * rng.uniform(0.2, 0.5) for _ in range(3)])
    rate, start = rng.uniform(0.02, 0.1), rng.uniform(0, 0.015)
    fill = {"material": "sand", "velocity": velocity.tolist(), "from": start, "pour": {"rate": rate}}
    fill |= {**shapes[seed % 2], "rotation": [rng.uniform(0, 90) for _ in range(3)], "jitter": seed / 3}
    results = sandlot.run(changed(SMALL, {"fills.bed": fill}, bodies=None, gravity=0))
    results.assert_clean()
    mass = results["fills/bed/mass"][0]
    assert mass == pytest.approx(rate * np.maximum(results["time"] - start, 0), abs=0.51 * GRAIN)
    assert results["fills/bed/momentum"][0] == pytest.approx(np.outer(mass, velocity), rel=1e-4)


def test_only_grains_that_have_entered_can_escape(sandlot):
    job = changed(POURED, {"grid.min": [-0.05, -0.05, 0.03]}, bodies=None, duration=0.12)
    results = sandlot.run(job, codes=(1,))
    assert results["worlds/status"][0] == ESCAPED
    escaped = results["fills/bed/escaped"][0]
    assert escaped[0] == 0 < escaped[-1]
    assert list(escaped + results["fills/bed/count"][0]) == [0, 96, 192, 288]


def test_grains_that_enter_among_others_or_in_a_body_fail_their_world(sandlot):
    cases = [
        {"fills.late.position": [0.00125, 0.00125, 0.00625]},
        {"fills.late.position": [-0.019, 0, 0.022]},
    ]
    cases += [{"fills.late.position": [0.1, 0, 0]}]
    job = changed(SMALL, {"fills.late": {**BLOCK, "from": 0.01}}, sweep={"cases": cases})
    results = sandlot.run(job, codes=(1,))
    assert list(results["worlds/status"]) == [DIVERGED, SUNK, 1]
    assert results["worlds/failure_time"][:2] == pytest.approx(0.01)
    assert results["fills/late/count"][2, -1] == 72  # it gives way to the ground, which is fixed


@pytest.mark.parametrize("count", [4, 8, 27])
def test_a_fill_that_enters_within_a_bed_fails_its_world_wherever_it_lies(sandlot, count):
    late = {**BLOCK, "from": 0.01, "position": [0, 0, 0.005]}
    job = changed(
        SMALL,
        {"fills.late": late, "grid.grains_per_voxel": count, "bodies.blade": None},
        sweep={"product": {"fills.late.position.0": [0, 0.00125, 0.0025, 0.00375]}},
    )
    assert (sandlot.run(job, codes=(1,))["worlds/status"] == DIVERGED).all()


def test_a_heap_that_reaches_the_mouth_fails_its_world(sandlot):
    job = changed(POURED, {"fills.bed.position.2": 0.02, "fills.bed.pour.until": None})
    results = sandlot.run(job, codes=(1,))
    assert results["worlds/status"][0] == DIVERGED
    full = 1600 * 0.02**2 * 0.0175 / 0.06  # s, until a level bed covers the mouth
    assert results["worlds/failure_time"][0] == pytest.approx(full, rel=0.3)


def test_entering_gives_the_same_bits_everywhere(sandlot):
    unbroken = sandlot.run(BUSY)
    unbroken.assert_clean()
    stop_midway(sandlot, after=0.1 if sandlot.backend == "cpu" else 0.005)
    assert "went on from a checkpoint" in resume(sandlot, backend="cpu").stdout
    assert_same_file(sandlot.folder / "job.h5", unbroken)
    assert "matches" in sandlot.call("replay", "job.h5", "--world=0", "--threads=2").stdout
    swept = changed(BUSY, sweep={"product": {"fills.jet.pour.rate": [0.02, 0.05]}})
    scalar = sandlot.run(swept, environment={"SANDLOT_VECTORS": "none"})
    assert scalar.world(1) == unbroken.world(0)


BAD = {
    "slow": ({"fills.bed.velocity": [0, 0, -0.01]}, "needs 0.167 m/s"),
    "backward": ({"fills.bed.from": 0.3}, "is not after 'from'"),
    "weightless": ({"gravity": 0}, "needs a 'velocity'"),
    "flood": ({"fills.bed.pour.rate": 1e6}, "over the limit"),
    "no_rate": ({"fills.bed.pour.rate": None}, "missing key 'rate'"),
    "drops": ({"materials.sand": RUBBER}, "would break into drops"),
}


@pytest.mark.parametrize("changes, cause", BAD.values(), ids=BAD)
def test_a_bad_pour_is_refused(cpu, changes, cause):
    assert cause in cpu.refusal(changed(POURED, changes))


def test_pours_from_one_nozzle_crowd_each_other_and_those_side_by_side_do_not(sandlot):
    job = changed(POURED, {"fills.twin": POURED["fills"]["bed"]}, bodies=None, duration=0.04)
    results = sandlot.run(changed(job, sweep={"product": {"fills.twin.position.0": [0, 0.015]}}), codes=(1,))
    assert list(results["worlds/status"]) == [DIVERGED, OK]
