"""Writes MONAI's mean surface distances and SimpleITK's label statistics for two small label maps."""

import json

import numpy as np
import SimpleITK as sitk
import torch
from monai.metrics import compute_average_surface_distance
from scipy import ndimage

random = np.random.default_rng(0)
shape, spacing = (9, 12, 14), (0.7, 1.1, 2.5)


def blobs():
    """Three ragged labels that also touch the image's edge."""
    return np.digitize(ndimage.gaussian_filter(random.normal(size=shape), 1.5), [0, 0.05, 0.1])


reference, prediction = blobs(), blobs()
scan = (np.arange(reference.size) * 7919 % 2001 - 1000).reshape(shape).astype(np.int16)


def image(array):
    result = sitk.GetImageFromArray(array)
    result.SetSpacing(spacing)
    return result


statistics = sitk.LabelIntensityStatisticsImageFilter()
statistics.ComputeFeretDiameterOn()
statistics.Execute(image(reference.astype(np.uint8)), image(scan))


def axial_diameter(label):
    shapes, lengths = sitk.LabelShapeStatisticsImageFilter(), []
    shapes.ComputeFeretDiameterOn()
    for z in np.flatnonzero((reference == label).any(axis=(1, 2))):
        shapes.Execute(image(reference.astype(np.uint8))[:, :, int(z)])
        lengths.append(shapes.GetFeretDiameter(label))
    return max(lengths)


def surface_distance(label):
    masks = [torch.tensor(labels == label)[None, None] for labels in (prediction, reference)]
    return compute_average_surface_distance(*masks, True, symmetric=True, spacing=spacing[::-1]).item()


fixture = {
    "size": shape[::-1],
    "spacing": spacing,
    "reference": "".join(map(str, reference.ravel())),
    "prediction": "".join(map(str, prediction.ravel())),
    "labels": [
        {
            "meanSurfaceDistanceMm": surface_distance(label),
            "volumeMl": statistics.GetPhysicalSize(label) / 1000,
            "mean": statistics.GetMean(label),
            "sd": statistics.GetStandardDeviation(label),
            "min": statistics.GetMinimum(label),
            "max": statistics.GetMaximum(label),
            "percentiles": np.percentile(scan[reference == label], [5, 25, 50, 75, 95]).tolist(),
            "maxDiameterMm": statistics.GetFeretDiameter(label),
            "maxAxialDiameterMm": axial_diameter(label),
        }
        for label in (1, 2, 3)
    ],
}
with open("tools/test/fixtures/measurements.json", "w") as file:
    json.dump(fixture, file, indent=2)
