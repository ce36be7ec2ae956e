"""`sandlot soil-test` against closed forms, and what it refuses."""

import io
import math

import numpy as np
import pytest
from harness import SMALL, changed

SAND = {"preset": "sand_silica_dry"}
KARLSRUHE = {"preset": "karlsruhe_fine_sand"}


def readings(cpu, material, *options):
    done = cpu.call("soil-test", cpu.write({"materials": {"soil": material}}), *options)
    assert done.returncode == 0, done.stderr
    return np.genfromtxt(io.StringIO(done.stdout), delimiter=",", names=True)


@pytest.mark.parametrize("surface", ["matsuoka_nakai", "mohr_coulomb"])
@pytest.mark.parametrize("strain", [0.1, -0.1])
def test_both_cones_have_the_friction_angle_in_compression_and_extension(cpu, surface, strain):
    last = readings(cpu, SAND | {"yield_surface": surface}, "--pressure=1e3", f"--strain={strain}")[-1]
    assert (last["axial_strain"], last["radial_stress_Pa"]) == pytest.approx((strain, 1e3), rel=1e-4)
    assert last["friction_deg"] == pytest.approx(33, abs=0.02)


@pytest.mark.parametrize("angle", [0, 33])
@pytest.mark.parametrize("rounded", [True, False])
def test_simple_shear_meets_the_cones_strength(cpu, angle, rounded):
    surface = "matsuoka_nakai" if rounded else "mohr_coulomb"
    soil = SAND | {"friction_angle": angle, "cohesion": 500, "yield_surface": surface}
    last = readings(cpu, soil, "--test=shear", "--pressure=1e3")[-1]
    sine, cosine = math.sin(math.radians(angle)), math.cos(math.radians(angle))
    gain = 2 / math.sqrt(3 + sine**2) if rounded else 1
    assert last["shear_stress_Pa"] == pytest.approx(gain * (1e3 * sine + 500 * cosine), rel=0.005)


def test_friction_rises_with_the_inertial_number_on_the_rounded_cone(cpu):
    options = "--test=shear", "--pressure=1e3", "--strain-rate=100"
    slow, fast = (readings(cpu, SAND | keys, *options)[-1] for keys in ({}, {"grain_diameter": 0.001}))
    number = 100 * 0.001 * math.sqrt(2650 / 1e3)
    rise = (fast["shear_stress_Pa"] - slow["shear_stress_Pa"]) / 1e3
    assert rise == pytest.approx(0.26 * number / (number + 0.279), rel=0.02)


def test_dilatancy_strengthens_the_rounded_cone_in_simple_shear(cpu):
    soils = [SAND | {"dilatancy_angle": angle} for angle in (0, 10, 20)]
    stresses = [
        readings(cpu, soil, "--test=shear", "--pressure=1e3")[-1]["shear_stress_Pa"] for soil in soils
    ]
    assert (np.diff(stresses) > 30).all()


def test_an_elastic_oedometer_has_the_constrained_modulus_and_comes_back(cpu):
    rows = readings(cpu, SAND, "--test=oedometer", "--pressure=1e3", "--unload")
    top = rows[len(rows) // 2]
    assert top["axial_strain"] == pytest.approx(1e3 / 1e6 * 1.3 * 0.4 / 0.7, rel=0.002)
    assert top["radial_stress_Pa"] == pytest.approx(1e3 * 0.3 / 0.7, rel=0.001)
    assert rows[-1]["axial_strain"] == pytest.approx(0, abs=1e-6)


def test_dense_sand_peaks_and_loose_sand_compacts_towards_one_state(cpu):
    options = "--pressure=1e5", "--strain=0.8"
    dense, loose = (readings(cpu, KARLSRUHE | {"void_ratio": ratio}, *options) for ratio in (0.7, 1.15))
    assert dense["friction_deg"].max() > dense["friction_deg"][-1] + 5
    assert loose["friction_deg"].max() < loose["friction_deg"][-1] + 0.5
    assert dense["volume_strain"][-1] < -0.1 and loose["volume_strain"][-1] > 0.01
    assert dense["void_ratio"][-1] == pytest.approx(loose["void_ratio"][-1], abs=0.03)


def test_loose_sand_that_cannot_drain_loses_its_pressure(cpu):
    rows = readings(cpu, KARLSRUHE | {"void_ratio": 1.15}, "--pressure=1e5", "--undrained")
    assert abs(rows["volume_strain"]).max() < 1e-9
    assert rows["pore_pressure_Pa"][-1] > 9e4


@pytest.mark.parametrize("pressure", [1e4, 1e6])
def test_sand_stiffens_with_pressure_up_to_its_youngs_modulus(cpu, pressure):
    keys = {"reference_modulus": 5e7, "stiffness_exponent": 0.5, "youngs_modulus": 1e8}
    rows = readings(cpu, KARLSRUHE | keys, "--test=oedometer", f"--pressure={pressure}", "--unload")
    top, then = rows[len(rows) // 2 :][:2]
    modulus = (top["axial_stress_Pa"] - then["axial_stress_Pa"]) / (
        top["axial_strain"] - then["axial_strain"]
    )
    expected = min(5e7 * math.sqrt((top["mean_stress_Pa"] + 100) / 1e5), 1e8) * 0.8 / (1.2 * 0.6)
    assert modulus * (1 - top["axial_strain"]) == pytest.approx(expected, rel=0.01)


def test_a_presets_void_ratio_follows_the_density(cpu):
    first = readings(cpu, KARLSRUHE | {"density": 1500}, "--pressure=0")[0]
    assert first["void_ratio"] == pytest.approx(2650 / 1500 - 1)


def test_the_sweep_is_left_out_unless_worlds_are_chosen(cpu):
    job = cpu.write(changed(SMALL, sweep={"product": {"materials.sand.friction_angle": [20, 25, 30]}}))

    def last_rows(*options):
        done = cpu.call("soil-test", job, "--pressure=1e3", *options)
        return np.genfromtxt(io.StringIO(done.stdout), delimiter=",", names=True)[250::251]

    assert last_rows()["friction_deg"] == pytest.approx([33], abs=0.01)
    assert last_rows("--set=materials.sand.friction_angle=40")["friction_deg"] == pytest.approx(
        [40], abs=0.01
    )
    chosen = last_rows("--worlds=0,2")
    assert list(chosen["world"]) == [0, 2] and chosen["friction_deg"] == pytest.approx([20, 30], abs=0.01)


@pytest.mark.parametrize(
    "options, cause",
    [
        ("--material=sand", "as in --pressure 100e3"),
        ("--material=sand --pressure=100kPa", "--pressure: expected a number from 0 to 1e+09 Pa"),
        ("--material=sand --pressure=1 --strain=15", "such as 0.15 for 15%"),
        ("--material=sand --pressure=1 --test=vane", "expected triaxial, oedometer or shear"),
        ("--material=sand --pressure=1 --test=oedometer --undrained", "--undrained is not for"),
        ("--material=sand --pressure=1 --unload", "--unload is only for"),
        ("--material=sand --pressure=1 --worlds=3", "--worlds: "),
        ("--material=sand --pressure=1e9", "job.yaml:3:5: materials.sand: it cannot carry"),
        ("--material=clay --test=oedometer --pressure=1e7", "closes all its voids; raise its youngs_modulus"),
        ("--material=snad --pressure=1", "'snad'"),
        ("--pressure=1", "the job has 2; choose one with --material"),
        ("--material=clay --pressure=1 --set=materials.clay.kappa=0.2", "0.2 is not under lambda"),
        ("--material=clay --pressure=1 --set=materials.clay.density=3800", "gives a void ratio of 0.0211"),
    ],
)
def test_a_bad_test_is_refused_and_prints_nothing(cpu, options, cause):
    job = cpu.write({"materials": {"sand": SAND, "clay": {"preset": "soft_clay"}}})
    done = cpu.call("soil-test", job, *options.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr and done.stderr.count("\n") == 1


def test_a_sweep_names_the_world_whose_voids_close(cpu):
    sweep = {"product": {"materials.clay.youngs_modulus": [2e9, 2e7]}}
    job = cpu.write({"materials": {"clay": {"preset": "soft_clay"}}, "sweep": sweep})
    done = cpu.call("soil-test", job, "--test=oedometer", "--pressure=1e7", "--worlds=0-1")
    assert (done.returncode, done.stdout) == (2, "")
    assert "world 1" in done.stderr and "closes all its voids" in done.stderr


def test_a_depth_may_be_set_without_a_var(cpu):
    clay = {"preset": "loam", "cohesion": "=500 + 8000 * depth"}
    for cohesion, options in [(500, []), (16500, ["--set", "vars.depth=2"])]:
        plain = readings(cpu, clay | {"cohesion": cohesion}, "--pressure=1e4")["deviator_Pa"]
        assert (readings(cpu, clay, "--pressure=1e4", *options)["deviator_Pa"] == plain).all()
    done = cpu.call("soil-test", "job.yaml", "--pressure=1e4", "--set", "vars.depth=-1")
    assert done.returncode == 2 and "expected a depth in metres" in done.stderr
