"""Writes a small lopsided head, and the mask that SciPy gives it with the paper's settings."""

from pathlib import Path

import nibabel
import numpy as np
from scipy import ndimage

folder = Path(__file__).parents[2] / "packages/skullstrip/test/fixtures"

# The head leans, and runs off the grid along x and y.
x, y, z = np.indices((132, 124, 7))
radius = np.hypot((x - 58 - z) / 61, (y - 67 + z) / 58) + 0.04 * np.sin(x / 9) * np.cos(y / 13)
head = np.select([radius < 0.85, radius < 0.93, radius < 1], [80, 10, 160], 2)
head = (head + np.random.default_rng(0).integers(0, 4, head.shape)).astype(np.uint8)

gradient = ndimage.gaussian_gradient_magnitude(head.astype(float), 3)
marks = gradient >= np.percentile(gradient, 80)
filled = np.maximum.accumulate(marks, 0) & np.maximum.accumulate(marks[::-1], 0)[::-1]
ball = ((np.indices((5, 5, 5)) - 2) ** 2).sum(0) <= 4
mask = ndimage.binary_erosion(filled, ball, iterations=20, border_value=1)

for name, data in {"head": head, "paper-mask": mask.astype(np.uint8)}.items():
    nibabel.Nifti1Image(data, np.diag([0.5, 0.5, 0.7, 1])).to_filename(folder / f"{name}.nii.gz")
print(mask.sum(), "voxels kept")
