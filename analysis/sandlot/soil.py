"""Terramechanics: a plate's pressure against its sinkage, and a wheel's slip and drawbar pull."""

import warnings
from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar

from sandlot.beds import first_grain, first_outline, level_surface
from sandlot.errors import InputError
from sandlot.hubs import Point
from sandlot.poses import Floats, midway
from sandlot.quantities import PerWorld, force, labelled, per_world, positive, sinkage, touching
from sandlot.results import Results, members, opened, source
from sandlot.sweeps import passed
from sandlot.wheels import TOLERANCE, wheel_means

EXPONENTS = (0.01, 4.0)
LEAST_POINTS = 3
STILL = 1e-6  # of a plate's greatest sinkage: a smaller move is rounding


def _strokes(depth: Floats) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """(world, interval) Whether the plate ends it at its deepest so far, and whether it sinks all through."""
    still = STILL * np.fmax.reduce(abs(depth), axis=1, keepdims=True)
    deepest, advance = depth >= np.maximum.accumulate(depth, axis=1) - still, np.diff(depth, axis=1)
    sinks = deepest[:, :-1] & (advance > still)
    # One that falls short before a halt has a part of the halt in it.
    sinks[:, 1:-1] &= (advance[:, 2:] > still) | (advance[:, 1:-1] >= advance[:, :-2] - still)
    return deepest[:, 1:], sinks


def _sinkage_in(tree: xr.DataTree, body: str, bed: str | None) -> xr.DataArray:
    """From the surface of that fill. The file's is from the body's own bed, which it does not name.

    It is another if the plate first feels this one not at 0, but where another fill's top would put it.
    """
    stored, fills = sinkage(tree, body), members(tree, "fills")
    if bed not in fills or len(fills) < 2:
        return stored
    felt = force(tree, body, bed).values[:, 1:, 2] != 0
    first, slack = felt.argmax(axis=1), 2 * first_grain(fills[bed])
    before, after = (stored.values[np.arange(len(first)), first + each] for each in (0, 1))

    def meets(rise: Floats | float) -> NDArray[np.bool_]:
        return np.asarray(((before + rise <= slack) | (first == 0)) & (after + rise >= -slack))

    tops = {name: first_outline(fill)[2, :, 2] for name, fill in fills.items()}
    is_own = np.array([felt.any(axis=1) & ~meets(0) & meets(tops[bed] - top) for top in tops.values()])
    if not is_own.any():
        return stored
    rises = level_surface(fills[bed]) - np.array([level_surface(fill) for fill in fills.values()])
    shift = np.where(is_own.sum(axis=0) > 1, np.nan, np.where(is_own, rises, 0).sum(axis=0))
    warnings.warn(
        f"{source(tree)}: the job measures the sinkage of {body!r} in another fill, so it is shifted to the "
        f"surface of {bed!r}, or is NaN where that is unknown; give the body 'bed: {bed}' in the job",
        stacklevel=3,
    )
    return stored + shift[:, None]


def pressure_sinkage(results: Results, body: str, area: PerWorld, bed: str | None = None) -> xr.Dataset:
    """(world, time) The upward force over the plate's `area` in m2, and the sinkage at which it was felt.

    A force is the mean since the sample before, so it is paired with the sinkage midway between the two.
    The pressure is NaN where the plate is at its deepest in the bed, but has yet to touch or has ceased to,
    as before its `from` and after its `until`. `loading` is where it presses into soil not yet pressed.
    `bed` takes the force of one fill alone, and the sinkage from its surface.
    """
    tree = opened(results)
    ends, push = _sinkage_in(tree, body, bed), force(tree, body, bed).sel(xyz="z", drop=True)[:, 1:]
    depth, (deepest, sinks) = midway(ends.values), _strokes(ends.values)
    in_bed, touches = deepest & (depth > 0), touching(tree, body, bed).values[:, 1:] > 0
    early = in_bed & ~np.logical_or.accumulate(push.values != 0, axis=1)
    early[:, 1:] |= early[:, :-1].copy()  # it touches for only a part of the next
    late = in_bed & ~np.logical_or.accumulate(touches[:, ::-1], axis=1)[:, ::-1]
    curve = [
        labelled(push.copy(data=depth), "sinkage", "m"),
        labelled(push.where(~(early | late)) / per_world("area", area, tree), "pressure", "Pa"),
        labelled(push.copy(data=in_bed & sinks & ~(early | late) & (push.values != 0)), "loading", "1"),
    ]
    return xr.Dataset({each.name: each for each in curve})


def _loading(curve: xr.Dataset) -> NDArray[np.bool_]:
    """Where the plate presses the bed, deeper than ever before. Bekker's law holds only there."""
    depth, pressure = curve["sinkage"].values, curve["pressure"].values
    deepest = np.fmax.accumulate(np.insert(depth[..., :-1], 0, 0, axis=-1), axis=-1)
    marked = curve["loading"].values == 1 if "loading" in curve else pressure != 0
    return np.asarray(marked & (depth > deepest) & np.isfinite(pressure))


def _power_law(
    depth: NDArray[np.float64], pressure: NDArray[np.float64], terms: NDArray[np.float64]
) -> tuple[float, NDArray[np.float64], float]:
    """n, the moduli k and the rms residual of p = (terms @ k) z^n, by least squares in p itself."""

    def solve(exponent: float) -> tuple[NDArray[np.float64], float]:
        design = terms * (depth[:, None] / depth.max()) ** exponent
        moduli = np.linalg.lstsq(design, pressure, rcond=None)[0]
        return moduli / depth.max() ** exponent, float(np.mean((design @ moduli - pressure) ** 2))

    exponent = minimize_scalar(lambda n: solve(n)[1], bounds=EXPONENTS, options={"xatol": 1e-8}).x
    if np.isclose(exponent, EXPONENTS, atol=1e-4).any():
        warnings.warn(
            f"a curve follows no p = k z^n with n from {EXPONENTS[0]:g} to {EXPONENTS[1]:g}, so its fit is "
            "NaN; plot it, and see that its sinkage starts at the surface",
            stacklevel=3,
        )
        return np.nan, np.full(terms.shape[1], np.nan), np.nan
    moduli, variance = solve(exponent)
    return float(exponent), moduli, variance**0.5


def bekker(curve: xr.Dataset) -> xr.Dataset:
    """(world) Fits p = k z^n to each `pressure_sinkage` curve. It is NaN where the plate hardly went in."""
    depths, pressures = curve["sinkage"].values, curve["pressure"].values
    fits = np.full((3, *depths.shape[:-1]), np.nan)
    loading = _loading(curve)
    for world in np.ndindex(depths.shape[:-1]):
        depth, pressure = depths[world][loading[world]], pressures[world][loading[world]]
        if np.count_nonzero(pressure) >= LEAST_POINTS:
            exponent, moduli, rms = _power_law(depth, pressure, np.ones((len(depth), 1)))
            fits[(slice(None), *world)] = exponent, moduli[0], rms
    like = curve["sinkage"].isel({curve["sinkage"].dims[-1]: 0}, drop=True)
    units = {"n": "1", "k": "Pa m-n", "rms": "Pa"}
    return xr.Dataset(
        {n: labelled(like.copy(data=fit), n, units[n]) for n, fit in zip(units, fits, strict=True)}
    )


@dataclass(frozen=True)
class BekkerModuli:
    n: float
    kc: float  # N m^-(n+1)
    kphi: float  # N m^-(n+2)
    rms: float  # Pa


def bekker_moduli(curve: xr.Dataset, width: xr.DataArray) -> BekkerModuli:
    """Fits one p = (kc / b + kphi) z^n to all the ok worlds, whose plates differ in `width` b alone.

    b is a round plate's radius, or an oblong one's shorter side.
    """
    curve = passed(curve.assign(width=per_world("width", width, curve)))
    loading = _loading(curve)
    widths = curve["width"].broadcast_like(curve["sinkage"]).values[loading]
    if len(np.unique(widths)) < 2:
        raise InputError("kc and kphi need ok worlds with plates of two widths or more; bekker() fits one")
    terms = np.column_stack([1 / widths, np.ones_like(widths)])
    exponent, moduli, rms = _power_law(
        curve["sinkage"].values[loading], curve["pressure"].values[loading], terms
    )
    return BekkerModuli(exponent, float(moduli[0]), float(moduli[1]), rms)


def wheel(
    results: Results,
    body: str,
    radius: PerWorld,
    since: float = 0,
    tolerance: float = TOLERANCE,
    *,
    on: str | None = None,
    hub: Point | None = None,
) -> xr.Dataset:
    """(world) A wheel's `slip`, `drawbar_pull`, `load`, `torque` and `sinkage`, as means from `since`.

    Slip is 1 - v / (omega r), and is negative in a skid. Forward is the way that the wheel would roll.
    For a locked wheel, it is the way that it goes, and the slip is NaN. v is the axle's speed over the body
    `on`; by default, over the one that bears the wheel or its soil. `hub` is a point on the axle in the
    wheel's own frame, for when a warning says that the file does not show one.

    Each X comes with `X_scatter`, its samples' standard deviation; `X_error`, the 95% error of the mean; and
    `X_drift`, its trend's change over that time. The wheel is `steady` if every drift, with its own
    95% error, is within `tolerance` of X. If not, `verdict` says why.
    """
    positive("tolerance", tolerance)
    tree = opened(results)
    return wheel_means(tree, body, per_world("radius", radius, tree), since, tolerance, on=on, hub=hub)
