/** NaN for no values. */
export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** NaN for no values. */
export function quantile(values: readonly number[], share: number): number {
  const sorted = new Float64Array(values).sort();
  const at = (sorted.length - 1) * share;
  const [below = NaN, above = NaN] = [sorted[Math.floor(at)], sorted[Math.ceil(at)]];
  return below + (above - below) * (at % 1);
}

export function median(values: readonly number[]): number {
  return quantile(values, 0.5);
}

/** The mean of each run of `width` values. */
export function movingMeans(values: readonly number[], width: number): number[] {
  let sum = 0;
  return values.map((value, index) => (sum += value - (values[index - width] ?? 0)) / width).slice(width - 1);
}

/** These two pass over NaN, and give it if there is nothing else. */
export function lowest(values: readonly number[]): number {
  return values.reduce((least, value) => (value < least || Number.isNaN(least) ? value : least), NaN);
}

export function highest(values: readonly number[]): number {
  return -lowest(values.map((value) => -value));
}
