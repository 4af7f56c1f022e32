import { readFileSync } from 'node:fs';
import { dataPath, describeWithData } from '@tomokit/testing';
import { createRandom, isTomokitError } from '@tomokit/volume';
import fc from 'fast-check';
import { unzipSync, zipSync } from 'fflate';
import { describe, expect, it } from 'vitest';
import { blobSource, openPytorchCheckpoint, openZip, readPytorchCheckpoint } from '../src/index.js';

const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url));
const expected = JSON.parse(fixture('expected.json'));
const read = (pickle, entries = {}) =>
  readPytorchCheckpoint(zipSync({ 'a/data.pkl': Buffer.from(pickle, 'latin1'), ...entries }));

const text = (value) => `\x8c${String.fromCharCode(value.length)}${value}`;
const int = (value) => `J${Buffer.from(Int32Array.of(value).buffer).toString('latin1')}`;
function readView(offset, side, stride, entries = { 'a/data/0': new Uint8Array(8) }) {
  const storage = `(${text('storage')}ctorch\nFloatStorage\n${text('0')}tQ`;
  return read(
    `ctorch._utils\n_rebuild_tensor_v2\n(${storage}${int(offset)}${int(side)}\x85${int(stride)}\x85tR.`,
    entries,
  );
}

describe('readPytorchCheckpoint', () => {
  it.each(['protocol-2.pt', 'protocol-4.pt', 'cuda.pt'])('reads %s as PyTorch wrote it', (name) => {
    const checkpoint = readPytorchCheckpoint(fixture(name));
    for (const group of ['views', 'typed']) {
      const tensors = Object.entries(checkpoint[group]).map(([key, { shape, data }]) => [
        key,
        { shape, data: [...data] },
      ]);
      expect(Object.fromEntries(tensors)).toEqual(expected[group]);
    }
    expect(checkpoint.numpy).toEqual([0.1, -2.5, -7, 200]);
    expect(checkpoint.plain).toEqual({ text: 'größe', 3: [null, true, -70000, 2 ** 40, 1e-3] });
    expect(checkpoint.settings).toEqual({ pythonObject: 'argparse.Namespace' });
    expect(fixture(name).includes('cuda:0')).toBe(name === 'cuda.pt');
  });

  it.each(['core', '_core'])('reads the scalars of numpy.%s', (module) => {
    expect(
      read(`cnumpy.${module}.multiarray\nscalar\ncnumpy\ndtype\n${text('i2')}\x85RC\x02\xfe\xff\x86R.`),
    ).toBe(-2);
  });

  it('reads a long negative number', () => {
    expect(read('\x8a\x05\x00\x00\x00\x00\xff.')).toBe(-(2 ** 32));
  });

  it('gives only the name of a function that the file calls', () => {
    expect(read(`cbuiltins\nprint\n${text('hello')}\x85R.`)).toEqual({ pythonObject: 'builtins.print' });
  });

  it('keeps __proto__ as an ordinary key', () => {
    const dict = read(`}${text('__proto__')}}${text('a')}K\x01ss.`);
    expect(Object.keys(dict)).toEqual(['__proto__']);
    expect(dict.a).toBeUndefined();
  });

  it('refuses a view that leaves its storage, or dwarfs its file', () => {
    expect(readView(0, 2, 1).shape).toEqual([2]);
    expect(() => readView(1, 2, 1)).toThrow(/outside its data/);
    expect(() => readView(1, 2, -1)).toThrow(/no valid shape/);
    expect(() => readView(0, 2e9, 0)).toThrow(/more data than its file/);
    expect(() => readView(0, 2, 1, {})).toThrow(/data is missing/);
  });

  it('refuses an endless pickle', () => {
    expect(() => read('N'.repeat(1_100_000))).toThrow(/too many objects/);
  });

  it('refuses at once an archive that would take long to inflate', () => {
    const random = createRandom(1);
    const noise = new Uint8Array(300_000).map(() => 256 * random());
    expect(() => read('N.', { 'a/data/0': noise })).toThrow(/is compressed/);
  });

  it('names other kinds of file', () => {
    expect(() => readPytorchCheckpoint(Buffer.from('some text'))).toThrow(/not a PyTorch checkpoint/);
    expect(() => readPytorchCheckpoint(zipSync({ 'a.npy': new Uint8Array(1) }))).toThrow(/no data.pkl/);
    expect(() => readPytorchCheckpoint(Uint8Array.of(0x80, 2))).toThrow(/before 1.6/);
    expect(() => readPytorchCheckpoint(fixture('cuda.pt').subarray(0, 999))).toThrow(/cut short/);
    expect(() => read('N.', { 'a/byteorder': Buffer.from('big') })).toThrow(/big-endian/);
  });

  it('reads or explains a pickle with any byte changed', () => {
    const entries = unzipSync(fixture('cuda.pt'));
    const pickle = entries['cuda/data.pkl'];
    fc.assert(
      fc.property(fc.nat(pickle.length - 1), fc.nat(255), (position, byte) => {
        try {
          readPytorchCheckpoint(
            zipSync({ ...entries, 'cuda/data.pkl': pickle.with(position, byte) }, { level: 0 }),
          );
        } catch (error) {
          expect(isTomokitError(error), String(error)).toBe(true);
        }
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});

describe('openPytorchCheckpoint', () => {
  const sourceOf = (bytes) => blobSource(new Blob([bytes]));
  async function readGroups(source) {
    const checkpoint = await openPytorchCheckpoint(source);
    return checkpoint.read(['views', 'typed'].flatMap((group) => Object.values(checkpoint.content[group])));
  }

  it.each([0, 6])('reads the same tensors from inside a zip of level %i', async (level) => {
    const [entry] = await openZip(sourceOf(zipSync({ 'a/b.pt': fixture('protocol-2.pt') }, { level })));
    const tensors = (await readGroups(entry)).map(({ shape, data }) => ({ shape, data: [...data] }));
    expect(tensors).toEqual([...Object.values(expected.views), ...Object.values(expected.typed)]);
  });

  it('reads only the tensors that are asked for, and notices a changed value', async () => {
    const storage = `(${text('storage')}ctorch\nFloatStorage\n${text('0')}tQ`;
    const pickle = `ctorch._utils\n_rebuild_tensor_v2\n(${storage}K\x00K\x02\x85K\x01\x85tR.`;
    const entries = { 'a/data.pkl': Buffer.from(pickle, 'latin1'), 'a/data/0': Buffer.from('12345678') };
    const bytes = Buffer.from(zipSync(entries, { level: 0 }));
    bytes[bytes.indexOf('12345678')]++;
    const checkpoint = await openPytorchCheckpoint(sourceOf(bytes));
    expect(checkpoint.content).toEqual({ shape: [2] });
    await expect(checkpoint.read([checkpoint.content])).rejects.toThrow('does not match its checksum');
  });

  it('reads past half a million logged scalars', async () => {
    const start = `cnumpy.core.multiarray\nscalar\nq\x00cnumpy\ndtype\n${text('f8')}\x85Rq\x01c_codecs\nencode\nq\x02`;
    const put = 'r\xff\xff\x00\x00';
    const half = `h\x00h\x01h\x02${text('\0\0\0\0\0\0\xc3\xa0?')}${put}N\x86${put}R${put}\x86${put}R${put}`;
    const pickle = Buffer.from(`${start}](${half.repeat(500_000)}e.`, 'latin1');
    const { content } = await openPytorchCheckpoint(
      sourceOf(zipSync({ 'a/data.pkl': pickle }, { level: 0 })),
    );
    expect([content.length, content.at(-1)]).toEqual([500_000, 0.5]);
  });

  it('leaves out a log, but not what later values take from it', async () => {
    const numbers = 'K\x07\x94'.repeat(100);
    const log = `}(${text('a')}](${numbers}e${text('b')}](${numbers}${text('shared')}\x94e(${numbers}eu`;
    const rest = `${text('name')}h\xc8${text('list')}](${numbers}e${text('own')}K\x09\x94${text('again')}j\x91\x01\0\0`;
    const pickle = Buffer.from(`}(${text('logging')}${log}${rest}u.`, 'latin1');
    const source = sourceOf(zipSync({ 'a/data.pkl': pickle }));
    const { logging, ...others } = (await openPytorchCheckpoint(source)).content;
    expect([logging.a.length, logging.b.length]).toEqual([100, 201]);
    expect(others).toEqual({ name: 'shared', list: Array(100).fill(7), own: 9, again: 9 });
    expect((await openPytorchCheckpoint(source, { omit: ['logging'] })).content).toEqual(others);
  });

  it('reads or explains a zipped checkpoint with any byte changed', async () => {
    const zips = [fixture('protocol-4.pt'), zipSync(unzipSync(fixture('protocol-4.pt')))];
    const change = fc.asyncProperty(fc.constantFrom(...zips), fc.nat(1500), fc.nat(255), (zip, back, byte) =>
      readGroups(sourceOf(zip.with(-1 - back, byte))).then(
        () => true,
        (error) => isTomokitError(error),
      ),
    );
    await fc.assert(change, { seed: 1, numRuns: 60 });
  });
});

describeWithData("SCONet's checkpoint", () => {
  it('has its 95 tensors and its optimiser state', () => {
    const golden = JSON.parse(readFileSync(dataPath('golden/sconet/expected.json'), 'utf8')).checkpoint;
    const { model, optimizer, ...counters } = readPytorchCheckpoint(
      readFileSync(dataPath('golden/sconet/model_best.pt')),
    );
    expect(counters).toEqual({ epoch_it: 11, it: 275, loss_val_best: golden.loss_val_best });
    expect(Object.keys(model)).toEqual(Object.keys(golden.tensors));
    expect(Object.keys(model)).toHaveLength(95);
    for (const [name, { shape, sum }] of Object.entries(golden.tensors)) {
      expect(model[name].shape).toEqual(shape);
      expect(model[name].data.reduce((a, b) => a + b, 0)).toBeCloseTo(sum, 8);
    }
    expect(optimizer.param_groups[0]).toMatchObject({ lr: 1e-3, betas: [0.9, 0.999] });
    expect(optimizer.state[0].step.data[0]).toBe(275);
    expect(optimizer.state[0].exp_avg_sq.shape).toEqual(Object.values(model)[0].shape);
  });
});
