"""Writes a small U-Net's weights, and PyTorch's logits, gradients and running statistics, for unet3d's tests.

Run from the repository root. Needs torch and safetensors.
"""

import torch
import torch.nn.functional as F
from safetensors.torch import save_file
from torch import nn

torch.manual_seed(0)
layers = {}
for name, inputs, middle, outputs in [
    ("down0", 2, 1, 2), ("down1", 2, 2, 4), ("down2", 4, 4, 8), ("up1", 12, 4, 4), ("up0", 6, 2, 2),
]:
    for unit, (a, b) in {"a": (inputs, middle), "b": (middle, outputs)}.items():
        norm = nn.BatchNorm3d(b, eps=1e-3, momentum=0.25)
        for values in (norm.weight, norm.running_var):
            nn.init.uniform_(values, 0.5, 1.5)
        for values in (norm.bias, norm.running_mean):
            nn.init.uniform_(values, -0.2, 0.2)
        layers[f"{name}.{unit}"] = nn.Sequential(nn.Conv3d(a, b, 3, padding=1), norm, nn.ReLU())
layers |= {"up1": nn.ConvTranspose3d(8, 8, 2, 2), "up0": nn.ConvTranspose3d(4, 4, 2, 2), "head": nn.Conv3d(2, 3, 1)}
network = nn.ModuleList(layers.values()).double()


def forward(x):
    block = lambda name, x: layers[f"{name}.b"](layers[f"{name}.a"](x))
    fine = block("down0", x.movedim(4, 1))
    middle = block("down1", F.max_pool3d(fine, 2))
    x = block("down2", F.max_pool3d(middle, 2))
    x = block("up1", torch.cat([layers["up1"](x), middle], 1))
    x = block("up0", torch.cat([layers["up0"](x), fine], 1))
    return layers["head"](x).movedim(1, 4)


def named():
    for name, layer in layers.items():
        if isinstance(layer, nn.Sequential):
            layer, norm, _ = layer
            parts = {"scale": norm.weight, "offset": norm.bias, "mean": norm.running_mean, "variance": norm.running_var}
            yield from ((f"{name}.{part}", values) for part, values in parts.items())
        yield f"{name}.filter", layer.weight
        yield f"{name}.bias", layer.bias


def channels_last(name, values):
    values = values.permute(2, 3, 4, 1, 0) if values.dim() == 5 else values
    return (values[0, 0, 0] if name == "head.filter" else values).detach().clone()


x, direction = torch.randn(2, 4, 8, 12, 2).double(), torch.randn(2, 4, 8, 12, 3).double()
out = {"input": x, "direction": direction} | {f"weight.{n}": channels_last(n, t) for n, t in named()}
network.eval()
out["predicted"] = forward(x)
network.train()
out["trained"] = forward(x)
(out["trained"] * direction).sum().backward()
for name, values in named():
    kind, values = ("gradient", values.grad) if values.requires_grad else ("running", values)
    out[f"{kind}.{name}"] = channels_last(name, values)

out = {name: t.detach().float().contiguous() for name, t in out.items()}
save_file(out, "packages/unet3d/test/fixtures/pytorch.safetensors")
