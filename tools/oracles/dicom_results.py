"""Prints what pydicom reads in a Segmentation and its report: python dicom_results.py SCAN_FOLDER SEGMENTATION REPORT."""
import json
import sys
from pathlib import Path

import numpy as np
import pydicom

images = {image.SOPInstanceUID: image for image in map(pydicom.dcmread, Path(sys.argv[1]).iterdir())}
segmentation, report = map(pydicom.dcmread, sys.argv[2:])
first = next(iter(images.values()))
for result in segmentation, report:
    for key in "PatientName", "PatientID", "StudyInstanceUID":
        assert str(result[key].value) == str(first[key].value), key
assert segmentation.FrameOfReferenceUID == first.FrameOfReferenceUID
assert segmentation.SharedFunctionalGroupsSequence[0].PlaneOrientationSequence[0].ImageOrientationPatient == first.ImageOrientationPatient

slices = {}
frames = segmentation.pixel_array.reshape(segmentation.NumberOfFrames, -1)
for groups, pixels in zip(segmentation.PerFrameFunctionalGroupsSequence, frames):
    link = groups.DerivationImageSequence[0].SourceImageSequence[0]
    image, frame = images[link.ReferencedSOPInstanceUID], link.get("ReferencedFrameNumber")
    plane = image.PerFrameFunctionalGroupsSequence[frame - 1].PlanePositionSequence[0] if frame else image
    assert np.allclose(plane.ImagePositionPatient, groups.PlanePositionSequence[0].ImagePositionPatient, rtol=0, atol=1e-9)
    key = f"{image.SOPInstanceUID} {frame or 1}"
    slices[key] = slices.get(key, 0) + pixels * groups.SegmentIdentificationSequence[0].ReferencedSegmentNumber


def walk(item):
    yield item
    for child in item.get("ContentSequence", []):
        yield from walk(child)


items = list(walk(report))
print(
    json.dumps(
        {
            "name": str(report.PatientName),
            "slices": {key: values.tolist() for key, values in slices.items()},
            "numbers": [item.MeasuredValueSequence[0].FloatingPointValue for item in items if item.ValueType == "NUM"],
            "points": [list(item.GraphicData) for item in items if item.ValueType == "SCOORD3D"],
        }
    )
)
