"""Joints and contacts between bodies hold a light link against cloth, and let go at their bounds."""

import numpy as np
import pytest
from harness import GRAVITY, changed
from test_teams import assert_teams_agree

SHEET = {"preset": "denim", "vertices": [3, 3], "spacing": 0.04, "position": [0, 0, 0.001]}
PLATE = {"shape": "box", "size": [0.1, 0.1, 0.01], "position": [0, 0, -0.005], "mass": 0.001}
BALL = {"shape": "sphere", "radius": 0.02, "mass": 1, "position": [0, 0, 0.07]}
FLOOR = {"shape": "plane", "position": [0, 0, -0.01]}
SLIDE = {"type": "slide", "axis": [0, 0, 1]}


def drop(plate=None, **others):
    """A ball of 1 kg falls on cloth that lies on a plate of 1 g."""
    bodies = {"plate": PLATE | (plate or {}), "ball": BALL} | others
    return {"duration": 0.3, "sample_period": 0.002, "cloths": {"sheet": SHEET}, "bodies": bodies}


def hang(joint, speed=0):
    """A bob of 0.5 kg hangs on a strip from a shaft of 1 g."""
    pins = [
        {"min": [-1, -1, 0.035], "max": [1, 1, 1], "body": "shaft"},
        {"min": [-1, -1, -1], "max": [1, 1, -0.035], "body": "bob"},
    ]
    strip = {"preset": "denim", "vertices": [3, 5], "spacing": 0.02, "rotation": [90, 0, 0], "pins": pins}
    bodies = {
        "shaft": {
            "shape": "sphere",
            "radius": 0.004,
            "mass": 0.001,
            "position": [0, 0, 0.05],
            "joint": joint,
        },
        "bob": {"shape": "sphere", "radius": 0.01, "mass": 0.5, "position": [0, 0, -0.06]},
    }
    bodies["bob"]["velocity"] = [speed, 0, 0]
    return {"duration": 0.2, "sample_period": 0.01, "cloths": {"strip": strip}, "bodies": bodies}


def clean(sandlot, job):
    results = sandlot.run(job)
    results.assert_clean()
    return results


@pytest.mark.parametrize(
    ("holder", "degrees"), [({"motor": {"speed": 0}}, 0), ({"friction": 5}, 0), ({"limits": [-1, 1]}, 1)]
)
def test_a_light_shaft_holds_a_swinging_strip(sandlot, holder, degrees):
    results = clean(sandlot, hang({"type": "hinge", "axis": [0, 1, 0]} | holder, speed=0.3))
    assert abs(results["bodies/shaft/joint_position"]).max() == pytest.approx(degrees, abs=1e-4)


def test_a_motor_lifts_a_load_on_cloth_at_its_speed_and_does_the_work(sandlot):
    job = changed(hang(SLIDE | {"motor": {"speed": 0.1}}), {"cloths.strip.damping": 0.05}, duration=0.4)
    results = clean(sandlot, job)
    assert np.diff(results["bodies/shaft/joint_position"][0, 1:]) == pytest.approx(0.001, rel=1e-4)
    weight = (0.501 + results["cloths/strip/mass"][0, -1]) * GRAVITY
    assert results["bodies/shaft/joint_force"][0, -1] == pytest.approx(weight, rel=0.002)
    assert np.diff(results["bodies/shaft/work"][0, -2:]) == pytest.approx(weight * 0.001, rel=0.002)


@pytest.mark.parametrize("holder", [{"friction": 4}, {"motor": {"speed": 0, "max_force": 4}}])
def test_a_joint_that_cloth_overloads_slips_at_its_bound(sandlot, holder):
    results = clean(sandlot, changed(hang(SLIDE | holder), {"cloths.strip.damping": 0.05}, duration=0.4))
    mass = 0.501 + results["cloths/strip/mass"][0, -1]
    accelerations = np.diff(results["bodies/shaft/joint_position"][0, 30:], 2) / 0.01**2
    assert accelerations == pytest.approx(4 / mass - GRAVITY, rel=0.01)


def test_a_servo_sags_under_cloth_by_its_own_stiffness(sandlot):
    servo = {"target": 0, "stiffness": 1e5, "damping": 500}
    results = clean(sandlot, changed(hang(SLIDE | {"servo": servo}), {"cloths.strip.damping": 0.05}))
    sag = -results["bodies/shaft/joint_position"][0]
    assert sag[-1] == pytest.approx(0.5 * GRAVITY / 1e5, rel=0.02) and sag.max() < 2 * sag[-1]


def test_a_mimic_passes_an_impact_on_cloth_to_its_leader(sandlot):
    leader = {"mass": 0.001, "joint": {"type": "slide", "axis": [1, 0, 0], "motor": {"speed": 0}}}
    results = clean(
        sandlot, drop({"joint": SLIDE | {"mimic": {"joint": "leader", "ratio": 2}}}, leader=leader)
    )
    assert abs(results["bodies/plate/joint_position"]).max() < 1e-7
    assert results["bodies/leader/joint_force"][0, -20:].mean() == pytest.approx(2 * GRAVITY, rel=0.02)


@pytest.mark.parametrize("mass", [1e-4, 0.1])
def test_the_floor_takes_an_impact_through_cloth_and_a_plate(sandlot, mass):
    job = changed(drop({"mass": mass}, floor=FLOOR), {"bodies.ball.position": [0.02, 0.01, 0.07]})
    results = clean(sandlot, job)
    assert abs(results["bodies/plate/position"][0] - PLATE["position"]).max() < 1e-6
    forces = results["contacts/plate/floor/force"][0, 1:, 2]
    weight = (1 + mass + results["cloths/sheet/mass"][0, -1]) * GRAVITY
    assert forces.min() >= 0 and forces.mean() == pytest.approx(weight, rel=0.005)


def test_plates_in_a_stack_stay_put_under_an_impact_on_cloth(sandlot):
    lower = PLATE | {"position": [0.003, 0, -0.015]}
    results = clean(sandlot, drop(lower=lower, floor=FLOOR | {"position": [0, 0, -0.02]}))
    assert abs(results["bodies/plate/position"][0] - PLATE["position"]).max() < 1e-6


def test_a_plate_under_cloth_slides_on_the_floor_by_coulombs_law(sandlot):
    block = {"shape": "box", "size": [0.09, 0.09, 0.02], "mass": 1, "position": [0, 0, 0.012]}
    job = drop(ball=block | {"force": [2, 0, 0]}, floor=FLOOR | {"friction": 0.1})
    results = clean(sandlot, changed(job, sample_period=0.02))
    mass = 1.001 + results["cloths/sheet/mass"][0, -1]
    accelerations = np.diff(results["bodies/plate/position"][0, 5:, 0], 2) / 0.02**2
    assert accelerations == pytest.approx(2 / mass - 0.1 * GRAVITY, rel=0.01)


def test_cloth_lifts_a_body_off_the_floor(sandlot):
    job = hang(SLIDE | {"motor": {"speed": [[0.02, 0], [0.04, 0.1]]}})
    floor = {"shape": "plane", "position": [0, 0, -0.07]}
    results = clean(
        sandlot, changed(job, {"bodies.floor": floor, "cloths.strip.damping": 0.05}, duration=0.3)
    )
    support = results["bodies/bob/contact_force"][0, 1:, 2]
    assert support[0] == pytest.approx(0.5 * GRAVITY, rel=0.01)
    assert (np.diff(support[1:]) <= 0).all() and not support[8:].any()
    assert results["bodies/bob/velocity"][0, -1, 2] == pytest.approx(0.1, rel=0.01)


def test_a_free_mechanism_keeps_its_momentum_when_struck_through_cloth(sandlot):
    base = {"shape": "sphere", "radius": 0.02, "position": [0, 0, -0.05], "mass": 1}
    job = drop({"joint": SLIDE | {"parent": "base", "motor": {"speed": 0}}}, base=base)
    results = clean(sandlot, changed(job, {"bodies.ball.velocity": [0, 0, -1]}, gravity=0, duration=0.1))
    masses = {"bodies/ball": 1, "bodies/base": 1, "bodies/plate": 0.001}
    momentum = sum(mass * results[f"{name}/velocity"][0, -1, 2] for name, mass in masses.items())
    momentum += results["cloths/sheet/momentum"][0, -1, 2]
    assert momentum == pytest.approx(-1, rel=1e-4) and results["bodies/base/velocity"][0, -1, 2] < -0.49
    assert abs(results["bodies/plate/joint_position"]).max() < 1e-7


def test_light_cubes_in_a_stack_bear_a_falling_sheet(sandlot):
    cube = {"shape": "box", "size": [0.02] * 3, "mass": 0.002}
    bodies = {
        "floor": {"shape": "plane"},
        "lower": cube | {"position": [0, 0, 0.01]},
        "upper": cube | {"position": [0.003, 0, 0.03]},
    }
    sheet = {"preset": "cotton", "vertices": [11, 11], "spacing": 0.015, "position": [0, 0, 0.08]}
    results = clean(sandlot, {"duration": 0.14, "cloths": {"sheet": sheet}, "bodies": bodies})
    assert results["bodies/lower/position"][0, :, 2].min() > 0.01 - 1e-6
    assert results["bodies/upper/position"][0, :, 2].min() > 0.03 - 1e-5


def test_teams_give_the_same_bits_for_held_links(cpu):
    lower = PLATE | {"position": [0.003, 0, -0.015], "joint": SLIDE | {"friction": 1, "limits": [-1e-4, 0]}}
    ball = BALL | {"position": [0.02, 0.01, 0.023], "velocity": [0.1, 0, -0.5]}
    job = changed(drop(lower=lower, ball=ball), duration=0.008)
    assert_teams_agree(cpu, job, ("forward", None), ("reverse", None), ("random", 64))
