"""Writes packages/transforms/test/fixtures/scipy.json: resampled, blurred and normalised volumes, by SciPy and NumPy."""
import json
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation
from skimage.transform import resize

rng = np.random.default_rng(3)
image = rng.integers(-100, 100, (30, 4, 6)).astype(float)  # z, y, x
labels = rng.integers(0, 4, (3, 4, 6)).repeat(2, 0)


def flat(array, digits=4):
    return array.round(digits).ravel().tolist()


def by_slice(array, shape, axis, resize_slice):
    """Resizes each slice across an axis, and then takes the nearest slices."""
    slices = np.stack([resize_slice(plane, np.delete(shape, axis)) for plane in np.moveaxis(array, axis, 0)], axis)
    places = array.shape[axis] / shape[axis] * (np.arange(shape[axis]) + 0.5) - 0.5
    return slices.take(np.floor(places + 0.5).astype(int), axis)


def spline(array, shape, order=3):
    return resize(array, shape, order, mode="edge", anti_aliasing=False)


def by_share(array, shape):
    result = np.zeros(shape, int)
    for label in np.unique(array):
        result[spline((array == label).astype(float), shape, 1) >= 0.5] = label
    return result


def zoom(array, shape, order):
    return ndimage.zoom(array, np.divide(shape, array.shape), order=order, mode="nearest")


shape = (9, 7, 3)
size = shape[::-1]
images = [({"size": size, "order": order}, spline(image, shape, order)) for order in (0, 1, 3)]
images += [
    ({"size": size, "order": order, "align": "corners", "clip": False}, zoom(image, shape, order)) for order in (0, 1, 3)
]
images += [
    ({"size": size, "order": [3, 3, 0]}, by_slice(image, shape, 0, spline)),
    ({"size": size, "order": [3, 0, 3]}, by_slice(image, shape, 1, spline)),
    ({"size": size, "order": [0, 3, 3]}, by_slice(image, shape, 2, spline)),
]

affine = np.eye(4)
affine[:3, :3] = Rotation.from_rotvec([0.1, -0.05, 0.4]).as_matrix() * [2.1, 0.8, 3.7]
affine[:3, 3] = [1.2, -1.9, -0.8]
places = (affine[:3, :3] @ np.indices(shape)[::-1].reshape(3, -1) + affine[:3, 3:])[::-1]
grid = {"size": size, "affine": affine.ravel().tolist()}
for order in (0, 1, 3):
    values = ndimage.map_coordinates(image, places, order=order, mode="nearest")
    images.append(({"grid": grid, "order": order, "clip": False}, values))
is_inside = ((places >= -0.5) & (places < np.array(image.shape)[:, None] - 0.5)).all(0)
images.append(({"grid": grid, "order": 3, "clip": False, "outside": -7}, np.where(is_inside, values, -7)))

maps = [
    ({"size": size}, spline(labels.astype(float), shape, 0)),
    ({"size": size, "align": "corners"}, zoom(labels, shape, 0)),
    ({"size": size, "order": 1}, by_share(labels, shape)),
    ({"size": size, "order": [1, 1, 0]}, by_slice(labels, shape, 0, by_share)),
]

few, mask = image[:6], labels > 1
low, high = np.percentile(few, [5, 90])
clipped = few.clip(low, high)
normalised = [
    ({"method": "z-score"}, (few - few.mean()) / few.std()),
    ({"method": "z-score", "mask": True}, np.where(mask, (few - few[mask].mean()) / few[mask].std(), few)),
    ({"method": "z-score", "percentiles": [5, 90]}, (clipped - clipped.mean()) / clipped.std()),
    ({"method": "z-score", "clip": [-50, 70], "mean": 9, "deviation": 20}, (few.clip(-50, 70) - 9) / 20),
    ({"method": "rescale"}, (few - few.min()) / np.ptp(few)),
    ({"method": "rescale", "percentiles": [5, 90], "to": [-1, 1]}, 2 * (clipped - low) / (high - low) - 1),
]

fixture = {
    "image": flat(image.astype(int)),
    "labels": flat(labels),
    "images": [[options, flat(values)] for options, values in images],
    "maps": [[options, flat(values.astype(int))] for options, values in maps],
    "normalised": [[options, flat(values, 5)] for options, values in normalised],
    "blurred": flat(ndimage.gaussian_filter(few, 0.8, mode="reflect", radius=3)),
}
(Path(__file__).parents[2] / "packages/transforms/test/fixtures/scipy.json").write_text(json.dumps(fixture))
