"""How far a collapse runs out, and the heap that it leaves."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from sandlot.errors import InputError, unknown
from sandlot.flanks import NoAngle, columns, flank
from sandlot.frames import framed_worlds, grain_radii, grain_radius, positions
from sandlot.quantities import labelled
from sandlot.results import Results, array, field, member, members, opened, source, world_vectors

DIRECTIONS = {"x": (0, 1), "-x": (0, -1), "y": (1, 1), "-y": (1, -1)}
MOST_SPEED = 0.05  # of a flank at rest, over the square root of gravity times the heap's height


def _direction(along: str) -> tuple[int, int]:
    if along.removeprefix("+") not in DIRECTIONS:
        raise unknown("along", "direction", along, DIRECTIONS)
    return DIRECTIONS[along.removeprefix("+")]


def _clear_of_seam(tree: xr.DataTree, node: xr.DataTree, axis: int) -> NDArray[np.bool_]:
    """(world, time) Whether the fill's bounds along the axis cannot have wrapped yet."""
    period = world_vectors(tree, "period").values[:, axis, None]
    if not (period > 0).any():
        return np.ones(field(node, "count").shape, bool)
    start = array(tree, "worlds/origin").values[:, axis, None]
    lower, upper = (field(node, name).values[..., axis] for name in ("lower", "upper"))
    rooms = np.array([lower - start, start + period - upper])
    strides = np.nan_to_num(-np.diff(rooms, prepend=rooms[..., :1]))
    spacing = 2 * grain_radii(node, slice(None))[:, None]
    is_near = (period > 0) & (rooms < np.maximum(strides, spacing)).any(axis=0)
    return np.asarray(~np.logical_or.accumulate(is_near, axis=1))


def runout(results: Results, fill: str, along: str | None = None) -> xr.DataArray:
    """(world, time) How far the furthest grain lies beyond the fill's first edge, along x, -x, y or -y.

    By default it is the mean of the four, which is the growth of a round column's radius.
    It is NaN once the fill has come to the end of a periodic axis.
    """
    tree = opened(results)
    node = member(tree, "fill", fill, "fills")
    directions = [_direction(along)] if along else list(DIRECTIONS.values())
    edges = [
        sign * field(node, "upper" if sign > 0 else "lower").isel(xyz=axis, drop=True)
        for axis, sign in directions
    ]
    edge = sum(edges[1:], edges[0]) / len(edges)
    first = edge.values[np.arange(len(edge)), edge.notnull().values.argmax(axis=1)]  # it may enter late
    for axis in {axis for axis, _ in directions}:
        if not (is_clear := _clear_of_seam(tree, node, axis)).all():
            warnings.warn(
                f"{source(tree)}: {fill!r} reaches the end of the periodic {'xy'[axis]}, so its run-out is "
                "NaN from then on; give `along` another axis, or lengthen the period",
                stacklevel=2,
            )
            edge = edge.where(is_clear)
    return labelled(edge - first[:, None], "runout", "m")


def _made_whole(
    points: NDArray[np.float64], periods: NDArray[np.float64], column: float
) -> NDArray[np.float64]:
    """Moves the seam of a periodic x or y to where the fill is lowest, so that it cuts no heap."""
    points, there = points.copy(), np.isfinite(points[:, 0])
    for axis in np.flatnonzero(periods[:2] > 0):
        count = max(1, round(periods[axis] / column))
        places = (points[there, axis] - points[there, axis].min()) / periods[axis] * count + 0.25
        laps, strips = np.divmod(places.astype(int), count)
        points[there, axis] -= laps * periods[axis]  # the first strip begins just under the upper end
        tops = np.full(count, points[there, 2].min() - column)
        np.maximum.at(tops, strips, points[there, 2])
        lowest = int((tops < tops.min() + column / 4).argmax())
        if min(tops[0], tops[-1]) >= tops.min() + column / 4:
            points[np.flatnonzero(there)[strips < lowest], axis] += periods[axis]
    return points


def _last_frames(tree: xr.DataTree, fill: str, whole: bool) -> Iterator[tuple[int, NDArray[np.float64]]]:
    """Each world that ends with grains of the fill in a frame, and its `positions`; see `_made_whole`."""
    node = member(tree, "fill", fill, "fills")
    found = False
    for world in framed_worlds(tree):
        points = positions(tree, f"fills/{fill}", world, -1)
        if np.isfinite(points).any():
            found = True
            if whole:
                periods = world_vectors(tree, "period").sel(world=world).values
                points = _made_whole(points, periods, 4 * grain_radius(node, world))
            yield world, points
    if not found:
        raise InputError(f"{source(tree)}: no world with frames has grains of {fill!r} at its end")


def _profile(
    points: NDArray[np.float64], radius: float, along: str | None, highest: bool
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The highest or the median top of the columns, each a voxel wide, at each distance."""
    voxel, points = 4 * radius, points[np.isfinite(points[:, 0])]
    if highest:  # A lone grain, as in flight, is no top.
        joined = np.asarray(KDTree(points).query(points, 2)[0])[:, 1] < voxel
        points = points[joined] if joined.any() else points
    tops = points[columns(points / voxel)[0]]
    if along:
        axis, sign = _direction(along)
        distance = sign * tops[:, axis]
    else:
        distance = np.linalg.norm(tops[:, :2] - points[:, :2].mean(axis=0), axis=1)
    rings = pd.DataFrame({"distance": distance, "height": tops[:, 2] + radius})
    stations = rings.groupby(np.floor((distance - distance.min() + radius) / voxel))
    found = rings.loc[stations["height"].idxmax()] if highest else stations.median()
    return found["distance"].to_numpy(), found["height"].to_numpy()


def surface(results: Results, fill: str, along: str | None = None, *, median: bool = False) -> xr.Dataset:
    """(world, station) The `height` of the fill's top in the last frame, against `distance`.

    That is the job's coordinate along x, -x, y or -y; by default, the distance from the centroid, which
    suits only a whole, round heap. It covers the worlds that have frames, and NaN pads.
    Along an axis, the height is the greatest across the fill, or with `median` the median, which is smoother
    for a slab. Against the radius, it is the median around each ring.
    """
    tree = opened(results)
    node = member(tree, "fill", fill, "fills")
    profiles = {
        world: _profile(points, grain_radius(node, world), along, bool(along) and not median)
        for world, points in _last_frames(tree, fill, whole=not along)
    }
    table = np.full((2, len(profiles), max(len(height) for _, height in profiles.values())), np.nan)
    for row, profile in enumerate(profiles.values()):
        table[:, row, : len(profile[0])] = profile
    found = {
        name: labelled(xr.DataArray(values, dims=("world", "station")), name, "m")
        for name, values in zip(("distance", "height"), table, strict=True)
    }
    return xr.Dataset(found, array(tree, "world").sel(world=list(profiles)).coords)


def _repose(
    tree: xr.DataTree, fill: str, world: int, points: NDArray[np.float64], along: str | None
) -> tuple[float, str]:
    """The angle, and what is wrong with it."""
    there = np.isfinite(points[:, 0])
    column = 4 * grain_radius(members(tree, "fills")[fill], world)
    gravity = world_vectors(tree, "gravity").sel(world=world).values
    upright = Rotation.align_vectors([0, 0, -1], gravity)[0] if gravity.any() else Rotation.identity()
    heading = None
    if along:
        axis, sign = _direction(along)
        heading = upright.apply(sign * np.eye(3)[axis])[:2]
    try:
        found = flank(upright.apply(points[there]) / column, heading)
    except NoAngle as reason:
        return np.nan, str(reason)
    velocities = array(tree, f"frames/fills/{fill}/velocity").sel(frame_world=world)[-1].values
    speed = np.median(np.linalg.norm(velocities[there][found.grains], axis=1))
    if speed > MOST_SPEED * (np.linalg.norm(gravity) * found.height * column) ** 0.5 > 0:
        return found.angle, f"its flank still moves at {speed:.2g} m/s, so this is no angle at rest"
    return found.angle, ""


def repose_angle(results: Results, fill: str, along: str | None = None) -> xr.DataArray:
    """(world) The slope of a heap's flanks in the last frame, between 20% and 80% of its height.

    It is measured from the level that gravity sets, down the fall line, wherever that heads. `along` takes
    only the flank that falls towards x, -x, y or -y. A heap with no one angle gives NaN. A warning says why,
    or that the heap still moves, and `attrs["doubts"]` has the same for each such world.
    """
    tree = opened(results)
    found = {
        world: _repose(tree, fill, world, points, along)
        for world, points in _last_frames(tree, fill, whole=True)
    }
    worlds = array(tree, "world").sel(world=list(found))
    angles = labelled(worlds.copy(data=[angle for angle, _ in found.values()]), "repose_angle", "degree")
    if doubts := [f"world {world}: {doubt}" for world, (_, doubt) in found.items() if doubt]:
        angles.attrs["doubts"] = doubts
        more = f" (and {len(doubts) - 1} more worlds; see attrs['doubts'])" * (len(doubts) > 1)
        warnings.warn(f"{source(tree)}: repose_angle of {fill!r}, {doubts[0]}{more}", stacklevel=2)
    return angles
