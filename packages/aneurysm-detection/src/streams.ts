/** The independent random streams of one seed. */
export const streams = { weights: 0, centres: 1, epochs: 2, patches: 3 } as const;
