"""Cloth that vibrates, bobs or is swung round keeps its frequency and its energy at the default step."""

import math

import numpy as np
import pytest
from harness import GRAVITY, changed
from scipy.optimize import curve_fit

ANCHOR = {"shape": "sphere", "radius": 0.003}


def pin(axis, low, high, **more):
    box = {"min": [-1, -1, -1], "max": [1, 1, 1]}
    box["min"][axis], box["max"][axis] = low, high
    return box | more


def vibration(times, values, guess):
    """The frequency, and the share of the amplitude that a cycle leaves."""

    def damped(time, first, second, frequency, decay, middle):
        phase = 2 * math.pi * frequency * time
        return np.exp(-decay * time) * (first * np.cos(phase) + second * np.sin(phase)) + middle

    size = values.std()
    fit, _ = curve_fit(damped, times - times[0], values, [size, size, guess, 0, values.mean()])
    return fit[2], math.exp(-fit[3] / fit[2])


def test_a_taut_strip_rings_at_the_frequency_of_a_string(sandlot):
    pins = [pin(0, -1, -0.149, body="plucker"), pin(0, 0.149, 1, body="tensioner")]
    strip = {
        "areal_density": 0.4,
        "stretch": 2500,
        "bend": 0,
        "vertices": [31, 3],
        "spacing": 0.01,
        "pins": pins,
    }
    pluck = [{"until": 0.2}, {"until": 0.22, "velocity": [0, 0, 0.025]}]
    bodies = {
        "plucker": ANCHOR | {"position": [-0.2, 0, 0], "drive": pluck},
        "tensioner": ANCHOR | {"position": [0.2, 0, 0], "drive": [{"until": 0.1, "velocity": [0.03, 0, 0]}]},
    }
    job = {
        "duration": 0.8,
        "sample_period": 0.004,
        "gravity": 0,
        "cloths": {"strip": strip},
        "bodies": bodies,
    }
    results = sandlot.run(job)
    results.assert_clean()
    tension = -results["contacts/tensioner/strip/force"][0, -50:, 0].mean()
    expected = math.sqrt(tension / (0.4 * 0.03 * 0.3 * 0.303)) / 2
    frequency, kept = vibration(results["time"][60:], results["cloths/strip/centroid"][0, 60:, 2], expected)
    assert expected > 12 and frequency == pytest.approx(expected, rel=0.01)
    assert 0.99 < kept <= 1


@pytest.mark.parametrize("tolerance, least_kept", [(None, 0.99), (1e-12, 0.96)], ids=["implicit", "substeps"])
def test_a_cantilever_rings_at_the_frequency_of_a_beam(sandlot, tolerance, least_kept):
    strip = {"areal_density": 0.2, "stretch": 2000, "bend": 0.01, "vertices": [22, 3], "spacing": 0.005}
    strip |= {"position": [0.05, 0, 0], "pins": [pin(0, -1, 0.003)]}
    job = {"duration": 0.6, "sample_period": 0.004, "gravity": 1, "cloths": {"strip": strip}}
    results = sandlot.run(changed(job, {"cloth_solver.tolerance": tolerance}))
    results.assert_clean()
    assert results["cloths/strip/residual"][0, -10:].any() == (tolerance is None)
    expected = 1.8751**2 * math.sqrt(0.01 / 0.2) / 0.105**2 / (2 * math.pi)
    frequency, kept = vibration(results["time"], results["cloths/strip/lower"][0, :, 2], expected)
    assert frequency == pytest.approx(expected, rel=0.01)
    assert least_kept < kept <= 1


def test_a_weight_keeps_bobbing_on_a_strip(sandlot):
    pins = [pin(2, 0.099, 1), pin(2, -1, -0.099, body="weight")]
    strip = {"preset": "denim", "vertices": [3, 21], "spacing": 0.01, "rotation": [90, 0, 0], "pins": pins}
    weight = {"shape": "sphere", "radius": 0.01, "position": [0, 0, -0.12], "mass": 0.1}
    job = {"duration": 0.6, "sample_period": 0.004, "cloths": {"strip": strip}, "bodies": {"weight": weight}}
    results = sandlot.run(job)
    results.assert_clean()
    heights = results["bodies/weight/position"][0, :, 2]
    expected = math.sqrt(GRAVITY / (np.ptp(heights) / 2)) / (2 * math.pi)
    frequency, kept = vibration(results["time"], heights, expected)
    assert frequency == pytest.approx(expected, rel=0.02)
    assert 0.99 < kept <= 1


def test_a_pin_on_a_link_lets_go_without_a_kick(sandlot):
    pins = [pin(2, 0.099, 1), pin(2, -1, -0.099, body="weight", until=0.2)]
    strip = {"preset": "denim", "vertices": [3, 21], "spacing": 0.01, "rotation": [90, 0, 0], "pins": pins}
    weight = {"shape": "sphere", "radius": 0.01, "position": [0, 0, -0.12], "mass": 0.1}
    job = {"duration": 0.3, "sample_period": 0.002, "cloths": {"strip": strip}, "bodies": {"weight": weight}}
    results = sandlot.run(job)
    results.assert_clean()
    stored = 0.1 * GRAVITY * (-0.12 - results["bodies/weight/position"][0, 100, 2])
    assert 0 < results["cloths/strip/kinetic_energy"][0].max() < stored
    assert np.diff(results["bodies/weight/velocity"][0, 102:, 2]) == pytest.approx(-GRAVITY * 0.002, rel=1e-3)


@pytest.mark.parametrize("spin", [1080, 3600])
def test_a_strip_that_is_swung_round_takes_no_work(sandlot, spin):
    drive = [{"spin": [0, 0, spin * i / 250], "until": 0.004 * i} for i in range(1, 250)]
    strip = {"preset": "denim", "vertices": [11, 5], "spacing": 0.01, "position": [0.06, 0, 0]}
    job = {
        "duration": 1.8,
        "sample_period": 0.04,
        "gravity": 0,
        "cloths": {"strip": strip | {"pins": [pin(0, -1, 0.011, body="hub")]}},
        "bodies": {"hub": ANCHOR | {"drive": [*drive, {"spin": [0, 0, spin]}]}},
    }
    results = sandlot.run(job)
    results.assert_clean()
    energy = results["cloths/strip/kinetic_energy"][0, 30:]
    unexplained = results["bodies/hub/work"][0, 30:] - energy
    turns = 0.6 * spin / 360
    assert abs(np.polyfit(np.linspace(0, turns, len(energy)), unexplained, 1)[0]) < 0.02 * energy.mean()


def test_a_hub_on_a_free_hinge_keeps_its_spin_with_a_strip(sandlot):
    strip = {"preset": "denim", "vertices": [11, 5], "spacing": 0.01, "position": [0.1, 0, 0]}
    hinge = {"type": "hinge", "axis": [0, 0, 1], "force": [[0, 0], [0.25, 2e-3], [0.5, 0]]}
    job = {
        "duration": 1.5,
        "sample_period": 0.05,
        "gravity": 0,
        "cloths": {"strip": strip | {"pins": [pin(0, -1, 0.051, body="hub")]}},
        "bodies": {"hub": ANCHOR | {"mass": 0.01, "inertia": [1e-5] * 3, "joint": hinge}},
    }
    results = sandlot.run(job)
    results.assert_clean()
    inertia = 1e-5 + results["cloths/strip/mass"][0, 0] * (0.1**2 + 0.001 + 0.0002)
    spins = np.radians(results["bodies/hub/spin"][0, 15:, 2])
    assert spins.mean() == pytest.approx(5e-4 / inertia, rel=0.01)


def test_a_job_that_sets_its_step_keeps_it(cpu):
    strip = {"preset": "denim", "vertices": [11, 3], "spacing": 0.005, "pins": [pin(0, -1, -0.019)]}
    job = {"duration": 0.2, "sample_period": 0.004, "cloths": {"strip": strip}}
    assert cpu.run(job)["worlds/steps"][0] > 100
    assert cpu.run(changed(job, step=0.004))["worlds/steps"][0] == 50
