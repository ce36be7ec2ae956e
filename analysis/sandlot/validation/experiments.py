"""The validation cases whose reference was measured: V4, V5, V6, V8 and V9."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from sandlot.heaps import surface
from sandlot.quantities import sinkage
from sandlot.results import array, members
from sandlot.soil import pressure_sinkage, wheel
from sandlot.sweeps import parameter, passed
from sandlot.validation import charts
from sandlot.validation.suite import (
    Finding,
    Study,
    Suite,
    cells,
    interpolated,
    millimetres,
    percent,
    rounded,
    verdict,
    voxels,
)

COLUMN_RADIUS = 0.05  # m
SAND_GRAIN = 0.00032  # m: a deposit ends where it is thinner than one real grain
BEAD_DENSITY, BEAD_REPOSE = 1510, 24
EXPONENTS = {"density": 1 / 2, "diameter": 2 / 3, "whole fall": 1 / 3}
PLATE_DIAMETER = 0.1016  # m
SCORIA = {"loose": "bendix1968_lpt95_loose_scoria", "dense": "bendix1968_lpt24_dense_scoria"}
DENSE = 750  # kg/m3: between the two beds
GROUSER_TIP = 0.255  # m
STEADY = 1.6  # s: slip is taken from then on


def deposit_edge(radii: NDArray[np.float64], volumes: NDArray[np.float64]) -> float:
    """Where a deposit first gets thinner than a grain, from the volumes within quarter discs."""
    thickness = np.diff(volumes) / (np.pi / 4 * np.diff(radii**2))
    middles = (radii[1:] + radii[:-1]) / 2
    thin = int(np.argmax(thickness < SAND_GRAIN))
    return (
        float(np.interp(SAND_GRAIN, thickness[[thin, thin - 1]], middles[[thin, thin - 1]]))
        if thin
        else np.nan
    )


def _beyond_lube(tree: xr.DataTree) -> xr.DataArray:
    shares = np.sort([int(name[1:]) for name in members(tree, "regions")])
    aspect = parameter(array(tree, "world"), "vars.aspect")
    a = aspect.values
    discs = COLUMN_RADIUS * (1 + np.outer(np.minimum(1.24 * a, 1.6 * a**0.5), shares / 100))
    volumes = np.transpose([array(tree, f"regions/r{share}/column/volume")[:, -1] for share in shares])
    edges = np.array([deposit_edge(*row) for row in zip(discs, volumes, strict=True)])
    return aspect.copy(data=(edges / COLUMN_RADIUS - 1) / np.where(a < 1.7, 1.24 * a, 1.6 * a**0.5) - 1)


def round_collapse(suite: Suite) -> Iterator[Finding]:
    study = Study(suite, "v4_round_collapse", _beyond_lube, limit=0.2)
    labels = ("height / radius", "run-out beyond Lube's (%)")
    yield study.finding(
        "round column's run-out",
        "Lube et al. 2004",
        percent,
        cells("column", COLUMN_RADIUS, "radius"),
        lambda ax: charts.deviations(ax, study, "vars.aspect", labels),
    )


def plane_collapse(suite: Suite) -> Iterator[Finding]:
    tree = suite.run("v5_plane_collapse")
    measured = suite.measured("bui2008_collapse_surface", x="m", y="m")
    misfit = xr.full_like(array(tree, "world"), np.nan, float)
    ours = []
    if (array(tree, "status") == "ok").any():
        for world, heap in surface(tree, "block", "x", median=True).groupby("world"):
            x, z = (heap.dropna("station")[name].values.ravel() for name in ("distance", "height"))
            misfit[world] = np.sqrt(np.mean((np.interp(measured["x"], x, z, right=0) - measured.values) ** 2))
            ours.append((float(voxels(tree, "block")[world]), x, z))
    yield Study.of(suite, "v5_plane_collapse", misfit, limit=0.005, along="vars.voxel").finding(
        "plane collapse's surface, rms",
        "Bui et al. 2008",
        millimetres,
        cells("block", "z", "height"),
        lambda ax: charts.curves(ax, [measured], ours, ("x (m)", "height (m)")),
    )


def _drops(tree: xr.DataTree) -> xr.Dataset:
    depth = sinkage(tree, "ball").isel(time=-1, drop=True)
    density, diameter, fall = (parameter(depth, f"vars.{name}") for name in ("density", "diameter", "fall"))
    terms = dict(zip(EXPONENTS, (density / BEAD_DENSITY, diameter, fall + depth), strict=True))
    return xr.Dataset(terms | {"depth": depth})


def ball_drop(suite: Suite) -> Iterator[Finding]:
    def deviation(tree: xr.DataTree) -> xr.DataArray:
        drops = _drops(tree)
        law = np.prod([drops[name].values ** power for name, power in EXPONENTS.items()], axis=0)
        return drops["depth"] / xr.DataArray(0.14 / np.tan(np.radians(BEAD_REPOSE)) * law, dims="world") - 1

    def resolution(tree: xr.DataTree) -> str:
        return f"diameter/{float((_drops(tree)['diameter'] / voxels(tree, 'bed')).max()):.0f}"

    study = Study(suite, "v6_ball_drop", deviation, limit=0.25, along="vars.voxel")
    labels = ("ball's density (kg/m³)", "depth beyond Uehara's (%)")
    yield study.finding(
        "dropped ball's depth",
        "Uehara et al. 2003",
        percent,
        resolution,
        lambda ax: charts.deviations(ax, study, "vars.density", labels),
    )
    tree = suite.run(study.job)
    drops = passed(_drops(tree))
    terms = np.log([*(drops[name].values for name in EXPONENTS), np.full(drops.sizes["world"], np.e)])
    powers, _, rank, _ = np.linalg.lstsq(terms.T, np.log(drops["depth"].values), rcond=None)
    if rank < len(terms) or (array(tree, "status") == "pending").any():
        return  # too few of its worlds are ok, as the row above tells
    fitted = powers[:3]
    furthest = abs(fitted - list(EXPONENTS.values())).max()
    yield Finding(
        "its exponents of " + ", ".join(EXPONENTS),
        ", ".join(f"{power:.2f}" for power in EXPONENTS.values()),
        ", ".join(f"{power:.2f}" for power in fitted),
        "0.1",
        verdict(0.1, xr.full_like(array(tree, "world"), furthest, float)),
        resolution(tree),
    )


def plate(suite: Suite, job: str = "v8_plate", limit: float | None = None) -> Iterator[Finding]:
    tree = suite.run(job)
    tests = [suite.measured(name, sinkage="m", load="N") for name in SCORIA.values()]
    curve = pressure_sinkage(tree, "plate", 1 / 4, "bed")  # the whole plate's load, from its quarter's
    dense = parameter(curve, "materials.scoria.density").values > DENSE
    depths, loads = curve["sinkage"].values, curve["pressure"].values
    measured = [interpolated(tests[int(bed)], z) for z, bed in zip(depths, dense, strict=True)]
    excess = array(tree, "world").copy(data=loads.sum(axis=1) / np.sum(measured, axis=1) - 1)
    ours = list(zip(parameter(curve, "grid.voxel").values, depths, loads, strict=True))
    for bed, name in enumerate(SCORIA):
        yield Study.of(suite, job, excess.isel(world=dense == bed), limit).finding(
            f"plate's mean load in {name} scoria",
            "Bendix 1968",
            percent,
            cells("bed", PLATE_DIAMETER, "diameter"),
            lambda ax: charts.curves(
                ax, [each[each["x"] < 0.08] for each in tests], ours, ("sinkage (m)", "load (N)")
            ),
        )


def rover_wheel(suite: Suite) -> Iterator[Finding]:
    tree = suite.run("v9_wheel")
    measured = suite.measured("mgru3_slip_vs_slope", slope="degree", slip="1")
    slip = wheel(tree, "wheel", GROUSER_TIP, STEADY)["slip"]
    excess = slip - interpolated(measured, parameter(slip, "slope").values)
    ours = [(float(voxel), each["slope"], each) for voxel, each in slip.groupby("grid.voxel")]
    yield Study.of(suite, "v9_wheel", excess, limit=0.17).finding(
        "wheel's slip on slopes",
        "MGRU3",
        rounded,
        cells("bed", 2 * GROUSER_TIP, "diameter"),
        lambda ax: charts.curves(ax, [measured], ours, ("slope (degree)", "slip")),
    )
