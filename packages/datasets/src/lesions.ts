import type { Aneurysm } from '@tomokit/annotations';
import { type Finding, type LabelMap, TomokitError, distanceBetween } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';

/** The aneurysms in one scan's annotation. */
export interface Lesions {
  readonly aneurysms: Aneurysm[];
  /** Treated or uncertain aneurysms. Missing one is no error, and detecting one is no false positive. */
  readonly ignored: Aneurysm[];
  /** Binary masks of `aneurysms` and of `ignored` on the scan's grid, if they were outlined. */
  readonly mask?: LabelMap<Uint8Array>;
  readonly ignoredMask?: LabelMap<Uint8Array>;
  readonly findings: Finding[];
}

function union(masks: (LabelMap<Uint8Array> | undefined)[]): LabelMap<Uint8Array> | undefined {
  const [first, ...others] = masks.filter((mask) => mask !== undefined);
  for (const { data } of others) for (let i = 0; i < data.length; i++) first.data[i] |= data[i];
  return first;
}

/** Merges the lesions of several files or layers. The first mask of each kind is modified in place. */
export function joined(parts: readonly Partial<Lesions>[]): Lesions {
  return {
    aneurysms: parts.flatMap((part) => part.aneurysms ?? []),
    ignored: parts.flatMap((part) => part.ignored ?? []),
    mask: union(parts.map(({ mask }) => mask)),
    ignoredMask: union(parts.map(({ ignoredMask }) => ignoredMask)),
    findings: parts.flatMap((part) => part.findings ?? []),
  };
}

/** The same lesions, all as treated or uncertain ones. */
export function allIgnored({ aneurysms, ignored, mask, ignoredMask, findings }: Lesions): Lesions {
  return joined([
    { ignored: aneurysms, ignoredMask: mask, findings },
    { ignored, ignoredMask },
  ]);
}

/** Two files of one case must not mark the same aneurysm, which would then count twice. */
export function assertApart(earlier: Lesions, later: Lesions): void {
  const kinds = [
    ['aneurysms', 'mask'],
    ['ignored', 'ignoredMask'],
  ] as const;
  if (
    kinds.some(
      ([list, mask]) => earlier[list].length && later[list].length && !earlier[mask] !== !later[mask],
    )
  ) {
    throw new TomokitError(
      'bad-input',
      'its folder marks lesions both by points and by masks; keep one kind',
    );
  }
  if (later.aneurysms.some((a) => earlier.aneurysms.some((b) => distanceBetween(a.centre, b.centre) < 0.1))) {
    throw new TomokitError(
      'bad-input',
      'another file of its folder marks the same aneurysm; keep one of them',
    );
  }
}

/** Keeps only the largest component as the aneurysm, for a mask that is meant to hold just one. */
export function asOneLesion(lesions: Lesions): Lesions {
  const { aneurysms, findings } = lesions;
  if (aneurysms.length === 0) throw new TomokitError('bad-input', "this lesion's mask is empty");
  if (aneurysms.length === 1) return lesions;
  const largest = aneurysms.reduce((a, b) => (b.radiusMm > a.radiusMm ? b : a));
  const finding = warning(
    'pieces',
    `one lesion's mask has ${aneurysms.length} pieces; the largest gives its sphere`,
  );
  return { ...lesions, aneurysms: [largest], findings: [...findings, finding] };
}
