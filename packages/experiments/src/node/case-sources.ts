// What a prediction came from, as `detect`, `segment` and `writeResults` record it. Other tools record nothing.
import { basename, dirname, resolve } from 'node:path';
import type { Case, ScanId } from '@tomokit/datasets';
import { type StoredCase, isResultOf } from '@tomokit/datasets/node';
import { auditFiles, readScanId } from '@tomokit/datasets/node/internal';
import { type Finding, TomokitError, isTomokitError } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';
import { fileHash } from '@tomokit/volume/node/internal';
import { type UsedModel, usedModelSchema } from '../used-model.js';

export function usedModels(cases: readonly StoredCase[]): UsedModel[] {
  const models = new Map(cases.map(({ record }) => [record?.model?.sha256, record?.model]));
  return [...models.values()].flatMap((model) => usedModelSchema.safeParse(model).data ?? []);
}

/** Scoring reports a file that it needs and cannot read. */
function unlessUnreadable(error: unknown): undefined {
  if (!isTomokitError(error)) throw error;
}

/** Throws if a prediction is left from an earlier run, or is another scan's. Returns the hashes of both. */
export async function checkSource(
  { image, prefer, volume }: Case,
  prediction: string | undefined,
  stored: StoredCase | undefined,
): Promise<{ scan?: ScanId; predictionSha256?: string; findings: Finding[] }> {
  if (stored && stored.status !== 'ok') {
    const ending = stored.status === 'failed' ? 'failed' : 'has not finished';
    throw new TomokitError(
      'bad-input',
      `its latest run ${ending}, so its files may be an earlier one's. Run it again, or move its folder away to count it as missed`,
    );
  }
  const isOwn = stored && (await isResultOf(stored, image, { prefer, volume }).catch(unlessUnreadable));
  if (isOwn === false) {
    throw new TomokitError(
      'bad-input',
      'its prediction was computed from another scan. Predict it again, or list that scan as its image',
    );
  }
  const scan =
    (isOwn && stored.record?.scan) || (await readScanId(image, { prefer, volume }).catch(unlessUnreadable));
  if (!prediction) return { scan, findings: [] };
  const name = basename(prediction);
  const isListed =
    stored?.record?.files[name] !== undefined && resolve(dirname(prediction)) === resolve(stored.folder);
  const predictionSha256 = await fileHash(prediction).catch(unlessUnreadable);
  const known = { [name]: predictionSha256 };
  const { edited = [] } = isListed ? await auditFiles(stored.folder, stored.record, [name], known) : {};
  const findings = edited.map((file) =>
    warning('edited', `its ${file} was changed after the model wrote it`),
  );
  return { scan, predictionSha256, findings };
}
