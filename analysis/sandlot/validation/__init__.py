"""Judges the result files of `slurm/validate.sbatch`, and writes the page of validation."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from sandlot.errors import InputError
from sandlot.files import replacing
from sandlot.ownership import PLOT, PLOT_DPI, PLOT_INCHES, VALIDATION
from sandlot.pictures import save_png
from sandlot.results import FilePath, source
from sandlot.validation import batches, experiments, soil_mechanics, soils, theory, tools
from sandlot.validation.suite import Absent, Case, Finding, Suite

__all__ = ["Finding", "Suite", "judge", "write_page"]

CASES: dict[str, Case] = {
    "V1, block": theory.block,
    "V1, cloth": theory.cloth,
    "V2": theory.footing,
    "V3": theory.wall,
    "V4": experiments.round_collapse,
    "V5": experiments.plane_collapse,
    "V6": experiments.ball_drop,
    "V7": theory.slump,
    "V8": experiments.plate,
    "V9": experiments.rover_wheel,
    "T1": tools.refinement,
    "T2": tools.forms,
    "T3": soil_mechanics.coarse_tools,
    "T4": soil_mechanics.collapse_loads,
    "T5": soil_mechanics.slot,
    "T6": soil_mechanics.at_rest,
    "S1": soils.friction_angle,
    "S2": soils.sand,
    "S3": soils.clay,
    "S4": soils.smooth_wheel,
    "S5": partial(experiments.plate, job="s5_plate", limit=0.3),
    **batches.CASES,
}


def judge(suite: Suite) -> dict[str, list[Finding]]:
    """Each validation case's findings. One that has no result file, or no measured data, is skipped."""
    found = {}
    for name, case in CASES.items():
        try:
            found[name] = list(case(suite))
        except Absent as absence:
            found[name] = [absence.finding()]
        except KeyError as lack:
            path = source(list(suite.trees.values())[-1])
            raise InputError(f"{path}: it lacks {lack}, so it is not from its job; run that again") from None
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    return found


def write_page(suite: Suite, cases: dict[str, list[Finding]], path: FilePath) -> None:
    """Writes Markdown, with its plots in a folder beside it. It replaces none until all are written."""
    path = Path(path)
    plots = {}
    with replacing(path, VALIDATION) as draft, ExitStack() as pictures:
        for name, (finding, *_) in cases.items():
            if finding.draw:
                figure = Figure(PLOT_INCHES, PLOT_DPI, layout="constrained")
                finding.draw(figure.add_subplot())
                plots[name] = Path(f"{path.stem}_plots", name.lower().replace(", ", "_") + ".png")
                (path.parent / plots[name]).parent.mkdir(exist_ok=True)
                save_png(figure, pictures.enter_context(replacing(path.parent / plots[name], PLOT)))
        pages = jinja2.Environment(
            loader=jinja2.PackageLoader("sandlot", "validation"),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
        )
        draft.write_text(pages.get_template("page.md").render(suite=suite, cases=cases, plots=plots), "utf-8")
