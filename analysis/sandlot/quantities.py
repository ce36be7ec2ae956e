"""Sinkage, slide and force by name, and the one number a world that each comes to."""

from collections.abc import Iterator
from typing import TypeVar

import numpy as np
import pandas as pd
import xarray as xr

from sandlot.errors import InputError, unknown
from sandlot.results import (
    Results,
    array,
    as_tree,
    children,
    field,
    in_blocks,
    member,
    members,
    opened,
    source,
)
from sandlot.sweeps import parameters

PerWorld = float | xr.DataArray
Value = TypeVar("Value", bound=PerWorld)


def positive(name: str, value: Value) -> Value:
    if not np.all((np.asarray(value) > 0) & np.isfinite(value)):
        raise InputError(f"{name} must be above 0, in SI units")
    return value


def per_world(name: str, value: PerWorld, like: xr.DataArray | xr.Dataset | xr.DataTree) -> PerWorld:
    """`positive`. A plain array is put along `world`, where NumPy would take it along the last axis."""
    if not isinstance(value, xr.DataArray) and np.ndim(value):
        worlds = np.atleast_1d(like.coords["world"])
        if np.shape(value) not in ((1,), worlds.shape):
            raise InputError(
                f"{name} must be a number, or one for each of the {len(worlds)} worlds; not {np.shape(value)}"
            )
        value = xr.DataArray(np.broadcast_to(value, worlds.shape), {"world": worlds}, "world")
    return positive(name, value)


def labelled(data: xr.DataArray, name: str, units: str) -> xr.DataArray:
    labelled = data.rename(name)
    labelled.attrs = {"long_name": name.replace("_", " "), "units": units}
    return labelled


def sinkage(results: Results, body: str) -> xr.DataArray:
    """(world, time) How far the body's lowest point lies below its bed's surface at t = 0."""
    return labelled(field(member(as_tree(results), "body", body, "bodies"), "sinkage"), "sinkage", "m")


def slide(results: Results, name: str) -> xr.DataArray:
    """(world, time) How far a body, a fill or a cloth has moved along its support."""
    node = member(as_tree(results), "body, fill or cloth", name, "bodies", "fills", "cloths")
    return labelled(field(node, "slide"), "slide", "m")


def moves(body: xr.DataTree, worlds: int | slice) -> bool:
    """Whether it shifts or turns in any of these worlds."""
    poses = (field(body, name)[worlds].values for name in ("position", "orientation"))
    return any((abs(np.diff(pose, axis=-2)) > 0).any() for pose in poses)


def _summed(tree: xr.DataTree, name: str, body: str, other: str | None, worlds: slice) -> xr.DataArray:
    contacts = children(member(tree, "touching body", body, "contacts"))
    if other is not None and other not in contacts:
        raise unknown(source(tree), f"contact of {body!r} with", other, contacts)
    first, *rest = (field(contacts[each], name)[worlds] for each in ([other] if other else contacts))
    total = first.copy(data=sum((part.values for part in rest), first.values))
    return labelled(total, name, first.attrs["units"])


def force(results: Results, body: str, other: str | None = None) -> xr.DataArray:
    """(world, time, xyz) The force on the body from `other`; by default, from all that touches it."""
    return _summed(as_tree(results), "force", body, other, slice(None))


def torque(results: Results, body: str, other: str | None = None) -> xr.DataArray:
    """(world, time, xyz) Like `force`, about the body's position."""
    return _summed(as_tree(results), "torque", body, other, slice(None))


def touching(tree: xr.DataTree, body: str, other: str | None) -> xr.DataArray:
    """(world, time) Like `force`, the number of points that touch the body."""
    return _summed(tree, "count", body, other, slice(None))


def after(data: xr.DataArray, since: float) -> xr.DataArray:
    """The later samples. A force is the mean since the sample before, so they cover all from `since`."""
    times = data["time"].values
    if not since < times[-1]:
        raise InputError(f"since = {since} s leaves no samples; the run ends at {times[-1]} s")
    return data.isel(time=slice(max(1, int(np.searchsorted(times, since, "right"))), None))


def _last(tree: xr.DataTree, history: xr.DataArray) -> xr.DataArray:
    """(world) Whole rows are read, which is quicker than one sample of each."""
    blocks = [history[worlds].values[:, -1].copy() for worlds in in_blocks(tree)]
    return xr.DataArray(np.concatenate(blocks), dims="world")


def _final_values(tree: xr.DataTree) -> Iterator[xr.DataArray]:
    for name, node in members(tree, "bodies", "fills", "cloths").items():
        for quantity in ("sinkage", "slide"):
            if quantity in node.data_vars:
                yield labelled(_last(tree, field(node, quantity)), f"{name}/{quantity}", "m")
    for region, fills in members(tree, "regions").items():
        for fill, node in children(fills).items():
            yield labelled(_last(tree, field(node, "mass")), f"{region}/{fill}/mass", "kg")


def worst(tree: xr.DataTree, history: xr.DataArray) -> np.typing.NDArray[np.float64]:
    """(world) The greatest sample. A world that diverged gives the greatest that it reached."""
    return np.concatenate([np.fmax.reduce(history[worlds].values, axis=1) for worlds in in_blocks(tree)])


def _cloth_values(tree: xr.DataTree) -> Iterator[xr.DataArray]:
    for name, node in members(tree, "cloths").items():
        for quantity in ("max_stretch", "residual"):
            history = field(node, quantity)
            values = np.where(_last(tree, history).isnull(), np.nan, worst(tree, history))
            yield labelled(xr.DataArray(values, dims="world"), f"{name}/{quantity}", "1")


def _force_values(tree: xr.DataTree, body: str, since: float) -> Iterator[xr.DataArray]:
    table = np.empty((4, tree.sizes["world"]))
    for worlds in in_blocks(tree):
        forces = after(_summed(tree, "force", body, None, worlds), since).values
        table[0, worlds] = np.sqrt(np.einsum("wtc,wtc->wt", forces, forces).max(axis=1))
        table[1:, worlds] = np.einsum("wtc->cw", forces) / forces.shape[1]
    for name, values in zip(
        ("peak_force", "mean_force_x", "mean_force_y", "mean_force_z"), table, strict=True
    ):
        yield labelled(xr.DataArray(values, dims="world"), f"{body}/{name}", "N")


def outputs(results: Results, since: float = 0) -> xr.Dataset:
    """(world) The final sinkage, slide and mass in each region, and each body's peak and mean force.

    A cloth adds the greatest `max_stretch` and `residual` of the run. Forces are taken from the time `since`.
    A pending or diverged world has NaN.
    """
    tree = opened(results)
    found = [*_final_values(tree), *_cloth_values(tree)]
    for body in members(tree, "contacts"):
        found += _force_values(tree, body, since)
    return xr.Dataset({each.name: each.variable for each in found}, array(tree, "world").coords)


def tabled(data: xr.Dataset) -> pd.DataFrame:
    """A row for each world: its parameters, its status and the data. `attrs["units"]` has the units."""
    names = [*parameters(data), "status", *data.data_vars]
    table = pd.DataFrame({name: data[name].values for name in names}, data.indexes["world"])
    table.attrs["units"] = {name: data[name].attrs.get("units", "1") for name in names}
    return table


def summary(results: Results, since: float = 0) -> pd.DataFrame:
    """A row for each world: its parameters, its status and its `outputs`."""
    return tabled(outputs(results, since))
