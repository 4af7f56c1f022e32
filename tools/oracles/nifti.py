"""Writes packages/volume-io/test/fixtures: small NIfTI files of odd kinds, and what nibabel reads from them
and from the reference data's files.

Run from the repository's root: python tools/oracles/nifti.py DATA_FOLDER
"""

import json
import sys
from pathlib import Path

import nibabel as nib
import numpy as np
from scipy.spatial.transform import Rotation

folder = Path("packages/volume-io/test/fixtures")
ramp = np.arange(24).reshape((4, 3, 2), order="F")
rigid = nib.affines.from_matvec(Rotation.from_rotvec([0.2, -0.1, 2.5]).as_matrix() * [0.5, 0.8, -2], [10, -20, 30])
other = nib.affines.from_matvec(np.diag([-0.5, 0.8, 2]), [1, 2, 3])


def save(name, values, *, kind=nib.Nifti1Header, order="<", qform=(rigid, 1), sform=(rigid, 1), **fields):
    """Writes the header and the voxels as given; nibabel's image writer would tidy them."""
    header = kind(endianness=order)
    header.set_data_dtype(values.dtype)
    header.set_data_shape(values.shape)
    header.set_qform(*qform)
    header.set_sform(*sform)
    if "extension" in name:
        header.extensions.append(nib.nifti1.Nifti1Extension("comment", b"Jane Doe" * 40))
    for field, value in fields.items():
        header[field] = value
    with open(folder / f"{name}.nii", "wb") as file:
        header.write_to(file)
        file.write(values.astype(header.get_data_dtype()).tobytes("F"))


def summary(path):
    image = nib.load(path)
    if np.prod(image.shape[3:]) > 1:
        return {"refused": f"{len(image.shape)}D"}
    values = image.get_fdata().ravel("F")
    finite = np.where(np.isfinite(values), values, 0)
    return {
        "size": image.shape[:3],
        "affine": image.affine.ravel().tolist(),
        "axisCodes": "".join(nib.aff2axcodes(image.affine)),
        "nonFinite": int(np.sum(~np.isfinite(values))),
        # The weights make the sum depend on where each value is.
        "weightedSum": float(finite @ (np.arange(finite.size) % 251 + 1)),
    }


for dtype in ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]:
    top = 1e30 if dtype[0] == "f" else min(np.iinfo(dtype).max, 2**50)
    save(f"big-endian-{dtype}", ((ramp - 12 * (dtype[0] != "u")) * (top // 24)).astype(dtype), order=">")
short = ramp.astype("int16")
save("qform-code-higher", short, qform=(other, 2))
save("qform-only", short, sform=(other, 0))
save("qform-half-turn", short, qform=(np.diag([-1, -2, 3, 1]), 1), sform=(other, 0))
save("sform-only", short, qform=(other, 0))
save("no-orientation", short, qform=(rigid, 0), sform=(rigid, 0))
save("shear", short, qform=(other, 0), sform=(other + np.eye(4, k=1) * [0, 0, 0.5, 0], 2))
save("scaled", short, scl_slope=0.25, scl_inter=-1024)
save("slope-zero", short, scl_slope=0, scl_inter=7)
save("slope-nan", short, scl_slope=np.nan, scl_inter=np.nan)
save("trailing-ones", short[..., None, None])
save("extension", short, descrip="Jane Doe", aux_file="Jane Doe", db_name="Jane Doe", intent_name="Jane Doe")
save("nifti2-qform-only", short, kind=nib.Nifti2Header, sform=(other, 0))
save("nifti2-big-endian-extension", short, kind=nib.Nifti2Header, order=">", qform=(other, 2), scl_slope=2, scl_inter=1)

for name, root in [("fixtures", folder), ("reference", Path(sys.argv[1]) / "formats/nifti")]:
    expected = {path.relative_to(root).as_posix(): summary(path) for path in sorted(root.rglob("*.nii*"))}
    (folder / f"{name}.json").write_text(json.dumps(expected))
