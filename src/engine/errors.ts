import type { Masker } from '../base/masker.js';
import { messageOf, truncate } from '../base/text.js';
import type { Condition } from '../pipeline/types.js';
import { MaskedError } from '../pipeline/template/errors.js';
import type { Variables } from '../pipeline/template/types.js';

const ERROR_CHARS = 4000;

/** An error that stops the run, whatever `on_error` or `partial_ok` say. */
export class FatalError extends Error {
  override readonly name = 'FatalError';
}

/** What went wrong, fit to store and to show. */
export function errorText(error: unknown, masker: Masker): string {
  return truncate(masker.text(messageOf(error)), ERROR_CHARS);
}

/**
 * Names `key` in any error of `render`. A strict template guards a side effect or an approval, so its errors are fatal.
 * So is a test of a masked value: a run that went on would act as if the test were false, and tell nobody.
 */
export function rendering<T>(key: string, strict: boolean, render: (options: { strict: boolean }) => T): T {
  try {
    return render({ strict });
  } catch (error) {
    throw new (strict || error instanceof MaskedError ? FatalError : Error)(`${key}: ${messageOf(error)}`, {
      cause: error,
    });
  }
}

export function isMet(key: string, { expression, strict }: Condition, variables: Variables): boolean {
  return rendering(key, strict, (options) => expression.test(variables, options));
}
