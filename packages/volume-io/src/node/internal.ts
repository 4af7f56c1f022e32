// For tomokit's own packages: not part of the public API.
export {
  describeSeries,
  isAskedFor,
  isOriginal,
  magnitudes,
  preferring,
  seriesList,
} from '../dicom/choose.js';
export { nameInSeveral, scansOf } from '../dicom/labels/join.js';
export { kindNamed } from '../dicom/kinds.js';
export { seriesPseudonym } from './dicom-folders.js';
export { readBytes, readText, resolveAsStored } from './files.js';
export { isInside } from './file-source.js';
export { keyFileOf, readKey, updateKey } from './key-file.js';
export { isPseudonym, pseudonym } from './names.js';
export { portablePath, writeSeriesList } from './series-list.js';
export { aboutScan, isPrivatePath, pseudonymIfAny, renamed, shownPath } from './shown-names.js';
export { dicomLabelFiles, openLayers, readWholeScan, volumeFiles } from './volumes.js';
export { isHidden } from './walk.js';
export { writtenFiles } from './write.js';
