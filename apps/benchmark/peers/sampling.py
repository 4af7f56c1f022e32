"""The U-Net's training batches in PyTorch, a batch at a time wherever that is possible."""

import math

import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage
from scipy.spatial.transform import Rotation
from with_nibabel import load_upright, middle_of

TISSUE = 0.125


def uniform(limit, *shape):
    return limit * (2 * torch.rand(shape) - 1)


class PatchReader:
    def __init__(self, voxels, affine, side, voxel_mm):
        self.scan, self.side = torch.from_numpy(voxels).float()[None, None], side
        self.half_mm = side * voxel_mm / 2
        line = (torch.arange(side) - (side - 1) / 2) * voxel_mm
        self.offsets = torch.cartesian_prod(line, line, line).flip(1)
        to_unit = 2 * np.linalg.inv(affine)[:3] / np.array(voxels.shape)[::-1, None]
        to_unit[:, 3] += 1 / np.array(voxels.shape)[::-1] - 1
        self.to_unit = torch.from_numpy(to_unit).float()
        # The spline's three weights at every thousandth of a node, from 5 nodes before the middle one.
        at = [np.linspace(-4, 6, 10_001)]
        weights = [ndimage.map_coordinates(node, at, mode="nearest") for node in np.eye(3)]
        self.weights = torch.from_numpy(np.stack(weights)).float()

    def sources(self, centre, shift, rotation, nodes=None):
        """The point of the scan, in millimetres, that each voxel of a patch shows."""
        turned = rotation.T @ (self.offsets - shift).T
        if nodes is not None:
            rows = (turned * (1000 / self.half_mm) + 5000.5).long().clamp_(0, 10_000)
            x, y, z = (self.weights.gather(1, row.expand(3, -1)) for row in rows)
            along_x = nodes.view(9, 9).T @ (z[:, None] * y).view(9, -1)
            turned = turned - (along_x.view(3, 3, -1) * x[:, None]).sum(0)
        return turned + centre[:, None]

    def read(self, sources):
        # grid_sample shares only its batch between threads.
        parts = math.gcd(len(sources) * self.side, torch.get_num_threads())
        grid = (self.to_unit[:, :3] @ sources + self.to_unit[:, 3:]).mT.reshape(parts, 1, 1, -1, 3)
        values = F.grid_sample(self.scan.expand(parts, -1, -1, -1, -1), grid, align_corners=False)
        return values.view(-1, self.side, self.side, self.side)


def blur_matrix(side, taps):
    return torch.from_numpy(ndimage.correlate1d(np.eye(side), taps, 1, mode="nearest")).float()


def along_each_axis(cubes, matrix):
    for _ in range(3):
        cubes = (cubes @ matrix).movedim(3, 1)
    return cubes


def shape_channels(cubes, processing):
    """As packages/aneurysm-detection/src/shape-channels.ts."""
    side, rim = cubes.shape[1], processing.contextVoxels

    def at(v, x=0, y=0, z=0):
        return v[:, rim + z : side - rim + z, rim + y : side - rim + y, rim + x : side - rim + x]

    if not processing.shapeScalesMm:
        return at(cubes)[:, None]
    roots = cubes.sqrt()
    channels = [at(roots)]
    for sigma in (mm / processing.voxelMm for mm in processing.shapeScalesMm):
        taps = np.exp(-0.5 * (np.arange(-math.ceil(2.5 * sigma), math.ceil(2.5 * sigma) + 1) / sigma) ** 2)
        v = along_each_axis(roots, blur_matrix(side, taps / taps.sum())).contiguous()
        ex, ey, ez = steps = np.eye(3, dtype=int)
        gx, gy, gz = (at(v, *e) - at(v, *-e) for e in steps)
        seconds = [at(v, *e) + at(v, *-e) - 2 * at(v) for e in steps]
        mean = sum(seconds) / 3
        xx, yy, zz = (second - mean for second in seconds)
        xy, xz, yz = (
            (at(v, *a + b) + at(v, *-a - b) - at(v, *a - b) - at(v, *b - a)) / 4
            for a, b in [(ex, ey), (ex, ez), (ey, ez)]
        )
        spread = ((xx * xx + yy * yy + zz * zz + 2 * (xy * xy + xz * xz + yz * yz)) / 6).sqrt() + 1e-12
        determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
        angle = (determinant / (2 * spread**3)).clamp_(-1, 1).acos_() / 3
        cosine, sine = angle.cos(), math.sqrt(3) * angle.sin()
        slope = gx * gx + gy * gy + gz * gz + 1e-12
        hx, hy, hz = xx * gx + xy * gy + xz * gz, xy * gx + yy * gy + yz * gz, xz * gx + yz * gy + zz * gz
        along = (gx * hx + gy * hy + gz * hz) / slope
        gap = (3 * spread**2 - (hx * hx + hy * hy + hz * hz) / slope + along**2 / 4).abs_().sqrt_()
        gain = 4 * sigma**2
        channels += [at(v), 2 * sigma * slope.sqrt(), 2 * gain * (mean + 2 * spread * cosine)]
        channels += [gain * (mean + spread * (sine - cosine)), gain * (mean - spread * (sine + cosine))]
        channels += [2 * gain * (mean - along / 2 + gap), gain * (mean - along / 2 - gap)]
    return torch.stack(channels, 1)


def change_look(cubes, look):
    if not any(vars(look).values()):
        return cubes
    count, side = cubes.shape[:2]
    tap = uniform(look.blur).item()
    cubes = along_each_axis(cubes, blur_matrix(side, [tap, 1 - 2 * tap, tap]))
    flow, texture = F.interpolate(uniform(1, count, 2, 6, 6, 6), (side,) * 3, mode="trilinear").unbind(1)
    contrast, gamma, offset = (uniform(limit, count, 1, 1, 1) for limit in (look.contrast, look.gamma, look.offset))
    excess = cubes - TISSUE
    bright = 0.5 * (gamma.exp() * (2 * excess).clamp(1e-6).log() + contrast + look.unevenness * flow).exp()
    changed = bright.where(excess > 0, excess) + look.texture * texture + uniform(look.noise, *cubes.shape)
    return (changed + (TISSUE + offset)).clamp_(0, 1) * (cubes != 0)


def batches(path, recipe):
    """Inputs, labels and the unjudged voxels. It mines no hard negatives, and warps the sphere with the image."""
    processing, sampling, warp = recipe.processing, recipe.sampling, recipe.sampling.warp
    voxels, affine = load_upright(path)
    rim, side = processing.contextVoxels, sampling.patchVoxels + 2 * processing.contextVoxels
    reader = PatchReader(voxels / voxels.max(), affine, side, processing.voxelMm)
    aneurysm = torch.from_numpy(middle_of(voxels, affine)).float()
    copies, negatives = sampling.positiveCopies, sampling.centres.vesselCount + sampling.centres.parenchymaCount
    inner = (slice(None), *[slice(rim, side - rim)] * 3)

    def draw():
        positive = torch.rand(()) < copies / (copies + negatives)
        reach = warp.displacementMm if positive else warp.negativeDisplacementMm
        rotation = torch.from_numpy(Rotation.random().as_matrix()).float() * warp.zoom ** uniform(1)
        centre = aneurysm if positive else aneurysm + uniform(25, 3)
        return reader.sources(centre, uniform(warp.shiftMm, 3), rotation, uniform(reach, 81) if reach else None)

    while True:
        sources = torch.stack([draw() for _ in range(recipe.training.batchSize)])
        cubes = change_look(reader.read(sources), sampling.look)
        squared = ((sources - aneurysm[:, None]) ** 2).sum(1).view_as(cubes)[inner]
        labels = squared <= 3**2
        if sampling.label == "sac":
            labels &= cubes[inner] > 2 * TISSUE
        unjudged = (squared <= 5**2) & ~labels & (sampling.label == "sac")
        yield shape_channels(cubes, processing), labels[:, None].float(), unjudged[:, None]
