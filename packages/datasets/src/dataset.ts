/** One scan of a cohort, and what is known about it. */
export interface Case {
  /** Unique in any letter case, and safe as the name of a folder. */
  readonly name: string;
  /** The scan's path. */
  readonly image: string;
  /** The path of aneurysm points or a mask, or `none` for a scan read as healthy. Absent if not yet read. */
  readonly annotation?: string;
  /** The path of an organ label map. */
  readonly label?: string;
  /** Shared by the scans of one person. */
  readonly patient?: string;
}

export interface Dataset {
  readonly cases: Case[];
}

/** The annotation of a scan that was read and has no aneurysm. */
export const healthy = 'none';

/** A copy of the case with each of its paths replaced. */
export function mapPaths(entry: Case, change: (path: string, column: string) => string): Case {
  const { image, annotation, label } = entry;
  return {
    ...entry,
    image: image && change(image, 'image'),
    ...(annotation && annotation !== healthy && { annotation: change(annotation, 'annotation') }),
    ...(label && { label: change(label, 'label') }),
  };
}
