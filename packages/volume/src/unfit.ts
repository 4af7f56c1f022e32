import { checkList, checkOptions } from './arguments.js';
import { type Finding, TomokitError } from './errors.js';

/** Findings that mean a 2D image, which `allow` cannot override. */
const flat = ['no-scan', 'single-slice'];
const flatAdvice = 'give the 3D series instead';

/** The findings that `allow` can override, each with advice if its own message has none. */
const allowable: Readonly<Record<string, string>> = {
  'no-orientation': 'convert the scan from DICOM again, or correct its header',
  'orientations-differ': 'convert the scan from DICOM again, or correct its header',
  'no-spacing': 'convert the scan from DICOM again, or correct its header',
  'wrong-orientation': 'convert the scan from DICOM again, or correct its header',
  mirrored: 'correct the header, unless it is right',
  quadruped: 'convert the scan, and correct its orientation',
  'not-hounsfield': 'give the conventional CT series',
  'missing-slices': 'export the series again',
  'wrong-modality': '',
  'not-angiogram': '',
  'coarse-spacing': '',
  'empty-mask': '',
  'nothing-searched': '',
  'other-intensities': '',
  'narrow-window': '',
  'small-field': '',
  'wider-than-grid': '',
};

/** The codes that `allow` takes. */
export const allowableCodes: readonly string[] = Object.keys(allowable);

/** Lets a model run on a scan that would otherwise be refused as unfit for it. */
export interface AllowOptions {
  /** Codes of findings to treat as warnings only, such as `not-angiogram`. The error names the code. */
  readonly allow?: readonly string[];
}

/**
 * Throws `bad-input` if a finding makes the scan unfit for any model. Detectors and segmenters check their
 * own findings; call this with those that `onFinding` received while the scan was read.
 */
export function assertFitForModel(findings: readonly Finding[], options: AllowOptions = {}): void {
  checkList(findings, 'the findings');
  checkOptions(options, "{ allow: ['missing-slices'] }");
  const { allow = [] } = options;
  checkList(allow, 'allow');
  const unknown = allow.find((code) => !allowableCodes.includes(code));
  if (unknown !== undefined) {
    throw new TomokitError(
      'bad-argument',
      `"${unknown}" cannot be allowed: choose from ${allowableCodes.join(', ')}`,
    );
  }
  const picture = findings.find(({ code }) => flat.includes(code));
  if (picture) throw new TomokitError('bad-input', `${picture.message}: ${flatAdvice}`);
  const unfit = findings.filter(({ code }) => allowableCodes.includes(code) && !allow.includes(code));
  if (unfit.length === 0) return;
  const causes = unfit.map(({ code, message }) => [message, allowable[code]].filter(Boolean).join(': '));
  const codes = [...new Set(unfit.map(({ code }) => code))].join(',');
  throw new TomokitError('bad-input', `${causes.join('; ')}. If you know better, allow it: --allow ${codes}`);
}
