"""Writes files whole and over none of the user's, and tables so that a spreadsheet runs no text."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from sandlot.errors import InputError
from sandlot.ownership import RESULT, Kind, exported_table
from sandlot.results import FilePath, Results, array, as_tree, members

FORMULA_STARTS = ("=", "+", "-", "@")


def _is_input(path: Path, results: xr.DataTree) -> bool:
    """By its bytes, which the result file holds, and so under any name or link."""
    files = members(results, "inputs").get("files", xr.DataTree()).data_vars.values()
    job, size = array(results, "inputs/job").item().encode(), path.stat().st_size
    stored = [job] * (len(job) == size) + [each.values.tobytes() for each in files if each.size == size]
    return bool(stored) and path.read_bytes() in stored


def _check_replaceable(path: Path, kind: Kind, results: xr.DataTree | None) -> None:
    if not path.is_file():
        raise InputError(f"{path}: the output must be a plain file")
    if path.stat().st_size == 0:
        return
    if RESULT.includes(path):
        raise InputError(f"{path}: that is a result file; name another output")
    if results is not None and _is_input(path, results):
        raise InputError(f"{path}: that is one of the job's inputs; name another output")
    if not kind.includes(path):
        raise InputError(
            f"{path}: it exists, and is no earlier {kind.name}; name another output, or remove it"
        )


@contextmanager
def replacing(path: FilePath, kind: Kind, results: xr.DataTree | None = None) -> Iterator[Path]:
    """A draft to write, which takes the place of `path`, or of what it links to, once it is complete.

    It replaces only an empty file or one of its own kind, and no input of the `results`.
    """
    path = Path(path)
    try:
        if path.exists():
            _check_replaceable(path, kind, results)
        target = Path(os.path.realpath(path))
        with tempfile.TemporaryDirectory(prefix=".sandlot-", dir=target.parent) as folder:
            yield (draft := Path(folder, path.name))
            with draft.open("rb") as file:
                os.fsync(file.fileno())  # a full disk may show only now, as on NFS
            draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror or error}") from None


def _inert(cell: Any) -> Any:
    return "'" + cell if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS) else cell


def heading(table: pd.DataFrame, column: object) -> str:
    units = table.attrs.get("units", {}).get(column, "1")
    return str(column) if units == "1" else f"{column} ({units})"


def export_csv(table: pd.DataFrame, path: FilePath, results: Results | None = None) -> Path:
    """Writes a table with units in its header. Text that looks like a formula gets an apostrophe first.

    An earlier export is replaced, unless it is an input of the `results`.
    """
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"export_csv takes a table, such as summary(results), and not a {type(table).__name__}"
        )
    tree = None if results is None else as_tree(results)
    flat = table.reset_index(drop=table.index.name is None)
    flat = flat.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else column.map(_inert))
    headings = [_inert(heading(table, name)) for name in flat]
    with replacing(path, exported_table(headings), tree) as draft:
        flat.to_csv(draft, header=headings, index=False, lineterminator="\r\n")
    return Path(path)
