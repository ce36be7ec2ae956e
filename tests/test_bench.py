"""What `sandlot bench` prints. Its scenes are cut short here, and no speed is judged."""

import json
import re
import subprocess

import pytest
from harness import ENVIRONMENT, PROGRAM, SHARED

ONE_CORE = ["--backend=cpu", "--threads=1"]
BRIEF = ["--set=duration=0.004", "--set=sample_period=0.002", "--set=settle=0"]
BLADE_GRAINS = 16128
ROBOTS = {"SANDLOT_ROBOTS": str(SHARED / "robots")} if (SHARED / "robots").is_dir() else {}


def bench(sandlot, *arguments, **options):
    done = sandlot.call("bench", *arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    assert not list(sandlot.folder.iterdir())
    return json.loads(done.stdout)


def figures(report, scene):
    return {row["figure"]: row for row in report["results"] if row["scene"] == scene}


def test_it_prints_a_row_and_leaves_no_file(cpu):
    done = cpu.call("bench", "blade", "--worlds", "0", "--set=duration=0.05", *ONE_CORE)
    assert done.returncode == 0
    heading, columns, row = done.stdout.splitlines()
    assert "bytes a grain-step" in heading
    assert "x scalar" in columns
    name, worlds, seconds, world_seconds, *_ = row.split()
    assert (name, worlds) == ("blade", "1")
    assert float(seconds) == pytest.approx(0.05 / float(world_seconds), rel=0.01, abs=0.01)
    assert not list(cpu.folder.iterdir())


def test_every_scene_loads_as_it_is(cpu):
    command = [PROGRAM, "bench", "all", *ONE_CORE]
    with subprocess.Popen(
        command, cwd=cpu.folder, env=ENVIRONMENT | ROBOTS, stdout=subprocess.PIPE, text=True
    ) as run:
        heading = run.stdout.readline()  # which follows the check of all scenes
        run.kill()
    assert "bytes a grain-step" in heading


def test_each_scene_has_its_rates_its_share_of_the_limit_and_a_baseline(sandlot):
    names = ["blade", "plate", "box", "gantry", "mesh-wheel", "wheel-walls", "blade-64", "blade-1"]
    report = bench(sandlot, ",".join(names), *BRIEF, "--backend", sandlot.backend, "--threads=1")
    assert report["baseline"] == {"cpu": "scalar", "cuda": "textbook"}[sandlot.backend]
    assert [row["scene"] for row in report["results"]] == names
    blade = report["results"][0]
    for row in report["results"]:
        assert row["ok"] == row["worlds"]
        assert row["world_seconds_per_second"] * row["seconds"] == pytest.approx(0.004 * row["worlds"])
        assert row["stepping_world_seconds_per_second"] > row["world_seconds_per_second"]
        moved = row["stepping_grain_steps_per_second"] * report["bytes_per_grain_step"]
        assert row["bandwidth_share"] == pytest.approx(moved / report["bandwidth_bytes_per_second"])
        assert row["blade_share"] == pytest.approx(
            row["grain_steps_per_second"] / blade["grain_steps_per_second"]
        )
        assert row["baseline_ratio"] > 0
        assert row["gibibytes"] > 0
        assert not any("met" in target for target in row["targets"].values())  # of a changed scene
    assert blade["grain_steps_per_second"] * blade["seconds"] == pytest.approx(
        BLADE_GRAINS * 28 * blade["worlds"]
    )
    assert blade["targets"]["world_seconds_per_second"] == {"target": 70}
    assert report["results"][-1]["first_step_seconds"] > report["start_up_seconds"]


def test_the_times_that_are_set_leave_the_warm_up_alone(cpu):
    times = ["--set=duration=0.002", "--set=sample_period=0.002", "--set=frames.period=0.002"]
    (row,) = bench(cpu, "blade-1", *times, *ONE_CORE)["results"]
    assert row["world_seconds_per_second"] * row["seconds"] == pytest.approx(0.002)
    assert row["first_step_seconds"] > 0


def test_a_scene_of_two_steps_has_a_baseline(cpu):
    (row,) = bench(cpu, "blade", "--set=duration=2e-4", "--set=sample_period=2e-4", *ONE_CORE)["results"]
    assert row["baseline_ratio"] > 0


def test_the_long_sweep_is_set_against_the_blade(cpu):
    blade, long = bench(cpu, "blade-16384", *BRIEF, *ONE_CORE)["results"]
    assert (blade["scene"], long["scene"]) == ("blade", "blade-16384")
    assert long["blade_memory_ratio"] == pytest.approx(long["gibibytes"] / blade["gibibytes"])
    assert set(long["targets"]) == {"blade_share", "blade_memory_ratio"}


def test_the_large_world_counts_its_bytes_a_grain(cpu):
    (row,) = bench(cpu, "large", "--set=grid.voxel=0.005", *BRIEF, *ONE_CORE)["results"]
    assert 0 < row["bytes_per_grain"] * BLADE_GRAINS < row["gibibytes"] * 2**30
    assert row["targets"]["bytes_per_grain"] == {"target": 150}


def test_it_times_the_stepping_of_cloth(cpu):
    report = bench(cpu, "cloth", "--set=duration=0.04", *ONE_CORE)
    assert {row["scene"] for row in report["results"]} == {"7x7", "33x33", "7x7-self", "33x33-self"}
    sheet = figures(report, "33x33")
    assert 0 < 0.04 / sheet["stepping_world_seconds_per_second"]["value"] < sheet["seconds"]["value"]


def test_it_times_soils_answers_and_sleep(cpu):
    rows = bench(cpu, "soil-blade,stiff-blade,answers,sleep", *BRIEF, "--set=grid.voxel=0.01", *ONE_CORE)[
        "results"
    ]
    assert [row["ok"] for row in rows[:3]] == [1, 1, 1]
    assert rows[-1]["figure"] == "speed_up" and rows[-1]["value"] > 0


@pytest.mark.skipif(not ROBOTS, reason="the robots' files are not in ../shared")
def test_it_times_arms(cpu):
    report = bench(cpu, "panda", *BRIEF, *ONE_CORE, environment=ROBOTS)
    assert figures(report, "panda")["stepping_world_seconds_per_second"]["value"] > 0


def test_it_sets_the_cpu_against_scalar_code_and_one_core(cpu):
    brief = ["--set=duration=0.003", "--set=sample_period=0.003"]
    rows = figures(bench(cpu, "cpu", *brief, "--backend=cpu", "--threads=2"), "cpu")
    assert {key: row.get("target") for key, row in rows.items()} == {
        "grain_steps_per_second": None,
        "scalar_ratio": 4,
        "parallel_efficiency": 0.8,
        "one_world_efficiency": None,
    }
    assert all(row["value"] > 0 for row in rows.values())


def test_it_measures_how_idle_the_ranks_are(cpu):
    (row,) = bench(cpu, "balance", *ONE_CORE, ranks=2)["results"]
    assert (row["figure"], row["met"]) == ("idle_share", row["value"] < 0.1)
    (lone,) = bench(cpu, "balance", "--set=sweep={}", "--set=duration=1", *ONE_CORE, ranks=2)["results"]
    assert (
        row["value"] < lone["value"] == pytest.approx(1 / 2, abs=0.15)
    )  # one world keeps one rank of two busy


def assert_projection_follows_from_its_costs(rows, duration):
    rate = rows["rate"]["value"]
    claim, answer, write, layout = (
        rows[f"{cost}_milliseconds"]["value"] / 1e3 for cost in ["claim", "answer", "write", "layout"]
    )
    assert min(claim, answer, write, layout) > 0
    work, shards = 1024 * duration, 16  # of one GPU
    running = work / rate + shards * (claim + write)
    for gpus in [8, 512]:
        answering = gpus * (shards + running / 0.5) * answer
        for disks, key in [(gpus, ""), (1, "_and_one_disk")]:
            seconds = gpus * shards * layout + max(running, answering, gpus * shards * write / disks)
            assert rows[f"projected_on_{gpus}_gpus{key}"]["value"] == pytest.approx(gpus * work / seconds)


def test_the_projection_takes_the_rate_that_it_is_given(cpu):
    report = bench(cpu, "projection", "--rate=17.5", *ONE_CORE, ranks=2)
    assert {row["scene"] for row in report["results"]} == {"projection"}
    rows = figures(report, "projection")
    assert rows["rate"]["value"] == 17.5
    assert "1024 blade worlds for each GPU, run at the rate that --rate gave" in rows["assumptions"]["text"]
    assert_projection_follows_from_its_costs(rows, duration=0.5)


def test_the_projection_otherwise_measures_the_blades_rate_on_one_rank(cpu):
    report = bench(cpu, "projection", *BRIEF, *ONE_CORE, ranks=2)
    blade, rows = report["results"][0], figures(report, "projection")
    assert (blade["scene"], blade["worlds"]) == ("blade", 2)
    together = blade["stepping_world_seconds_per_second"]
    assert together / rows["rate"]["value"] in (pytest.approx(2), pytest.approx(1))  # one rank may take both
    assert (
        f"each CPU rank, run at the rate measured above on {report['device']};" in rows["assumptions"]["text"]
    )
    assert_projection_follows_from_its_costs(rows, duration=0.004)


@pytest.mark.parametrize(
    "arguments, target",
    [
        (["plate"], "0.7 of the blade's grain-steps/s"),
        (["large", "--set=grid.voxel=0.01", "--set=sweep.copies=2", "--threads=2"], "150 bytes a grain"),
    ],
)
def test_a_target_without_its_figure_says_so(cpu, arguments, target):
    done = cpu.call("bench", *BRIEF, *ONE_CORE, *arguments)
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith(f"{target} (not measured)\n")
    assert not re.search(r"\b(nan|inf)\b", done.stdout)


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["blade,plat"], "unknown scene 'plat'; did you mean 'plate'?"),
        (["blade", "--set=durration=1"], "unknown key 'durration'"),
        (["blade,7x7", "--set=fills.slab.jitter=0"], "fills.slab"),
        (["leo"], "needs SANDLOT_ROBOTS"),
        (["balance"], "needs several ranks"),
        (["projection"], "needs several ranks"),
        (["blade", "--rate=50"], "--rate is for the projection"),
        (["projection", "--rate=0"], "--rate: expected world-seconds a second above 0, found '0'"),
        (["projection", "--rate=nan"], "--rate: expected world-seconds a second above 0, found 'nan'"),
        (["blade-1", "--worlds=0"], "'bench blade-1' takes no --worlds"),
        (["cloth", "--worlds=0"], "'bench cloth' takes no --worlds"),
    ],
)
def test_it_refuses_before_any_scene_runs(cpu, arguments, message):
    done = cpu.call("bench", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
