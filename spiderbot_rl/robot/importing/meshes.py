"""Find and read the meshes that a URDF names."""

import io
import os
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import trimesh

from spiderbot_rl.errors import InputError
from spiderbot_rl.files import read_bytes
from spiderbot_rl.robot.packages import package_folders

MAX_MESH_BYTES = 64 << 20
FORMATS = ("stl", "obj", "ply")


def find_mesh(address: str, urdf: Path) -> Path | None:
    scheme, _, rest = address.strip().replace("\\", "/").rpartition("://")
    folders = list(urdf.absolute().parents[:2])
    if scheme in ("package", "model"):
        package, _, rest = rest.partition("/")
        folders = package_folders(package, urdf)
    paths = [folder / name for folder in folders for name in (rest, unquote(rest))]
    # Windows does not tell body.STL from body.stl.
    paths += [
        path.parent / (path.stem + case(path.suffix))
        for path in paths
        for case in (str.lower, str.upper)
    ]
    return next(filter(os.path.isfile, paths), None)


def read_vertices(path: Path) -> np.ndarray:
    """(P, 3), in the file's own units."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(
            f"{path} is not in a format that is read ({', '.join(FORMATS)}). Convert it."
        )
    data = io.BytesIO(read_bytes(path, MAX_MESH_BYTES))
    try:
        vertices = np.asarray(trimesh.load_mesh(data, kind, skip_materials=True).vertices)
    except Exception:  # a damaged file can raise nearly anything
        vertices = np.zeros((0, 3))
    if len(vertices) < 3 or not np.isfinite(vertices).all():
        raise InputError(f"{path} is damaged, or holds no mesh. Export it again.")
    return vertices
