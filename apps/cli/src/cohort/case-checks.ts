import { join } from 'node:path';
import type { AneurysmRecipe } from '@tomokit/aneurysm-detection';
import type { CheckOptions, CheckedCase, DatasetCheck, Problem } from '@tomokit/datasets/node';
import type { OrganPreset } from '@tomokit/organ-segmentation';
import type { Picture } from '@tomokit/report';
import { type Finding, labelMapOn, voxelCount } from '@tomokit/volume';
import { formatQuantity } from '@tomokit/volume/internal';
import { type BackendChoice, startBackend } from '../backend.js';
import type { TaskName } from '../options.js';
import { countOf } from '../output.js';
import { createTrainer } from './trainers.js';
import type { TrainerChoice } from './trainer.js';

export interface Overlay extends Picture {
  readonly case: string;
}

/** Training refuses the first two, and detection cannot find the third. */
const errorCodes = ['not-hounsfield', 'aneurysm-outside-head', 'aneurysm-outside-mask'];

const graded = (finding: Finding): Problem =>
  errorCodes.includes(finding.code) ? { ...finding, severity: 'error' } : finding;

/** A detector can be trained on CT angiograms, but a CT among MR scans is a mistake. */
export function gradeModalities({ cases, problems }: DatasetCheck): Problem[] {
  const ofCt = problems.filter(({ code }) => code === 'wrong-modality');
  if (ofCt.length === cases.length) return problems;
  return problems.map((problem) => (ofCt.includes(problem) ? { ...problem, severity: 'error' } : problem));
}

/** Each pipeline's checks of a case, for the recipe that `train` would follow. With `out` they draw it too, and `overlays` lists the pictures. */
export function pipelineChecks(options: BackendChoice & TrainerChoice & { readonly out?: string }): Pick<
  CheckOptions,
  'checks'
> & {
  overlays: Overlay[];
  recipes: Partial<Record<TaskName, Promise<object>>>;
} {
  const overlays: Overlay[] = [];
  let backend: Promise<unknown> | undefined;
  const recipes: Partial<Record<TaskName, Promise<object>>> = {};
  const recipeOf = (task: TaskName) =>
    (recipes[task] ??= createTrainer(task, options).then(({ recipe }) => recipe));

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
    const { skullStrip } = ((await recipeOf('aneurysm')) as AneurysmRecipe).processing;
    const { mask, keptMl, findings } = await checkAneurysms({ scan, aneurysms }, { skullStrip });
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
    const { preprocessing } = (await recipeOf('organs')) as OrganPreset;
    return preprocessing.hounsfield ? checkHounsfield(scan).map(graded) : [];
  }

  return { checks: [aneurysms, organs], overlays, recipes };
}
