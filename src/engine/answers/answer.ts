// From what an executor returned to a step's output. An ambiguous answer is invalid: no guess may pass a gate.
import { isDeepStrictEqual } from 'node:util';
import { endOfString, parseJson, withExactIds } from '../../base/json.js';
import { messageOf, truncate } from '../../base/text.js';
import { isRecord } from '../../base/values.js';
import { printValue } from '../../pipeline/template/index.js';
import type { Output } from '../result.js';
import { findObjects, type FoundObject } from './find-objects.js';
import { COMMON_FIELDS } from './prompts.js';

export type ParsedAnswer = { output: Output } | { problem: string };

const DECIMAL = /^(?:\d+(?:\.\d*)?|\.\d+)$/;
const SCALAR = /\s*:\s*("[^"\\]*"|[\w.+-]*)/y;

/** What an agent said, without its reasoning. It must hold one answer. */
export function readAnswer(text: string): ParsedAnswer {
  const answers: Output[] = [];
  const given = new SteeringValues();
  for (const found of findObjects(text)) {
    if (!found.isClosed) return { problem: 'its JSON object is cut off' };
    if (!mayAnswer(found)) continue;
    const object = parseObject(found);
    if (typeof object === 'string') return { problem: `its JSON is not valid: ${object}` };
    given.count(found);
    if (Object.hasOwn(object, 'confidence')) answers.push(object);
  }

  const answer = answers.findLast(({ summary }) => typeof summary === 'string') ?? answers.at(-1);
  if (!answer) return { problem: 'it holds no JSON object with a "confidence"' };
  if (given.confidence.size > 1) return { problem: 'it gives several values for "confidence"' };
  if (given.proceed.size > 1) return { problem: 'it gives several values for "proceed"' };
  const disputed = disputedField(answer, answers);
  if (disputed !== undefined) return { problem: `it gives several values for "${truncate(disputed, 100)}"` };
  if (typeof answer.summary !== 'string') return { problem: '"summary" is missing or is not text' };
  answer.next_step_context ??= '';
  answer.proceed ??= [...given.proceed][0] ?? true;
  return readFields(answer);
}

/** A field of the pipeline's own on which another object differs. It may choose an action or its target. */
function disputedField(answer: Output, answers: readonly Output[]): string | undefined {
  const isDisputed = ([name, value]: [string, unknown]): boolean =>
    !COMMON_FIELDS.includes(name) && Object.hasOwn(answer, name) && !isDeepStrictEqual(value, answer[name]);
  return answers.flatMap((other) => (other === answer ? [] : Object.entries(other))).find(isDisputed)?.[0];
}

/** What any other executor returned. Throws if that is not JSON data. */
export function readOutput(value: unknown): ParsedAnswer {
  if (value === undefined || value === null) return { output: {} };
  return isRecord(value) ? readFields({ ...value }) : { output: { summary: printValue(value) } };
}

function readFields(output: Output): ParsedAnswer {
  if (output.confidence !== undefined) {
    output.confidence = asConfidence(output.confidence);
    if (output.confidence === null) return { problem: '"confidence" must be a number from 0 to 1' };
  }
  if (output.proceed !== undefined && output.proceed !== null) {
    output.proceed = asBoolean(output.proceed);
    if (output.proceed === null) return { problem: '"proceed" must be true or false' };
  }
  // The engine must see now what it would read back from the journal.
  return { output: parseJson(JSON.stringify(output)) as Output };
}

function asConfidence(value: unknown): number | null {
  const number = typeof value === 'string' && DECIMAL.test(value.trim()) ? Number(value) : value;
  return typeof number === 'number' && number >= 0 && number <= 1 ? number : null;
}

function asBoolean(value: unknown): boolean | null {
  const word = typeof value === 'string' ? value.trim().toLowerCase() : value;
  if (word === true || word === 'true') return true;
  return word === false || word === 'false' ? false : null;
}

/** Other objects, such as quoted log lines, are not worth parsing. */
function mayAnswer({ text }: FoundObject): boolean {
  return text.includes('confidence') || text.includes('\\u');
}

/** The object, or why it is not JSON. */
function parseObject({ text }: FoundObject): Output | string {
  try {
    return parseJson(withExactIds(text)) as Output;
  } catch (error) {
    return messageOf(error);
  }
}

/** Every value that the text gives for the two fields that steer a run; null stands for any invalid one. */
class SteeringValues {
  readonly confidence = new Set<number | null>();
  readonly proceed = new Set<boolean | null>();

  count({ text, keys }: FoundObject): void {
    for (const start of keys) {
      const end = endOfString(text, start) + 1;
      const key: unknown = JSON.parse(text.slice(start, end));
      if (key !== 'confidence' && key !== 'proceed') continue;
      SCALAR.lastIndex = end;
      const written = SCALAR.exec(text)?.[1];
      const value: unknown = written ? JSON.parse(written) : {};
      if (key === 'confidence') this.confidence.add(asConfidence(value));
      else if (value !== null) this.proceed.add(asBoolean(value));
    }
  }
}
