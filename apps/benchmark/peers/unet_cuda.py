"""The same U-Net with cuDNN. Each task takes the faster memory layout, and ends when its result is on the host."""

import timeit

import torch
from unet import Predictor, channels_last, load_noise, trainer


def in_faster_layout(job, prepare):
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = job.precision != "fp32"
    places = [lambda t: channels_last(t.cuda()), lambda t: t.cuda().contiguous()]
    place = min(places, key=lambda place: min(timeit.repeat(prepare(place), number=1, repeat=4)))
    return prepare(place)


def tile(job):
    def prepare(place):
        dtype = torch.bfloat16 if job.precision == "bf16" else torch.float32
        predictor, x = Predictor(job.weights, job.marginVoxels, dtype, place), place(load_noise(job, "x"))
        return torch.inference_mode()(lambda: [predictor(x).cpu()])

    return in_faster_layout(job, prepare)


def step(job):
    def prepare(place):
        learn = trainer(job, {"crossEntropy": 1, "dice": 1}, 0, place)
        x, labels = place(load_noise(job, "x")), place((load_noise(job, "y") > 0.8).float())
        nowhere = torch.tensor(False).cuda()
        autocast = torch.autocast("cuda", torch.bfloat16, enabled=job.precision == "bf16")
        return autocast(lambda: learn(x, labels, nowhere))

    run = in_faster_layout(job, prepare)
    return {"run": run, "check": lambda: [[run() for _ in range(3)]]}
