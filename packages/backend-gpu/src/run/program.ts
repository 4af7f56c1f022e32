// Sizes are arguments, not constants, so that a shader is compiled once for all shapes with the same pattern.
import type * as tf from '@tensorflow/tfjs-core';
import { activeBackend } from './backend.js';
import type { Arguments } from './launcher.js';

type ElementType = 'f32' | 'vec4f' | 'i32' | 'atomic<i32>';

/** A float tensor whose rows are whole vectors is bound as such, unless `type` says otherwise. */
export type Binding = tf.Tensor | { readonly tensor: tf.Tensor; readonly type: ElementType };

export interface Launch {
  readonly groups: number;
  /** Undefined entries are not bound. */
  readonly reads: Readonly<Record<string, Binding | undefined>>;
  readonly writes: Readonly<Record<string, Binding>>;
  /** The shader reads both `ints` and `floats` as fields of `args`. */
  readonly ints: Arguments;
  readonly floats?: Arguments;
}

export interface Shader {
  readonly threads: number;
  readonly declarations?: string;
  /** WGSL that can use the `i32`s `group`, `thread` and `item`, the thread's index over all workgroups. */
  readonly body: string;
}

interface Bound {
  readonly name: string;
  readonly tensor: tf.Tensor;
  readonly type: ElementType;
  readonly isWritten: boolean;
}

function bind(name: string, binding: Binding, isWritten: boolean): Bound {
  if ('tensor' in binding) return { name, isWritten, ...binding };
  const floats = binding.shape.at(-1)! % 4 === 0 ? 'vec4f' : 'f32';
  return { name, isWritten, tensor: binding, type: binding.dtype === 'int32' ? 'i32' : floats };
}

/** `read_NAME` and `write_NAME` take four floats from index `at`, of which only `count` need exist. */
function accessor({ name, type, isWritten }: Bound): string {
  if (type !== 'vec4f' && type !== 'f32') return '';
  const lanes = [1, 2, 3];
  if (isWritten) {
    const rest = lanes.map((i) => `if (count > ${i}) { ${name}[at + ${i}] = value[${i}]; }`).join(' ');
    const body = type === 'vec4f' ? `${name}[at >> 2] = value;` : `${name}[at] = value[0]; ${rest}`;
    return `fn write_${name}(at: i32, count: i32, value: vec4f) { ${body} }`;
  }
  const rest = lanes.map((i) => `select(0.0, ${name}[at + ${i}], count > ${i})`).join(', ');
  const value = type === 'vec4f' ? `${name}[at >> 2]` : `vec4f(${name}[at], ${rest})`;
  return `fn read_${name}(at: i32, count: i32) -> vec4f { return ${value}; }`;
}

const fieldsOf = (values: Arguments, scalar: string): string[] =>
  Object.entries(values).map(
    ([name, value]) => `${name}: ${typeof value === 'number' ? scalar : `vec3<${scalar}>`}`,
  );

function assemble({ threads, declarations = '', body }: Shader, bound: Bound[], launch: Launch): string {
  const fields = ['groups: i32', ...fieldsOf(launch.ints, 'i32'), ...fieldsOf(launch.floats ?? {}, 'f32')];
  const buffers = bound.map(
    (buffer, i) => `
      @group(0) @binding(${i + 1})
      var<storage, ${buffer.isWritten ? 'read_write' : 'read'}> ${buffer.name}: array<${buffer.type}>;
      ${accessor(buffer)}`,
  );
  return `
    struct Arguments { ${fields.join(', ')} }
    @group(0) @binding(0) var<uniform> args: Arguments;
    ${buffers.join('')}
    // An index's last digit in the given base, which is taken off it.
    fn digit(index: ptr<function, i32>, base: i32) -> i32 {
      let rest = i32(u32(*index) / u32(base));
      let last = *index - rest * base;
      *index = rest;
      return last;
    }
    fn digits(index: ptr<function, i32>, bases: vec3i) -> vec3i {
      let x = digit(index, bases[2]);
      let y = digit(index, bases[1]);
      return vec3i(digit(index, bases[0]), y, x);
    }
    // The flat index of a place (z, y, x) in a batch of volumes, or -1 outside them.
    fn voxelAt(volume: i32, place: vec3i, size: vec3i) -> i32 {
      let index = ((volume * size[0] + place[0]) * size[1] + place[1]) * size[2] + place[2];
      return select(-1, index, all(vec3u(place) < vec3u(size)));
    }
    ${declarations}
    @compute @workgroup_size(${threads})
    fn main(
      @builtin(workgroup_id) groupId: vec3u,
      @builtin(num_workgroups) groupCounts: vec3u,
      @builtin(local_invocation_index) threadId: u32,
    ) {
      let group = i32(groupId.y * groupCounts.x + groupId.x);
      if (group >= args.groups) { return; }
      let thread = i32(threadId);
      let item = group * ${threads} + thread;
      ${body}
    }`;
}

/** Defines a family of shaders. One is compiled for each plan (compared as JSON) and set of bindings. */
export function defineProgram<Plan>(
  name: string,
  write: (plan: Plan, isBound: (name: string) => boolean) => Shader,
): (plan: Plan, launch: Launch) => void {
  return (plan, launch) => {
    if (launch.groups === 0) return;
    const bound: Bound[] = [];
    for (const key in launch.reads) if (launch.reads[key]) bound.push(bind(key, launch.reads[key], false));
    for (const key in launch.writes) bound.push(bind(key, launch.writes[key], true));
    let key = name + JSON.stringify(plan);
    for (const { name, type } of bound) key += name + type;

    const backend = activeBackend();
    const pipeline = backend.launcher.pipeline(key, () => ({
      code: assemble(
        write(plan, (wanted) => bound.some(({ name }) => name === wanted)),
        bound,
        launch,
      ),
      types: bound.map(({ isWritten }) => (isWritten ? 'storage' : 'read-only-storage')),
    }));
    const buffers = bound.map(({ tensor, type }) => backend.bufferOf(tensor, !type.includes('i32')));
    backend.record(name, (pass) => backend.launcher.dispatch(pass, pipeline, buffers, launch));
  };
}

/** For programs with a thread for each item. */
export const ITEM_THREADS = 128;
export const groupsFor = (items: number): number => Math.ceil(items / ITEM_THREADS);

export const range = (count: number): number[] => Array.from({ length: count }, (_, i) => i);
/** Code for each of `count` indices. */
export const unrolled = (count: number, code: (i: number) => string): string =>
  range(count).map(code).join('\n');
export const vectorsIn = (floats: number): number => Math.ceil(floats / 4);
