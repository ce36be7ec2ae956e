"""The summary, the export, pictures and the report of cloth."""

import h5py
import numpy as np
import pandas as pd
import pytest
from harness import Sandlot, block_value, changed, example
from test_cloth_grains import HAMMOCK
from with_vtk import corners_of, points_of, read_back

import sandlot

SHEET = {"preset": "cotton", "vertices": [4, 4], "spacing": 0.01}


@pytest.fixture(scope="module")
def sheets(tmp_path_factory):
    """Sheets of two sizes slide down a table 1 m wide, at two heights."""
    axes = {"cloths.sheet.vertices.0": [4, 7], "vars.height": [0, 100]}
    job = example("cloth_slope", sweep={"product": axes}, frames={"period": 0.1, "worlds": "all"})
    return Sandlot(tmp_path_factory.mktemp("sheets")).run(job)


def test_the_summary_and_the_block_value(sheets):
    table = sandlot.summary(sheets.path)
    assert list(table["sheet/slide"]) == pytest.approx([block_value(35, 0.2, 0.2)] * 4, rel=1e-3)
    for name in ("max_stretch", "residual"):
        assert list(table[f"sheet/{name}"]) == list(sheets[f"cloths/sheet/{name}"].max(axis=1))
    slides = sandlot.sliding(sheets.path, "sheet", on="table")
    assert slides["slide"].values == pytest.approx(slides["block"].values, rel=1e-3)
    assert not sandlot.health(sheets.path).to_dataarray().any()


def test_vtk_reads_each_sheet_with_its_own_triangles(sheets, tmp_path):
    for world, columns in ((1, 4), (2, 7)):
        sheet = read_back(sandlot.export_vtkhdf(sheets.path, tmp_path / "w.vtkhdf", world))[0.2]["sheet"]
        assert (sheet.GetNumberOfPoints(), sheet.GetNumberOfPolys()) == (7 * columns, 12 * (columns - 1))
        assert points_of(sheet).mean(axis=0) == pytest.approx(
            sheets["cloths/sheet/centroid"][world, -1], abs=1e-6
        )
        a, b, c = corners_of(sheet).transpose(1, 0, 2)
        assert np.linalg.norm(np.cross(b - a, c - a), axis=1) == pytest.approx(0.0085**2, rel=1e-3)


def test_a_picture_closes_in_on_a_small_sheet_on_a_large_table(sheets):
    red, _, blue = sandlot.picture(sheets.path, 3, view=(-90, 90)).axes[0].images[0].get_array().T
    columns, rows = np.nonzero(red > blue + 0.3)
    assert np.ptp(columns) == pytest.approx(np.ptp(rows), rel=0.03)
    assert np.ptp(columns) > len(red) / 8


def test_the_report_maps_nothing_where_only_rounding_differs(cpu):
    page = sandlot.report(
        cpu.run(example("cloth_slope", sweep={"product": {"vars.height": [0, 100]}})).path,
        cpu.folder / "p.html",
    ).read_text()
    assert "there is nothing to map" in page and "<figcaption>sheet/slide" in page


def test_a_flat_history_is_drawn_from_zero(sheets):
    low, high = sandlot.plot.history(sandlot.force(sheets.path, "table")[3, 1:, 2]).get_ylim()
    assert low < -0.0078 and high >= 0


def test_failures_of_cloth_without_bodies_say_what_the_program_says(cpu):
    cloths = {"lower": SHEET, "upper": SHEET | {"position": [0.003, 0.002, 0.01]}}
    cases = [
        {
            "cloths.upper.velocity.2": -0.5,
            "cloth_solver": {"contact": "penalty", "stiffness": 0.001, "iterations": 1},
        },
        {"cloths.upper.pins": [{"min": [1, 1, 1], "max": [2, 2, 2], "from": 0.02}]},
    ]
    job = {"duration": 0.04, "sample_period": 0.01, "cloths": cloths, "sweep": {"cases": cases}}
    results = cpu.run(changed(job, frames={"worlds": "all"}), codes=(1,))
    table = sandlot.failures(results.path)
    assert list(table["check"]) == ["self_crossed", "pin"]
    lines = cpu.call("check", results.path).stdout.splitlines()
    assert all(line.endswith(cause) for line, cause in zip(lines[:2], table["cause"], strict=True))
    assert list(sandlot.health(results.path)["self_crossed"] > 0) == [True, False]
    assert "World 1 (diverged)" in sandlot.report(results.path, cpu.folder / "page.html").read_text()


def test_a_cloth_that_holds_grains_is_reported_and_exported(cpu):
    results = cpu.run(changed(HAMMOCK, {"frames.contacts": True}, duration=0.2))
    page = sandlot.report(results.path, cpu.folder / "page.html").read_text()
    assert "<figcaption>sheet/force_z" in page and 'id="wheels"' not in page
    table = pd.read_csv(sandlot.export_csv(sandlot.summary(results.path), cpu.folder / "table.csv"))
    load = results["contacts/sheet/sand/force"][0, 1:, 2].mean()
    assert load < 0 and table.filter(like="sheet/mean_force_z").to_numpy().item() == pytest.approx(load)
    with h5py.File(sandlot.export_vtkhdf(results.path, cpu.folder / "all.vtkhdf")) as file:
        assert list(file["VTKHDF/Assembly"]) == ["sand", "sheet", "frame", "frame.contacts", "frame.pressure"]
