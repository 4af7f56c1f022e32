import { createHash } from 'node:crypto';
import { expect, it } from 'vitest';
import { pseudonymOfSeries } from '../src/internal.js';

it("a series with a blank UID keeps the pseudonym that stored results have: that of its first file's bytes as Latin-1", async () => {
  const sha256 = (content) => createHash('sha256').update(content).digest('hex');
  const bytes = Uint8Array.from({ length: 256 }, (_, i) => i);
  const series = { studyUid: '', patientKey: '', seriesUid: '1.2', files: ['b', 'a'] };
  const name = await pseudonymOfSeries(series, async (file) => ({ a: bytes })[file], sha256);
  expect(name).toBe(`case-${sha256(Buffer.from(bytes).toString('latin1')).slice(0, 12)}`);
});
