import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseTable } from '@tomokit/annotations';
import { scratchFolder } from '@tomokit/testing';
import { createRandom, createVolume, labelMapOn, scalingAffine } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';

function drawn(spacing, valueAt) {
  const size = [28, 24, 20];
  const random = createRandom(1);
  const data = Int16Array.from({ length: 28 * 24 * 20 }, (_, i) => {
    return valueAt(i % 28, Math.floor(i / 28) % 24, Math.floor(i / (28 * 24))) + 10 * random();
  });
  return createVolume(data, { size, affine: scalingAffine([spacing, spacing, spacing]), space: 'RAS' });
}

/** A vessel with a ball on it, and a body with one organ: about as small as the pipelines accept. */
export async function smallData() {
  const folder = scratchFolder();
  const at = (...parts) => join(folder, ...parts);
  const inBall = (x, y, z, radius) => Math.hypot(x - 14, y - 12, z - 10) < radius;
  const head = drawn(1, (x, y, z) => (inBall(x, y, z, 3) || Math.hypot(y - 8, z - 10) < 1.5 ? 500 : 100));
  const body = drawn(2, (x, y, z) => (inBall(x, y, z, 5) ? 400 : inBall(x, y, z, 10) ? 0 : -1000));
  await writeVolume(at('head.nii.gz'), head);
  await writeVolume(at('body.nii.gz'), body);
  await writeVolume(
    at('organ.nii.gz'),
    labelMapOn(
      body,
      Uint8Array.from(body.data, (value) => +(value > 200)),
    ),
  );
  await writeVolume(
    at('ball.nii.gz'),
    labelMapOn(
      head,
      Uint8Array.from(drawn(1, (x, y, z) => 99 * +inBall(x, y, z, 3)).data, (value) => +(value > 50)),
    ),
  );
  writeFileSync(
    at('aneurysm.csv'),
    'case,image,annotation\nread,head.nii.gz,ball.nii.gz\nunread,head.nii.gz,\n',
  );
  writeFileSync(
    at('organs.csv'),
    'case,image,label,label_names\nread,body.nii.gz,organ.nii.gz,1=liver|2=kidneys|3=spleen|4=pancreas\nunread,body.nii.gz,\n',
  );
  return { at, head, body };
}

export const readRows = (path, column = 'case') =>
  parseTable(readFileSync(path, 'utf8'), { required: [column] }).rows.map(({ cells }) => cells);
