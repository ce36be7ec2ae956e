"""Where a body's points are, and how it turns, in every world and sample at once."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from sandlot.results import field

Floats = NDArray[np.float64]


def length(vectors: Floats) -> Floats:
    return np.asarray(np.linalg.norm(vectors, axis=-1))


def midway(history: Floats) -> Floats:
    """Between each sample and the next, on the second axis."""
    return (history[:, 1:] + history[:, :-1]) / 2


class Poses(NamedTuple):
    """A body's. They are NaN where a world did not run."""

    position: Floats  # (world, time, xyz)
    orientation: Floats  # (world, time, wxyz)

    @classmethod
    def of(cls, body: xr.DataTree, times: slice | NDArray[np.intp] = slice(None)) -> "Poses":
        return cls(*(field(body, name).values[:, times] for name in cls._fields))

    def turned(self, vectors: Floats, sign: int = 1) -> Floats:
        """From the body's axes to the job's; with a sign of -1, back."""
        axes = sign * self.orientation[..., 1:]
        twice = 2 * np.cross(axes, vectors)
        return np.asarray(vectors + self.orientation[..., :1] * twice + np.cross(axes, twice))

    def path(self, point: Floats) -> Floats:
        """Of a point (world, xyz) in the body's frame."""
        return self.position + self.turned(point[:, None])

    def seen(self, path: Floats) -> Floats:
        """A path in the body's frame."""
        return self.turned(path - self.position, -1)


def centre_of_mass(body: xr.DataTree) -> Floats:
    """(world, xyz) In its own frame. A body without a mass has it at its origin."""
    if "centre_of_mass" not in body.data_vars:
        return np.zeros((body.sizes["world"], 3))
    return np.asarray(np.nan_to_num(field(body, "centre_of_mass").values))


def turns(body: xr.DataTree) -> Floats:
    """(world, interval, xyz) The rotation vector from each sample to the next, in radians.

    The orientations give it, even across a step in the spin. The spins tell its whole turns.
    """
    spin, orientation = field(body, "spin"), np.nan_to_num(field(body, "orientation").values, nan=1)
    spins = np.radians(spin.values)
    spins[:, 0] = spins[:, 1]  # a motor is at rest at t = 0
    guess = midway(spins) * np.diff(spin["time"].values)[:, None]
    first, last = (
        Rotation.from_quat(each.reshape(-1, 4), scalar_first=True)
        for each in (orientation[:, :-1], orientation[:, 1:])
    )
    left = last * (Rotation.from_rotvec(np.nan_to_num(guess).reshape(-1, 3)) * first).inv()
    return np.asarray(guess + left.as_rotvec().reshape(guess.shape))
