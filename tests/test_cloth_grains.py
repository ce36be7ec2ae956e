"""Laws G1 to G3: cloth holds grains, rubs on them and shares their momentum."""

import numpy as np
import pytest
from harness import GRAVITY, JOBS, SUNK, VOXEL, block_value, changed, example
from test_resume import assert_resumes

SAND = {"grid": {"voxel": VOXEL}, "materials": {"sand": {"preset": "sand_silica_dry", "youngs_modulus": 2e5}}}
SOFT = {"materials.sand.youngs_modulus": 2e5}
EVERYWHERE = {"min": [-1, -1, -1], "max": [1, 1, 1]}


def block(size, position, **more):
    return {"material": "sand", "shape": "box", "size": size, "position": position} | more


def weight(results, *owners):
    return GRAVITY * sum(results[f"{owner}/mass"][0, -1] for owner in owners)


HAMMOCK = example(
    "hammock",
    SOFT | {"cloths.sheet.vertices": [7, 7], "cloths.sheet.spacing": 0.025, "fills.sand.pour.until": 0.1},
    duration=0.7,
)
BAG = example(
    "sandbag",
    SOFT | {"cloths.bag.file": str(JOBS / "sandbag.obj"), "fills.sand.pour.until": 0.1},
)
BLOB = SAND | {
    "duration": 0.04,
    "sample_period": 0.004,
    "gravity": 0,
    "fills": {"blob": block([0.015] * 3, [0.003, 0.002, 0.012], velocity=[0.2, 0, -1])},
    "cloths": {"sheet": {"preset": "cotton", "vertices": [7, 7], "spacing": 0.012, "areal_density": 1}},
}
SLIDE = SAND | {
    "duration": 0.1,
    "sample_period": 0.02,
    "settle": 0.04,
    "slope": 15,
    "fills": {"bed": block([0.06, 0.03, 0.005], [0.005, 0, 0.0025])},
    "cloths": {
        "sheet": {"preset": "denim", "vertices": [4, 3], "spacing": 0.0085, "position": [0, 0, 0.006]}
        | {"friction": 0.1, "pins": [EVERYWHERE | {"until": 0}]}
    },
    "bodies": {
        "tray": {
            "shape": "open_box",
            "size": [0.06, 0.03, 0.02],
            "wall": 0.015,
            "position": [0.005, 0, 0],
            "friction": 1,
        }
    },
}


def test_g1_the_pins_of_a_hammock_carry_it_and_its_sand(sandlot):
    results = sandlot.run(HAMMOCK)
    results.assert_clean()
    sand = weight(results, "fills/sand")
    assert -results["contacts/sheet/sand/force"][0, -1, 2] == pytest.approx(sand, rel=0.01)
    assert -results["contacts/frame/sheet/force"][0, -1, 2] == pytest.approx(
        sand + weight(results, "cloths/sheet"), rel=0.01
    )
    assert results["fills/sand/lower"][0, -1, 2] > results["cloths/sheet/lower"][0, -1, 2]
    assert not results["contacts/frame/sand/load"].any()


def test_a_free_ball_rests_on_a_hammock_among_its_sand(sandlot):
    ball = {"shape": "sphere", "radius": 0.012, "position": [0.024, 0, 0.0131], "mass": 0.02}
    results = sandlot.run(changed(HAMMOCK, {"bodies.ball": ball, "cloths.sheet.damping": 0.04}, duration=0.5))
    results.assert_clean()
    total = weight(results, "fills/sand", "cloths/sheet") + 0.02 * GRAVITY
    assert -results["contacts/frame/sheet/force"][0, -1, 2] == pytest.approx(total, rel=0.01)
    assert results["contacts/ball/sand/load"][0, -1] > 0
    assert results["contacts/ball/sheet/load"][0, -1] > 0


def test_g1_a_bag_lifts_its_sand(sandlot):
    results = sandlot.run(BAG)
    results.assert_clean()
    assert -results["contacts/hook/bag/force"][0, -1, 2] == pytest.approx(
        weight(results, "cloths/bag", "fills/sand"), rel=0.01
    )
    assert results["fills/sand/lower"][0, -1, 2] > results["cloths/bag/lower"][0, -1, 2] > 0.015


@pytest.mark.parametrize("friction", [0.2, 0.4])
def test_g2_a_buried_sheet_rubs_on_both_faces(sandlot, friction):
    results = sandlot.run(
        example("pull_out", SOFT | {"cloths.textile.friction": friction}, duration=0.06, frames=None)
    )
    results.assert_clean()
    buried = 0.068 - 0.02 * 0.05  # of the bed's length of 0.08, under two thirds of its depth
    overburden = weight(results, "fills/bed") * 2 / 3 * buried / 0.08
    assert -results["contacts/clamp/textile/force"][0, -1, 0] == pytest.approx(
        2 * friction * overburden, rel=0.1
    )


def test_g2_a_sheet_slides_the_block_value_on_a_bed(sandlot):
    results = sandlot.run(SLIDE)
    results.assert_clean()
    assert results["cloths/sheet/slide"][0, -1] == pytest.approx(block_value(15, 0.1, 0.1), rel=0.02)


def test_a_sheet_sticks_on_a_bed_below_the_friction_angle(sandlot):
    results = sandlot.run(changed(SLIDE, {"cloths.sheet.friction": 0.4}))
    results.assert_clean()
    assert results["cloths/sheet/slide"][0, -1] < 1e-4  # the bed's surface gives this much


def test_g3_a_blob_shares_its_momentum_with_a_sheet_of_any_weight(sandlot):
    results = sandlot.run(changed(BLOB, sweep={"product": {"cloths.sheet.areal_density": [0.01, 1, 10]}}))
    results.assert_clean()
    total = results["fills/blob/momentum"] + results["cloths/sheet/momentum"]
    assert np.abs(total - total[:, :1]).max() < 1e-3 * np.linalg.norm(total[0, 0])
    assert (results["cloths/sheet/momentum"][:, -1, 2] < 0).all()
    assert results["cloths/sheet/momentum"][2, -1, 2] < 0.5 * total[2, 0, 2]


def test_g3_holds_for_grains_that_touch_the_cloth_from_the_start(sandlot):
    changes = {"fills.blob.position.2": 0.0085, "fills.blob.velocity": [0, 0, -1]}
    results = sandlot.run(changed(BLOB, changes, duration=0.004, sample_period=0.001))
    total = (results["fills/blob/momentum"] + results["cloths/sheet/momentum"])[0, :, 2]
    assert total == pytest.approx(total[0], rel=1e-3)


@pytest.mark.parametrize("spacing", [0.004, 0.008])
def test_sand_that_lands_on_light_cloth_gains_no_energy(sandlot, spacing):
    sheet = {"preset": "silk", "vertices": [round(0.04 / spacing) + 1] * 2, "spacing": spacing}
    cloths = {
        f"layer{n}": sheet | {"position": [0, 0, 0.006 + 0.003 * n], "rotation": [0, 0, 20 * n]}
        for n in range(2)
    }
    changes = {
        "fills.blob.position.2": 0.018,
        "fills.blob.velocity": [0, 0, -1],
        "materials.sand.youngs_modulus": 1e6,
    }
    job = changed(BLOB, changes, cloths=cloths, bodies={"ground": {"shape": "plane"}}, gravity=GRAVITY)
    results = sandlot.run(changed(job, duration=0.04, sample_period=0.001))
    results.assert_clean()
    owners = ["fills/blob", *(f"cloths/{name}" for name in cloths)]
    energy = sum(
        results[f"{owner}/kinetic_energy"][0] + weight(results, owner) * results[f"{owner}/centroid"][0, :, 2]
        for owner in owners
    )
    assert energy.max() < 1.005 * energy[0]
    assert energy[-1] < 0.4 * energy[0]


def test_a_body_behind_a_thin_cloth_gets_its_load_through_the_cloth(sandlot):
    liner = {"preset": "silk", "vertices": [7, 7], "spacing": 0.012, "radius": 1e-6, "position": [0, 0, 1e-6]}
    job = changed(
        SLIDE,
        {"fills.bed": block([0.04, 0.02, 0.06], [0, 0, 0.030002]), "materials.sand.cohesion": 1000},
        cloths={"liner": liner | {"friction": 0.05, "pins": [EVERYWHERE]}},
        bodies={"ground": {"shape": "plane", "friction": 1}},
        settle=None,
        duration=0.04,
    )
    results = sandlot.run(job)
    results.assert_clean()
    assert results["fills/bed/slide"][0, -1] == pytest.approx(block_value(15, 0.05, 0.04), rel=0.03)
    assert results["contacts/ground/bed/load"][0, -1] < 0.01 * weight(results, "fills/bed")


@pytest.mark.parametrize("layers", [1, 2])
def test_no_load_passes_a_pinned_cloth_through_the_grid(sandlot, layers):
    """A blob hits thin cloth, with a blob at rest just behind it. The sweep moves the cloth between nodes."""
    sheet = BLOB["cloths"]["sheet"] | {"radius": 0.0004, "pins": [EVERYWHERE]}
    cloths = {f"layer{n}": sheet | {"position": [0, 0, -0.001 * n]} for n in range(layers)}
    fills = BLOB["fills"] | {"behind": block([0.015] * 3, [0, 0, -0.0075 - 0.001 * layers])}
    corners = [[-0.1, -0.1, -0.1 - 0.0005 - 0.00125 * n] for n in range(4)]
    job = changed(BLOB, cloths=cloths, fills=fills, duration=0.012, sweep={"product": {"grid.min": corners}})
    results = sandlot.run(job)
    results.assert_clean()
    momentum = np.abs(results["fills/blob/momentum"][:, :, 2])
    assert (momentum[:, -1] < 0.5 * momentum[:, 0]).all()
    assert np.abs(results["fills/behind/momentum"]).max() < 1e-4 * momentum.max()


@pytest.mark.parametrize("jitter", [0, 1])
def test_a_fill_gives_way_to_a_cloth(sandlot, jitter):
    tilted = {
        "fills.blob.jitter": jitter,
        "cloths.sheet.rotation": [20, 30, 0],
        "cloths.sheet.position": [0, 0, 0.012],
        "fills.blob.velocity": None,
    }
    results = sandlot.run(changed(BLOB, tilted))
    results.assert_clean()
    assert results["fills/blob/kinetic_energy"].max() < 1e-9


def test_grains_that_enter_in_a_cloth_fail_their_world(sandlot):
    """The cloth takes that step again, and they must not enter twice."""
    changes = {"fills.blob.from": 0.008, "fills.blob.velocity": None, "fills.blob.position.2": 0}
    results = sandlot.run(changed(BLOB, changes), codes=(1,))
    assert results["worlds/status"][0] == SUNK
    assert results["fills/blob/count"].max() <= results["worlds/grains"][0]
    assert "enter where it is" in sandlot.call("check", results.path).stdout


def test_grains_that_are_forced_through_a_cloth_fail_their_world(sandlot):
    ram = {
        "shape": "box",
        "size": [0.05, 0.05, 0.02],
        "position": [0, 0, 0.03],
        "drive": [{"velocity": [0, 0, -1]}],
    }
    changes = {
        "cloths.sheet.pins": [EVERYWHERE],
        "fills.blob.velocity": None,
        "bodies.ram": ram,
        "checks.depth": 1,
    }
    results = sandlot.run(changed(BLOB, changes, duration=0.02, sample_period=0.002), codes=(1,))
    assert results["worlds/status"][0] == SUNK
    assert "through the cloth 'sheet'" in sandlot.call("check", results.path).stdout
    assert results["contacts/sheet/blob/crossed"].max() > 0


# A heavy blob strikes the end of a light strip, which whips round faster than the step allows.
WHIPPED = changed(
    BLOB,
    {
        "cloths.sheet.areal_density": 0.01,
        "fills.blob.position": [0.03, 0, 0.012],
        "fills.blob.velocity": [0, 0, -1.5],
    }
    | {"cloths.sheet.vertices": [13, 3], "cloths.sheet.pins": [{"min": [-1, -1, -1], "max": [-0.07, 1, 1]}]},
    duration=0.2,
)


def test_i1_i2_the_same_bits_through_changes_of_step(cpu):
    alone = cpu.run(WHIPPED)
    alone.assert_clean()
    assert alone["worlds/steps"][0] > 1.05 * WHIPPED["duration"] / alone["worlds/step"][0]
    assert cpu.run(WHIPPED, threads=2).world(0) == alone.world(0)
    assert_resumes(cpu, WHIPPED)
