"""Writes PyTorch's float64 values and gradients for the conformance suite of packages/backends.

Inputs are not stored: both sides compute them with `noise`.
"""

import base64
import json
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage


def noise(shape, seed):
    state, values = 12345 + 7919 * seed, []
    for _ in range(int(np.prod(shape))):
        state = state * 48271 % 2147483647
        values.append((state % 65536) / 32768 - 1)
    return torch.tensor(values, dtype=torch.float64).reshape(shape)


def first(x):
    return x.movedim(-1, 1)


def last(x):
    return x.movedim(1, -1)


def maybe_relu(x, relu=False, leakyRelu=None):
    return F.leaky_relu(x, leakyRelu) if leakyRelu else x.relu() if relu else x


def conv3d(weight, bias, *inputs, padding="same", stride=1, **activation):
    if padding == "same" and stride != 1:
        padding = [side // 2 for side in weight.shape[:3]]
    y = F.conv3d(first(torch.cat(inputs, -1)), weight.permute(4, 3, 0, 1, 2), bias, stride, padding)
    return maybe_relu(last(y), **activation)


def group_norm(x, scale=None, offset=None, groups=1, **activation):
    return maybe_relu(last(F.group_norm(first(x), groups, scale, offset, 1e-5)), **activation)


def instance_norm(x, scale=None, offset=None, **activation):
    return maybe_relu(last(F.instance_norm(first(x), weight=scale, bias=offset)), **activation)


def unit(x, weight, scale, offset, residual=0, stride=1, groups=None, **activation):
    y = conv3d(weight, noise(scale.shape, 50), x, stride=stride)
    y = group_norm(y, scale, offset, groups) if groups else instance_norm(y, scale, offset)
    return maybe_relu(y + residual, **activation)


def padded_conv3d(weight, x, residual, padding):
    y = F.conv3d(F.pad(first(x), [n for pair in padding[::-1] for n in pair]), weight.permute(4, 3, 0, 1, 2))
    return (last(y) + residual).relu()


def interleave(*phases):
    y = phases[0].repeat(1, 2, 2, 2, 1)
    for phase, (z, row, x) in zip(phases, np.ndindex(2, 2, 2)):
        y[:, z::2, row::2, x::2] = phase
    return y


def batch_norm(x, scale, offset, relu=False, shift=0):
    return maybe_relu(last(F.batch_norm(first(x + shift), None, None, scale, offset, True, eps=1e-3)), relu)


def linear(x, weight, bias=None, residual=0, reluInput=False):
    return F.linear(maybe_relu(x, reluInput), weight.T, bias) + residual


def cells(features, count):
    return torch.arange(len(features)) ** 2 % 1009 % count


def scatter(features, count, reduce):
    index = cells(features, count)[:, None].expand_as(features)
    return features.new_full((count, features.shape[1]), 9).scatter_reduce(
        0, index, features, reduce, include_self=False
    ) * (torch.bincount(index[:, 0], minlength=count) > 0)[:, None]


def trilinear(grid, positions, outside):
    unit = (2 * positions + 1) / torch.tensor(grid.shape[2::-1]) - 1
    mode = {"zero": "zeros", "clamp": "border"}[outside]
    return last(F.grid_sample(first(grid[None]), unit[None, None, None], padding_mode=mode, align_corners=False))[0, 0, 0]


def resample(grid, affine, size, outside):
    z, y, x = torch.meshgrid(*(torch.arange(n, dtype=torch.float64) for n in size[::-1]), indexing="ij")
    voxels = torch.stack([x, y, z, torch.ones_like(x)], -1).reshape(-1, 4)
    positions = (voxels @ torch.tensor(affine, dtype=torch.float64).reshape(4, 4).T)[:, :3]
    return trilinear(grid, positions, outside).reshape(*size[::-1], -1)


def along(x, matrix, axis):
    return (x.movedim(axis, -1) @ torch.tensor(matrix)).movedim(-1, axis)


def filter_axis(x, taps, axis, border):
    mode = {"repeat": "nearest", "mirror": "reflect", "zero": "constant"}[border]
    return along(x, ndimage.correlate1d(np.eye(x.shape[axis]), taps, mode=mode), axis)


def cubic(position, values):
    nodes = int(position) + np.arange(-1, 3)
    return np.polyval(np.polyfit(nodes, values[nodes.clip(0, len(values) - 1)], 3), position)


def interpolate_axis(x, positions, axis, method="linear"):
    n = x.shape[axis]
    read = {"linear": lambda at, unit: np.interp(at, range(n), unit), "cubic": cubic}[method]
    return along(x, np.array([[read(at, unit) for at in positions] for unit in np.eye(n)]), axis)


def adam_step(weight, gradient, mean, root, step, rate, beta1, beta2, epsilon, weightDecay):
    weight = weight.detach().clone()
    weight.grad = gradient.detach()
    optimiser = torch.optim.AdamW([weight], rate, (beta1, beta2), epsilon, weightDecay)
    state = {"step": torch.tensor(step - 1.0), "exp_avg": mean.detach().clone(), "exp_avg_sq": root.detach() ** 2}
    optimiser.state[weight] = state
    optimiser.step()
    return torch.cat([weight, state["exp_avg"], state["exp_avg_sq"]])


def self_attention(qkv, bias, groups=1):
    own = (torch.arange(qkv.shape[0] * qkv.shape[1]) ** 2 % groups).reshape(qkv.shape[0], 1, -1, 1)
    q, k, v = (3 * qkv).permute(2, 0, 3, 1, 4)
    return F.scaled_dot_product_attention(q, k, v, bias.mT - 100 * (own != own.mT)).transpose(1, 2)


OPERATIONS = {
    "conv3d": conv3d,
    "paddedConv3d": padded_conv3d,
    "interleave3d": interleave,
    "upConv3d": lambda x, w, b: last(F.conv_transpose3d(first(x), w.permute(4, 3, 0, 1, 2), b, stride=w.shape[:3])),
    "maxPool3d": lambda x, window=2: last(F.max_pool3d(first(x), window)),
    "avgPool3d": lambda x, window=2: last(F.avg_pool3d(first(x), window)),
    "upsample3d": lambda x, factor=2: last(F.interpolate(first(x), scale_factor=factor)),
    "batchNorm": batch_norm,
    "groupNorm": group_norm,
    "instanceNorm": instance_norm,
    "layerNorm": lambda x, s, o, **activation: maybe_relu(F.layer_norm(x, s.shape, s, o), **activation),
    "gelu": lambda x: F.gelu(6 * x),
    "softmax": lambda x, shift=0: (5 * x + shift).softmax(-1),
    "batchedProduct": lambda a, b, transposeA=False, transposeB=False: (a.mT if transposeA else a) @ (b.mT if transposeB else b),
    "selfAttention": self_attention,
    "unit": unit,
    "activate": lambda x, residual, **activation: maybe_relu(x + residual, **activation),
    "linear": linear,
    "scatterMean": lambda x, count: scatter(x, count, "mean"),
    "scatterMax": lambda x, count: scatter(x, count, "amax"),
    "maxOverCell": lambda x, count: scatter(x, count, "amax")[cells(x, count)],
    "maxOverCellWithTies": lambda x, count: scatter(torch.cat([x, x]), count, "amax")[cells(torch.cat([x, x]), count)],
    "sampleTrilinear": lambda grid, residual=0, *, count, outside: trilinear(grid, 2 + 4 * noise([count, 3], 50), outside) + residual,
    "resampleAffine": resample,
    "filterAxis": filter_axis,
    "interpolateAxis": interpolate_axis,
    "adamStep": adam_step,
}

TILTED = [0.8, 0.3, 0, -1.25, -0.3, 0.9, 0.1, 0.5, 0, -0.2, 1.1, -0.4, 0, 0, 0, 1]
SCALED = [0.8, 0, 0, -1.25, 0, -1.4, 0, 4.5, 0, 0, 0.7, 0.4, 0, 0, 0, 1]
TAPS = [0.1, -0.3, 0.2, 0.5, 0.25, 0.4, -0.15]
CASES = [
    ("conv3d", [[3, 3, 3, 3, 5], [5], [2, 5, 6, 7, 3]], {}),
    ("conv3d", [[3, 3, 3, 1, 8], [8], [1, 8, 4, 8, 1]], {"relu": True}),
    ("conv3d", [[3, 3, 3, 7, 1], [1], [1, 3, 9, 4, 5], [1, 3, 9, 4, 2]], {"relu": True}),
    ("conv3d", [[3, 3, 3, 4, 9], [9], [1, 6, 7, 3, 4]], {"padding": "valid"}),
    ("conv3d", [[3, 3, 3, 2, 3], [3], [3, 1, 1, 5, 2]], {}),
    ("paddedConv3d", [[2, 2, 2, 5, 6], [2, 5, 4, 7, 5], [2, 5, 4, 6, 6]], {"padding": [[1, 0], [0, 1], [0, 0]]}),
    ("paddedConv3d", [[3, 3, 3, 3, 5], [1, 9, 6, 8, 3], [1, 3, 4, 8, 5]], {"padding": [[-3, -1], [1, -1], [-1, 3]]}),
    ("conv3d", [[3, 3, 3, 2, 4], [4], [1, 3, 4, 5, 2]], {"leakyRelu": 0.1}),
    ("conv3d", [[1, 3, 3, 7, 5], [5], [2, 2, 5, 4, 3], [2, 2, 5, 4, 4]], {"leakyRelu": 0.01}),
    ("conv3d", [[1, 1, 1, 5, 8], [8], [1, 6, 7, 7, 2], [1, 6, 7, 7, 3]], {"relu": True}),
    ("conv3d", [[3, 3, 3, 4, 3], [3], [2, 5, 4, 7, 1], [2, 5, 4, 7, 3]], {"stride": 2}),
    ("conv3d", [[1, 3, 3, 4, 6], [6], [1, 3, 6, 5, 4]], {"stride": [1, 2, 2], "relu": True}),
    ("conv3d", [[1, 1, 1, 3, 2], [2], [1, 4, 5, 6, 3]], {"stride": [2, 2, 3]}),
    ("conv3d", [[2, 2, 2, 1, 6], [6], [1, 4, 5, 6, 1]], {"stride": 2, "padding": "valid"}),
    ("conv3d", [[5, 2, 4, 2, 3], [3], [1, 6, 5, 8, 2]], {"stride": [2, 1, 3], "padding": [1, 0, 2]}),
    ("conv3d", [[3, 1, 4, 2, 3], [3], [1, 4, 2, 5, 2]], {}),
    ("unit", [[2, 3, 4, 5, 2], [3, 3, 3, 2, 5], [5], [5]], {"leakyRelu": 0.01}),
    ("unit", [[2, 2, 5, 6, 3], [1, 3, 3, 3, 4], [4], [4], [2, 2, 3, 3, 4]], {"stride": [1, 2, 2], "leakyRelu": 0.01}),
    ("unit", [[1, 3, 2, 3, 2], [1, 1, 1, 2, 6], [6], [6]], {"groups": 3, "relu": True}),
    ("activate", [[3, 7], [3, 7]], {"leakyRelu": 0.2}),
    ("upConv3d", [[2, 3, 2, 3, 5], [1, 2, 2, 3, 5], [3]], {}),
    ("upConv3d", [[1, 2, 2, 2, 2], [3, 1, 2, 4, 2], [4]], {}),
    ("maxPool3d", [[1, 3, 5, 7, 3]], {"window": [1, 2, 3]}),
    ("avgPool3d", [[2, 4, 2, 5, 4]], {}),
    ("avgPool3d", [[1, 3, 4, 6, 3]], {"window": [1, 2, 2]}),
    ("upsample3d", [[1, 2, 3, 2, 3]], {"factor": [1, 2, 3]}),
    ("groupNorm", [[2, 2, 3, 2, 6], [6], [6]], {"groups": 2, "leakyRelu": 0.1}),
    ("instanceNorm", [[2, 2, 3, 4, 5], [5], [5]], {"leakyRelu": 0.01}),
    ("instanceNorm", [[2, 2, 3, 2, 3]], {}),
    ("layerNorm", [[2, 5, 12], [12], [12]], {}),
    ("layerNorm", [[1, 2, 3, 2, 5], [5], [5]], {"leakyRelu": 0.1}),
    ("gelu", [[9, 17]], {}),
    ("softmax", [[2, 7, 11]], {}),
    ("softmax", [[5, 27]], {"shift": -120}),
    ("batchedProduct", [[2, 3, 5, 4], [2, 3, 4, 7]], {}),
    ("batchedProduct", [[3, 9, 6], [3, 7, 6]], {"transposeB": True}),
    ("batchedProduct", [[2, 4, 5], [2, 4, 3]], {"transposeA": True}),
    ("batchedProduct", [[2, 4, 5], [2, 3, 4]], {"transposeA": True, "transposeB": True}),
    ("selfAttention", [[2, 19, 3, 2, 3], [2, 19, 19]], {"groups": 3}),
    ("selfAttention", [[27, 2, 3, 1, 2], [1, 2, 2]], {}),
    ("selfAttention", [[1, 16, 3, 1, 5], [1, 16, 16]], {}),
    ("interleave3d", [[2, 1, 2, 3, 5]] * 8, {}),
    ("upConv3d", [[2, 2, 3, 1, 5], [2, 2, 2, 3, 5], [3]], {}),
    ("upConv3d", [[1, 1, 2, 3, 8], [2, 2, 2, 12, 8], [12]], {}),
    ("maxPool3d", [[2, 4, 2, 6, 4]], {}),
    ("maxPool3d", [[1, 5, 3, 7, 3]], {}),
    ("upsample3d", [[2, 2, 3, 1, 5]], {}),
    ("batchNorm", [[2, 3, 4, 5, 6], [6], [6]], {"relu": True}),
    ("batchNorm", [[3, 7, 5, 4, 1], [1], [1]], {"shift": 30}),
    ("groupNorm", [[2, 3, 2, 5, 7], [7], [7]], {}),
    ("groupNorm", [[1, 3, 3, 3, 8], [8], [8]], {"relu": True}),
    ("linear", [[37, 3], [3, 10]], {}),
    ("linear", [[2, 3, 1, 5, 9], [9, 1], [1]], {}),
    ("linear", [[21, 13], [13, 6], [6], [21, 6]], {"reluInput": True}),
    *[(name, [[60, 5]], {"count": count}) for name in ["scatterMean", "scatterMax", "maxOverCell"] for count in [3, 90]],
    ("scatterMean", [[4200, 1]], {"count": 11}),
    ("maxOverCellWithTies", [[20, 4]], {"count": 2}),
    *[("sampleTrilinear", [shape], {"count": 70, "outside": outside})
      for shape in [[4, 5, 6, 1], [1, 3, 5, 6]] for outside in ["zero", "clamp"]],
    *[("resampleAffine", [[4, 5, 6, 2]], {"affine": TILTED, "size": [7, 4, 5], "outside": outside})
      for outside in ["zero", "clamp"]],
    *[("filterAxis", [[2, 5, 37, 1]], {"taps": TAPS, "axis": axis, "border": border})
      for axis, border in [(0, "mirror"), (1, "repeat"), (1, "zero"), (2, "mirror")]],
    *[("interpolateAxis", [[3, 6, 5]], {"positions": [-1, 0.25, 2, 3.9, 7, 1.5], "axis": axis}) for axis in [1, 2]],
    ("interpolateAxis", [[19, 6, 3]], {"positions": [0.25, 2, 3.9, 4.5, 5], "axis": 1, "method": "cubic"}),
    ("filterAxis", [[37, 9]], {"taps": TAPS, "axis": 1, "border": "mirror"}),
    ("resampleAffine", [[4, 5, 6, 1]], {"affine": SCALED, "size": [7, 4, 5], "outside": "clamp"}),
    ("sampleTrilinear", [[2, 3, 4, 5], [9, 5]], {"count": 9, "outside": "clamp"}),
    ("adamStep", [[7, 3]] * 4, {"step": 3, "rate": 0.1, "beta1": 0.9, "beta2": 0.99, "epsilon": 1e-3, "weightDecay": 0.2}),
]


def encode(tensor):
    return base64.b64encode(tensor.detach().numpy().astype("<f4").tobytes()).decode()


def record(name, shapes, options):
    inputs = [noise(shape, seed).requires_grad_() for seed, shape in enumerate(shapes)]
    value = OPERATIONS[name](*inputs, **options)
    gradients = torch.autograd.grad(value, inputs, noise(value.shape, 99)) if value.requires_grad else []
    expected = {"shape": list(value.shape), "value": encode(value), "gradients": [encode(g) for g in gradients]}
    return json.dumps({"name": name, "shapes": shapes, "options": options, **expected})


target = Path(__file__).parents[2] / "packages/backends/test/fixtures/pytorch.json"
target.write_text("[\n" + ",\n".join(record(*case) for case in CASES) + "\n]\n")
