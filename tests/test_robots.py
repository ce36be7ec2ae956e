"""Robots from URDF: the reader, its refusals, real robots, and law R4."""

import math
import re
import shutil

import numpy as np
import pytest
import yaml
from harness import GRAVITY, ROOT, SHARED, changed, turned
from mechanisms import with_robots
from meshes import box_mesh, save_collada, save_obj, save_stl
from scenes import GROUND

ROBOTS = SHARED / "robots"
needs_robots = pytest.mark.skipif(not ROBOTS.is_dir(), reason="the robots' files are not in ../shared")
PANDA = str(ROBOTS / "example-robot-data/robots/panda_description/urdf/panda.urdf")

PENDULUM = """<?xml version="1.0" encoding="UTF-8"?>
<robot name="pendulum">
  <link name="stand"/>
  <link name="arm">
    <inertial>
      <origin xyz="0.1 0 0" rpy="0 0 0"/>
      <mass value="2"/>
      <inertia ixx="0.01" iyy="0.02" izz="0.025" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual><geometry><mesh filename="package://absent/arm.dae"/></geometry></visual>
    <collision><geometry><box size="0.2 0.02 0.02"/></geometry></collision>
  </link>
  <joint name="pivot" type="revolute">
    <parent link="stand"/>
    <child link="arm"/>
    <origin xyz="0 0 1"/>
    <axis xyz="0 1 0"/>
    <limit lower="-1" upper="1" effort="1.5" velocity="1"/>
  </joint>
</robot>
"""
BOX = '<box size="0.2 0.02 0.02"/>'


def job_of(sandlot, text=PENDULUM, name="robot.urdf", **keys):
    (sandlot.folder / name).parent.mkdir(parents=True, exist_ok=True)
    sandlot.write(text, name)
    return {"duration": 0.1, "sample_period": 0.05, "robots": {"bot": {"file": name, **keys}}}


def test_a_drive_table_on_the_root_takes_the_links_along_from_its_first_row(cpu):
    cpu.write("time,x,y,z,qw,qx,qy,qz\n0,0,0,2,.6,0,0,.8\n1,1,0,2,.6,0,0,.8\n", "path.csv")
    job = job_of(cpu, links={"stand": {"drive": {"table": "path.csv"}}}, joints={"pivot": {"type": "fixed"}})
    results = cpu.run(job)
    assert results["bodies/bot_arm/position"][0, -1] == pytest.approx([0.1, 0, 3], abs=1e-6)
    assert results["bodies/bot_arm/orientation"][0, -1] == pytest.approx([0.6, 0, 0, 0.8], abs=1e-6)


def test_a_robot_is_the_bodies_that_a_job_would_write(sandlot):
    text = PENDULUM.replace('rpy="0 0 0"', 'rpy="0 0 0.5"').replace(
        "<limit", '<dynamics damping="0.1" friction="0.2"/><limit'
    )
    robot = sandlot.run(changed(job_of(sandlot, text, position=[1, 2, 3], rotation=[0, 0, 90]), duration=0.5))
    c, s = math.cos(0.5), math.sin(0.5)
    inertia = [0.01 * c * c + 0.02 * s * s, 0.01 * s * s + 0.02 * c * c, 0.025, -0.01 * c * s, 0, 0]
    joint = {
        "type": "hinge",
        "axis": [-1, 0, 0],
        "damping": 0.1,
        "friction": 0.2,
        "limits": ["=-180/pi", "=180/pi"],
    }
    arm = {
        "shape": "box",
        "size": [0.2, 0.02, 0.02],
        "position": [1, 2, 4],
        "rotation": [0, 0, 90],
        "mass": 2,
    }
    arm |= {"inertia": inertia, "centre_of_mass": [0.1, 0, 0], "joint": joint}
    plain = sandlot.run({"duration": 0.5, "sample_period": 0.05, "bodies": {"bot_arm": arm}})
    assert robot["bodies/bot_arm/joint_position"][0, -1] == pytest.approx(math.degrees(1))
    for field in ("joint_position", "position", "orientation", "inertia"):
        assert robot[f"bodies/bot_arm/{field}"] == pytest.approx(plain[f"bodies/bot_arm/{field}"], abs=1e-6)


def test_a_job_may_lock_a_links_rotation_with_a_huge_moment(cpu):
    results = cpu.run(job_of(cpu, links={"arm": {"inertia": [0.01, 1e9, 0.025]}}))
    assert results["bodies/bot_arm/joint_position"] == pytest.approx(0, abs=1e-6)
    assert "no body has this inertia" in cpu.refusal(job_of(cpu, PENDULUM.replace('iyy="0.02"', 'iyy="1e9"')))


@pytest.mark.parametrize(
    "mass, moment, x, inertia, centre",
    [
        (2, 0.01, 0.1, [0.03] * 3, 0.1),
        (2, 0, 0, [0.0004, 0.0202, 0.0202], 0),
        (0, 0, 0.1, [0.0004, 0.0202, 0.0202], 0.1),
        (0, 0, 0, [0.0004, 0.0202, 0.0202], 0.05),
    ],
)
def test_a_links_inertia_follows_the_mass_that_the_job_gives(cpu, mass, moment, x, inertia, centre):
    text = re.sub(r'(ixx|iyy|izz)="[^"]*"', rf'\1="{moment}"', PENDULUM)
    text = text.replace('value="2"', f'value="{mass}"').replace('xyz="0.1 0 0"', f'xyz="{x} 0 0"')
    text = text.replace("<collision>", '<collision><origin xyz="0.05 0 0"/>')
    results = cpu.run(job_of(cpu, text, links={"arm": {"mass": 6}}))
    assert results["bodies/bot_arm/inertia"][0] == pytest.approx(inertia)
    assert results["bodies/bot_arm/centre_of_mass"][0] == pytest.approx([centre, 0, 0])


def test_a_joints_effort_limits_its_motor_and_its_keys_can_be_swept(sandlot):
    job = job_of(sandlot, joints={"pivot": {"motor": {"speed": 0}}})
    results = sandlot.run(
        changed(job, sweep={"product": {"robots.bot.links.arm.mass": [1, 2]}}),
        "--set=robots.bot.joints.pivot.start=0",
    )
    assert results["bodies/bot_arm/joint_force"][:, -1] == pytest.approx([-0.1 * GRAVITY, -1.5])
    assert list(results["parameters/robots.bot.links.arm.mass"]) == [1, 2]


@pytest.mark.parametrize(
    "kind, axis, moved",
    [
        ("fixed", "0 0 1", [0, 0, 0]),
        ("prismatic", "0 0 2", [0, 0, 3]),
        ("planar", "0 1 0", [1, 0, 3]),
        ("floating", "0 0 1", [1, 2, 3]),
    ],
)
def test_each_type_of_joint_allows_its_motion(sandlot, kind, axis, moved):
    text = PENDULUM.replace("revolute", kind).replace('axis xyz="0 1 0"', f'axis xyz="{axis}"')
    position = sandlot.run(changed(job_of(sandlot, text), gravity=[1, 2, 3]))["bodies/bot_arm/position"][0]
    assert (position[-1] - position[0]) / (0.1 * 0.0998 / 2) == pytest.approx(moved, abs=1e-3)


@pytest.mark.parametrize(
    "dynamics, keys, speeds",
    [
        ('damping="400"', {}, [0.01, 0.015]),
        ("", {"damping": 400}, [0.01, 0.015]),
        ('friction="5"', {}, [0, 0.05]),
    ],
)
def test_a_planar_joints_damping_and_friction_act_on_its_slides(cpu, dynamics, keys, speeds):
    text = PENDULUM.replace("revolute", "planar").replace('xyz="0.1 0 0"', 'xyz="0 0 0"')
    text = text.replace("<limit", f"<dynamics {dynamics}/><limit") if dynamics else text
    results = cpu.run(changed(job_of(cpu, text, joints={"pivot": keys}), gravity=[2, 0, 3]))
    assert results["bodies/bot_arm/velocity"][0, -1, ::2] == pytest.approx(speeds, rel=0.01, abs=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_origins_compose_as_in_ros(cpu, seed):
    rng = np.random.default_rng(seed)
    text, matrix = '<robot name="r"><link name="l0"/>', np.eye(4)
    for n in range(4):
        xyz, rpy = rng.uniform(-1, 1, 3), rng.choice([0, math.pi / 2, -1.5707, math.pi, 0.3, -2], 3)
        origin = f'<origin xyz="{" ".join(map(str, xyz))}" rpy="{" ".join(map(str, rpy))}"/>'
        text += f'<link name="l{n + 1}"/><joint name="j{n}" type="fixed">'
        text += f'<parent link="l{n}"/><child link="l{n + 1}"/>{origin}</joint>'
        step = np.eye(4)
        for axis, angle in enumerate(rpy):
            turn, plane = np.eye(4), [(axis + 1) % 3, (axis + 2) % 3]
            turn[np.ix_(plane, plane)] = [
                [math.cos(angle), -math.sin(angle)],
                [math.sin(angle), math.cos(angle)],
            ]
            step = turn @ step
        step[:3, 3] = xyz
        matrix = matrix @ step
    results = cpu.run(job_of(cpu, text + "</robot>"))
    assert results["bodies/bot_l4/position"][0, -1] == pytest.approx(matrix[:3, 3], abs=1e-6)
    turn = np.tile(results["bodies/bot_l4/orientation"][0, -1], (3, 1))
    assert turned(turn, np.eye(3)) == pytest.approx(np.transpose(matrix[:3, :3]), abs=1e-9)


def with_mesh(name, more=""):
    return PENDULUM.replace(BOX, f'<mesh filename="{name}" {more}/>')


@pytest.mark.parametrize(
    "name, more, keys, centre",
    [
        ("../meshes/a.obj", "", {}, [1, 2, 3]),
        ("package://kit/meshes/a.stl", 'scale="0.001 0.001 0.001"', {}, [1, 2, 3]),
        ("package://other/a.dae", "", {"packages": {"other": "src/kit/meshes"}}, [1, 2, 3]),
        ("file://../meshes/a.obj", 'scale="2 -1 0.5"', {}, [2, -2, 1.5]),
    ],
)
def test_meshes_are_found_in_ros_units_and_replay_without_their_files(cpu, name, more, keys, centre):
    meshes = cpu.folder / "src/kit/meshes"
    meshes.mkdir(parents=True)
    vertices, triangles = box_mesh([0.1, 0.2, 0.4], [1, 2, 3])
    save_obj(meshes / "a.obj", vertices, triangles)
    save_stl(meshes / "a.stl", 1000 * vertices, triangles)
    save_collada(meshes / "a.dae", 100 * vertices, triangles, metres=0.01, up="Y_UP")
    job = job_of(
        cpu, with_mesh(name, more), "src/kit/urdf/robot.urdf", links={"arm": {"density": 500}}, **keys
    )
    results = cpu.run(changed(job, frames={"period": 0.1}))
    assert results["bodies/bot_arm/mass"][0] == pytest.approx(4, rel=1e-5)
    assert results["bodies/bot_arm/centre_of_mass"][0] == pytest.approx(centre, rel=1e-5)
    assert len(results["frames/meshes/0/triangles"]) == 12
    shutil.rmtree(cpu.folder / "src")
    assert cpu.call("replay", results.path, "--world", 0).returncode == 0


def test_reuse_goes_by_what_the_files_hold(cpu):
    save_obj(cpu.folder / "a.obj", *box_mesh([0.1] * 3))
    text = with_mesh("a.obj")
    old = cpu.run(job_of(cpu, text))

    def is_reused(text):
        done = cpu.call(
            "run", cpu.write(job_of(cpu, text)), "-o", "new.h5", "--overwrite", "--reuse", old.path
        )
        assert done.returncode == 0, done.stderr
        return "reused 1 of" in done.stdout

    assert is_reused(text.replace("<link", "<!-- a remark --><link"))
    for before, after in [('ixy="0"', 'ixy="0.001"'), ('upper="1"', 'upper="2"'), ("revolute", "continuous")]:
        assert not is_reused(text.replace(before, after))
    save_obj(cpu.folder / "a.obj", *box_mesh([0.2] * 3))
    assert not is_reused(text)


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + PENDULUM.replace("\n", "\r\n").encode(),
        PENDULUM.replace("UTF-8", "UTF-16").encode("utf-16"),
        PENDULUM.replace("UTF-8", "ISO-8859-1").replace("<link", "<!-- 20 °C --><link").encode("latin-1"),
        b"\n\n  " + PENDULUM.encode(),
        PENDULUM.replace(
            "</robot>", '<gazebo><plugin path="$(find a)"/></gazebo><material/></robot>'
        ).encode(),
        PENDULUM.replace('<mesh filename="package://absent/arm.dae"/>', "<capsule/>").encode(),
    ],
    ids=["bom", "utf16", "latin1", "blanks", "gazebo", "visual"],
)
def test_a_file_reads_as_people_save_it(cpu, saved):
    assert cpu.run(job_of(cpu, saved)).world(0) == cpu.run(job_of(cpu)).world(0)


LOOP = '<joint name="back" type="fixed"><parent link="arm"/><child link="stand"/></joint></robot>'
ENTITY = '<!DOCTYPE robot [<!ENTITY mass SYSTEM "mass.txt">]>\n<robot'


@pytest.mark.parametrize(
    "before, after, message",
    [
        ("</inertial>", "", "robot.urdf:12:5: its XML is broken: mismatched tag"),
        ("<robot", ENTITY, "robot.urdf:2:17: <!DOCTYPE>: no entity is expanded"),
        ('value="2"', 'value="${mass}"', "robot.urdf:7:7: <mass>: this is a xacro file; expand it first"),
        ("</robot>", "<xacro:wheel/></robot>", "<xacro:wheel>: this is a xacro file"),
        ("robot", "sdf", "<sdf>: a URDF file starts with <robot>"),
        ("</robot>", LOOP, "robot.urdf:20:1: <joint> 'back': it closes a loop at the link 'stand'"),
        ("</robot>", '<link name="spare"/></robot>', "<link> 'spare': no joint leads to it from 'stand'"),
        ("</robot>", '<link name="arm"/></robot>', "<link> 'arm': the one on line 4 has this name too"),
        ("</robot>", "<a>" * 99 + "</a>" * 99 + "</robot>", "nested over the limit of 64 deep"),
        (
            'child link="arm"',
            'child link="aarm"',
            "<joint> 'pivot': no link is named 'aarm'; did you mean 'arm'?",
        ),
        ('value="2"', 'value="2,5"', "robot.urdf:4:3: <link> 'arm': it is not valid URDF"),
        ("revolute", "sgroup", "robot.urdf:13:3: <joint> 'pivot': it is not valid URDF"),
        ('value="2"', 'value="-2"', "robot.urdf:4:3: <link> 'arm': its <inertial> has a negative mass"),
        ('izz="0.025"', 'izz="0.25"', "robot.urdf:4:3: bodies.bot_arm.inertia: no body has this inertia"),
        ('size="0.2', 'size="0', "<link> 'arm': a <collision> has no size"),
        ("<limit", '<mimic joint="pivat"/><limit', "no joint is named 'pivat'; did you mean 'pivot'?"),
        (
            BOX,
            '<mesh filename="a.stl"/>',
            "robot.urdf:4:3: robots.bot.links.arm.collision.0: a.stl: cannot read it",
        ),
        (
            BOX,
            '<mesh filename="package://kit/a.stl"/>',
            "give that package's folder under the robot's 'packages'",
        ),
        (BOX, '<mesh filename="https://example.invalid/a.stl"/>', "nothing is fetched"),
    ],
    ids=range(19),
)
def test_a_bad_file_is_refused(cpu, before, after, message):
    assert message in cpu.refusal(job_of(cpu, PENDULUM.replace(before, after)))


@pytest.mark.parametrize(
    "before, after, message",
    [
        (
            '<origin xyz="0 0 1"',
            '<orgin xyz="0 0 1"',
            "16:5: <joint>: it takes no <orgin>; did you mean 'origin'?",
        ),
        (
            '<origin xyz="0.1',
            '<Origin xyz="0.1',
            "6:7: <inertial>: it takes no <Origin>; did you mean 'origin'?",
        ),
        (
            '<origin xyz="0 0 1"',
            '<pose xyz="0 0 1"',
            "16:5: <joint>: it takes no <pose>; choose from origin,",
        ),
        ('xyz="0 0 1"', 'xzy="0 0 1"', "16:5: <origin>: unknown attribute 'xzy'; choose from xyz, rpy"),
        ('rpy="0 0 0"', 'quat_xyzw="0 0 1 0"', "6:7: <origin>: unknown attribute 'quat_xyzw'"),
        ("<inertial>", '<origin xyz="1 0 0"/><inertial>', "5:5: <link>: it takes no <origin>"),
        (BOX, BOX + '<origin rpy="1 0 0"/>', "11:53: <geometry>: it takes no <origin>"),
        ("collision>", "colision>", "11:5: <link>: it takes no <colision>; did you mean 'collision'?"),
        ("<axis", "<axes", "17:5: <joint>: it takes no <axes>; did you mean 'axis'?"),
        ("upper", "uper", "18:5: <limit>: unknown attribute 'uper'; did you mean 'upper'?"),
        (BOX, '<mesh filename="a.stl" scael="2 2 2"/>', "11:26: <mesh>: unknown attribute 'scael'"),
    ],
    ids=range(11),
)
def test_a_name_that_would_be_passed_over_is_refused(cpu, before, after, message):
    assert f"robot.urdf:{message}" in cpu.refusal(job_of(cpu, PENDULUM.replace(before, after)))


def test_what_other_programs_add_is_passed_over(cpu):
    of_link = '<origin xyz="0 0 0.0"/><contact><inertia_scaling value="3"/><origin a="1"/></contact>'
    of_joint = '<dynamics D="1" damping="0" mu_viscous="16"/><safety_controller k_velocity="40"/>'
    text = PENDULUM.replace("<inertial>", of_link + "<inertial>").replace(
        "<limit", of_joint + '<limit jerk="1"'
    )
    text = text.replace("<axis", '<axis rpy="0 0 0"').replace('rpy="0 0 0"/>', 'rpy="0 0 0" cad:id="7"/>')
    assert cpu.run(job_of(cpu, text)).world(0) == cpu.run(job_of(cpu)).world(0)


@pytest.mark.parametrize(
    "keys, message",
    [
        (
            {"joints": {"pivat": {}}},
            "robots.bot.joints.pivat: robot.urdf has no <joint> named 'pivat'; did you mean",
        ),
        ({"links": {"arm": {"position": [0, 0, 0]}}}, "the URDF places links and joints"),
        ({"joints": {"pivot": {"start": 90}}}, "a joint starts at 90, which must lie between"),
        ({"links": {"stand": {"mass": 3}}}, "bot_stand.mass: only a free body or a link takes it; this root"),
        ({"links": {"stand": {"density": 3}}}, "remove it, or give the robot 'base: free'"),
        ({"links": {"stand": {"spin": [0, 0, 3]}}}, "remove it, or give the robot 'base: free'"),
        ({"links": {"arm": 3}}, "expected a mapping of keys"),
        ({"file": "absent.urdf"}, "robots.bot.file: absent.urdf: cannot read it"),
        ({"file": None}, "missing key 'file'"),
    ],
)
def test_bad_keys_are_refused(cpu, keys, message):
    job = changed(job_of(cpu), {f"robots.bot.{key}": value for key, value in keys.items()})
    assert message in cpu.refusal(job)


def test_links_touch_each_other_only_with_self_collision(sandlot):
    stop = """<link name="stop">
      <collision><origin xyz="0.09 0 0.96"/><geometry><sphere radius="0.01"/></geometry></collision>
    </link>
    <joint name="post" type="prismatic">
      <parent link="stand"/><child link="stop"/><limit effort="1" velocity="1"/>
    </joint>"""
    text = PENDULUM.replace("</robot>", stop + "</robot>")
    through, stopped = (
        sandlot.run(changed(job_of(sandlot, text, self_collision=on), duration=0.3)) for on in (False, True)
    )
    assert "contacts/bot_arm/bot_stop/load" not in through
    assert (
        stopped["bodies/bot_arm/joint_position"][0, -1] < 15 < through["bodies/bot_arm/joint_position"][0, -1]
    )


def test_the_example_gripper_lifts_a_sheet_by_friction(sandlot):
    results = sandlot.run(
        with_robots("gripper_lift", sweep={"product": {"robots.gripper.friction": [0.5, 0.001]}})
    )
    rise = results["cloths/sheet/centroid"][:, -1, 2] - 0.06
    assert rise[0] == pytest.approx(results["bodies/gripper_hand/joint_position"][0, -1], abs=5e-5)
    assert rise[0] > 0.049 > -0.1 > rise[1]
    assert results["contacts/gripper_right/sheet/load"][0, -1] == pytest.approx(1, rel=1e-3)


def panda_error(sandlot, name, **top):
    case = yaml.safe_load((ROOT / "tests/tables/panda.yaml").read_text())[name]
    joints = {f"panda_finger_joint{n}": {"type": "fixed"} for n in (1, 2)}
    for n, (start, torque) in enumerate(zip(case["start"], case["torques"], strict=True)):
        limits = {} if case["limits"] else {"limits": [-1e5, 1e5]}
        joints[f"panda_joint{n + 1}"] = {"start": start, "force": torque} | limits
    job = {"duration": 1, "sample_period": 0.1, "gravity": case["gravity"], **top}
    results = sandlot.run(job | {"robots": {"arm": {"file": PANDA, "joints": joints}}})
    angles = np.array([results[f"bodies/arm_panda_link{n + 1}/joint_position"][0, 1:] for n in range(7)])
    return np.abs(angles.T - case["angles"]).max()


@needs_robots
@pytest.mark.parametrize(
    "name, top", [("falling", {}), ("torques", {}), ("both", {}), ("limits", {}), ("limits", {"step": 5e-5})]
)
def test_r4_the_panda_moves_as_in_mujoco(sandlot, name, top):
    assert panda_error(sandlot, name, **top) < 0.5


def real_robot(file, duration, bodies=None, **keys):
    robot = {"file": str(ROBOTS / file), **keys}
    return {
        "duration": duration,
        "sample_period": duration / 4,
        "bodies": bodies or {},
        "robots": {"r": robot},
    }


@needs_robots
def test_the_leo_rover_drives(sandlot):
    joints = {f"wheel_{name}_joint": {"motor": {"speed": 180}} for name in ("FL", "FR", "RL", "RR")}
    results = sandlot.run(
        real_robot("leo_description/urdf/leo.urdf", 0.4, {"ground": GROUND}, base="free", joints=joints)
    )
    assert results["bodies/r_base_link/velocity"][0, -1] == pytest.approx([math.pi * 0.0625, 0, 0], abs=1e-4)
    assert results["bodies/ground/contact_force"][0, -1, 2] == pytest.approx(-5.495472 * GRAVITY, rel=1e-4)
    torque = sum(results[f"bodies/r_{name[:-6]}_link/joint_force"][0, -1] for name in joints)
    assert torque == pytest.approx(4 * (0.3125 + 0.1 * math.pi), rel=1e-3)  # of their friction and damping


@needs_robots
def test_the_robotiq_gripper_holds_a_block_with_its_mimics(sandlot):
    block = {"shape": "box", "size": [0.02, 0.06, 0.02], "position": [0.125, 0, -0.004], "mass": 0.05}
    block["force"] = [0, 0, [[0.2, 0.05 * GRAVITY], [0.25, 0]]]
    joints = {"robotiq_85_left_knuckle_joint": {"motor": {"speed": 120, "max_force": 1}}}
    file = "robotiq_2f_c2_gripper_visualization/urdf/robotiq_c2_model.urdf"
    results = sandlot.run(real_robot(file, 0.4, {"block": block}, joints=joints))
    knuckle, tip = (
        results[f"bodies/r_robotiq_85_{name}_link/joint_position"][0, -1]
        for name in ("left_knuckle", "right_finger_tip")
    )
    assert 10 < knuckle == pytest.approx(-tip)
    held, later = results["bodies/block/position"][0, -2:]
    assert held == pytest.approx(block["position"], abs=1e-3)
    assert later == pytest.approx(held, abs=1e-8)
    assert results["bodies/block/contact_force"][0, -1, 2] == pytest.approx(0.05 * GRAVITY, rel=1e-3)


@needs_robots
def test_the_excavators_open_bucket_digs(sandlot):
    """Its teeth are narrower than so coarse a voxel, and its file's masses and efforts are placeholders."""
    joints = {
        "swing_joint": {"type": "fixed"},
        "boom_joint": {"start": -25, "motor": {"speed": [[0.8, 0], [1.1, -10]], "max_force": 1e6}},
        "arm_joint": {
            "start": 95,
            "motor": {"speed": [[0.6, 0], [0.9, 45], [1.2, 45], [1.5, 0]], "max_force": 1e6},
        },
        "bucket_joint": {"start": 10, "motor": {"speed": [[0.7, 130], [1.3, 0]], "max_force": 1e5}},
    }
    links = {name: {"density": 7800} for name in ("boom_link", "arm_link", "bucket_link")}
    job = real_robot(
        "zx120_description/urdf/zx120.urdf",
        1.4,
        {"ground": GROUND | {"position": [0, 0, -0.3]}},
        joints=joints,
        links=links,
    )
    job |= {
        "grid": {"voxel": 0.2},
        "checks": {"feature": 0},
        "materials": {"soil": {"preset": "sand_silica_dry", "cohesion": 3000}},
        "fills": {
            "bed": {"material": "soil", "shape": "box", "size": [2.4, 0.8, 0.6], "position": [4.7, -0.16, 0]}
        },
        "regions": {
            "load": {
                "shape": "box",
                "size": [1.05, 0.7, 1.3],
                "position": [-0.44, 0, 0.25],
                "body": "r_bucket_link",
                "frame": "body",
            }
        },
    }
    results = sandlot.run(job)
    assert results["bodies/r_bucket_link/sinkage"][0, -1] < 0
    assert results["regions/load/bed/mass"][0, -1] > 20
    assert not results["contacts/r_bucket_link/bed/crossed"].any()
