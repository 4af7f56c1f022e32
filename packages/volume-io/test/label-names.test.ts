import { join } from 'node:path';
import { scratchFolder } from '@tomokit/testing';
import { createVolume, scalingAffine } from '@tomokit/volume';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { decodeSegmentation, decodeVolumeInfo, encodeVolume } from '../src/index.js';
import { readSegmentation, writeVolume } from '../src/node.js';

const labels = createVolume(Uint8Array.of(0, 1, 2, 7), {
  size: [2, 1, 2],
  affine: scalingAffine([1, 2, 3]),
  space: 'RAS',
});

/** A NIfTI file with these extensions, each a code and a text. */
async function withExtensions(...extensions: [number, string][]) {
  const plain = Buffer.from(await encodeVolume(labels, { compress: false }));
  const blocks = extensions.map(([code, text]) => {
    const block = Buffer.alloc(16 * Math.ceil((8 + Buffer.byteLength(text)) / 16));
    block.writeInt32LE(block.length);
    block.writeInt32LE(code, 4);
    block.write(text, 8);
    return block;
  });
  const file = Buffer.concat([plain.subarray(0, 352), ...blocks, plain.subarray(352)]);
  file[348] = 1;
  file.writeFloatLE(file.length - 4, 108);
  return file;
}

const table = (rows: string) =>
  `<?xml version="1.0"?> <CaretExtension><Date><![CDATA[2013]]></Date><VolumeInformation Index="0"> <LabelTable>\n${rows}\n</LabelTable></VolumeInformation></CaretExtension>\n  `;
const spleen = table('<Label Key="1" Red="0.0" Alpha="1"><![CDATA[spleen]]></Label>');

it('reads the label table among other extensions, however XML spells its text', async () => {
  const rows = `<Label Key="0"><![CDATA[???]]></Label><Label Red='1' Key='1'>a &amp; b&#233;&#x4e2d;</Label>
    <!-- <Label Key="5">no</Label> --><Label Key="2.0"> <![CDATA[</Label> &amp;]]> </Label>`;
  for (const code of [0, 30]) {
    const { segments, layers } = await decodeSegmentation(
      await withExtensions([6, 'Jane'], [code, table(rows)]),
    );
    expect(segments).toEqual([
      { name: 'a & bé中', label: 1, layer: 0 },
      { name: '</Label> &amp;', label: 2, layer: 0 },
    ]);
    expect([...layers[0].data]).toEqual([0, 1, 2, 7]);
  }
});

it('takes no name from a damaged table or from two that disagree, and says so', async () => {
  const infoOf = async (...texts) =>
    decodeVolumeInfo(await withExtensions(...texts.map((text) => [0, text])));
  const doubtful = { segments: [], findings: [{ code: 'label-table' }] };
  expect(await infoOf(spleen, spleen)).toMatchObject({ segments: [{ name: 'spleen' }], findings: [] });
  expect(await infoOf(spleen, spleen.replace('spleen', 'liver'))).toMatchObject(doubtful);
  expect(await infoOf(spleen.slice(0, spleen.indexOf('leen')))).toMatchObject(doubtful);
  expect(await infoOf(spleen.replace('Key="1"', 'Key="one"'))).toMatchObject(doubtful);
});

it('any name comes back as it was written', () => {
  const piece = fc.constantFrom(']]>', '<![CDATA[', '</Label>', '&amp;', '"', '\\', 'n', 'é', '肝', ']');
  return fc.assert(
    fc.asyncProperty(fc.string({ unit: piece, minLength: 1 }), async (name) => {
      const segments = [{ name, label: 7, layer: 0 }];
      for (const format of ['nifti', 'nrrd'])
        expect((await decodeVolumeInfo(await encodeVolume(labels, { format, segments }))).segments).toEqual(
          segments,
        );
    }),
    { seed: 1, numRuns: 50 },
  );
});

it.each(['a.nii', 'a.nii.gz', 'a.seg.nrrd', 'a.nhdr'])(
  '%s keeps names, but not the background',
  async (name) => {
    const path = join(scratchFolder(), name);
    await writeVolume(path, labels, {
      segments: ['background', 'liver'].map((name, label) => ({ name, label })),
    });
    const { segments, layers } = await readSegmentation(path);
    expect(segments).toEqual([{ name: 'liver', label: 1, layer: 0 }]);
    expect([...layers[0].data]).toEqual([0, 1, 2, 7]);
  },
);
