"""sandlot.Batch steps, reads, commands, resets and restores worlds."""

import os
import signal
import sys
import threading

import numpy as np
import pytest
from harness import JOBS, ROOT, SMALL, changed
from libraries import needs_library
from mechanisms import flail
from sanitize_control import exercise

from sandlot import Batch, InputError

pytestmark = needs_library
VELOCITY = "bodies.blade.drive.velocity"
FORCE = "contacts/blade/bed/force"
ANGLES = {"product": {"materials.sand.friction_angle": [25, 30, 35]}}
SWEEP = changed(SMALL, {"materials.sand.friction_angle": 30}, sweep=ANGLES, settle=0.004)
SHEET = {"preset": "cotton", "vertices": [5, 5], "spacing": 0.005, "position": [0, 0, 0.002]}
CLOTH = {
    "duration": 0.04,
    "sample_period": 0.01,
    "cloths": {"sheet": SHEET},
    "bodies": changed(SMALL["bodies"], {"blade.position.0": -0.016, "blade.position.2": 0.01}),
}


def link(y, **joint):
    return {"shape": "sphere", "radius": 0.01, "mass": 0.5, "position": [0, y, 0.1], "joint": joint}


# A step is 2^-13 s, so that times are exact.
PERIOD, STEP = 2**-7, 2**-13
MACHINE = {
    "duration": 6 * PERIOD,
    "sample_period": PERIOD,
    "step": STEP,
    "bodies": {
        "ball": {"shape": "sphere", "radius": 0.01, "mass": 2, "position": [0, -0.1, 0.1]},
        "cart": {
            "shape": "sphere",
            "radius": 0.01,
            "position": [1, 0, 0],
            "drive": [{"velocity": [0.1, 0, 0]}],
        },
        "wheel": link(0, type="hinge", axis=[0, 1, 0], parent="cart", motor={"speed": 10}),
        "ram": link(0.1, type="slide", axis=[1, 0, 0], servo={"target": 0, "stiffness": 100, "damping": 5}),
        "sled": link(0.2, type="slide", axis=[1, 0, 0]),
    },
}


def opened(program, job, **options):
    return Batch(program.folder / program.write(job), threads=1, **{"backend": program.backend} | options)


def finish(batch, controller=lambda batch: None):
    while batch.running.any():
        controller(batch)
        batch.step()
    return batch["worlds/digest"].tolist()


def feedback(batch):
    batch.set(f"{VELOCITY}.0", 0.3 + np.clip(batch[FORCE][:, 0], -0.2, 0))


@pytest.mark.parametrize(
    "job", [SWEEP, CLOTH, MACHINE, flail(0.4, 1)], ids=["grains", "cloth", "links", "whip"]
)
def test_every_dataset_has_the_bits_of_a_run(sandlot, job):
    results = sandlot.run(changed(job, frames={"worlds": "all"}))
    with opened(sandlot, job, queues=2) as batch:
        sampled = [path for path in batch.datasets if results[path].shape[1:2] == results["time"].shape]
        assert any(path.startswith("frames/") for path in sampled) == ("fills" in job or "cloths" in job)
        for sample, time in enumerate(results["time"]):
            assert batch.time == pytest.approx(time)
            assert batch.running.all() == (sample < batch.steps)
            for path in sampled:
                np.testing.assert_array_equal(batch[path], results[path][:, sample], path, strict=True)
            batch.step()
        for path in set(batch.datasets) - {*sampled, "time"}:
            np.testing.assert_array_equal(batch[f"/{path}"], results[path], path, strict=True)


def test_commanding_what_the_job_has_changes_no_bit(sandlot):
    with opened(sandlot, SWEEP) as batch:
        digests = finish(batch, lambda batch: batch.set(VELOCITY, [0.3, 0, 0]))
    assert digests == sandlot.run(SWEEP)["worlds/digest"].tolist()


@pytest.mark.parametrize(
    "path, before, size",
    [
        ("ball.force.1", 0, 5),
        ("ball.torque.2", 0, 0.001),
        ("sled.joint.force", 0, 5),
        ("wheel.joint.motor.speed", 10, 300),
        ("ram.joint.servo.target", 0, 0.01),
    ],
)
def test_a_command_is_a_signal_that_jumps_a_step_after_its_sample(sandlot, path, before, size):
    values = [before, *np.random.default_rng(1).uniform(-size, size, 6).tolist()]
    lag = 0 if "force" in path or "torque" in path else STEP  # a step takes those from the time before it
    knots = [[k * PERIOD + lag, values[k + side]] for k in range(6) for side in (0, 1)]
    job = changed(MACHINE, {"bodies.ball.force": [0, 0, 0], "bodies.ball.torque": [0, 0, 0]})
    expected = sandlot.run(changed(job, {f"bodies.{path}": knots}))["worlds/digest"].tolist()
    with opened(sandlot, MACHINE) as batch:
        unsteered = finish(batch)
        batch.reset()
        given = iter(values[1:])
        assert finish(batch, lambda batch: batch.set(f"bodies.{path}", next(given))) == expected != unsteered


def test_a_drive_follows_its_commands_and_the_job_in_what_they_leave(sandlot):
    segments = [{"until": 2.5 * PERIOD, "velocity": [0.1, 0, 0]}, {"velocity": [-0.2, 0, 0]}]
    with opened(sandlot, changed(MACHINE, {"bodies.cart.drive": segments}, sweep={"copies": 2})) as batch:
        batch.set("bodies.cart.drive.0.velocity.2", 0.5, mask=[False, True])
        batch.set("bodies.cart.drive.spin", [[0, 0, 0], [0, 0, 90]])
        finish(batch)
        time = 6 * PERIOD - STEP
        x = 1 + PERIOD * (0.1 * 2.5 - 0.2 * 3.5)
        np.testing.assert_allclose(batch["bodies/cart/position"], [[x, 0, 0], [x, 0, 0.5 * time]], atol=1e-8)
        assert batch["bodies/cart/orientation"][1, 3] == pytest.approx(np.sin(np.radians(45 * time)))
        assert batch["bodies/wheel/position"][1, 2] == pytest.approx(0.1 + 0.5 * time, abs=1e-6)


def test_a_robots_joint_is_set_by_the_jobs_path_or_by_its_bodys(sandlot):
    rover = {"file": str(JOBS / "robots/rover.urdf"), "joints": {"rear_left": {"motor": {"speed": 0}}}}
    with opened(sandlot, {"duration": 0.02, "sample_period": 0.01, "robots": {"rover": rover}}) as batch:
        assert batch.units("bodies.rover_rear_left.joint.motor.speed") == "degree s-1"
        assert batch.command_shape("robots.rover.links.rear_left.torque") == (3,)
        batch.set("robots.rover.joints.rear_left.motor.speed", 90)
        finish(batch)
        assert batch["bodies/rover_rear_left/spin"][0, 1] == pytest.approx(90)


def test_a_fast_command_gets_the_step_and_the_force_of_a_job_that_is_as_fast(sandlot):
    job = changed(SMALL, {"bodies.blade.position.0": -0.024}, duration=0.004, sample_period=0.001)
    as_fast = changed(job, {"bodies.blade.drive.0.velocity.0": 8})
    fast = sandlot.run(as_fast)
    with opened(sandlot, job) as batch:
        batch.set(VELOCITY, [8, 0, 0])
        finish(batch)
        assert batch.status == "ok"
        assert batch["worlds/steps"] >= fast["worlds/steps"] > 2 * 0.004 / batch["worlds/step"]
        # So violent an impact depends on the step, and a halved one is shorter than the planned one.
        alike = sandlot.run(changed(as_fast, step=0.004 / int(batch["worlds/steps"][0])))
        assert batch["bodies/blade/work"] == pytest.approx(alike["bodies/blade/work"][:, -1], rel=0.05)
        assert batch["bodies/blade/position"][0, 0] == pytest.approx(0.008, abs=3e-4)


def test_commands_survive_changes_of_the_step_by_a_mechanism(sandlot):
    job = flail(0.4, 1)
    with opened(sandlot, job) as batch:
        batch.set("bodies.hub.force.2", 0.2)
        finish(batch)
        assert batch.status == "ok"
        assert 2000 < batch["worlds/steps"][0] < 4000
        momentum = sum(
            batch[f"bodies/{name}/mass"] * batch[f"bodies/{name}/velocity"][:, 2] for name in job["bodies"]
        )
        assert momentum == pytest.approx(0.2 * 0.4, rel=0.01)


def test_a_fast_body_hits_a_ball_rather_than_pass_through_it(sandlot):
    bat = {"shape": "box", "size": [0.002, 0.05, 0.05], "drive": [{"velocity": [0, 0, 0]}]}
    ball = {"shape": "sphere", "radius": 0.002, "mass": 0.01, "position": [0.1, 0, 0]}
    with opened(
        sandlot,
        {"duration": 0.01, "sample_period": 0.005, "gravity": 0, "bodies": {"bat": bat, "ball": ball}},
    ) as batch:
        batch.set("bodies.bat.drive.velocity.0", 50)
        finish(batch)
        assert batch.status == "ok"
        assert batch["bodies/ball/velocity"][0] == pytest.approx([50, 0, 0], abs=0.01)


@pytest.mark.parametrize("job", [SMALL, CLOTH], ids=["grains", "cloth"])
def test_a_world_that_is_commanded_too_fast_fails_and_waits_for_its_reset(sandlot, job):
    with opened(sandlot, changed(job, sweep={"copies": 2})) as batch:
        batch.set(f"{VELOCITY}.0", [0.3, 5000])
        batch.step()
        assert (batch.status.tolist(), batch.failure.tolist()) == (["pending", "diverged"], ["none", "speed"])
        batch.set(f"{VELOCITY}.0", [0.3, np.nan])
        batch.step()
        assert batch.time.tolist() == [0.02, 0]
        batch.reset(~batch.running)
        first, second = finish(batch)
        assert first == second


def test_a_sunk_world_stays_at_the_sample_of_its_failure(sandlot):
    job = changed(
        MACHINE, {"bodies.wall": {"shape": "plane", "position": [0, 0, 0.088]}, "bodies.ball": None}
    )
    with opened(sandlot, job) as batch:
        batch.set("bodies.cart.drive.velocity.2", -0.3)
        finish(batch)
        assert batch.status in ("sunk", "unresolved")
        assert batch.time - PERIOD <= batch["worlds/failure_time"] <= batch.time < job["duration"]


@pytest.mark.parametrize("save_memory", [False, True])
def test_a_reset_world_has_the_bits_of_a_fresh_one_while_the_others_go_on(sandlot, save_memory):
    fresh = sandlot.run(SWEEP)["worlds/digest"].tolist()
    with opened(sandlot, SWEEP, save_memory=save_memory, queues=2) as batch:
        batch.set(VELOCITY, [4, 0, 1], mask=[True, False, True])  # which halves their steps
        batch.step()
        batch.reset([True, False, False])
        batch.reset([False, False, True], {"materials.sand.friction_angle": np.array([25])})
        assert batch.time.tolist() == [0, 0.01, 0]
        assert batch["parameters/materials.sand.friction_angle"].tolist() == [25, 30, 25]
        assert finish(batch) == [fresh[0], fresh[1], fresh[0]]
        batch.reset([False, False, True])
        assert finish(batch)[2] == fresh[0]
        batch.reset([False, False, True], {})
        assert finish(batch)[2] == fresh[2]


def test_a_joints_units_follow_its_type_through_resets_and_restores(cpu):
    paths = ["bodies/ram/joint_position", "bodies/ram/joint_force", "bodies.ram.joint.servo.target"]
    paths += ["bodies.ram.joint.force", "bodies.wheel.joint.motor.speed", "bodies.ram.force.0"]
    swapped = {"bodies.ram.joint.type": "hinge", "bodies.wheel.joint.type": "slide"}
    with opened(cpu, changed(MACHINE, sweep={"copies": 2})) as batch:
        saved = batch.save(0)
        batch.reset(np.array([False, True]), swapped)
        either = ["m or degree", "N or N m", "m or degree", "N or N m", "m s-1 or degree s-1", "N"]
        assert list(map(batch.units, paths)) == either
        batch.reset(overrides=swapped)
        assert list(map(batch.units, paths)) == ["degree", "N m", "degree", "N m", "m s-1", "N"]
        batch.restore(saved)
        assert list(map(batch.units, paths)) == ["m", "N", "m", "N", "degree s-1", "N"]


def test_a_reset_may_change_the_number_of_grains(sandlot):
    with opened(sandlot, SWEEP, worlds=[0, 2]) as batch:
        batch.reset([False, True], {"fills.bed.size": [0.02, 0.025, 0.01]})
        assert batch["world"].tolist() == [0, 2]
        assert np.isfinite(batch["frames/fills/bed/position"][:, :, 0]).sum(axis=1).tolist() == [640, 320]


@pytest.mark.parametrize("speed", [0.2, 4])
def test_a_restored_world_is_a_copy_of_the_saved_one_until_its_reset(sandlot, speed):
    with opened(sandlot, SWEEP, queues=2) as batch:
        start = batch["fills/bed/centroid"]
        batch.set(f"{VELOCITY}.2", speed)
        batch.step()
        saved, grains = batch.save(1), batch["frames/fills/bed/velocity"][1]
        digests = finish(batch, feedback)
        batch.reset()
        batch.restore(saved, [True, True, False])
        assert (batch["frames/fills/bed/velocity"][:2] == grains).all()
        assert batch["world"].tolist() == [1, 1, 2]
        assert finish(batch, feedback)[:2] == [digests[1]] * 2 != digests[:2]
        batch.reset()
        assert (batch["fills/bed/centroid"] == start).all()


def test_commands_survive_changes_of_the_step_by_the_grains(sandlot):
    sled = {"shape": "sphere", "radius": 0.005, "position": [0, 0.03, 0.03], "mass": 1}
    job = changed(SMALL, {"bodies.sled": sled}, grid={"voxel": 0.005, "min": [-0.2] * 3, "max": [0.2] * 3})
    with opened(sandlot, job) as batch:
        batch.set("bodies.sled.force.0", 1500)
        batch.set(f"{VELOCITY}.0", 0.1)
        batch.step()
        saved = batch.save(0)
        digests = finish(batch, lambda batch: batch.set("bodies.sled.force.0", -1500 * (batch.time < 0.015)))
        assert batch["worlds/steps"] > 1.5 * 0.04 / batch["worlds/step"]
        assert batch["bodies/blade/position"][0, 0] == pytest.approx(-0.018, abs=3e-5)
        assert batch["bodies/sled/position"][0, 0] == pytest.approx(0.15, rel=0.02)
        batch.reset()
        batch.restore(saved)
        assert (
            finish(batch, lambda batch: batch.set("bodies.sled.force.0", -1500 * (batch.time < 0.015)))
            == digests
        )


def test_a_batch_starts_from_a_saved_bed(sandlot):
    first = sandlot.run(changed(SMALL, frames={"state": True}))
    job = changed(SMALL, {"fills.bed": {"saved": {"file": first.path.name, "world": 0, "fill": "bed"}}})
    with opened(sandlot, job) as batch:
        assert finish(batch) == sandlot.run(job)["worlds/digest"].tolist()


def test_ctrl_c_interrupts_a_step_and_the_next_one_finishes_it(cpu, monkeypatch):
    monkeypatch.setattr("sandlot.batch.PATIENCE", 0.001)
    job = changed(SMALL, duration=0.5, sample_period=0.5, **{"bodies.blade.drive.0.velocity.0": 0.02})
    with opened(cpu, job) as batch:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.02, os.kill, [os.getpid(), signal.SIGINT]).start()
            batch.step()
        assert batch.time == 0
        with pytest.raises(InputError, match="interrupted; step again"):
            batch.save(0)
        with pytest.raises(InputError, match="interrupted; step again"):
            batch.reset(np.array([False]))
        batch.step()
        assert batch["worlds/digest"] == cpu.run(job)["worlds/digest"]


BAD = [
    (lambda b: b["contacts/blade/bed/forse"], "no dataset.*did you mean 'contacts/blade/bed/force'"),
    (lambda b: b[0], "expected a path"),
    (lambda b: b["time\0"], "null character"),
    (lambda b: b.set("bodies.blade.drive.velocty", 1), f"no signal or drive.*did you mean '{VELOCITY}'"),
    (lambda b: b.set("bodies.ground.drive.velocity", [1, 0, 0]), "no signal or drive"),
    (lambda b: b.set(f"{VELOCITY}.3", 1), "no signal or drive"),
    (lambda b: b.set(VELOCITY, 1), r"expected shape \(3,\) or \(3, 3\), not \(\)"),
    (lambda b: b.set(f"{VELOCITY}.0", [1, 2]), r"expected shape \(\) or \(3,\), not \(2,\)"),
    (lambda b: b.set(VELOCITY, [[1], [1, 2]]), VELOCITY),
    (lambda b: b.set(f"{VELOCITY}.0", "1"), "not dtype <U1"),
    (lambda b: b.set(f"{VELOCITY}.0", 1j), "not dtype complex"),
    (lambda b: b.set(f"{VELOCITY}.0", [1, 1, np.nan]), "world 2 of the batch is NaN"),
    (lambda b: b.set(f"{VELOCITY}.0", [1, np.inf, 1]), "world 1 .* over the limit of 10000 m s-1"),
    (lambda b: b.reset([0, 1, 1]), "mask: expected dtype bool"),
    (lambda b: b.reset([True]), r"shape \(3,\)"),
    (lambda b: b.reset(None, ["a=1"]), "expected a mapping"),
    (lambda b: b.reset(None, {"duration": 1}), "all worlds share it"),
    (lambda b: b.reset(None, {"bodies.blade.fricton": 1}), "did you mean 'friction'"),
    (lambda b: b.reset(None, {"bodies.blade.friction": np.array([1, 1, -1])}), "reset of world 2"),
    (lambda b: b.reset(None, {"bodies.blade.friction": np.ones(2)}), "a row for each"),
    (lambda b: b.reset(None, {"bodies.blade.size": [1, 1, 1]}), "bed"),
    (lambda b: b.save(3), "no world 3"),
    (lambda b: b.restore("saved"), "what `save` gave"),
]


def test_bad_input_is_named_and_changes_nothing(cpu):
    with opened(cpu, SWEEP) as batch, opened(cpu, SWEEP, worlds=0) as other:
        batch.step()
        for call, message in [*BAD, (lambda b: b.restore(other.save(0)), "not saved from this batch")]:
            with pytest.raises(InputError, match=message):
                call(batch)
        assert batch.time.tolist() == [0.01] * 3
        assert finish(batch) == cpu.run(SWEEP)["worlds/digest"].tolist()
    for call in (batch.step, batch.reset, lambda: batch.running, lambda: batch.set(VELOCITY, [0, 0, 0])):
        with pytest.raises(InputError, match="the batch is closed"):
            call()
    batch.close()


def test_a_bad_job_gets_the_commands_message_and_nothing_is_printed(cpu, capfd, monkeypatch):
    monkeypatch.chdir(cpu.folder)
    message = cpu.refusal(changed(SWEEP, {"bodies.blade.fricton": 1}))
    with pytest.raises(InputError) as raised:
        Batch("job.yaml")
    assert f"sandlot: {raised.value}" == message
    for options, cause in [
        ({"backend": "gpu"}, "auto, cuda or cpu"),
        ({"worlds": [3]}, "worlds: "),
        ({"threads": -1}, "threads"),
    ]:
        with pytest.raises(InputError, match=cause):
            Batch(cpu.write(SWEEP), **options)
    assert capfd.readouterr() == ("", "")


class Foreign:
    """An array that has nothing but DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_dlpack_passes_values_both_ways_and_they_outlive_the_batch(cpu):
    commands = (np.arange(18, dtype=np.float32).reshape(3, 6) / 64)[::-1, ::2].T
    with opened(cpu, SWEEP, device=True) as batch:
        batch.set(VELOCITY, Foreign(commands), mask=Foreign(np.array([True, True, True])))
        batch.step()
        velocity = np.from_dlpack(batch["bodies/blade/velocity"])
        for path in ("worlds/status", "frames/fills/bed/position", "fills/bed/count"):
            np.testing.assert_array_equal(np.from_dlpack(batch[path]), batch.numpy(path), strict=True)
        batch.set(VELOCITY, batch["bodies/ground/velocity"])
        batch.step()
        assert not batch.numpy("bodies/blade/velocity").any()
    np.testing.assert_allclose(velocity, commands, atol=1e-12)


def test_the_sanitizers_controller_resets_and_restores(sandlot):
    for first, second in exercise(sandlot.backend):
        np.testing.assert_array_equal(first, second)


@pytest.mark.gpu
def test_pytorch_reads_and_commands_on_the_gpu(gpu):
    torch = pytest.importorskip("torch")

    def on_device(batch):
        force = torch.from_dlpack(batch[FORCE])
        assert force.is_cuda
        batch.set(f"{VELOCITY}.0", 0.3 + force[:, 0].clamp(-0.2, 0))

    with opened(gpu, SWEEP, device=True) as batch, opened(gpu, SWEEP) as plain:
        while batch.running.any():
            on_device(batch)
            batch.step()
        assert batch.numpy("worlds/digest").tolist() == finish(plain, feedback)


@pytest.mark.gpu
@pytest.mark.parametrize("module, to_numpy", [("torch", "cpu"), ("cupy", "get"), ("jax.dlpack", "__array__")])
def test_grains_pass_to_other_libraries_on_the_gpu(gpu, module, to_numpy, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    other = pytest.importorskip(module)
    with opened(gpu, SWEEP, device=True) as batch, opened(gpu, SWEEP, backend="cpu") as on_cpu:
        batch.step()
        on_cpu.step()
        for path in ("frames/fills/bed/position", "frames/fills/bed/pressure", "fills/bed/count"):
            theirs = other.from_dlpack(batch[path])
            assert theirs.__dlpack_device__() == (2, 0)
            np.testing.assert_array_equal(np.asarray(getattr(theirs, to_numpy)()), on_cpu[path], strict=True)
            np.testing.assert_array_equal(batch.numpy(path), on_cpu[path], strict=True)


@pytest.mark.gpu
def test_a_gpu_array_goes_back_in_as_a_command(gpu):
    with opened(gpu, SWEEP, device=True) as batch:
        still = batch["bodies/ground/velocity"]
        assert still.__dlpack_device__() == (2, 0)
        batch.set(VELOCITY, still)
        batch.step()
        assert not batch.numpy("bodies/blade/velocity").any()


def test_the_benchmark_runs_small(cpu):
    script = ROOT / "analysis/control_benchmark.py"
    done = cpu.call(
        script, "--small", "--resets=10", program=sys.executable, environment={"OMP_NUM_THREADS": "1"}
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert all(name in done.stdout for name in ["NumPy", "PyTorch", "ms to reset", "over 10 resets"])


@pytest.mark.parametrize("job", [SWEEP, changed(CLOTH, sweep={"copies": 3})], ids=["grains", "cloth"])
def test_after_any_calls_a_world_is_what_its_own_commands_make_of_a_fresh_one(cpu, job):
    generator = np.random.default_rng(4)
    job = changed(job, duration=0.01, sample_period=0.002)
    with opened(cpu, job, queues=2) as batch:
        own = [(world, {}) for world in range(3)]
        stories = [(start, ()) for start in own]  # each world's start, and its commands since
        for verb in generator.choice(["step", "reset", "change", "restore"], 40, p=[0.55, 0.15, 0.1, 0.2]):
            mask = generator.random(3) < 0.5
            if verb == "step":
                rises = generator.choice([0, 0.1, 1, 6], 3)
                for world in np.flatnonzero(batch.running):
                    stories[world] = (stories[world][0], (*stories[world][1], rises[world]))
                batch.set(f"{VELOCITY}.2", rises)
                batch.step()
            elif verb == "restore":
                source = generator.integers(3)
                batch.restore(batch.save(source), mask)
                stories = [stories[source if mask[world] else world] for world in range(3)]
            else:
                changes = {"bodies.blade.friction": generator.random()} if verb == "change" else None
                batch.reset(mask, changes)
                for world in np.flatnonzero(mask):
                    own[world] = (world, changes or own[world][1])
                    stories[world] = (own[world], ())
            batch[next(path for path in batch.datasets if path.startswith("frames/"))]
        digests = finish(batch)
    for digest, ((world, changes), rises) in zip(digests, stories, strict=True):
        with opened(cpu, job, worlds=world, overrides=changes) as fresh:
            for rise in rises:
                fresh.set(f"{VELOCITY}.2", rise)
                fresh.step()
            assert finish(fresh) == [digest]
