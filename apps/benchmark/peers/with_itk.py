import numpy as np
import SimpleITK as sitk
from with_nibabel import load_upright, size_at, spacing_of, voxels_of


def giving_image(run):
    return {"run": run, "check": lambda: [sitk.GetArrayFromImage(run())]}


def resample(job):
    voxels, affine = load_upright(job.scan)
    image, size = sitk.GetImageFromArray(voxels), size_at(voxels, affine, job.voxelMm)[::-1]
    step = np.divide(image.GetSize(), size)
    grid = {"size": size, "outputOrigin": (step - 1) / 2, "outputSpacing": step}
    return giving_image(lambda: sitk.Resample(image, **grid, outputPixelType=sitk.sitkFloat32))


def canny(job):
    image = sitk.ReadImage(job.scan)
    return giving_image(lambda: sitk.CannyEdgeDetection(sitk.Cast(image, sitk.sitkFloat32), 20, 50, [2] * 3))


def components(job):
    mask, shapes = sitk.ReadImage(job.scan), sitk.LabelShapeStatisticsImageFilter()
    shapes.ComputePerimeterOff()

    def run():
        ids = sitk.ConnectedComponent(mask, True)
        shapes.Execute(ids)
        return ids

    return giving_image(run)


def structures(job):
    scan, labels = sitk.ReadImage(job.scan), sitk.ReadImage(job.labels)
    labels.CopyInformation(scan)
    statistics = sitk.LabelIntensityStatisticsImageFilter()
    statistics.ComputePerimeterOff()
    statistics.ComputeFeretDiameterOn()

    def run():
        statistics.Execute(labels, scan)
        measures = statistics.GetMean, statistics.GetStandardDeviation, statistics.GetFeretDiameter
        return [np.array([measure(label) for label in statistics.GetLabels()]) for measure in measures]

    return run


def intensities(job):
    scan, labels = sitk.ReadImage(job.scan), sitk.ReadImage(job.labels)
    labels.CopyInformation(scan)
    statistics = sitk.LabelStatisticsImageFilter()

    def run():
        statistics.Execute(scan, labels)
        return [np.array([statistics.GetMedian(label) for label in statistics.GetLabels()])]

    return run


def hausdorff(job):
    from with_scipy import box_round

    (reference, affine), (prediction, _) = load_upright(job.reference), load_upright(job.prediction)

    def run():
        masks = reference == 1, prediction == 1
        box = box_round(masks[0] | masks[1])
        images = [sitk.GetImageFromArray(mask[box].view(np.uint8)) for mask in masks]
        for image in images:
            image.SetSpacing(spacing_of(affine)[::-1])
        distance = sitk.HausdorffDistanceImageFilter()
        distance.Execute(*images)
        return [distance.GetHausdorffDistance()]

    return run


def read(job):
    return giving_image(lambda: sitk.ReadImage(job.scan))


def write(job):
    image, path = sitk.ReadImage(job.scan), f"{job.scratch}.nii.gz"

    def run():
        sitk.WriteImage(image, path, useCompression=True, compressionLevel=1)

    return {"run": run, "check": lambda: run() or voxels_of(path)}
