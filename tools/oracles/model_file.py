"""Writes the PyTorch and safetensors files that model-file's tests read, and opens its version-1 model.

Run from the repository root. Needs torch, numpy and safetensors.
"""

import argparse
import json

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save_file

FOLDER = "packages/model-file/test/fixtures"

signed = torch.tensor([[-3, 0], [1, 100]])
typed = {str(t)[6:]: signed.to(t) for t in (torch.int8, torch.int16, torch.int32, torch.int64)}
fractions = torch.tensor([[-1.5, 0], [2**-20, 384]])
typed |= {str(t)[6:]: fractions.to(t) for t in (torch.float16, torch.bfloat16, torch.float32, torch.float64)}
typed |= {"uint8": signed.abs().to(torch.uint8), "bool": signed > 0}
save_file(typed, f"{FOLDER}/dtypes.safetensors", {"made": "in Python"})

base = torch.arange(24.0).reshape(2, 3, 4)
views = {
    "whole": base,
    "permuted": base.permute(2, 0, 1),
    "offset": base[1, 1:, ::2],
    "expanded": base[0, :, :1].expand(3, 2),
    "scalar": base[1, 2, 3],
    "empty": base[:, :0],
    "parameter": torch.nn.Parameter(torch.tensor([0.5, -2])),
}
checkpoint = {
    "views": views,
    "typed": typed,
    "numpy": [np.float64(0.1), np.float32(-2.5), np.int64(-7), np.uint8(200)],
    "plain": {"text": "größe", 3: (None, True, -70000, 2**40, 1e-3)},
    "settings": argparse.Namespace(rate=1),
}
torch.save(checkpoint, f"{FOLDER}/protocol-2.pt")
torch.save(checkpoint, f"{FOLDER}/protocol-4.pt", pickle_protocol=4)
torch.serialization.location_tag = lambda storage: "cuda:0"
torch.save(checkpoint, f"{FOLDER}/cuda.pt")

with open(f"{FOLDER}/expected.json", "w") as file:
    tensors = {"views": views, "typed": typed}
    describe = lambda t: {"shape": list(t.shape), "data": t.double().flatten().tolist()}
    json.dump({group: {name: describe(t) for name, t in tensors[group].items()} for group in tensors}, file)

with safe_open(f"{FOLDER}/version-1.safetensors", "pt") as model:
    assert model.metadata()["tomokit_format"] == "1"
    assert model.get_tensor("filter").tolist() == [[1, -2, 0.5], [0, 0.25, 8]]
print("NumPy", np.__version__)
