"""Scenes of bodies, joints and robots."""

import numpy as np
from harness import JOBS, ROOT, changed, example
from scenes import CUBE, GROUND, alone

ROCKS = [
    {"shape": "box", "size": [0.04, 0.03, 0.02]},
    {"shape": "sphere", "radius": 0.02},
    {"shape": "cylinder", "radius": 0.018, "length": 0.035},
    {"shape": "capsule", "radius": 0.012, "length": 0.03},
    {"shape": "cone", "radius": 0.02, "length": 0.035},
]


def pile(count, seed, duration, friction=0.6):
    """Bodies of many shapes and densities fall into a tray."""
    rng = np.random.default_rng(seed)
    tray = {"shape": "open_box", "size": [0.124, 0.124, 1], "wall": 0.01, "friction": friction}
    rocks = {
        f"rock{n}": ROCKS[rng.integers(len(ROCKS))]
        | {
            "position": [0.06 * (n % 2 - 0.5), 0.06 * (n // 2 % 2 - 0.5), 0.03 + 0.06 * (n // 4)],
            "rotation": rng.uniform(0, 180, 3).tolist(),
            "density": float(10 ** rng.uniform(2.5, 4)),
            "friction": friction,
        }
        for n in range(count)
    }
    return alone(duration, tray=tray, **rocks)


def field_mesh(heights, size):
    """A closed mesh of a square of terrain about the origin, with a flat bottom."""
    count = len(heights)
    x, y = np.meshgrid(*[np.linspace(-size / 2, size / 2, count)] * 2)
    first = (np.arange(count - 1)[:, None] * count + np.arange(count - 1)).reshape(-1, 1)
    side = np.arange(count - 1)
    rim = np.r_[side, count - 1 + count * side, count**2 - 1 - side, count * (count - 1 - side)]
    top = np.c_[x.ravel(), y.ravel(), heights.ravel()]
    under = count**2 + np.arange(len(rim))
    vertices = np.r_[top, top[rim] * [1, 1, 0] - [0, 0, 0.1], [[0, 0, -0.1]]]
    following, next_under = np.roll(rim, -1), np.roll(under, -1)
    faces = [first + np.array([0, 1, count + 1]), first + np.array([0, count + 1, count])]
    faces += [np.c_[rim, under, next_under], np.c_[rim, next_under, following]]
    return vertices, np.concatenate(
        [*faces, np.c_[under, np.full_like(under, len(vertices) - 1), next_under]]
    )


def with_robots(name, changes=None, **top):
    """An example job that finds its robots from any folder."""
    job = example(name, changes, **top)
    for robot in job["robots"].values():
        robot["file"] = str(JOBS / robot["file"])
    return job


def link(position, **joint):
    return {"shape": "box", "size": [0.03, 0.01, 0.01], "position": position, "mass": 0.02, "joint": joint}


def flail(duration, torque, **elbow):
    """Two heavy balls and a light link in weightless flight. The `torque` on its first hinge lasts 10 ms."""
    ball = {"shape": "sphere", "radius": 0.008, "mass": 1}
    hinge = {"type": "hinge", "axis": [0, 0, 1]}
    first = hinge | {"parent": "hub", "anchor": [0.01, 0, 0], "force": [[0.009, torque], [0.011, 0]]}
    second = hinge | {"parent": "arm", "anchor": [0.02, 0.005, 0]} | elbow
    bodies = {
        "hub": ball | {"velocity": [0.1, 0, 0]},
        "arm": {"position": [0.015, 0, 0], "mass": 0.002, "inertia": [1e-7] * 3, "joint": first},
        "head": ball | {"position": [0.04, 0.005, 0], "joint": second},
    }
    return alone(duration, duration / 10, **bodies) | {"gravity": 0}


WEDGE = {"shape": "mesh", "file": str(ROOT / "tests/fixtures/wedge.obj")}

# Between them, they take every path of the rigid solver.
MECHANISMS = {
    "pile": changed(
        pile(8, 3, 0.02), {f"bodies.rock{n}.velocity": [0, 0, -1.5 - n // 4 * 2] for n in range(8)}
    ),
    "joints": alone(
        0.02,
        ground=GROUND,
        cart={
            "shape": "sphere",
            "radius": 0.01,
            "position": [0, 0.2, 0.1],
            "drive": [{"velocity": [0.2, 0, 0], "spin": [0, 0, 200]}],
        },
        ball=link([0.03, 0.2, 0.1], type="ball", parent="cart", anchor=[0, 0.2, 0.1], damping=1e-5),
        welded=link([0.06, 0.2, 0.1], type="fixed", parent="ball"),
        leader=link(
            [0, 0.4, 0.012], type="slide", axis=[0, 0, 1], start=-0.005, motor={"speed": -0.3, "max_force": 2}
        ),
        follower=link(
            [0.1, 0.4, 0.1],
            type="hinge",
            axis=[0, 1, 0],
            friction=1e-4,
            limits=[-5.5, 9],
            mimic={"joint": "leader", "ratio": 1000},
        ),
        base=CUBE | {"torque": [0, 0, 0.02]},
        flap=link(
            [0.04, 0, 0.006],
            type="hinge",
            axis=[0, 1, 0],
            parent="base",
            servo={"target": 20, "stiffness": 1, "damping": 0.01},
        ),
    ),
    "flail": flail(0.02, 1, limits=[-90, 90]),
    "meshes": alone(
        0.02,
        ground=GROUND,
        lower=WEDGE | {"position": [0, 0, 0.012], "mass": 0.05, "velocity": [0, 0, -0.5]},
        upper=WEDGE
        | {"position": [0.002, 0, 0.04], "rotation": [10, 0, 70], "mass": 0.05, "velocity": [0, 0, -2]},
        **{f"box{n}": CUBE | {"position": [0.1, 0.05 * n, 0.02], "velocity": [0.2, 0, 0]} for n in range(5)},
    ),
    "rover": with_robots(
        "rover_slope",
        {
            "fills.bed.size": [0.048, 0.048, 0.012],
            "fills.bed.position": [0.045, 0.04, 0.006],
            "robots.rover.position.2": 0.042,
        },
        duration=0.004,
        sample_period=0.002,
    ),
    "gripper": with_robots(
        "gripper_lift", {"robots.gripper.joints.grip.start": 0.0038}, duration=0.02, sample_period=0.01
    ),
}
