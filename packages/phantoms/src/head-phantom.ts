import { type MarkedSphere, sphereFromPoints } from '@tomokit/annotations';
import {
  type LabelMap,
  type Random,
  type Sphere,
  TomokitError,
  type Vec3,
  type Volume,
  createRandom,
  drawUniform,
  labelMapOn,
  perAxis,
  voxelCount,
  withSpacing,
} from '@tomokit/volume';
import { checkOptions, checkRandom, wrongArgument } from '@tomokit/volume/internal';
import { arteryLabels } from './artery-labels.js';
import { assertRenderable, checkLengths } from './checks.js';
import { type Ellipsoid, depthMm } from './ellipsoid.js';
import { drawSeed } from './field.js';
import { type MraLook, drawMraLook } from './mra-look.js';
import { centredGrid, forEachInBall } from './positions.js';
import { renderLook } from './render-arteries.js';
import { assertSacDiameter, drawSac, labelSac } from './sac.js';
import { drawVesselTree, shallowestMm } from './vessel-tree.js';

/** The grid and the aneurysms of a head phantom. */
export interface HeadOptions {
  /** Along x, y, z. The head nearly fills x and y, which must be at least 90. Default 110, 130, 56. */
  readonly fieldOfViewMm?: Vec3;
  /** Default 0.7 on each axis. */
  readonly spacingMm?: Vec3;
  /** How many aneurysms there are. Default 1. */
  readonly aneurysms?: number;
  /** The range that their diameters are drawn from. Default 4 to 9. */
  readonly diameterMm?: readonly [least: number, most: number];
}

/** Everything drawn for a head, as plain data. */
export interface HeadParameters {
  readonly fieldOfViewMm: Vec3;
  readonly spacingMm: Vec3;
  readonly head: Ellipsoid;
  readonly vessels: readonly Sphere[];
  readonly diametersMm: readonly number[];
  /** Seeds where on the vessels the aneurysms stand. */
  readonly siteSeed: number;
  readonly look: MraLook;
}

/** A synthetic angiogram, with its true aneurysms and arteries. */
export interface HeadPhantom {
  readonly scan: Volume<Int16Array>;
  /** Each is the sphere whose diameter runs from the sac's neck to its dome. */
  readonly aneurysms: MarkedSphere[];
  /** 1 vessel, 2 sac. It fills the scan's box, with finer voxels if the scan's are over 0.5 mm. */
  readonly arteries: LabelMap;
}

const narrowestMm = 90;
const coarsestMaskMm = 0.5;

/** Draws the random parameters of a head phantom, for `renderHead`. */
export function drawHead(random: Random, options: HeadOptions = {}): HeadParameters {
  checkRandom(random);
  checkOptions(options, '{ aneurysms: 2 }');
  const {
    fieldOfViewMm = [110, 130, 56],
    spacingMm = [0.7, 0.7, 0.7],
    aneurysms = 1,
    diameterMm = [4, 9],
  } = options;
  checkLengths('fieldOfViewMm', fieldOfViewMm);
  if (diameterMm.length !== 2) throw wrongArgument(diameterMm, 'diameterMm', '[least, most]');
  const [widthMm, lengthMm, heightMm] = fieldOfViewMm;
  if (!(Math.min(widthMm, lengthMm) >= narrowestMm)) {
    throw new TomokitError(
      'bad-argument',
      `a head needs a field of view at least ${narrowestMm} mm wide and long, not ${widthMm}×${lengthMm}`,
    );
  }
  if (!Number.isInteger(aneurysms) || aneurysms < 0) {
    throw new TomokitError(
      'bad-argument',
      `the number of aneurysms must be a whole number, not ${aneurysms}`,
    );
  }
  diameterMm.forEach(assertSacDiameter);
  const extentMm = [widthMm, lengthMm, widthMm];
  const head: Ellipsoid = {
    centre: [0, 0, 0],
    radiiMm: perAxis((axis) => extentMm[axis] * drawUniform(random, 0.445, 0.475)),
  };
  return {
    fieldOfViewMm,
    spacingMm,
    head,
    vessels: drawVesselTree(random, head, heightMm),
    diametersMm: Array.from({ length: aneurysms }, () => drawUniform(random, ...diameterMm)),
    siteSeed: drawSeed(random),
    look: drawMraLook(random),
  };
}

/** Renders the angiogram and its truth for parameters from `drawHead`. The result is deterministic. */
export function renderHead(parameters: HeadParameters): HeadPhantom {
  if (!parameters?.vessels) throw wrongArgument(parameters, 'the parameters', 'what drawHead gives');
  const { fieldOfViewMm, spacingMm, head, vessels, diametersMm, siteSeed, look } = parameters;
  const grid = withSpacing(
    centredGrid(fieldOfViewMm, spacingMm),
    perAxis((axis) => Math.min(coarsestMaskMm, spacingMm[axis])),
  );
  assertRenderable(grid);
  const arteries = labelMapOn(grid, new Uint8Array(voxelCount(grid)));
  for (const ball of vessels)
    forEachInBall(grid, ball, (index) => (arteries.data[index] = arteryLabels.vessel));
  const sites = createRandom(siteSeed);
  const aneurysms = diametersMm.map((diameterMm) => {
    const sac = drawSac(arteries, sites, {
      diameterMm,
      allowed: ({ dome }) => depthMm(head, ...dome) >= shallowestMm,
    });
    labelSac(arteries, sac);
    return sphereFromPoints(sac.neck, sac.dome);
  });
  return { scan: renderLook(arteries, look, { spacingMm, head }), aneurysms, arteries };
}

/** Creates a synthetic TOF-MRA slab of a small head, with scalp, skull, brain, arteries and aneurysms. */
export function createHeadPhantom(random: Random, options: HeadOptions = {}): HeadPhantom {
  return renderHead(drawHead(random, options));
}
