"""Ball and fixed joints; a joint's start, friction, force and mimic; torques, tensors, `ignores` and work."""

import math

import numpy as np
import pytest
from harness import GRAVITY, SMALL, SUNK, changed
from mechanisms import MECHANISMS
from processes import assert_same_file, resume, stop_midway
from scenes import CUBE, GROUND, alone


def slider(y=0, mass=2, **joint):
    return {"mass": mass, "position": [0, y, 0], "joint": {"type": "slide", "axis": [0, 0, 1], **joint}}


def test_a_ball_joint_swings_in_a_cone(sandlot):
    tilt, arm = math.radians(30), 0.2
    rate = math.sqrt(GRAVITY / (arm * math.cos(tilt)))
    bob = {
        "shape": "sphere",
        "radius": 0.001,
        "mass": 1,
        "position": [arm * math.sin(tilt), 0, -arm * math.cos(tilt)],
    }
    bob |= {"spin": [0, 0, math.degrees(rate)], "joint": {"type": "ball", "anchor": [0, 0, 0]}}
    results = sandlot.run(alone(1, 0.1, bob=bob))
    angle = rate * results["time"]
    circle = (
        arm
        * np.c_[math.sin(tilt) * np.cos(angle), math.sin(tilt) * np.sin(angle), 0 * angle - math.cos(tilt)]
    )
    assert results["bodies/bob/position"][0] == pytest.approx(circle, abs=1e-4)
    assert results["bodies/bob/joint_position"][0, 1] == pytest.approx(math.degrees(angle[1]), rel=1e-3)


def test_fixed_joints_make_one_body(sandlot):
    half = {"shape": "box", "size": [0.04, 0.02, 0.03], "density": 1000}
    spin = {"spin": [300, 500, 200]}
    job = alone(
        0.5,
        whole=half | spin | {"size": [0.08, 0.02, 0.03], "position": [0, 1, 0]},
        hub={"joint": {"type": "free"}} | spin,
        left=half | {"position": [-0.02, 0, 0], "joint": {"type": "fixed", "parent": "hub"}},
        right=half
        | {
            "position": [0.019, 0, 0],
            "centre_of_mass": [0.001, 0, 0],
            "joint": {"type": "fixed", "parent": "hub"},
        },
        rail={"shape": "sphere", "radius": 0.01, "position": [1, 0, 0], "drive": [{"velocity": [0, 0, 1]}]},
        rider=half | {"position": [1.1, 0, 0], "joint": {"type": "fixed", "parent": "rail"}},
    )
    results = sandlot.run(job)
    assert results["bodies/left/orientation"] == pytest.approx(results["bodies/whole/orientation"], abs=2e-3)
    assert not results["contacts/left/right/load"].any()
    assert results["bodies/rider/position"][0, -1] == pytest.approx([1.1, 0, 0.5])
    assert results["bodies/rail/work"][0, -1] == pytest.approx(0.024 * GRAVITY * 0.5, rel=1e-3)


@pytest.mark.parametrize("more", [{}, {"flap": slider(y=1, parent="tool")}], ids=["alone", "in_a_mechanism"])
def test_a_link_that_is_driven_into_the_ground_fails_the_world(sandlot, more):
    rail = {"shape": "sphere", "radius": 0.01, "position": [0, 0, 0.1], "drive": [{"velocity": [0, 0, -0.1]}]}
    tool = CUBE | {"position": [0, 0, 0.03], "joint": {"type": "fixed", "parent": "rail"}}
    post = CUBE | {"position": [1, 0, 0], "joint": {"type": "fixed"}}  # it stands in the ground, and may
    job = alone(ground=GROUND, rail=rail, tool=tool, post=post, **more)
    results = sandlot.run(job, codes=(1,))
    assert results["worlds/status"][0] == SUNK
    assert results["worlds/failure_time"][0] == pytest.approx(0.11, abs=0.002)
    sandlot.run(changed(job, {"bodies.tool.ignores": ["ground"]})).assert_clean()
    sandlot.run(changed(job, {"bodies.rail.drive.0.until": 0.1})).assert_clean()


def test_a_start_moves_a_link_and_all_on_it(sandlot):
    hinge = {"type": "hinge", "axis": [0, 0, 1], "anchor": [0, 0, 0], "start": 90, "limits": [80, 100]}
    slide = {"type": "slide", "axis": [1, 0, 0], "parent": "arm", "start": 0.5}
    results = sandlot.run(
        alone(
            arm=CUBE | {"position": [1, 0, 0], "joint": hinge},
            tip=CUBE | {"position": [2, 0, 0], "joint": slide},
        )
    )
    assert results["bodies/arm/joint_position"] == pytest.approx(90)
    assert results["bodies/tip/position"][0, [0, -1]] == pytest.approx(np.array([[0, 2.5, 0]] * 2), abs=1e-7)


@pytest.mark.parametrize("velocity", [[0.1, 0, 0], [0.1, 0.001, 0], [0.1, 0.2, 0]])
def test_a_link_starts_at_its_velocity_with_or_without_what_carries_it(cpu, velocity):
    table = {"shape": "sphere", "radius": 0.01, "drive": [{"spin": [0, 0, math.degrees(1)]}]}
    link = CUBE | {"position": [0.2, 0, 0], "centre_of_mass": [0, 0.05, 0], "velocity": velocity}
    link["joint"] = {"type": "slide", "axis": [1, 0, 0], "parent": "table"}
    results = cpu.run(alone(0.001, 0.001, table=table, link=link))
    assert results["bodies/link/velocity"][0, -1] == pytest.approx([0.1, 0.2, 0], abs=1e-3)


def test_a_joints_friction_force_and_mimic(sandlot):
    (sandlot.folder / "twist.csv").write_text("time [s],force [N mm]\n0,20\n")
    wheel = {"mass": 1, "inertia": [1, 1, 0.01], "joint": {"type": "hinge", "axis": [0, 0, 1]}}
    results = sandlot.run(
        alone(
            1,
            held=slider(friction=20),
            slipping=slider(friction=10),
            pushed=slider(force=30),
            heavy=slider(mass=3),
            light=slider(mass=1, mimic={"joint": "heavy", "ratio": -1, "offset": 0.25}),
            twisted=changed(wheel, {"joint.force": "twist.csv"}),
            rack=slider(motor={"speed": 0.1}),
            pinion=changed(wheel, {"joint.mimic": {"joint": "rack", "ratio": 900}}),
        )
    )
    names = ["held", "slipping", "pushed", "heavy", "light", "twisted", "pinion"]
    ends = [results[f"bodies/{name}/joint_position"][0, -1] for name in names]
    truths = [0, (5 - GRAVITY) / 2, (15 - GRAVITY) / 2, -GRAVITY / 4, 0.25 + GRAVITY / 4, math.degrees(1), 90]
    assert ends == pytest.approx(truths, rel=5e-4, abs=1e-8)
    assert results["bodies/pushed/joint_force"][0, -1] == pytest.approx(30)
    assert results["bodies/pushed/work"][0, -1] == pytest.approx(30 * ends[2], rel=1e-3)
    kinetic = 2 * 0.1**2 / 2 + 0.01 * (math.pi / 2) ** 2 / 2
    assert results["bodies/rack/work"][0, -1] == pytest.approx(2 * GRAVITY * 0.1 + kinetic, rel=1e-3)


def test_a_torque_turns_a_body_by_its_whole_tensor(sandlot):
    tensor = np.array([[3, -0.5, 0.2], [-0.5, 4, 0.7], [0.2, 0.7, 5]])
    forms = [
        {"bodies.box.inertia": tensor.tolist()},
        {"bodies.box.inertia": [3, 4, 5, -0.5, 0.2, 0.7]},
        {"bodies.box.inertia": [3, 4, 5], "bodies.box.inertia_products": [-0.5, 0.2, 0.7]},
    ]
    box = CUBE | {"torque": [0.01, [[0, 0], [0.2, 0.04]], 0]}
    spins = [sandlot.run(changed(alone(box=box), form))["bodies/box/spin"][0, -1] for form in forms]
    assert np.radians(spins[0]) == pytest.approx(np.linalg.solve(tensor, [0.002, 0.004, 0]), rel=0.003)
    assert (spins[0] == spins[1]).all() and (spins[0] == spins[2]).all()


@pytest.mark.parametrize("inertia", [[1e9, 2, 2], [1e9, 2, 2, 0.1, 0, 0], [5, 2, 2]])
def test_a_large_moment_holds_a_rotation_back(cpu, inertia):
    results = cpu.run(alone(box=CUBE | {"inertia": inertia, "torque": [0.01, 0, 0.01]}))
    spin = np.radians(results["bodies/box/spin"][0, -1])
    assert spin == pytest.approx([0.002 / inertia[0], 0, 0.001], abs=3e-6)


def test_a_body_passes_through_those_that_it_ignores(sandlot):
    shelf = GROUND | {"position": [0, 0, 0.01], "ignores": ["box"]}
    results = sandlot.run(alone(ground=GROUND, shelf=shelf, box=CUBE))
    assert not results["contacts/box/shelf/load"].any()
    assert results["bodies/box/contact_force"][0, -1] == pytest.approx([0, 0, 0.1 * GRAVITY], abs=1e-6)


def test_a_drives_work_is_that_against_bodies_and_grains(sandlot):
    pusher = {"shape": "box", "size": [0.02, 0.1, 0.02], "position": [-0.03, 0, 0.011], "friction": 0}
    pusher["drive"] = [{"until": 0.105, "velocity": [0.1, 0, 0]}, {"velocity": [-0.1, 0, 0]}]
    results = sandlot.run(alone(ground=GROUND, box=CUBE | {"velocity": [0.1, 0, 0]}, pusher=pusher))
    assert results["bodies/pusher/work"][0, -1] == pytest.approx(0.5 * 0.1 * GRAVITY * 0.0105, rel=0.005)
    assert not results["bodies/ground/work"].any()
    results = sandlot.run(SMALL)
    draft = -results["contacts/blade/bed/force"][0, :, 0]
    assert draft[-1] > 0
    assert results["bodies/blade/work"][0] == pytest.approx(np.cumsum(draft) * 0.3 * 0.01, rel=1e-6)


def test_a_region_may_be_placed_in_its_bodys_frame(sandlot):
    marker = {"shape": "sphere", "radius": 0.001, "position": [0.01, 0.1, 0], "rotation": [0, 0, 90]}
    region = {
        "shape": "box",
        "size": [0.1, 0.02, 0.1],
        "position": [-0.1, 0, 0],
        "body": "marker",
        "frame": "body",
    }
    results = sandlot.run(changed(SMALL, {"bodies.marker": marker, "regions.half": region}, duration=0.01))
    assert results["regions/half/bed/mass"][0, 0] == pytest.approx(results["fills/bed/mass"][0, 0] / 2)


def test_an_open_box_as_a_region_counts_what_it_holds(cpu):
    tray = {"shape": "open_box", "size": [0.02, 0.015, 0.005], "wall": 0.005, "position": [0, 0, 0.0025]}
    regions = {"tray": tray, "part": {"shape": "parts", "parts": [tray]}}
    results = cpu.run(changed(SMALL, regions=regions, duration=0.01))
    for name in regions:
        assert results[f"regions/{name}/bed/mass"][0, 0] == pytest.approx(
            0.15 * results["fills/bed/mass"][0, 0]
        )


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"bodies.a.ignores": ["bb"]}, "bodies.a.ignores.0: no body is named 'bb'; did you mean 'b'?"),
        ({"bodies.a.ignores": "b"}, "bodies.a.ignores: expected a list"),
        (
            {"bodies.a.joint.start": 2, "bodies.a.joint.limits": [0, 1]},
            "a joint starts at 2, which must lie between",
        ),
        ({"bodies.a.joint.mimic.joint": "b", "bodies.b.joint.mimic.joint": "a"}, "the mimics form a loop"),
        ({"bodies.a.joint.mimic.joint": "c"}, "'c' is not on a slide or a hinge"),
        ({"bodies.a.joint.mimic.joint": "b", "bodies.a.joint.start": 1}, "its mimic starts it at 0"),
        ({"bodies.a.joint.type": "ball"}, "type 'ball' takes no 'axis'"),
        ({"bodies.a.velocity": [1, 0, 1]}, "bodies.a.velocity: its joint allows it only along [0, 0, 1]"),
        (
            {"bodies.c.joint": {"type": "hinge", "axis": [0, 3, 4]}, "bodies.c.spin": [0, 90, 0]},
            "bodies.c.spin: its joint allows it only along [0, 0.6, 0.8]",
        ),
        ({"bodies.c.inertia": [1, 1, 1, 2, 0, 0]}, "no body has this inertia"),
        ({"bodies.c.inertia": [1, 1, 1, 0.8, 0, 0]}, "c.inertia: no body has this inertia: one principal"),
        ({"bodies.c.inertia_products": [2e-5, 0, 0]}, "is over the sum of the other two"),
        ({"bodies.c.inertia": [[1, 0.1, 0], [0, 1, 0], [0, 0, 1]]}, "the tensor must be symmetric"),
        ({"bodies.c.mass": None, "bodies.c.torque": [0, 0, 1]}, "only a free body or a link takes it"),
        ({"regions.r": {"shape": "sphere", "radius": 1, "frame": "body"}}, "it rides on no body"),
    ],
)
def test_bad_keys_are_refused(cpu, changes, message):
    assert message in cpu.refusal(changed(alone(a=slider(), b=slider(), c=CUBE), changes))


@pytest.mark.parametrize("name", MECHANISMS)
def test_a_world_is_the_same_in_a_sweep_in_a_replay_and_far_away(sandlot, name):
    job = MECHANISMS[name]
    single = sandlot.run(job, backend="cpu")
    cases = [{"gravity": 3}, {}, {"offset": [0.75, 0, 655.36]}]
    swept = sandlot.run(changed(job, sweep={"cases": cases}), threads=2)
    assert swept.world(1) == single.world(0)
    assert swept["worlds/digest"][0] != swept["worlds/digest"][1] == swept["worlds/digest"][2]
    assert sandlot.call("replay", swept.path, "--world", 1, "--backend", sandlot.backend).returncode == 0


@pytest.mark.parametrize(
    "name, duration", [("joints", 0.6), ("flail", 0.6), ("meshes", 0.6), ("rover", 0.05)]
)
def test_a_world_is_the_same_after_a_resume(sandlot, name, duration):
    job = changed(MECHANISMS[name], duration=duration)
    unbroken = sandlot.run(job)
    stop_midway(sandlot)
    resume(sandlot)
    assert_same_file(sandlot.folder / "job.h5", unbroken)
