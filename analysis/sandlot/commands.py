"""sandlot-report, sandlot-export and sandlot-validate. Bad input gets one line and exit 2."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sandlot import results
from sandlot.checks import status_counts
from sandlot.errors import InputError, unknown
from sandlot.files import export_csv, replacing
from sandlot.ownership import PICTURE
from sandlot.page import report
from sandlot.pictures import film, picture, save_png
from sandlot.quantities import summary
from sandlot.validation import Suite, judge, write_page
from sandlot.vtkhdf import export_vtkhdf

FORMATS = {
    ".csv": ("since",),
    ".vtkhdf": ("world",),
    ".png": ("world", "time", "colour", "view", "width", "cut"),
    ".gif": ("world", "colour", "view", "width", "cut"),
}
SINCE = "take the forces from this time, in s (0)"


@contextmanager
def _refusing(parser: argparse.ArgumentParser) -> Iterator[argparse.Namespace]:
    try:
        yield parser.parse_args()
    except InputError as error:
        parser.exit(2, f"{parser.prog}: {error}\n")


def report_main() -> None:
    parser = argparse.ArgumentParser(
        "sandlot-report", description="Writes a result file's report as one HTML page."
    )
    parser.add_argument("file", type=Path, help="what 'sandlot run' wrote")
    parser.add_argument("-o", "--output", type=Path, help="the page (the file's name with .html, beside it)")
    parser.add_argument("--since", type=float, default=0, help=SINCE)
    parser.add_argument("--radius", type=float, help="of the wheels, for their slip, in m (the outer radius)")
    with _refusing(parser) as arguments:
        tree = results.open(arguments.file)
        output = arguments.output or arguments.file.with_suffix(".html")
        page = report(tree, output, arguments.since, arguments.radius)
        print(
            f"{page}: " + ", ".join(f"{count} {name}" for name, count in status_counts(tree).items() if count)
        )


def export_main() -> None:
    parser = argparse.ArgumentParser(
        "sandlot-export",
        description="Writes a table of the worlds, or one world's frames for ParaView, a picture or a film.",
        argument_default=argparse.SUPPRESS,
    )
    parser.add_argument("file", type=Path, help="what 'sandlot run' wrote")
    parser.add_argument("output", type=Path, help="ends in " + ", ".join(FORMATS))
    parser.add_argument("--since", type=float, help=SINCE)
    parser.add_argument("--world", type=int, help="the world to show (the first with frames)")
    parser.add_argument("--time", type=float, help="of a picture, in s (the end)")
    parser.add_argument(
        "--colour",
        help="speed, height, pressure, shear_stress, plastic_strain or none (speed; none for cloth)",
    )
    parser.add_argument(
        "--view", type=float, nargs=2, metavar=("AZIMUTH", "ELEVATION"), help="in degrees (-60 28)"
    )
    parser.add_argument("--width", type=int, help="in pixels")
    parser.add_argument("--cut", action="store_true", help="leave out the near half of the grains")
    with _refusing(parser) as arguments:
        options = vars(arguments)
        file, output = options.pop("file"), options.pop("output")
        if (kind := output.suffix.lower()) not in FORMATS:
            raise unknown(output, "format", kind, FORMATS)
        for name in options.keys() - FORMATS[kind]:
            raise unknown(output, "option", f"--{name}", (f"--{each}" for each in FORMATS[kind]))
        if options.get("colour") == "none":
            options["colour"] = None
        tree = results.open(file)
        if kind == ".csv":
            export_csv(summary(tree, **options), output, tree)
        elif kind == ".png":
            with replacing(output, PICTURE, tree) as draft:
                save_png(picture(tree, **options), draft)
        else:
            (film if kind == ".gif" else export_vtkhdf)(tree, output, **options)


def validate_main() -> None:
    parser = argparse.ArgumentParser(
        "sandlot-validate",
        description="Judges the validation suite's result files, and writes a table and plots. "
        "It exits with 1 if a case is missed or unfinished.",
    )
    parser.add_argument("folder", type=Path, help="what slurm/validate.sbatch wrote")
    parser.add_argument(
        "--data", type=Path, help="the folder of measured data; a case that lacks its own is skipped"
    )
    parser.add_argument(
        "-o", "--output", type=Path, help="the page, in Markdown (validation.md in the folder)"
    )
    with _refusing(parser) as arguments:
        suite = Suite(arguments.folder, arguments.data)
        cases = judge(suite)
        if not suite.trees:
            raise InputError(f"{suite.folder}: it holds no result of the suite; run slurm/validate.sbatch")
        write_page(suite, cases, arguments.output or suite.folder / "validation.md")
    rows = [(name, finding) for name, findings in cases.items() for finding in findings]
    for name, finding in rows:
        print(f"{name:<10} {finding.verdict:<10} " + ": ".join(filter(None, [finding.case, finding.ours])))
    parser.exit(any(finding.verdict in ("missed", "unfinished") for _, finding in rows))
