import type { Weights } from '../weights.js';

/** The name of a tensor in a graph. */
export type OnnxValue = string;

/** A float32 input or output. */
export interface OnnxPort {
  readonly name: string;
  /** A string names a dynamic axis, whose length is chosen at run time. */
  readonly shape: readonly (number | string)[];
  readonly description: string;
}

/** An operator's attribute. Plain numbers are integers; give a real number as `{ float }`. */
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

/** Builds an ONNX graph of opset 20. Identical operators, `floats` and `ints` are added only once. */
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

  /** Adds an operator and returns its first output. An empty name leaves out an optional input. */
  op(type: string, inputs: OnnxNode['inputs'], attributes: OnnxNode['attributes'] = {}): OnnxValue {
    return this.once([type, inputs, attributes], () => {
      const output = `${type}_${this.nodes.length}`;
      this.nodes.push({ type, inputs, attributes, output });
      return output;
    });
  }

  /** Adds a weight. Its name gets a numeric suffix, since an ensemble's members share their names. */
  weight(name: string, tensor: Weights[string]): OnnxValue {
    return this.constant(name, tensor.shape, tensor.data);
  }

  /** Adds a float32 constant: a scalar or a list. */
  floats(values: number | readonly number[]): OnnxValue {
    const [shape, list] = typeof values === 'number' ? [[], [values]] : [[values.length], values];
    return this.once(['floats', values], () => this.constant('floats', shape, Float32Array.from(list)));
  }

  /** Adds a constant list of int64, as operators take for axes and shapes. */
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
