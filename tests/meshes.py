"""Meshes made for the tests, and the files that hold them."""

import json
import struct
import zipfile
import zlib

import numpy as np


def box_mesh(size, centre=(0, 0, 0)):
    corners = np.array([[x, y, z] for z in (-0.5, 0.5) for y in (-0.5, 0.5) for x in (-0.5, 0.5)])
    quads = [(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)]
    return corners * size + centre, np.array([t for a, b, c, d in quads for t in ((a, b, c), (a, c, d))])


def turned_mesh(profile, sides=24):
    """A line of (radius, z) points, swept about z. Its seam and its poles repeat their vertices."""
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    vertices = np.array([[r * np.cos(a), r * np.sin(a), z] for r, z in profile for a in angles])
    first = np.array([ring * (sides + 1) + side for ring in range(len(profile) - 1) for side in range(sides)])
    return vertices, np.concatenate(
        [first[:, None] + [0, 1, sides + 2], first[:, None] + [0, sides + 2, sides + 1]]
    )


def sphere_mesh(radius, sides):
    return turned_mesh(
        [(radius * np.sin(a), -radius * np.cos(a)) for a in np.linspace(0, np.pi, sides // 2 + 1)], sides
    )


def joined(*meshes):
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in meshes)])
    return np.concatenate([v for v, _ in meshes]), np.concatenate(
        [t + s for (_, t), s in zip(meshes, starts, strict=False)]
    )


def save_obj(path, vertices, triangles):
    lines = [f"v {x:.9g} {y:.9g} {z:.9g}" for x, y, z in vertices] + [
        "f " + " ".join(map(str, face)) for face in triangles + 1
    ]
    path.write_text("\n".join(lines) + "\n")


def save_stl(path, vertices, triangles):
    records = np.zeros(len(triangles), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    records["corners"] = vertices[triangles]
    path.write_bytes(b"solid".ljust(80) + struct.pack("<I", len(triangles)) + records.tobytes())


def save_ply(path, vertices, triangles):
    header = ply_header(len(vertices), len(triangles), "binary_little_endian")
    faces = b"".join(struct.pack("<B3i", 3, *triangle) for triangle in triangles)
    path.write_bytes(header.encode() + vertices.astype("<f4").tobytes() + faces)


def save_text_stl(path, vertices, triangles):
    facets = "".join(
        "facet normal 0 0 0\nouter loop\n"
        + "".join(f"vertex {x:.9g} {y:.9g} {z:.9g}\n" for x, y, z in corners)
        + "endloop\nendfacet\n"
        for corners in vertices[triangles]
    )
    path.write_text(f"solid part\n{facets}endsolid part\n")


def words(values, separator=" "):
    return separator.join(f"{value:.9g}" for value in np.ravel(values))


def listed(vertices, faces):
    """The lines that PLY and OFF have in common."""
    return "".join(f"{words(row)}\n" for row in [*vertices, *([len(face), *face] for face in faces)])


def ply_header(vertex_count, face_count, form="ascii"):
    return (
        f"ply\nformat {form} 1.0\nelement vertex {vertex_count}\n"
        + "".join(f"property float {axis}\n" for axis in "xyz")
        + f"element face {face_count}\nproperty list uchar int vertex_indices\nend_header\n"
    )


def save_text_ply(path, vertices, faces):
    path.write_text(ply_header(len(vertices), len(faces)) + listed(vertices, faces))


def save_off(path, vertices, faces):
    path.write_text(f"OFF\n{len(vertices)} {len(faces)} 0\n" + listed(vertices, faces))


def save_gltf(path, vertices, triangles, nodes=None, uri=None, buffer=None, **top):
    """The first node is the scene. Without any, one doubles the vertices, which are halved for that."""
    points = (vertices if nodes else vertices / 2).astype("<f4")
    data = points.tobytes() + triangles.astype("<u4").tobytes()
    buffer = path.with_name(buffer) if buffer else path.with_suffix(".bin")
    document = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": nodes or [{"mesh": 0, "scale": [2, 2, 2]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "buffers": [
            {"byteLength": len(data)} | ({} if path.suffix == ".glb" else {"uri": uri or buffer.name})
        ],
        "bufferViews": [
            {"buffer": 0, "byteLength": points.nbytes},
            {"buffer": 0, "byteOffset": points.nbytes, "byteLength": len(data) - points.nbytes},
        ],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": len(points), "type": "VEC3"},
            {"bufferView": 1, "componentType": 5125, "count": triangles.size, "type": "SCALAR"},
        ],
    }
    text = json.dumps(document | top).encode()
    if path.suffix == ".glb":
        text += b" " * (-len(text) % 4)
        chunks = (
            struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN") + data
        )
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
    else:
        path.write_bytes(text)
        buffer.write_bytes(data)


COLLADA_MESH = '<instance_geometry url="#part"/>'


def save_collada(path, vertices, triangles, metres=1, up="Y_UP", nodes=None, library=""):
    path.write_text(f"""<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<asset><unit name="unit" meter="{metres}"/><up_axis>{up}</up_axis></asset>
<library_geometries><geometry id="part"><mesh>
<source id="p"><float_array id="a" count="{vertices.size}">{words(vertices)}</float_array>
<technique_common><accessor source="#a" count="{len(vertices)}" stride="3">
<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
</accessor></technique_common></source>
<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<triangles count="{len(triangles)}"><input semantic="VERTEX" source="#v" offset="0"/>
<p>{words(triangles)}</p></triangles>
</mesh></geometry></library_geometries>
<library_nodes>{library}</library_nodes>
<library_visual_scenes><visual_scene id="scene">{nodes or f"<node id='part'>{COLLADA_MESH}</node>"}
</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene></COLLADA>""")


def chunk(kind, *parts):
    data = b"".join(parts)
    return struct.pack("<HI", kind, 6 + len(data)) + data


def save_3ds(path, vertices, triangles, master_scale=1, objects=1, places=()):
    """Each place is a node that shows the first object."""
    faces = np.column_stack([triangles, np.zeros(len(triangles))]).astype("<u2")
    mesh = chunk(
        0x4100,
        chunk(0x4110, struct.pack("<H", len(vertices)), vertices.astype("<f4").tobytes()),
        chunk(0x4120, struct.pack("<H", len(faces)), faces.tobytes()),
    )
    editor = [chunk(0x4000, b"part%d\0" % number, mesh) for number in range(objects)]
    nodes = [
        chunk(
            0xB002,
            chunk(0xB010, b"part0\0", struct.pack("<HHh", 0, 0, -1)),
            chunk(0xB020, struct.pack("<10xI6x3f", 1, *place)),
        )
        for place in places
    ]
    scale = chunk(0x0100, struct.pack("<f", master_scale))
    path.write_bytes(chunk(0x4D4D, chunk(0x3D3D, scale, *editor), chunk(0xB000, *nodes) if nodes else b""))


def dxf_entity(kind, groups=None, points=()):
    groups = {0: kind} | (groups or {})
    for number, point in enumerate(points):
        groups |= {10 * (axis + 1) + number: f"{point[axis]:.9g}" for axis in range(3)}
    return "".join(f"{code:3}\n{value}\n" for code, value in groups.items())


def dxf_faces(vertices, faces):
    return "".join(dxf_entity("3DFACE", {8: 0}, vertices[[*face, face[-1]][:4]]) for face in faces)


def dxf_polyface(vertices, faces):
    """Each face's first edge is hidden, which a negative index says."""
    corners = [{71 + c: (i + 1) * (1 if c else -1) for c, i in enumerate(face)} for face in faces]
    return (
        dxf_entity("POLYLINE", {70: 64, 71: len(vertices), 72: len(faces)})
        + "".join(dxf_entity("VERTEX", {70: 192}, [vertex]) for vertex in vertices)
        + "".join(dxf_entity("VERTEX", {70: 128} | each, [(0, 0, 0)]) for each in corners)
        + dxf_entity("SEQEND")
    )


def dxf_block(name, entities, base=(0, 0, 0)):
    return dxf_entity("BLOCK", {2: name}, [base]) + entities + dxf_entity("ENDBLK")


def dxf_text(entities, blocks=""):
    sections = {"HEADER": "9\n$INSUNITS\n70\n4\n", "BLOCKS": blocks, "ENTITIES": entities}
    return (
        "".join(f"0\nSECTION\n2\n{name}\n{body}0\nENDSEC\n" for name, body in sections.items()) + "0\nEOF\n"
    )


def save_dxf(path, vertices, faces):
    path.write_text(dxf_text(dxf_faces(vertices, faces)))


def fbx_text(name, values, children=None):
    if values and isinstance(values[0], np.ndarray):
        return f"{name}: *{values[0].size} {{\na: {words(values[0], ',')}\n}}\n"
    body = "" if children is None else " {\n" + "".join(fbx_text(*child) for child in children) + "}"
    return f"{name}: {', '.join(map(json.dumps, values))}{body}\n"


def fbx_value(value, is_id):
    if isinstance(value, np.ndarray):
        kind, data = (b"d", value.astype("<f8")) if value.dtype.kind == "f" else (b"i", value.astype("<i4"))
        packed = zlib.compress(data.tobytes(), 1)
        return kind + struct.pack("<3I", value.size, 1, len(packed)) + packed
    if isinstance(value, str):
        text = "\0\1".join(reversed(value.split("::"))).encode()
        return b"S" + struct.pack("<I", len(text)) + text
    kind, form = (b"D", "<d") if isinstance(value, float) else (b"L", "<q") if is_id else (b"I", "<i")
    return kind + struct.pack(form, value)


def fbx_binary(at, records):
    """Records that start at that offset, with the empty one that ends them."""
    data = bytearray()
    for name, values, *children in records:
        own = b"".join(fbx_value(value, name in ("Geometry", "Model", "C")) for value in values)
        end = at + len(data) + 13 + len(name) + len(own)
        inner = fbx_binary(end, *children) if children else b""
        data += (
            struct.pack("<3IB", end + len(inner), len(values), len(own), len(name))
            + name.encode()
            + own
            + inner
        )
    return bytes(data) + bytes(13)


def save_fbx(path, vertices, faces, centimetres=1, up=1, models=None, binary=False):
    """A model is its parent's number or None, whether it has the mesh, and its Lcl properties."""
    corners = np.array(faces)
    corners[:, -1] = ~corners[:, -1]
    axes = {"UpAxis": up, "FrontAxis": (up + 1) % 3, "CoordAxis": (up + 2) % 3}
    settings = [("P", [name, "int", "Integer", "", axis]) for name, axis in axes.items()]
    settings.append(("P", ["UnitScaleFactor", "double", "Number", "", float(centimetres)]))
    arrays = [("Vertices", [vertices.astype(float)]), ("PolygonVertexIndex", [corners])]
    objects, links = [("Geometry", [1, "Geometry::part", "Mesh"], arrays)], []
    for number, (parent, has_mesh, placement) in enumerate(models or [(None, True, {})], 2):
        own = [("P", [f"Lcl {k}", f"Lcl {k}", "", "A", *map(float, v)]) for k, v in placement.items()]
        head = [number, f"Model::m{number}", "Mesh" if has_mesh else "Null"]
        objects.append(("Model", head, [("Version", [232]), ("Properties70", [], own)]))
        links += [("C", ["OO", number, 0 if parent is None else parent + 2])] + [
            ("C", ["OO", 1, number])
        ] * has_mesh
    records = [
        ("FBXHeaderExtension", [], [("FBXHeaderVersion", [1003]), ("FBXVersion", [7400])]),
        ("GlobalSettings", [], [("Version", [1000]), ("Properties70", [], settings)]),
        ("Objects", [], objects),
        ("Connections", [], links),
    ]
    if binary:
        path.write_bytes(b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", 7400) + fbx_binary(27, records))
    else:
        path.write_text("; FBX 7.4.0 project file\n" + "".join(fbx_text(*record) for record in records))


def save_zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in members.items():
            archive.writestr(name, text)


def save_zae(path, *mesh, **options):
    save_collada(path, *mesh, **options)
    save_zipped(path, {"manifest.xml": "<dae_root>a.dae</dae_root>", "a.dae": path.read_text()})


def save_3mf(path, vertices, triangles, objects="", build='<item objectid="1"/>'):
    points = "".join(f'<vertex x="{x:.9g}" y="{y:.9g}" z="{z:.9g}"/>\n' for x, y, z in vertices)
    faces = "".join(f'<triangle v1="{a}" v2="{b}" v3="{c}"/>\n' for a, b, c in triangles)
    model = f"""<?xml version="1.0"?><model unit="millimeter"><resources><object id="1" type="model">
<mesh><vertices>{points}</vertices><triangles>{faces}</triangles></mesh></object>
{objects}</resources><build>{build}</build></model>"""
    kind = "http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"
    link = f'<Relationships><Relationship Target="/3D/3dmodel.model" Id="a" Type="{kind}"/></Relationships>'
    save_zipped(path, {"_rels/.rels": link, "3D/3dmodel.model": model})


def save_amf(path, vertices, triangles, constellations=""):
    points = "".join(
        f"<vertex><coordinates><x>{x:.9g}</x><y>{y:.9g}</y><z>{z:.9g}</z></coordinates></vertex>\n"
        for x, y, z in vertices
    )
    faces = "".join(f"<triangle><v1>{a}</v1><v2>{b}</v2><v3>{c}</v3></triangle>\n" for a, b, c in triangles)
    path.write_text(f"""<?xml version="1.0"?><amf unit="millimeter"><object id="1">
<mesh><vertices>{points}</vertices><volume>{faces}</volume></mesh></object>{constellations}</amf>""")


def save_x3d(path, vertices, faces, more=""):
    indices = " ".join(f"{words(face)} -1" for face in faces)
    path.write_text(f"""<?xml version="1.0"?><X3D><Scene><Group DEF="n0"><Shape DEF="a > b">
<IndexedFaceSet coordIndex="{indices}"><Coordinate point="{words(vertices)}"/></IndexedFaceSet>
</Shape></Group>{more}</Scene></X3D>""")
