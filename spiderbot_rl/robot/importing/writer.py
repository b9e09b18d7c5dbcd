"""Write parts and joints as a URDF that needs no other file."""

import warnings
import xml.etree.ElementTree as ET
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from spiderbot_rl.robot.importing.parts import Part
from spiderbot_rl.robot.importing.shapes import Shape
from spiderbot_rl.robot.servo import Servo
from spiderbot_rl.robot.urdf import INERTIA_KEYS, Joint


def urdf_text(name: str, parts: Mapping[str, Part], joints: Iterable[Joint], servo: Servo) -> str:
    robot = ET.Element("robot", name=name)
    for link_name, part in parts.items():
        link = ET.SubElement(robot, "link", name=link_name)
        inertial = ET.SubElement(link, "inertial")
        _add(inertial, "origin", xyz=part.centre)
        _add(inertial, "mass", value=part.mass)
        _add(
            inertial, "inertia", **dict(zip(np.ravel(INERTIA_KEYS), part.inertia.flat, strict=True))
        )
        for shape in part.looks:
            # Engines look a colour up by its name.
            label = bytes(round(255 * value) for value in shape.colour).hex()
            material = ET.SubElement(_add_shape(link, "visual", shape), "material", name=label)
            _add(material, "color", rgba=shape.colour)
        for shape in part.solids:
            _add_shape(link, "collision", shape)
    for joint in joints:
        kind = "revolute" if joint.moves else "fixed"
        element = ET.SubElement(robot, "joint", name=joint.name, type=kind)
        ET.SubElement(element, "parent", link=joint.parent)
        ET.SubElement(element, "child", link=joint.child)
        _add_origin(element, joint.origin)
        if joint.moves:
            lower, upper = joint.limits
            effort, velocity = servo.stall_torque, servo.no_load_speed
            _add(element, "axis", xyz=joint.axis)
            _add(element, "limit", lower=lower, upper=upper, effort=effort, velocity=velocity)
    return ET.tostring(robot, encoding="unicode")


def _add(parent: ET.Element, tag: str, **values: ArrayLike) -> None:
    element = ET.SubElement(parent, tag)
    for key, value in values.items():
        element.set(key, " ".join(f"{round(each, 13) + 0.0:.9g}" for each in np.ravel(value)))


def _add_origin(parent: ET.Element, pose: np.ndarray) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Gimbal lock")  # any of the equal answers will do
        rpy = Rotation.from_matrix(pose[:3, :3]).as_euler("xyz")
    _add(parent, "origin", xyz=pose[:3, 3], rpy=rpy)


def _add_shape(link: ET.Element, tag: str, shape: Shape) -> ET.Element:
    element = ET.SubElement(link, tag)
    _add_origin(element, shape.pose)
    radius = shape.size[0] / 2
    sizes: dict[str, dict[str, ArrayLike]] = {
        "box": {"size": shape.size},
        "cylinder": {"radius": radius, "length": shape.size[2]},
        "sphere": {"radius": radius},
    }
    _add(ET.SubElement(element, "geometry"), shape.kind, **sizes[shape.kind])
    return element
