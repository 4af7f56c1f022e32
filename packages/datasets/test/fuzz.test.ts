import { fuzz, mutated, readsOrExplains } from '@tomokit/testing/fuzz';
import { expect, it } from 'vitest';
import { parseLabelNames, parseManifest } from '../src/index.js';
import { parseOwnSplit } from '../src/internal.js';

it.each([
  [
    'manifest',
    parseManifest,
    'case,image,label,split,fold,label_names\na,a.nii,l.nii,val,1,"1=liver,2-3=kidneys"\nb,b.nii,,,2,\n',
  ],
  ['meta.csv', parseOwnSplit, 'image_id;age;split\r\na;50;train\r\nb;5,5;test\r\n'],
  ['splits_final.json', parseOwnSplit, '[{"train":["a"],"val":["b"]},{"train":["b"],"val":["a"]}]'],
  ['list of names', parseLabelNames, '1=liver,2-3=kidneys,9=ignore'],
])('a damaged %s is read, or gives a message', async (_, parse, sound) => {
  const { read, refused } = await fuzz(400, (random) =>
    readsOrExplains(() => parse(mutated(Buffer.from(sound), random).toString())),
  );
  expect(Math.min(read, refused)).toBeGreaterThan(0);
});
