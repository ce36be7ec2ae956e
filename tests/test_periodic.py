"""A periodic axis has no seam, at any period, for grains, solids and bodies."""

import math

import numpy as np
import pytest
from harness import GRAVITY, OK, RUBBER, SMALL, UNRESOLVED, VOXEL, block_value, changed
from libraries import needs_library
from meshes import box_mesh, save_obj

from sandlot import Batch, InputError

BALL = {"shape": "sphere", "radius": 0.004, "position": [0, 0, 0.03], "mass": 0.01}


def hinged(axis, **more):
    joint = {"type": "hinge", "axis": axis, "motor": {"speed": 30}} | more
    return {"shape": "plane", "mass": 1, "inertia": [1, 1, 1], "joint": joint}


def layer(length, width, depth=0.015, **top):
    """An endless layer, so many voxels long and wide."""
    size = [length * VOXEL, width * VOXEL, depth]
    changes = {"grid.periodic": ["x", "y"], "fills.bed.size": size, "fills.bed.position": [0, 0, depth / 2]}
    job = changed(
        SMALL, changes | {"materials.sand.youngs_modulus": 2.5e5}, bodies={"ground": {"shape": "plane"}}
    )
    return changed(job, **top)


@pytest.mark.parametrize("length, width", [(2, 2), (7, 3), (8, 9)])
def test_an_endless_layer_stands_without_walls_and_carries_no_trace_of_the_seam(sandlot, length, width):
    results = sandlot.run(layer(length, width, settle=0.05, frames={"period": 0.04}))
    results.assert_clean()
    weight = GRAVITY * 1600 * length * width * VOXEL**2 * 0.015
    assert results["contacts/ground/bed/force"][0, -1] == pytest.approx([0, 0, -weight], abs=0.005 * weight)
    points, pressures = (results[f"frames/fills/bed/{name}"][0, -1] for name in ("position", "pressure"))
    assert ((points[:, :2] >= 0) & (points[:, :2] <= [length * VOXEL, width * VOXEL])).all()
    for level in range(6):
        alike = pressures[
            np.floor(points[:, 2] / (VOXEL / 2) - points[:, 2].min() / (VOXEL / 2) + 0.5) == level
        ]
        assert len(alike) == 4 * length * width
        assert np.ptp(alike) < 0.002 * pressures.max()


def test_a_layer_slides_through_many_periods_as_a_block_does(sandlot):
    job = changed(layer(3, 2), {"bodies.ground.friction": 0.2}, slope=25, duration=0.3, sample_period=0.1)
    results = sandlot.run(job)
    results.assert_clean()
    assert results["fills/bed/slide"][0, -1] == pytest.approx(block_value(25, 0.2, 0.3), rel=0.01)
    assert results["fills/bed/slide"][0, -1] > 7 * 3 * VOXEL
    assert results["fills/bed/upper"][0, :, 0].max() <= 1.5 * VOXEL


@pytest.mark.parametrize("thickness", [0.005, 0.015], ids=["thin", "thick"])
def test_a_body_meets_the_same_bed_at_the_seam_and_periods_away(sandlot, thickness):
    blade = {
        "shape": "box",
        "size": [thickness, 0.015, 0.02],
        "position": ["=start", 0, 0.0175],
        "drive": [{"velocity": [0.3, 0, 0]}],
    }
    starts = [-0.015, 0.015, 0.015 + 40 * 0.055]  # the second crosses the seam
    job = changed(
        layer(11, 6), {"bodies.blade": blade, "vars.start": 0}, sweep={"product": {"vars.start": starts}}
    )
    results = sandlot.run(job)
    results.assert_clean()
    assert len(set(results["fills/bed/count"][:, 0])) == 1
    for name in ("force", "torque"):
        inside, *others = results[f"contacts/blade/bed/{name}"][:, 1:].mean(axis=1)
        assert np.array(others) == pytest.approx(
            np.array([inside, inside]), abs=0.002 * np.linalg.norm(inside)
        )


def test_a_solid_slides_over_the_seam_of_another(sandlot):
    block = {"material": "rubber", "shape": "box", "size": [0.02, 0.02, 0.01], "position": [0.01, 0, 0.015]}
    changes = {"materials": {"rubber": RUBBER}, "fills.bed.material": "rubber", "bodies.ground.friction": 2}
    job = changed(
        layer(9, 6, 0.01), changes | {"fills.block": block | {"friction": 0.2}, "fills.bed.friction": 0.2}
    )
    results = sandlot.run(changed(job, slope=35, duration=0.15, sample_period=0.05))
    results.assert_clean()
    assert results["fills/block/slide"][0, -1] == pytest.approx(block_value(35, 0.2, 0.15), rel=0.03)
    assert results["fills/block/centroid"][0, -1, 2] == pytest.approx(0.015, abs=2e-4)


def test_grains_that_fall_through_a_periodic_height_keep_falling(sandlot):
    job = changed(SMALL, {"grid.periodic": ["Z"]}, bodies={}, duration=0.1)
    results = sandlot.run(changed(job, {"grid.min": [-0.05, -0.05, 0], "grid.max": [0.05, 0.05, 0.025]}))
    assert results["worlds/status"][0] == OK
    assert results["fills/bed/centroid"][0, -1, 2] == pytest.approx(0.005 - GRAVITY * 0.1**2 / 2, abs=2e-4)


def test_a_plane_may_turn_about_its_normal_or_about_the_periodic_axis(cpu):
    grounds = [hinged([0, 0, 1]), hinged([1, 0, 0])]
    grounds += [{"shape": "plane", "drive": [{"spin": spin}]} for spin in ([0, 0, 30], [30, 0, 0])]
    for ground in grounds:
        results = cpu.run(
            changed(layer(4, 2), {"grid.periodic": ["x"], "bodies.ground": ground}, duration=0.01)
        )
        assert np.linalg.norm(results["bodies/ground/spin"][0, -1]) == pytest.approx(30, rel=0.01)
        assert results["worlds/period"][0] == pytest.approx([4 * VOXEL, 0, 0])


@needs_library
@pytest.mark.parametrize("carried", [False, True])
def test_a_command_cannot_tilt_a_plane_across_the_period(cpu, carried):
    still = {"drive": [{"velocity": [0, 0, 0]}]}
    bodies = {"base": {"shape": "plane"} | still}
    if carried:
        bodies = {"base": changed(BALL, mass=None) | still, "ground": hinged([1, 0, 0], parent="base")}
    job = cpu.folder / cpu.write(changed(layer(4, 2), {"grid.periodic": ["x"]}, bodies=bodies))
    with Batch(job, backend="cpu", threads=1) as batch:
        with pytest.raises(
            InputError, match="a spin about y could turn a plane until it cuts the periodic axis x"
        ):
            batch.set("bodies.base.drive.spin.1", 30)
        batch.set("bodies.base.drive.spin", [30, 0, 0])
        batch.step()
        assert batch["bodies/base/spin"][0] == pytest.approx([30, 0, 0])


@pytest.mark.parametrize("shape", ["box", "mesh"])
def test_a_body_that_turns_until_it_is_longer_than_the_period_is_unresolved(sandlot, shape):
    save_obj(sandlot.folder / "bar.obj", *box_mesh([0.04, 0.008, 0.008]))
    bar = {"shape": shape} | ({"file": "bar.obj"} if shape == "mesh" else {"size": [0.04, 0.008, 0.008]})
    bar |= {"position": [0, 0, 0.03], "drive": [{"spin": [0, 0, 0]}]}
    sweep = {"product": {"bodies.bar.drive.0.spin.2": [400, 1200]}}
    results = sandlot.run(changed(layer(10, 4), {"bodies.bar": bar}, sweep=sweep), codes=(1,))
    assert results["worlds/status"].tolist() == [OK, UNRESOLVED]
    angle = math.radians(1200 * results["worlds/failure_time"][1])
    assert 0.04 * math.sin(angle) + 0.008 * math.cos(angle) == pytest.approx(4.5 * VOXEL, abs=0.5 * VOXEL)
    assert "'bar' turned until it was longer" in sandlot.call("check", results.path).stdout


def test_grains_between_a_body_and_its_own_image_have_not_crossed_it(sandlot):
    ball = {
        "shape": "sphere",
        "radius": 0.008,
        "position": [0, 0, 0.024],
        "drive": [{"velocity": [0.1, 0.1, -0.12]}],
    }
    sandlot.run(
        changed(layer(10, 4), {"fills.bed.jitter": 0.2, "bodies.ball": ball}, duration=0.1)
    ).assert_clean()


def test_contact_points_lie_in_the_period_on_a_plane_and_at_the_body_on_a_finite_part(cpu):
    post = {"shape": "box", "size": [0.015, 0.015, 0.02], "position": [0, 0, 0.01]}
    ground = {"shape": "parts", "parts": [{"shape": "plane"}, post], "position": [0.04, 0, 0]}
    results = cpu.run(
        changed(layer(8, 6), {"bodies.ground": ground, "checks.feature": 0}, frames={"contacts": True})
    )
    points, normals = (results[f"frames/fills/bed/contact_{name}"][0, -1] for name in ("point", "normal"))
    x = points[..., 0] + results["worlds/origin"][0, 0]
    on_plane, on_post = x[normals[..., 2] > 0.9], x[abs(normals[..., 2]) < 0.1]
    assert (on_plane.min(), on_plane.max()) == pytest.approx((-0.02, 0.02), abs=VOXEL / 2)
    assert (on_post.min(), on_post.max()) == pytest.approx((0.0325, 0.0475), abs=1e-5)


@pytest.mark.parametrize(
    "changes, cause",
    [
        (
            {"bodies.bar": {"shape": "box", "size": [0.03, 0.005, 0.005]}},
            "0.03 m long along the periodic axis x",
        ),
        ({"bodies.a": BALL, "bodies.b": BALL | {"position": [0, 0, 0.05]}}, "add 'ignores: [b]'"),
        ({"bodies.ground.rotation": [0, 10, 0]}, "the plane cuts the periodic axis x"),
        ({"bodies.ground.drive": [{"spin": [0, 30, 0]}]}, "can turn until it cuts the periodic axis x"),
        ({"bodies.ground": hinged([1, 0, 0])}, "can turn until it cuts the periodic axis y"),
        (
            {"bodies.ground": hinged([0, 0, 1], parent="arm"), "bodies.arm": BALL | {"mass": 1}},
            "can turn until it cuts",
        ),
        ({"fills.bed.size.1": 0.012}, "along y the grid is 0.012 m long, or 2.4 voxels"),
        ({"fills.bed.size.1": VOXEL}, "at least 2"),
        ({"grid.periodic": ["w"]}, "unknown axis 'w'"),
        ({"fills": None}, "only a job with fills"),
    ],
)
def test_a_period_that_cannot_work_is_refused(cpu, changes, cause):
    message = cpu.refusal(changed(layer(4, 2), changes))
    assert "job.yaml:" in message and cause in message
