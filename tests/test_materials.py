"""Each material against its own equations, and how a fill starts."""

import math

import numpy as np
import pytest
from harness import GRAVITY, SMALL, changed

SIDE, HEIGHT = 0.005, 0.04
VOLUME = SIDE**2 * HEIGHT
ELASTIC = {"density": 1600, "youngs_modulus": 1e6, "poisson_ratio": 0.3}


def pressed(material, speed, duration, confined=False):
    """A weightless column between smooth plates."""
    smooth = {"shape": "plane", "friction": 0}
    bodies = {
        "ground": smooth,
        "plate": smooth
        | {"position": [0, 0, HEIGHT], "rotation": [180, 0, 0], "drive": [{"velocity": [0, 0, -speed]}]},
    }
    if confined:
        bodies["ground"] = {"shape": "open_box", "size": [SIDE, SIDE, HEIGHT], "wall": 0.02, "friction": 0}
    changes = {
        "materials.sand": material,
        "fills.bed.size": [SIDE, SIDE, HEIGHT],
        "fills.bed.position.2": HEIGHT / 2,
        "grid.voxel": 0.0025,
    }
    return changed(SMALL, changes, gravity=0, bodies=bodies, duration=duration, sample_period=duration / 20)


def axial_stress(results):
    """Over the last sample, on the area that the column has by then."""
    height = results["bodies/plate/position"][0, -2:, 2].mean()
    return results["contacts/plate/bed/force"][0, -1, 2] * height / results["fills/bed/volume"][0, -2:].mean()


@pytest.mark.parametrize("viscosity, index", [(0, 1), (500, 1), (1000, 0.34), (200, 1.5)])
def test_paste_flows_as_herschel_and_bulkley_say(sandlot, viscosity, index):
    paste = ELASTIC | {"model": "paste", "yield_stress": 400, "viscosity": viscosity, "flow_index": index}
    results = sandlot.run(pressed(paste, 0.04, 0.04))
    rate = math.sqrt(3) * 0.04 / (HEIGHT - 0.0016)
    assert axial_stress(results) == pytest.approx(math.sqrt(3) * (400 + viscosity * rate**index), rel=0.05)


@pytest.mark.parametrize("surface", ["matsuoka_nakai", "mohr_coulomb"])
@pytest.mark.parametrize("angle", [0, 30])
def test_cohesion_gives_the_unconfined_strength(sandlot, angle, surface):
    soil = ELASTIC | {
        "model": "granular",
        "friction_angle": angle,
        "cohesion": 1000,
        "yield_surface": surface,
    }
    strength = 2000 * math.tan(math.radians(45 + angle / 2))
    results = sandlot.run(pressed(soil, 0.02, 0.04))
    heights, volumes = results["bodies/plate/position"][0, :, 2], results["fills/bed/volume"][0]
    peak = (results["contacts/plate/bed/force"][0, :, 2] * heights / volumes).max()
    assert peak == pytest.approx(strength, rel=0.04)


@pytest.mark.parametrize("diameter", [0.001, 0.05, 0.2])
def test_friction_rises_with_the_inertial_number(sandlot, diameter):
    """Huge grains give a large inertial number at a speed that leaves the column in balance."""
    soil = ELASTIC | {"model": "granular", "friction_angle": 30, "cohesion": 1000, "grain_diameter": diameter}
    soil["yield_surface"] = "mohr_coulomb"
    stress = axial_stress(sandlot.run(pressed(soil, 0.04, 0.04)))
    number = math.sqrt(3) * 0.04 / (HEIGHT - 0.0016) * diameter * math.sqrt(2650 / (stress / 3))
    sine = 0.5 + 0.26 * number / (number + 0.279)
    assert stress == pytest.approx(2000 * math.cos(math.radians(30)) / (1 - sine), rel=0.04)


@pytest.mark.parametrize(
    "keys, cause",
    [
        ({"inertial_number": 0.3}, "inertial_number: it needs a 'grain_diameter'"),
        ({"grain_diameter": 0.001, "friction_angle": 50}, "the friction_angle, 50 degrees, to 1 or more"),
    ],
)
def test_a_rise_of_friction_that_cannot_act_is_refused(cpu, keys, cause):
    assert cause in cpu.refusal(changed(SMALL, {"materials.sand": {"preset": "loam"} | keys}))


def test_damping_adds_the_stress_of_a_kelvin_voigt_solid(sandlot):
    solid = ELASTIC | {"model": "elastic", "youngs_modulus": 1e4}
    job = changed(pressed(solid, 0.001, 0.1), sweep={"product": {"materials.sand.damping": [0.02, 0.04]}})
    results = sandlot.run(job)
    results.assert_clean()
    less, more = results["contacts/plate/bed/force"][:, -1, 2] / SIDE**2
    assert more - less == pytest.approx(1e4 * 0.02 * 0.001 / HEIGHT, rel=0.05)


@pytest.mark.parametrize("damping, cause", [(0, "lower the modulus"), (1, "lower the damping")])
def test_too_many_steps_are_put_down_to_the_modulus_or_the_damping(cpu, damping, cause):
    solid = ELASTIC | {"model": "elastic", "youngs_modulus": 1e13, "damping": damping}
    assert cause in cpu.refusal(changed(SMALL, {"materials.sand": solid}, duration=10))


def test_dilatancy_swells_the_soil_up_to_its_limit(sandlot):
    soil = {"preset": "loam", "dilatancy_angle": 15}
    job = changed(
        pressed(soil, 0.02, 0.1), sweep={"product": {"materials.sand.dilatancy_limit": [0.15, 0.01]}}
    )
    swelling = np.log(sandlot.run(job)["fills/bed/volume"][:, [10, 20]] / VOLUME)
    sine = math.sin(math.radians(15))
    assert np.diff(swelling[0]) == pytest.approx(2 * sine / (1 - sine) * math.log(0.975 / 0.95), rel=0.1)
    assert swelling[1, 1] == pytest.approx(0.01, abs=0.003)


def test_the_cap_compacts_the_soil_for_good(sandlot):
    soil = {"preset": "sand_silica_dry", "cap_pressure": 1000, "hardening": 10}
    job = changed(pressed(soil, 0.02, 0.1, confined=True), frames={"period": 0.05}, duration=0.2)
    job["bodies"]["plate"]["drive"] = [{"until": 0.1, "velocity": [0, 0, -0.02]}, {"velocity": [0, 0, 0.02]}]
    results = sandlot.run(job)
    loss = -math.log(results["fills/bed/volume"][0, -1] / VOLUME)
    assert loss == pytest.approx(0.05, abs=0.007)
    assert results["frames/fills/bed/pressure"][0, 2].mean() == pytest.approx(
        1000 * math.exp(10 * loss), rel=0.02
    )


def test_every_preset_lies_in_one_tray(sandlot):
    presets = ["sand_silica_dry", "loam", "lunar_simulant", "dough", "mud"]
    fills = {
        name: {"material": name, "shape": "box", "size": [0.01] * 3, "position": [0.01 * i - 0.02, 0, 0.005]}
        for i, name in enumerate(presets)
    }
    tray = {"shape": "open_box", "size": [0.05, 0.01, 0.02], "wall": 0.002}
    results = sandlot.run(
        changed(
            SMALL,
            materials={name: {"preset": name} for name in presets},
            fills=fills,
            bodies={"tray": tray},
            duration=0.2,
        )
    )
    results.assert_clean()
    carried = sum(results[f"contacts/tray/{name}/force"][0, -1, 2] for name in presets)
    assert -carried == pytest.approx((1600 + 1500 + 1760 + 1200 + 1600) * 1e-6 * GRAVITY, rel=0.01)


def test_a_settled_bed_starts_under_its_own_weight(sandlot):
    bodies = {
        "tray": {"shape": "open_box", "size": [0.04, 0.025, 0.02], "wall": 0.002, "friction": 0},
        "ball": {
            "shape": "sphere",
            "radius": 0.005,
            "position": [0, 0, 0.05],
            "mass": 1,
            "velocity": [0.1, 0, 0],
        },
    }
    job = changed(
        SMALL,
        {"materials.sand.youngs_modulus": 1e4},
        bodies=bodies,
        settle=0.3,
        duration=0.005,
        sample_period=0.001,
    )
    results = sandlot.run(job)
    assert list(results["contacts/tray/bed/force"][0, :, 2]) == pytest.approx(
        [0] + [-0.016 * GRAVITY] * 5, rel=0.005
    )
    assert results["bodies/ball/position"][0, 0] == pytest.approx([0, 0, 0.05])
    assert results["bodies/ball/velocity"][0, 0] == pytest.approx([0.1, 0, 0])
    top = results["fills/bed/upper"][0, 0, 2] + 0.00125
    assert top < 0.01 - 3e-5
    assert results["bodies/ball/sinkage"][0, 0] == pytest.approx(top - 0.045, abs=5e-6)


@pytest.mark.parametrize("depth", [0.08, 0.16])
def test_a_settled_column_hangs_on_its_walls_as_janssen_says(sandlot, depth):
    """Between two walls. A sudden weight would overshoot, and the rebound would take the load off them."""
    width, friction, poisson = 0.03, 0.4, 0.35
    wall = {"shape": "plane", "friction": friction}
    bodies = {
        "ground": {"shape": "plane", "friction": 0},
        "left": wall | {"position": [-width / 2, 0, 0], "rotation": [0, 90, 0]},
        "right": wall | {"position": [width / 2, 0, 0], "rotation": [0, -90, 0]},
    }
    changes = {
        "grid.periodic": ["y"],
        "fills.bed.size": [width, 0.01, depth],
        "fills.bed.position.2": depth / 2,
    }
    changes |= {"materials.sand.poisson_ratio": poisson, "materials.sand.youngs_modulus": 5e5}
    results = sandlot.run(changed(SMALL, changes, bodies=bodies, settle=0.3, duration=0.02))
    depths = depth * 2 * friction * poisson / (1 - poisson) / width
    share = -results["contacts/ground/bed/force"][0, -1, 2] / (GRAVITY * results["fills/bed/mass"][0, 0])
    assert share == pytest.approx((1 - math.exp(-depths)) / depths, rel=0.08)


def test_jitter_follows_the_seed_and_keeps_grains_out_of_bodies(cpu):
    cases = [{}, {"fills.bed.jitter": 1}, {"fills.bed.jitter": 1, "seed": 1}, {"fills.bed.jitter": 1}]
    results = cpu.run(changed(SMALL, frames={"worlds": "all"}, sweep={"cases": cases}, duration=0.01))
    results.assert_clean()
    start = results["frames/fills/bed/position"][:, 0] + results["worlds/origin"][:, None]
    assert results.world(1) == results.world(3) != results.world(2)
    moves = start[1] - start[0]
    assert np.abs(moves).max() == pytest.approx(0.00125, rel=0.01)
    assert moves[:, 1].std() == pytest.approx(0.0025 / math.sqrt(12), rel=0.1)
    assert start[1, :, 2].min() > 0.00125 - 1e-7
