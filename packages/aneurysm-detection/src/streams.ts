/** The independent random streams of one seed. Stream 1 is taken: `fit` prepares the cases with it. */
export const streams = { weights: 0, epochs: 2, patches: 3 } as const;
