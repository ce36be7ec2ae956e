"""A wheel's slip, pull, torque and sinkage, and whether they have settled."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from sandlot.drift import BATCHES, Trend, trend
from sandlot.quantities import PerWorld, after, force, labelled, positive, torque
from sandlot.results import Results, array, field, member, opened

TOLERANCE = 0.1
LEAST_TURN = 1.0  # radians. Less, and the wheel is still on the soil that it began on.
LOCKED_TURN = 0.01  # radians. A wheel that turns less is locked,
LOCKED_SHARE = 0.05  # as is one whose rim goes less than this share of its travel.
LEAST_TRAVEL = 1e-6  # m
SMALL = 0.2  # of a slip of 1, the load, its moment at the rim, and the radius: the least size to judge by


def axle_of(
    body: xr.DataTree, radius: PerWorld = np.nan, since: float = 0
) -> tuple[xr.DataArray, xr.DataArray]:
    """(world, xyz) The direction of the mean level spin, and (world) its rate in radians a second.

    A locked wheel's spin says nothing. Its axle is the one about which it would roll the way that it goes,
    and its rate is NaN.
    """
    spin = after(field(body, "spin"), since)
    level = spin.mean("time", skipna=False) * [1, 1, 0] * np.pi / 180
    ends = field(body, "position").isel(time=[-spin.sizes["time"] - 1, -1])
    span = float(np.ptp(ends["time"].values))
    travel = ends.diff("time").squeeze("time", drop=True)
    rolled = xr.cross(travel * 0 + [0, 0, 1], travel, dim="xyz")
    rate, distance = ((each**2).sum("xyz", skipna=False) ** 0.5 for each in (level, rolled))
    locked = (rate * span < LOCKED_TURN) | (rate * span * radius < LOCKED_SHARE * distance)
    rate = rate.where(~locked)
    return (level / rate).where(~locked, rolled / distance.where(distance > LEAST_TRAVEL)), rate


def wheel_histories(results: Results, body: str, radius: PerWorld, since: float = 0) -> xr.Dataset:
    """(world, time) The samples that `wheel` averages."""
    return wheel_samples(opened(results), body, positive("radius", radius), since)


def wheel_samples(tree: xr.DataTree, body: str, radius: PerWorld, since: float = 0) -> xr.Dataset:
    """`wheel_histories`, for which a radius may be NaN."""
    node = member(tree, "body", body, "bodies")
    spin = after(field(node, "spin"), since).compute()
    axle, rate = axle_of(node, radius, since)
    forward = xr.cross(axle, axle * 0 + [0, 0, 1], dim="xyz")
    position = field(node, "position")[:, -spin.sizes["time"] - 1 :]
    speed = xr.dot(position.diff("time"), forward, dim="xyz") / position["time"].diff("time")
    rim = xr.dot(spin, axle, dim="xyz") * np.pi / 180 * radius
    # Slip is linearised about its mean, which thus is that of the mean speeds, even if the wheel stalls.
    grip = speed.mean("time", skipna=False) / (rate * radius)
    push = after(force(tree, body), since)
    found = [
        labelled(1 - grip - (speed - grip * rim) / (rate * radius), "slip", "1"),
        labelled(xr.dot(push, forward, dim="xyz"), "drawbar_pull", "N"),
        labelled(push.sel(xyz="z", drop=True), "load", "N"),
        labelled(-xr.dot(after(torque(tree, body), since), axle, dim="xyz"), "torque", "N m"),
    ]
    if "sinkage" in node.data_vars:
        found.append(labelled(after(field(node, "sinkage"), since).compute(), "sinkage", "m"))
    return xr.Dataset({each.name: each for each in found})


def _verdicts(trends: dict[str, Trend], limits: dict[str, NDArray[np.float64]]) -> NDArray[np.object_]:
    """Steady only if that is shown, so that neither noise nor a short run passes for it."""
    drifting = {n: abs(t.drift) > np.maximum(limits[n], t.drift_error) for n, t in trends.items()}
    unsure = {n: ~(abs(t.drift) + t.drift_error <= limits[n]) for n, t in trends.items()}
    verdicts = np.full(len(limits["load"]), "steady", object)
    for words, faults in (("cannot tell: too much scatter in ", unsure), ("drifts: ", drifting)):
        for world in np.flatnonzero(np.any(list(faults.values()), axis=0)):
            verdicts[world] = words + ", ".join(name for name in faults if faults[name][world])
    return verdicts


def wheel_means(
    tree: xr.DataTree, body: str, radius: PerWorld, since: float, tolerance: float = TOLERANCE
) -> xr.Dataset:
    """`wheel`, for which a radius may be NaN."""
    histories = wheel_samples(tree, body, radius, since)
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
    samples, times = histories.sizes["time"], array(tree, "time").values
    _, rate = axle_of(member(tree, "body", body, "bodies"), radius, since)
    undecided = np.array([not verdict.startswith("drifts") for verdict in verdicts])
    verdicts[undecided & np.isnan(means["slip"].values)] = "cannot tell: it needs a radius"
    brief = undecided & (rate.values * (times[-1] - times[-samples - 1]) < LEAST_TURN)
    verdicts[brief] = "cannot tell: it turns less than a radian"
    verdicts[undecided & rate.isnull().values] = "cannot tell: it is locked"
    if samples < BATCHES:
        verdicts[:] = f"cannot tell: fewer than {BATCHES} samples"
    verdicts[load.isnull().values] = "cannot tell: the world did not finish"
    found += [
        labelled(load.copy(data=verdicts == "steady"), "steady", "1"),
        labelled(load.copy(data=verdicts), "verdict", "1"),
    ]
    found.sort(key=lambda each: each.name not in histories)
    return xr.Dataset({each.name: each for each in found})
