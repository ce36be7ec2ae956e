"""Measured curves as people save them, the fit, and the next sweep."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from harness import SHARED, SMALL, changed
from made_up import product, worlds
from scipy.stats import qmc

import sandlot

CLEAN = "sinkage_mm,load_N\n1.5,20.25\n3,1500\n4.5,1800.5\n"
LIKE = (
    xr.DataArray(0, name="sinkage", attrs={"units": "m"}),
    xr.DataArray(0, name="force", attrs={"units": "N"}),
)
TIME = xr.DataArray(np.linspace(0, 1, 41), dims="time", name="time", attrs={"units": "s"})


def saved(folder, content):
    (path := folder / "measured.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def measurement(folder, x, y):
    return saved(folder, pd.DataFrame({"x": x, "y": y}).to_csv(index=False))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Plate test 3, dense sand\n\n# by the east rig\n" + CLEAN.replace("\n", "\n,\n"),
        "Test,3\nLoads,2\n" + CLEAN.upper(),
        CLEAN.replace(",", " , ") + "6,\n7,n/a\n",
        'LOAD (kN),Sinkage [cm],remark\n1.5,0.3,"a, b"\n0.02025,0.15\n1.8005,0.45,\n',
        ",depth,push\n,mm,N\n0,1.5,20.25\n1,3,1500\n2,4.5,1800.5\n",
        "time (s),z (µm),F/N\n0,1500,20.25\n1,3e3,1500\n2,4500,1800.5\n",
        "Prüfung\nHöhe (mm),F (N)\n1.5,20.25\n3,1500\n4.5,1800.5\n".encode("cp1252"),
        CLEAN.replace("_mm", "\uff08mm\uff09"),
        CLEAN.replace("\n", "\nmm,-\n", 1),
        CLEAN.replace("sinkage_mm,load_N", "mm,N"),
        "z,F,T\nmm,N,°C\n1.5,20.25,9\n3,1500,9\n4.5,1800.5,9\n",
        "a,b\n0.0015,20.25\n0.003,1500\n0.0045,1800.5",
    ],
)
def test_a_curve_reads_the_same_however_it_was_saved(tmp_path, content):
    curve = sandlot.read_curve(saved(tmp_path, content), like=LIKE)
    (x,) = curve.coords.values()
    assert (list(x.values), x.units) == (pytest.approx([0.0015, 0.003, 0.0045]), "m")
    assert (list(curve.values), curve.units) == (pytest.approx([20.25, 1500, 1800.5]), "N")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no row has two numbers"),
        (b"PK\x03\x04\x00\x00", "it is not text"),
        (CLEAN.partition("\n")[2], ":1: no header names the columns"),
        (CLEAN.replace("1500", "15OO"), ":3: '15OO' under 'load_N' is not a number"),
        (CLEAN.replace("3,", "#DIV/0!,"), ":3: '#DIV/0!' under 'sinkage_mm' is not a number"),
        (CLEAN.replace("1.5,", "#NAME?,"), r":2: '#NAME\?' under 'sinkage_mm' is not a number"),
        (CLEAN.replace("1500", "1e999"), ":3: '1e999' under 'load_N' is not a number"),
        (CLEAN.replace("1500", '"1,500"'), ":3: '1,500' may have a decimal mark or a thousands separator"),
        (CLEAN.replace(".", ","), ":2: 4 cells for 2 columns"),
        (CLEAN.replace("load_N", "load (kPa)"), "wrong kind of unit; write one like N"),
        (CLEAN.replace("_mm", " (blips)"), ":1: .* unknown unit 'blips'; write one like m"),
        (CLEAN.replace("_N", "_mn"), ":1: .* mind the case, as in mN and MN"),
        (CLEAN.replace("_mm", "_µm").encode("cp1252"), "is not UTF-8; save it as CSV in UTF-8"),
        (CLEAN.replace("\n", "\ncm,N\n", 1), ":2: 'sinkage_mm' has a second unit, 'cm'"),
        (CLEAN.replace("1800.5", '"1,800.5"'), ":4: .* without units or thousands separators"),
        ("a;b\n1,5;0,25\n3;1 500\n4,5;1 800,5\n", ":3: '1 500' under 'b' is not a number"),
        ("a,b,c\n1,2,3\n", "name them with columns=, from a, b, c"),
        (b"1" * (2**24 + 1), "over the limit of 16 MiB"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_a_doubtful_curve_is_refused_with_its_line_and_cause(tmp_path, content, cause):
    with pytest.raises(sandlot.InputError, match=cause) as caught:
        sandlot.read_curve(saved(tmp_path, content), like=LIKE)
    assert "measured.csv" in str(caught.value)


def test_without_a_model_a_curve_comes_in_the_units_of_a_job(tmp_path):
    curve = sandlot.read_curve(saved(tmp_path, "n (rpm),T (°C)\nn/a,n/a\n1,20\n"))
    assert (curve["n"].item(), curve["n"].units, curve.item(), curve.units) == (6, "degree s-1", 20, "°C")


def test_columns_by_name(tmp_path):
    path = saved(tmp_path, "a,B (mm),c\n1,2,3\n")
    assert sandlot.read_curve(path, ("c", "b")).to_dict()["data"] == [0.002]
    with pytest.raises(sandlot.InputError, match=r"no column 'd'; choose from a, B \(mm\), c"):
        sandlot.read_curve(path, ("a", "d"))


@pytest.mark.skipif(not SHARED.exists(), reason="needs the measurements in ../shared/data")
def test_published_curves():
    plate = sandlot.read_curve(SHARED / "experiments/bendix1968_lpt24_dense_scoria.csv")
    assert (float(plate["sinkage"][-1]), float(plate[-1])) == pytest.approx((0.074, 5764))
    wheel = sandlot.read_curve(SHARED / "experiments/mgru3_slip_vs_slope.csv")
    assert (wheel["slope"].units, wheel.size) == ("degree", 6)


def rising(sweep):
    return (sweep["top"] * (1 - np.exp(-sweep["rate"] * TIME))).assign_coords(time=TIME)


def test_the_spread_covers_the_truth_and_is_no_wider_than_it_must_be(tmp_path):
    curves = rising(product({"top": np.linspace(1, 3, 7), "rate": np.geomspace(1, 16, 7)}))
    scores = []
    for seed in range(30):
        random = np.random.default_rng(seed)
        truth = random.uniform([1.2, 2], [2.8, 10])
        values = truth[0] * (1 - np.exp(-truth[1] * TIME)) + random.normal(0, 0.05, TIME.size)
        fit = sandlot.calibrate(curves, measurement(tmp_path, TIME, values)).fit
        scores.append((fit["value"] - truth) / fit["spread"])
    assert np.abs(scores).max() < 4
    assert np.sqrt(np.mean(np.square(scores), axis=0)) == pytest.approx([1, 1], abs=0.45)


def test_a_sample_is_fitted_and_the_next_sweep_closes_in(tmp_path):
    top, rate, idle = qmc.scale(qmc.Sobol(3, rng=1).random(64), [1, 1, 0], [3, 8, 1]).T
    statuses = ["sunk"] + ["ok"] * 63
    curves = rising(worlds({"top": top, "rate": rate, "idle": idle, "preset": ["loam"] * 64}, statuses))
    found = sandlot.calibrate(curves, measurement(tmp_path, TIME, 2.2 * (1 - np.exp(-3 * TIME))))
    assert list(found.fit["value"][:2]) == pytest.approx([2.2, 3], rel=0.02)
    assert found.fit["spread"]["idle"] > 0.1  # the curve says nothing of it
    assert 0 not in found.best.index and found.best["rms"].is_monotonic_increasing
    assert found.rms < found.best["rms"].iloc[0]
    table = pd.read_csv(found.next_sweep(tmp_path / "next.csv", 20))
    assert len(table) == 20 and set(table["preset"]) == {"loam"}
    assert table["top"].min() < 2.2 < table["top"].max() < table["top"].min() + 0.3


def test_a_fit_beyond_the_sweep_is_flagged(tmp_path):
    curves = rising(product({"top": [1, 1.5, 2], "rate": [1, 3, 5, 7, 9]}))
    fit = sandlot.calibrate(curves, measurement(tmp_path, TIME, 2.1 * (1 - np.exp(-3 * TIME)))).fit
    assert dict(fit["at_edge"]) == {"top": True, "rate": False}


def test_a_curve_across_worlds(tmp_path):
    sweep = product({"grip": [0.5, 1, 1.5, 2], "slope": [0, 10, 20, 30]})
    path = measurement(tmp_path, [5, 15, 25, 45], [6, 18, 30, 0])
    found = sandlot.calibrate(sweep["grip"] * sweep["slope"], path, x="slope")
    assert dict(found.fit["value"]) == {"grip": pytest.approx(1.2, rel=1e-4)}
    assert list(found.curves.index) == [5, 15, 25]


@pytest.mark.parametrize(
    ("sweep", "scale", "cause"),
    [
        (worlds({"top": [1, 2, 3], "rate": [1, 2, 3]}), 1, "too few ok worlds vary top, rate apart"),
        (worlds({"top": [1, 1], "rate": [2, 2]}), 1, "nothing to fit"),
        (product({"top": [1, 2], "rate": [1, 2]}, "diverged"), 1, "no world is ok"),
        (product({"top": [1, 2], "rate": [1, 2]}), 1000, "are the header's units right"),
    ],
)
def test_what_cannot_be_fitted_says_why(tmp_path, sweep, scale, cause):
    with pytest.raises(sandlot.InputError, match=cause):
        sandlot.calibrate(rising(sweep), measurement(tmp_path, scale * TIME, TIME))


def test_a_hidden_friction_angle_is_found_and_the_program_runs_the_next_sweep(cpu):
    angle = "materials.sand.friction_angle"
    # A slow wall as wide as the bed, whose force follows the angle and not inertia or its edges.
    wall = {"bodies.blade.size": [0.004, 0.04, 0.03], "bodies.blade.drive": [{"velocity": [0.05, 0, 0]}]}
    job = changed(SMALL, wall, sample_period=0.002)

    def draft(results):
        return -sandlot.force(results.path, "blade").sel(xyz="x"), sandlot.slide(results.path, "blade")

    force, travel = draft(cpu.run(changed(job, {angle: 31.3})))
    table = pd.DataFrame({"travel (mm)": 1e3 * travel[0], "draft (mN)": 1e3 * force[0]})
    path = saved(cpu.folder, table.to_csv(index=False, sep=";", decimal=","))
    force, travel = draft(cpu.run(changed(job, sweep={"product": {angle: [20, 26, 34, 40]}})))
    first = sandlot.calibrate(force, path, travel)
    assert first.best.index[0] == 2
    assert abs(first.fit["value"][angle] - 31.3) < min(1, 3 * first.fit["spread"][angle])
    first.next_sweep(cpu.folder / "next.csv", 6)
    force, travel = draft(cpu.run(changed(job, sweep={"table": "next.csv"})))
    second = sandlot.calibrate(force, path, travel)
    assert second.best["rms"].iloc[0] < first.best["rms"].iloc[0]
    assert second.fit["value"][angle] == pytest.approx(31.3, abs=0.5)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("shift", [1e-7, 0.01])
def test_worlds_that_just_miss_an_end_stay_in_the_fit(tmp_path, shift):
    sweep = product({"top": [1, 1.5, 2, 2.5, 3, 3.5]})
    x = (TIME + shift * (sweep["top"] - 2.2)).rename("x")
    found = sandlot.calibrate(sweep["top"] * x, measurement(tmp_path, TIME, 2.2 * TIME), x)
    assert len(found.best) == 6 and found.fit["value"]["top"] == pytest.approx(2.2, rel=1e-4)


def test_a_world_that_falls_far_short_is_left_out_with_a_warning(tmp_path):
    top = product({"top": [1, 1.5, 2, 2.5, 3]})["top"]
    x = (xr.where(top == 3, 0.5, 1) * TIME).rename("x")
    with pytest.warns(UserWarning, match="leaves out 1 of 5 curves, such as that of world 4"):
        found = sandlot.calibrate(top * x, measurement(tmp_path, TIME, 2.2 * TIME), x)
    assert len(found.curves) == TIME.size and found.fit["value"]["top"] == pytest.approx(2.2)


def test_a_case_that_does_not_set_a_fitted_key_is_left_out(tmp_path):
    sweep = worlds({"a": [np.nan, 1, 2, 3], "b": [5, np.nan, np.nan, np.nan]})
    with pytest.warns(UserWarning, match="leaves out 1 of 4 curves, which do not set a"):
        y = (sweep["a"].fillna(9) * TIME).assign_coords(time=TIME)
        found = sandlot.calibrate(y, measurement(tmp_path, TIME, 2.4 * TIME))
    assert found.fit["value"].to_dict() == pytest.approx({"a": 2.4})
    assert list(pd.read_csv(found.next_sweep(tmp_path / "next.csv"))) == ["a"]
