// Exact binomial statistics. Approximations fail just where gates work: few marks, and nearly all of them right.

/** The chance of taking a rate for better than it is. */
export const RISK = 0.05;

const logFactorials = [0];

function logFactorial(n: number): number {
  for (let next = logFactorials.length; next <= n; next++)
    logFactorials.push((logFactorials[next - 1] ?? 0) + Math.log(next));
  return logFactorials[n] ?? 0;
}

/** Whether so many right answers would come by luck with at most that `risk`, if the true rate were only `rate`. */
export function showsRate(right: number, marks: number, rate: number, risk: number = RISK): boolean {
  // Up to the mean, the chance is a half or more.
  if (right <= marks * rate) return false;
  const ways = logFactorial(marks) - logFactorial(right) - logFactorial(marks - right);
  let term = Math.exp(ways + right * Math.log(rate) + (marks - right) * Math.log1p(-rate));
  let chance = 0;
  for (let count = right; chance + term > chance; count++) {
    chance += term;
    term *= ((marks - count) / (count + 1)) * (rate / (1 - rate));
  }
  return chance <= risk;
}

/** Clopper and Pearson's. Each end holds with 95% confidence, so the lower one is what a gate asks about. */
export function interval(right: number, marks: number): [low: number, high: number] {
  return [lowestRate(right, marks), 1 - lowestRate(marks - right, marks)];
}

function lowestRate(right: number, marks: number): number {
  let low = 0;
  for (let step = 0.5; step > 1e-4; step /= 2) if (showsRate(right, marks, low + step)) low += step;
  return low;
}
