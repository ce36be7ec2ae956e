"""The shape of a sweep: its parameters, its axes, and which of them matter."""

import re
import warnings
from collections.abc import Hashable, Iterator
from typing import Any, TypeVar, overload

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack
from scipy.sparse.linalg import lsqr

from sandlot.errors import InputError, unknown

Data = TypeVar("Data", xr.DataArray, xr.Dataset)

LEAST_SAMPLED = 6  # values. Fewer cannot fill bins, and are taken for cases.
MOST_LEAK = 0.1  # of one parameter's share into another's: their squared correlation


def parameters(data: xr.DataArray | xr.Dataset) -> list[str]:
    """The coordinates along `world`, in the sweep's order. Any that you assign count too."""
    along = {
        str(name): coordinate.attrs.get("sweep_order", np.inf)
        for name, coordinate in data.coords.items()
        if coordinate.dims == ("world",) and name not in ("world", "status")
    }
    return sorted(along, key=lambda name: (along[name], name))


def parameter(data: xr.DataArray | xr.Dataset, name: str) -> xr.DataArray:
    if name not in (choices := parameters(data)):
        raise unknown("the sweep", "parameter", name, choices)
    return data[name]


def parameter_table(data: xr.DataArray | xr.Dataset) -> pd.DataFrame:
    return pd.DataFrame({name: data[name].values for name in parameters(data)}, data.indexes["world"])


def varied(table: pd.DataFrame) -> list[str]:
    return [name for name in table.columns if table[name].nunique(dropna=False) > 1]


def kinds(table: pd.DataFrame) -> NDArray[np.intp]:
    """Numbers the distinct rows as they first come up."""
    if table.columns.empty:
        return np.zeros(len(table), np.intp)
    return np.asarray(table.groupby(list(table.columns), sort=False, dropna=False).ngroup())


def copy_numbers(table: pd.DataFrame) -> NDArray[np.intp]:
    """How many equal rows come before each."""
    return np.asarray(table.groupby(kinds(table)).cumcount())


def is_ok(data: xr.DataArray | xr.Dataset) -> NDArray[np.bool_]:
    if "world" not in data.dims:
        raise InputError("this needs values along 'world'; pass them before unstacking or choosing a world")
    if "status" not in data.coords:
        return np.ones(data.sizes["world"], bool)
    return np.asarray(data["status"].values == "ok")


def passed(data: Data) -> Data:
    """The worlds whose status is ok."""
    return data.isel(world=is_ok(data))


def one_a_world(data: xr.DataArray) -> xr.DataArray:
    if data.dims != ("world",):
        raise InputError(
            f"this needs one number a world, but {data.name!r} has the axes {data.dims}; "
            "reduce it first, as with .isel(time=-1) or .mean('time')"
        )
    return data


def axes_of(table: pd.DataFrame) -> list[list[str]]:
    """Splits the varied parameters into the groups of which the worlds are every combination."""
    names = varied(table)
    whole = kinds(table).max() + 1
    groups: list[list[str]] = []
    for i, name in enumerate(names):
        if (kinds(table[names[:i]]).max() + 1) * (kinds(table[names[i:]]).max() + 1) == whole:
            groups.append([])
        groups[-1].append(name)
    return groups


def _unstacked(data: Data) -> Data:
    table = parameter_table(data)
    groups = axes_of(table)
    cases = (f"case_{n}" if n > 1 else "case" for n in range(1, len(groups) + 1))
    dims = [group[0] if len(group) == 1 else next(cases) for group in groups]
    places = [kinds(table[group]) for group in groups]
    coordinates: dict[Hashable, Any] = {name: ((), table[name].iloc[0], data[name].attrs) for name in table}
    for dim, group, place in zip(dims, groups, places, strict=True):
        firsts = np.unique(place, return_index=True)[1]
        coordinates |= {name: (dim, data[name].values[firsts], data[name].attrs) for name in group}
    if (copies := copy_numbers(table)).any() or not dims:
        dims.append("copy")
        places.append(copies)
    worlds = np.full([place.max() + 1 for place in places], -1)
    worlds[tuple(places)] = np.arange(len(table))
    picked = data.drop_vars(list(table.columns)).compute().isel(world=xr.Variable(dims, worlds))
    if (worlds < 0).any():  # a case that is listed twice has more copies than the others
        picked = picked.where(xr.DataArray(worlds >= 0, dims=dims))
    return picked.assign_coords(coordinates)


@overload
def unstack(data: xr.DataTree) -> xr.DataTree: ...
@overload
def unstack(data: Data) -> Data: ...
def unstack(data: xr.DataTree | xr.Dataset | xr.DataArray) -> xr.DataTree | xr.Dataset | xr.DataArray:
    """Turns `world` into an axis for each parameter of a product, and reads the data.

    Parameters that change together, as in `cases`, `table` and `sample`, share the axis `case`. Repeated
    worlds lie along `copy`. Of a tree, it keeps the groups that have worlds.
    """
    if not isinstance(data, xr.DataTree):
        return _unstacked(data)  # type: ignore[type-var]
    nodes = {
        node.relative_to(data): _unstacked(node.to_dataset())
        for node in data.subtree
        if node.path != "/parameters" and any("world" in each.dims for each in node.data_vars.values())
    }
    return xr.DataTree.from_dict(nodes)


def curves(
    data: xr.DataArray | xr.Dataset, along: str, tied: str = ""
) -> Iterator[tuple[dict[str, Any], NDArray[np.intp]]]:
    """The other parameters' values, and the places of the worlds that share them, in the order of `along`.

    A parameter parts no worlds if its name matches `tied` and it follows from `along`.
    """
    levels = len(np.unique(parameter(data, along)))
    table = parameter_table(data).reset_index(drop=True)
    others = [
        name
        for name in varied(table)
        if name != along and not (re.fullmatch(tied, name) and kinds(table[[along, name]]).max() < levels)
    ]
    for _, rows in table.groupby(kinds(table[others])):
        yield {name: rows[name].iloc[0] for name in others}, rows[along].sort_values().index.to_numpy()


def _explained(values: pd.Series, levels: pd.Series) -> float:
    """The share of the variance that lies between the levels."""
    means = values.groupby(levels, dropna=False).transform("mean")
    return float(((means - values.mean()) ** 2).sum() / ((values - values.mean()) ** 2).sum())


def _is_sampled(table: pd.DataFrame, name: str) -> bool:
    """Whether its values all but fix another number, in no order, as a sample's do and a product's do not."""
    numbers = table.select_dtypes("number")
    if name not in numbers or (levels := table[name].nunique()) < LEAST_SAMPLED:
        return False
    pairs = (numbers[[name, other]].drop_duplicates() for other in varied(numbers) if other != name)
    return any(
        len(pair) < 1.5 * levels and abs(pair.corr("spearman").to_numpy()[0, 1]) < 0.999 for pair in pairs
    )


def _binned(values: pd.Series, levels: pd.Series) -> float:
    """`_explained`, with bins for levels, less the share that chance gives to bins."""
    count = levels.nunique(dropna=False)  # copies and products repeat a sample's points, and add none
    bins = round(count**0.5)
    share = _explained(values, pd.qcut(levels, bins, labels=False, duplicates="drop"))
    return max(0, share - (_explained(values, levels) - share) * (bins - 1) / (count - bins))


def _completed(design: pd.DataFrame, values: pd.Series) -> pd.Series:
    """Fills a product's gaps with the sum of its axes' effects, where the other worlds determine that.

    With gaps, the mean at one parameter's value would hold a part of the others' effects.
    """
    known = values.notna().to_numpy()
    if known.all() or values.nunique() < 2 or len(groups := axes_of(design)) < 2:
        return values
    rows = np.arange(len(design))
    terms = hstack([csr_array((np.ones(len(rows)), (rows, kinds(design[group])))) for group in groups], "csr")

    def fitted(sums: NDArray[np.float64]) -> NDArray[np.float64]:
        mean = sums[known].mean()
        return np.asarray(mean + terms @ lsqr(terms[known], sums[known] - mean, atol=1e-12, btol=1e-12)[0])

    # Any sum of effects comes back only where it is determined.
    trial = np.asarray(terms @ np.random.default_rng(0).random(terms.shape[1]))
    return values.fillna(pd.Series(fitted(values.to_numpy()))[abs(fitted(trial) - trial) < 1e-6])


def _warn_if_unbalanced(design: pd.DataFrame, table: pd.DataFrame) -> None:
    """`table` has those of the design's worlds that count."""
    before, now = (each[varied(table)].rank().corr().to_numpy() ** 2 for each in (design, table))
    if len(pairs := np.argwhere(now - before > MOST_LEAK)):
        first, second = (varied(table)[each] for each in pairs[0])
        warnings.warn(
            f"without its failed and pending worlds the sweep is unbalanced: {first} goes with {second}, "
            "so the share of each holds a part of the other's",
            stacklevel=3,
        )


def importance(data: xr.DataArray) -> pd.DataFrame:
    """Ranks the parameters by the `share` of the variance that each explains alone, over the ok worlds.

    That is Sobol's first-order index, and what the shares leave is due to interactions. `trend` is the rank
    correlation. Parameters that change together cannot be told apart, so each gets their joint share.
    """
    design = parameter_table(one_a_world(data)).reset_index(drop=True)
    values = _completed(design, pd.Series(data.values, dtype=float).where(is_ok(data))).dropna()
    table = design.loc[values.index]
    if len(table) < len(design) and values.nunique() > 1:
        _warn_if_unbalanced(design, table)
    rows = {}
    for name in varied(table) if values.nunique() > 1 else []:
        levels, numeric = table[name], pd.api.types.is_numeric_dtype(table[name])
        share = _binned(values, levels) if _is_sampled(table, name) else _explained(values, levels)
        rounded = ((values - values.min()) / np.ptp(values)).round(8)  # so that filled gaps may tie
        has_trend = numeric and levels.nunique() > 1 and rounded[levels.notna()].nunique() > 1
        rows[name] = (share, levels.corr(rounded, "spearman") if has_trend else np.nan)
    ranked = pd.DataFrame(
        list(rows.values()), pd.Index(list(rows), name="parameter"), ["share", "trend"], float
    )
    return ranked.sort_values(["share", "trend"], ascending=False, key=lambda column: column.abs().round(9))
