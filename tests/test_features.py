"""What the grid cannot resolve ends `unresolved`, and what it can does not. Sizes here are in voxels."""

import json
import math
import random

import numpy as np
import pytest
from harness import ESCAPED, OK, RUBBER, SMALL, SUNK, UNRESOLVED, VOXEL, changed
from meshes import box_mesh, joined, save_obj, sphere_mesh, turned_mesh


def metres(voxels):
    return (VOXEL * np.array(voxels, float)).tolist()


def part(shape, at=(0, 0, 0), turn=(0, 0, 0), **sizes):
    placed = {"shape": shape, "position": metres(at), "rotation": list(turn)}
    return placed | {key: metres(size) for key, size in sizes.items()}


def box(size, at=(0, 0, 0), turn=(0, 0, 0)):
    return part("box", at, turn, size=size)


def mesh(name, **keys):
    return part("mesh", **keys) | {"file": f"{name}.obj", "scale": VOXEL}


def slot(width, thickness=4):
    """Two blocks whose tops are at z = 0."""
    return [box([5, 10, thickness], [side * (2.5 + width / 2), 0, -thickness / 2]) for side in (-1, 1)]


def wall(x, friction):
    return part("plane", [x, 0, 0], [0, -90, 0]) | {"friction": friction}


def funnel(width, angle):
    """Two plates at this angle from the upright, whose lower edges are at z = -1."""
    sine, cosine = math.sin(math.radians(angle)), math.cos(math.radians(angle))
    return [
        box(
            [0.2, 10, 8],
            [side * (width / 2 + 4 * sine + 0.1 * cosine), 0, 4 * cosine - 1],
            [0, side * angle, 0],
        )
        for side in (-1, 1)
    ]


def pierced(radius, thickness, sides):
    return turned_mesh([(radius, 0), (radius, -thickness), (7, -thickness), (7, 0), (radius, 0)], sides)


def wheel(radius, height, count):
    bars = [box([2 * (radius + height), 5, 0.2], turn=[0, 360 * i / count, 0]) for i in range(count // 2)]
    return [part("cylinder", turn=[90, 0, 0], radius=radius, length=5), *bars]


MESHES = {
    "needle": turned_mesh([(0, -3), (0.1, -3), (0.1, 3), (0, 3)], 12),
    "tine": box_mesh([0.5, 1.2, 8]),
    "bead": sphere_mesh(0.6, 12),
    "fork": joined(box_mesh([8, 3, 3], [0, 0, 3]), *(box_mesh([0.6, 0.6, 5], [x, 0, -1]) for x in (-2, 2))),
    "slot": joined(*(box_mesh([5, 10, 4], [side * 3, 0, -2]) for side in (-1, 1))),
    "hole": pierced(0.7, 3, 24),
    "hole_in_sheet": pierced(0.6, 0.1, 17),
    "wide_hole": pierced(2.7, 3, 24),
    "wide_square_hole": pierced(3.7, 0.1, 4),
    "plate": box_mesh([0.1, 5, 4]),
    "blade": box_mesh([0.8, 2.5, 6]),
    "block": box_mesh([2.5, 2.5, 2.5]),
    "ball": sphere_mesh(1.3, 16),
    "cone": turned_mesh([(0, -4), (2, 3.5), (0, 3.5)], 24),
    "cup": turned_mesh([(0, -2), (2, -2), (3, 2)], 24),
}
AROUND = box([9, 9, 9])
ABOVE = box([6, 6, 2], [0, 0, 1])
WIDE = box([9, 9, 2], [0, 0, 1])
FLOOR = box([14, 14, 3], [0, 0, -1.5])

# The fill, and each body's parts.
TOO_SMALL = {
    "needle": (AROUND, [part("cylinder", radius=0.1, length=6)]),
    "tine": (AROUND, [box([1.4, 0.3, 6])]),
    "ball": (AROUND, [part("sphere", radius=0.6)]),
    "spike": (AROUND, [part("cone", radius=0.5, length=4)]),
    "stud": (ABOVE, [FLOOR, box([0.8, 0.8, 4])]),
    "mesh needle": (AROUND, [mesh("needle")]),
    "mesh tine": (AROUND, [mesh("tine")]),
    "mesh bead": (AROUND, [mesh("bead")]),
    "mesh fork": (AROUND, [mesh("fork")]),
    "slot between bodies": (ABOVE, *([block] for block in slot(1.6))),
    "slot between parts": (ABOVE, slot(0.8)),
    "slot that jams": (WIDE, slot(3)),
    "slot that passes too little": (WIDE, slot(4.5)),
    "side gate": (box([4, 8, 8], [-2, 0, 4]), [FLOOR], [box([2, 10, 8], [1, 0, 7])]),
    "slit": (ABOVE, slot(0.25)),
    "slot in a sheet": (ABOVE, slot(1, 0.1)),
    "slot at a wall": (ABOVE, slot(1)[:1], [box([4, 10, 10], [2.5, 0, 0])]),
    "square hole": (ABOVE, slot(1.2), [box([10, 4, 4], [0, side * 2.6, -2]) for side in (-1, 1)]),
    "funnel": (ABOVE, funnel(1, 30)),
    "rollers": (
        ABOVE,
        [part("cylinder", [x, 0, -1.5], [90, 0, 0], radius=2, length=10) for x in (-2.4, 2.4)],
    ),
    "mesh slot": (ABOVE, [mesh("slot")]),
    "mesh hole": (ABOVE, [mesh("hole")]),
    "mesh hole in a sheet": (ABOVE, [mesh("hole_in_sheet")]),
}
RESOLVED = {
    "plate": (AROUND, [box([0.1, 5, 4])]),
    "rod": (AROUND, [part("cylinder", radius=0.75, length=6)]),
    "cone": (AROUND, [part("cone", radius=2, length=7.5)]),
    "plate of strips": (AROUND, [box([0.3, 1, 5], [0, y, 0]) for y in range(-2, 3)]),
    "buried parts": (AROUND, [box([4, 4, 4]), part("sphere", [1.5, 0, 0], radius=0.5), box([0.5, 0.5, 4])]),
    "rib": (ABOVE, [FLOOR, box([0.3, 10, 2])]),
    "ribs": (AROUND, [box([6, 5, 2], [0, 0, -1]), *(box([0.2, 5, 1.8], [x, 0, 0]) for x in (-1.5, 0, 1.5))]),
    "grousers": (box([10, 9, 10]), wheel(3, 1, 12)),
    "far needle": (ABOVE, [FLOOR], [part("cylinder", [0, 0, 6], radius=0.1, length=4)]),
    "far slot": (box([2, 6, 2], [3.5, 0, 1]), slot(0.8)),
    "wide slot": (WIDE, slot(5)),
    "wide funnel": (WIDE, funnel(5.2, 30)),
    "gap over a shallow bed": (box([4, 8, 2], [-2, 0, 1]), [FLOOR], [box([2, 10, 8], [1, 0, 7])]),
    "seam": (ABOVE, slot(0)),
    "hairline": (ABOVE, slot(0.05)),
    "filled slot": (box([8, 12, 8], [0, 0, -2]), slot(2 - 0.4)),
    "slab": (box([1, 8, 3], [0, 0, -2]), slot(1)),
    "shallow groove": (ABOVE, [*slot(1, 0.8), box([10, 10, 1], [0, 0, -1.3])]),
    "trough": (ABOVE, funnel(0, 15)),
    "gap under a thin floor": (ABOVE, [box([10, 10, 0.1], [0, 0, -0.05])], [box([14, 14, 1], [0, 0, -1.5])]),
    "corners": (AROUND, [part("open_box", [0, 0, -2], size=[4, 4, 4], wall=0.2)]),
    "cusp": (
        box([9, 9, 3], [0, 0, 1.5]),
        [FLOOR],
        [part("cylinder", [0, 0, 8], [90, 0, 0], radius=8, length=5)],
    ),
    "ball on a floor": (ABOVE, [FLOOR], [part("sphere", [0, 0, 3], radius=3)]),
    "mesh with a wide hole": (WIDE, [mesh("wide_hole")]),
    "mesh with a wide square hole": (AROUND, [mesh("wide_square_hole")]),
    **{f"mesh {name}": (AROUND, [mesh(name)]) for name in ("plate", "blade", "block", "ball", "cone")},
    "mesh cup": (AROUND, [mesh("cup", thickness=0.05)]),
}


def turned_scene(rng, fill, first, second=None):
    """A case of a sweep: the scene in a random orientation, with its fill shifted and shaken."""
    turn = [rng.uniform(-180, 180) for _ in range(3)]
    shift = metres([rng.uniform(-0.25, 0.25), rng.uniform(-0.25, 0.25), 0])
    jitter = 0.5 if fill is AROUND else rng.choice([0, 0.5])  # or no site may be left beside a buried body
    fill = fill | {"position": np.add(fill["position"], shift).tolist()}
    solids = {"fills.bed": [fill], "bodies.a": first, "bodies.b": second or [box([3, 3, 3], [50, 0, 0])]}
    case = {path: {"shape": "parts", "parts": parts, "rotation": turn} for path, parts in solids.items()}
    case["fills.bed"] |= {"material": "sand", "jitter": jitter}
    return case


@pytest.mark.parametrize(
    "scenes, verdict", [(TOO_SMALL, UNRESOLVED), (RESOLVED, OK)], ids=["small", "resolved"]
)
def test_each_kind_of_feature_in_any_orientation(sandlot, scenes, verdict):
    for name, surface in MESHES.items():
        save_obj(sandlot.folder / f"{name}.obj", *surface)
    rng = random.Random(1)
    names = 3 * list(scenes)
    cases = [turned_scene(rng, *scenes[name]) for name in names]
    job = changed(SMALL, {"bodies": {}} | cases[0], duration=2e-4, sample_period=2e-4, sweep={"cases": cases})
    results = sandlot.run(job, codes=(0, 1))
    wrong = sorted(
        name for name, status in zip(names, results["worlds/status"], strict=True) if status != verdict
    )
    assert not wrong, ", ".join(wrong)
    if sandlot.backend != "cpu":
        on_cpu = sandlot.run(job, codes=(0, 1), backend="cpu")
        assert all(results.world(world) == on_cpu.world(world) for world in range(len(names)))


NEEDLE = changed(
    SMALL,
    {
        "fills.bed": box([4, 4, 2], [0, 0, 1]) | {"material": "sand"},
        "bodies.blade": part("cylinder", [0, 0, 5], radius=0.1, length=4)
        | {"drive": [{"until": 0.02, "velocity": [0, 0, -0.5]}, {"velocity": [0, 0, 0.5]}]},
    },
    sample_period=0.04,
)


def test_a_needle_is_found_between_grains_and_between_samples_and_changes_no_digest(sandlot):
    cases = [
        {},
        {"checks.feature": 0},
        {"checks.feature": 0.2},
        {"bodies.blade.position": metres([0.25, 0.25, 5])},
    ]
    results = sandlot.run(changed(NEEDLE, sweep={"cases": cases}), codes=(1,))
    assert results["worlds/status"].tolist() == [UNRESOLVED, OK, OK, UNRESOLVED]
    assert len(set(results["worlds/digest"][:3])) == 1
    assert 0.005 < results["worlds/failure_time"][0] < 0.02
    assert results["worlds/failure_depth"][0] == pytest.approx(0.2 * VOXEL)
    line, _, summary = sandlot.call("check", results.path).stdout.splitlines()
    assert "check 'feature': grains of 'bed' met 'blade'" in line and "1 mm wide; lower 'grid.voxel'" in line
    assert summary.endswith("2 ok, 2 unresolved")
    status = json.loads(sandlot.call("status", results.path, "--json").stdout)
    assert (status["done"], status["failed"], status["unresolved"]) == (4, 2, 2)
    again = sandlot.run(changed(NEEDLE, sweep={"cases": cases}), "--reuse", results.path, codes=(1,))
    assert again.world(0) == results.world(0)


def test_a_later_failure_is_not_hidden(sandlot):
    changes = {
        "bodies.blade.position.2": 3 * VOXEL,
        "grid.max": [0.03, 0.1, 0.1],
        "fills.bed.velocity": [0.7, 0, 0],
    }
    results = sandlot.run(changed(NEEDLE, changes, sweep={"product": {"checks.escaped": [0, 1]}}), codes=(1,))
    assert results["worlds/status"].tolist() == [ESCAPED, UNRESOLVED]
    assert results["worlds/failure_time"][0] > results["worlds/failure_time"][1]


def test_an_opening_counts_only_if_the_fill_could_flow_through_it(sandlot):
    left, right = slot(1)
    job = changed(SMALL, {"fills.bed": ABOVE | {"material": "sand"}}, bodies={"left": left, "right": right})
    shut = {"bodies.right.position": slot(-2)[1]["position"]}
    piston = {
        "bodies.right": box([5, 10, 4], [0, 0, 4]) | {"drive": [{}]},
        "bodies.left": box([4, 10, 12], [-5, 0, 2]),
    }
    cases = [
        ({}, UNRESOLVED),
        ({"materials.sand": RUBBER}, OK),
        ({"materials.sand.grain_diameter": 0.002}, OK),
        (
            shut | {"bodies.right.drive": [{"until": 0.005, "velocity": [1.5, 0, 0]}, {}]},
            UNRESOLVED,
        ),  # a gate
        (shut | {"bodies.right.drive": [{"until": 0.02, "velocity": [1.5, 0, 0]}, {}]}, OK),
        ({"bodies.right": wall(2.25, friction=0)}, OK),  # half of a slot of 5.5
        ({"bodies.right": wall(2.25, friction=0.5)}, UNRESOLVED),
        ({"bodies.right": wall(1.5, friction=0)}, UNRESOLVED),
        (piston, OK),
    ]
    results = sandlot.run(
        changed(job, duration=0.1, checks={"escaped": 1}, sweep={"cases": [c for c, _ in cases]}), codes=(1,)
    )
    assert results["worlds/status"].tolist() == [verdict for _, verdict in cases]


def test_a_body_that_appears_among_grains_fails_its_world(sandlot):
    cases = [
        (box([0.2, 3, 3], [0.2, 0, 2]), SUNK),
        (box([0.8, 3, 3], [0.2, 0, 2]), SUNK),
        (box([0.02, 3, 3], [0, 0, 2]), SUNK),  # between two planes of grains
        (box([3, 3, 0.02], [0, 0, 2.01]), OK),  # on the bed
        (box([3, 3, 3], [0, 0, 3.5]), OK),
        (box([0.2, 3, 3], [6, 0, 2]), OK),
    ]
    sweep = {"product": {"bodies.blade": [body | {"from": 0.002} for body, _ in cases]}}
    results = sandlot.run(changed(SMALL, {"fills.bed.size.1": 0.02}, duration=0.01, sweep=sweep), codes=(1,))
    assert results["worlds/status"].tolist() == [verdict for _, verdict in cases]
    assert results["worlds/failure_time"][:3] == pytest.approx(0.002, abs=1.5 * results["worlds/step"][0])


def test_the_default_depth_is_a_fifth_of_a_small_voxel(sandlot):
    job = changed(SMALL, {"fills.bed.size": [0.01] * 3}, duration=1e-4, sample_period=1e-4)
    cases = [{"grid.voxel": 0.002}, {"grid.voxel": 0.006}, {"grid.voxel": 0.002, "checks.depth": 0.003}]
    results = sandlot.run(changed(job, sweep={"cases": cases}))
    assert results["parameters/checks.depth"] == pytest.approx([0.0004, 0.001, 0.003])


def clamped_beam(thickness):
    """In plane strain, 8 voxels long."""
    jaws = {
        name: box([6, 2, 4], [-3, 0, side * (2 + thickness / 2)]) | {"friction": 5, "adhesion": 1e6}
        for name, side in (("upper", 1), ("lower", -1))
    }
    beam = box([12, 2, thickness], [2, 0, 0]) | {"material": "sand"}
    grid = {"voxel": VOXEL, "periodic": ["y"], "min": metres([-20, -1, -19.75]), "max": metres([20, 1, 20])}
    return changed(SMALL, {"materials.sand": RUBBER}, grid=grid, fills={"beam": beam}, bodies=jaws)


def test_a_thin_elastic_fill_that_bends_is_unresolved(sandlot):
    results = sandlot.run(clamped_beam(1), codes=(1,))
    assert results["worlds/status"][0] == UNRESOLVED
    assert "'beam' bent or turned, and is only 5 mm thick" in sandlot.call("check", results.path).stdout
    sandlot.run(changed(clamped_beam(1), {"checks.feature": 1})).assert_clean()
    sandlot.run(clamped_beam(1.5)).assert_clean()


def test_a_thin_elastic_fill_that_keeps_its_shape_is_resolved(sandlot):
    mat = box([8, 6, 1], [0, 0, 0.5]) | {"material": "sand"}
    job = changed(SMALL, {"materials.sand": RUBBER, "bodies.blade": None}, fills={"mat": mat}, slope=40)
    sandlot.run(job).assert_clean()


@pytest.mark.parametrize("shape", ["cup", "finned block"])
@pytest.mark.parametrize("wall, status", [(1, UNRESOLVED), (2, OK)])
def test_an_elastic_fill_with_thin_walls_that_bend_is_unresolved(cpu, shape, wall, status):
    fill = {
        "shape": "open_box",
        "size": metres([4, 4, 4]),
        "wall": wall * VOXEL,
        "position": [0, 0, wall * VOXEL],
    }
    if shape != "cup":
        fill = {"shape": "parts", "parts": [box([4, 4, 4], [0, 0, 2]), box([6, 4, wall], [4, 0, 3])]}
    changes = {"materials.sand": RUBBER | {"youngs_modulus": 2e4}, "bodies.blade": None}
    job = changed(SMALL, changes, fills={"solid": fill | {"material": "sand"}}, slope=20)
    results = cpu.run(job, codes=(0, 1))
    assert results["worlds/status"][0] == status
    if status == UNRESOLVED:
        assert results["worlds/failure_depth"][0] == pytest.approx(VOXEL, rel=0.15)


def elastic_fill(*parts, **keys):
    fill = {"material": "sand", "shape": "parts", "parts": list(parts)} | keys
    return changed(
        SMALL, {"materials.sand": RUBBER}, fills={"spring": fill}, bodies=None, gravity=0, duration=0.01
    )


def jaws(width):
    return [box([8, 4, 2], [0, 0, side * (1 + width / 2)]) for side in (-1, 1)] + [
        box([2, 4, width], [-3, 0, 0])
    ]


@pytest.mark.parametrize("width", [0.2, 1, 2.2])
@pytest.mark.parametrize("as_mesh", [False, True])
def test_a_narrow_slot_in_an_elastic_fill_is_unresolved(cpu, width, as_mesh):
    save_obj(
        cpu.folder / "jaws.obj", *joined(*(box_mesh([8, 4, 2], [0, 0, s * (1 + width / 2)]) for s in (-1, 1)))
    )
    results = cpu.run(
        elastic_fill(*([mesh("jaws")] if as_mesh else jaws(width)), rotation=[10, 20, 30]), codes=(1,)
    )
    assert results["worlds/status"][0] == UNRESOLVED
    assert results["worlds/failure_depth"][0] == pytest.approx(width * VOXEL, rel=0.02)
    assert "'spring' has a slot of only" in cpu.call("check", results.path).stdout


@pytest.mark.parametrize(
    "parts",
    [
        jaws(3),
        [box([4, 4, 2], [0, 0, side]) for side in (-1, 1)],
        [*jaws(1), box([5, 4, 1], [1.5, 0, 0])],
        [box([4, 4, 4], [side * 2.4, 0, 0], [0, 45, 0]) for side in (-1, 1)],
    ],
    ids=["wide", "seam", "hole", "notch"],
)
def test_what_is_no_narrow_slot_in_an_elastic_fill(cpu, parts):
    cpu.run(elastic_fill(*parts)).assert_clean()
