"""Writes packages/volume-io/test/fixtures/formats: small NRRD, MetaImage, Analyze and DICOM files, and what
SimpleITK or nibabel reads from them and from the reference data's files. It needs pydicom and DCMTK's programs.

Run from the repository's root: python tools/oracles/formats.py DATA_FOLDER
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
import pydicom
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

folder = Path("packages/volume-io/test/fixtures/formats")
folder.mkdir(exist_ok=True)
values = np.random.default_rng(0).integers(-1000, 2000, (3, 6, 8)).astype("int16")
rotation = Rotation.from_rotvec([0.2, -0.1, 2.5]).as_matrix()


def summary(voxels, affine):
    """`voxels` has x fastest. The weights make the sum depend on where each value is."""
    flat = voxels.ravel().astype("float64")
    return {
        "size": voxels.shape[::-1],
        "affine": affine.ravel().tolist(),
        "weightedSum": float(flat @ (np.arange(flat.size) % 251 + 1)),
    }


def by_itk(path, layer=None):
    image = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(path) if path.is_dir() else path)
    affine = nib.affines.from_matvec(np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing(), image.GetOrigin())
    voxels = sitk.GetArrayFromImage(image)
    return summary(voxels if layer is None else voxels[..., layer], np.diag([-1, -1, 1, 1]) @ affine)


def by_nibabel(path):
    image = nib.load(path)
    return summary(image.get_fdata().T, image.affine)


def dataset(**elements):
    result = pydicom.Dataset()
    result.update(elements)
    return result


def save_frames(name, stored, bits):
    """An enhanced CT, whose frames have their own positions."""
    rounded = lambda numbers: [round(float(n), 9) for n in numbers]
    shared = dataset(
        PlaneOrientationSequence=[dataset(ImageOrientationPatient=rounded(rotation.T[:2].ravel()))],
        PixelMeasuresSequence=[dataset(PixelSpacing=[0.8, 0.5], SliceThickness=2, SpacingBetweenSlices=2)],
        PixelValueTransformationSequence=[dataset(RescaleSlope=2, RescaleIntercept=-1024, RescaleType="HU")],
    )
    places = [rounded([10, -20, 30] + 2 * k * rotation[:, 2]) for k in range(len(stored))]
    file = dataset(
        SOPClassUID=pydicom.uid.EnhancedCTImageStorage, SOPInstanceUID="2.25.3", Modality="CT",
        StudyInstanceUID="2.25.1", SeriesInstanceUID="2.25.2",
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=[dataset(PlanePositionSequence=[dataset(ImagePositionPatient=p)]) for p in places],
    )
    file.file_meta = pydicom.dataset.FileMetaDataset()
    file.set_pixel_data(stored, "MONOCHROME2", bits, generate_instance_uid=False)
    file.save_as(folder / name, enforce_file_format=True)


image = sitk.GetImageFromArray(values)
image.SetSpacing([0.5, 0.8, 2])
image.SetOrigin([10, -20, 30])
image.SetDirection((rotation * [1, 1, -1]).ravel())
for name in ["plain.nrrd", "zipped.nrrd", "plain.mha", "zipped.mha", "zipped-pair.mhd", "zipped-pair.nhdr"]:
    sitk.WriteImage(image, folder / name, "zipped" in name)

analyze = nib.Spm99AnalyzeImage(values.T, None)
analyze.header.set_zooms([0.5, 0.8, 2])
analyze.header["origin"][:3] = [2, 5, 1]
nib.save(analyze, folder / "analyze.hdr")

save_frames("signed.dcm", values, 16)
save_frames("unsigned.dcm", (values + 1000).astype("uint16"), 12)
save_frames("bytes.dcm", (values % 256).astype("uint8"), 8)
for name, source, command in [
    ("implicit", "signed", "dcmconv +ti"),
    ("big-endian", "signed", "dcmconv +tb"),
    ("deflated", "signed", "dcmconv +td"),
    ("no-preamble", "signed", "dcmconv +ti -F"),
    ("rle", "signed", "dcmcrle"),
    ("jpeg-lossless", "signed", "dcmcjpeg +e1"),
    ("jpeg-lossless-predictor-6", "unsigned", "dcmcjpeg +el +sv 6 -ot"),
    ("jpeg-ls", "signed", "dcmcjpls"),
    ("jpeg-ls-12-bits", "unsigned", "dcmcjpls"),
    ("jpeg-baseline", "bytes", "dcmcjpeg +eb +un"),
]:
    subprocess.run([*command.split(), folder / f"{source}.dcm", folder / f"{name}.dcm"], check=True)

fixtures = {path.name: by_itk(path) for path in sorted(folder.iterdir()) if path.suffix in ".nrrd .nhdr .mha .mhd .dcm".split()}
fixtures["analyze.hdr"] = fixtures["analyze.img"] = by_nibabel(folder / "analyze.hdr")
(folder / "fixtures.json").write_text(json.dumps(fixtures))

root = Path(sys.argv[1]) / "formats"
# Files that are not 3D, the slices of a series, and the tilted series, whose slices SimpleITK misplaces.
left_out = r"pynrrd/test|2DMRI|fixed|/dicom/|tilt"
reference = {}
for path in sorted(root.rglob("*")):
    name = path.relative_to(root).as_posix()
    if name.startswith(("nifti/nifti-reader-js/air", "nifti/niivue/ras.")) or "/ref/" in name or "30.nii" in name:
        reference[name] = by_nibabel(path)
    elif "bz2" in name:
        # SimpleITK has no bzip2. This is the same ball.
        reference[name] = by_itk(path.with_name("BallBinary30x30x30.nrrd"))
    elif "Overlapping" in name:
        reference[name] = {"layers": [by_itk(path, layer) for layer in range(2)]}
    elif re.search(r"\.(nrrd|nhdr|mha|mhd|dcm)$|/dicom$", name) and not re.search(left_out, name):
        reference[name] = by_itk(path)
(folder / "reference.json").write_text(json.dumps(reference))
