import { isRecord, own } from '../../../base/values.js';
import type { Json } from './request.js';

type Common = 'max_tokens' | 'temperature' | 'top_p' | 'reasoning_effort';

/** Where an API takes the options that all have, as dotted paths. */
type OptionPaths = Partial<Record<Common, string>>;

const SPELLINGS: Record<string, Common> = {
  max_output_tokens: 'max_tokens',
  maxOutputTokens: 'max_tokens',
  topP: 'top_p',
  reasoningEffort: 'reasoning_effort',
};

const NUMBERS = ['max_tokens', 'temperature', 'top_p'];

/** A request's body with an agent's `options`. All but the common ones go in as written, for the provider to judge. */
export function withOptions(body: Json, options: Json, paths: OptionPaths): Json {
  return Object.entries(options).reduce((merged, [written, given]) => {
    const name = own(SPELLINGS, written) ?? written;
    // In quotes or from a `${VAR}` a number is text, which a provider refuses.
    const isNumeral = NUMBERS.includes(name) && typeof given === 'string' && /^\d*\.?\d+$/.test(given);
    const value = isNumeral ? Number(given) : given;
    const path = own<string>(paths, name)?.split('.') ?? [name];
    return merge(
      merged,
      path.reduceRight((inner, key) => ({ [key]: inner }), value),
    ) as Json;
  }, body);
}

function merge(base: unknown, over: unknown): unknown {
  if (!isRecord(base) || !isRecord(over)) return over;
  const changed = Object.entries(over).map(([key, value]) => [key, merge(own(base, key), value)] as const);
  return { ...base, ...Object.fromEntries(changed) };
}
