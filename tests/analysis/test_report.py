"""The report as a browser shows it, the exported table, and the two commands."""

import base64
import csv
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from harness import ROOT, SMALL, Sandlot, changed
from made_up import command

import sandlot
from sandlot import commands

FILES = ["=1+1.obj", "<img src=x>$\\frac{$ 砂.obj", "_<script>&amp;{{7*7}}.obj"]
JOB_NAME = '"><b>job.yaml'
# Added to a copy of the page, in place of its ban on scripts, to tell what the browser made of it.
PROBE = """<script>onload = () => { document.title = [
  [...document.images].filter(image => image.naturalWidth > 100).length, document.images.length,
  document.documentElement.scrollWidth - document.documentElement.clientWidth,
  [...document.links].filter(link => !document.querySelector(link.hash)).length].join(" ") }</script>"""


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """A run whose names and strings look like markup, mathtext and formulas."""
    program = Sandlot(tmp_path_factory.mktemp("odd"))
    for name in FILES:
        shutil.copy(ROOT / "tests/fixtures/wedge.obj", program.folder / name)
    tool = {
        "shape": "mesh",
        "file": FILES[0],
        "position": [0, 0, 0.01],
        "drive": [{"velocity": [0, 0, -0.1]}],
    }
    axes = {"bodies.-tool.file": FILES, "materials.sand.friction_angle": [30]}
    job = changed(
        SMALL, {"bodies.-tool": tool, "bodies.blade": None}, sweep={"product": axes}, frames={"period": 0.04}
    )
    return program.run(program.folder / program.write(job, JOB_NAME), "--set", "seed=1 # </pre><i>")


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data

    def charts(self):
        """The text of all the charts."""
        drawn = (base64.b64decode(each.split(",")[1]) for each in self.addresses if "image/svg" in each)
        return "\n".join("".join(ElementTree.fromstring(each).itertext()) for each in drawn)


def in_chromium(path, width=1200):
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
    flags += [
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--enable-logging=stderr",
        f"--window-size={width},900",
    ]
    browser = ["chromium", *flags, f"--user-data-dir={path.parent / 'profile'}", path.as_uri()]
    done = subprocess.run(browser, capture_output=True, text=True, timeout=120, check=True)
    assert "CONSOLE" not in done.stderr
    return done.stdout


needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")


@needs_chromium
def test_the_page_shows_in_a_browser_without_any_other_file(mixed, tmp_path):
    done = command("report", shutil.copy(mixed.path, tmp_path / "run.h5"))
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == f"{tmp_path}/run.html: 1 pending, 1 ok, 1 sunk, 1 escaped, 1 diverged\n"
    page = Page(in_chromium(tmp_path / "run.html"))
    assert "3 of 5 worlds failed a check." in page.text
    assert all(cause in page.text for cause in sandlot.failures(mixed.path)["cause"])
    assert mixed["inputs/job"].decode() in page.text
    assert all(address.startswith(("data:image/", "#")) for address in page.addresses)
    assert "World 1 (sunk) at 0.04 s" in page.text and "blade/force_x (N)" in page.charts()
    allowed = re.sub("<meta http-equiv.*?>", PROBE, (tmp_path / "run.html").read_text())
    (tmp_path / "probed.html").write_text(allowed)
    title = re.search("<title>(.*?)</title>", in_chromium(tmp_path / "probed.html", 500))[1]
    decoded, images, overflow, dead_links = map(int, title.split())
    assert (decoded, overflow, dead_links) == (images, 0, 0) and images >= 7


@needs_chromium
def test_strings_of_the_job_stay_text_in_the_page(odd, tmp_path):
    page = Page(in_chromium(sandlot.report(odd.path, tmp_path / "odd.html")))
    assert not page.tags & {"script", "b", "i"} and "x" not in page.addresses
    assert all(text in page.text for text in [*FILES, JOB_NAME, "seed=1 # </pre><i>"])


def test_strings_of_the_job_stay_text_in_a_chart(odd):
    slide = sandlot.slide(odd.path, "bed")
    for ax in (sandlot.plot.history(slide, by="bodies.-tool.file"), sandlot.plot.sweep_map(slide[:, -1])):
        texts = ax.get_legend().get_texts() if ax.get_legend() else ax.get_xticklabels()
        with pytest.warns(UserWarning, match="Glyph"):
            ax.figure.canvas.draw()
        assert {text.get_text().replace(r"\$", "$") for text in texts} == set(FILES)


def test_strings_of_the_job_stay_text_in_the_table(odd, tmp_path):
    assert command("export", odd.path, tmp_path / "worlds.csv").returncode == 0
    with (tmp_path / "worlds.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["bodies.-tool.file"] for row in rows] == ["'" + FILES[0], *FILES[1:]]
    assert float(rows[0]["'-tool/sinkage (m)"]) == odd["bodies/-tool/sinkage"][0, -1]
    assert float(rows[0]["ground/mean_force_z (N)"]) < 0


@pytest.mark.parametrize(
    ("changes", "arguments", "expected"),
    [
        ({}, [], "it has no frames; add 'frames' to the job"),
        ({"sweep": {"copies": 70}, "frames": {"worlds": [0]}}, ["--worlds=1"], "69 of 70 worlds are pending"),
        ({"sweep": {"product": {"grid.voxel": [0.01, 0.007, 0.005]}}}, [], "From the three finest voxels"),
        ({"grid.max": [0.025, 0.1, 0.1], "fills.bed.velocity": [0.5, 0, 0]}, [], "1 of 1 worlds failed"),
        (
            {"fills": None, "bodies.blade.drive": None, "bodies.blade.mass": 1, "frames": {}},
            [],
            "World 0 (ok)",
        ),
    ],
)
def test_any_run_gets_a_page(cpu, changes, arguments, expected):
    results = cpu.run(changed(SMALL, changes), *arguments, codes=(0, 1))
    assert expected in Page(sandlot.report(results.path, cpu.folder / "page.html").read_text()).text


def test_the_oldest_file_gets_a_page_with_its_grains(tmp_path):
    page = Page(sandlot.report(ROOT / "tests/fixtures/format_1.h5", tmp_path / "old.html").read_text())
    assert "1 of 2 worlds failed" in page.text
    assert any(address.startswith("data:image/png") for address in page.addresses)


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("report", ["missing.h5"], "missing.h5: cannot read it: No such file or directory"),
        ("report", ["run.h5", "-o", "run.h5"], "run.h5: that is a result file; name another output"),
        ("export", ["run.h5", "run.png", "--world", "1"], "run.h5: world 1 has no frames; choose from 0, 2"),
        ("export", ["run.h5", "kept.png"], "kept.png: it exists, and is no earlier sandlot picture"),
        ("export", ["run.h5", "run.vtk"], "run.vtk: no format '.vtk'; choose from .csv, .vtkhdf, .png, .gif"),
        ("export", ["run.h5", "run.csv", "--cut"], "run.csv: no option '--cut'; choose from --since"),
        ("export", ["run.h5", "no/run.csv"], "no/run.csv: cannot write it: No such file or directory"),
    ],
)
def test_a_command_refuses_in_one_line_and_changes_nothing(
    swept, tmp_path, monkeypatch, capsys, name, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    shutil.copy(swept.path, "run.h5")
    (tmp_path / "kept.png").write_text("kept")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr("sys.argv", [name, *arguments])
    with pytest.raises(SystemExit) as stopped:
        getattr(commands, f"{name}_main")()
    (line,) = capsys.readouterr().err.splitlines()
    assert stopped.value.code == 2 and line.startswith(f"sandlot-{name}: {cause}")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_key_that_only_some_cases_set_is_charted(cpu):
    cases = [{}, {"bodies.blade.until": 0.01}, {"bodies.blade.until": 0.02}]
    path = cpu.run(changed(SMALL, sweep={"cases": cases})).path
    ax = sandlot.plot.history(sandlot.slide(path, "bed"), by="bodies.blade.until")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["0.01", "0.02", "not set"]
    assert "not set" in Page(sandlot.report(path, cpu.folder / "page.html").read_text()).charts()
