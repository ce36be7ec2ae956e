"""One wheel at one slip has the same numbers, however its rig is written."""

import math
import re

import numpy as np
import pytest
from harness import GRAVITY, SMALL, changed
from made_up import add_contacts, rewritten

import sandlot

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

RADIUS, SLIP, FRICTION, LOAD = 0.03, 0.4, 0.3, 0.2 * GRAVITY
SPEED = (1 - SLIP) * np.pi * RADIUS
AXLE = [-0.02, 0, RADIUS]
BALL = {"shape": "sphere", "radius": RADIUS, "position": AXLE}
HINGE = {"type": "hinge", "axis": [0, 1, 0], "parent": "fork", "motor": {"speed": 180}}
RIG = {
    "duration": 0.3,
    "sample_period": 0.01,
    "bodies": {
        "ground": {"shape": "plane", "friction": FRICTION},
        "carriage": {"joint": {"type": "slide", "axis": [1, 0, 0], "motor": {"speed": SPEED}}},
        "fork": {"mass": 0.1, "joint": {"type": "slide", "axis": [0, 0, 1], "parent": "carriage"}},
        "wheel": BALL | {"mass": 0.1, "joint": HINGE},
    },
}
DRAWN = {"shape": "parts", "parts": [BALL]}  # away from its origin, as in a CAD file
ANCHORED = {"bodies.wheel": DRAWN | {"mass": 0.1, "joint": HINGE | {"anchor": AXLE}}}
DRIVE, MOTOR = "bodies.carriage.joint.motor.speed", "bodies.wheel.joint.motor.speed"


def reversing(speed):
    return [[0, speed], [0.2, speed], [0.2, -speed]]


def uphill(degrees):
    """The rig on a slope, with the same load across it."""
    along, up = (np.array([math.cos(a), 0, math.sin(a)]) for a in np.radians([degrees, degrees + 90]))
    return {
        "gravity": [0, 0, -GRAVITY / up[2].item()],
        "bodies.carriage.joint.axis": along.tolist(),
        "bodies.fork.joint.axis": up.tolist(),
        "bodies.wheel.position": (RADIUS * up).tolist(),
    }


GLOBE = {"shape": "sphere", "radius": 10, "position": [-0.01, 0, -10], "friction": FRICTION}
REVERSED = {DRIVE: reversing(SPEED), MOTOR: reversing(180)}
RIGS = {
    "anchored": ANCHORED,
    "unbalanced": ANCHORED | {"bodies.wheel.centre_of_mass": [-0.02, 0.001, 0.03001]},
    "on a shaft": {
        "bodies.shaft": {"position": AXLE, "joint": HINGE},
        "bodies.wheel": DRAWN | {"mass": 0.1, "joint": {"type": "fixed", "parent": "shaft"}},
    },
    "on a belt": {DRIVE: 0, "bodies.ground.drive": [{"velocity": [-SPEED, 0, 0]}]},
    "on a drum": {
        DRIVE: 0,
        "bodies.ground": {"shape": "sphere", "radius": 0.1, "position": [-0.02, 0, -0.1]},
        "bodies.ground.friction": FRICTION,
        "bodies.ground.drive": [{"spin": [0, -math.degrees(SPEED / 0.1), 0]}],
    },
    "up a tilted plane": uphill(20) | {"bodies.ground.rotation": [0, -20, 0]},
    "on a turned ball": {"bodies.ground": GLOBE | {"rotation": [0, 40, 0]}},
    "reversed": ANCHORED | REVERSED,
    "speeding up": {DRIVE: [[0, 0], [0.3, SPEED]], MOTOR: [[0, 0], [0.3, 180]]},
}


@pytest.mark.parametrize("name", RIGS)
def test_every_rig_gives_the_same_wheel(cpu, name):
    path = cpu.run(changed(RIG, RIGS[name])).path
    found = sandlot.wheel(path, "wheel", RADIUS, since=0.1).sel(world=0)
    assert [float(found[each]) for each in ("slip", "drawbar_pull", "torque")] == pytest.approx(
        [SLIP, FRICTION * LOAD, FRICTION * LOAD * RADIUS], rel=0.01
    )
    assert sandlot.wheel_histories(path, "wheel", RADIUS, 0.1)["slip"].values == pytest.approx(
        SLIP, abs=0.005
    )


def test_a_hill_that_the_file_does_not_show_is_doubted(cpu):
    ramp = {"shape": "box", "size": [1, 0.1, 0.02], "rotation": [0, -30, 0], "position": [0.005, 0, -0.00866]}
    job = changed(RIG, uphill(30) | {"bodies.ground": {"shape": "parts", "parts": [ramp]}}, duration=1.2)
    with pytest.warns(UserWarning, match="climbs or falls by over its radius"):
        assert not sandlot.wheel(cpu.run(job).path, "wheel", RADIUS, since=0.1)["steady"].item()


def on_soil(changes):
    bodies = changed(RIG, changes)["bodies"] | {"ground": {"shape": "plane", "position": [0, 0, -0.01]}}
    bed = {"fills.bed.position": [-0.02, 0, -0.005], "materials.sand.youngs_modulus": 1e5}
    light = {"bodies.fork.mass": 0.001, "bodies.wheel.mass": 0.001}
    return changed(changed(SMALL, bed, bodies=bodies, duration=0.3, frames={"period": 0.05}), light)


def test_slip_is_over_what_carries_the_soil_or_over_the_body_named(cpu):
    belt = {"bodies.ground.drive": [{"velocity": [-SPEED, 0, 0]}], "fills.bed.velocity": [-SPEED, 0, 0]}
    path = cpu.run(changed(on_soil({DRIVE: 0}), belt, duration=0.1)).path
    slips = [sandlot.wheel(path, "wheel", RADIUS, on=on)["slip"].item() for on in (None, "carriage")]
    assert slips == pytest.approx([SLIP, 1], abs=0.005)


@pytest.mark.parametrize("frames", [None, {}])
def test_the_report_finds_an_anchored_wheel_and_its_radius(cpu, frames):
    path = cpu.run(changed(on_soil(ANCHORED), frames=frames, duration=0.2)).path
    page = sandlot.report(path, cpu.folder / "page.html").read_text().split('id="wheels"')[1]
    cells = re.findall(">([^<]*)</td>", page.split("</table>")[0])
    assert [float(cells[5]), float(cells[-1])] == pytest.approx([SLIP, RADIUS], rel=0.03)


def test_the_arc_is_about_the_axle_and_ahead_is_the_way_that_it_rolls(cpu):
    results = cpu.run(on_soil(ANCHORED | REVERSED), codes=(0, 1))
    hubs = results["bodies/fork/position"][0, ::5] + AXLE

    def contact(frame):
        normal = np.array([[np.sin(np.radians(20)) * (1 if frame <= 4 else -1), 0, -np.cos(np.radians(20))]])
        return "wheel", hubs[frame] + RADIUS * normal, normal, -normal

    with rewritten(results, cpu.folder) as file:
        add_contacts(file, "bed", contact)
    arc = sandlot.arc_pressure(cpu.folder / "made_up.h5", "wheel", since=0)
    assert float((arc["pressure"] * arc["angle"]).sum() / arc["pressure"].sum()) == pytest.approx(20, abs=0.3)
    assert arc.attrs["radius"] == pytest.approx(RADIUS, rel=0.005)


@pytest.mark.parametrize(
    "wheel",
    [DRAWN | {"velocity": [0, 0, -0.2]}, BALL | {"centre_of_mass": [0.002, 0, 0], "velocity": [0.3, 0, 0]}],
)
def test_a_free_wheel_turns_about_its_centre_of_mass_or_its_origin(cpu, wheel):
    bodies = {"ground": {"shape": "plane"}, "wheel": wheel | {"mass": 1, "spin": [0, math.degrees(10), 0]}}
    path = cpu.run(changed(RIG, bodies=bodies, sample_period=0.005)).path
    assert sandlot.wheel(path, "wheel", RADIUS, since=0.1)["slip"].item() == pytest.approx(0, abs=0.005)


def test_a_locked_wheel_does_not_show_its_axle(cpu):
    path = cpu.run(changed(RIG, ANCHORED | {MOTOR: 0})).path
    with pytest.warns(UserWarning, match="world 0: the file does not show where its axle is"):
        assert "hub=" in sandlot.wheel(path, "wheel", RADIUS)["verdict"].item()
    found = sandlot.wheel(path, "wheel", RADIUS, since=0.1, hub=AXLE)
    assert found["torque"].item() == pytest.approx(-FRICTION * LOAD * RADIUS, rel=0.01)
    with pytest.raises(sandlot.InputError, match=r"hub must be \[x, y, z\]"):
        sandlot.wheel(path, "wheel", RADIUS, hub=[0, 0])


def test_a_wheel_driven_about_another_point_is_doubted(cpu):
    job = changed(on_soil({}), {"bodies.wheel": DRAWN | {"drive": [{"spin": [0, -180, 0]}]}}, duration=0.2)
    with pytest.warns(UserWarning, match="does not show where its axle is"):
        sandlot.wheel_histories(cpu.run(job, codes=(0, 1)).path, "wheel", RADIUS)


def test_a_torque_from_afar_needs_close_samples(cpu):
    with pytest.warns(UserWarning, match="shorten sample_period"):
        found = sandlot.wheel(cpu.run(changed(RIG, ANCHORED, sample_period=0.1)).path, "wheel", RADIUS, 0.1)
    assert found["torque"].item() == pytest.approx(FRICTION * LOAD * RADIUS, rel=0.01)


def test_a_scene_with_y_up_is_doubted(cpu):
    wheel = BALL | {"position": [0, RADIUS, 0], "mass": 1, "spin": [0, 0, -180]}
    bodies = {"ground": {"shape": "plane", "rotation": [-90, 0, 0]}, "wheel": wheel}
    path = cpu.run(changed(RIG, bodies=bodies, gravity=[0, -GRAVITY, 0])).path
    with pytest.warns(UserWarning, match="gravity is over 60 degrees from -z"):
        assert "with z up" in sandlot.wheel(path, "wheel", RADIUS)["verdict"].item()
