"""The organ `default` preset's network in PyTorch, channels last, from a tomokit model file."""

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from sconet import dice_cross_entropy
from unet import channels_last


def load_weights(path):
    return {name: channels_last(t.permute(4, 3, 0, 1, 2) if t.dim() == 5 else t) for name, t in load_file(path).items()}


def dense(weights, name, x):
    return F.linear(x, weights[f"{name}.weight"].T, weights.get(f"{name}.bias"))


def encode(weights, cells):
    def convolve(name, x):
        return F.conv3d(x, weights[f"{name}.weight"], weights[f"{name}.bias"], padding=1)

    def normalise(name, x):
        return F.group_norm(x, 1, weights[f"{name}.scale"], weights[f"{name}.offset"])

    def descend(x, level):
        x = convolve(f"down{level}.a", x).relu_()
        x = convolve(f"down{level}.b", x).add_(x).relu_()
        if f"lift{level}.weight" in weights:
            coarse = normalise(f"lift{level}", descend(normalise(f"pool{level}", F.max_pool3d(x, 2)), level + 1))
            x = x + F.interpolate(dense(weights, f"lift{level}", coarse.movedim(1, 4)).movedim(4, 1), scale_factor=2)
        return convolve(f"up{level}", x).add_(x).relu_()

    return descend(cells[None].movedim(4, 1), 0)


def decode(weights, features, image, indices):
    def read(grid, at):
        across = 2 * at / (torch.tensor(grid.shape[:1:-1]) - 1) - 1
        return F.grid_sample(grid, across[None, None, None], "bilinear", "border", True).flatten(2)[0].T

    hidden = dense(weights, "decoder.features", read(features, (indices - 0.5) / 2))
    hidden.add_(dense(weights, "decoder.intensity", read(image[None].movedim(4, 1), indices)))
    return dense(weights, "decoder.output", hidden.relu_())


def patch(job):
    weights, cells = load_weights(job.model), load_file(job.noise)["cells"]
    return torch.inference_mode()(lambda: [encode(weights, cells).movedim(1, 4)])


def step(job):
    noise = load_file(job.noise)
    indices, labels = job.reach * (noise["queries"] + 1), (noise["queries"][:, 0] > 0).long()

    def trainer():
        weights = load_weights(job.model)
        optimiser = torch.optim.Adam([t.requires_grad_() for t in weights.values()], job.rate, fused=True)

        def learn():
            optimiser.zero_grad()
            loss = dice_cross_entropy(decode(weights, encode(weights, noise["cells"]), noise["image"], indices), labels)
            loss.backward()
            optimiser.step()
            return loss.item()

        return learn

    def check():
        learn = trainer()
        return [[learn() for _ in range(3)]]

    return {"run": trainer(), "check": check}
