/** Interpolates between the two nearest samples. */
export function quantile(samples: readonly number[], share: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  const position = (sorted.length - 1) * share;
  const [below = Number.NaN, above = below] = sorted.slice(Math.floor(position));
  return below + (above - below) * (position % 1);
}

export function median(samples: readonly number[]): number {
  return quantile(samples, 0.5);
}

/** A confidence interval of at least 95% for the median, from order statistics: it assumes no distribution. */
export function medianInterval(samples: readonly number[]): [low: number, high: number] {
  const sorted = samples.toSorted((a, b) => a - b);
  const count = sorted.length;
  let trimmed = -1;
  for (let chance = 2 ** -count, tail = chance; tail <= 0.025; tail += chance) {
    trimmed += 1;
    chance *= (count - trimmed) / (trimmed + 1);
  }
  return [sorted[trimmed] ?? Number.NEGATIVE_INFINITY, sorted[count - 1 - trimmed] ?? Number.POSITIVE_INFINITY];
}
