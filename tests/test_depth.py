"""A material's expressions may use `depth`: the metres under its fill's surface at the start."""

import h5py
import numpy as np
import pytest
from harness import GRAVITY, RUBBER, SMALL, VOXEL, changed

HEIGHT, AREA = 0.04, 0.01**2
COLUMN = changed(
    SMALL,
    {"grid.periodic": ["x", "y"], "fills.bed.size": [0.01, 0.01, HEIGHT], "fills.bed.position.2": HEIGHT / 2},
    materials={"sand": RUBBER | {"youngs_modulus": 2e5, "poisson_ratio": 0}},
    bodies={"ground": {"shape": "plane"}},
    settle=0.3,
    frames={"period": 0.04},
)


def test_a_density_that_grows_with_depth_gives_its_mass_its_centroid_and_its_weight(sandlot):
    lower = {"shape": "box", "size": [1, 1, HEIGHT]}
    job = changed(COLUMN, {"materials.sand.density": "=1000 + 25000 * depth", "regions.lower": lower})
    results = sandlot.run(job)
    results.assert_clean()
    assert results["fills/bed/mass"][0] == pytest.approx(1500 * AREA * HEIGHT, rel=1e-6)
    assert results["regions/lower/bed/mass"][0] == pytest.approx(1750 * AREA * HEIGHT / 2, rel=1e-6)
    assert results["fills/bed/centroid"][0, 0, 2] == pytest.approx(HEIGHT * 4 / 9, rel=0.005)
    assert -results["contacts/ground/bed/force"][0, -1, 2] == pytest.approx(
        1500 * AREA * HEIGHT * GRAVITY, rel=0.002
    )


def test_a_modulus_that_grows_with_depth_settles_as_gibsons_soil_does(sandlot):
    results = sandlot.run(
        changed(COLUMN, {"materials.sand.youngs_modulus": "=5e4 + 5e6 * depth"}, settle=0.6)
    )
    results.assert_clean()
    settlement = 1000 * GRAVITY / 5e6 * (HEIGHT - 0.01 * np.log(5))
    assert HEIGHT - VOXEL / 4 - results["fills/bed/upper"][0, -1, 2] == pytest.approx(settlement, rel=0.04)


def test_a_layer_fails_only_where_its_strength_has_not_kept_up_with_its_weight(sandlot):
    """On a slope of 30 degrees, the shear stress is 4905 Pa for each metre of depth."""
    clay = {"model": "paste", "yield_stress": "=20 + gain * depth", "poisson_ratio": 0.3}
    job = changed(
        COLUMN, {"bodies.ground.friction": 5, "vars.gain": 0}, slope=30, duration=0.2, settle=0.1, frames=None
    )
    job["materials"]["sand"] |= clay
    results = sandlot.run(changed(job, sweep={"product": {"vars.gain": [3500, 5200]}}))
    weak, strong = results["fills/bed/slide"][:, -1]
    assert weak > 0.005 and strong < 5e-5


def test_depth_follows_the_surface_over_each_grain_and_ignores_a_buried_body(cpu):
    steps = [
        {"shape": "box", "size": [0.02, 0.01, h], "position": [x, 0, h / 2]}
        for x, h in [(0, 0.02), (0.02, 0.04)]
    ]
    bed = {"material": "sand", "shape": "parts", "parts": steps}
    plug = {"shape": "box", "size": [0.02, 0.02, 0.02], "position": [0.02, 0, 0.04]}
    changes = {"materials.sand.density": "=1000 + 25000 * depth", "fills.bed": bed}
    results = cpu.run(changed(SMALL, changes, bodies={"plug": plug}, duration=1e-4, sample_period=1e-4))
    assert results["fills/bed/mass"][0, 0] == pytest.approx(
        0.02 * 0.01 * (1250 * 0.02 + 1625 * 0.03), rel=1e-6
    )


@pytest.mark.parametrize("in_parts", [False, True])
def test_depth_follows_a_height_map(cpu, in_parts):
    cpu.write(2 * (",".join(10 * ["0.01"] + 10 * ["0.05"]) + "\n"), "terraces.csv")
    shape = {"shape": "heightfield", "file": "terraces.csv", "size": [0.1, 0.02]}
    bed = {"material": "sand"} | ({"shape": "parts", "parts": [shape]} if in_parts else shape)
    regions = {
        name: {"shape": "box", "size": [0.02, 1, 1], "position": [x, 0, 0]}
        for name, x in [("low", -0.04), ("high", 0.04)]
    }
    changes = {"materials.sand.density": "=1000 + 20000 * depth", "fills.bed": bed}
    results = cpu.run(changed(SMALL, changes, bodies={}, regions=regions, duration=1e-4, sample_period=1e-4))
    densities = [
        results[f"regions/{name}/bed/mass"][0, 0] / results[f"regions/{name}/bed/volume"][0, 0]
        for name in regions
    ]
    assert densities == pytest.approx([1100, 1500], rel=1e-3)


def slumped(cpu):
    """A column that has fallen, and a job that starts from it."""
    column = {
        "fills.bed.size": [0.015, 0.015, HEIGHT],
        "fills.bed.position.2": HEIGHT / 2,
        "bodies.blade": None,
    }
    job = changed(SMALL, column | {"materials.sand.density": "=1000 + 25000 * depth"}, frames={"state": True})
    first = cpu.run(changed(job, duration=0.15, sample_period=0.05))
    assert first["fills/bed/upper"][0, -1, 2] < HEIGHT / 2
    return first, changed(
        job, {"fills.bed": {"saved": {"file": first.path.name}}}, duration=1e-4, sample_period=1e-4
    )


def test_each_saved_grain_keeps_its_depth_and_so_its_mass(cpu):
    first, job = slumped(cpu)
    start = first["frames/fills/bed/position"][0, 0, :, 2] + first["worlds/origin"][0, 2]
    assert first["frames/state/bed/starting_depth"][0] == pytest.approx(HEIGHT - start, abs=1e-6)
    second = cpu.run(job)
    third = cpu.run(changed(job, {"fills.bed.saved.file": second.path.name}))
    for results in (second, third, cpu.run(changed(job, {"fills.bed.material": "sand"}))):
        assert results["fills/bed/mass"][0, 0] == pytest.approx(1500 * 0.015**2 * HEIGHT, rel=1e-6)
        assert (results["frames/state/bed/starting_depth"] == first["frames/state/bed/starting_depth"]).all()


def test_saved_depths_share_strata_when_another_fill_needs_half_of_them(cpu):
    tall = {"fills.bed.size.2": 0.5, "fills.bed.position.2": 0.25, "frames": {"state": True}, "settle": None}
    job = changed(
        COLUMN, tall | {"materials.sand.density": "=1000 + 2000 * depth"}, duration=1e-4, sample_period=1e-4
    )
    first = cpu.run(job)
    lid = job["fills"]["bed"] | {"size": [0.01] * 3, "position": [0, 0, 0.505]}
    results = cpu.run(changed(job, fills={"bed": {"saved": {"file": first.path.name}}, "lid": lid}))
    before, after = (each["frames/state/bed/starting_depth"][0] for each in (first, results))
    assert (len(set(before)), len(set(after))) == (200, 126)
    assert after == pytest.approx(before, abs=0.251 * VOXEL)
    assert results["fills/bed/mass"][0, 0] == pytest.approx(1500 * AREA * 0.5, rel=1e-6)


def test_a_bed_saved_without_depths_takes_them_from_its_surface(cpu):
    first, job = slumped(cpu)
    with h5py.File(first.path, "r+") as file:
        del file["frames/state/bed/starting_depth"]
    depths = cpu.run(job)["frames/state/bed/starting_depth"]
    assert 0 < depths.min() < depths.max() < HEIGHT / 2


def test_a_saved_bed_keeps_its_strata_and_stays_at_rest(cpu):
    soil = {
        "materials.sand.youngs_modulus": "=5e4 + 5e6 * depth",
        "materials.sand.density": "=1000 + 25000 * depth",
    }
    first = cpu.run(changed(COLUMN, soil | {"frames.state": True, "fills.bed.bonded": True}, settle=0.6))
    saved = {"fills.bed": {"saved": {"file": first.path.name}}}
    results = cpu.run(changed(COLUMN, saved, settle=None))
    assert results["fills/bed/mass"][0, 0] == pytest.approx(first["fills/bed/mass"][0, 0], rel=1e-3)
    assert np.ptp(results["fills/bed/upper"][0, :, 2]) < 5e-6  # it settled by 60 µm


def test_a_var_named_depth_wins_and_reuse_sees_a_change_under_the_surface(cpu):
    job = changed(SMALL, {"materials.sand.density": "=1000 + 25000 * depth"}, duration=0.01)
    volume = 0.04 * 0.025 * 0.01
    assert cpu.run(changed(job, vars={"depth": 0.04}))["fills/bed/mass"][0, 0] == pytest.approx(2000 * volume)
    denser = changed(job, {"materials.sand.density": "=1000 + 50000 * depth"})
    assert cpu.run(denser, "--reuse", cpu.run(job).path)["fills/bed/mass"][0, 0] == pytest.approx(
        1250 * volume
    )


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"materials.sand.cohesion": "=10 - 2000 * depth"}, "at a depth of 0.00625 m in fill 'bed'"),
        ({"materials.sand.cohesion": "=depth", "fills.bed.from": 0.01}, "enters later"),
        ({"bodies.ground.friction": "=depth"}, "not among the vars"),
    ],
)
def test_a_depth_that_cannot_work_is_refused(cpu, changes, cause):
    message = cpu.refusal(changed(SMALL, changes))
    assert "job.yaml:" in message and cause in message
