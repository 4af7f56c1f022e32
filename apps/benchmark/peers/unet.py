"""The aneurysm U-Net in PyTorch, channels last."""

import json
import math

import torch
import torch.nn.functional as F
from safetensors import safe_open
from safetensors.torch import load_file

EPSILON = 1e-3


def channels_last(tensor):
    return tensor.contiguous(memory_format=torch.channels_last_3d) if tensor.dim() == 5 else tensor


def load_weights(path, place):
    tensors = load_file(path)
    tensors["head.filter"] = tensors["head.filter"][None, None, None]
    return {name: place(t.permute(4, 3, 0, 1, 2) if t.dim() == 5 else t) for name, t in tensors.items()}


def load_noise(job, name):
    return channels_last(load_file(job.noise)[name].movedim(4, 1))


def parts(weights, unit, *keys):
    return [weights[f"{unit}.{key}"] for key in keys]


def logits_of(x, weights, unit):
    def descend(x, level):
        skip = unit(f"down{level}.b", unit(f"down{level}.a", x))
        if f"up{level}.filter" not in weights:
            return skip
        coarse = descend(F.max_pool3d(skip, 2), level + 1)
        enlarged = F.conv_transpose3d(coarse, *parts(weights, f"up{level}", "filter", "bias"), stride=2)
        return unit(f"up{level}.b", unit(f"up{level}.a", torch.cat([enlarged, skip], 1)))

    return F.conv3d(descend(x, 0), *parts(weights, "head", "filter", "bias"))


class Predictor(torch.nn.Module):
    """With batch norm folded into the convolutions."""

    def __init__(self, path, margin=0, dtype=torch.float32, place=channels_last):
        super().__init__()
        weights = load_weights(path, place)
        for unit in [name.removesuffix(".scale") for name in weights if name.endswith(".scale")]:
            bias, scale, offset, mean, variance = parts(weights, unit, "bias", "scale", "offset", "mean", "variance")
            gain = scale * (variance + EPSILON).rsqrt()
            weights[f"{unit}.filter"] *= gain[:, None, None, None, None]
            weights[f"{unit}.bias"] = (bias - mean) * gain + offset
        self.weights = {name: tensor.to(dtype) for name, tensor in weights.items()}
        self.kept, self.dtype = slice(margin, -margin or None), dtype

    def unit(self, name, x):
        return F.conv3d(x, *parts(self.weights, name, "filter", "bias"), padding=1).relu_()

    def forward(self, x):
        return logits_of(x.to(self.dtype), self.weights, self.unit)[..., self.kept, self.kept, self.kept].float()


def tile(job):
    predictor = Predictor(job.weights, job.marginVoxels, torch.bfloat16 if hasattr(job, "bf16") else torch.float32)
    x = load_noise(job, "x")
    return torch.inference_mode()(lambda: [predictor(x)])


def export(job):
    """Writes the file that onnxruntime runs."""
    predictor, x = Predictor(job.weights, job.marginVoxels), load_noise(job, "x")
    names = {"input_names": ["input"], "output_names": ["logits"]}
    return lambda: torch.onnx.export(predictor, (x,), f"{job.scratch}.onnx", dynamo=False, **names)


def sliding_window(job):
    from monai.inferers import sliding_window_inference
    from with_nibabel import load_upright, spacing_of

    predictor = Predictor(job.model)
    settings = json.loads(safe_open(job.model, "pt").metadata()["preprocessing"])
    side, margin = settings["tileVoxels"], settings["marginVoxels"]
    stride = side - 2 * margin
    options = {"overlap": 2 * margin / side, "roi_weight_map": F.pad(torch.ones([stride] * 3), [margin] * 6)}

    @torch.inference_mode()
    def predict(voxels):
        padded = F.pad((voxels - voxels.min()) / (voxels.max() - voxels.min()), [margin] * 6)
        logits = sliding_window_inference(padded, [side] * 3, 1, lambda x: predictor(channels_last(x)), **options)
        return F.pad(logits, [-margin] * 6).sigmoid().flatten()

    def tensor_of(voxels):
        return torch.from_numpy(voxels).float()[None, None]

    def on_sample():
        probabilities = predict(sample)
        return [probabilities - probabilities[0]]

    sample = tensor_of(load_upright(job.sample)[0])
    head, affine = load_upright(job.scan)
    size = [stride * math.ceil(mm / settings["voxelMm"] / stride) for mm in head.shape * spacing_of(affine)]
    if not hasattr(job, "wholeWindow"):
        return {"run": on_sample, "scale": math.prod(size) / sample.numel()}
    whole = F.interpolate(tensor_of(head), size, mode="trilinear")
    return {"run": lambda: predict(whole), "check": on_sample}


def trainer(job, losses, weight_decay, place=channels_last):
    weights = load_weights(job.weights, place)
    # As in tomokit, a bias that batch norm would remove is not computed.
    fixed = (".mean", ".variance", ".a.bias", ".b.bias")
    trainable = [t.requires_grad_() for name, t in weights.items() if not name.endswith(fixed)]
    optimiser = torch.optim.AdamW(trainable, job.recipe.training.rate, weight_decay=weight_decay, fused=True)

    def unit(name, x):
        y = F.conv3d(x, weights[f"{name}.filter"], padding=1)
        statistics = parts(weights, name, "mean", "variance", "scale", "offset")
        return F.batch_norm(y, *statistics, True, 0.01, EPSILON).relu_()

    def learn(x, labels, unjudged):
        optimiser.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=hasattr(job, "bf16")):
            logits = logits_of(place(x), weights, unit).float().masked_fill(unjudged, -50)
        loss = losses["crossEntropy"] * F.binary_cross_entropy_with_logits(logits, labels)
        if losses.get("dice"):
            p = logits.sigmoid()
            loss = loss + losses["dice"] * (1 - (2 * (p * labels).sum() + 1) / (p.sum() + labels.sum() + 1))
        if losses.get("miss"):
            missed = (F.softplus(-logits) * labels).flatten(1).sum(1)
            loss = loss + losses["miss"] * (missed / (labels.flatten(1).sum(1) + 15)).mean()
        loss.backward()
        optimiser.step()
        return loss.item()

    return learn


def step(job):
    from sampling import batches

    learn = trainer(job, vars(job.recipe.training.losses), job.recipe.training.weightDecay)
    stream = batches(job.scan, job.recipe)

    def check():
        learn = trainer(job, {"crossEntropy": 1, "dice": 1}, 0)
        x, labels = load_noise(job, "x"), (load_noise(job, "y") > 0.8).float()
        return [[learn(x, labels, torch.tensor(False)) for _ in range(3)]]

    return {"run": lambda: learn(*next(stream)), "check": check}
