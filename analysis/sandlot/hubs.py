"""Finds a point on a wheel's axle. A result file does not hold a joint's anchor or its parent."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from sandlot.errors import InputError
from sandlot.poses import Floats, Poses, centre_of_mass, length
from sandlot.results import field, member, members

Point = Sequence[float] | Floats

SAMPLES = 12  # in which a hinge is sought
LEAST_SWING = 1e-3  # radians, for a hinge to show
PLAY = 1e-6  # m, of a hinge
ROUNDNESS = 0.15  # how far a wheel's underside may rise and fall under its axle, over the radius


class Hub(NamedTuple):
    point: Floats  # (world, xyz) in the wheel's frame
    rival: Floats  # (world, xyz) from there to a point that would do as well; 0 if there is none
    wobble: Floats  # (world) how far its underside rises and falls under a point that is a guess


def _hinge(tree: xr.DataTree, body: xr.DataTree) -> Floats:
    """(world, xyz) On the line that stays put in another body or in the world, nearest the centre of mass.

    Of several, it is that of the body that turns least: a chassis, and not a rod on a crank pin.
    """
    times = np.unique(np.geomspace(1, tree.sizes["time"], SAMPLES).round().astype(int)) - 1
    wheel, centre = Poses.of(body, times), centre_of_mass(body)
    world = Poses(0 * wheel.position, 0 * wheel.orientation + [1, 0, 0, 0])
    others = (Poses.of(node, times) for node in members(tree, "bodies").values() if node.path != body.path)
    found, least = np.full_like(centre, np.nan), np.full(len(centre), np.inf)
    for carrier in (world, *others):
        columns = [carrier.turned(wheel.turned(axis), -1) for axis in np.eye(3)]
        both = np.nan_to_num(np.stack([*columns, carrier.seen(wheel.path(centre))], axis=-1))
        both = (both - both.mean(axis=1, keepdims=True)).reshape(len(centre), -1, 4)
        design, orbit = both[..., :3], both[..., 3:]
        shift = -np.linalg.pinv(design, LEAST_SWING) @ orbit
        _, swing, tilt = np.linalg.svd(design, compute_uv=False).T
        play = length((design @ shift + orbit)[..., 0])
        turning = length(carrier.orientation.std(axis=1))
        fits = (swing > LEAST_SWING) & (tilt < LEAST_SWING * swing) & (play < PLAY * swing)
        fits &= turning < least
        found[fits], least[fits] = (centre + shift[..., 0])[fits], turning[fits]
    return found


def hub_of(tree: xr.DataTree, name: str, given: Point | None = None) -> Hub:
    """The given point; or one on the hinge; or the origin or the centre of mass, whichever wobbles less."""
    body = member(tree, "body", name, "bodies")
    centre = centre_of_mass(body)
    if given is not None:
        if np.shape(given) not in ((3,), centre.shape) or not np.isfinite(given).all():
            raise InputError("hub must be [x, y, z] in metres in the wheel's frame, or one for each world")
        return Hub(0 * centre + given, 0 * centre, np.zeros(len(centre)))
    poses = Poses.of(body)
    has_bed = "sinkage" in body.data_vars
    sinkage = field(body, "sinkage").values if has_bed else 0
    of_origin, of_centre = (np.ptp(poses.path(p)[..., 2] + sinkage, axis=1) for p in (0 * centre, centre))
    is_origin, is_centre = 2 * of_origin + PLAY < of_centre, 2 * of_centre + PLAY < of_origin
    hinge = _hinge(tree, body) if "joint_position" in body.data_vars else np.nan * centre
    guessed = np.isnan(hinge[:, 0])
    return Hub(
        np.where(guessed[:, None], centre * ~is_origin[:, None], hinge),
        -centre * (guessed & ~is_origin & ~is_centre)[:, None],
        np.where(is_origin, of_origin, of_centre) * (guessed & has_bed),
    )
