"""Reads a measured curve from a CSV file, as people and spreadsheets save it."""

import codecs
import csv
import io
import math
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import numpy as np
import xarray as xr

from sandlot import headings, units
from sandlot.errors import InputError, unknown
from sandlot.poses import Floats
from sandlot.results import FilePath

LARGEST_FILE = 16 * 2**20
LEAST_RETURN = 0.002  # of the range of x; less is jitter
ZIGZAG = 1.2  # how much longer sorting makes the path of y, where it mixes two branches
SEPARATORS = ";\t,|"
# The byte order mark, the minus sign, and the spaces and brackets of typesetting.
PLAIN_FORMS = str.maketrans("\u2212\u00a0\u2009\u202f\u3000\uff08\uff09\uff3b\uff3d", "-    ()[]", "\ufeff")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,500 may be one and a half, or fifteen hundred
COMMENT = re.compile(r"#(?![A-Z][^ ]*[/!?][^ ]*$)")  # but not a spreadsheet's error, such as #DIV/0!
BLANKS = {"", "nan", "na", "n/a", "#n/a", "-", "null", "none"}


@dataclass(frozen=True)
class _Row:
    line: int
    cells: list[str]

    def at(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def count(self, test: Callable[[str], object]) -> int:
        return sum(bool(test(cell)) for cell in self.cells)

    def numbers(self) -> int:
        return self.count(NUMBER.fullmatch)

    def is_text(self) -> bool:
        """1 is a unit too."""
        return not self.numbers() or (
            self.numbers() == self.cells.count("1") and self.count(headings.is_unit_cell) > 0
        )


@dataclass(frozen=True)
class _Column:
    place: int
    heading: headings.Heading
    below: str  # its unit in the row of units, or ""
    lines: tuple[int, int]  # of the heading, and of that row

    @property
    def name(self) -> str:
        return self.heading.name or self.heading.text

    @property
    def unit(self) -> str:
        return self.below or self.heading.unit


def _text(path: FilePath) -> str:
    try:
        with Path(path).open("rb") as file:
            raw = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    if len(raw) > LARGEST_FILE:
        raise InputError(f"{path}: it is over the limit of {LARGEST_FILE >> 20} MiB")
    is_wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = raw.decode("utf-16" if is_wide else "utf-8", "replace")
    if "\0" in text:
        raise InputError(f"{path}: it is not text; save it as CSV in UTF-8")
    return text.translate(PLAIN_FORMS)


def _split(path: FilePath, text: str, separator: str) -> list[_Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    try:
        rows = [_Row(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: {error}") from None
    for row in rows:
        while row.cells and not row.cells[-1]:
            row.cells.pop()
    return [row for row in rows if row.cells]


def _names_time(cell: str) -> bool:
    return headings.split(cell).name.lower() in ("time", "t")


def _gives_unit(cell: str) -> bool:
    return units.is_common(headings.split(cell).unit)


def _is_units_row(row: _Row, above: _Row) -> bool:
    """Whether a row of text gives the units of the one above, and not names under a title."""
    count = row.count(headings.is_unit_cell)
    if count > 0 if row.count(_gives_unit) else above.count(_gives_unit) > 1:
        return True
    return count > 1 or (count > 0 and count + row.count({"", "-", "1"}.__contains__) == len(row.cells))


def _header(path: FilePath, rows: list[_Row], comments: list[_Row]) -> tuple[_Row, _Row]:
    """The row of names, and that of units, which is empty if there is none."""
    first = next((i for i, row in enumerate(rows) if row.numbers() > 1), None)
    if first is None:
        raise InputError(
            f"{path}: no row has two numbers; "
            "part them with commas, semicolons or tabs, and keep the units in the header"
        )
    named = [row for row in rows[:first] if len(row.cells) > 1 and row.is_text()][-2:]
    if len(named) == 2 and not named[1].count(_names_time):
        above, last = named
        if above.count(_names_time) or _is_units_row(last, above):
            return above, last
    if not named:  # NumPy writes a header as a comment
        last_comment = [row for row in comments if row.line < rows[0].line][-1:]
        named = [_Row(row.line, [row.cells[0].lstrip("# "), *row.cells[1:]]) for row in last_comment]
        if not (named and len(named[0].cells) > 1 and named[0].count(_names_time)):
            raise InputError(
                f"{path}:{rows[first].line}: no header names the columns; "
                "add one, as in 'sinkage (mm),load (N)'"
            )
    return named[-1], _Row(named[-1].line, [])


def _is_remarks(rows: list[_Row], place: int) -> bool:
    """At least as much text as numbers. A spreadsheet's #DIV/0! is neither."""
    cells = [row.at(place) for row in rows if row.at(place).lower() not in BLANKS]
    cells = [cell for cell in cells if cell[0] != "#" or COMMENT.match(cell)]
    return 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in cells) <= len(cells)


def _table(path: FilePath) -> tuple[list[_Column], list[_Row], str]:
    """The columns that hold numbers, the rows below their header, and the separator."""
    text = _text(path)
    separator = max(
        SEPARATORS,
        key=lambda each: sum(row.count(NUMBER.match) > 1 for row in _split(path, text[:65536], each)),
    )
    lines = _split(path, text, separator)
    rows = [
        row
        for row in lines
        if not COMMENT.match(row.cells[0]) and not BLANKS.issuperset(map(str.lower, row.cells))
    ]
    names, below = _header(path, rows, [row for row in lines if COMMENT.match(row.cells[0])])
    rows = [row for row in rows if row.line > below.line and row.cells not in (names.cells, below.cells)]
    width = max(len(names.cells), len(below.cells))
    for row in rows:
        if any(NUMBER.match(cell) for cell in row.cells[width:]):
            raise InputError(
                f"{path}:{row.line}: {len(row.cells)} cells for {width} columns; "
                "with decimal commas, put semicolons between the cells"
            )
    columns = [
        _Column(at, headings.split(names.at(at)), headings.unit_in(below.at(at)), (names.line, below.line))
        for at in range(width)
        if width == 2 or ((names.at(at) or below.at(at)) and not _is_remarks(rows, at))
    ]
    return columns, rows, separator


def _key(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name)).lower()


def _named(columns: list[_Column], name: object) -> list[_Column]:
    return [each for each in columns if _key(name) in (_key(each.name), _key(each.heading.text))]


def _resembling(columns: list[_Column], array: xr.DataArray, other_name: str) -> list[_Column]:
    """Those with its name, or else its kind of unit. Of two, F_s is as likely a spring's force as a time."""
    wanted = array.attrs.get("units")
    sure = [each for each in columns if len(columns) > 2 or each.below or not _is_doubtful_time(each.heading)]
    return (
        _named(columns, array.name)
        or (_named(columns, other_name) if other_name else [])
        or [each for each in sure if wanted and each.unit and units.fitting(each.unit, wanted.split(" or "))]
    )


def _is_doubtful_time(heading: headings.Heading) -> bool:
    return heading.may_be_a_name and heading.unit.lower() == "s"


def _chosen(path: FilePath, columns: list[_Column], candidates: list[list[_Column]]) -> list[_Column]:
    """x and y: each one's only candidate, or else the columns that are left, in their order."""
    x, y = (own[0] if len(own) == 1 else None for own in candidates)
    found = [None, None] if x is y else [x, y]
    rest = [each for each in columns if each not in found]
    if None in found and len(rest) != found.count(None):
        texts = ", ".join(each.heading.text for each in columns)
        raise InputError(
            f"{path}: the curve needs two columns of numbers; name them with columns=, from {texts}"
        )
    return [each or rest.pop(0) for each in found]


def _conversion(path: FilePath, column: _Column, needed: str | None) -> tuple[str, Decimal]:
    """The unit that a column comes in, and the factor to it. One that no job has stays as written."""
    choices = needed.split(" or ") if needed else units.JOB_UNITS
    wanted = units.fitting(column.unit, choices) or needed or column.unit or "1"
    factors = set()
    for unit, line in zip((column.heading.unit, column.below), column.lines, strict=True):
        try:
            factors |= {units.factor(unit, wanted)} if unit else set()
        except units.UnitError as error:
            if not column.heading.may_be_a_name or unit == column.below:
                raise InputError(f"{path}:{line}: column {column.heading.text!r}: {error}") from None
    if len(factors) > 1:
        raise InputError(
            f"{path}:{column.lines[1]}: {column.heading.text!r} has a second unit, {column.below!r}"
        )
    return wanted, factors.pop() if factors else Decimal(1)


def _numbers(
    path: FilePath, rows: list[_Row], columns: list[_Column], factors: list[Decimal], separator: str
) -> np.typing.NDArray[np.float64]:
    """(row, column). A row with a blank among these columns is left out."""
    rows = [row for row in rows if not any(row.at(each.place).lower() in BLANKS for each in columns)]
    cells = [
        (row.line, row.at(each.place), each.heading.text, factor)
        for row in rows
        for each, factor in zip(columns, factors, strict=True)
    ]
    marks = {mark for _, cell, *_ in cells for mark in ".," if mark in cell and not GROUPED.fullmatch(cell)}
    decimal = marks or {"," if separator == ";" and not any("." in cell for _, cell, *_ in cells) else "."}
    values = []
    for line, cell, heading, factor in cells:
        if not NUMBER.fullmatch(cell) or not math.isfinite(
            value := units.scaled(cell.replace(",", "."), factor)
        ):
            raise InputError(
                f"{path}:{line}: {cell!r} under {heading!r} is not a number; "
                "write plain digits, without units or thousands separators"
            )
        if GROUPED.fullmatch(cell) and decimal != {cell[-4]}:
            raise InputError(
                f"{path}:{line}: {cell!r} may have a decimal mark or a thousands separator; "
                "use one decimal mark throughout, and no separators"
            )
        values.append(value)
    return np.reshape(values, (-1, len(columns)))


def turning_point(x: Floats, y: Floats) -> float | None:
    """The x at which a record goes back on another branch, as in unloading, which sorting would mix in.

    Rows in no order have none, since sorting smooths them. Nor have repeated tests, which go back at once.
    """
    if len(x) < 3:
        return None
    ahead = x if abs(x[0] - x.min()) <= abs(x[0] - x.max()) else -x
    falls = np.append(np.diff(ahead) < 0, True)
    turns = falls[:-1] & falls[1:] & (np.maximum.accumulate(ahead) - ahead > LEAST_RETURN * np.ptp(x))[1:]
    as_given, as_sorted = (abs(np.diff(path)).sum() for path in (y, y[np.argsort(x, kind="stable")]))
    if not turns.any() or as_sorted <= ZIGZAG * as_given:
        return None
    return float(x[ahead[: turns.argmax() + 1].argmax()])


def read_curve(
    path: FilePath,
    columns: tuple[str, str] | None = None,
    like: tuple[xr.DataArray, xr.DataArray] | None = None,
) -> xr.DataArray:
    """y along the coordinate x, in SI units and in the order of x.

    A heading gives its unit as in `load (kN)` or `load_kN`; without one, it is SI. `columns` names x and y.
    Without it, they are told by the names and units of the arrays `like`, or are the file's only two.
    """
    curve = read_record(path, columns, like)
    (x,) = curve.coords.values()
    if (turn := turning_point(x.values, curve.values)) is not None:
        warnings.warn(f"{path}: {x.name} turns back at {turn:g}; keep only one branch", stacklevel=2)
    return curve.isel(point=np.argsort(x.values, kind="stable"))


def read_record(
    path: FilePath, columns: tuple[str, str] | None, like: tuple[xr.DataArray, xr.DataArray] | None
) -> xr.DataArray:
    """`read_curve`, in the order of the file."""
    found, rows, separator = _table(path)
    candidates: list[list[_Column]] = [[], []]
    for i, name in enumerate(columns or ()):
        candidates[i] = _named(found, name)
        if not candidates[i]:
            raise unknown(path, "column", name, [each.heading.text for each in found])
    if like and not columns:
        candidates = [
            _resembling(found, like[0], "t" if like[0].name == "time" else ""),
            _resembling(found, like[1], "value"),
        ]
    x, y = chosen = _chosen(path, found, candidates)
    x_unit, x_factor = _conversion(path, x, like[0].attrs.get("units") if like else None)
    y_unit, y_factor = _conversion(path, y, like[1].attrs.get("units") if like else None)
    values = _numbers(path, rows, chosen, [x_factor, y_factor], separator)
    across = xr.Variable("point", values[:, 0], {"units": x_unit})
    return xr.DataArray(values[:, 1], {x.name: across}, "point", y.name, {"units": y_unit})
