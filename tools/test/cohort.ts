import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { formatDetectionsCsv } from '@tomokit/annotations';
import { scratchFolder } from '@tomokit/testing';
import { createLabelMap, createVolume, scalingAffine } from '@tomokit/volume';
import { writeVolume } from '@tomokit/volume-io/node';

export const placement = { size: [8, 8, 8], affine: scalingAffine([1, 1, 1]), space: 'RAS' };
export const scan = createVolume(
  Int16Array.from({ length: 512 }, (_, i) => i - 100),
  placement,
);
export const labels = createLabelMap(new Uint8Array(512).fill(1, 128, 256), placement);
export const detections = [{ centre: [6, 6, 6], sizeMm: 2, score: 0.9 }];

/** Two cases with both references in `manifest.csv`, and both predictions in `pred`. Gives paths in their folder. */
export async function writeCohort() {
  const folder = scratchFolder();
  const at = (...names) => join(folder, ...names);
  const rows = ['case,image,label,annotation'];
  for (const [i, name] of ['a', 'b'].entries()) {
    await writeVolume(at(`${name}.nii`), { ...scan, data: scan.data.map((value) => value + i) });
    await writeVolume(at(`${name}-labels.nii`), labels);
    await writeVolume(at('pred', name, 'labels.nii.gz'), { ...labels, data: labels.data.with(0, 1) });
    await writeVolume(at('pred', name, 'probability.nii.gz'), labels);
    writeFileSync(at('pred', name, 'detections.csv'), formatDetectionsCsv(detections));
    rows.push(`${name},${name}.nii,${name}-labels.nii,points.csv`);
  }
  writeFileSync(at('points.csv'), 'x,y,z\n1,2,2\n3,2,2\n');
  writeFileSync(at('labels.json'), '{"1": "liver"}');
  writeFileSync(at('manifest.csv'), rows.join('\n'));
  return at;
}
