"""The same U-Net with cuDNN. Each task ends when its result is on the host."""

import torch
from unet import Predictor, channels_last, load_noise, trainer


def set_up(job):
    """Gives the function that puts a tensor on the card. Only the tensor cores want channels last."""
    is_strict = job.precision == "fp32"
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = not is_strict
    torch.backends.cudnn.benchmark = True
    # Trying a fourth algorithm for each layer of a step takes minutes.
    torch.backends.cudnn.benchmark_limit = 3
    return lambda tensor: tensor.cuda().contiguous() if is_strict else channels_last(tensor.cuda())


def tile(job):
    place, dtype = set_up(job), torch.bfloat16 if job.precision == "bf16" else torch.float32
    predictor, x = Predictor(job.weights, job.marginVoxels, dtype, place), place(load_noise(job, "x"))
    return torch.inference_mode()(lambda: [predictor(x).cpu()])


def step(job):
    place = set_up(job)
    learn = trainer(job, {"crossEntropy": 1, "dice": 1}, 0, place)
    x, labels = place(load_noise(job, "x")), place((load_noise(job, "y") > 0.8).float())
    nowhere = torch.tensor(False).cuda()
    run = torch.autocast("cuda", torch.bfloat16, enabled=job.precision == "bf16")(lambda: learn(x, labels, nowhere))
    return {"run": run, "check": lambda: [[run() for _ in range(3)]]}
