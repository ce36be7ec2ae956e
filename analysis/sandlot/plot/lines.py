"""Histories, convergence and calibration."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes

from sandlot import refinement
from sandlot.calibration import Calibration
from sandlot.errors import InputError
from sandlot.labels import PALETTE, label, label_of, plain
from sandlot.plot.axes import finish, given_or_new, is_text
from sandlot.sweeps import curves, parameter, passed

PERCENTILES = (5, 50, 95)
FLAT = 1e-3  # a history that varies by a smaller fraction is drawn from 0, so that rounding stays small
RANGES = 4  # into which a parameter with many values is parted


def _parts(data: xr.DataArray, by: str | None) -> dict[str, xr.DataArray]:
    """What each line stands for: a component, a parameter's value, or a range of its values."""
    if "xyz" in data.dims:
        return {plain(axis): data.sel(xyz=axis) for axis in data["xyz"].values}
    if by is None:
        return {"": data}
    values = parameter(data, by).values
    is_set = data[by].notnull().values  # a key without a default is NaN in the cases that leave it out
    levels, unset = np.unique(values[is_set]), {} if is_set.all() else {"not set": data.isel(world=~is_set)}
    if len(levels) + len(unset) <= len(PALETTE):
        return {plain(level): data.isel(world=values == level) for level in levels} | unset
    shown = plain if is_text(data[by]) else "{:.4g}".format
    return {
        f"{shown(part[0])} to {shown(part[-1])}": data.isel(world=np.isin(values, part))
        for part in np.array_split(levels, RANGES)
    } | unset


def history(
    data: xr.DataArray, by: str | None = None, x: xr.DataArray | None = None, ax: Axes | None = None
) -> Axes:
    """The median of the ok worlds against time, or against the median of `x`, in a band from the 5th to the
    95th percentile. `by` names a parameter to part the worlds by. A vector gets a line for each component."""
    if "time" not in data.dims or set(data.dims) - {"world", "time", "xyz"} or (by and "xyz" in data.dims):
        raise InputError(f"a history has the axes world and time, and xyz only without 'by'; not {data.dims}")
    across = data["time"] if x is None else x
    if set(across.dims) - {"world"} != {"time"}:
        raise InputError(
            f"x has the axes world and time, not {across.dims}; choose a component with .sel(xyz=...)"
        )
    data, across = xr.align(data, across)  # a mean over each interval has no first sample
    data = passed(data) if "world" in data.dims else data.expand_dims("world")
    if not data.sizes["world"]:
        raise InputError("no world is ok; choose one with .sel(world=N) to see its history all the same")
    parts, ax, lines = _parts(data, by), given_or_new(ax), {}
    for colour, (name, part) in zip(PALETTE, parts.items(), strict=False):
        low, middle, high = np.percentile(part.transpose("world", "time").values, PERCENTILES, axis=0)
        places = across.sel(world=part["world"]).median("world") if "world" in across.dims else across
        ax.fill_between(places, low, high, color=colour, alpha=0.18, linewidth=0)
        (lines[name],) = ax.plot(places, middle, color=colour)
    if ax.dataLim.height < FLAT * abs(ax.dataLim.y1):
        ax.axhline(0, linewidth=0)
    title = label_of(data[by]) if by else None
    return finish(ax, label_of(across), label_of(data), None if list(lines) == [""] else lines, title)


def convergence(data: xr.DataArray, along: str = "grid.voxel", ax: Axes | None = None) -> Axes:
    """The ok runs against the voxel, for the first seven settings of the other parameters.

    Where they converge, the finest has its error bar, and a star at 0 marks the extrapolated value.
    """
    verdicts = refinement.convergence(data, along).to_dict("records")
    ax, lines, found = given_or_new(ax), {}, list(curves(data, along, refinement.TIED))
    for colour, (others, places), verdict in zip(PALETTE, found, verdicts, strict=False):
        runs = passed(data[places])
        name = [*map(plain, others.values()), verdict["verdict"].split(":")[0]]
        name += [f"order {verdict['order']:.2f}"] if verdict["order"] > 0 else []
        (lines[", ".join(name)],) = ax.plot(runs[along], runs, "o-", color=colour)
        if verdict["converges"]:
            ax.errorbar(verdict["finest"], verdict["value"], verdict["error"], color=colour, capsize=4)
            ax.plot(0, verdict["extrapolated"], "*", color=colour, markersize=11, clip_on=False)
    ax.set_xlim(left=0)
    return finish(ax, label_of(data[along]), label_of(data), lines, ", ".join(map(plain, found[0][0])))


def calibration(fit: Calibration, ax: Axes | None = None) -> Axes:
    """The measured points, the fitted curve, the best world's, and the band that the sweep covers."""
    ax, points = given_or_new(ax), fit.curves
    lines = {
        "sweep": ax.fill_between(points.index, points["least"], points["greatest"], color="0.9"),
        "best world": ax.plot(points.index, points["best"], "--", color=PALETTE[1])[0],
        "fit": ax.plot(points.index, points["fit"], color=PALETTE[0])[0],
        "measured": ax.plot(points.index, points["measured"], "o", color="black", markersize=4)[0],
    }
    return finish(ax, label(*fit.labels[0]), label(*fit.labels[1]), lines)
