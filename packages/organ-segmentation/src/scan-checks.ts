import { type Finding, TomokitError, type Volume, percentiles } from '@tomokit/volume';

export function assertFinite({ data }: Volume): void {
  if (!(data instanceof Float32Array || data instanceof Float64Array)) return;
  for (let i = 0; i < data.length; i++) {
    if (Number.isFinite(data[i])) continue;
    throw new TomokitError(
      'bad-input',
      `a voxel of the scan holds ${data[i]}: fill such voxels with −1000 (air)`,
    );
  }
}

/** Whether the intensities can be those of a CT in Hounsfield units. */
export function checkHounsfield({ data }: Volume): Finding[] {
  const [lowest, low, high, highest] = percentiles(data, [0, 5, 85, 100]);
  const range = [lowest, highest].map((value) => Number(value.toPrecision(4))).join(' to ');
  // Fat and air are below 0, and a body is not 15% dense bone. Unshifted scanner values put tissue near 1024.
  if (lowest > -30 || highest < 0 || high > 700) {
    const message = `the scan's values (${range}) do not look like Hounsfield units: apply the CT's rescale slope and intercept, and do not normalise it`;
    return [{ severity: 'warning', code: 'not-hounsfield', message }];
  }
  if (lowest > -500 && low === lowest) {
    const message = `the scan seems windowed to ${range} HU: a model trained on the full range will do worse on it`;
    return [{ severity: 'warning', code: 'windowed', message }];
  }
  return [];
}
