"""The Gymnasium environments pass Gymnasium's checks, and end and restart their episodes as it says."""

import re

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from harness import ROOT, SMALL, changed
from libraries import needs_library

from sandlot import InputError
from sandlot.gym import Env, VectorEnv

pytestmark = needs_library
JOB = changed(SMALL, duration=0.01, sample_period=0.005, sweep={"copies": 2})
TASK = {
    "observations": ["bodies/blade/velocity", "bodies/blade/friction", "worlds/failure_time"],
    "actions": {"bodies.blade.drive.velocity": ([0, -0.1, -0.1], [0.4, 0.1, 0.1])},
    "reward": lambda batch: batch["bodies/blade/velocity"][:, 0],
    "randomise": lambda generator, count: {"bodies.blade.friction": generator.uniform(0.2, 0.6, count)},
    "threads": 1,
}


def test_gymnasiums_checks(cpu):
    with Env(cpu.folder / cpu.write(JOB), world=1, backend="cpu", **TASK) as env:
        check_env(env, skip_render_check=True)


def test_the_vector_environment_does_what_gymnasiums_own_does_with_single_ones(sandlot):
    job, task = sandlot.folder / sandlot.write(JOB), TASK | {"randomise": None, "backend": sandlot.backend}
    ours = gymnasium.wrappers.vector.RecordEpisodeStatistics(VectorEnv(job, **task))
    theirs = gymnasium.vector.SyncVectorEnv([lambda: Env(job, **task)] * 2)
    assert (ours.action_space, ours.observation_space) == (theirs.action_space, theirs.observation_space)
    np.testing.assert_array_equal(ours.reset(seed=1)[0], theirs.reset(seed=1)[0])
    ours.action_space.seed(1)
    for step in range(6):
        actions = ours.action_space.sample()
        own, other = ours.step(actions), theirs.step(actions)
        np.testing.assert_equal(own[:4], other[:4])
        assert own[3].all() == ("episode" in own[4]) == (step % 3 == 1)
        assert own[1] == pytest.approx(0.2 * (actions[:, 0] + 1) * (step % 3 != 2), abs=1e-6)
    ours.close()
    theirs.close()


def test_a_failed_world_is_terminated_and_then_reset_with_new_parameters(cpu):
    task = TASK | {"actions": {"bodies.blade.drive.velocity.0": (0, 5000)}}
    env = VectorEnv(cpu.folder / cpu.write(JOB), backend="cpu", **task)
    first, _ = env.reset(seed=3)
    with pytest.raises(InputError, match="NaN"):
        env.step(np.array([[0], [np.nan]]))
    _, _, terminated, truncated, info = env.step(np.array([[-1], [1]]))
    assert (terminated.tolist(), truncated.any(), info["failure"][1]) == ([False, True], False, "speed")
    second, _, terminated, truncated, _ = env.step(np.array([[-1], [1]]))
    assert (terminated.any(), truncated.tolist()) == (False, [True, False])
    assert (first[:, 3] == second[:, 3]).tolist() == [True, False]
    env.close()


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"reward": lambda batch: batch.time[:, None]}, r"reward: .* as \(2,\), not \(2, 1\)"),
        ({"reward": lambda batch: batch.time.sum()}, r"reward: .* as \(2,\), not \(\)"),
        ({"reward": lambda batch: None}, "reward: .* of object"),
        ({"actions": ["bodies.blade.drive.velocity"]}, "actions: expected a mapping"),
        ({"actions": {"bodies.blade.drive.velocity": 1}}, r"velocity: expected \(least, greatest\)"),
        ({"actions": {"bodies.blade.drive.velocity": (0, 0.1, 0.2)}}, r"expected \(least, greatest\)"),
        ({"actions": {"bodies.blade.drive.velocity": ([0, 0], [1, 1])}}, r"of shape \(3,\)"),
    ],
)
def test_a_reward_or_a_range_of_the_wrong_shape_is_refused(cpu, wrong, message):
    with pytest.raises(InputError, match=message):
        env = VectorEnv(cpu.folder / cpu.write(JOB), backend="cpu", **TASK | wrong)
        env.step(env.action_space.sample())


def test_an_observation_keeps_its_layout_when_a_reset_changes_the_number_of_grains(cpu):
    widths = iter([0.02, 0.06])
    task = TASK | {
        "observations": ["frames/fills/bed/position", "fills/bed/count"],
        "randomise": lambda generator, count: {"fills.bed.size.0": next(widths)},
    }
    with Env(cpu.folder / cpu.write(JOB), backend="cpu", **task) as env:
        observation, _ = env.reset()
        assert observation in env.observation_space
        assert observation[: 3 * 320].all() and not observation[3 * 320 : -1].any() and observation[-1] == 320
        with pytest.raises(InputError, match="has room for 1920"):
            env.reset()


def test_the_manuals_examples_run(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    page = (
        (ROOT / "docs/control.md")
        .read_text()
        .replace('{"sweep.copies": 2}', '{"sweep.copies": 2, "duration": 0.02}')
    )
    for block in re.findall(r"^```py\n(.*?)^```", page, re.M | re.S):
        exec(block, {})
    assert "['ok' 'ok' 'ok' 'ok']" in capsys.readouterr().out
