import {
  type LabelMap,
  type Random,
  type Vec3,
  type Volume,
  drawUniform,
  labelMapOn,
  volumeOn,
  voxelCount,
} from '@tomokit/volume';
import { checkOptions, checkRandom, lerp, wrongArgument } from '@tomokit/volume/internal';
import { type BodyPart, drawBodyParts, hounsfield } from './abdomen-anatomy.js';
import { type Ellipsoid, depthMm } from './ellipsoid.js';
import { createNoiseSource, drawSeed, smoothStep } from './field.js';
import { centredGrid, forEachPosition } from './positions.js';

/** The grid of an abdomen phantom. */
export interface AbdomenOptions {
  /** Along x, y, z. The body keeps its size, so a smaller field of view crops it. Default 350, 270, 250. */
  readonly fieldOfViewMm?: Vec3;
  /** Default 2.5 on each axis. */
  readonly spacingMm?: Vec3;
}

/** Everything drawn for an abdomen, as plain data. */
export interface AbdomenParameters extends Required<AbdomenOptions> {
  /** The inside of the muscle wall. */
  readonly cavity: Ellipsoid;
  readonly fatMm: number;
  readonly parts: readonly BodyPart[];
  readonly noiseHounsfield: number;
  /** Seeds the warp and the noise. */
  readonly seed: number;
}

/** A synthetic CT and its true labels. */
export interface AbdomenPhantom {
  /** In Hounsfield units. */
  readonly scan: Volume<Int16Array>;
  /** 1 liver, 2 kidneys, 3 spleen, 4 pancreas. */
  readonly labels: LabelMap<Uint8Array>;
}

const wallMm = 10;
/** A smooth warp of this deviation keeps the organs from being perfect ellipsoids. */
const warpMm = 2.5;

/** Draws the random parameters of an abdomen phantom, for `renderAbdomen`. */
export function drawAbdomen(random: Random, options: AbdomenOptions = {}): AbdomenParameters {
  checkRandom(random);
  checkOptions(options, '{ spacingMm }');
  const { fieldOfViewMm = [350, 270, 250], spacingMm = [2.5, 2.5, 2.5] } = options;
  const scale = drawUniform(random, 0.88, 1.04);
  return {
    fieldOfViewMm,
    spacingMm,
    cavity: { centre: [0, 0, 0], radiiMm: [134 * scale, 92 * scale, 900] },
    fatMm: drawUniform(random, 6, 20),
    parts: drawBodyParts(random, scale),
    noiseHounsfield: drawUniform(random, 8, 16),
    seed: drawSeed(random),
  };
}

/** Renders the CT and labels for parameters from `drawAbdomen`. The result is deterministic. */
export function renderAbdomen(parameters: AbdomenParameters): AbdomenPhantom {
  if (!parameters?.cavity) throw wrongArgument(parameters, 'the parameters', 'what drawAbdomen gives');
  const { fieldOfViewMm, spacingMm, cavity, fatMm, parts, noiseHounsfield, seed } = parameters;
  const grid = centredGrid(fieldOfViewMm, spacingMm);
  const noise = createNoiseSource(seed);
  const [warpX, warpY, warpZ, grain] = [14, 14, 14, 0.6].map((sigmaMm) => noise(grid, sigmaMm));
  const edgeMm = 0.7 * Math.min(...spacingMm);
  const inside = (depth: number): number => smoothStep(depth, -edgeMm, edgeMm);
  const scan = new Int16Array(voxelCount(grid));
  const labels = new Uint8Array(scan.length);

  forEachPosition(grid, (index, x, y, z) => {
    x += warpMm * warpX[index];
    y += warpMm * warpY[index];
    z += warpMm * warpZ[index];
    const depth = depthMm(cavity, x, y, z);
    let content = hounsfield.fat;
    for (let n = 0; n < parts.length && depth > -edgeMm; n++) {
      const part = parts[n];
      if (
        Math.abs(x - part.centre[0]) > part.radiiMm[0] + edgeMm ||
        Math.abs(y - part.centre[1]) > part.radiiMm[1] + edgeMm ||
        Math.abs(z - part.centre[2]) > part.radiiMm[2] + edgeMm
      )
        continue;
      const inPart = depthMm(part, x, y, z);
      content = lerp(content, part.hounsfield, inside(inPart));
      if (inPart > 0 && depth > 0) labels[index] = part.label;
    }
    const skin = lerp(hounsfield.air, hounsfield.fat, inside(depth + wallMm + fatMm));
    const wall = lerp(skin, hounsfield.muscle, inside(depth + wallMm));
    scan[index] = Math.round(lerp(wall, content, inside(depth)) + noiseHounsfield * grain[index]);
  });
  return { scan: volumeOn(grid, scan), labels: labelMapOn(grid, labels) };
}

/** Creates a synthetic contrast CT of the upper abdomen, with liver, kidneys, spleen and pancreas labels. */
export function createAbdomenPhantom(random: Random, options: AbdomenOptions = {}): AbdomenPhantom {
  return renderAbdomen(drawAbdomen(random, options));
}
