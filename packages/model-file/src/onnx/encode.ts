// The field numbers are those of onnx.proto: https://github.com/onnx/onnx/blob/main/onnx/onnx.proto
import { BinaryWriter, WireType } from '@bufbuild/protobuf/wire';
import { type ModelMetadata, metadataTexts } from '../model.js';
import type { Attribute, OnnxConstant, OnnxGraph, OnnxNode, OnnxPort } from './graph.js';

/** An encoded ONNX model, with its inputs and outputs. */
export interface OnnxExport {
  /** The content of an `.onnx` file. */
  readonly bytes: Uint8Array;
  readonly inputs: readonly OnnxPort[];
  readonly outputs: readonly OnnxPort[];
}

/** The first opset whose GridSample takes 3D volumes, and the IR version released with it. */
const [operatorSet, irVersion] = [20, 9];
const tensorTypes = { float32: 1, int64: 7 };
const attributeTypes = { float: 1, int: 2, string: 3, ints: 7 };

/** A protobuf field. A plain number is an integer, and bytes may be a nested message. */
type Field = number | string | Uint8Array | { readonly float: number };

/** A protobuf message from its fields by number. A list is a repeated field. */
function message(fields: Record<number, Field | readonly Field[]>): Uint8Array {
  const writer = new BinaryWriter();
  for (const [key, values] of Object.entries(fields))
    for (const value of [values].flat()) {
      const tag = (type: WireType) => writer.tag(Number(key), type);
      if (typeof value === 'number') tag(WireType.Varint).int64(value);
      else if (typeof value === 'string') tag(WireType.LengthDelimited).string(value);
      else if (value instanceof Uint8Array) tag(WireType.LengthDelimited).bytes(value);
      else tag(WireType.Bit32).float(value.float);
    }
  return writer.finish();
}

function attributeProto([name, value]: [string, Attribute]): Uint8Array {
  if (typeof value === 'number') return message({ 1: name, 3: value, 20: attributeTypes.int });
  if (typeof value === 'string') return message({ 1: name, 4: value, 20: attributeTypes.string });
  if ('float' in value) return message({ 1: name, 2: value, 20: attributeTypes.float });
  return message({ 1: name, 8: value, 20: attributeTypes.ints });
}

const nodeProto = ({ type, inputs, attributes, output }: OnnxNode): Uint8Array =>
  message({ 1: inputs, 2: output, 3: output, 4: type, 5: Object.entries(attributes).map(attributeProto) });

const tensorProto = ({ name, shape, data }: OnnxConstant): Uint8Array =>
  message({
    1: shape,
    2: data instanceof Float32Array ? tensorTypes.float32 : tensorTypes.int64,
    8: name,
    9: new Uint8Array(data.buffer, data.byteOffset, data.byteLength),
  });

function valueInfoProto({ name, shape, description }: OnnxPort): Uint8Array {
  const dimensions = shape.map((length) => message({ [typeof length === 'number' ? 1 : 2]: length }));
  const tensorType = message({ 1: tensorTypes.float32, 2: message({ 1: dimensions }) });
  return message({ 1: name, 2: message({ 1: tensorType }), 3: description });
}

/** A graph as an ONNX file. Its metadata has the keys of a model file, and the graph's `inputs` and `outputs`. */
export function encodeOnnx(graph: OnnxGraph, metadata: ModelMetadata): OnnxExport {
  const { inputs, outputs } = graph;
  const texts = {
    tomokit_onnx_format: '1',
    ...metadataTexts(metadata),
    inputs: JSON.stringify(inputs),
    outputs: JSON.stringify(outputs),
  };
  const bytes = message({
    1: irVersion,
    2: 'tomokit',
    7: message({
      1: graph.nodes.map(nodeProto),
      2: metadata.task,
      5: graph.constants.map(tensorProto),
      11: inputs.map(valueInfoProto),
      12: outputs.map(valueInfoProto),
    }),
    8: message({ 1: '', 2: operatorSet }),
    14: Object.entries(texts).map(([key, value]) => message({ 1: key, 2: value })),
  });
  return { bytes, inputs, outputs };
}
