"""Laws M11 and M12: how a result follows the voxel and the step."""

import numpy as np
import pytest
from harness import changed, example
from misses import assert_within, known_miss
from scenes import COLLAPSE


def mean_draft(results):
    return -results["contacts/blade/slab/force"][:, 1:, 0].mean(axis=1)


@pytest.mark.gpu
def test_m11_the_draft_at_5_mm_is_near_its_limit(gpu):
    results = gpu.run(example("blade", sweep={"product": {"grid.voxel": [0.005, 0.0025, 0.00125]}}))
    results.assert_clean()
    draft = mean_draft(results)
    assert_within(draft[0] / (2 * draft[2] - draft[1]) - 1, 0.25)  # T1's limit and its target


def at_two_steps(sandlot, job):
    usual = sandlot.run(job)
    short = sandlot.run(changed(job, step=float(usual["worlds/step"][0] / 4)))
    assert short["worlds/step"][0] < usual["worlds/step"][0] / 3
    return usual, short


@known_miss("see docs/accuracy.md")
def test_m12_the_draft_does_not_follow_the_step(sandlot):
    usual, short = at_two_steps(sandlot, example("blade"))
    assert_within(mean_draft(short) / mean_draft(usual) - 1, 0.03)


@pytest.mark.gpu
def test_the_mean_draft_of_nearly_equal_worlds_does_not_follow_the_step(gpu):
    sweep = {"product": {"bodies.blade.position.1": {"from": 0, "to": 1e-4, "count": 32}}}
    usual, short = (mean_draft(each) for each in at_two_steps(gpu, example("blade", sweep=sweep)))
    assert short.mean() == pytest.approx(usual.mean(), rel=0.03)


def test_m12_the_run_out_does_not_follow_the_step(sandlot):
    job = changed(COLLAPSE, duration=0.25, frames={"period": 0.25})
    usual, short = (
        np.percentile(np.hypot(*(r["frames/fills/bed/position"][0, -1] + r["worlds/origin"][0])[:, :2].T), 95)
        - 0.015
        for r in at_two_steps(sandlot, job)
    )
    assert usual > 0.01
    assert short == pytest.approx(usual, rel=0.03)
