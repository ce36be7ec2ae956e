"""Writes a world's frames as VTKHDF, which ParaView plays as time steps."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from sandlot.contacts import contacts_of, default_blur, has_contacts, on_body, surface_map, touched_by_grains
from sandlot.files import replacing
from sandlot.frames import Frames, Piece
from sandlot.ownership import VTKHDF
from sandlot.results import FilePath, Results

VERSION = (2, 1)
TOPOLOGIES = ("Vertices", "Lines", "Polygons", "Strips")


def _append(group: h5py.Group, name: str, rows: NDArray[Any] | list[Any]) -> int:
    """Gives the place of the first new row."""
    rows = np.asarray(rows)
    if name not in group:
        group.create_dataset(
            name,
            (0, *rows.shape[1:]),
            rows.dtype,
            maxshape=(None, *rows.shape[1:]),
            chunks=(4096, *rows.shape[1:]),
            compression="gzip",
            compression_opts=1,
        )
    dataset = group[name]
    first = len(dataset)
    dataset.resize(first + len(rows), axis=0)
    dataset[first:] = rows
    return first


def _typed(parent: h5py.Group, name: str, kind: str) -> h5py.Group:
    group = parent.create_group(name, track_order=True)
    group.attrs["Version"] = VERSION
    group.attrs["Type"] = np.bytes_(kind)  # VTK reads only strings of a fixed length
    return group


def _add_step(block: h5py.Group, piece: Piece, time: float) -> None:
    steps = block.require_group("Steps")
    step = _append(steps, "Values", [time])
    steps.attrs["NSteps"] = step + 1
    _append(steps, "PartOffsets", [step])
    _append(steps, "NumberOfParts", [1])
    _append(steps, "PointOffsets", [_append(block, "Points", piece.points)])
    _append(block, "NumberOfPoints", [len(piece.points)])
    for place, fields in (("PointData", piece.fields), ("CellData", piece.face_fields)):
        for name, values in fields.items():
            _append(steps, f"{place}Offsets/{name}", [_append(block, f"{place}/{name}", values)])
    cells = (
        {"Vertices": np.arange(len(piece.points))[:, None]}
        if piece.kind in ("fills", "contacts")
        else {"Polygons": piece.triangles}
    )
    cell_offsets, id_offsets = [], []
    for topology in TOPOLOGIES:
        group, own = block.require_group(topology), cells.get(topology, np.empty((0, 1))).astype(np.int64)
        id_offsets.append(_append(group, "Connectivity", own.ravel()))
        cell_offsets.append(_append(group, "Offsets", np.arange(len(own) + 1) * own.shape[1]) - step)
        _append(group, "NumberOfCells", [len(own)])
        _append(group, "NumberOfConnectivityIds", [own.size])
    _append(steps, "CellOffsets", [cell_offsets])
    _append(steps, "ConnectivityIdOffsets", [id_offsets])


def _loads(frames: Frames, frame: int) -> Iterator[Piece]:
    """For each body that may touch grains: its contact points, and its surface with the stresses on it."""
    table, blur = contacts_of(frames, frame), default_blur(frames)
    for body in touched_by_grains(frames.tree):
        contacts, (orientation, position) = on_body(frames, body, frame, table), frames.pose(body, frame)
        turn = orientation.as_matrix().T
        points, normals, forces = contacts @ turn
        fields: dict[str, NDArray[Any]] = {"normal": normals, "force": forces}
        yield Piece("contacts", f"{body}.contacts", points + position, np.empty((0, 3), np.intp), fields)
        stresses = surface_map(frames, body, {frame: contacts}, blur).isel(
            face=slice(None if frames.is_there(body, frame) else 0)
        )
        corners = stresses["corners"].values.reshape(-1, 3)
        vertices, triangles = np.unique(corners, axis=0, return_inverse=True)
        fields = {name: stresses[name].values for name in ("pressure", "shear_stress")}
        fields["traction"] = stresses["traction"].values @ turn
        yield Piece(
            "bodies", f"{body}.pressure", vertices @ turn + position, triangles.reshape(-1, 3), {}, fields
        )


def export_vtkhdf(results: Results, path: FilePath, world: int | None = None) -> Path:
    """A block for each fill, cloth and body of the world, in job coordinates. Name it *.vtkhdf.

    Where the frames have contacts, a body B adds the blocks B.contacts and B.pressure.
    """
    frames = Frames(results, world)
    # Without a cache of chunks, a full disk shows at a write. As a dataset closes, it would crash HDF5.
    with (
        replacing(path, VTKHDF, frames.tree) as draft,
        draft.open("w+b") as stream,
        h5py.File(stream, "w", rdcc_nbytes=0) as file,
    ):
        root = _typed(file, "VTKHDF", "MultiBlockDataSet")
        assembly = root.create_group("Assembly", track_order=True)
        for frame, time in enumerate(frames.times):
            loads = _loads(frames, frame) if has_contacts(frames.tree) else ()
            for index, piece in enumerate([*frames.pieces(frame), *loads]):
                if frame == 0:
                    _typed(root, f"block_{index}", "PolyData").attrs["Index"] = index
                    assembly[piece.name] = h5py.SoftLink(f"/VTKHDF/block_{index}")
                _add_step(root[f"block_{index}"], piece, time)
    return Path(path)
