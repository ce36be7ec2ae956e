"""sandlot.run writes the usual file under a controller, on any ranks, and it replays and resumes."""

import sys

import numpy as np
from harness import OK, PENDING, SMALL, Results, changed
from libraries import needs_library
from processes import STOPPED, assert_same_file, checkpoints

from sandlot import Batch

pytestmark = needs_library
JOB = changed(
    SMALL,
    {"materials.sand.friction_angle": 30},
    settle=0.002,
    frames={"worlds": [1], "period": 0.02},
    sweep={"product": {"materials.sand.friction_angle": [25, 30, 35]}},
)
COMMANDS = "commands/bodies.blade.drive.velocity"
# The blade slows with the sum of its loads so far, and the last world's rises fast enough to halve its step.
SCRIPT = """
import os, signal, sys
import numpy as np
import sandlot

def controller(shard):
    shard.memory[:, 0] += shard["contacts/blade/bed/force"][:, 0]
    shard.set("bodies.blade.drive.velocity.0", 0.3 + np.tanh(shard.memory[:, 0]))
    shard.set("bodies.blade.drive.velocity.2", 4, mask=(shard["world"] == 2) & (shard.time > 0.015))
    assert np.isfinite(shard["frames/fills/bed/position"]).all()

def stopping(shard):
    controller(shard)
    if shard.time.max() > 0.015:
        os.kill(os.getpid(), signal.SIGUSR1)

def run(output, controller=controller, memory=1, **options):
    sandlot.run("job.yaml", controller, output, memory=memory, threads=1, backend=sys.argv[1], **options)
"""


def python(program, code, expected=0, **options):
    done = program.call("-c", SCRIPT + code, program.backend, program=sys.executable, **options)
    assert done.returncode == expected, done.stdout + done.stderr
    return done


def test_two_ranks_give_the_bits_of_a_batch_and_of_a_replay_and_share_an_error(sandlot):
    sandlot.write(JOB)
    code = """
run("unbroken.h5", shard_size=1)
try:
    run("broken.h5", lambda shard: 1 / (2 not in shard["world"]), shard_size=1)
except (ZeroDivisionError, sandlot.InputError) as error:
    print(repr(error))
"""
    printed = python(sandlot, code, ranks=2).stdout
    assert printed.count("ZeroDivisionError") == printed.count("failed, in the shard of world 2") == 1
    assert Results(sandlot.folder / "broken.h5")["worlds/status"][2] == PENDING
    unbroken = Results(sandlot.folder / "unbroken.h5")
    assert (unbroken["worlds/status"] == OK).all()
    commands = unbroken[COMMANDS]
    assert np.isnan(commands[:, :, 1]).all() and np.isnan(commands[:, -1]).all()
    assert np.nansum(commands[:, :, 2], axis=1).tolist() == [0, 0, 8]
    loads = unbroken["contacts/blade/bed/force"][:, :-1, 0].cumsum(axis=1)
    np.testing.assert_allclose(commands[:, :-1, 0], 0.3 + np.tanh(loads), rtol=1e-12)
    with Batch(sandlot.folder / "job.yaml", backend=sandlot.backend, threads=1) as batch:
        for sample in range(batch.steps):
            for axis in (0, 2):
                values = commands[:, sample, axis]
                batch.set(f"bodies.blade.drive.velocity.{axis}", values, mask=~np.isnan(values))
            batch.step()
        assert (batch["worlds/digest"] == unbroken["worlds/digest"]).all()
    done = sandlot.call("replay", "unbroken.h5", "--world=2", "--threads=1", "--backend", sandlot.backend)
    assert (done.returncode, "matches that in" in done.stdout) == (0, True), done.stdout + done.stderr
    np.testing.assert_array_equal(Results(sandlot.folder / "unbroken_world2.h5")[COMMANDS][2], commands[2])


def test_a_stopped_run_resumes_with_its_controllers_memory(sandlot):
    sandlot.write(JOB)
    done = python(sandlot, "run('unbroken.h5'); run('job.h5', stopping)", STOPPED)
    assert "go on with resume=True" in done.stderr
    assert checkpoints(sandlot) and (Results(sandlot.folder / "job.h5")["worlds/status"] == PENDING).any()
    for arguments, cause in [
        (["run", "job.yaml", "--resume"], "it began under a controller"),
        (["replay", "job.h5", "--world=2"], "commands are not stored"),
    ]:
        done = sandlot.call(*arguments)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
    done = python(sandlot, "run('job.h5', resume=True, memory=2)", 1)
    assert "began with a controller's memory of 1, not 2" in done.stderr
    done = python(sandlot, "run('job.h5', resume=True, shard_size=2)")
    assert "went on from a checkpoint" in done.stdout and "started again" not in done.stderr
    assert_same_file(sandlot.folder / "job.h5", Results(sandlot.folder / "unbroken.h5"))


def test_a_plain_run_and_a_controlled_one_are_never_taken_for_each_other(cpu):
    plain = cpu.run(JOB)
    code = f"""
import subprocess, pytest
variables, handler = subprocess.check_output("env"), signal.getsignal(signal.SIGINT)
with pytest.raises(sandlot.InputError, match="began without a controller"):
    run({plain.path.name!r}, resume=True)
with pytest.raises(sandlot.InputError, match="is NaN"):
    run("idle.h5", lambda shard: shard.set("bodies.blade.drive.spin.0", np.nan))
kept = []
run("idle.h5", kept.append, resume=True)
with pytest.raises(sandlot.InputError, match="closed"):
    kept[0].time
assert len(kept) == 4 and subprocess.check_output("env") == variables
with pytest.raises(KeyboardInterrupt):
    signal.raise_signal(signal.SIGINT)
run("steered.h5", worlds=[0])
assert sandlot.status_counts("steered.h5")["ok"] == 1
assert sandlot.open("steered.h5")["commands/bodies.blade.drive.velocity"].shape == (3, 5, 3)
"""
    python(cpu, code)
    idle = Results(cpu.folder / "idle.h5")
    assert all(idle.world(number) == plain.world(number) for number in range(3))
    done = cpu.call("run", "job.yaml", "--reuse=steered.h5", "--threads=1", "--worlds=0")
    assert "reused 0 of 3 worlds from steered.h5, since a controller" in done.stdout
    assert Results(cpu.folder / "job.h5").world(0) == plain.world(0)
