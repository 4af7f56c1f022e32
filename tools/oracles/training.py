"""Writes PyTorch's losses, gradients and AdamW steps for training's tests.

Run from the repository root. Needs torch and safetensors.
"""

import torch
import torch.nn.functional as F
from safetensors.torch import save_file

torch.manual_seed(0)
torch.set_default_dtype(torch.float64)
out = {}


def draw(*shape):
    return torch.randn(shape).float().double()


def focal(x, t):
    p = x.sigmoid()
    hit = p * t + (1 - p) * (1 - t)
    entropy = F.binary_cross_entropy_with_logits(x, t, reduction="none")
    return ((0.8 * t + 0.2 * (1 - t)) * (1 - hit) ** 2 * entropy).mean()


def dice(x, t):
    p = x.sigmoid()
    return 1 - (2 * (p * t).sum() + 1) / (p.sum() + t.sum() + 1)


def kappa(x, t):
    """From observed and chance agreement, with one voxel of smoothing."""
    p, smoothing = x.sigmoid(), 1 / x.numel()
    observed = (p * t + (1 - p) * (1 - t)).mean()
    chance = p.mean() * t.mean() + (1 - p.mean()) * (1 - t.mean())
    return 1 - (observed - chance + smoothing) / (1 - chance + smoothing)


def dice_cross_entropy(x, labels):
    p, y = x.softmax(1), F.one_hot(labels, x.shape[1])
    return F.cross_entropy(x, labels) + (1 - 2 * (p * y).sum(0) / (p + y).sum(0).clamp(min=1e-5)).mean()


def record(name, loss, x, target):
    x = x.clone().requires_grad_()
    value = loss(x, target)
    (3 * value).backward()
    out[f"{name}.value"], out[f"{name}.gradient"] = value.detach(), x.grad


shape = (2, 2, 3, 5, 1)
binary = {
    "random": (3 * draw(*shape), (draw(*shape) > 0.8).double()),
    "soft": (3 * draw(*shape), draw(*shape).sigmoid()),
    "empty": (draw(*shape) - 4, torch.zeros(shape)),
    "extreme": (torch.tensor([0.0, 0, 100, 100, -100, -100]), torch.tensor([0.0, 1, 0, 1, 0, 1])),
}
losses = {
    "binaryCrossEntropy": F.binary_cross_entropy_with_logits,
    "focalLoss": focal,
    "diceLoss": dice,
    "softKappaLoss": kappa,
}
for case, (x, t) in binary.items():
    out[f"{case}.logits"], out[f"{case}.targets"] = x, t
    for name, loss in losses.items():
        record(f"{case}.{name}", loss, x, t)

classes = {
    "classes": (3 * draw(37, 5), torch.randint(4, (37,))),
    "extremeClasses": (torch.tensor([[0.0, 0, -100], [100, -100, -100], [-100, 100, -100]]), torch.tensor([1, 0, 0])),
}
for case, (x, labels) in classes.items():
    out[f"{case}.logits"], out[f"{case}.targets"] = x, labels
    record(f"{case}.diceCrossEntropy", dice_cross_entropy, x, labels)

out["adam.start"], out["adam.gradients"] = draw(7), draw(4, 7)
weight = out["adam.start"].clone().requires_grad_()
optimiser = torch.optim.AdamW([weight], lr=0.1)
for gradient in out["adam.gradients"]:
    weight.grad = gradient
    optimiser.step()
state = optimiser.state[weight]
out |= {"adam.weight": weight.detach(), "adam.mean": state["exp_avg"], "adam.square": state["exp_avg_sq"]}


def marginal(x, labels):
    """Label 9 is ignored, and classes 2 and 4 are merged with the background."""
    kept = labels != 9
    merged = torch.stack([x[:, [0, 2, 4]].logsumexp(1), x[:, 1], x[:, 3]], 1)
    return dice_cross_entropy(merged[kept], (labels[kept] + 1) // 2)


for case, scale in {"partial": 3, "extremePartial": 60}.items():
    x, labels = scale * draw(41, 5), torch.tensor([0, 1, 3, 9])[torch.randint(4, (41,))]
    out[f"{case}.logits"], out[f"{case}.targets"] = x, labels
    record(f"{case}.diceCrossEntropy", marginal, x, labels)

save_file({name: t.float() for name, t in out.items()}, "packages/training/test/fixtures/pytorch.safetensors")
