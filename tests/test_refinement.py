"""Laws M11 and M12: how a result follows the voxel, the step and what else should not matter."""

import numpy as np
import pytest
from harness import SMALL, changed, example
from meshes import box_mesh, save_obj
from misses import assert_within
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


def test_m12_the_draft_does_not_follow_the_step(sandlot):
    usual, short = at_two_steps(sandlot, example("blade"))
    assert_within(mean_draft(short) / mean_draft(usual) - 1, 0.03)


def test_nearly_equal_blades_have_nearly_equal_drafts(sandlot):
    """Sand under a blade is not overpacked. If it dilated there, the draft would come in bursts."""
    changes = {
        "fills.slab.size.0": 0.08,
        "bodies.blade.position.0": -0.044,
        "bodies.blade.drive.0.velocity.0": 0.15,
    }
    sweep = {"product": {"bodies.blade.position.1": {"from": 0, "to": 1e-4, "count": 5}}}
    results = sandlot.run(example("blade", changes, duration=0.3, sweep=sweep))
    results.assert_clean()
    assert np.ptp(mean_draft(results)) < 0.015 * mean_draft(results).mean()


@pytest.mark.parametrize("shape", ["box", "mesh"])
def test_a_clearance_that_no_grain_fits_does_not_wedge_them(sandlot, shape):
    """From 0.2 to 0.46 voxel. A wedge would lift the blade by several times its draft."""
    save_obj(sandlot.folder / "blade.obj", *box_mesh(SMALL["bodies"]["blade"]["size"]))
    changes = {"bodies.blade.shape": "mesh", "bodies.blade.file": "blade.obj", "bodies.blade.size": None}
    heights = {"bodies.blade.position.2": [0.011, 0.0116, 0.012, 0.0123]}
    results = sandlot.run(changed(SMALL, changes if shape == "mesh" else {}, sweep={"product": heights}))
    results.assert_clean()
    force = results["contacts/blade/bed/force"][:, 1:].mean(axis=1)
    assert force[:, 0] == pytest.approx(force[0, 0], rel=0.2)
    assert (np.abs(force[:, 2]) < -force[:, 0] / 2).all()


def test_m12_the_run_out_does_not_follow_the_step(sandlot):
    job = changed(COLLAPSE, duration=0.25, frames={"period": 0.25})
    usual, short = (
        np.percentile(np.hypot(*(r["frames/fills/bed/position"][0, -1] + r["worlds/origin"][0])[:, :2].T), 95)
        - 0.015
        for r in at_two_steps(sandlot, job)
    )
    assert usual > 0.01
    assert short == pytest.approx(usual, rel=0.03)
