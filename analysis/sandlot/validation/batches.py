"""The scenes M1 to M5 and C1 to C5, in batches of each size and far from the origin."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from sandlot.checks import health
from sandlot.quantities import after, force, sinkage, slide
from sandlot.results import array, members
from sandlot.slopes import sliding
from sandlot.sweeps import parameter, parameter_table
from sandlot.validation.suite import (
    Absent,
    Finding,
    Shown,
    Suite,
    failed,
    millimetres,
    percent,
    span,
    verdict,
)

BATCHES = {"1": 1, "64": 64, "256": 256, "1024": 1024, "far": 64}  # the worlds that the script runs
FAR_LIMIT = 0.001  # of case I3


@dataclass(frozen=True)
class Check:
    name: str
    deviation: xr.DataArray  # (world)
    limit: float
    shown: Shown = percent


def _last(history: xr.DataArray) -> xr.DataArray:
    return history.isel(time=-1, drop=True)


def _norm(vectors: xr.DataArray) -> xr.DataArray:
    return (vectors**2).sum("xyz", skipna=False) ** 0.5


def _carried(tree: xr.DataTree, mass: xr.DataArray) -> Check:
    load = abs(_last(force(tree, "tool", "bed")).sel(xyz="z", drop=True))
    return Check("weight", load / (mass * _norm(array(tree, "worlds/gravity"))) - 1, 0.01)


def _blade(tree: xr.DataTree) -> list[Check]:
    return []


def _lifted_box(tree: xr.DataTree) -> list[Check]:
    return [_carried(tree, _last(array(tree, "fills/bed/mass")))]


def _dough(tree: xr.DataTree) -> list[Check]:
    volume = array(tree, "fills/bed/volume")
    return [Check("volume", _last(volume) / volume.isel(time=0, drop=True) - 1, 0.02)]


def _box(tree: xr.DataTree) -> list[Check]:
    depth = sinkage(tree, "tool")
    creep = _last(depth) - depth.isel(time=depth.sizes["time"] // 2, drop=True)
    return [_carried(tree, array(tree, "bodies/tool/mass")), Check("creep", creep, 1e-5, millimetres)]


def _gantry(tree: xr.DataTree) -> list[Check]:
    def steady(history: xr.DataArray) -> xr.DataArray:
        return after(history, 0.7 * float(array(tree, "time")[-1])).mean("time", skipna=False)

    contact = steady(force(tree, "tool", "bed"))
    efforts = [steady(array(tree, f"bodies/{link}/joint_force")) for link in ("bridge", "carriage", "tool")]
    joints = contact.copy(data=np.transpose(efforts))
    weight = array(tree, "bodies/tool/mass") * array(tree, "worlds/gravity")
    return [Check("balance", _norm(joints + contact + weight) / _norm(joints), 0.02)]


def _slope(tree: xr.DataTree, limit: float = 0.005) -> list[Check]:
    end = sliding(tree, "sheet", "table").assign(slide=slide(tree, "sheet")).isel(time=-1, drop=True)
    weight = _last(array(tree, "cloths/sheet/mass")) * _norm(array(tree, "worlds/gravity"))
    normal = (
        _last(array(tree, "contacts/table/sheet/load")) / weight / np.cos(np.radians(end["incline"].values))
    )
    moves = end["block"] > 0
    return [
        Check("slide", (end["slide"] / end["block"].where(moves) - 1).where(moves, 0), limit),
        Check("normal force", normal - 1, 0.001),
    ]


def _friction_angle(tree: xr.DataTree) -> list[Check]:
    moved = _last(slide(tree, "sheet"))
    return [
        *_slope(tree, 0.02),
        Check("creep", moved.where(parameter(moved, "vars.over") < 0, 0), 1e-6, millimetres),
    ]


def _pad(tree: xr.DataTree) -> list[Check]:
    share = _last(slide(tree, "sheet")) / _last(slide(tree, "pad"))
    return [Check("travel", share - (parameter(share, "vars.grip") > 0.55), 0.01)]


SCENES: dict[str, Callable[[xr.DataTree], list[Check]]] = {
    "m1_blade": _blade,
    "m2_lifted_box": _lifted_box,
    "m3_dough": _dough,
    "m4_box": _box,
    "m5_gantry": _gantry,
    "c1_slope": _slope,
    "c2_rough_slope": _slope,
    "c3_tilted_plane": _slope,
    "c4_friction_angle": _friction_angle,
    "c5_pad": _pad,
}


def _not_reproducible(
    tree: xr.DataTree, firsts: dict[tuple[object, ...], int], count: int
) -> NDArray[np.bool_]:
    """Whether each world's digest differs from the first that was seen with its parameters, in any batch."""
    table = parameter_table(array(tree, "world")).drop(columns="vars.copy")[:count]
    digests, statuses = array(tree, "worlds/digest").values, array(tree, "status").values
    rows = zip(table.itertuples(index=False), digests, statuses, strict=False)
    return np.array(
        [status != "pending" and firsts.setdefault(values, own) != own for values, own, status in rows]
    )


def _scene(job: str, suite: Suite) -> Iterator[Finding]:
    names = [f"{job}.{batch}" for batch in BATCHES]
    firsts: dict[tuple[object, ...], int] = {}
    faults, worst, penetrated, differing = [], [], 0, 0
    for name, count in zip(names, BATCHES.values(), strict=True):
        tree = suite.run(name)
        checks = SCENES[job](tree)
        entered = (health(tree).to_dataarray() > 0).any("variable")[:count]
        odd = _not_reproducible(tree, {} if name.endswith(".far") else firsts, count)
        faulty = entered | odd | (entered["status"] != "ok")
        for check in checks:
            faulty |= ~(abs(check.deviation.values[:count]) <= check.limit)
        faults.append((faulty & (entered["status"] != "pending")).astype(int))
        worst.append([float(abs(check.deviation[:count]).max()) for check in checks])
        penetrated, differing = penetrated + int(entered.sum()), differing + int(odd.sum())
    ours = [
        f"{check.name} {check.shown(most)}"
        for check, most in zip(checks, pd.DataFrame(worst).max(), strict=True)
    ]
    yield Finding(
        job[3:].replace("_", " "),
        "mechanics",
        "; ".join([f"{penetrated} penetrated", f"{differing} not reproducible", *ours]) + failed(*faults),
        "; ".join(["0", "0", *(check.shown(check.limit) for check in checks)]),
        verdict(0, *faults),
        cost=suite.cost(*names),
        faulty={
            name: np.flatnonzero(each.values).tolist()
            for name, each in zip(names, faults, strict=True)
            if each.any()
        },
    )


def _moved(job: str, suite: Suite) -> xr.DataArray:
    """(world) The share by which the mean force on the tool or the table changes far from the origin."""
    near, far = (suite.run(f"{job}.{batch}") for batch in ("64", "far"))
    body, other = ("tool", "bed") if "tool" in members(near, "bodies") else ("table", "sheet")
    before, now = (after(force(tree, body, other), 0).mean("time", skipna=False) for tree in (near, far))
    status = np.where(before["status"] == "ok", now["status"], before["status"])
    change = _norm(now - before.values) / _norm(before).values
    return change.assign_coords(status=("world", status))[: BATCHES["far"]]


def _far(suite: Suite) -> Iterator[Finding]:
    """One scene is enough to miss it, but it takes all to meet it."""
    changes, absences = {}, []
    for job in SCENES:
        try:
            changes[job[:2].upper()] = _moved(job, suite)
        except Absent as absence:
            absences.append(absence)
    if absences and not (changes and verdict(FAR_LIMIT, *changes.values()) == "missed"):
        raise absences[0]
    largest = {name: span(each.max(), percent) for name, each in changes.items()}
    ours = "; ".join(f"{share} in {name}" for name, share in largest.items() if share != "0%") or "0%"
    case = "their mean forces at 131,072 voxels"
    yield Finding(
        case, "those at the origin", ours, percent(FAR_LIMIT), verdict(FAR_LIMIT, *changes.values())
    )


CASES: dict[str, Callable[[Suite], Iterator[Finding]]] = {
    job[:2].upper(): partial(_scene, job) for job in SCENES
} | {"I3": _far}
