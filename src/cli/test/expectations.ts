// Compares what happened in a test with what it expects.
import type { RunResult, StepResult } from '../../engine/result.js';
import type { Value } from '../../base/yaml/index.js';
import { holdsAll, unmetWording } from './compare.js';
import { type Fault, faultAt } from './failures.js';
import type { TestCase } from './load.js';
import type { Sent } from './messages.js';
import type { ExpectedMessage } from './schema.js';
import type { Asked } from './script.js';
import type { Picked, StepPicker } from './step-picker.js';

export interface Observed {
  result: RunResult;
  /** The steps' own records. Those of `result` hide a scripted token that a request should carry. */
  started: StepResult[];
  asked: Asked[];
}

/** One expectation about the run. It gives nothing if it is met. */
interface Check {
  picked?: Picked;
  faults(happened: Observed): Fault[];
}

const NEVER = '(it was never called)';

export function unless(isMet: boolean, place: Value, expected: string, actual: string): Fault[] {
  return isMet ? [] : [faultAt(place, '', { expected, actual })];
}

/** Throws a `TestMistake` for a name that is no step of the pipeline. */
export function runChecks(test: TestCase, picker: StepPicker): Check[] {
  const { status, steps, calls, prompts, requests } = test.expect;
  const at = test.place.at('expect');
  const each = <T>(
    key: string,
    wanted: Record<string, T> = {},
    faults: (value: T, place: Value, own: Observed) => Fault[],
  ): Check[] =>
    Object.entries(wanted).map(([name, value]) => {
      const place = at.at(key, name);
      const picked = key === 'steps' ? picker.entry(place) : picker.called(place);
      const isOwn = ({ step }: { step: string }): boolean => picker.fits(picked, step);
      return {
        picked,
        faults: ({ result, started, asked }) =>
          faults(value, place, {
            result: { ...result, steps: result.steps.filter(isOwn) },
            started: started.filter(isOwn),
            asked: asked.filter(isOwn),
          }),
      };
    });

  return [
    {
      faults: ({ result }) => (status ? unless(result.status === status, at.at('status'), status, result.status) : []),
    },
    endingCheck(test, picker),
    ...each('steps', steps, (wanted, place, { result }) => {
      // Of a `repeat`, the last round counts.
      const latest = [...new Map(result.steps.map(({ step, status: actual }) => [step, actual]))];
      const told = latest.map(([step, actual]) => (latest.length > 1 ? `${step}: ${actual}` : actual));
      const isMet = latest.length > 0 ? latest.every(([, actual]) => actual === wanted) : wanted === 'not_reached';
      return unless(isMet, place, wanted, told.join('\n') || 'not_reached');
    }),
    ...each('calls', calls, (wanted, place, { asked }) =>
      unless(asked.length === wanted, place, String(wanted), String(asked.length)),
    ),
    ...each('prompts', prompts, (wanted, place, { asked }) => {
      const texts = [...new Set(asked.map(({ prompt }) => prompt.trim()))];
      const unmet = unmetWording(wanted, texts);
      return unless(unmet.length === 0, place, `a prompt ${unmet.join(', ')}`, texts.join('\n---\n') || NEVER);
    }),
    ...each('requests', requests, (wanted, place, { started, asked }) => {
      const sent = started.filter(({ step, attempts }) => attempts && asked.some((call) => call.step === step));
      const told = [...new Set(sent.map(({ request }) => JSON.stringify(request)))].join('\n');
      const isMet = sent.some(({ request }) => holdsAll(request, wanted));
      return unless(isMet, place, JSON.stringify(wanted), told || NEVER);
    }),
  ];
}

export function endingText({ ended_by }: RunResult): string {
  return ended_by ? `${ended_by.action} at ${ended_by.step ?? 'no step'}: ${ended_by.reason}` : 'it reached its end';
}

function endingCheck({ expect: { ended_by: wanted }, place }: TestCase, picker: StepPicker): Check {
  const at = place.at('expect', 'ended_by');
  const picked = wanted?.step === undefined ? undefined : picker.entry(at.at('step'), wanted.step);
  const faults = ({ result }: Observed): Fault[] => {
    const { ended_by: actual } = result;
    if (!at.isWritten) return [];
    if (!wanted || !actual) {
      return unless(!wanted && !actual, at, wanted ? JSON.stringify(wanted) : 'it reaches its end', endingText(result));
    }
    const { step = '', action = actual.action, reason = [] } = wanted;
    const unmet = unmetWording(reason, [actual.reason]);
    return [
      ...unless(!picked || picker.fits(picked, actual.step ?? ''), at.at('step'), step, actual.step ?? 'no step'),
      ...unless(action === actual.action, at.at('action'), action, actual.action),
      ...unless(unmet.length === 0, at.at('reason'), `a reason ${unmet.join(', ')}`, actual.reason),
    ];
  };
  return { picked, faults };
}

export function messageFaults({ expect, place }: TestCase, sent: Sent[]): Fault[] {
  return (expect.messages ?? []).flatMap(({ count, ...wanted }, index) => {
    const found = sent.filter((message) => fits(message, wanted)).length;
    const expected = `${count ?? 'at least 1'} like ${JSON.stringify(wanted)}`;
    const actual = [`${found} among ${sent.length}`, ...sent.map(messageText)].join('\n');
    return unless(
      count === undefined ? found > 0 : found === count,
      place.at('expect', 'messages', index),
      expected,
      actual,
    );
  });
}

function fits(message: Sent, { text = [], mention, ...rest }: Omit<ExpectedMessage, 'count'>): boolean {
  const isMentioned = !mention || holdsAll(message.mention.toSorted(), mention.toSorted());
  return isMentioned && holdsAll(message, rest) && unmetWording(text, [message.text]).length === 0;
}

function messageText({ text, ...facts }: Sent): string {
  return `- ${JSON.stringify(facts)}\n  ${text.replaceAll('\n', '\n  ')}`;
}
