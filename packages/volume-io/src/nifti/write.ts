import { type Grid, type SourceGeometry, spacingMm } from '@tomokit/volume';
import { cornerGapMm } from '@tomokit/volume/internal';
import { NIFTI1 } from 'nifti-reader-js';
import type { DataType } from '../data-types.js';
import { shearDegrees } from '../geometry.js';
import type { NamedLabel } from '../header.js';
import { centredAffine, scaledAffine, unitsMm } from './geometry.js';
import { labelTableExtension } from './label-table.js';
import { affineToQform, qformToAffine } from './quaternion.js';

/** Whether the source's qform or sform still matches the grid. It is stale if the grid was changed. */
function describesGrid(source: SourceGeometry, { size, affine }: Grid): boolean {
  const forms = [...(source.sformCode ? [source.sform] : []), ...(source.qformCode ? [source.qform] : [])];
  if (forms.length === 0) forms.push(centredAffine(size, spacingMm(source.qform)));
  return forms.some((form) => cornerGapMm(size, form, affine) < 1e-6);
}

function formsOf(grid: Grid): SourceGeometry {
  const { source, size, affine } = grid;
  if (source && describesGrid(source, grid)) return source;
  const scanner = NIFTI1.XFORM_SCANNER_ANAT;
  // A qform cannot express shear, so omit it then. Keep it for mere rounding, where ITK needs it.
  const nearest = qformToAffine(affineToQform(affine), Number.EPSILON);
  const isSquare =
    shearDegrees(affine) < 0.1 && cornerGapMm(size, nearest, affine) < Math.min(...spacingMm(affine)) / 2;
  return {
    sformCode: scanner,
    sform: affine,
    qformCode: isSquare ? scanner : 0,
    qform: affine,
  };
}

/** A new NIfTI-1 header, which holds no text but the labels' names. */
export function niftiHeader(grid: Grid, type: DataType, labels: readonly NamedLabel[]): Uint8Array[] {
  const extension = labels.length > 0 ? labelTableExtension(labels) : undefined;
  const forms = formsOf(grid);
  const [unitCode, unitMm] = [...unitsMm].find(([, mm]) => mm === forms.unitMm) ?? [NIFTI1.UNITS_MM, 1];
  const qform = affineToQform(scaledAffine(forms.qform, 1 / unitMm));
  const sform = scaledAffine(forms.sform, 1 / unitMm);

  const header = new NIFTI1();
  header.littleEndian = true;
  header.magic = 'n+1';
  header.vox_offset = 352 + (extension?.length ?? 0);
  header.dims = [3, ...grid.size, 1, 1, 1, 1];
  header.datatypeCode = type.nifti;
  header.numBitsPerVoxel = 8 * type.Array.BYTES_PER_ELEMENT;
  header.xyzt_units = unitCode;
  header.pixDims = [qform.handedness, ...qform.spacing, 1, 1, 1, 1];
  header.qform_code = forms.qformCode;
  if (forms.qformCode) {
    [header.quatern_b, header.quatern_c, header.quatern_d] = qform.rotation;
    [header.qoffset_x, header.qoffset_y, header.qoffset_z] = qform.offset;
  }
  header.sform_code = forms.sformCode;
  header.affine = [0, 4, 8, 12].map((row) => [...sform.subarray(row, row + 4)]);
  const bytes = new Uint8Array(header.toArrayBuffer());
  if (!extension) return [bytes];
  bytes[348] = 1;
  return [bytes, extension];
}
