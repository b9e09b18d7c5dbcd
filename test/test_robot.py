import mujoco
import numpy as np
import pytest
import yaml

from spiderbot_rl import InputError
from spiderbot_rl.control.limits import limit_targets
from spiderbot_rl.files import find_bundled
from spiderbot_rl.robot.description import Robot, load_robot
from spiderbot_rl.robot.urdf import Urdf
from spiderbot_rl.sim.mujoco_engine import build_model


@pytest.mark.parametrize("legs", [3, 4, 6, 8])
def test_each_spider_has_its_legs_and_carries_real_servos(legs):
    robot = load_robot(f"spider{legs}")
    assert (robot.legs.count, len(robot.joint_names)) == (legs, 4 * legs)
    assert robot.mass == pytest.approx(4 * legs * 0.055 + 0.2 + legs * 0.14)
    assert robot.scale == pytest.approx(1)


def test_half_the_legs_carry_the_robot_within_rated_torque(robot):
    legs, load = robot.legs, [0, 0, robot.mass * 9.81 / 4]
    torque = (np.cross(legs.feet[:, None] - legs.pivots, load) * legs.axes).sum(-1)
    assert 0.5 < np.abs(torque).max() < 0.8 * robot.servo.rated_torque


def test_neighbouring_legs_are_in_antiphase(robot):
    assert robot.legs.phases.tolist() == [0, 0.5] * 4


def test_foot_positions_agree_with_mujoco_from_a_bent_stance(robot):
    stand = {"leg1_femur": 0.3, "leg2_coxa": -0.2, "leg5_tarsus": 0.4}
    bent = Robot(robot.config.model_copy(update={"stand_pose": stand}), robot.urdf)
    angles = np.random.default_rng(0).uniform(-1, 1, 32)
    model = build_model(bent, 0.01)
    data = mujoco.MjData(model)
    for name, angle in zip(bent.joint_names, angles, strict=True):
        data.joint(name).qpos = angle
    mujoco.mj_kinematics(model, data)
    expected = [data.geom(f"{foot}/ball").xpos for foot in bent.config.feet]
    np.testing.assert_allclose(bent.foot_positions(angles[None])[0], expected, atol=1e-9)


def test_targets_are_limited_in_range_and_speed(robot):
    last = np.zeros((3, 32))
    last[1] = robot.upper - 0.01
    wanted = np.full((3, 32), 5.0)
    wanted[2, 7] = np.nan
    limited = limit_targets(robot, wanted, last)
    np.testing.assert_allclose(limited, [np.full(32, 4.71 * 0.02), robot.upper, np.zeros(32)])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"feet": ["leg1_foot", "leg2_foot", "leg3_fot"]}, "Did you mean 'leg3_foot'"),
        ({"feet": ["leg1_foot", "leg2_foot", "leg3_foot"]}, "leg4_coxa.* belong to no leg"),
        ({"feet": ["leg1_foot", "leg1_foot", "leg3_foot"]}, "share a joint"),
        ({"feet": ["leg1_foot", "leg2_foot", "leg3_tibia_link"]}, "same number of joints"),
        ({"feet": [f"leg{n}_tarsus_link" for n in range(1, 9)]}, "one sphere"),
        ({"stand_pose": {"leg1_femur": 2}}, "leg1_femur stands at 2 rad"),
        ({"stand_pose": {"leg1_femor": 0}}, "Did you mean 'leg1_femur'"),
        ({"xacro_args": {"legs": 5}}, "legs must be 3, 4, 6 or 8"),
        ({"servo": "sts3215"}, "Did you mean 'sts3215_12v'"),
        ({"urdf": "nowhere.urdf"}, "Cannot read .*nowhere.urdf"),
        ({"control_period": 0}, "control_period: should be greater"),
        ({"format_version": 2}, "Upgrade"),
    ],
)
def test_a_bad_robot_file_is_refused_with_the_cause(tmp_path, change, message):
    tree = yaml.safe_load(find_bundled("robot", "spider8").read_text()) | change
    (tmp_path / "robot.yaml").write_text(yaml.safe_dump(tree))
    with pytest.raises(InputError, match=message):
        load_robot(str(tmp_path / "robot.yaml"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</robot>", "", "not valid XML"),
        ('<parent link="base_link"', '<parent link="leg1_foot"', "in a loop"),
        ('xyz="0.045 0 0"', 'xyz="0,045 0 0"', "decimal points"),
        ('type="revolute"', 'type="prismatic"', "is prismatic"),
        ("</robot>", '<link name="spare"/></robot>', "one tree"),
    ],
)
def test_a_bad_urdf_is_refused_with_the_cause(robot, old, new, message):
    with pytest.raises(InputError, match=message):
        Urdf(robot.urdf.text.replace(old, new, 1), "spider.urdf")
