"""Laws I1 to I5: a world's result depends on its own parameters alone."""

import numpy as np
import pytest
from harness import BUILD, DIVERGED, OK, SMALL, SUNK, VOXEL, block_value, changed, example
from meshes import box_mesh, save_obj
from scenes import CLOTH_SCENES, SCENES, random_cloth_scene, random_scene

FAR = 131072 * VOXEL
FLOAT_LOOKUP = BUILD / "tests" / "sandlot_float_lookup"
ALL_SCENES = SCENES | CLOTH_SCENES
each_scene = pytest.mark.parametrize("scene", ALL_SCENES.values(), ids=ALL_SCENES)

# Worlds that differ in grain count, voxel and step. The first and the last are the job as written.
NEIGHBOURS = [
    {},
    {"grid.voxel": 0.004},
    {"materials.sand.youngs_modulus": 4e6},
    {"fills.bed.size.0": 0.02},
    {"bodies.blade.drive.0.velocity.0": 0.6},
    {},
]


@pytest.mark.parametrize(
    "arguments, options",
    [
        ([], {"threads": 2}),
        (["--shard-size", 1], {}),
        (["--shard-size", 4], {"threads": 3}),
        ([], {"ranks": 3}),
    ],
)
def test_i1_same_bits_beside_any_neighbours(sandlot, arguments, options):
    job = changed(SMALL, sweep={"cases": NEIGHBOURS})
    plain = sandlot.run(job)
    other = sandlot.run(job, *arguments, **options)
    assert len(set(plain["worlds/digest"])) == 5
    assert len(set(plain["worlds/step"])) >= 3
    assert len(set(plain["worlds/grains"])) == 3
    assert [other.world(w) for w in range(6)] == [plain.world(w) for w in range(6)]
    assert plain.world(0) == plain.world(5) == sandlot.run(SMALL).world(0)


SPEEDS = {"product": {"bodies.blade.drive.0.velocity.0": {"from": 0.1, "to": 0.12, "count": 12}}}
SETTLING = {
    "to the end": {},
    "until its step changes": {
        "materials.sand": {"preset": "karlsruhe_fine_sand"},
        "fills.bed.position.2": 0.007,
    },
    "asleep": {"grid.sleep": True},
}


@pytest.mark.parametrize("changes", SETTLING.values(), ids=SETTLING)
def test_i1_worlds_that_settle_as_one_have_their_own_bits(sandlot, changes):
    job = changed(SMALL, changes, settle=0.06, duration=0.02, sweep=SPEEDS, frames={"worlds": "all"})
    together, apart = sandlot.run(job), sandlot.run(job, "--shard-size", 1)
    assert len(set(together["worlds/digest"])) == 12
    assert [together.world(w) for w in range(12)] == [apart.world(w) for w in range(12)]


@each_scene
def test_i1_same_bits_in_any_slot(sandlot, scene):
    copies = sandlot.run(changed(scene, sweep={"copies": 3}))
    assert copies.world(0) == copies.world(2) == sandlot.run(scene, threads=2).world(0)


def test_i1_same_bits_in_every_slot_of_4096(sandlot):
    job = changed(SMALL, {"fills.bed.size": [0.04, 0.005, 0.005]}, duration=0.002, sample_period=0.001)
    alone = sandlot.run(job).world(0)
    batch = sandlot.run(changed(job, sweep={"copies": 4096}), ranks=3)
    assert all(batch.world(w) == alone for w in range(4096))


def test_i1_cloth_has_the_same_bits_beside_any_neighbours(sandlot):
    job = CLOTH_SCENES["cloth_slope"]
    cases = [{}, {"cloths.sheet.vertices": [16, 15]}, {"step": 0.001}, {"cloths.sheet.vertices.0": 2}]
    alone = [sandlot.run(changed(job, case)).world(0) for case in cases]
    batch = sandlot.run(changed(job, sweep={"cases": cases, "copies": 64}), "--shard-size", 23, ranks=2)
    assert all(batch.world(w) == alone[w // 64] for w in range(256))


def test_i1_threads_that_share_one_world(cpu):
    job = changed(SMALL, {"fills.bed.size": [0.2, 0.1, 0.005], "fills.bed.position.0": 0.08}, duration=0.02)
    assert cpu.run(job, threads=3).world(0) == cpu.run(job).world(0)


def sheets(side):
    """They fall on a ball, and on a free box."""
    box = {"shape": "box", "size": [0.02] * 3, "position": [0.05, 0, 0.0705], "mass": 0.01}
    changes = {"cloths.sheet.vertices": [side, side], "cloths.sheet.spacing": 0.2 / side, "bodies.box": box}
    changes |= {"cloths.sheet.position.2": 0.082, "cloths.sheet.velocity": [0, 0, -0.3], "frames": None}
    return example("drape", changes, duration=0.008, sample_period=0.004)


def test_i1_threads_that_share_one_cloth(cpu):
    shared = cpu.run(sheets(28), threads=3, environment={"OMP_WAIT_POLICY": "passive"})
    assert shared["contacts/box/sheet/load"].any() and shared["contacts/ball/sheet/load"].any()
    assert shared.world(0) == cpu.run(sheets(28)).world(0)


@pytest.mark.gpu
def test_i2_many_thread_blocks_give_one_cloth_the_bits_of_one_thread(gpu):
    on_gpu = gpu.run(changed(sheets(48), sweep={"copies": 11}))
    on_cpu = gpu.run(sheets(48), backend="cpu")
    assert on_gpu.world(0) == on_gpu.world(10) == on_cpu.world(0)


@each_scene
def test_i2_frames_change_nothing(sandlot, scene):
    assert sandlot.run(changed(scene, frames={"worlds": "all"})).world(0) == sandlot.run(scene).world(0)


@pytest.mark.gpu
@each_scene
def test_i2_cpu_and_gpu_agree(gpu, scene):
    job = changed(scene, frames={"worlds": "all"})
    on_gpu, on_cpu = gpu.run(job), gpu.run(job, backend="cpu")
    for name in on_cpu:
        assert np.array(on_gpu[name]).tobytes() == np.array(on_cpu[name]).tobytes(), name


def assert_same_physics(results, world, reference=0):
    for name, values in results.items():
        if name.endswith(("/count", "/inside", "/crossed", "/escaped", "/status")):
            assert np.array_equal(values[world], values[reference]), name
        elif name.endswith(("/sinkage", "/slide", "/force")):
            assert values[world] == pytest.approx(values[reference], rel=1e-3, abs=1e-9), name


@each_scene
def test_i3_same_wherever_the_scene_sits(sandlot, scene):
    offsets = [[0, 0, 0], [0, 0, 0.75], [0.75, -0.75, 0], [FAR, 0, 0], [0, -FAR, 0], [0, 0, FAR]]
    results = sandlot.run(changed(scene, sweep={"product": {"offset": offsets}}))
    results.assert_clean()
    centroid = next(values for name, values in results.items() if name.endswith("/centroid"))
    for world, offset in enumerate(offsets):
        assert_same_physics(results, world)
        assert centroid[world, 0] - centroid[0, 0] == pytest.approx(offset, abs=1e-8)


def is_relative(name):
    """Whether a dataset of samples is the same wherever the scene lies."""
    in_job_coordinates = name.endswith(("/position", "/centroid", "/lower", "/upper"))
    return name.startswith(("bodies/", "fills/", "contacts/", "regions/")) and not in_job_coordinates


def assert_same_bits_far_from_the_corner(sandlot, job):
    voxels = np.array([(0, 0), (131072, 0), (1900001, 3)])
    cases = [
        {"offset": [far] * 3, "grid.min": [-0.4 - far, -0.4 - far, -0.4 - more]}
        for far, more in (voxels * job["grid"]["voxel"]).tolist()
    ]
    results = sandlot.run(changed(job, {"grid.max": None}, sweep={"cases": cases}))
    results.assert_clean()
    for name in filter(is_relative, results):
        assert len({values.tobytes() for values in results[name]}) == 1, name


LONG_CUT = changed(SMALL, {"bodies.blade.drive.0.velocity.0": 0.1}, duration=0.4, sample_period=0.1)


def test_i3_a_long_cut_far_from_the_grids_corner(sandlot):
    assert_same_bits_far_from_the_corner(sandlot, LONG_CUT)


@pytest.mark.parametrize("scene", SCENES.values(), ids=SCENES)
def test_i3_same_bits_far_from_the_grids_corner(sandlot, scene):
    assert_same_bits_far_from_the_corner(sandlot, scene)


@pytest.mark.parametrize("seed", range(5))
def test_i3_generated_scenes_far_from_the_grids_corner(sandlot, seed):
    assert_same_bits_far_from_the_corner(sandlot, random_scene(seed))


TOOLS = {
    "driven": {"drive": [{"velocity": [0.1, 0, 0], "spin": [0, 0, 20]}]},
    "slide": {"mass": 0.05, "joint": {"type": "slide", "axis": [1, 0.1, 0], "motor": {"speed": 0.1}}},
    "hinge": {
        "mass": 0.05,
        "position": [-0.023, 0, 0.014],
        "joint": {
            "type": "hinge",
            "axis": [0, 0.1, 1],
            "anchor": [-0.023, 0.04, 0.014],
            "motor": {"speed": 100},
        },
    },
    "free": {"mass": 0.01, "velocity": [0.5, 0, 0], "spin": [0, 100, 300]},
}


@pytest.mark.parametrize("tool", TOOLS.values(), ids=TOOLS)
def test_i3_a_long_cut_far_from_another(sandlot, tool):
    shift = np.array([FAR, -FAR, 0])
    job = changed(LONG_CUT, {"bodies.blade.drive": None, "bodies.ground": None})
    job["bodies"]["blade"] |= tool
    job["bodies"]["ground"] = {"shape": "box", "size": [0.4, 0.4, 0.02], "position": [0, 0, -0.01]}
    for group, name in [("fills", "bed"), ("bodies", "blade"), ("bodies", "ground")]:
        far = changed(job[group][name], position=(job[group][name]["position"] + shift).tolist())
        if "anchor" in far.get("joint", {}):
            far["joint"]["anchor"] = (far["joint"]["anchor"] + shift).tolist()
        job[group][f"far_{name}"] = far
    results = sandlot.run(changed(job, {"bodies.far_blade.bed": "far_bed"}))
    results.assert_clean()
    assert np.any(results["contacts/blade/bed/force"])
    for near in filter(is_relative, results):
        group, *names, field = near.split("/")
        if "far_" not in near:
            far = "/".join([group, *(f"far_{name}" for name in names), field])
            assert np.array_equal(results[far], results[near], equal_nan=True), near


@pytest.mark.parametrize("axis", range(3))
def test_i3_an_object_far_from_another(sandlot, axis):
    shift = np.eye(3)[axis] * FAR
    job = changed(
        SMALL, {"bodies.ground": {"shape": "box", "size": [0.2, 0.2, 0.02], "position": [0, 0, -0.01]}}
    )
    for group, name in [("fills", "bed"), ("bodies", "ground"), ("bodies", "blade")]:
        near = job[group][name]
        job = changed(job, {f"{group}.far_{name}": near | {"position": (near["position"] + shift).tolist()}})
    results = sandlot.run(changed(job, {"bodies.far_blade.bed": "far_bed"}))
    results.assert_clean()
    for near in [
        "contacts/blade/bed/force",
        "contacts/ground/bed/count",
        "fills/bed/slide",
        "bodies/blade/sinkage",
    ]:
        group, *names, field = near.split("/")
        far = "/".join([group, *(f"far_{name}" for name in names), field])
        assert np.any(results[near])
        assert results[far] == pytest.approx(results[near], rel=1e-3, abs=1e-7)


@pytest.mark.parametrize("shift", [[10, 0, 0], [0, -10, 10], [FAR, FAR, FAR]])
def test_i3_a_sheet_far_from_another(sandlot, shift):
    job = changed(CLOTH_SCENES["cloth_slope"], {"bodies.ground": None}, duration=0.2)
    far_sheet = job["cloths"]["sheet"] | {"position": np.add(shift, [0, 0, 0.001]).tolist()}
    far_table = job["bodies"]["table"] | {"position": np.add(shift, [0, 0, -0.025]).tolist()}
    results = sandlot.run(changed(job, {"cloths.far_sheet": far_sheet, "bodies.far_table": far_table}))
    results.assert_clean()
    alone = sandlot.run(job)
    for far in ["", "far_"]:
        for name in [
            "cloths/{0}sheet/slide",
            "contacts/{0}table/{0}sheet/load",
            "contacts/{0}table/{0}sheet/count",
        ]:
            assert results[name.format(far)] == pytest.approx(alone[name.format("")], rel=1e-3)


def test_i3_a_table_given_by_its_own_large_coordinates(sandlot):
    save_obj(sandlot.folder / "table.obj", *box_mesh([1, 1, 0.25], [1000, -500, 99.875]))
    tables = [
        {"shape": "mesh", "file": "table.obj"},
        {"shape": "box", "size": [2001, 1001, 200]},
        {"shape": "parts", "parts": [{"shape": "box", "size": [1, 1, 0.1], "position": [1000, -500, 99.95]}]},
    ]
    for table in tables:
        job = changed(
            CLOTH_SCENES["cloth_slope"], {"cloths.sheet.position": [1000, -500, 100.001]}, duration=0.2
        )
        results = sandlot.run(changed(job, bodies={"table": table | {"friction": 0.2}}))
        results.assert_clean()
        assert results["cloths/sheet/slide"][0, -1] == pytest.approx(block_value(35, 0.2, 0.2), rel=1e-3)


@pytest.mark.parametrize("scene", SCENES.values(), ids=SCENES)
def test_i4_clean_wherever_the_grid_lies(sandlot, scene):
    shifts = [[0.1, 0.2, 0.3], [0.25, 0.25, 0.25], [0.5, 0.5, 0.5], [0.77, 0.01, 0.99]]
    corners = [[-0.5 - VOXEL * part for part in shift] for shift in shifts]
    sandlot.run(changed(scene, {"grid.max": None}, sweep={"product": {"grid.min": corners}})).assert_clean()


def test_i5_a_float32_lookup_breaks_i1(cpu):
    faulty = cpu.run(changed(SMALL, sweep={"copies": 8}), program=FLOAT_LOOKUP, codes=(0, 1))
    assert faulty.world(0) == cpu.run(SMALL).world(0)
    assert len(set(faulty["worlds/digest"])) > 4


def test_i5_a_plate_driven_through_the_floor_fails(sandlot):
    bodies = {
        "box": {"shape": "open_box", "size": [0.04, 0.025, 0.03], "wall": 0.004},
        "plate": {
            "shape": "box",
            "size": [0.046, 0.031, 0.004],
            "position": [0, 0, 0.012],
            "drive": [{"velocity": [0, 0, -0.5]}],
        },
    }
    cases = [{}, {"bodies.box.wall": 0.001}, {"bodies.plate.drive.0.velocity.2": 0}]
    results = sandlot.run(changed(SMALL, bodies=bodies, sweep={"cases": cases}), codes=(1,))
    assert set(results["worlds/status"][:2]) <= {SUNK, DIVERGED}
    assert results["worlds/status"][2] == OK


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("generate", [random_scene, random_cloth_scene])
def test_generated_scenes_keep_the_laws(sandlot, generate, seed):
    scene = generate(seed)
    results = sandlot.run(changed(scene, sweep={"product": {"offset": [[0, 0, 0], [FAR, -0.75, FAR]]}}))
    results.assert_clean()
    assert_same_physics(results, 1)
    assert results.world(0) == sandlot.run(scene, backend="cpu", threads=2).world(0)
