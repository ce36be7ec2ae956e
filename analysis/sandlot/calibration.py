"""Fits a sweep's parameters to a measured curve, and plans the next, narrower sweep."""

import json
import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from scipy.interpolate import RBFInterpolator
from scipy.optimize import least_squares
from scipy.stats import qmc

from sandlot.errors import InputError, unknown
from sandlot.files import FORMULA_STARTS, replacing
from sandlot.measured import read_curve
from sandlot.ownership import NEXT_SWEEP
from sandlot.results import FilePath
from sandlot.sweeps import curves, kinds, parameter_table, passed

Floats = NDArray[np.float64]

NEIGHBOURS = 200  # worlds around the best, between which the curves are interpolated
WHOLE_NUMBERS = re.compile(r"seed|.*\.iterations|cloths\.[^.]+\.vertices\.\d")
NEXT_SPREADS = 3
NEXT_REACH = (0.02, 0.25)  # of the swept range, to each side of the fit
MOST_WORLDS = 2**20
SLACK = 1e-3  # of a curve's length: a point this near to its end counts as reached
MOST_MISSED = 0.1  # of the measured points, or two of them, for a world to stay in the fit


@dataclass(frozen=True)
class Box:
    """The swept ranges, each mapped to 0 to 1; through its logarithm where it was swept so."""

    low: Floats
    high: Floats
    log: NDArray[np.bool_]

    @classmethod
    def around(cls, points: Floats) -> "Box":
        low, high = points.min(axis=0), points.max(axis=0)
        middles = np.array([np.median(np.unique(column)) for column in points.T])
        log = (low > 0) & (high >= 4 * low) & (middles < (np.sqrt(abs(low * high)) + (low + high) / 2) / 2)
        return cls(low, high, log)

    def _scaled(self, values: Floats) -> Floats:
        return np.where(self.log, np.log(np.where(self.log, values, 1)), values)

    def shares(self, values: Floats) -> Floats:
        low, high = self._scaled(self.low), self._scaled(self.high)
        return (self._scaled(values) - low) / (high - low)

    def values(self, shares: Floats) -> Floats:
        scaled = (1 - shares) * self._scaled(self.low) + shares * self._scaled(self.high)
        return np.where(self.log, np.exp(scaled * self.log), scaled).clip(self.low, self.high)

    def table(self, names: list[str], place: Floats, spread: Floats) -> pd.DataFrame:
        """A fit and its spread, in the parameters' own units."""
        step = 1e-6 * np.where(place > 0.5, -1, 1)
        fitted = {
            "value": self.values(place),
            "spread": spread * (self.values(place + step) - self.values(place)) / step,
            "at_edge": abs(place - 0.5) > 0.499,
        }
        return pd.DataFrame(fitted, pd.Index(names, name="parameter"))


@dataclass(frozen=True, repr=False)
class Calibration:
    best: pd.DataFrame  # the ok worlds from the best, with their parameters and `rms` misfit
    fit: pd.DataFrame  # each fitted parameter's `value`, `spread` (one sigma), and whether it is `at_edge`
    rms: float  # of the fit
    curves: pd.DataFrame  # at the measured points that the sweep reaches
    labels: tuple[tuple[str, str], tuple[str, str]]  # the names and units of x and y
    _held: dict[str, Any]
    _box: Box
    _shares: Floats
    _spreads: Floats

    def __repr__(self) -> str:
        return f"{self.fit}\nrms misfit {self.rms:.3g} {self.labels[1][1]} over {len(self.curves)} points"

    def next_sweep(self, path: FilePath, count: int = 32) -> Path:
        """Writes a table for `sweep: {table: FILE}`: the fit, then Sobol points within three spreads of it.

        Each range is at most half as wide as the last, and within it.
        """
        if not 1 <= count <= MOST_WORLDS:
            raise InputError(f"count = {count}: it must be from 1 to {MOST_WORLDS}")
        reach = np.clip(NEXT_SPREADS * self._spreads, *NEXT_REACH)
        low, high = np.maximum(self._shares - reach, 0), np.minimum(self._shares + reach, 1)
        points = qmc.Sobol(len(low), rng=0).random_base2(int(np.ceil(np.log2(count))))[: count - 1]
        table = pd.DataFrame(
            self._box.values(np.vstack([self._shares, low + points * (high - low)])), columns=self.fit.index
        )
        for name, value in self._held.items():
            # A spreadsheet would run text that starts with a sign. In YAML's quotes it is the same value.
            table[name] = (
                json.dumps(value) if isinstance(value, str) and value.startswith(FORMULA_STARTS) else value
            )
        with replacing(path, NEXT_SWEEP) as draft:
            table.to_csv(draft, index=False, float_format="%.10g")
        return Path(path)


def sampled(x: Floats, y: Floats, at: Floats) -> Floats:
    """y where x first gets to each place, so that a rebound does not count. NaN beyond its reach."""
    known = np.isfinite(x) & np.isfinite(y)
    if known.sum() < 2:
        return np.full(len(at), np.nan)
    x, y = x[known], y[known]
    sign = -1 if x[0] - x.min() > x.max() - x[0] else 1
    onward = np.append(True, sign * x[1:] > np.maximum.accumulate(sign * x)[:-1])
    x, y, at = sign * x[onward], y[onward], sign * at
    slack = SLACK * (x[-1] - x[0])
    return np.where((at >= x[0] - slack) & (at <= x[-1] + slack), np.interp(at, x, y), np.nan)


def _candidates(y: xr.DataArray, x: xr.DataArray, at: Floats) -> tuple[pd.DataFrame, Floats]:
    """The parameters of each distinct curve, by its first world, and its values at the measured points."""
    table = parameter_table(y)
    if y.ndim == 1:
        found = list(curves(y, str(x.name)))
        table = pd.DataFrame([others for others, _ in found], table.index[[places[0] for _, places in found]])
        pairs = [(x.values[places], y.values[places]) for _, places in found]
    else:
        pairs = list(zip(x.broadcast_like(y).transpose(*y.dims).values, y.values, strict=True))
    firsts = np.unique(kinds(table), return_index=True)[1]
    return table.iloc[firsts], np.array([sampled(pairs[i][0], pairs[i][1], at) for i in firsts])


def _covered(known: NDArray[np.bool_], needed: int) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """From (world, point): the worlds to fit, and the points that they all reach. A few points go first."""
    common = known.mean(axis=0) >= 0.5
    missed = (~known[:, common]).sum(axis=1)
    for allowed in (max(2, MOST_MISSED * common.sum()), 1, 0):
        worlds = missed <= allowed
        points = common & known[worlds].all(axis=0) & worlds.any()
        if points.sum() >= needed:
            break
    return worlds, points


def _solve(points: Floats, misfits: Floats, start: Floats) -> tuple[Floats, Floats, Floats]:
    """The best place in the unit box, and the misfits and their Jacobian there, on a cubic spline."""
    size = float(np.sqrt(np.mean(misfits**2))) or 1
    spline = RBFInterpolator(points, misfits / size, kernel="cubic", degree=1)

    def misfit(place: Floats) -> Floats:
        return np.asarray(spline(place[None])[0])

    found = least_squares(misfit, 0.01 + 0.98 * start, bounds=(0, 1), gtol=1e-12)
    return found.x, misfit(found.x) * size, np.asarray(found.jac) * size


def _spans(points: Floats) -> bool:
    return len(points) > 1 and bool(np.linalg.matrix_rank(points - points[0], 1e-6) == points.shape[1])


def covariance_of(jacobian: Floats, left: Floats, least_variance: float) -> Floats:
    """Of a place in the unit box, from the misfits that are left there and their Jacobian."""
    count = jacobian.shape[1]
    # Neighbouring points miss alike where the model is wrong, so they count as fewer.
    squares = float(left @ left)
    alike = float(np.clip(left[1:] @ left[:-1] / (squares or 1), 0, 0.99))
    variance = squares / (len(left) - count) * min((1 + alike) / (1 - alike), len(left))
    variance = max(variance, least_variance, 1e-300)
    # The swept range, whose variance is 1/12, bounds the spread of what the curve does not determine.
    return np.asarray(np.linalg.inv(jacobian.T @ jacobian / variance + 12 * np.eye(count)), float)


def _estimate(points: Floats, misfits: Floats) -> tuple[Floats, Floats, Floats]:
    """The best place, its spread, and its misfits. The best world comes first."""
    place, left, jacobian = _solve(points, misfits, points[0])
    covariance = covariance_of(jacobian, left, 1e-12 * float(np.mean(misfits**2)))
    others = np.arange(len(points)) != np.linalg.norm(points - place, axis=1).argmin()
    shift = _solve(points[others], misfits[others], place)[0] - place if _spans(points[others]) else 12**-0.5
    return place, np.minimum(np.sqrt(np.diag(covariance) + shift**2), 0.5), left


def _fitted(table: pd.DataFrame, fit: list[str] | None) -> list[str]:
    numbers = [str(name) for name, values in table.select_dtypes("number").items() if values.nunique() > 1]
    for name in fit or []:
        if name not in numbers:
            raise unknown("the sweep", "varied number", name, numbers)
    if not (names := fit or [name for name in numbers if not WHOLE_NUMBERS.fullmatch(name)]):
        raise InputError("no number varies between the ok worlds, so there is nothing to fit; sweep one")
    return names


def _setting(table: pd.DataFrame, names: list[str]) -> NDArray[np.bool_]:
    """The worlds that set them all. A key without a default is NaN in the cases that leave it out."""
    sets = table[names].notna().all(axis=1).to_numpy()
    lacking = ", ".join(name for name in names if table[name].hasnans)
    if not sets.any():
        raise InputError(f"no ok world sets all of {lacking}; name fewer in fit=")
    if lacking:
        warnings.warn(
            f"the fit leaves out {(~sets).sum()} of {len(sets)} curves, which do not set {lacking}",
            stacklevel=3,
        )
    return sets


def calibrate(
    y: xr.DataArray,
    measured: FilePath,
    x: xr.DataArray | str = "time",
    *,
    columns: tuple[str, str] | None = None,
    fit: list[str] | None = None,
) -> Calibration:
    """Finds the parameters for which the curve y(x) comes nearest to the one in a CSV file, by least squares.

    y is (world, time) and x is the time or another such array; or y is (world) and x names a parameter.
    `fit` names the parameters to fit; by default, all the numbers that vary. The rest take the best world's.
    """
    if "world" not in y.dims or y.ndim > 2:
        raise InputError(
            f"y needs the axes (world, time) or (world), not {y.dims}; choose a component with .sel(xyz=...)"
        )
    y = passed(y).transpose("world", ...).compute()
    if isinstance(x, str) and x not in y.coords:
        raise unknown("y", "coordinate", x, (name for name in y.coords if name not in ("world", "status")))
    if not y.sizes["world"]:
        raise InputError("no world is ok, so there is nothing to fit; see 'sandlot check'")
    y, x = (y, y[x]) if isinstance(x, str) else xr.align(y, x)
    curve = read_curve(measured, columns, (x, y))
    (at,) = (each.values for each in curve.coords.values())
    table, simulated = _candidates(y, x, at)
    names = _fitted(table, fit)
    sets = _setting(table, names)
    table, simulated = table.iloc[np.flatnonzero(sets)], simulated[sets]
    whole, reached = _covered(np.isfinite(simulated), len(names) + 1)
    if reached.sum() <= len(names):
        raise InputError(
            f"{measured}: most worlds share {reached.sum()} of its points, and the fit needs "
            f"{len(names) + 1}. Its {x.name} is {at.min():.4g} to {at.max():.4g}, and that of all the worlds "
            f"together {float(x.min()):.4g} to {float(x.max()):.4g}; are the header's units right?"
        )
    if not whole.all():
        warnings.warn(
            f"{measured}: the fit leaves out {(~whole).sum()} of {len(whole)} curves, such as that of world "
            f"{table.index[~whole][0]}, which do not span its {x.name}; run them further, or trim the file",
            stacklevel=2,
        )
    table, simulated, target = (
        table.iloc[np.flatnonzero(whole)],
        simulated[whole][:, reached],
        curve.values[reached],
    )
    rms = np.sqrt(np.mean((simulated - target) ** 2, axis=1))
    order = np.argsort(rms, kind="stable")
    table, simulated = table.iloc[order], simulated[order]
    held = [name for name in table if name not in names]
    alike = kinds(table[held]) == 0
    values = table[names].to_numpy(float)[alike]
    if not _spans((values - values[0]) / np.maximum(np.ptp(values, axis=0), 1e-300)):
        raise InputError(
            f"too few ok worlds vary {', '.join(names)} apart"
            + ("; sweep them as a product or a sample" if whole.all() else f" and span {measured}")
        )
    box = Box.around(values)
    points = box.shares(values)
    near = np.argsort(np.linalg.norm(points - points[0], axis=1), kind="stable")[:NEIGHBOURS]
    near = near if _spans(points[near]) else np.arange(len(points))
    place, spread, left = _estimate(points[near], simulated[alike][near] - target)
    units = [y[name].attrs.get("units", "1") for name in names]
    shown = {
        "measured": target,
        "fit": target + left,
        "best": simulated[0],
        "least": simulated.min(axis=0),
        "greatest": simulated.max(axis=0),
    }
    return Calibration(
        table.assign(rms=rms[order]),
        box.table(names, place, spread).assign(units=units)[["value", "spread", "units", "at_edge"]],
        float(np.sqrt(np.mean(left**2))),
        pd.DataFrame(shown, pd.Index(at[reached], name=x.name)),
        ((str(x.name), x.attrs.get("units", "1")), (str(y.name or curve.name), curve.attrs["units"])),
        {str(name): table[name].iloc[0] for name in held if pd.notna(table[name].iloc[0])},
        box,
        place,
        spread,
    )
