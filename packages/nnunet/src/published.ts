// Plain data: it loads no tensor library.
export type {
  TotalSegmentatorName,
  TotalSegmentatorPart,
  TotalSegmentatorTask,
} from './totalsegmentator/tasks.js';
export { isTotalSegmentatorName, totalSegmentatorTasks } from './totalsegmentator/tasks.js';
