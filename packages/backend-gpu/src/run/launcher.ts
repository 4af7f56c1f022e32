import { USAGE } from './buffer-pool.js';
import { identityOf } from './identity.js';

export interface Pipeline {
  readonly compute: GPUComputePipeline;
  readonly layout: GPUBindGroupLayout;
  /** Pipelines with as many read and written buffers share their bind groups. */
  readonly layoutKey: string;
}

/** A number, or three of them. */
export type Arguments = Readonly<Record<string, number | readonly number[]>>;

/** The gradient of the largest pooling window has some 130 views, each with an offset and strides. */
const ARGUMENT_BYTES = 4096;
const ALIGNMENT_WORDS = 64;
const COMPUTE_STAGE = 4;
const MOST_GROUPS_A_SIDE = 65_535;
const MOST_BIND_GROUPS = 8192;

/** Keeps a launch cheap: pipelines and bind groups are reused, and a batch's arguments go in one write. */
export class Launcher {
  private readonly pipelines = new Map<string, Pipeline>();
  private readonly layouts = new Map<string, GPUBindGroupLayout>();
  private readonly bindGroups = new Map<string, GPUBindGroup>();
  private readonly argumentBuffer: GPUBuffer;
  private readonly ints: Int32Array<ArrayBuffer>;
  private readonly floats: Float32Array;
  private words = 0;

  constructor(
    private readonly device: GPUDevice,
    mostLaunches: number,
  ) {
    const size = (mostLaunches + 1) * ARGUMENT_BYTES;
    this.argumentBuffer = device.createBuffer({ size, usage: USAGE.uniform });
    this.ints = new Int32Array(size / 4);
    this.floats = new Float32Array(this.ints.buffer);
  }

  pipeline(key: string, describe: () => { code: string; types: GPUBufferBindingType[] }): Pipeline {
    if (!this.pipelines.has(key)) this.pipelines.set(key, this.compile(describe()));
    return this.pipelines.get(key)!;
  }

  dispatch(
    pass: GPUComputePassEncoder,
    pipeline: Pipeline,
    buffers: readonly GPUBuffer[],
    { groups, ints, floats = {} }: { groups: number; ints: Arguments; floats?: Arguments },
  ): void {
    const offset = 4 * this.words;
    this.ints[this.words++] = groups;
    this.pack(ints, this.ints);
    this.pack(floats, this.floats);
    this.words = ALIGNMENT_WORDS * Math.ceil(this.words / ALIGNMENT_WORDS);
    const rows = Math.ceil(groups / MOST_GROUPS_A_SIDE);
    pass.setPipeline(pipeline.compute);
    pass.setBindGroup(0, this.bindGroup(pipeline, buffers), [offset]);
    pass.dispatchWorkgroups(Math.ceil(groups / rows), rows);
  }

  /** Call before each submission. */
  sendArguments(): void {
    if (this.words > 0) this.device.queue.writeBuffer(this.argumentBuffer, 0, this.ints, 0, this.words);
    this.words = 0;
  }

  forgetBuffers(): void {
    this.bindGroups.clear();
  }

  /** As WGSL lays out a struct: a vector starts at a multiple of four words. */
  private pack(values: Arguments, into: Int32Array | Float32Array): void {
    for (const name in values) {
      const value = values[name];
      if (typeof value === 'number') into[this.words++] = value;
      else {
        this.words = (this.words + 3) & ~3;
        for (const part of value) into[this.words++] = part;
      }
    }
  }

  private compile({ code, types }: { code: string; types: GPUBufferBindingType[] }): Pipeline {
    const { device } = this;
    const layoutKey = `${types.lastIndexOf('read-only-storage')}/${types.length}`;
    if (!this.layouts.has(layoutKey)) {
      const buffers = [
        { type: 'uniform' as const, hasDynamicOffset: true },
        ...types.map((type) => ({ type })),
      ];
      const entries = buffers.map((buffer, binding) => ({ binding, visibility: COMPUTE_STAGE, buffer }));
      this.layouts.set(layoutKey, device.createBindGroupLayout({ entries }));
    }
    const layout = this.layouts.get(layoutKey)!;
    const compute = device.createComputePipeline({
      layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
      compute: { module: device.createShaderModule({ code }) },
    });
    return { compute, layout, layoutKey };
  }

  private bindGroup({ layout, layoutKey }: Pipeline, buffers: readonly GPUBuffer[]): GPUBindGroup {
    let key = layoutKey;
    for (const buffer of buffers) key += ` ${identityOf(buffer)}`;
    if (!this.bindGroups.has(key)) {
      if (this.bindGroups.size >= MOST_BIND_GROUPS) this.forgetBuffers();
      const resources = [
        { buffer: this.argumentBuffer, size: ARGUMENT_BYTES },
        ...buffers.map((buffer) => ({ buffer })),
      ];
      const entries = resources.map((resource, binding) => ({ binding, resource }));
      this.bindGroups.set(key, this.device.createBindGroup({ layout, entries }));
    }
    return this.bindGroups.get(key)!;
  }
}
