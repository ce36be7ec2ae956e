"""Laws R1 to R3, the solver between motors, limits and contacts, and many bodies."""

import math

import numpy as np
import pytest
from harness import GRAVITY, OK, SMALL, UNRESOLVED, changed, turned
from mechanisms import field_mesh, flail, pile
from meshes import box_mesh, save_obj
from scenes import CUBE, GROUND, alone


def slab(x, length=1, top=0):
    return {"shape": "box", "size": [length, 1, 0.1], "position": [x, 0, top - 0.05], "friction": 0.3}


FLOORS = {
    "plane": {"floor": GROUND | {"friction": 0.3}},
    "seam": {"near": slab(-0.5), "far": slab(0.5)},
    "overlap": {"near": slab(-0.5), "far": slab(0.45)},
    "parts": {
        "floor": {
            "shape": "parts",
            "parts": [changed(slab(x, 0.05), friction=None) for x in np.arange(-0.1, 0.3, 0.04).tolist()],
            "friction": 0.3,
        }
    },
    "mesh": {"floor": {"shape": "mesh", "file": "flat.obj", "friction": 0.3}},
    "plane_and_box": {"floor": GROUND | {"friction": 0.3}, "flush": slab(0.5)},
}
SLIDERS = [
    {"shape": "box", "size": [0.04] * 3},
    {"shape": "box", "size": [0.04] * 3, "rotation": [0, 0, 30]},
    {"shape": "cylinder", "radius": 0.02, "length": 0.04},
    {"shape": "mesh", "file": "box.obj", "rotation": [0, 0, 10]},
    {"shape": "cylinder", "radius": 0.02, "length": 0.04, "rotation": [90, 0, 0]},  # which comes to roll
]


@pytest.mark.parametrize("floor", FLOORS)
def test_r1_bodies_slide_over_seams_as_over_a_plane(sandlot, floor):
    save_obj(sandlot.folder / "box.obj", *box_mesh([0.04] * 3))
    save_obj(sandlot.folder / "flat.obj", *field_mesh(np.zeros((41, 41)), 0.8))
    launch = {"position": [-0.05, 0.003, 0.02], "mass": 1, "velocity": [1, 0, 0]}
    cases = [{"bodies.box": shape | launch} for shape in SLIDERS]
    results = sandlot.run(changed(alone(0.36, 0.004, **FLOORS[floor], box=CUBE), sweep={"cases": cases}))
    position = results["bodies/box/position"]
    assert position[:4, -1, 0] + 0.05 == pytest.approx(1 / (2 * 0.3 * GRAVITY), rel=0.002)
    assert results["bodies/box/velocity"][4, -1, 0] == pytest.approx(2 / 3, rel=0.002)
    assert np.abs(position[:, :, 2] - 0.02).max() < 5e-6
    assert np.abs(position[:, :, 1] - 0.003).max() < 0.5e-3


def test_a_tilted_rim_meets_both_faces_of_a_valley(sandlot):
    """A cone lies on its side, and slides or rolls until its rim crosses the valley's floor."""
    save_obj(sandlot.folder / "valley.obj", *field_mesh(np.abs(np.mgrid[-1:2, -1:2][1]) * 0.05, 0.4))
    cone = {"shape": "cone", "radius": 0.014, "length": 0.026, "position": [0.03, 0, 0.023], "density": 1000}
    job = alone(
        1,
        valley={"shape": "mesh", "file": "valley.obj", "friction": 0.2},
        cone=cone | {"rotation": [70, 0, 0]},
    )
    results = sandlot.run(
        changed(job, sweep={"product": {"bodies.cone.rotation.2": list(range(0, 360, 30))}})
    )
    assert np.abs(results["bodies/cone/position"][..., 0]).min(axis=1).max() < 0.02
    assert results["contacts/cone/valley/depth"].max() < 5e-5


@pytest.mark.parametrize("seed", range(3))
def test_rims_stay_out_of_rough_terrain(sandlot, seed):
    rng = np.random.default_rng(seed)
    bowl = np.linspace(-1, 1, 20) ** 2
    heights = 0.0045 * rng.random((20, 20)) + 0.05 * (bowl + bowl[:, None])
    save_obj(sandlot.folder / "land.obj", *field_mesh(heights, 0.3))
    shapes = [
        {"shape": "cylinder", "radius": 0.03, "length": 0.012},
        {"shape": "cone", "radius": 0.021, "length": 0.039},
    ]
    cases = [
        {
            "bodies.rim": shape
            | {"position": [0.05, 0, 0.05], "rotation": rng.uniform(0, 180, 3).tolist(), "density": 1000}
        }
        for shape in shapes * 2
    ]
    job = alone(0.8, land={"shape": "mesh", "file": "land.obj", "friction": 0.2}, rim=CUBE)
    assert sandlot.run(changed(job, sweep={"cases": cases}))["contacts/rim/land/depth"].max() < 2e-4


def test_a_box_slides_off_a_small_step_and_trips_on_one(sandlot):
    job = alone(
        0.4, near=slab(-0.5), far=slab(0.5), box=CUBE | {"position": [-0.05, 0, 0.02], "velocity": [1, 0, 0]}
    )
    results = sandlot.run(changed(job, sweep={"product": {"bodies.far.position.2": [-0.05005, -0.049]}}))
    down, up = results["bodies/box/slide"][:, -1] * 2 * 0.3 * GRAVITY
    assert down == pytest.approx(1, rel=0.01)
    assert up < 0.6


@pytest.mark.parametrize("thickness", [0.04, 0.0003])
def test_r2_a_stack_rests_at_any_ratio_of_masses(sandlot, thickness):
    light = {
        "shape": "box",
        "size": [0.04, 0.04, thickness],
        "position": [0, 0, thickness / 2],
        "mass": 0.001,
    }
    heavy = CUBE | {"position": [0.002, 0.001, thickness + 0.02], "mass": 10}
    cases = [{}, {"bodies.heavy.mass": 1}, {"slope": 10}, {"bodies.heavy.position.2": thickness + 0.021}]
    results = sandlot.run(
        changed(alone(4, 0.2, ground=GROUND, light=light, heavy=heavy), sweep={"cases": cases})
    )
    for name in ("light", "heavy"):
        position = results[f"bodies/{name}/position"]
        assert np.abs(position[:3] - position[:3, :1]).max() < 1e-6
        assert np.abs(position[3, 1:] - position[3, 1]).max() < 1e-6
    weights = (results["bodies/heavy/mass"] + 0.001) * GRAVITY
    forces = np.linalg.norm(results["contacts/ground/light/force"][:, 2:], axis=2)
    assert np.abs(forces / weights[:, None] - 1).max() < 1e-4


def test_r3_a_tumbling_box_keeps_its_energy_and_its_angular_momentum(sandlot):
    brick = {"shape": "box", "size": [0.02, 0.05, 0.1], "density": 1000, "spin": [10800, 36000, 7200]}
    results = sandlot.run(changed(alone(10, 0.1, brick=brick), gravity=0))
    turn, inertia = results["bodies/brick/orientation"][0], results["bodies/brick/inertia"][0]
    own = turned(turn, results["bodies/brick/spin"][0], -1)
    energy, momentum = own**2 @ inertia, turned(turn, inertia * own)
    assert energy == pytest.approx(energy[0], rel=5e-4)
    assert np.abs(momentum - momentum[0]).max() < 5e-4 * np.linalg.norm(momentum[0])


def test_r3_a_rolling_cylinder_keeps_its_speed(sandlot):
    wheel = {"shape": "cylinder", "radius": 0.02, "length": 0.02, "rotation": [90, 0, 0], "density": 2000}
    wheel |= {"position": [0, 0, 0.02], "velocity": [5, 0, 0], "spin": [0, math.degrees(5 / 0.02), 0]}
    results = sandlot.run(alone(10, 1, ground=GROUND, wheel=wheel))
    assert results["bodies/wheel/velocity"][0, :, 0] == pytest.approx(5, rel=1e-4)


TURNTABLE = {"shape": "cylinder", "radius": 0.06, "length": 0.02, "position": [0, 0, -0.01], "friction": 0.8}
SPIN_UP = [{"until": 0.1 * i, "spin": [0, 0, 100 * i]} for i in range(1, 6)] + [{"spin": [0, 0, 600]}]
MOTOR = {"type": "hinge", "axis": [0, 0, 1], "motor": {"speed": [[0, 0], [0.5, 600]]}}
TURNTABLES = {
    "driven": TURNTABLE | {"drive": SPIN_UP},
    "hinged": TURNTABLE | {"mass": 1, "joint": MOTOR},
    "arm": TURNTABLE | {"mass": 1, "joint": MOTOR | {"anchor": [0, 0, 0]}, "position": [0.03, 0, -0.01]},
}


@pytest.mark.parametrize("name", TURNTABLES)
def test_a_box_does_not_creep_on_a_turntable(sandlot, name):
    box = {"shape": "box", "size": [0.01, 0.01, 0.002], "position": [0.04, 0, 0.001], "mass": 0.001}
    bodies = {"table": TURNTABLES[name], "box": box | {"friction": 0.8}}
    results = sandlot.run({"duration": 2, "sample_period": 1, "bodies": bodies})
    results.assert_clean()
    radii = np.linalg.norm(results["bodies/box/position"][0, :, :2], axis=1)
    assert abs(radii[2] - radii[1]) < 2e-6


def test_a_wobbling_disc_keeps_its_tilt(sandlot):
    """Euler's disc, whose centre stands still while its point of contact runs round."""
    radius, sine, cosine = 0.05, 0.5, math.sqrt(0.75)
    rate = math.degrees(math.sqrt(4 * GRAVITY / (radius * sine)))
    disc = {"shape": "cylinder", "radius": radius, "length": 0.0005, "mass": 0.1, "friction": 1}
    disc |= {"rotation": [0, 30, 0], "position": [0, 0, radius * sine + 0.00025 * cosine]}
    disc |= {"spin": [-rate * sine * cosine, 0, rate * sine**2]}
    results = sandlot.run({"duration": 2, "bodies": {"ground": GROUND | {"friction": 1}, "disc": disc}})
    results.assert_clean()
    assert results["bodies/disc/position"][0, :, 2] == pytest.approx(disc["position"][2], rel=0.005)


def momentum_error(results):
    """The greatest change of the bodies' sum, over the greatest that one of them has."""
    each = np.array(
        [
            results[f"bodies/{name}/mass"][0] * results[f"bodies/{name}/velocity"][0]
            for name in ("hub", "arm", "head")
        ]
    )
    return np.abs(each.sum(axis=0) - each[:, 0].sum(axis=0)).max() / np.abs(each).max()


@pytest.mark.parametrize("torque, elbow", [(0.1, {"limits": [-20, 20]}), (0.3, {}), (1, {"damping": 1e-3})])
def test_a_mechanism_keeps_its_momentum_through_impacts(sandlot, torque, elbow):
    assert momentum_error(sandlot.run(flail(0.4, torque, **elbow))) < 0.01


@pytest.mark.parametrize(
    "matter",
    [
        {},
        {key: SMALL[key] for key in ("grid", "materials", "fills")} | {"fills.bed.position": [0, 0, 1]},
        {
            "cloths": {
                "sheet": {"preset": "cotton", "vertices": [3, 3], "spacing": 0.01, "position": [0, 0, 1]}
            }
        },
    ],
    ids=["alone", "grains", "cloth"],
)
def test_the_step_is_shorter_only_while_a_light_link_whips(sandlot, matter):
    job = changed(flail(2, 2 if "fills" in matter else 1), matter)  # the grains' step is half as long
    results, longer = sandlot.run(job), sandlot.run(changed(job, duration=3))
    step = results["worlds/step"][0]
    assert momentum_error(results) < 0.01
    assert results["worlds/steps"][0] > 2 / step + 100
    assert longer["worlds/steps"][0] - results["worlds/steps"][0] == pytest.approx(1 / step)


def test_a_pinched_rod_is_loaded_at_its_middle_and_a_steady_force_keeps_the_step(sandlot):
    def pad(side):
        joint = {"type": "slide", "axis": [-side, 0, 0], "force": "=grip"}
        return {
            "shape": "box",
            "size": [0.01, 0.02, 0.02],
            "position": [0.009 * side, 0, 0],
            "mass": 0.05,
            "friction": 0.7,
            "joint": joint,
        }

    rod = {
        "shape": "capsule",
        "radius": 0.004,
        "length": 0.06,
        "rotation": [90, 0, 0],
        "mass": 0.045,
        "friction": 0.7,
    }
    job = alone(0.3, rod=rod, left=pad(-1), right=pad(1))
    results = sandlot.run(
        changed(job, vars={"grip": 1}, sweep={"product": {"vars.grip": [0.3, 0.33, 1, 60]}})
    )
    assert results["worlds/step"] == pytest.approx(2e-4)
    slipping = (GRAVITY - 2 * 0.7 * 0.3 / 0.045) * 0.1**2 / 2
    assert results["bodies/rod/position"][0, 10, 2] == pytest.approx(-slipping, rel=0.005)
    assert np.abs(results["bodies/rod/position"][1:]).max() < 1e-7
    lever = results["contacts/left/rod/torque"][1:, -1, 2] / results["contacts/left/rod/load"][1:, -1]
    assert np.abs(lever).max() < 1e-6


def test_friction_spreads_over_a_face(sandlot):
    """A disc's rim brakes its spin evenly, so it stays where it is."""
    disc = {"shape": "cylinder", "radius": 0.03, "length": 0.01, "position": [0, 0, 0.005], "mass": 1}
    results = sandlot.run(alone(0.05, ground=GROUND, disc=disc | {"spin": [0, 0, 3000]}))
    assert results["contacts/disc/ground/torque"][0, -1, 2] == pytest.approx(-0.5 * GRAVITY * 0.03, rel=1e-3)
    assert results["bodies/disc/slide"].max() < 1e-8


def arm(**joint):
    hinge = {"type": "hinge", "axis": [0, 1, 0], "anchor": [0, 0, 0], **joint}
    return {"shape": "box", "size": [0.02, 0.02, 0.2], "position": [0, 0, -0.1], "mass": 1, "joint": hinge}


def test_a_motor_leaves_its_stop_at_once(sandlot):
    speed = [[0, 60], [1, 60], [1, -30]]
    cases = [{}, *({"bodies.arm.joint.motor.max_force": most} for most in (5, 1e7))]
    results = sandlot.run(
        changed(alone(2, 0.1, arm=arm(limits=[-30, 30], motor={"speed": speed})), sweep={"cases": cases})
    )
    assert results["bodies/arm/joint_position"][:, [9, 15, 20]] == pytest.approx(
        np.tile([30, 15, 0], (3, 1)), abs=0.02
    )
    assert results["bodies/arm/joint_force"][:, 9] == pytest.approx([0.1 * GRAVITY / 2, 5, 1e7], rel=1e-3)


def test_a_motor_stalls_on_a_wall_and_one_without_a_limit_is_unresolved(sandlot):
    wall = {"shape": "box", "size": [0.1, 0.1, 0.02], "position": [-0.07, 0, -0.15], "friction": 0}
    job = alone(0.2, arm=arm(motor={"speed": 60}), wall=wall)
    cases = [{"bodies.arm.joint.motor.max_force": 300}, {}, {"checks.residual": 1e30}]
    results = sandlot.run(changed(job, {"checks.depth": 1}, sweep={"cases": cases}), codes=(1,))
    assert list(results["worlds/status"]) == [OK, UNRESOLVED, OK]
    assert results["worlds/residual"][0] < 1e-3 < 0.1 < results["worlds/residual"][1]
    assert results["bodies/arm/joint_force"][0, -1] == pytest.approx(300)
    assert results["contacts/arm/wall/load"][0, -1] == pytest.approx(300 / 0.16, rel=0.01)
    assert (
        "check 'residual': no forces were found that let 'arm'" in sandlot.call("check", results.path).stdout
    )


def test_a_box_that_is_too_tight_for_its_slot_builds_up_no_force(sandlot):
    slot = {"shape": "open_box", "size": [0.0399, 0.1, 0.05], "wall": 0.01}
    results = sandlot.run(alone(0.02, slot=slot, box=CUBE))
    assert results["contacts/box/slot/load"][0, 1:].max() < 2 * 0.1 * GRAVITY


@pytest.mark.parametrize("seed", range(2))
def test_a_random_pile_never_gains_energy_and_loads_its_tray(sandlot, seed):
    job = pile(8, seed, duration=0.5)
    results = sandlot.run(job)
    energy = weight = 0
    for name in list(job["bodies"])[1:]:
        mass, inertia, centre, position, velocity, spin, turn = (
            results[f"bodies/{name}/{field}"][0]
            for field in ("mass", "inertia", "centre_of_mass", "position", "velocity", "spin", "orientation")
        )
        lever = turned(turn, np.tile(centre, (len(turn), 1)))
        speed = velocity + np.cross(np.radians(spin), lever)
        energy += mass * (GRAVITY * (position + lever)[:, 2] + (speed**2).sum(1) / 2)
        energy += turned(turn, np.radians(spin), -1) ** 2 @ inertia / 2
        weight += mass * GRAVITY
        assert results[f"contacts/{name}/tray/depth"].max() < 1e-4
    lead = weight * GRAVITY * 0.01 * 2e-4 / 2  # in a fall, since a sample's velocity is half a step ahead
    assert np.diff(energy).max() < 1.1 * lead
    assert results["bodies/tray/contact_force"][0, 1:, 2].mean() == pytest.approx(-weight, rel=0.05)


def test_bodies_come_to_rest_on_rough_terrain(sandlot):
    x, y = np.meshgrid(*[np.linspace(-1, 1, 129)] * 2)
    heights = 0.02 * (x**2 + y**2) + 0.004 * np.sin(40 * x) * np.cos(31 * y) + 0.001 * np.sin(150 * y)
    save_obj(sandlot.folder / "land.obj", *field_mesh(heights, 2))
    save_obj(sandlot.folder / "box.obj", *box_mesh([0.04] * 3))
    drop = {"position": [0.1, 0.2, 0.045], "rotation": [20, 30, 10], "mass": 1, "friction": 0.8}
    job = alone(1.2, 0.2, land={"shape": "mesh", "file": "land.obj", "friction": 0.8}, box=CUBE)
    results = sandlot.run(
        changed(job, sweep={"cases": [{"bodies.box": SLIDERS[i] | drop} for i in (0, 2, 3)]})
    )
    assert results["contacts/box/land/force"][:, -1, 2] == pytest.approx(GRAVITY, rel=0.02)
    assert results["contacts/box/land/depth"].max() < 5e-5
    assert np.abs(results["bodies/box/velocity"][[0, 2], -1]).max() < 1e-6


def test_a_large_job_records_the_contacts_that_it_names(sandlot):
    def box(n):
        return CUBE | {"position": [0.05 * (n // 2 % 10), 0.05 * (n // 20), 0.02 + 0.04 * (n % 2)]}

    boxes = {f"box{n}": box(n) for n in range(80)}
    results = sandlot.run(
        changed(alone(0.01, 0.005, ground=GROUND, **boxes), {"bodies.box7.record_contacts": True})
    )
    assert {name.split("/")[2] for name in results if name.startswith("contacts/ground/")} == {"box7"}
    assert results["contacts/box6/box7/force"][0, -1, 2] == pytest.approx(-0.1 * GRAVITY, rel=1e-4)
    assert results["bodies/ground/contact_force"][0, -1, 2] == pytest.approx(-80 * 0.1 * GRAVITY, rel=1e-4)


def test_a_world_may_have_256_links(cpu):
    def sliders(count):
        return alone(
            0.01,
            **{f"link{n}": {"mass": 1, "joint": {"type": "slide", "axis": [0, 0, 1]}} for n in range(count)},
        )

    assert "257 free bodies and links is over the limit of 256" in cpu.refusal(sliders(257))
    assert cpu.run(sliders(256))["bodies/link255/velocity"][0, -1, 2] == pytest.approx(-0.01 * GRAVITY)


def test_a_mechanism_may_have_64_degrees_of_freedom(cpu):
    def chain(count):
        joints = [
            {"type": "hinge", "axis": [n % 2, 1 - n % 2, 0], "anchor": [0, 0, -0.02 * n]}
            for n in range(count)
        ]
        beads = {
            f"bead{n}": {
                "shape": "sphere",
                "radius": 0.009,
                "position": [0, 0, -0.02 * n - 0.01],
                "mass": 0.01,
            }
            | {"joint": joint | ({"parent": f"bead{n - 1}"} if n else {"limits": [0, 0]})}
            for n, joint in enumerate(joints)
        }
        return alone(0.004, 0.002, **beads)

    assert "over the limit of 64 degrees of freedom" in cpu.refusal(chain(65))
    job = changed(
        chain(64), {f"bodies.bead{n}.{key}": None for n in range(62) for key in ("shape", "radius")}, slope=90
    )
    fall = cpu.run(job)["bodies/bead63/position"][0, -1, 0]
    assert fall == pytest.approx(GRAVITY * 0.004 * 0.0038 / 2, rel=1e-3)


def test_grains_meet_the_last_of_1024_parts(sandlot):
    def with_balls(count):
        balls = [{"shape": "sphere", "radius": 0.01, "position": [1 + 0.03 * n, 0, 0]} for n in range(count)]
        job = changed(SMALL, duration=0.01)
        return job | {"bodies": {"far": {"shape": "parts", "parts": balls}} | job["bodies"]}

    few, many = (sandlot.run(with_balls(count))["contacts/ground/bed/force"] for count in (1, 1022))
    assert few.any() and (few == many).all()
    assert "over the limit of 1024" in sandlot.refusal(with_balls(1023))
