"""nnU-Net's network and recipe in PyTorch, for one-channel scans that fit its patch at their own spacing.

Each run lowers its rate to 0 over its own length. Blur and low resolution are left out of the augmentation.
"""

import itertools
import json
import math
import random
import sys
import time
from pathlib import Path

import nibabel
import numpy as np
import torch
import torch.nn.functional as F
from torch import nn


class UNet(nn.Module):
    def __init__(self, plan, classes):
        super().__init__()
        widths, kernels, strides = plan["features"], plan["kernels"], plan["strides"]

        def stack(inputs, stage, stride):
            def unit(inputs, stride):
                conv = nn.Conv3d(inputs, widths[stage], kernels[stage], stride, [side // 2 for side in kernels[stage]])
                return conv, nn.InstanceNorm3d(widths[stage], affine=True), nn.LeakyReLU(inplace=True)

            return nn.Sequential(*unit(inputs, stride), *unit(widths[stage], 1))

        rising = range(len(widths) - 2, -1, -1)
        self.down = nn.ModuleList(stack(([1] + widths)[i], i, stride) for i, stride in enumerate(strides))
        self.lift = nn.ModuleList(nn.ConvTranspose3d(widths[i + 1], widths[i], strides[i + 1], strides[i + 1]) for i in rising)
        self.up = nn.ModuleList(stack(2 * widths[i], i, 1) for i in rising)
        self.heads = nn.ModuleList(nn.Conv3d(widths[i], classes, 1) for i in rising)
        for layer in self.modules():
            if isinstance(layer, (nn.Conv3d, nn.ConvTranspose3d)):
                nn.init.kaiming_normal_(layer.weight, a=0.01)
                nn.init.zeros_(layer.bias)

    def forward(self, x):
        skips = list(itertools.accumulate(self.down, lambda x, stack: stack(x), initial=x))
        x, outputs = skips.pop(), []
        for lift, up, head in zip(self.lift, self.up, self.heads):
            x = up(torch.cat([lift(x), skips.pop()], 1))
            outputs.insert(0, head(x))
        return outputs


def read(case):
    image, labels = (torch.from_numpy(np.array(nibabel.load(case[key]).dataobj, np.float32).T) for key in ("image", "label"))
    return torch.stack([(image - image.mean()) / image.std(), labels])


def centred(case, sides):
    """Pads or crops round the middle."""
    gaps = [side - length for side, length in zip(sides, case.shape[1:])]
    return F.pad(case, [end for gap in reversed(gaps) for end in (gap // 2, gap - gap // 2)])


def chance(share):
    return random.random() < share


def augment(case, patch):
    case, turn = centred(case, patch), torch.zeros(3, 3)
    if chance(0.2):
        turn[0, 1], turn[0, 2], turn[1, 2] = (random.uniform(-math.pi / 6, math.pi / 6) for _ in range(3))
    scale = random.uniform(0.7, 1.4) if chance(0.2) else 1
    image, labels = case
    if turn.any() or scale != 1:
        sides = torch.tensor(patch[::-1], dtype=torch.float32)
        matrix = scale * torch.matrix_exp(turn - turn.T) * sides / sides[:, None]
        grid = F.affine_grid(F.pad(matrix, (0, 1))[None], [1, 1, *patch], align_corners=False)
        image, labels = (F.grid_sample(one[None, None], grid, mode, align_corners=False)[0, 0] for one, mode in zip(case, ("bilinear", "nearest")))
    if chance(0.1):
        image = image + random.uniform(0, 0.1) * torch.randn_like(image)
    if chance(0.15):
        image = image * random.uniform(0.75, 1.25)
    if chance(0.15):
        image = (image.mean() + (image - image.mean()) * random.uniform(0.75, 1.25)).clamp(image.min(), image.max())
    for sign, share in ((-1, 0.1), (1, 0.3)):
        if chance(share):
            curved = sign * (sign * image - (sign * image).min()) ** random.uniform(0.7, 1.5)
            image = (curved - curved.mean()) / curved.std() * image.std() + image.mean()
    return torch.stack([image, labels]).flip([axis for axis in (1, 2, 3) if chance(0.5)])


def loss_of(logits, labels):
    labels = F.interpolate(labels, logits.shape[2:], mode="nearest-exact").long()
    p, truth = logits.softmax(1)[:, 1:], torch.zeros_like(logits).scatter_(1, labels, 1)[:, 1:]
    dice = (2 * (p * truth).sum((2, 3, 4)) + 1e-5) / ((p + truth).sum((2, 3, 4)) + 1e-5)
    return F.cross_entropy(logits, labels[:, 0]) - dice.mean()


def learn(cohort, steps):
    random.seed(0)
    torch.manual_seed(0)
    config, cases = cohort["config"], [read(case) for case in cohort["train"]]
    patch, size = config["preprocessing"]["patchVoxels"][::-1], config["training"]["batchSize"]
    network = UNet(config["architecture"], len(config["labels"])).to(memory_format=torch.channels_last_3d)
    optimiser = torch.optim.SGD(network.parameters(), 0.01, 0.99, weight_decay=3e-5, nesterov=True)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = 0.01 * (1 - step / steps) ** 0.9
        batch = torch.stack([augment(case, patch) for case in random.choices(cases, k=size)])
        outputs = network(batch[:, :1])[:-1]
        loss = sum(loss_of(logits, batch[:, 1:]) / 2**i for i, logits in enumerate(outputs)) / (2 - 2 ** (1 - len(outputs)))
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 12)
        optimiser.step()
    return network


@torch.inference_mode()
def mean_dice(network, cohort):
    config, scores = cohort["config"], []
    patch, multiple = config["preprocessing"]["patchVoxels"][::-1], np.prod(config["architecture"]["strides"], 0)
    flips = [axes for count in range(4) for axes in itertools.combinations((2, 3, 4), count)]
    for case in map(read, cohort["test"]):
        padded = centred(case, [max(side, int(-(-length // step) * step)) for side, length, step in zip(patch, case.shape[1:], multiple)])
        found = sum(network(padded[None, :1].flip(axes))[0].flip(axes) for axes in flips).argmax(1)[0]
        for label in range(1, len(config["labels"])):
            ours, truth = found == label, padded[1] == label
            scores.append(float(2 * (ours & truth).sum() / (ours.sum() + truth.sum())))
    return sum(scores) / len(scores)


def time_to_dice(job):
    cohort = json.loads(Path(job.cohort).read_text())
    for steps in job.lengths:
        start = time.perf_counter()
        network = learn(cohort, steps)
        seconds, score = time.perf_counter() - start, mean_dice(network, cohort)
        print(f"PyTorch: Dice {score:.4f} after {steps} steps in {seconds:.0f} s", file=sys.stderr)
        if score >= job.dice:
            return {"run": lambda: [], "seconds": seconds}
    raise RuntimeError(f"no run reached Dice {job.dice}")
