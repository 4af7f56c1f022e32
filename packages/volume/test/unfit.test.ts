import { expect, it } from 'vitest';
import { assertFitForModel } from '../src/index.js';
import { warning } from '../src/internal.js';

const found = (...codes) => codes.map((code) => warning(code, `it has ${code}`));

it('refuses the findings that no result survives, with advice that leads on', () => {
  const findings = found('shear', 'no-orientation', 'units', 'missing-slices');
  expect(() => assertFitForModel(findings)).toThrow(
    /export the series again.*--allow no-orientation,missing-slices$/,
  );
  expect(() => assertFitForModel(findings, { allow: ['no-orientation'] })).toThrow(/--allow missing-slices$/);
  expect(() => assertFitForModel(findings, { allow: ['no-orientation', 'missing-slices'] })).not.toThrow();
});

it('never allows a flat picture', () => {
  for (const code of ['single-slice', 'no-scan']) {
    expect(() => assertFitForModel(found('no-orientation', code))).toThrow(
      `it has ${code}: give the 3D series`,
    );
    expect(() => assertFitForModel([], { allow: [code] })).toThrow('cannot be allowed');
  }
});
