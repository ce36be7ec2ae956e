"""The validation suite at a small size, its script, and what sandlot-validate makes of the results."""

import os
import shutil
from dataclasses import replace
from functools import partial

import h5py
import numpy as np
import pytest
import yaml
from harness import JOBS, OK, PENDING, PROGRAM, ROOT, SHARED, SUNK, Sandlot, changed
from made_up import command, worlds
from misses import assert_met, known_miss

from sandlot import InputError, validation
from sandlot.validation.elements import slump_by_elements
from sandlot.validation.experiments import SAND_GRAIN, deposit_edge
from sandlot.validation.suite import Absent, interpolated
from sandlot.validation.tools import SCENES, extrapolated

SUITE = JOBS / "validation"
EXPERIMENTS = SHARED / "experiments"


def run(folder, name, changes, backend="cpu", **product):
    job = changed(yaml.safe_load((SUITE / f"{name.partition('.')[0]}.yaml").read_text()), changes)
    Sandlot(folder, backend).run(changed(job, sweep={"product": product})).path.rename(folder / f"{name}.h5")


def verdicts(folder, case, data=None):
    return [finding.verdict for finding in validation.CASES[case](validation.Suite(folder, data))]


def first_finding(folder, case, data=None):
    return next(validation.CASES[case](validation.Suite(folder, data)))


def script(folder, *jobs, launch='exec "$@" --threads 1'):
    """With a stand-in for srun, as under Slurm."""
    srun = folder / "srun"
    srun.write_text('#!/bin/sh\nwhile [ "${1#--}" != "$1" ]; do shift; done\n' + launch)
    srun.chmod(0o755)
    environment = {"PATH": f"{folder}:{os.environ['PATH']}", "SLURM_JOB_ID": "1"}
    environment |= {"SANDLOT": str(PROGRAM), "JOBS": str(folder)}
    return Sandlot(folder).call(
        ROOT / "slurm/validate.sbatch", "my runs", *jobs, program="bash", environment=environment
    )


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    """What the script makes of V1's cloth on a coarse map, and of one step of C1."""
    folder = tmp_path_factory.mktemp("suite")
    coarse = {"product": {"bodies.table.friction": [0.05, 0.5, 0.98], "slope": [2, 27.5, 48.5]}}
    for name, changes in [
        ("v1_cloth", {"sweep": coarse}),
        ("c1_slope", {"duration": 0.008, "sample_period": 0.004}),
    ]:
        Sandlot(folder).write(
            changed(yaml.safe_load((SUITE / f"{name}.yaml").read_text()), changes), f"{name}.yaml"
        )
    done = script(folder)
    assert done.returncode == 0, done.stderr
    return folder / "my runs"


@pytest.mark.parametrize("job", sorted(SUITE.glob("*.yaml")), ids=lambda path: path.stem)
def test_every_job_is_valid_and_has_a_case(cpu, job):
    done = cpu.call("plan", job, "--worlds=0")
    assert done.returncode == 0, done.stderr
    assert job.name[:2].upper() in {case[:2] for case in validation.CASES}


def test_v1_a_block_slides_or_rests_near_its_friction_angle(tmp_path):
    small = {"fills.slider.size": [0.02, 0.02, 0.005], "fills.slider.position.2": 0.7525}
    small |= {"duration": 0.1, "bodies.table.friction": 0.95}
    run(tmp_path, "v1_block", small, slope=[42.5, 44, 48.5])
    run(tmp_path, "v1_block.refined", small, **{"grid.voxel": [0.005], "slope": [45.5]})
    assert verdicts(tmp_path, "V1, block") == ["met"]
    with h5py.File(tmp_path / "v1_block.h5", "r+") as file:
        file["fills/slider/slide"][0, -1] += 1e-4
    assert verdicts(tmp_path, "V1, block") == ["missed"]


def test_v3_a_wall_meets_rankines_force(tmp_path):
    angle = "materials.sand.friction_angle"
    run(tmp_path, "v3_wall", {"vars.voxel": 0.01, "bodies.ground.friction": 0}, **{angle: [20, 40]})
    run(tmp_path, "v3_wall.refined", {}, **{"vars.voxel": [0.01], angle: [30]})
    assert verdicts(tmp_path, "V3") == ["met"]


MISSED = known_miss("see docs/validation.md")


@pytest.mark.gpu
@pytest.mark.parametrize("aspect", [1, 3, pytest.param(6, marks=MISSED)])
def test_v4_a_column_runs_out_as_lube_says(gpu, aspect):
    for name, voxels in [("v4_round_collapse", 12), ("v4_round_collapse.refined", 16)]:
        run(gpu.folder, name, {}, gpu.backend, **{"grid.voxel": [0.05 / voxels], "vars.aspect": [aspect]})
    finding = first_finding(gpu.folder, "V4")
    assert finding.resolution == "radius/12; finest radius/16"
    assert_met(finding)


@pytest.mark.gpu
@pytest.mark.skipif(not EXPERIMENTS.is_dir(), reason="the measured slips are in ../shared")
@pytest.mark.parametrize("slope", [5.24, pytest.param(20.23, marks=MISSED)])
def test_v9_a_wheel_slips_as_measured(gpu, slope):
    run(gpu.folder, "v9_wheel", {}, gpu.backend, **{"grid.voxel": [0.032], "slope": [slope]})
    assert_met(first_finding(gpu.folder, "V9", EXPERIMENTS))


@pytest.mark.parametrize("strength", [0.2, pytest.param(0.05, marks=MISSED)])
def test_v7_paste_slumps_as_pashias_says(tmp_path, strength):
    for name, voxels in [("v7_slump", 6), ("v7_slump.refined", 8)]:
        run(tmp_path, name, {}, **{"grid.voxel": [0.1 / voxels], "vars.strength": [strength]})
    finding = first_finding(tmp_path, "V7")
    assert finding.resolution == "height/6; finest height/8"
    assert_met(finding)


@pytest.fixture(scope="module")
def collapse(tmp_path_factory):
    folder = tmp_path_factory.mktemp("collapse")
    run(folder, "v5_plane_collapse", {}, **{"vars.voxel": [0.0125]})
    return folder


@pytest.mark.skipif(not EXPERIMENTS.is_dir(), reason="the measured surface is in ../shared")
def test_v5_a_block_collapses_as_measured(collapse):
    assert verdicts(collapse, "V5", EXPERIMENTS) == ["met"]


def test_v5_is_judged_by_the_data_that_it_is_given(collapse, tmp_path):
    judged = partial(command, "validate", collapse, "-o", tmp_path / "page.md", "--data", tmp_path)
    assert "V5         skipped    no `bui2008_collapse_surface.csv` in `--data`" in judged().stdout
    data = tmp_path / "bui2008_collapse_surface.csv"
    data.write_text("X (mm);Y (mm)\n5;100\n700;0\n")  # the back stands, and nothing runs that far
    assert verdicts(collapse, "V5", tmp_path) == ["met"]
    data.write_text("x_m,y_m\n0,0.1\n0.2,0.1\n")
    assert verdicts(collapse, "V5", tmp_path) == ["missed"]
    data.write_text("x_m,y_m\n0,0.1\n#REF!,0.1\n0.2,0\n")
    done = judged()
    assert (done.returncode, f"{data}:3: '#REF!'" in done.stderr) == (2, True)


@pytest.mark.parametrize("header", ["x (s),y (ft)", "x_m,y_N"])
def test_data_in_a_wrong_unit_is_refused(collapse, tmp_path, header):
    (tmp_path / "bui2008_collapse_surface.csv").write_text(f"{header}\n0,0.3\n2,0\n")
    with pytest.raises(InputError, match=r"V5: .*surface\.csv:1: .* is the wrong kind of unit"):
        validation.judge(validation.Suite(collapse, tmp_path))


def test_data_must_cover_the_runs(tmp_path):
    (tmp_path / "slips.csv").write_text("Slope (deg);Slip (%)\n0,3;4\n10,3;14\n")
    curve = validation.Suite(tmp_path, tmp_path).measured("slips", slope="degree", slip="1")
    found = interpolated(curve, np.array([0.27, 5.3, np.nan, 10.3]))
    assert found == pytest.approx([0.04, 0.09, np.nan, 0.14], nan_ok=True)
    with pytest.raises(InputError, match=r"slips\.csv: it covers 0\.3 to 10\.3, and the runs need 5 to 25"):
        interpolated(curve, np.array([5.0, 25.0]))


def test_the_command_writes_the_table_and_the_plots(suite, tmp_path):
    done = command("validate", suite, "-o", tmp_path / "my page.md")
    assert done.returncode == 0, done.stdout + done.stderr
    page = (tmp_path / "my page.md").read_text()
    rows = {
        cells[1]: cells
        for line in page.splitlines()
        if len(cells := [each.strip() for each in line.split("|")]) == 11
    }
    assert [rows[case][6] for case in ("V1, cloth", "C1", "V2", "M1")] == ["met", "met", "skipped", "skipped"]
    assert rows["C1"][9].startswith("1,409 worlds, ")
    assert rows["C1"][4].startswith("0 penetrated; 0 not reproducible; ") and "is missed**" not in page
    assert "(my%20page_plots/v1_cloth.png)" in page and "**Why.**" not in page
    assert (tmp_path / "my page_plots/v1_cloth.png").read_bytes().startswith(b"\x89PNG")


def test_the_manuals_page_has_the_templates_text():
    template = (ROOT / "analysis/sandlot/validation/page.md").read_text()
    page = (ROOT / "docs/validation.md").read_text()
    assert [line for line in template.splitlines() if "{" not in line and line not in page] == []


@pytest.mark.parametrize(
    "dataset, value",
    [
        ("worlds/digest", 7),
        ("worlds/status", SUNK),
        ("contacts/table/sheet/depth", 1e-6),
        ("cloths/sheet/slide", np.nan),
    ],
)
def test_a_faulty_world_is_named_on_the_page(suite, tmp_path, dataset, value):
    folder = shutil.copytree(suite, tmp_path / "runs")
    with h5py.File(folder / "c1_slope.1024.h5", "r+") as file:
        file[dataset][700] = value
    runs = validation.Suite(folder)
    (finding,) = validation.CASES["C1"](runs)
    assert (finding.verdict, finding.faulty) == ("missed", {"c1_slope.1024": [700]})
    others = {name: [replace(finding, faulty={})] for name in validation.CASES}
    validation.write_page(runs, others | {"C1": [finding]}, tmp_path / "page.md")
    assert (
        "\n\n**C1 is missed** in 1 of the worlds of `c1_slope.1024.h5`: 700.\n"
        in (tmp_path / "page.md").read_text()
    )


@pytest.mark.parametrize(
    "job, case", [("v1_cloth", "V1, cloth"), ("v1_cloth.refined", "V1, cloth"), ("c1_slope.256", "C1")]
)
def test_a_pending_world_leaves_its_case_unfinished(suite, tmp_path, job, case):
    folder = shutil.copytree(suite, tmp_path / "runs")
    with h5py.File(folder / f"{job}.h5", "r+") as file:
        file["worlds/status"][3] = PENDING
    assert verdicts(folder, case) == ["unfinished"]


@pytest.mark.parametrize("job, case", [("v1_cloth", "V1, cloth"), ("c1_slope.256", "C1")])
def test_a_failed_world_misses_its_case_and_the_row_says_so(suite, tmp_path, job, case):
    folder = shutil.copytree(suite, tmp_path / "runs")
    with h5py.File(folder / f"{job}.h5", "r+") as file:
        file["worlds/status"][3] = SUNK
    (finding,) = validation.CASES[case](validation.Suite(folder))
    assert (finding.verdict, finding.ours.rpartition("; ")[2]) == ("missed", "1 failed a check")


@pytest.mark.parametrize("job, case", [("v1_cloth.refined", "V1, cloth"), ("c1_slope.far", "C1")])
def test_a_job_that_lacks_one_of_its_files_is_unfinished(suite, tmp_path, job, case):
    folder = shutil.copytree(suite, tmp_path / "runs")
    (folder / f"{job}.h5").unlink()
    (finding,) = validation.judge(validation.Suite(folder))[case]
    assert (finding.verdict, finding.ours) == ("unfinished", f"no `{job}.h5`")


def test_i3_is_missed_by_one_scene_but_not_by_a_pending_world(suite, tmp_path):
    folder = shutil.copytree(suite, tmp_path / "runs")
    with h5py.File(folder / "c1_slope.64.h5", "r+") as file:
        file["worlds/status"][3] = PENDING
    with pytest.raises(Absent):
        verdicts(folder, "I3")
    with h5py.File(folder / "c1_slope.far.h5", "r+") as file:
        file["contacts/table/sheet/force"][5] *= 1.002
    (finding,) = validation.CASES["I3"](validation.Suite(folder))
    assert (finding.verdict, finding.ours) == ("missed", "0.2% in C1")


def test_a_launch_that_fails_stops_the_script_and_leaves_no_older_result(suite, tmp_path):
    folder = shutil.copytree(suite.parent, tmp_path / "again")
    assert script(folder, "v1_cloth", "v0_typo").returncode == 2
    assert (folder / "my runs/v1_cloth.ms").read_text() == (suite / "v1_cloth.ms").read_text()
    assert script(folder, "v1_cloth", launch="exit 1").returncode == 1
    assert not (folder / "my runs/v1_cloth.h5").exists()


def test_a_wrong_folder_or_job_is_refused(tmp_path):
    done = command("validate", tmp_path)
    assert (done.returncode, "it holds no result of the suite" in done.stderr) == (2, True)
    assert not list(tmp_path.iterdir())
    done = script(tmp_path, "v0_typo")
    assert (done.returncode, "v0_typo.yaml" in done.stderr) == (2, True)


def test_another_jobs_result_is_refused(suite, tmp_path):
    shutil.copy(suite / "v1_cloth.h5", tmp_path / "v2_footing.h5")
    with pytest.raises(InputError, match=r"v2_footing\.h5: .*not from its job"):
        validation.judge(validation.Suite(tmp_path))
    (tmp_path / "v2_footing.h5").rename(tmp_path / "v7_slump.h5")
    shutil.copy(suite / "v1_cloth.h5", tmp_path / "v7_slump.refined.h5")
    with pytest.raises(InputError, match=r"v7_slump\.h5: .*not from its job"):
        validation.judge(validation.Suite(tmp_path))


def test_a_cone_ends_where_it_is_one_grain_thick():
    radii = np.linspace(0.05, 0.15, 101)
    inside = np.minimum(radii, 0.1)
    volumes = np.pi / 2 * 0.1 * (0.1 * inside**2 / 2 - inside**3 / 3)  # a quarter, at a slope of 0.1
    assert deposit_edge(radii, volumes) == pytest.approx(0.1 - SAND_GRAIN / 0.1, rel=1e-3)
    assert np.isnan(deposit_edge(radii[:20], volumes[:20]))


def test_the_finite_elements_stand_or_flow_by_the_yield_stress():
    firm, soft = (slump_by_elements(strength, 4, 10) for strength in (0.58, 0.2))
    assert firm == 0  # above 1 / sqrt(3), a uniaxial stress carries the weight
    assert soft == pytest.approx(0.286, abs=0.05)  # Pashias's, within the target of V7


def laid_out(folder, job):
    """A result file of the job's whole sweep, in which every world is ok and has no values yet."""
    brief = ["--set=duration=2e-5", "--set=sample_period=1e-6", "--set=settle=0", "--worlds=0"]
    return Sandlot(folder).run(SUITE / f"{job}.yaml", *brief).path.rename(folder / f"{job}.h5")


def fill_in(path, dataset, values):
    """`values` gives the dataset's rows from the parameters, which have the shape (world, 1, 1)."""
    with h5py.File(path, "r+") as file:
        rows = values({name: each[()].reshape(len(each), -1, 1) for name, each in file["parameters"].items()})
        file[dataset][...] = rows if file[dataset].ndim == 3 else rows[..., 0]
        file["worlds/status"][...] = OK


FORCE = "contacts/tool/bed/force"
X, Y, Z = np.eye(3)
WEIGHT = 1600 * 9.81


@pytest.fixture(scope="module")
def tool_runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    for job in {scene.job for scene in SCENES.values()}:
        laid_out(folder, job)
    return folder


def refined(tool_runs, folder, error, scale=1):
    """T1's runs, at `scale` times the earlier limits, with an error of first order that is given at 5 mm."""
    shutil.copytree(tool_runs, folder, dirs_exist_ok=True)
    rankine = WEIGHT * 0.02**2 / 2 * np.tan(np.radians(61.5)) ** 2
    limits = {
        "t1_blade": lambda p: -X / 2 * np.where(p["fills.bed.material"] == b"sand", 1.31, 1.62),
        "t1_blade2d": lambda p: -X * 26.6 * 2 * p["vars.voxel"],
        "t1_plate": lambda p: Z * 13e3 * np.pi * 0.02**2 / 4,
        "t1_toe": lambda p: -X * 0.95 * rankine * 2 * p["vars.voxel"],
        "t1_strip": lambda p: (
            Z * np.where(p["fills.bed.material"] == b"sand", 18.2, 6.7) * WEIGHT * 0.0008 * p["vars.voxel"]
        ),
        "t1_slab": lambda p: -X * 0.3,
        "t1_sink": lambda p: 0.0068,
        "t1_ball": lambda p: 0.02,
    }
    for job, limit in limits.items():
        dataset = "bodies/tool/sinkage" if job in ("t1_sink", "t1_ball") else FORCE
        fill_in(
            folder / f"{job}.h5",
            dataset,
            lambda p, limit=limit: scale * limit(p) * (1 + error * p["vars.voxel"] / 0.005),
        )
    return list(validation.CASES["T1"](validation.Suite(folder)))


def test_a_limit_is_on_the_line_through_the_two_finest_means():
    def limit(values, status="ok"):
        sweep = worlds({"vars.voxel": [4, 4, 2, 2, 1, 1]}, status)
        return extrapolated(sweep.assign(values=("world", values))["values"])

    assert limit([0, 0, 13, 15, 11, 13]) == pytest.approx(10)
    assert limit([9, 9, 8, 8, np.nan, np.nan], ["ok"] * 4 + ["pending"] * 2) == pytest.approx(7)
    assert np.isnan(limit([9, 9, 8, 8, 7, np.nan], ["ok"] * 5 + ["diverged"]))


@pytest.mark.parametrize(
    "error, scale, expected",
    [(0.1, 1, "met met met"), (-0.13, 1, "missed missed met"), (0.1, 0.92, "met met missed")],
)
def test_t1_judges_the_errors_and_the_limits(tool_runs, tmp_path, error, scale, expected):
    findings = refined(tool_runs, tmp_path, error, scale)
    assert [finding.verdict for finding in findings] == expected.split()
    assert findings[0].ours.startswith(f"mean {100 * abs(error):g}%")
    heads, *rows = findings[0].figures
    limits = [float(row[heads.index("limit")]) / scale for row in rows]
    assert limits == pytest.approx([1.31, 1.62, 26.6, 13, 6.8, 0.95, 18.2, 6.7, 0.3, 20], rel=0.005)


def test_t1_is_missed_by_one_world_and_unfinished_without_one_scene(tool_runs, tmp_path):
    refined(tool_runs, tmp_path, 0)
    with h5py.File(tmp_path / "t1_plate.h5", "r+") as file:
        file[FORCE][1] *= 1.3
    finding = first_finding(tmp_path, "T1")
    assert (finding.verdict, finding.ours) == ("missed", "mean 1%; greatest 30% in plate")
    assert command("validate", tmp_path).returncode == 1
    page = (tmp_path / "validation.md").read_text()
    assert (
        "| plate | pressure, kPa | 14.3 (13 to 16.9) | 13 (13) | 13 (13) |  | 13 | 13 | 0% | 0% to 30% |"
        in page
    )
    (tmp_path / "t1_ball.h5").unlink()
    assert verdicts(tmp_path, "T1") == ["unfinished"] * 3


def test_t2_compares_each_form_with_the_primitive_along_its_path(tmp_path):
    def draft(p):
        path = X * np.cos(np.radians(p["vars.turn"])) + Y * np.sin(np.radians(p["vars.turn"]))
        return -path * (1 + p["vars.shift"]) * np.choose(p["vars.form"].astype(int), [1, 1.04, 0.94, 1])

    fill_in(laid_out(tmp_path, "t2_blade"), FORCE, draft)
    found = [(each.ours, each.verdict) for each in validation.CASES["T2"](validation.Suite(tmp_path))]
    assert found == [("4%", "met"), ("-6%", "missed"), ("0%", "met"), ("no `t2_plate.h5`", "skipped")]


def test_t3_judges_the_footing_and_the_coarse_wall(tool_runs, tmp_path):
    refined(tool_runs, tmp_path, 0.1)
    prandtl = (2 + np.pi) * 1000 * 0.02 * 0.01
    fill_in(laid_out(tmp_path, "t3_footing"), FORCE, lambda p: Z * 1.08 * prandtl)
    found = [(each.ours, each.verdict) for each in validation.CASES["T3"](validation.Suite(tmp_path))]
    assert found == [("8%", "missed"), ("4.5%", "met")]


def test_t4_needs_its_tables_only_for_the_associated_loads(tmp_path):
    def push(p):
        factor = p["vars.angle"] / 5 * p["vars.roughness"] * (1 + p["vars.dilatancy"]) / 2
        return -X * factor * WEIGHT * 0.04**2 / 2 * 2 * p["vars.voxel"]

    def found():
        return {
            each.ours: each.verdict for each in validation.judge(validation.Suite(tmp_path, tmp_path))["T4"]
        }

    fill_in(laid_out(tmp_path, "t4_wall"), FORCE, push)
    assert (found()["-50%"], found()["no `passive_kp_computed.csv` in `--data`"]) == ("met", "skipped")
    table = tmp_path / "passive_kp_computed.csv"
    heads = "friction_angle_deg,wall_friction_deg,kp_horizontal\n"
    table.write_text(heads + "25,12.5,2.5\n25,25,5\n35,17.5,3.5\n35,35,8\n")
    assert found()["-12% to 0%"] == "met"
    fill_in(tmp_path / "t4_wall.h5", FORCE, lambda p: push(p | {"vars.dilatancy": 1 - p["vars.dilatancy"]}))
    assert (found()["100%"], found()["-56% to -50%"]) == ("missed", "missed")
    for text, cause in [(heads + "25,25,5\n", "one row with"), ("a,b\n1,2\n", "numbers under")]:
        table.write_text(text)
        with pytest.raises(InputError, match=rf"T4: .*computed\.csv: it needs {cause} friction_angle_deg"):
            found()


@pytest.mark.parametrize(
    "of_width, of_head, expected", [(1.5, 0, "met"), (2, 0, "missed"), (1.5, 0.5, "missed")]
)
def test_t5_is_met_by_beverloos_law_alone(tmp_path, of_width, of_head, expected):
    def held(p):
        rate = 1600 * 9.81**0.5 * p["vars.slot"] ** of_width * p["vars.head"] ** of_head * p["vars.voxel"]
        return 1 - rate * np.linspace(0, 2e-5, 21)[:, None]

    fill_in(laid_out(tmp_path, "t5_slot"), "regions/hopper/bed/mass", held)
    finding = first_finding(tmp_path, "T5")
    assert finding.verdict == expected
    assert finding.reference.endswith("C of 1") == (expected == "met")


@pytest.mark.parametrize("share, expected", [(1.04, ("4%", "met")), (0.94, ("-6%", "missed"))])
def test_t6_compares_the_walls_force_with_elasticity(tmp_path, share, expected):
    def push(p):
        ratio = p["materials.sand.poisson_ratio"]
        return -X * share * ratio / (1 - ratio) * WEIGHT * 0.06**2 / 2 * 0.02

    fill_in(laid_out(tmp_path, "t6_rest"), "contacts/west/bed/force", push)
    finding = first_finding(tmp_path, "T6")
    assert (finding.ours, finding.verdict) == expected
