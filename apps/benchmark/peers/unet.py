"""The U-Net workloads in PyTorch fp32. It speaks the protocol that src/contender.ts describes."""

import json
import resource
import sys
import time

import torch
import torch.nn.functional as F
from safetensors.torch import load_file

job = json.loads(sys.argv[1])
torch.set_num_threads(job["threads"])
tensors = load_file(job["tensorsFile"])
EPSILON = 1e-3


def channels_last(tensor):
    return tensor.contiguous(memory_format=torch.channels_last_3d)


x, target = (channels_last(tensors.pop(name).movedim(4, 1)) for name in ("input", "target"))
tensors["head.filter"] = tensors["head.filter"][None, None, None]
weights = {name: channels_last(t.permute(4, 3, 0, 1, 2)) if t.dim() == 5 else t for name, t in tensors.items()}
units = [name.removesuffix(".scale") for name in weights if name.endswith(".scale")]


def parts(unit, *keys):
    return [weights[f"{unit}.{key}"] for key in keys]


def network(x, unit, level=0):
    skip = unit(f"down{level}.b", unit(f"down{level}.a", x))
    if level == job["network"]["levels"] - 1:
        return skip
    coarse = network(F.max_pool3d(skip, 2), unit, level + 1)
    enlarged = F.conv_transpose3d(coarse, *parts(f"up{level}", "filter", "bias"), stride=2)
    return unit(f"up{level}.b", unit(f"up{level}.a", torch.cat([enlarged, skip], 1)))


def logits(unit):
    return F.conv3d(network(x, unit), *parts("head", "filter", "bias"))


def inference():
    folded = {}
    for unit in units:
        kernel, bias, scale, offset, mean, variance = parts(unit, "filter", "bias", "scale", "offset", "mean", "variance")
        gain = scale * (variance + EPSILON).rsqrt()
        folded[unit] = channels_last(kernel * gain[:, None, None, None, None]), (bias - mean) * gain + offset
    kept = slice(job["marginVoxels"], job["sideVoxels"] - job["marginVoxels"])

    @torch.inference_mode()
    def run():
        return logits(lambda unit, x: F.conv3d(x, *folded[unit], padding=1).relu_())[..., kept, kept, kept]

    return run


def training():
    # As in tomokit, a bias that batch norm would remove is not computed.
    fixed = (".mean", ".variance", ".a.bias", ".b.bias")
    trainable = [t.requires_grad_() for name, t in weights.items() if not name.endswith(fixed)]
    optimiser = torch.optim.Adam(trainable, job["rate"], fused=True)

    def unit(name, x):
        y = F.conv3d(x, weights[f"{name}.filter"], padding=1)
        return F.batch_norm(y, *parts(name, "mean", "variance", "scale", "offset"), True, 0.01, EPSILON).relu_()

    def run():
        optimiser.zero_grad()
        loss = F.binary_cross_entropy_with_logits(logits(unit), target)
        loss.backward()
        optimiser.step()
        return loss.detach()

    return run


run = {"inference": inference, "training": training}[job["kind"]]()
for _ in sys.stdin:
    start = time.perf_counter()
    result = run().contiguous()
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    answer = {"runtime": f"PyTorch {torch.__version__}", "seconds": seconds, "peakMiB": peak}
    print(json.dumps(answer | {"result": result.flatten().tolist()}), flush=True)
