import { type Finding, type LabelMap, type TaskOptions, reportProgress } from '@tomokit/volume';
import { awaitedLater } from '@tomokit/volume/internal';

/** How the network is queried. */
export interface LabelOptions extends TaskOptions {
  /** Queries the network at every voxel, not coarse to fine. Much slower, for almost the same labels. */
  readonly dense?: boolean;
  /** Seeds SCONet's sampling of contour points. Default 0. */
  readonly seed?: number;
}

/** A network's prediction for a scan. */
export interface Labelled {
  /** On the grid that was asked for, or on its slices from `firstSlice` on. */
  readonly found: LabelMap<Uint8Array>;
  readonly firstSlice?: number;
  readonly findings: Finding[];
  readonly whyEmpty?: string;
}

/** Gives the logits of the listed voxels, a row for each. */
export type LogitSource = (voxels: Int32Array) => Promise<Float32Array>;

/** Set in a voxel's state once the network has seen it. The bits below hold its margin. */
export const queried = 128;
export const marginStepsPerLogit = 8;

const batchSize = 32_768;

/** A label map that is filled in by querying voxels in batches. */
export class Labelling {
  readonly labels: Uint8Array;
  /** For each voxel: `queried`, and how far its best logit is above the next. */
  readonly states: Uint8Array;
  /** Views of `labels` and `states`, for reading four voxels at a time. */
  readonly labelWords: DataView;
  readonly stateWords: DataView;
  /** The share of the work that is done, for progress reports. */
  done = 0;
  private waiting = new Int32Array(2 * batchSize);
  private waitingCount = 0;

  constructor(
    voxels: number,
    private readonly source: LogitSource,
    private readonly listeners: TaskOptions,
  ) {
    this.labels = new Uint8Array(voxels);
    this.states = new Uint8Array(voxels);
    this.labelWords = new DataView(this.labels.buffer);
    this.stateWords = new DataView(this.states.buffer);
  }

  get isBatchFull(): boolean {
    return this.waitingCount >= batchSize;
  }

  /** Puts a voxel in the next batch. */
  ask(voxel: number): void {
    if (this.waitingCount === this.waiting.length) {
      const longer = new Int32Array(2 * this.waiting.length);
      longer.set(this.waiting);
      this.waiting = longer;
    }
    this.waiting[this.waitingCount++] = voxel;
    this.states[voxel] = queried;
  }

  askAll(first: number, end: number): void {
    for (let voxel = first; voxel < end; voxel++) this.ask(voxel);
  }

  /** Runs the network on the queued voxels, records their labels, and gives their indices. */
  async answer(): Promise<Int32Array> {
    const asked = this.waiting.slice(0, this.waitingCount);
    this.waitingCount = 0;
    for (let first = 0; first < asked.length; first += batchSize) {
      await reportProgress(this.listeners, {
        stage: 'labelling',
        done: Math.floor(100 * this.done),
        total: 100,
      });
      const voxels = asked.subarray(first, first + batchSize);
      this.record(voxels, await this.source(voxels));
    }
    return asked;
  }

  private record(voxels: Int32Array, logits: Float32Array): void {
    const classes = logits.length / voxels.length;
    const { labels, states } = this;
    for (let n = 0, start = 0; n < voxels.length; n++, start += classes) {
      let best = 0;
      let first = logits[start];
      let second = -Infinity;
      for (let k = 1; k < classes; k++) {
        const logit = logits[start + k];
        if (logit > first) {
          second = first;
          first = logit;
          best = k;
        } else if (logit > second) second = logit;
      }
      const margin = (first - second) * marginStepsPerLogit;
      labels[voxels[n]] = best;
      states[voxels[n]] = queried | (margin < queried ? margin : queried - 1);
    }
  }
}

/** Queries every voxel. */
export async function labelDensely(
  voxels: number,
  source: LogitSource,
  listeners: TaskOptions,
): Promise<Uint8Array> {
  const labelling = new Labelling(voxels, source, listeners);
  let answering: Promise<unknown> | undefined;
  try {
    for (let first = 0; first < voxels; first += batchSize) {
      labelling.done = first / voxels;
      labelling.askAll(first, Math.min(first + batchSize, voxels));
      // The next batch starts before this one is awaited, so that the backend has work meanwhile.
      const previous = answering;
      answering = awaitedLater(labelling.answer());
      await previous;
    }
  } finally {
    await answering;
  }
  return labelling.labels;
}
