"""SCONet in PyTorch, from a tomokit model file."""

import json
import math

import torch
import torch.nn.functional as F
from safetensors import safe_open
from safetensors.torch import load_file
from with_nibabel import load_upright, spacing_of

# Few enough for the decoder's activations to stay in cache.
QUERIES_PER_CHUNK = 8192


def across_grid(positions):
    share = positions / 1.101 + 0.5
    return share.masked_fill(share >= 1, 0.999).clamp_(0)


class Sconet:
    def __init__(self, path, side=None):
        self.side = side or json.loads(safe_open(path, "pt").metadata()["architecture"])["gridSize"]
        self.weights = load_file(path)
        for name, t in self.weights.items():
            if t.dim() == 5:
                self.weights[name] = t.permute(4, 3, 0, 1, 2).contiguous(memory_format=torch.channels_last_3d)

    def dense(self, name, x):
        return F.linear(x, self.weights[f"{name}.weight"].T, self.weights.get(f"{name}.bias"))

    def block(self, name, x):
        shortcut = self.dense(f"{name}.shortcut", x) if f"{name}.shortcut.weight" in self.weights else x
        return self.dense(f"{name}.b", self.dense(f"{name}.a", x.relu()).relu_()).add_(shortcut)

    def convolve_twice(self, name, x):
        for unit in (f"unet.{name}.a", f"unet.{name}.b"):
            x = F.group_norm(x, 1, self.weights[f"{unit}.scale"], self.weights[f"{unit}.offset"])
            x = F.conv3d(x, self.weights[f"{unit}.filter"], padding=1).relu_()
        return x

    def encode(self, positions, descriptors):
        side = self.side
        cells = ((across_grid(positions) * side).long() * torch.tensor([1, side, side * side])).sum(1)
        used, groups, counts = cells.unique(return_inverse=True, return_counts=True)
        x = self.block("points.block0", self.dense("points.input", positions))
        for i in range(1, 5):
            index = groups[:, None].expand_as(x)
            peaks = x.new_zeros(len(used), x.shape[1]).scatter_reduce(0, index, x, "amax", include_self=False)
            x = self.block(f"points.block{i}", torch.cat([x, peaks.index_select(0, groups)], 1))
        x = torch.cat([self.dense("points.output", x), descriptors], 1) / counts[groups, None]
        x = x.new_zeros(side**3, x.shape[1]).index_add_(0, cells, x).view(1, side, side, side, -1).movedim(4, 1)

        skips = [self.convolve_twice("down0", x)]
        for level in (1, 2):
            skips.append(self.convolve_twice(f"down{level}", F.max_pool3d(skips[-1], 2)))
        x = skips[2]
        for level in (1, 0):
            x = self.convolve_twice(f"up{level}", torch.cat([skips[level], F.interpolate(x, scale_factor=2)], 1))
        return self.dense("unet.output", x.movedim(1, 4)).movedim(4, 1)

    def decode(self, latent, queries):
        # grid_sample shares only its batch between threads.
        parts = math.gcd(len(queries), torch.get_num_threads())
        grid = (2 * across_grid(queries) - 1).view(parts, 1, 1, -1, 3)
        sampled = F.grid_sample(latent.expand(parts, -1, -1, -1, -1), grid, "bilinear", "border", True)
        features = sampled.movedim(1, 4).reshape(len(queries), -1)
        x = self.block("decoder.block0", self.dense("decoder.latent0", features))
        for i in range(1, 5):
            x = self.block(f"decoder.block{i}", self.dense(f"decoder.latent{i}", features).add_(x))
        return self.dense("decoder.output", x.relu())


def predict(job):
    """With `sampleSlices`, the decoder alone on that many slices."""
    torch.set_grad_enabled(False)
    network, cloud = Sconet(job.model), load_file(job.cloud)
    slices = getattr(job, "sampleSlices", job.size[2])
    axes = [torch.linspace(-0.4, 0.4, length) for length in job.size]
    queries = torch.cartesian_prod(axes[2][:slices], axes[1], axes[0]).flip(1)
    latent = network.encode(**cloud)

    def label(latent):
        return [network.decode(latent, chunk).argmax(1).byte() for chunk in queries.split(QUERIES_PER_CHUNK)]

    task = {"check": lambda: [network.decode(latent, cloud["positions"])]}
    if hasattr(job, "sampleSlices"):
        return task | {"run": lambda: label(latent), "scale": job.size[2] / slices}
    return task | {"run": lambda: label(network.encode(**cloud))}


def dice_cross_entropy(logits, labels):
    p, truth = logits.softmax(1), F.one_hot(labels, logits.shape[1])
    dice = 2 * (p * truth).sum(0) / (p + truth).sum(0).clamp(1e-5)
    return F.cross_entropy(logits, labels) + 1 - dice.mean()


def trainer(network, rate):
    optimiser = torch.optim.Adam([t.requires_grad_() for t in network.weights.values()], rate, fused=True)

    def learn(positions, descriptors, queries, labels):
        optimiser.zero_grad()
        logits = network.decode(network.encode(positions, descriptors), queries)
        loss = dice_cross_entropy(logits, labels)
        loss.backward()
        optimiser.step()
        return loss.item()

    return learn


def step(job):
    training, cloud = job.recipe.training, load_file(job.cloud)
    learn = trainer(Sconet(job.model), training.rate)
    pool, codes = cloud["positions"], (127 * cloud["descriptors"]).to(torch.int8)
    voxels, affine = load_upright(job.labels)
    labels, size = torch.from_numpy(voxels), torch.tensor(voxels.shape)
    units = torch.tensor(spacing_of(affine).tolist()) / job.recipe.preprocessing.unitMm

    def run():
        points = torch.randint(len(pool), [job.recipe.preprocessing.points])
        at = (torch.rand(training.queries, 3) * size).long()
        view, shift = torch.eye(3) + training.distortion * torch.randn(3, 3), training.shift * torch.randn(3)
        queries = ((at - size / 2) * units).flip(1)
        learn(pool[points] @ view + shift, codes[points] / 127, queries @ view + shift, labels[*at.T].long())

    def check():
        learn = trainer(Sconet(job.model, 16), 1e-3)
        points, descriptors = cloud["positions"][:5000], cloud["descriptors"][:5000]
        return [[learn(points, descriptors, points, (points[:, 0] > 0).long()) for _ in range(3)]]

    return {"run": run, "check": check}
