"""A wheel's slip, pull, torque and sinkage, and whether they have settled."""

import warnings

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from sandlot.drift import BATCHES, Trend, trend
from sandlot.hubs import Point, hub_of
from sandlot.poses import length
from sandlot.quantities import PerWorld, after, force, labelled, per_world, torque
from sandlot.results import Results, array, field, member, opened, source, world_vectors
from sandlot.travel import STEEPEST, Travel, travel

TOLERANCE = 0.1
LEAST_TURN = 1.0  # radians. Less, and the wheel is still on the soil that it began on.
SMALL = 0.2  # of a slip of 1, the load, its moment at the rim, and the radius: the least size to judge by
MOST_SWEEP = 0.2  # of the radius. A torque is moved to the axle with a sample's mean force.
LOST = "the file does not show where its axle is; give a point on it as hub="
HILLY = "it climbs or falls by over its radius; make a hill with slope, or start later with since"
SIDEWAYS = "gravity is over 60 degrees from -z, which is taken for down; build the scene with z up"
COARSE = "its position goes too far round its axle between samples for a torque; shorten sample_period"


def warn_of(tree: xr.DataTree, body: str, doubts: NDArray[np.str_]) -> None:
    """From each world's doubt, which may be empty."""
    for doubt in sorted(set(doubts) - {""}):
        first, *rest = array(tree, "world").values[doubts == doubt]
        where = f"world {first}" + f" and {len(rest)} more" * bool(rest)
        warnings.warn(f"{source(tree)}: {body!r}, {where}: {doubt}", stacklevel=3)


def _is_sideways(tree: xr.DataTree) -> NDArray[np.bool_]:
    gravity = world_vectors(tree, "gravity").values
    return np.asarray(-gravity[:, 2] < STEEPEST * length(gravity))


def wheel_histories(
    results: Results,
    body: str,
    radius: PerWorld,
    since: float = 0,
    *,
    on: str | None = None,
    hub: Point | None = None,
) -> xr.Dataset:
    """(world, time) The samples that `wheel` averages."""
    tree = opened(results)
    histories, _, doubts = wheel_samples(tree, body, per_world("radius", radius, tree), since, on=on, hub=hub)
    warn_of(tree, body, doubts)
    return histories


def wheel_samples(
    tree: xr.DataTree,
    body: str,
    radius: PerWorld,
    since: float = 0,
    *,
    on: str | None = None,
    hub: Point | None = None,
) -> tuple[xr.Dataset, Travel, NDArray[np.str_]]:
    """`wheel_histories`, for which a radius may be NaN; the travel behind them; and each world's doubt."""
    node = member(tree, "body", body, "bodies")
    push, twist = after(force(tree, body), since), after(torque(tree, body), since).values
    radii = (xr.zeros_like(push["world"], float) + radius).reindex(world=push["world"].values).values
    went = travel(tree, body, hub_of(tree, body, hub), radii, since, on)
    load = push.sel(xyz="z", drop=True).copy(data=(push.values * went.up).sum(axis=2))
    rim = went.rate * radii[:, None]
    # Slip is linearised about its mean, which thus is that of the mean speeds, even if the wheel stalls.
    mean_rim = rim.mean(axis=1, keepdims=True)
    grip = went.speed.mean(axis=1, keepdims=True) / mean_rim
    columns = {
        "slip": (1 - grip - (went.speed - grip * rim) / mean_rim, "1"),
        "drawbar_pull": ((push.values * np.cross(went.axle, went.up)).sum(axis=2), "N"),
        "load": (load.values, "N"),
        "torque": (((np.cross(went.lever, push.values) - twist) * went.axle).sum(axis=2), "N m"),
    }
    if "sinkage" in node.data_vars:
        is_level = went.up[..., 2] == 1  # the file's sinkage is from one height
        columns["sinkage"] = np.where(is_level, after(field(node, "sinkage"), since).values, np.nan), "m"
    found = {name: labelled(load.copy(data=data), name, units) for name, (data, units) in columns.items()}
    faults = {
        SIDEWAYS: _is_sideways(tree),
        LOST: went.is_lost,
        COARSE: went.sweep > MOST_SWEEP * radii,
        HILLY: abs(went.climb) > radii,
    }
    doubts = np.select(list(faults.values()), list(faults), "")
    return xr.Dataset(found), went, doubts


def _verdicts(trends: dict[str, Trend], limits: dict[str, NDArray[np.float64]]) -> NDArray[np.object_]:
    """Steady only if that is shown, so that neither noise nor a short run passes for it."""
    drifting = {n: abs(t.drift) > np.maximum(limits[n], t.drift_error) for n, t in trends.items()}
    unsure = {n: abs(t.drift) + t.drift_error > limits[n] for n, t in trends.items()}
    verdicts = np.full(len(limits["load"]), "steady", object)
    for words, faults in (("cannot tell: too much scatter in ", unsure), ("drifts: ", drifting)):
        for world in np.flatnonzero(np.any(list(faults.values()), axis=0)):
            verdicts[world] = words + ", ".join(name for name in faults if faults[name][world])
    return verdicts


def wheel_means(
    tree: xr.DataTree,
    body: str,
    radius: PerWorld,
    since: float,
    tolerance: float = TOLERANCE,
    *,
    on: str | None = None,
    hub: Point | None = None,
) -> xr.Dataset:
    """`wheel`, for which a radius may be NaN."""
    histories, went, doubts = wheel_samples(tree, body, radius, since, on=on, hub=hub)
    warn_of(tree, body, doubts)
    means = histories.mean("time", skipna=False)
    load = abs(means["load"])
    sizes: dict[str, PerWorld] = {
        "slip": 1,
        "drawbar_pull": load,
        "load": load,
        "torque": load * radius,
        "sinkage": radius,
    }
    found, trends, limits = [], {}, {}
    for name in map(str, histories):
        mean, units = means[name], histories[name].attrs["units"]
        values = histories[name].transpose("world", "time").values
        trends[name] = own = trend(values)
        limits[name] = tolerance * np.asarray(np.fmax(abs(mean), SMALL * sizes[name]))
        extras = {"": mean.values, "_scatter": values.std(axis=1), "_error": own.error, "_drift": own.drift}
        found += [labelled(mean.copy(data=data), name + suffix, units) for suffix, data in extras.items()]
    verdicts = _verdicts(trends, limits)
    undecided = np.array([not verdict.startswith("drifts") for verdict in verdicts])
    verdicts[undecided & np.isnan(means["slip"].values)] = "cannot tell: it needs a radius"
    verdicts[undecided & (went.turn < LEAST_TURN)] = "cannot tell: it turns less than a radian"
    verdicts[undecided & np.isnan(went.rate[:, 0])] = "cannot tell: it is locked"
    if histories.sizes["time"] < BATCHES:
        verdicts[:] = f"cannot tell: fewer than {BATCHES} samples"
    verdicts[doubts != ""] = [f"cannot tell: {doubt}" for doubt in doubts if doubt]
    verdicts[load.isnull().values] = "cannot tell: the world did not finish"
    found += [
        labelled(load.copy(data=verdicts == "steady"), "steady", "1"),
        labelled(load.copy(data=verdicts), "verdict", "1"),
    ]
    found.sort(key=lambda each: each.name not in histories)
    return xr.Dataset({each.name: each for each in found})
