/** The label names of AbdomenCT-1K, indexed by label value. */
export const organNames: readonly string[] = ['background', 'liver', 'kidneys', 'spleen', 'pancreas'];
