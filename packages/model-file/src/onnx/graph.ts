import type { Weights } from '../weights.js';

/** The name of a tensor in a graph. */
export type OnnxValue = string;

/** A float32 input or output. */
export interface OnnxPort {
  readonly name: string;
  /** A word stands for a length that the user chooses. */
  readonly shape: readonly (number | string)[];
  readonly description: string;
}

/** Numbers are whole. A real number is given as `{ float }`. */
export type Attribute = number | readonly number[] | string | { readonly float: number };

/** An operator of a graph. */
export interface OnnxNode {
  readonly type: string;
  readonly inputs: readonly OnnxValue[];
  readonly attributes: Readonly<Record<string, Attribute>>;
  readonly output: OnnxValue;
}

/** A tensor that a graph holds. */
export interface OnnxConstant {
  readonly name: OnnxValue;
  readonly shape: readonly number[];
  readonly data: Float32Array | BigInt64Array;
}

/** Collects operators of ONNX's standard set, version 20. What is asked for twice is added once. */
export class OnnxGraph {
  readonly inputs: OnnxPort[] = [];
  readonly outputs: OnnxPort[] = [];
  readonly nodes: OnnxNode[] = [];
  readonly constants: OnnxConstant[] = [];
  private readonly known = new Map<string, OnnxValue>();

  input(port: OnnxPort): OnnxValue {
    this.inputs.push(port);
    return port.name;
  }

  output(port: OnnxPort, value: OnnxValue): void {
    this.outputs.push(port);
    this.nodes.push({ type: 'Identity', inputs: [value], attributes: {}, output: port.name });
  }

  /** An operator's first output. An empty name leaves out an optional input. */
  op(type: string, inputs: OnnxNode['inputs'], attributes: OnnxNode['attributes'] = {}): OnnxValue {
    return this.once([type, inputs, attributes], () => {
      const output = `${type}_${this.nodes.length}`;
      this.nodes.push({ type, inputs, attributes, output });
      return output;
    });
  }

  /** A tensor of a network. Its name gets a number, since the members of an ensemble share their names. */
  weight(name: string, tensor: Weights[string]): OnnxValue {
    return this.constant(name, tensor.shape, tensor.data);
  }

  /** A float32 scalar, or a list. */
  floats(values: number | readonly number[]): OnnxValue {
    const [shape, list] = typeof values === 'number' ? [[], [values]] : [[values.length], values];
    return this.once(['floats', values], () => this.constant('floats', shape, Float32Array.from(list)));
  }

  /** A list of int64, as operators take their axes and shapes. */
  ints(values: readonly number[]): OnnxValue {
    return this.once(['ints', values], () =>
      this.constant('ints', [values.length], BigInt64Array.from(values, BigInt)),
    );
  }

  private constant(stem: string, shape: OnnxConstant['shape'], data: OnnxConstant['data']): OnnxValue {
    const name = `${stem.replace(/\W/g, '_')}_${this.constants.length}`;
    this.constants.push({ name, shape, data });
    return name;
  }

  private once(request: unknown[], add: () => OnnxValue): OnnxValue {
    const key = JSON.stringify(request);
    const value = this.known.get(key) ?? add();
    this.known.set(key, value);
    return value;
  }
}
