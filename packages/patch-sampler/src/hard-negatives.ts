import type { Random, WorldPoint } from '@tomokit/volume';
import type { PatchDraw } from './epoch.js';

export interface HardNegativeOptions {
  /** Mistakes in one cube of this side count as one place. Default 4. */
  readonly cellMm?: number;
  /** Places with a lower probability are forgotten. Default 0.1. */
  readonly minProbability?: number;
}

/** Each place's cell, draw and weight. It survives JSON. */
export type HardNegativeState = [cell: string, place: { draw: PatchDraw; weight: number }][];

/** The places where a model in training has wrongly seen something, so that they can be shown again. */
export class HardNegatives {
  #places = new Map<string, { draw: PatchDraw; weight: number }>();
  readonly #cellMm: number;
  readonly #minProbability: number;

  constructor({ cellMm = 4, minProbability = 0.1 }: HardNegativeOptions = {}) {
    this.#cellMm = cellMm;
    this.#minProbability = minProbability;
  }

  get size(): number {
    return this.#places.size;
  }

  /** A copy of the places, for a checkpoint. */
  getState(): HardNegativeState {
    return structuredClone([...this.#places]);
  }

  setState(state: HardNegativeState): void {
    this.#places = new Map(structuredClone(state));
  }

  /** Notes the probability that the model gave to a point where there is nothing. */
  record(caseIndex: number, centre: WorldPoint, probability: number): void {
    const key = [caseIndex, ...centre.map((mm) => Math.round(mm / this.#cellMm))].join();
    if (probability < this.#minProbability) return;
    this.#places.set(key, { draw: { caseIndex, centre, positive: false }, weight: probability });
  }

  /**
   * A place, as likely as its probability was high, or `undefined` if there is none.
   * Each draw halves its weight, so a place fades unless the mistake is recorded again.
   */
  draw(random: Random): PatchDraw | undefined {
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
