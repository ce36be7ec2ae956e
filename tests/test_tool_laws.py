"""Laws T1 to T6, small: the coarsest worlds of the validation suite's jobs, at the laws' own tolerances."""

import math

import numpy as np
import pytest
import yaml
from harness import GRAVITY, JOBS, OK, VOXEL
from misses import assert_within, known_miss

MISSED = known_miss("see docs/accuracy.md")

DENSITY = 1600
UNIT_WEIGHT = DENSITY * GRAVITY
WIDTH = 0.04  # of every tool
SLICE = 2 * VOXEL
SHIFTS = [0, 0.333, 0.667]
RANKINE = UNIT_WEIGHT * 0.02**2 / 2 * math.tan(math.radians(45 + 33 / 2)) ** 2
N_GAMMA = UNIT_WEIGHT * WIDTH**2 / 2  # the load on a metre of strip, for a factor of 1


def run(sandlot, job, changes, *arguments):
    """A job of the suite, which stays in its folder, beside its meshes."""
    for path, value in changes.items():
        arguments += ("--set", f"{path}={yaml.safe_dump([value], default_flow_style=True).strip()[1:-1]}")
    return sandlot.run(JOBS / "validation" / f"{job}.yaml", *arguments)


def late_force(results, since):
    """(world, xyz) The mean force on the tool after that share of a clean run."""
    results.assert_clean()
    history = results["contacts/tool/bed/force"]
    return history[:, round(since * (history.shape[1] - 1)) + 1 :].mean(axis=1)


# Each scene's job, material, shifts, share of the run left out, figure from the force, and limit.
SCENES = {
    "toe": ("t1_toe", "sand", SHIFTS, 0.5, [-1 / SLICE / RANKINE, 0, 0], 0.95),
    "blade2d": ("t1_blade2d", "sand", SHIFTS[:2], 0.25, [-1 / SLICE, 0, 0], 26.6),
    "strip": ("t1_strip", "sand", SHIFTS, 0.75, [0, 0, 2 / SLICE / N_GAMMA], 18.2),
    "strip on paste": ("t1_strip", "paste", SHIFTS[2:], 0.75, [0, 0, 2 / SLICE / N_GAMMA], 6.7),
    "plate": ("t1_plate", "sand", SHIFTS[1:2], 0.5, [0, 0, 16 / (math.pi * WIDTH**2) / 1000], 13.0),
}


@pytest.fixture(scope="module")
def measured():
    """The figures of the scenes that have run, by back end and scene."""
    return {}


@pytest.fixture
def figures(sandlot, measured):
    """Gives a scene's figure at each of its shifts, and runs it only once."""

    def of(scene):
        job, material, shifts, since, weights, _ = SCENES[scene]
        if (sandlot.backend, scene) not in measured:
            changes = {"fills.bed.material": material, "sweep": {"product": {"vars.shift": shifts}}}
            measured[sandlot.backend, scene] = late_force(run(sandlot, job, changes), since) @ weights
        return measured[sandlot.backend, scene]

    return of


@pytest.mark.parametrize("scene", [pytest.param(s, marks=MISSED) if s == "strip" else s for s in SCENES])
def test_t1_a_tool_8_voxels_across_is_near_its_limit(figures, scene):
    assert_within(figures(scene) / SCENES[scene][-1] - 1, 0.25)


@MISSED
def test_t1_the_mean_error_is_small(figures):
    errors = {scene: abs(figures(scene) / limit - 1).mean() for scene, (*_, limit) in SCENES.items()}
    assert_within(np.mean(list(errors.values())), 0.12)


@pytest.mark.parametrize("tool, along", [("blade", "path"), pytest.param("plate", "z", marks=MISSED)])
def test_t2_a_mesh_parts_and_a_turned_scene_agree_with_the_primitive(sandlot, tool, along):
    small = {"vars.length": 0.05, "vars.width": 0.04 if tool == "blade" else 0.05, "vars.height": 0.03}
    shifts = SHIFTS if tool == "blade" else [i / 9 for i in range(9)]  # one plate scatters by several percent
    small |= {"duration": 0.1, "sample_period": 0.025, "sweep.product": {"vars.shift": shifts}}
    results = run(sandlot, f"t2_{tool}", small)
    x, y, z = late_force(results, 0.25).T
    turn = np.radians(results["parameters/vars.turn"])
    forces = z if along == "z" else -x * np.cos(turn) - y * np.sin(turn)
    primitive, mesh, parts, turned = forces.reshape(4, -1).mean(
        axis=1
    )  # a turned tool lies otherwise in the grid
    assert primitive > 0.1
    assert [mesh, parts] == pytest.approx([primitive] * 2, rel=0.05)
    assert_within(turned / primitive - 1, 0.05)


@pytest.mark.parametrize("friction, shift", [(0, 0), pytest.param(1, 0.333, marks=MISSED)])
def test_t3_a_footing_8_voxels_across_meets_prandtls_pressure(sandlot, friction, shift):
    cases = [{"bodies.tool.friction": friction, "vars.shift": shift}]
    load = late_force(run(sandlot, "t3_footing", {"sweep": {"cases": cases}}), 0.5)[:, 2]
    assert_within(load / (SLICE * WIDTH / 2) / ((2 + math.pi) * 1000) - 1, 0.07)


@MISSED
def test_t3_a_wall_4_voxels_deep_meets_rankines_force(figures):
    assert_within(figures("toe") - 1, 0.1)


# At a quarter of the modulus, and so four times as far.
SOFTER = {"vars.voxel": VOXEL, "materials.sand.youngs_modulus": 2.5e6, "vars.roughness": 1}


def blade_draft(sandlot, *cases):
    changes = {"duration": 0.15, "sweep": {"cases": list(cases)}}
    return -late_force(run(sandlot, "t1_blade2d", changes), 0.5)[:, 0]


def test_sand_that_dilates_resists_a_blade_more(sandlot):
    """Dilatant sand's draft comes in bursts, so this takes the whole cut, and the mean of three grids."""
    sweep = {"product": {"materials.sand.dilatancy_angle": [0, 10, 20], "vars.shift": list(SHIFTS)}}
    drafts = -late_force(run(sandlot, "t1_blade2d", {"sweep": sweep}), 0.5)[:, 0].reshape(3, -1)
    assert (drafts[1:].mean(axis=1) > 1.05 * drafts[0].mean()).all()


def test_clay_without_friction_resists_a_blade_as_paste_does(sandlot):
    elastic = {"density": DENSITY, "youngs_modulus": 1e6, "poisson_ratio": 0.3}
    clay = elastic | {
        "model": "granular",
        "friction_angle": 0,
        "cohesion": 400,
        "yield_surface": "mohr_coulomb",
    }
    paste = elastic | {"model": "paste", "yield_stress": 400}
    first, second = blade_draft(sandlot, {"materials.sand": clay}, {"materials.sand": paste})
    assert first == pytest.approx(second, rel=0.05)


def test_t4_a_footing_bears_less_without_dilatancy(sandlot):
    changes = SOFTER | {"vars.angle": 35, "vars.speed": 0.02, "duration": 0.06}
    results = run(sandlot, "t4_strip", changes | {"sweep": {"product": {"vars.dilatancy": [1, 0]}}})
    associated, without = late_force(results, 0.6)[:, 2]
    assert associated > without > 0


def test_t4_a_rough_wall_meets_the_force_of_the_stress_characteristics(sandlot):
    changes = SOFTER | {"vars.speed": 0.008, "sweep": {"product": {"vars.angle": [25]}}}
    push = -late_force(run(sandlot, "t4_wall", changes), 0.6)[0, 0]
    assert push / SLICE / (UNIT_WEIGHT * 0.04**2 / 2) == pytest.approx(3.949, rel=0.15)


def test_t5_a_slots_rate_follows_its_width_and_not_the_head(sandlot):
    slots, heads = np.array([0.03, 0.03, 0.06]), [0.15, 0.24, 0.24]
    cases = [{"vars.slot": slot, "vars.head": head} for slot, head in zip(slots.tolist(), heads, strict=True)]
    small = {"duration": 0.3, "sample_period": 0.15, "settle": 0.06, "vars.half_width": 0.075}
    results = run(sandlot, "t5_slot", small | {"sweep": {"cases": cases}})
    assert (results["worlds/status"] == OK).all() and not results["contacts/floor/bed/depth"].any()
    held = results["regions/hopper/bed/mass"]
    coefficients = 2 * (held[:, 1] - held[:, 2]) / 0.15 / SLICE / (DENSITY * GRAVITY**0.5 * slots**1.5)
    assert coefficients == pytest.approx(1, abs=0.2)
    assert coefficients[0] == pytest.approx(coefficients[1], rel=0.1)  # one world scatters by 5%
    assert_within(coefficients / coefficients.mean() - 1, 0.15)


@pytest.mark.parametrize("ratio, shift, step", [(0.4, 0, None), (0.4, 0, 4e-5), (0.25, 0.333, None)])
def test_t6_soil_at_rest_presses_on_a_narrow_bin_as_elasticity_says(sandlot, ratio, shift, step):
    case = {"materials.sand.poisson_ratio": ratio, "vars.shift": shift} | ({"step": step} if step else {})
    results = run(sandlot, "t6_rest", {"sweep": {"cases": [case]}})
    results.assert_clean()
    vertical = UNIT_WEIGHT * 0.06**2 / 2 * 0.02  # its stress, summed over a wall
    push = -results["contacts/west/bed/force"][0, -1, 0]
    assert push / vertical == pytest.approx(ratio / (1 - ratio), rel=0.05)
