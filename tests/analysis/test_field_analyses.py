"""Pressure and sinkage, sliding, wheels and heaps, each against a value known beforehand."""

import numpy as np
import pytest
import xarray as xr
from harness import GRAVITY, RUBBER, SMALL, block_value, changed, example
from made_up import worlds

import sandlot


def plate_curves(widths, n, kc, kphi):
    depth = xr.DataArray(np.r_[-0.01, np.linspace(0.001, 0.05, 20), 0.049, 0.048], dims="time")
    sweep = worlds({"width": widths})
    pressure = (kc / sweep["width"] + kphi) * abs(depth) ** n
    pressure[:, [0, -2, -1]] = 7  # above the bed, and drawn back: neither follows the law
    return xr.Dataset({"sinkage": depth.broadcast_like(pressure), "pressure": pressure})


@pytest.mark.parametrize("seed", range(6))
def test_bekker_fits_recover_the_law(seed):
    n, kc, kphi = np.random.default_rng(seed).uniform([0.1, 1e3, 1e5], [1.6, 1e5, 5e6])
    curves = plate_curves([0.02, 0.05], n, kc, kphi)
    fits = sandlot.bekker(curves)
    assert fits["n"].values == pytest.approx(n, rel=1e-5)
    assert fits["k"].values == pytest.approx([kc / 0.02 + kphi, kc / 0.05 + kphi], rel=1e-4)
    assert float(sandlot.bekker(curves.sel(world=1))["n"]) == pytest.approx(n, rel=1e-5)
    moduli = sandlot.bekker_moduli(curves, curves["width"])
    assert (moduli.n, moduli.kc, moduli.kphi) == pytest.approx((n, kc, kphi), rel=1e-4)


def test_two_moduli_need_two_widths():
    curves = plate_curves([0.02, 0.02], 1, 1e3, 1e6)
    with pytest.raises(sandlot.InputError, match="two widths"):
        sandlot.bekker_moduli(curves, curves["width"])


def pressed_block(plate=None):
    changes = {
        "materials.sand": RUBBER | {"poisson_ratio": 0},
        "fills.bed.size": [0.02, 0.02, 0.01],
        "bodies.blade": {"shape": "box", "size": [0.03, 0.03, 0.01], "position": [0, 0, 0.015]},
        "bodies.blade.drive": [{"velocity": [0, 0, -0.005]}],
    }
    changes |= {f"bodies.blade.{key}": value for key, value in (plate or {}).items()}
    return changed(SMALL, changes, gravity=0, sample_period=0.004, step=1e-5)


@pytest.mark.parametrize(
    ("plate", "loading", "blank"),
    [
        ({"until": 0.026}, range(6), range(6, 10)),
        ({"from": 0.006}, range(2, 10), range(2)),
        ({"drive": [{"until": 0.024, "velocity": [0, 0, -0.005]}]}, range(6), []),
        (
            {"drive": [{"until": 0.026, "velocity": [0, 0, -0.005]}, {"velocity": [0, 0, 0.001]}]},
            range(6),
            [],
        ),
    ],
)
def test_only_a_plate_that_presses_on_is_fitted(cpu, plate, loading, blank):
    curve = sandlot.pressure_sinkage(cpu.run(pressed_block(plate)).path, "blade", area=0.02**2).sel(world=0)
    assert list(np.flatnonzero(curve["loading"])) == list(loading)
    assert list(np.flatnonzero(curve["pressure"].isnull())) == list(blank)
    if "from" not in plate:  # which leaves grains inside the plate
        assert float(sandlot.bekker(curve)["n"]) == pytest.approx(1, abs=0.05)


def test_a_pressed_elastic_block_is_a_linear_spring(cpu):
    results = cpu.run(changed(pressed_block(), sweep={"copies": 2}), "--worlds=0")
    fits = sandlot.bekker(sandlot.pressure_sinkage(results.path, "blade", area=0.02**2))
    assert float(fits["n"][0]) == pytest.approx(1, abs=0.03)
    felt = results["contacts/blade/bed/force"][0, 6, 2] / 0.02**2  # the mean from 0.02 to 0.024 s
    assert float(fits["k"][0] * (0.005 * 0.022) ** fits["n"][0]) == pytest.approx(felt, rel=0.01)
    assert fits["n"][1].isnull()


def test_a_block_slides_its_value_and_starts_at_the_friction_angle(cpu):
    axes = {"bodies.ground.friction": [0.3, 0.5, 0.9], "slope": [10, 15, 20, 25, 30, 35]}
    job = example(
        "sliding_block",
        {"fills.block.size": [0.02, 0.01, 0.005], "fills.block.position.2": 0.0025},
        sweep={"product": axes},
    )
    slides = sandlot.sliding(cpu.run(job).path, "block", on="ground")
    assert float(slides["block"][11, -1]) == pytest.approx(block_value(35, 0.5, 0.2))
    assert slides["slide"].values == pytest.approx(slides["block"].values, rel=0.02, abs=1e-4)
    onsets = sandlot.onset_angle(slides)
    np.testing.assert_array_equal(onsets[["holds", "slides"]], [[15, 20], [25, 30], [35, np.nan]])
    assert list(onsets["onset"][:2]) == pytest.approx(np.degrees(np.arctan([0.3, 0.5])), abs=0.2)
    assert np.isnan(onsets["onset"][2])


@pytest.mark.parametrize("support", [{}, {"support": "ground"}])
def test_a_tilted_support_and_the_lower_of_two_frictions(cpu, support):
    box = {"shape": "box", "size": [0.04, 0.04, 0.01], "mass": 0.1, "friction": 0.2} | support
    box |= {"rotation": [30, 0, 0], "position": [0, -0.0025, 0.005 * 0.75**0.5]}
    job = {
        "duration": 0.2,
        "gravity": 5,
        "bodies": {"ground": {"shape": "plane", "rotation": [30, 0, 0]}, "box": box},
    }
    final = sandlot.sliding(cpu.run(job).path, "box", "ground").isel(world=0, time=-1)
    assert (final["incline"], final["friction"]) == (30, 0.2)
    assert float(final["block"]) == pytest.approx(block_value(30, 0.2, 0.2) * 5 / GRAVITY)
    assert float(final["slide"]) == pytest.approx(float(final["block"]), rel=0.01)


def test_a_fill_slides_as_if_the_job_had_named_its_moving_support(cpu):
    ground = {"shape": "plane", "rotation": [0, 30, 0], "drive": [{"velocity": [0, 0.1, 0]}]}
    job = changed(SMALL, {"fills.bed.position.2": 0.02}, bodies={"ground": ground})
    named = cpu.run(changed(job, {"fills.bed.support": "ground"}))["fills/bed/slide"]
    found = sandlot.sliding(cpu.run(job).path, "bed", "ground")["slide"].values
    assert found[0, -1] > 0.001 and found == pytest.approx(named, abs=1e-7)


@pytest.mark.parametrize(("axle", "forward"), [([0, 1, 0], [1, 0, 0]), ([1, 0, 0], [0, -1, 0])])
def test_a_slipping_wheel_pulls_its_load_times_the_friction(cpu, axle, forward):
    speed = "=(1 - slip) * pi * 0.03"
    bodies = {
        "ground": {"shape": "plane", "friction": 0.4},
        "carriage": {"joint": {"type": "slide", "axis": forward, "motor": {"speed": speed}}},
        "fork": {"mass": 0.1, "joint": {"type": "slide", "axis": [0, 0, 1], "parent": "carriage"}},
        "wheel": {"shape": "sphere", "radius": 0.03, "position": [0, 0, 0.03], "mass": 0.1},
    }
    bodies["wheel"]["joint"] = {"type": "hinge", "axis": axle, "parent": "fork", "motor": {"speed": 180}}
    job = {
        "duration": 0.2,
        "vars": {"slip": 0},
        "bodies": bodies,
        "sweep": {"product": {"vars.slip": [-0.2, 0.5]}},
    }
    found = sandlot.wheel(cpu.run(job).path, "wheel", radius=0.03, since=0.1)
    pull = 0.4 * 0.2 * GRAVITY * np.array([-1, 1])
    assert found["slip"].values == pytest.approx([-0.2, 0.5], abs=1e-3)
    assert found["load"].values == pytest.approx(0.2 * GRAVITY, rel=0.01)
    assert found["drawbar_pull"].values == pytest.approx(pull, rel=0.01)
    assert found["torque"].values == pytest.approx(0.03 * pull, rel=0.01)


def test_runout_is_the_advance_of_the_edge(cpu):
    job = changed(SMALL, {"fills.bed.velocity": [0.1, -0.05, 0], "bodies.blade": None}, gravity=0)
    tree = sandlot.open(cpu.run(changed(job, {"bodies.ground.friction": 0})).path)
    advances = [float(sandlot.runout(tree, "bed", along)[0, -1]) for along in ("x", "-x", "-y", None)]
    assert advances == pytest.approx([0.004, -0.004, 0.002, 0], abs=1e-6)


def test_runout_ends_at_a_periodic_seam(cpu):
    grid = {"grid.periodic": ["x"], "grid.min": [-0.03, -0.05, -0.02], "grid.max": [0.03, 0.05, 0.05]}
    job = changed(SMALL, grid | {"fills.bed.velocity": [0.25, 0.1, 0], "bodies.blade": None}, gravity=0)
    path = cpu.run(changed(job, {"bodies.ground.friction": 0}, duration=0.2)).path
    with pytest.warns(UserWarning, match="reaches the end of the periodic x"):
        found = sandlot.runout(path, "bed", "x")[0].values
    assert found[:4] == pytest.approx(0.0025 * np.arange(4), abs=1e-6) and np.isnan(found[4:]).all()
    assert sandlot.runout(path, "bed", "y")[0, -1] == pytest.approx(0.02, abs=1e-5)


def test_the_angle_of_a_heap_of_known_shape(cpu):
    cone = {"material": "sand", "shape": "cone", "radius": "=0.02/tan(angle)", "length": 0.02}
    cone |= {"rotation": [180, 0, 0], "position": [0.3, 0.1, 0.01]}
    sweep = {"product": {"vars.angle": [20, 35]}}
    job = changed(
        SMALL, {"fills.bed": cone, "grid.voxel": 0.003, "bodies.blade": None}, vars={"angle": 1}, sweep=sweep
    )
    tree = sandlot.open(
        cpu.run(changed(job, duration=1e-4, sample_period=1e-4, frames={"worlds": "all"})).path
    )
    assert sandlot.repose_angle(tree, "bed").values == pytest.approx([20, 35], abs=1.5)
    top = sandlot.surface(tree, "bed").sel(world=0).dropna("station")
    assert top["height"].values == pytest.approx(
        0.02 - top["distance"].values * np.tan(np.radians(20)), abs=0.0015
    )
    side = sandlot.surface(tree, "bed", "x").sel(world=0).dropna("station")
    assert side["height"].values == pytest.approx(
        0.02 - abs(side["distance"].values - 0.3) * np.tan(np.radians(20)), abs=0.0015
    )
    assert sandlot.surface(tree, "bed", "x", median=True)["height"].max() < 0.015


def test_the_angle_of_a_plane_bank(cpu):
    lid = {"shape": "plane", "rotation": [0, 180 + 25, 0], "position": [0, 0, 0.02]}
    changes = {"fills.bed.size": [0.08, 0.01, 0.04], "fills.bed.position.2": 0.02, "bodies.blade": lid}
    job = changed(
        SMALL, changes, grid={"voxel": 0.002}, duration=1e-4, sample_period=1e-4, frames={"worlds": [0]}
    )
    assert float(sandlot.repose_angle(cpu.run(job).path, "bed", "x")[0]) == pytest.approx(25, abs=1.5)


def test_a_plate_sinks_from_the_surface_of_the_bed_named(cpu):
    job = pressed_block({"position": [0, 0, 0.025]})
    job = changed(job, {"fills.top": job["fills"]["bed"] | {"position": [0, 0, 0.015]}})
    with pytest.warns(UserWarning, match="shifted to the surface of 'top'"):
        found = sandlot.pressure_sinkage(cpu.run(job).path, "blade", 0.02**2, "top")
    named = sandlot.pressure_sinkage(
        cpu.run(changed(job, {"bodies.blade.bed": "top"})).path, "blade", 0.02**2, "top"
    )
    xr.testing.assert_allclose(found, named, atol=1e-7)


@pytest.mark.parametrize("n", [-0.5, 6])
def test_an_exponent_out_of_bounds_is_no_fit(n):
    with pytest.warns(UserWarning, match="follows no p = k z"):
        assert sandlot.bekker(plate_curves([0.02], n, 1e3, 1e6)).to_array().isnull().all()


def test_slopes_of_both_signs_have_one_onset(cpu):
    box = {"shape": "box", "size": [0.1, 0.1, 0.02], "position": [0, 0, 0.01], "mass": 1, "friction": 0.3}
    sweep = {"product": {"slope": [-25, -20, -15, 10, 15, 20, 25]}}
    job = {"duration": 0.2, "bodies": {"ground": {"shape": "plane"}, "box": box}, "sweep": sweep}
    onsets = sandlot.onset_angle(sandlot.sliding(cpu.run(job).path, "box", "ground"))
    assert onsets.to_numpy() == pytest.approx(np.array([[15, 20, 16.7, 16.7]]), abs=0.1)


def test_a_plain_array_has_a_value_for_each_world(cpu):
    path = cpu.run(changed(pressed_block(), sample_period=0.02, sweep={"copies": 2})).path
    pressure = sandlot.pressure_sinkage(path, "blade", np.array([1.0, 2.0]))["pressure"].values
    assert pressure.shape == (2, 2) and pressure[0] == pytest.approx(2 * pressure[1])
    with pytest.raises(sandlot.InputError, match="one for each of the 2 worlds"):
        sandlot.pressure_sinkage(path, "blade", np.ones(3))


def test_an_argument_of_the_wrong_kind_is_named(swept, tmp_path):
    tree, table = sandlot.open(swept.path), tmp_path / "table.csv"
    with pytest.raises(sandlot.InputError, match="takes a table, such as summary"):
        sandlot.export_csv(swept.path, table)
    for _ in range(2):  # only a file that exists is compared with the inputs
        assert sandlot.export_csv(sandlot.summary(tree), table, swept.path) == table
    with pytest.raises(sandlot.InputError, match=r"sel\(world=\[1\]\)"):
        sandlot.outputs(tree.sel(world=1))
    assert sandlot.force(tree.sel(world=1), "blade").dims == ("time", "xyz")
    with pytest.raises(sandlot.InputError, match="choose a component"):
        sandlot.plot.history(sandlot.slide(tree, "bed"), x=sandlot.force(tree, "blade"))


def test_a_ramp_that_is_tilted_inside_its_parts_is_doubted(cpu):
    tilted = {"shape": "box", "size": [0.1, 0.1, 0.02], "rotation": [0, 30, 0]}
    ramp = {"shape": "parts", "parts": [tilted | {"size": [1, 1, 0.02]}]}
    box = tilted | {"position": [0.01, 0, 0.02 * 0.75**0.5], "mass": 1, "friction": 0.3}
    path = cpu.run({"duration": 0.2, "bodies": {"ramp": ramp, "box": box}}).path
    with pytest.warns(UserWarning, match="moves along its support's own z"):
        sandlot.sliding(path, "box", "ramp")
