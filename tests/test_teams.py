"""The GPU's passes give the CPU's bits when a team of fibres runs them, in any order; see teams/backend.c."""

import pytest
from harness import BUILD, RUBBER, SMALL, changed
from mechanisms import MECHANISMS
from scenes import CLOTH_SCENES, FOLDS, SCENES
from test_periodic import layer


def assert_teams_agree(cpu, job, *settings):
    serial = cpu.run(job, codes=(0, 1))
    assert serial["worlds/steps"][0] > 1
    for order, size in settings:
        environment = {"SANDLOT_TEAM_ORDER": order} | ({"SANDLOT_TEAM_SIZE": str(size)} if size else {})
        teams = cpu.run(
            job, backend="cuda", program=BUILD / "tests/sandlot_teams", environment=environment, codes=(0, 1)
        )
        assert teams.world(0) == serial.world(0), (order, size)


@pytest.mark.parametrize("name", MECHANISMS)
def test_bodies(cpu, name):
    larger = [] if name in ("rover", "gripper") else [("random", 64)]
    assert_teams_agree(cpu, MECHANISMS[name], ("forward", None), ("reverse", None), *larger)


@pytest.mark.parametrize("name", SCENES)
def test_grains(cpu, name):
    job = changed(SCENES[name], duration=0.002, sample_period=0.001, settle=0)
    assert_teams_agree(cpu, job, ("random", None))


@pytest.mark.parametrize("name", CLOTH_SCENES)
def test_cloth(cpu, name):
    assert_teams_agree(
        cpu, changed(CLOTH_SCENES[name], duration=0.008, sample_period=0.004), ("random", None)
    )


SOIL = {
    "periodic": changed(
        layer(3, 9, settle=0, frames={"contacts": True}),
        {
            "bodies.ground.adhesion": 100,
            "materials.sand.cohesion": "=100 + 1e4 * depth",
            "materials.rubber": RUBBER,
            "fills.block": {
                "material": "rubber",
                "shape": "box",
                "size": [0.01] * 3,
                "position": [0, 0.0175, 0.02],
            },
        },
    ),
    "pour": changed(
        SMALL,
        {
            "materials.sand": {"preset": "karlsruhe_fine_sand"},
            "fills.spout": {
                "material": "sand",
                "shape": "box",
                "size": [0.02] * 3,
                "position": [0, 0, 0.03],
                "pour": {"rate": 0.3},
            },
        },
    ),
}


@pytest.mark.parametrize("name", SOIL)
def test_soil(cpu, name):
    assert_teams_agree(cpu, changed(SOIL[name], duration=0.002, sample_period=0.001), ("random", None))


def test_cloth_with_more_tests_than_its_queues_hold(cpu):
    dense = {"cloths.lower.spacing": 0.001, "cloths.upper.spacing": 0.001, "cloths.lower.pins": []}
    assert_teams_agree(cpu, changed(FOLDS, dense), ("random", None))
