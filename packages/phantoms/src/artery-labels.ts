/** The values of an artery mask. */
export const arteryLabels = { vessel: 1, sac: 2 } as const;
