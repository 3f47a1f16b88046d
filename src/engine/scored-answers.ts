// The answers of a run that people can mark, and the track record that each one counts toward.
import { keyOf } from '../base/hash.js';
import type { ScoredEntry } from '../pipeline/prompt-key.js';
import type { StepResult } from './result.js';

/** One answer of a step, or one joined score of a group. */
export interface ScoredAnswer {
  /** Its path. */
  step: string;
  /** Counts the earlier records with the same path, which a `repeat` makes. */
  round: number;
  /** Of the entry as written. The one step of a `fan_out` bears the group's name. */
  name: string;
  kind: ScoredEntry['kind'];
  /** What its gate compared: after the verifier, or the join. */
  score: number;
  /** The steps whose agents or plugins gave it. Empty for an `expect` alone. */
  agents: readonly StepResult[];
  record: StepResult;
}

/** Whose record it is. Another prompt, model or set-up of the agent has a record of its own. */
export interface RecordSubject extends Pick<ScoredAnswer, 'name' | 'kind'> {
  /** Sorted. Empty if the executor named none. */
  models: string[];
  /** The agents' `setup`s, sorted. */
  setups: string[];
  prompt_key: string;
}

export function recordKeyOf(pipeline: string, { name, kind, prompt_key, models, setups }: RecordSubject): string {
  return keyOf([pipeline, name, kind, prompt_key, models, setups]);
}

export function subjectOfAnswer(
  { name, kind, agents }: Pick<ScoredAnswer, 'name' | 'kind' | 'agents'>,
  prompt_key: string,
): RecordSubject {
  const distinct = (field: 'model' | 'setup'): string[] =>
    [...new Set(agents.flatMap((agent) => agent[field] || []))].sort();
  return { name, kind, models: distinct('model'), setups: distinct('setup'), prompt_key };
}

export const isByAgent = ({ agents }: ScoredAnswer): boolean => agents.length > 0;

/** An `if`, an item and the like only pass on the scores of what they hold. So does a group that never joined. */
export function isScored(
  record: StepResult,
): record is StepResult & { kind: ScoredAnswer['kind']; confidence: number } {
  const { confidence, kind, output } = record;
  return confidence !== null && (kind === 'step' || (output !== null && (kind === 'parallel' || kind === 'fan_out')));
}

/** In the order of `steps`: a group after what it holds. */
export function scoredAnswers(steps: readonly StepResult[]): ScoredAnswer[] {
  const rounds = new Map<string, number>();
  const agentsWithin = new Map<string | null, StepResult[]>();
  return steps.flatMap((record) => {
    const { step, parent } = record;
    const round = rounds.get(step) ?? 0;
    rounds.set(step, round + 1);
    const agents = isAgentAnswer(record) ? [record] : (agentsWithin.get(step) ?? []);
    agentsWithin.delete(step);
    const siblings = agentsWithin.get(parent) ?? [];
    for (const agent of agents) siblings.push(agent);
    agentsWithin.set(parent, siblings);
    if (!isScored(record)) return [];
    const { kind, confidence: score } = record;
    const name = step.split('/').at(record.item === undefined ? -1 : -2) ?? step;
    return [{ step, round, name, kind, score, agents, record }];
  });
}

/** What a mark is about when it names no step. */
export function lastAnswer(answers: readonly ScoredAnswer[]): ScoredAnswer | undefined {
  return answers.findLast(isByAgent) ?? answers.findLast(({ kind }) => kind !== 'step');
}

/** A plugin that is called `tool` records no tool call. */
function isAgentAnswer({ kind, confidence, executor, tool_calls }: StepResult): boolean {
  return kind === 'step' && confidence !== null && executor !== 'http' && !(executor === 'tool' && tool_calls);
}
