"""Turns loads at points into stresses on triangles, and loses none of them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from sandlot.shapes import area_vectors

Floats = NDArray[np.float64]

FINENESS = 0.6  # the longest edge of a loaded face, over the blur
PATCH = 0.2  # of the blur. Smaller faces are taken together, so that a fine mesh costs no more.
LEAST_FACING = 0.5  # the cosine between a contact's normal and that of a face that shares in it
BALANCING_ROUNDS = 5
MOST_FACES = 100_000  # that refining adds
CONTACTS_AT_ONCE = 20_000


def _search(points: Floats, periods: Floats | None) -> KDTree:
    """It finds neighbours across the seams of the axes whose period is above 0."""
    if periods is not None:
        points, wraps = points.copy(), periods > 0
        points[:, wraps] = points[:, wraps] % periods[wraps] % periods[wraps]  # the first may round up to it
    return KDTree(points, boxsize=periods)


def refined(corners: Floats, points: Floats, blur: float, periods: Floats | None = None) -> Floats | None:
    """Halves the triangles near the points across their longest edges; None if that makes too many."""
    done, budget, loaded = [], MOST_FACES, _search(points, periods)
    while len(corners) and budget >= 0:
        edges = np.linalg.norm(np.roll(corners, -1, axis=1) - corners, axis=2)
        longest = edges.max(axis=1)
        coarse = longest > FINENESS * blur
        coarse[coarse] = loaded.query(corners[coarse].mean(axis=1))[0] < 2 / 3 * longest[coarse] + 2 * blur
        done.append(corners[~coarse])
        order = (edges[coarse].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(corners[coarse], order[:, :, None], axis=1).transpose(1, 0, 2)
        halves = (a, (a + b) / 2, c), ((a + b) / 2, b, c)
        corners = np.concatenate([np.stack(half, axis=1) for half in halves])
        budget -= len(a)
    return np.concatenate(done) if budget >= 0 else None


def _weights(points: Floats, normals: Floats, patches: KDTree, facings: Floats, blur: float) -> csr_array:
    """(point, patch) For the patches within `blur` that face the point's way, or for all if none does."""
    pairs = _search(points, patches.boxsize).sparse_distance_matrix(patches, blur, output_type="ndarray")
    point, patch = pairs["i"], pairs["j"]
    facing = np.maximum(np.einsum("pc,pc->p", normals[point], facings[patch]) - LEAST_FACING, 0) ** 2
    facing[np.bincount(point, facing)[point] == 0] = 1  # as on the back of an open mesh
    return csr_array(((1 - (pairs["v"] / blur) ** 2) ** 2 * facing, (point, patch)), (len(points), patches.n))


def spread(
    points: Floats,
    normals: Floats,
    loads: Floats,
    corners: Floats,
    blur: float,
    periods: Floats | None = None,
) -> Floats:
    """From (point, load) to (triangle, load) for each unit of area."""
    if not len(points):
        return np.zeros((len(corners), loads.shape[1]))
    vectors, centres = area_vectors(corners), corners.mean(axis=1)
    sizes = np.linalg.norm(vectors, axis=1)
    keys = pd.DataFrame(np.hstack([centres / (PATCH * blur), 4 * vectors / sizes[:, None]]).round() + 0)
    patch = keys.groupby(list(keys), sort=False).ngroup().to_numpy()
    total = csr_array((np.ones(len(patch)), (patch, np.arange(len(patch)))))
    areas = total @ sizes
    places, facings = (total @ each / areas[:, None] for each in (centres * sizes[:, None], vectors))
    patches = _search(places, periods)
    # Sinkhorn's balancing: without it, an even pressure would read low at an edge and high just within.
    mutual, gains = _weights(places, facings, patches, facings, blur), np.ones(len(areas))
    for _ in range(BALANCING_ROUNDS):
        gains = np.sqrt(gains / (mutual @ (areas * gains)))
    stresses = np.zeros((len(areas), loads.shape[1]))
    for some in np.array_split(np.arange(len(points)), len(points) // CONTACTS_AT_ONCE + 1):
        weights = _weights(points[some], normals[some], patches, facings, blur)
        sums = weights @ (areas * gains)
        stresses += gains[:, None] * (weights.T @ (loads[some] / np.where(sums > 0, sums, np.inf)[:, None]))
        alone = some[sums == 0]  # as on a thick sheet, whose faces are out of reach
        nearest = patches.query(points[alone])[1]
        np.add.at(stresses, nearest, loads[alone] / areas[nearest, None])
    return np.asarray(stresses[patch])
