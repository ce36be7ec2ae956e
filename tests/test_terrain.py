"""Height maps, as fills, bodies and regions."""

import struct
import zlib

import numpy as np
import pytest
from harness import GRAVITY, SMALL, VOXEL, changed

DENSITY = 1600
HILL = np.array([[10, 12, 14, 12], [12, 20, 16, 10], [10, 14, 12, 10]])  # mm
TERRAIN = {"shape": "heightfield", "file": "map", "size": [0.06, 0.04]}
BRIEF = changed(
    SMALL,
    {"fills.bed": {"material": "sand", **TERRAIN}, "bodies.blade": None},
    duration=0.001,
    sample_period=0.001,
)
ESRI = "ncols 4\nnrows 3\nxllcorner 5e5\nyllcorner 4e6\ncellsize 0.02\nNODATA_value -9999\n"


def table(heights, between=",", end="\n"):
    return "".join(between.join(f"{value:g}" for value in row) + end for row in heights)


def png(pixels, depth=8, colour=0, size=None):
    def chunk(name, data):
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    rows = b"".join(b"\0" + row.astype(f">u{depth // 8}").tobytes() for row in pixels)
    head = struct.pack(">IIBBBBB", *(size or pixels.shape[1::-1]), depth, colour, 0, 0, 0)
    parts = [
        (b"IHDR", head),
        (b"gAMA", struct.pack(">I", 45455)),
        (b"IDAT", zlib.compress(rows)),
        (b"IEND", b""),
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*part) for part in parts)


def volume_under(heights, size):
    """Of two triangles to a cell, cut from its first corner to the opposite one."""
    cells = (2 * (heights[:-1, :-1] + heights[1:, 1:]) + heights[1:, :-1] + heights[:-1, 1:]) / 6
    return cells.mean() * size[0] * size[1]


@pytest.mark.parametrize("seed", range(4))
def test_a_fill_and_a_body_have_the_maps_volume(cpu, seed):
    rng = np.random.default_rng(seed)
    heights = rng.uniform(0, 0.03, rng.integers(2, 9, 2)).round(4)
    heights[0, 0] = 0
    cpu.write(table(heights), "map")
    rock = {**TERRAIN, "position": [1, 0, 1], "density": 1000}
    results = cpu.run(changed(BRIEF, {"bodies.rock": rock, "fills.bed.rotation": [0, 0, 25 * seed]}))
    results.assert_clean()
    volume = volume_under(heights, TERRAIN["size"])
    assert results["fills/bed/mass"][0, 0] == pytest.approx(DENSITY * volume, rel=0.01)
    assert results["bodies/rock/mass"][0] == pytest.approx(1000 * volume, rel=1e-4)


def test_the_first_row_is_at_plus_y_and_a_region_agrees(cpu):
    cpu.write("0.01,0.03\n0.01,0.01\n", "map")
    results = cpu.run(changed(BRIEF, frames={}, regions={"all": TERRAIN}))
    grains = results["frames/fills/bed/position"][0, 0] + results["worlds/origin"][0]
    assert grains[grains[:, 2].argmax()] == pytest.approx([0.03, 0.02, 0.03], abs=VOXEL)
    assert grains[:, 2].min() == pytest.approx(VOXEL / 4, abs=1e-6)
    assert results["regions/all/bed/mass"][0, 0] == pytest.approx(results["fills/bed/mass"][0, 0])


FORMS = {
    "bom_crlf": ("\ufeff" + table(HILL / 1000, end="\r\n") + "\r\n", {}),
    "semicolons": (table(HILL / 1000, ";").replace(".", ","), {}),
    "blanks": (table(HILL / 1000, " "), {}),
    "utf16": (table(HILL / 1000, "\t").encode("utf-16"), {}),
    "title": ("Site 4, height (mm)\n\n" + table(HILL), {}),
    "comments": ("# height (mm)\n# scanned by Bob\n" + table(HILL), {}),
    "footer": (table(HILL) + "# height (mm)\n", {}),
    "other_lengths": ("# Width: 6 cm\n# Height: 4 cm\n# Value units: mm\n" + table(HILL), {}),
    "spacing": ("height (m), grid spacing 20 mm\n" + table(HILL / 1000), {}),
    "blank_rows": ("heights,,,\n,,,\n" + table(HILL / 1000, end="\n\n") + ",,,\n", {}),
    "scaled": (table(HILL / 20), {"fills.bed.size": [0.06, 0.04, 0.02]}),
    "esri": (ESRI.upper() + table(HILL / 1000, " "), {"fills.bed.size": None}),
    "raised": (table(HILL / 1000 + 2), {"fills.bed.base": 2, "fills.bed.position": [0, 0, -2]}),
    "png8": (png(HILL * 5), {"fills.bed.size": [0.06, 0.04, 0.051]}),
    "png16": (png(HILL * 1000, 16), {"fills.bed.size": [0.06, 0.04, 0.065535]}),
}


@pytest.mark.parametrize("content, changes", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_terrain(cpu, content, changes):
    cpu.write(table(HILL / 1000), "map")
    plain = cpu.run(BRIEF)
    cpu.write(content, "map")
    results = cpu.run(changed(BRIEF, changes))
    for name in ["mass", "centroid", "upper"]:
        assert results[f"fills/bed/{name}"] == pytest.approx(plain[f"fills/bed/{name}"], rel=1e-3, abs=1e-5)


@pytest.mark.parametrize(
    "heights",
    [np.add.outer(range(4), range(3)), np.outer(range(1, 21), [1, 1, 1]), np.outer([9, 9, 9, 9], [2, 1, 2])],
)
def test_a_ramp_or_a_trench_is_not_taken_for_labels_or_points(cpu, heights):
    cpu.write("height (cm)\n" + table(heights), "map")
    mass = cpu.run(BRIEF)["fills/bed/mass"][0, 0]
    assert mass == pytest.approx(DENSITY * volume_under(heights / 100, TERRAIN["size"]), rel=0.02)


WHITE = {"fills.bed.size": [0.06, 0.04, 0.02]}
ROUGH = 0.01 + np.random.default_rng(0).random((5, 6)) / 1000
BAD = {
    "empty": ("", {}, "nothing in it"),
    "title_alone": ("heights\n", {}, "no height"),
    "one_row": ("1,2\n", {}, "at least 2 x 2"),
    "ragged": ("1,2,3\n1,2\n", {}, "map:2: it is ragged"),
    "nan": ("1,2\n1,nan\n", {}, "map:2: 'nan' in column 2 is not a finite number"),
    "nan_row": ("nan,inf\n1,2\n1,2\n", {}, "map:1: 'nan'"),
    "hole": ("1,,2\n1,2,3\n", {}, "map:1: column 2 is empty"),
    "huge": ("1,2\n1,-3.4e38\n", {}, "row 2, column 2"),
    "points": ("x,y,z\n0,0,1\n0,1,1\n", {}, "lists points"),
    "numbered": ("0,1,2\n.1,.1,.1\n.1,.1,.1\n", {}, "number the columns"),
    "index": ("0,.1,.1\n1,.1,.1\n", {}, "map:1: the first column seems to number the rows"),
    "index_from_1": ("z (mm)\n1,10,12\n2,14,12\n3,11,12\n", {}, "map:2: the first column seems"),
    "x_above": (
        table(np.vstack([np.arange(6) / 100, ROUGH])),
        {},
        "map:1: this row seems to hold coordinates",
    ),
    "y_beside": (
        table(np.column_stack([50 - 10 * np.arange(5), ROUGH])),
        {},
        "column seems to hold coordinates",
    ),
    "setting": (
        "# Scanner height (mm): 500\n1,2\n1,2\n",
        {},
        "map:1: the unit in 'Scanner height (mm): 500'",
    ),
    "setting_in_cells": ("# Scanner height (mm),500\n1,2\n1,2\n", {}, "may not be that of the heights"),
    "empty_row": ("1,2\n,\n1,2\n", {}, "map:2: this row's cells are empty"),
    "na_row": ("NA,NA\n1,2\n1,2\n", {}, "map:1: 'NA'"),
    "na_with_blanks": ("nan .1\n.1 .2\n.1 .2\n", {}, "map:1: 'nan'"),
    "xyz": ("0 0 .1\n.1 0 .2\n0 .1 .1\n.1 .1 .3\n", {}, "map:1: it seems to list points"),
    "scattered": (table(np.random.default_rng(0).random((20, 3))), {}, "seems to list points"),
    "whose_unit": ("heights, grid spacing 10 mm\n1,2\n1,2\n", {}, "map:1: the unit in 'grid spacing 10 mm'"),
    "two_units": ("# z (mm)\nz (cm)\n1,2\n1,2\n", {}, "map:2: 'z (mm)' and 'z (cm)' give two units"),
    "blanks_and_commas": ("0,1 0,2\n0,1 0,2\n", {}, "map:1: it has both blanks and commas"),
    "negative": ("-0.01,0.01\n0,0.01\n", {}, "give the 'base'"),
    "flat": ("0,0\n0,0\n", {}, "holds nothing"),
    "no_size": ("1,2\n1,2\n", {"fills.bed.size": None}, "missing key 'size'"),
    "one_size": ("1,2\n1,2\n", {"fills.bed.size": [1]}, "two or three numbers"),
    "nodata": (ESRI + "1 1 1 1\n1 -9999 1 1\n1 1 1 1\n", {}, "map:8: column 2 is NODATA"),
    "short_grid": (ESRI + "1 1 1 1\n", {}, "fewer heights"),
    "large_grid": ("ncols 90000\nnrows 90000\n1 1\n", {}, "over the limit"),
    "large_table": (("1," * 1025 + "1\n") * 1025, {}, "over the limit"),
    "large_png": (png(HILL, size=(90000, 90000)), WHITE, "over the limit"),
    "cut_png": (png(HILL)[:-25], WHITE, "not a whole PNG"),
    "coloured": (png(np.dstack([HILL, HILL, 2 * HILL]), colour=2), WHITE, "coloured"),
    "png_height": (png(HILL), {}, "height of white"),
}


@pytest.mark.parametrize("content, changes, cause", BAD.values(), ids=BAD)
def test_a_bad_map_is_refused(cpu, content, changes, cause):
    cpu.write(content, "map")
    message = cpu.refusal(changed(BRIEF, changes))
    assert "job.yaml:" in message
    assert cause in message


@pytest.mark.parametrize("base", [None, -0.001], ids=["thick", "thin"])
def test_sand_and_a_ball_rest_in_a_hollow(sandlot, base):
    x, y = np.meshgrid(*2 * [np.linspace(-1, 1, 5)])
    sandlot.write(table(0.008 * (x * x + y * y)), "map")
    changes = {
        "bodies": {"ground": {**TERRAIN, "size": [0.05, 0.05], "friction": 0.8}},
        "bodies.ground.base": base,
        "bodies.ball": {"shape": "sphere", "radius": 0.004, "position": [1, 0, 0.005], "mass": 0.01},
        "bodies.dish": {**TERRAIN, "position": [1, 0, 0]},
        "fills.bed.size": [0.025, 0.025, 0.02],
        "fills.bed.position": [0, 0, 0],
    }
    if base:
        changes |= {"fills.bed.size.2": 0.01, "fills.bed.position.2": 0.005}
    results = sandlot.run(changed(SMALL, changes, duration=0.1, sample_period=0.02, settle=0.03))
    results.assert_clean()
    weight = GRAVITY * results["fills/bed/mass"][0, 0]
    assert -results["contacts/ground/bed/force"][0, -1, 2] == pytest.approx(weight, rel=0.01)
    assert -results["contacts/dish/ball/force"][0, -1, 2] == pytest.approx(0.01 * GRAVITY, rel=0.01)


def test_maps_are_swept_replayed_and_reused(cpu):
    cpu.write(table(HILL / 1000), "map")
    job = changed(BRIEF, sweep={"product": {"fills.bed.size.0": [0.03, 0.06]}})
    old = cpu.run(job, ranks=2)
    assert list(old["parameters/fills.bed.size.0"]) == [0.03, 0.06]
    assert old["fills/bed/mass"][1, 0] == pytest.approx(2 * old["fills/bed/mass"][0, 0], rel=0.01)
    cpu.write(changed(BRIEF, sweep={"product": {"fills.bed.size.0": [0.06, 0.05]}}))
    assert "reused 1 of 2" in cpu.call("run", "job.yaml", "--reuse", old.path).stdout
    cpu.write(table(HILL / 900), "map")
    assert "reused 0 of 2" in cpu.call("run", "job.yaml", "--reuse", old.path, "--overwrite").stdout
    (cpu.folder / "map").unlink()
    assert "matches" in cpu.call("replay", old.path, "--world", 1).stdout
