/** The labels of AbdomenCT-1K, by value. */
export const organNames: readonly string[] = ['background', 'liver', 'kidneys', 'spleen', 'pancreas'];
