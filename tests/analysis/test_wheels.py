"""Whether a wheel is steady, on histories of known drift, and what its report leads with."""

import re

import numpy as np
import pytest
from harness import SMALL, changed
from made_up import command, rewritten
from scipy.signal import lfilter

import sandlot
from sandlot.drift import trend
from sandlot.page.rolling import find_wheels

TIP = 0.036


@pytest.mark.parametrize(
    ("samples", "memory", "cycles"), [(40, 0, 5.3), (150, 0.7, 8.4), (1000, 0.95, 30.5), (150, 0.7, 0)]
)
def test_the_errors_cover_the_truth_despite_ripple_and_correlation(samples, memory, cycles):
    random, time = np.random.default_rng(samples), (np.arange(samples) + 0.5) / samples - 0.5
    noise = lfilter([(1 - memory**2) ** 0.5], [1, -memory], random.normal(size=(300, 2 * samples)))[
        :, samples:
    ]
    phases = 2 * np.pi * (cycles * time + random.random((300, 1)))
    values = 7 + 3 * time + noise + (cycles > 0) * (10 * np.sin(phases) + 3 * np.sin(2 * phases))
    found = trend(values)
    assert 0.88 < np.mean(abs(found.drift - 3) < found.drift_error) < 0.995
    assert np.mean(abs(values.mean(axis=1) - 7) < found.error) > 0.88
    assert np.median(found.drift_error) < 1.3 * np.median(trend(noise).drift_error)  # the ripple costs little


def judged(rig, folder, pull, **options):
    """World 0 with that pull against time from 0 to 1, under a steady load of 10 N."""
    time = np.linspace(0, 1, 41)
    with rewritten(rig, folder) as file:
        for contact in file["contacts/wheel"].values():
            contact["force"][0] = contact["torque"][0] = 0
        file["contacts/wheel/bed/force"][0] = np.column_stack([pull(time), 0 * time, 10 + 0 * time])
        file["bodies/wheel/sinkage"][0] = 0.005
        file["bodies/wheel/position"][0, :, 0] = (
            0.8 * TIP * np.radians(file["bodies/wheel/joint_position"][0])
        )
    return sandlot.wheel(folder / "made_up.h5", "wheel", TIP, **options).sel(world=0)


def test_a_ripple_is_scatter_and_no_drift(rig, tmp_path):
    found = judged(rig, tmp_path, lambda t: 3 + 2 * np.sin(2 * np.pi * 4.5 * t))
    assert (found["steady"], found["verdict"]) == (True, "steady")
    assert float(found["drawbar_pull_scatter"]) == pytest.approx(2**0.5, rel=0.02)
    assert abs(found["drawbar_pull"] - 3) < found["drawbar_pull_error"] < 0.2
    assert float(found["slip"]) == pytest.approx(0.2, abs=1e-3)
    assert list(found)[:5] == ["slip", "drawbar_pull", "load", "torque", "sinkage"]


def test_a_drift_shows_under_a_larger_ripple(rig, tmp_path):
    def pull(t):
        return 3 + 0.6 * t + 2 * np.sin(2 * np.pi * 4.5 * t)

    found = judged(rig, tmp_path, pull)
    assert (found["steady"], found["verdict"]) == (False, "drifts: drawbar_pull")
    assert float(found["drawbar_pull_drift"]) == pytest.approx(0.6, abs=0.05)
    assert judged(rig, tmp_path, pull, tolerance=0.3)["steady"]


@pytest.mark.parametrize(
    ("pull", "since", "verdict"),
    [
        (lambda t: 3 + 2 * np.sin(np.pi * t), 0, "too much scatter in drawbar_pull"),
        (lambda t: 3 + 0 * t, 0.05, "it turns less than a radian"),
        (lambda t: 3 + 0 * t, 0.09, "fewer than 8 samples"),
    ],
)
def test_what_is_not_shown_to_be_steady_is_not(rig, tmp_path, pull, since, verdict):
    found = judged(rig, tmp_path, pull, since=since)
    assert (found["steady"], found["verdict"]) == (False, f"cannot tell: {verdict}")


def test_a_wheel_that_still_sinks_is_not_steady(rig):
    found = sandlot.wheel(rig.path, "wheel", TIP)
    assert not found["steady"].any() and all("sinkage" in each for each in found["verdict"].values)
    assert found["sinkage_scatter"].values == pytest.approx(rig["bodies/wheel/sinkage"][:, 1:].std(axis=1))


def headings(page, section):
    return re.findall("<th[ >][^<]*?>?([^<>]*)</th>", page.split(f'id="{section}"')[1].split("</section>")[0])


def test_the_report_leads_with_pull_torque_sinkage_and_slip(rig, tmp_path):
    assert command("report", rig.path, "-o", tmp_path / "rig.html", "--radius", 0.072).returncode == 0
    page = (tmp_path / "rig.html").read_text()
    captions = re.findall("<figcaption>(.*?)<", page)
    assert captions[:4] == ["wheel/drawbar_pull", "wheel/torque", "wheel/sinkage", "wheel/slip"]
    assert "carriage/slide" not in captions and "steady in 0 of 2 ok worlds" in page
    assert headings(page, "wheels")[3:7] == ["drawbar_pull (N)", "torque (N m)", "sinkage (m)", "slip"]
    slips = [re.findall(">([^<]*)</td>", row)[6] for row in page.split("<tr><td")[1:3]]
    assert list(map(float, slips)) == pytest.approx([0.6, 0.8], abs=0.002)  # at twice the radius
    columns = headings(page, "worlds")
    assert columns[3] == "wheel/mean_drawbar_pull (N)"
    assert "bin/mean_force_z (N)" in columns and not {"bin/sinkage (m)", "bin/slide (m)"} & set(columns)


def test_the_radius_comes_from_the_shapes_or_else_from_the_sinkage(rig, tmp_path):
    (radii,) = find_wheels(sandlot.open(rig.path)).values()
    assert radii.values == pytest.approx(TIP, rel=0.005)
    with rewritten(rig, tmp_path) as file:
        del file["frames"]
    assert find_wheels(sandlot.open(tmp_path / "made_up.h5"))["wheel"].values == pytest.approx(TIP, rel=0.03)


@pytest.mark.parametrize("frames", [None, {}])
def test_a_paddle_on_a_carriage_is_no_wheel_and_its_force_leads(cpu, frames):
    hinge = {"type": "hinge", "axis": [0, 1, 0], "parent": "carriage", "motor": {"speed": 1500}}
    bodies = {
        "ground": {"shape": "plane"},
        "carriage": {"joint": {"type": "slide", "axis": [1, 0, 0], "motor": {"speed": 0.1}}},
        "paddle": {
            "shape": "box",
            "size": [0.03, 0.02, 0.004],
            "position": [0, 0, 0.018],
            "mass": 1,
            "joint": hinge,
        },
    }
    results = cpu.run(changed(SMALL, bodies=bodies, frames=frames))
    page = sandlot.report(results.path, cpu.folder / "page.html").read_text()
    assert 'id="wheels"' not in page
    charts = re.findall("<figcaption>(.*?)<", page.split('id="histories"')[1])
    assert charts[0].startswith("paddle/") and "slide" not in charts[0] and "carriage/slide" not in charts


def test_an_unfinished_sweep_without_a_radius_still_gets_its_wheel(cpu):
    hinge = {"type": "hinge", "axis": [0, 1, 0], "parent": "fork", "motor": {"speed": 2000}}
    bodies = {
        "ground": {"shape": "plane"},
        "fork": {"mass": 0.1, "joint": {"type": "slide", "axis": [0, 0, 1]}},
        "tyre": {"shape": "sphere", "radius": 0.03, "position": [0, 0, 0.03], "mass": 0.1, "joint": hinge},
    }
    job = {"duration": 0.2, "sample_period": 0.01, "bodies": bodies, "sweep": {"copies": 2}}
    results = cpu.run(job, "--worlds=0")
    verdicts = sandlot.wheel(results.path, "tyre", 0.03, since=0.05)["verdict"].values
    assert list(verdicts) == ["steady", "cannot tell: the world did not finish"]
    page = sandlot.report(results.path, cpu.folder / "page.html", since=0.05).read_text()
    assert "Give it with <code>--radius" in page and "<figcaption>tyre/drawbar_pull" in page


@pytest.mark.parametrize("residual", [0, -1e-7, 1e-7, -10])
@pytest.mark.parametrize("way", [1, -1])
def test_a_locked_wheel_is_dragged_the_way_that_it_goes(rig, tmp_path, way, residual):
    with rewritten(rig, tmp_path) as file:
        for contact in file["contacts/wheel"].values():
            contact["force"][0] = 0
        file["contacts/wheel/bed/force"][0] = [-3 * way, 0, 10]
        file["bodies/wheel/spin"][0] = [0, residual, 0]
        half = np.radians(residual) * file["time"][()] / 2
        file["bodies/wheel/orientation"][0] = np.column_stack(
            [np.cos(half), 0 * half, np.sin(half), 0 * half]
        )
        file["bodies/wheel/sinkage"][0] = 0.005
        file["bodies/wheel/position"][0, :, 0] = 0.3 * way * file["time"][()]
        for contact in file["contacts/wheel"].values():
            contact["torque"][0] = 0
    found = sandlot.wheel(tmp_path / "made_up.h5", "wheel", TIP).sel(world=0)
    assert float(found["drawbar_pull"]) == pytest.approx(-3, rel=1e-3)
    assert np.isnan(found["slip"]) and found["verdict"] == "cannot tell: it is locked"
    assert find_wheels(sandlot.open(tmp_path / "made_up.h5"))["wheel"][0] == pytest.approx(TIP, rel=0.005)


@pytest.mark.parametrize("bed", [None, "top"])
def test_the_report_says_when_sinkage_is_from_a_buried_fill(cpu, bed):
    top = SMALL["fills"]["bed"] | {"position": [0, 0, 0.015]}
    wheel = {
        "shape": "sphere",
        "radius": 0.015,
        "position": [0, 0, 0.035],
        "drive": [{"velocity": [0, 0, -0.05], "spin": [0, 1000, 0]}],
    }
    job = changed(SMALL, {"fills.top": top, "bodies.blade": wheel, "bodies.blade.bed": bed})
    page = sandlot.report(cpu.run(job).path, cpu.folder / "page.html").read_text()
    assert 'id="wheels"' in page and ("name that one as its <code>bed" in page) == (bed is None)


@pytest.mark.parametrize("frames", [None, {"worlds": [0, 3]}])
def test_a_tilted_or_jittered_bed_gives_the_true_radius_or_none(cpu, frames):
    drive = [{"velocity": [0, 0, -0.1], "spin": [0, 1000, 0]}]
    wheel = {"shape": "sphere", "radius": 0.015, "position": [0, 0, 0.0255], "drive": drive}
    tilted = {"fills.bed.rotation": [0, 10, 0]}
    cases = [{"fills.bed.jitter": 1}, {}, tilted, tilted]
    changes = {"bodies.blade": wheel, "bodies.ground.position": [0, 0, -0.004], "fills.bed.jitter": 0}
    job = changed(SMALL, changes, frames=frames, sweep={"cases": cases})
    radii = find_wheels(sandlot.open(cpu.run(job).path))["blade"].values
    assert radii[1] == pytest.approx(0.015, rel=0.005)
    assert radii[2:] == pytest.approx(0.015 if frames else np.nan, rel=0.005, nan_ok=True)
    assert not abs(radii[0] - 0.015) > 0.0003
