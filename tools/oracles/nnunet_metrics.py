"""Scores the synthetic set of examples/nnunet-metrics.js with NumPy, SciPy and MONAI. Build the packages first."""

import json
import subprocess
import tempfile
from pathlib import Path

import nibabel
import numpy as np
import torch
from monai.metrics import compute_surface_dice
from scipy import ndimage


def border(mask):
    return mask & ~ndimage.binary_erosion(mask, ndimage.generate_binary_structure(3, 2), border_value=1)


def score(a, b, spacing):
    if not (a.any() or b.any()):
        return [None] * 3
    distances = [
        ndimage.distance_transform_edt(~border(to), spacing)[border(start)] for start, to in [(a, b), (b, a)]
    ]
    tensors = [torch.from_numpy(mask)[None, None] for mask in (b, a)]
    surface = compute_surface_dice(*tensors, [1.0], include_background=True, spacing=spacing, use_subvoxels=True)
    dice = 2 * (a & b).sum() / (a.sum() + b.sum())
    return [float(value) for value in (dice, max(np.percentile(one, 95) for one in distances), surface)]


rows = []
with tempfile.TemporaryDirectory() as folder:
    program = "import('./examples/synthetic-nnunet.js').then((set) => set.writeSyntheticSet(process.argv[1]))"
    subprocess.run(["node", "-e", program, folder], check=True)
    for path in sorted(Path(folder, "labelsTs").iterdir()):
        images = [nibabel.load(file) for file in (path, Path(folder, "predictions", path.name))]
        maps = [np.asarray(image.dataobj) for image in images]
        spacing = [float(mm) for mm in images[0].header.get_zooms()]
        for organ, numbers in {"liver": [1, 2], "tumour": [2]}.items():
            masks = [np.isin(one, numbers) & (maps[0] != 3) for one in maps]
            rows.append([path.name.split(".")[0], organ, *score(*masks, spacing)])
Path("tools/test/fixtures/nnunet-metrics.json").write_text(json.dumps(rows) + "\n")
