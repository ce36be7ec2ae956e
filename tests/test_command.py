"""The program as a process: what it prints, how it ends, and how it lives beside others."""

import os
import pty
import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import h5py
import pytest
from harness import ENVIRONMENT, OK, PENDING, PROGRAM, ROOT, SMALL, Results, changed
from scenes import SCENES

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def test_a_run_says_what_it_chose_and_what_it_found(cpu):
    done = cpu.call("run", cpu.write(SMALL, "my job.v2.yaml"), environment=NO_GPU)
    assert done.returncode == 0
    first, reason, summary = done.stdout.splitlines()
    assert "1 world in 1 shard, 1 rank on the CPU" in first
    assert reason.startswith("no GPU is used: ")
    assert summary.startswith("my job.v2.h5: 1 ok in ")
    assert "\r" not in done.stderr
    assert cpu.call("check", "my job.v2.h5").stdout == "my job.v2.h5: 1 ok\n"
    quiet = cpu.call("run", "my job.v2.yaml", "--quiet", "--overwrite")
    assert (quiet.returncode, quiet.stdout, quiet.stderr) == (0, "", "")


def test_a_terminal_gets_a_bar_with_an_eta(cpu):
    ours, theirs = pty.openpty()
    command = [
        PROGRAM,
        "run",
        cpu.write(changed(SMALL, sweep={"copies": 16})),
        "--backend=cpu",
        "--threads=1",
    ]
    subprocess.run(command, cwd=cpu.folder, env=ENVIRONMENT, stderr=theirs, check=True)
    shown = os.read(ours, 65536).decode()
    os.close(ours)
    os.close(theirs)
    assert "\r[#" in shown
    assert "%  ETA " in shown


@pytest.mark.parametrize(
    "arguments, environment, message",
    [
        (["--backend", "cuda"], {}, "cannot use a GPU"),
        ([], {"SLURM_JOB_GPUS": "0"}, "Slurm granted a GPU"),
        ([], {"SLURM_STEP_NUM_TASKS": "4"}, "srun --mpi=pmix"),
    ],
)
def test_a_machine_that_will_not_do_gives_exit_3(cpu, arguments, environment, message):
    done = cpu.call("run", cpu.write(SMALL), *arguments, environment=NO_GPU | environment)
    assert done.returncode == 3
    assert message in done.stderr
    assert not (cpu.folder / "job.h5").exists()


def test_no_room_for_the_file_gives_exit_3_at_the_start(cpu):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20 << 20, 20 << 20))

    job = cpu.write(changed(SMALL, sweep={"copies": 20000}))
    done = cpu.call("run", job, "--backend", "cpu", preexec_fn=limit_files)
    assert (done.returncode, done.stderr) == (3, "sandlot: job.h5: cannot create it: File too large\n")
    assert not (cpu.folder / "job.h5").exists()


def has_a_finished_world(path):
    try:
        with h5py.File(path, locking=False) as file:
            return file["worlds/status"][0] == OK
    except (OSError, KeyError, RuntimeError):
        return False


@pytest.mark.usefixtures("each_mpi_io")
def test_a_running_job_can_be_read_not_overwritten_and_killed_without_loss(cpu):
    job = cpu.write(changed(SMALL, sweep={"copies": 2000}), "long.yaml")
    command = [PROGRAM, "run", job, "--backend=cpu", "--threads=1", "--shard-size=2", "--quiet"]
    with subprocess.Popen(command, cwd=cpu.folder, env=ENVIRONMENT) as writer:
        try:
            while writer.poll() is None and not has_a_finished_world(cpu.folder / "long.h5"):
                time.sleep(0.1)
            assert "another sandlot is writing it" in cpu.refusal(SMALL, "-o", "long.h5", "--overwrite")
            assert "pending" in cpu.call("check", "long.h5").stdout
        finally:
            writer.kill()
    results, alone = Results(cpu.folder / "long.h5"), cpu.run(SMALL).world(0)
    finished = [world for world, status in enumerate(results["worlds/status"]) if status != PENDING]
    assert finished
    assert all(results.world(world) == alone for world in finished)


def test_more_ranks_than_worlds(sandlot):
    assert list(sandlot.run(changed(SMALL, sweep={"copies": 2}), ranks=3)["worlds/status"]) == [OK, OK]


def test_the_sbatch_script_passes_its_arguments_on(cpu):
    srun = cpu.folder / "srun"
    srun.write_text('#!/bin/sh\nwhile [ "${1#--}" != "$1" ]; do shift; done\nexec "$@"\n')
    srun.chmod(0o755)
    environment = {"PATH": f"{cpu.folder}:{os.environ['PATH']}", "SANDLOT": str(PROGRAM)}
    job = cpu.write(SMALL, "it's a $job.yaml")
    done = cpu.call(ROOT / "slurm/run.sbatch", job, "-o", "a b.h5", program="bash", environment=environment)
    assert done.returncode == 0, done.stderr
    assert Results(cpu.folder / "a b.h5")["worlds/status"][0] == OK


@pytest.mark.parametrize("subject, page", [("job", "job-keys.md"), ("results", "datasets.md")])
def test_the_reference_pages_are_current(cpu, subject, page):
    assert cpu.call("reference", subject).stdout == (ROOT / "docs" / page).read_text()


@pytest.mark.parametrize("job", sorted((ROOT / "jobs").glob("*.yaml")), ids=lambda path: path.stem)
def test_every_example_starts(cpu, job):
    brief = ["duration=0.001", "sample_period=0.001", "settle=0.001", "frames={}"]
    cpu.run(job, "--worlds", "0", *(f"--set={setting}" for setting in brief)).assert_clean()


def test_lone_runs_side_by_side_do_not_disturb_each_other(cpu):
    job = cpu.write(changed(SMALL, duration=0.001, sample_period=0.001))
    with ThreadPoolExecutor(6) as pool:
        runs = list(
            pool.map(lambda n: cpu.call("run", job, "-q", "--backend=cpu", "-o", f"{n}.h5"), range(48))
        )
    assert {(done.returncode, done.stderr) for done in runs} == {(0, "")}


def test_memory_does_not_grow_with_the_steps(cpu):
    def peak(duration):
        job = cpu.write(
            changed(
                SCENES["gantry"],
                {"fills.bed.size": [0.03, 0.02, 0.015]},
                duration=duration,
                sample_period=duration,
            )
        )
        script = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2][2])"
        return int(
            cpu.call(
                "-c",
                script,
                PROGRAM,
                "run",
                job,
                "-q",
                "--overwrite",
                "--backend=cpu",
                program=sys.executable,
            ).stdout
        )

    assert peak(1) < peak(0.01) + 2000  # KiB


def test_a_cloth_and_a_fill_are_planned_apart_and_need_two_names(cpu):
    sheet = {"preset": "cotton", "vertices": [3, 3], "spacing": 0.01, "position": [0, 0, 0.03]}
    assert (
        "640 grains and 9 vertices,"
        in cpu.call("plan", cpu.write(changed(SMALL, cloths={"sheet": sheet}))).stdout
    )
    message = cpu.refusal(changed(SMALL, cloths={"bed": sheet}))
    assert "job.yaml:" in message and "cloths.bed: a fill has this name too; rename one" in message
