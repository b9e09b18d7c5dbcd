"""Draw a figure with numpy alone, so that a video needs neither a display nor OpenGL."""

import numpy as np
from PIL import Image, ImageFilter

from spiderbot_rl.viewing.camera import FLATTEN, GRID, SUN, VIEW, Camera
from spiderbot_rl.viewing.figure import Figure

# A shape is where its coordinates, in each of these groups, are within 1 of the origin.
GROUPS = {
    "box": np.eye(3, dtype=np.float32),
    "cylinder": np.array([[1, 1, 0], [0, 0, 1]], np.float32),
    "sphere": np.ones((1, 3), np.float32),
}
PAPER, LINE, SHADOW = (247, 245, 241), (205, 200, 192), (60, 55, 70)
OVERSAMPLING = 2
LIGHT = VIEW @ SUN / np.linalg.norm(SUN)
GLINT = (LIGHT - [0, 0, 1]) / np.linalg.norm(LIGHT - [0, 0, 1])  # halfway to the eye


class Painter:
    def __init__(self, figure: Figure, width: int) -> None:
        self._shapes, self._camera = figure.shapes, Camera(figure, width)
        camera = self._camera
        self.size = camera.width, camera.height
        pixels = np.dstack(np.meshgrid(*map(np.arange, self.size))) + 0.5 - camera.origin[:2]
        to_ground = np.linalg.inv(camera.view[:2, :2])
        self._ground = np.moveaxis(pixels @ to_ground.T, 2, 0).astype(np.float32)  # (2, H, W) m
        self._line_width = 1.2 * np.linalg.norm(to_ground, axis=1)[:, None, None]  # m
        self._fade = np.exp(-np.square(np.hypot(*self._ground) / (1.5 * figure.radius)))

    def paint(self, solids: np.ndarray, position: np.ndarray) -> Image.Image:
        """One moment's solids (S, 3, 4), over the ground at the robot's position (3,)."""
        view = self._camera.view
        picture = Image.new("RGB", self.size, PAPER)
        picture.paste(LINE, mask=self._grid(position))
        from_sun = np.vstack([view[:2] @ FLATTEN, [0, 0, -self._camera.zoom]])
        shadow = self._cast(from_sun @ solids, 1).getchannel("A").point(lambda alpha: alpha // 5)
        picture.paste(SHADOW, mask=shadow.filter(ImageFilter.GaussianBlur(2)))
        robot = self._cast(view @ solids, OVERSAMPLING).reduce(OVERSAMPLING)
        picture.paste(robot, mask=robot)
        return picture

    def _grid(self, position: np.ndarray) -> Image.Image:
        cells = (self._ground + position[:2, None, None].astype(np.float32)) / GRID
        ink = 1 - np.abs(cells - np.rint(cells)) * GRID / self._line_width
        return Image.fromarray((255 * self._fade * ink.max(axis=0).clip(0, 1)).astype(np.uint8))

    def _cast(self, solids: np.ndarray, scale: int) -> Image.Image:
        """Shade the surface that is nearest at each pixel, and leave the rest transparent."""
        size = scale * np.array(self.size)
        depth = np.full(size[::-1], np.inf, np.float32)
        rgba = np.zeros((*depth.shape, 4), np.uint8)
        for shape, solid in zip(self._shapes, scale * solids, strict=True):
            axes, centre = solid[:, :3], solid[:, 3] + scale * self._camera.origin
            reach = np.abs(axes[:2]).sum(axis=1)
            low, high = np.clip([centre[:2] - reach, centre[:2] + reach + 1], 0, size).astype(int)
            y, x = np.mgrid[low[1] : high[1], low[0] : high[0]].reshape(2, -1)
            rays = np.array([x + 0.5 - centre[0], y + 0.5 - centre[1]], np.float32)
            hit, distance, normal = _intersect(GROUPS[shape.kind], axes, rays)
            y, x, distance = y[hit], x[hit], distance + centre[2]
            nearer = distance < depth[y, x]
            y, x = y[nearer], x[nearer]
            depth[y, x] = distance[nearer]
            rgba[y, x, :3], rgba[y, x, 3] = _shade(shape.colour, normal[nearer]), 255
        return Image.fromarray(rgba)


def _intersect(
    groups: np.ndarray, axes: np.ndarray, rays: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which rays (2, N) hit a shape about the origin; and the depths and normals of those."""
    to_shape = np.linalg.inv(axes).astype(np.float32)
    start, direction = to_shape[:, :2] @ rays, to_shape[:, 2:]
    a, b, c = groups @ direction**2, groups @ (direction * start), groups @ start**2 - 1
    with np.errstate(invalid="ignore", divide="ignore"):  # a miss is NaN, and compares as false
        a = np.maximum(a, 1e-20)
        root = np.sqrt(b * b - a * c)
        enter, leave = (-b - root) / a, (-b + root) / a
        hit = np.flatnonzero(enter.max(axis=0) < leave.min(axis=0))
    enter = enter.take(hit, axis=1)
    depth, face = enter.max(axis=0), groups[enter.argmax(axis=0)]
    normal = (face * (start.take(hit, axis=1) + depth * direction).T) @ to_shape
    return hit, depth, normal / np.linalg.norm(normal, axis=1, keepdims=True)


def _shade(colour: np.ndarray, normal: np.ndarray) -> np.ndarray:
    lit = np.square((1 + normal @ LIGHT) / 2)[:, None]
    glint = (normal @ GLINT).clip(0)[:, None] ** 30
    return 255 * (colour * (0.55 + 0.55 * lit) + 0.13 * lit + 0.2 * glint).clip(0, 1)
