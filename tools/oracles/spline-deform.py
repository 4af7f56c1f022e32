"""Writes packages/spline-deform/test/fixtures/scipy.json: spline weights and a warped patch, by SciPy."""
import json
from pathlib import Path

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation

rng = np.random.default_rng(7)
coordinates = np.arange(-3, 5.01, 0.25)
weights = np.stack([map_coordinates(node, [coordinates], order=3, mode="nearest") for node in np.eye(3)], 1)

size = (50, 44, 30)
affine = np.eye(4)
affine[:3, :3] = Rotation.from_rotvec([0.2, -0.1, 0.3]).as_matrix() * [-0.5, 0.6, 0.8]
affine[:3, 3] = [20, -8, 3]
i, j, k = np.indices(size)
scan = 2 + np.sin(i / 4) * np.cos(j / 5) + np.sin(k / 3)

side, voxel_mm = 48, 0.4
centre = affine[:3] @ [24, 20, 15, 1]
shift = np.array([3.0, -2.0, 4.5])
angles = [2.1, -0.7, 0.4]
rotation = Rotation.from_euler("zyx", angles).as_matrix()
nodes = rng.uniform(-4, 4, (3, 3, 3, 3)).round(2)  # z, y, x, component
nodes[1, 1, 1] = 0

voxels = rng.integers(0, side, (150, 3))
turned = ((voxels + 0.5 - side / 2) * voxel_mm - shift) @ rotation
lattice = (1 + turned / (side * voxel_mm / 2)).T[::-1]
moved = np.stack([map_coordinates(nodes[..., axis], lattice, order=3, mode="nearest") for axis in range(3)], 1)
sources = centre + turned - moved
indices = np.linalg.solve(affine[:3, :3], (sources - affine[:3, 3]).T)

fixture = {
    "coordinates": coordinates.tolist(),
    "weights": weights.round(8).tolist(),
    "grid": {"size": size, "affine": affine.ravel().tolist()},
    "patch": {"centre": centre.tolist(), "sideVoxels": side, "voxelMm": voxel_mm},
    "angles": angles,
    "warp": {
        "shiftMm": shift.tolist(),
        "rotation": rotation.ravel().tolist(),
        "zoom": 1,
        "displacementsMm": nodes.ravel().tolist(),
    },
    "voxels": voxels.tolist(),
    "sources": sources.round(6).tolist(),
    "values": map_coordinates(scan, indices, order=1, mode="grid-constant").round(5).tolist(),
}
(Path(__file__).parents[2] / "packages/spline-deform/test/fixtures/scipy.json").write_text(json.dumps(fixture))
