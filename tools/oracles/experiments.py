"""Writes packages/experiments/test/fixtures/scipy.json: random paired results, and what SciPy makes of them.

Run from the repository's root.
"""

import json
import warnings

import numpy as np
from scipy import stats

warnings.simplefilter("ignore")
rng = np.random.default_rng(5)


def differences():
    for n in (1, 2, 6, 13, 14, 30, 50, 51, 120):
        yield rng.normal(0.4, 1, n).round(6)
        yield rng.integers(1, 4, n) * rng.choice([-1, 1, 1], n)  # Ties.
        yield np.append(rng.normal(0.4, 1, n - 1).round(6), 0)
        yield rng.integers(-2, 4, n)  # Ties and zeros.
    yield from (np.arange(1, 51), np.arange(1, 201), np.array([1, -1, 2, -2]))


wilcoxon = [
    {"differences": d.tolist(), "statistic": result.statistic, "pValue": result.pvalue}
    for d in differences()
    if d.any()
    for result in [stats.wilcoxon(d)]
]


def bootstrap(data, statistic, resamples, seed):
    options = dict(paired=True, vectorized=False, method="percentile", rng=np.random.default_rng(seed))
    return list(stats.bootstrap(data, statistic, n_resamples=resamples, **options).confidence_interval)


# 45 scans of 30 patients, by two methods.
patient = np.append(np.arange(30), rng.integers(0, 30, 15))
a = rng.normal(0.8, 0.08, 45).round(4)
b = (a + rng.normal(0.02, 0.04, 45)).round(4)
mean_a, mean_b = (np.bincount(patient, values) / np.bincount(patient) for values in (a, b))
lesions = rng.integers(1, 4, 45)
found = rng.binomial(lesions, 0.7)
totals = [np.bincount(patient, values) for values in (found, lesions)]

drawn = []


def record(indices):
    drawn.append("".join(np.base_repr(i, 36) for i in indices))
    return 0.0


bootstrap((np.arange(30),), record, 200, 1)
difference = lambda x, y: np.mean(y - x)
ratio = lambda x, y: x.sum() / y.sum()

fixture = {
    "wilcoxon": wilcoxon,
    "scans": {k: v.tolist() for k, v in dict(patient=patient, a=a, b=b, found=found, lesions=lesions).items()},
    "draws": "".join(drawn[:200]),
    "pValue": stats.wilcoxon(mean_b, mean_a).pvalue,
    "sameDraws": [bootstrap((mean_a, mean_b), difference, 200, 1), bootstrap(totals, ratio, 200, 1)],
    "manyDraws": [bootstrap((mean_a, mean_b), difference, 50000, 2), bootstrap(totals, ratio, 50000, 2)],
    "spreadOfA": {"mean": a.mean(), "deviation": a.std(ddof=1), "quartiles": np.percentile(a, [25, 50, 75]).tolist()},
}
with open("packages/experiments/test/fixtures/scipy.json", "w") as file:
    json.dump(fixture, file, separators=(",", ":"), allow_nan=False)
