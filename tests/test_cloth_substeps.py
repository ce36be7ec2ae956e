"""Cloth obeys its laws in substeps too, takes them where they are cheaper, and leaves them in a jam."""

import math

import numpy as np
import pytest
from harness import GRAVITY, OK, SHARED, SUNK, block_value, changed, example
from scenes import FOLDS, random_cloth_scene
from test_body_laws import TURNTABLES
from test_cloth_contact import BASE, EVERYWHERE, MASS, SHEET, narrow_body
from test_cloth_laws import SLOPE, assert_load, swinging_strip
from test_cloth_material import HUNG
from test_resume import assert_resumes


def hurried(job):
    """No solve meets this tolerance, so substeps take over within a few steps."""
    return changed(job, cloth_solver={"tolerance": 1e-12})


def run_in_substeps(sandlot, job):
    """Only substeps leave no residual at all."""
    results = sandlot.run(job)
    results.assert_clean()
    for name in job["cloths"]:
        assert not results[f"cloths/{name}/residual"][:, -1].any()
    return results


def total_energy(results, job):
    return sum(
        results[f"cloths/{name}/kinetic_energy"][0]
        + GRAVITY * results[f"cloths/{name}/mass"][0] * results[f"cloths/{name}/centroid"][0, :, 2]
        for name in job["cloths"]
    )


@pytest.mark.parametrize("slope", [35, math.degrees(math.atan(0.2)) - 1])
def test_a_sheet_slides_the_block_value_or_sticks(sandlot, slope):
    job = changed(
        SLOPE, {"cloths.sheet.stretch": 100}, slope=slope, sweep={"product": {"vars.height": [0, 100]}}
    )
    results = run_in_substeps(sandlot, hurried(job))
    slide = max(block_value(slope, 0.2, 0.2), 0)
    assert results["cloths/sheet/slide"][:, -1] == pytest.approx(slide, rel=5e-3, abs=1e-6)
    assert_load(results, slope)


@pytest.mark.parametrize("slope, slide", [(35, block_value(35, 0.3, 0.2)), (15, 0)])
def test_cloth_slides_on_cloth_or_sticks(sandlot, slope, slide):
    under = SHEET | {"vertices": [12, 5], "position": [0.05, 0, 0], "friction": 0.3, "pins": [EVERYWHERE]}
    over = SHEET | {"vertices": [4, 4], "spacing": 0.013, "position": [0, 0.001, 0.002], "friction": 0.9}
    job = changed(BASE, cloths={"under": under, "over": over}, slope=slope, duration=0.2)
    results = run_in_substeps(sandlot, hurried(job))
    assert results["cloths/over/slide"][0, -1] == pytest.approx(slide, rel=0.01, abs=1e-5)


def test_layers_finer_than_their_thickness_rest_on_each_other(sandlot):
    """Each triangle has many batches of neighbours, and more tests than the search's queues hold."""
    sheet = {"preset": "cotton", "vertices": [8, 8], "spacing": 0.001}
    cloths = {
        "under": sheet | {"position": [0, 0, 0.001]},
        "over": sheet | {"position": [0, 0, 0.003], "rotation": [0, 0, 20]},
    }
    job = {"duration": 0.06, "sample_period": 0.02, "cloths": cloths, "bodies": {"table": {"shape": "plane"}}}
    results = run_in_substeps(sandlot, hurried(job))
    weights = 2 * GRAVITY * results["cloths/over/mass"][0, -1]
    assert results["contacts/table/under/load"][0, -1] == pytest.approx(weights, rel=0.01)
    assert results["cloths/over/centroid"][0, -1, 2] == pytest.approx(0.003, abs=5e-5)


def test_damping_slows_a_strain_as_in_implicit_steps(sandlot):
    job = changed(HUNG, sweep={"product": {"cloths.strip.damping": [0.005, 0.1]}})
    ends = run_in_substeps(sandlot, hurried(job))["cloths/strip/upper"][..., 0] - 0.05
    assert ends[0, -1] == pytest.approx(0.2 * GRAVITY * 0.1025**2 / 2 / 100, rel=0.05)
    assert ends[1, 5] / ends[0, -1] == pytest.approx(1 - 1 / math.e, rel=0.03)


def test_a_sheet_does_not_creep_on_a_turntable(sandlot):
    sheet = {"preset": "denim", "vertices": [3, 3], "spacing": 0.005, "position": [0.04, 0, 0.001]}
    job = {
        "duration": 2,
        "sample_period": 1,
        "cloths": {"sheet": sheet},
        "bodies": {"table": TURNTABLES["driven"]},
    }
    radii = np.linalg.norm(run_in_substeps(sandlot, hurried(job))["cloths/sheet/centroid"][0, :, :2], axis=1)
    assert abs(radii[2] - radii[1]) < 2e-6


def test_a_strip_keeps_swinging(sandlot):
    job, x = swinging_strip()
    swing = np.abs(run_in_substeps(sandlot, hurried(job))["cloths/strip/centroid"][0, :, 0]) / x
    assert 0.95 < swing[200:].max() < 1


@pytest.mark.parametrize("speed", [0.5, 10])
def test_two_sheets_collide_without_crossing_and_keep_their_momentum(sandlot, speed):
    thrown = SHEET | {
        "position": [0.01, 0, 0.02 + 0.03 * speed],
        "rotation": [10, 0, 30],
        "velocity": [0, 0, -speed],
    }
    job = changed(BASE, {"cloths.thrown": thrown}, gravity=0, duration=0.12)
    results = run_in_substeps(sandlot, hurried(job))
    total = results["cloths/sheet/momentum"][0, -1] + results["cloths/thrown/momentum"][0, -1]
    assert total == pytest.approx([0, 0, -MASS * speed], abs=1e-5 * MASS * speed)
    assert results["cloths/sheet/momentum"][0, -1, 2] == pytest.approx(total[2] / 2, rel=0.3)


@pytest.mark.parametrize("step", [0.004, 0.001, 0.00025])
@pytest.mark.parametrize(
    "fabric",
    [
        {"preset": "cotton", "spacing": 0.02, "radius": 0.0001},
        {"preset": "cotton", "spacing": 0.1, "radius": 0.001},
        {"areal_density": 1, "stretch": 1e5, "spacing": 1, "radius": 0.001},
    ],
    ids=["thin", "coarse", "heavy"],
)
def test_cloth_that_lands_on_cloth_loses_its_energy(sandlot, fabric, step):
    speed = 4
    under = fabric | {"vertices": [5, 5], "position": [0, 0, fabric["radius"]]}
    over = fabric | {"vertices": [4, 4], "position": [0, 0, 0.2], "rotation": [0, 0, 10]}
    job = {
        "duration": 0.08,
        "sample_period": 0.04,
        "step": step,
        "cloths": {"under": under, "over": over | {"velocity": [0, 0, -speed]}},
        "bodies": {"floor": {"shape": "plane"}},
    }
    results = run_in_substeps(sandlot, hurried(job))
    energy = total_energy(results, job)
    assert energy[-1] < 0.05 * energy[0]


@pytest.mark.parametrize("solver", [{"tolerance": 1e-12}, {"iterations": 60}], ids=["substeps", "implicit"])
def test_a_centrifuge_does_no_work_on_cloth_that_rests_in_it(sandlot, solver):
    turns, radius = 20, 0.249  # a second
    sheet = {"preset": "cotton", "vertices": [3, 3], "spacing": 0.005, "rotation": [0, 90, 0]}
    sheet |= {"position": [radius, 0, 0], "velocity": [0, 2 * math.pi * turns * radius, 0]}
    wall = {"shape": "box", "size": [0.02, 0.2, 0.2], "position": [0.26, 0, 0]}
    drum = {"shape": "parts", "friction": 0.6, "parts": [wall], "drive": [{"spin": [0, 0, 360 * turns]}]}
    job = {
        "duration": 2 / turns,
        "sample_period": 1 / turns,
        "cloths": {"sheet": sheet},
        "bodies": {"drum": drum},
        "cloth_solver": solver,
    }
    results = sandlot.run(job)
    results.assert_clean()
    assert results["cloths/sheet/residual"][0, -1].any() == ("iterations" in solver)
    work = results["bodies/drum/work"][0]
    assert abs(work[2] - work[1]) < 1e-3 * results["cloths/sheet/kinetic_energy"][0, -1]


@pytest.mark.parametrize("name", ["cone", "wall", "mesh_spike"])
def test_a_tip_or_an_edge_carries_a_sheet(sandlot, name):
    body = narrow_body(sandlot, name) | {"friction": 1}
    job = changed(BASE, {"cloths.sheet.drag": 30, "bodies.tip": body}, duration=0.6)
    results = run_in_substeps(sandlot, hurried(job))
    assert results["contacts/tip/sheet/force"][0, -1, 2] == pytest.approx(-MASS * GRAVITY, rel=0.03)


def test_a_thin_fast_sheet_does_not_pass_through_a_ball(sandlot):
    """Its faces keep only 0.1 mm from the ball, so even the shortest step needs stiffer springs."""
    sheet = {"preset": "wool", "vertices": [18, 10], "spacing": 0.01, "radius": 0.0002, "friction": 0}
    sheet |= {"position": [-0.002, 0, 0.216], "rotation": [58, 40, 42], "velocity": [0, 0, -3]}
    ball = {"shape": "sphere", "radius": 0.03, "position": [0, 0, 0.036], "friction": 1}
    job = changed(
        BASE, cloths={"sheet": sheet}, bodies={"ground": {"shape": "plane"}, "ball": ball}, duration=0.2
    )
    run_in_substeps(
        sandlot, changed(job, sweep={"product": {"cloths.sheet.position.1": [0, 1e-4, 2e-4, 3e-4]}})
    )


@pytest.mark.parametrize("layers", [2, 3])
def test_layers_that_a_pad_jams_bear_the_load_of_the_contact_law(sandlot, layers):
    cloths = {f"layer{n}": SHEET | {"position": [0, 0, 0.001 + 0.002 * n]} for n in range(layers)}
    pad = {"shape": "box", "size": [0.03, 0.03, 0.01], "position": [0, 0, 0.002 * layers + 0.0059]}
    pad["drive"] = [{"until": 0.1, "velocity": [0, 0, -0.01]}, {}]
    job = changed(BASE, cloths=cloths, bodies={"table": {"shape": "plane"}, "pad": pad}, duration=0.16)
    results, implicit = sandlot.run(hurried(job)), sandlot.run(changed(job, cloth_solver={"iterations": 60}))
    results.assert_clean()
    load = f"contacts/pad/layer{layers - 1}/load"
    assert not results["cloths/layer0/residual"][0, 2]
    assert results[load][0, -1] == pytest.approx(implicit[load][0, -1], rel=0.02)
    assert implicit[load][0, -1] > 1


def test_a_drape_takes_substeps_by_itself_and_ends_as_in_implicit_steps(sandlot):
    job = example("drape", {"cloths.sheet.vertices": [13, 13], "cloths.sheet.spacing": 0.018}, frames=None)
    results = run_in_substeps(sandlot, job)
    implicit = sandlot.run(changed(job, cloth_solver={"iterations": 40}))
    assert results["cloths/sheet/centroid"][0, :, 2] == pytest.approx(
        implicit["cloths/sheet/centroid"][0, :, 2], abs=0.003
    )
    carried = sum(results[f"contacts/{body}/sheet/force"][0, -5:, 2] for body in job["bodies"])
    assert carried.mean() == pytest.approx(-GRAVITY * results["cloths/sheet/mass"][0, 0], rel=0.01)


@pytest.mark.skipif(not SHARED.exists(), reason="../shared/data is not there")
def test_a_dropped_shirt_lies_flat(sandlot):
    shirt = {
        "preset": "cotton",
        "file": str(SHARED / "meshes/tshirt.obj"),
        "scale": 0.5,
        "position": [0, 0, 0.135],
    }
    job = changed(
        BASE, cloths={"shirt": shirt}, bodies={"table": {"shape": "plane", "friction": 0.6}}, duration=0.6
    )
    results = run_in_substeps(sandlot, job)
    assert results["cloths/shirt/upper"][0, -1, 2] < 0.02
    assert results["contacts/table/shirt/force"][0, -1, 2] == pytest.approx(-0.94, rel=0.01)


def test_a_cloth_that_may_not_touch_itself_still_fails_its_world(sandlot):
    job = hurried(example("fold", {"cloths.sheet.vertices.1": 4}, frames=None))
    results = sandlot.run(
        changed(job, sweep={"product": {"cloths.sheet.self_contact": [True, False]}}), codes=(1,)
    )
    assert results["worlds/status"].tolist() == [OK, SUNK]


@pytest.mark.parametrize("seed", range(6))
def test_generated_scenes_stay_clean_and_gain_no_energy(sandlot, seed):
    job = hurried(
        changed(random_cloth_scene(seed), {"bodies.pebble": None, "bodies.tool.drive": None}, duration=0.2)
    )
    results = sandlot.run(job)
    results.assert_clean()
    energy = total_energy(results, job)
    assert energy.max() < 1.002 * energy[0]


def test_i1_i2_the_same_bits_on_many_threads_and_after_a_stop(cpu):
    job = changed(
        FOLDS,
        {
            "cloths.lower.vertices": [24, 24],
            "cloths.upper.velocity.2": -4,
            "cloths.upper.position.2": 0.06,
            "bodies.ball.position.2": 1,
        },
        duration=0.2,
    )
    alone = run_in_substeps(cpu, job)
    assert alone["worlds/steps"][0] > 50
    assert cpu.run(job, threads=2, environment={"OMP_WAIT_POLICY": "passive"}).world(0) == alone.world(0)
    assert_resumes(cpu, job, after=0.3)


@pytest.mark.gpu
def test_i2_many_thread_blocks_give_the_bits_of_one_thread(gpu):
    job = changed(FOLDS, {"cloths.lower.vertices": [45, 45]}, duration=0.04)
    on_gpu = run_in_substeps(gpu, changed(job, sweep={"copies": 3}))
    assert on_gpu.world(0) == on_gpu.world(2) == gpu.run(job, backend="cpu").world(0)
