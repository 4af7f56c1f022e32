import { join } from 'node:path';
import type { CheckOptions, CheckedCase, Problem } from '@tomokit/datasets/node';
import type { Picture } from '@tomokit/report';
import { type Finding, labelMapOn, voxelCount } from '@tomokit/volume';
import { formatQuantity } from '@tomokit/volume/internal';
import { type BackendChoice, startBackend } from '../backend.js';
import type { TaskName } from '../options.js';
import { countOf } from '../output.js';

export interface Overlay extends Picture {
  readonly case: string;
}

/** Prediction goes on past these, with a warning. In a cohort they make the results wrong. */
const errorCodes = ['not-hounsfield', 'wrong-modality', 'aneurysm-outside-head', 'aneurysm-outside-mask'];

const graded = (finding: Finding): Problem =>
  errorCodes.includes(finding.code) ? { ...finding, severity: 'error' } : finding;

/** Each pipeline's checks of a case. With `out` they draw it too, and `overlays` lists the pictures. */
export function pipelineChecks(
  options: BackendChoice & { readonly out?: string },
): Pick<CheckOptions, 'checks'> & { overlays: Overlay[] } {
  const overlays: Overlay[] = [];
  let backend: Promise<unknown> | undefined;

  async function draw(
    { entry, index }: CheckedCase,
    task: TaskName,
    caption: string,
    render: (report: typeof import('@tomokit/report')) => Uint8Array,
  ) {
    if (options.out === undefined) return;
    const { writeFileAtomically } = await import('@tomokit/volume/node/internal');
    // The name may be one of the problems: used twice, or unfit for a file.
    const png = `overlays/${index + 1}-${entry.name.replace(/[^\w-]/g, '_').slice(0, 100)}-${task}.png`;
    await writeFileAtomically(join(options.out, png), render(await import('@tomokit/report')));
    overlays.push({ case: entry.name, caption, png });
  }

  async function aneurysms(checked: CheckedCase): Promise<Problem[]> {
    const { scan, columns, lesions: { aneurysms = [], ignored = [] } = {} } = checked;
    if (!columns.includes('annotation')) return [];
    const { checkAneurysms } = await import('@tomokit/aneurysm-detection');
    await (backend ??= startBackend(options));
    const { mask, keptMl, findings } = await checkAneurysms({ scan, aneurysms });
    const circles = [...aneurysms, ...ignored].map(({ centre, radiusMm }) => ({
      centre,
      sizeMm: 2 * radiusMm,
    }));
    const caption =
      countOf(aneurysms.length, 'aneurysm') +
      (ignored.length > 0 ? ` and then ${ignored.length} ignored` : '');
    await draw(
      checked,
      'aneurysm',
      `The annotation on the ${formatQuantity(keptMl)} ml that the skull strip keeps`,
      (report) =>
        report.renderDetectionOverview(scan, circles, {
          searched: mask,
          caption: checked.lesions ? caption : 'no annotation',
        }),
    );
    return findings.map(graded);
  }

  async function organs(checked: CheckedCase): Promise<Problem[]> {
    const { scan, columns, organs } = checked;
    if (!columns.includes('label')) return [];
    const { checkHounsfield } = await import('@tomokit/organ-segmentation');
    const names = organs && { ...['background', ...organs.organs], [organs.ignore]: 'ignore' };
    await draw(checked, 'organs', 'The labels on the scan', (report) =>
      report.renderSegmentationOverview(
        scan,
        organs?.labels ?? labelMapOn(scan, new Uint8Array(voxelCount(scan))),
        { names },
      ),
    );
    return checkHounsfield(scan).map(graded);
  }

  return { checks: [aneurysms, organs], overlays };
}
