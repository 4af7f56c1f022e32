import type { Aneurysm } from '@tomokit/annotations';
import { type Finding, type LabelMap, TomokitError, distanceBetween } from '@tomokit/volume';
import { warning } from '@tomokit/volume/internal';

/** What one scan's annotation says. */
export interface Lesions {
  readonly aneurysms: Aneurysm[];
  /** Treated or uncertain: neither lesions to find nor places for false positives. */
  readonly ignored: Aneurysm[];
  /** The voxels of each kind on the scan's grid, if they were outlined. */
  readonly mask?: LabelMap<Uint8Array>;
  readonly ignoredMask?: LabelMap<Uint8Array>;
  readonly findings: Finding[];
}

function union(masks: (LabelMap<Uint8Array> | undefined)[]): LabelMap<Uint8Array> | undefined {
  const [first, ...others] = masks.filter((mask) => mask !== undefined);
  for (const { data } of others) for (let i = 0; i < data.length; i++) first.data[i] |= data[i];
  return first;
}

/** The lesions of several files or layers as one. The first masks are painted over. */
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

/** For a mask that stands for one aneurysm. Specks beside it are not further ones. */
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
