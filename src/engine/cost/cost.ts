import { rounded } from './prices.js';

/** In dollars. */
export interface Cost {
  /** Null if any call is unpriced. */
  total: number | null;
  /** The sum of the calls that have a price. */
  priced: number;
  /** The models of the other calls. */
  unpriced: string[];
}

export const NO_COST: Cost = { total: 0, priced: 0, unpriced: [] };

/** Of one call, from `priceOf`. */
export const costOfCall = (amount: number | null, model = 'unknown'): Cost =>
  amount === null ? { total: null, priced: 0, unpriced: [model] } : { total: amount, priced: amount, unpriced: [] };

export function addCost(one: Cost = NO_COST, other: Cost = NO_COST): Cost {
  const priced = rounded(one.priced + other.priced);
  const unpriced = [...one.unpriced, ...other.unpriced.filter((model) => !one.unpriced.includes(model))];
  return { total: unpriced.length > 0 ? null : priced, priced, unpriced };
}

/** `$1,204.50`, `$0.42`, `$0.0031`: an amount above nothing never shows as `$0.00`. */
export function dollars(amount: number): string {
  const digits = amount > 0 && amount < 1 ? Math.min(9, 2 - Math.floor(Math.log10(amount))) : 2;
  // `toLocaleString` would load megabytes of locale data.
  const text = amount.toFixed(digits).replace(/(?<=\.\d{2,})0+$/, '');
  return `$${text.replace(/\B(?=(?:\d{3})+\.)/g, ',')}`;
}

/** For a narrow place: without the models. */
export function briefCost({ priced, total }: Cost): string {
  return total !== null ? dollars(total) : priced > 0 ? `${dollars(priced)} + unpriced` : 'unpriced';
}

/** `$0.42`, `unpriced (openai/gpt-5)` or `$0.42 + unpriced (openai/gpt-5)`. */
export function costText(cost: Cost): string {
  return cost.total === null ? `${briefCost(cost)} (${cost.unpriced.join(', ')})` : briefCost(cost);
}
