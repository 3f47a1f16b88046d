// What an ended run keeps of its journal, for `tocsin replay` and `tocsin export`. Every run pays for it, so it leaves
// out what a walk works out again, and points to the steps' records for what they already hold.
import { isDeepStrictEqual } from 'node:util';
import { isMasked, MASK } from '../base/masker.js';
import { filterValues, isRecord, mapValues, own } from '../base/values.js';
import { fileOf, findVariables, valueOf } from '../base/variables.js';
import { type Attempt, maskOutput } from './answers/reply.js';
import { termsKey } from './approvals/terms.js';
import type { Output, StepResult } from './result.js';
import type { RunState } from './run-state.js';
import { shown, shownRecord } from './shown.js';

export interface Recording {
  stepTimeoutSeconds: number;
  /** Each `${VAR}` that was set. Any may be a secret, so its value is null unless it steers the run. */
  variables?: Record<string, string | null>;
  /** In the order of writing: the journal's key, milliseconds since the run began, and the value. */
  events: [key: string, at: number, value: unknown][];
}

export interface RecordedEvent<Value = unknown> {
  /** The parts of its `journalKey`, with no number after `call`. */
  what: string;
  rounds: string;
  step: string;
  at: number;
  value: Value;
}

/** What an attempt shares with the record at that place among the run's steps. */
interface Shared {
  record: number;
  /** Its output is the record's, without these fields and with those that the attempt still has. */
  without?: string[];
  /** Where its tool calls start and end among the record's. */
  tools?: [number, number];
}

type Packed = Attempt & { shared?: Shared };

/** Stands for a credential that the run could read. Conditions and side effects would refuse the mask. */
const WITHHELD = 'WITHHELD';
const KEY = /^(.*?)(?:-\d+)?(?::([\d.]*):(.*))?$/s;
/** Settings that name an agent, a model, people or labels. */
const STEERING = /\.(?:executor_config\.(?:agent|model|approvers|min_approvals|on_reject)|while_firing)(?:$|[.[])/;

export function recordingOf(run: RunState, steps: readonly StepResult[]): Recording {
  const places = new Map(steps.map(({ step, repeat_index }, place) => [`${repeat_index ?? ''}:${step}`, place]));
  const events: Recording['events'] = [];
  for (const { key, entry } of run.timeline.entries) {
    if (entry.value === null || key.startsWith(termsKey(''))) continue;
    const { what, rounds, step } = readKey(key);
    const place = what === 'call' ? places.get(`${rounds.split('.').at(-1) ?? ''}:${step}`) : undefined;
    const value = place === undefined ? entry.value : pack(entry.value as Attempt, steps, place, run);
    events.push([key, entry.at - run.input.started_at, isRecord(value) ? shown(value, run.seen) : value]);
  }
  const recording = { stepTimeoutSeconds: run.host.stepTimeoutSeconds, events };
  return run.pipeline.variables.length > 0 ? { ...recording, variables: variablesOf(run) } : recording;
}

export function readEvents({ events }: Recording, steps: readonly StepResult[]): RecordedEvent[] {
  return events.map(([key, at, value]) => {
    const parts = readKey(key);
    return { ...parts, at, value: parts.what === 'call' ? unpack(value as Packed, steps) : value };
  });
}

export function readKey(key: string): Pick<RecordedEvent, 'what' | 'rounds' | 'step'> {
  const [, what = key, rounds = '', step = ''] = KEY.exec(key) ?? [];
  return { what, rounds, step };
}

function pack(attempt: Attempt, steps: readonly StepResult[], place: number, run: RunState): Packed {
  const { answerChars, toolChars, left, ...packed }: Packed = attempt;
  const record = steps[place] as StepResult;
  const { tool_calls: listed = [] } = record;
  const shared: Shared = { record: place };
  if (packed.is === 'output') {
    const [given, stored] = [packed.output, shownRecord(record, run.seen).output ?? {}];
    const differing = (fields: Output): Output =>
      filterValues(
        fields,
        (value, name) => value !== own(stored, name) && !isDeepStrictEqual(value, own(stored, name)),
      );
    const rest = differing(given);
    // They must still be found in the tool results, which are stored masked.
    if (packed.quotes && stored.quotes) delete rest.quotes;
    packed.output = Object.keys(rest).length > 0 ? differing(withoutSecrets(rest, run)) : rest;
    const without = Object.keys(stored).filter((name) => !Object.hasOwn(given, name));
    if (without.length > 0) shared.without = without;
  }
  const [first] = packed.toolCalls ?? [];
  const start = first ? listed.indexOf(first) : -1;
  if (start !== -1) {
    shared.tools = [start, start + (packed.toolCalls?.length ?? 0)];
    delete packed.toolCalls;
  }
  return packed.is === 'output' || shared.tools ? { shared, ...packed } : packed;
}

function unpack({ shared, ...attempt }: Packed, steps: readonly StepResult[]): Attempt {
  const record = shared && steps[shared.record];
  if (!record) return attempt;
  if (shared.tools) attempt.toolCalls = record.tool_calls?.slice(...shared.tools);
  if (attempt.is !== 'output') return attempt;
  const kept = Object.entries(record.output ?? {}).filter(([name]) => !shared.without?.includes(name));
  return { ...attempt, output: { ...Object.fromEntries(kept), ...attempt.output } };
}

/** The journal has what decisions may need. That outlives the run only where a label or the pipeline spells it anyway. */
function withoutSecrets(output: Output, { host, input, pipeline, seen }: RunState): Output {
  const isStoredAnyway = (text: string): boolean =>
    pipeline.source.includes(text) ||
    pipeline.shared.some((file) => file.text.includes(text)) ||
    input.alerts.some(({ labels }) => Object.values(labels).includes(text));
  return maskOutput(
    output,
    (fields) => withheld(fields, seen.value(host.masker.value(fields)), isStoredAnyway) as Output,
  );
}

/** The masked data, with a stand-in for each mask that `whole` lacks. Texts that `mayStay` are not masked at all. */
export function withheld(whole: unknown, masked: unknown, mayStay: (text: string) => boolean = () => false): unknown {
  if (Array.isArray(whole) && Array.isArray(masked))
    return masked.map((item, at) => withheld(whole[at], item, mayStay));
  if (isRecord(whole) && isRecord(masked))
    return mapValues(masked, (item, key) => withheld(own(whole, key), item, mayStay));
  if (typeof whole !== 'string' || typeof masked !== 'string' || whole === masked || isMasked(whole)) return masked;
  return mayStay(whole) ? whole : masked.replaceAll(MASK, WITHHELD);
}

function variablesOf({ pipeline, host: { env, masker } }: RunState): Record<string, string | null> {
  const steering = pipeline.settings.flatMap(({ path, text }) => (STEERING.test(path) ? findVariables(text) : []));
  const values = pipeline.variables.map(({ name }): [string, string | null | undefined] => {
    if (!steering.some((each) => each.name === name)) return [name, fileOf(name) ? null : own(env, name) && null];
    const value = valueOf({ name, fallback: undefined }, env);
    return [name, value && masker.credentials(value) !== value ? null : value];
  });
  return filterValues(Object.fromEntries(values), (value) => value !== undefined) as Record<string, string | null>;
}
