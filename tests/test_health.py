"""A world that goes wrong says so, and `check` tells which and why."""

import numpy as np
from harness import DIVERGED, ESCAPED, OK, RUBBER, SMALL, SUNK, changed

# A plate squeezes a block so soft that it cannot hold its grains out of the way.
SQUEEZE = changed(
    SMALL,
    {
        "materials.sand": RUBBER | {"youngs_modulus": 1e4},
        "fills.bed.size": [0.01, 0.01, 0.01],
        "bodies.blade": {
            "shape": "box",
            "size": [0.1, 0.1, 0.02],
            "position": [0, 0, 0.02],
            "friction": 2,
            "drive": [{"velocity": [0, 0, -0.24]}],
        },
        "bodies.ground.friction": 2,
    },
)

# Two plates close on sand at once, and it has nowhere to go but out, ever faster.
BURST = {
    "bodies.blade": {
        "shape": "plane",
        "position": [0, 0, 0.01],
        "rotation": [180, 0, 0],
        "friction": 0,
        "drive": [{"velocity": [0, 0, -2]}],
    },
    "bodies.ground.friction": 0,
}


def test_depth_is_reported_and_judged_by_the_check(sandlot):
    job = changed(
        SQUEEZE, {"bodies.blade.drive.0.velocity.2": -0.22}
    )  # faster, one that is ok would halve its step
    results = sandlot.run(changed(job, sweep={"product": {"checks.depth": [1e-4, 0.1]}}), codes=(1,))
    assert list(results["worlds/status"]) == [SUNK, OK]
    assert results["worlds/digest"][0] == results["worlds/digest"][1]
    deepest = np.maximum(results["contacts/blade/bed/depth"], results["contacts/ground/bed/depth"])
    assert deepest[0, -1] > 1e-4
    inside = results["contacts/blade/bed/inside"] + results["contacts/ground/bed/inside"]
    assert inside[0, -1] > 0 == inside[1, -1]
    first = np.argmax(deepest[0] > 1e-4)
    assert results["time"][first - 1] < results["worlds/failure_time"][0] <= results["time"][first]

    done = sandlot.call("check", results.path)
    assert done.returncode == 1
    line, summary = done.stdout.splitlines()
    assert line.startswith("world 0 (checks.depth = 0.0001): sunk at t = 0.0")
    assert f"{1e3 * results['worlds/failure_depth'][0]:.3g} mm deep" in line
    assert "'blade'" in line or "'ground'" in line
    assert summary.endswith("1 ok, 1 sunk")


def test_depth_between_samples_is_not_missed(sandlot):
    there_and_back = [{"until": 0.04, "velocity": [0, 0, -0.24]}, {"velocity": [0, 0, 0.24]}]
    job = changed(
        SQUEEZE,
        {"bodies.blade.drive": there_and_back, "checks.depth": 1e-4},
        duration=0.08,
        sample_period=0.08,
    )
    results = sandlot.run(job, codes=(1,))
    assert results["worlds/status"][0] == SUNK
    assert not results["contacts/blade/bed/inside"].any()
    assert results["contacts/blade/bed/depth"][0, 1] > 1e-4


def test_crossing_a_wall_thinner_than_the_depth_check_sinks_the_world(sandlot):
    changes = {"bodies.blade.size.2": 0.0005, "bodies.blade.position.2": 0.011, "checks.depth": 0.1}
    results = sandlot.run(
        changed(SQUEEZE, changes | {"materials.sand.youngs_modulus": 1e5}, duration=0.06, step=2e-5),
        codes=(1,),
    )
    assert results["worlds/status"][0] == SUNK
    crossed = results["contacts/blade/bed/crossed"][0]
    assert crossed[0] == 0 < crossed.max()
    assert (np.diff(crossed[crossed >= 0]) >= 0).all()
    assert "passed through 'blade'" in sandlot.call("check", results.path).stdout


def test_grains_that_leave_are_removed_and_counted(sandlot):
    job = changed(
        SMALL,
        {"grid.max": [0.03, 0.1, 0.1], "fills.bed.velocity": [0.6, 0, 0], "bodies.blade": None},
        frames={"worlds": [0]},
        sweep={"cases": [{}, {"checks.escaped": 0.9}, {"fills.bed.velocity.0": 2}]},
    )
    results = sandlot.run(job, codes=(1,))
    assert list(results["worlds/status"]) == [ESCAPED, OK, ESCAPED]
    escaped, count = results["fills/bed/escaped"], results["fills/bed/count"]
    assert (escaped + count == 640).all()
    assert 0 < escaped[0, -1] < 640 == escaped[2, -1]
    assert np.isnan(results["frames/fills/bed/pressure"][0, -1]).sum() == escaped[0, -1]
    assert np.isnan(results["fills/bed/centroid"][2, -1]).all()


def test_a_world_that_blows_up_stops_and_leaves_its_neighbours_alone(sandlot):
    job = changed(
        SMALL,
        {"checks.depth": 1, "fills.bed.size.0": 0.06},
        sample_period=0.002,
        duration=0.01,
    )
    results = sandlot.run(changed(job, sweep={"cases": [{}, BURST, {}]}), codes=(1,))
    assert list(results["worlds/status"]) == [OK, DIVERGED, OK]
    assert results.world(0) == results.world(2) == sandlot.run(job).world(0)
    stopped = results["worlds/failure_time"][1]
    assert 0 < stopped < results["worlds/steps"][1] * results["worlds/step"][1]  # it tried shorter steps
    assert (np.isnan(results["fills/bed/mass"][1]) == (results["time"] >= stopped)).all()
    assert results["fills/bed/count"][1, -1] == -1
    assert (
        sandlot.run(changed(job, BURST), backend="cpu", codes=(1,))["worlds/digest"][0]
        == results["worlds/digest"][1]
    )
    assert "diverged" in sandlot.call("check", results.path).stdout


def test_tiles_and_contacts_grow_as_the_grains_need(sandlot):
    sprays = {
        f"spray{i}": {
            "material": "sand",
            "shape": "sphere",
            "radius": 0.003,
            "position": [x / 200, y / 200, 0.03],
            "velocity": [x, y, 0],
        }
        for i, (x, y) in enumerate([(x, y) for x in (-2, -1, 0, 1, 2) for y in (-2, -1, 0, 1, 2)])
    }
    job = changed(SMALL, {"bodies.blade": None, "bodies.ground.friction": 0}, fills=sprays, duration=0.1)
    results = sandlot.run(job)
    results.assert_clean()
    assert results["fills/spray0/slide"][0, -1] > 0.2
