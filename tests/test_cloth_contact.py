"""Cloth against every kind of body and against cloth, and the faults that fail its world."""

import math

import numpy as np
import pytest
from harness import DIVERGED, GRAVITY, OK, SUNK, block_value, changed, example
from meshes import box_mesh, save_obj, turned_mesh
from scenes import random_cloth_scene

SHEET = {"preset": "denim", "vertices": [6, 6], "spacing": 0.02, "position": [0, 0, 0.003]}
MASS = 36 * 0.02**2 * 0.264
BASE = {"duration": 0.4, "sample_period": 0.04, "cloths": {"sheet": SHEET}}
EVERYWHERE = {"min": [-1, -1, -1], "max": [1, 1, 1]}
ENDS = [{"min": [x - 0.001, -1, -1], "max": [x + 0.001, 1, 1]} for x in (-0.05, 0.05)]

# Each is narrower than the spacing, and has its top at z = 0.
NARROW = {
    "cone": {"shape": "cone", "radius": 0.004, "length": 0.04, "rotation": [180, 0, 0], "depth": 0.02},
    "sphere": {"shape": "sphere", "radius": 0.002, "depth": 0.002},
    "capsule": {"shape": "capsule", "radius": 0.001, "length": 0.02, "depth": 0.011},
    "cylinder": {"shape": "cylinder", "radius": 0.001, "length": 0.02, "depth": 0.01},
    "post": {"shape": "box", "size": [0.002, 0.002, 0.02], "depth": 0.01},
    "wall": {"shape": "box", "size": [0.0002, 0.3, 0.02], "depth": 0.01},
    "cup": {"shape": "open_box", "size": [0.004, 0.004, 0.01], "wall": 0.0005, "depth": 0.01},
    "mesh_spike": {"shape": "mesh", "file": "spike.obj", "depth": 0},
    "mesh_wall": {"shape": "mesh", "file": "wall.obj", "depth": 0.01},
    "open_mesh": {"shape": "mesh", "file": "fin.obj", "thickness": 0.0002, "depth": 0.0001},
}


def narrow_body(sandlot, name):
    save_obj(sandlot.folder / "spike.obj", *turned_mesh([(0, -0.03), (0.003, -0.03), (0, 0)], 6))
    save_obj(sandlot.folder / "wall.obj", *box_mesh([0.0002, 0.3, 0.02]))
    save_obj(
        sandlot.folder / "fin.obj", np.array([[0, -0.2, 0], [0, 0.2, 0], [0, 0, -0.1]]), np.array([[0, 1, 2]])
    )
    return changed(NARROW[name], position=[0.002, -0.003, -NARROW[name]["depth"]], depth=None)


@pytest.mark.parametrize("name", NARROW)
def test_a_tip_or_an_edge_does_not_pass_between_vertices(sandlot, name):
    body = narrow_body(sandlot, name) | {"friction": 1}
    results = sandlot.run(changed(BASE, {"cloths.sheet.drag": 30, "bodies.tip": body}, duration=0.6))
    results.assert_clean()
    assert results["contacts/tip/sheet/force"][0, -1, 2] == pytest.approx(-MASS * GRAVITY, rel=0.03)


@pytest.mark.parametrize("name", ["cone", "wall", "mesh_spike", "open_mesh"])
def test_a_thin_body_at_2_m_s_takes_a_sheet_along(sandlot, name):
    body = narrow_body(sandlot, name) | {"drive": [{"velocity": [0, 0, 2]}]}
    results = sandlot.run(changed(BASE, {"bodies.tip": body}, duration=0.04, gravity=0))
    results.assert_clean()
    assert results["cloths/sheet/upper"][0, -1, 2] > 0.075


def test_a_fast_sheet_does_not_pass_a_thin_wall_within_a_step(sandlot):
    wall = {"shape": "box", "size": [0.3, 0.3, 0.0002], "position": [0, 0, -0.05]}
    results = sandlot.run(
        changed(BASE, {"bodies.wall": wall, "cloths.sheet.velocity": [1, 0, -30]}, duration=0.04)
    )
    results.assert_clean()
    assert results["cloths/sheet/lower"][0, -1, 2] > -0.05


@pytest.mark.parametrize("mass", [0.001, 0.5])
def test_a_hammock_carries_a_free_ball(sandlot, mass):
    ball = {"shape": "sphere", "radius": 0.02, "position": [0, 0, 0.025], "mass": mass}
    changes = {"cloths.sheet.pins": [pin | {"body": "frame"} for pin in ENDS], "cloths.sheet.damping": 0.02}
    frame = {"shape": "sphere", "radius": 0.01, "position": [0, 0, 1]}
    results = sandlot.run(changed(BASE, changes, bodies={"ball": ball, "frame": frame}, duration=0.8))
    results.assert_clean()
    assert results["contacts/ball/sheet/force"][0, -1, 2] == pytest.approx(mass * GRAVITY, rel=0.01)
    assert results["contacts/frame/sheet/force"][0, -1, 2] == pytest.approx(
        -(mass + MASS) * GRAVITY, rel=0.01
    )


ROLLERS = {  # and the inertia over the mass times the square of the radius
    "ball": ({"shape": "sphere"}, 0.4),
    "cylinder": ({"shape": "cylinder", "length": 0.03, "rotation": [90, 0, 0]}, 0.5),
}


@pytest.mark.parametrize("name", ROLLERS)
def test_a_roller_does_not_catch_on_the_vertices_of_a_flat_sheet(sandlot, name):
    """Friction acts at the sheet's middle, a millimetre under the roller."""
    shape, inertia = ROLLERS[name]
    sheet = {"preset": "denim", "vertices": [8, 5], "spacing": 0.01, "position": [0.025, 0, 0.001]}
    roller = shape | {"radius": 0.02, "position": [0, 0, 0.022], "mass": 0.05, "friction": 0.8}
    bodies = {"table": {"shape": "plane", "friction": 0.8}, "roller": roller}
    results = sandlot.run({"duration": 0.4, "slope": 5, "cloths": {"sheet": sheet}, "bodies": bodies})
    results.assert_clean()
    expected = block_value(5, 0, 0.4) / (1 + inertia * (20 / 21) ** 2)
    assert results["bodies/roller/slide"][0, -1] == pytest.approx(expected, rel=0.02)


def test_a_wheel_that_is_narrower_than_the_triangles_keeps_its_speed(sandlot):
    sheet = {"preset": "cotton", "vertices": [7, 4], "spacing": 0.02, "position": [0.04, 0.003, 0.001]}
    wheel = {"shape": "cylinder", "radius": 0.02, "length": 0.01, "rotation": [90, 0, 0], "mass": 0.01}
    wheel |= {"position": [0, 0, 0.022], "velocity": [0.2, 0, 0], "spin": [0, math.degrees(0.2 / 0.021), 0]}
    bodies = {"table": {"shape": "plane", "friction": 0.8}, "wheel": wheel}
    results = sandlot.run({"duration": 0.4, "cloths": {"sheet": sheet}, "bodies": bodies})
    results.assert_clean()
    assert results["bodies/wheel/velocity"][0, -1] == pytest.approx([0.2, 0, 0], abs=0.004)


def test_a_small_cube_slides_on_a_flat_sheet_as_on_a_plane(sandlot):
    sheet = {"preset": "denim", "vertices": [8, 4], "spacing": 0.01, "position": [0.025, 0, 0.001]}
    cube = {
        "shape": "box",
        "size": [0.008, 0.008, 0.004],
        "position": [0, 0, 0.004],
        "mass": 0.002,
        "friction": 0.2,
    }
    bodies = {"table": {"shape": "plane", "friction": 0.8}, "cube": cube}
    results = sandlot.run({"duration": 0.2, "slope": 20, "cloths": {"sheet": sheet}, "bodies": bodies})
    results.assert_clean()
    assert results["bodies/cube/slide"][0, -1] == pytest.approx(block_value(20, 0.2, 0.2), rel=0.02)


@pytest.mark.parametrize(
    "shape", [{"shape": "sphere"}, {"shape": "cylinder", "length": 5, "rotation": [90, 0, 0]}]
)
def test_a_tarpaulin_of_heavy_vertices_does_not_pass_into_a_round_body(sandlot, shape):
    sheet = {"preset": "denim", "vertices": [15, 15], "spacing": 0.25, "position": [0, 0, 1.375]}
    job = {"duration": 0.8, "cloths": {"tarpaulin": sheet}, "bodies": {"tank": shape | {"radius": 1.25}}}
    sandlot.run(job).assert_clean()


def test_a_free_body_and_a_sheet_keep_their_momentum(sandlot):
    box = {"shape": "box", "size": [0.02] * 3, "position": [0.02, 0.01, 0.03], "rotation": [20, 30, 0]}
    box |= {"mass": 0.004, "velocity": [0.1, 0, -0.5]}
    results = sandlot.run(changed(BASE, {"bodies.box": box}, gravity=0, duration=0.2))
    results.assert_clean()
    of_sheet = results["cloths/sheet/momentum"][0, -1]
    assert of_sheet[2] < -5e-4
    total = of_sheet + 0.004 * results["bodies/box/velocity"][0, -1]
    assert total == pytest.approx([0.0004, 0, -0.002], abs=2e-6)


def test_a_fast_spinning_ball_takes_a_thin_sheet_along(sandlot):
    sheet = SHEET | {"preset": "cotton", "radius": 0.0002, "friction": 0.3, "position": [0, 0, 0.06]}
    sheet |= {"rotation": [-2.8343, -3.2236, -4.3454]}
    ball = {"shape": "sphere", "radius": 0.01, "position": [-0.0129, -0.011, 0.09], "density": 8000}
    ball |= {"velocity": [0, 0, -3], "spin": [387, -243, -190], "friction": 1}
    job = {"duration": 0.02, "sample_period": 0.01, "cloths": {"sheet": sheet}, "bodies": {"ball": ball}}
    sandlot.run(changed(job, sweep={"product": {"bodies.ball.velocity.2": [-2, -3, -4]}})).assert_clean()


def test_a_shorter_step_leaves_no_impulse_in_a_body_that_lands_on_cloth(sandlot):
    rod = {"shape": "capsule", "radius": 0.006, "length": 0.012, "position": [0.01, -0.016, 0.03]}
    rod |= {"rotation": [-13, -164, 59], "density": 8000, "velocity": [0, 0, -3]}
    sheet = SHEET | {"preset": "silk", "position": [0, 0, 0.001]}
    job = changed(
        BASE, cloths={"sheet": sheet}, bodies={"table": {"shape": "plane"}, "rod": rod}, duration=0.04
    )
    results = sandlot.run(changed(job, sweep={"product": {"bodies.rod.rotation.0": [-13, 20, 45, 70]}}))
    results.assert_clean()
    assert (results["worlds/steps"] > 0.04 / results["worlds/step"] + 1).any()
    force = results["contacts/rod/sheet/force"][:, 1, 2] + results["bodies/rod/contact_force"][:, 1, 2]
    gained = np.diff(results["bodies/rod/velocity"][..., 2])[:, 0]
    assert gained == pytest.approx(0.04 * (force / results["bodies/rod/mass"] - GRAVITY), abs=0.03)


@pytest.mark.parametrize("seed", range(4))
def test_a_body_gets_the_momentum_that_cloth_loses_at_every_sample(sandlot, seed):
    """In these impacts the step is halved, and substeps take over."""
    job = changed(random_cloth_scene(seed), {"bodies.pebble": None}, gravity=0, sample_period=0.01)
    results = sandlot.run(changed(job, sweep={"product": {"cloths.upper.velocity.2": [-0.5, -1, -3]}}))
    results.assert_clean()
    momentum = sum(results[f"cloths/{name}/momentum"] for name in job["cloths"])
    force = sum(results[f"contacts/{body}/{name}/force"] for name in job["cloths"] for body in job["bodies"])
    given = 0.01 * force[:, 1:].cumsum(axis=1)
    assert given[:, -1, 2].max() < 0
    assert momentum[:, :1] - momentum[:, 1:] == pytest.approx(given, abs=1e-4 * abs(momentum).max())


def test_fingers_on_a_lift_pinch_a_sheet_and_raise_it(sandlot):
    def finger(side):
        joint = {
            "type": "slide",
            "axis": [0, -side, 0],
            "parent": "lift",
            "motor": {"speed": 0.05, "max_force": 0.5},
        }
        return {
            "shape": "box",
            "size": [0.05, 0.01, 0.03],
            "position": [0, side * 0.006, 0.04],
            "mass": 0.02,
        } | {"joint": joint}

    motor = {"speed": [[0.05, 0], [0.1, 0.1]], "max_force": 10}
    lift = {"mass": 0.1, "joint": {"type": "slide", "axis": [0, 0, 1], "motor": motor}}
    changes = {"cloths.sheet.rotation": [90, 0, 0], "cloths.sheet.position": [0, 0, 0]}
    job = changed(BASE, changes, bodies={"lift": lift, "front": finger(-1), "back": finger(1)}, duration=0.32)
    results = sandlot.run(job)
    results.assert_clean()
    assert results["contacts/front/sheet/load"][0, -1] == pytest.approx(0.5, rel=0.02)
    assert results["bodies/lift/joint_force"][0, -1] == pytest.approx((0.14 + MASS) * GRAVITY, rel=0.005)
    rises = results["cloths/sheet/centroid"][0, -1, 2], results["bodies/lift/joint_position"][0, -1]
    assert rises == pytest.approx([0.0245, 0.0245], abs=3e-4)


@pytest.mark.parametrize("slope, slide", [(35, block_value(35, 0.3, 0.2)), (15, 0)])
def test_cloth_slides_on_cloth_by_the_lower_friction(sandlot, slope, slide):
    under = SHEET | {"vertices": [12, 5], "position": [0.05, 0, 0], "friction": 0.3, "pins": [EVERYWHERE]}
    over = SHEET | {"vertices": [4, 4], "spacing": 0.013, "position": [0, 0.001, 0.002], "friction": 0.9}
    results = sandlot.run(changed(BASE, cloths={"under": under, "over": over}, slope=slope, duration=0.2))
    results.assert_clean()
    assert results["cloths/over/slide"][0, -1] == pytest.approx(slide, rel=0.01, abs=1e-6)


def test_a_table_carries_a_stack_with_many_more_contacts_than_vertices(sandlot):
    layers = {
        f"layer{i}": SHEET | {"position": [0, 0, 0.0015 + 0.003 * i], "rotation": [0, 0, 17 * i]}
        for i in range(5)
    }
    results = sandlot.run(changed(BASE, cloths=layers, bodies={"table": {"shape": "plane"}}, duration=0.24))
    results.assert_clean()
    carried = sum(results[f"contacts/table/{name}/force"][0, -1, 2] for name in layers)
    assert carried == pytest.approx(-5 * MASS * GRAVITY, rel=0.01)
    assert results["cloths/layer4/upper"][0, -1, 2] == pytest.approx(0.009, abs=5e-4)


def test_a_folded_sheet_lies_on_itself_and_fails_if_it_may_not(sandlot):
    job = example("fold", {"cloths.sheet.vertices.1": 4}, frames=None)
    results = sandlot.run(
        changed(job, sweep={"product": {"cloths.sheet.self_contact": [True, False]}}), codes=(1,)
    )
    assert results["worlds/status"].tolist() == [OK, SUNK]
    assert results["cloths/sheet/self_crossed"][:, -1].astype(bool).tolist() == [False, True]
    assert results["cloths/sheet/lower"][0, -1, 0] > -0.02
    assert 0.003 < results["cloths/sheet/upper"][0, -1, 2] < 0.03
    report = sandlot.call("check", results.path)
    assert report.returncode == 1
    assert "sheet" in report.stdout and "itself" in report.stdout


@pytest.mark.parametrize("name", ["cone", "mesh_spike", "wall"])
def test_a_body_driven_through_a_sheet_fails_its_world(sandlot, name):
    body = narrow_body(sandlot, name) | {"drive": [{"velocity": [0, 0, 0.2]}]}
    lid = {"shape": "box", "size": [0.3, 0.3, 0.02], "position": [0, 0, 0.014]}
    job = changed(BASE, bodies={"tip": body, "lid": lid}, duration=0.2, gravity=0)
    results = sandlot.run(
        changed(job, sweep={"cases": [{}, {"bodies.tip.drive.0.velocity.2": 0}]}), codes=(1,)
    )
    assert results["worlds/status"][0] in (SUNK, DIVERGED)
    assert results["worlds/status"][1] == OK


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "brief", [{"until": 0.08}, {"from": 0.04, "until": 0.08}, {"until": 0.08, "body": "hand"}]
)
def test_a_brief_pin_does_not_undo_a_lasting_one(sandlot, brief, order):
    pins = [ENDS[0], EVERYWHERE | brief][::order]
    hand = {"shape": "sphere", "radius": 0.01, "position": [0, 0, 1]}
    results = sandlot.run(changed(BASE, {"cloths.sheet.pins": pins}, bodies={"hand": hand}, duration=0.2))
    assert results["cloths/sheet/upper"][0, -1, 2] == pytest.approx(0.003, abs=1e-5)
    assert results["cloths/sheet/lower"][0, -1, 2] < -0.03


def test_a_pin_takes_carries_and_lets_go(sandlot):
    hand = {"shape": "sphere", "radius": 0.01, "position": [0, 0, 0.1], "drive": [{"velocity": [0, 0, 0.1]}]}
    pin = EVERYWHERE | {"body": "hand", "from": 0.08, "until": 0.28}
    job = changed(BASE, {"cloths.sheet.pins": [pin], "cloths.sheet.position.2": 0.001})
    results = sandlot.run(changed(job, bodies={"hand": hand, "table": {"shape": "plane"}}))
    results.assert_clean()
    assert results["cloths/sheet/centroid"][0, [2, 7, 10], 2] == pytest.approx(
        [0.001, 0.021, 0.001], abs=1e-5
    )
    assert results["contacts/hand/sheet/force"][0, [2, 6, 9], 2] == pytest.approx(
        [0, -MASS * GRAVITY, 0], abs=1e-4
    )


@pytest.mark.parametrize("step", [0.004, 0.001])
def test_a_pin_that_moves_from_the_start_gives_the_sheet_s_momentum_once(sandlot, step):
    hand = {"shape": "sphere", "radius": 0.01, "position": [0, 0, 0.1], "drive": [{"velocity": [0.2, 0, 0]}]}
    job = changed(
        BASE, {"cloths.sheet.pins": [EVERYWHERE | {"body": "hand"}]}, bodies={"hand": hand}, step=step
    )
    results = sandlot.run(job)
    force = results["contacts/hand/sheet/force"][0, 1]
    assert force == pytest.approx([-MASS * 0.2 / results["time"][1], 0, -MASS * GRAVITY], abs=1e-5)


def test_a_taut_damped_sheet_creeps_back_when_its_pin_lets_go(sandlot):
    near = {"min": [-1, -1, -1], "max": [-0.0045, 1, 1], "body": "hand"}
    far = {"min": [0.009, -1, -1], "max": [1, 1, 1], "until": 0.1}
    sheet = {"preset": "denim", "vertices": [5, 4], "spacing": 0.005, "bend": [1e-4, 1e-5]}
    sheet |= {"damping": 0.05, "drag": 5, "pins": [near, far]}
    twist = {"until": 0.13, "velocity": [-0.0052, -0.014, -0.021], "spin": [200, 0, 0]}
    hand = {"shape": "sphere", "radius": 0.002, "position": [-0.3, 0, 0], "drive": [twist, {}]}
    job = changed(BASE, cloths={"sheet": sheet}, bodies={"hand": hand}, settle=0.1, sample_period=0.02)
    usual, fine = sandlot.run(changed(job, sweep={"product": {"step": [0.004, 0.0005]}}))[
        "cloths/sheet/centroid"
    ]
    assert usual == pytest.approx(fine, abs=2e-4)


def test_a_strip_that_hangs_over_a_rod_keeps_swinging(sandlot):
    strip = {"preset": "cotton", "bend": 0, "vertices": [41, 3], "spacing": 0.008, "position": [0, 0, 0.021]}
    rod = {"shape": "cylinder", "radius": 0.02, "length": 0.2, "rotation": [90, 0, 0], "friction": 1}
    rod["drive"] = [{"until": 0.2, "velocity": [0.05, 0, 0]}, {}]
    job = {"duration": 4, "sample_period": 0.02, "settle": 1, "cloth_solver": {"iterations": 20}}
    results = sandlot.run(job | {"cloths": {"strip": strip}, "bodies": {"rod": rod}})
    swings = np.ptp(results["cloths/strip/centroid"][0, 1:, 0].reshape(4, -1), axis=1)
    assert swings[3] > 0.93 * swings[1] > 0.005


def test_a_later_pin_that_finds_nothing_fails_its_world(sandlot):
    pin = {"min": [-1, -1, 0], "max": [1, 1, 1], "from": 0.2}
    results = sandlot.run(changed(BASE, {"cloths.sheet.pins": [pin]}), codes=(1,))
    assert results["worlds/status"][0] == DIVERGED
    assert "pin" in sandlot.call("check", results.path).stdout
