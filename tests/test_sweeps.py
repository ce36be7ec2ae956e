"""Sweeps by a table and by a sample."""

import numpy as np
import pytest
from harness import SMALL, changed

BRIEF = changed(SMALL, duration=0.001, sample_period=0.001)
TABLED = changed(BRIEF, sweep={"table": "rows.csv"})
HEADER = "materials.sand.youngs_modulus,bodies.ground.friction,fills.bed.material"
ROWS = f"{HEADER}\n1000000,0.25,sand\n2500000,0.75,sand\n"
RANGES = {"slope": {"from": -8, "to": 8}, "materials.sand.density": {"from": 100, "to": 10000, "log": True}}


def parameters(results):
    return {name[11:]: values.tolist() for name, values in results.items() if name.startswith("parameters/")}


def test_a_table_gives_the_worlds_of_the_same_cases(cpu):
    cpu.write(
        'slope,bodies.blade.size,gravity\n3,"[0.002, 0.01, 0.02]",\n,[0.003, 0.01, 0.02],=9.81/6\n',
        "rows.csv",
    )
    cases = [
        {"slope": 3, "bodies.blade.size": [0.002, 0.01, 0.02]},
        {"bodies.blade.size": [0.003, 0.01, 0.02], "gravity": 9.81 / 6},
    ]
    tabled, listed = cpu.run(TABLED), cpu.run(changed(BRIEF, sweep={"cases": cases}))
    assert parameters(tabled) == parameters(listed)
    assert [tabled.world(0), tabled.world(1)] == [listed.world(0), listed.world(1)]


SAVED = {
    "clean": ROWS,
    "bom and crlf": b"\xef\xbb\xbf" + ROWS.replace("\n", "\r\n").encode(),
    "exponents": ROWS.replace("1000000", "1e6").replace("2500000", "2.5E+6"),
    "semicolons": ROWS.replace(",", ";").replace("0.", "0,").replace("1000000", "1,0E+06"),
    "utf-16 tabs": ROWS.replace(",", "\t").encode("utf-16"),
    "blank rows": "\n,,\n" + ROWS.replace("\n", "\n\n,,\n"),
    "title": "Bodies and materials, second try\n\n" + ROWS,
    "quotes": '"' + ROWS.replace(",", '","').replace("\n", '"\n"')[:-1],
    "header": ROWS.replace(
        HEADER, " Materials.Sand.Youngs Modulus , BODIES.GROUND.FRICTION,fills. bed .material"
    ),
    "index": f",{HEADER}\n0,1000000,0.25,sand\n1,2500000,0.75,sand",
    "remarks": f"{HEADER},# why\n1000000,0.25,sand,soft\n2500000,0.75,sand\n",
}


@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_a_table_as_people_save_it(cpu, saved):
    cpu.write(saved, "rows.csv")
    expected = dict(zip(HEADER.split(","), [[1e6, 2.5e6], [0.25, 0.75], [b"sand"] * 2], strict=True))
    assert parameters(cpu.run(TABLED)) == expected


@pytest.mark.parametrize(
    "saved, line, message",
    [
        (ROWS.replace(".friction", ".fricton"), 1, "did you mean 'friction'?"),
        (ROWS.replace("fills.bed.material", "Bodies.ground.friction"), 1, "is swept twice"),
        (ROWS.replace("0.75", "high"), 3, "expected a number, found 'high'"),
        (ROWS.replace("0.75", "-1"), 3, "out of range"),
        (ROWS.replace("0.75", "0,75"), 3, "with decimal commas, put semicolons"),
        (ROWS.replace("2500000", '"2,500"'), 3, "a decimal mark or a thousands separator"),
        ("slope\n1,5\n2,5\n", 2, "with decimal commas"),
        (HEADER, 1, "no rows follow the header"),
        (ROWS.replace("2500000", "#DIV/0!"), 3, "expected a number, found '#DIV/0!'"),
        (ROWS.replace("1000000", "#N/A"), 2, "expected a number, found '#N/A'"),
        ("slope,Run\n1,7\n", 1, "whose name starts with # is passed over"),
    ],
    ids=range(11),
)
def test_a_bad_table(cpu, saved, line, message):
    cpu.write(saved, "rows.csv")
    refusal = cpu.refusal(TABLED)
    assert refusal.startswith(f"sandlot: rows.csv:{line}: ")
    assert message in refusal


def test_the_output_is_never_an_input(cpu):
    table = cpu.folder / cpu.write(ROWS, "rows.csv")
    (cpu.folder / "soft.h5").symlink_to(table)
    (cpu.folder / "hard.h5").hardlink_to(table)
    for output in ["./rows.csv", "soft.h5", "hard.h5"]:
        for flag in ["--overwrite", "--resume"]:
            assert "one of the job's inputs" in cpu.refusal(TABLED, "-o", output, flag)
    assert table.read_text() == ROWS


def shares(cpu, count, **sample):
    """The sample's points in the unit square."""
    job = changed(BRIEF, sweep={"sample": {"count": count, "ranges": RANGES} | sample})
    results = cpu.run(job, "--worlds=0")
    return np.c_[
        results["parameters/slope"] / 16 + 0.5, np.log10(results["parameters/materials.sand.density"]) / 2 - 1
    ]


@pytest.mark.parametrize("seed", [0, 7])
def test_sobol_puts_one_point_in_every_box_of_its_share(cpu, seed):
    points = shares(cpu, 256, method="sobol", seed=seed)
    for columns in 2 ** np.arange(9):
        counts, *_ = np.histogram2d(*points.T, bins=[columns, 256 // columns], range=[[0, 1], [0, 1]])
        assert (counts == 1).all()


def test_random_points_are_even_and_independent(cpu):
    points = shares(cpu, 4000, method="random")
    assert np.abs(np.sort(points, axis=0).T - np.linspace(0, 1, 4000)).max() < 0.03
    assert np.abs(np.corrcoef(np.c_[points[1:], points[:-1]].T) - np.eye(4)).max() < 0.06


@pytest.mark.parametrize("method", ["sobol", "random"])
def test_a_sample_follows_from_its_seed_and_grows_at_its_end(cpu, method):
    points = shares(cpu, 8, method=method, seed=1)
    assert np.array_equal(points, shares(cpu, 20, method=method, seed=1)[:8])
    assert (points != shares(cpu, 8, method=method, seed=2)).all()


def test_table_product_sample_and_copies_multiply_in_that_order(cpu):
    cpu.write(ROWS, "rows.csv")
    sweep = {
        "copies": 2,
        "sample": {"count": 3, "ranges": RANGES},
        "product": {"seed": [4, 5]},
        "table": "rows.csv",
    }
    found = parameters(cpu.run(changed(BRIEF, sweep=sweep), ranks=3))
    assert found["bodies.ground.friction"] == [0.25] * 12 + [0.75] * 12
    assert found["seed"] == ([4] * 6 + [5] * 6) * 2
    assert found["slope"] == list(np.repeat(found["slope"][:6:2], 2)) * 4
    assert len(set(found["slope"])) == 3


@pytest.mark.parametrize(
    "sweep, message",
    [
        ({"sample": {"ranges": RANGES}}, "missing key 'count'"),
        ({"sample": {"count": 2, "ranges": RANGES, "method": "halton"}}, "sobol or random"),
        ({"sample": {"count": 2, "ranges": {"slope": [0, 1]}}}, "expected {from, to}"),
        ({"sample": {"count": 2, "ranges": RANGES}, "product": {"slope": [0]}}, "slope is swept twice"),
        ({"table": "rows.csv", "cases": [{}]}, "not both"),
        ({"table": "absent.csv"}, "absent.csv: cannot read it"),
    ],
)
def test_a_bad_sweep(cpu, sweep, message):
    assert message in cpu.refusal(changed(BRIEF, sweep=sweep))


@pytest.mark.parametrize(
    "sweep, is_idle",
    [
        ({"product": {"bodies.blade.size.0": [0.004, 0.005]}}, True),
        ({"product": {"bodies.blade.size.1": [0.01, 0.02]}}, False),
        ({"sample": {"count": 2, "ranges": {"bodies.blade.size.0": {"from": 0.004, "to": 0.005}}}}, True),
        ({"cases": [{"bodies.blade.size": [0.004, 0.01, 0.02]}, {"bodies.blade.size.0": 0.005}]}, True),
        ({"cases": [{"slope": 1}, {"bodies.blade.size.0": 0.005}]}, False),
        ({"table": "full.csv"}, True),
        ({"table": "gaps.csv"}, False),
    ],
)
def test_an_override_that_the_sweep_always_replaces_gets_a_warning(cpu, sweep, is_idle):
    cpu.write("slope,bodies.blade.size.0\n1,0.004\n2,0.005\n", "full.csv")
    cpu.write("slope,bodies.blade.size.0\n1,0.004\n2,\n", "gaps.csv")
    done = cpu.call("plan", cpu.write(changed(SMALL, sweep=sweep)), "--set", "bodies.blade.size.0=0.006")
    assert done.returncode == 0
    assert ("size.0=0.006: it has no effect" in done.stderr) == is_idle


@pytest.mark.parametrize("order", [1, -1])
def test_so_does_a_path_that_a_later_one_replaces(cpu, order):
    axes = [("bodies.blade.size.0", [0.004, 0.005]), ("bodies.blade.size", [[0.004, 0.01, 0.02]])][::order]
    done = cpu.call("plan", cpu.write(changed(SMALL, sweep={"product": dict(axes)})))
    assert ("bodies.blade.size.0 has no effect" in done.stderr) == (order == 1)
