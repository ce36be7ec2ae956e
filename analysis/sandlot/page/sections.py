"""What the report shows, and how it chooses among a file's outputs."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from sandlot import plot
from sandlot.checks import counts_by_place, failures, health, odd_copies, status_counts
from sandlot.contacts import (
    arc_map,
    chosen_frames,
    contacts_of,
    default_blur,
    has_contacts,
    on_body,
    sleep_doubt,
    surface_map,
)
from sandlot.errors import InputError
from sandlot.frames import Frames, framed_worlds, grain_radius
from sandlot.page.elements import MOST_ROWS, Image, Table, cell, chart, embedded, table
from sandlot.page.rolling import find_wheels
from sandlot.pictures import VIEW, Studio
from sandlot.quantities import PerWorld, force, labelled, moves, outputs, slide, tabled
from sandlot.refinement import ROUNDING, convergence
from sandlot.results import array, field, in_blocks, members, source
from sandlot.sweeps import importance, is_ok, parameter_table, parameters, passed, varied
from sandlot.wheels import wheel_means, wheel_samples

MOST_CHARTS = 6
MOST_HISTORIES = 2048  # worlds in a band
MOST_PICTURED = 2  # worlds
MOST_MAPPED = 3  # bodies with a pressure map
MOST_AVERAGED = 40  # frames in one
OF_WHEELS = ("drawbar_pull", "torque", "sinkage", "slip")
MOST_JOB_LETTERS = 100_000
LEAST_SHARE = 0.05  # of a body's largest mean force, for a component to be charted
LEAST_MOTION = 1e-6  # m


def _rank(tree: xr.DataTree, name: str, sizes: dict[str, float], world: int) -> int | None:
    """How soon an output is charted. One that is nil, or that a drive dictates, never is."""
    owner, *middle, quantity = name.split("/")
    body = None if middle else members(tree, "bodies").get(owner)
    if quantity == "residual":
        return None
    if body is None and "force" not in quantity:
        return 0 if middle else 2 if sizes[name] > LEAST_MOTION else None
    if body is not None and "force" not in quantity:
        # A body without a shape is a part of a rig, and a link's slide is mostly its rig's doing.
        if not {"mass", "friction"} <= set(body.data_vars) or sizes[name] <= LEAST_MOTION:
            return None
        return 2 if quantity == "slide" and "joint_position" in body.data_vars else 0
    if sizes[name] <= LEAST_SHARE * max(sizes[f"{owner}/mean_force_{axis}"] for axis in "xyz"):
        return None
    if body is None:  # a cloth, which grains load
        return 1
    return (
        1 if any(field(body, motion).sel(world=world).values.any() for motion in ("velocity", "spin")) else 3
    )


def _telling(tree: xr.DataTree, found: xr.Dataset) -> list[str]:
    good = passed(found)
    if not good.sizes["world"]:
        return []
    sizes = {str(name): float(abs(values).fillna(0).max()) for name, values in good.data_vars.items()}
    ranks = {name: _rank(tree, name, sizes, int(good["world"][0])) for name in sizes}
    return [name for rank in range(4) for name in ranks if ranks[name] == rank][:MOST_CHARTS]


def _ranked(values: xr.DataArray) -> pd.DataFrame:
    """No parameter is blamed for differences as small as rounding."""
    good = passed(values)
    return importance(
        values if good.max() - good.min() > ROUNDING * abs(good).max() else xr.zeros_like(values)
    )


def _without_fixed(tree: xr.DataTree, found: xr.Dataset) -> xr.Dataset:
    """A body that never moves has no sinkage or slide worth a column."""
    fixed = [
        name
        for name, body in members(tree, "bodies").items()
        if not any(moves(body, w) for w in in_blocks(tree))
    ]
    return found.drop_vars(
        [f"{name}/{each}" for name in fixed for each in ("sinkage", "slide")], errors="ignore"
    )


def _history(tree: xr.DataTree, name: str) -> xr.DataArray:
    owner, *middle, quantity = name.split("/")
    if "force" in quantity:
        return force(tree, owner).sel(xyz=quantity[-1])[:, 1:].rename(name.replace("/mean_", "/"))
    if quantity == "slide":
        return slide(tree, owner).rename(name)
    group = "regions" if middle else "cloths" if quantity == "max_stretch" else "bodies"
    return array(tree, f"{group}/{name}").rename(name)


def _some_worlds(tree: xr.DataTree) -> xr.DataTree:
    good = np.flatnonzero(is_ok(array(tree, "world")))
    return tree.isel(world=np.sort(np.random.default_rng(0).permutation(good)[:MOST_HISTORIES]))


def _charted(history: xr.DataArray, output: xr.DataArray) -> Image:
    return chart(partial(plot.history, history, next(iter(_ranked(output).index), None)), str(history.name))


def _may_have_wrong_bed(tree: xr.DataTree, name: str) -> bool:
    """Whether it starts over a grain above its bed, among several fills: one may lie on that bed."""
    fills, body = members(tree, "fills").values(), members(tree, "bodies")[name]
    good = np.flatnonzero(is_ok(array(tree, "world")))
    if len(fills) < 2 or "sinkage" not in body.data_vars or not len(good):
        return False
    world = int(array(tree, "world")[good[0]])
    return bool(field(body, "sinkage")[good[0], 0] < -2 * max(grain_radius(fill, world) for fill in fills))


def _wheel(
    tree: xr.DataTree, name: str, radii: xr.DataArray, since: float
) -> tuple[xr.Dataset, dict[str, Any]]:
    """The outputs that lead the report, and the wheel's own section."""
    means, some = wheel_means(tree, name, radii, since), _some_worlds(tree)
    shown = [each for each in OF_WHEELS if each in means and passed(means[each]).notnull().any()]
    histories, _, _ = wheel_samples(some, name, radii.sel(world=some["world"].values))
    columns = [each + extra for each in shown for extra in ("", "_error", "_scatter")]
    rows = means[[*shown, "load", "verdict", *(each for each in columns if each not in shown)]]
    return means[shown].rename({each: f"{name}/mean_{each}" for each in shown}), {
        "name": name,
        "steady": int(passed(means["steady"]).sum()),
        "ok": int(is_ok(means).sum()),
        "lacks_radius": bool(passed(radii).isnull().any()),
        "above_bed": _may_have_wrong_bed(tree, name),
        "table": table(tabled(rows.assign(radius=labelled(radii, "radius", "m")))),
        "histories": [_charted(histories[each].rename(f"{name}/{each}"), means[each]) for each in shown],
    }


def _histories(tree: xr.DataTree, found: xr.Dataset, names: list[str]) -> Iterator[Image]:
    some = _some_worlds(tree)
    for name in names:
        if not name.endswith("/peak_force"):
            yield _charted(_history(some, name), found[name])


def _pictured(tree: xr.DataTree) -> list[int]:
    """A failed world comes first, since it is the one to look at."""
    statuses = array(tree, "status").to_series()
    return sorted(framed_worlds(tree), key=lambda world: statuses[world] == "ok")[:MOST_PICTURED]


def _pressures(tree: xr.DataTree, wheels: list[str], names: list[str], since: float) -> Iterator[Image]:
    """Of the first pictured world: the wheels first, then the bodies that are charted, then the rest."""
    frames = Frames(tree, _pictured(tree)[0])
    chosen = chosen_frames(frames, None, since) if since < frames.times[-1] else [len(frames.times) - 1]
    chosen = chosen[:: -(-len(chosen) // MOST_AVERAGED)]
    tables, times = {frame: contacts_of(frames, frame) for frame in chosen}, frames.times[chosen]
    when = (
        f"at {times[0]:g} s"
        if len(times) == 1
        else f"mean of {len(times)} frames, {times[0]:g} to {times[-1]:g} s"
    )
    touched = {body for each in tables.values() for body in each["body"].unique()}
    order = dict.fromkeys([*wheels, *(name.split("/")[0] for name in names), *frames.bodies])
    for body in [body for body in order if body in touched][:MOST_MAPPED]:
        contacts = {frame: on_body(frames, body, frame, each) for frame, each in tables.items()}
        where, blur = f"{body}, world {frames.world}, {when}", default_blur(frames)
        if doubt := sleep_doubt(frames, body, tables):
            where += f" ({doubt})"
        if body in wheels and field(frames.bodies[body], "spin").sel(world=frames.world, time=times).any():
            yield chart(
                partial(plot.arc_pressure, arc_map(frames, body, contacts, None, blur)),
                f"Along the arc of {where}",
            )
        stresses = surface_map(frames, body, contacts, blur)
        yield chart(partial(plot.pressure_map, stresses), f"On {where}")


def _pictures(tree: xr.DataTree) -> Iterator[Image]:
    statuses, settings = array(tree, "status").to_series(), parameter_table(array(tree, "world"))
    for world in _pictured(tree):
        studio = Studio(Frames(tree, world), "auto", VIEW, width=640, cut=False)
        times = studio.frames.times
        shown = ", ".join(f"{name} = {cell(value)}" for name, value in settings.loc[world].dropna().items())
        for frame in dict.fromkeys([(len(times) - 1) // 2, len(times) - 1]):
            caption = f"World {world} ({statuses[world]}) at {times[frame]:g} s"
            yield embedded(studio.figure(frame), "png", caption + (f": {shown}" if shown else ""))


def _health_maps(tree: xr.DataTree, found: xr.Dataset) -> Iterator[Image]:
    height = 3.5 if tree.sizes["world"] > 64 else 1.3
    yield chart(partial(plot.health_map, tree), "Each world's status, by its place in the batch", height)
    ran = found["world"][found["status"] != "pending"]
    blamed = list(importance(ran.copy(data=is_ok(ran) * 1.0).drop_vars("status")).index)
    if len(blamed) > 1:
        yield chart(partial(plot.health_map, tree, blamed[0], blamed[1]), "The worst status, by parameter")


def _convergence(found: xr.Dataset, names: list[str]) -> Table | None:
    if not names or "grid.voxel" not in varied(parameter_table(found)):
        return None
    verdicts = {f"{name} ({found[name].attrs['units']})": convergence(found[name]) for name in names}
    rows = pd.concat(verdicts, names=["output"]).droplevel(1).drop(columns=["converges", "coarser_order"])
    rows.insert(list(rows).index("runs"), "verdict", rows.pop("verdict"))
    rows.attrs["units"] = {"finest": "m"}
    return table(rows)


def _sweep(found: xr.Dataset, names: list[str]) -> dict[str, Any]:
    shares = {name: ranked["share"].round(3) for name in names if len(ranked := _ranked(found[name]))}
    return {
        "unmoved": bool(names and not shares and varied(parameter_table(passed(found)))),
        "maps": [chart(partial(plot.sweep_map, found[name]), name) for name in shares],
        "shares": table(pd.DataFrame(shares).T.rename_axis("output")),
        "convergence": _convergence(found, names),
    }


def _stored_inputs(tree: xr.DataTree, kind: str) -> list[xr.DataArray]:
    node = members(tree, "inputs").get(kind, xr.DataTree())
    return [field(node, str(number)) for number in range(min(len(node.data_vars), MOST_ROWS))]


def _provenance(tree: xr.DataTree) -> dict[str, Any]:
    job = array(tree, "inputs/job")
    facts = [(str(name).replace("_", " "), value) for name, value in tree.attrs.items()]
    facts += [("--set", each.item()) for each in _stored_inputs(tree, "overrides")]
    facts += [("input", f"{each.long_name} ({each.size:,} bytes)") for each in _stored_inputs(tree, "files")]
    return {
        "facts": [(name, value) for name, value in facts if value != "" and name not in ("format", "source")],
        "job_name": job.attrs["long_name"],
        "job": job.item()[:MOST_JOB_LETTERS],
        "job_is_cut": len(job.item()) > MOST_JOB_LETTERS,
    }


def content(tree: xr.DataTree, since: float, radius: PerWorld | None) -> dict[str, Any]:
    found, failed, worlds = outputs(tree, since), failures(tree), tree.sizes["world"]
    wheels = {
        name: _wheel(tree, name, radii if radius is None else xr.zeros_like(radii) + radius, since)
        for name, radii in list(find_wheels(tree).items())[:MOST_CHARTS]
    }
    names = [name for name in _telling(tree, found) if name.split("/")[0] not in wheels]
    leading = {str(name): each for means, _ in wheels.values() for name, each in means.data_vars.items()}
    found = _without_fixed(tree, found).assign(leading)
    names = [name for name in names if name in found]
    found = found[list(dict.fromkeys([*leading, *names, *map(str, found)]))]
    faults, odd = health(tree), odd_copies(tree)
    try:
        pictures, no_pictures = list(_pictures(tree)), "No finished world has frames."
    except InputError as error:
        pictures, no_pictures = [], str(error)
    return _sweep(found, [*leading, *names][:MOST_CHARTS]) | {
        "wheels": [section for _, section in wheels.values()],
        "pressures": list(_pressures(tree, list(wheels), names, since))
        if pictures and has_contacts(tree)
        else [],
        "name": Path(source(tree)).name,
        "worlds": worlds,
        "duration": float(array(tree, "time")[-1]),
        "since": since,
        "counts": {name: count for name, count in status_counts(tree).items() if count},
        "failed": len(failed),
        "depth": float(faults["depth"].fillna(0).max()),
        "odd_copies": int(odd.sum()),
        "checks": failed["check"].value_counts().to_dict(),
        "failures": table(failed[["status", "check", "time", "cause", *parameters(found)]]),
        "health": list(_health_maps(tree, found)) if worlds > 1 else [],
        "places": table(counts_by_place(tree, faults, odd, 64 * -(-worlds // 1024))) if worlds > 64 else None,
        "histories": list(_histories(tree, found, names)),
        "sampled": MOST_HISTORIES if is_ok(found).sum() > MOST_HISTORIES else None,
        "pictures": pictures,
        "no_pictures": no_pictures,
        "summary": table(tabled(found)),
        "provenance": _provenance(tree),
    }
