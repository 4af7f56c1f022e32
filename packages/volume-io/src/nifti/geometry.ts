import {
  type Affine,
  type Finding,
  type Grid,
  type SourceGeometry,
  TomokitError,
  type Vec3,
  axisCodes,
  multiplyAffines,
  perAxis,
  scalingAffine,
  spacingMm,
} from '@tomokit/volume';
import { cornerGapMm, note, warning } from '@tomokit/volume/internal';
import { assertUsable, gridFindings, isUsable } from '../geometry.js';
import { directionConflict, sizeConflict } from './conflicts.js';
import type { NiftiFields } from './fields.js';
import { qformToAffine } from './quaternion.js';

/** How a NIfTI file's voxels are placed. */
export interface GeometryOptions {
  /**
   * What to use if the header contradicts itself: the `sform`, the `qform`, or the sform's directions with
   * the voxel size of `pixdim`. If this is unset, conflicting voxel sizes or orientations are an error.
   */
  readonly prefer?: 'sform' | 'qform' | 'pixdim';
}

export interface Geometry {
  readonly grid: Grid;
  readonly placedBy: 'sform' | 'qform' | 'spacing';
  readonly findings: Finding[];
}

/** NIfTI's codes for units of length, and each one in millimetres. */
export const unitsMm = new Map([
  [1, 1000],
  [2, 1],
  [3, 0.001],
]);

export const scaledAffine = (affine: Affine, factor: number): Affine =>
  multiplyAffines(scalingAffine([factor, factor, factor]), affine);

/** nibabel's geometry for a file without orientation: centred on the origin, with x towards the left. */
export function centredAffine(
  size: Vec3,
  spacing: Vec3,
  centre = perAxis((axis) => (size[axis] - 1) / 2),
): Affine {
  const scale: Vec3 = [-spacing[0], spacing[1], spacing[2]];
  return scalingAffine(
    scale,
    perAxis((axis) => 0 - scale[axis] * centre[axis]),
  );
}

const knownCode = (code: number): number => (code >= 1 && code <= 5 ? code : 0);

/** The header's qform and sform, in millimetres. A missing qform is built from the spacing alone. */
function statedForms({ fields, sformRows, size, version, centre }: NiftiFields): Required<SourceGeometry> {
  const unitMm = unitsMm.get(fields.xyzt_units & 7) ?? 1;
  // A single slice need not state its thickness.
  const spacing = perAxis((axis) => Math.abs(fields.pixDims[axis + 1]) || (size[axis] === 1 ? 1 : 0));
  const qformCode = knownCode(fields.qform_code);
  const qform = qformCode
    ? qformToAffine(
        {
          rotation: [fields.quatern_b, fields.quatern_c, fields.quatern_d],
          spacing,
          handedness: fields.pixDims[0] === -1 ? -1 : 1,
          offset: [fields.qoffset_x, fields.qoffset_y, fields.qoffset_z],
        },
        version === 1 ? 2 ** -23 : Number.EPSILON,
      )
    : centredAffine(size, spacing, centre);
  const inMm = (affine: Affine): Affine => affine.map((value, i) => (i < 12 ? value * unitMm : value));
  const sform = inMm(Float64Array.of(...sformRows, 0, 0, 0, 1));
  return { qformCode, qform: inMm(qform), sformCode: knownCode(fields.sform_code), sform, unitMm };
}

function findingsOf(grid: Grid, stated: Required<SourceGeometry>, placedBy: Geometry['placedBy']): Finding[] {
  const findings = gridFindings(grid, placedBy);
  const warn = (code: string, message: string): number => findings.push(warning(code, message));
  if (stated.qformCode && stated.sformCode) {
    const gapMm = cornerGapMm(grid.size, stated.qform, stated.sform);
    if (!isUsable(stated.qform) || !isUsable(stated.sform)) {
      warn(
        'damaged-form',
        `one of the qform and the sform is damaged; the ${placedBy} is sound, and is used`,
      );
    } else if (gapMm > Math.min(...spacingMm(grid.affine)) / 2) {
      warn(
        'qform-sform-differ',
        `the qform (${axisCodes(stated.qform)}) and the sform (${axisCodes(stated.sform)}) are up to ${gapMm.toFixed(2)} mm apart; the ${placedBy} is used, and other programs may use the other`,
      );
    }
  }
  if (stated.unitMm !== 1) {
    const unit = stated.unitMm > 1 ? 'metres' : 'micrometres';
    warn('units', `the header's lengths are in ${unit}, and were converted to millimetres`);
  }
  return findings;
}

/** nibabel's rule: the sform if coded, else the qform, else the spacing. As in ITK, skip a damaged form. */
function placingForm(stated: SourceGeometry, prefer: GeometryOptions['prefer']): Geometry['placedBy'] {
  const order = prefer === 'qform' ? (['qform', 'sform'] as const) : (['sform', 'qform'] as const);
  const coded = order.filter((form) => stated[`${form}Code`]);
  return coded.find((form) => isUsable(stated[form])) ?? coded[0] ?? 'spacing';
}

function ambiguous(conflict: string, other: string): TomokitError {
  return new TomokitError(
    'bad-input',
    `${conflict}; choose with --prefer sform or --prefer ${other}, and \`tomokit convert\` with that option writes a settled copy`,
  );
}

/** Resolves a conflict in the header by `prefer`. The grid has no `source`, so outputs lose the conflict. */
function settled(
  { fields, size }: NiftiFields,
  stated: Required<SourceGeometry>,
  prefer: GeometryOptions['prefer'],
): Geometry | undefined {
  const { sform, qform, sformCode, qformCode, unitMm } = stated;
  if (!sformCode || !isUsable(sform)) return undefined;
  const hasQform = qformCode > 0 && isUsable(qform);
  const pixdimMm = perAxis((axis) => Math.abs(fields.pixDims[axis + 1]) * unitMm);
  const directions = hasQform ? directionConflict(stated) : undefined;
  if (directions && prefer !== 'sform' && prefer !== 'qform') throw ambiguous(directions, 'qform');
  const conflict = directions ?? sizeConflict(sform, pixdimMm, size);
  if (!conflict) return undefined;
  if (!prefer) throw ambiguous(conflict, 'pixdim');
  // Without a code, pixdim is all there is of the qform.
  const used = prefer === 'qform' && !hasQform ? 'pixdim' : prefer;
  const scale = perAxis((axis) => pixdimMm[axis] / spacingMm(sform)[axis] || 1);
  const affine = { sform, qform, pixdim: multiplyAffines(sform, scalingAffine(scale)) }[used];
  assertUsable(affine, used);
  const grid = { size, affine };
  const placedBy = used === 'qform' ? 'qform' : 'sform';
  const chosen = note('preferred', `${conflict}; the ${used} is used`);
  return { grid, placedBy, findings: [...gridFindings(grid, placedBy), chosen] };
}

export function geometryOf(header: NiftiFields, { prefer }: GeometryOptions): Geometry {
  if (prefer !== undefined && !['sform', 'qform', 'pixdim'].includes(prefer))
    throw new TomokitError('bad-argument', `prefer is sform, qform or pixdim, not ${prefer}`);
  const { size } = header;
  const stated = statedForms(header);
  const placedBy = placingForm(stated, prefer);
  const affine = placedBy === 'sform' ? stated.sform : stated.qform;
  assertUsable(affine, placedBy);
  const finestMm = Math.min(...spacingMm(affine));
  if (stated.unitMm > 1 && finestMm > 50) {
    throw new TomokitError(
      'bad-input',
      `the header's lengths are in metres, which makes a voxel ${finestMm.toFixed(0)} mm wide; if they are millimetres, set xyzt_units to 2, as nibabel's header.set_xyzt_units('mm') does`,
    );
  }
  const chosen = settled(header, stated, prefer);
  if (chosen) return chosen;
  const source = {
    ...stated,
    ...(!isUsable(stated.qform) && { qformCode: 0, qform: centredAffine(size, spacingMm(affine)) }),
    ...(!isUsable(stated.sform) && { sformCode: 0, sform: affine }),
  };
  const grid = { size, affine, source };
  return { grid, placedBy, findings: findingsOf(grid, stated, placedBy) };
}
