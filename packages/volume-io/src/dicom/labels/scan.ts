// DICOM's labels as layers on their scan's grid.
import {
  type Finding,
  type Grid,
  type TaskOptions,
  TomokitError,
  isTomokitError,
  labelMapOn,
  resampleLabels,
  voxelCount,
} from '@tomokit/volume';
import { forEachRun, note, warning } from '@tomokit/volume/internal';
import { dataTypeOfArray } from '../../data-types.js';
import { toRas } from '../../geometry.js';
import type { Scan } from '../../scan.js';
import type { Source } from '../../source.js';
import type { CodecOptions } from '../codec-options.js';
import { parseFile } from '../parse.js';
import type { OpenScan } from '../scan.js';
import type { DicomLabels } from '../summary.js';
import { textOf } from '../tags.js';
import type { Runs, Target } from './canvas.js';
import { type Drawing, damaged } from './drawing.js';
import { nameInSeveral, scansOf, sharesFrame } from './join.js';
import { openSegmentation } from './segmentation.js';
import { openStructureSet } from './structure-set.js';

/** A file of labels. */
export interface LabelFile {
  readonly source: Source;
  readonly labels: DicomLabels;
}

/** The scan that labels go on. */
export interface Beneath extends Pick<OpenScan, 'dicom'> {
  readonly grid: Grid;
}

interface DrawOptions extends CodecOptions, TaskOptions {
  readonly resample?: boolean;
}

interface Drawn extends Runs {
  readonly name: string;
  readonly number: number;
}

const isOf = ({ labels }: LabelFile, { dicom }: Beneath): boolean =>
  !!dicom && scansOf(labels, dicom.all).includes(dicom.chosen);

/** The label files of this scan or else, with `resample`, those that share its frame of reference. */
function ownFiles(files: readonly LabelFile[], scan: Beneath, resample?: boolean): readonly LabelFile[] {
  const own = files.filter((file) => isOf(file, scan));
  if (!scan.dicom || own.length > 0) return scan.dicom ? own : files;
  const near = files.filter(({ labels }) => sharesFrame(labels, scan.dicom!.chosen));
  if (near.length === 0)
    throw new TomokitError(
      'bad-input',
      'these labels belong to another scan: their UIDs name other images, in another frame of reference',
    );
  if (resample) return near;
  throw new TomokitError(
    'grid-mismatch',
    'these labels belong to another scan, which has the same frame of reference; name that one, or carry them over by their positions (--resample)',
  );
}

async function open(
  { source }: LabelFile,
  scan: Beneath | undefined,
  options: DrawOptions,
): Promise<Drawing> {
  const { body, dataSet } = (await parseFile(source))!;
  return textOf(dataSet, 'x00080060') === 'SEG'
    ? openSegmentation(body, dataSet!, options)
    : openStructureSet(body, scan?.dicom?.chosen.frameUid);
}

function targetOf({ grid, dicom }: Beneath): Target {
  const { slices, placement } = dicom?.chosen ?? {};
  return {
    grid,
    slices: slices?.map(({ position }, i) => ({ position: toRas(position), index: placement!.indices[i] })),
  };
}

interface DrawnFile {
  readonly drawn: Drawn[];
  readonly findings: Finding[];
  readonly isResampled?: true;
}

async function draw(drawing: Drawing, target: Target): Promise<DrawnFile> {
  const found = await drawing.drawOn(target);
  const numbers = new Set(drawing.segments.map(({ number }) => number));
  const stray = [...found.drawn.keys()].find((number) => !numbers.has(number));
  if (stray !== undefined) throw damaged(`nothing describes segment ${stray}`);
  if (numbers.size < drawing.segments.length) throw damaged('two segments have one number');
  const drawn = drawing.segments.map(({ name, number }) => ({
    name,
    number,
    ...(found.drawn.get(number) ?? { stride: 1, runs: [], voxels: 0, outside: 0 }),
  }));
  return { drawn, findings: found.findings };
}

function paint(data: Uint8Array | Uint16Array, { runs, stride }: Runs, value: number): void {
  for (let i = 0; i < runs.length; i += 2)
    for (let at = runs[i], left = runs[i + 1]; left > 0; left--, at += stride) data[at] = value;
}

/** Each segment's layer: above the larger ones that it overlaps, so a tumour lies above its organ. */
function layersOf(drawn: readonly Runs[], grid: Grid): number[] {
  const layers = drawn.map(() => 0);
  if (drawn.length < 2) return layers;
  const heights = new (drawn.length < 256 ? Uint8Array : Uint16Array)(voxelCount(grid));
  for (const segment of [...drawn.keys()].sort((a, b) => drawn[b].voxels - drawn[a].voxels)) {
    const { runs, stride } = drawn[segment];
    let height = 0;
    for (let i = 0; i < runs.length; i += 2)
      for (let at = runs[i], left = runs[i + 1]; left > 0; left--, at += stride)
        if (heights[at] > height) height = heights[at];
    paint(heights, drawn[segment], (layers[segment] = height) + 1);
  }
  return layers;
}

/** Draws labels that are off the scan's slices on a grid of their own, and resamples them onto the scan's. */
async function drawResampled(drawing: Drawing, grid: Grid): Promise<DrawnFile> {
  const own = drawing.ownGrid(grid);
  const { drawn, findings } = await draw(drawing, { grid: own });
  const layers = layersOf(drawn, own);
  const carried = drawn.map((one): Drawn => ({ ...one, stride: 1, runs: [], voxels: 0 }));
  for (const layer of new Set(layers)) {
    const data = new (drawn.length < 256 ? Uint8Array : Uint16Array)(voxelCount(own));
    drawn.forEach((runs, i) => layers[i] === layer && paint(data, runs, i + 1));
    forEachRun(resampleLabels(labelMapOn(own, data), grid), ({ label, x, y, z, length }) => {
      carried[label - 1].runs.push(x + grid.size[0] * (y + grid.size[1] * z), length);
      carried[label - 1].voxels += length;
    });
  }
  return { drawn: carried, findings, isResampled: true };
}

/** Draws the label files on the scan's grid. Without a scan, a Segmentation keeps its own grid. */
export async function scanOfLabels(
  given: readonly LabelFile[],
  scan: Beneath | undefined,
  options: DrawOptions,
): Promise<Scan> {
  const files = scan ? ownFiles(given, scan, options.resample) : given;
  const twice = nameInSeveral(files.map(({ labels }) => labels));
  if (twice)
    throw new TomokitError(
      'bad-input',
      `several files of labels here have ${twice}; name the one that you need`,
    );
  const drawings: Drawing[] = [];
  for (const file of files) drawings.push(await open(file, scan, options));
  const target = scan ? targetOf(scan) : { grid: drawings[0].ownGrid() };
  const { grid } = target;
  const all: DrawnFile[] = [];
  for (const drawing of drawings) {
    const unlessOffGrid = (error: unknown) => {
      if (!options.resample || !isTomokitError(error) || error.code !== 'grid-mismatch') throw error;
      return drawResampled(drawing, grid);
    };
    all.push(await draw(drawing, target).catch(unlessOffGrid));
  }
  const [drawn, findings] = [all.flatMap((file) => file.drawn), all.flatMap((file) => file.findings)];
  const isJoined = scan && files.every((file) => isOf(file, scan));
  if (all.some((file) => file.isResampled) || (scan?.dicom && !isJoined))
    findings.push(note('resampled', "the labels were carried onto the scan's grid by their positions"));
  const cut = drawn.flatMap(({ name, outside }) => (outside > 0 ? name : [])).join(', ');
  // Without UIDs to compare, only the positions show whose labels these are.
  if (cut && (drawn.every(({ voxels }) => voxels === 0) || !(isJoined || options.resample)))
    throw new TomokitError(
      'grid-mismatch',
      `these labels reach beyond the scan (${cut}); check that they belong to it, and if so cut them off (--resample)`,
    );
  if (cut) findings.push(warning('outside', `what lies beyond the scan is cut off: ${cut}`));
  const layers = layersOf(drawn, grid);
  const numbers = drawn.map(({ number }) => number);
  const areUsable =
    new Set(numbers).size === numbers.length &&
    numbers.every((n) => Number.isInteger(n) && n > 0 && n < 2 ** 16);
  const segments = drawn.map(({ name, number }, i) => ({
    name,
    label: areUsable ? number : i + 1,
    layer: layers[i],
  }));
  const Type = segments.every(({ label }) => label < 256) ? Uint8Array : Uint16Array;
  return {
    ...{ format: 'DICOM', placedBy: 'slice positions', slope: 1, intercept: 0, grid, segments, findings },
    modality: files[0].labels.modality,
    type: dataTypeOfArray(new Type(0)),
    layers: layers.reduce((a, b) => Math.max(a, b), 0) + 1,
    layer(index) {
      const data = new Type(voxelCount(grid));
      segments.forEach(({ label, layer }, i) => layer === index && paint(data, drawn[i], label));
      return Promise.resolve(data);
    },
  };
}
