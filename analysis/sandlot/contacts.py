"""Where grains touch bodies, and the pressure and shear stress that comes to on a body's surface."""

import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray
from scipy import ndimage

from sandlot.errors import InputError
from sandlot.frames import Frames, grain_radius
from sandlot.hubs import Point, hub_of
from sandlot.quantities import positive
from sandlot.results import (
    Results,
    array,
    children,
    field,
    flag_names,
    member,
    members,
    opened,
    source,
    world_vectors,
)
from sandlot.shapes import area_vectors, patch
from sandlot.spreading import refined, spread
from sandlot.travel import travel
from sandlot.wheels import LOST, warn_of

Floats = NDArray[np.float64]

VECTORS = {"point": "m", "normal": "1", "force": "N"}
SUBDIVISIONS = 8  # of a bin while it is filled, so that the grains' rows do not beat with the bins
LEAST_AWAKE = 0.9  # of the grains that touch a body; a few touch it without a force
MOST_BINS = (720, 100)  # around a wheel, and across it


def has_contacts(tree: xr.DataTree) -> bool:
    return any("contact_body" in node.data_vars for node in members(tree, "frames/fills").values())


def touched_by_grains(tree: xr.DataTree) -> list[str]:
    """The bodies that may be."""
    fills, bodies = members(tree, "fills").keys(), members(tree, "bodies")
    return [
        name
        for name, node in members(tree, "contacts").items()
        if name in bodies and fills & children(node).keys()
    ]


def frames_with_contacts(results: Results, world: int | None) -> Frames:
    """One message names all that the job lacks."""
    tree = opened(results)
    if not has_contacts(tree):
        raise InputError(
            f"{source(tree)}: it has no contact points; add 'contacts: true' under 'frames' in a job with "
            "fills, and run it again"
        )
    return Frames(tree, world)


def _vectors(table: pd.DataFrame, name: str) -> Floats:
    return table[[f"{name}_{axis}" for axis in "xyz"]].to_numpy(float)


def _normal_forces(forces: Floats, normals: Floats) -> Floats:
    return np.asarray(-(forces * normals).sum(axis=1))


def contacts_of(frames: Frames, frame: int) -> pd.DataFrame:
    tables = []
    for fill, node in members(frames.tree, "frames/fills").items():
        stored = node.to_dataset().sel(frame_world=frames.world).isel(frame_time=frame)
        bodies = stored["contact_body"].compute()
        grains, slots = np.nonzero(bodies.values >= 0)
        columns = {"body": flag_names(bodies)[grains, slots], "fill": fill, "grain": grains}
        vectors = {name: stored[f"contact_{name}"].values[grains, slots].astype(float) for name in VECTORS}
        vectors["point"] += array(frames.tree, "worlds/origin").sel(world=frames.world).values
        columns |= {f"{name}_{axis}": vectors[name][:, i] for name in VECTORS for i, axis in enumerate("xyz")}
        pressing = _normal_forces(vectors["force"], vectors["normal"])
        shearing = np.linalg.norm(vectors["force"] + pressing[:, None] * vectors["normal"], axis=1)
        tables.append(pd.DataFrame(columns | {"normal_force": pressing, "shear_force": shearing}))
    table = pd.concat([each for each in tables if len(each)] or tables[:1], ignore_index=True)
    table.attrs["units"] = {f"{name}_{axis}": units for name, units in VECTORS.items() for axis in "xyz"}
    table.attrs["units"] |= {"normal_force": "N", "shear_force": "N"}
    return table


def _may_sleep(tree: xr.DataTree) -> bool:
    """Whether the job, a --set or the sweep names `grid.sleep`."""
    overrides = members(tree, "inputs").get("overrides", xr.DataTree()).data_vars.values()
    texts = [
        array(tree, "inputs/job").item(),
        *(each.item() for each in overrides),
        *array(tree, "world").coords,
    ]
    return any("sleep" in str(text).lower() for text in texts)


def sleep_doubt(frames: Frames, body: str, tables: Mapping[int, pd.DataFrame]) -> str:
    """What those frames' tables lack of the grains that touch the body, since they sleep; or nothing."""
    if body not in touched_by_grains(frames.tree) or not _may_sleep(frames.tree):
        return ""
    fills, times = members(frames.tree, "fills"), frames.times[list(tables)]
    touching = sum(
        float(field(node, "count").sel(world=frames.world, time=times).sum())
        for name, node in members(frames.tree, f"contacts/{body}").items()
        if name in fills
    )
    listed = sum(
        len(each[each["body"] == body].drop_duplicates(["fill", "grain"])) for each in tables.values()
    )
    if listed >= LEAST_AWAKE * touching:
        return ""
    return (
        f"{1 - listed / touching:.0%} of the grains that touch {body!r} have no contact point, as sleeping "
        "grains have none; run it without 'grid.sleep' to see their load"
    )


def _warn_of_sleep(frames: Frames, bodies: list[str], tables: Mapping[int, pd.DataFrame], level: int) -> None:
    for body in bodies:
        if doubt := sleep_doubt(frames, body, tables):
            warnings.warn(f"{source(frames.tree)}: {doubt}", stacklevel=level + 1)


def contact_points(results: Results, world: int | None = None, time: float | None = None) -> pd.DataFrame:
    """A row for each contact of a grain with a body, in the frame nearest to `time`; by default, the last.

    The point, the normal out of the body and the force on the body are in job coordinates. The force is that
    of the frame's last step, and `normal_force` is positive where it presses.
    """
    frames = frames_with_contacts(results, world)
    frame = frames.frame_at(time)
    table = contacts_of(frames, frame)
    _warn_of_sleep(frames, list(frames.bodies), {frame: table}, 2)
    return table


def chosen_frames(frames: Frames, time: float | None, since: float | None) -> list[int]:
    if since is None:
        return [frames.frame_at(time)]
    if time is not None:
        raise InputError("give 'time' for one frame, or 'since' for the mean of the later ones; not both")
    if not since < frames.times[-1]:
        raise InputError(f"since = {since} s leaves no frames; the last is at {frames.times[-1]:g} s")
    return [int(frame) for frame in np.flatnonzero(frames.times > max(since, 0))] or [0]


def on_body(frames: Frames, body: str, frame: int, table: pd.DataFrame) -> Floats:
    """(point or normal or force, contact, xyz) The body's rows of that frame's table, in its own frame."""
    table = table[table["body"] == body]
    orientation, position = frames.pose(body, frame)
    vectors = [_vectors(table, "point") - position, _vectors(table, "normal"), _vectors(table, "force")]
    return np.asarray(np.array(vectors) @ orientation.as_matrix())


def default_blur(frames: Frames) -> float:
    """Two of the coarsest grains."""
    return 4 * max(grain_radius(node, frames.world) for node in members(frames.tree, "fills").values()) or 1.0


def _dataset(variables: dict[str, tuple[str, Floats, str]], **coordinates: object) -> xr.Dataset:
    """From each variable's axes, values and units."""
    return xr.Dataset(
        {name: (axes.split(), data, {"units": units}) for name, (axes, data, units) in variables.items()},
        {"xyz": list("xyz"), **coordinates},
    )


def _periods(frames: Frames, body: str, chosen: list[int]) -> Floats | None:
    """The grid's, if the body is one plane on which the seams keep their directions in those frames."""
    periods = world_vectors(frames.tree, "period").sel(world=frames.world).values
    if not (periods.any() and frames.is_plane(body) and len(frames.surface(body).triangles) == 2):
        return None
    axes = [frames.pose(body, frame)[0].as_matrix()[periods > 0] for frame in chosen]
    return periods if np.ptp(axes, axis=0).max() < 1e-6 else None


def _one_period(corners: Floats, periods: Floats) -> Floats:
    """A plane's triangles, cut from 0 to each period. It lies along those axes."""
    along, normal = np.eye(3)[periods.argmax()], area_vectors(corners)[0]
    normal /= np.linalg.norm(normal)
    axes = np.array([along, np.cross(normal, along), normal])
    own, spans = corners.reshape(-1, 3) @ axes.T, axes @ periods
    wraps = abs(spans) > periods[periods > 0].min() / 2
    ends = np.where(wraps, np.sort([0 * spans, spans], axis=0), [own.min(axis=0), own.max(axis=0)])
    vertices, triangles = patch(*ends)
    return np.asarray((vertices @ axes + ends[0, 2] * normal)[triangles])


def surface_map(frames: Frames, body: str, contacts: dict[int, Floats], blur: float) -> xr.Dataset:
    """The mean of those frames' contacts, each from `on_body`."""
    points, normals, forces = np.concatenate(list(contacts.values()), axis=1)
    vertices, triangles = frames.surface(body)
    whole = vertices[triangles].astype(float)
    whole = whole[area_vectors(whole).any(axis=1)]
    turn, shift = np.eye(3), np.zeros(3)  # to where the loads are spread: for seams, the grid's own frame
    if (periods := _periods(frames, body, list(contacts))) is not None:
        orientation, position = frames.pose(body, max(contacts))
        turn = orientation.as_matrix().T
        shift = position - array(frames.tree, "worlds/origin").sel(world=frames.world).values
        whole = _one_period(whole @ turn + shift, periods)
    points = points @ turn + shift
    while (corners := refined(whole, points, blur, periods)) is None:
        blur *= 1.5
    pressing = _normal_forces(forces, normals)[:, None]
    loads = np.hstack([forces, forces + pressing * normals, pressing]) / len(contacts)
    stresses = spread(points, normals @ turn, loads, corners, blur, periods)
    corners = (corners - shift) @ turn.T
    areas = np.linalg.norm(vectors := area_vectors(corners), axis=1)
    found = {
        "pressure": ("face", stresses[:, 6], "Pa"),
        "shear_stress": ("face", np.linalg.norm(stresses[:, 3:6], axis=1), "Pa"),
        "traction": ("face xyz", stresses[:, :3], "Pa"),
        "area": ("face", areas, "m2"),
        "centre": ("face xyz", corners.mean(axis=1), "m"),
        "normal": ("face xyz", vectors / areas[:, None], "1"),
        "corners": ("face corner xyz", corners, "m"),
    }
    return _dataset(found).assign_attrs(body=body, world=frames.world, blur=blur)


def _gathered(frames: Frames, body: str, time: float | None, since: float | None) -> dict[int, Floats]:
    member(frames.tree, "body", body, "bodies")
    tables = {}
    for frame in chosen_frames(frames, time, since):
        table = contacts_of(frames, frame)
        tables[frame] = table[table["body"] == body]
    _warn_of_sleep(frames, [body], tables, 3)
    return {frame: on_body(frames, body, frame, table) for frame, table in tables.items()}


def pressure_map(
    results: Results,
    body: str,
    world: int | None = None,
    time: float | None = None,
    *,
    since: float | None = None,
    blur: float | None = None,
) -> xr.Dataset:
    """(face) The grains' `pressure`, `shear_stress` and `traction` on a body's surface, in its own frame.

    It is of the frame nearest to `time`, or the mean of the frames after `since`; by default, of the last.
    Each contact is spread over the radius `blur`, by default two grains. Each face is a triangle with its
    `area`, `centre`, `normal` and `corners`. The sum of traction times area is the grains' force.
    """
    frames = frames_with_contacts(results, world)
    blur = default_blur(frames) if blur is None else positive("blur", blur)
    return surface_map(frames, body, _gathered(frames, body, time, since), blur)


def _own_axle(frames: Frames, body: str, hub: Point | None) -> tuple[Floats, Floats, Floats]:
    """The axle's direction and its point nearest the origin, and (frame) -1 where the wheel has reversed.

    They are in the body's frame, so that steering does not move them.
    """
    poses = [frames.pose(body, frame)[0] for frame in range(len(frames.times))]
    spins = field(frames.bodies[body], "spin").sel(world=frames.world, time=frames.times).values
    spins = np.array([pose.inv().apply(each) for pose, each in zip(poses, spins, strict=True)])
    if not spins.any():
        raise InputError(
            f"{source(frames.tree)}: {body!r} does not turn, so it has no axle; use pressure_map"
        )
    spin = np.sign(spins @ spins[np.linalg.norm(spins, axis=1).argmax()]) @ spins
    axle = spin / np.linalg.norm(spin)
    # A world that diverged has no later rows.
    alone = frames.tree.sel(world=[frames.world]).sel(time=slice(None, frames.times[-1]))
    found = hub_of(alone, body, hub)
    point = found.point[0] - (found.point[0] @ axle) * axle
    if alone.sizes["time"] == 1:
        return axle, point, np.ones(1)
    reach = float(np.linalg.norm(np.cross(frames.surface(body).vertices - point, axle), axis=1).max())
    went = travel(alone, body, found, reach)
    warn_of(alone, body, np.where(went.is_lost, LOST, ""))
    axles = went.axle[0, np.maximum(np.searchsorted(array(alone, "time").values, frames.times) - 1, 0)]
    senses = np.where([pose.apply(axle) @ each < 0 for pose, each in zip(poses, axles, strict=True)], -1, 1)
    return senses[0] * axle, point, senses[0] * senses


def _wheel_axes(frames: Frames, body: str, frame: int, axle: Floats) -> Floats:
    """Columns for forward, the axle and up, in the body's frame."""
    forward = np.cross(axle, frames.pose(body, frame)[0].inv().apply([0, 0, 1]))
    if (length := np.linalg.norm(forward)) < 0.1:
        raise InputError(f"{source(frames.tree)}: {body!r} turns about an upright axis; use pressure_map")
    return np.column_stack([forward / length, axle, np.cross(forward / length, axle)])


def arc_map(
    frames: Frames,
    body: str,
    contacts: dict[int, Floats],
    radius: float | None,
    blur: float,
    *,
    hub: Point | None = None,
) -> xr.Dataset:
    """The mean of those frames' contacts, each from `on_body`."""
    axle, centre, senses = _own_axle(frames, body, hub)
    turned = [
        np.array([own[0] - centre, own[2]]) @ _wheel_axes(frames, body, frame, axle) * [senses[frame], 1, 1]
        for frame, own in contacts.items()
    ]
    points, forces = np.concatenate(turned, axis=1)
    vertices = frames.surface(body).vertices - centre
    radius = radius or float(np.linalg.norm(np.cross(vertices, axle), axis=1).max())
    sides = (vertices @ axle).min(), (vertices @ axle).max()
    lengths = np.array([2 * np.pi * radius, sides[1] - sides[0]])
    counts = np.clip(np.ceil(4 * lengths / blur), (36, 1), MOST_BINS).astype(int)
    spans, cell = [(-np.pi, np.pi), sides], lengths / counts
    places = np.arctan2(points[:, 0], -points[:, 2]), points[:, 1].clip(*sides)

    def stress(forces: Floats) -> Floats:
        fine = np.histogram2d(*places, SUBDIVISIONS * counts, spans, weights=forces)[0]
        deviation = blur / 8**0.5  # that of the weights in `spread`
        fine = ndimage.gaussian_filter(fine, SUBDIVISIONS * deviation / cell, mode=["wrap", "reflect"])
        bins = fine.reshape(counts[0], SUBDIVISIONS, counts[1], SUBDIVISIONS).sum(axis=(1, 3))
        return np.asarray(bins / (cell.prod() * len(contacts)))

    forward, sideways, up = map(stress, forces.T)
    angle, across = (
        np.linspace(*span, 2 * count + 1)[1::2] for span, count in zip(spans, counts, strict=True)
    )
    sine, cosine = np.sin(angle)[:, None], np.cos(angle)[:, None]
    found = {
        "pressure": ("angle across", up * cosine - forward * sine, "Pa"),
        "shear_stress": ("angle across", forward * cosine + up * sine, "Pa"),
        "traction": ("angle across xyz", np.dstack([forward, sideways, up]), "Pa"),
        "area": ("", cell.prod(), "m2"),
    }
    return _dataset(
        found,
        angle=("angle", np.degrees(angle), {"units": "degree"}),
        across=("across", across, {"units": "m"}),
    ).assign_attrs(body=body, world=frames.world, blur=blur, radius=radius)


def arc_pressure(
    results: Results,
    body: str,
    world: int | None = None,
    time: float | None = None,
    *,
    since: float | None = None,
    radius: float | None = None,
    blur: float | None = None,
    hub: Point | None = None,
) -> xr.Dataset:
    """(angle, across) `pressure_map` for a wheel, on a cylinder around its axle that does not turn with it.

    `angle` is from straight down, and positive ahead. `pressure` acts towards the axle, and `shear_stress`
    along the rim, positive where it drives. The x, y and z of `traction` are forward, along the axle and up;
    its sum times `area` is the grains' force. The `radius` is by default that of the grousers' tips.
    `hub` is as for `wheel`.
    """
    frames = frames_with_contacts(results, world)
    blur = default_blur(frames) if blur is None else positive("blur", blur)
    radius = None if radius is None else positive("radius", radius)
    return arc_map(frames, body, _gathered(frames, body, time, since), radius, blur, hub=hub)
