"""Laboratory tests of a job's material, by `sandlot soil-test`, and a fit of its keys to measured ones."""

import io
import json
import os
import subprocess
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import xarray as xr
from scipy.optimize import least_squares

from sandlot.calibration import Box, Floats, covariance_of, sampled
from sandlot.errors import InputError, unknown
from sandlot.measured import read_record, turning_point
from sandlot.results import FilePath

Values = Mapping[str, float | str]

UNITS = {"Pa": "Pa", "deg": "degree"}  # by the end of a heading
STEP = 0.002  # of a range, for the derivatives; far above the rounding of a test
PEAK_WEIGHT = 2  # curves
PEAK_WIDTH = 0.08  # of a test's range of strain, on each side
LEAST_ERROR = 0.002  # of a curve's scale; a closer fit says no more of the spread
MOST_ROUNDS = 60
WORLDS_A_CALL = 128  # their values go on one command line


@dataclass(frozen=True)
class SoilTest:
    """A test, as the options of `sandlot soil-test` describe it, and what was measured in it."""

    test: str  # triaxial, oedometer or shear
    pressure: float
    measured: FilePath | pd.DataFrame | None = None  # a CSV file, or a table in SI units
    values: Values = field(default_factory=dict)  # the material's keys that are this sample's own
    strain: float | None = None  # by default, as far as was measured
    strain_rate: float | None = None
    undrained: bool = False
    unload: bool = False  # `measured` then holds the unloading alone
    columns: Mapping[str, str] | None = (
        None  # the measured headings, by the names of x and of the curves to fit
    )

    def names(self) -> list[str]:
        """x, and then the curves that a laboratory measures against it."""
        second = "pore_pressure" if self.undrained else "volume_strain"
        known = {
            "triaxial": ["axial_strain", "deviator", second],
            "oedometer": ["axial_stress", "axial_strain"],
            "shear": ["shear_strain", "shear_stress", second],
        }
        if self.test not in known:
            raise unknown("SoilTest", "test", self.test, known)
        return known[self.test]

    def options(self, strain: float | None) -> list[str]:
        given = {
            "test": self.test,
            "pressure": self.pressure,
            "strain": strain,
            "strain-rate": self.strain_rate,
        }
        flags = ["--undrained"] * self.undrained + ["--unload"] * self.unload
        return [f"--{name}={value}" for name, value in given.items() if value is not None] + flags


def default_program() -> str:
    return os.environ.get("SANDLOT", "sandlot")


def _call(program: FilePath | None, *arguments: str) -> pd.DataFrame:
    program = program or default_program()
    try:
        done = subprocess.run(
            [program, "soil-test", *arguments], capture_output=True, text=True, errors="replace"
        )
    except OSError as error:
        raise InputError(
            f"{program}: {error.strerror}; put sandlot on the PATH, or name it in SANDLOT"
        ) from None
    if done.returncode:
        raise InputError(
            done.stderr.strip().removeprefix("sandlot: ") or f"{program}: exit {done.returncode}"
        )
    return pd.read_csv(io.StringIO(done.stdout))


def _run(
    job: FilePath,
    material: str,
    test: SoilTest,
    table: pd.DataFrame,
    strain: float | None,
    program: FilePath | None,
) -> xr.Dataset:
    cases = [
        {f"materials.{material}.{key}": value for key, value in [*row.items(), *test.values.items()]}
        for row in (table.to_dict("records") or [{}])
    ]
    parts = []
    for first in range(0, len(cases), WORLDS_A_CALL):
        some = cases[first : first + WORLDS_A_CALL]
        sweep = [
            "--set",
            "sweep=" + json.dumps({"cases": some}, default=float),
            f"--worlds=0-{len(some) - 1}",
        ]
        parts.append(
            _call(program, f"--material={material}", *sweep, *test.options(strain), "--", os.fspath(job))
        )
    curves = {}
    for heading, values in pd.concat(parts).drop(columns="world").items():
        name, _, end = str(heading).rpartition("_")
        shaped = values.to_numpy(float).reshape(len(cases), -1)
        curves[name if end in UNITS else heading] = (
            ("world", "reading"),
            shaped,
            {"units": UNITS.get(end, "1")},
        )
    swept = {f"materials.{material}.{key}": ("world", values.to_numpy()) for key, values in table.items()}
    return xr.Dataset(curves, {"world": np.arange(len(cases)), **swept})


def soil_test(
    job: FilePath,
    material: str,
    test: SoilTest,
    sweep: Mapping[str, Sequence[float]] | pd.DataFrame | None = None,
    *,
    program: FilePath | None = None,
) -> xr.Dataset:
    """(world, reading) The test's curves, which `calibrate` takes.

    `sweep` is a table of the material's keys, with a row for each world. It stands in for the job's own.
    """
    return _run(job, material, test, pd.DataFrame(sweep), test.strain, program)


@dataclass(frozen=True)
class _Curve:
    x_name: str
    name: str
    x: Floats
    y: Floats
    scale: float  # a misfit of this size counts as 1


def _unit(name: str) -> xr.DataArray:
    return xr.DataArray(name=name, attrs={"units": "1" if name.endswith(("strain", "ratio")) else "Pa"})


def _points(test: SoilTest, number: int, names: tuple[str, str]) -> tuple[Floats, Floats]:
    x, y = ((test.columns or {}).get(name, name) for name in names)
    if test.measured is None:
        raise InputError(f"test {number} has no `measured` curves, so there is nothing to fit")
    if not isinstance(test.measured, pd.DataFrame):
        curve = read_record(test.measured, (x, y), (_unit(names[0]), _unit(names[1])))
        return next(iter(curve.coords.values())).values, curve.values
    table = test.measured.rename(columns=lambda heading: str(heading).removesuffix("_Pa"))
    x, y = x.removesuffix("_Pa"), y.removesuffix("_Pa")
    for heading in {x, y} - set(table):
        raise unknown(f"test {number}", "column", heading, table)
    table = table[[x, y]].dropna()
    return table[x].to_numpy(float), table[y].to_numpy(float)


def _measured(test: SoilTest, number: int) -> list[_Curve]:
    x_name, *names = test.names()
    if test.columns and (chosen := [name for name in test.columns if name != x_name]):
        names = chosen
    curves = []
    for name in names:
        x, y = _points(test, number, (x_name, name))
        if len(x) < 2 or not np.ptp(x):
            raise InputError(f"test {number}: its {name} needs two points or more")
        if (turn := turning_point(x, y)) is not None:
            raise InputError(
                f"test {number}: its {x_name} turns back at {turn:g}; keep only the first loading. "
                "An oedometer's unloading is a test of its own, with unload=True"
            )
        x, y = (values[np.argsort(x, kind="stable")] for values in (x, y))
        if test.test != "oedometer" and abs(x).max() > (0.9 if test.test == "triaxial" else 10):
            raise InputError(
                f"test {number}: its {x_name} reaches {abs(x).max():g}; is its heading's % missing?"
            )
        y = y - y[-1] if test.unload else y
        scale = abs(x if name == "volume_strain" else y).max()
        curves.append(_Curve(x_name, name, x, y, float(scale) or 1))
    return curves


def _weights(curve: _Curve) -> Floats:
    """Of each point's misfit. A curve of shear is mostly its tail, so its peak counts for itself as well."""
    shares = np.full(len(curve.x), 1 / len(curve.x))
    if curve.name in ("deviator", "shear_stress"):
        peak = abs(curve.x - curve.x[abs(curve.y).argmax()]) <= PEAK_WIDTH * np.ptp(curve.x)
        shares[peak] += PEAK_WEIGHT / peak.sum()
    return np.asarray(np.sqrt(shares) / curve.scale)


def _simulated(found: xr.Dataset, test: SoilTest, curve: _Curve) -> Floats:
    """(world, point) At the measured points; NaN past the test's end."""
    if curve.name not in found:
        raise unknown(f"the {test.test} test", "curve", curve.name, found)
    if test.unload:
        found = found.isel(reading=slice(found.sizes["reading"] // 2, None))
        found = found.assign({curve.name: found[curve.name] - found[curve.name].isel(reading=0)})
    x = found[curve.x_name].values
    slack = 1e-5 * np.ptp(x)  # a held stress is met only to its rounding
    rows = zip(x, found[curve.name].values, strict=True)
    nearest = [np.clip(curve.x, row.min(), row.max()) for row in x]
    values = np.array([sampled(*row, at) for row, at in zip(rows, nearest, strict=True)])
    return np.where(abs(np.array(nearest) - curve.x) <= slack, values, np.nan)


@dataclass(frozen=True, repr=False)
class MaterialFit:
    fit: pd.DataFrame  # each key's `value`, `spread` (one sigma), and whether it is `at_edge` of its range
    rms: float  # of the misfits, each over its curve's scale
    curves: pd.DataFrame  # the `measured` and the `fit` value at each `x`, by `test` and `curve`

    def __repr__(self) -> str:
        return f"{self.fit}\nrms misfit {100 * self.rms:.2g}% over {len(self.curves)} points"


def _box(ranges: Mapping[str, tuple[float, float]]) -> Box:
    if not ranges:
        raise InputError("there is nothing to fit; give a key's range, as in {'friction_angle': (25, 45)}")
    for key, (low, high) in ranges.items():
        if not -np.inf < low < high < np.inf:
            raise InputError(f"{key}: its range, {low:g} to {high:g}, must be finite and rise")
    lows, highs = np.array(list(ranges.values()), float).T
    return Box(lows, highs, (lows > 0) & (highs >= 4 * lows))


def _warn_of_unreached(curves: pd.DataFrame, tests: Sequence[SoilTest]) -> None:
    for number, test in enumerate(tests):
        own = curves[curves["test"] == number]
        if len(missed := own.loc[own["fit"].isna(), "x"]):
            warnings.warn(
                f"test {number}: {len(missed)} of its {len(own)} measured points were left out, as the test "
                f"does not reach their {test.names()[0]}, from {missed.min():g} to {missed.max():g}; "
                f"check its `{'pressure' if test.test == 'oedometer' else 'strain'}`",
                stacklevel=3,
            )


def fit_material(
    job: FilePath,
    material: str,
    tests: Sequence[SoilTest],
    ranges: Mapping[str, tuple[float, float]],
    *,
    program: FilePath | None = None,
) -> MaterialFit:
    """Finds the values of the material's keys, within `ranges`, that come nearest to all the measured curves.

    Each curve counts alike, and its misfit is over its largest value. A volume strain's is over the test's
    largest strain. The points about the peak of a deviator or a shear stress count as two more curves.
    Points that a test does not reach are left out, with a warning.
    """
    box, names = _box(ranges), list(ranges)
    for number, test in enumerate(tests):
        for key in test.values.keys() & ranges.keys():
            raise InputError(f"test {number} sets {key}, which is also to be fitted; remove one of the two")
    measured = [(number, curve) for number, test in enumerate(tests) for curve in _measured(test, number)]
    if sum(len(curve.x) for _, curve in measured) <= len(names):
        raise InputError(f"a fit of {len(names)} keys needs more measured points than that")
    reach = {number: float(curve.x[abs(curve.x).argmax()]) for number, curve in measured}
    strains = [None if test.test == "oedometer" else test.strain or reach[i] for i, test in enumerate(tests)]
    target = np.concatenate([curve.y for _, curve in measured])
    weights = np.concatenate([_weights(curve) for _, curve in measured])

    def simulated(places: Floats) -> Floats:
        table = pd.DataFrame(box.values(places), columns=names)
        found = [_run(job, material, test, table, strains[i], program) for i, test in enumerate(tests)]
        return np.hstack([_simulated(found[number], tests[number], curve) for number, curve in measured])

    def misfits(places: Floats) -> Floats:
        return np.asarray(np.nan_to_num((simulated(places) - target) * weights))

    def misfit(place: Floats) -> Floats:
        return np.asarray(misfits(place[None])[0])

    def jacobian(place: Floats) -> Floats:
        steps = np.where(place > 0.5, -STEP, STEP)
        rows = misfits(np.vstack([place, place + np.diag(steps)]))
        return np.asarray((rows[1:] - rows[0]).T / steps)

    start = np.full(len(names), 0.5)
    if np.isfinite(simulated(start[None])).sum() <= len(names):
        raise InputError(
            "too few measured points lie within the tests' strains and stresses; are the units right?"
        )
    best = least_squares(
        misfit,
        start,
        jacobian,
        (0, 1),
        ftol=1e-4,
        xtol=1e-4,
        max_nfev=MOST_ROUNDS,
    )
    least_variance = LEAST_ERROR**2 * len(measured) / len(target)
    spread = np.sqrt(np.diag(covariance_of(np.asarray(best.jac), best.fun, least_variance)))
    points = [(number, curve.name, x) for number, curve in measured for x in curve.x]
    curves = pd.DataFrame(points, columns=["test", "curve", "x"]).assign(
        measured=target, fit=simulated(best.x[None])[0]
    )
    _warn_of_unreached(curves, tests)
    return MaterialFit(
        box.table(names, best.x, spread),
        float(np.sqrt(best.fun @ best.fun / len(measured))),
        curves,
    )
