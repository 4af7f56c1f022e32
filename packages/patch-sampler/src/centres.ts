import { checkNumbers } from '@tomokit/ops3d/internal';
import { type Random, TomokitError, type Volume, type WorldPoint, percentiles } from '@tomokit/volume';
import { checkList, checkOptions, checkRandom, checkVolume } from '@tomokit/volume/internal';
import { atRandom, brightestFirst } from './candidates.js';
import { checkPoints } from './checks.js';
import { Exclusion } from './exclusion.js';

/** The options of `selectCentres`, with Assis et al.'s defaults. Percentiles are of the voxels above 0. */
export interface CentreOptions {
  /** At most this many centres on vessels. Default 100. */
  readonly vesselCount?: number;
  /** At most this many in parenchyma. Default 100. */
  readonly parenchymaCount?: number;
  /** Two centres of one kind are farther apart than this; it is not a voxel's size. Default 20. */
  readonly spacingMm?: number;
  /** Points to keep away from, such as the centres of aneurysms. */
  readonly avoid?: readonly WorldPoint[];
  /** Every centre is farther than this from those points. Default `spacingMm`. */
  readonly avoidMm?: number;
  /** Vessels are above this percentile. Default 95. */
  readonly vesselPercentile?: number;
  /** Parenchyma lies above the first of these percentiles, and up to the second. Default 20 and 80. */
  readonly parenchymaPercentiles?: readonly [number, number];
}

/** What `selectCentres` gives. */
export interface NegativeCentres {
  /** Brightest first. */
  readonly vessel: WorldPoint[];
  readonly parenchyma: WorldPoint[];
}

/** Chooses the centres of negative patches in a skull-stripped scan. A small scan has room for fewer. */
export function selectCentres(
  stripped: Volume,
  random: Random,
  options: CentreOptions = {},
): NegativeCentres {
  checkVolume(stripped, 'the scan');
  checkRandom(random);
  checkOptions(options, '{ avoid }');
  const {
    vesselCount = 100,
    parenchymaCount = 100,
    spacingMm = 20,
    avoid = [],
    avoidMm = spacingMm,
    vesselPercentile = 95,
    parenchymaPercentiles = [20, 80],
  } = options;
  checkNumbers({ vesselCount, parenchymaCount }, { whole: true });
  checkNumbers({ spacingMm, avoidMm });
  checkPoints(avoid, 'avoid');
  checkList(parenchymaPercentiles, 'parenchymaPercentiles');
  const [lower, upper] = parenchymaPercentiles;
  checkNumbers({ vesselPercentile, 'parenchymaPercentiles[0]': lower }, { most: 100 });
  checkNumbers({ 'parenchymaPercentiles[1]': upper }, { least: lower, most: 100 });
  if (!stripped.data.some((value) => value > 0)) {
    throw new TomokitError('bad-input', 'the scan has no voxel above 0, so no patch centre can be chosen');
  }
  const [vesselLow, parenchymaLow, parenchymaHigh] = percentiles(
    stripped.data,
    [vesselPercentile, ...parenchymaPercentiles],
    { above: 0 },
  );

  function spread(count: number, order: (excluded: Exclusion) => Iterable<number>): WorldPoint[] {
    const excluded = new Exclusion(stripped);
    for (const point of avoid) excluded.add(point, avoidMm);
    const centres: WorldPoint[] = [];
    for (const voxel of count > 0 ? order(excluded) : []) {
      const centre = excluded.positionOf(voxel);
      if (centres.push(centre) === count) break;
      excluded.add(centre, spacingMm);
    }
    return centres;
  }

  return {
    vessel: spread(vesselCount, (excluded) => brightestFirst(stripped, [vesselLow, Infinity], excluded)),
    parenchyma: spread(parenchymaCount, (excluded) =>
      atRandom(stripped, [parenchymaLow, parenchymaHigh], excluded, random),
    ),
  };
}
