import { checkChoice, checkNumbers } from '@tomokit/ops3d/internal';
import {
  type Finding,
  type LabelMap,
  type TaskOptions,
  TomokitError,
  type Volume,
  affineDeterminant,
  labelMapOn,
  reorientLike,
  reportProgress,
  toClosestRas,
  volumeOn,
} from '@tomokit/volume';
import { checkOptions, checkVolume, copyOf, formatQuantity } from '@tomokit/volume/internal';
import { findSkull } from './find-skull.js';
import { paperSpans, surveySpans } from './head-spans.js';
import { paintSpans } from './spans.js';
import { surveyScan } from './survey.js';

/** The names that `preset` takes. */
export const skullStripPresets = ['default', 'paper'] as const;
/** One of `skullStripPresets`. */
export type SkullStripPreset = (typeof skullStripPresets)[number];

/** The options of `stripSkull`. */
export interface SkullStripOptions extends TaskOptions {
  /** `default` works in millimetres; `paper` has the settings of Assis et al., in voxels. */
  readonly preset?: SkullStripPreset;
  /** The sigma of the Gaussian gradient filter, 0.5 to 10. Default 1.4. Not for `paper`. */
  readonly sigmaMm?: number;
  /** How much is eroded from the head's outline, 0 to 50. Default 14. Not for `paper`. */
  readonly depthMm?: number;
  /** Gradients from this percentile up are marked. Default 80. Only for `paper`. */
  readonly percentile?: number;
  /** How often the head's outline is eroded, 0 to 100. Default 20. Only for `paper`. */
  readonly erosions?: number;
  /** Strips the scan even if no skull is found. Default false. */
  readonly assumeSkull?: boolean;
}

/** What `findBrainMask` gives, on the scan's grid. */
export interface BrainMask {
  /** 1 where the scan is kept. */
  readonly mask: LabelMap<Uint8Array>;
  /** False if the scan was left whole. */
  readonly cut: boolean;
  /** The mask's volume. */
  readonly keptMl: number;
  readonly findings: Finding[];
}

/** What `stripSkull` gives. */
export interface SkullStripResult extends BrainMask {
  /** The scan's own values, and 0 outside the mask. The scan itself if nothing was cut. */
  readonly stripped: Volume;
}

function checkSettings(options: SkullStripOptions): void {
  checkOptions(options, '{ preset }');
  const { preset = 'default', sigmaMm, depthMm, percentile, erosions } = options;
  const refuse = (message: string): never => {
    throw new TomokitError('bad-argument', message);
  };
  checkChoice('preset', preset, skullStripPresets);
  if (preset === 'paper' && (sigmaMm ?? depthMm) !== undefined)
    refuse('the paper preset works in voxels: use the default preset to set a depth or a deviation');
  if (preset !== 'paper' && (percentile ?? erosions) !== undefined)
    refuse('only the paper preset has a percentile and erosions');
  if (percentile !== undefined) checkNumbers({ percentile }, { most: 100 });
  if (erosions !== undefined) checkNumbers({ erosions }, { most: 100, whole: true });
  if (sigmaMm !== undefined) checkNumbers({ sigmaMm }, { least: 0.5, most: 10 });
  if (depthMm !== undefined) checkNumbers({ depthMm }, { most: 50 });
}

function millilitres(scan: Volume, voxels: number): number {
  return (voxels * Math.abs(affineDeterminant(scan.affine))) / 1000;
}

function leftWhole(scan: Volume, finding: Finding): BrainMask {
  const mask = labelMapOn(scan, new Uint8Array(scan.data.length).fill(1));
  return {
    mask,
    cut: false,
    keptMl: millilitres(scan, scan.data.length),
    findings: [finding],
  };
}

/** Replaces NaN and infinities by 0. Some tools write NaN as background, and backends spread it unequally. */
function withFiniteValues(scan: Volume): Volume {
  const { data } = scan;
  let first = data instanceof Float32Array || data instanceof Float64Array ? 0 : data.length;
  while (first < data.length && Number.isFinite(data[first])) first++;
  if (first === data.length) return scan;
  return volumeOn(
    scan,
    data.map((value) => (Number.isFinite(value) ? value : 0)),
  );
}

function applyMask(scan: Volume, { data: mask }: LabelMap): Volume {
  const data = copyOf(scan.data);
  for (let i = 0; i < data.length; i++) if (mask[i] === 0) data[i] = 0;
  return volumeOn(scan, data);
}

/** Computes the brain mask of `stripSkull` without making a stripped copy of the scan. */
export async function findBrainMask(scan: Volume, options: SkullStripOptions = {}): Promise<BrainMask> {
  checkVolume(scan, 'the scan');
  checkSettings(options);
  const { preset, sigmaMm = 1.4, depthMm = 14, assumeSkull = false } = options;
  const report = (done: number): Promise<void> =>
    reportProgress(options, { stage: 'stripping the skull', done, total: 2 });

  await report(0);
  const upright = toClosestRas(withFiniteValues(scan));
  const survey = await surveyScan(upright);
  const skull = findSkull(survey);
  if (!skull.found && !assumeSkull) {
    await report(2);
    return leftWhole(scan, {
      severity: 'note',
      code: 'no-skull',
      message: 'no skull was found, so the scan is left uncut',
    });
  }

  await report(1);
  const spans =
    preset === 'paper'
      ? await paperSpans(upright, options.percentile, options.erosions)
      : await surveySpans(survey, skull, { sigmaMm, depthMm });
  const painted = paintSpans(spans, upright);
  await report(2);
  if (painted.voxels === 0) {
    return leftWhole(scan, {
      severity: 'warning',
      code: 'empty-mask',
      message: 'the skull strip would keep nothing, so the scan is left uncut: check its spacing',
    });
  }
  const mask = reorientLike(painted.mask, scan);
  const keptMl = millilitres(scan, painted.voxels);
  const message = `the skull strip kept ${formatQuantity(keptMl)} ml of the ${formatQuantity(millilitres(scan, scan.data.length))} ml scanned`;
  return {
    mask,
    cut: true,
    keptMl,
    findings: [{ severity: 'note', code: 'skull-stripped', message }],
  };
}

/**
 * Removes scalp and skull from a time-of-flight angiogram as Assis et al. do: mark strong gradients, fill each
 * left-right line between its outer marks, and erode. A scan in which no skull is found is left whole. The
 * results are on the scan's grid, and the anatomy kept does not depend on its axis order.
 */
export async function stripSkull(scan: Volume, options: SkullStripOptions = {}): Promise<SkullStripResult> {
  const found = await findBrainMask(scan, options);
  return { stripped: found.cut ? applyMask(scan, found.mask) : scan, ...found };
}
