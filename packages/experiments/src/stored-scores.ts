import { TomokitError } from '@tomokit/volume';
import { checkText } from '@tomokit/volume/internal';
import { z } from 'zod';
import { byPatient } from './bootstrap.js';
import { type CaseResult, type Evaluation, checkEvaluation, presences } from './evaluation.js';
import { summarised } from './groups.js';
import { usedModelSchema } from './used-model.js';

const format = 'tomokit-scores';
const formatVersion = 1;

/** JSON has no NaN. */
const value = z
  .number()
  .nullable()
  .transform((number) => number ?? NaN);
const point = z.tuple([z.number(), z.number(), z.number()]);

const aneurysmScore = z
  .object({
    lesions: z.array(z.object({ score: z.number().optional() })),
    spheres: z.array(z.object({ centre: point, radiusMm: z.number() })),
    detections: z.array(
      z.object({ score: z.number(), outcome: z.enum(['hit', 'false-positive', 'ignored']) }),
    ),
    centres: z.array(point).optional(),
    found: z.number(),
    falsePositives: z.number(),
    sensitivity: value,
    missing: z.boolean().optional(),
  })
  .refine(({ lesions, spheres }) => lesions.length === spheres.length);

const organScore = z.object({
  organ: z.string(),
  presence: z.enum(presences),
  ...{ dice: value, kappa: value, surfaceDice: value, hausdorff95Mm: value, hausdorffMm: value },
  // Earlier scores lack it.
  meanSurfaceDistanceMm: value.prefault(null),
  ...{ referenceMl: value, predictionMl: value },
});

const scanId = z.object({ file: z.string(), voxels: z.string(), boundsMm: z.array(z.number()) }).partial();

function cohort<Score>(score: z.ZodType<Score>) {
  const one = z.object({
    name: z.string(),
    patient: z.string().optional(),
    status: z.enum(['scored', 'missing', 'unread']),
    trainedOn: z.boolean().optional(),
    scan: scanId.optional(),
    predictionSha256: z.string().optional(),
    score: score.optional(),
  });
  const cases = z.array(one.transform((result) => ({ ...result, findings: [] })));
  return { models: z.array(usedModelSchema).optional(), cases };
}

const schema = z.discriminatedUnion('task', [
  z.object({
    task: z.literal('aneurysm'),
    rule: z.enum(['official', 'component']),
    threshold: z.number().optional(),
    ...cohort(aneurysmScore),
  }),
  z.object({ task: z.literal('organs'), toleranceMm: z.number(), ...cohort(z.array(organScore)) }),
]);

/** Formats an evaluation as `scores.json`, for a later comparison. Patients are numbered, not named. */
export function formatScores(evaluation: Evaluation): string {
  checkEvaluation(evaluation);
  const people = byPatient<CaseResult<unknown>>(evaluation.cases, ({ patient }) => patient);
  const numbers = new Map(people.flatMap((own, i) => own.map((one) => [one, `${i + 1}`])));
  const cases = evaluation.cases.map((one) => ({ ...one, patient: numbers.get(one) }));
  const stored = schema.parse(JSON.parse(JSON.stringify({ ...evaluation, cases })));
  return `${JSON.stringify({ format, formatVersion, ...stored }, (key, item: unknown) => (key === 'findings' ? undefined : item))}\n`;
}

/** Reads `scores.json`, and summarises it again. Findings and groups are not stored. */
export function parseScores(text: string): Evaluation {
  checkText(text);
  try {
    const json: unknown = JSON.parse(text);
    const header = z.object({ format: z.literal(format), formatVersion: z.number() }).parse(json);
    if (header.formatVersion <= formatVersion) return summarised(schema.parse(json));
  } catch (cause) {
    throw new TomokitError('bad-input', 'these scores are damaged, or were not written by evaluate', {
      cause,
    });
  }
  throw new TomokitError('unsupported', 'these scores were written by a newer tomokit: upgrade to read them');
}
