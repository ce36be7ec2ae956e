"""What a cloth's keys mean, cloth from mesh files, and the cloth that a job may not have."""

import math

import numpy as np
import pytest
from harness import GRAVITY, OK, SHARED, SMALL, UNRESOLVED, changed
from meshes import joined, save_obj, turned_mesh

STRIP = {"vertices": [21, 5], "spacing": 0.005, "areal_density": 0.2, "stretch": 100}
BASE = {"duration": 0.2, "sample_period": 0.02, "cloths": {"strip": STRIP}}
HUNG = changed(
    BASE, {"cloths.strip.pins": [{"min": [-1, -1, -1], "max": [-0.049, 1, 1]}]}, gravity=[GRAVITY, 0, 0]
)


def grid_mesh(columns, rows, spacing, cut):
    """Quads that share no vertex. `cut` says whether their diagonals alternate along x and along y."""
    ring = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
    halves = np.array([[0, 1, 2], [0, 2, 3]])
    cells = [(x, y) for y in range(rows) for x in range(columns)]
    return joined(
        *((np.add(ring, [x, y, 0]) * spacing, (halves + np.dot(cut, [x, y]) % 2) % 4) for x, y in cells)
    )


@pytest.mark.parametrize("ratio", [0, 0.3])
def test_a_hanging_strip_stretches_and_narrows_by_its_moduli(sandlot, ratio):
    results = sandlot.run(
        changed(
            HUNG, {"cloths.strip.poisson_ratio": ratio, "cloths.strip.damping": 0.005}, frames={"period": 0.2}
        )
    )
    rest, hung = results["frames/cloths/strip/position"][0].astype(float).reshape(2, 5, 21, 3)
    strain = 0.2 * GRAVITY * 0.0525 / 100  # at the middle, with half a cell past the last row
    along = (hung - rest)[:, 13, 0].mean() - (hung - rest)[:, 7, 0].mean()
    across = (hung - rest)[4, 9:12, 1].mean() - (hung - rest)[0, 9:12, 1].mean()
    assert along / 0.03 == pytest.approx(strain, rel=0.02)
    assert -across / 0.02 == pytest.approx(ratio * strain, abs=0.03 * strain)
    assert results["cloths/strip/max_stretch"][0, -1] == pytest.approx(0.2 * GRAVITY * 0.1 / 100, rel=0.15)
    assert results["cloths/strip/mass"][0, 0] == pytest.approx(21 * 5 * 0.005**2 * 0.2)
    assert results["cloths/strip/residual"][0].max() <= 1e-3


def test_damping_slows_a_strain_but_not_a_fall(sandlot):
    hung = changed(HUNG, sweep={"product": {"cloths.strip.damping": [0.005, 0.1]}})
    ends = sandlot.run(hung)["cloths/strip/upper"][..., 0] - 0.05
    assert ends[1, 5] / ends[0, -1] == pytest.approx(1 - 1 / math.e, rel=0.02)
    fallen = sandlot.run(changed(BASE, {"cloths.strip.damping": 0.1}))
    assert fallen["cloths/strip/centroid"][0, -1, 2] == pytest.approx(-GRAVITY * 0.2**2 / 2, rel=1e-5)
    assert fallen["cloths/strip/momentum"][0, -1, 2] == pytest.approx(-GRAVITY * 0.2 * 5.25e-4, rel=1e-5)


def test_drag_gives_a_terminal_speed(sandlot):
    results = sandlot.run(changed(BASE, {"cloths.strip.drag": 50}))
    speed = results["cloths/strip/momentum"][0, -1, 2] / results["cloths/strip/mass"][0, -1]
    assert speed == pytest.approx(-GRAVITY / 50, rel=1e-3)


def test_a_step_with_too_few_iterations_is_halved_or_fails_its_world(sandlot):
    cases = [
        {"cloth_solver.iterations": n, "cloths.strip.stretch": k} for n, k in [(30, 100), (1, 100), (1, 1e9)]
    ]
    job = changed(HUNG, gravity=GRAVITY, duration=0.06, sweep={"cases": cases})
    results = sandlot.run(changed(job, {"checks.residual": 1e-3}), codes=(1,))
    assert results["worlds/status"].tolist() == [OK, OK, UNRESOLVED]
    assert results["worlds/steps"][0] == 15 < results["worlds/steps"][1]
    assert results["cloths/strip/centroid"][1] == pytest.approx(results["cloths/strip/centroid"][0], abs=5e-4)
    assert results["worlds/failure_cloth"][2] == 0
    assert "'residual'" in sandlot.call("check", results.path).stdout


def test_a_very_stiff_sheet_swings_as_a_stiff_one_does(sandlot):
    pins = [{"min": [-0.001, -1, -1], "max": [0.001, 1, 1]}]
    sheet = STRIP | {
        "vertices": [11, 11],
        "spacing": 0.02,
        "position": [0.1, 0, 0],
        "bend": 1e-6,
        "pins": pins,
    }
    job = changed(BASE, cloths={"sheet": sheet}, duration=0.1)
    results = sandlot.run(changed(job, sweep={"product": {"cloths.sheet.stretch": [1e4, 1e8]}}))
    results.assert_clean()
    assert results["cloths/sheet/lower"][:, 5, 2] == pytest.approx(-GRAVITY * 0.1**2 / 2, rel=1e-3)
    assert results["cloths/sheet/centroid"][1] == pytest.approx(results["cloths/sheet/centroid"][0], abs=5e-4)


def clamped(folder, columns, cut, **keys):
    """A strip 0.1 m long, whose tip drops by 0.1235 of that at this `bend`."""
    spacing = 0.1 / (columns - 0.5)
    save_obj(folder / "strip.obj", *grid_mesh(columns, columns // 4, spacing, cut))
    pins = [{"min": [-1, -1, -1], "max": [1.1 * spacing, 1, 1]}]
    strip = {"file": "strip.obj", "areal_density": 0.2, "stretch": 2000, "drag": 40, "pins": pins}
    return changed(BASE, cloths={"strip": strip | {"bend": 0.2 * GRAVITY * 0.1**3} | keys}, duration=0.4)


@pytest.mark.parametrize("columns, cut", [(8, (0, 0)), (16, (0, 0)), (8, (1, 1)), (8, (1, 0)), (8, (0, 1))])
def test_a_mesh_bends_alike_however_it_is_cut(cpu, columns, cut):
    drop = -cpu.run(clamped(cpu.folder, columns, cut))["cloths/strip/lower"][0, -1, 2] / 0.1
    assert drop == pytest.approx(0.1235, rel=0.02)


def test_a_woven_mesh_bends_by_its_warp_along_x(cpu):
    bend = 0.2 * GRAVITY * 0.1**3
    results = cpu.run(clamped(cpu.folder, 8, (0, 0), bend=[bend, bend / 10]))
    assert -results["cloths/strip/lower"][0, -1, 2] / 0.1 == pytest.approx(0.1235, rel=0.02)


def test_a_woven_sheet_stretches_and_bends_along_each_yarn(sandlot):
    """A strip along its own y acts as one along x does with warp and weft exchanged."""
    along_x = {"stretch": [100, 900], "bend": [4e-4, 1e-5], "drag": 40}
    along_y = {
        "stretch": [900, 100],
        "bend": [1e-5, 4e-4],
        "drag": 40,
        "vertices": [5, 21],
        "rotation": [0, 0, 90],
    }
    plain = {"stretch": 100, "bend": 4e-4, "drag": 40}
    pins = [{"min": [-1, -1, -1], "max": [-0.044, 1, 1]}]
    for gravity, axis in [([GRAVITY, 0, 0], 0), (GRAVITY, 2)]:
        moves = []
        for keys in (plain, along_x, along_y):
            results = sandlot.run(
                changed(BASE, cloths={"strip": STRIP | keys | {"pins": pins}}, gravity=gravity, duration=0.1)
            )
            moves.append(
                results["cloths/strip/centroid"][0, -1, axis] - results["cloths/strip/centroid"][0, 0, axis]
            )
        assert moves[1:] == pytest.approx([moves[0]] * 2, rel=0.02)


def test_a_sheet_shears_by_its_own_modulus(sandlot):
    """Clamped along one long edge, and pulled along it by its weight."""
    pins = [{"min": [-1, -1, -1], "max": [1, -0.009, 1]}]
    strip = STRIP | {"stretch": [1e4, 1e4], "shear": 2, "bend": 1e-4, "drag": 100, "pins": pins}
    results = sandlot.run(changed(BASE, cloths={"strip": strip}, gravity=[GRAVITY, 0, 0]))
    results.assert_clean()
    rows_beyond = 4 + 3 + 2 + 1  # that each row of cells carries; 21 vertices load 20 cells
    expected = 0.2 * GRAVITY * 0.005**2 * rows_beyond * 21 / 20 / 2
    assert results["cloths/strip/upper"][0, -1, 0] - 0.05 == pytest.approx(expected, rel=0.02)


def test_a_limp_dome_collapses_and_a_stiff_one_stands(cpu):
    angles = np.radians([0, 30, 60, 90])
    profile = [(round(0.1 * math.cos(a), 9), 0.1 * math.sin(a)) for a in angles]
    save_obj(cpu.folder / "dome.obj", *turned_mesh(profile, 10))
    dome = {"preset": "cotton", "file": "dome.obj", "position": [0, 0, 0.001]}
    job = changed(BASE, cloths={"dome": dome}, bodies={"ground": {"shape": "plane"}}, duration=0.3)
    damped = {"cloths.dome.damping": 0.02, "step": 1e-4}  # which must not raise the load at which it buckles
    cases = [{"cloths.dome.bend": 1e-6}, {"cloths.dome.bend": 1e-6} | damped, {"cloths.dome.bend": 1e-3}]
    results = cpu.run(changed(job, sweep={"cases": cases}))
    results.assert_clean()
    *limp, stiff = results["cloths/dome/upper"][:, -1, 2]
    assert max(limp) < 0.03 < 0.099 < stiff


def test_seams_winding_and_needles_leave_the_same_cloth(cpu):
    vertices, triangles = turned_mesh([(0.02, 0), (0.025, 0.01), (0.02, 0.02)], 10)
    untidy = np.concatenate([triangles[::2], triangles[1::2, ::-1], triangles[:3], [[0, 0, 1], [5, 5, 5]]])
    save_obj(cpu.folder / "tidy.obj", vertices, triangles)
    save_obj(cpu.folder / "untidy.obj", vertices, untidy)
    tube = {"preset": "denim", "file": "tidy.obj", "rotation": [90, 0, 0], "position": [0, 0, 0.027]}
    job = changed(
        BASE, cloths={"tube": tube}, bodies={"ground": {"shape": "plane"}}, frames={"worlds": "all"}
    )
    results = cpu.run(changed(job, sweep={"product": {"cloths.tube.file": ["tidy.obj", "untidy.obj"]}}))
    results.assert_clean()
    assert (results["cloths/tube/count"] == 30).all()
    assert results["cloths/tube/upper"][1] == pytest.approx(results["cloths/tube/upper"][0], abs=1e-5)
    for points, corners in zip(
        *(results[f"frames/cloths/tube/{n}"] for n in ("position", "triangles")), strict=True
    ):
        a, b, c = points[0][corners].swapaxes(0, 1)
        area = np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2
        assert 0.264 * area == pytest.approx(results["cloths/tube/mass"][0, 0], rel=1e-5)


@pytest.mark.skipif(not SHARED.exists(), reason="../shared/data is not there")
@pytest.mark.parametrize(
    "name, keys",
    [
        ("tshirt.obj", {"scale": 0.4, "position": [0, 0, 0.105]}),
        ("cloth_with_holes.obj", {"scale": 0.1, "rotation": [0, 80, 0], "position": [0, 0, 0.02]}),
    ],
)
def test_the_shared_garments_fall_in_a_heap(cpu, name, keys):
    cloth = {"preset": "cotton", "file": str(SHARED / "meshes" / name), "drag": 2} | keys
    results = cpu.run(
        changed(BASE, cloths={"it": cloth}, bodies={"ground": {"shape": "plane"}}, duration=0.36)
    )
    results.assert_clean()
    assert results["cloths/it/upper"][0, -1, 2] < 0.6 * results["cloths/it/upper"][0, 0, 2]
    assert results["cloths/it/max_stretch"][0, -1] < 0.05


CROSSED = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0.2 0.2 -1\nv 0.2 0.2 1\nv -1 -1 0.1\nf 1 2 3\nf 4 5 6\n"
FROM_FILE = {"cloths.strip.file": "it.obj", "cloths.strip.vertices": None, "cloths.strip.spacing": None}
NEEDLE = {"shape": "capsule", "radius": 0.0003, "length": 0.1, "position": [0.001, 0.003, 0]}


@pytest.mark.parametrize(
    "changes, mesh, message",
    [
        ({"bodies.table": {"shape": "plane"}}, "", "on the surface of 'table'"),
        ({"bodies.ball": {"shape": "sphere", "radius": 1}}, "", "inside or on the surface of 'ball'"),
        ({"bodies.needle": NEEDLE}, "", "partly inside, 'needle'"),
        ({"cloths.other": STRIP | {"rotation": [40, 10, 0]}}, "", "crossing 'strip'"),
        ({"cloths.other": STRIP}, "", "crossing 'strip'"),
        (FROM_FILE, CROSSED, "crossing itself"),
        (FROM_FILE, "v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n", "no triangle with an area"),
        ({"cloths.strip.pins": [{"min": [1, 1, 1], "max": [2, 2, 2]}]}, "", "the pin takes no vertex"),
        ({"cloths.strip.pins": [{"min": [0, 0, 0], "max": [1, 1, 1], "body": "hand"}]}, "", "'hand'"),
        ({"cloths.strip.vertex_mass": 1}, "", "not both"),
        ({"cloths.strip.areal_density": None}, "", "missing key 'vertex_mass' or 'areal_density'"),
        ({"cloths.strip.vertices": [1000, 1000]}, "", "over the limit"),
        ({"cloths.strip.preset": "coton"}, "", "cotton"),
        ({"bodies.strip": {"shape": "plane"}}, "", "a cloth has this name too"),
        ({key: SMALL[key] for key in ("grid", "materials", "fills")} | {"grid.periodic": ["x"]}, "", "wrap"),
        ({"cloths.strip.stretch": [1, 2, 3]}, "", "one number or two"),
        ({"cloths.strip.stretch": [1, 0]}, "", "stretch"),
        ({"cloths.strip.bend": [1e-6, 0]}, "", "both directions"),
    ],
)
def test_bad_cloth_is_refused(cpu, changes, mesh, message):
    cpu.write(mesh, "it.obj")
    refusal = cpu.refusal(changed(BASE, changes))
    assert message in refusal
    assert "job.yaml:" in refusal
