"""Unstacking, importance, error bars, health, and comparing two files."""

import shutil

import h5py
import numpy as np
import pytest
from harness import SMALL, changed
from made_up import product, worlds
from scipy.stats import qmc

import sandlot


@pytest.mark.parametrize("seed", range(12))
def test_any_product_unstacks_into_its_axes(seed):
    random = np.random.default_rng(seed)
    axes = {name: random.permutation(9)[: random.integers(2, 5)] for name in "zyxw"[: random.integers(1, 5)]}
    copies = int(random.integers(1, 3))
    numbers = product(axes | {"copies": range(copies)})["world"].drop_vars("copies")
    grid = sandlot.unstack(numbers.rename("number"))
    assert grid.dims == (*axes, "copy")[: len(axes) + (copies > 1)]
    assert list(grid.values.ravel()) == list(numbers.values)
    assert all(list(grid[name]) == list(values) for name, values in axes.items())


def test_cases_share_an_axis_and_a_repeated_one_is_kept():
    sweep = worlds({"a": [1, 1, 2, 2, 1, 1], "b": [5, 5, 7, 7, 5, 5], "c": [0.1, 0.2] * 3})
    grid = sandlot.unstack(sweep["world"].rename("number"))
    assert (grid.dims, list(grid["b"])) == (("case", "c", "copy"), [5, 7])
    np.testing.assert_array_equal(grid, [[[0, 4], [1, 5]], [[2, np.nan], [3, np.nan]]])


def test_a_tree_unstacks(swept):
    force = sandlot.unstack(sandlot.open(swept.path))["contacts/blade/bed/force"]
    chosen = force.sel({"bodies.blade.drive.0.velocity.0": 0.3, "materials.sand.friction_angle": 33})
    np.testing.assert_array_equal(chosen, swept["contacts/blade/bed/force"][4])


def test_importance_in_a_product_is_the_share_of_the_variance():
    sweep = product({"idle": ["a", "b"], "weak": [-1, 0, 1], "strong": [-1, 0, 1]})
    ranked = sandlot.importance(sweep["weak"] - 3 * sweep["strong"])
    assert list(ranked.index) == ["strong", "weak", "idle"]
    assert list(ranked["share"]) == pytest.approx([0.9, 0.1, 0])
    assert ranked["trend"].iloc[0] < -0.9


def test_importance_in_a_sample_gives_the_indices_of_the_ishigami_function():
    points = np.pi * (2 * qmc.Sobol(3, rng=0).random(2048) - 1)
    sweep = worlds(dict(zip("abc", points.T, strict=True)))
    values = np.sin(sweep["a"]) * (1 + 0.1 * sweep["c"] ** 4) + 7 * np.sin(sweep["b"]) ** 2
    assert dict(sandlot.importance(values)["share"]) == pytest.approx(
        {"a": 0.314, "b": 0.442, "c": 0}, abs=0.02
    )


def test_importance_leaves_failed_worlds_out():
    sweep = product({"a": [0, 1, 2], "b": [0, 1]}, ["ok"] * 4 + ["sunk"] * 2)
    assert dict(sandlot.importance(sweep["b"] + 99 * (sweep["a"] == 2))["share"]) == {"b": 1, "a": 0}


def judged(voxels, values, status="ok"):
    sweep = worlds({"grid.voxel": voxels}, status)
    (row,) = sandlot.convergence(sweep["world"].copy(data=np.array(values, float))).to_dict("records")
    return row


@pytest.mark.parametrize("seed", range(20))
def test_any_power_law_gives_its_order_and_its_limit(seed):
    random = np.random.default_rng(seed)
    order, limit, factor = random.uniform(0.6, 3), *random.normal(size=2)
    voxels = random.permutation(np.cumprod(random.uniform(1.2, 2.5, 4)))
    row = judged(voxels / 1000, limit + factor * voxels**order)
    assert (row["order"], row["coarser_order"], row["extrapolated"]) == pytest.approx((order, order, limit))
    assert row["verdict"] == "converges"
    assert row["error"] >= 1.2499 * abs(row["value"] - limit)


def test_the_grid_convergence_index():
    row = judged([1, 2, 4], [10.1, 10.4, 11.6])
    assert (row["order"], row["gci"]) == pytest.approx((2, 1.25 * 0.3 / 3 / 10.1))
    assert judged([1, 2, 4], [10, 10, 11.2])["error"] == pytest.approx(1.25 * 0.1)  # equal by luck
    assert judged([1, 2, 4], [0, 0, 0])["gci"] == 0
    assert "another order" in judged([1, 2, 4, 8], [10.1, 10.4, 11.6, 11])["verdict"]


@pytest.mark.parametrize(
    ("values", "status", "verdict"),
    [
        ([1, 1.2, 0.9], "ok", "it oscillates"),
        ([1, 2, 2.5], "ok", "the changes do not shrink"),
        ([1, 2, 2], "ok", "the changes do not shrink"),
        ([0.503, 0.607, 0.739], "ok", "too low to trust"),
        ([10.1, 10.4, 11.6], ["sunk", "ok", "ok"], "too few runs"),
        ([10.1, 10.4, 11.6], "pending", "too few runs"),
    ],
)
def test_runs_that_do_not_converge_say_so(values, status, verdict):
    row = judged([1, 2, 4], values, status)
    assert verdict in row["verdict"] and not row["converges"]


def test_each_setting_of_the_other_parameters_converges_on_its_own():
    sweep = product({"load": [1, 2], "grid.voxel": [4, 2, 1]})
    sweep = sweep.assign_coords(step=sweep["grid.voxel"] / 10)
    table = sandlot.convergence(sweep["load"] + sweep["grid.voxel"] ** sweep["load"])
    assert table[["load", "order", "extrapolated"]].to_numpy() == pytest.approx(
        np.array([[1, 1, 1], [2, 2, 2]])
    )
    unrelated = worlds({"load": [3, 1, 2], "grid.voxel": [4, 2, 1]})
    assert not sandlot.convergence(1.0 * unrelated["grid.voxel"])["converges"].any()


def test_failures_say_what_the_program_says(mixed, cpu):
    table = sandlot.failures(mixed.path)
    assert dict(table["status"]) == {1: "sunk", 2: "escaped", 3: "diverged"}
    lines = cpu.call("check", mixed.path).stdout.splitlines()
    for row, line in zip(table.itertuples(), lines, strict=False):
        assert line.startswith(f"world {row.Index} ")
        assert f"at t = {row.time:.6g} s, check '{row.check}'" in line and line.endswith(row.cause)


def test_counts_by_place(mixed):
    table = sandlot.by_place(mixed.path, 2)
    assert table[["ok", "sunk", "escaped", "diverged", "pending"]].to_numpy().tolist() == [
        [1, 1, 0, 0, 0],
        [0, 0, 1, 1, 0],
        [0, 0, 0, 0, 1],
    ]
    assert table["points_escaped"][2] == mixed["fills/bed/escaped"][2:4].max(axis=1).sum() > 0
    assert table["depth"][0] == max(
        mixed[f"contacts/{body}/bed/depth"][1].max() for body in ("blade", "ground")
    )
    assert list(sandlot.by_place(mixed.path, 2, slots=True)["sunk"]) == [0, 1]


def test_a_copy_that_differs_is_found(cpu):
    path = cpu.run(changed(SMALL, duration=0.01, sweep={"product": {"slope": [0, 5]}, "copies": 3})).path
    assert not sandlot.odd_copies(path).any()
    with h5py.File(path, "r+") as file:
        file["worlds/digest"][4] ^= np.uint64(1)
    assert list(sandlot.by_place(path, 3, slots=True)["odd_copies"]) == [0, 1, 0]


def test_two_files_are_paired_by_their_parameters(swept, cpu):
    axes = (
        "sweep.product={materials.sand.friction_angle: [38, 30, 28], bodies.blade.drive.0.velocity.0: [0.3]}"
    )
    other = cpu.run(swept["inputs/job"], "--set", axes)
    found = sandlot.compare(swept.path, other.path)
    assert found.worlds[["world_a", "world_b"]].to_numpy().tolist() == [[3, 2], [5, 0]]
    assert found.identical and not found.unmatched
    assert not sandlot.compare(swept.path, other.path, by="world").identical
    with pytest.raises(sandlot.InputError, match="only one sweeps"):
        sandlot.compare(swept.path, cpu.run(SMALL).path)


def test_a_comparison_names_the_largest_difference(swept, tmp_path):
    other = shutil.copy(swept.path, tmp_path)
    with h5py.File(other, "r+") as file:
        file["contacts/blade/bed/force"][4, 2, 0] += 0.25
    found = sandlot.compare(swept.path, other)
    row = found.datasets.iloc[0]
    assert (row.name, row["world"], row["difference"]) == (
        "/contacts/blade/bed/force",
        4,
        pytest.approx(0.25),
    )
    assert not found.identical and "1 of" in repr(found)


@pytest.mark.parametrize(("count", "others"), [(8, [0]), (64, [0, 0]), (64, [0, 0.01])])
def test_importance_knows_a_sample_that_is_small_or_repeated(count, others):
    idle, strong = np.repeat(qmc.Sobol(2, rng=0).random(count), len(others), axis=0).T
    sweep = worlds({"idle": idle, "strong": strong, "other": np.tile(others, count)})
    shares = sandlot.importance(sweep["strong"] + sweep["other"])["share"]
    assert shares.index[0] == "strong" and shares["strong"] > 0.8 and shares["idle"] < 4 / count


def test_importance_puts_no_product_in_bins():
    sweep = product({"a": np.linspace(0, 1, 16)})
    sweep = sweep.assign_coords(twice=2 * sweep["a"])
    assert list(sandlot.importance(np.sin(9 * sweep["a"]))["share"]) == pytest.approx([1, 1])


@pytest.mark.parametrize("ok", [[0, 1, 2, 3], [0, 1, 2, 4, 5, 8]])
def test_the_gaps_in_a_product_give_an_idle_parameter_no_share(ok):
    sweep = product({"idle": [1, 2, 3], "b": [1, 3, 5]}, np.where(np.isin(range(9), ok), "ok", "pending"))
    assert dict(sandlot.importance(sweep["b"] ** 2)["share"]) == pytest.approx({"b": 1, "idle": 0})
    assert sandlot.importance(sweep["b"] ** 2)["trend"]["idle"] == pytest.approx(0)


def test_importance_warns_of_gaps_that_it_cannot_fill():
    a, b = qmc.Sobol(2, rng=0).random(64).T
    sample = worlds({"a": a, "b": b}, np.where(a < b, "ok", "escaped"))
    for sweep in (sample, product({"a": [0, 1], "b": [0, 1]}, ["ok", "sunk", "sunk", "ok"])):
        with pytest.warns(UserWarning, match="unbalanced: a goes with b"):
            sandlot.importance(sweep["b"])


def test_convergence_shows_the_vars_that_change_with_the_voxel():
    sweep = worlds({"grid.voxel": [4, 2, 1] * 2, "vars.a": [10, 20, 25] * 2, "vars.b": [1, 1, 1, 2, 2, 2]})
    table = sandlot.convergence(1.0 * sweep["grid.voxel"])
    assert table[["vars.b", "vars.a"]].to_numpy().tolist() == [[1, "25, 20, 10"], [2, "25, 20, 10"]]
