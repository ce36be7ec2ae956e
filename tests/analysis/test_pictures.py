"""The bodies' surfaces, pictures, films and charts, and the export as VTK itself reads it."""

import numpy as np
import pytest
from harness import ROOT, SMALL, Sandlot, changed
from made_up import command, product, worlds
from matplotlib.colors import to_rgba
from PIL import Image
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkFeatureEdges
from with_vtk import corners_of, points_of, read_back

import sandlot
from sandlot.frames import Frames
from sandlot.labels import STATUS_COLOURS
from sandlot.pictures import Studio
from sandlot.raster import Canvas

SOLIDS = {
    "box": {"shape": "box", "size": [0.01, 0.02, 0.03]},
    "ball": {"shape": "sphere", "radius": 0.01},
    "drum": {"shape": "cylinder", "radius": 0.01, "length": 0.03},
    "pill": {"shape": "capsule", "radius": 0.005, "length": 0.02},
    "spike": {"shape": "cone", "radius": 0.01, "length": 0.03},
    "cup": {"shape": "open_box", "size": [0.02, 0.02, 0.02], "wall": 0.002},
    "wedge": {"shape": "mesh", "file": str(ROOT / "tests/fixtures/wedge.obj"), "scale": 1.5},
    "arm": {
        "shape": "parts",
        "parts": [
            {
                "shape": "cone",
                "radius": 0.005,
                "length": 0.02,
                "position": [0.01, 0, 0],
                "rotation": [0, 70, 0],
            }
        ],
    },
}


@pytest.fixture(scope="module")
def tumbling(tmp_path_factory):
    """One body of each shape, of density 1,000, falling far from the origin."""
    motion = {"density": 1000, "rotation": [20, 30, 40], "spin": [500, -700, 300]}
    bodies = {
        name: solid | motion | {"position": [0.06 * i, 0, 0.06]}
        for i, (name, solid) in enumerate(SOLIDS.items())
    }
    job = changed(SMALL, {"bodies.blade.until": 0.02}, offset=[1000, 0, 0], frames={"period": 0.02})
    return Sandlot(tmp_path_factory.mktemp("tumbling")).run(changed(job, bodies=job["bodies"] | bodies))


def test_vtk_reads_closed_bodies_of_the_right_volume_in_the_right_place(tumbling, tmp_path, capfd):
    steps = read_back(sandlot.export_vtkhdf(tumbling.path, tmp_path / "world.vtkhdf"))
    assert list(steps) == [0, 0.02, 0.04]
    assert [blocks["blade"].GetNumberOfPolys() > 0 for blocks in steps.values()] == [True, True, False]
    for frame, blocks in enumerate(steps.values()):
        assert not points_of(blocks["ground"])[:, 2].any()
        for name in SOLIDS:
            a, b, c = (corners_of(blocks[name]) - [1000, 0, 0]).transpose(1, 0, 2)
            joints = 7.04e-7 * (name == "cup")  # where its five boxes overlap
            volume = tumbling[f"bodies/{name}/mass"][0] / 1000 + joints
            assert (np.cross(a, b) * c).sum() / 6 == pytest.approx(volume, rel=0.01)
            sinkage = tumbling[f"bodies/{name}/sinkage"][0, 2 * frame]
            assert 0.01 - points_of(blocks[name])[:, 2].min() == pytest.approx(sinkage, abs=5e-5)
            edges = vtkFeatureEdges(feature_edges=False, non_manifold_edges=False, input_data=blocks[name])
            edges.Update()
            assert edges.GetOutput().GetNumberOfCells() == 0
    assert not capfd.readouterr().err


def test_vtk_reads_the_grains_that_are_left_with_their_fields(mixed, tmp_path):
    assert command("export", mixed.path, tmp_path / "world.vtkhdf", "--world", 2).returncode == 0
    steps = read_back(tmp_path / "world.vtkhdf")
    assert [blocks["bed"].GetNumberOfVerts() for blocks in steps.values()] == list(
        mixed["fills/bed/count"][2]
    )
    grains = steps[0.04]["bed"]
    numbers = vtk_to_numpy(grains.GetPointData().GetArray("point"))
    assert len(numbers) < 640
    stored = mixed["frames/fills/bed/position"][2, -1, numbers] + mixed["worlds/origin"][2]
    np.testing.assert_array_equal(points_of(grains), stored)
    for name in ("velocity", "pressure", "plastic_strain"):
        read = vtk_to_numpy(grains.GetPointData().GetArray(name))
        np.testing.assert_array_equal(read, mixed[f"frames/fills/bed/{name}"][2, -1, numbers])


def test_a_diverged_world_keeps_the_frames_that_it_reached(mixed, tmp_path):
    assert 0.02 < mixed["worlds/failure_time"][3] < 0.03
    assert list(read_back(sandlot.export_vtkhdf(mixed.path, tmp_path / "w.vtkhdf", 3))) == [0, 0.01, 0.02]


@pytest.mark.parametrize("seed", range(5))
def test_the_nearest_triangle_is_drawn_at_each_pixel(seed, monkeypatch):
    monkeypatch.setattr("sandlot.raster.FRAGMENTS_AT_ONCE", 50)
    corners = np.random.default_rng(seed).uniform(-10, 50, (8, 3, 3))
    canvas = Canvas(40, 30)
    canvas.triangles(corners, np.ones((8, 3)))
    y, x = np.mgrid[:30, :40].reshape(2, -1)
    planar = np.concatenate([corners[:, :, :2], np.ones((8, 3, 1))], axis=2).transpose(0, 2, 1)
    weights = np.linalg.inv(planar) @ [x, y, np.ones(1200)]
    depths = np.where((weights > 0).all(axis=1), np.einsum("tcp,tc->tp", weights, corners[:, :, 2]), np.inf)
    assert canvas.depth == pytest.approx(depths.min(axis=0))


def sandy(figure):
    """Where a picture has the colour of plain sand."""
    red, _, blue = figure.axes[0].images[0].get_array().transpose(2, 0, 1)
    return red > blue + 0.1


def test_a_picture_is_to_scale_and_the_right_way_up(swept):
    rows, columns = np.nonzero(sandy(sandlot.picture(swept.path, time=0, colour=None, view=(-90, 0))))
    assert np.ptp(columns) / np.ptp(rows) == pytest.approx(0.04 / 0.01, rel=0.08)
    ploughed = sandy(sandlot.picture(swept.path, colour=None, view=(-90, 0)))
    top = np.flatnonzero(ploughed[np.flatnonzero(ploughed.any(axis=1))[0]])
    assert top.mean() < columns.mean()  # the heap is at the blade, which comes from -x


def test_a_body_that_hides_the_grains_is_drawn_as_glass(mixed):
    under_the_lid = sandy(sandlot.picture(mixed.path, 1, 0, colour=None, view=(-90, 90)))
    rows, columns = np.nonzero(under_the_lid)
    assert np.ptp(columns) / np.ptp(rows) == pytest.approx(0.04 / 0.025, rel=0.03)
    assert len(rows) > 0.9 * np.ptp(columns) * np.ptp(rows)


WALLS = {
    "plane": {"near": {"shape": "plane", "rotation": [-90, 0, 0], "position": [0, -0.0125, 0]}},
    "wall": {"near": {"shape": "box", "size": [0.1, 0.01, 0.06], "position": [0, -0.0175, 0.03]}},
    "slats": {
        f"slat{i}": {
            "shape": "box",
            "size": [0.008, 0.01, 0.06],
            "position": [0.008 * i - 0.016, -0.0175, 0.03],
        }
        for i in range(5)
    },
    "screen": {"near": {"shape": "box", "size": [0.1, 0.01, 0.04], "position": [0, -0.0175, 0.031]}},
}


@pytest.mark.parametrize("walls", WALLS)
def test_nothing_between_the_eye_and_the_scene_hides_it(cpu, walls):
    """The screen is above the grains, and hides only the blade."""
    job = changed(SMALL, bodies=SMALL["bodies"] | WALLS[walls], duration=0.01, frames={})
    frames = Frames(cpu.run(job).path)
    studio = Studio(frames, None, (-90, 0), 300, cut=False)
    image = studio.image(0)
    alone = studio._draw(frames.pieces(0), {"bed"}, 1).depth.reshape(image.shape[:2])
    assert (image[..., 0] > image[..., 2] + 0.1)[np.isfinite(alone)].mean() > 0.72
    assert (studio.glass == {"near"}) == (walls in ("wall", "screen"))  # a plane is left out altogether


def test_a_users_matplotlibrc_changes_no_exported_picture(swept, tmp_path, monkeypatch):
    arguments = "export", swept.path, tmp_path / "a.png", "--width", 300
    assert command(*arguments).returncode == 0
    plain = (tmp_path / "a.png").read_bytes()
    (tmp_path / "matplotlibrc").write_text("savefig.dpi: 300\nsavefig.bbox: tight\nimage.origin: lower\n")
    monkeypatch.setenv("MATPLOTLIBRC", str(tmp_path))
    assert command(*arguments).returncode == 0
    assert (tmp_path / "a.png").read_bytes() == plain


def test_a_film_has_every_frame(tumbling, tmp_path):
    done = command(
        "export", tumbling.path, tmp_path / "w.gif", "--width", 300, "--colour", "pressure", "--cut"
    )
    assert (done.returncode, done.stderr) == (0, "")
    with Image.open(tmp_path / "w.gif") as film:
        assert (film.n_frames, film.width) == (3, 300)


def test_a_history_is_the_median_of_each_group_with_units(swept):
    draft = sandlot.force(swept.path, "blade").sel(xyz="x")
    ax = sandlot.plot.history(draft, by="bodies.blade.drive.0.velocity.0")
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("time (s)", "force (N)")
    assert ax.get_legend().get_title().get_text().endswith("(m s⁻¹)")
    assert ax.lines[1].get_ydata() == pytest.approx(np.median(draft[3:], axis=0))
    assert len(ax.collections) == 2


def test_a_map_takes_the_two_parameters_that_matter_and_blanks_failed_worlds():
    sweep = product({"a": [2, 1], "idle": [0, 1], "b": [10, 20, 30]}, ["ok", "ok", "sunk"] * 2 + ["ok"] * 6)
    ax = sandlot.plot.sweep_map(sweep["a"] * sweep["b"])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("a", "b")
    np.testing.assert_array_equal(ax.images[0].get_array().filled(0), [[10, 20], [20, 40], [30, 0]])
    sample = worlds(dict(zip("ab", np.random.default_rng(0).random((2, 50)), strict=True)))
    assert len(sandlot.plot.sweep_map(sample["a"] + sample["b"]).collections[0].get_offsets()) == 50


def test_the_health_map_has_each_world_in_the_colour_of_its_status(mixed):
    (image,) = sandlot.plot.health_map(mixed.path).images
    expected = [to_rgba(STATUS_COLOURS[name]) for name in ("ok", "sunk", "escaped", "diverged", "pending")]
    np.testing.assert_allclose(image.to_rgba(image.get_array())[0], expected)


def test_the_convergence_chart_extrapolates_only_what_converges():
    sweep = product({"power": [1, -1], "grid.voxel": [1, 2, 4]})
    ax = sandlot.plot.convergence(5 + (1.0 * sweep["grid.voxel"]) ** sweep["power"])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [
        "1, converges, order 1.00",
        "-1, does not converge",
    ]
    assert [line.get_ydata()[0] for line in ax.lines if line.get_marker() == "*"] == pytest.approx([5])
