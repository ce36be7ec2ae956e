"""Soil tests from Python, a fit to measured ones, and laws S1 to S5 at a small size."""

import re

import pandas as pd
import pytest
from harness import PROGRAM, Sandlot
from misses import assert_met, known_miss
from test_validation import EXPERIMENTS, SUITE, run

from sandlot import InputError, calibrate, read_curve, validation
from sandlot.laboratory import SoilTest, fit_material, soil_test

MISSED = known_miss("see docs/validation.md")
needs_data = pytest.mark.skipif(not EXPERIMENTS.is_dir(), reason="the measured tests are in ../shared")


@pytest.fixture(autouse=True)
def program(monkeypatch):
    monkeypatch.setenv("SANDLOT", str(PROGRAM))


@pytest.fixture
def job(tmp_path):
    path = tmp_path / "-my soil.yaml"
    path.write_text("materials: {sand: {preset: karlsruhe_fine_sand}}\n")
    return path


def as_a_laboratory_saves(path, found):
    """In kPa and per cent, with semicolons and decimal commas."""
    table = found.isel(world=0, reading=slice(0, None, 10)).to_dataframe()
    columns = {"Axial strain (%)": 100 * table["axial_strain"], "Deviator (kPa)": table["deviator"] / 1000}
    columns["Volume strain (%)"] = 100 * table["volume_strain"]
    table.assign(**columns)[list(columns)].to_csv(
        path, sep=";", decimal=",", index=False, encoding="utf-8-sig"
    )
    return path


def test_a_fit_finds_the_constants_that_made_two_tests(job, tmp_path):
    truth = {"peak_gain": 2.2, "dilatancy": 0.6, "hardening_strain": 0.012}
    tests = []
    for pressure, own in [(5e4, {"void_ratio": 0.75}), (2e5, {"void_ratio": 0.95})]:
        found = soil_test(job, "sand", SoilTest("triaxial", pressure, values=own | truth, strain=0.2))
        tests += [
            SoilTest("triaxial", pressure, as_a_laboratory_saves(tmp_path / f"{pressure}.csv", found), own)
        ]
    ranges = {"peak_gain": (0.5, 5), "dilatancy": (0.3, 1.5), "hardening_strain": (0.002, 0.05)}
    fitted = fit_material(job, "sand", tests, ranges)
    assert fitted.fit["value"].to_dict() == pytest.approx(truth, rel=0.01)
    assert fitted.rms < 1e-3 and not fitted.fit["at_edge"].any() and len(fitted.curves) == 4 * 26


def test_a_fit_says_which_points_its_test_does_not_reach(job):
    found = soil_test(job, "sand", SoilTest("oedometer", 4e5, values={"compaction": 5}))
    table = found.isel(world=0).to_dataframe().query("abs(axial_stress - 1e5) > 100")
    beyond = (table["axial_stress"] > 1e5).sum()
    with pytest.warns(
        UserWarning, match=f"test 0: {beyond} of its {len(table)} .* to 400000; check its `pressure`"
    ):
        fitted = fit_material(job, "sand", [SoilTest("oedometer", 1e5, table)], {"compaction": (1, 9)})
    assert fitted.fit["value"]["compaction"] == pytest.approx(5, rel=0.02)


def test_a_record_that_also_unloads_is_not_taken_for_one_curve(job, tmp_path):
    found = soil_test(job, "sand", SoilTest("oedometer", 4e5, unload=True)).isel(world=0)
    record = found[["axial_stress", "axial_strain"]].to_dataframe()[["axial_stress", "axial_strain"]]
    record.to_csv(tmp_path / "lab.csv", index=False)
    with pytest.raises(InputError, match="test 0: its axial_stress turns back at 400000"):
        fit_material(job, "sand", [SoilTest("oedometer", 4e5, tmp_path / "lab.csv")], {"compaction": (1, 9)})
    with pytest.warns(UserWarning, match="turns back at 400000"):
        read_curve(tmp_path / "lab.csv")
    loading = record[:251]
    repeated = pd.concat([loading * [1, gain] for gain in (1, 1.1, 0.9)])
    for table in (loading[::-1], loading.sample(frac=1, random_state=0), repeated):
        table.to_csv(tmp_path / "lab.csv", index=False)
        assert read_curve(tmp_path / "lab.csv").size == len(table)


def test_one_triaxial_test_cannot_tell_friction_from_cohesion(tmp_path):
    job = tmp_path / "job.yaml"
    job.write_text("materials: {sand: {preset: sand_silica_dry, youngs_modulus: 3e7, friction_angle: 36}}")
    table = soil_test(job, "sand", SoilTest("triaxial", 1e5)).isel(world=0).to_dataframe()
    ranges = {"friction_angle": (20, 45), "cohesion": (0, 5e4)}
    assert fit_material(job, "sand", [SoilTest("triaxial", 1e5, table)], ranges).fit["spread"].iloc[0] > 2
    with pytest.raises(InputError, match="test 0 sets cohesion, which is also to be fitted"):
        fit_material(job, "sand", [SoilTest("triaxial", 1e5, table, {"cohesion": 0})], ranges)


def test_calibrate_takes_a_sweep_of_soil_tests(job, tmp_path):
    test = SoilTest("triaxial", 1e5)
    measured = as_a_laboratory_saves(
        tmp_path / "lab.csv", soil_test(job, "sand", test, {"void_ratio": [0.82]})
    )
    swept = soil_test(job, "sand", test, {"void_ratio": [0.7, 0.75, 0.8, 0.85, 0.9]})
    found = calibrate(swept["deviator"], measured, swept["axial_strain"])
    assert found.fit["value"]["materials.sand.void_ratio"] == pytest.approx(0.82, abs=0.003)


@pytest.mark.parametrize(
    "text, ranges, cause",
    [
        ("axial_strain,deviator,volume_strain\n0,0,0\n15,9,1\n", {"dilatancy": (0, 1)}, "% missing"),
        ("axial_strain,q,volume_strain\n0,0,0\n0.1,9,0\n", {"dilatancy": (0, 1)}, "no column 'deviator'"),
        (
            "axial_strain,deviator,volume_strain\n0,0,0\n0.1,9,0\n",
            {"dilatancy": (1, 0)},
            "must be finite and rise",
        ),
        (
            "axial_strain,deviator,volume_strain\n0,0,0\n0.1,9,0\n",
            {"dilatansy": (0, 1)},
            "did you mean 'dilatancy'",
        ),
    ],
)
def test_a_bad_fit_is_refused(job, tmp_path, text, ranges, cause):
    (tmp_path / "lab.csv").write_text(text)
    with pytest.raises(InputError, match=re.escape(cause)):
        fit_material(job, "sand", [SoilTest("triaxial", 1e5, tmp_path / "lab.csv")], ranges)


def findings(folder, case):
    suite = validation.Suite(folder, EXPERIMENTS if EXPERIMENTS.is_dir() else None)
    return {finding.case: finding for finding in validation.CASES[case](suite)}


def test_s1_the_friction_angle_holds_in_a_triaxial_test_and_on_a_slope(tmp_path):
    small = {"materials.sand.youngs_modulus": 1e5, "duration": 0.3}
    run(tmp_path, "s1_layer", small, **{"vars.angle": [25], "vars.excess": [-3, 2]})
    found = findings(tmp_path, "S1")
    assert_met(found["triaxial angle"])
    assert_met(found["layer on a slope"])


@MISSED
def test_s1_a_heap_stands_at_the_friction_angle(tmp_path):
    run(tmp_path, "s1_heap", {}, **{"materials.sand.friction_angle": [33]})
    assert_met(findings(tmp_path, "S1")["heap's angle"])


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """The findings of S2 and S3."""
    folder = tmp_path_factory.mktemp("samples")
    for name in ("s2_sample", "s3_sample"):
        Sandlot(folder).run(SUITE / f"{name}.yaml").path.rename(folder / f"{name}.h5")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SANDLOT", str(PROGRAM))
        return {case: findings(folder, case) for case in ("S2", "S3")}


@needs_data
@pytest.mark.parametrize(
    "case", [pytest.param("peak angle of 20 tests", marks=MISSED), "their volume strain at 15%"]
)
def test_s2_the_preset_predicts_the_other_twenty_tests(samples, case):
    assert_met(samples["S2"][case])


@needs_data
def test_s2_all_but_one_of_them_are_within_both_targets(samples):
    _, *rows = samples["S2"]["peak angle of 20 tests"].figures
    errors = [(float(row[4]) - float(row[3]), float(row[6]) - float(row[5])) for row in rows]
    assert sum(abs(angle) < 2 and abs(volume) < 0.02 for angle, volume in errors) >= 19


@pytest.mark.parametrize("law", ["S2", "S3"])
def test_a_meshed_sample_follows_the_point(samples, law):
    assert_met(samples[law]["meshed sample's angle"])
    assert_met(samples[law]["its volume strain"])


@pytest.mark.parametrize("drainage", ["drained", "undrained"])
def test_s3_cam_clay_meets_its_closed_forms(samples, drainage):
    assert_met(samples["S3"][f"{drainage} path and strength"])


@needs_data
def test_s4_has_no_value_unless_the_plates_bracket_the_measured_load(tmp_path):
    loose = {"materials.sand.void_ratio": [1.25, 1.3]}
    plate = {"vars.across": 3, "materials.sand.youngs_modulus": 1e6}
    run(tmp_path, "s4_plate", plate, **loose, **{"vars.diameter": [0.1]})
    wheel = {"duration": 0.004, "sample_period": 0.001, "settle": 0, "grid.voxel": 0.02}
    run(tmp_path, "s4_wheel", wheel, **loose, **{"vars.slip": [0]})
    found = findings(tmp_path, "S4")["wheel's sinkage"]
    assert (found.ours, found.verdict) == ("no value", "missed")


@pytest.mark.gpu
@needs_data
@pytest.mark.parametrize("bed", ["loose", pytest.param("dense", marks=MISSED)])
def test_s5_a_plate_meets_the_load_in_scoria(gpu, bed):
    run(
        gpu.folder,
        "s5_plate",
        {},
        gpu.backend,
        **{"materials.scoria.density": [663, 825], "grid.voxel": [0.0254]},
    )
    assert_met(findings(gpu.folder, "S5")[f"plate's mean load in {bed} scoria"])
