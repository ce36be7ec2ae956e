"""Contacts of known stress, added to real files, as tables, maps, charts and ParaView's blocks."""

import re

import numpy as np
import pytest
from harness import SMALL, Sandlot, changed
from made_up import add_contacts, rewritten
from scipy.spatial.transform import Rotation
from vtkmodules.util.numpy_support import vtk_to_numpy
from with_vtk import corners_of, points_of, read_back

import sandlot
from sandlot.shapes import area_vectors

SPACING = 0.0025
RIM, WIDTH = 0.03, 0.03


def placed(results, body, sample, points, normals, forces):
    turn = Rotation.from_quat(results[f"bodies/{body}/orientation"][0, sample], scalar_first=True)
    points, normals, forces = (each @ turn.as_matrix().T for each in (points, normals, forces))
    return body, points + results[f"bodies/{body}/position"][0, sample], normals, forces


def under_the_plate(frame):
    """In its own frame: frame x (1 kPa + 20 kPa/m along x), and half of that as shear along y."""
    x, y = (np.mgrid[-12:12, -8:8].reshape(2, -1)[:, : None if frame else 0] + 0.5) * SPACING
    pressure = frame * (1000 + 2e4 * x)
    points = np.column_stack([x, y, 0 * x - 0.002])
    return points, 0 * points + [0, 0, -1], np.outer(pressure * SPACING**2, [0, 0.5, 1])


@pytest.fixture(scope="module")
def plate(tmp_path_factory):
    """A thin plate that tumbles far from the origin, and what h5py reads of it."""
    folder = tmp_path_factory.mktemp("plate")
    body = {"shape": "box", "size": [0.06, 0.04, 0.004], "position": [0, 0, 0.1], "mass": 1}
    body |= {"rotation": [20, 30, 40], "spin": [500, -700, 300]}
    job = changed(SMALL, {"bodies.plate": body}, offset=[1000, 0, 0], frames={"period": 0.02})
    results = Sandlot(folder).run(job)
    with rewritten(results, folder) as file:
        add_contacts(file, "bed", lambda frame: placed(results, "plate", 2 * frame, *under_the_plate(frame)))
    return folder / "made_up.h5", results


def test_the_table_has_each_contact_in_job_coordinates(plate):
    path, results = plate
    table = sandlot.contact_points(path, time=0.021)
    _, points, _, forces = placed(results, "plate", 2, *under_the_plate(1))
    assert set(zip(table["body"], table["fill"], strict=True)) == {("plate", "bed")}
    assert list(table["grain"][:4]) == [0, 0, 0, 1]
    assert table[["point_x", "point_y", "point_z"]].values == pytest.approx(points, abs=1e-6)
    assert table[["force_x", "force_y", "force_z"]].values == pytest.approx(forces, abs=1e-8)
    assert list(table[["normal_force", "shear_force"]].sum()) == pytest.approx([2.4, 1.2])
    assert table.attrs["units"]["shear_force"] == "N" and sandlot.contact_points(path, time=0).empty


@pytest.mark.parametrize(("options", "times"), [({}, 2), ({"time": 0.02}, 1), ({"since": 0}, 1.5)])
def test_the_map_gives_back_the_stress_and_the_force(plate, options, times):
    found = sandlot.pressure_map(plate[0], "plate", **options)
    x = found["centre"].values[:, 0]
    below = found["normal"].values[:, 2] < -0.99
    assert found["pressure"].values[below] == pytest.approx(times * (1000 + 2e4 * x[below]), rel=0.1)
    assert found["shear_stress"].values == pytest.approx(found["pressure"].values / 2, rel=1e-4)
    assert found["pressure"].values[~below].max() == 0
    total = (found["traction"] * found["area"]).sum("face")
    assert total.values == pytest.approx(times * np.array([0, 1.2, 2.4]), abs=1e-6)
    assert float(found["area"].sum()) == pytest.approx(2 * (0.06 * 0.04 + 0.1 * 0.004))


@pytest.mark.parametrize("seed", range(4))
def test_no_force_is_lost_wherever_it_acts_and_however_fine_the_blur(rig, tmp_path, monkeypatch, seed):
    monkeypatch.setattr("sandlot.spreading.MOST_FACES", 3000)
    monkeypatch.setattr("sandlot.spreading.CONTACTS_AT_ONCE", 70)
    random = np.random.default_rng(seed)
    points, normals, forces = random.normal(size=(3, 200, 3))
    own = 0.03 * points, normals / np.linalg.norm(normals, axis=1, keepdims=True), forces
    with rewritten(rig, tmp_path) as file:
        add_contacts(file, "bed", lambda frame: placed(rig, "wheel", 10 * frame, *own))
    path, blur = tmp_path / "made_up.h5", 10 ** random.uniform(-4, -1.5)
    found = sandlot.pressure_map(path, "wheel", blur=blur)
    assert (found["traction"] * found["area"]).sum("face").values == pytest.approx(
        forces.sum(axis=0), abs=1e-4
    )
    arc = sandlot.arc_pressure(path, "wheel", blur=blur)
    total = placed(rig, "wheel", 40, *own)[3].sum(axis=0)
    assert (arc["traction"] * arc["area"]).sum(["angle", "across"]).values == pytest.approx(total, abs=1e-3)


def arc_stress(degrees):
    return 2000 * np.cos(np.radians(np.clip(degrees - 20, -60, 60) * 1.5)) ** 2


@pytest.fixture(scope="module")
def rolling(rig, tmp_path_factory):
    """The wheel under a pressure that peaks 20 degrees ahead, and a driving shear of 0.4 of it."""
    folder = tmp_path_factory.mktemp("rolling")
    degrees, y = np.mgrid[-40:80:4, -0.014:0.015:0.002].reshape(2, -1)
    sine, cosine = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
    normals, along = np.column_stack([sine, 0 * y, -cosine]), np.column_stack([cosine, 0 * y, sine])
    forces = (0.4 * along - normals) * (arc_stress(degrees) * RIM * np.radians(4) * 0.002)[:, None]
    points, places = RIM * normals + np.outer(y, [0, 1, 0]), rig["bodies/wheel/position"][0, ::10]
    with rewritten(rig, folder) as file:
        add_contacts(file, "bed", lambda frame: ("wheel", points + places[frame], normals, forces))
    return folder / "made_up.h5"


def test_the_arc_does_not_turn_with_the_wheel(rolling):
    arc = sandlot.arc_pressure(rolling, "wheel", since=0, radius=RIM, blur=0.005)
    line = arc.mean("across")
    assert line["pressure"].values == pytest.approx(arc_stress(line["angle"].values), abs=60)
    assert line["shear_stress"].values == pytest.approx(0.4 * arc_stress(line["angle"].values), abs=24)
    assert float(arc["area"]) * arc["pressure"].size == pytest.approx(2 * np.pi * RIM * WIDTH)
    ax = sandlot.plot.arc_pressure(arc)
    assert ax.lines[0].get_xdata()[ax.lines[0].get_ydata().argmax()] == pytest.approx(20, abs=2)


def test_the_report_has_the_arc_and_the_surface(rolling, tmp_path):
    page = sandlot.report(rolling, tmp_path / "page.html", since=0.03).read_text()
    assert re.findall("<figcaption>(.*?)<", page.split('id="pressure"')[1].split("</section>")[0]) == [
        f"{where} wheel, world 0, mean of 3 frames, 0.05 to 0.1 s" for where in ("Along the arc of", "On")
    ]


def test_the_chart_faces_the_load(plate):
    found = sandlot.pressure_map(plate[0], "plate")
    shares = [
        (np.ptp(sandlot.plot.pressure_map(found, view=view).images[0].get_array(), axis=2) > 0.15).mean()
        for view in (None, (-90, 90))
    ]
    assert shares[0] > 0.5 and shares[1] < 0.01


def test_vtk_reads_the_contacts_and_integrates_the_force(plate, tmp_path, capfd):
    path, results = plate
    for frame, blocks in enumerate(read_back(sandlot.export_vtkhdf(path, tmp_path / "w.vtkhdf")).values()):
        _, points, _, forces = placed(results, "plate", 2 * frame, *under_the_plate(frame))
        surface = blocks["plate.pressure"]
        areas = np.linalg.norm(area_vectors(corners_of(surface)), axis=1)
        traction, pressure = (
            vtk_to_numpy(surface.GetCellData().GetArray(n)) for n in ("traction", "pressure")
        )
        assert areas @ traction == pytest.approx(forces.sum(axis=0), abs=1e-5)
        assert areas @ pressure == pytest.approx(2.4 * frame)
        assert blocks["plate.contacts"].GetNumberOfVerts() == len(points)
        assert blocks["bed"].GetPointData().GetArray("contact_force") is None
    assert points_of(blocks["plate.contacts"]) == pytest.approx(points, abs=1e-6)
    assert not capfd.readouterr().err


def test_what_cannot_be_mapped_says_why(plate, swept):
    for call, cause in [
        (lambda: sandlot.contact_points(swept.path), "add 'contacts: true' under 'frames'"),
        (lambda: sandlot.pressure_map(swept.path, "blade"), "add 'contacts: true' under 'frames'"),
        (lambda: sandlot.pressure_map(plate[0], "plat"), "no body 'plat'; choose from"),
        (lambda: sandlot.pressure_map(plate[0], "plate", since=1), "leaves no frames"),
        (lambda: sandlot.pressure_map(plate[0], "plate", time=0, since=0), "not both"),
        (lambda: sandlot.pressure_map(plate[0], "plate", blur=0), "blur must be above 0"),
        (lambda: sandlot.arc_pressure(plate[0], "blade"), "'blade' does not turn"),
    ]:
        with pytest.raises(sandlot.InputError, match=cause):
            call()


def test_a_real_bed_presses_evenly_on_its_floor(tmp_path):
    floor = {"shape": "box", "size": [0.06, 0.06, 0.02], "position": [0, 0, -0.01]}
    changes = {
        "fills.bed.size": [0.04, 0.04, 0.02],
        "fills.bed.position.2": 0.01,
        "materials.sand.cohesion": 500,
    }
    job = changed(SMALL, changes, bodies={"floor": floor}, settle=0.05, frames={"contacts": True})
    found = sandlot.pressure_map(Sandlot(tmp_path).run(job).path, "floor")
    weight = 1600 * 9.81 * 0.02
    assert float((found["pressure"] * found["area"]).sum()) == pytest.approx(weight * 0.04**2, rel=0.01)
    assert float(found["pressure"].max()) == pytest.approx(weight, rel=0.25)


ENDLESS = changed(
    SMALL,
    {
        "grid.periodic": ["x", "y"],
        "fills.bed.size": [0.06, 0.02, 0.02],
        "fills.bed.position": [0.03, 0, 0.01],
    },
    bodies={"ground": {"shape": "plane", "friction": 0}},
    settle=0.1,
    frames={"period": 0.02, "contacts": True},
)


@pytest.mark.parametrize("speed", [0, 2], ids=["fixed", "belt"])
def test_a_plane_under_an_endless_bed_bears_its_weight_evenly(cpu, speed):
    results = cpu.run(changed(ENDLESS, {"bodies.ground.drive": [{"velocity": [speed, 0, 0]}]}))
    pressure = sandlot.pressure_map(results.path, "ground")["pressure"]
    assert float(pressure.max()) == pytest.approx(1600 * 9.81 * 0.02, rel=0.1)


@pytest.mark.parametrize(
    "function", [sandlot.contact_points, lambda path: sandlot.pressure_map(path, "ground")]
)
def test_it_warns_that_sleeping_grains_have_no_contact_points(cpu, function):
    results = cpu.run(ENDLESS, "--set", "grid.sleep=true", "--set", "settle=0.5")
    with pytest.warns(UserWarning, match="100% of the grains that touch 'ground' have no contact point"):
        function(results.path)


def test_a_cut_tree_pairs_each_world_with_its_own_frames(cpu):
    frames, sweep = (
        {"contacts": True, "worlds": "all"},
        {"product": {"bodies.blade.position.1": [0, 0.004, -0.004]}},
    )
    tree = sandlot.open(cpu.run(changed(SMALL, frames=frames, sweep=sweep)).path)
    cut = tree.isel(world=[2, 1])
    assert sandlot.pressure_map(cut, "blade").identical(sandlot.pressure_map(tree, "blade", 1))
    assert (
        sandlot.surface(cut, "bed", "x")
        .sel(world=2)
        .dropna("station")
        .identical(sandlot.surface(tree, "bed", "x").sel(world=2).dropna("station"))
    )
    assert "World 2 (ok)" in sandlot.report(tree.isel(world=[2]), cpu.folder / "page.html").read_text()
    with pytest.raises(sandlot.InputError, match="world 0 has no frames; choose from 1, 2"):
        sandlot.pressure_map(cut, "blade", 0)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"bodies.ground.rotation": [0, 0, 30], "bodies.ground.drive": [{"velocity": [2, 0, 0]}]},
        {"grid.periodic": ["y"], "materials.sand.cohesion": 1e4},
    ],
)
def test_the_pressure_on_a_plane_wraps_at_the_seams(cpu, changes):
    found = sandlot.pressure_map(cpu.run(changed(ENDLESS, changes)).path, "ground", since=0)
    weight = 1600 * 9.81 * 0.02
    assert float((found["pressure"] * found["area"]).sum()) == pytest.approx(weight * 0.06 * 0.02, rel=0.05)
    inner = abs(found["centre"].values[:, 0] - 0.03) < (0.01 if "grid.periodic" in changes else np.inf)
    assert found["pressure"].values[inner] == pytest.approx(weight, rel=0.15)


def test_a_tree_cut_to_worlds_without_frames_says_so(swept):
    with pytest.raises(sandlot.InputError, match="those with frames were cut from this tree"):
        sandlot.picture(sandlot.open(swept.path).isel(world=[1]), swept.path.with_suffix(".png"))
