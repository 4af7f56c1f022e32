import { createRandom } from '@tomokit/volume';
import { expect, it } from 'vitest';
import { countConfusion } from '../src/index.js';

function runsOf(seed, classes) {
  const random = createRandom(seed);
  let label = 0;
  return new Uint8Array(70_003).map(() =>
    random() < 0.05 ? (label = Math.floor(classes * random())) : label,
  );
}

it.each([1, 5, 256])('counts a long map of bytes with %i classes as it counts plain numbers', (classes) => {
  const [reference, prediction] = [runsOf(1, classes), runsOf(2, classes)];
  for (const options of [{}, { classes: 300 }]) {
    expect(countConfusion(reference, prediction, options)).toEqual(
      countConfusion([...reference], [...prediction], options),
    );
  }
});

it('names a byte that is no class', () => {
  expect(() => countConfusion(runsOf(1, 5), runsOf(2, 5), { classes: 4 })).toThrow('from 0 to 3, but item');
});
