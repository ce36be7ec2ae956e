"""Sliding on a slope, against Coulomb's block."""

import re
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from sandlot.errors import InputError
from sandlot.poses import Poses, centre_of_mass, length
from sandlot.quantities import labelled, slide
from sandlot.results import Results, array, field, member, members, opened, source
from sandlot.sweeps import curves, parameter_table, passed
from sandlot.wheels import warn_of

TILTS = r"slope|gravity.*|vars\..*|.*\.(rotation|position).*"  # what may change with the incline
THRESHOLD = 1e-4  # m, of a slide
LEAST_RAMP = 0.05  # the fall over the slide, and how far a straight path may stray, over its fall
RAMP = "it moves along its support's own z, so the incline is not that of its path; tilt the body, not a part"


def block_value(slope: Any, friction: Any, time: Any, gravity: Any = 9.81) -> Any:
    """How far a rigid block slides from rest on a slope in degrees; 0 where friction holds it."""
    angle = np.radians(slope)
    return gravity * np.maximum(abs(np.sin(angle)) - friction * np.cos(angle), 0) * time**2 / 2


def _slide_on(tree: xr.DataTree, name: str, support: xr.DataTree) -> tuple[xr.DataArray, NDArray[np.bool_]]:
    """`slide`, as if the job had named that support; and (world) whether it goes on a ramp out of its plane.

    On a ramp it falls in step with its slide, as it does not where it drops or settles.
    """
    stored, node = slide(tree, name), members(tree, "bodies", "fills", "cloths")[name]
    is_body = "centroid" not in node.data_vars
    centres = Poses.of(node).path(centre_of_mass(node)) if is_body else field(node, "centroid").values
    path = Poses.of(support).seen(centres)
    moved, fall = length((path - path[:, :1])[..., :2]), (path - path[:, :1])[..., 2]
    far, low = moved[:, -1], fall[:, -1]
    is_straight = abs(fall * far[:, None] - moved * low[:, None]).max(axis=1) < LEAST_RAMP * abs(far * low)
    return stored.copy(data=moved), is_straight & (far > THRESHOLD) & (abs(low) > LEAST_RAMP * far)


def sliding(results: Results, name: str, on: str) -> xr.Dataset:
    """The `slide` (world, time) of a body, fill or cloth beside the `block` value on the body `on`.

    The slide is along that body's own x and y, whatever `support` the job names.
    `incline` is the angle between gravity and that body's own -z at t = 0, so either may be tilted.
    `friction` is the body's, or the lower of two bodies'.
    """
    tree = opened(results)
    support = member(tree, "body", on, "bodies")
    moved, is_ramp = _slide_on(tree, name, support)
    warn_of(tree, name, np.where(is_ramp, RAMP, ""))
    if "gravity" not in tree.children["worlds"].data_vars:
        raise InputError(
            f"{source(tree)}: it holds no /worlds/gravity; give the slope to block_value() instead"
        )
    friction = field(support, "friction").values
    if name in (bodies := members(tree, "bodies")):
        friction = np.minimum(friction, field(bodies[name], "friction").values)
    gravity = array(tree, "worlds/gravity").values
    turns = np.nan_to_num(field(support, "orientation")[:, 0].values, nan=1)
    down = Rotation.from_quat(turns, scalar_first=True).apply([0, 0, -1])
    angle = np.arctan2(np.linalg.norm(np.cross(gravity, down), axis=1), (gravity * down).sum(axis=1))
    incline, coefficient, pull = (
        xr.DataArray(values, dims="world")
        for values in (np.degrees(angle).round(4), friction, np.linalg.norm(gravity, axis=1))
    )
    found = [
        moved,
        labelled(block_value(incline, coefficient, array(tree, "time"), pull), "block", "m"),
        labelled(incline, "incline", "degree"),
        labelled(coefficient, "friction", "1"),
    ]
    return xr.Dataset({each.name: each for each in found})


def onset_angle(slides: xr.Dataset, threshold: float = THRESHOLD) -> pd.DataFrame:
    """The incline at which sliding starts, from `sliding`; a row for each setting of the other parameters.

    A world slides if it ends over `threshold` metres from its start. The onset lies between the incline that
    `holds` and the one that `slides`; `onset` is where the first two slides extrapolate to none, kept between
    those. `coulomb` is the arctangent of the friction. What the sweep does not show is NaN.
    """
    final = passed(slides.isel(time=-1).set_coords("incline")).compute()
    settings = parameter_table(final)
    for name in settings.select_dtypes("number"):
        sizes = settings[["incline"]].assign(size=settings[name].abs().round(9))
        follows = sizes["size"].nunique() > 1 and len(sizes.drop_duplicates()) == sizes["incline"].nunique()
        if follows and name != "incline" and re.fullmatch(TILTS, str(name)):
            final = final.drop_vars([name])  # so that tilts of both signs make one curve
    rows = []
    others: dict[str, Any] = {}
    for others, places in curves(final, "incline", TILTS):
        inclines, firsts = np.unique(final["incline"].values[places], return_index=True)
        moved = np.maximum.reduceat(final["slide"].values[places], firsts)
        first = int(np.argmax(np.append(moved > threshold, True)))
        holds, goes = np.pad(inclines, 1, constant_values=np.nan)[first : first + 2]
        onset = (holds + goes) / 2
        if first + 1 < len(moved) and moved[first + 1] > moved[first]:
            rate = (moved[first + 1] - moved[first]) / (inclines[first + 1] - goes)
            onset = np.clip(goes - moved[first] / rate, holds, goes)
        coulomb = np.degrees(np.arctan(final["friction"].values[places[0]]))
        rows.append([*others.values(), holds, goes, onset, coulomb])
    angles = ["holds", "slides", "onset", "coulomb"]
    table = pd.DataFrame(rows, columns=[*others, *angles])
    table.attrs["units"] = dict.fromkeys(angles, "degree")
    return table
