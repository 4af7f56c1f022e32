"""MONAI's SwinUNETR-V2, with the weights of a tomokit model file."""

import torch
from monai.networks.nets import SwinUNETR
from safetensors.torch import load_file
from sconet import dice_cross_entropy
from unet import load_noise


def load_network(job):
    network, weights = SwinUNETR(1, job.classes, feature_size=job.width, use_v2=True), load_file(job.model)
    for name, parameter in network.named_parameters():
        weight = weights[name]
        if parameter.dim() > 1 and not name.endswith("table"):
            weight = weight.reshape(-1, parameter.shape[1], parameter.shape[0]).permute(2, 1, 0)
        parameter.data = weight.reshape(parameter.shape).contiguous()
    return network.to(memory_format=torch.channels_last_3d)


def patch(job):
    network, x = load_network(job).eval(), load_noise(job, "x")
    return torch.inference_mode()(lambda: [network(x).movedim(1, 4)])


def step(job):
    x = load_noise(job, "x")
    labels = (x > 0).long().flatten()

    def trainer():
        network = load_network(job)
        optimiser = torch.optim.Adam(network.parameters(), job.rate, fused=True)

        def learn():
            optimiser.zero_grad()
            loss = dice_cross_entropy(network(x).movedim(1, 4).flatten(0, 3), labels)
            loss.backward()
            optimiser.step()
            return loss.item()

        return learn

    def check():
        learn = trainer()
        return [[learn() for _ in range(3)]]

    return {"run": trainer(), "check": check}
