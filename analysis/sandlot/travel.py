"""How a wheel turns and travels over its ground, from each sample to the next."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from sandlot.hubs import ROUNDNESS, Hub
from sandlot.poses import Floats, Poses, length, midway, turns
from sandlot.quantities import after, moves
from sandlot.results import array, children, field, member, members

UP = np.array([0.0, 0.0, 1.0])
LOCKED_TURN = 0.01  # radians. A wheel that turns less is locked,
LOCKED_SHARE = 0.05  # as is one whose rim goes less than this share of its travel.
PAUSE = 0.05  # of the mean rate. A slower wheel keeps the heading that it had.
LEAST_TRAVEL = 1e-6  # m
STEEPEST = 0.5  # the cosine of the most that a ground may be tilted
NEAR = 0.01  # of the radius: two points for the hub that are as good as one


class Travel(NamedTuple):
    """Each is a mean over (world, interval), unless it says otherwise."""

    up: Floats  # (world, 1, xyz) the ground's normal
    climb: Floats  # (world) how far the hub goes along that
    axle: Floats  # (..., xyz) along the ground, and such that the wheel would roll towards axle x up
    rate: Floats  # radians a second about it; NaN if it is locked
    speed: Floats  # of the hub over the ground, forward
    lever: Floats  # (..., xyz) from the body's position to the hub
    sweep: Floats  # (world) the furthest that the body's position goes round the hub in an interval
    turn: Floats  # (world) radians between its two furthest angles
    is_lost: NDArray[np.bool_]  # (world) whether the hub may be off the axle


def _grounds(tree: xr.DataTree, name: str, since: float) -> NDArray[np.object_]:
    """(world) The body that bears most of the wheel, or of the fill or cloth that does; or nothing."""
    contacts, bodies = members(tree, "contacts"), members(tree, "bodies")

    def strongest(pairs: dict[str, xr.DataTree], sign: int) -> NDArray[np.object_]:
        lifts = [sign * after(field(node, "force"), since).values[..., 2].sum(1) for node in pairs.values()]
        best = np.argmax([np.zeros(tree.sizes["world"]), *lifts], axis=0)
        return np.asarray(np.array(["", *pairs], object)[best])

    found = strongest(children(contacts[name]) if name in contacts else {}, 1)
    for matter in set(found) - {"", *bodies}:
        under = {
            body: children(node)[matter]
            for body, node in contacts.items()
            if body in bodies and body != name and matter in children(node)
        }
        found = np.where(found == matter, strongest(under, -1), found)
    return found


def _carried(tree: xr.DataTree, grounds: NDArray[np.object_], places: Floats) -> Floats:
    """(world, interval, xyz) How far each world's ground moves at those places."""
    moved = np.zeros_like(places)
    for name in set(grounds) - {""}:
        if moves(body := member(tree, "body", name, "bodies"), slice(None)):
            position = field(body, "position").values
            own = np.diff(position, axis=1) + np.cross(turns(body), places - midway(position))
            moved[grounds == name] = own[grounds == name]
    return moved


def _normals(tree: xr.DataTree, grounds: NDArray[np.object_], steps: Floats) -> Floats:
    """(world, 1, xyz) The ground's own z, unless the ground tips, or the hub's steps follow the job's z."""
    own = np.tile(UP, (len(grounds), 1, 1))
    for name in set(grounds) - {""}:
        normals = Poses.of(member(tree, "body", name, "bodies")).turned(UP)
        keeps = (length(np.ptp(normals, axis=1)) < LOCKED_TURN) & (normals[:, 0, 2] > STEEPEST)
        own[keeps & (grounds == name)] = normals[keeps & (grounds == name), :1]
    is_level = 2 * _extent(steps * UP) + LEAST_TRAVEL < _extent((steps * own).sum(axis=2, keepdims=True))
    return np.where(is_level[:, None, None], UP, own)


def _extent(steps: Floats) -> Floats:
    """(world) The size of the box around the path that these steps make."""
    path = np.cumsum(steps, axis=1)
    return length(path.max(axis=1, initial=0) - path.min(axis=1, initial=0))


def _directions(steps: Floats) -> Floats:
    """A pause keeps the direction before it, and one at the start takes the direction after it."""
    sizes = length(steps)
    goes = sizes > PAUSE * sizes.mean(axis=1, keepdims=True)
    last = np.maximum.accumulate(np.where(goes, np.arange(goes.shape[1]), goes.argmax(axis=1)[:, None]), 1)
    return np.take_along_axis(steps / np.where(goes, sizes, np.nan)[..., None], last[..., None], axis=1)


def travel(
    tree: xr.DataTree,
    name: str,
    hub: Hub,
    radius: float | Floats = np.nan,
    since: float = 0,
    on: str | None = None,
) -> Travel:
    """From `since`, over the body `on`. A locked wheel's axle is the one about which it would roll along."""
    body, times = member(tree, "body", name, "bodies"), array(tree, "time")
    late = slice(-after(times, since).size, None)
    radii = np.zeros(tree.sizes["world"]) + radius
    poses, periods = Poses.of(body), np.diff(times.values)[late]
    path, turned = poses.path(hub.point), turns(body)[:, late]
    grounds = _grounds(tree, name, since) if on is None else np.full(len(radii), on, object)
    feet = midway(path) - np.nan_to_num(radii)[:, None, None] * UP
    steps = (np.diff(path, axis=1) - _carried(tree, grounds, feet))[:, late]
    up = _normals(tree, grounds, steps)
    level, rolled = turned - up * (turned * up).sum(axis=2, keepdims=True), np.cross(up, steps)
    turn, distance = _extent(level), _extent(rolled)
    locked = (turn < LOCKED_TURN) | (turn * radii < LOCKED_SHARE * distance)
    axle = _directions(np.where(locked[:, None, None], rolled, level))
    axle[locked & (distance <= LEAST_TRAVEL)] = np.nan

    # The mean of a vector that turns steadily.
    start = (path - poses.position)[:, :-1][:, late]
    angle, aside = length(turned)[..., None], np.cross(turned, start)
    lever = start + aside * np.sinc(angle / (2 * np.pi)) ** 2 / 2
    lever += np.cross(turned, aside) * (1 - np.sinc(angle / np.pi)) / np.maximum(angle**2, 1e-30)

    rival = length(np.cross(poses.turned(hub.rival[:, None])[:, -1], axle[:, -1]))
    return Travel(
        up,
        (steps * up).sum(axis=(1, 2)),
        axle,
        np.where(locked[:, None], np.nan, (level * axle).sum(axis=2) / periods),
        (rolled * axle).sum(axis=2) / periods,
        lever,
        length(aside).max(axis=1),
        turn,
        (rival > NEAR * radii) | (hub.wobble > ROUNDNESS * radii),
    )
