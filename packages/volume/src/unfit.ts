import { checkList, checkOptions } from './arguments.js';
import { type Finding, TomokitError } from './errors.js';

/** No model has a use for a flat picture, whatever the user knows. */
const flat = ['no-scan', 'single-slice'];
const flatAdvice = 'give the 3D series instead';

/** The findings that a user may know better than, each with what to do if the message does not say so. */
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

/** Which scans to run a model on, although it should not be trusted with them. */
export interface AllowOptions {
  /** The codes of findings that are then only warnings, such as `not-angiogram`. The error names the code. */
  readonly allow?: readonly string[];
}

/**
 * Throws `bad-input` if a finding means that no model's result on the scan could be trusted. Detectors and
 * segmenters do so for what they find. Call it for what reading the scan gave to `onFinding`.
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
