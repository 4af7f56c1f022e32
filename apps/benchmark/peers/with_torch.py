import timeit

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from sampling import PatchReader
from with_nibabel import load_upright, middle_of, size_at, spacing_of


def convolve(job):
    tensors = load_file(job.noise)

    def in_layout(layout):
        x, dy = (tensors[name].movedim(4, 1).clone(memory_format=layout) for name in ("x", "dy"))
        kernel = tensors["filter"].permute(4, 3, 0, 1, 2).clone(memory_format=layout)
        sources = [source.requires_grad_(job.gradients) for source in (x, kernel)]

        def run():
            y = F.conv3d(*sources, stride=job.stride, padding=[side // 2 for side in kernel.shape[2:]])
            if not job.gradients:
                return [y.movedim(1, 4)]
            dx, dkernel = torch.autograd.grad((y * dy).sum(), sources)
            return [dx.movedim(1, 4), dkernel.permute(2, 3, 4, 1, 0)]

        return run

    # With few channels, either layout may be the faster.
    runs = map(in_layout, [torch.channels_last_3d, torch.contiguous_format])
    return min(runs, key=lambda run: min(timeit.repeat(run, number=1, repeat=3)))


def patch(job):
    scan, affine = load_upright(job.scan)
    reader, warp = PatchReader(scan, affine, 48, 0.4), job.warp
    parts = middle_of(scan, affine), warp.shiftMm, warp.rotation, warp.displacementsMm
    centre, shift, rotation, nodes = (torch.tensor(part, dtype=torch.float32) for part in parts)
    return lambda: [reader.read(reader.sources(centre, shift, rotation.view(3, 3), nodes)[None])]


def resample(job):
    voxels, affine = load_upright(job.scan)
    scan, size = torch.from_numpy(voxels)[None, None], size_at(voxels, affine, job.voxelMm)
    return lambda: [F.interpolate(scan.float(), size, mode="trilinear")]


def surface_dice(job):
    from monai.metrics import compute_surface_dice

    (reference, affine), (prediction, _) = load_upright(job.reference), load_upright(job.prediction)
    options = {"include_background": True, "spacing": spacing_of(affine).tolist(), "use_subvoxels": True}

    def run():
        masks = (torch.from_numpy(labels == 1)[None, None] for labels in (prediction, reference))
        return [np.array(compute_surface_dice(*masks, [2], **options).item())]

    return run
