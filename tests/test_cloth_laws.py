"""Laws C1 to C10: cloth slides, holds, bends and carries as mechanics says."""

import math

import numpy as np
import pytest
from harness import GRAVITY, block_value, changed, example
from scipy.integrate import solve_bvp

SPACING = 0.0085
WEIGHT = 49 * 2e-5 * GRAVITY
HEIGHTS = [0, 0.4, 0.75, 100]
SOLVERS = {"cloth_solver.contact": ["barrier", "penalty"], "cloths.sheet.stretch": [100, 5000]}
SLOPE = example("cloth_slope")


def swept(job, **more):
    return changed(job, sweep={"product": {"vars.height": HEIGHTS} | SOLVERS | more})


def assert_load(results, slope):
    normal = WEIGHT * math.cos(math.radians(slope))
    assert results["contacts/table/sheet/load"][:, 1:] == pytest.approx(normal, rel=1e-3)


@pytest.mark.parametrize("friction, duration", [(0.2, 0.2), (0.5, 0.4)], ids=["c1", "c2"])
def test_c1_c2_a_sheet_slides_the_block_value_at_any_height(sandlot, friction, duration):
    results = sandlot.run(swept(changed(SLOPE, {"bodies.table.friction": friction}, duration=duration)))
    results.assert_clean()
    assert results["worlds/step"] == pytest.approx(0.004)
    assert results["cloths/sheet/slide"][:, -1] == pytest.approx(
        block_value(35, friction, duration), rel=5e-3
    )
    assert_load(results, 35)


@pytest.mark.parametrize("friction", [0.2, 0.5])
def test_c3_on_a_tilted_plane(sandlot, friction):
    x, z = (0.001 * f(math.radians(35)) for f in (math.sin, math.cos))
    table = {"shape": "plane", "position": [0, 0, "=height"], "rotation": [0, 35, 0], "friction": friction}
    sheet = {"position": [x, 0, f"=height + {z}"], "rotation": [0, 35, 0], "support": "table"}
    job = changed(
        SLOPE, {"bodies": {"table": table}, "cloths.sheet": SLOPE["cloths"]["sheet"] | sheet}, slope=0
    )
    results = sandlot.run(swept(job))
    results.assert_clean()
    assert results["cloths/sheet/slide"][:, -1] == pytest.approx(block_value(35, friction, 0.2), rel=5e-3)
    assert_load(results, 35)


@pytest.mark.parametrize("friction", [0.2, 0.5])
@pytest.mark.parametrize("over", [-1, 1])
def test_c4_a_degree_from_the_friction_angle(sandlot, friction, over):
    slope = math.degrees(math.atan(friction)) + over
    job = changed(SLOPE, {"bodies.table.friction": friction}, slope=slope, duration=2, sample_period=0.2)
    results = sandlot.run(swept(job, **{"vars.height": [0.75]}))
    results.assert_clean()
    slide = (
        pytest.approx(block_value(slope, friction, 2), rel=0.02) if over > 0 else pytest.approx(0, abs=1e-6)
    )
    assert results["cloths/sheet/slide"][:, -1] == slide
    assert_load(results, slope)


@pytest.mark.parametrize("pad, table, share", [(0.8, 0.3, 1), (0.3, 0.8, 0)])
def test_c5_a_sheet_goes_with_the_greater_friction(sandlot, pad, table, share):
    job = example("cloth_pad", {"bodies.pad.friction": pad, "bodies.table.friction": table})
    results = sandlot.run(swept(job))
    results.assert_clean()
    assert results["cloths/sheet/slide"][:, -1] / 0.02 == pytest.approx(share, abs=0.01)
    assert (results["contacts/pad/sheet/count"][:, 0] == 9).all()


@pytest.mark.parametrize("slope", [35, 17])
def test_c6_lanes_act_as_their_mean_friction(sandlot, slope):
    def lane(rows, centre, friction):
        size, position = [1, rows * SPACING, 0.05], [0, centre * SPACING, -0.025]
        return {"shape": "box", "size": size, "position": position, "friction": friction}

    lanes = {"left": lane(2, -3, 0.1), "middle": lane(4, 0, 0.4), "right": lane(2, 3, 0.1)}
    job = changed(SLOPE, {"cloths.sheet.vertices": [8, 8], "cloth_solver": None}, bodies=lanes, slope=slope)
    results = sandlot.run(job)
    results.assert_clean()
    assert results["cloths/sheet/slide"][0, -1] == pytest.approx(block_value(slope, 0.25, 0.2), rel=0.02)


def test_c6_a_sheet_of_65_by_65(sandlot):
    results = sandlot.run(changed(SLOPE, {"cloths.sheet.vertices": [65, 65], "vars.height": 0.75}))
    results.assert_clean()
    assert results["cloths/sheet/slide"][0, -1] == pytest.approx(block_value(35, 0.2, 0.2), rel=5e-3)


def off_centre(results):
    """Half the difference in height between the strip's ends, at the first frame and the last."""
    heights = results["frames/cloths/strip/position"][..., 2]
    return (heights[:, [0, -1], 0] - heights[:, [0, -1], -1]) / 2


def test_c7_a_strip_runs_off_a_smooth_cylinder(sandlot):
    changes = {"cloths.strip.vertices.0": 33, "bodies.drum.friction": 0, "vars.off_centre": 0.01}
    results = sandlot.run(example("capstan", changes, frames={"period": 0.3}))
    results.assert_clean()
    growth = math.cosh(0.3 * math.sqrt(2 * GRAVITY / (33 * SPACING)))
    assert off_centre(results)[0] == pytest.approx([0.01, 0.01 * growth], rel=0.03)


@pytest.mark.parametrize("friction", [0.2, 0.4])
def test_c7_the_capstan_holds_up_to_its_limit(sandlot, friction):
    hanging, ratio = 49 * SPACING - math.pi * 0.04, math.exp(friction * math.pi)
    short = (hanging - 2 * friction * 0.04 * (1 + ratio) / (1 + friction**2)) / (1 + ratio)
    offsets = [share * (hanging - short) - hanging / 2 for share in (0.97, 1.03)]
    job = example("capstan", {"bodies.drum.friction": friction}, frames={"period": 0.3, "worlds": "all"})
    results = sandlot.run(changed(job, sweep={"product": {"vars.off_centre": offsets}}))
    results.assert_clean()
    held, slipped = np.diff(off_centre(results))[:, 0]
    assert abs(held) < 1e-4
    assert slipped > 5e-3


def elastica(gamma):
    """The reach and the drop of a heavy cantilever's tip, over its length."""
    s = np.linspace(0, 1, 200)
    angle, _ = solve_bvp(
        lambda s, y: [y[1], -gamma * (1 - s) * np.cos(y[0])],
        lambda root, tip: [root[0], tip[1]],
        s,
        [s * (2 - s), 2 - 2 * s],
    ).sol(s)
    return np.array([np.trapezoid(np.cos(angle), s), np.trapezoid(np.sin(angle), s)])


@pytest.mark.parametrize("columns", [13, 21])
def test_c8_a_cantilever_follows_the_elastica(sandlot, columns):
    gammas, length = [1, 3, 8, 30, 100], (columns - 1) * 0.005
    changes = {
        "cloths.strip.vertices.0": columns,
        "cloths.strip.position.0": length / 2 - 0.0025,
        "vars.length": length,
    }
    job = example("cantilever", changes, frames={"period": 2, "worlds": "all"})
    results = sandlot.run(changed(job, sweep={"product": {"vars.gamma": gammas}}))
    results.assert_clean()
    rows = results["frames/cloths/strip/position"][:, -1].reshape(len(gammas), -1, columns, 3).mean(axis=1)
    clamp = (rows[:, 0] + rows[:, 1]) / 2
    tips = (1.5 * rows[:, -1] - 0.5 * rows[:, -2] - clamp)[:, [0, 2]] * [1, -1] / length
    for gamma, tip in zip(gammas, tips, strict=True):
        assert tip == pytest.approx(elastica(gamma), rel=0.05), gamma


def test_c9_a_sheet_folds_on_a_sphere_without_crossing(sandlot):
    job = example("drape", {"cloths.sheet.vertices": [15, 15], "cloths.sheet.spacing": 0.016}, duration=0.6)
    results = sandlot.run(job)
    results.assert_clean()
    assert results["contacts/ground/sheet/count"][0, -1] > 0
    assert results["cloths/sheet/upper"][0, -1, 2] == pytest.approx(0.081, abs=0.001)


def test_c9_a_table_carries_a_sheet_and_the_box_on_it(sandlot):
    box = {"shape": "box", "size": [0.03, 0.03, 0.02], "position": [0, 0, "=height + 0.012"], "mass": 0.05}
    job = changed(SLOPE, {"bodies.box": box, "cloth_solver": None}, slope=0)
    results = sandlot.run(changed(job, sweep={"product": {"vars.height": [0, 100]}}))
    results.assert_clean()
    assert results["contacts/table/sheet/force"][:, -1, 2] == pytest.approx(
        -0.05 * GRAVITY - WEIGHT, rel=0.01
    )
    assert results["contacts/box/sheet/force"][:, -1, 2] == pytest.approx(0.05 * GRAVITY, rel=0.01)
    assert not results["contacts/box/table/load"].any()


def pinch(margin):
    """Two pads press on nine vertices each, with `margin` times the friction that the weight needs."""
    friction, stiffness = 0.5, 1e5
    overlap = margin * WEIGHT / (2 * friction) / (9 * stiffness)
    times = np.linspace(0, 2, 501)
    path = 0.03 * np.column_stack([1 - np.cos(np.pi * times), 0 * times, 1 - np.cos(2 * np.pi * times)])
    drive = [
        {"until": float(end), "velocity": (move / 0.004).tolist()}
        for end, move in zip(times[1:], np.diff(path, axis=0), strict=True)
    ]
    pads = {
        name: {"shape": "box", "size": [0.02, 0.01, 0.02], "friction": friction, "drive": drive}
        | {"position": [0, side * (0.006 - overlap), 0.017]}
        for name, side in [("front", -1), ("back", 1)]
    }
    sheet = SLOPE["cloths"]["sheet"] | {"position": [0, 0, 0], "rotation": [90, 0, 0]}
    return {"duration": 2, "sample_period": 0.1, "cloths": {"sheet": sheet}, "bodies": pads}


def test_c10_a_pinched_sheet_does_not_creep(sandlot):
    results = sandlot.run(changed(pinch(2), frames={"period": 0.1}))
    results.assert_clean()
    assert results["contacts/front/sheet/load"][0, 2] == pytest.approx(2 * WEIGHT, rel=0.1)
    pinched = results["frames/cloths/sheet/position"][0].reshape(-1, 7, 7, 3)[:, 4:, 2:5]
    carried = pinched - results["bodies/front/position"][0, :, None, None]
    assert np.abs(carried - carried[0]).max() < 1e-5
    assert np.ptp(pinched[:, 0, 0], axis=0) == pytest.approx([0.06, 0, 0.06], abs=1e-3)


def test_c10_a_pinch_that_is_too_weak_drops_its_sheet(sandlot):
    results = sandlot.run(changed(pinch(0.7), duration=0.5))
    assert results["cloths/sheet/centroid"][0, -1, 2] < -0.05


def swinging_strip():
    """Its job, and how far to the side its centre starts."""
    x, z = (0.1 * f(math.radians(70)) for f in (math.cos, math.sin))
    pins = [{"min": [-0.002, -1, -0.002], "max": [0.002, 1, 0.002]}]
    strip = {"preset": "cotton", "vertices": [21, 3], "spacing": 0.01, "rotation": [0, 70, 0], "pins": pins}
    return {"duration": 4.8, "sample_period": 0.02, "cloths": {"strip": strip | {"position": [x, 0, -z]}}}, x


@pytest.mark.parametrize("step, most_steps", [(None, 2400), (0.004, 1200)])
def test_g4_a_strip_keeps_swinging(sandlot, step, most_steps):
    job, x = swinging_strip()
    results = sandlot.run(changed(job, step=step))
    results.assert_clean()
    assert results["worlds/steps"][0] <= most_steps
    swing = np.abs(results["cloths/strip/centroid"][0, :, 0]) / x
    assert 0.95 < swing[200:].max() < 1
