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
import { cornerGapMm, warning } from '@tomokit/volume/internal';
import { assertUsable, gridFindings, isUsable } from '../geometry.js';
import type { NiftiFields } from './fields.js';
import { qformToAffine } from './quaternion.js';

/** How a NIfTI file's voxels are placed. */
export interface GeometryOptions {
  /** Which form places the voxels when a file has both. Default `sform`, as in nibabel. */
  readonly prefer?: 'sform' | 'qform';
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

/** Both forms in millimetres, as the header states them. Without a qform, its place holds the spacing. */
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

/** nibabel's rule: the sform if it has a code, else the qform if it has one, else the spacing alone. */
export function geometryOf(header: NiftiFields, { prefer = 'sform' }: GeometryOptions): Geometry {
  const { size } = header;
  const stated = statedForms(header);
  const skipsSform = !stated.sformCode || (prefer === 'qform' && stated.qformCode);
  const placedBy = !skipsSform ? 'sform' : stated.qformCode ? 'qform' : 'spacing';
  const affine = placedBy === 'sform' ? stated.sform : stated.qform;
  assertUsable(affine, placedBy);
  const finestMm = Math.min(...spacingMm(affine));
  if (stated.unitMm > 1 && finestMm > 50) {
    throw new TomokitError(
      'bad-input',
      `the header's lengths are in metres, which makes a voxel ${finestMm.toFixed(0)} mm wide; if they are millimetres, set xyzt_units to 2`,
    );
  }
  const source = {
    ...stated,
    ...(!isUsable(stated.qform) && { qformCode: 0, qform: centredAffine(size, spacingMm(affine)) }),
    ...(!isUsable(stated.sform) && { sformCode: 0, sform: affine }),
  };
  const grid = { size, affine, source };
  return { grid, placedBy, findings: findingsOf(grid, stated, placedBy) };
}
