"""--reuse copies the worlds whose inputs are unchanged, and its file is that of a fresh run."""

import json
import random
import re
import shutil
import signal

import h5py
import numpy as np
import pytest
from harness import OK, PENDING, ROOT, SMALL, Results, changed
from processes import assert_same_file, resume, started, wait_until
from scenes import CLOTH_SCENES

BRIEF = changed(SMALL, duration=0.004, sample_period=0.001)
WEDGE = ROOT / "tests/fixtures/wedge.obj"


def slopes(*values, **top):
    return changed(BRIEF, sweep={"product": {"slope": list(values)}}, **top)


def count_in(done):
    return int(re.search(r"reused (\d+) of", done.stdout)[1])


def reused(cpu, job, old, codes=(0,), **options):
    """How many worlds the job takes from the old file, having checked that its own is a fresh run's."""
    fresh = cpu.run(job, codes=codes)
    done = resume(cpu, "--reuse", old, codes=codes, **options)
    assert_same_file(cpu.folder / "job.h5", fresh)
    assert f"job.yaml: {len(fresh['world']) - count_in(done)} world" in done.stdout
    (cpu.folder / "job.h5").unlink()
    return count_in(done)


@pytest.mark.usefixtures("each_mpi_io")
def test_a_sweep_grows_and_is_reordered(cpu):
    old = cpu.run(slopes(1, 2, 3, 4), "--worlds=0-2").path
    assert reused(cpu, slopes(3, 7, 4, 1, 2, 8), old, ranks=2) == 3


@pytest.mark.parametrize("seed", range(4))
def test_random_sweeps_with_frames(cpu, seed):
    rng = random.Random(seed)

    def sweep(period):
        worlds = [(rng.choice([0, 5]), rng.choice([0.02, 0.03, 0.04])) for _ in range(8)]
        filmed = rng.sample(range(8), 4)
        cases = [{"slope": slope, "fills.bed.size.0": size} for slope, size in worlds]
        return (
            changed(BRIEF, frames={"period": period, "worlds": filmed}, sweep={"cases": cases}),
            worlds,
            filmed,
        )

    periods = [(0.001, 0.002), (0.002, 0.002), (0.002, 0.001), (0.001, 0.003)][seed]
    (old_job, old, old_filmed), (job, new, filmed) = map(sweep, periods)
    with_frames = [old[world] for world in old_filmed] if periods[0] <= periods[1] else []
    expected = sum(values in (with_frames if world in filmed else old) for world, values in enumerate(new))
    assert reused(cpu, job, cpu.run(old_job).path) == expected


def test_cloth_and_free_bodies_are_copied(cpu):
    cloth = changed(CLOTH_SCENES["cloth_heap"], duration=0.008, sample_period=0.004, frames={"worlds": "all"})
    ball = {"shape": "sphere", "radius": 0.01, "mass": 0.1, "position": [0.2, 0, 0.01]}
    for job in changed(cloth, cloth_solver=None), changed(BRIEF, {"bodies.ball": ball}):
        old = cpu.run(changed(job, sweep={"product": {"slope": [1, 2]}})).path
        assert reused(cpu, changed(job, sweep={"product": {"slope": [2, 3, 1]}}), old) == 2


@pytest.mark.parametrize(
    "changes, count",
    [
        ({"vars": {"half": 0.5}, "bodies.blade.friction": "=half", "slope": 0, "checks": {"escaped": 0}}, 1),
        ({"materials": {"clay": {"preset": "sand_silica_dry"}}, "fills.bed.material": "clay"}, 1),
        ({"materials.unused": {"preset": "sand_silica_dry", "density": 1}}, 1),
        ({"materials.sand.density": 1234}, 0),
        ({"bodies.blade.drive.0.velocity.0": 0.31}, 0),
        ({"checks.depth": 0.002}, 0),
        ({"sample_period": 0.002}, 0),
        ({"duration": 0.002}, 0),
        ({"frames": {}}, 0),
        ({"regions.all": {"shape": "sphere", "radius": 1}}, 0),
        ({"bodies": dict(reversed(SMALL["bodies"].items()))}, 0),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, dict) else None,
)
def test_only_what_decides_the_results_counts(cpu, changes, count):
    assert reused(cpu, changed(BRIEF, changes), cpu.run(BRIEF).path) == count


def test_a_link_without_a_velocity_is_not_one_at_rest(cpu):
    link = {"mass": 1, "joint": {"type": "slide", "axis": [1, 0, 0], "parent": "blade"}}
    job = changed(BRIEF, {"bodies.link": link})
    assert reused(cpu, changed(job, {"bodies.link.velocity": [0, 0, 0]}), cpu.run(job).path) == 0


def test_files_count_by_what_they_hold(cpu):
    shutil.copy(WEDGE, cpu.folder / "a.obj")
    shutil.copy(WEDGE, cpu.folder / "b.obj")
    files = {"push.csv": "time,value\n0,1\n1,2\n", "path.csv": "time,x,y,z\n0,0,0,3\n1,1,0,3\n"}
    for name, text in files.items():
        cpu.write(text, name)
    tool = {"shape": "mesh", "file": "a.obj", "position": [0, 0, 2], "mass": 1, "force": ["push.csv", 0, 0]}
    probe = {"shape": "sphere", "radius": 0.01, "drive": {"table": "path.csv"}}
    job = changed(BRIEF, {"bodies.tool": tool, "bodies.probe": probe})
    old = cpu.run(job).path
    assert reused(cpu, changed(job, {"bodies.tool.file": "b.obj"}), old) == 1
    for name, text in files.items():
        cpu.write(text.replace("\n1,", "\n2,"), name)
        assert reused(cpu, job, old) == 0
        cpu.write(text, name)
    cpu.write(re.sub(r"(?m)^v (\S+)", lambda found: f"v {2 * float(found[1])}", WEDGE.read_text()), "a.obj")
    assert reused(cpu, job, old) == 0


def test_a_mesh_counts_with_the_file_that_holds_its_vertices(cpu):
    corners = np.float32([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]])[[0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]]
    model = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 12, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 144}],
        "buffers": [{"uri": "tool.bin", "byteLength": 144}],
    }
    cpu.write(json.dumps(model), "tool.gltf")
    cpu.write((corners / 50).tobytes(), "tool.bin")
    job = changed(
        BRIEF, {"bodies.tool": {"shape": "mesh", "file": "tool.gltf", "position": [0, 0, 2], "mass": 1}}
    )
    old = cpu.run(job).path
    assert reused(cpu, job, old) == 1
    cpu.write((corners / 40).tobytes(), "tool.bin")
    assert reused(cpu, job, old) == 0


@pytest.mark.parametrize("name, codes", [("format_1", (1,)), ("stopped_1", (0,))])
def test_files_of_format_1_are_reused_where_they_have_all_that_is_needed(cpu, name, codes):
    old = Results(ROOT / f"tests/fixtures/{name}.h5")
    fresh = cpu.run(old["inputs/job"], codes=codes)
    with h5py.File(old.path) as then, h5py.File(fresh.path) as now:
        suits = (
            then.attrs["physics_version"] == now.attrs["physics_version"]
            and fresh.world(0).keys() <= old.keys()
        )
    finished = np.count_nonzero(old["worlds/status"])
    assert reused(cpu, old["inputs/job"], old.path, codes) == (finished if suits else 0)


def test_a_failed_world_is_copied_with_its_verdict(cpu):
    job = changed(SMALL, {"grid.max": [0.021, 0.1, 0.1], "fills.bed.velocity": [1, 0, 0]})
    assert reused(cpu, job, cpu.run(job, codes=(1,)).path, codes=(1,)) == 1


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda file: file.attrs.modify("physics_version", 0), "its physics version is 0"),
        (lambda file: file.pop("fills/bed/volume"), "it has no /fills/bed/volume"),
    ],
)
def test_it_says_why_a_file_will_not_do(cpu, spoil, cause):
    old = cpu.run(BRIEF).path
    with h5py.File(old, "r+") as file:
        spoil(file)
    assert f"reused 0 of 1 world from 1.h5, since {cause}" in resume(cpu, "--reuse=1.h5").stdout


@pytest.mark.parametrize(
    "old, new, cause",
    [
        (None, {}, "it has no frames\n"),
        ({"period": 0.02}, {"period": 0.01}, "its frames are at other times"),
        ({}, {"state": True}, "it has no /frames/state"),
        ({}, {"contacts": True}, "it has no /frames/fills/bed/contact_"),
        ({"worlds": [1]}, {}, "it has no frames of some that need them"),
    ],
)
def test_it_says_why_frames_will_not_do(cpu, old, new, cause):
    job = changed(SMALL, sweep={"product": {"slope": [0, 1]}})
    path = cpu.run(changed(job, frames=old)).path
    done = cpu.call("run", cpu.write(changed(job, frames=new)), "--reuse", path.name)
    assert f"reused 1 of 2 worlds from 1.h5, since {cause}" in done.stdout


def test_a_bad_file_is_refused(cpu):
    assert "gone.h5: cannot read it" in cpu.refusal(BRIEF, "--reuse=gone.h5")
    assert "job.yaml: not a whole sandlot result file" in cpu.refusal(BRIEF, "--reuse=job.yaml")
    with h5py.File(cpu.run(BRIEF).path, "r+") as file:
        del file["fills/bed/mass"]
        file["fills/bed/mass"] = [1.0]
    assert "a dataset has the wrong shape" in cpu.refusal(BRIEF, "--reuse=1.h5")


def test_worlds_chooses_among_the_rest_and_resume_copies_what_is_pending(cpu):
    first, second = cpu.run(slopes(1)).path, cpu.run(slopes(1, 2, 3)).path
    fresh = cpu.run(slopes(4, 3, 2, 1))
    assert count_in(resume(cpu, "--reuse", first, "--worlds=1")) == 1
    assert list(Results(cpu.folder / "job.h5")["worlds/status"]) == [PENDING, OK, PENDING, OK]
    assert count_in(resume(cpu, "--reuse", second)) == 1
    assert_same_file(cpu.folder / "job.h5", fresh)


def test_the_old_file_may_be_the_output(cpu):
    cpu.write(slopes(1, 2, frames={"worlds": "all"}))
    resume(cpu)
    job = slopes(3, 2, 4, 1, frames={"worlds": "all"})
    fresh = cpu.run(job)
    assert "it exists" in cpu.refusal(job, "--reuse=job.h5")
    assert count_in(cpu.call("run", "job.yaml", "--reuse=job.h5", "--overwrite", "--worlds=0", ranks=2)) == 2
    assert "3 of 4 are done" in resume(cpu, "--reuse=job.h5").stdout
    assert_same_file(cpu.folder / "job.h5", fresh)
    assert not list(cpu.folder.glob("job.h5?*"))


def test_a_kill_while_the_output_is_copied_from_loses_no_world(cpu):
    cpu.write(BRIEF)
    resume(cpu)
    old = Results(cpu.folder / "job.h5")
    cpu.write(changed(BRIEF, sweep={"copies": 5000}))
    with started(cpu, "--reuse=job.h5", mode="--overwrite") as process:
        wait_until((cpu.folder / "job.h5.sandlot-new").exists, process)
        process.send_signal(signal.SIGKILL)
    assert "job.yaml: 0 worlds in" in resume(cpu, "--reuse=job.h5").stdout
    new = Results(cpu.folder / "job.h5")
    assert all(new.world(world) == old.world(0) for world in range(5000))


def test_plan_counts_what_is_left(cpu):
    old = cpu.run(slopes(1, 2)).path
    for values, left in [((1, 2, 3), 1), ((2, 1), 0)]:
        plan = json.loads(cpu.call("plan", cpu.write(slopes(*values)), "--reuse", old, "--json").stdout)
        assert (plan["worlds"], plan["reused"], plan["grain_steps"] > 0) == (left, 2, left > 0)
        assert "reused     2 more" in cpu.call("plan", "job.yaml", "--reuse", old).stdout
