import { checkNumbers, checkPoint } from '@tomokit/ops3d/internal';
import type { Random, WorldPoint } from '@tomokit/volume';
import { checkList, checkOptions, checkRandom } from '@tomokit/volume/internal';
import type { PatchDraw } from './epoch.js';

/** The options of `HardNegatives`. */
export interface HardNegativeOptions {
  /** Mistakes in one cube of this side count as one place. Default 4. */
  readonly cellMm?: number;
  /** Places with a lower probability are forgotten. Default 0.1. */
  readonly minProbability?: number;
}

/** The saved state of `HardNegatives`: each place's cell, patch and weight, as plain JSON. */
export type HardNegativeState = [cell: string, place: { draw: PatchDraw; weight: number }][];

/** Hard-negative mining: remembers where a model in training gave false positives, to sample there again. */
export class HardNegatives {
  #places = new Map<string, { draw: PatchDraw; weight: number }>();
  readonly #cellMm: number;
  readonly #minProbability: number;

  constructor(options: HardNegativeOptions = {}) {
    checkOptions(options, '{ cellMm: 4 }');
    const { cellMm = 4, minProbability = 0.1 } = options;
    checkNumbers({ cellMm }, { least: 1e-6 });
    checkNumbers({ minProbability }, { most: 1 });
    this.#cellMm = cellMm;
    this.#minProbability = minProbability;
  }

  /** How many places are held. */
  get size(): number {
    return this.#places.size;
  }

  /** A copy of the places, for a checkpoint. */
  getState(): HardNegativeState {
    return structuredClone([...this.#places]);
  }

  /** Restores the places that `getState` gave. */
  setState(state: HardNegativeState): void {
    checkList(state, 'the state');
    this.#places = new Map(structuredClone(state));
  }

  /** Notes the probability that the model gave to a point where there is nothing. */
  record(caseIndex: number, centre: WorldPoint, probability: number): void {
    checkNumbers({ caseIndex }, { whole: true });
    checkPoint(centre, 'the centre');
    checkNumbers({ probability });
    const key = [caseIndex, ...centre.map((mm) => Math.round(mm / this.#cellMm))].join();
    if (probability < this.#minProbability) return;
    this.#places.set(key, { draw: { caseIndex, centre, positive: false }, weight: probability });
  }

  /**
   * Draws a place in proportion to its weight, at first its recorded probability; `undefined` if there is
   * none. Each draw halves the weight, so a place fades unless the mistake is recorded again.
   */
  draw(random: Random): PatchDraw | undefined {
    checkRandom(random);
    let total = 0;
    for (const { weight } of this.#places.values()) total += weight;
    let left = random() * total;
    for (const [key, place] of this.#places) {
      left -= place.weight;
      if (left >= 0) continue;
      place.weight /= 2;
      if (place.weight < this.#minProbability) this.#places.delete(key);
      return place.draw;
    }
    return undefined;
  }
}
