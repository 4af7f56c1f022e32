import { readFileSync } from 'node:fs';
import { isTomokitError } from '@tomokit/volume';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { decodeModel, decodeSafetensors, encodeModel, encodeSafetensors } from '../src/index.js';
import { checkWeights } from '../src/internal.js';

const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url));
const model = {
  metadata: {
    task: 'aneurysm',
    architecture: { name: 'example', width: 3 },
    preprocessing: { spacingMm: [0.4, 0.4, 0.5] },
    labels: ['background', 'anévrisme'],
    threshold: 0.5,
    card: { summary: 'The first format.' },
  },
  weights: {
    filter: { shape: [2, 3], data: Float32Array.of(1, -2, 0.5, 0, 0.25, 8) },
    bias: { shape: [], data: Float32Array.of(-1) },
  },
};
const texts = () => decodeSafetensors(fixture('version-1.safetensors')).metadata;

function fileOf(header, bodyBytes) {
  const text = Buffer.from(JSON.stringify(header));
  return Buffer.concat([
    Buffer.from(BigUint64Array.of(BigInt(text.length)).buffer),
    text,
    Buffer.alloc(bodyBytes),
  ]);
}

describe('model files', () => {
  it('reads version 1 as it was first written', () => {
    expect(decodeModel(fixture('version-1.safetensors'))).toEqual(model);
  });

  it('returns any finite weights, from bytes at any alignment', () => {
    const values = fc.float32Array({ noNaN: true, noDefaultInfinity: true });
    fc.assert(
      fc.property(fc.array(values), fc.nat(7), (arrays, offset) => {
        const weights = Object.fromEntries(
          arrays.map((data, i) => [`w${i}`, { shape: [data.length], data }]),
        );
        const bytes = Buffer.concat([Buffer.alloc(offset), encodeModel({ ...model, weights })]);
        expect(decodeModel(bytes.subarray(offset))).toEqual({ ...model, weights });
      }),
      { seed: 1 },
    );
  });

  it.each([
    [{ tomokit_format: '3' }, /format version 3.*update tomokit/],
    [{ tomokit_format: undefined }, /not a tomokit model/],
    [{ labels: '[' }, /labels is damaged/],
    [{ threshold: '7' }, /not valid at threshold/],
    [{ card: undefined }, /not valid at card/],
  ])('refuses the metadata %o', (change, message) => {
    expect(() => decodeModel(encodeSafetensors(model.weights, { ...texts(), ...change }))).toThrow(message);
  });

  it.each([NaN, Infinity])('neither writes nor reads a weight of %d', (value) => {
    const weights = { bias: { shape: [1], data: Float32Array.of(value) } };
    expect(() => encodeModel({ ...model, weights })).toThrow(`"bias" holds ${value}`);
    expect(() => decodeModel(encodeSafetensors(weights, texts()))).toThrow(`"bias" holds ${value}`);
  });

  it('refuses any changed byte of a tensor, and not another order of the tensors', () => {
    const bytes = encodeModel(model);
    for (let at = bytes.length - 4 * 7; at < bytes.length; at++)
      expect(() => decodeModel(bytes.with(at, bytes[at] ^ 1))).toThrow(/damaged.*checksum/);
    const { filter, bias } = model.weights;
    expect(decodeModel(encodeSafetensors({ bias, filter }, decodeSafetensors(bytes).metadata))).toEqual(
      model,
    );
  });

  it('has the checksum that RFC 3720 gives for 32 bytes of zeros', () => {
    const zeros = { shape: [4], data: new Float32Array(4) };
    const bytes = encodeModel({ ...model, weights: { a: zeros, b: zeros } });
    expect(decodeSafetensors(bytes).metadata.crc32c).toBe('8a9136aa');
  });

  it('says what a foreign file is not', () => {
    expect(() => decodeModel(new Uint8Array())).toThrow(/not a safetensors file/);
    expect(() => decodeModel(fixture('protocol-2.pt'))).toThrow(/tomokit model import/);
  });

  it('refuses every shortened file, and explains any changed byte that it refuses', () => {
    const bytes = encodeModel(model);
    for (let i = 0; i < bytes.length; i++) {
      expect(() => decodeModel(bytes.subarray(0, i))).toThrow(/cut short|not a safetensors/);
      try {
        decodeModel(bytes.with(i, bytes[i] ^ 0x11));
      } catch (error) {
        expect(isTomokitError(error), String(error)).toBe(true);
      }
    }
  });
});

describe('decodeSafetensors', () => {
  it("reads each type from Python's safetensors", () => {
    const { tensors, metadata } = decodeSafetensors(fixture('dtypes.safetensors'));
    expect(metadata).toEqual({ made: 'in Python' });
    for (const [name, expected] of Object.entries(JSON.parse(fixture('expected.json')).typed)) {
      expect({ shape: tensors[name].shape, data: [...tensors[name].data] }, name).toEqual(expected);
    }
  });

  const one = { dtype: 'F32', shape: [1], data_offsets: [0, 4] };
  it.each([
    ['a huge tensor', { a: { ...one, shape: [2 ** 40], data_offsets: [0, 2 ** 42] } }, /cut short/],
    ['a wrong shape', { a: { ...one, shape: [1e9, 1e9] } }, /does not fit/],
    ['a negative side', { a: { ...one, shape: [-1, -1] } }, /not valid at a.shape/],
    ['shared bytes', { a: one, b: one }, /does not fit/],
    ['spare bytes', {}, /goes on after/],
    ['an unknown type', { a: { ...one, dtype: 'F8_E5M2' } }, /has type F8_E5M2/],
  ])('refuses %s', (_, header, message) => {
    expect(() => decodeSafetensors(fileOf(header, 4))).toThrow(message);
  });

  it('refuses a huge header at once', () => {
    expect(() => decodeSafetensors(fileOf({}, 0).fill(255, 0, 8))).toThrow(/more than 4 MiB/);
  });
});

it('checkWeights names what does not fit', () => {
  const check = (shapes) => () => checkWeights(model.weights, shapes);
  expect(check({ filter: [2, 3], bias: [] })).not.toThrow();
  expect(check({ filter: [3, 2], bias: [] })).toThrow('"filter" has shape [2, 3] instead of [3, 2]');
  expect(check({ filter: [2, 3] })).toThrow('no place for "bias"');
  expect(check({ scale: [1] })).toThrow('"scale" is missing');
});

it('does not write a header that it could not read', () => {
  const card = { description: 'x'.repeat(2 ** 22) };
  expect(() => encodeModel({ ...model, metadata: { ...model.metadata, card } })).toThrow('4 MiB');
});
