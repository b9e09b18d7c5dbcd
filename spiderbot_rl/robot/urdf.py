"""Read a URDF or xacro file into a tree of links and joints."""

import contextlib
import io
import re
import xml.etree.ElementTree as ET
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spiderbot_rl.errors import InputError, name_some, suggest
from spiderbot_rl.files import read_text
from spiderbot_rl.robot.rotations import quaternion_to_matrix, rpy_to_quaternion

MAX_URDF_BYTES = 8 << 20


@dataclass(frozen=True, eq=False)
class Joint:
    name: str
    parent: str
    child: str
    moves: bool
    origin: np.ndarray  # (4, 4): the joint's frame in its parent link's
    axis: np.ndarray  # (3,): a unit vector in the joint's frame
    limits: tuple[float, float]  # rad


@dataclass(frozen=True, eq=False)
class Link:
    name: str
    mass: float  # kg
    ball_radius: float | None  # m, if all that collides is one sphere at the link's origin


class Urdf:
    """A validated URDF. `text` is plain, indented XML with any xacro expanded."""

    def __init__(self, text: str, source: object) -> None:
        self.source = source
        try:
            xml = ET.fromstring(text.lstrip())
        except ET.ParseError as error:
            raise InputError(f"{source} is not valid XML: {error}. Correct that line.") from None
        if xml.tag != "robot":
            raise InputError(f"{source} is not a URDF: it should begin with <robot>.")
        ET.indent(xml)  # PyBullet cannot parse one long line
        self.text = ET.tostring(xml, encoding="unicode") + "\n"
        for tag in ("link", "joint"):
            names = [element.get("name") for element in xml.findall(tag)]
            if None in names or len(set(names)) < len(names):
                raise InputError(f"{source}: each <{tag}> needs a name of its own.")
        self.links = {link.name: link for link in map(self._link, xml.findall("link"))}
        self.joints = {joint.name: joint for joint in map(self._joint, xml.findall("joint"))}
        self._joint_above = {joint.child: joint for joint in self.joints.values()}
        roots = [name for name in self.links if name not in self._joint_above]
        if len(roots) != 1 or len(self._joint_above) < len(self.joints):
            raise InputError(
                f"{source}: the links must form one tree, with no loop and no loose link "
                f"(links without a parent: {name_some(roots) or 'none'})."
            )
        self.root = roots[0]
        for name in self.links:
            self.chain(name)

    def chain(self, link: str) -> list[Joint]:
        """The joints from the root down to `link`."""
        if link not in self.links:
            raise InputError(f"{self.source} has no link '{link}'. {suggest(link, self.links)}")
        joints: list[Joint] = []
        while link != self.root:
            joints.append(self._joint_above[link])
            link = joints[-1].parent
            if len(joints) > len(self.joints):
                raise InputError(f"{self.source}: link '{link}' is in a loop. Remove a joint.")
        return joints[::-1]

    def _numbers(self, owner: ET.Element, path: str, key: str, default: str) -> np.ndarray:
        element = owner.find(path)
        text = default if element is None else element.get(key, default)
        count = len(default.split())
        with contextlib.suppress(ValueError):
            values = np.array(text.split(), dtype=float)
            if len(values) == count and np.isfinite(values).all():
                return values
        raise InputError(
            f"{self.source}: {owner.tag} '{owner.get('name')}' has {key}=\"{text}\" in <{path}>. "
            f"Write {count} number(s), with decimal points."
        )

    def _link(self, xml: ET.Element) -> Link:
        radius = self._numbers(xml, "collision/geometry/sphere", "radius", "0")[0]
        centred = not self._numbers(xml, "collision/origin", "xyz", "0 0 0").any()
        is_ball = radius > 0 and centred and len(xml.findall("collision")) == 1
        mass = self._numbers(xml, "inertial/mass", "value", "0")[0]
        return Link(xml.attrib["name"], float(mass), float(radius) if is_ball else None)

    def _joint(self, xml: ET.Element) -> Joint:
        name, kind = xml.attrib["name"], xml.get("type")
        where = f"{self.source}: joint '{name}'"
        if kind not in ("revolute", "fixed"):
            raise InputError(f"{where} is {kind}. Servo joints are revolute; make the rest fixed.")
        parent, child = (
            "" if (end := xml.find(tag)) is None else end.get("link", "")
            for tag in ("parent", "child")
        )
        for link in (parent, child):
            if link not in self.links:
                raise InputError(f"{where} names no link '{link}'. {suggest(link, self.links)}")
        origin = np.eye(4)
        rpy = self._numbers(xml, "origin", "rpy", "0 0 0")
        origin[:3, :3] = quaternion_to_matrix(rpy_to_quaternion(*rpy))
        origin[:3, 3] = self._numbers(xml, "origin", "xyz", "0 0 0")
        if kind == "fixed":
            return Joint(name, parent, child, False, origin, np.zeros(3), (0.0, 0.0))
        axis = self._numbers(xml, "axis", "xyz", "1 0 0")
        if not axis.any():
            raise InputError(f"{where} has a zero <axis>. Give it a direction.")
        lower, upper = (float(self._numbers(xml, "limit", k, "0")[0]) for k in ("lower", "upper"))
        return Joint(name, parent, child, True, origin, axis / np.linalg.norm(axis), (lower, upper))


def load_urdf(path: Path, xacro_args: Mapping[str, object]) -> Urdf:
    text = read_text(path, MAX_URDF_BYTES)
    for name in xacro_args:  # xacro itself ignores an argument that nothing uses
        if not re.search(rf"arg\s+(name=.)?{re.escape(name)}\b", text):
            raise InputError(f"{path} takes no xacro argument '{name}'. Correct xacro_args.")
    return Urdf(_expand(text, path, xacro_args) if "xmlns:xacro" in text else text, path)


def _expand(text: str, path: Path, arguments: Mapping[str, object]) -> str:
    import xacro

    mappings = {name: str(value) for name, value in arguments.items()}
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            # Not process_file, which reads the file again in the locale's encoding.
            xacro.init_stacks(str(path))
            document = xacro.parse(text.lstrip())
            xacro.process_doc(document, mappings=mappings)
            return str(document.toxml())
    except Exception as error:  # xacro passes on whatever an expression in the file raises
        cause = " ".join(str(error).split())
        raise InputError(f"{path}: {cause}. Correct the file or its xacro_args.") from None
