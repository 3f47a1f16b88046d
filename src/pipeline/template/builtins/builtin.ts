import { keepingMask } from '../runtime/masked.js';
import { checkChars, spend, spendReading } from '../runtime/run.js';

/** Stands where a parameter's default would. */
export const REQUIRED = Symbol('required');

/** A filter, test, method or function. Calls are matched to it at load, so `run` gets every parameter, in order. */
export interface Builtin {
  /** Jinja2's names for the parameters after the subject, each with its default. */
  parameters: Record<string, unknown>;
  run: (subject: unknown, ...values: unknown[]) => unknown;
  /** Most of Python's own methods take no `name=value`. */
  isPositional?: boolean;
  /** In place of `parameters`, `run` gets a list of the plain values and a Dict of the named ones. */
  isVariadic?: boolean;
  /** It exists to deal with a missing value, so `strict` lets one in. */
  isGuard?: boolean;
  /** Its answer does not depend on what a mask hides, or it checks for itself. */
  takesMasked?: boolean;
  /** Gets the arguments that are written out, at load, and throws a `SyntaxError` for one that cannot work. */
  checkLiterals?: (values: unknown[]) => void;
}

export type Builtins = Readonly<Record<string, Builtin>>;

export function builtin(parameters: Builtin['parameters'], run: Builtin['run'], traits?: Partial<Builtin>): Builtin {
  return { parameters, run, ...traits };
}

/** Every call goes through here, so that the limits on text and work, and the rule for masks, hold for all of them. */
export function apply({ run, isGuard, takesMasked }: Builtin, subject: unknown, ...values: unknown[]): unknown {
  if (typeof subject === 'string') spendReading(subject);
  const result = run(subject, ...values);
  if (!isGuard && !takesMasked) for (const given of [subject, ...values]) keepingMask(given, result);
  if (typeof result === 'string' && result !== subject) {
    checkChars(result.length);
    spend(result.length);
  }
  return result;
}
