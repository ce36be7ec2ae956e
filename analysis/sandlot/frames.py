"""One world's frames, in job coordinates: its grains, its cloths and its bodies' surfaces."""

import dataclasses
import itertools

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from sandlot.errors import InputError, unknown
from sandlot.results import Results, array, field, flag_names, members, opened, source
from sandlot.shapes import Surface, area_vectors, joined, patch, primitive

PLANE_MARGIN = 0.12  # of the scene's size


def framed_worlds(tree: xr.DataTree) -> list[int]:
    """The finished worlds that have frames."""
    if "frames" not in tree.children:
        raise InputError(
            f"{source(tree)}: it has no frames; add 'frames' to the job, or use 'sandlot replay'"
        )
    worlds = array(tree, "frames/frame_world").values  # which `isel(world=...)` does not cut
    finished = array(tree, "world").values[array(tree, "status").values != "pending"]
    return [int(world) for world in worlds[np.isin(worlds, finished)]]


def positions(tree: xr.DataTree, group: str, world: int, frame: int) -> NDArray[np.float64]:
    """(point, xyz) of a fill or a cloth, with NaN for the points that are not there."""
    stored = array(tree, f"frames/{group}/position").sel(frame_world=world)[frame]
    return np.asarray(stored.values + array(tree, "worlds/origin").sel(world=world).values, float)


def grain_radii(fill: xr.DataTree, worlds: list[int] | slice) -> NDArray[np.float64]:
    """(world) Half the spacing of the lattice that the grains start on; 0 if none ever enters."""
    volumes, counts = (field(fill, name).sel(world=worlds).values for name in ("volume", "count"))
    first = np.arange(len(counts)), np.argmax(counts > 0, axis=1)
    return np.where(counts[first] > 0, np.cbrt(volumes[first] / np.fmax(counts[first], 1)) / 2, 0)


def grain_radius(fill: xr.DataTree, world: int) -> float:
    return float(grain_radii(fill, [world])[0])


def _around(points: list[NDArray[np.float64]]) -> NDArray[np.float64]:
    every = np.concatenate(points)
    return np.array([np.nanmin(every, axis=0), np.nanmax(every, axis=0)])


def corners(bounds: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.array(list(itertools.product(*bounds.T)))


@dataclasses.dataclass(frozen=True)
class Piece:
    """A fill, a cloth or a body at one time. A fill has no triangles, and a body no fields."""

    kind: str  # "fills", "cloths", "bodies" or "contacts"
    name: str
    points: NDArray[np.float64]  # (point, xyz)
    triangles: NDArray[np.intp]  # (triangle, corner)
    fields: dict[str, NDArray[np.generic]]  # (point) or (point, xyz)
    face_fields: dict[str, NDArray[np.generic]] = dataclasses.field(
        default_factory=dict
    )  # the same, by triangle


class Frames:
    """The frames of one world; by default, of the first that has any."""

    def __init__(self, results: Results, world: int | None = None) -> None:
        self.tree = tree = opened(results)
        choices = framed_worlds(tree)
        if not choices or world not in (None, *choices):
            listed = ", ".join(map(str, choices[:10])) + ", ..." * (len(choices) > 10)
            advice = f"choose from {listed}, or use" if choices else "wait for the run, or use"
            if not choices and not np.isin(array(tree, "frames/frame_world"), array(tree, "world")).all():
                advice = "those with frames were cut from this tree; keep one, or use"
            which = "no finished world has" if world is None else f"world {world} has no"
            raise InputError(f"{source(tree)}: {which} frames; {advice} 'sandlot replay'")
        self.world = choices[0] if world is None else world
        self.bodies = members(tree, "bodies")
        self.matter = {
            f"{kind}/{name}": node
            for kind in ("fills", "cloths")
            for name, node in members(tree, kind).items()
        }
        self.times = self._times_reached()
        self._solids: dict[str, list[Surface]] = {}
        self._lifetimes: dict[str, tuple[float, float]] = {}
        self._planes: list[tuple[str, Rotation, NDArray[np.float64]]] = []
        self._poses = {
            name: [
                field(node, key).sel(world=self.world, time=self.times).values
                for key in ("orientation", "position")
            ]
            for name, node in self.bodies.items()
        }
        self._read_parts()
        # (lower or upper, xyz) over all the frames: of all but the planes, and of the grains or cloth alone
        self.bounds, self.focus = self._bounds()
        self._cut_planes()

    def _times_reached(self) -> NDArray[np.float64]:
        """A world that diverged stops early."""
        times = array(self.tree, "frames/frame_time").values
        histories = [field(node, "count") for node in self.matter.values()]
        histories += [field(node, "slide") for node in self.bodies.values()]
        reached = times[np.isfinite(histories[0].sel(world=self.world, time=times).values)]
        if not len(reached):
            raise InputError(f"{source(self.tree)}: world {self.world} diverged before its first frame")
        return np.asarray(reached)

    def _read_parts(self) -> None:
        table = members(self.tree, "frames").get("parts")
        if table is None:  # as in the oldest files
            return
        first, count = (int(field(table, key).sel(frame_world=self.world)) for key in ("first", "count"))
        parts = table.to_dataset().isel(part=slice(first, first + count)).compute()
        for row, (body, shape) in enumerate(
            zip(flag_names(parts["body"]), flag_names(parts["shape"]), strict=True)
        ):
            part = {
                name: values.values[row] for name, values in parts.data_vars.items() if "part" in values.dims
            }
            turn = Rotation.from_quat(part["orientation"], scalar_first=True)
            self._lifetimes[body] = part["from"], part["until"]
            solids = self._solids.setdefault(body, [])
            if shape == "plane":
                self._planes.append((body, turn, part["position"]))
                continue
            if shape == "mesh":
                mesh = members(self.tree, "frames/meshes")[str(part["mesh"])].dataset
                own = Surface(mesh["vertices"].values * part["scale"], mesh["triangles"].values)
            else:
                own = primitive(shape, part["half_size"])
            solids.append(Surface(turn.apply(own.vertices) + part["position"], own.triangles))

    def pose(self, body: str, frame: int) -> tuple[Rotation, NDArray[np.float64]]:
        orientation, position = self._poses[body]
        return Rotation.from_quat(orientation[frame], scalar_first=True), position[frame]

    def _bounds(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        matter = [
            edges
            for node in self.matter.values()
            for key in ("lower", "upper")
            if np.isfinite(edges := field(node, key).sel(world=self.world, time=self.times).values).any()
        ]
        solids = [
            _around([piece.points])
            for frame in range(len(self.times))
            for piece in self._placed_bodies(frame)
            if len(piece.points)
        ]
        if not matter + solids:
            raise InputError(
                f"{source(self.tree)}: world {self.world} has no grains, cloth or finite body to show"
            )
        return _around(matter + solids), _around(matter or solids)

    def _cut_planes(self) -> None:
        """A plane reaches a little beyond all else, in every frame."""
        margin = PLANE_MARGIN * np.ptp(self.bounds, axis=0).max()
        for body, turn, place in self._planes:
            poses = [self.pose(body, frame) for frame in range(len(self.times))]
            seen = [orientation.inv().apply(corners(self.bounds) - at) for orientation, at in poses]
            local = turn.inv().apply(np.concatenate(seen) - place)
            own = patch(local.min(axis=0) - margin, local.max(axis=0) + margin)
            self._solids[body].append(Surface(turn.apply(own.vertices) + place, own.triangles))

    def is_there(self, body: str, frame: int) -> bool:
        start, end = self._lifetimes[body]
        return bool(start <= self.times[frame] <= end)

    def is_plane(self, body: str) -> bool:
        return any(name == body for name, _, _ in self._planes)

    def from_the_open_side(self, piece: Piece, eye: NDArray[np.float64]) -> NDArray[np.intp]:
        """Its triangles, without those of the planes that an eye in this direction would see from behind."""
        first = len(piece.triangles) - 2 * sum(name == piece.name for name, _, _ in self._planes)
        own, planes = np.split(piece.triangles, [max(first, 0)])
        return np.concatenate([own, planes[area_vectors(piece.points[planes]) @ eye > 0]])

    def surface(self, body: str) -> Surface:
        """In the body's own frame."""
        if not self._solids.get(body):
            raise unknown(source(self.tree), "body with a shape", body, self._solids)
        return joined(self._solids[body])

    def frame_at(self, time: float | None) -> int:
        """The nearest; by default, the last."""
        end = float(array(self.tree, "time")[-1])
        if time is not None and not 0 <= time <= end:
            raise InputError(
                f"{source(self.tree)}: the time {time} s is outside the run, from 0 to {end:g} s"
            )
        return len(self.times) - 1 if time is None else int(abs(self.times - time).argmin())

    def _placed_bodies(self, frame: int) -> list[Piece]:
        pieces = []
        for name, solids in self._solids.items():
            if solids and self.is_there(name, frame):
                (vertices, triangles), (orientation, position) = joined(solids), self.pose(name, frame)
                pieces.append(Piece("bodies", name, orientation.apply(vertices) + position, triangles, {}))
            else:
                pieces.append(Piece("bodies", name, np.empty((0, 3)), np.empty((0, 3), np.intp), {}))
        return pieces

    def stored(self, group: str) -> xr.DataTree:
        """The node under /frames of one of `matter`."""
        kind, name = group.split("/")
        return members(self.tree, f"frames/{kind}")[name]

    def _matter(self, group: str, frame: int) -> Piece:
        points = positions(self.tree, group, self.world, frame)
        there = np.isfinite(points[:, 0])
        fields = {"point": np.flatnonzero(there)}
        triangles = np.empty((0, 3), np.intp)
        for name, stored in self.stored(group).data_vars.items():
            if name == "triangles":
                listed = stored.sel(frame_world=self.world).values
                triangles = (np.cumsum(there) - 1)[listed[((listed >= 0) & there[listed]).all(axis=1)]]
            elif name != "position" and not str(name).startswith("contact_"):
                fields[str(name)] = stored.sel(frame_world=self.world)[frame].values[there]
        kind, name = group.split("/")
        return Piece(kind, name, points[there], triangles, dict(fields))

    def pieces(self, frame: int) -> list[Piece]:
        """The same fills, cloths and bodies in every frame. A body is empty while it touches nothing."""
        return [self._matter(group, frame) for group in self.matter] + self._placed_bodies(frame)
