import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchFolder } from '@tomokit/testing';
import { createRandom, createVolume, labelMapOn, scalingAffine } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';

const size = [28, 24, 20];

function drawn(seed, spacing, valueAt) {
  const random = createRandom(seed);
  const data = Int16Array.from(
    { length: 28 * 24 * 20 },
    (_, i) => valueAt(i % 28, Math.floor(i / 28) % 24, Math.floor(i / (28 * 24))) + 10 * random(),
  );
  return createVolume(data, { size, affine: scalingAffine([spacing, spacing, spacing]), space: 'RAS' });
}

/** By default four patients, `p0` to `p3`, in `manifest.csv`, in a folder whose name a shell or Slurm would misread. */
export async function smallCohort(task = 'aneurysm', count = 4) {
  const home = process.platform === 'win32' ? '$HOME' : '"$HOME"';
  const folder = join(scratchFolder(), `it's 100%j ${home} \`x\``);
  const at = (...parts) => join(folder, ...parts);
  const rows = [`case,image,${task === 'aneurysm' ? 'annotation' : 'label'},site`];
  for (let i = 0; i < count; i++) {
    const from = (x, y, z) => Math.hypot(x - 11 - 2 * (i % 4), y - 12, z - 10);
    const scan =
      task === 'aneurysm'
        ? drawn(i, 1, (x, y, z) => (from(x, y, z) < 3.5 || Math.hypot(y - 8, z - 10) < 1.5 ? 500 : 100))
        : drawn(i, 2, (x, y, z) => (from(x, y, z) < 5 ? 400 : from(x, y, z) < 10 ? 0 : -1000));
    await writeVolume(at(`p${i}.nii.gz`), scan);
    const reference = task === 'aneurysm' ? `p${i}.csv` : `organ${i}.nii.gz`;
    if (task === 'aneurysm') writeFileSync(at(reference), `x,y,z,radius\n${11 + 2 * (i % 4)},12,10,3.5\n`);
    else
      await writeVolume(
        at(reference),
        labelMapOn(
          scan,
          Uint8Array.from(scan.data, (value) => +(value > 200)),
        ),
      );
    rows.push(`p${i},p${i}.nii.gz,${reference},${i < 2 ? 'Ashworth' : 'Birtwistle'}`);
  }
  if (task !== 'aneurysm')
    writeFileSync(at('labels.json'), JSON.stringify({ liver: 1, kidneys: 2, spleen: 3, pancreas: 4 }));
  writeFileSync(at('manifest.csv'), rows.join('\n'));
  return { at, json: (...parts) => JSON.parse(readFileSync(at(...parts), 'utf8')) };
}
