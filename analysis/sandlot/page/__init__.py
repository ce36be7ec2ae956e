"""The report: one HTML page that needs no other file, and runs no script."""

import warnings
from pathlib import Path

import jinja2
import matplotlib as mpl

from sandlot.files import replacing
from sandlot.ownership import REPORT
from sandlot.page.sections import content
from sandlot.quantities import PerWorld, per_world
from sandlot.results import FilePath, Results, opened


def report(results: Results, path: FilePath, since: float = 0, radius: PerWorld | None = None) -> Path:
    """Writes the verdict, the failures, sweep maps, histories, pictures and provenance as one HTML page.

    `radius` is that of the wheels, for their slip; by default, their outer radius, if the file tells it.
    """
    tree = opened(results)
    radius = None if radius is None else per_world("radius", radius, tree)
    loader = jinja2.PackageLoader("sandlot", "page")
    pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    # The browser sets a chart's text, so it has the letters that Matplotlib's font lacks.
    style = mpl.rc_context({"svg.fonttype": "none", "font.size": 9.5, "text.usetex": False})
    with style, warnings.catch_warnings(), replacing(path, REPORT, tree) as draft:
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draft.write_text(
            pages.get_template("page.html").render(content(tree, since, radius)), "utf-8", "replace"
        )
    return Path(path)
