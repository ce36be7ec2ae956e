"""Grains against tools: laws M3 to M5 and M7 to M9.

The CPU runs each scene small, and the GPU runs the example jobs whole.
"""

import numpy as np
import pytest
from harness import GRAVITY, JOBS, RUBBER, SMALL, VOXEL, changed, example, turned
from meshes import box_mesh, save_obj
from misses import assert_within
from scenes import SCENES, shaken_bed


@pytest.mark.parametrize("width", [0.06, 0.015])
def test_m3_dough_keeps_its_volume(sandlot, width):
    job = changed(SCENES["plate"], {"vars.width": width}, duration=0.15)
    results = sandlot.run(job)
    results.assert_clean()
    assert results["bodies/plate/sinkage"][0, -1] == pytest.approx(0.0075)
    assert results["fills/block/volume"][0, -1] == pytest.approx(0.03 * 0.03 * 0.015, rel=0.02)


@pytest.mark.gpu
def test_m3_whole_sweep(gpu):
    results = gpu.run(JOBS / "plate_on_dough.yaml")
    results.assert_clean()
    assert results["fills/block/count"][0, 0] == 6912
    assert results["fills/block/volume"][:, -1] == pytest.approx(0.06 * 0.06 * 0.03, rel=0.02)


def assert_at_rest(results, since):
    results.assert_clean()
    weight = results["bodies/box/mass"] * GRAVITY
    assert results["contacts/box/slab/force"][:, -1, 2] == pytest.approx(weight, rel=0.01)
    sinkage = results["bodies/box/sinkage"]
    assert_within(sinkage[:, -1] - sinkage[:, since], 0.01e-3)


def light_plate(height):
    return {"shape": "box", "size": [0.04, 0.04, 0.001], "mass": 0.001, "position": [0, 0, height]}


def test_m4_a_box_comes_to_rest(sandlot):
    assert_at_rest(sandlot.run(example("box_on_sand"), threads=2), 50)


def test_m4_a_dropped_plate_comes_to_rest(sandlot):
    plate = light_plate(0.02) | {"size": [0.025, 0.025, 0.001]}
    assert_at_rest(sandlot.run(changed(SCENES["box"], {"bodies.box": plate}, duration=0.6)), 30)


def test_a_box_of_four_voxels_on_a_slab_of_two_comes_to_rest(cpu):
    sweep = {"product": {"bodies.box.position.0": [0, 0.0011, 0.0023, 0.0037]}}
    assert_at_rest(cpu.run(changed(SCENES["box"], duration=0.6, sweep=sweep)), 30)


@pytest.mark.gpu
def test_m4_whole_sweep(gpu):
    assert_at_rest(gpu.run(JOBS / "box_on_sand.yaml"), 50)
    cases = [{}, {"bodies.box": light_plate(0.04)}]
    assert_at_rest(gpu.run(example("box_on_sand", settle=0, sweep={"cases": cases})), 50)


def assert_servos_balance(results):
    """Over the second half of the sweep, where the links' speed is steady."""
    results.assert_clean()
    late = slice(2 * len(results["time"]) // 3, None)
    contact = results["contacts/finger/bed/force"][:, late].mean(axis=1)
    joints = np.stack(
        [
            results[f"bodies/{link}/joint_force"][:, late].mean(axis=1)
            for link in ("bridge", "carriage", "finger")
        ],
        1,
    )
    weight = np.array([0, 0, -0.05 * GRAVITY])
    assert (np.linalg.norm(joints + contact + weight, axis=1) < 0.02 * np.linalg.norm(joints, axis=1)).all()
    assert joints[-1, 0] == pytest.approx(-contact[-1, 0], rel=0.02)
    assert joints[-1, 0] > 0.05


def test_m5_a_gantry_pushes_with_what_the_sand_resists(sandlot):
    assert_servos_balance(sandlot.run(changed(SCENES["gantry"], duration=0.2)))


@pytest.mark.gpu
def test_m5_whole_sweep(gpu):
    results = gpu.run(JOBS / "gantry.yaml")
    assert results["fills/bed/count"][0, 0] == 13824
    assert_servos_balance(results)


@pytest.mark.parametrize(
    "material", [RUBBER, {"preset": "dough"}, {"preset": "sand_silica_dry"}], ids=["rubber", "dough", "sand"]
)
@pytest.mark.parametrize("mass", [0.05, 0.001])
def test_m7_a_blow_keeps_both_momenta(sandlot, material, mass):
    blob = {"material": "blob", "shape": "sphere", "radius": 0.012}
    body = {
        "shape": "box",
        "size": [0.01, 0.012, 0.014],
        "position": [-0.02, 0.008, 0.003],
        "mass": mass,
        "velocity": [0.5, 0, 0],
    }
    results = sandlot.run(
        changed(
            SMALL,
            gravity=0,
            duration=0.05,
            materials={"blob": material},
            fills={"blob": blob},
            bodies={"bat": body},
        )
    )
    results.assert_clean()
    own = mass * results["bodies/bat/velocity"][0]
    given = results["fills/blob/momentum"][0]
    assert given[-1, 0] > 0.04 * own[0, 0]
    assert np.abs(own + given - own[0]).max() < 0.001 * own[0, 0]
    turn = results["bodies/bat/orientation"][0]
    spin = turned(
        turn, results["bodies/bat/inertia"][0] * turned(turn, np.radians(results["bodies/bat/spin"][0]), -1)
    )
    angular = spin + np.cross(results["bodies/bat/position"][0], own)
    angular += results["fills/blob/angular_momentum"][0] + np.cross(results["fills/blob/centroid"][0], given)
    assert np.abs(angular - angular[0]).max() < 0.01 * np.linalg.norm(angular[0])


def thin_plate(folder, name, shape, size):
    if shape == "box":
        return {"shape": "box", "size": size}
    save_obj(folder / f"{name}.obj", *box_mesh(size))
    return {"shape": "mesh", "file": f"{name}.obj"}


def assert_nothing_passes_the_wall(sandlot, turn, shapes, roof_height):
    along = np.array([np.cos(np.radians(turn)), np.sin(np.radians(turn)), 0])
    block = {"material": "rubber", "shape": "box", "size": [0.015, 0.02, 0.02], "rotation": [0, 0, turn]}
    block["bonded"] = True  # so that only the walls part the two
    fills = {
        "thrown": block | {"position": (-0.008125 * along).tolist(), "velocity": (0.2 * along).tolist()},
        "other": block | {"position": (0.008125 * along).tolist()},
    }
    sizes = {"wall": [0.00125, 0.06, 0.06], "roof": [0.06, 0.06, 0.00125]}
    bodies = {
        name: thin_plate(sandlot.folder, name, shape, sizes[name])
        | {"rotation": [0, 0, turn], "position": [0, 0, roof_height if name == "roof" else 0]}
        for name, shape in shapes.items()
    }
    corners = [[-0.1 - VOXEL * part] * 3 for part in (0, 0.2, 0.5, 0.9)]
    job = changed(SMALL, gravity=0, duration=0.1, materials={"rubber": RUBBER}, fills=fills, bodies=bodies)
    results = sandlot.run(changed(job, sweep={"product": {"grid.min": corners}}))
    results.assert_clean()
    assert_within(results["fills/other/slide"], 0.05e-3)
    assert (results["fills/thrown/momentum"][:, -1] @ along < 0).all()


@pytest.mark.parametrize(
    "turn, shapes",
    [
        (0, {"wall": "box"}),
        (30, {"wall": "box"}),
        (30, {"roof": "box", "wall": "mesh"}),
        (30, {"roof": "mesh", "wall": "box"}),
        (30, {"roof": "mesh", "wall": "mesh"}),
    ],
)
def test_m8_nothing_passes_a_thin_wall_through_the_grid(sandlot, turn, shapes):
    """The roof is a second wall near the same grains, which cuts none of their nodes off."""
    assert_nothing_passes_the_wall(sandlot, turn, shapes, roof_height=0.0175)


def test_nothing_passes_where_two_thin_walls_meet(cpu):
    assert_nothing_passes_the_wall(cpu, 30, {"roof": "box", "wall": "box"}, roof_height=0.0115)


def test_m8_a_cut_closes_behind_a_thin_blade(sandlot):
    bed = {"material": "sand", "shape": "box", "size": [0.05, 0.03, 0.02], "position": [0, 0, 0.01]}
    bodies = {
        "bin": {"shape": "open_box", "size": [0.05, 0.03, 0.03], "wall": 0.015},
        "blade": {
            "shape": "box",
            "size": [0.01, 0.00125, 0.04],
            "position": [-0.031, 0, 0.021],
            "drive": [{"velocity": [0.25, 0, 0]}],
        },
    }
    results = sandlot.run(
        changed(SMALL, fills={"bed": bed}, bodies=bodies, duration=0.3, frames={"period": 0.3})
    )
    points = results["frames/fills/bed/position"][0, -1] + results["worlds/origin"][0]
    assert results["worlds/status"][0] == 1
    deep = points[(np.abs(points[:, 0]) < 0.015) & (points[:, 2] < 0.015)]
    assert (np.abs(deep[:, 1]) < 0.0025).sum() == pytest.approx(12 * 2 * 6, rel=0.15)


def packing(results, fill, lower, upper, voxel=VOXEL):
    """The share of a box that grains fill in the last frame, from where they really are."""
    points = results[f"frames/fills/{fill}/position"][0, -1] + results["worlds/origin"][0]
    inside = np.clip((np.minimum(points - lower, upper - points)) / (voxel / 2) + 0.5, 0, 1)
    return inside.prod(axis=1).sum() * (voxel / 2) ** 3 / np.prod(np.subtract(upper, lower))


def test_m9_poured_sand_regains_its_volume(sandlot):
    changes = {
        "grid.voxel": VOXEL,
        "materials.sand.youngs_modulus": 2.5e5,
        "fills.sand.size": [0.03, 0.035, 0.05],
        "fills.sand.position": [-0.035, 0, 0.105],
        "bodies.cup.size": [0.03, 0.035, 0.05],
        "bodies.cup.position": [-0.035, 0, 0.08],
        "bodies.cup.drive": [{"until": 0.6, "spin": [0, 220, 0]}],
        "bodies.tray": {
            "shape": "open_box",
            "size": [0.06, 0.04, 0.04],
            "wall": 0.004,
            "position": [0.005, 0, 0],
        },
    }
    results = sandlot.run(example("pouring", changes, duration=1.2, frames={"period": 1.2}), threads=2)
    results.assert_clean()
    assert results["fills/sand/volume"][0, -1] == pytest.approx(0.03 * 0.035 * 0.05, rel=0.005)
    assert packing(results, "sand", [-0.025, -0.02, 0], [0.035, 0.02, 0.0125]) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("axis, acceleration", [(0, 3), (2, 2)])
def test_a_shaken_container_keeps_its_sand_s_volume(sandlot, axis, acceleration):
    results = sandlot.run(shaken_bed(sandlot.folder, 0.04, axis, acceleration))
    results.assert_clean()
    assert_within(results["fills/bed/centroid"][0, -1, 2] / 0.02 - 1, 0.04)
