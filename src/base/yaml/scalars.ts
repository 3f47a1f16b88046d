import type { z } from 'zod';
import { suggest } from '../nearest.js';
import { truncate } from '../text.js';
import type { Value } from './value.js';

const NUMBER = /^[-+]?(?:\d+(?:_\d{3})*(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;

export function toBoolean(text: string): boolean | undefined {
  if (/^(?:true|yes|on)$/i.test(text)) return true;
  return /^(?:false|no|off)$/i.test(text) ? false : undefined;
}

/** The value as the type that is due, where its spelling allows that. */
export function coerce(value: Value, due: string): unknown {
  const { scalar } = value;
  if (typeof scalar === 'string') {
    if (due === 'number' && NUMBER.test(scalar.trim())) return Number(scalar.replaceAll('_', ''));
    return due === 'boolean' ? (toBoolean(scalar.trim()) ?? scalar) : scalar;
  }
  const isTextDue = due === 'string' || due === 'enum';
  if (isTextDue && (typeof scalar === 'number' || typeof scalar === 'boolean')) return value.spelling ?? String(scalar);
  return value.plain();
}

/** In `channel: #name`, YAML sees no value and a comment. */
export function isLostToComment({ scalar, spelling, start, source }: Value): boolean {
  if (scalar !== null || spelling !== '' || start === null) return false;
  return /^[ \t]*#[^\s#]/.test(source.text.slice(start, start + 80));
}

const TYPES: Partial<Record<string, string>> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map of keys and values',
  record: 'a map of keys and values',
};

export function mustBe(type: string): string {
  return `must be ${TYPES[type] ?? type}`;
}

/** Words for zod's findings. They repeat no free text, which may be a secret. */
export function explainIssue(issue: z.core.$ZodRawIssue, value: Value): string | undefined {
  switch (issue.code) {
    case 'invalid_type':
      return mustBe(issue.expected);
    case 'invalid_value': {
      const word = typeof issue.input === 'string' ? issue.input : '';
      const shown = word && !value.isFromEnvironment ? `"${truncate(word, 40)}"` : 'this';
      return `${shown} is not a valid value${suggest(word, issue.values.map(String))}`;
    }
    case 'too_small':
      if (issue.origin !== 'number' && issue.minimum === 1) return 'must not be empty';
      return `must be ${issue.inclusive ? 'at least' : 'above'} ${issue.minimum}`;
    case 'too_big':
      return `must be ${issue.inclusive ? 'at most' : 'below'} ${issue.maximum}`;
    default:
      return undefined;
  }
}
