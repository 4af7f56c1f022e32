"""nnU-Net's PlainConvUNet in PyTorch, from a model folder. One pass is timed, and scaled to those that a scan takes."""

import json
import math
import time
from pathlib import Path

import nibabel
import torch
import torch.nn.functional as F
from safetensors.torch import load_file


def network(weights, x):
    def stack(name, x, stride=1):
        for i in range(2):
            unit = f"{name}.convs.{i}"
            x = F.conv3d(x, weights[f"{unit}.conv.weight"], weights[f"{unit}.conv.bias"], 1 if i else stride, 1)
            x = F.leaky_relu_(F.instance_norm(x, weight=weights[f"{unit}.norm.weight"], bias=weights[f"{unit}.norm.bias"]))
        return x

    skips = []
    while f"encoder.stages.{len(skips)}.0.convs.0.conv.weight" in weights:
        x = stack(f"encoder.stages.{len(skips)}.0", x, 2 if skips else 1)
        skips.append(x)
    skips.pop()
    for i in range(len(skips)):
        x = F.conv_transpose3d(x, weights[f"decoder.transpconvs.{i}.weight"], weights[f"decoder.transpconvs.{i}.bias"], 2)
        x = stack(f"decoder.stages.{i}", torch.cat([x, skips.pop()], 1))
    return F.conv3d(x, weights[f"decoder.seg_layers.{i}.weight"], weights[f"decoder.seg_layers.{i}.bias"])


def tiles(job):
    checkpoints = sorted(Path(job.weights).glob("*/*/fold_*/checkpoint_final.pth"))
    checkpoint = torch.load(checkpoints[0], weights_only=False)
    plan = json.loads((checkpoints[0].parent.parent / "plans.json").read_text())["configurations"]["3d_fullres"]
    scan = nibabel.as_closest_canonical(nibabel.load(job.scan))
    passes = len(checkpoints) * 2 ** len(checkpoint["inference_allowed_mirroring_axes"] or ())
    for length, mm, target, side in zip(scan.shape[::-1], scan.header.get_zooms()[::-1], plan["spacing"], plan["patch_size"]):
        passes *= math.ceil(max(0, round(length * mm / target) - side) / (side * job.tileStep)) + 1

    @torch.inference_mode()
    def run(weights, layout, x):
        return [network(weights, x.contiguous(memory_format=layout)).movedim(1, 4)]

    def prepared(layout):
        weights = {name: t.contiguous(memory_format=layout) if t.dim() == 5 else t for name, t in checkpoint["network_weights"].items()}
        return lambda x: run(weights, layout, x)

    def seconds(predict):
        predict(small)
        start = time.perf_counter()
        predict(small)
        return time.perf_counter() - start

    small, tile = load_file(job.noise)["x"].movedim(4, 1), torch.randn(1, 1, *plan["patch_size"])
    predict = min(map(prepared, [torch.contiguous_format, torch.channels_last_3d]), key=seconds)
    # The first pass of a size also takes its memory from the system.
    predict(tile)
    return {"run": lambda: predict(tile), "check": lambda: predict(small), "scale": passes}
