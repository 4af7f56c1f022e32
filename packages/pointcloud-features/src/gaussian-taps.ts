/** e^(−t)·Iₙ(t), summed from the power series in logarithms so that a large t cannot overflow. */
function scaledBessel(order: number, t: number): number {
  const logHalf = Math.log(t / 2);
  let logTerm = order * logHalf - t;
  for (let k = 2; k <= order; k++) logTerm -= Math.log(k);
  let sum = 0;
  for (let k = 1; k < t + 30; k++) {
    sum += Math.exp(logTerm);
    logTerm += 2 * logHalf - Math.log(k * (k + order));
  }
  return sum;
}

/** Lindeberg's discrete Gaussian for a variance in voxels², cut where it holds 99% of its mass. */
export function gaussianTaps(variance: number): number[] {
  const taps = [scaledBessel(0, variance)];
  let mass = taps[0];
  do {
    const tap = scaledBessel((taps.length + 1) / 2, variance);
    taps.unshift(tap);
    taps.push(tap);
    mass += 2 * tap;
  } while (mass < 0.99);
  return taps.map((tap) => tap / mass);
}
