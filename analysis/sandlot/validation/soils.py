"""The soil models against laboratory tests, closed forms, slopes and a wheel: S1 to S4."""

import json
import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import xarray as xr

from sandlot.calibration import Floats
from sandlot.errors import InputError
from sandlot.heaps import repose_angle
from sandlot.laboratory import SoilTest, Values, default_program, soil_test
from sandlot.quantities import force, sinkage
from sandlot.results import array
from sandlot.soil import pressure_sinkage
from sandlot.sweeps import parameter
from sandlot.validation.suite import (
    Absent,
    Finding,
    Shown,
    Suite,
    failed,
    figure,
    percent,
    rounded,
    separately,
    span,
    verdict,
)
from sandlot.validation.tools import VOXEL, late_force, relative_change, where

ANGLES = (25, 30, 33)
FITTED = (1, 5, 13, 21, 25)  # the triaxial tests to which karlsruhe_fine_sand is fitted
STANDS = (
    0.1  # a layer that stands gains under this share of what a block would, at a slope 1 degree too steep
)

# As in the jobs.
CONSOLIDATED = 0.02  # s: a sample's strains count from then
SAND: Values = {"preset": "karlsruhe_fine_sand", "void_ratio": 0.73}
CLAY: Values = {"preset": "soft_clay", "preconsolidation": 1e5, "tensile_strength": 0}
LAMBDA, KAPPA, CLAY_FRICTION = 0.174, 0.026, 25.4
VOID_RATIO = "materials.sand.void_ratio"
WHEEL_LOAD = 24.4  # N


def degrees(value: float) -> str:
    return f"{rounded(value)}°"


def _finding(
    case: str, reference: str, deviation: xr.DataArray | Floats, limit: float, shown: Shown
) -> Finding:
    if not isinstance(deviation, xr.DataArray):
        deviation = xr.DataArray(deviation, {"status": ("world", ["ok"] * len(deviation))}, "world")
    return Finding(
        case, reference, span(deviation, shown) + failed(deviation), shown(limit), verdict(limit, deviation)
    )


def triaxial(material: Values, pressure: float, strain: float = 0.25, undrained: bool = False) -> xr.Dataset:
    """(reading) Of one point."""
    if not shutil.which(default_program()):
        raise Absent("no `sandlot` on the PATH or in `SANDLOT`")
    with TemporaryDirectory() as folder:
        job = Path(folder, "point.yaml")
        job.write_text(json.dumps({"materials": {"soil": dict(material)}}))
        test = SoilTest("triaxial", pressure, strain=strain, undrained=undrained)
        return soil_test(job, "soil", test).isel(world=0)


def _triaxial_angle(suite: Suite) -> Iterator[Finding]:
    suite.run("s1_layer")
    peaks = [
        triaxial({"preset": "sand_silica_dry", "friction_angle": a}, 1e3)["friction"].max() for a in ANGLES
    ]
    yield _finding("triaxial angle", "friction_angle", np.array(peaks) - ANGLES, 0.5, degrees)


def _layer(suite: Suite) -> Iterator[Finding]:
    """It flows if it still gains speed, as a layer does that friction cannot hold."""
    place = array(suite.run("s1_layer"), "fills/middle/centroid").sel(xyz="x", drop=True)
    late = place.isel(time=slice(place.sizes["time"] // 4, None))
    curvature = np.linalg.pinv(np.vander(late["time"].values, 3))[0]
    gain = late.isel(time=0, drop=True).copy(data=2 * late.values @ curvature)
    is_steep = parameter(gain, "vars.excess").values > 0
    wrong = gain.copy(
        data=np.where(np.isfinite(gain), (gain.values > STANDS * 9.81 * np.radians(1)) != is_steep, np.nan)
    )
    gains = [span(gain[side], rounded) for side in (~is_steep, is_steep)]
    ours = f"gains {gains[0]} m/s² at -3°, and {gains[1]} at +2°" + failed(gain)
    yield Finding(
        "layer on a slope",
        "friction_angle",
        ours,
        "stands; flows",
        verdict(0, wrong),
        cost=suite.cost("s1_layer"),
    )


def _heap(suite: Suite) -> Iterator[Finding]:
    angle = repose_angle(suite.run("s1_heap"), "heap", "x")
    excess = angle - parameter(angle, "materials.sand.friction_angle").values
    yield replace(_finding("heap's angle", "friction_angle", excess, 5, degrees), cost=suite.cost("s1_heap"))


friction_angle = separately(_triaxial_angle, _layer, _heap)


def _karlsruhe(suite: Suite) -> Iterator[Finding]:
    suite.run("s2_sample")
    tests = suite.table(
        "karlsruhe_triaxial_tests", "test", "void_ratio", "cell_pressure_Pa", "peak_friction_deg"
    )
    curves = suite.table("karlsruhe_triaxial", "test", "axial_strain", "volume_strain")
    rows = []
    for number, void_ratio, pressure, peak in tests[~tests["test"].isin(FITTED)].to_numpy():
        ours = triaxial({**SAND, "void_ratio": void_ratio}, pressure)
        if (measured := curves[curves["test"] == number]).empty:
            raise InputError(f"karlsruhe_triaxial.csv: it lacks test {number:g}")
        volumes = [np.interp(0.15, each["axial_strain"], each["volume_strain"]) for each in (ours, measured)]
        rows += [[number, void_ratio, pressure / 1000, peak, ours["friction"].max(), *volumes[::-1]]]
    table = np.array(rows, float).reshape(-1, 7)
    heads = ["test", "void ratio", "cell, kPa", "peak angle", "ours", "volume strain at 15%", "ours"]
    peaks = _finding(
        f"peak angle of {len(rows)} tests", "Karlsruhe sand", table[:, 4] - table[:, 3], 2, degrees
    )
    yield replace(peaks, figures=[heads, *([figure(cell) for cell in row] for row in table)])
    yield _finding("their volume strain at 15%", "Karlsruhe sand", table[:, 6] - table[:, 5], 0.02, rounded)


def meshed_sample(tree: xr.DataTree) -> pd.DataFrame:
    """The first world's strains, and the ratio of its axial to its radial stress."""
    sides, forces = [], []
    for body, axis in [("east", "x"), ("north", "y"), ("top", "z")]:
        pick = {"world": 0, "xyz": axis, "time": slice(CONSOLIDATED - 1e-9, None)}
        sides += [array(tree, f"bodies/{body}/position").sel(pick).values]
        forces += [force(tree, body, "sample").sel(pick).values]
    stretch = np.array(sides) / np.array(sides)[:, :1]
    stresses = np.array(forces) * stretch
    ratio = stresses[2] * sides[2][0] / (stresses[0] * sides[0][0] + stresses[1] * sides[1][0]) * 2
    return pd.DataFrame(
        {"axial_strain": 1 - stretch[2], "volume_strain": 1 - stretch.prod(axis=0), "ratio": ratio}
    )


def _sample(job: str, material: Values, pressure: float, suite: Suite) -> Iterator[Finding]:
    tree = suite.run(job)
    meshed, point = meshed_sample(tree), triaxial(material, pressure)
    meshed = meshed.iloc[: int(np.nan_to_num(meshed["ratio"]).argmax()) + 1]
    angle = np.degrees(np.arcsin((meshed["ratio"] - 1) / (meshed["ratio"] + 1)))
    status = {"status": ("world", np.repeat(array(tree, "status").values[0], len(meshed)))}
    for case, ours, name, limit, shown in [
        ("meshed sample's angle", angle, "friction", 2, degrees),
        ("its volume strain", meshed["volume_strain"], "volume_strain", 0.02, rounded),
    ]:
        excess = np.asarray(ours) - np.interp(meshed["axial_strain"], point["axial_strain"], point[name])
        yield _finding(case, "one point", xr.DataArray(excess, status, "world"), limit, shown)


def _softening(suite: Suite) -> Iterator[Finding]:
    load = late_force(suite.run("s2_plate"), "z", 0.5)
    sizes = np.unique(parameter(load, VOXEL).values)
    for size in sizes[1:]:
        change = relative_change(where(load, VOXEL, size), where(load, VOXEL, sizes[0]))
        reference = f"that at {1000 * sizes[0]:.3g} mm"
        finding = _finding("plate's load in dense sand", reference, change, 0.25, percent)
        yield replace(finding, resolution=f"{1000 * size:.3g} mm")


sand = separately(_karlsruhe, partial(_sample, "s2_sample", SAND, 5e4), _softening)


def _closed_forms(suite: Suite) -> Iterator[Finding]:
    suite.run("s3_sample")
    sine = np.sin(np.radians(CLAY_FRICTION))
    slope = 6 * sine / (3 - sine)
    for undrained in (False, True):
        errors = []
        for pressure in (1e5, 7e4, 2.5e4):
            ours = triaxial(CLAY, pressure, 0.8, undrained)
            p, q, voids = (ours[name].values for name in ("mean_stress", "deviator", "void_ratio"))
            # The ellipse through each stress, and the one that the void ratio gives there.
            size = p + q**2 / (slope**2 * p)
            grown = 1e5 * np.exp((voids[0] - voids - KAPPA * np.log(p / pressure)) / (LAMBDA - KAPPA))
            has_yielded = np.maximum.accumulate(abs(grown / 1e5 - 1) > 0.01)
            last = pressure ** (KAPPA / LAMBDA) * 5e4 ** (1 - KAPPA / LAMBDA)
            strength = slope * (last if undrained else 3 * pressure / (3 - slope))
            errors += [*(size / grown - 1)[has_yielded], q[-1] / strength - 1]
        case = f"{'undrained' if undrained else 'drained'} path and strength"
        yield _finding(case, "closed forms", np.array(errors), 0.01, percent)


clay = separately(_closed_forms, partial(_sample, "s3_sample", CLAY, 1e5))


def _calibrated(suite: Suite) -> float:
    """The void ratio at which the plates' mean load, in its logarithm, is the measured one.

    It is NaN unless two void ratios, with all their plates, lie on either side of that.
    """
    measured = suite.table("pavlov_plate_sinkage", "diameter_m", "sinkage_m", "load_N")
    curves = pressure_sinkage(suite.run("s4_plate"), "plate", 1 / 4, "bed")
    errors = []
    for world, diameter in enumerate(parameter(curves, "vars.diameter").values):
        depth, load = (curves[name].values[world] for name in ("sinkage", "pressure"))
        rows = measured[np.isclose(measured["diameter_m"], diameter) & (measured["sinkage_m"] <= depth[-1])]
        is_usable = len(rows) and curves["status"].values[world] == "ok"
        errors += [
            np.interp(rows["sinkage_m"], depth, load).sum() / rows["load_N"].sum() if is_usable else np.nan
        ]
    by_ratio = pd.Series(np.log(errors)).groupby(parameter(curves, VOID_RATIO).values)
    mean = by_ratio.agg(lambda each: each.mean(skipna=False)).dropna().sort_values()
    return float(np.interp(0, mean, mean.index, left=np.nan, right=np.nan)) if len(mean) else np.nan


def _steady(history: xr.DataArray, void_ratio: float) -> xr.DataArray:
    """(world) For each slip, over the last quarter, between the two nearest void ratios."""
    late = history.isel(time=slice(3 * history.sizes["time"] // 4, None)).mean("time", skipna=False)
    ratios = np.unique(parameter(late, VOID_RATIO).values)
    void_ratio = void_ratio if ratios[0] <= void_ratio <= ratios[-1] else np.nan
    place = float(np.interp(np.nan_to_num(void_ratio), ratios, np.arange(len(ratios))))
    low, high = (where(late, VOID_RATIO, ratios[int(end(place))]) for end in (np.floor, np.ceil))
    values = low.values + (place % 1 + 0 * void_ratio) * (high.values - low.values)
    return relative_change(high, low).copy(data=values)


def smooth_wheel(suite: Suite) -> Iterator[Finding]:
    tree, void_ratio = suite.run("s4_wheel"), _calibrated(suite)
    runs = suite.table("pavlov_wheel_smooth", "slip_angle_deg", "slip", "drawbar_N", "sinkage_m")
    depth = _steady(sinkage(tree, "wheel"), void_ratio)
    pull = _steady(force(tree, "wheel", "bed").sel(xyz="x", drop=True), void_ratio)
    straight = runs[runs["slip_angle_deg"] == 0]
    slips = parameter(depth, "vars.slip").values
    measured = pd.DataFrame([straight[abs(straight["slip"] - slip) < 0.01].mean() for slip in slips])
    reference = f"Pavlov; her plates give a void ratio of {figure(void_ratio) or 'none'}"
    finding = _finding(
        "wheel's sinkage", reference, depth / measured["sinkage_m"].to_numpy() - 1, 0.25, percent
    )
    yield replace(finding, cost=suite.cost("s4_plate", "s4_wheel"))
    excess = (pull - measured["drawbar_N"].to_numpy()) / WHEEL_LOAD
    yield _finding("its pull, over its load", "Pavlov", excess, 0.1, percent)
