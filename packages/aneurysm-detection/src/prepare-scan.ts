import { type Tile, planTiles } from '@tomokit/patch-sampler';
import { untrainedFinding } from '@tomokit/training/internal';
import {
  type AllowOptions,
  type Finding,
  type LabelMap,
  type TaskOptions,
  type Volume,
  assertFitForModel,
  coveringGrid,
  perAxis,
  reorientLike,
} from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import { clearTiles, tilesNearBlood } from './choose-tiles.js';
import type { readSettings } from './model.js';
import { isolateBrain, normaliseOnto } from './preprocess.js';
import { looksLikeCt } from './scan-checks.js';
import { compareKinds, compareModality, traitsOf } from './scan-kind.js';

/** Where in a scan to search. */
export interface SearchOptions extends TaskOptions, AllowOptions {
  /** Also run the tiles that hold nothing as bright as blood. Default false. */
  readonly allTiles?: boolean;
  /** False searches the whole scan. Default: strip the skull as in training. */
  readonly skullStrip?: boolean;
  /** Your own brain mask, on the scan's grid, in place of the skull strip's. */
  readonly mask?: LabelMap;
}

interface PreparedScan {
  /** What the network sees, with its axes closest to RAS. */
  readonly image: Volume<Float32Array>;
  readonly tiles: { readonly run: Tile[]; readonly all: number };
  /** On the scan's grid. */
  readonly searched: LabelMap<Uint8Array>;
  readonly keptMl: number;
  readonly findings: Finding[];
}

/** Checks, skull-strips and normalises a scan, and chooses its tiles. The stripped copy is not kept. */
export async function prepareScan(
  scan: Volume,
  { processing, trainedOn, untrained }: ReturnType<typeof readSettings>,
  options: SearchOptions,
): Promise<PreparedScan> {
  const { mask, skullStrip = true, allTiles = false } = options;
  // Checked first: a CT would also fail the later checks, with a less helpful message.
  assertFitForModel(looksLikeCt(scan) ? compareModality('CT', trainedOn) : [], options);
  const brain = await isolateBrain(scan, mask ?? (skullStrip ? processing.skullStrip : 'none'), options);
  const grid = coveringGrid(
    brain.mask,
    perAxis(() => processing.voxelMm),
  );
  const all = planTiles(grid.size, processing);
  const run = allTiles ? all : await tilesNearBlood(all, grid, brain, processing);
  const findings = [...brain.findings, ...compareKinds(traitsOf(scan, brain), trainedOn, processing.voxelMm)];
  if (run.length === 0) {
    const message =
      'nothing in the scan is as bright as blood, so none of it would be searched: check that it is an angiogram';
    findings.push(warning('nothing-searched', message));
  }
  // An untrained model is for trying the software, on any scan.
  if (untrained) findings.push(untrainedFinding);
  else assertFitForModel(findings, options);

  const isRun = new Set(run);
  clearTiles(
    brain.mask,
    all.filter((tile) => !isRun.has(tile)),
    grid,
  );
  return {
    image: await normaliseOnto(brain, grid, processing.scaling),
    tiles: { run, all: all.length },
    searched: reorientLike(brain.mask, scan),
    keptMl: brain.keptMl,
    findings,
  };
}
