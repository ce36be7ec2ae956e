"""Separate solids part freely, touch where their surfaces do, and slide or stick as Coulomb's law says."""

import numpy as np
import pytest
from harness import GRAVITY, RUBBER, SMALL, VOXEL, block_value, changed
from test_resume import assert_resumes

DAMPED = RUBBER | {"youngs_modulus": 2.5e5, "damping": 4e-4}
WEIGHTLESS = changed(SMALL, {"materials.rubber": RUBBER | {"youngs_modulus": 1e5}}, bodies=None, gravity=0)
ON_GROUND = changed(SMALL, {"materials.rubber": DAMPED}, bodies={"ground": {"shape": "plane", "friction": 2}})
BIN = {"ground": {"shape": "open_box", "size": [0.03, 0.03, 0.04], "wall": 0.015}}


def block(size, position, material="rubber", **more):
    return {"material": material, "shape": "box", "size": size, "position": position} | more


def shifted(job, *parts):
    """A world for each shift of the grid, in voxels."""
    return changed(job, sweep={"product": {"grid.min": [[-0.1 - VOXEL * part] * 3 for part in parts]}})


def gap(results, first, second, axis):
    """Between the surfaces, in voxels, by world and time."""
    return (results[f"fills/{second}/lower"] - results[f"fills/{first}/upper"])[..., axis] / VOXEL - 0.5


def total(results, quantity, fills):
    return sum(results[f"fills/{name}/{quantity}"] for name in fills)


def flying_apart(first, second):
    fills = {
        "a": block([0.02, 0.01, 0.01], [-0.01, 0, 0], velocity=[-0.2, 0, 0]) | first,
        "b": block([0.02, 0.01, 0.01], [0.01, 0, 0], velocity=[0.2, 0, 0]) | second,
    }
    return changed(WEIGHTLESS, {"materials.dough": {"preset": "dough"}}, fills=fills)


@pytest.mark.parametrize(
    "first, second",
    [({}, {}), ({}, {"material": "dough"}), ({"material": "dough"}, {"material": "dough", "friction": 0.3})],
)
def test_solids_that_touch_part_freely(sandlot, first, second):
    results = sandlot.run(shifted(flying_apart(first, second), 0, 0.3))
    assert gap(results, "a", "b", 0)[:, -1] * VOXEL == pytest.approx(0.4 * 0.04, rel=1e-4)


@pytest.mark.parametrize("bonded", ["a", "b", "ab"])
def test_bonded_layers_move_as_one_fill(sandlot, bonded):
    first, second = ({"bonded": name in bonded} for name in "ab")
    results = sandlot.run(flying_apart(first, second))
    assert np.abs(gap(results, "a", "b", 0)).max() < 0.05


def test_a_solid_parts_from_bonded_layers(sandlot):
    job = flying_apart({"bonded": True}, {"bonded": True})
    third = block([0.01] * 3, [0, 0.01, 0], velocity=[0, 0.1, 0])
    results = sandlot.run(changed(job, {"fills.c": third}))
    assert np.abs(gap(results, "a", "b", 0)).max() < 0.05
    assert results["fills/c/slide"][0, -1] == pytest.approx(0.1 * 0.04, rel=0.05)


def test_a_lone_bonded_fill_among_several_solids_is_refused(cpu):
    job = changed(flying_apart({}, {}), {"fills.c": block([0.01] * 3, [-0.01, 0.01, 0], bonded=True)})
    assert "fills.c.bonded: each other fill is a solid of its own; give those" in cpu.refusal(job)


def test_solids_touch_where_their_surfaces_do(sandlot):
    fills = {
        "a": block([0.015] * 3, [-0.0125, 0, 0], velocity=[0.2, 0, 0]),
        "b": block([0.015] * 3, [0.0075, 0, 0]),
    }
    job = changed(WEIGHTLESS, fills=fills, sample_period=0.0005)
    results = sandlot.run(shifted(job, 0, 0.2, 0.5, 0.9))
    gaps = gap(results, "a", "b", 0)
    assert np.abs(gaps.min(axis=1)).max() < 0.02
    closing = np.arange(gaps.shape[1]) * 0.0005 < 0.0245
    assert not results["fills/b/momentum"][:, closing].any()
    assert (gaps[:, -1] > 0.1).all()


def on_a_slope(slope, friction, turn=0, height=0.005):
    """A block on a block. With `turn`, the blocks are turned in the grid and not gravity."""
    cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))

    def placed(size, x, z):
        return block(size, [float(cos * x + sin * z), 0, float(cos * z - sin * x)], rotation=[0, turn, 0])

    fills = {
        "a": placed([0.035, 0.02, height], 0.005, 0.5 * height),
        "b": placed([height + 0.01, 0.015, height], 0, 1.5 * height),
    }
    changes = {"fills.b.friction": friction, "bodies.ground.rotation": [0, turn, 0]}
    return changed(changed(ON_GROUND, fills=fills, slope=slope - turn, duration=0.07), changes)


@pytest.mark.parametrize("turn", [0, 25])
@pytest.mark.parametrize("slope, friction", [(10, 0), (35, 0.2), (45, 0.6)])
def test_a_block_slides_on_a_block_by_the_block_value(sandlot, slope, friction, turn):
    results = sandlot.run(shifted(on_a_slope(slope, friction, turn), 0, 0.5))
    results.assert_clean()
    moved = np.linalg.norm(results["fills/b/centroid"][:, -1] - results["fills/b/centroid"][:, 0], axis=1)
    assert moved == pytest.approx(block_value(slope, friction, 0.07), rel=0.015)


@pytest.mark.parametrize("turn", [0, 25])
@pytest.mark.parametrize("slope, rubber", [(24, DAMPED), (20, RUBBER)], ids=["damped", "undamped"])
def test_a_block_rests_on_a_block_under_the_friction_angle(sandlot, slope, rubber, turn):
    job = changed(on_a_slope(slope, 0.5, turn, height=0.01), {"materials.rubber": rubber})
    places = sandlot.run(shifted(job, 0, 0.5))["fills/b/centroid"]
    assert np.abs(places[:, -1] - places[:, 0]).max() < 0.05e-3
    assert np.abs(places[:, -1] - places[:, 4]).max() < 0.002e-3


def test_corners_that_slide_on_a_slab_do_not_sink_into_it(sandlot):
    foot = {"shape": "box", "size": [0.03, 0.01, 0.03], "rotation": [0, 45, 0]}
    feet = {"shape": "parts", "parts": [foot | {"position": [x, 0, 0]} for x in (-0.018, 0.018)]}
    fills = {
        "a": block([0.12, 0.01, 0.015], [0, 0, 0.0075], friction=0),
        "b": feet | {"material": "rubber", "position": [0.001, 0, 0.0363], "velocity": [0.2, 0, 0]},
    }
    grid = {"voxel": VOXEL, "periodic": ["x", "y"], "min": [-0.06, -0.005, -0.02], "max": [0.06, 0.005, 0.1]}
    results = sandlot.run(changed(ON_GROUND, fills=fills, grid=grid, duration=0.8, sample_period=0.2))
    heights = results["fills/b/centroid"][0, :, 2]
    assert heights[-1] == pytest.approx(heights[1], abs=0.02 * VOXEL)
    assert results["fills/b/momentum"][0, -1, 0] / results["fills/b/mass"][0, -1] == pytest.approx(
        0.2, rel=0.02
    )


def test_two_sands_that_mix_keep_their_room(sandlot):
    side = 0.05
    walls = [
        {
            "shape": "box",
            "size": [side + 0.03, 0.01, 0.015],
            "position": [x, 0, z],
            "rotation": [0, 90 * (x != 0), 0],
        }
        for far in (-side / 2 - 0.0075, side / 2 + 0.0075)
        for x, z in ((far, 0), (0, far))
    ]
    drum = {"shape": "parts", "parts": walls, "drive": [{"spin": [0, 360, 0], "until": 2}]}
    fills = {
        "a": block([side, 0.01, 0.0125], [0, 0, -0.01875], "sand"),
        "b": block([side, 0.01, 0.0125], [0, 0, -0.00625], "sand", friction=0.5),
    }
    changes = {"materials.sand.youngs_modulus": 5e4, "grid.periodic": ["y"], "bodies": {"drum": drum}}
    results = sandlot.run(changed(SMALL, changes, fills=fills, duration=2.3, sample_period=0.1))
    results.assert_clean()
    level = results["fills/a/centroid"][0, -1, 2] + results["fills/b/centroid"][0, -1, 2] + side
    assert level == pytest.approx(side / 2, rel=0.1)  # twice their mean height; a slope raises it


def test_the_lesser_of_two_frictions_counts(sandlot):
    results = sandlot.run(changed(on_a_slope(35, 0.9), {"fills.a.friction": 0.2}))
    assert results["fills/b/slide"][0, -1] == pytest.approx(block_value(35, 0.2, 0.07), rel=0.015)


@pytest.mark.parametrize("height", [0.01, 0.0025], ids=["blocks", "three_at_a_node"])
def test_a_stack_carries_its_weight(sandlot, height):
    fills = {name: block([0.015, 0.015, height], [0, 0, (i + 0.5) * height]) for i, name in enumerate("abc")}
    results = sandlot.run(shifted(changed(ON_GROUND, fills=fills, duration=0.1), 0, 0.3))
    results.assert_clean()
    weight = total(results, "mass", fills)[:, -1] * GRAVITY
    assert -results["contacts/ground/a/force"][:, -1, 2] == pytest.approx(weight, rel=0.01)
    assert np.abs([gap(results, "a", "b", 2), gap(results, "b", "c", 2)]).max() < 0.01


def test_a_block_rests_on_the_surface_of_sand(sandlot):
    fills = {"bed": block([0.03, 0.03, 0.01], [0, 0, 0.005], "sand"), "b": block([0.015] * 3, [0, 0, 0.0185])}
    results = sandlot.run(shifted(changed(ON_GROUND, fills=fills, bodies=BIN, duration=0.1), 0, 0.5))
    results.assert_clean()
    weight = total(results, "mass", fills)[:, -1] * GRAVITY
    assert -results["contacts/ground/bed/force"][:, -1, 2] == pytest.approx(weight, rel=0.01)
    assert results["fills/b/lower"][:, -1, 2] - VOXEL / 4 == pytest.approx(0.01, abs=0.03 * VOXEL)


def test_a_buried_block_stays_where_it_is(sandlot):
    fills = {
        "b": block([0.01] * 3, [0, 0, 0.0125], rotation=[10, 20, 30]),
        "bed": block([0.03, 0.03, 0.025], [0, 0, 0.0125], "sand"),
    }
    results = sandlot.run(changed(ON_GROUND, fills=fills, bodies=BIN, duration=0.08))
    results.assert_clean()
    assert np.abs(results["fills/b/centroid"][0] - [0, 0, 0.0125]).max() < 0.05 * VOXEL


def test_thrown_sand_pushes_a_block_and_stays_out_of_it(sandlot):
    fills = {
        "clod": block([0.01] * 3, [-0.0125, 0, 0], "sand", velocity=[0.5, 0, 0], jitter=1),
        "b": block([0.01, 0.03, 0.03], [0, 0, 0]),
    }
    results = sandlot.run(
        shifted(changed(WEIGHTLESS, fills=fills, duration=0.02, sample_period=0.002), 0, 0.5)
    )
    assert gap(results, "clod", "b", 0).min(axis=1) == pytest.approx(0, abs=0.1)
    together = total(results, "momentum", fills)[:, 0, 0] / total(results, "mass", fills)[:, 0]
    speed = results["fills/b/momentum"][:, -1, 0] / results["fills/b/mass"][:, -1]
    assert speed == pytest.approx(
        together, rel=0.25
    )  # by its place in the grid, sand rebounds or splashes past


def pile_up(seed):
    """Three solids and a clod of sand, turned at random, that meet at one point."""
    rng = np.random.default_rng(seed)
    fills = {}
    for name, away in zip("abcd", [[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]], strict=True):
        fills[name] = block(
            rng.uniform(0.008, 0.012, 3).tolist(),
            (0.006 * np.array(away)).tolist(),
            "sand" if name == "d" else "rubber",
            rotation=rng.uniform(0, 90, 3).tolist(),
            velocity=(rng.uniform(-0.3, -0.1, 3) * away).tolist(),
        )
    return changed(WEIGHTLESS, {"fills.a.friction": rng.uniform(0, 1)}, fills=fills)


@pytest.mark.parametrize("seed", range(4))
def test_a_collision_keeps_momentum_and_gains_no_energy(sandlot, seed):
    results = sandlot.run(pile_up(seed))
    momenta = np.array([results[f"fills/{name}/momentum"][0] for name in "abcd"])
    places = np.array([results[f"fills/{name}/centroid"][0] for name in "abcd"])
    size = np.linalg.norm(momenta[:, 0], axis=1).mean()
    assert (np.linalg.norm(momenta[:, -1] - momenta[:, 0], axis=1) > 0.2 * size).all()
    assert np.ptp(momenta.sum(axis=0), axis=0).max() < 1e-4 * size
    angular = total(results, "angular_momentum", "abcd")[0] + np.cross(places, momenta).sum(axis=0)
    assert np.ptp(angular, axis=0).max() < 0.1 * VOXEL * size  # a window's travel, as for one fill
    energy = total(results, "kinetic_energy", "abcd")[0]
    assert (energy[1:] < energy[0]).all()


def test_as_many_solids_as_a_world_may_have_fills(cpu):
    places = np.mgrid[:15, :17].reshape(2, -1).T * 0.005
    fills = {f"f{i}": block([0.005] * 3, [x, y, 0.0025]) for i, (x, y) in enumerate(places.tolist())}
    fills["f254"] |= {"velocity": [0.5, 0, 0]}
    results = cpu.run(changed(ON_GROUND, fills=fills, gravity=0, duration=0.001, sample_period=0.001))
    assert results["fills/f254/slide"][0, -1] == pytest.approx(0.0005, rel=0.01)
    assert results["fills/f237/slide"][0, -1] < 1e-6


def test_threads_and_vectors_change_no_bit(sandlot):
    job = pile_up(0)
    scalar = sandlot.run(job, backend="cpu", environment={"SANDLOT_VECTORS": "none"}).world(0)
    assert sandlot.run(job).world(0) == scalar
    assert sandlot.run(job, threads=3).world(0) == scalar


def test_solids_in_contact_resume_to_the_same_bits(cpu):
    assert_resumes(cpu, changed(on_a_slope(28, 0.5), duration=0.2))


@pytest.mark.parametrize(
    "keys, cause",
    [
        ({"friction": -0.1}, "fills.a.friction: "),
        ({"bonded": "b"}, "fills.a.bonded: "),
        ({"friction": 0.3, "bonded": True}, "cannot be bonded; remove one of the two"),
    ],
)
def test_bad_keys_are_refused(cpu, keys, cause):
    message = cpu.refusal(flying_apart(keys, {}))
    assert message.startswith("sandlot: job.yaml:")
    assert cause in message
