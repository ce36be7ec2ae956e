"""A mesh has its file's own coordinates, in every format and however the file spells them."""

import random
import re
from functools import partial

import meshes
import numpy as np
import pytest
from harness import SHARED, changed
from meshes import COLLADA_MESH, box_mesh, dxf_block, dxf_entity, dxf_faces, dxf_text

BOX = box_mesh([10, 20, 40], [5, 10, 20])
HALVES = box_mesh([1, 0.5, 0.25], [0.5, -0.25, 0.125])
QUADS = np.column_stack([BOX[1][::2], BOX[1][1::2, 2]])
FAULTS = SHARED.parent / "faults/files"


def job_of(name):
    """The body's mass is its volume in the file's unit."""
    body = {"shape": "mesh", "file": name, "scale": 0.1, "density": 1000}
    return {"duration": 1e-5, "sample_period": 1e-5, "bodies": {"part": body}, "frames": {}}


def assert_mesh(cpu, name, vertices, volume):
    results = cpu.run(job_of(name))
    distances = np.linalg.norm(results["frames/meshes/0/vertices"][:, None] - vertices, axis=2)
    assert max(distances.min(axis=0).max(), distances.min(axis=1).max()) < 1e-5 * np.ptp(vertices)
    assert results["bodies/part/mass"][0] == pytest.approx(volume, rel=1e-4)


def save_polyface(path, vertices, _):
    path.write_text(dxf_text(meshes.dxf_polyface(vertices, QUADS)))


SAVERS = {
    "mm_z.dae": partial(meshes.save_collada, metres=0.001, up="Z_UP"),
    "inch_x.DAE": partial(meshes.save_collada, metres=0.0254, up="X_UP"),
    "m_y.dae": meshes.save_collada,
    "plain.3ds": meshes.save_3ds,
    "inch.3DS": partial(meshes.save_3ds, master_scale=39.37),
    "faces.dxf": meshes.save_dxf,
    "polyface.dxf": save_polyface,
    "mm_z.fbx": partial(meshes.save_fbx, centimetres=0.1, up=2),
    "m_x.fbx": partial(meshes.save_fbx, centimetres=100, up=0, binary=True),
    "cm_y.fbx": meshes.save_fbx,
    "mm_z.zae": partial(meshes.save_zae, metres=0.001, up="Z_UP"),
    "a.3mf": meshes.save_3mf,
    "a.amf": meshes.save_amf,
    "a.x3d": meshes.save_x3d,
    "a.glb": meshes.save_gltf,
    "a.off": meshes.save_off,
    "text.ply": meshes.save_text_ply,
    "text.stl": meshes.save_text_stl,
}


@pytest.mark.parametrize("name", SAVERS)
def test_a_files_unit_and_up_axis_change_nothing(cpu, name):
    SAVERS[name](cpu.folder / name, *BOX)
    assert_mesh(cpu, name, BOX[0], 8000)


def save_nested(path, vertices, triangles):
    """Moved by (1, 2, 3); then doubled, turned a quarter about z, and moved by (100, 0, 50)."""
    if path.suffix == ".dae":
        outer = "<translate>100 0 50</translate><rotate>0 0 1 90</rotate><scale>2 2 2</scale>"
        inner = f'<node id="inner"><translate>1 2 3</translate>{COLLADA_MESH}</node>'
        nodes = f'<node>{outer}<instance_node url="#inner"/></node>'
        meshes.save_collada(path, vertices, triangles, 0.001, "Z_UP", nodes, inner)
    elif path.suffix == ".gltf":
        outer = {"translation": [100, 0, 50], "rotation": [0, 0, 0.5**0.5, 0.5**0.5], "scale": [2, 2, 2]}
        nodes = [outer | {"children": [1]}, {"translation": [1, 2, 3], "mesh": 0}]
        meshes.save_gltf(path, vertices, triangles, nodes)
    elif path.suffix == ".fbx":
        outer = {"Translation": [100, 0, 50], "Rotation": [0, 0, 90], "Scaling": [2, 2, 2]}
        models = [(None, False, outer), (0, True, {"Translation": [1, 2, 3]})]
        meshes.save_fbx(path, vertices, triangles, 0.1, 2, models)
    else:
        blocks = dxf_block("outer", dxf_entity("INSERT", {2: "inner"}, [(8, 8, 8)]), base=(7, 0, 0))
        blocks += dxf_block("inner", dxf_faces(vertices, triangles), base=(0, 6, 5))
        insert = dxf_entity("INSERT", {2: "outer", 41: 2, 42: 2, 43: 2, 50: 90}, [(100, 0, 50)])
        path.write_text(dxf_text(insert, blocks))


@pytest.mark.parametrize("name", ["a.dae", "a.gltf", "a.fbx", "a.dxf"])
def test_nested_nodes_place_the_mesh(cpu, name):
    save_nested(cpu.folder / name, *BOX)
    x, y, z = 2 * (BOX[0] + [1, 2, 3]).T
    assert_mesh(cpu, name, np.column_stack([100 - y, x, 50 + z]), 64000)


def test_the_nodes_of_a_3ds_file_place_its_copies(cpu):
    meshes.save_3ds(cpu.folder / "a.3ds", *BOX, master_scale=10, places=[(1, 2, 3), (50, 0, 0)])
    assert_mesh(cpu, "a.3ds", np.vstack([BOX[0] + [1, 2, 3], BOX[0] + [50, 0, 0]]), 16000)


def amf_instance(part, **numbers):
    inner = "".join(f"<{name}>{value}</{name}>" for name, value in numbers.items())
    return f'<instance objectid="{part}">{inner}</instance>'


def test_the_constellations_of_an_amf_file_place_its_copies(cpu):
    pair = amf_instance(1) + amf_instance(1, deltax=100, deltay=2, deltaz=3, rx=90, ry=0, rz=90)
    whole = amf_instance(2, deltay=7, rz=180)
    constellations = (
        f'<constellation id="3">{whole}</constellation><constellation id="2">{pair}</constellation>'
    )
    meshes.save_amf(cpu.folder / "a.amf", *BOX, constellations)
    both = np.vstack([BOX[0], BOX[0][:, [2, 0, 1]] + [100, 2, 3]])
    assert_mesh(cpu, "a.amf", both * [-1, -1, 1] + [0, 7, 0], 16000)


@pytest.mark.parametrize("zipped", [False, True])
def test_every_volume_of_an_amf_object_counts(cpu, zipped):
    vertices, triangles = meshes.joined(BOX, (BOX[0] + 50, BOX[1]))
    meshes.save_amf(path := cpu.folder / "a.amf", vertices, triangles)
    thirteenth = "<triangle><v1>8</v1>"
    second = '</volume><volume materialid="2"><color><r>1</r><g>0</g><b>0</b></color>'
    path.write_text(path.read_text().replace(thirteenth, second + thirteenth, 1))
    if zipped:
        meshes.save_zipped(path, {"part.amf": path.read_text()})
    assert_mesh(cpu, "a.amf", vertices, 16000)


def test_a_mirrored_array_of_dxf_blocks(cpu):
    insert = dxf_entity("INSERT", {2: "box", 70: 2, 44: 30, 210: 0, 220: 0, 230: -1}, [(1, 2, 3)])
    (cpu.folder / "a.dxf").write_text(dxf_text(insert, dxf_block("box", dxf_faces(BOX[0], QUADS))))
    assert_mesh(cpu, "a.dxf", np.vstack([BOX[0] + [1, 2, 3], BOX[0] + [31, 2, 3]]) * [-1, 1, -1], 16000)


@pytest.mark.parametrize("start", range(4))
def test_a_concave_dxf_face(cpu, start):
    dart = np.roll([[0, 0], [4, -1], [2, 0], [4, 1]], start, axis=0)
    vertices = np.array([[x, y, z] for z in (0, 1) for x, y in dart])
    sides = [[i, (i + 1) % 4, (i + 1) % 4 + 4, i + 4] for i in range(4)]
    meshes.save_dxf(cpu.folder / "a.dxf", vertices, [[0, 1, 2, 3], [4, 5, 6, 7], *sides])
    assert_mesh(cpu, "a.dxf", vertices, 2)


OUTLINES = {
    "L": ([[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]], 3),
    "corners in line": ([[0, 0], [1, 0], [2, 0], [2, 1], [2, 2], [1, 2], [1, 1], [0, 1]], 3),
    "corners twice": ([[0, 0], [2, 0], [2, 0], [2, 1], [1, 1], [1, 1], [1, 2], [0, 2], [0, 2]], 3),
    "U": ([[0, 0], [3, 0], [3, 3], [2, 3], [2, 1], [1, 1], [1, 3], [0, 3]], 7),
    "hole": ([[0, 0], [3, 0], [3, 3], [0, 3], [0, 0], [1, 1], [1, 2], [2, 2], [2, 1], [1, 1]], 8),
}


@pytest.mark.parametrize("name", ["a.obj", "a.ply", "a.x3d", "a.fbx"])
@pytest.mark.parametrize("outline", OUTLINES)
def test_a_concave_face_is_covered_once_from_whichever_corner_it_starts(cpu, name, outline):
    points, area = OUTLINES[outline]
    rings = [np.roll(points, start, axis=0)[::way] for start in range(len(points)) for way in (1, -1)]
    vertices = np.array([[x, y, z] for z, ring in enumerate(rings) for x, y in ring])
    save = {"a.obj": meshes.save_obj, "a.ply": meshes.save_text_ply, "a.fbx": meshes.save_fbx} | SAVERS
    save[name](cpu.folder / name, vertices, np.arange(len(vertices)).reshape(len(rings), -1))
    results = cpu.run(changed(job_of(name), {"bodies.part.thickness": 0.01}))
    a, b, c = results["frames/meshes/0/vertices"][results["frames/meshes/0/triangles"].T]
    areas = np.bincount(a[:, 2].astype(int), np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2)
    assert areas.tolist() == [area] * len(rings)


@pytest.mark.parametrize(("shift", "scale"), [(0.005, 1), (0, 1.005)])
def test_a_node_that_moves_its_mesh_by_little(cpu, shift, scale):
    node = {"mesh": 0, "translation": [shift, 0, 0], "scale": [scale, 1, 1]}
    meshes.save_gltf(cpu.folder / "a.gltf", *HALVES, [{"children": [1]}, node])
    assert_mesh(cpu, "a.gltf", HALVES[0] * [scale, 1, 1] + [shift, 0, 0], 0.125 * scale)


@pytest.mark.parametrize(
    ("uri", "buffer"), [("my%20p%C3%A4rt%25.bin", "my pärt%.bin"), ("a%20b.bin", "a%20b.bin")]
)
def test_a_gltf_file_names_its_buffer_by_uri(cpu, uri, buffer):
    (cpu.folder / "50%25").mkdir()
    meshes.save_gltf(cpu.folder / "50%25/a.gltf", *BOX, uri=uri, buffer=buffer)
    assert_mesh(cpu, "50%25/a.gltf", BOX[0], 8000)
    (cpu.folder / "50%25" / buffer).unlink()
    done = cpu.call("replay", "1.h5", "--world", "0", "--backend", "cpu")
    assert done.returncode == 0, done.stderr


def respelled(text, suffix, rng):
    """The same mesh, as another program or a person might have written it."""

    def number(match):
        value = float(match[0])
        bare = re.sub(r"^(-?)0\.", r"\1.", f"{value:g}")
        forms = [bare, f"{value:+g}", f"{value:#.4g}".rstrip("0"), f"{value:.4f}D+00"]
        return rng.choice(forms if value else ["0", ".0", "+0", "0.", "0.E0"])

    lines = []
    for line in text.splitlines():
        if line.startswith(("v ", "vertex ")) or (
            re.fullmatch(r"[-\d.]+( \S+){2}", line) and line != "8 12 0"
        ):
            line = re.sub(r"-?[\d.]+", number, line)
        if line.startswith("v "):
            line += rng.choice(["", " 1", " .8 .8 1", " 0.8 0.1 0.2 1.0", " 255 0 0", " # 1 2 3", "#"])
            line = rng.choice(["", "vn 0 .6 .8\nvt .5\n", "# C:\\parts\\\n"]) + line
        if line.startswith("f "):
            line = re.sub(r"\d+", lambda index: rng.choice(["", "+", "0"]) + index[0], line)
            line = line.replace(" ", rng.choice([" ", " \\\n"]), 1) + rng.choice(["", " # 7 8"])
        if suffix == "stl":
            line = rng.choice([line, line.upper(), line.title()])
        if lines:
            line = rng.choice(["", "  ", "\t", "\n"]) + line.replace(" ", rng.choice([" ", "\t", "   "]))
        lines.append(line + rng.choice(["", " "]))
    ending = rng.choice(["\n", "\r\n", "\r"])
    text = "\n".join(lines).replace("\n", ending) + rng.choice(["", ending])
    return text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))


@pytest.mark.parametrize(
    ("suffix", "save"),
    [
        ("obj", meshes.save_obj),
        ("stl", meshes.save_text_stl),
        ("ply", meshes.save_text_ply),
        ("off", meshes.save_off),
    ],
)
def test_any_spelling_gives_the_same_bits(cpu, suffix, save):
    names = [f"{seed}.{suffix}" for seed in range(12)]
    save(cpu.folder / names[0], *HALVES)
    for seed, name in enumerate(names[1:]):
        (cpu.folder / name).write_bytes(
            respelled((cpu.folder / names[0]).read_text(), suffix, random.Random(seed))
        )
    results = cpu.run(job_of(names[0]) | {"sweep": {"product": {"bodies.part.file": names}}})
    assert results["bodies/part/mass"][0] == pytest.approx(0.125)
    assert all(results.world(world) == results.world(0) for world in range(len(names)))


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data + b"\n",
        lambda data: data + bytes(100),
        lambda data: data + b"endsolid part\r\n",
        lambda data: data[:80] + bytes(4) + data[84:],
        lambda data: b"\xef\xbb\xbf" + data[3:],
        lambda data: b"\xff\xfe" + data[2:],
    ],
    ids=["line feed", "zeros", "text", "no count", "UTF-8 mark", "UTF-16 mark"],
)
def test_a_binary_stl_with_an_odd_header_or_end(cpu, change):
    meshes.save_stl(path := cpu.folder / "a.stl", *BOX)
    path.write_bytes(change(path.read_bytes()))
    assert_mesh(cpu, "a.stl", BOX[0], 8000)


def test_an_off_file_with_remarks_colours_and_faces_of_twelve_corners(cpu):
    angles = np.radians(np.arange(0, 360, 30))
    vertices = np.array([[np.cos(angle), np.sin(angle), z] for z in (0, 1) for angle in angles])
    sides = [[i, (i + 1) % 12, (i + 1) % 12 + 12, i + 12] for i in range(12)]
    lines = meshes.listed(vertices, [range(12), range(12, 24), *sides]).replace(
        "\n", " 255 0 0 255\n# next\n"
    )
    (cpu.folder / "a.off").write_text(f"# a prism\nCOFF 24 14 36\n{lines}")
    assert_mesh(cpu, "a.off", vertices, 3)


def test_a_mesh_in_map_coordinates_is_refused_before_rounding_deforms_it(cpu):
    meshes.save_obj(cpu.folder / "a.obj", BOX[0] + [4e5, 0, 0], BOX[1])
    assert cpu.run(job_of("a.obj"))["bodies/part/mass"][0] == pytest.approx(8000, rel=1e-4)
    meshes.save_obj(cpu.folder / "a.obj", BOX[0] * 1.01 + [4e5, 5.4e6, 0], BOX[1])
    assert "5.41e+06 from its origin" in cpu.refusal(job_of("a.obj"))


LOOP = '<node id="loop"><instance_node url="#loop"/></node>'
OWN_PART = '<object id="1"><components><component objectid="1"/></components></object>'
ELSEWHERE = '<item objectid="1"/><item objectid="2" p:path="/3D/other.model"/>'
ABSENT = f'<constellation id="2">{amf_instance(9)}</constellation>'
UNREAD = "<Viewpoint/><Collision><Transform><Shape><Box/></Shape></Transform></Collision>"
COPIES = {"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}}}
BAD = [
    ("a.obj", meshes.save_obj, (b"v 10 0 0", b"v 10 0"), "line 2: a vertex needs three numbers"),
    ("a.obj", meshes.save_obj, (b"v 0 20 0", b"v 0 20mm 0"), "line 3: a vertex needs three numbers"),
    ("a.stl", meshes.save_text_stl, (b"endloop", b"vertex 1 1 1\nendloop"), "line 8: a facet needs three"),
    ("a.stl", meshes.save_stl, (b"\x0c\0\0\0", b"\x0a\0\0\0"), "counts 10 triangles, and it holds 12"),
    ("a.off", meshes.save_off, (b"8 12", b"8 13"), "it ends early"),
    ("a.dxf", meshes.save_dxf, (b" 21\n20", b" 21\n20,5"), "line 21: the entity has a bad number"),
    ("a.dxf", meshes.save_dxf, (b"ENTITIES", b"OBJECTS"), "it holds no 3DFACE or polyface mesh"),
    ("a.dxf", meshes.save_dxf, (b"0\nENDSEC\n0\nEOF\n", b""), "it ends early"),
    ("a.dxf", meshes.save_dxf, (b"ENTITIES\n", b"ENTITIES\n0\nINSERT\n2\nlid\n"), "names no block"),
    ("a.dxf", save_polyface, (b" 71\n-1", b" 71\n9"), "a bad number or corner"),
    ("a.amf", meshes.save_amf, (b"<x>10</x>", b"<x>10,5</x>"), "line 3: a vertex needs three numbers"),
    ("a.amf", meshes.save_amf, (b"<v1>0</v1>", b"<v1>8</v1>"), "line 10: a triangle needs three"),
    ("a.amf", meshes.save_amf, (b"</amf>", b""), "it ends early"),
    ("a.amf", meshes.save_amf, (b"</amf>", b'<object id="1"/></amf>'), "an earlier object has this id"),
    ("a.amf", partial(meshes.save_amf, constellations=ABSENT), (b"", b""), "names no object"),
    (
        "a.x3d",
        partial(meshes.save_x3d, more=UNREAD),
        (b"", b""),
        "a Shape within <Collision> is not supported",
    ),
    (
        "a.glb",
        partial(meshes.save_gltf, extensionsRequired=["KHR_mesh_quantization"]),
        (b"", b""),
        "KHR_mesh_quantization is not supported",
    ),
    (
        "a.STEP",
        lambda path, *_: path.write_text("ISO-10303-21;\n"),
        (b"", b""),
        "STEP and IGES are not supported",
    ),
    ("a.dae", partial(meshes.save_collada, nodes=LOOP), (b"", b""), "a part holds itself"),
    ("a.3mf", meshes.save_3mf, (b"PK\5\6", b""), "it is broken: "),
    ("a.3mf", partial(meshes.save_3mf, objects=OWN_PART), (b"", b""), "a part holds itself"),
    ("a.3mf", partial(meshes.save_3mf, build=ELSEWHERE), (b"", b""), "production extension is not supported"),
    (
        "a.gltf",
        partial(meshes.save_gltf, nodes=[COPIES]),
        (b"", b""),
        "EXT_mesh_gpu_instancing is not supported",
    ),
]


@pytest.mark.parametrize(("name", "save", "damage", "cause"), BAD, ids=range(len(BAD)))
def test_a_refusal_names_the_true_cause(cpu, name, save, damage, cause):
    save(path := cpu.folder / name, *BOX)
    path.write_bytes(path.read_bytes().replace(*damage, 1))
    assert cause in cpu.refusal(job_of(name))


@pytest.mark.skipif(not FAULTS.exists(), reason="../shared/faults is not there")
@pytest.mark.parametrize(
    "name",
    [f"{stem}.obj" for stem in ("dot7", "dot", "vndot", "rgba", "indent", "cmt")]
    + ["aupper.stl", "bpad.stl", "ext20.gltf", "b.dae", "b.3ds", "b.dxf", "b.fbx"],
)
def test_the_shared_files(cpu, name):
    vertices, volume = (BOX[0], 8000) if name.startswith("b.") else (box_mesh([1, 1, 1])[0], 1)
    assert_mesh(cpu, str(FAULTS / name), vertices, volume)
