// For tomokit's own packages: not part of the public API.
export {
  describeSeries,
  isAskedFor,
  isOriginal,
  magnitudes,
  preferring,
  seriesList,
} from '../dicom/choose.js';
export { kindNamed } from '../dicom/kinds.js';
export { pathWithoutIdentifiers } from '../dicom/identifiers.js';
export { writeSeriesList } from './dicom-folders.js';
export { readBytes, readText, resolveAsStored } from './files.js';
export { isInside } from './file-source.js';
export { pseudonym } from './names.js';
export { aboutScan, shownPath } from './shown-names.js';
export { readWholeScan, volumeFiles } from './volumes.js';
export { isHidden } from './walk.js';
export { writtenFiles } from './write.js';
