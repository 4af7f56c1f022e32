import numpy as np
from scipy import ndimage
from scipy.spatial import cKDTree
from with_nibabel import load_upright, middle_of, size_at, spacing_of


def skull_strip(job):
    scan, _ = load_upright(job.scan)
    ball = ((np.indices((5, 5, 5)) - 2) ** 2).sum(0) <= 4

    def run():
        gradient = ndimage.gaussian_gradient_magnitude(scan, 3, output=np.float32)
        marks = gradient >= np.percentile(gradient, 80)
        filled = np.maximum.accumulate(marks, 2) & np.maximum.accumulate(marks[..., ::-1], 2)[..., ::-1]
        mask = ndimage.binary_erosion(filled, ball, iterations=20, border_value=1)
        return mask, scan * mask

    return {"run": run, "check": lambda: run()[:1]}


def centres(job):
    scan, affine = load_upright(job.scan)
    values, rng = scan.ravel(), np.random.default_rng(1)
    reach = np.ceil(20 / spacing_of(affine)).astype(int) + 1
    offsets = np.moveaxis(np.indices(2 * reach + 1), 0, -1) - reach
    beyond = ((offsets[..., ::-1] @ affine[:3, :3].T) ** 2).sum(-1) > 20**2

    def spread(candidates):
        """Takes candidates in their order, and bars a ball round each."""
        free, chosen = np.ones(scan.shape, bool), []
        for start in range(0, len(candidates), 20_000):
            left = candidates[start : start + 20_000]
            while len(chosen) < 100 and len(left := left[free.ravel()[left]]):
                at = np.array(np.unravel_index(left[0], scan.shape))
                low, high = np.maximum(at - reach, 0), np.minimum(at + reach + 1, scan.shape)
                free[tuple(map(slice, low, high))] &= beyond[tuple(map(slice, low - at + reach, high - at + reach))]
                chosen.append(affine[:3] @ [*at[::-1], 1])
        return chosen

    def run():
        bright, low, high = np.percentile(values[values > 0], [95, 20, 80])
        vessels = np.flatnonzero(values > bright)
        # Shuffling millions of voxels would take longer than all the rest.
        spread(rng.choice(np.flatnonzero((values > low) & (values <= high)), 200_000))
        return [spread(vessels[np.argsort(-values[vessels], kind="stable")])]

    return run


def patch(job):
    scan, affine = load_upright(job.scan)
    inverse, centre, warp = np.linalg.inv(affine), middle_of(scan, affine), job.warp
    offsets = (np.indices((48, 48, 48)).reshape(3, -1)[::-1].T - 23.5) * 0.4
    nodes = np.reshape(warp.displacementsMm, (27, 3)).T.reshape(3, 3, 3, 3)

    def run():
        turned = (offsets - warp.shiftMm) @ np.reshape(warp.rotation, (3, 3))
        lattice = (1 + turned / 9.6).T[::-1]
        moved = np.stack([ndimage.map_coordinates(axis, lattice, mode="nearest") for axis in nodes], 1)
        indices = (centre + turned - moved) @ inverse[:3, :3].T + inverse[:3, 3]
        return [ndimage.map_coordinates(scan, indices.T[::-1], np.float32, order=1, mode="grid-constant")]

    return run


def components(job):
    mask = load_upright(job.scan)[0].astype(bool)

    def run():
        ids, _ = ndimage.label(mask, np.ones((3, 3, 3)))
        voxels = np.flatnonzero(mask)
        owners = ids.ravel()[voxels]
        sizes = np.bincount(owners)[1:]
        return ids, [np.bincount(owners, axis)[1:] / sizes for axis in np.unravel_index(voxels, mask.shape)]

    return {"run": run, "check": lambda: run()[:1]}


def spline(job):
    voxels, affine = load_upright(job.scan)
    factors = np.divide(size_at(voxels, affine, job.voxelMm), voxels.shape)

    def run():
        values = ndimage.zoom(voxels, factors, np.float32, order=3, mode="nearest", grid_mode=True)
        return [values.clip(voxels.min(), voxels.max())]

    return run


def box_round(mask):
    spans = (np.flatnonzero(mask.any(others)) for others in [(1, 2), (0, 2), (0, 1)])
    return tuple(slice(span[0], span[-1] + 1) for span in spans)


def hausdorff(job):
    (reference, affine), (prediction, _) = load_upright(job.reference), load_upright(job.prediction)

    def farthest(source, target):
        border = np.argwhere(target & ~ndimage.binary_erosion(target)) * spacing_of(affine)
        outside = np.argwhere(source & ~target) * spacing_of(affine)
        return cKDTree(border, balanced_tree=False).query(outside, workers=job.threads)[0].max(initial=0)

    def run():
        a, b = reference == 1, prediction == 1
        box = box_round(a | b)
        return [max(farthest(a[box], b[box]), farthest(b[box], a[box]))]

    return run


def label_pair(job):
    return [load_upright(path)[0].ravel() for path in (job.reference, job.prediction)]


def kappa(job):
    reference, prediction = label_pair(job)

    def run():
        shares = np.bincount(5 * reference + prediction, minlength=25).reshape(5, 5) / reference.size
        chance = shares.sum(0) @ shares.sum(1)
        return [(shares.trace() - chance) / (1 - chance)]

    return run


def sklearn_kappa(job):
    from sklearn.metrics import cohen_kappa_score

    pair = label_pair(job)
    return lambda: [cohen_kappa_score(*pair)]
