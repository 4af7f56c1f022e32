"""The process of a contender in Python. src/job.ts has the protocol.

A task is a function from the job to its `run`, or to a dictionary of `run` and, as in src/tasks/task.ts, `check`
and `scale`; or `seconds`, if it has timed itself. A result is a list of arrays, with x fastest.
"""

import json
import sys
import time
from importlib import import_module
from types import SimpleNamespace

LIBRARIES = ["torch", "monai", "scipy", "numpy", "SimpleITK", "nibabel", "sklearn"]

job = json.loads(sys.argv[1], object_hook=lambda fields: SimpleNamespace(**fields))
task = None
for line in sys.stdin:
    if task is None:
        module, name = job.task.split(".")
        task = getattr(import_module(module), name)(job)
        task = task if isinstance(task, dict) else {"run": task}
    checking = line.strip() == "check"
    work, calls = (task.get("check", task["run"]), 1) if checking else (task["run"], job.calls)
    start = time.perf_counter()
    for _ in range(calls):
        result = work()
    seconds = task.get("seconds") or task.get("scale", 1) * (time.perf_counter() - start) / calls
    if checking:
        import numpy as np
        from safetensors.numpy import save_file

        save_file({str(i): np.asarray(part, np.float32).ravel() for i, part in enumerate(result)}, job.scratch)
    result = None
    version = ", ".join(f"{name} {sys.modules[name].__version__}" for name in LIBRARIES if name in sys.modules)
    print(json.dumps({"seconds": seconds, "version": version, "extrapolated": "scale" in task}), flush=True)
