// What one attempt came to, as the journal keeps it: plain JSON, and masked but for what decisions may need.
import type { Alert } from '../../alerts/alert.js';
import { LIMITS } from '../../base/limits.js';
import type { Masker } from '../../base/masker.js';
import { messageOf } from '../../base/text.js';
import type { KeptChars } from '../budget.js';
import { errorText } from '../errors.js';
import { CallError, type Failure, type Reply, type TargetState, type Work } from '../executor.js';
import type { Blocker } from '../replay/pending-operation.js';
import type { Output } from '../result.js';
import { readAnswer, readOutput } from './answer.js';
import type { QuoteCheck } from './quotes.js';
import { withoutReasoning } from './reasoning.js';

export interface AttemptError extends Pick<Failure, 'isRetryable' | 'notSent' | 'retryAfterMs'> {
  is: 'error';
  error: string;
  /** A side effect's config could not be made. */
  isFatal?: boolean;
  /** A person must look, whatever `on_error` says. */
  escalates?: true;
}

/** For `tocsin replay`. An attempt that never reached its executor has none of it. */
interface CallFacts {
  /** The time that counted against its timeout. */
  tookMs?: number;
  /** A timeout ended it. */
  wasGivenUp?: true;
  setup?: string;
  /** That of the step's verifier, whether or not it is then asked. */
  verifierSetup?: string;
}

interface SideEffectFindings {
  /** How it left its target, for an undo to compare with. Null if that could not be read. */
  left?: TargetState | null;
}

/** `noLook`, a stored name, says which tools failed if all did. `madeUp`: a restating is surer than its answer was. */
export type Attempt = Work &
  KeptChars &
  CallFacts &
  SideEffectFindings &
  QuoteCheck & { resumed?: true; hinted?: true; noLook?: string; madeUp?: true } & (
    { is: 'output'; output: Output } | { is: 'invalid'; text: string; problem: string } | AttemptError | Blocker
  );

/** An error that trying again would not mend. */
export function permanentError(error: string, notSent: boolean): AttemptError {
  return { is: 'error', error, isRetryable: false, notSent };
}

export function fromReply(reply: Reply, isAgent: boolean, masker: Masker, alerts: readonly Alert[]): Attempt {
  try {
    const attempt = isAgent ? fromAgent(reply.answer, masker) : fromOther(reply.answer);
    if (attempt.is === 'output') attempt.output = maskOutput(attempt.output, (output) => masker.kept(output, alerts));
    return attempt;
  } catch (error) {
    return permanentError(errorText(`the output cannot be kept as JSON: ${messageOf(error)}`, masker), false);
  }
}

export function fromError(error: unknown, masker: Masker, notSent: boolean = false): Attempt {
  const marks = (error instanceof CallError ? error.failure : Object(error)) as Record<string, unknown>;
  const attempt: AttemptError = {
    is: 'error',
    error: errorText(error, masker),
    isRetryable: marks.isRetryable !== false && marks.is_retryable !== false,
    notSent: notSent || marks.notSent === true,
  };
  if (Number.isFinite(marks.retryAfterMs)) attempt.retryAfterMs = marks.retryAfterMs as number;
  return attempt;
}

function fromAgent(answer: unknown, masker: Masker): Attempt {
  const whole = typeof answer === 'string' ? answer : JSON.stringify(answer ?? null);
  if (whole.length > LIMITS.answerChars)
    return permanentError(`the answer is over ${LIMITS.answerChars} characters`, false);
  // Reasoning is also kept out of the text sent back for restating, or a rejected draft could return as the answer.
  const text = withoutReasoning(whole);
  const reading = readAnswer(text);
  if ('output' in reading) return { is: 'output', output: reading.output };
  // A JSON parser's complaint quotes the text in pieces too short for the masker to know.
  const hidden = masker.text(text);
  const shown = hidden === text ? reading : readAnswer(hidden);
  return { is: 'invalid', text: hidden, problem: 'problem' in shown ? shown.problem : 'its JSON is not valid' };
}

function fromOther(answer: unknown): Attempt {
  const reading = readOutput(answer);
  if ('output' in reading) return { is: 'output', output: reading.output };
  return { is: 'error', error: `the output is invalid: ${reading.problem}`, isRetryable: true, notSent: false };
}

/** Masks an output, except for `confidence` and `proceed`: a `redact` pattern must not change how the run goes. */
export function maskOutput(given: Output, mask: (output: Output) => Output): Output {
  const output = { ...mask(given) };
  for (const field of ['confidence', 'proceed']) if (field in given) output[field] = given[field];
  return output;
}
