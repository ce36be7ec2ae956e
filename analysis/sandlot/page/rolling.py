"""Finds the wheels of a file, and their radii, for a report that nobody has told about them."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from sandlot.beds import first_grain, first_outline, level_surface
from sandlot.frames import Frames, framed_worlds
from sandlot.hubs import ROUNDNESS, hub_of
from sandlot.poses import Poses
from sandlot.quantities import force
from sandlot.results import array, field, members, row_of
from sandlot.travel import travel

LEAST_TURN = 30  # degrees
STEADINESS = 0.9  # the mean spin about a level axle, over the mean rate of turning
MOST_SURVEYED = 32  # worlds
MOST_MEASURED = 16  # worlds whose shapes are read
SAME_BED = 0.1  # of a grain's radius, between the heights of two worlds' beds


def _from_shapes(tree: xr.DataTree, body: str, world: int) -> tuple[float, bool]:
    """The greatest radius about the axle, and whether the outline is round."""
    frames = Frames(tree, world)
    alone = tree.sel(world=[world])
    hub = hub_of(alone, body)
    axle = np.nan_to_num(travel(alone, body, hub).axle[0, 0])
    vertices = frames.pose(body, 0)[0].apply(frames.surface(body).vertices - hub.point[0])
    heading, turns = np.arctan2(axle[1], axle[0]), np.radians(np.arange(0, 360, 5))
    outline = np.column_stack([vertices[:, :2] @ [np.sin(heading), -np.cos(heading)], vertices[:, 2]])
    reaches = np.array([(outline @ [np.cos(turn), np.sin(turn)]).max() for turn in turns])
    return float(np.linalg.norm(outline, axis=1).max()), bool(np.ptp(reaches) < 2 * ROUNDNESS * reaches.max())


def _from_sinkage(
    tree: xr.DataTree, body: xr.DataTree, heights: NDArray[np.float64], measured: dict[int, float]
) -> NDArray[np.float64]:
    """(world) The radius, from the axle's heights and the sinkage in one bed.

    The bed is level, or is that of a row whose radius is `measured`, which tells its surface.
    """
    fills = list(members(tree, "fills").values())
    radii = np.full(tree.sizes["world"], np.nan)
    if len(fills) == 1 and "sinkage" in body.data_vars:
        reach, surface = (field(body, "sinkage").values + heights).max(axis=1), level_surface(fills[0])
        outline, grain = first_outline(fills[0])[..., 2], first_grain(fills[0])
        for row, radius in measured.items():
            unlike = np.maximum(abs(outline - outline[:, [row]]).max(axis=0), abs(grain - grain[row]))
            surface[unlike < SAME_BED * grain] = reach[row] - radius
        radii = np.where(reach > surface, reach - surface, np.nan)
    radii[list(measured)] = list(measured.values())
    return radii


def _rolls(tree: xr.DataTree, name: str, body: xr.DataTree, worlds: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Whether it turns one way about a level axle, and is borne from below, which a drum is not."""
    spin = field(body, "spin")[worlds].values
    rate = np.linalg.norm(spin.mean(axis=1)[:, :2], axis=1)
    return np.asarray(
        (rate * float(array(tree, "time")[-1]) > LEAST_TURN)
        & (rate > STEADINESS * np.linalg.norm(spin, axis=2).mean(axis=1))
        & (force(tree.isel(world=worlds), name).values[:, :, 2].sum(axis=1) > 0)
    )


def _radii(
    tree: xr.DataTree, name: str, body: xr.DataTree, worlds: NDArray[np.intp]
) -> NDArray[np.float64] | None:
    """(world) None if it is not round, as a bucket is not. `worlds` are some in which it rolls."""
    heights = Poses.of(body).path(hub_of(tree, name).point)[..., 2]
    unfinished = np.isin(array(tree, "status").values, ["pending", "diverged"])
    framed = (
        [w for w in framed_worlds(tree) if not unfinished[row_of(tree, w)]]
        if "frames" in tree.children
        else []
    )
    if framed and members(tree, "frames").get("parts") is not None:
        exact, rounds = zip(*(_from_shapes(tree, name, w) for w in framed[:MOST_MEASURED]), strict=True)
        if not any(rounds):
            return None
        measured = {row_of(tree, world): radius for world, radius in zip(framed, exact, strict=False)}
        return _from_sinkage(tree, body, heights, measured)
    radii = _from_sinkage(tree, body, heights, {})
    if "sinkage" not in body.data_vars:  # Nothing tells its shape, but only a wheel goes all the way round.
        turns = field(body, "spin")[worlds].values.mean(axis=1) * float(array(tree, "time")[-1])
        return radii if np.linalg.norm(turns, axis=1).max() >= 360 else None
    floors = [field(fill, "lower")[worlds, 0, 2].values for fill in members(tree, "fills").values()]
    sizes = np.fmin(radii[worlds], heights[worlds, 0] - np.fmin.reduce(floors))
    undersides = field(body, "sinkage")[worlds].values + heights[worlds]
    return radii if (np.ptp(undersides, axis=1) < ROUNDNESS * sizes).all() else None


def find_wheels(tree: xr.DataTree) -> dict[str, xr.DataArray]:
    """The round bodies that a hinge or a drive rolls, with their outer radii, or NaN where unknown."""
    good = np.flatnonzero(array(tree, "status").values == "ok")
    worlds = good[:: max(1, len(good) // MOST_SURVEYED)]
    found = {}
    touching = members(tree, "contacts") if len(good) else {}
    for name, body in members(tree, "bodies").items():
        if name not in touching or ("mass" in body.data_vars and "joint_position" not in body.data_vars):
            continue
        rolling = worlds[_rolls(tree, name, body, worlds)]
        if len(rolling) and (radii := _radii(tree, name, body, rolling)) is not None:
            found[name] = array(tree, "world").copy(data=radii)
    return found
