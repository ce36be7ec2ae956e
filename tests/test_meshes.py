"""Meshes as bodies, fills and regions."""

import math
import random

import numpy as np
import pytest
from harness import GRAVITY, SHARED, SMALL, changed
from meshes import box_mesh, joined, save_gltf, save_obj, save_ply, save_stl, sphere_mesh, turned_mesh

BOX = box_mesh([0.02, 0.03, 0.01])


def as_everything(name, voxel=0.002, **keys):
    """A job with the mesh as a fill, as a region around that fill, and as a free body."""
    mesh = {"shape": "mesh", "file": name, **keys}
    return {
        "duration": 1e-5,
        "sample_period": 1e-5,
        "grid": {"voxel": voxel},
        "materials": SMALL["materials"],
        "fills": {"lump": mesh | {"material": "sand"}},
        "regions": {"around": mesh},
        "bodies": {"body": mesh | {"density": 1, "position": [1, 0, 0]}},
    }


def assert_volume(results, volume, rel=1e-5, lattice=1e-5):
    assert results["bodies/body/mass"][0] == pytest.approx(volume, rel=rel)
    assert results["fills/lump/volume"][0, 0] == pytest.approx(volume, rel=lattice)
    assert results["regions/around/lump/volume"][0, 0] == pytest.approx(volume, rel=lattice)


@pytest.mark.parametrize(
    "name, save", [("a.obj", save_obj), ("a.STL", save_stl), ("a b.ply", save_ply), ("a.gltf", save_gltf)]
)
def test_each_format_beside_its_job(cpu, name, save):
    (cpu.folder / "in/cad").mkdir(parents=True)
    save(cpu.folder / "in/cad" / name, *BOX)
    results = cpu.run(cpu.folder / cpu.write(as_everything(f"cad/{name}"), "in/job.yaml"))
    assert_volume(results, 6e-6)
    stored = {values.tobytes() for path, values in results.items() if path.startswith("inputs/files/")}
    assert {path.read_bytes() for path in (cpu.folder / "in/cad").iterdir()} <= stored


def mixed(vertices, triangles):
    rng = random.Random(1)
    return vertices, np.array([triangle[:: rng.choice([1, -1])] for triangle in triangles])


def with_needles(vertices, triangles):
    return np.vstack([vertices, vertices[:2].mean(0), vertices[0]]), np.vstack(
        [triangles, [0, 8, 1], [0, 9, 3], [2, 2, 2]]
    )


FAULTS = {
    "inverted": ((BOX[0], BOX[1][:, ::-1]), 6e-6),
    "mixed": (mixed(*BOX), 6e-6),
    "repeated vertices": ((BOX[0][BOX[1]].reshape(-1, 3), np.arange(36).reshape(-1, 3)), 6e-6),
    "degenerate": (with_needles(*BOX), 6e-6),
    "repeated triangle": ((BOX[0], np.vstack([BOX[1], BOX[1][3]])), 6e-6),
    "all twice": (joined(BOX, BOX), 6e-6),
    "apart": (mixed(*joined(BOX, box_mesh([0.01] * 3, [0.03, 0, 0]))), 7e-6),
    "face to face": (mixed(*joined(BOX, box_mesh([0.02, 0.03, 0.01], [0, 0, 0.01]))), 12e-6),
    "face to mirrored face": (joined(BOX, (BOX[0] * [-1, 1, 1] + [0, 0, 0.01], BOX[1])), 12e-6),
    "edge to edge": (mixed(*joined(BOX, box_mesh([0.02, 0.03, 0.01], [0.02, 0, 0.01]))), 12e-6),
    "hollow": (mixed(*joined(BOX, box_mesh([0.01, 0.01, 0.004]))), 5.6e-6),
    "overlapping": (mixed(*joined(BOX, box_mesh([0.01] * 3, [0, 0, 0.005]))), 6.5e-6),
}


@pytest.mark.parametrize("mesh, volume", FAULTS.values(), ids=FAULTS)
def test_inside_and_outside_come_out_right(cpu, mesh, volume):
    save_obj(cpu.folder / "a.obj", *mesh)
    assert_volume(cpu.run(as_everything("a.obj")), volume, rel=0.01)


def test_an_open_surface_gets_its_thickness(cpu):
    save_obj(cpu.folder / "a.obj", BOX[0], BOX[1][:2])
    assert "open surface, with 4 open edges; give it a 'thickness'" in cpu.refusal(as_everything("a.obj"))
    results = cpu.run(as_everything("a.obj", thickness=0.002, scale=2))
    assert_volume(results, 0.04 * 0.06 * 0.002, lattice=0.1)


def test_a_mesh_of_100000_triangles(cpu):
    save_stl(cpu.folder / "a.stl", *sphere_mesh(0.02, 320))
    results = cpu.run(changed(as_everything("a.stl"), sweep={"copies": 3}))
    assert_volume(results, 4 / 3 * math.pi * 0.02**3, rel=1e-3, lattice=0.01)


def test_a_mesh_blade_has_the_draft_of_a_box(sandlot):
    save_obj(sandlot.folder / "a.obj", *box_mesh(SMALL["bodies"]["blade"]["size"]))
    mesh = changed(SMALL["bodies"]["blade"], shape="mesh", file="a.obj", size=None)
    results = sandlot.run(changed(SMALL, sweep={"cases": [{}, {"bodies.blade": mesh}]}))
    results.assert_clean()
    box, mesh = results["contacts/blade/bed/force"].mean(axis=1)
    assert mesh == pytest.approx(box, abs=0.05 * np.linalg.norm(box))  # as law T2 has it


@pytest.mark.parametrize("open_surface", [False, True])
def test_a_cup_with_walls_of_a_tenth_voxel_lifts_its_sand(sandlot, open_surface):
    profile = [(0, 0), (0.012, 0), (0.012, 0.02), (0.0125, 0.02), (0.0125, -0.0005), (0, -0.0005)]
    save_obj(sandlot.folder / "a.obj", *turned_mesh(profile[:3] if open_surface else profile))
    cup = {"shape": "mesh", "file": "a.obj", "drive": [{"until": 0.05, "velocity": [0.1, 0, 0.1]}]}
    bed = {
        "shape": "cylinder",
        "radius": 0.012,
        "length": 0.01,
        "position": [0, 0, 0.0055],
        "material": "sand",
    }
    job = changed(
        SMALL,
        bodies={"cup": cup | ({"thickness": 0.0005} if open_surface else {})},
        fills={"bed": bed},
        duration=0.25,
    )
    results = sandlot.run(job)
    results.assert_clean()
    weight = results["fills/bed/mass"][0, 0] * GRAVITY
    assert results["contacts/cup/bed/force"][0, -5:].mean(axis=0) == pytest.approx(
        [0, 0, -weight], abs=0.01 * weight
    )


def test_worlds_may_differ_in_their_mesh(cpu):
    for name, size in ("a.obj", 0.01), ("b.obj", 0.02), ("c.obj", 0.03):
        save_obj(cpu.folder / name, *box_mesh([size] * 3))
    job = changed(
        as_everything("a.obj"), sweep={"product": {"bodies.body.file": ["a.obj", "b.obj", "c.obj"]}}
    )
    results = cpu.run(job, ranks=3)
    assert results["bodies/body/mass"] == pytest.approx([1e-6, 8e-6, 27e-6], rel=1e-5)
    assert results["inputs/files/2"].tobytes() == (cpu.folder / "c.obj").read_bytes()


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.obj", b"", "it is empty"),
        ("a.obj", b"# nothing but a remark, long enough to be read\n", "holds no triangle"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 7\n", "it is broken"),
        ("a.obj", b"v 0 0 0\nv nan 0 0\nv 0 1 0\nf 1 2 3\n", "not finite"),
        ("a.obj", b"v 0 0 0\nv 1e99 0 0\nv 0 1 0\nf 1 2 3\n", "not finite"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n", "no triangle with an area"),
        ("a.obj", b"v 0 0 0\n" + b"f 1 1 1\n" * 1000001, "over the limit of 1000000"),
        ("a.stl", bytes(80) + b"\xff\0\0\0" + bytes(70), "it is broken"),
        ("a.ply", b"ply\nformat ascii 1.0\nelement face 2000000000\nend_header\n", "over the limit"),
        ("a.gltf", b'{"asset": ', "it is broken"),
        ("a.docx", b"PK\3\4 a letter", "it is broken"),
        ("a.obj", None, "No such file"),
    ],
    ids=range(12),
)
def test_a_bad_mesh_is_refused(cpu, name, content, message):
    if content is not None:
        (cpu.folder / name).write_bytes(content)
    refusal = cpu.refusal(as_everything(name))
    assert f"fills.lump.file: {name}: " in refusal
    assert message in refusal


@pytest.mark.parametrize("suffix, save", [("obj", save_obj), ("stl", save_stl), ("ply", save_ply)])
def test_a_mesh_that_was_cut_short_is_refused(cpu, suffix, save):
    path = cpu.folder / f"a.{suffix}"
    save(path, *BOX)
    whole = path.read_bytes()
    for share in (0.1, 0.3, 0.5, 0.6, 0.75, 0.9):
        path.write_bytes(whole[: int(share * len(whole))])
        assert path.name in cpu.refusal(as_everything(path.name))


@pytest.mark.parametrize("grid", [{}, {"min": [-0.1] * 3, "max": [0.1] * 3}])
@pytest.mark.parametrize("place", ["fills.lump", "bodies.blade", "regions.around"])
def test_millimetres_taken_for_metres(cpu, place, grid):
    save_obj(cpu.folder / "a.obj", 1000 * BOX[0], BOX[1])
    mesh = {"shape": "mesh", "file": "a.obj"} | ({"material": "sand"} if "fills" in place else {})
    assert "'scale'" in cpu.refusal(changed(SMALL, {place: mesh}, grid={"voxel": 0.005} | grid))


@pytest.mark.gpu
@pytest.mark.parametrize("place", ["bodies.blade", "regions.around"])
def test_worlds_with_and_without_a_mesh_share_a_gpus_shard(gpu, place):
    save_obj(gpu.folder / "a.obj", *box_mesh([0.004, 0.015, 0.02]))
    job = changed(SMALL, {"regions.around": {"shape": "sphere", "radius": 0.01}})
    mesh = changed(SMALL["bodies"]["blade"], shape="mesh", file="a.obj", size=None)
    case = {place: mesh if place == "bodies.blade" else changed(mesh, drive=None, position=[0, 0, 0])}
    job = changed(job, sweep={"cases": [{}, case] * 8})
    expected = gpu.run(job, "--worlds", "0-1", backend="cpu")
    for arguments in ([], ["--shard-size", "1"]):
        results = gpu.run(job, *arguments)
        assert all(results.world(world) == expected.world(world % 2) for world in range(16))


def test_the_output_may_not_be_a_mesh(cpu):
    save_obj(cpu.folder / "a.obj", *BOX)
    before = (cpu.folder / "a.obj").read_bytes()
    assert "it is not replaced" in cpu.refusal(as_everything("a.obj"), "-o", "a.obj", "--overwrite")
    assert (cpu.folder / "a.obj").read_bytes() == before


# The scale that makes each about 3 cm long, and its volume from the folder's SOURCES.md.
SHARED_MESHES = {
    "grouser_wheel.obj": (0.06, 0.00700761),
    "cone.obj": (0.015, 1.03526),
    "scoop.obj": (1.5e-4, 238302),
    "cup.obj": (0.011, 0.684175),
    "gripper_finger.stl": (0.6, 1.03919e-05),
    "plate_solid_header.STL": (1e-4, 767362),
    "two_bodies_ascii.stl": (0.03, None),
    "cube_negative_indices.obj": (0.008, 8),
    "tshirt.obj": (0.02, None),
    "cloth_with_holes.obj": (0.01, None),
}


@pytest.mark.skipif(not SHARED.exists(), reason="../shared/data is not there")
@pytest.mark.parametrize("name", SHARED_MESHES)
def test_the_shared_meshes(cpu, name):
    scale, volume = SHARED_MESHES[name]
    keys = {"scale": scale} | ({"thickness": 0.001} if name.startswith(("tshirt", "cloth")) else {})
    path = str(SHARED / "meshes" / name)
    results = cpu.run(as_everything(path, voxel=0.0007, **keys))
    assert results["fills/lump/volume"][0, 0] == pytest.approx(results["bodies/body/mass"][0], rel=0.2)
    if volume:
        assert results["bodies/body/mass"][0] == pytest.approx(volume * scale**3, rel=1e-4)
    tool = {
        "shape": "mesh",
        "file": path,
        **keys,
        "rotation": [20, 30, 0],
        "position": [-0.045, 0, 0.004],
        "drive": [{"velocity": [0.5, 0, 0]}],
    }
    # At this scale, these have bars or openings that are too small for the voxel.
    checks = {"feature": 0} if name.startswith(("two_bodies", "tshirt", "cloth")) else None
    results = cpu.run(changed(SMALL, {"bodies.blade": tool}, duration=0.08, checks=checks))
    results.assert_clean()
    assert results["contacts/blade/bed/force"][0, :, 0].sum() < 0
