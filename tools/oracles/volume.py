"""Writes packages/volume/test/fixtures/scipy.json: small random inputs, and what SciPy, NumPy and nibabel make of them.

Run from the repository's root. Arrays are flattened with x fastest.
"""

import json

import nibabel as nib
import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

rng = np.random.default_rng(1)
size, spacing = (19, 7, 6), (0.4, 0.7, 2.5)


def digits(array):
    return "".join(np.base_repr(value, 36) for value in array.ravel("F"))


def numbers(array):
    return " ".join(f"{value:.12g}" for value in np.ravel(array, "F"))


def oblique(shear):
    linear = Rotation.random(random_state=rng).as_matrix() @ (np.eye(3) + rng.uniform(-shear, shear, (3, 3)))
    return nib.affines.from_matvec(linear * spacing * rng.choice([-1, 1], 3), rng.uniform(-50, 50, 3))


mask = (rng.random(size) < 0.09).astype(int)
ids = ndimage.label(mask.T, np.ones((3, 3, 3)))[0].T
labels = rng.integers(1, 10, size)
mapping = nib.affines.from_matvec(Rotation.from_rotvec([0.1, 0.2, 0.3]).as_matrix() * 0.83, [1.21, -1.13, 0.37])
values, percents = rng.normal(size=41).round(3), [0, 0.5, 33.3, 50, 99.9, 100]
affines = [oblique(shear) for shear in [0, 0.4] * 20]

fixture = {
    "size": size,
    "spacing": spacing,
    "mask": digits(mask),
    "ids": digits(ids),
    "centroids": numbers(np.transpose(ndimage.center_of_mass(mask, ids, range(1, ids.max() + 1)))),
    "squaredDistances": numbers(ndimage.distance_transform_edt(mask == 0, spacing) ** 2),
    "labels": digits(labels),
    "mapping": numbers(mapping.T),
    "resampled": digits(ndimage.affine_transform(labels, mapping, order=0, mode="grid-constant")),
    "values": numbers(values),
    "percents": percents,
    "percentiles": numbers(np.percentile(values, percents)),
    "positivePercentiles": numbers(np.percentile(values[values > 0], percents)),
    "orientations": [["".join(nib.aff2axcodes(affine)), numbers(affine.T.round(4))] for affine in affines],
}
with open("packages/volume/test/fixtures/scipy.json", "w") as file:
    json.dump(fixture, file)
