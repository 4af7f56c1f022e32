import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { encodeEventHeader, encodeScalarEvent } from '../src/index.js';

it("writes the bytes of TensorBoard's own writer, and leaves out what is no number", () => {
  const values = { loss: 0.1, kappa: -0.25, dice: NaN, rate: 0, none: null, organDice: { côlon: 1 } };
  expect(Buffer.concat([encodeEventHeader(1e9), encodeScalarEvent(1e9 + 0.5, 300, values)])).toEqual(
    readFileSync(new URL('fixtures/scalars.tfrecord', import.meta.url)),
  );
});
