"""plan, status, check and replay: what they tell people and scripts."""

import json
import shutil

import h5py
import numpy as np
import pytest
from harness import JOBS, ROOT, RUBBER, SMALL, Results, changed

# World 1 throws its bed out of the grid.
MIXED = changed(
    SMALL, {"grid.max": [0.03, 0.1, 0.1]}, sweep={"product": {"fills.bed.velocity.0": [0, 1, 0.01]}}
)


def report(sandlot, *arguments, code=0, **options):
    done = sandlot.call(*arguments, "--json", **options)
    assert done.returncode == code, done.stderr
    return json.loads(done.stdout)


def test_plan_tells_what_a_run_then_finds(cpu):
    job = changed(SMALL, sweep={"product": {"grid.voxel": [0.005, 0.004], "slope": [0, 1, 2]}})
    plan = report(cpu, "plan", cpu.write(job), "--backend=cpu", "--shard-size=4")
    assert [path.name for path in cpu.folder.iterdir()] == ["job.yaml"]
    results = cpu.run(job)
    grains, steps = results["worlds/grains"], results["worlds/steps"]
    assert (plan["worlds"], plan["shards"]) == (6, 2)
    for size, world in [(plan["cheapest"], 0), (plan, 3)]:
        assert (size["grains"], size["steps"]) == (grains[world], steps[world])
        assert size["step"] == pytest.approx(results["worlds/step"][world])
    assert plan["grain_steps"] == pytest.approx(grains @ steps, rel=0.1)
    assert report(cpu, "plan", "job.yaml", "--worlds=0-1", ranks=2)["worlds"] == 2


@pytest.mark.parametrize("job", sorted(JOBS.glob("*.yaml")), ids=lambda path: path.stem)
def test_plan_knows_the_size_of_the_file(cpu, job):
    settings = ["settle=0.001", "duration=0.001", "sample_period=0.0001", "frames={}"]
    brief = ["--worlds=0", *(f"--set={setting}" for setting in settings)]
    planned = report(cpu, "plan", job, *brief, "--threads=1")["file_bytes"]
    assert planned == pytest.approx(cpu.run(job, *brief).path.stat().st_size, rel=0.05)


def test_plan_prints_its_figures_and_refuses_what_run_refuses(cpu):
    shown = cpu.call("plan", JOBS / "blade.yaml", "--backend=cuda").stdout
    for words in ["1024 worlds, all valid", "16128 grains", "60 x 48 x 22 voxels", "GiB a GPU", "file size"]:
        assert words in shown
    refusal = cpu.refusal(changed(SMALL, sweep={"product": {"slope": [0] * 3000 + [999] + [0] * 3000}}))
    done = cpu.call("plan", "job.yaml")
    assert (done.returncode, done.stdout, done.stderr) == (2, "", refusal + "\n")
    assert "in world 3000" in refusal


BALL = {"shape": "sphere", "radius": 0.01, "position": [0, 0, 0.02], "mass": 0.1}
SOFT = {"materials.sand.youngs_modulus": 100}
STILL = SOFT | {"bodies.blade": None}


@pytest.mark.parametrize(
    "bound, changes, step",
    [
        ("stiffness", {"materials.sand.poisson_ratio": 0.25}, 0.8 * 0.005 * (1600 / 1e6) ** 0.5),
        ("stiffness", {"materials.sand.poisson_ratio": 0.45}, 0.8 * 0.005 * (1600 * 0.1 / 1e6) ** 0.5),
        ("stiffness", {"materials.sand": RUBBER}, 0.8 * 0.005 * (1000 * 0.4 / 1e6) ** 0.5),
        ("flow_stress", {"materials.sand": {"preset": "mud", "yield_stress": 1e4, "viscosity": 0}}, 2.6e-5),
        ("speed", SOFT | {"gravity": 0}, 0.05 * 0.005 / 0.3),
        (
            "bed_weight",
            STILL | {"fills.bed.size.2": 1, "fills.bed.position.2": 0.5},
            0.005 / (80 * 9.81) ** 0.5,
        ),
        ("links", STILL | {"bodies.ball": BALL, "fills": None, "step": 1}, (0.003 * 0.00125 / 9.81) ** 0.5),
        ("default", {"fills": None}, 2e-4),
        ("step", {"step": 1e-5}, 1e-5),
        ("sample_period", {"sample_period": 1e-5}, 1e-5),
    ],
)
def test_plan_names_the_bound_that_set_the_step(cpu, bound, changes, step):
    plan = report(cpu, "plan", cpu.write(changed(SMALL, changes)))
    assert plan["step_bound"] == bound
    assert plan["step"] == pytest.approx(step, rel=0.1)


def test_plan_counts_the_voxels_across_each_moving_body(cpu):
    job = changed(SMALL, {"bodies.ball": BALL}, sweep={"product": {"grid.voxel": [0.005, 0.0025]}})
    plan = report(cpu, "plan", cpu.write(job))
    for size, factor in [(plan["cheapest"], 1), (plan, 2)]:
        across = {name: [n / factor for n in voxels] for name, voxels in size["voxels_across"].items()}
        assert across == {"blade": pytest.approx([0.8, 3, 4]), "ball": pytest.approx([4, 4, 4])}
    shown = cpu.call("plan", "job.yaml").stdout
    assert "'blade' is 0.8 x 3 x 4 voxels across" in shown
    assert "s, set by 'stiffness'" in shown


@pytest.mark.parametrize("worlds, ranks", [(5, 5), (64, 8), (100, 3), (1024, 32)])
def test_shards_shrink_so_that_every_rank_has_one(cpu, worlds, ranks):
    plan = report(cpu, "plan", cpu.write(changed(SMALL, sweep={"copies": worlds})), "--ranks", ranks)
    for fit in [plan["cpu"], plan["cuda"]]:
        assert fit["shards"] >= ranks
        assert fit["shard_size"] <= -(-worlds // ranks)


@pytest.mark.parametrize("worlds, shards, size", [(1, 1, 1), (64, 6, 11), (384, 6, 64), (1024, 19, 64)])
def test_a_gpu_gets_work_for_all_its_queues_and_gets_it_soon(cpu, worlds, shards, size):
    plan = report(cpu, "plan", cpu.write(changed(SMALL, sweep={"copies": worlds})), "--backend=cpu")
    assert (plan["cuda"]["shards"], plan["cuda"]["shard_size"]) == (shards, size)
    assert plan["cpu"]["shard_size"] == min(worlds, 64)


@pytest.mark.parametrize(
    "worlds, options, size", [(1024, [], 171), (4096, [], 256), (4096, ["--shard-size=64"], 64)]
)
def test_a_gpu_takes_more_worlds_at_once_if_they_have_only_bodies(cpu, worlds, options, size):
    job = changed(SMALL, fills=None, sweep={"copies": worlds})
    plan = report(cpu, "plan", cpu.write(job), "--backend=cpu", *options)
    assert (plan["cuda"]["shard_size"], plan["cpu"]["shard_size"]) == (size, 64)


def test_shards_shrink_to_fit_the_gpu(cpu):
    job = cpu.write(changed(SMALL, {"grid.voxel": 0.0002}, sweep={"copies": 512}))
    fit = report(cpu, "plan", job, environment={"CUDA_VISIBLE_DEVICES": ""})["cuda"]
    assert fit["shard_size"] < 8
    assert 20e9 < fit["memory_bytes"] < 80e9


def test_status_and_check_count_the_worlds(cpu):
    path = cpu.run(MIXED, "--worlds=0-1", codes=(1,)).path
    counts = {"worlds": 3, "done": 2, "failed": 1, "pending": 1, "ok": 1, "escaped": 1, "sunk": 0}
    assert report(cpu, "status", path).items() >= (counts | {"running": False}).items()
    assert "2 of 3 worlds done, 1 pending, 1 failed" in cpu.call("status", path).stdout
    checked = report(cpu, "check", path, code=1)
    assert checked.items() >= (counts | {"pending_worlds": "2"}).items()
    (failure,) = checked["failures"]
    assert (failure["world"], failure["check"]) == (1, "escaped")
    assert failure["parameters"] == {"fills.bed.velocity.0": 1}
    assert failure["time"] == pytest.approx(0.011, abs=0.005)


def test_json_keeps_any_file_name_as_text(cpu):
    name = 'a "b" \\ \n größe 🏖.h5'
    shutil.copy(cpu.run(SMALL).path, cpu.folder / name)
    assert report(cpu, "status", name)["file"] == report(cpu, "check", name)["file"] == name


def test_replay_needs_the_result_file_alone(sandlot):
    shutil.copy(ROOT / "tests/fixtures/wedge.obj", sandlot.folder)
    sandlot.write("slope\n0\n7\n", "rows.csv")
    wedge = {"shape": "mesh", "file": "wedge.obj", "position": [-0.01, 0, 0.012], "mass": 0.05}
    job = changed(SMALL, {"bodies.blade": wedge}, sweep={"table": "rows.csv"})
    first = sandlot.run(job, "--set=bodies.ground.friction=0.2")
    for name in ["wedge.obj", "rows.csv", "job.yaml"]:
        (sandlot.folder / name).unlink()
    done = sandlot.call("replay", first.path, "--world=1", "--backend=cpu", "--threads=1")
    assert (done.returncode, "matches that in" in done.stdout) == (0, True), done.stderr
    again = Results(sandlot.folder / "1_world1.h5")
    assert again.world(1) == first.world(1)
    assert list(again["frames/frame_world"]) == [1]
    assert np.isfinite(again["frames/fills/bed/position"]).all()


@pytest.mark.parametrize(
    "arguments, code, message",
    [
        (["--world=1"], 0, "world 1 is escaped"),
        (["--world=0", "--set=slope=1"], 1, "differs from"),
        (["--world=2"], 1, "has none to match"),
        (["--world=3"], 2, "there is no world 3"),
        ([], 2, "say which world"),
        (["--world=0", "-o", "1.h5", "--overwrite"], 2, "the output is the file to replay"),
    ],
)
def test_replay_gives_0_only_for_the_same_digest(cpu, arguments, code, message):
    path = cpu.run(MIXED, "--worlds=0-1", codes=(1,)).path
    before = path.read_bytes()
    done = cpu.call("replay", path, "--threads=1", *arguments)
    assert (done.returncode, message in done.stdout + done.stderr) == (code, True)
    assert path.read_bytes() == before


READERS = [
    ["check"],
    ["status"],
    ["replay", "--world=0", "--overwrite"],
    ["run", "job.yaml", "--resume", "-o"],
]


def foreign(path, status=None):
    with h5py.File(path, "w") as file:
        file["data"] = [1]
        if status is not None:
            file.attrs["format_version"] = 1
            file["worlds/status"] = status


@pytest.mark.parametrize("command", READERS, ids=lambda command: command[0])
def test_a_truncated_or_foreign_file_gets_a_message_and_stays_as_it_is(cpu, command):
    whole, path = cpu.run(SMALL).path.read_bytes(), cpu.folder / "bad.h5"
    makers = [lambda size=size: path.write_bytes(whole[:size]) for size in [0, 7, 100, 9000, len(whole) - 1]]
    makers += [lambda status=status: foreign(path, status) for status in [None, 1, [9], ["ok"], [[[1]]]]]
    for make in makers:
        make()
        before = path.read_bytes()
        done = cpu.call(*command, path.name)
        assert done.returncode == 2
        assert done.stderr.startswith("sandlot: bad.h5: not a whole sandlot result file")
        assert done.stderr.count("\n") == 1
        assert path.read_bytes() == before


def test_plan_counts_vertices_and_gives_a_time_for_cloth(cpu):
    plan = report(cpu, "plan", JOBS / "cloth_slope.yaml")
    assert (plan["vertices"], plan["steps"]) == (49, 50)
    assert plan["cpu"]["seconds"] > 0
    assert "49 vertices" in cpu.call("plan", JOBS / "cloth_slope.yaml").stdout
