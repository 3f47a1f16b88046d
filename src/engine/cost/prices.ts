import { own } from '../../base/values.js';
import type { Usage } from '../executor.js';

/** In dollars for a million tokens. Cached tokens with no rate of their own cost as much as other input. */
export interface Price {
  input: number;
  output: number;
  cache_read?: number;
  cache_write?: number;
}

/** By `provider/model`, by the model's name alone, by `provider/*`, or `*` for all others. */
export type Prices = Readonly<Record<string, Price>>;

const TOKENS_PER_RATE = 1_000_000;
const DATE_SUFFIX = /[-@]20\d\d-?\d\d-?\d\d$/;

export const tokensOf = (usage: Usage | undefined): number => (usage ? usage.input_tokens + usage.output_tokens : 0);

/** The most exact entry wins. A mere prefix never fits, since `gpt-5` and `gpt-5-pro` differ tenfold. */
export function priceFor(prices: Prices, model: string): Price | undefined {
  const slash = model.indexOf('/');
  const named = (name: string): Price | undefined => own(prices, name) ?? own(prices, name.replace(DATE_SUFFIX, ''));
  return (
    named(model) ?? named(model.slice(slash + 1)) ?? own(prices, `${model.slice(0, slash + 1)}*`) ?? own(prices, '*')
  );
}

/** What one call cost, in dollars. Null if its model has no price, or it did not say which model or how many tokens. */
export function priceOf(prices: Prices, model: string | undefined, usage: Usage | undefined): number | null {
  const price = model === undefined ? undefined : priceFor(prices, model);
  if (!price) return null;
  if (!usage || tokensOf(usage) === 0) return price.input + price.output === 0 ? 0 : null;
  const { cache_read_tokens: read = 0, cache_write_tokens: written = 0 } = usage;
  const sum =
    Math.max(0, usage.input_tokens - read - written) * price.input +
    read * (price.cache_read ?? price.input) +
    written * (price.cache_write ?? price.input) +
    usage.output_tokens * price.output;
  return rounded(sum / TOKENS_PER_RATE);
}

/** To a billionth of a dollar, so that 0.1 and 0.2 do not pass a budget of 0.3. */
export const rounded = (dollars: number): number => Math.round(dollars * 1e9) / 1e9;
