"""Error bars from a sweep over the voxel: Richardson's extrapolation and Roache's grid convergence index."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from scipy.optimize import brentq

from sandlot.labels import plain
from sandlot.sweeps import curves, is_ok, one_a_world, parameter_table, varied

SAFETY_FACTOR = 1.25
LEAST_ORDER = 0.5  # below it, the extrapolation reaches further than the runs can vouch for
METHOD_ORDER = 2  # an error that seems to fall faster does so by luck, so the index takes no credit for it
ORDERS_SOUGHT = (1e-6, 30.0)
SETTLED = 0.5  # the most that the order may change when a coarser run stands in for the finest
ROUNDING = 1e-5  # runs this close differ by float32's rounding, and show no order
TIED = r"step|(grid|vars)\..*|cloths\.[^.]+\.(vertices|spacing|vertex_mass).*"  # may be refined in step


def _order(sizes: NDArray[np.float64], values: NDArray[np.float64]) -> float:
    """The p of value = limit + c size^p through three runs, finest first, at any ratios of the sizes.

    It is NaN where the changes alternate, and 0 where they do not shrink.
    """
    fine, coarse = np.diff(values)
    if fine * coarse < 0:
        return np.nan
    low, high = np.diff(np.log(sizes))

    def excess(order: float) -> float:
        return float(abs(fine) * np.expm1(order * high) / -np.expm1(-order * low) - abs(coarse))

    least, most = ORDERS_SOUGHT
    return 0 if excess(least) >= 0 else most if excess(most) <= 0 else brentq(excess, least, most)


def _verdict(order: float, coarser: float | None) -> str:
    if order < LEAST_ORDER:
        return "does not converge yet: the order is too low to trust"
    if coarser is not None and not abs(order - coarser) <= SETTLED:
        return "converges: but a coarser run gives another order"
    return "converges"


def _judge(sizes: NDArray[np.float64], values: NDArray[np.float64]) -> dict[str, Any]:
    row = {"runs": len(sizes), "finest": sizes[0], "value": values[0]} if len(sizes) else {"runs": 0}
    if len(sizes) < 3:
        return row | {"verdict": "too few runs: it takes three that are ok"}
    if (spread := np.ptp(values[:3])) <= ROUNDING * abs(values[0]):
        return row | {"extrapolated": values[0], "error": spread, "verdict": "converges"}
    order = _order(sizes[:3], values[:3])
    if np.isnan(order):
        return row | {"verdict": "does not converge: it oscillates"}
    if order == 0:
        return row | {"verdict": "does not converge: the changes do not shrink"}
    # Up to the method's order, both pairs of runs give the same distance from the finest to the limit.
    distances = np.diff(values[:3]) / np.diff((sizes[:3] / sizes[0]) ** min(order, METHOD_ORDER))
    coarser = _order(sizes[1:4], values[1:4]) if len(sizes) > 3 else None
    return row | {
        "order": order,
        "coarser_order": np.nan if coarser is None else coarser,
        "extrapolated": values[0] - (values[1] - values[0]) / ((sizes[1] / sizes[0]) ** order - 1),
        "error": SAFETY_FACTOR * abs(distances).max(),
        "verdict": _verdict(order, coarser),
    }


def convergence(data: xr.DataArray, along: str = "grid.voxel") -> pd.DataFrame:
    """A row for each setting of the other parameters, from its three finest runs that are ok.

    `value` is that of the `finest` run, `error` is its error bar, and `gci` is that as a fraction of it. With
    a fourth run, `coarser_order` is near `order` once the runs are fine enough. Read the `verdict` first.
    A `vars.*` that changes with the voxel counts as refined with it; its column has those runs' values.
    """
    usable = np.isfinite(one_a_world(data).values) & is_ok(data)
    variables = [name for name in varied(parameter_table(data)) if name.startswith("vars.") and name != along]
    rows = []
    others: dict[str, Any] = {}
    for others, places in curves(data, along, TIED):
        kept = places[usable[places]]
        sizes, firsts = np.unique(data[along].values[kept], return_index=True)
        tied = {
            name: ", ".join(map(plain, data[name].values[kept][firsts[:3]]))
            for name in variables
            if name not in others
        }
        rows.append(others | tied | _judge(sizes, data.values[kept][firsts]))
    numbers = ["runs", "finest", "value", "order", "coarser_order", "extrapolated", "error", "gci"]
    table = pd.DataFrame(rows, columns=[*dict.fromkeys([*others, *variables]), *numbers, "verdict"])
    table["gci"] = (table["error"] / table["value"].abs()).mask(table["error"] == 0, 0)
    table["converges"] = table["verdict"].str.startswith("converges")
    table.attrs["units"] = dict.fromkeys(("value", "extrapolated", "error"), data.attrs.get("units", "1"))
    table.attrs["units"] |= {name: data[name].attrs.get("units", "1") for name in others}
    table.attrs["units"]["finest"] = data[along].attrs.get("units", "1")
    return table
