"""Opening a result file, its summary, and what is said of a bad one."""

import re
import shutil
import subprocess
import time
import tracemalloc

import h5py
import numpy as np
import pytest
from harness import ENVIRONMENT, PROGRAM, ROOT, SMALL, changed

import sandlot

SPEED, ANGLE = "bodies.blade.drive.0.velocity.0", "materials.sand.friction_angle"


def test_every_dataset_reads_as_h5py_reads_it(swept):
    tree = sandlot.open(swept.path)
    for name, values in swept.items():
        if np.asarray(values).dtype.kind != "S" and not name.endswith("/part"):
            np.testing.assert_array_equal(tree[name], values, name)
            assert tree[name].attrs["units"]
    force = tree["contacts/blade/bed/force"]
    assert force.dims == ("world", "time", "xyz")
    assert list(force[ANGLE]) == [28, 33, 38] * 2
    assert force[ANGLE].attrs["units"] == "degree"
    assert force.sel(world=[4, 1], time=0.02, xyz="z").values.tolist() == [
        swept["contacts/blade/bed/force"][world, 2, 2] for world in (4, 1)
    ]
    assert tree["inputs/job"].item().startswith("duration: 0.04")


def test_opening_reads_no_history(cpu):
    job = changed(SMALL, duration=0.1, sample_period=1e-4, sweep={"copies": 100})
    path = cpu.run(job, "--worlds", "0").path
    tracemalloc.start()
    tree = sandlot.open(path)
    assert tree["bodies/blade/position"][0, -1, 0] == pytest.approx(0.008)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 20


def test_half_written_rows_of_a_pending_world_are_masked(swept, tmp_path):
    path = shutil.copy(swept.path, tmp_path)
    with h5py.File(path, "r+") as file:
        file["worlds/status"][2] = 0
    tree = sandlot.open(path)
    for name in ("bodies/blade/position", "fills/bed/count", "worlds/step"):
        assert tree[name][2].isnull().all() and tree[name][[1, 3]].notnull().all()
    assert tree["frames/fills/bed/position"].sel(frame_world=2).isnull().all()
    assert (tree["worlds/digest"][2], tree["worlds/steps"][2]) == (0, -1)
    row = sandlot.summary(path).loc[2]
    assert (row["status"], row[ANGLE]) == ("pending", 38)
    assert row["blade/sinkage":].isna().all()


def test_a_file_opens_while_it_is_written(cpu):
    job = cpu.write(changed(SMALL, sweep={"copies": 2000}))
    arguments = [PROGRAM, "run", job, "--backend=cpu", "--threads=1", "--shard-size=1", "--quiet"]
    with subprocess.Popen(arguments, cwd=cpu.folder, env=ENVIRONMENT) as run:
        try:
            seen = []
            while len(set(seen) - {0}) < 2 and run.poll() is None:
                time.sleep(0.1)
                try:
                    table = sandlot.summary(cpu.folder / "job.h5")
                except sandlot.InputError:
                    assert not seen  # only before the run has laid the file out
                    continue
                done = table["status"] == "ok"
                assert (table["blade/peak_force"].notna() == done).all()
                seen.append(done.sum())
        finally:
            run.kill()
    assert 0 < seen[-2] < seen[-1] < 2000


def test_a_replaced_file_is_noticed_and_opens_anew(cpu):
    path = cpu.run(SMALL).path
    old = sandlot.open(path)
    cpu.call("run", "job.yaml", "-o", path, "--overwrite", "--backend=cpu", "--set", "duration=0.02")
    assert sandlot.open(path).sizes["time"] == 3
    with pytest.raises(sandlot.InputError, match="replaced it; open it again"):
        old["bodies/blade/position"].load()


def test_the_summary(swept, monkeypatch):
    monkeypatch.setattr("sandlot.results.VALUES_AT_ONCE", 60)  # blocks of four worlds
    table = sandlot.summary(swept.path, since=0.02)
    force = swept["contacts/blade/bed/force"][:, 3:]
    assert list(table)[:3] == [SPEED, ANGLE, "status"]
    assert list(table["blade/slide"]) == pytest.approx([0.008] * 3 + [0.012] * 3)
    assert list(table["blade/sinkage"]) == list(swept["bodies/blade/sinkage"][:, -1])
    assert list(table["blade/mean_force_x"]) == pytest.approx(force[:, :, 0].mean(axis=1))
    assert list(table["blade/peak_force"]) == pytest.approx(np.linalg.norm(force, axis=2).max(axis=1))
    assert list(table["ahead/bed/mass"]) == list(swept["regions/ahead/bed/mass"][:, -1])
    assert table.attrs["units"]["blade/peak_force"] == "N"


def test_a_force_is_the_sum_over_all_that_touches_the_body(cpu):
    results = cpu.run(changed(SMALL, {"bodies.blade.drive": None, "bodies.blade.mass": 0.01}))
    both = results["contacts/ground/bed/force"] + results["contacts/ground/blade/force"]
    assert results["contacts/ground/blade/force"].any()
    np.testing.assert_array_equal(sandlot.force(results.path, "ground"), both)
    np.testing.assert_array_equal(
        sandlot.force(results.path, "ground", "bed"), results["contacts/ground/bed/force"]
    )


def test_text_and_vectors_are_coordinates_and_no_name_clashes(cpu):
    sweep = {
        "materials.sand.preset": ["loam", "mud"],
        "gravity": [[0, 0, -9], [1, 0, -3]],
        "step": [5e-5, 2.5e-5],
    }
    bodies = {name: {"shape": "plane"} for name in ("time", "world", "status", "step")}
    tree = sandlot.open(cpu.run(changed(SMALL, bodies=bodies, duration=0.01, sweep={"product": sweep})).path)
    slide = sandlot.unstack(sandlot.slide(tree, "bed"))
    assert slide.dims == ("materials.sand.preset", "case", "step", "time")
    assert list(slide["materials.sand.preset"].values) == ["loam", "mud"]
    assert (list(slide["gravity.2"]), slide["gravity.1"]) == ([-9, -3], 0)
    assert sandlot.unstack(tree)["worlds/steps"].values[0, 0].tolist() == [200, 400]
    assert sandlot.summary(tree)["status/slide"].eq(0).all()


def test_a_body_or_a_fill_may_have_the_name_of_an_axis(cpu):
    bodies = {"world": SMALL["bodies"]["ground"], "time": SMALL["bodies"]["blade"]}
    job = changed(SMALL, bodies=bodies, fills={"corner": SMALL["fills"]["bed"]}, frames={"period": 0.04})
    results = cpu.run(job)
    force = sandlot.force(results.path, "time", "corner")
    np.testing.assert_array_equal(force, results["contacts/time/corner/force"])
    assert sandlot.open(results.path)["bodies/world./friction"] == 0.5
    assert "World 0 (ok)" in sandlot.report(results.path, cpu.folder / "page.html").read_text()


def test_the_oldest_file_opens():
    tree = sandlot.open(ROOT / "tests/fixtures/format_1.h5")
    assert list(sandlot.summary(tree)["status"]) == ["ok", "escaped"]
    assert list(sandlot.failures(tree)["check"]) == ["escaped"]
    with pytest.raises(sandlot.InputError, match=r"give the slope to block_value\(\)"):
        sandlot.sliding(tree, "bed", "ground")


def edited(change):
    def spoil(path):
        with h5py.File(path, "r+") as file:
            change(file)

    return spoil


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.unlink(), "cannot read it: No such file"),
        (lambda path: path.unlink() or path.mkdir(), "cannot read it: Is a directory"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1]), "it is truncated"),
        (lambda path: path.write_bytes(b""), "it is not HDF5"),
        (lambda path: path.write_text("duration: 1\n" * 100), "it is not HDF5"),
        (lambda path: h5py.File(path, "w").close(), "it is HDF5, but no sandlot result"),
        (
            edited(lambda file: file.attrs.modify("format_version", 9)),
            "version is 9, and this package reads up",
        ),
        (edited(lambda file: file.pop("worlds/status")), "not a whole sandlot result file"),
        (edited(lambda file: file.pop("time")), "not a whole sandlot result file"),
    ],
)
def test_a_bad_file_gets_one_line(swept, tmp_path, spoil, cause):
    path = tmp_path / "bad.h5"
    shutil.copy(swept.path, path)
    spoil(path)
    with pytest.raises(sandlot.InputError, match=cause) as caught:
        sandlot.summary(path)
    assert str(caught.value).startswith(f"{path}: ") and "\n" not in str(caught.value)


def test_a_damaged_header_gets_the_one_error(tmp_path):
    whole, random = (ROOT / "tests/fixtures/format_1.h5").read_bytes(), np.random.default_rng(1)
    for start in random.choice([found.end() for found in re.finditer(b"OHDR", whole)], 15):
        (path := tmp_path / f"{start}.h5").write_bytes(whole[:start] + bytes(32) + whole[start + 32 :])
        with pytest.raises(sandlot.InputError, match="not a whole sandlot result file"):
            sandlot.summary(path)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda tree: sandlot.sinkage(tree, "blad"), "no body 'blad'; choose from blade, ground"),
        (lambda tree: sandlot.sinkage(tree, "ground"), "/bodies/ground: no dataset 'sinkage'; choose from"),
        (lambda tree: sandlot.slide(tree, "Bed"), "choose from blade, ground, bed"),
        (lambda tree: sandlot.force(tree, "blade", "sand"), "with 'sand'; choose from bed"),
        (lambda tree: sandlot.runout(tree, "bed", "z"), "choose from x, -x, y, -y"),
        (lambda tree: sandlot.summary(tree, since=0.04), "the run ends at 0.04 s"),
        (lambda tree: sandlot.importance(sandlot.slide(tree, "bed")), "one number a world"),
        (
            lambda tree: sandlot.convergence(sandlot.outputs(tree)["bed/slide"]),
            f"choose from {SPEED}, {ANGLE}",
        ),
        (lambda tree: sandlot.picture(tree, 1), "world 1 has no frames; choose from 0, 2"),
        (lambda tree: sandlot.picture(tree, time=40), "outside the run, from 0 to 0.04 s"),
        (lambda tree: sandlot.picture(tree, time=-1), "outside the run, from 0 to 0.04 s"),
        (lambda tree: sandlot.picture(tree, colour="heat"), "choose from speed, height, plastic_strain"),
    ],
)
def test_an_unknown_name_gets_the_choices(swept, ask, message):
    with pytest.raises(sandlot.InputError, match=message):
        ask(sandlot.open(swept.path))
