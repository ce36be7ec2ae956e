"""What a job's keys mean: shapes, drives, regions, sweeps and overrides."""

import json
import math

import pytest
import yaml
from harness import GRAVITY, PENDING, SMALL, changed
from scenes import SCENES, SHAPES

BRIEF = changed(SMALL, duration=0.001, sample_period=0.001)
TEXT = yaml.safe_dump(BRIEF, sort_keys=False)


@pytest.mark.parametrize(
    "shape, volume, height",
    [
        (SHAPES[0], 0.012 * 0.008 * 0.01, 0.005),
        (SHAPES[1], 4 / 3 * math.pi * 0.006**3, 0.006),
        (SHAPES[2], math.pi * 0.005**2 * 0.012, 0.006),
        (SHAPES[3], math.pi * 0.004**2 * (0.006 + 4 / 3 * 0.004), 0.007),
        (SHAPES[4], math.pi * 0.007**2 * 0.012 / 3, 0.006),
        (SHAPES[5], 0.012 * 0.012 * 0.008 - 0.008 * 0.008 * 0.006, 0.002),
    ],
)
def test_a_shape_as_a_fill_and_as_a_body(cpu, shape, volume, height):
    job = changed(
        BRIEF,
        {
            "grid.voxel": 0.0005,
            "fills.bed.size": [0.002, 0.002, 0.01],
            "fills.lump": shape | {"material": "sand", "position": [0.1, 0, 0.1]},
        },
        bodies={"tool": shape | {"position": [0, 0, 0.05]}},
        duration=1e-5,
        sample_period=1e-5,
    )
    results = cpu.run(job)
    assert results["fills/lump/volume"][0, 0] == pytest.approx(volume, rel=0.02)
    assert results["fills/lump/mass"][0, 0] == pytest.approx(1600 * volume, rel=0.02)
    assert results["bodies/tool/sinkage"][0, 0] == pytest.approx(0.01 - (0.05 - height))


def test_sites_in_a_body_or_an_earlier_fill_stay_empty(cpu):
    post = {"shape": "box", "size": [0.01, 0.01, 0.1]}
    second = BRIEF["fills"]["bed"] | {"position": [0.03, 0, 0.005]}
    results = cpu.run(
        changed(BRIEF, {"bodies.blade": post, "fills.second": second, "fills.bed.size.1": 0.02})
    )
    assert results["fills/bed/count"][0, 0] == 16 * 8 * 4 - 4 * 4 * 4
    assert results["fills/second/count"][0, 0] == 16 * 10 * 4 - 4 * 8 * 4
    assert results["fills/bed/lower"][0, 0] == pytest.approx([-0.01875, -0.00875, 0.00125])
    assert results["contacts/ground/bed/count"][0, 0] == 16 * 8 - 16


def test_drive_segments_follow_each_other_and_then_rest(cpu):
    drive = [{"until": 0.01005, "velocity": [0, 1, 0]}, {"until": 0.03, "spin": [0, 0, 90 / 0.01995]}]
    body = {
        "shape": "box",
        "size": [0.002] * 3,
        "position": [0.1, 0.2, 0.3],
        "rotation": [90, 0, 0],
        "drive": drive,
    }
    results = cpu.run(changed(SMALL, {"bodies.blade": body}, offset=[1, 0, 0]))
    assert results["bodies/blade/position"][0, 0] == pytest.approx([1.1, 0.2, 0.3], abs=1e-14)
    assert results["bodies/blade/position"][0, :, 1] == pytest.approx([0.2, 0.21, 0.21005, 0.21005, 0.21005])
    assert results["bodies/blade/velocity"][0, :, 1] == pytest.approx([1, 1, 0, 0, 0])
    assert results["bodies/blade/spin"][0, [0, 1, 2, 4], 2] == pytest.approx([0, 0, 90 / 0.01995, 0])
    assert results["bodies/blade/orientation"][0, -1] == pytest.approx([0.5] * 4)
    assert results["bodies/blade/slide"][0, -1] == pytest.approx(0.01005)


@pytest.mark.parametrize(
    "top, expected",
    [
        ({"slope": 30}, [GRAVITY / 2, 0, -GRAVITY * math.sqrt(0.75)]),
        ({"gravity": 1.62}, [0, 0, -1.62]),
        ({"gravity": [1, 2, 3]}, [1, 2, 3]),
    ],
)
def test_gravity(cpu, top, expected):
    results = cpu.run(changed(BRIEF, bodies=None, **top))
    acceleration = results["fills/bed/momentum"][0, 1] / results["fills/bed/mass"][0, 1] / 0.001
    assert acceleration == pytest.approx(expected, abs=1e-4)


def test_the_step_divides_the_period(cpu):
    results = cpu.run(changed(BRIEF, sweep={"cases": [{}, {"step": 3e-5}]}))
    assert list(results["worlds/steps"]) == [7, 34]
    assert results["worlds/step"] * results["worlds/steps"] == pytest.approx(0.001)
    assert len(cpu.run(changed(BRIEF, sample_period=None))["time"]) == 101


def test_sweeps_multiply_in_order_and_record_defaults(cpu):
    sweep = {
        "cases": [{"bodies.ground.friction": 0.1, "offset.2": 1}, {"materials.sand.density": 1200}],
        "product": {
            "slope": {"from": 0, "to": 0.3, "count": 4},
            "materials.sand.youngs_modulus": {"from": 1e4, "to": 1e6, "count": 3, "log": True},
        },
        "copies": 2,
    }
    results = cpu.run(changed(BRIEF, sweep=sweep), "--worlds", "0-1,47")
    assert list(results["parameters/bodies.ground.friction"]) == [0.1] * 24 + [0.5] * 24
    assert list(results["parameters/offset.2"]) == [1] * 24 + [0] * 24
    assert list(results["parameters/materials.sand.density"]) == [1600] * 24 + [1200] * 24
    assert list(results["parameters/slope"][:24:6]) == [0, 0.1, 0.2, 0.3]
    assert list(results["parameters/materials.sand.youngs_modulus"][:6]) == [1e4, 1e4, 1e5, 1e5, 1e6, 1e6]
    assert (results["worlds/status"][2:47] == PENDING).all()
    alone = cpu.run(BRIEF, "--set", "materials.sand.density=1200", "--set", "slope=0.3")
    assert results.world(47) == alone.world(0)


def test_parameters_are_numbers_vectors_or_text(cpu):
    product = {
        "bodies.blade.size": [[0.002, 0.01, 0.02], [0.003, 0.01, 0.02]],
        "gravity": [1.62],
        "fills.bed.material": ["sand", "other"],
        "bodies.blade.drive": [[{"spin": [0, 0, 1]}]],
    }
    job = changed(
        BRIEF, {"materials.other": {"preset": "sand_silica_dry", "density": 800}}, sweep={"product": product}
    )
    results = cpu.run(job, ranks=3)
    assert results["parameters/bodies.blade.size"][:, 0].tolist() == [0.002, 0.002, 0.003, 0.003]
    assert results["parameters/gravity"].tolist() == [1.62] * 4
    assert results["parameters/fills.bed.material"].tolist() == [b"sand", b"other"] * 2
    assert results["parameters/bodies.blade.drive"][3] == b"[{spin: [0, 0, 1]}]"
    assert results["fills/bed/mass"][:2, 0] == pytest.approx([0.016, 0.008])


def test_a_path_changes_one_place_of_an_alias(cpu):
    job = TEXT + (
        "  a: &post {shape: sphere, radius: 0.01, position: &far [1, 0, 0]}\n"
        "  b: *post\n"
        "  c: {<<: *post, radius: 0.02, rotation: *far}\n"
    )
    results = cpu.run(job, "--set", "bodies.b.position.2=0.5")
    assert [results[f"bodies/{name}/sinkage"][0, 0] for name in "abc"] == pytest.approx([0.02, -0.48, 0.03])


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + TEXT.encode(),
        TEXT.replace("\n", "\r\n"),
        TEXT.encode("utf-16"),
        "---\n# Größe\n\n" + TEXT.replace("\n", "  \n\n") + "...\n",
        json.dumps(BRIEF, indent="\t"),
        TEXT.replace("duration", "Duration").replace("box", "BOX").replace("voxel", "Voxel"),
        TEXT.replace("0.005", "5E-3").replace("0.3", "+.3"),
    ],
    ids=["bom", "crlf", "utf-16", "spacing", "json", "letter-case", "numbers"],
)
def test_a_job_as_people_save_it(cpu, saved):
    assert cpu.run(saved).world(0) == cpu.run(TEXT).world(0)


def test_regions_stand_still_or_ride(sandlot):
    around = {"shape": "box", "size": [0.03, 0.03, 0.012], "position": [0, 0, 0.015]}
    regions = {
        "still": around,
        "riding": around | {"body": "box"},
        "half": around | {"position": [0.015, 0, 0.015]},
    }
    results = sandlot.run(changed(SCENES["lifted_box"], regions=regions, duration=0.2))
    mass = results["fills/sand/mass"][0]
    assert (results["regions/riding/sand/mass"][0] == mass).all()
    assert results["regions/riding/sand/centroid"][0] == pytest.approx(results["fills/sand/centroid"][0])
    assert results["regions/still/sand/mass"][0, [0, -1]] == pytest.approx([mass[0], 0])
    assert results["regions/half/sand/volume"][0, 0] == pytest.approx(0.01 * 0.02 * 0.01)
