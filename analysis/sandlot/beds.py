"""The height of a bed's surface at t = 0, which a result file does not hold."""

import numpy as np
import xarray as xr

from sandlot.poses import Floats
from sandlot.results import field

WHOLE = 0.02  # of a layer: a bed that is this near to a whole number of them is still on its lattice


def first_grain(fill: xr.DataTree) -> Floats:
    """(world) The grains' radius; NaN if the fill enters later."""
    volume, count = (field(fill, name)[:, 0].values for name in ("volume", "count"))
    return np.asarray(np.cbrt(volume / np.where(count > 0, count, np.nan)) / 2)


def first_outline(fill: xr.DataTree) -> Floats:
    """(lower or centroid or upper, world, xyz)"""
    return np.array([field(fill, name)[:, 0].values for name in ("lower", "centroid", "upper")])


def level_surface(fill: xr.DataTree) -> Floats:
    """(world) To a part of a grain, where the bed is a level box; elsewhere NaN."""
    grain, (lower, centroid, upper) = first_grain(fill), first_outline(fill)
    sides = upper - lower + 2 * grain[:, None]
    depth = field(fill, "volume")[:, 0].values / (sides[:, 0] * sides[:, 1])
    top, mean = upper[:, 2] + grain, centroid[:, 2] + depth / 2
    # A tilted bed is as symmetric as a level one, but it does not fill its bounds.
    is_level = (abs(mean - depth - (lower[:, 2] - grain)) < grain / 4) & (abs(top - mean) < 1.5 * grain)
    layers = sides[:, 2] / (2 * grain)  # off the lattice, the highest grain stands above the rest
    return np.where(is_level, np.where(abs(layers - layers.round()) < WHOLE, top, mean), np.nan)
