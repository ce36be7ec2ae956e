"""What moves a body: joints, servos, motors, forces and drive tables."""

import math

import numpy as np
import pytest
from harness import GRAVITY, changed, turned
from scenes import CUBE, alone


def test_a_double_pendulum_keeps_its_energy(sandlot):
    rod = {"shape": "box", "size": [0.1, 0.01, 0.01], "mass": 0.1}
    upper = rod | {
        "position": [0.05, 0, 0],
        "joint": {"type": "hinge", "axis": [0, 1, 0], "anchor": [0, 0, 0]},
    }
    lower = rod | {
        "position": [0.15, 0, 0],
        "joint": {"type": "hinge", "axis": [0, 1, 1], "anchor": [0.1, 0, 0], "parent": "upper"},
    }
    results = sandlot.run(changed(alone(0.6, upper=upper, lower=lower), step=2e-5))
    energy = 0
    for name in ("upper", "lower"):
        position, velocity, spin, turn = (
            results[f"bodies/{name}/{field}"][0] for field in ("position", "velocity", "spin", "orientation")
        )
        own = turned(turn, np.radians(spin), -1)
        energy += (
            0.1 * (GRAVITY * position[:, 2] + (velocity**2).sum(1) / 2)
            + own**2 @ results[f"bodies/{name}/inertia"][0] / 2
        )
    assert results["bodies/lower/position"][0, :, 2].min() < -0.1
    assert np.abs(energy).max() < 0.003 * 0.2 * GRAVITY * 0.1


def slider(**joint):
    return {"mass": 2, "joint": {"type": "slide", "axis": [0, 0, 1], **joint}}


def test_servos_motors_limits_and_damping(sandlot):
    arm = {"shape": "box", "size": [0.2, 0.01, 0.01], "mass": 1, "position": [0.1, 5, 0]}
    hinge = {"type": "hinge", "axis": [0, 1, 0], "anchor": [0, 5, 0]}
    results = sandlot.run(
        alone(
            1,
            held=slider(servo={"target": [[0, 0], [0.2, 0.05]], "stiffness": 1e4, "damping": 300}),
            rigid=slider(servo={"target": 0.01, "stiffness": 1e12, "max_force": 100, "damping": 1e11}),
            weak=slider(motor={"speed": 1, "max_force": 10}),
            lifted=slider(motor={"speed": [[0, 0], [0.5, 0.1]]}),
            stopped=slider(limits=[-0.1, 0]),
            damped=slider(damping=100),
            arm=arm | {"joint": hinge | {"servo": {"target": 0, "stiffness": 50, "damping": 1}}},
            elbow=arm | {"position": [0.1, 6, 0], "joint": hinge | {"limits": [-10, 30]}},
        )
    )

    def last(name, field):
        return results[f"bodies/{name}/{field}"][0, -1]

    assert last("held", "joint_position") == pytest.approx(0.05 - 2 * GRAVITY / 1e4)
    assert last("rigid", "joint_position") == pytest.approx(0.01, rel=1e-3)
    assert last("weak", "velocity")[2] == pytest.approx(5 - GRAVITY, rel=1e-3)
    assert last("lifted", "joint_position") == pytest.approx(0.075, rel=1e-3)
    assert last("stopped", "joint_position") == pytest.approx(-0.1)
    assert last("damped", "velocity")[2] == pytest.approx(-2 * GRAVITY / 100)
    forces = [last(name, "joint_force") for name in ("held", "weak", "lifted", "stopped")]
    assert forces == pytest.approx([2 * GRAVITY, 10, 2 * GRAVITY, 0])
    assert last("arm", "joint_force") == pytest.approx(-0.1 * GRAVITY, rel=1e-3)
    assert last("arm", "joint_position") == pytest.approx(math.degrees(0.1 * GRAVITY / 50), rel=1e-3)
    assert last("elbow", "joint_position") == pytest.approx(30)


def test_a_tree_on_a_free_base_keeps_its_momentum(sandlot):
    def arm(side):
        joint = {
            "type": "hinge",
            "axis": [0, side, 1],
            "anchor": [0.03 * side, 0, 0],
            "parent": "base",
            "motor": {"speed": 60},
        }
        return {
            "shape": "box",
            "size": [0.05, 0.01, 0.01],
            "position": [0.06 * side, 0, 0],
            "mass": 0.05,
            "joint": joint,
        }

    results = sandlot.run(
        changed(alone(0.5, left=arm(-1), base=CUBE | {"position": [0, 0, 0]}, right=arm(1)), gravity=0)
    )
    centre = sum(
        results[f"bodies/{name}/mass"][0] * results[f"bodies/{name}/position"][0]
        for name in ("left", "base", "right")
    )
    assert np.abs(centre / 0.2).max() < 1e-5
    assert results["bodies/base/spin"][0, -1, 2] < -10


def test_a_force_is_a_number_a_list_or_a_file(sandlot):
    (sandlot.folder / "push.csv").write_text("time,force\n0,0\n0.1,0.4\n")
    body = CUBE | {"force": [0.1, [[0.1, 0], [0.1, 0.2]], "push.csv"]}
    sweep = {"product": {"bodies.box.force.0": [0.1, 0.3]}}
    results = sandlot.run(changed(alone(box=body), gravity=0, sweep=sweep))
    assert results["bodies/box/velocity"][:, -1] == pytest.approx(
        np.array([[0.2, 0.2, 0.6], [0.6, 0.2, 0.6]]), rel=0.003
    )
    assert list(results["parameters/bodies.box.force.0"]) == [0.1, 0.3]


def test_a_drive_table_joins_its_poses_by_lines_and_shortest_arcs(sandlot):
    half = math.sqrt(0.5)
    rows = f"time,x,y,z,qw,qx,qy,qz\n0.05,1,0,0,1,0,0,0\n0.15,1,0.2,0,{-half},0,0,{-half}\n"
    (sandlot.folder / "path.csv").write_text(rows)
    tool = {"shape": "sphere", "radius": 0.1, "drive": {"table": "path.csv"}}
    results = sandlot.run(changed(alone(0.2, 0.05, tool=tool), offset=[0, 0, 2]))
    assert results["bodies/tool/position"][0] == pytest.approx(
        np.array([[1, y, 2] for y in (0, 0, 0.1, 0.2, 0.2)]), abs=1e-7
    )
    assert results["bodies/tool/spin"][0, :, 2] == pytest.approx([0, 0, 900, 900, 0])
    assert results["bodies/tool/orientation"][0, 2] == pytest.approx(
        [math.cos(math.pi / 8), 0, 0, math.sin(math.pi / 8)]
    )


def test_a_driven_floor_carries_a_box_until_it_goes(sandlot):
    floor = {
        "shape": "box",
        "size": [1, 1, 0.02],
        "position": [0, 0, -0.01],
        "until": 0.1,
        "drive": [{"velocity": [0.1, 0, 0]}],
    }
    results = sandlot.run(alone(floor=floor, box=CUBE | {"support": "floor"}))
    assert results["bodies/box/slide"][0, -1] == pytest.approx(0.1**2 / (2 * 0.5 * GRAVITY), rel=0.02)
    assert results["bodies/box/velocity"][0, -1] == pytest.approx([0.1, 0, -0.1 * GRAVITY], abs=3e-3)


def test_a_drive_whose_speed_jumps_does_the_work_that_its_link_gains(sandlot):
    legs = [{"until": 0.02}, {"until": 0.06, "velocity": [1, 0, 0]}]
    base = {"shape": "sphere", "radius": 0.05, "drive": legs}
    load = {"shape": "sphere", "radius": 0.05, "position": [0, 0.3, 0], "mass": 2}
    job = alone(0.08, 0.04, base=base, load=load | {"joint": {"type": "fixed", "parent": "base"}})
    results = sandlot.run(changed(job, gravity=0))
    assert results["bodies/base/work"][0] == pytest.approx([0, 1, 0], abs=1e-6)


def test_a_link_moves_with_its_drive_in_the_last_sample_too(sandlot):
    base = {"shape": "sphere", "radius": 0.05, "drive": [{"velocity": [1, 0, 0]}]}
    load = CUBE | {"position": [0, 0.3, 0], "joint": {"type": "slide", "axis": [0, 0, 1], "parent": "base"}}
    results = sandlot.run(alone(0.08, 0.04, base=base, load=load))
    assert results["bodies/load/velocity"][0, :, 0] == pytest.approx([1, 1, 1])


@pytest.mark.parametrize("start", [0.05, 0.05007, 0.05017])
def test_a_pulse_that_is_shorter_than_a_step_keeps_its_impulse(sandlot, start):
    pulse = [[start, 0], [start, 1000], [start + 5e-5, 1000], [start + 5e-5, 0]]
    ball = {"shape": "sphere", "radius": 0.05, "mass": 1}
    slide = {"type": "slide", "axis": [1, 0, 0]}
    bodies = {
        "free": ball | {"force": [pulse, 0, 0]},
        "pushed": ball | {"position": [0, 1, 0], "joint": slide | {"force": pulse}},
        "driven": ball
        | {"position": [0, 2, 0], "joint": slide | {"motor": {"speed": [[t, v / 1000] for t, v in pulse]}}},
    }
    results = sandlot.run({"duration": 0.1, "sample_period": 0.05, "gravity": 0, "bodies": bodies})
    speeds = [results[f"bodies/{name}/velocity"][0, -1, 0] for name in ("free", "pushed")]
    assert speeds == pytest.approx([0.05, 0.05], rel=1e-6)
    assert results["bodies/driven/position"][0, -1, 0] == pytest.approx(5e-5, rel=1e-3)
