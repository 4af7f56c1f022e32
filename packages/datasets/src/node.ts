export type { Aneurysm } from '@tomokit/annotations';
export type { Case, Dataset } from './dataset.js';
export type { AneurysmCounts, CheckOptions, CheckedCase, DatasetCheck, Problem } from './node/check.js';
export { checkDataset } from './node/check.js';
export { loadChannels } from './node/channels.js';
export type { IndexedCase, RefusedStudy } from './node/index-dicom.js';
export { indexDicom } from './node/index-dicom.js';
export { writeManifest } from './node/layouts/manifest.js';
export { loadAneurysms, loadLesions } from './node/lesions.js';
export type { CaseOrgans, LoadOrgansOptions, OrganMap, OrganMapOptions } from './node/organs.js';
export { listOrgans, loadOrgans, readLabelNames, readOrganMap } from './node/organs.js';
export type {
  OrganCaseOptions,
  PipelineCase,
  PipelineCaseOptions,
  SegmentationCases,
} from './node/pipeline-cases.js';
export { aneurysmCases, organCases, segmentationCases } from './node/pipeline-cases.js';
export type { CaseResults } from './node/results/write-results.js';
export { wasTrainedOn, writeResults } from './node/results/write-results.js';
export type { DatasetOptions } from './node/read-dataset.js';
export { isDataset, readDataset } from './node/read-dataset.js';
export type { OrganSurvey, OrganSurveyOptions } from './node/survey-organs.js';
export { surveyOrgans } from './node/survey-organs.js';
export { scanHash } from './node/scan-hash.js';
export type { NamedLabels, ResultFile } from './node/results/case-files.js';
export type { StoredCase } from './node/results/read-results.js';
export { isResultOf, readResults } from './node/results/read-results.js';
export type { CaseReport, ResultRecord, StoredRecord } from './node/results/record.js';
