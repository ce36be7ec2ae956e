"""frames.state stores a bed, and a fill's `saved` starts from it."""

import shutil

import h5py
import numpy as np
import pytest
from harness import GRAVITY, JOBS, RUBBER, SMALL, VOXEL, changed, example
from processes import assert_same_file, resume, stop_midway

SETTLED = changed(
    SMALL,
    {
        "fills.bed.size": [0.03, 0.03, 0.02],
        "fills.bed.position.2": 0.01,
        "bodies": {"bin": {"shape": "open_box", "size": [0.03, 0.03, 0.03], "wall": 0.002}},
    },
    duration=0.01,
    sample_period=0.002,
    settle=0.06,
    frames={"state": True, "period": 0.01},
)
BRIEF = changed(SETTLED, settle=None, duration=0.002, frames={"state": True})


def continued(job, changes=None, **top):
    """The job, from the bed of bed.h5."""
    saved = {"material": "sand", "saved": {"file": "bed.h5"}}
    return changed(changed(job, {"fills.bed": saved}, settle=None), changes, **top)


def save(sandlot, job, *arguments, **options):
    results = sandlot.run(job, *arguments, **options)
    shutil.copy(results.path, sandlot.folder / "bed.h5")
    return results


def test_the_state_is_in_si_units(sandlot):
    results = save(sandlot, changed(SETTLED, {"bodies.bin.friction": 0}, offset=[5, 0, 0]))
    state = {name.split("/")[-1]: values[0] for name, values in results.items() if "/state/" in name}
    assert state["model"] == b"granular"
    assert state["voxel"] == VOXEL
    mass = state["density"] * state["grain_volume"] * len(state["position"])
    assert mass == pytest.approx(results["fills/bed/mass"][0, 0])
    assert state["position"].mean(0) == pytest.approx([0, 0, 0.01], abs=1e-5)
    assert -state["stress"][:, 2].mean() == pytest.approx(state["density"] * GRAVITY * 0.01, rel=0.02)


def test_a_settled_bed_stays_at_rest_in_any_material(sandlot):
    before = save(sandlot, SETTLED)
    cases = [{}, {"materials.sand.youngs_modulus": 2e7, "materials.sand.density": 2000}]
    cases += [
        {"fills.bed.material": "rubber"},
        {"fills.bed.position.0": 0.0123, "bodies.bin.position.0": 0.0123},
    ]
    results = sandlot.run(continued(SETTLED, {"materials.rubber": RUBBER}, sweep={"cases": cases}))
    results.assert_clean()
    assert (results["fills/bed/count"] == before["fills/bed/count"][0, -1]).all()
    weight = GRAVITY * results["fills/bed/mass"][:, 1:]
    assert -results["contacts/bin/bed/force"][:, 1:, 2] == pytest.approx(weight, rel=0.02)
    assert results["fills/bed/centroid"][..., 2] == pytest.approx(
        before["fills/bed/centroid"][0, -1, 2], abs=2e-7
    )
    assert (results["fills/bed/kinetic_energy"] < weight[:, :1] * 1e-8).all()


def test_a_bed_keeps_its_material_unless_given_another(cpu):
    dense = changed(BRIEF, {"materials.sand.density": "=max(rho, 1)"}, vars={"rho": 1900})
    first = save(cpu, dense)
    named = cpu.run(continued(dense))
    inherits = continued(BRIEF, {"fills.bed.material": None})
    assert save(cpu, inherits).world(0) == named.world(0)
    last = cpu.run(changed(inherits, materials=None))
    assert last["fills/bed/mass"] == pytest.approx(first["fills/bed/mass"])
    assert "matches" in cpu.call("replay", last.path, "--world=0").stdout
    assert "reused 1 of 1" in cpu.call("run", "job.yaml", "--reuse", last.path).stdout


@pytest.mark.parametrize(
    "own, other",
    [
        ({"material": "sand", "friction": 0.1}, {"bonded": True}),
        ({"material": "rubber", "bonded": True}, {"bonded": False}),
    ],
)
def test_a_fill_keeps_its_friction_or_its_bond_unless_given_another(cpu, own, other):
    block = {"shape": "box", "size": [0.01, 0.01, 0.01], "position": [0, 0, 0.025]}
    job = changed(BRIEF, {"materials.rubber": RUBBER, "fills.block": block | own})
    save(cpu, job)

    def run(keys, *arguments):
        return cpu.run(
            continued(job, {"fills.block": {"saved": {"file": "bed.h5"}} | keys}, slope=30), *arguments
        )

    for _ in range(2):  # and when it is saved again
        kept, named = run({}), run({"material": own["material"]})
        assert kept.world(0) == named.world(0) == run(own).world(0) != run(other).world(0)
        assert run(other | {"material": own["material"]}, "--reuse", named.path).world(0) != kept.world(0)
        shutil.copy(kept.path, cpu.folder / "bed.h5")


def test_moving_grains_go_on(sandlot):
    job = changed(SMALL, duration=0.06, frames={"state": True})
    whole = sandlot.run(changed(job, duration=0.1))
    before = save(sandlot, job)
    after = sandlot.run(continued(job, {"bodies.blade.position.0": -0.022 + 0.3 * 0.06}, duration=0.04))
    after.assert_clean()
    assert after["fills/bed/count"][0, 0] == before["fills/bed/count"][0, -1]
    assert after["fills/bed/momentum"][0, 0] == pytest.approx(before["fills/bed/momentum"][0, -1], abs=1e-8)
    assert after["fills/bed/centroid"][0, -1] == pytest.approx(whole["fills/bed/centroid"][0, -1], abs=1e-4)


def test_a_saved_bed_gives_way_to_bodies_and_fills(sandlot):
    before = save(sandlot, SETTLED)
    ball = {"shape": "sphere", "radius": 0.009, "position": [0.0007, 0.0003, 0.0141]}  # clear of the floor
    lid = {"material": "sand", "shape": "box", "size": [0.03, 0.03, 0.005], "position": [0, 0, 0.02]}
    with_ball = sandlot.run(continued(SETTLED, {"bodies.ball": ball}))
    with_lid = sandlot.run(continued(SETTLED, {"fills.lid": lid}))
    grains = before["frames/state/bed/position"][0]
    in_ball = np.linalg.norm(grains - ball["position"], axis=1) < ball["radius"]
    for results, inside in [(with_ball, in_ball), (with_lid, grains[:, 2] > 0.0175)]:
        results.assert_clean()
        lost = before["fills/bed/mass"][0, 0] - results["fills/bed/mass"][0, 0]
        assert lost == pytest.approx(before["fills/bed/mass"][0, 0] * inside.mean())
        assert results["fills/bed/kinetic_energy"].max() < lost * GRAVITY * VOXEL / 20


def test_beds_go_through_ranks_reuse_and_replay(cpu):
    sizes = {"product": {"fills.bed.size.0": [0.02, 0.025, 0.03]}}
    beds = changed(BRIEF, {"frames.worlds": [1, 2]}, sweep=sizes)
    saved = save(cpu, beds, ranks=2)
    assert "reused 3 of 3" in resume(cpu, "--reuse", saved.path).stdout
    assert_same_file(cpu.folder / "job.h5", saved)
    stateless = cpu.run(changed(beds, {"frames.state": None})).path
    assert "reused 1 of 3" in cpu.call("run", cpu.write(beds), "--overwrite", "--reuse", stateless).stdout

    job = continued(BRIEF, sweep={"product": {"fills.bed.saved.world": [1, 2], "slope": [0, 5]}})
    results = cpu.run(job, ranks=2)
    assert list(results["worlds/grains"]) == list(saved["worlds/grains"][[1, 1, 2, 2]])
    assert results.world(3) == cpu.run(continued(BRIEF, {"fills.bed.saved.world": 2}, slope=5)).world(0)
    assert sum(name.endswith("_byte") for name in results) == 2
    assert f"{saved['worlds/grains'][2]} grains" in cpu.call("plan", cpu.write(job)).stdout
    save(cpu, changed(beds, {"sweep.product": {"fills.bed.size.0": [0.02, 0.025, 0.015]}}))
    assert "reused 2 of 4" in cpu.call("run", cpu.write(job), "--overwrite", "--reuse", results.path).stdout
    (cpu.folder / "bed.h5").unlink()
    assert "matches" in cpu.call("replay", results.path, "--world", 3).stdout


def test_a_world_that_is_saved_and_saves_resumes(cpu):
    save(cpu, BRIEF)
    unbroken = cpu.run(continued(BRIEF, duration=0.2, sample_period=0.02))
    stop_midway(cpu, after=0.02)
    assert "went on from a checkpoint" in resume(cpu).stdout
    assert_same_file(cpu.folder / "job.h5", unbroken)


def test_a_bad_bed_is_refused(cpu):
    def cause(changes=None, *arguments):
        return cpu.refusal(continued(BRIEF, changes), *arguments)

    assert "job.yaml:" in cause()
    assert "bed.h5: cannot read it" in cause()
    cpu.write("no HDF5", "bed.h5")
    assert "not a whole sandlot result file" in cause()
    save(cpu, changed(BRIEF, frames={}))
    assert "holds no state" in cause()
    save(cpu, changed(BRIEF, sweep={"copies": 3}), "--worlds=0-1")
    assert "leaves out" in cause({"fills.bed.saved.world": 1})
    assert "world 2 is unfinished" in cause({"fills.bed.saved.world": 2})
    assert "no world 3" in cause({"fills.bed.saved.world": 3})
    assert "no fill 'heap'" in cause({"fills.bed.saved.fill": "heap"})
    assert "voxel of 0.005 m, and this world of 0.004 m" in cause({"grid.voxel": 0.004})
    assert "takes no 'rotation'" in cause({"fills.bed.rotation": [0, 0, 5]})
    assert "missing key 'shape'" in cause({"fills.bed.saved": None})
    assert "holds no grain" in cause({"bodies.lump": {"shape": "sphere", "radius": 1}})
    twin = {"material": "sand", "saved": {"file": "bed.h5", "fill": "bed"}}
    assert "reaches into the saved fill 'bed'" in cause({"fills.twin": twin})
    assert "bed.h5" in cause(None, "-o", "bed.h5", "--overwrite")
    with h5py.File(cpu.folder / "bed.h5", "r+") as file:
        file["frames/state/bed/stress"][0, 5] = np.inf
    assert "damaged" in cause()
    with h5py.File(cpu.folder / "bed.h5", "r+") as file:
        file["worlds/status"][0] = 2
    assert "ended as 'sunk'" in cause()


def test_a_tamped_bed_comes_to_rest(sandlot):
    tamp = example("saved_bed/tamp", duration=1.4, sample_period=0.02, frames=None)
    assert sandlot.run(tamp)["fills/bed/kinetic_energy"][0, 50:].max() < 1e-9


def test_the_examples_save_a_bed_and_press_on_it(cpu):
    shutil.copytree(JOBS / "saved_bed", cpu.folder, dirs_exist_ok=True)
    tamped = cpu.run(cpu.folder / "tamp.yaml")
    tamped.assert_clean()
    tamped.path.rename(cpu.folder / "tamp.h5")
    results = cpu.run(cpu.folder / "plate.yaml", "--worlds=0")
    results.assert_clean()
    weight = GRAVITY * tamped["fills/bed/mass"][0, -1]
    assert -results["contacts/bin/bed/force"][0, 1, 2] == pytest.approx(weight, rel=0.01)
    assert results["contacts/plate/bed/force"][0, -1, 2] > 0


def test_a_loaded_clay_keeps_its_volume_at_any_step(sandlot):
    lid = {"shape": "box", "size": [0.03, 0.03, 0.01], "position": [0, 0, 0.025], "mass": 0.5}
    changes = {"materials.sand": {"preset": "soft_clay"}}
    changes["bodies.lid"] = lid | {"joint": {"type": "slide", "axis": [0, 0, 1], "damping": 100}}
    job = changed(SETTLED, changes, duration=0.1, sample_period=0.01)
    before = save(sandlot, job)
    after = continued(
        job, {"bodies.lid.position.2": float(before["bodies/lid/position"][0, -1, 2])}, duration=0.01
    )
    for step in (None, 1e-5):
        volume = sandlot.run(changed(after, step=step))["fills/bed/volume"][0, 0]
        assert volume == pytest.approx(before["fills/bed/volume"][0, -1], rel=1e-4)
