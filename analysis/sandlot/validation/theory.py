"""The validation cases whose reference is a theory: V1, V2, V3 and V7."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import xarray as xr

from sandlot.quantities import after, force, slide
from sandlot.results import array
from sandlot.slopes import sliding
from sandlot.sweeps import parameter
from sandlot.validation import charts
from sandlot.validation.elements import slump_by_elements
from sandlot.validation.suite import Finding, Study, Suite, cells, extent, percent, rounded

SLIDE_LIMIT = 0.01
SHORT_SLIDE = 0.005  # m: 1% of it is the 0.05 mm that any world is allowed
FOOTING_SHARE = 0.25  # of the bed's length


def _slide_map(study: Study, case: str, resolution: Callable[[xr.DataTree], str]) -> Finding:
    labels = ("slope (degree)", "slide beyond the block value (%)")
    finding = study.finding(
        case,
        "Coulomb's block",
        percent,
        resolution,
        lambda ax: charts.deviations(ax, study, "slope", labels),
    )
    return replace(finding, target="1% or 0.05 mm")


def _slide(tree: xr.DataTree) -> xr.DataArray:
    end = sliding(tree, "slider", "table").assign(slide=slide(tree, "slider")).isel(time=-1, drop=True)
    return (end["slide"] - end["block"]) / end["block"].clip(SHORT_SLIDE)


def block(suite: Suite) -> Iterator[Finding]:
    yield _slide_map(Study(suite, "v1_block", _slide, SLIDE_LIMIT), "slide", cells("slider", "x", "side"))


def cloth(suite: Suite) -> Iterator[Finding]:
    def step(tree: xr.DataTree) -> str:
        return f"{1000 * float(array(tree, 'worlds/step').min()):g} ms"

    yield _slide_map(Study(suite, "v1_cloth", _slide, SLIDE_LIMIT, "step"), "slide", step)


def _bearing(tree: xr.DataTree) -> xr.DataArray:
    """(world, time) The footing's pressure over Prandtl's."""
    load = force(tree, "footing", "bed").sel(xyz="z", drop=True)
    area = FOOTING_SHARE * extent(tree, "bed", "x") * extent(tree, "bed", "y")
    return load / area / ((2 + np.pi) * parameter(load, "materials.clay.yield_stress"))


def footing(suite: Suite) -> Iterator[Finding]:
    tree = suite.run("v2_footing")
    depths, bearing = 1000 * array(tree, "bodies/footing/sinkage"), _bearing(tree)
    excess = after(bearing, float(array(tree, "time")[-1]) / 2).mean("time", skipna=False) - 1
    ours = [(float(q["vars.voxel"]), z, q) for z, q in zip(depths, bearing, strict=True)]
    yield Study.of(suite, "v2_footing", excess, limit=0.1, along="vars.voxel").finding(
        "strip footing's pressure",
        "Prandtl",
        percent,
        cells("bed", "z", "width"),
        lambda ax: charts.curves(ax, [], ours, ("sinkage (mm)", "pressure over Prandtl's")),
    )


def wall(suite: Suite) -> Iterator[Finding]:
    def deviation(tree: xr.DataTree) -> xr.DataArray:
        push = -force(tree, "wall", "bed").sel(xyz="x", drop=True).min("time", skipna=False)
        weight = -array(tree, "worlds/gravity").values[:, 2] * array(tree, "fills/bed/mass")[:, 0].values
        passive = np.tan(np.radians(45 + parameter(push, "materials.sand.friction_angle").values / 2)) ** 2
        rankine: xr.DataArray = extent(tree, "bed", "z") / extent(tree, "bed", "x") * weight / 2 * passive
        return push / rankine - 1

    study = Study(suite, "v3_wall", deviation, limit=0.1, along="vars.voxel")
    labels = ("friction angle (degree)", "peak force beyond Rankine's (%)")
    yield study.finding(
        "smooth wall's peak force",
        "Rankine",
        percent,
        cells("bed", "z", "depth"),
        lambda ax: charts.deviations(ax, study, "materials.sand.friction_angle", labels),
    )


def _slumped(tree: xr.DataTree) -> xr.DataArray:
    top = array(tree, "fills/sample/upper").sel(xyz="z", drop=True)
    return (top.isel(time=0, drop=True) - top.isel(time=-1, drop=True)) / extent(tree, "sample", "z")


def pashias(strength: xr.DataArray) -> xr.DataArray:
    """The slump over the height, for a yield stress over density x g x height, by von Mises."""
    standing = (3**0.5 * strength).clip(max=1)
    return 1 - standing + standing * standing.copy(data=np.log(standing.values))


def slump(suite: Suite) -> Iterator[Finding]:
    def from_theory(tree: xr.DataTree) -> xr.DataArray:
        ours = _slumped(tree)
        return ours - pashias(parameter(ours, "vars.strength"))

    def from_elements(tree: xr.DataTree) -> xr.DataArray:
        ours = _slumped(tree)
        return ours - ours.copy(data=np.vectorize(cache(slump_by_elements))(parameter(ours, "vars.strength")))

    study = Study(suite, "v7_slump", from_theory, limit=0.05)
    labels = ("yield stress / (density g height)", "slump / height, beyond Pashias's")
    yield study.finding(
        "slump over height",
        "Pashias et al. 1996",
        rounded,
        cells("sample", "z", "height"),
        lambda ax: charts.deviations(ax, study, "vars.strength", labels, scale=1),
    )
    yield Study(suite, "v7_slump.refined", from_elements, limit=None, sweeps=False).finding(
        "the same", "finite elements", rounded, cells("sample", "z", "height")
    )
