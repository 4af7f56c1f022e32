import nibabel
import numpy as np


def load_upright(path):
    """The voxels as [z, y, x] in the order closest to RAS, and their affine."""
    image = nibabel.as_closest_canonical(nibabel.load(path))
    return np.ascontiguousarray(np.asarray(image.dataobj).T), image.affine


def middle_of(voxels, affine):
    return affine[:3] @ [*np.divide(voxels.shape[::-1], 2), 1]


def spacing_of(affine):
    """Along z, y and x."""
    return nibabel.affines.voxel_sizes(affine)[::-1]


def size_at(voxels, affine, voxel_mm):
    return [round(length) for length in voxels.shape * spacing_of(affine) / voxel_mm]


def voxels_of(path):
    return [np.asarray(nibabel.load(path).dataobj).T]


def read(job):
    return lambda: voxels_of(job.scan)


def write(job):
    source, path = nibabel.load(job.scan), f"{job.scratch}.nii.gz"
    image = nibabel.Nifti1Image(np.asarray(source.dataobj), source.affine)
    return {"run": lambda: image.to_filename(path), "check": lambda: image.to_filename(path) or voxels_of(path)}
