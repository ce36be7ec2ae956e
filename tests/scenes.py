"""Small scenes that between them take every path of the kernels, and a seeded generator of more."""

import random

import numpy as np
import yaml
from harness import GRAVITY, ROOT, RUBBER, SMALL, changed, example

GROUND = {"shape": "plane"}
CUBE = {"shape": "box", "size": [0.04, 0.04, 0.04], "position": [0, 0, 0.02], "mass": 0.1}
SHAPES = [
    {"shape": "box", "size": [0.012, 0.008, 0.01]},
    {"shape": "sphere", "radius": 0.006},
    {"shape": "cylinder", "radius": 0.005, "length": 0.012},
    {"shape": "capsule", "radius": 0.004, "length": 0.006},
    {"shape": "cone", "radius": 0.007, "length": 0.012},
    {"shape": "open_box", "size": [0.008, 0.008, 0.006], "wall": 0.002},
    {
        "shape": "parts",
        "parts": [
            {"shape": "sphere", "radius": 0.004, "position": [0.003, 0, 0]},
            {"shape": "box", "size": [0.012, 0.003, 0.008], "rotation": [0, 20, 30]},
        ],
    },
]

SCENES = {
    "blade": SMALL,
    "lifted_box": example(
        "lifted_box",
        {
            "fills.sand.size": [0.02, 0.02, 0.01],
            "fills.sand.position": [0, 0, 0.015],
            "bodies.box.size": [0.025, 0.025, 0.02],
            "bodies.box.floor": 0.00125,
        },
        duration=0.08,
    ),
    "sliding_block": example("sliding_block", {"fills.block.size": [0.02, 0.02, 0.01]}, duration=0.05),
    "plate": example(
        "plate_on_dough",
        {
            "fills.block.size": [0.03, 0.03, 0.015],
            "fills.block.position.2": 0.0075,
            "bodies.plate.position.2": 0.0225,
            "vars.width": 0.015,
        },
        duration=0.02,
    ),
    "box": example(
        "box_on_sand",
        {
            "fills.slab.size": [0.05, 0.05, 0.01],
            "fills.slab.position.2": 0.005,
            "bodies.box": {
                "shape": "box",
                "size": [0.02, 0.02, 0.01],
                "position": [0, 0, 0.015],
                "mass": 0.03,
            },
        },
        settle=0.02,
        duration=0.03,
    ),
    "gantry": example(
        "gantry",
        {
            "fills.bed.size": [0.06, 0.04, 0.015],
            "fills.bed.position.2": 0.0075,
            "bodies.finger.position": [-0.015, 0, 0.042],
            "bodies.finger.joint.servo.target": [[0, 0], [0.03, -0.013]],
            "bodies.bridge.joint.servo.target": [[0.02, 0], [0.2, 0.02]],
        },
        duration=0.04,
    ),
    "pouring": example(
        "pouring",
        {
            "fills.sand.size": [0.016] * 3,
            "fills.sand.position.2": 0.078,
            "bodies.cup.size": [0.016] * 3,
            "bodies.cup.drive.0.spin.1": 3000,
            "frames": None,
        },
        duration=0.06,
    ),
    "scoop": example(
        "scoop",
        {
            "fills.bank.size": [0.02, 0.05, 0.01],
            "fills.bank.position": [-0.056, 0, 0.005],
            "bodies.bucket.drive.0.velocity.0": 0.4,
        },
        duration=0.04,
    ),
    "penetrometer": example(
        "penetrometer",
        {
            "fills.soil.size": [0.016] * 3,
            "fills.soil.position.2": 0.008,
            "bodies.cone.position.2": "=0.016 + height/2",
            "bodies.cone.drive.0.velocity.2": -0.4,
        },
        settle=0.005,
        duration=0.02,
    ),
    "wheel": example(
        "wheel",
        {
            "fills.bed.size": [0.04, 0.04, 0.01],
            "fills.bed.position": [-0.03, 0, 0.005],
            "bodies.wheel.position.2": "=0.01 + tip",
            "vars.spin": 720,
        },
        settle=0,
        duration=0.03,
    ),
    "mesh": changed(
        SMALL,
        {
            "bodies.blade": {
                "shape": "mesh",
                "file": str(ROOT / "tests/fixtures/wedge.obj"),
                "position": [-0.01, 0, 0.012],
                "velocity": [0.5, 0, -0.5],
                "mass": 0.05,
            }
        },
    ),
}
# Its far end falls asleep, as its modulus follows the blade's load.
SCENES["drowsy"] = changed(
    SMALL,
    {
        "grid.sleep": True,
        "grid.grains_per_voxel": 4,
        "fills.bed.size": [0.2, 0.015, 0.005],
    }
    | {"fills.bed.position": [0.08, 0, 0.0025], "bodies.blade.size.1": 0.01, "bodies.blade.position.2": 0.011}
    | {"materials.sand.modulus_cap": 1000, "materials.sand.youngs_modulus": 4e6},
    duration=0.12,
    sample_period=0.03,
)

FOLDS = changed(yaml.safe_load((ROOT / "tests/fixtures/sanitize_folds.yaml").read_text()), sweep=None)

CLOTH_SCENES = {
    "cloth_folds": changed(FOLDS, duration=0.04),
    "cloth_slope": example("cloth_slope", duration=0.04),
    "cloth_pad": example("cloth_pad", {"cloth_solver.contact": "penalty"}, duration=0.04),
    "cloth_heap": changed(
        yaml.safe_load((ROOT / "tests/fixtures/sanitize_cloth.yaml").read_text()),
        {"sweep": None, "frames": None, "bodies.wedge.file": str(ROOT / "tests/fixtures/wedge.obj")},
    ),
    "cloth_sand": example(
        "barrier",
        {"fills.flow.size": [0.01, 0.02, 0.01], "fills.flow.position": [-0.008, 0, 0.005], "frames": None}
        | {"materials.sand.youngs_modulus": 2e5},
        duration=0.02,
    ),
    "cloth_large": example(
        "drape",
        {"cloths.sheet.vertices": [18, 17], "cloths.sheet.position.2": 0.082, "frames": None},
        duration=0.06,
    ),
}


COLLAPSE = changed(
    SMALL,
    {"bodies.blade": None, "materials.sand.youngs_modulus": 2.5e5},
    fills={
        "bed": {
            "material": "sand",
            "shape": "cylinder",
            "radius": 0.015,
            "length": 0.03,
            "position": [0, 0, 0.015],
        }
    },
)


def shaken_bed(folder, depth, axis, acceleration):
    """Sand in a box that shakes at 20 Hz for 1.5 s, by so many g. Its table goes in the folder."""
    time, rate = np.arange(0, 1.5001, 0.0025), 2 * np.pi * 20
    path = np.outer(acceleration * GRAVITY / rate**2 * (1 - np.cos(rate * time)), np.eye(3)[axis])
    np.savetxt(folder / "shake.csv", np.c_[time, path], delimiter=",", header="time,x,y,z", comments="")
    box = {"shape": "open_box", "size": [0.03, 0.03, 0.08], "wall": 0.002, "drive": {"table": "shake.csv"}}
    changes = {
        "materials.sand.youngs_modulus": 2.5e5,
        "fills.bed.size": [0.03, 0.03, depth],
        "fills.bed.position.2": depth / 2,
    }
    return changed(SMALL, changes, bodies={"box": box}, duration=1.7, sample_period=0.1)


def alone(duration=0.2, sample_period=0.01, **bodies):
    """A job of bodies alone."""
    return {"duration": duration, "sample_period": sample_period, "bodies": bodies}


def random_cloth_scene(seed):
    rng = random.Random(seed)

    def vector(most):
        return [round(rng.uniform(-most, most), 4) for _ in range(3)]

    def sheet(height):
        return {
            "preset": rng.choice(["cotton", "wool", "denim", "silk"]),
            "vertices": [rng.randint(3, 8), rng.randint(3, 8)],
            "spacing": rng.choice([0.005, 0.008]),
            "radius": rng.choice([0.0003, 0.001]),
            "position": [*vector(0.005)[:2], height],
            "rotation": [*vector(5)[:2], rng.randint(0, 90)],
            "velocity": [*vector(0.2)[:2], -0.3],
            "friction": round(rng.random(), 2),
            "damping": rng.choice([0, 0.001]),
        }

    def body(height):
        place = {"position": [*vector(0.008)[:2], height], "rotation": vector(180)}
        return rng.choice(SHAPES) | place | {"friction": round(rng.random(), 2)}

    bodies = {
        "ground": {"shape": "plane"},
        "tool": body(0.012) | {"drive": [{"velocity": [*vector(0.1)[:2], 0], "spin": [0, 0, 300]}]},
        "pebble": body(0.06) | {"density": rng.choice([300, 3000]), "velocity": [0, 0, -0.5]},
    }
    cloths = {"lower": sheet(0.03), "upper": sheet(0.041)}
    return {"duration": 0.1, "sample_period": 0.02, "cloths": cloths, "bodies": bodies}


def random_scene(seed):
    rng = random.Random(seed)

    def vector(most):
        return [round(rng.uniform(-most, most), 4) for _ in range(3)]

    tool = rng.choice(SHAPES) | {
        "position": [*vector(0.01)[:2], 0.018],
        "rotation": vector(180),
        "friction": round(rng.random(), 2),
        "drive": [{"until": 0.0173, "velocity": [*vector(0.2)[:2], -0.4], "spin": vector(900)}, {}],
    }
    lump = rng.choice(SHAPES[:5]) | {
        "material": rng.choice(["sand", "rubber", "mud"]),
        "position": [rng.choice([-0.02, 0.02]), 0, 0.02],
        "rotation": vector(180),
        "velocity": vector(0.5),
    }
    changes = {
        "grid.voxel": rng.choice([0.004, 0.005, 0.006]),
        "slope": round(rng.uniform(-20, 20), 1),
        "materials.sand.friction_angle": round(rng.uniform(20, 45), 1),
        "materials.rubber": RUBBER,
        "materials.mud": {"preset": "mud"},
        "materials.sand.cohesion": rng.choice([0, 200]),
        "materials.sand.dilatancy_angle": rng.choice([0, 10]),
        "fills.bed.jitter": rng.choice([0, 0.5]),
        "bodies.pebble": rng.choice(SHAPES)
        | {
            "position": [0, 0.03, 0.015],
            "velocity": [0, -0.3, -0.3],
            "spin": vector(900),
            "density": rng.choice([300, 8000]),
        },
        "fills.lump": lump,
        "bodies.blade": tool,
    }
    return changed(SMALL, changes)
