# Over the first model's recipe: larger patches, which show that a blunt end is a vessel's and not a sac's.
sampling: { patchVoxels: 32, warp: { shiftMm: 4.5 } }
training: { batchSize: 10, duration: 5000, rate: 0.002, normMomentum: 0.99 }
processing: { minVolumeMm3: 4 }
