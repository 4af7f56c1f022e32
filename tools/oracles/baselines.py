"""Writes the weights of three small baselines, and PyTorch's logits and gradients, for networks' tests.

Run from the repository root. Needs torch and safetensors.
"""

import torch
import torch.nn.functional as F
from safetensors.torch import save_file

torch.manual_seed(0)
WIDTH, CLASSES = 2, 3
weights, out = {}, {}


def weight(name, *shape, mean=0.0):
    weights[name] = (mean + 0.3 * torch.randn(*shape)).double().requires_grad_()
    return weights[name]


def norm(name, x):
    channels = x.shape[1]
    return F.group_norm(x, 1, weight(f"{name}.scale", channels, mean=1), weight(f"{name}.offset", channels))


def convolve(name, x, outputs):
    flat = x.dim() == 4
    taps = weight(f"{name}.filter", 1 if flat else 3, 3, 3, x.shape[1], outputs).permute(4, 3, 0, 1, 2)
    return F.conv2d(x, taps[:, :, 0], padding=1) if flat else F.conv3d(x, taps, padding=1)


def dense(name, x, outputs, bias=True):
    y = x.movedim(1, -1) @ weight(f"{name}.weight", x.shape[1], outputs)
    return (y + weight(f"{name}.bias", outputs) if bias else y).movedim(-1, 1)


def unet(x):
    def pair(name, x, middle, outputs):
        x = convolve(f"{name}.a", x if name == "unet.down0" else norm(f"{name}.a", x), middle).relu()
        return convolve(f"{name}.b", norm(f"{name}.b", x), outputs).relu()

    fine = pair("unet.down0", x, WIDTH // 2, WIDTH)
    coarse = pair("unet.down1", (F.max_pool2d if x.dim() == 4 else F.max_pool3d)(fine, 2), WIDTH, 2 * WIDTH)
    joined = torch.cat([fine, F.interpolate(coarse, scale_factor=2)], 1)
    return dense("unet.output", pair("unet.up0", joined, WIDTH, WIDTH), CLASSES).movedim(1, -1)


def impulse(x, indices):
    places = (2 * indices + 1) / torch.tensor(x.shape[:1:-1]) - 1
    features = dense("decoder.position", places, WIDTH)
    x = convolve("resnet.stem", x, WIDTH)
    for level in range(2):
        x, outputs = F.max_pool3d(x, 2), WIDTH << level
        for name in (f"resnet.stage{level}.block{i}" for i in range(2)):
            hidden = convolve(f"{name}.a", norm(f"{name}.a", x).relu(), outputs)
            shortcut = x if x.shape[1] == outputs else dense(f"{name}.shortcut", x, outputs, bias=False)
            x = shortcut + convolve(f"{name}.b", norm(f"{name}.b", hidden).relu(), outputs)
        stage = dense(f"resnet.stage{level}.output", x, WIDTH)
        read = F.grid_sample(stage, places[None, None, None], padding_mode="border", align_corners=False)
        features = features + read[0, :, 0, 0].T
    x = 0
    for i in range(5):
        x = x + dense(f"decoder.latent{i}", features, WIDTH)
        x = x + dense(f"decoder.block{i}.b", dense(f"decoder.block{i}.a", x.relu(), WIDTH).relu(), WIDTH)
    return dense("decoder.output", x.relu(), CLASSES)


x = torch.randn(2, 1, 4, 8, 12).double()
indices = torch.rand(60, 3).double() * torch.tensor([12, 8, 4]) - 0.5
networks = {
    "unet-2d": lambda: unet(x.reshape(8, 1, 8, 12)),
    "unet-3d": lambda: unet(x),
    "impulse": lambda: impulse(x[:1], indices),
}
for kind, run in networks.items():
    weights.clear()
    logits = run().flatten()
    logits.square().sum().backward()
    out[f"{kind}/logits"] = logits
    for name, values in weights.items():
        out |= {f"{kind}/weight/{name}": values, f"{kind}/gradient/{name}": values.grad}

out |= {"input": x.movedim(1, -1), "indices": indices}
out = {name: t.detach().float().contiguous() for name, t in out.items()}
save_file(out, "packages/networks/test/fixtures/baselines.safetensors")
