"""Writes MONAI's logits and gradients for a small SwinUNETR-V2, whose weights and input the test makes by the same rule.

Run from the repository root. Needs torch, monai and einops.
"""

import json

import torch
from monai.networks.nets import SwinUNETR


def pattern(shape, seed):
    i = torch.arange(torch.Size(shape).numel())
    return ((7 * i * i + 7919 * i + 104729 * seed) % 100003 / 50001.5 - 1).reshape(shape).double()


def digits(values):
    return [float(f"{value:.7g}") for value in values]


network = SwinUNETR(2, 3, feature_size=12, use_v2=True).double()
parameters = dict(network.named_parameters())
for seed, weight in enumerate(parameters.values()):
    weight.data = pattern(weight.shape, seed) * (2 / weight[0].numel()) ** 0.5

# Its levels have windows that are padded, shifted along all axes or along some, and smaller than 7.
logits = network(pattern([1, 32, 64, 64, 2], 1000).permute(0, 4, 1, 2, 3)).permute(0, 2, 3, 4, 1)
(logits * pattern(logits.shape, 1001)).sum().backward()

expected = {
    "parametersAt24": sum(p.numel() for p in SwinUNETR(1, 5, feature_size=24, use_v2=True).parameters()),
    "logits": digits(logits.flatten()[::1999].tolist()),
    # For each weight: its shape, its gradient's norm, and that gradient's product with a pattern.
    "weights": {
        name: [list(p.shape), *digits([p.grad.norm().item(), (p.grad * pattern(p.shape, 1002)).sum().item()])]
        for name, p in parameters.items()
    },
}
with open("packages/networks/test/fixtures/swin-unetr.json", "w") as file:
    json.dump(expected, file)
