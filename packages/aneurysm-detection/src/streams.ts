/** The independent random streams of one seed. `fit` prepares the cases with 1. */
export const streams = { weights: 0, epochs: 2, patches: 3 } as const;
